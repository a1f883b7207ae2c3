"""Dense linear systems of integers, whose diagonal may hold zeros."""

from collections.abc import Sequence
from operator import mul

from symdice._algebra.batches import polled
from symdice._algebra.integers import product_steps
from symdice._algebra.markov.elimination import WHAT
from symdice._algebra.polynomials import flint

_FEWEST_STEPS_FOR_FLINT = 3000
"""FLINT's first call takes about this long."""


class PlainSystem:
    """Bareiss's elimination with exchanges of rows. It is used as a `flint.DenseSystem` is.

    >>> system = PlainSystem([[0, 2], [3, 1]])
    >>> system.determinant(1, 1, bits=3), system.solve([1, 1], factor=6)
    (-6, [1, 3])
    """

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self._size, self._sign, self._pivot = len(rows), 1, 1
        self._rounds: list[tuple[int, Sequence[int], list[int]]] = []
        """Each pivot's place among the rows left, its row, and the other entries of its column."""
        rows = list(rows)
        while rows and self._pivot:
            place = next((i for i, row in enumerate(rows) if row[0]), 0)
            first, previous = rows.pop(place), self._pivot
            self._rounds.append((place, first, [row[0] for row in rows]))
            self._sign, self._pivot = self._sign * (-1) ** place, first[0]
            for i, row in enumerate(rows):
                pairs = zip(polled(row[1:], WHAT, previous.bit_length()), first[1:], strict=True)
                rows[i] = [(first[0] * x - row[0] * y) // previous for x, y in pairs]

    def determinant(self, factor: int, scale: int, bits: int) -> int:
        return self._sign * self._pivot * factor // scale**self._size

    def solve(self, right: Sequence[int], factor: int) -> list[int]:
        rest, sides, previous = list(right), [], 1
        for place, row, column in self._rounds:
            sides.append(side := rest.pop(place))
            pairs = zip(polled(rest, WHAT, previous.bit_length()), column, strict=True)
            rest, previous = [(row[0] * x - y * side) // previous for x, y in pairs], row[0]
        solution: list[int] = []
        for _, row, _ in polled(self._rounds[::-1], WHAT, self._size * previous.bit_length()):
            known = sum(map(mul, row[1:], solution))
            solution.insert(0, (factor * sides.pop() - known) // row[0])
        return solution


def _plain_steps(size: int, entry_bits: int) -> int:
    return product_steps(size**3, size * entry_bits // 2, size * entry_bits // 2)


def _is_for_flint(size: int, entry_bits: int) -> bool:
    return _plain_steps(size, entry_bits) >= _FEWEST_STEPS_FOR_FLINT and flint.is_available()


def dense_steps(size: int, entry_bits: int, answer_bits: int) -> int:
    """An estimate for a `dense_system`, with its determinant and one solution."""
    if _is_for_flint(size, entry_bits):
        return flint.dense_steps(size, entry_bits, answer_bits)
    return _plain_steps(size, entry_bits)


def dense_system(rows: Sequence[Sequence[int]], entry_bits: int) -> PlainSystem | flint.DenseSystem:
    """The matrix with these rows, ready to be solved."""
    is_for_flint = _is_for_flint(len(rows), entry_bits)
    return flint.DenseSystem(rows, WHAT) if is_for_flint else PlainSystem(rows)
