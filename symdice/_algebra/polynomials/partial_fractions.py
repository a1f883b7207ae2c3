"""Partial fractions over a denominator that is given as two coprime products of powers.

For coprime L and R there is just one way to write N/(L*R) as A/L + B/R with A of lower degree than
L. It is found here by arithmetic modulo the factors of L, so no root is ever needed. A polynomial
with rational coefficients is a `Terms`: integers over one denominator.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from math import gcd

from symdice._algebra.batches import WORD_BITS, polled
from symdice._algebra.domains import checked_product
from symdice._algebra.integers import product_steps
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.dense import Factors, Poly
from symdice._algebra.series.power_products import expand, product
from symdice._algebra.series.terms import Terms
from symdice._limits.deadline import refuse_if_hopeless, tracked
from symdice._limits.sizes import require_room

_WHAT = "separating the two tails"
_HIGHEST_SHIFTED_DEGREE = 7
"""A change of variable makes a factor dense, so only short ones are expanded about a pole."""


def partial_fractions(top: Sequence[int], left: Factors, right: Factors) -> tuple[Terms, Terms]:
    """(A, B) with top/(L*R) = A/L + B/R, where A has a lower degree than L.

    One factor f of L is peeled off at a time: t = top/R modulo f makes top - t*R divisible by f,
    and the quotient takes the place of top. What is left at the end is B, and A is (top - B*L)/R.

    >>> partial_fractions([2], {(1, -1): 1}, {(1, 1): 1})
    (Terms(numerators=[1], denominator=1), Terms(numerators=[1], denominator=1))
    """
    right_product, rest = product(right), Terms(list(top), 1)
    for f, e in left.items():
        inverse = _inverse_of_product(tuple(right.items()), f)
        for _ in tracked(range(e), _WHAT):
            t = _product_modulo(_remainder(rest, f), inverse, f)
            multiple = dense.multiply(t.numerators, right_product)
            rest = rest.plus(Terms(dense.scaled(multiple, -1), t.denominator))
            size = max(len(rest.numerators) - len(f) + 1, 1)
            rest = Terms(dense.divide_series(rest.numerators, f, size), rest.denominator).lowest()
    size = dense.degree(left)
    difference = dense.scaled(top[:size], rest.denominator)
    dense.add_into(difference, dense.multiply(rest.numerators, product(left), size), times=-1)
    content = dense.content(right_product)
    over_left = dense.divide_series(difference, dense.divided(right_product, content), size)
    return Terms(over_left, rest.denominator * content).lowest(), rest


def partial_fractions_at_pole(
    top: Factors, left: Factors, right: Factors
) -> tuple[Terms, Terms] | None:
    """As `partial_fractions`, for a factored top, where L is (a - b*z)**e.

    In u = 1 - b*z/a, the function top/R is again a product of powers. Its first e coefficients
    give the principal part of the Laurent series at the pole, which is A/L. So one recurrence does
    the work of e divisions. The result is None if L has another form, or if another factor is long
    or vanishes at the pole.

    >>> partial_fractions_at_pole({(2,): 1}, {(1, -1): 1}, {(1, 1): 1})
    (Terms(numerators=[1], denominator=1), Terms(numerators=[1], denominator=1))
    """
    if len(left) > 1 or len(f := next(iter(left))) > 2:
        return None
    if any(len(g) - 1 > _HIGHEST_SHIFTED_DEGREE for g in (*top, *right)):
        return None
    a, b, e = f[0], -f[1], left[f]
    refuse_if_hopeless(product_steps(e * e, e), _WHAT)
    factors_in_u, scale = Counter[Poly](), Fraction(1)
    for g, exponent in [*top.items(), *((g, -exponent) for g, exponent in right.items())]:
        g_in_u = _composed_with_line(g, (a, -a), b)
        if not g_in_u[0]:
            return None
        factors_in_u[tuple(g_in_u)] += exponent
        require_room(_WHAT, bits=(len(g) - 1) * abs(exponent) * (b.bit_length() - 1))
        scale = checked_product(scale, Fraction(b) ** ((1 - len(g)) * exponent), _WHAT)
    series_in_u, denominator = expand(factors_in_u, e).lowest()
    scale /= denominator * a ** (e - 1)
    principal = dense.scaled(_composed_with_line(series_in_u, (a, -b), a), scale.numerator)
    over_left = Terms(principal, scale.denominator).lowest()
    rest = over_left.numerators  # and then B = (top - A*R)/L
    for g, exponent in right.items():
        for _ in range(exponent):
            rest = dense.multiply(rest, g)
    rest = dense.scaled(rest, -1)
    dense.add_into(rest, product(top), times=over_left.denominator)
    for _ in range(e):
        rest = dense.divide_series(rest, f, len(rest) - 1)
    return over_left, Terms(rest, over_left.denominator)


def _composed_with_line(g: Sequence[int], line: tuple[int, int], divisor: int) -> list[int]:
    """g(line/divisor) * divisor**degree(g), by Horner's rule."""
    (constant, slope), line_bits = line, dense.max_bits(line)
    total, power = [g[-1]], 1
    for c in g[-2::-1]:
        power *= divisor
        pairs = zip(polled([*total, 0], _WHAT, line_bits), [0, *total], strict=True)
        total = [constant * x + slope * y for x, y in pairs]
        total[0] += c * power
    return total


