"""Lists of rational numbers over one denominator, so that arithmetic on them takes no gcds."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from symdice._algebra.batches import polled
from symdice._algebra.integers import WHAT, common_multiple
from symdice._algebra.polynomials import dense
from symdice._limits.sizes import bytes_for, require


class Terms(NamedTuple):
    """Consecutive terms of a sequence of rationals, as integers over one positive denominator.

    >>> Terms([1, 1], 2).plus(Terms([1, 3, 2], 6)).lowest()
    Terms(numerators=[2, 3, 1], denominator=3)
    """

    numerators: list[int]
    denominator: int

    def over(self, denominator: int) -> list[int]:
        """The numerators over a multiple of the denominator."""
        return dense.scaled(self.numerators, denominator // self.denominator)

    def plus(self, other: "Terms") -> "Terms":
        """The sum, term by term. The shorter goes on with zeros."""
        denominator = common_multiple([self.denominator, other.denominator])
        total = self.over(denominator)
        dense.add_into(total, other.over(denominator))
        return Terms(total, denominator)

    def backwards(self) -> "Terms":
        return Terms(self.numerators[::-1], self.denominator)

    def lowest(self) -> "Terms":
        """Without any factor that the denominator shares with all the numerators."""
        common = dense.content([*self.numerators, self.denominator])
        common = common if self.denominator > 0 else -common
        return Terms(dense.divided(self.numerators, common), self.denominator // common)


def over_one_denominator(values: Sequence[Fraction | int]) -> Terms:
    """The values over their least common denominator.

    >>> over_one_denominator([Fraction(1, 2), Fraction(1, 3), 2])
    Terms(numerators=[3, 2, 12], denominator=6)
    """
    if (denominator := common_multiple([value.denominator for value in values])) == 1:
        return Terms([x.numerator for x in values], 1)
    bits = denominator.bit_length()
    require("memory", bytes_for(len(values), bits // 2) >> 20, WHAT)
    numerators = [x.numerator * (denominator // x.denominator) for x in polled(values, WHAT, bits)]
    return Terms(numerators, denominator)
