"""Factoring that keeps each factor positive: n*p*(1 - p), and not -n*p*(p - 1).

SymPy finds the factors. Its time is erratic on large polynomials, so those are left unfactored.
That depends on their size alone, and a result has the same form on every machine.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from math import comb
from operator import add, mul

from sympy import Add, Dummy, Expr, Mul, Poly, S, factor

from symdice._algebra.expressions import rings
from symdice._algebra.inequalities.regions import Region, is_polynomial
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.expansion import (
    STEPS_PER_TERM,
    expanded_size,
    over_common_denominator,
)
from symdice._limits.deadline import refuse_if_too_long

_WHAT = "tidying a formula"
_HIGHEST_DEGREE = 32
_MOST_TERMS = 150
_MOST_TERMS_FOR_A_SIGN = 12


def _factoring_steps(terms: int, degree: int, bits: int) -> int:
    """An estimate for Zassenhaus's method."""
    return terms * (STEPS_PER_TERM + degree * (100 + 5 * terms + bits // 5)) + 3 * degree**3


def irreducible_factors(f: dense.Poly) -> dense.Factors:
    """The primitive irreducible factors of a primitive integer polynomial with f(0) != 0.

    >>> irreducible_factors((1, -1, -1, 1)) == {(1, -1): 2, (1, 1): 1}
    True
    """
    if len(f) == 2:
        return {f: 1}
    refuse_if_too_long(_factoring_steps(len(f), len(f) - 1, dense.max_bits(f)), "factoring a tail")
    _, factors = Poly(f[::-1], Dummy()).factor_list()
    return {dense.primitive([int(c) for c in g.all_coeffs()[::-1]])[1]: e for g, e in factors}


def is_quick_to_factor(expr: Expr) -> bool:
    """Whether the expression, multiplied out, is small enough to be given to SymPy's `factor`."""
    size = expanded_size(expr)
    return size.degree <= _HIGHEST_DEGREE and size.terms <= _MOST_TERMS


def sum_of_products(products: Sequence[Sequence[Expr]]) -> Expr:
    """The sum, multiplied out in a ring if it has several terms and will be quick to factor.

    >>> sum_of_products([[n + 1, n - 1], [S(2), n]])
    n**2 + 2*n - 1
    """
    factors = {f for product in products for f in product}
    if products[1:] and all(map(is_polynomial, factors)):
        variables = rings.by_name(x for f in factors for x in rings.generators(f))
        degree = max(sum(expanded_size(f).degree for f in product) for product in products)
        if degree <= _HIGHEST_DEGREE and comb(degree + len(variables), degree) <= _MOST_TERMS:
            in_ring = {f: rings.quotient(f, variables)[0] for f in factors}
            terms = (reduce(mul, map(in_ring.get, product)) for product in products)
            return rings.expression(reduce(add, terms), variables)
    return Add(*(Mul(*product) for product in products))


@lru_cache(maxsize=1024)
def factored(expr: Expr) -> tuple[Expr, Expr]:
    """The expression as a number times a product of factors. A large factor is left as it is.

    >>> factored(2 * n**2 - 2)
    (2, (n - 1)*(n + 1))
    """
    numbers, products = [], []
    for part in Mul.make_args(over_common_denominator(expr)):
        base = part.base if part.is_Pow and part.exp.is_Integer else part
        if is_quick_to_factor(base):
            refuse_if_too_long(_factoring_steps(*expanded_size(base)), _WHAT)
            part = _factored_part(part)
        number, product = part.as_coeff_Mul()
        numbers.append(number)
        products.append(product)
    number, product = Mul(*products).as_coeff_Mul()
    return Mul(number, *numbers), product


def _factored_part(part: Expr) -> Expr:
    """What SymPy's `factor` gives."""
    if not rings.is_quotient(part):
        return factor(part)
    base, e = part.as_base_exp() if part.is_Pow else (part, S.One)
    number, factors = rings.factor_quotient(base, rings.in_sympys_order(base.free_symbols))
    return _undistributed(number**e, Mul(*(f ** (m * e) for f, m in factors)))


def is_shown_nonpositive(f: Expr, region: Region) -> bool:
    """Whether f <= 0 can be shown throughout the region. False does not mean that it fails."""
    return _shown_sign(f, region) in (-1, 0)


def _shown_sign(f: Expr, region: Region) -> int | None:
    size = expanded_size(f)
    if size.degree > 1 and (size.degree + 1) ** len(f.free_symbols) > _HIGHEST_DEGREE:
        return None  # the test maps each symbol's range to a half-line, which fills every term
    refuse_if_too_long(3 * _factoring_steps(*size), _WHAT)
    return region.sign(f, strict=False)


def sign_normalized(f: Expr, region: Region) -> tuple[int, Expr]:
    """(1, f) or (-1, -f), whichever has a polynomial that is shown not to be negative.

    If neither has, and no symbol is an integer, the constant term is made positive. Anything but a
    short polynomial is left as it is.

    >>> sign_normalized(p - 1, Region.of({p}))
    (-1, 1 - p)
    """
    if len(f.args) > _MOST_TERMS_FOR_A_SIGN or not (f.is_Add and is_polynomial(f)):
        return 1, f
    if (sign := _shown_sign(f, region)) in (0, 1):
        return 1, f
    has_integers = any(symbol.is_integer for symbol in f.free_symbols)
    if sign == -1 or (f.as_coeff_Add()[0] < 0 and not has_integers):
        return -1, -f
    return 1, f


def factor_positive(expr: Expr, region: Region | None = None) -> Expr:
    """Factored, with factors that are positive in the region, or else in the symbols' own ranges.

    >>> factor_positive(n * p - n * p**2)
    p*n*(1 - p)
    """
    if not (expr := S(expr)).free_symbols:
        return expr
    number, product = factored(expr)
    powers = []
    for base, e in (part.as_base_exp() for part in Mul.make_args(product)):
        if e.is_Integer:
            sign, base = sign_normalized(base, region or Region.of(base.free_symbols))
            number *= S(sign) ** e
        powers.append(base**e)
    return _undistributed(number, Mul(*powers))


def factor_plainly(expr: Expr) -> Expr:
    """Factored, with the signs that SymPy gives."""
    return _undistributed(*factored(expr))


def _undistributed(number: Expr, product: Expr) -> Expr:
    """number * product. Left to itself, SymPy would multiply 2*(1 - p) out."""
    return Mul(number, product, evaluate=not product.is_Add or abs(number) == 1)
