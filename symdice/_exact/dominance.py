"""The sign of P(X >= t) - P(Y >= t) at every threshold t, the infinite tails included."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from sympy import Dummy, Poly, Rational

from symdice._algebra import polys, tails
from symdice._algebra.rationals import fraction
from symdice._algebra.series import product
from symdice._exact.law import Law
from symdice._limits import afford, cost, require
from symdice.errors import UnsupportedError

_X = Dummy("x")
_LONGEST_CHECK = 1024
_LONGEST_CYCLE = 60


class Signs(NamedTuple):
    """The signs from `start` on: those listed, and then `cycle` over and over."""

    start: int
    listed: list[int]
    cycle: list[int]


def _gaps(a: Law, b: Law, low: int, high: int) -> list[int]:
    """P(X >= t) - P(Y >= t) for t in low..high, times a positive constant."""
    (x, over_x), (y, over_y) = a.cumulative(low - 1, high - 1), b.cumulative(low - 1, high - 1)
    unit = lcm(over_x, over_y)
    afford("comparing two rolls", cost(len(x), unit.bit_length(), unit.bit_length() // 2))
    out = polys.scaled(y, unit // over_y)
    polys.add_into(out, polys.scaled(x, unit // over_x), times=-1)
    return out


def _sign(x: int | Fraction) -> int:
    return (x > 0) - (x < 0)


def upwards(a: Law, b: Law, start: int) -> Signs:
    """Past the rolls' transients, each residue class of the gaps is a linear recurrence."""
    pure = max(a.last, b.last, start) + 1
    if not (a.up and b.up):  # past the end of a bounded roll, an unbounded one is ahead
        end = max([start, *(law.last + 1 for law in (a, b) if not law.up)])
        return Signs(start, list(map(_sign, _gaps(a, b, start, end))), [bool(a.up) - bool(b.up)])
    tail = tails.union([a.up, b.up])
    period = lcm(*map(polys.stride, tail))
    own = tails.sampled(tail, period)
    order, reach = polys.degree(own), 8
    afford("comparing two tails", period * order**2 * 20_000)
    while True:
        reach = max(2 * reach, 2 * order + 2)
        require("rows", reach * period, "finding where one tail stays ahead")
        row = _gaps(a, b, pure, pure + period * (reach + order) - 1)
        whole = _kept_sign(
            row[reach * period :][: polys.degree(tail)], Counter(tail), patient=False
        )
        cycle = [whole or _settled_sign(row[r::period], own) for r in range(period)]
        if None not in cycle:
            listed = _gaps(a, b, start, pure + period * reach - 1)
            return Signs(start, list(map(_sign, listed)), [sign or 0 for sign in cycle])
        if reach > _LONGEST_CHECK:
            raise UnsupportedError(
                "the tails of these rolls could not be ordered for all thresholds; "
                "cap them with minimum(), or compare their tables"
            )


def _settled_sign(row: Sequence[int], tail: polys.Factors) -> int | None:
    """The sign that the sequence keeps for ever from its last `order` terms on, if that shows."""
    factors = Counter[polys.Poly]()
    for f, e in tail.items():
        for g, own in Poly(f[::-1], _X).factor_list()[1]:
            factors[polys.primitive([int(c) for c in g.all_coeffs()[::-1]])[1]] += e * own
    order = polys.degree(factors)
    recent = list(row[-order:])
    if not any(recent):
        return 0
    for f in factors:  # drop the factors that this sequence does not need
        while factors[f]:
            fewer = +(factors - Counter([f]))
            size = polys.degree(fewer)
            if any(polys.multiply(row[-2 * order :], product(fewer), 2 * order)[size:]):
                break
            factors[f] -= 1
    return _kept_sign(recent, +factors, patient=len(row) > 16 * order)


def _kept_sign(row: list[int], factors: Counter[polys.Poly], patient: bool) -> int | None:
    sign = _sign(row[0])
    steady = all(sign * c > 0 for c in row)
    return sign if steady and _stays_positive([sign * c for c in row], factors, patient) else None


def _stays_positive(row: list[int], factors: Counter[polys.Poly], patient: bool) -> bool:
    """Whether a sequence with this tail, and these first terms, is positive for ever.

    Take f = c - (terms >= 0). If f(shift) applied to u is never negative, and u starts with as many
    positive terms as f's degree, then u stays positive. So such factors are peeled off one by one,
    the fastest-decaying first. The last is left together with any factors of another shape.
    """
    ranked = sorted(factors.elements(), key=_largest_ratio)
    stages = [f for f in ranked[:-1] if all(c <= 0 for c in f[1:])]
    for f in stages:
        if any(c <= 0 for c in row):
            return False
        row = polys.multiply(row, f, len(row))[len(f) - 1 :]
    rest = product(factors - Counter(stages))
    return all(c > 0 for c in row) and (
        all(c <= 0 for c in rest[1:]) or (patient and _contracts(row, rest))
    )


def _largest_ratio(f: Sequence[int]) -> Fraction:
    """Close to f's largest real ratio. It only guides the search, so it need not be exact."""
    if len(f) == 2:
        return Fraction(-f[1], f[0])
    afford("comparing two tails", len(f) ** 3 * 2000)
    found = Poly(f, _X).sqf_part().intervals(eps=Rational(1, 2**80))
    return fraction(found[-1][0][1]) if found else Fraction(0)


def _contracts(row: Sequence[int], f: Sequence[int]) -> bool:
    """Whether the terms are trapped in a narrow cone round r**k, for f's dominant ratio r > 0.

    The cone holds the windows with u[i]/r**i within `slack` times u[0] of u[0]. If m steps of the
    recurrence map it into itself, with every term on the way positive, none is ever otherwise.
    """
    r, size = _largest_ratio(f), len(f) - 1
    if r <= 0:
        return False
    slack = max(
        Fraction(1, 2**40), *(abs(Fraction(c, row[0]) / r**i - 1) for i, c in enumerate(row[:size]))
    )
    weights = [Fraction(-c, f[0]) / r**i for i, c in enumerate(f) if i]
    # Each later u[i]/r**i, as a combination of u[0] and the deviations of the first window.
    later = [[Fraction(1), *(Fraction(i == j) for j in range(1, size))] for i in range(size)]

    def least(combination: Sequence[Fraction]) -> Fraction:
        return combination[0] - slack * sum(map(abs, combination[1:]))

    for m in range(1, _LONGEST_CYCLE):
        afford("comparing two tails", cost(m * size * size * 100, m * 200, m * 200))
        later.append(
            [
                sum((w * own[j] for w, own in zip(weights, later[::-1], strict=False)), Fraction(0))
                for j in range(size)
            ]
        )
        if slack >= 1 or least(later[-1]) <= 0:
            return False
        first, *others = later[m:]
        margins = (
            [slack * a + sign * (b - a) for a, b in zip(first, own, strict=True)]
            for own in others
            for sign in (1, -1)
        )
        if all(least(margin) >= 0 for margin in margins):
            return True
    return False
