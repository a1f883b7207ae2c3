"""Sets of outcomes of several rolls, given by linear bounds and residue classes.

The rolls are known by their *places* in a list. A user's function of unbounded rolls is recorded as
finitely many such cells, with what it gives in each.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

from symdice._algebra.intervals import EVERYTHING, Interval
from symdice._rules.dag import Node
from symdice._rules.outcomes import Outcome
from symdice._serialize.tags import loads

Terms: TypeAlias = tuple[tuple[int, int], ...]
"""A linear form, as (place, coefficient) for each roll that it holds."""


def value_of(terms: Terms, outcomes: Sequence[Any] | Mapping[int, Any]) -> int:
    return sum(coefficient * outcomes[place] for place, coefficient in terms)


@loads("cell")
class Cell(Node):
    """The outcomes that meet all of some conditions.

    Those are each (place, outcome) of `shown`, each (place, modulus, residue) of `classes`, and
    each (form, low, high) of `bounds`, where None leaves a side open.

    >>> odd_and_ahead = Cell((), ((0, 2, 1),), ((((0, 1), (1, -1)), 1, None),))
    >>> odd_and_ahead.holds((7, 4)), odd_and_ahead.holds((7, 7))
    (True, False)
    """

    shown: tuple[tuple[int, Outcome], ...]
    classes: tuple[tuple[int, int, int], ...]
    bounds: tuple[tuple[Terms, int | None, int | None], ...]

    def holds(self, outcomes: Sequence[Any] | Mapping[int, Any]) -> bool:
        if any(outcomes[place] != outcome for place, outcome in self.shown):
            return False
        for terms, low, high in self.bounds:
            value = value_of(terms, outcomes)
            if (low is not None and value < low) or (high is not None and value > high):
                return False
        return all(outcomes[place] % m == residue for place, m, residue in self.classes)

    def interval(self, place: int) -> Interval:
        """The bounds that are stated on one roll of integers alone."""
        ends = [Interval(x, x) for at, x in self.shown if at == place]
        ends += [Interval(low, high) for terms, low, high in self.bounds if terms == ((place, 1),)]
        return ends[0] if ends else EVERYTHING


@loads("quasilinear")
class Linear(Node):
    """(constant + terms) / divisor, which is whole throughout the cell that it belongs to."""

    constant: int
    terms: Terms = ()
    divisor: int = 1

    def __call__(self, outcomes: Sequence[Any]) -> int:
        return (self.constant + value_of(self.terms, outcomes)) // self.divisor


class CellIndex:
    """Finds the cell that holds some outcomes, without trying those that show others."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._cells: dict[tuple[int, ...], dict[tuple[Any, ...], list[tuple[int, Cell]]]] = {}
        for number, cell in enumerate(cells):
            places, outcomes = zip(*cell.shown, strict=True) if cell.shown else ((), ())
            self._cells.setdefault(places, {}).setdefault(outcomes, []).append((number, cell))

    def find(self, outcomes: Sequence[Any]) -> int | None:
        """The number of that cell, or None if there is none."""
        for places, by_outcomes in self._cells.items():
            for number, cell in by_outcomes.get(tuple([outcomes[i] for i in places]), ()):
                if cell.holds(outcomes):
                    return number
        return None


@loads("cell test")
class CellTest(Node):
    """A user's test of an unbounded roll, or of a tuple with one, as the cells that pass it."""

    cells: tuple[Cell, ...]

    @cached_property
    def _index(self) -> CellIndex:
        return CellIndex(self.cells)

    def __call__(self, outcome: Any) -> bool:
        return self._index.find(outcome if isinstance(outcome, tuple) else (outcome,)) is not None
