"""Keeping some ranks from a fixed number of independent rolls."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from itertools import product as cartesian
from math import comb, prod
from typing import Any

from symdice._algebra import polys, tails
from symdice._algebra.polys import Factors
from symdice._algebra.series import Terms, product
from symdice._exact import operations
from symdice._exact.highest import highest
from symdice._exact.law import NONE, Law
from symdice._limits import afford, cost
from symdice._rules.nodes import Cut, Worth

Groups = Sequence[tuple[Law, int]]
_WHAT = "keeping dice from this pool"


def window(cuts: Sequence[Cut], size: int) -> range:
    """The ranks that the cuts leave, with the highest die at rank 0."""
    ranks = range(size)
    for cut in cuts:
        amount = min(cut.amount, ranks.stop - ranks.start)
        edge = ranks.start + amount if cut.highest else ranks.stop - amount
        ranks = range(ranks.start, edge) if cut.keep == cut.highest else range(edge, ranks.stop)
    return ranks


def keep(groups: Groups, ranks: range, worth: Worth | None = None) -> Law:
    """The sum of the given ranks, from `count` rolls of each (law, count)."""
    groups = [(law, count) for law, count in groups if count]
    size = sum(count for _, count in groups)
    if not ranks:
        return Law(0)
    if ranks == range(size):
        parts = [(operations.scored(law, worth) if worth else law, c) for law, c in groups]
        return operations.add([operations.power(law, count) for law, count in parts])
    afford(_WHAT, count=size)
    if worth:
        low, high = worth.span
        tables = [(operations.clamped_weights(law, low - 1, high + 1), c) for law, c in groups]
        return Law.of_weights(sweep(tables, ranks, worth))
    rises, falls = any(law.up for law, _ in groups), any(law.down for law, _ in groups)
    if rises and falls:
        return _by_sign(groups, ranks)
    if falls or (not rises and ranks.start > size - ranks.stop):
        mirrored = [(law.mirror, count) for law, count in groups]
        return keep(mirrored, range(size - ranks.stop, size - ranks.start)).mirror
    return _bounded_below(groups, ranks)


def _by_sign(groups: Groups, ranks: range) -> Law:
    """Given how many rolls are negative, the two sides are independent and one-sided."""
    sides = [(operations.between(g, 0, None), operations.between(g, None, -1)) for g, _ in groups]
    afford(_WHAT, 20_000_000 * prod(count + 1 for _, count in groups))
    branches = []
    for counts in cartesian(*(range(count + 1) for _, count in groups)):
        chance, halves = Fraction(1), ([], [])  # type: Fraction, tuple[Any, Any]
        for (_, count), high, parts in zip(groups, counts, sides, strict=True):
            chance *= comb(count, high)
            for half, part, amount in zip(halves, parts, (high, count - high), strict=True):
                chance *= (part[1] if part else 0) ** amount
                half += [(part[0], amount)] if part else []
        if chance:
            edge = sum(counts)
            upper = keep(halves[0], range(min(ranks.start, edge), min(ranks.stop, edge)))
            lower = keep(halves[1], range(max(ranks.start - edge, 0), max(ranks.stop - edge, 0)))
            branches.append((operations.add([upper, lower]), chance))
    return operations.mix(branches)


def _tail(groups: Groups, ranks: range) -> Factors:
    """The gap below the i-th highest roll has the ratios of i rolls, once for each kept above."""
    rising = [(law.up, count) for law, count in groups if law.up]
    if not rising:
        return NONE
    afford(_WHAT, 300_000 * prod(count + 1 for _, count in rising))
    gaps: dict[int, list[Factors]] = defaultdict(list)
    for counts in cartesian(*(range(count + 1) for _, count in rising)):
        if sum(counts) >= (ranks.start + 1 if ranks.start else len(ranks)):
            tail = tails.termwise([(up, c) for (up, _), c in zip(rising, counts, strict=True)])
            gaps[sum(counts)].append(
                tails.stretched(tail, min(sum(counts) - ranks.start, len(ranks)))
            )
            afford(_WHAT, cost(polys.degree(gaps[sum(counts)][-1]) ** 2 * len(gaps), 3000))
    # With nothing dropped from the top, the rolls above the lowest kept one simply add.
    free = [{f: e * min(c, len(ranks) - 1) for f, e in up.items()} for up, c in rising]
    return tails.merged([*map(tails.union, gaps.values()), *([] if ranks.start else free)])


def _bounded_below(groups: Groups, ranks: range) -> Law:
    floor, kept = min(law.shift for law, _ in groups), len(ranks)
    ceiling = max(max(law.last, law.shift) + bool(law.up) for law, _ in groups)

    def terms(low: int, high: int) -> Terms:
        # A roll too high to be part of a sum up to `high` may as well be just too high.
        size = high - kept * floor + 1
        tables = [
            (
                law.weights()
                if law.finite and law.last <= floor + size
                else operations.clamped_weights(law, floor, floor + size),
                c,
            )
            for law, c in groups
        ]
        tables = [({v - floor: w for v, w in table.items()}, c) for table, c in tables]
        bits = sum(c * sum(table.values()).bit_length() for table, c in tables)
        afford(_WHAT, count=size, bits=bits)
        if len(groups) == 1 and ranks.start == 0:
            row = highest(*tables[0], kept, size, product(groups[0][0].up), bits)
        else:
            sums = sweep(tables, ranks, int, size)
            row = [sums.get(total, 0) for total in range(size)]
        return Terms(row, prod(sum(table.values()) ** c for table, c in tables))

    if all(law.finite for law, _ in groups):
        return Law.of(kept * floor, terms(kept * floor, kept * ceiling).numerators)
    tail = {f: e for f, e in _tail(groups, ranks).items() if e}
    return Law.of_terms(terms, (kept * floor, kept * ceiling), tail, NONE)


def sweep(
    tables: Sequence[tuple[Mapping[int, Any], int]],
    ranks: range,
    worth: Callable[[int], int],
    size: int | None = None,
) -> dict[int, Any]:
    """The weight of each kept sum below `size`, placing the rolls from the highest value down."""
    values = sorted({value for table, _ in tables for value in table}, reverse=True)
    counts = [count for _, count in tables]
    _afford_sweep(tables, len(values), size or len(ranks) * len(set(map(worth, values))), ranks)
    left = [sum(table.values()) for table, _ in tables]
    states: dict[tuple[int, ...], dict[int, Any]] = {(0,) * len(tables): {0: 1}}
    out: dict[int, Any] = defaultdict(int)
    for value in values:
        for g, (table, count) in enumerate(tables):
            if value not in table:
                continue
            left[g] -= table[value]
            for placed in sorted(states, key=lambda state: -state[g]):
                before = min(max(sum(placed), ranks.start), ranks.stop)
                for more in range(1, count - placed[g] + 1):
                    gain = min(max(sum(placed) + more, ranks.start), ranks.stop) - before
                    gain *= worth(value)
                    weight = comb(count - placed[g], more) * table[value] ** more
                    state = (*placed[:g], placed[g] + more, *placed[g + 1 :])
                    target = states.setdefault(state, defaultdict(int))
                    for total, ways in states[placed].items():
                        if size is None or total + gain < size:
                            target[total + gain] += ways * weight
        for placed in [state for state in states if sum(state) >= ranks.stop]:
            rest = prod(w ** (c - used) for w, c, used in zip(left, counts, placed, strict=True))
            for total, ways in states.pop(placed).items():
                out[total] += ways * rest
    return out


def _afford_sweep(
    tables: Sequence[tuple[Mapping[int, Any], int]], values: int, sums: int, ranks: range
) -> None:
    states = prod(
        min(count + 1, ranks.stop) + (len(tables) > 1) * (count > 1) for _, count in tables
    )
    steps = values * states * sum(count for _, count in tables) * (sums // 6 + 10) // 2
    totals = [sum(table.values()) for table, _ in tables]
    if all(isinstance(total, int) for total in totals):
        bits = sum(c * total.bit_length() for (_, c), total in zip(tables, totals, strict=True))
        afford(_WHAT, cost(steps, bits // 2, bits // 4), bits=bits)
    else:
        afford(_WHAT, steps * 100_000)
