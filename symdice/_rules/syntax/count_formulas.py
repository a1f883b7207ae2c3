"""Functions of a tally's counts that no table can list: polynomials, and conditions in symbols."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any, TypeAlias

from symdice._rules.dag import Node
from symdice._rules.syntax.recorded import CountPieces, Counts, LinearBound, Piece
from symdice._rules.values import Whole
from symdice._serialize.tags import loads

CountValues: TypeAlias = tuple[tuple[int, Whole], ...]
"""The places of some counts, each with the value that it must have."""


@loads("count polynomial")
class CountPolynomial(Node):
    """The sum of the `terms`, each (exponents, coefficient), over a `denominator` that divides it.

    >>> CountPolynomial((((2,), 1), ((1,), -1)), 2)((5,))
    10
    """

    terms: tuple[tuple[Counts, int], ...]
    denominator: int = 1

    def __call__(self, counts: Counts) -> int:
        total = sum(
            c * prod(x for x, e in zip(counts, exponents, strict=True) for _ in range(e))
            for exponents, c in self.terms
        )
        return total if self.denominator == 1 else total // self.denominator


@loads("count formula")
class CountFormula(CountPieces):
    """Linear pieces that also rule out all counts but those with the `given` values.

    With a `polynomial`, that is the outcome, and the pieces only say what is ruled out.
    """

    given: CountValues
    polynomial: CountPolynomial | None

    @property
    def rules_out(self) -> bool:
        return bool(self.given) or super().rules_out

    def __call__(self, counts: Counts) -> Any:
        if any(counts[place] != value for place, value in self.given):
            return None
        value = super().__call__(counts)
        return self.polynomial(counts) if self.polynomial and value is not None else value

    def settled(self) -> CountPieces:
        """The same function with the given values as bounds of its pieces, if all are numbers."""
        if self.symbols:
            return self
        bounds = [(unit_form(place, self.width), x, x) for place, x in self.given]
        inside = {((*own, *bounds), value, slopes) for own, value, slopes in self.pieces}
        pieces = frozenset([*inside, *pieces_outside(bounds, None)])
        return CountFormula(pieces, (), self.polynomial) if self.polynomial else CountPieces(pieces)


def polynomial_of(function: object) -> CountPolynomial | None:
    return function.polynomial if isinstance(function, CountFormula) else None


def unit_form(place: int, width: int) -> Counts:
    """The linear form that is one of the counts."""
    return tuple([int(i == place) for i in range(width)])


def pieces_outside(bounds: Sequence[LinearBound], value: Any) -> Iterator[Piece]:
    """Pieces with this value that cover all counts but those within the bounds.

    They do not overlap, since each is for the counts that first break one end of one bound.

    >>> [*pieces_outside([((1,), 2, 5)], None)]
    [((((1,), None, 1),), None, (0,)), ((((1,), 6, None),), None, (0,))]
    """
    for i, (form, low, high) in enumerate(bounds):
        if low is not None:
            yield (*bounds[:i], (form, None, low - 1)), value, (0,) * len(form)
        if high is not None:
            yield (*bounds[:i], (form, high + 1, None)), value, (0,) * len(form)


def with_slopes(function: CountPieces, value: int, slopes: Counts) -> frozenset[Piece]:
    """The pieces of one linear function, which rule out the same counts as these."""
    return frozenset(
        piece if piece[1] is None else (piece[0], value, slopes) for piece in function.pieces
    )
