"""Partial fractions for a denominator that comes already factored into two coprime parts."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import gcd, lcm

from sympy import QQ
from sympy.polys.euclidtools import dup_invert

from symdice._algebra import polys
from symdice._algebra.polys import Factors, Poly
from symdice._algebra.rationals import fraction
from symdice._algebra.series import Terms, expand, product
from symdice._limits import afford, cost


def split(top: Sequence[int], left: Factors, right: Factors) -> tuple[Terms, Terms]:
    """(A, B) with top/(L*R) = A/L + B/R, where A has a lower degree than L.

    One factor f of L is peeled off at a time: t = top/R modulo f makes top - t*R divisible by f.

    >>> split([2], {(1, -1): 1}, {(1, 1): 1})
    (Terms(numerators=[1], denominator=1), Terms(numerators=[1], denominator=1))
    """
    _afford(top, left, right)
    other, rest = product(right), _reduced(top, 1)
    for f, e in left.items():
        inverse = _inverse(right, f)
        for _ in range(e):
            t = _times(_remainder(rest, f), inverse, f)
            rest = rest.plus(Terms(polys.scaled(polys.multiply(t[0], other), -1), t[1]))
            size = max(len(rest.numerators) - len(f) + 1, 1)
            rest = _reduced(polys.divide_series(rest.numerators, f, size), rest.denominator)
    size = polys.degree(left)
    first = polys.scaled(top[:size], rest.denominator)
    polys.add_into(first, polys.multiply(rest.numerators, product(left), size), times=-1)
    content = gcd(*other)
    first = polys.divide_series(first, [c // content for c in other], size)
    return _reduced(first, rest.denominator * content), rest


def split_at_pole(top: Factors, left: Factors, right: Factors) -> tuple[Terms, Terms] | None:
    """As `split`, for a factored top, if L is a power of one linear factor a - b*z.

    In u = 1 - b*z/a the rest of the function is again a product of powers, whose first
    coefficients are A. So the cost is that of one recurrence, not of one division for each.
    """
    if len(left) > 1 or len(f := next(iter(left))) > 2 or any(len(g) > 8 for g in (*top, *right)):
        return None
    a, b, e = f[0], -f[1], left[f]
    local, scale = Counter[Poly](), Fraction(1)
    for g, h in [*top.items(), *((g, -h) for g, h in right.items())]:
        moved = _substituted(g, (a, -a), b)
        if not moved[0]:
            return None
        local[tuple(moved)] += h
        scale /= Fraction(b) ** ((len(g) - 1) * h)
    size = polys.degree(top) + e
    bits = sum(abs(h) * polys.width(g) for g, h in local.items()) + e * polys.width(f)
    afford("separating the two tails", cost(size * size // 2, bits), count=size, bits=bits)
    start, denominator = _reduced(*expand(local, e))
    scale /= denominator * a ** (e - 1)
    first = _reduced(
        polys.scaled(_substituted(start, (a, -b), a), scale.numerator), scale.denominator
    )
    rest = first.numerators
    for g, h in right.items():
        for _ in range(h):
            rest = polys.multiply(rest, g)
    rest = polys.scaled(rest, -1)
    polys.add_into(rest, product(top), times=first.denominator)
    for _ in range(e):
        rest = polys.divide_series(rest, f, len(rest) - 1)
    return first, Terms(rest, first.denominator)


def _substituted(g: Sequence[int], line: tuple[int, int], unit: int) -> list[int]:
    """g(line/unit) * unit**degree(g)."""
    out, power = [g[-1]], 1
    for c in g[-2::-1]:
        power *= unit
        out = [line[0] * x + line[1] * y for x, y in zip([*out, 0], [0, *out], strict=True)]
        out[0] += c * power
    return out


def _afford(top: Sequence[int], left: Factors, right: Factors) -> None:
    length = max(len(top), polys.degree(right))
    bits = polys.width(top)
    for f, e in left.items():
        for g, h in right.items():  # the resultants make up the common denominator
            resultant = (len(f) - 1) * polys.width(g) + (len(g) - 1) * polys.width(f)
            bits += (e + h) * resultant // gcd(polys.stride(f), polys.stride(g))
    work = cost(length * (polys.degree(left) + 3 * sum(left.values())), bits, bits // 4)
    for f in left:
        for g in right:  # Euclid's algorithm, whose remainders swell
            size = min(len(f), len(g)) // gcd(polys.stride(f), polys.stride(g))
            dense = max(polys.term_count(f), polys.term_count(g)) > 2
            swollen = size * size * (polys.width(f) + polys.width(g)) // 4
            work += cost(30 * size * size, *((swollen, swollen) if dense else ()))
    afford("separating the two tails", work, count=length, bits=bits)


def _reduced(numerators: Sequence[int], denominator: int) -> Terms:
    content = gcd(denominator, *numerators) * (1 if denominator > 0 else -1)
    return Terms([c // content for c in numerators], denominator // content)


def _remainder(a: Terms, f: Poly) -> Terms:
    steps = len(a.numerators) - len(f) + 1
    if steps <= 0:
        return a
    scale = f[-1] ** -(-steps // polys.stride(f))
    out = polys.scaled(a.numerators, scale)
    lower = [(i, c) for i, c in enumerate(f[:-1]) if c]
    for offset in range(steps - 1, -1, -1):
        if lead := out.pop() // f[-1]:
            for i, c in lower:
                out[offset + i] -= lead * c
    return _reduced(out, a.denominator * scale)


def _times(a: Terms, b: Terms, f: Poly) -> Terms:
    return _remainder(Terms(polys.multiply(a[0], b[0]), a[1] * b[1]), f)


def _inverse(factors: Factors, f: Poly) -> Terms:
    out = Terms([1], 1)
    for g, e in factors.items():
        step = gcd(polys.stride(f), polys.stride(g))
        found = dup_invert([QQ(c) for c in g[::-step]], [QQ(c) for c in f[::-step]], QQ)
        values = [fraction(c) for c in reversed(found)]
        denominator = lcm(*(c.denominator for c in values))
        base = Terms(list(polys.spread([int(c * denominator) for c in values], step)), denominator)
        for _ in range(e):
            out = _times(out, base, f)
    return out
