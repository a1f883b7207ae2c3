"""Keeping the highest of like rolls, which is common enough to have its own algorithms."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, repeat
from math import comb
from operator import add, mul

from symdice._algebra import polys, tails
from symdice._algebra.series import product
from symdice._exact.law import Law
from symdice._limits import afford, cost

_WHAT = "keeping dice from this pool"


def highest(
    table: Mapping[int, int], count: int, kept: int, size: int, tail: Sequence[int], bits: int
) -> list[int]:
    """The weights of the sums below `size`, for values >= 0 whose series has denominator `tail`.

    Condition on the lowest kept value v, and on the number j of rolls above it. That gives a
    polynomial in T, the generating function of a roll's excess over v. Where the values above v
    are equally likely, T = w*(z - z**r)/(1 - z): its numerator's powers are rows of Pascal's
    triangle, and all such v share the divisions. Elsewhere Horner's rule is used.
    """
    row = [table.get(value, 0) for value in range(max(table) + 1)]
    levels = [value for value in table if value * kept < size]
    even_from = len(row) - 1
    while even_from and row[even_from - 1] == row[-1]:
        even_from -= 1
    uneven = sum(value + 1 < even_from for value in levels)
    spread = (
        min(polys.term_count(polys.differences(polys.multiply(row, tail, len(row)))), 40)
        if uneven
        else 0
    )
    steps = (
        uneven * ((kept - 1) * size * (spread + 2 * len(tail) - 2) // 4 + len(row))
        + kept * size // 2
    )
    afford(
        _WHAT,
        cost(steps, bits, bits // count)
        + cost(len(levels) * kept * (kept // 2 + 4), bits // 2, kept),
    )
    out, below, even = [0] * size, 0, []
    for value in levels:
        weights = _weights(row[value], below, count, kept)
        below += row[value]
        if value + 1 >= even_from:
            even.append((value * kept, len(row) - 1 - value, weights))
        else:
            room = size - value * kept
            excess = [0, *row[value + 1 : value + room]]
            polys.add_into(out, _horner(weights, excess, tail, room), value * kept)
    polys.add_into(out, _evenly(even, row[-1], kept, size))
    return out


def _weights(at: int, below: int, count: int, kept: int) -> list[int]:
    """For j from kept - 1 down: choose j rolls, and of the rest put kept - j or more at v."""
    ways, missed = (at + below) ** (count - kept), below ** (count - kept + 1)
    choices, out = comb(count, kept), []
    for r in range(1, kept + 1):
        ways = (at + below) * ways - missed
        missed = missed * at * (count - kept + r) // r
        choices = choices * (kept - r + 1) // (count - kept + r)
        out.append(choices * ways)
    return out


def _horner(weights: Sequence[int], excess: list[int], tail: Sequence[int], room: int) -> list[int]:
    """Times the denominator `tail`, the excess has few terms even if it is unbounded."""
    if len(tail) > 1 and len(weights) > 1:
        excess = polys.multiply(excess, tail, room)
        excess = excess[: max((i for i, c in enumerate(excess) if c), default=0) + 1]
    total = [weights[0]]
    for weight in weights[1:]:
        total = polys.multiply(total, excess, room)
        total = polys.divide_series(total, tail, room) if len(tail) > 1 else total
        total[0] += weight
    return total


def _evenly(
    levels: Sequence[tuple[int, int, Sequence[int]]], each: int, kept: int, size: int
) -> list[int]:
    """Each level is (its offset, how many values lie above it, its weights)."""
    total = [0] * size
    for position, j in enumerate(range(kept - 1, -1, -1) if levels else ()):
        total = list(accumulate(total)) if position else total
        pascal = list(accumulate(range(j), lambda c, i: -c * (j - i) // (i + 1), initial=each**j))  # noqa: B023
        for offset, above, weights in levels:
            if above or not j:
                part = slice(offset + j, offset + j + above * j + 1, above or 1)
                total[part] = map(add, total[part], map(mul, pascal, repeat(weights[position])))
    return total


def mean(law: Law, count: int, ranks: range) -> Fraction:
    """The mean of some ranks of a roll that is bounded below, without their distribution.

    The chance that a rank reaches v is a polynomial in S(v), the chance that one roll does, and
    each power of S is again a rational sequence, with an exact sum.
    """
    total, start = Fraction(len(ranks) * law.shift), law.shift
    afford(_WHAT, cost(count * count * (polys.degree(law.up) + len(ranks)), 50 * count, 50 * count))
    for t in range(count, ranks.start, -1):
        weight = comb(count, t) * sum((-1) ** (t - r - 1) * comb(t - 1, r) for r in ranks if r < t)
        if weight:
            tail = product(tails.termwise([(law.up, t)]))
            size = max(law.last - start, 0) + len(tail)
            row, unit = law.cumulative(start, start + size - 1)
            afford(_WHAT, cost(size * count, t * unit.bit_length(), t * unit.bit_length() // 2))
            top = polys.multiply([(unit - c) ** t for c in row], tail, size)
            total += Fraction(weight * sum(top), unit**t * sum(tail))
    return total
