"""The verbs that call a user's function on each outcome: `then`, `given` and `roll_again`."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from itertools import compress
from typing import Any

from symdice._api.callbacks import unbounded
from symdice._api.callbacks.calling import on_each, then_depth
from symdice._api.callbacks.sources import finite_outcomes
from symdice._api.callbacks.stack import on_fresh_stack, stack_is_low
from symdice._api.callbacks.watching import truth
from symdice._api.construction.handles import RollHandle, rule_of, rule_or_outcome
from symdice._api.construction.validation import validated
from symdice._limits.deadline import poll, tracked_batches
from symdice._limits.sizes import limit, limit_error, require
from symdice._numeric.evaluate import measure
from symdice._numeric.refusals import NoFormula
from symdice._rules import values
from symdice._rules.branches import Branches
from symdice._rules.building import common_parts, dice_verbs
from symdice._rules.core.lower import lower_hand
from symdice._rules.dag import Node
from symdice._rules.outcomes import Outcome, bytes_of, is_short_integer, outcome
from symdice._rules.syntax import nodes, pools, recorded
from symdice._rules.syntax.nodes import Const, Rule
from symdice._rules.syntax.recorded import Hand
from symdice.errors import RuleError

_WHAT = "a roll with this many branches"
_PARTS_PER_LEVEL = 10
"""What one level of a recursion counts as, against the limit 'parts'."""
_FEW_BRANCHES = 100
_BYTES_PER_PART = 700
_BYTES_PER_ITEM = 100
_PLAIN = frozenset([int, bool, str])


class _Footprint:
    """The memory held by the branches of one `then`, with those of all the calls inside it.

    Most calls are small, so the first few branches are not measured.
    """

    def __init__(self) -> None:
        self._branches = self._bytes = 0
        self._seen: set[int] = set()

    def add_outcomes(self, count: int) -> None:
        self._bytes += count * _BYTES_PER_ITEM
        require("memory", self._bytes >> 21, _WHAT)

    def add(self, branch: "Rule | Outcome") -> None:
        poll(_WHAT)
        self._branches += 1
        if self._branches <= _FEW_BRANCHES:
            return
        pending: list[Node] = [branch] if isinstance(branch, Node) else []
        self._bytes += 0 if isinstance(branch, Node) else 2 * bytes_of(branch)
        for part in pending:  # which grows
            if id(part) in self._seen:
                continue
            self._seen.add(id(part))
            self._bytes += _BYTES_PER_PART
            if type(part) is Const:
                self._bytes += 0 if part.non_integer is None else 2 * bytes_of(part.value)
            elif type(part) is nodes.Weights:
                self._bytes += 2 * _BYTES_PER_ITEM * len(part.items)
            elif type(part) is not nodes.Then:  # whose branches were added as they were made
                pending += part.children
        if not self._branches % 8:
            require("memory", self._bytes >> 21, _WHAT)


_footprint: ContextVar[_Footprint] = ContextVar("the footprint of the outermost then")


def then(rule: Rule, follow: Callable[..., Any]) -> Rule:
    """The roll, followed by the roll or outcome that `follow` gives for each of its outcomes."""
    if not callable(follow):
        raise RuleError("then takes a function from an outcome to a roll or an outcome")
    depth = then_depth.get()
    if depth * _PARTS_PER_LEVEL > limit("parts"):
        raise limit_error("parts", "a recursion through `then` this deep, which may never end,")
    if depth and stack_is_low():
        return on_fresh_stack(lambda: _branched(rule, follow, depth))
    return _branched(rule, follow, depth)


def _branched(rule: Rule, follow: Callable[..., Any], depth: int) -> Rule:
    if (outcomes := _arguments(rule)) is None:
        return unbounded.then(rule, follow)
    results_for = on_each(follow, rule.non_integer)
    require("parts", len(outcomes), "a roll to follow each of this many outcomes")
    footprint = _footprint.get(None) or _Footprint()
    footprint.add_outcomes(len(outcomes))
    depth_token, footprint_token = then_depth.set(depth + 1), _footprint.set(footprint)
    table = _Table(footprint)
    try:
        for batch in tracked_batches(outcomes, "following each outcome"):
            table.extend(batch, results_for(batch))
    finally:
        then_depth.reset(depth_token)
        _footprint.reset(footprint_token)
    return validated(nodes.Then(rule, table.branches(outcomes)))


class _Table:
    """The columns of `Branches`, as they grow. A result that has come before is not read again."""

    def __init__(self, footprint: _Footprint) -> None:
        self._places: list[int] = []
        self._entries: list[Any] = []
        """Rules, and outcomes that are not yet made into constants."""
        self._known: dict[Any, int] = {}
        self._footprint = footprint

    def extend(self, outcomes: Sequence[Outcome], results: list[Any]) -> None:
        known, entries = self._known, self._entries
        if not (all_plain := are_plain(results)):
            results = list(map(_entry, results, outcomes))
        try:
            self._places += [known[result] for result in results]
        except KeyError:
            pass
        else:
            return
        for result, argument in zip(results, outcomes, strict=True):
            if result not in known:
                known[result] = len(entries)
                if not is_short_integer(entry := result):
                    self._footprint.add(entry := _entry(result, argument) if all_plain else result)
                entries.append(entry)
        self._places += [known[result] for result in results]

    def branches(self, outcomes: Sequence[Outcome]) -> Branches[Rule]:
        entries, places = self._entries, tuple(self._places)
        if not any(issubclass(kind, Node) for kind in set(map(type, entries))):
            return Branches(tuple(outcomes), places, tuple(entries), Const)
        return Branches(tuple(outcomes), places, tuple(map(_as_rule, entries)))


def are_plain(results: Iterable[Any]) -> bool:
    """Whether equal results are sure to be read alike, as 1 and 1.0 need not be."""
    for result in results:
        if type(result) is tuple:
            for item in result:
                if type(item) is not int and type(item) not in _PLAIN:
                    return False
        elif type(result) is not int and type(result) not in _PLAIN:
            return False
    return True


def _arguments(rule: Rule) -> Sequence[Outcome] | None:
    """The outcomes that a user's function has to be called on, or None if they have no end."""
    try:
        return finite_outcomes(rule)
    except NoFormula:
        names = sorted(symbol.name for symbol in rule.symbols)
        raise NoFormula(
            "a function given to then or given is called at once on every outcome, and those of "
            f"this roll depend on {', '.join(names)}. Put each value in before that call, as in "
            f"roll.subs({names[0]}=6).then(...); a later table or subs comes too late"
        ) from None


