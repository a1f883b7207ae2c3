"""A sum of dice or cards weighted by rank, as a keep is, by dynamic programming over the faces.

The faces are visited from one end. A state is how many of each kind of die are placed so far, and
it holds the generating function of their sums. Of r dice left, c show this face with weight
C(r, c) * w**c, and of a card with m copies c are dealt in C(m, c) ways. See Liu, "Icepool:
efficient computation of dice pool probabilities", 2022. Three things make that cheaper here.

- Going on to the next face adds the gap times the weights of the ranks that are taken, which is
  the same for all of a state's sums. So those are the digits of one long integer, as in Kronecker
  substitution: adding to them is a shift, and merging two states is one addition. Where the sums
  lie far apart, or the weights are symbolic or long, `SparseSums` stands in for that integer.
- No state is made past the last rank that counts. The throws that get past it at a face are those
  that had not before, less those that still have not.
- A d8 that has not shown 8 or 7 is a d6, so from there on the two are of one kind.

>>> from symdice._numeric.pools.conditioned import FIRST
>>> plan([Batch(FIRST, ((1, 1), (2, 1), (3, 1)), 3)], [-1, 0, 1]).run()
{0: 3, 1: 12, 2: 12}
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, compress, count, pairwise
from math import comb, prod
from operator import attrgetter
from typing import Any

from symdice._algebra.batches import polled
from symdice._algebra.domains import checked_product, guard_product, middle_value, operand_bits
from symdice._limits.deadline import poll, refuse_if_hopeless, tracked
from symdice._limits.sizes import require, require_room
from symdice._numeric.pools.conditioned import Batch, bytes_per_entry, power, ways_to_show

WHAT = "adding up these dice by rank"
_FEW_RANKS = 64
_MOST_DIGITS = 200_000
_WIDEST_DIGIT = 256
"""In bytes. Beside longer weights than this, the work of a table does not matter."""


class SparseSums:
    """The weight of each sum, with the arithmetic of an integer that has those for digits.

    Each sum is `offset` more than its key. A shift shares the table, and so uses up its operand.
    """

    __slots__ = ("offset", "weights")

    def __init__(self, weights: dict[int, Any], offset: int = 0) -> None:
        self.weights, self.offset = weights, offset

    def __lshift__(self, gain: int) -> "SparseSums":
        return SparseSums(self.weights, self.offset + gain)

    def __mul__(self, factor: Any) -> "SparseSums":
        guard_product(middle_value(self.weights.values()), factor, WHAT)
        pairs = polled(self.weights.items(), WHAT, operand_bits(factor))
        return SparseSums({x: w * factor for x, w in pairs}, self.offset)

    def __iadd__(self, other: "SparseSums") -> "SparseSums":
        weights, gain = self.weights, other.offset - self.offset
        for key, w in polled(other.weights.items(), WHAT):
            x = key + gain
            weights[x] = weights[x] + w if x in weights else w
        require_room(WHAT, len(weights))
        return self

    def items(self) -> list[tuple[int, Any]]:
        return [(x + self.offset, w) for x, w in polled(self.weights.items(), WHAT)]

    def below(self, size: int) -> "SparseSums":
        return SparseSums({x: w for x, w in self.items() if x < size})


class _Kind:
    """Dice whose faces are the same, from the face at which each joins the others."""

    def __init__(self, faces: list[tuple[Any, Any]], dealt: bool) -> None:
        self.faces, self.weights, self.dealt = faces, dict(faces), dealt
        self.joining: dict[Any, int] = defaultdict(int)
        self.size = 0


def _kinds(pool: Sequence[Batch], upwards: bool) -> list[_Kind]:
    kinds: list[_Kind] = []
    for batch in sorted(pool, key=lambda batch: -len(batch.faces)):
        faces = sorted(batch.faces, reverse=not upwards)
        alike = (x for x in polled(kinds, WHAT) if not x.dealt and x.faces[-len(faces) :] == faces)
        if batch.dealt or not (kind := next(alike, None)):
            kinds.append(kind := _Kind(faces, batch.dealt))
        kind.joining[faces[0][0]] += batch.size
        kind.size += batch.size
    return kinds


def plan(pool: Sequence[Batch], row: Sequence[int], worth: Callable[[Any], int] = int) -> "Sweep":
    """The quicker way through the faces, with the weights in `row` from the lowest die up."""
    if len(pool) > 1:
        sweeps = (Sweep(pool, row[::-1], worth), Sweep(pool, row, worth, upwards=True))
        return min(sweeps, key=attrgetter("steps"))
    upwards = _depth(row) < _depth(row[::-1])
    return Sweep(pool, row if upwards else row[::-1], worth, upwards)


def _depth(weights: Sequence[int]) -> int:
    """The number of ranks up to the last that counts, and at least 1."""
    return len(weights) - next(compress(count(), reversed(weights)), len(weights) - 1)


class Sweep:
    """One way through the faces, with the `weights` of the ranks in that order.

    `steps` estimates its work. With a `size`, only that many sums are wanted, from the one with
    every die at the least face. That is for a keep of the faces themselves, from the top down.
    """

    def __init__(
        self,
        pool: Sequence[Batch],
        weights: Sequence[int],
        worth: Callable[[Any], int] = int,
        upwards: bool = False,
        size: int | None = None,
    ) -> None:
        self._kinds = kinds = _kinds(pool, upwards)
        self._faces = sorted(set().union(*[kind.weights for kind in kinds]), reverse=not upwards)
        self._is_whole = (depth := _depth(weights)) == len(weights) and not size
        if self._is_whole:  # then no throw gets past one more rank, which spares counting them
            weights, depth = [*weights, 0], depth + 1
        self._depth, self._size = depth, size
        self._running = running = [0, *accumulate(weights[:depth])]
        values = [*map(worth, self._faces)]
        self._sign = -1 if values[0] < values[-1] else 1  # so that the sums start short
        self._values = [self._sign * value for value in values]
        self._gaps = [a - b for a, b in pairwise(self._values)]
        self.mass: Any = prod([batch.mass for batch in pool])
        digits = size or sum(map(abs, self._gaps)) * (max(running) - min(running)) + 1
        held = min(depth - 1 - weights[: depth - 1].count(0), 20)  # the ranks that count in a state
        # A table has at most one sum for each multiset of faces, here averaged over the states.
        multisets = comb(len(values) + held, held + 1) // (len(values) * (held + 1))
        sparse_steps = 60 + min(digits // 2, 2 * multisets)
        self._width = self.mass.bit_length() // 8 + 1 if type(self.mass) is int else 0
        packed_steps = 3 + self._width * digits // 400
        if self._width > _WIDEST_DIGIT or digits > _MOST_DIGITS or packed_steps > sparse_steps:
            self._width = 0
        states = min(
            prod([kind.size + 1 for kind in kinds]), comb(depth - 1 + len(kinds), depth - 1)
        )
        self._bytes = states * (self._width * digits // 2 + 100)
        moves = sum([len(kind.faces) * (self._choices(kind) // 2 + 1) for kind in kinds])
        each = packed_steps if self._width else sparse_steps
        self.steps = states * moves * each + 60 * len(values)
        self._least_steps = len(values) * depth * max(map(self._choices, kinds)) // 2

    def _choices(self, kind: _Kind) -> int:
        """How many of this kind can show one face, in a state that is made."""
        return min(self._depth, kind.size, max(kind.weights.values()) if kind.dealt else kind.size)

    def run(self) -> dict[int, Any]:
        """The weight of each sum. A state's code has the number taken, and then each kind's.

        `done` has the throws that are past the last rank that counts, and `pending` the others.
        """
        refuse_if_hopeless(self.steps // 8 if self._width else self._least_steps, WHAT)
        if self._width:
            require("memory", self._bytes >> 21, WHAT)
        depth, running, unit = self._depth, self._running, 8 * self._width or 1
        least, most = min(running), max(running)
        places = accumulate((kind.size + 1 for kind in self._kinds), int.__mul__, initial=depth)
        cursors = [_Cursor(kind, x, depth) for kind, x in zip(self._kinds, places, strict=False)]
        states = {0: self._start(1)}
        pending, done, offset = self._start(self.mass), self._start(0), 0
        for i in tracked(range(len(self._gaps)), WHAT):
            for cursor in cursors:
                cursor.show(self._faces[i], states)
            gap, edge = self._gaps[i], least if self._gaps[i] > 0 else most
            shifts, offset = [unit * gap * (x - edge) for x in running], offset + gap * edge
            if not self._is_whole:
                done += pending
                pending = self._start(0)
                for taken, sums in _with_the_rest(states, cursors, depth).items():
                    pending += sums << shifts[taken]
                    done += sums * -1
                done <<= shifts[depth]
            states = {code: sums << shifts[code % depth] for code, sums in states.items()}
            if self._size:
                above = self._values[i + 1] - self._values[-1]
                done, pending = (
                    self._within(done, depth, above),
                    self._within(pending, depth, above),
                )
                states = {x: self._within(sums, x % depth, above) for x, sums in states.items()}
        for sums in (
            _with_the_rest(states, cursors, depth).values() if self._is_whole else [pending]
        ):
            done += sums
        return self._read(done, offset + running[-1] * self._values[-1])

    def _start(self, weight: Any) -> Any:
        return weight if self._width else SparseSums({0: weight} if weight else {})

    def _within(self, sums: Any, taken: int, above: int) -> Any:
        """The sums that can still be wanted, when each die taken has `above` more to come."""
        assert self._size
        room = max(self._size - self._running[taken] * above, 0)
        return sums & (1 << 8 * self._width * room) - 1 if self._width else sums.below(room)

    def _read(self, sums: Any, start: int) -> dict[int, Any]:
        if not (width := self._width):
            pairs = sums.items()
        else:
            data = sums.to_bytes(sums.bit_length() // 8 + 1, "little")
            starts = polled(range(0, len(data), width), WHAT)
            pairs = enumerate([int.from_bytes(data[i : i + width], "little") for i in starts])
        return {self._sign * (start + total): weight for total, weight in pairs if weight}


class _Cursor:
    """One kind of die, on the way through the faces. `place` is that of its digit in a code."""

    def __init__(self, kind: _Kind, place: int, depth: int) -> None:
        self.place, self.radix, self._kind, self._depth = place, kind.size + 1, kind, depth
        self._joined, self._faces_left = kind.joining[kind.faces[0][0]], len(kind.faces)
        self._ways = cache(ways_to_show) if depth < _FEW_RANKS else ways_to_show
        self._mass: Any = 0
        self._waiting: Any = 1
        """The weight of the dice that have yet to join."""
        self._later_joins = {}
        for face, weight in kind.faces[:0:-1]:
            self._mass = self._mass + weight
            if more := kind.joining.get(face):
                self._later_joins[face] = more, self._waiting
                self._waiting = checked_product(self._waiting, power(self._mass, more), WHAT)
        self._mass = self._mass + kind.faces[0][1]

    def show(self, face: Any, states: dict[int, Any]) -> None:
        """Let any number show this face. Fuller states go first, to be read before they grow."""
        kind, depth = self._kind, self._depth
        if (weight := kind.weights.get(face)) is None:
            return
        if face in self._later_joins:
            more, self._waiting = self._later_joins[face]
            self._joined += more
        self._mass, self._faces_left = self._mass - weight, self._faces_left - 1
        joined, place, radix, dealt = self._joined, self.place, self.radix, kind.dealt
        room, held = self._mass if dealt else joined * bool(self._faces_left), 0
        for code in sorted(states, reverse=True):
            poll(WHAT)
            left = joined - code // place % radix
            sums = states[code] if left <= room else states.pop(code)
            row = self._ways(weight, left, depth - 1 - code % depth, dealt)
            for more in range(left - room if left > room else 1, len(row)):
                if (target := code + more * (place + 1)) in states:
                    states[target] += sums * row[more]
                else:
                    states[target] = sums * row[more]
            if type(sums) is not int:
                held += (len(sums.weights) + 4) * bytes_per_entry(
                    middle_value(sums.weights.values())
                )
                require("memory", held >> 21, WHAT)

    def rests(self) -> list[Any]:
        """For each number that is placed, the weight of the others' showing later faces."""
        joined, mass = self._joined, self._mass
        most = min(joined, self._depth - 1)
        if self._kind.dealt:
            return [comb(mass, joined - placed) for placed in tracked(range(most + 1), WHAT)]
        rests = [power(mass, joined - most) * self._waiting]
        for _ in polled(range(most), WHAT, operand_bits(mass)):
            rests.append(rests[-1] * mass)
        return rests[::-1]


def _with_the_rest(
    states: dict[int, Any], cursors: Sequence[_Cursor], depth: int
) -> dict[int, Any]:
    """For each number taken, the sums of all whole throws. The dice not placed show later faces."""
    by_taken: dict[int, Any] = {}
    digits = [(cursor.rests(), cursor.place, cursor.radix) for cursor in cursors]
    for code, sums in states.items():
        poll(WHAT)
        rest = 1
        for rests, place, radix in digits:
            rest = rests[code // place % radix] * rest
        if (taken := code % depth) in by_taken:
            by_taken[taken] += sums * rest
        else:
            by_taken[taken] = sums * rest
    return by_taken
