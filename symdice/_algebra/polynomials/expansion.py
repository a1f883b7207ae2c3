"""SymPy's `expand`, `together` and `cancel`, each refused beforehand if it would take too long.

These calls cannot poll, and a short expression such as (x + y + 1)**1000 can be enormous when it
is multiplied out. So its size is first bounded from its tree.
"""

from functools import lru_cache
from math import comb, prod
from typing import NamedTuple

from sympy import ZZ, Add, Basic, Expr, Pow, cancel, expand, together
from sympy.polys.fields import FracElement, FracField

from symdice._algebra.domains import checked_power, checked_product, checked_sum, guard_product
from symdice._algebra.expressions import rings
from symdice._limits.deadline import refuse_if_too_long

_WHAT = "multiplying out a formula"
_MOST_TERMS = 10**12
"""Counts of terms are capped here, so that they stay quick to work out."""
STEPS_PER_TERM = 1200
"""An estimate for SymPy to build one term of a sum."""


class ExpandedSize(NamedTuple):
    """The number of terms, the total degree, and the length of a coefficient."""

    terms: int
    degree: int
    bits: int


def expanded_size(expr: Basic) -> ExpandedSize:
    """The size of a polynomial, or of a quotient of two, once it is multiplied out.

    The terms and the degree are upper bounds, and the bits are an estimate. Any part that is not a
    sum, a product or a whole power counts as a variable.

    >>> expanded_size((n + k + 1) ** 10)
    ExpandedSize(terms=66, degree=10, bits=30)
    """
    return _size_and_variables(expr)[0]


@lru_cache(maxsize=4096)
def _size_and_variables(expr: Basic) -> tuple[ExpandedSize, frozenset[Basic]]:
    if expr.is_Rational:
        bits = int(expr.p).bit_length() + int(expr.q).bit_length() - 1
        return ExpandedSize(1, 0, bits), frozenset()
    if expr.is_Pow and expr.exp.is_Integer:
        base, variables = _size_and_variables(expr.base)
        e = abs(int(expr.exp))
        terms, degree = _monomial_count(e, base.terms - 1), base.degree * e
        bits = (base.bits + (base.terms - 1).bit_length()) * e
    elif expr.is_Add or expr.is_Mul:
        sizes, variable_sets = zip(*map(_size_and_variables, expr.args), strict=True)
        variables = frozenset().union(*variable_sets)
        counts, degrees, lengths = zip(*sizes, strict=True)
        if expr.is_Add:
            terms, degree, bits = sum(counts), max(degrees), max(lengths)
        else:
            terms, degree, bits = prod(counts), sum(degrees), sum(lengths)
    else:
        return ExpandedSize(1, 1, 0), frozenset([expr])
    terms = min(terms, _monomial_count(degree, len(variables)))
    return ExpandedSize(terms, degree, bits), variables


def _monomial_count(degree: int, variables: int) -> int:
    """The number of monomials of at most this degree in this many variables."""
    smaller = min(degree, variables)
    return min(comb(degree + variables, smaller), _MOST_TERMS) if smaller < 50 else _MOST_TERMS


def multiplied_out(expr: Expr, **hints: bool) -> Expr:
    """SymPy's `expand`.

    >>> multiplied_out((n + 1) ** 2)
    n**2 + 2*n + 1
    """
    if expr.is_Atom:
        return expr
    refuse_if_too_long(STEPS_PER_TERM * _intermediate_terms(expr), _WHAT)
    return rings.expanded(expr) if rings.is_polynomial(expr) else expand(expr, **hints)


@lru_cache(maxsize=4096)
def _intermediate_terms(expr: Basic) -> int:
    """The number of terms that `expand` builds, before it gathers like ones."""
    if expr.is_Add:
        return sum(map(_intermediate_terms, expr.args))
    if expr.is_Mul:
        in_factors = max(map(_intermediate_terms, expr.args))
        return max(in_factors, min(prod(expanded_size(x).terms for x in expr.args), _MOST_TERMS))
    if expr.is_Pow and expr.exp.is_Integer:
        return _monomial_count(abs(int(expr.exp)), expanded_size(expr.base).terms - 1)
    return 1


def over_common_denominator(expr: Expr) -> Expr:
    """SymPy's `together`, which multiplies nothing out. It is skipped if no divisor is a sum.

    >>> over_common_denominator(1 / n + 1 / (n + 1))
    (2*n + 1)/(n*(n + 1))
    """
    if all(x.exp.is_nonnegative for x in expr.atoms(Pow) if x.base.is_Add):
        return expr
    refuse_if_too_long(STEPS_PER_TERM * sum(len(total.args) for total in expr.atoms(Add)), _WHAT)
    return together(expr)


def cancelled(expr: Expr) -> Expr:
    """SymPy's `cancel`: one quotient of coprime polynomials, both multiplied out.

    The arithmetic is first done in a field of rational functions, one operation at a time. That
    cancels as it goes, and lets each operation be checked against the limits.

    >>> cancelled((n**2 - 1) / (n + 1))
    n - 1
    """
    if not (variables := rings.variables_of([expr])):
        return expr
    if are_symbols := all(x.is_Symbol for x in variables):
        variables = rings.in_sympys_order(variables)  # so that the signs are those of `cancel`
    field = FracField(variables, ZZ)
    elements = dict(zip(variables, field.gens, strict=True))

    def in_field(part: Expr) -> FracElement:
        if part.is_Rational:
            return field(part.p) / part.q
        if part in elements:
            return elements[part]
        if part.is_Pow:
            power = checked_power(in_field(part.base), abs(int(part.exp)), _WHAT)
            elements[part] = power if part.exp >= 0 else 1 / power
            return elements[part]
        combine = checked_sum if part.is_Add else checked_product
        values = [in_field(arg) for arg in part.args]
        while len(values) > 1:  # in pairs, so that a long sum does not take quadratic time
            pairs = zip(values[::2], values[1::2], strict=False)
            values = [*(combine(a, b, _WHAT) for a, b in pairs), *values[len(values) // 2 * 2 :]]
        elements[part] = values[0]
        return values[0]

    quotient = in_field(expr)
    refuse_if_too_long(3 * STEPS_PER_TERM * (len(quotient.numer) + len(quotient.denom)), _WHAT)
    if are_symbols:
        return quotient.as_expr()
    guard_product(quotient, field.one, _WHAT)  # for the gcd that `cancel` takes once more
    return cancel(quotient.as_expr())
