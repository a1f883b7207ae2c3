"""Coefficients of a product of powers of integer polynomials, without expanding the powers."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from math import gcd, lcm, prod
from typing import NamedTuple

from symdice._algebra import polys
from symdice._algebra.polys import Factors, Poly
from symdice._limits import afford, cost
from symdice.errors import LimitError

_WHAT = "working out the probabilities"
_FAR, _FEW = 10_000, 30


class Terms(NamedTuple):
    """Consecutive rational numbers over one positive denominator."""

    numerators: list[int]
    denominator: int

    def over(self, denominator: int) -> list[int]:
        return polys.scaled(self.numerators, denominator // self.denominator)

    def plus(self, other: "Terms") -> "Terms":
        denominator = lcm(self.denominator, other.denominator)
        total = self.over(denominator)
        polys.add_into(total, other.over(denominator))
        return Terms(total, denominator)

    def backwards(self) -> "Terms":
        return Terms(self.numerators[::-1], self.denominator)


def product(factors: Factors) -> list[int]:
    """The expanded product, for positive exponents."""
    return expand(factors, polys.degree(factors) + 1).numerators


def value_at_one(factors: Factors) -> Fraction:
    bits = sum(abs(e) * (abs(sum(f)) - 1).bit_length() for f, e in factors.items())
    afford(_WHAT, bits=bits)
    top = prod(sum(f) ** e for f, e in factors.items() if e > 0)
    return Fraction(top, prod(sum(f) ** -e for f, e in factors.items() if e < 0))


def expand(factors: Factors, size: int) -> Terms:
    """The first `size` coefficients of a product of powers f**e, each with f(0) != 0.

    >>> expand({(4, 1): 1, (6, -1): -1}, 3)
    Terms(numerators=[144, 60, 10], denominator=216)
    """
    if list(factors.values()) in ([], [1]):
        afford(_WHAT, count=size)
        only = next(iter(factors), (1,))
        return Terms([*only[:size], *[0] * (size - len(only))], 1)
    below = {f: -e for f, e in factors.items() if e < 0}
    reach = {f: -((1 - size) // _order(f)) for f in below}
    bits = sum(abs(e) * (sum(map(abs, f)) - 1).bit_length() for f, e in factors.items())
    bits += max((reach[f] * (abs(f[0]) - 1).bit_length() for f in below), default=0)
    afford(_WHAT, count=size, bits=bits)
    joint, single = _plan(_thinned(factors))
    steps = _steps(joint)
    work = cost(2 * size * (len(steps) + 1), bits, polys.width([u for _, u, _ in steps]))
    for f, e in single.items():
        count = polys.term_count(f)
        work += cost(size * abs(e) * (count if e < 0 else min(count, 3)), bits, polys.width(f)) // 2
    afford(_WHAT, work)
    denominator = prod(abs(f[0]) ** e for f, e in below.items())
    denominator *= lcm(*(f[0] ** reach[f] for f in below))
    early = denominator if any(e < 0 and f in below for f, e in joint.items()) else 1
    out = _recur(joint, steps, size, early)
    for f, e in sorted(single.items(), key=lambda item: len(item[0])):
        for _ in range(e):
            out = polys.multiply(out, f, size)
    out = polys.scaled(out, denominator // early)
    for f, e in single.items():
        for _ in range(-e):
            out = polys.divide_series(out, f, size)
    return Terms(out + [0] * (size - len(out)), denominator)


def _order(f: Poly) -> int:
    return next(i for i, c in enumerate(f) if i and c)


def _thinned(factors: Factors) -> Factors:
    """Write f as ((1 - z) * f) / (1 - z) wherever that has fewer terms."""
    out: Counter[Poly] = Counter()
    for f, e in factors.items():
        if e > 1 and polys.term_count(thin := polys.differences(f)) + 1 < polys.term_count(f):
            out[tuple(thin)] += e
            out[1, -1] -= e
        else:
            out[f] += e
    return out


def _plan(factors: Factors) -> tuple[Factors, Factors]:
    """Split into the powers worth one joint recurrence, and those applied one at a time."""
    joint, single, support = {}, {}, {0}
    for f, e in sorted(factors.items(), key=lambda item: -abs(item[1])):
        powers = [i for i, c in enumerate(f) if c]
        if abs(e) > 1 and len(f) > 1 and len(support) * len(powers) < 1_000_000:
            wider = {i + j for i in support for j in powers}
            if 3 * (len(wider) - len(support)) < abs(e) * len(powers):
                joint[f], support = e, wider
                continue
        single[f] = e
    return joint, single


def _steps(factors: Factors) -> list[tuple[int, int, int]]:
    """F = prod f**e solves P*F' = Q*F, so k*P(0)*c[k] is the sum of (u - k*v)*c[k - i].

    This is J. C. P. Miller's recurrence for a power, taken to a product. Returns each (i, u, v).
    """
    p, q = [1], [0]  # q is z*Q
    for f, e in factors.items():
        q = polys.multiply(q, f)
        polys.add_into(q, polys.multiply(p, [e * i * c for i, c in enumerate(f)]))
        p = polys.multiply(p, f)
    return [(i, q[i] + i * p[i], p[i]) for i in range(1, len(p)) if p[i] or q[i]]


def _recur(
    factors: Factors, steps: Sequence[tuple[int, int, int]], size: int, scale: int
) -> list[int]:
    if not factors:
        return [scale]
    first = scale * prod(f[0] ** e for f, e in factors.items() if e > 0)
    first //= prod(f[0] ** -e for f, e in factors.items() if e < 0)
    head, pad = prod(f[0] for f in factors), steps[-1][0]
    out = [0] * pad + [first]
    (nearest, first_u, first_v), *further = steps
    for k in range(1, size):
        total = (first_u - k * first_v) * out[-nearest]
        for i, u, v in further:
            total += (u - k * v) * out[-i]
        out.append(total // (k * head))
    return out[pad:]


def _distant(factors: Factors, index: int) -> Fraction:
    """One coefficient, halving its index at each step (Bostan and Mori)."""
    top, bottom = (product({f: s * e for f, e in factors.items() if s * e > 0}) for s in (1, -1))
    bits = max(
        index // _order(f) * (abs(f[0]) - 1).bit_length() for f, e in factors.items() if e < 0
    )
    afford(_WHAT, cost(8 * len(bottom), bits, bits), bits=bits)
    while index and any(top):
        mirrored = [-c if i % 2 else c for i, c in enumerate(bottom)]
        top = polys.multiply(top, mirrored, index + 1)[index % 2 :: 2]
        bottom = polys.multiply(bottom, mirrored, index + 1)[::2]
        content = gcd(*bottom, *top)
        top, bottom, index = [c // content for c in top], [c // content for c in bottom], index // 2
    return Fraction(top[0], bottom[0]) if any(top) else Fraction(0)


class Series:
    """A power series scale * prod f**e that remembers the coefficients already worked out."""

    def __init__(self, factors: Factors, scale: Fraction) -> None:
        self.factors, self.scale = factors, scale
        self._known = Terms([], 1)

    @property
    def total(self) -> Fraction:
        return self.scale * value_at_one(self.factors)

    def terms(self, start: int, stop: int) -> Terms:
        """The coefficients of z**start to z**(stop - 1); `start` may be negative."""
        afford(_WHAT, count=stop - start)
        end = stop
        if all(e > 0 for e in self.factors.values()):
            end = min(stop, polys.degree(self.factors) + 1)
        if end <= max(start, 0):
            return Terms([0] * (stop - start), 1)
        known = self._known
        if self._is_far(start) and stop - start <= _FEW:
            values = [self.scale * _distant(self.factors, i) for i in range(start, stop)]
            unit = lcm(*(value.denominator for value in values))
            return Terms([value.numerator * (unit // value.denominator) for value in values], unit)
        if end > len(known.numerators):
            known = self._known = self._extended(end, 2 * len(known.numerators))
        body = known.numerators[max(start, 0) : end]
        return Terms([0] * -start + body + [0] * (stop - end), known.denominator)

    def _is_far(self, index: int) -> bool:
        """Whether to jump to a coefficient rather than walk there."""
        size = sum((len(f) - 1) * abs(e) for f, e in self.factors.items())
        return index > max(_FAR, 200 * size, len(self._known.numerators))

    def sum_before(self, stop: int) -> Fraction:
        if self._is_far(stop) and any(e < 0 for e in self.factors.values()):
            summed = {**self.factors, (1, -1): self.factors.get((1, -1), 0) - 1}
            return self.scale * _distant(summed, stop - 1)
        numerators, denominator = self.terms(0, max(stop, 0))
        return Fraction(sum(numerators), denominator)

    def _extended(self, needed: int, wanted: int) -> Terms:
        """Reach further than needed where possible, so that a loop over k stays linear."""
        terms = None
        if wanted > needed:
            with suppress(LimitError):
                terms = expand(self.factors, wanted)
        numerators, denominator = terms or expand(self.factors, needed)
        scale = self.scale / denominator
        return Terms(polys.scaled(numerators, scale.numerator), scale.denominator)
