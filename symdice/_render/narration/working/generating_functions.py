"""The two shapes of a generating function that working needs: a quotient, and a product."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from sympy import Add, Expr, Mul, Poly, S, Sum, Symbol

from symdice._algebra.polynomials.expansion import cancelled
from symdice._proof.tactics.draft import Stuck
from symdice._proof.tactics.power_series.coefficients import degree_bound
from symdice._proof.tactics.prover import sympy_may_refuse

_HIGHEST_DEGREE = 120

Laurent = Mapping[int, Expr]
"""A polynomial in z and 1/z, as the coefficient of each power, by rising powers."""


def laurent_expr(polynomial: Laurent, z: Symbol) -> Expr:
    return Add(*(coefficient * z**power for power, coefficient in polynomial.items()))


class LaurentQuotient(NamedTuple):
    """A rational function, whose denominator `below` starts at the power 0."""

    above: Laurent
    below: Laurent

    @property
    def is_polynomial(self) -> bool:
        return list(self.below) == [0]


@lru_cache(maxsize=64)
def as_quotient(function: Expr, z: Symbol) -> LaurentQuotient | None:
    """The function in lowest terms, if it is rational in z and of a degree fit to print.

    >>> from symdice.symbols import z
    >>> as_quotient(z / (z - 2), z)
    LaurentQuotient(above={1: -1}, below={0: 2, 1: -1})
    """
    if not function.is_rational_function(z) or function.has(Sum) or not function.has(z):
        return None
    if max(degree_bound(part, z) for part in function.as_numer_denom()) > _HIGHEST_DEGREE:
        return None
    with suppress(Stuck), sympy_may_refuse():
        top, bottom = (Poly(part, z).terms()[::-1] for part in cancelled(function).as_numer_denom())
        (lowest,), coefficient = bottom[0]
        sign = -1 if coefficient.could_extract_minus_sign() else 1
        above, below = ({i - lowest: sign * c for (i,), c in terms} for terms in (top, bottom))
        return LaurentQuotient(above, below)
    return None


class RollProduct(NamedTuple):
    """z**shift times powers of generating functions: a constant plus independent rolls."""

    shift: Expr
    powers: Sequence[tuple[Expr, Expr]]
    """Each roll's generating function, and how many times it is added."""

    def expr(self, z: Symbol) -> Expr:
        return Mul(z**self.shift, *(function**count for function, count in self.powers))


def as_roll_product(function: Expr, z: Symbol) -> RollProduct:
    """A guess at the rolls in a product, which the caller has to check.

    Factors whose exponents are equal or opposite make one roll, scaled to have G(1) = 1.

    >>> from symdice.symbols import z
    >>> as_roll_product(z**n / (2 - z) ** n, z)
    RollProduct(shift=0, powers=[(z/(2 - z), n)])
    """
    shift, roll_by_count = S.Zero, dict[Expr, Expr]()
    for base, exponent in (f.as_base_exp() for f in Mul.make_args(function) if f.has(z)):
        if base == z:
            shift += exponent
        else:
            count = -exponent if exponent.could_extract_minus_sign() else exponent
            roll_by_count[count] = roll_by_count.get(count, S.One) * base ** (exponent / count)
    if list(roll_by_count) in ([], [1]) and shift.is_Integer:
        return RollProduct(S.Zero, [(function, S.One)]) if roll_by_count else RollProduct(shift, [])
    if len(roll_by_count) == 1:
        ((count, roll),) = roll_by_count.items()
        if (shift_of_each := shift / count).is_Integer:
            shift, roll_by_count[count] = S.Zero, z**shift_of_each * roll
    powers = [(roll / roll.subs(z, 1), count) for count, roll in roll_by_count.items()]
    return RollProduct(shift, powers)
