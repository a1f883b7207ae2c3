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
from operator import add, floordiv, mod, mul, sub
from typing import Any, NamedTuple, TypeVar

from symdice._api.callbacks.branches import are_plain, branch_for
from symdice._api.callbacks.calling import results_of, takes_parts, then_depth
from symdice._api.callbacks.sources import finite_outcomes
from symdice._api.callbacks.throws import index_die, separated
from symdice._api.callbacks.watching import watched_like_caller
from symdice._api.construction import recent
from symdice._api.construction.handles import RollHandle, rule_of
from symdice._api.construction.validation import validated
from symdice._limits.deadline import suppress_unless_late
from symdice._numeric.sparse import extent
from symdice._rules.building import face_tables
from symdice._rules.core.constructs import has_fixed_outcomes
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Const, Rule
from symdice.errors import SymdiceError

Handle = TypeVar("Handle", bound=type)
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
_LARGEST = 1 << 62
_LOWEST = -_LARGEST


class Draft(NamedTuple):
    """A throw, and for each of its outcomes in turn an outcome or another drafted roll."""

    throw: Rule
    follow: Sequence[Any]
    build: Callable[[], Rule]
    height: int
    """The number of drafts that `build` goes through, one inside another."""
    leaves: int
    """A bound on the size of the tree, or 0 if `follow` holds outcomes alone."""


class DraftHandle(RollHandle):
    """A roll that builds its rule from its `draft`, when that is first asked for."""

    __slots__ = ()
    draft: Draft

    def __getattr__(self, name: str) -> Any:
        if name != "_rule":
            return object.__getattribute__(self, name)
        object.__setattr__(self, name, rule := self.draft.build())
        return rule


class _Listing(NamedTuple):
    """A finite roll, as what it shows for each outcome of its throw in turn."""

    throw: Rule
    shown: Sequence[Any]
    example: Any = None
    """Its `non_integer`."""
    is_throw: bool = False
    height: int = 0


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


def then(roll: RollHandle, follow: Any) -> Draft | Rule | None:
    """What `then` gives. With None, it is not to be drafted, and `follow` has not been called."""
    depth = _depth.get()
    if depth is None or depth[0] >= _DEEPEST or then_depth.get() or not callable(follow):
        return None
    if not (listing := _listed(roll)):
        return None
    throw, shown, example, is_throw, height = listing
    outcomes = shown if is_throw else sorted(set(shown))
    is_spread = type(example) is tuple and takes_parts(follow)
    follow = watched_like_caller(follow)
    depth[0] += 1
    try:
        results = results_of(follow, is_spread, outcomes)
    finally:
        depth[0] -= 1

    def build() -> Rule:
        pairs = zip(outcomes, map(branch_for, results, outcomes), strict=True)
        return validated(nodes.Then(rule_of(roll), pairs))

    leaves = 0
    if not are_plain(results):
        for place, result in enumerate(results):
            if isinstance(result, DraftHandle):
                height = max(height, result.draft.height)
                leaves += result.draft.leaves or len(result.draft.follow)
            elif type(part := branch_for(result, outcomes[place])) is Const and not part.symbols:
                results[place] = part.value
            else:
                return build()
        if height >= _HIGHEST or leaves > _MOST_LEAVES:
            return build()
    in_turn = results
    if outcomes is not shown and outcomes != shown:
        in_turn = list(map(dict(zip(outcomes, results, strict=True)).__getitem__, shown))
    return tuple.__new__(Draft, (throw, in_turn, build, height + 1, leaves))


def with_number(
    roll: RollHandle, operator: Callable[[int, int], int], number: int, verb: Callable[[], Any]
) -> Draft | None:
    """The roll whose outcome is operator(outcome, number). `verb` gives it with no draft."""
    if not (is_short(number) and (listing := _listed(roll))) or listing.example is not None:
        return None
    follow = list(map(operator, listing.shown, repeat(number)))
    return tuple.__new__(
        Draft, (listing.throw, follow, lambda: rule_of(verb()), listing.height + 1, 0)
    )


def drafting_operators(drafted: Callable[[Draft], Any]) -> Callable[[Handle], Handle]:
    """Let the arithmetic of a class of rolls with a number give drafts."""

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
        return kind

    return decorate


def _listed(roll: RollHandle) -> _Listing | tuple[()]:
    if isinstance(roll, DraftHandle):
        throw, follow, _, height, _ = roll.draft
        if height < _HIGHEST and {*map(type, follow)} == {int}:
            return tuple.__new__(_Listing, (throw, follow, None, False, height))
    return recent.recalled(_listing, rule_of(roll))


def _listing(rule: Rule) -> _Listing | tuple[()]:
    """It is empty for a roll with many outcomes, or with none that can be listed."""
    throw, function = separated(rule)
    with suppress_unless_late(SymdiceError):  # which is left to the verb itself
        if _seems_small(throw) and 0 < len(faces := finite_outcomes(throw) or ()) <= _MOST_OUTCOMES:
            if throw is rule:
                return _Listing(throw, faces, rule.non_integer, is_throw=True)
            return _Listing(throw, function(faces))
    return ()


def _seems_small(throw: Rule) -> bool:
    """Whether to list its outcomes, which its verb alone might not have needed."""
    if throw.symbols:
        return isinstance(throw, nodes.Die) and has_fixed_outcomes(lower(throw))
    if throw.non_integer is not None:
        return True
    return extent(lower(throw)).spans_less_than(_MOST_OUTCOMES)


def is_short(value: Any) -> bool:
    """Whether this is an outcome as it stands: a short integer, or a tuple of a few."""
    if type(value) is not tuple:
        return type(value) is int and _LOWEST < value < _LARGEST
    for item in value:
        if type(item) is not int or not _LOWEST < item < _LARGEST:
            return False
    return len(value) < 9


def die(weights: Any) -> Draft | None:
    """What `d` gives, if faces and weights are short integers or tuples, and no weight is 0."""
    if type(weights) is not dict:
        is_listed = type(weights) in (list, tuple) and len(weights) <= _MOST_OUTCOMES
        if not (is_listed and are_plain(weights)):
            return None
        weights = Counter(weights)
    if not 0 < len(weights) <= _MOST_OUTCOMES:
        return None
    kind = type(next(iter(weights)))
    for face, weight in weights.items():
        if type(weight) is not int or type(face) is not kind or not is_short(face):
            return None
    faces = sorted(weights)
    in_order = tuple(map(weights.__getitem__, faces))
    if not (throw := recent.recalled(_index_die, in_order)):
        return None

    def build() -> Rule:
        return recent.recalled(_weighted_die, tuple(zip(faces, in_order, strict=True)))

    return tuple.__new__(Draft, (throw, faces, build, 1, 0))


def _index_die(weights: tuple[int, ...]) -> Rule | tuple[()]:
    if not 0 < min(weights) <= max(weights) < _LARGEST:
        return ()
    common = gcd(*weights)
    return index_die(tuple([Fraction(weight // common) for weight in weights]))


def _weighted_die(items: tuple[tuple[Outcome, int], ...]) -> Rule:
    return nodes.Die(face_tables.weights((face, Fraction(weight)) for face, weight in items))
