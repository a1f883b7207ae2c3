"""Like powers of numbers as one sum, or over one denominator.

A sum of terms c * r**n is read as a table from each ratio r to its coefficient. Over their common
denominator the ratios are whole numbers j. If those are consecutive, and the coefficients are a
polynomial in j times a simple weight, then the terms are one sum over j. The polynomial comes from
Newton's forward differences, so it meets every coefficient exactly.

>>> from sympy import Rational
>>> with_like_terms_joined(6 - sum(Rational(j, 6) ** n for j in range(1, 6)), Region.of([n]))
6 - Sum(i 1**n, (i 1, 1, 5))/6**n
>>> with_like_terms_joined(4 - sum(Rational(j, 4) ** n for j in range(1, 4)), Region.of([n]))
4 - (2**n + 3**n + 1)/4**n
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from math import lcm
from typing import NamedTuple

from sympy import Add, Expr, Integer, Mul, Pow, S, Symbol, Tuple, expand_func

from symdice._algebra.expressions import rings
from symdice._algebra.expressions.binomials import binomial
from symdice._algebra.expressions.substitution import fresh_indices, outermost_sum, substitute
from symdice._algebra.expressions.sums import Sum, unrolled_size
from symdice._algebra.inequalities.linear import linear_form
from symdice._algebra.inequalities.regions import Region, is_polynomial
from symdice._algebra.polynomials.expansion import multiplied_out
from symdice._limits.deadline import poll
from symdice._symbolic.simplify.power_sums import factors_apart, has_power_of_index
from symdice._symbolic.simplify.refine import refined
from symdice._symbolic.simplify.size import operation_count
from symdice._symbolic.simplify.tidy import MOST_TO_WRITE_OUT, is_rational_function, tidied

_WHAT = "tidying a formula"
_FEWEST_FOR_A_SUM = 4
_FEWEST_FOR_A_DENOMINATOR = 3
_MOST_TO_WRITE_OUT = 12
"""The most terms of a sum that are written out, to be joined anew with those around it."""
_HIGHEST_DIVISOR = 3
"""The highest power of j that may divide the coefficients, as in n * j**(n - 1)."""
_SIZE_OF_A_SUM = 3
"""How many operations a sum over numbers must save. It is easier to read than an open one."""


class _Powers(NamedTuple):
    """The sum of coefficients[j] * j**exponent, divided by denominator**exponent, plus `rest`."""

    exponent: Symbol
    denominator: int
    coefficients: Mapping[int, Expr]
    rest: Expr

    def term(self, j: int) -> Expr:
        return self.coefficients[j] * Integer(j) ** self.exponent

    def with_numerator(self, numerator: Expr) -> Expr:
        return self.rest + numerator * Integer(self.denominator) ** -self.exponent


def with_like_terms_joined(expr: Expr, valid: Region) -> Expr:
    """The smallest of the expression, its powers over one denominator, and those as one sum."""
    if (powers := _as_powers(expr, valid)) is None:
        return expr
    candidates = [expr, *_as_sums(powers, valid)]
    if not candidates[1:] and (fraction := _as_fraction(powers, valid)) is not None:
        candidates.append(fraction)
    return min(candidates, key=lambda x: operation_count(x) + _SIZE_OF_A_SUM * len(x.atoms(Sum)))


def _terms(expr: Expr, valid: Region) -> Iterator[Expr]:
    """The terms, once a product with one long factor is multiplied out, and a short sum too."""
    if expr.is_Add and not is_rational_function(expr):
        for arg in expr.args:
            yield from _terms(arg, valid)
    elif _is_short_power_sum(expr):
        yield from _terms(refined(substitute(expr, {}, add_up=True), valid), valid)
    elif expr.is_Mul and len(long := [*filter(_has_terms, expr.args)]) == 1:
        others = [factor for factor in expr.args if factor is not long[0]]
        yield from (Mul(*others, term) for term in _terms(long[0], valid))
    else:
        yield expr


def _has_terms(factor: Expr) -> bool:
    return _is_short_power_sum(factor) or (factor.is_Add and not is_rational_function(factor))


def _is_short_power_sum(expr: Expr) -> bool:
    if not isinstance(expr, Sum) or len(expr.limits) > 1:
        return False
    term, index, low, high = outermost_sum(expr)
    is_short = low.is_Integer and high.is_Integer and 0 <= high - low < _MOST_TO_WRITE_OUT
    return (
        bool(is_short)
        and len(expr.free_symbols) == 1
        and has_power_of_index(term, index)
        and unrolled_size(expr) <= MOST_TO_WRITE_OUT
    )


def _as_powers(expr: Expr, valid: Region) -> _Powers | None:
    """The table of the powers; None unless there are several, with one symbol for an exponent."""
    exponents = Tuple(*(power.exp for power in expr.atoms(Pow))).free_symbols & expr.free_symbols
    if len(exponents) != 1 or not (n := exponents.pop()).is_integer:
        return None
    by_ratio, rest = defaultdict[Expr, list[Expr]](list), list[Expr]()
    for term in _terms(expr, valid):
        poll(_WHAT)
        ratio, coefficient = _ratio_and_coefficient(term, n)
        if ratio == 1 or ratio < 0 or not is_polynomial(coefficient):
            rest.append(coefficient if ratio == 1 else term)
        else:
            by_ratio[ratio].append(coefficient)
    table = {r: c for r, parts in by_ratio.items() if (c := multiplied_out(Add(*parts))) != 0}
    if len(table) < _FEWEST_FOR_A_DENOMINATOR:
        return None
    denominator = lcm(*(int(ratio.q) for ratio in table))
    plain = tidied(Add(*filter(is_polynomial, rest)), valid)
    return _Powers(
        n,
        denominator,
        {int(ratio * denominator): table[ratio] for ratio in sorted(table)},
        Add(plain, *(term for term in rest if not is_polynomial(term))),
    )


def _ratio_and_coefficient(term: Expr, n: Symbol) -> tuple[Expr, Expr]:
    """The r and c for which the term is c * r**n, with every power of a number taken into r."""
    ratio, others = S.One, []
    for factor in Mul.make_args(term):
        base, e = factor.as_base_exp()
        form = linear_form(e) if base.is_Rational else None
        if form and form.integral and (base != 0 or e == n):
            ratio *= base ** int(form.slope(n))
            others.append(base ** int(form.constant))
        else:
            others.append(expand_func(factor) if isinstance(factor, binomial) else factor)
    return ratio, Mul(*others)


def _as_fraction(powers: _Powers, valid: Region) -> Expr | None:
    """The powers over their denominator, unless that makes a base larger than any there was."""
    if powers.denominator == 1 or powers.denominator > 2 * len(powers.coefficients):
        return None
    sign = -1 if all(c.could_extract_minus_sign() for c in powers.coefficients.values()) else 1
    terms = (
        Mul(*Mul.make_args(tidied(sign * c, valid)), Integer(j) ** powers.exponent)
        for j, c in powers.coefficients.items()
    )
    return powers.rest + Mul(sign, Add(*terms), Integer(powers.denominator) ** -powers.exponent)


def _as_sums(powers: _Powers, valid: Region) -> Iterator[Expr]:
    """The powers as one sum. Failing that, all but the first, which often has a law of its own."""
    n, (first, *_, last) = powers.exponent, powers.coefficients
    j = next(fresh_indices([powers.rest, *valid.symbols]))
    if last - first > len(powers.coefficients):
        return
    for low in (first, first + 1):
        if last - low + 1 < _FEWEST_FOR_A_SUM:
            return
        for weight in _weights(j, low, last, powers.denominator):
            values = [
                powers.coefficients.get(x, S.Zero) / weight.xreplace({j: Integer(x)})
                for x in range(low, last + 1)
            ]
            if (polynomial := _interpolated(values, j - low)) is not None:
                outside, inside = factors_apart(polynomial, j, valid)
                total = Sum(inside * (weight * j**n).powsimp(combine="exp"), (j, low, last))
                yield powers.with_numerator(outside * total) + (
                    powers.with_numerator(powers.term(first)) - powers.rest if low > first else 0
                )
                return


def _weights(j: Symbol, low: int, high: int, denominator: int) -> Iterator[Expr]:
    """Powers of j, and the signed binomials of inclusion and exclusion. None is 0 in the range."""
    yield from (j**-e for e in range(_HIGHEST_DIVISOR + 1 if low > 0 else 1))
    for size in dict.fromkeys([denominator, high, high + 1]):
        if size >= high:
            yield (-1) ** j * binomial(size, j)


def _interpolated(values: list[Expr], x: Expr) -> Expr | None:
    """The polynomial with these values at x = 0, 1, ...; None if it takes all of them to fix it."""
    variables = rings.variables_of(values)
    row = [rings.quotient(value, variables)[0] for value in values]
    terms, choices = list[Expr](), S.One
    for order in range(len(values)):
        if not any(row):
            return Add(*terms)
        terms.append(rings.expression(row[0], variables) * choices)
        row, choices = [b - a for a, b in pairwise(row)], choices * (x - order) / (order + 1)
    return None