def branch_for(result: Any, argument: Outcome) -> Rule:
    """The rule of the function's `result` for an outcome."""
    return _as_rule(_entry(result, argument))


def _as_rule(entry: "Rule | Outcome") -> Rule:
    if isinstance(entry, Node):
        return entry
    return common_parts.constant(entry) if type(entry) is int else Const(entry)


def _entry(result: Any, argument: Outcome) -> "Rule | Outcome":
    """The rule or the outcome that the function's `result` stands for."""
    if isinstance(result, RollHandle):
        return rule_of(result)
    if is_short_integer(result):
        return result
    what = f"what follows {values.shown(argument)}"
    return (outcome if isinstance(result, int | str | tuple) else rule_or_outcome)(result, what)


def given(rule: Rule, when: Callable[..., Any]) -> Rule:
    """The roll on condition that its outcome passes a user's test."""
    if (outcomes := _arguments(rule)) is None:
        return unbounded.given(rule, when)
    test = _recorded_test(outcomes, when, rule.non_integer)
    return validated(nodes.Given(rule, test))


def again_on_hands(pool: Rule, when: Callable[[Hand], Any]) -> Rule:
    """The pool, rolled again and added for as long as its sorted dice pass a user's test."""
    if not isinstance(pools.as_first_thrown(pool), nodes.Repeat | nodes.Group | nodes.Deal):
        raise RuleError(
            "when= tests the dice of a pool; for a total use on=, at_least= or at_most="
        )
    nodes.require_outcome(pool)
    dice_verbs.require_pool(pool, "when=")
    return nodes.RollAgain(pool, _recorded_test([*measure(lower_hand(pool)).weights], when, ()))


def _recorded_test(
    outcomes: Sequence[Outcome], when: Callable[..., Any], example: object
) -> recorded.OutcomeTest:
    results_for, passed = on_each(when, example), list[Outcome]()
    for batch in tracked_batches(outcomes, "testing each outcome"):
        results = results_for(batch)
        passed += compress(batch, results if are_plain(results) else map(truth, results))
    return recorded.OutcomeTest(frozenset(passed), frozenset(outcomes).difference(passed))
