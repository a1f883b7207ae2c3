"""Keeping and dropping when the number of dice has no bound, or extra dice compete on their own.

Mark each die beyond a value v with t. The first m coefficients in t then describe the rolls with
fewer than m such dice. The m-th ranked die shows v when fewer than m lie beyond v, but not fewer
than m lie at or beyond it, so each v contributes a difference of two such series.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from math import lcm
from typing import Any

from sympy import QQ, field, ring

from symdice._algebra import polys
from symdice._algebra.rationals import fraction
from symdice._exact import dice
from symdice._exact.law import Law
from symdice._limits import afford
from symdice._rules.nodes import Die, Group, Keep, Rule
from symdice._rules.verbs import members, staged
from symdice.errors import UnsupportedError

Marked = list[Any]
"""The first coefficients of a power series in t; each is a function of z."""


def keep_from_crowd(rule: Keep, law: Callable[[Rule], Law]) -> Law:
    cut = rule.cuts[0]
    if any((other.keep, other.highest) != (cut.keep, cut.highest) for other in rule.cuts):
        raise UnsupportedError(
            "different keeps and drops cannot be chained when dice explode separately or their "
            "number has no bound; use one of them, or compound the dice"
        )
    amounts = [other.amount for other in rule.cuts]
    amount = min(amounts) if cut.keep else sum(amounts)
    if not cut.keep:  # the whole pool has to be inside the exact class
        whole = law(staged(rule.pool, "count", rule.worth) if rule.worth else rule.pool)
    if amount == 0:
        return Law(0) if cut.keep else whole
    crowd = _Crowd(rule, amount, law)
    return crowd.kept() if cut.keep else crowd.left()


class _Crowd:
    def __init__(self, rule: Keep, amount: int, law: Callable[[Rule], Law]) -> None:
        self._pool, self._amount = rule.pool, amount
        self._count = None if isinstance(rule.pool, Group) else law(rule.pool.count)
        self._tables = {member: _faces(member, law) for member in members(rule.pool)}
        values = {value for table in self._tables.values() for value in table}
        self._values = sorted(values, reverse=rule.cuts[0].highest)
        self._worth: Callable[[int], int] = rule.worth or int

    def kept(self) -> Law:
        z, floor = ring("z", QQ)[1], min(map(self._worth, self._values))
        reach = (max(map(self._worth, self._values)) - floor + 1) * self._amount
        self._afford(reach**2 // 3 + 200)
        series = self._series(lambda v: [0 * z, z ** (self._worth(v) - floor)], lambda v: [z**0])
        out: dict[int, Fraction] = defaultdict(Fraction)
        for j, shift, part in self._parts(series):
            for (power,), c in part.terms():
                out[power + j * floor + shift] += fraction(c)
        return Law.of_weights(out)

    def left(self) -> Law:
        z, count = field("z", QQ)[1], self._count
        size = len(members(self._pool)) if count is None else count.shift + polys.degree(count.top)
        size += 0 if count is None else polys.degree(count.up)
        self._afford(
            6 * (max(map(abs, map(self._worth, self._values))) * (size + self._amount)) ** 2
        )
        series = self._series(lambda v: [0 * z, z**0], lambda v: [z ** self._worth(v)])
        total = sum(part * z**-shift for _, shift, part in self._parts(series))
        return _rational_law(total)

    def _afford(self, per_product: int) -> None:
        products = len(self._values) * len(self._tables) * (self._amount**2 + 4) * 4
        afford("keeping dice from this pool", products * per_product * 700)

    def _parts(self, series: Sequence[Marked]) -> Iterable[tuple[int, int, Any]]:
        """(dice beyond, the worth of those that fill the remaining ranks, generating function)."""
        for j in range(self._amount):
            yield j, 0, series[-1][j]
            for value, beyond, at in zip(self._values, series, series[1:], strict=False):
                yield j, (self._amount - j) * self._worth(value), beyond[j] - at[j]

    def _series(self, far: Callable[[int], Marked], near: Callable[[int], Marked]) -> list[Marked]:
        """The pool's series with none, one, two ... of the values marked as far."""
        marks, out = {value: near(value) for value in self._values}, []
        for value in [None, *self._values]:
            if value is not None:
                marks[value] = far(value)
            each = [self._member(member, marks) for member in members(self._pool)]
            out.append(
                reduce(_times, each) if self._count is None else _compose(self._count, *each)
            )
        return out

    def _member(self, member: Rule, marks: dict[int, Marked]) -> Marked:
        table = self._tables[member]
        total, zero = sum(table.values()), marks[self._values[0]][0] * 0

        def part(values: Collection[int]) -> Marked:
            out = [zero] * self._amount
            for value in values:
                for j, mark in enumerate(marks[value][: self._amount]):
                    out[j] += mark * QQ(table[value], total)
            return out

        if not (isinstance(member, Die) and member.burst and member.separate):
            return part(table)
        stay, go = part(table.keys() - member.bursting), part(table.keys() & member.bursting)
        if member.burst.depth is None:
            return _over(stay, [1 - go[0], *(-c for c in go[1:])])
        afford("this many extra rolls", member.burst.depth**2 * self._amount**2 * 1_000_000)
        out = part(table)
        for _ in range(member.burst.depth):
            out = [a + b for a, b in zip(stay, _times(go, out), strict=True)]
        return out


def _faces(member: Rule, law: Callable[[Rule], Law]) -> dict[int, int]:
    if isinstance(member, Die) and member.separate:
        return dice.throw(member)
    if not law(member).finite:
        raise UnsupportedError(
            "keeping from an unbounded number of unbounded dice has no rational generating "
            "function; cap one of them with depth= or minimum()"
        )
    return law(member).weights()


def _times(a: Marked, b: Marked) -> Marked:
    return [sum(a[i] * b[j - i] for i in range(j + 1)) for j in range(len(a))]


def _over(a: Marked, b: Marked) -> Marked:
    out: Marked = []
    for j, c in enumerate(a):
        out.append((c - sum(out[i] * b[j - i] for i in range(j))) / b[0])
    return out


def _power(a: Marked, exponent: int) -> Marked:
    if exponent == 0:
        return [a[0] * 0 + 1] + [a[0] * 0] * (len(a) - 1)
    half = _power(a, exponent // 2)
    return _times(_times(half, half), a) if exponent % 2 else _times(half, half)


def _compose(count: Law, a: Marked) -> Marked:
    afford("keeping dice from this pool", bits=8 * (count.shift + polys.degree(count.top)))
    out = _power(a, count.shift)
    for factors, combine in ((count.top, _times), (count.up, _over)):
        for f, e in factors.items():
            value = [c * 0 for c in a]
            for c in reversed(f):
                value = _times(value, a)
                value[0] += QQ(c, sum(f))
            out = combine(out, _power(value, e))
    return out


def _coefficients(poly: Any) -> tuple[int, polys.Poly]:
    values = [fraction(c) for c in reversed(poly.to_dense())]
    unit = lcm(*(c.denominator for c in values))
    return polys.primitive([int(c * unit) for c in values])


def _rational_law(function: Any) -> Law:
    """The roots of an irreducible factor all lie on one side, which their product shows."""
    shift, top = _coefficients(function.numer)
    up, down = Counter[polys.Poly](), Counter[polys.Poly]()
    for factor, e in function.denom.factor_list()[1]:
        offset, f = _coefficients(factor)
        shift -= offset * e
        if f[0] > abs(f[-1]):
            up[f] += e
        else:
            down[polys.primitive(f[::-1])[1]] += e
            shift -= (len(f) - 1) * e
    return Law(shift, {top: 1}, up, down)
