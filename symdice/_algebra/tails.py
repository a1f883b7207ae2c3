"""Denominators of sequences built term by term from others.

A tail is a product of powers of polynomials f. A sequence has that tail if, from some point on,
it is a sum of terms polynomial(k) * r**k over the "ratios" r, the reciprocals of the roots. The
ratios of a termwise product are products of ratios; they are handled through their power sums,
so no root is ever found. Different factors may share a root, so multiplicities are added up.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement, product
from math import comb, gcd, lcm, prod

from symdice._algebra import polys
from symdice._algebra.polys import Factors, Poly
from symdice._limits import afford, cost

_WHAT = "combining the tails of unbounded rolls"


def union(tails: Iterable[Factors]) -> Factors:
    """A tail for any sum of sequences with these tails."""
    out: Counter[Poly] = Counter()
    for tail in tails:
        out |= Counter(tail)
    return out


def merged(tails: Iterable[Factors]) -> Factors:
    """The product of the denominators."""
    out: Counter[Poly] = Counter()
    for tail in tails:
        out.update(tail)
    return out


def stretched(tail: Factors, m: int) -> Factors:
    """The tail with z**m in place of z."""
    return {polys.spread(f, m): e for f, e in tail.items()}


def sampled(tail: Factors, m: int) -> Factors:
    """A tail for every m-th term."""
    out = []
    for f, e in tail.items():
        step = polys.stride(f)
        shared = gcd(step, m)
        out.append({polys.spread(_combine([(f[::step], m // shared, 1)]), step // shared): e})
    return merged(out)


def termwise(groups: Sequence[tuple[Factors, int]]) -> Factors:
    """A tail for the termwise product of `count` sequences from each (tail, count).

    >>> dict(termwise([({(2, -1): 1}, 2), ({(3, -1): 2}, 1)]))
    {(12, -1): 2}
    """
    groups = [(tail, count) for tail, count in groups if count]
    ways = prod(comb(len(tail) + count - 1, count) for tail, count in groups)
    afford(_WHAT, ways * (100_000 + 200 * sum(count for _, count in groups)))
    out = []
    for picks in product(*(combinations_with_replacement(t.items(), c) for t, c in groups)):
        chosen = [item for pick in picks for item in pick]
        counts = Counter(f for f, _ in chosen)
        period = lcm(*map(polys.stride, counts))
        parts = [(f[:: polys.stride(f)], period // polys.stride(f), c) for f, c in counts.items()]
        out.append({polys.spread(_combine(parts), period): 1 + sum(e - 1 for _, e in chosen)})
    return merged(out)


def _combine(parts: Sequence[tuple[Poly, int, int]]) -> Poly:
    """The polynomial whose ratios are products of `count` of each f's ratios to the `power`."""
    size = prod(comb(len(f) - 2 + count, count) for f, _, count in parts)
    bits = size * sum(polys.width(f) * power * count for f, power, count in parts)
    steps = sum(size * count * (count + power * len(f)) for f, power, count in parts)
    afford(_WHAT, cost(size * size // 2, bits, bits // 4) + cost(steps, bits), bits=bits)
    scale = prod(f[0] ** (power * count) for f, power, count in parts)
    if size == 1:
        return polys.primitive([scale, -prod((-f[1]) ** (m * c) for f, m, c in parts)])[1]
    sums = [1] * (size + 1)
    for f, power, count in parts:
        own = _power_sums(f, size * power * count)
        for k in range(1, size + 1):
            sums[k] *= _newton(own[:: k * power], count, 1)[-1]
    scaled = _newton(sums, size, -1)
    return polys.primitive([c * scale ** (size - i) for i, c in enumerate(scaled)])[1]


def _power_sums(f: Poly, size: int) -> list[int]:
    """The power sums 0..size of f's ratios, each ratio times f(0) to make them integers."""
    monic = [1] + [c * f[0] ** i for i, c in enumerate(f[1:])]
    return polys.divide_series([-i * c for i, c in enumerate(monic)], monic, size + 1)


def _newton(sums: Sequence[int], size: int, sign: int) -> list[int]:
    """The coefficients of prod (1 - r*z)**-sign, from the power sums of the r."""
    out = [1]
    for k in range(1, size + 1):
        out.append(sign * sum(sums[i] * out[k - i] for i in range(1, k + 1)) // k)
    return out
