"""Sparse linear systems over the integers or a ring of polynomials, solved with no fractions.

This is Bareiss's elimination ("Sylvester's identity and multistep integer-preserving Gaussian
elimination", 1968). After each pivot every entry is a minor of the matrix, so dividing by the
pivot before is exact, and no entry outgrows the determinant. A row that a pivot does not touch
would only be scaled, so it is left alone and remembers the pivot at which it last changed.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from heapq import heapify, heappop, heappush
from typing import Any, NamedTuple, TypeAlias, TypeVar

from symdice._algebra.batches import polled
from symdice._algebra.domains import guard_product, operand_bits
from symdice._algebra.integers import product_steps
from symdice._limits.sizes import require_room
from symdice.errors import RuleError

T = TypeVar("T")
WHAT = "solving the equations of a cycle through this many states"
Rows: TypeAlias = Sequence[Mapping[int, Any]]
"""A square matrix. `rows[i][j]` is an entry, and those left out are 0. The diagonal is listed."""


def no_way_out() -> RuleError:
    """The error for a singular system, which for a Markov chain is a cycle that is never left."""
    return RuleError("this never ends, since the weights of the ways out of a cycle add up to 0")


class _Pivot(NamedTuple):
    """One round of the elimination, with all that is needed to repeat it on a right-hand side."""

    unknown: int
    value: Any
    row: dict[int, Any]
    """The other entries of its row."""
    scale: Any
    """The pivot at which its row had last changed."""
    cleared: list[tuple[int, Any, Any]]
    """Each row that had an entry in its column, with that entry and that row's scale."""


def _sparsest_first(rows: Rows) -> Iterator[tuple[int, set[int], set[int]]]:
    """Each pivot, with the other entries in its row and in its column when its turn comes.

    This is Markowitz's order: next is the one that can fill the fewest entries.
    """
    across = {i: row.keys() - {i} for i, row in enumerate(polled(rows, WHAT))}
    down: dict[int, set[int]] = {i: set() for i in across}
    for i, others in across.items():
        for j in polled(others, WHAT):
            down[j].add(i)

    def fill_in(i: int) -> int:
        return len(across[i]) * len(down[i])

    heapify(waiting := [(fill_in(i), i) for i in across])
    while waiting:
        fill_in_when_queued, pivot = heappop(waiting)
        if pivot in across and fill_in_when_queued == fill_in(pivot):
            row, column = across.pop(pivot), down.pop(pivot)
            yield pivot, row, column
            for lines, touched, filled in ((across, column, row), (down, row, column)):
                for i in polled(touched, WHAT, len(filled)):
                    lines[i] |= filled
                    lines[i] -= {i, pivot}
            for i in row | column:
                heappush(waiting, (fill_in(i), i))


def is_quicker_than(rows: Rows, steps: int) -> bool:
    """Whether the elimination of a matrix of integers should take fewer steps than these."""
    bits = 0
    for pivot, row, column in _sparsest_first(rows):
        bits += rows[pivot][pivot].bit_length()
        steps -= 100 + product_steps(4 * (len(row) + 2) * (len(column) + 1), bits, bits)
        if steps < 0:
            return False
    return True


class Elimination:
    """A square matrix, which is brought to triangular form when that is first needed.

    No principal minor may be 0, so that the pivots can be taken from the diagonal in any order.

    >>> system = Elimination([{0: 6, 1: -1}, {0: -5, 1: 6}])
    >>> system.determinant, system.solve([6, 6])
    (31, [42, 66])
    """

    def __init__(self, rows: Rows) -> None:
        self._rows, self._one = rows, rows[0][0] * 0 + 1

    @property
    def determinant(self) -> Any:
        return self._pivots[-1].value

    @cached_property
    def _pivots(self) -> list[_Pivot]:
        """Each round takes a row out of the matrix, and clears its column in the other rows."""
        rows = {i: (dict(row), self._one) for i, row in enumerate(self._rows)}
        pivots, pivot = list[_Pivot](), self._one
        for unknown, _, column in _sparsest_first(self._rows):
            pivot_row, scale = rows.pop(unknown)
            if scale != pivot:
                entries = _guarded(pivot_row.items(), pivot_row[unknown], pivot)
                pivot_row = {j: entry * pivot // scale for j, entry in entries}
            if not (pivot := pivot_row.pop(unknown)):
                raise no_way_out()
            if isinstance(pivot, int):
                require_room(WHAT, len(rows) // 2, pivot.bit_length())
            cleared, zeros = [], dict.fromkeys(pivot_row, pivot * 0)
            for i in column:
                row, row_scale = rows[i]
                cleared.append((i, leading := row.pop(unknown), row_scale))
                reduced = {
                    j: (pivot * entry - leading * pivot_row.get(j, 0)) // row_scale
                    for j, entry in _guarded((zeros | row).items(), row[i], pivot)
                }
                rows[i] = reduced, pivot
            pivots.append(_Pivot(unknown, pivot, pivot_row, scale, cleared))
        return pivots

    def solve(self, right: Sequence[Any]) -> list[Any]:
        """The solution for this right-hand side, times the determinant."""
        sides, previous_pivot, determinant = list(right), self._one, self.determinant
        for unknown, pivot, _, scale, cleared in self._pivots:
            if scale != previous_pivot:
                sides[unknown] = sides[unknown] * previous_pivot // scale
            side = sides[unknown]
            for i, leading, row_scale in _guarded(cleared, side, pivot):
                sides[i] = (pivot * sides[i] - leading * side) // row_scale
            previous_pivot = pivot
        for unknown, pivot, row, _, _ in reversed(self._pivots[:-1]):
            entries = _guarded(row.items(), sides[unknown], determinant)
            known = sum(entry * sides[j] for j, entry in entries)
            sides[unknown] = (determinant * sides[unknown] - known) // pivot
        return sides


def _guarded(items: Collection[T], entry: Any, pivot: Any) -> Iterable[T]:
    """The items of a loop that takes products like entry*pivot and divides them, with polls."""
    if not isinstance(pivot, int):
        guard_product(entry, pivot, WHAT, len(items))
    return polled(items, WHAT, 4 * operand_bits(pivot))
