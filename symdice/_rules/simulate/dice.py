"""Throwing single dice, and drawing cards."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial, wraps
from itertools import accumulate, chain, repeat
from math import lcm
from operator import add, gt
from random import Random
from typing import Any, TypeVar

from symdice._limits.deadline import poll
from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Die

T = TypeVar("T")
Part = TypeVar("Part")
WHAT = "rolling dice"
_DRAWS_PER_POLL = 128
_REMEMBERED_FACES = 1024


def endless(value: T) -> Iterator[T]:
    """The value again and again, with polls. Every loop of a simulation draws on one of these."""

    def batch(_: None) -> Iterator[T]:
        poll(WHAT)
        return repeat(value, _DRAWS_PER_POLL)

    return chain.from_iterable(map(batch, repeat(None)))


def _once(
    method: Callable[["Thrower", Part], Iterator[T]],
) -> Callable[["Thrower", Part], Iterator[T]]:
    """Keep the iterator of each part of the rule."""

    @wraps(method)
    def kept(thrower: "Thrower", part: Part) -> Iterator[T]:
        if (stream := thrower.streams.get((method, id(part)))) is None:
            stream = thrower.streams[method, id(part)] = method(thrower, part)
        return stream

    return kept


class Thrower:
    """The one source of chance in a simulation. Its iterators are endless, and draw nothing ahead.

    A seed gives the same samples in every release, so the order of the draws must not change.
    """

    def __init__(self, random: Random) -> None:
        self._random = random
        self._draws = lru_cache(_REMEMBERED_FACES)(self._new_draws)
        self.streams: dict[tuple[object, int], Iterator[Any]] = {}

    @_once
    def values(self, die: Die) -> Iterator[Any]:
        """What the die shows or is worth, with any extra dice added."""
        if die.separate:
            return map(_total, self.chains(die))
        shown = self._added_up(die) if die.explosion else self.faces(die)
        return map(_remembering(die.worth), shown) if die.worth else shown

    @_once
    def chains(self, die: Die) -> Iterator[Sequence[Any]]:
        """What the die shows or is worth, and then any extra dice of its own."""
        if not die.separate:
            return zip(self.values(die))
        if not die.worth:
            return self._explosions(die)
        return map(list, map(map, repeat(_remembering(die.worth)), self._explosions(die)))

    @_once
    def faces(self, die: Die) -> Iterator[Any]:
        """One throw, after the die's own reroll and clamp."""
        throws: Iterator[Any]
        if isinstance(die.faces, nodes.Sides):
            throws = map(add, self._draws(die.faces.count), repeat(1))
        else:
            throws = map([x for x, _ in die.faces.items].__getitem__, self.picks(die.faces.items))
        if die.reroll:
            throws = _rerolled(throws, die.reroll.on, die.reroll.times)
        return map(_remembering(die.clamp), throws) if die.clamp else throws

    def face(self, die: Die) -> Any:
        return next(self.faces(die))

    @_once
    def picks(self, items: Sequence[tuple[object, Fraction]]) -> Iterator[int]:
        """The place of an item, chosen by weight."""
        unit = lcm(*(weight.denominator for _, weight in items))
        cumulative = list(accumulate(int(weight * unit) for _, weight in items))
        return map(bisect_right, repeat(cumulative), self._draws(cumulative[-1]))

    def _explosions(self, die: Die) -> Iterator[list[Any]]:
        assert die.explosion
        faces, on, depth = self.faces(die), die.exploding, die.explosion.depth
        for face in faces:
            shown = [face]
            while face in on and len(shown) - 1 != depth:
                shown.append(face := next(faces))
            yield shown

    def _added_up(self, die: Die) -> Iterator[int]:
        assert die.explosion
        if die.explosion.kind == "compound":
            return map(sum, self._explosions(die))
        return (sum(shown) - (len(shown) - 1) for shown in self._explosions(die))

    def dealt(self, cards: nodes.Cards, count: int) -> list[Any]:
        """Cards from the top of a freshly shuffled deck."""
        nodes.check_deal(cards, count)
        left, hand = [copies for _, copies in cards], []
        for _ in range(count):
            cumulative = list(accumulate(left))
            left[place := bisect_right(cumulative, next(self._draws(cumulative[-1])))] -= 1
            hand.append(cards[place][0])
        return hand

    def _new_draws(self, bound: int) -> Iterator[int]:
        """Rejection from raw bits, whose sequence for a seed is the same in every Python."""
        bits = endless((bound - 1).bit_length())
        return filter(partial(gt, bound), map(self._random.getrandbits, bits))


def _rerolled(throws: Iterator[Any], on: frozenset[Any], times: int | None) -> Iterator[Any]:
    for face in throws:
        used = 0
        while face in on and used != times:
            face, used = next(throws), used + 1
        yield face


def _total(shown: Sequence[Any]) -> Any:
    return shown[0] if len(shown) == 1 else sum(shown)


def _remembering(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lru_cache(_REMEMBERED_FACES)(partial(function))
