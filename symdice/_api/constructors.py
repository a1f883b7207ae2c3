"""The functions that start a roll, combine several, or read a chance off one."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from sympy import Expr

from symdice._algebra.polynomials.expansion import cancelled
from symdice._api.callbacks import drafts, folds, open_rolls
from symdice._api.callbacks.symbolic_states import has_symbolic_faces
from symdice._api.construction import recent
from symdice._api.construction.handles import rule_of, rule_or_name, rule_or_outcome
from symdice._api.construction.validation import validated
from symdice._api.distribution import Distribution, drafted, roll_of
from symdice._api.queries.events import is_bounded_by_0_and_1
from symdice._api.queries.outcomes import outcomes_of
from symdice._limits.deadline import request
from symdice._rules import assumptions, values
from symdice._rules.building import common_parts, face_tables
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import outcome
from symdice._rules.syntax import nodes
from symdice.errors import RuleError, UnsupportedError

_POOLS = nodes.Repeat | nodes.Group | nodes.Deal | nodes.PoolStage


def d(faces: Any) -> Distribution:
    """A die whose `faces` are 1 to a number, those listed, or the keys of a mapping to weights.

    A face is an integer, a name or a tuple of those.

    >>> d(6).mean(), d([1, 1, 2]).mean(), d({0: 1 - p, 1: p}).mean()
    (7/2, 4/3, p)
    """
    if type(faces) is dict and (draft := drafts.die(faces)):
        return drafted(draft)
    return _recalled_die(faces)


@request
def _recalled_die(faces: Any) -> Distribution:
    if type(faces) is int:
        return recent.recalled(_die, faces)
    if type(faces) is list and {*map(type, faces)} == {int}:
        return recent.recalled(_die, tuple(faces))
    return _die(faces)


def _die(faces: Any) -> Distribution:
    if type(faces) is not dict and (draft := drafts.die(faces)):
        return drafted(draft)
    if isinstance(faces, str):
        raise RuleError(
            f"d takes a number of sides; read notation with parse({values.shown(faces)})"
        )
    if not values.is_collection(faces):
        return roll_of(common_parts.plain_die(values.whole(faces, "the number of sides")))
    if isinstance(faces, Mapping):
        items = list(zip(faces, values.weights(list(faces.values())), strict=True))
    else:
        listed = values.as_list(faces, "the faces")
        are_plain = all(type(face) in (int, str) for face in listed)
        copies = Counter(listed).items() if are_plain else [(face, 1) for face in listed]
        items = [(face, Fraction(count)) for face, count in copies]
    if has_symbolic_faces([face for face, _ in items], are_keys=isinstance(faces, Mapping)):
        return roll_of(nodes.Mixture(tuple((rule_of(f, "a face"), w) for f, w in items)))
    return roll_of(nodes.Die(face_tables.weights((outcome(f, "a face"), w) for f, w in items)))


@request
def P(event: Distribution) -> Expr:
    """The chance of an `event`, which is a comparison or another roll of just 0 or 1.

    >>> P(d(6).explode() >= 8)
    5/36
    """
    require_event(event)
    return event.pmf(1)


def require_event(event: Any) -> None:
    """Refuse anything but a roll that shows only 0 or 1."""
    if not isinstance(event, Distribution):
        raise RuleError(
            f"P takes a comparison of rolls, not {values.shown(event)}. `==` and `!=` compare "
            "descriptions: for outcomes write P(X.eq(3)) or P(X.ne(Y))"
        )
    if rule_of(event).non_integer is not None:
        raise RuleError(
            "P takes a comparison, and this roll shows names or tuples; write X.pmf(outcome), or "
            "P(X.then(test))"
        )
    if not _is_event(event):
        raise RuleError("P takes a comparison such as P(X >= 5), and this roll is not just 0 or 1")


def _is_event(roll: Distribution) -> bool:
    if isinstance(rule := assumptions.split_assumptions(rule_of(roll))[0], nodes.Compare):
        return True
    if rule.symbols:
        from symdice._symbolic.markov.transients import open_run

        if open_run(lower(rule)):
            return {*outcomes_of(rule)} <= {0, 1}
        with suppress(UnsupportedError):
            if is_bounded_by_0_and_1(rule):
                return True
    total = roll.pmf(0) + roll.pmf(1)
    return bool(cancelled(total - 1) == 0 if rule.symbols else total == 1)


def _unpacked(rolls: tuple[Any, ...]) -> tuple[Any, ...]:
    """Rolls may be given one by one, or in one list."""
    if len(rolls) == 1 and values.is_collection(rolls[0]):
        return tuple(values.as_list(rolls[0], "the rolls"))
    return rolls


def _on_stand_ins(function: Callable[..., Any], rolls: tuple[Any, ...]) -> Any:
    """A function of rolls, some of which depend on the argument of a function being traced."""
    return open_rolls.closed(open_rolls.applied(function, *rolls), roll_of)


@request
def _extreme(highest: bool, rolls: tuple[Any, ...]) -> Distribution:
    rolls = _unpacked(rolls)
    if open_rolls.has_stand_in(rolls):
        return _on_stand_ins(lambda *outcomes: (max if highest else min)(outcomes), rolls)
    if len(rolls) == 1 and isinstance(rule_of(rolls[0]), _POOLS) or not rolls:
        name, end = ("maximum", "highest") if highest else ("minimum", "lowest")
        raise RuleError(f"{name} takes several rolls; for one die of a pool write .keep_{end}(1)")

    def extreme() -> Distribution:
        return roll_of(nodes.Extreme(highest, tuple(map(rule_of, rolls))))

    if drafts.is_drafting() and len(rolls) == 2:
        roll, number = rolls[::-1] if type(rolls[0]) is int else rolls
        if isinstance(roll, Distribution) and type(number) is int:
            draft = drafts.with_number(roll, max if highest else min, number, extreme)
            return drafted(draft) if draft else extreme()
    return extreme()


def maximum(*rolls: Any) -> Distribution:
    """The highest of these `rolls`, which are independent and may be integers.

    >>> maximum(d(4).compound(), d(6).compound()).at_least(6)
    31/96
    """
    return _extreme(True, rolls)


def minimum(*rolls: Any) -> Distribution:
    """The lowest of these `rolls`, which are independent and may be integers.

    >>> minimum(d(6), 4).mean()
    3
    """
    return _extreme(False, rolls)


@request
def mixture(branches: Iterable[tuple[Any, Any]]) -> Distribution:
    """One of several rolls, chosen by weight. `branches` are the (roll, weight) pairs.

    >>> mixture([(d(4), 3), (d(12), 1)]).mean()
    7/2
    """
    pairs = values.as_list(
        branches.items() if isinstance(branches, Mapping) else branches, "a mixture"
    )
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise RuleError(
            "mixture takes (roll, weight) pairs, as in mixture([(d(4), 3), (d(12), 1)])"
        )
    if open_rolls.has_stand_in([roll for roll, _ in pairs]):
        pick = mixture([(i, weight) for i, (_, weight) in enumerate(pairs)])
        return _on_stand_ins(lambda i: pairs[i][0], (pick,))
    rules = [rule_or_name(roll, "a roll") for roll, _ in pairs]
    weights = values.weights([weight for _, weight in pairs])
    return roll_of(validated(nodes.Mixture(tuple(zip(rules, weights, strict=True)))))


@request
def together(*rolls: Any) -> Distribution:
    """The tuple of independent `rolls`. With `then`, each can be used more than once.

    >>> P(together(d(4), d(6), d(8)).then(lambda a, b, c: a < b < c))
    1/4
    """
    if open_rolls.has_stand_in(rolls := _unpacked(rolls)):
        return _on_stand_ins(lambda *outcomes: outcomes, rolls)
    parts = tuple(rule_or_outcome(roll, "a roll in `together`") for roll in rolls)
    return roll_of(validated(nodes.Together(parts)))


@request
def fold(
    step: Callable[..., Any], *pools: Distribution, start: Any, rising: bool = False
) -> Distribution:
    """The last state of `state = step(state, face, *counts)`, which begins as `start`.

    The `step` is run for every face that one of `pools` can show, highest first unless `rising`,
    with how many dice of each pool show it. A state is any outcome. The time taken grows with the
    number of states, and not with that of throws.

    >>> def best_uncancelled(best, face, mine, theirs):
    ...     return max(best, face) if mine > theirs else best
    >>> fold(best_uncancelled, 4 @ d(6), 3 @ d(6), start=0).mean()
    161203/34992
    """
    rules, stated = assumptions.hoisted(rule_of(pool, "a pool") for pool in pools)
    return roll_of(assumptions.assumed(folds.folded(step, rules, start, bool(rising)), stated))
