"""Rolls made by the step of a process, whose rules are built only if they are needed.

A step mostly returns `roll.then(...)` or `d({...})`, and all that its process keeps is the throw
and the states that follow. To build a rule of those and take it apart again would take many times
as long as the step itself. So while a process is explored, these two verbs give a *draft*. It is an
ordinary roll to the user, and becomes a rule when any other verb is applied to it.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from math import gcd
from typing import Any, NamedTuple

from symdice._api.callbacks.branches import are_plain, branch_for
from symdice._api.callbacks.calling import note_argument, takes_parts, then_depth
from symdice._api.callbacks.sources import finite_outcomes
from symdice._api.callbacks.throws import index_die, separated
from symdice._api.callbacks.watching import watched_like_caller
from symdice._api.construction import recent
from symdice._api.construction.handles import RollHandle
from symdice._api.construction.validation import validated
from symdice._numeric.evaluate import support
from symdice._numeric.refusals import NoFormula
from symdice._rules.building import face_tables
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Const, Rule

_MOST_OUTCOMES = 128
_MOST_LEAVES = 10_000
_DEEPEST = 4
_LARGEST = 1 << 62
_LOWEST = -_LARGEST


class Draft(NamedTuple):
    """A throw, and for each of its outcomes in turn an outcome or another drafted roll."""

    throw: Rule
    follow: Sequence[Any]
    build: Callable[[], Rule]
    height: int = 1
    leaves: int = _MOST_OUTCOMES
    """A bound on the size of the tree."""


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
    """A finite roll's outcomes, and which of them follows each outcome of its throw."""

    outcomes: Sequence[Outcome]
    throw: Rule
    places: Sequence[int] | None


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


def then(rule: Rule, follow: Any) -> Draft | Rule | None:
    """What `then` gives. With None, it is not to be drafted, and `follow` has not been called."""
    depth = _depth.get()
    if depth is None or depth[0] >= _DEEPEST or then_depth.get() or not callable(follow):
        return None
    if not (listing := recent.recalled(_listing, rule)):
        return None
    outcomes, throw, places = listing
    spread = tuple if isinstance(rule.non_integer, tuple) and takes_parts(follow) else None
    follow, results = watched_like_caller(follow), []
    depth[0] += 1
    try:
        for x in outcomes:
            results.append(follow(*x) if type(x) is spread else follow(x))
    except Exception as error:
        note_argument(error, x)
        raise
    finally:
        depth[0] -= 1

    def build() -> Rule:
        pairs = zip(outcomes, map(branch_for, results, outcomes), strict=True)
        return validated(nodes.Then(rule, pairs))

    height, leaves = 1, _MOST_OUTCOMES
    if not are_plain(results):
        for place, result in enumerate(results):
            if isinstance(result, DraftHandle):
                height, leaves = max(height, result.draft.height + 1), leaves + result.draft.leaves
            elif type(part := branch_for(result, outcomes[place])) is Const and not part.symbols:
                results[place] = part.value
            else:
                return build()
        if height > _DEEPEST or leaves > _MOST_LEAVES:
            return build()
    in_turn = results if places is None else [results[place] for place in places]
    return tuple.__new__(Draft, (throw, in_turn, build, height, leaves))


def _listing(rule: Rule) -> _Listing | tuple[()]:
    """It is empty for a roll with many outcomes, or with none that can be listed."""
    throw, function = separated(rule)
    if throw is not rule and (throw.symbols or not _is_narrow(throw)):
        throw = rule
    try:
        if (faces := finite_outcomes(throw)) is None or len(faces) > _MOST_OUTCOMES:
            return ()
    except NoFormula:
        return ()
    if throw is rule:
        return _Listing(faces, throw, None)
    shown = function(faces)
    places = {outcome: place for place, outcome in enumerate(sorted(set(shown)))}
    return _Listing(list(places), throw, [places[outcome] for outcome in shown])


def _is_narrow(throw: Rule) -> bool:
    low, high = support(lower(throw))
    return low is not None and high is not None and high - low < _MOST_OUTCOMES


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

    return tuple.__new__(Draft, (throw, faces, build, 1, _MOST_OUTCOMES))


def _index_die(weights: tuple[int, ...]) -> Rule | tuple[()]:
    if not 0 < min(weights) <= max(weights) < _LARGEST:
        return ()
    common = gcd(*weights)
    return index_die(tuple([Fraction(weight // common) for weight in weights]))


def _weighted_die(items: tuple[tuple[Outcome, int], ...]) -> Rule:
    return nodes.Die(face_tables.weights((face, Fraction(weight)) for face, weight in items))
