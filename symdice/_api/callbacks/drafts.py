"""Rolls made by the step of a process, whose rules are built only if they are needed.

A step mostly returns `roll.then(...)`, `x + roll` or `d({...})`, and all that its process keeps is
the throw and the states that follow. To build a rule of those and take it apart again would take
many times as long as the step itself. So while a process is explored, these verbs give a *draft*.
It is an ordinary roll to the user, and becomes a rule when any other verb is applied to it.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import partial, wraps
from itertools import repeat
from math import gcd
from operator import add, floordiv, itemgetter, mod, mul, sub
from typing import Any, TypeAlias, TypeVar

from symdice._api.callbacks.branches import are_plain, branch_for
from symdice._api.callbacks.calling import results_of, takes_parts, then_depth
from symdice._api.callbacks.sources import finite_outcomes
from symdice._api.callbacks.throws import index_die, separated
from symdice._api.callbacks.watching import watched_like_caller
from symdice._api.construction import recent
from symdice._api.construction.handles import RollHandle, rule_of
from symdice._api.construction.validation import validated
from symdice._limits.deadline import poll, suppress_unless_late
from symdice._numeric.sparse import extent
from symdice._rules.building import face_tables
from symdice._rules.core.constructs import has_fixed_outcomes
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Const, Rule
from symdice.errors import SymdiceError

Handle = TypeVar("Handle", bound=type)
_WHAT = "building this rule"
_MOST_OUTCOMES = 128
_MOST_LEAVES = 10_000
_DEEPEST, _HIGHEST = 4, 8
_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "__add__": add,
    "__radd__": add,
    "__sub__": sub,
    "__rsub__": lambda outcome, number: number - outcome,
    "__mul__": mul,
    "__rmul__": mul,
    "__floordiv__": floordiv,
    "__mod__": mod,
}
_MOST_BITS = 62


Draft: TypeAlias = tuple[Rule, Sequence[Any], Callable[[], Rule], int, int]
"""A drafted roll. There is one for each step, and a named tuple would be slower to make. It has:

