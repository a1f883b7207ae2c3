"""A sparse system of integers, reduced to a small dense one by tearing.

An equation with just one unknown left gives that unknown. Where there is no such equation, an
unknown is *torn*: it is taken as given. In the end every unknown is a linear form in the k torn
ones, and k equations are left over to determine those. Their matrix is a Schur complement.

For a walk on a line this is shooting, and k is the width of a step. On a grid it is marching, and
k is the length of a row (Bank and Rose, "Marching algorithms for elliptic boundary value
problems", 1977). It is also the structured Gaussian elimination of LaMacchia and Odlyzko, "Solving
large sparse linear systems over finite fields", 1990. Floats would lose all their digits this way.
Integers gain, since a long number is only ever multiplied by an entry of the matrix.

The k coefficients of a form are packed into one integer, so an entry costs one product.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import heapify, heappop, heappush
from math import lcm, prod
from operator import getitem, methodcaller, mul
from typing import Any

from symdice._algebra.batches import polled
from symdice._algebra.markov.dense_systems import PlainSystem, dense_steps, dense_system
from symdice._algebra.markov.elimination import WHAT, Rows, no_way_out
from symdice._algebra.polynomials import flint
from symdice._limits.deadline import poll
from symdice._limits.sizes import require_room

_LONG_BITS = 3000
"""From this length on, FLINT's integers are quicker than Python's."""
_MOST_PACKED_BITS = 2**27
"""For all the forms together. Past this, the torn unknowns are followed a few at a time."""


class Tearing:
    """A square matrix of integers, with no entry of 0 listed.

    The order of the work is found at once, and the arithmetic waits until it is needed.
    """

    def __init__(self, rows: Rows) -> None:
        self._rows, self.entries = rows, sum(map(len, rows))
        if not all(map(getitem, rows, range(len(rows)))):  # a state that only leads to itself
            raise no_way_out()
        self._pivots: list[tuple[int, int]] = []
        """Each equation in turn, with the unknown that it gives."""
        self.torn: list[int] = []
        self._find_order()
        self._left_over = sorted(set(range(len(rows))).difference(i for i, _ in self._pivots))
        self._scale, self._bits = self._bounds()

    def _find_order(self) -> None:
        """Tear from an equation with the fewest unknowns left, the one that is in most others."""
        rows, pivots = self._rows, self._pivots
        columns: list[list[int]] = [[] for _ in rows]
        for i, row in enumerate(polled(rows, WHAT)):
            for j in row:
                columns[j].append(i)
        counts, is_known = list(map(len, rows)), [False] * len(rows)
        ready = [i for i, count in enumerate(counts) if count == 1]
        changed = list[int]()
        heapify(waiting := list(zip(counts, range(len(rows)), strict=True)))
        for _ in polled(rows, WHAT):
            while ready and not counts[ready[-1]]:
                ready.pop()
            if ready:
                for j in rows[i := ready.pop()]:
                    if not is_known[j]:
                        break
                pivots.append((i, j))
            else:
                for i in set(changed):
                    if counts[i]:
                        heappush(waiting, (counts[i], i))
                changed.clear()
                while not counts[waiting[0][1]]:
                    heappop(waiting)
                poll(WHAT)
                unknowns = (j for j in rows[waiting[0][1]] if not is_known[j])
                self.torn.append(j := max(unknowns, key=lambda j: len(columns[j])))
            is_known[j] = True
            changed += columns[j]
            for i in columns[j]:
                counts[i] -= 1
                if counts[i] == 1:
                    ready.append(i)

    def _bounds(self) -> tuple[int, int]:
        """A common denominator of the forms, and a length that holds the scaled Schur complement.

        An unknown's depth is the longest chain of equations that leads to it. Each depth brings
        one division, by a pivot, and makes a coefficient at most so many times as large as the
        other entries of that row add up to.
        """
        depths = [0] * len(self._rows)
        divisors, growths = [1], [1]
        for i, j in polled(self._pivots, WHAT):
            row, depth, others = self._rows[i], 0, 0
            for used, entry in row.items():
                others += abs(entry)
                if depths[used] > depth:
                    depth = depths[used]
            pivot = abs(row[j])
            depths[j], growth = depth + 1, (others - 1) // pivot
            if depth + 1 == len(divisors):
                divisors.append(pivot)
                growths.append(growth or 1)
            else:
                divisors[depth + 1] = lcm(divisors[depth + 1], pivot)
                growths[depth + 1] = max(growths[depth + 1], growth)
        widest = max((sum(map(abs, self._rows[i].values())) for i in self._left_over), default=1)
        scale = _product(divisors)
        return scale, (scale * _product(growths) * widest).bit_length() + 1

    @cached_property
    def steps(self) -> int:
        """An estimate for the determinant and one solution."""
        k = len(self.torn)
        substitution = self.entries * (4 + (k + 3) * self._bits // 8000)
        return substitution + dense_steps(k, self._bits, self._determinant_bits)

    @cached_property
    def _determinant_bits(self) -> int:
        """By Hadamard's inequality."""
        rows = Counter(map(tuple, map(methodcaller("values"), polled(self._rows, WHAT))))
        squares = (sum(map(mul, row, row)) ** count for row, count in polled(rows.items(), WHAT))
        return sum(map(int.bit_length, squares)) // 2 + 1

    def _substituted(self, torn: Mapping[int, Any], right: Sequence[Any], bits: int) -> list[Any]:
        """All unknowns, from those torn ones that are not 0. Every division must be exact."""
        rows, x = self._rows, [0] * len(self._rows)
        for j, value in torn.items():
            x[j] = flint.integer(value) if bits > _LONG_BITS and flint.is_available() else value
        for i, j in polled(self._pivots, WHAT, bits // 16):
            row, rest = rows[i], right[i]
            for used, entry in row.items():
                if used != j:
                    rest -= entry * x[used]
            x[j] = rest if row[j] == 1 else rest // row[j]
        return x

    def _left_sides(self, x: Sequence[Any]) -> Iterator[int]:
        """Of the equations that are left over."""
        for i in self._left_over:
            poll(WHAT)
            yield int(sum([entry * x[j] for j, entry in self._rows[i].items()]))

    @cached_property
    def _complement(self) -> PlainSystem | flint.DenseSystem:
        """The Schur complement, times the scale."""
        size, bits, half = len(self._rows), self._bits, 1 << self._bits - 1
        require_room(WHAT, size // 2 + len(self.torn) ** 2, bits)
        together, mask = 1 + _MOST_PACKED_BITS // (size * bits), 2 * half - 1
        matrix: list[list[int]] = [[] for _ in self.torn]
        for start in range(0, len(self.torn), together):
            shifts = {j: n * bits for n, j in enumerate(self.torn[start : start + together])}
            units = {j: self._scale << shift for j, shift in shifts.items()}
            forms = self._substituted(units, [0] * size, len(shifts) * bits)
            halves = sum(half << shift for shift in shifts.values())
            for row, packed in zip(matrix, self._left_sides(forms), strict=True):
                packed += halves
                row += [(packed >> shift & mask) - half for shift in shifts.values()]
        return dense_system(matrix, bits)

    @cached_property
    def determinant(self) -> int:
        """Without its sign. It is that of the Schur complement, times the pivots."""
        pivots = _product([self._rows[i][j] for i, j in self._pivots])
        bits = self._determinant_bits
        if not (determinant := self._complement.determinant(pivots, self._scale, bits)):
            raise no_way_out()
        return abs(determinant)

    def solve(self, right: Sequence[int]) -> list[int]:
        """The solution for this right-hand side, times the `determinant`."""
        determinant, scale = self.determinant, self._scale
        bits = max(self._bits, self._determinant_bits) + max(map(int.bit_length, right))
        scaled = [x and x * scale for x in polled(right, WHAT, bits)]
        sides = self._left_sides(self._substituted({}, scaled, bits))
        lacking = [scaled[i] - side for i, side in zip(self._left_over, sides, strict=True)]
        torn = dict(zip(self.torn, self._complement.solve(lacking, determinant), strict=True))
        scaled = [x and x * determinant for x in polled(right, WHAT, bits)]
        return list(map(int, polled(self._substituted(torn, scaled, bits), WHAT)))


def _product(factors: Iterable[int]) -> int:
    """The product of many short integers, few of which are different."""
    return prod(x**count for x, count in polled(Counter(factors).items(), WHAT, 1000))
