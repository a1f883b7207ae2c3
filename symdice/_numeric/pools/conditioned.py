"""Conditioned pools: the form in which what one step leaves is ready for the next.

A *batch* is some dice that are alike and independent, or some cards from one deck, each confined
to certain faces. A *conditioned pool* is a few independent batches. Given the face of the last die
that a keep takes, and how many dice beat it, those dice are a batch again. Given which dice are
rerolled or explode, so are the rest. So every finite pool is a mixture of conditioned pools, and
none of its hands has to be listed.

Nothing is divided on the way. A batch counts a throw with the product of its faces' weights, and a
deal with its number of ways. A pool's weight in the mixture is the factor that makes those chances.

>>> three_coins = Batch(FIRST, ((0, 1), (1, 1)), 3)
>>> [(heads.size, ways) for heads, tails, ways in three_coins.splits([1])]
[(0, 1), (1, 3), (2, 3), (3, 1)]
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from math import comb
from typing import Any, NamedTuple, TypeAlias

from symdice._algebra.batches import polled
from symdice._algebra.domains import checked_product
from symdice._algebra.measure import Measure
from symdice._limits.deadline import poll, refuse_if_hopeless
from symdice._limits.sizes import bytes_for, require_room
from symdice._rules.outcomes import Outcome

WHAT = "reading this pool face by face"
_WORDS_PER_POOL = 20
Faces: TypeAlias = tuple[tuple[Outcome, Any], ...]
"""Each face with its weight, or each card with its number of copies."""


class Origin(NamedTuple):
    """Which group of a pool a die belongs to. Among equal dice, the least origin comes first."""

    extra: bool
    group: int


FIRST = Origin(False, 0)


def power(weight: Any, count: int) -> Any:
    """The weight of `count` dice, each of which has this weight."""
    if isinstance(weight, int):
        require_room(WHAT, bits=count * (weight.bit_length() - 1))
        return weight**count
    total = 1
    for _ in range(count):  # one power of a polynomial could outlast the deadline
        total = checked_product(total, weight, WHAT)
    return total


def ways_to_show(weight: Any, left: int, most: int, dealt: bool) -> list[Any]:
    """The weight of each number up to `most` showing one face, among the dice or cards `left`.

    That is C(left, c) * weight**c for dice, and C(weight, c) for a card with that many copies.

    >>> ways_to_show(2, 3, 5, dealt=False), ways_to_show(2, 3, 5, dealt=True)
    ([1, 6, 12, 8], [1, 2, 1])
    """
    among, each = (weight, 1) if dealt else (left, weight)
    most, ways, is_number = min(most, left, among), [1], type(each) is int
    if is_number:
        require_room(WHAT, most, most * each.bit_length() // 2)
    for c in polled(range(most), WHAT, most):
        more = ways[c] * each if is_number else checked_product(ways[c], each, WHAT)
        ways.append(more * (among - c) // (c + 1))
    return ways


def bytes_per_entry(weight: Any) -> int:
    """About how much memory an entry of a table takes, with a weight like this one."""
    return bytes_for(
        1, 500 + (weight.bit_length() if isinstance(weight, int) else 2000 * len(weight))
    )


class Batch(NamedTuple):
    """`size` independent dice with these faces or, if `dealt`, that many of these cards."""

    origin: Origin
    faces: Faces
    size: int
    dealt: bool = False

    @property
    def mass(self) -> Any:
        """The weight of all its throws together."""
        total = sum(weight for _, weight in self.faces)
        if self.dealt:
            require_room(WHAT, bits=min(self.size, max(total - self.size, 0)) * total.bit_length())
            return comb(total, self.size)
        return power(total, self.size)

    def resized(self, faces: Faces, size: int) -> "Batch":
        return Batch(self.origin, faces, size, self.dealt)

    def relabelled(self, change: Callable[[Any], Outcome]) -> "Batch":
        """The batch with each face changed, and those that then are equal as one."""
        weights: dict[Outcome, Any] = defaultdict(int)
        for face, weight in self.faces:
            weights[change(face)] += weight
        return self.resized(tuple(weights.items()), self.size)

    def splits(
        self, chosen: Collection[Outcome], least: int = 0, most: int | None = None
    ) -> Iterator[tuple["Batch", "Batch", int]]:
        """The dice that show a chosen face, the others, and the ways to interleave them.

        There is one split for each number of chosen dice from `least` to `most` that can occur.
        """
        inside = tuple(pair for pair in self.faces if pair[0] in chosen)
        outside = tuple(pair for pair in self.faces if pair[0] not in chosen)
        room_inside, room_outside = (
            sum(copies for _, copies in faces) if self.dealt else self.size * bool(faces)
            for faces in (inside, outside)
        )
        low = max(least, self.size - room_outside, 0)
        high = min(self.size, room_inside, self.size if most is None else most)
        refuse_if_hopeless((high - low) * (30 + self.size // 100), WHAT)
        for size in range(low, high + 1):
            poll(WHAT)
            if not self.dealt:
                require_room(WHAT, bits=min(size, self.size - size))
            ways = 1 if self.dealt else comb(self.size, size)
            yield self.resized(inside, size), self.resized(outside, self.size - size), ways


ConditionedPool: TypeAlias = tuple[Batch, ...]
Mixture: TypeAlias = Measure[ConditionedPool]


def pool_of(batches: Iterable[Batch]) -> ConditionedPool:
    """The batches in a canonical order, with like ones as one and empty ones left out."""
    dice, cards = defaultdict[tuple[Origin, Faces], int](int), []
    for batch in batches:
        if batch.size and batch.dealt:
            cards.append(batch)
        elif batch.size:
            dice[batch.origin, batch.faces] += batch.size
    merged = [*(Batch(*kind, size) for kind, size in dice.items()), *cards]
    return tuple(merged if len(merged) < 2 else sorted(merged, key=_sort_key))


def _sort_key(batch: Batch) -> tuple[Any, ...]:
    return batch.origin, len(batch.faces), repr(batch.faces[0][0]), repr(batch.faces[-1][0])


def size_of(pool: ConditionedPool) -> int:
    return sum(batch.size for batch in pool)


def faces_of(pool: ConditionedPool) -> set[Outcome]:
    return {face for batch in pool for face, _ in batch.faces}


def take_first(
    pool: ConditionedPool, order: Sequence[Outcome], amount: int, with_rest: bool
) -> dict[tuple[ConditionedPool, ConditionedPool], Any]:
    """Each way that the first `amount` dice, by the order of these faces, part from the rest.

    Condition on the *boundary*, which is the face of the last die taken, and on the number of dice
    that show earlier faces. The batches are split in turn, and those of least origin fill the
    places left on the boundary. Once those are full, later batches need not be split there.

    If `order` leaves some faces out, fewer than `amount` dice may show any of it. That is the case
    with no boundary, in which all of those are taken. Unless `with_rest`, the other dice are summed
    out.
    """
    partings: dict[tuple[ConditionedPool, ConditionedPool], Any] = defaultdict(int)
    for i, boundary in enumerate([*order, None]):
        earlier = set(order[:i])
        for before in range(min(amount, size_of(pool) + 1)):
            places = 0 if boundary is None else amount - before
            states: dict[_Parting, Any] = {_Parting((), (), before, places): 1}
            for j, batch in enumerate(pool):
                later = size_of(pool[j + 1 :])
                states = _with_batch(states, batch, earlier, boundary, later, with_rest)
            for state, weight in states.items():
                partings[state.taken, state.rest] += weight
        require_room(WHAT, _WORDS_PER_POOL * len(partings))
    return partings


class _Parting(NamedTuple):
    """The dice so far, and how many more must lie before the boundary and be taken on it."""

    taken: ConditionedPool
    rest: ConditionedPool
    before: int
    places: int


def _with_batch(
    states: dict[_Parting, Any],
    batch: Batch,
    earlier: Collection[Outcome],
    boundary: Any,
    later: int,
    with_rest: bool,
) -> dict[_Parting, Any]:
    """The states after one more batch is split, with `later` dice still to come."""
    following: dict[_Parting, Any] = defaultdict(int)
    on_boundary: Any = ((boundary, 1),)
    for (taken, rest, before, places), weight in states.items():
        for early, others, ways in batch.splits(earlier, before - later, before):
            spare = later - (before - early.size)
            for tied, after, tie_ways in others.splits(
                [boundary] if places else [], places - spare
            ):
                share = min(places, tied.size)
                kept = pool_of([*taken, early, Batch(batch.origin, on_boundary, share)])
                left = [*rest, Batch(batch.origin, on_boundary, tied.size - share), after]
                factor = ways * tie_ways * tied.mass * (1 if with_rest else after.mass)
                state = _Parting(
                    kept, pool_of(left) if with_rest else (), before - early.size, places - share
                )
                following[state] += checked_product(weight, factor, WHAT)
        require_room(WHAT, _WORDS_PER_POOL * len(following))
    return following


def with_each_die_replaced(
    pool: ConditionedPool, follow: Callable[[Origin, Outcome], Measure[Any]], one: Any
) -> Mixture:
    """The pool with each die turned into a roll that follows from its face."""
    batches, total = [], one
    for batch in pool:
        new = Measure(dict(batch.faces), one).bind(partial(follow, batch.origin))
        batches.append(batch.resized(tuple(new.weights.items()), batch.size))
        total *= Batch(batch.origin, ((0, new.total),), batch.size).mass
    return Measure({pool_of(batches): one}, total)