- a throw;
- for each outcome of that in turn, an outcome or another drafted roll;
- the function that builds its rule;
- its height, which is the number of drafts that this function goes through, one inside another;
- a bound on the leaves of its tree, or 0 if only outcomes follow the throw.
"""
_Listing: TypeAlias = tuple[Rule, Sequence[Any], Sequence[Any], Any, int]
"""A finite roll: its throw, what it shows for each outcome of that in turn, the same in order and
with no repeats, its `non_integer`, and its height."""


class DraftHandle(RollHandle):
    """A roll that builds its rule from its `draft`, when that is first asked for."""

    __slots__ = ()
    draft: Draft

    def __getattr__(self, name: str) -> Any:
        if name != "_rule":
            return object.__getattribute__(self, name)
        _, _, build, _, _ = self.draft
        object.__setattr__(self, name, rule := build())
        return rule


_depth: ContextVar[list[int] | None] = ContextVar("calls of then within a step", default=None)


@contextmanager
def drafting() -> Iterator[None]:
    """Inside, rolls are drafted where they can be, and equal ones share their work."""
    token = _depth.set([0])
    try:
        with recent.sharing():
            yield
    finally:
        _depth.reset(token)


def is_drafting() -> bool:
    return _depth.get() is not None


def drafting_verbs(drafted: Callable[[Draft | Rule], Any]) -> Callable[[Handle], Handle]:
    """Let `then` of a class of rolls, and its arithmetic with a number, give drafts."""

    def lifted_then(method: Callable[[Any, Any], Any]) -> Any:
        @wraps(method)
        def then(self: Any, follow: Callable[..., Any]) -> Any:
            depth = _depth.get()
            if depth and depth[0] < _DEEPEST and callable(follow) and not then_depth.get():
                poll(_WHAT)
                if listing := _listed(self):
                    return drafted(_then(self, follow, listing, depth))
            return method(self, follow)

        return then

    def lifted(method: Callable[[Any, Any], Any], operator: Callable[[int, int], int]) -> Any:
        is_division = operator in (floordiv, mod)

        @wraps(method)
        def either(self: Any, other: Any) -> Any:
            if not (_depth.get() and type(other) is int) or (is_division and not other):
                return method(self, other)
            draft = with_number(self, operator, other, partial(method, self, other))
            return drafted(draft) if draft else method(self, other)

        return either

    def decorate(kind: Handle) -> Handle:
        for name, operator in _OPERATORS.items():
            setattr(kind, name, lifted(getattr(kind, name), operator))
        setattr(kind, "then", lifted_then(vars(kind)["then"]))  # noqa: B010
        return kind

    return decorate


def _then(roll: RollHandle, follow: Any, listing: _Listing, depth: list[int]) -> Draft | Rule:
    """What `then` gives. It is a rule if the results are no outcomes or drafts, or are too many."""
    throw, shown, outcomes, example, height = listing
    is_spread = type(example) is tuple and takes_parts(follow)
    depth[0] += 1
    try:
        results = results_of(watched_like_caller(follow), is_spread, outcomes)
    finally:
        depth[0] -= 1
    build, leaves = partial(_branched, roll, outcomes, results), 0
    if not are_plain(results):
        for place, result in enumerate(results):
            if isinstance(result, DraftHandle):
                _, its_follow, _, its_height, its_leaves = result.draft
                height, leaves = max(height, its_height), leaves + (its_leaves or len(its_follow))
            elif type(part := branch_for(result, outcomes[place])) is Const and not part.symbols:
                results[place] = part.value
            else:
                return build()
        if height >= _HIGHEST or leaves > _MOST_LEAVES:
            return build()
    if outcomes is not shown and outcomes != shown:
        results = list(map(dict(zip(outcomes, results, strict=True)).__getitem__, shown))
    return throw, results, build, height + 1, leaves


def _branched(roll: RollHandle, outcomes: Sequence[Any], results: Sequence[Any]) -> Rule:
    pairs = zip(outcomes, map(branch_for, results, outcomes), strict=True)
    return validated(nodes.Then(rule_of(roll), pairs))


def with_number(
    roll: RollHandle, operator: Callable[[int, int], int], number: int, verb: Callable[[], Any]
) -> Draft | None:
    """The roll whose outcome is operator(outcome, number). `verb` gives it with no draft."""
    if number.bit_length() > _MOST_BITS or not (listing := _listed(roll, in_order=False)):
        return None
    throw, shown, _, example, height = listing
    if example is not None:
        return None
    return throw, list(map(operator, shown, repeat(number))), lambda: rule_of(verb()), height + 1, 0


def _listed(roll: RollHandle, in_order: bool = True) -> _Listing | tuple[()]:
    """Unless they are wanted `in_order`, the outcomes of a draft are left as its throw has them."""
    if isinstance(roll, DraftHandle):
        throw, shown, _, height, _ = roll.draft
        if height < _HIGHEST and {*map(type, shown)} == {int}:
            return throw, shown, sorted({*shown}) if in_order else shown, None, height
    memo = (rule := rule_of(roll)).memo
    if not (listing := memo.get(_listing)):
        listing = memo[_listing] = recent.recalled(_listing, rule)
    return listing


def _listing(rule: Rule) -> _Listing | tuple[()]:
    """It is empty for a roll with many outcomes, or with none that can be listed."""
    throw, function = separated(rule)
    with suppress_unless_late(SymdiceError):  # which is left to the verb itself
        if _seems_small(throw) and 0 < len(faces := finite_outcomes(throw) or ()) <= _MOST_OUTCOMES:
            if throw is rule:
                return throw, faces, faces, rule.non_integer, 0
            return throw, (shown := function(faces)), sorted({*shown}), None, 0
    return ()


def _seems_small(throw: Rule) -> bool:
    """Whether to list its outcomes, which its verb alone might not have needed."""
    if throw.symbols:
        return isinstance(throw, nodes.Die) and has_fixed_outcomes(lower(throw))
    if throw.non_integer is not None:
        return True
    return extent(lower(throw)).spans_less_than(_MOST_OUTCOMES)


def are_short(values: Sequence[Any]) -> bool:
    """Whether these are outcomes as they stand: all short integers, or all tuples of a few."""
    rows = values if type(values[0]) is tuple else (values,)
    for row in rows:
        if rows is values and (type(row) is not tuple or len(row) > 8):
            return False
        for item in row:
            if type(item) is not int or item.bit_length() > _MOST_BITS:
                return False
    return True


def die(weights: Any) -> Draft | None:
    """What `d` gives in a step, for faces and weights that are short, and no weight of 0."""
    if not _depth.get():
        return None
    poll(_WHAT)
    if type(weights) is not dict:
        is_listed = type(weights) in (list, tuple) and len(weights) <= _MOST_OUTCOMES
        if not (is_listed and are_plain(weights)):
            return None
        weights = Counter(weights)
    faces = [*weights]
    if not (0 < len(faces) <= _MOST_OUTCOMES and are_short(faces)):
        return None
    for weight in weights.values():
        if type(weight) is not int:
            return None
    faces.sort()
    in_order = itemgetter(*faces)(weights) if len(faces) > 1 else (weight,)
    if not (throw := recent.recalled(_index_die, in_order)):
        return None
    return throw, faces, partial(_weighted_die, faces, in_order), 1, 0


def _index_die(weights: tuple[int, ...]) -> Rule | tuple[()]:
    if min(weights) <= 0 or max(weights).bit_length() > _MOST_BITS:
        return ()
    common = gcd(*weights)
    return index_die(tuple([Fraction(weight // common) for weight in weights]))


def _weighted_die(faces: Sequence[Outcome], weights: Sequence[int]) -> Rule:
    return recent.recalled(_die_of_items, tuple(zip(faces, weights, strict=True)))


def _die_of_items(items: tuple[tuple[Outcome, int], ...]) -> Rule:
    return nodes.Die(face_tables.weights((face, Fraction(weight)) for face, weight in items))