def _remainder(a: Terms, f: Poly) -> Terms:
    """a modulo f, by pseudo-division: it is scaled first, so that each quotient is an integer."""
    quotient_size = len(a.numerators) - len(f) + 1
    if quotient_size <= 0:
        return a
    exponent = -(-quotient_size // dense.stride(f))
    require_room(_WHAT, len(a.numerators), exponent * (f[-1].bit_length() - 1))
    scale = f[-1] ** exponent
    remainder = dense.scaled(a.numerators, scale)
    lower_terms = [(i, c) for i, c in enumerate(f[:-1]) if c]
    divisor_bits = sum(map(int.bit_length, f)) + WORD_BITS * len(lower_terms)
    for offset in polled(range(quotient_size - 1, -1, -1), _WHAT, divisor_bits):
        if leading := remainder.pop() // f[-1]:
            for i, c in lower_terms:
                remainder[offset + i] -= leading * c
    return Terms(remainder, a.denominator * scale).lowest()


def _product_modulo(a: Terms, b: Terms, f: Poly) -> Terms:
    numerators = dense.multiply(a.numerators, b.numerators)
    return _remainder(Terms(numerators, a.denominator * b.denominator), f)


@lru_cache(maxsize=16)
def _inverse_of_product(factors: tuple[tuple[Poly, int], ...], f: Poly) -> Terms:
    """One over the product, modulo f. Polynomials in z**m are inverted as polynomials in z."""
    inverse = Terms([1], 1)
    for g, e in factors:
        m = gcd(dense.stride(f), dense.stride(g))
        numerators, denominator = _inverse(g[::m], f[::m])
        inverse_of_g = Terms(list(dense.inflate(numerators, m)), denominator)
        for _ in range(e):
            inverse = _product_modulo(inverse, inverse_of_g, f)
    return inverse


def _inverse(g: Sequence[int], f: Sequence[int]) -> Terms:
    """1/g modulo f, for coprime g and f, by the extended Euclidean algorithm over the integers.

    Both pairs, (r, s) and (next_r, next_s), have r = s*g modulo f. The leading terms of r are
    cancelled with next_r until it is the shorter, the pair's content is taken out, and the two
    pairs change places. That goes on until next_r is a constant.

    >>> _inverse([0, 1], [2, 0, 1])
    Terms(numerators=[0, -1], denominator=2)
    """
    (r, s), (next_r, next_s) = (list(f), [0]), (list(g), [1])
    while len(next_r) > 1:
        while len(r) >= len(next_r):
            common, offset = dense.content([r[-1], next_r[-1]]), len(r) - len(next_r)
            scale, times = next_r[-1] // common, -r[-1] // common
            r, s = dense.scaled(r, scale), dense.scaled(s, scale)
            dense.add_into(r, next_r, offset, times)
            dense.add_into(s, next_s, offset, times)
            r = list(dense.trimmed(r))
        common = dense.content([*r, *s])
        remainder = dense.divided(r, common), dense.divided(s, common)
        (r, s), (next_r, next_s) = (next_r, next_s), remainder
    return Terms(next_s, next_r[0]).lowest()
