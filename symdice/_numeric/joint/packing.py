"""Sums of tuples of counts, with each tuple packed into one integer.

Where the sums fill enough of their box, its weights are in turn the digits of one long integer, as
in Kronecker substitution. Adding a die is then a shift and an addition for each of its faces.

>>> convolved([(Measure({(1, 0): 1, (0, -1): 2}, 3), 2)], 2).weights
{(0, -2): 4, (1, -1): 4, (2, 0): 1}
"""

import struct
from collections.abc import Iterable, Sequence
from itertools import accumulate, compress, product
from math import comb, prod
from operator import mul

from symdice._algebra.batches import polled
from symdice._algebra.measure import Measure
from symdice._limits.deadline import poll
from symdice._limits.sizes import require
from symdice._rules.syntax.recorded import Counts, dot

WHAT = "tallying this pool"
_Terms = Sequence[tuple[Measure[Counts], int]]
"""Each measure, with how many copies of it are added."""
_CELLS_PER_SUM = 12
"""A box is held whole if it has at most this many cells for each way to choose the faces."""
_MOST_WORDS = 2**21
"""Nor is it if it takes more words of 64 bits than this."""


class Packing:
    """Tuples within a box as the digits of one integer, so that adding integers adds tuples."""

    def __init__(self, terms: Iterable[tuple[Iterable[Counts], int]], width: int) -> None:
        """The box holds every sum of so many tuples from each term."""
        self._lows, self._sizes = [0] * width, [1] * width
        for tuples, copies in terms:
            for i, column in enumerate(zip(*tuples, strict=True)):
                self._lows[i] += copies * min(column)
                self._sizes[i] += copies * (max(column) - min(column))
        self._places = tuple(accumulate(self._sizes[:0:-1], mul, initial=1))[::-1]
        self.cells = prod(self._sizes)

    def pack(self, counts: Counts) -> int:
        return dot(self._places, counts)

    def unpacked(self, packed: Measure[int]) -> Measure[Counts]:
        _require_room(len(packed.weights), len(self._places))
        least = self.pack(tuple(self._lows))
        keys = [key - least for key in packed.weights]
        digits = zip(self._places, self._sizes, self._lows, strict=True)
        columns = [[key // place % base + low for key in keys] for place, base, low in digits]
        tuples = zip(*columns, strict=True)
        return Measure(dict(zip(tuples, packed.weights.values(), strict=True)), packed.total)

    def of_cells(self, weights: Sequence[int]) -> dict[Counts, int]:
        """The tuples of the box that have a weight, from the weights of its first cells."""
        _require_room(len(weights) - weights.count(0), len(self._places))
        sides = zip(self._lows, self._sizes, strict=True)
        cells = product(*[range(low, low + size) for low, size in sides])
        return dict(zip(compress(cells, weights), filter(None, weights), strict=True))


def _require_room(tuples: int, width: int) -> None:
    require("memory", tuples * (width + 12) * 16 >> 20, WHAT)


def convolved(terms: _Terms, width: int) -> Measure[Counts]:
    """The sum of so many tuples from each measure, added one at a time.

    In a table, those that move the fewest counts go first, which keeps it short for longest.
    """
    if len(terms) == 1 and terms[0][1] == 1:
        return terms[0][0]
    packing = Packing([(each.weights, copies) for each, copies in terms], width)
    if words := _words_per_cell(terms, packing.cells):
        return _in_a_box(terms, packing, words)
    total = Measure({0: 1}, 1)
    for each, copies in sorted(terms, key=lambda term: _counts_moved(term[0])):
        packed = each.map(packing.pack)
        for _ in range(copies):
            _require_room(len(total.weights), width)
            total *= packed
    return packing.unpacked(total)


def _counts_moved(each: Measure[Counts]) -> int:
    return sum(map(any, zip(*each.weights, strict=True)))


def _words_per_cell(terms: _Terms, cells: int) -> int:
    """How long a weight can be, or 0 if the box is too large or too empty, or has no numbers."""
    if cells > _MOST_WORDS or not all(type(each.total) is int for each, _ in terms):
        return 0
    if any(not each or min(each.weights.values()) < 0 for each, _ in terms):
        return 0
    words = sum([copies * (each.mass - 1).bit_length() for each, copies in terms]) // 64 + 1
    choices = prod([comb(min(len(x.weights), 30) + n - 1, n) for x, n in terms])
    return words if cells * words <= _MOST_WORDS and cells <= _CELLS_PER_SUM * choices else 0


def _in_a_box(terms: _Terms, packing: Packing, words: int) -> Measure[Counts]:
    digits, total = 1, 1
    for each, copies in terms:
        corner = packing.pack(tuple(map(min, zip(*each.weights, strict=True))))
        faces = [(64 * words * (packing.pack(x) - corner), w) for x, w in each.weights.items()]
        for _ in range(copies):
            earlier, digits, total = digits, 0, total * each.total
            for shift, weight in faces:
                poll(WHAT)
                digits += (earlier * weight if weight > 1 else earlier) << shift
    size = (digits.bit_length() // (64 * words) + 1) * words
    parts = struct.unpack(f"<{size}Q", digits.to_bytes(8 * size, "little"))
    weights: Sequence[int] = parts[words - 1 :: words]
    for word in range(words - 2, -1, -1):
        pairs = zip(polled(weights, WHAT), parts[word::words], strict=True)
        weights = [high << 64 | low if high else low for high, low in pairs]
    return Measure(packing.of_cells(weights), total)
