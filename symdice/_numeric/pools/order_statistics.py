"""The sum of some order statistics of a fixed number of independent rolls.

Ranks count from the top: the highest roll has rank 0. For the background, see David and Nagaraja,
Order Statistics.

`kept_sum` reduces each case to rolls that are bounded below, by negating them or by splitting them
at 0. The first terms of that law come from `keep_highest`, or else from `face_by_face`. If the
rolls are unbounded, its denominator follows from theirs, and enough terms then give the numerator.

>>> d3 = Law.of(1, [1, 1, 1])
>>> kept_sum([(d3, 3)], ranks=range(1, 2)).pmf(2)  # the median of three
Fraction(13, 27)
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, product
from math import comb, prod

from symdice._algebra.domains import (
    guard_product,
)
from symdice._algebra.intervals import EVERYTHING, Interval, negated
from symdice._algebra.measure import Measure, in_one_ring
from symdice._algebra.polynomials.dense import Factors
from symdice._algebra.series import c_finite, power_products
from symdice._algebra.series.terms import Terms
from symdice._limits.deadline import poll, refuse_if_hopeless
from symdice._limits.sizes import require_room
from symdice._numeric import operations
from symdice._numeric.law import NONE, Law
from symdice._numeric.pools.conditioned import FIRST, Batch
from symdice._numeric.pools.face_by_face import Sweep, plan
from symdice._numeric.pools.keep_highest import WHAT, highest
from symdice._numeric.refusals import without_symbols
from symdice._numeric.sublaw import between
from symdice._rules.core.keeps import KeptSum, kept_ranks
from symdice._rules.syntax.nodes import Worth

Groups = Sequence[tuple[Law, int]]
"""Each law, with how many rolls have it."""
_MANY_KEPT, _SHORT_WEIGHT_BITS = 50, 20
"""That many are kept at most face by face, or fewer in proportion if the weights are longer."""
_UNEVEN_FACES = 2


def upside_down(groups: Groups, ranks: range) -> tuple[Groups, range]:
    """The same choice of rolls, when all of them are negated."""
    size = sum(count for _, count in groups)
    return [(law.mirror, c) for law, c in groups], range(size - ranks.stop, size - ranks.start)


def support(groups: Groups, ranks: range) -> Interval:
    """The sum is least when every roll is, and greatest when every roll is."""
    negated_least = _greatest(*upside_down(groups, ranks))
    return Interval(None if negated_least is None else -negated_least, _greatest(groups, ranks))


def _greatest(groups: Groups, ranks: range) -> int | None:
    """The kept sum with every roll at its greatest, where the unbounded ones rank first."""
    total = rank = 0
    for law, count in sorted(groups, key=lambda g: (not g[0].upper, -g[0].transient_end)):
        if (kept := min(rank + count, ranks.stop) - max(rank, ranks.start)) > 0:
            if law.high is None:
                return None
            total += kept * law.high
        rank += count
    return total


def kept_sum(
    groups: Groups, ranks: range, worth: Worth | None = None, window: Interval = EVERYTHING
) -> Law:
    """The sum of the given ranks, or of their worth. It may be censored outside the window.

    A worth is constant beyond its span, so the rolls are clamped to finite tables. The lowest
    of like finite rolls are the highest of their negatives.
    """
    groups = [(law, count) for law, count in groups if count]
    size = sum(count for _, count in groups)
    if not ranks:
        return Law(0)
    tables = []
    if worth:
        tables = [(law.clamped(worth.span[0] - 1, worth.span[1] + 1), c) for law, c in groups]
    if ranks == range(size):
        if worth:
            groups = [(Law.of_weights(table.map(worth).weights), c) for table, c in tables]
        return operations.add([operations.power(law, count) for law, count in groups])
    require_room(WHAT, size)
    if worth:
        return Law.of_weights(_sums_of_ranks(tables, ranks, worth).weights)
    rises, falls = any(law.upper for law, _ in groups), any(law.lower for law, _ in groups)
    if rises and falls:
        return _by_sign(groups, ranks)
    if not (rises or falls) and not _suits_keep_highest(groups, ranks):
        require_room(WHAT, sum([law.transient_end - law.shift for law, _ in groups]))
        tables = [(law.measure(), count) for law, count in groups]
        return Law.of_weights(_sums_of_ranks(tables, ranks).weights)
    if falls or (not rises and ranks.start):
        return kept_sum(*upside_down(groups, ranks), None, negated(window)).mirror
    return _bounded_below(groups, ranks, window.high)


def _suits_keep_highest(groups: Groups, ranks: range) -> bool:
    """Whether finite rolls are alike and kept from one end, and are nearly fair or many are kept.

    Going face by face takes work that grows with one more power of the number kept.
    """
    (law, count), *others = groups
    if others or 0 < ranks.start < ranks.stop < count:
        return False
    weights = law.listed[::-1] if ranks.start else law.listed
    length = max(sum(weights).bit_length(), _SHORT_WEIGHT_BITS)
    are_many = len(ranks) * length > _MANY_KEPT * _SHORT_WEIGHT_BITS
    return are_many or len(set(weights[_UNEVEN_FACES:])) <= 1


def _by_sign(groups: Groups, ranks: range) -> Law:
    """Given how many rolls of each group are negative, the two sides are independent.

    The rolls of 0 or more take the top ranks. Each side has one tail, so it is a simpler case of
    `kept_sum`.
    """
    sides = [(between(law, 0, None), between(law, None, -1), count) for law, count in groups]
    refuse_if_hopeless(80 * prod(count + 1 for _, count in groups), WHAT)
    branches = []
    for counts in product(*(range(count + 1) for _, count in groups)):
        chance, above, below = Fraction(1), [], []
        for (positive, negative, count), high in zip(sides, counts, strict=True):
            chance *= comb(count, high) * positive.chance**high * negative.chance ** (count - high)
            guard_product(chance, chance, WHAT)
            above.append((positive.law, high))
            below.append((negative.law, count - high))
        if chance:
            edge = sum(counts)
            upper = kept_sum(above, range(min(ranks.start, edge), min(ranks.stop, edge)))
            lower = kept_sum(below, range(max(ranks.start - edge, 0), max(ranks.stop - edge, 0)))
            branches.append((operations.add([upper, lower]), chance))
    return operations.mix(branches)


def _gaps(groups: Groups, ranks: range) -> Iterator[tuple[int, int, list[tuple[Factors, int]]]]:
    """Each set of unbounded rolls that can be the highest: its size, its stretch and its tails.

    The sum is a weighted sum of the gaps between neighbouring ranks. The gap below the i-th
    highest roll decays as i rolls do together, and counts once for each kept roll above it. That
    number is its stretch. A gap above every kept roll does not count, and is left out. So is one
    between kept rolls if none is dropped from the top, since `_tail` treats those apart.
    """
    rising = [(law.upper, count) for law, count in groups if law.upper]
    for counts in product(*(range(count + 1) for _, count in rising)):
        poll(WHAT)
        if (size := sum(counts)) >= (ranks.start + 1 if ranks.start else len(ranks)):
            chosen = [(tail, c) for (tail, _), c in zip(rising, counts, strict=True)]
            yield size, min(size - ranks.start, len(ranks)), chosen


def _tail(groups: Groups, ranks: range) -> Factors:
    """A denominator of the kept sum's generating function, from those of its `_gaps`."""
    by_size: dict[int, list[Factors]] = defaultdict(list)
    for size, stretch, chosen in _gaps(groups, ranks):
        by_size[size].append(c_finite.inflated(c_finite.hadamard(chosen), stretch))
    # With nothing dropped from the top, the rolls above the lowest kept one simply add.
    free = [{f: e * min(c, len(ranks) - 1) for f, e in law.upper.items()} for law, c in groups]
    tail = c_finite.tail_of_convolution(
        [*map(c_finite.tail_of_sum, by_size.values()), *([] if ranks.start else free)]
    )
    return {f: e for f, e in tail.items() if e}


def _tail_is_longer(groups: Groups, ranks: range, length: int) -> bool:
    """Whether that denominator's degree is above `length`, without working it out."""
    degrees = (
        stretch * degree
        for _, stretch, chosen in _gaps(groups, ranks)
        for degree in c_finite.hadamard_degrees(chosen)
    )
    return any(total > length for total in accumulate(degrees))


def _bounded_below(groups: Groups, ranks: range, ceiling: int | None) -> Law:
    """The kept sum of rolls that are bounded below, which may be censored from `ceiling` on.

    The whole law takes the terms up to `end`, where its transient is over, and as many more as its
    tail is long. If the ceiling comes sooner, all the rest of the chance is put on the ceiling,
    which is first raised to the least sum that can come up.
    """
    kept = len(ranks)
    least = kept * min(law.shift for law, _ in groups)
    end = kept * max(max(law.transient_end, law.shift) + bool(law.upper) for law, _ in groups)
    if all(law.finite for law, _ in groups):
        return Law.of(least, _sums_up_to(groups, ranks, end).numerators)
    if ceiling is not None and (ceiling <= end or _tail_is_longer(groups, ranks, ceiling - end)):
        ceiling = max(ceiling, support(groups, ranks).low or 0, least + 1)
        row, denominator = _sums_up_to(groups, ranks, ceiling - 1)
        return Law.of(least, [*row, denominator - sum(row)])
    return Law.of_terms(
        lambda _, high: _sums_up_to(groups, ranks, high), (least, end), _tail(groups, ranks), NONE
    )


def _sums_up_to(groups: Groups, ranks: range, high: int) -> Terms:
    """The chance of each sum up to `high`, from the one with every kept roll at the least value.

    A roll too high to be part of such a sum may as well be just too high.
    """
    floor, kept = min(law.shift for law, _ in groups), len(ranks)
    size = high - kept * floor + 1
    tables = []
    for law, count in groups:
        table = law.clamped(floor, floor + size)
        tables.append(
            (Measure({v - floor: w for v, w in table.weights.items()}, table.total), count)
        )
    require_room(WHAT, size, sum([count * table.total.bit_length() for table, count in tables]))
    if len(groups) == 1 and ranks.start == 0:
        (table, count), tail = tables[0], power_products.product(groups[0][0].upper)
        return Terms(highest(table.weights, count, kept, size, tail), table.total**count)
    sums = _sums_of_ranks(tables, ranks, int, size)
    return Terms([sums.weights.get(total, 0) for total in range(size)], sums.total)


def kept_measure(
    kept: KeptSum, sizes: Measure[tuple[int, ...]], members: Sequence[Measure[int]]
) -> Measure[int]:
    """The kept sum of finite rolls, with any kind of weight, mixed over the sizes of the groups."""
    cuts, worth = [*map(without_symbols, kept.cuts)], without_symbols(kept.worth)

    def at_size(counts: tuple[int, ...]) -> Measure[int]:
        ranks = kept_ranks(cuts, sum(counts)).as_range()
        return _sums_of_ranks(list(zip(members, counts, strict=True)), ranks, worth)

    return sizes.bind(at_size)


def _sums_of_ranks(
    groups: Sequence[tuple[Measure[int], int]],
    ranks: range,
    worth: Callable[[int], int] = int,
    size: int | None = None,
) -> Measure[int]:
    """The weight of each kept sum, or of the first `size` from 0, for any kind of weight."""
    if not ranks:
        return Measure({0: 1}, 1)
    require_room(WHAT, dice := sum([count for _, count in groups]))
    tables = zip(in_one_ring([table for table, _ in groups]), groups, strict=True)
    pool = [Batch(FIRST, tuple(table.weights.items()), n) for table, (_, n) in tables if n]
    row = [0] * (dice - ranks.stop) + [1] * len(ranks) + [0] * ranks.start
    sweep = Sweep(pool, row[::-1], size=size) if size else plan(pool, row, worth)
    sums, one = sweep.run(), sweep.mass**0
    return Measure(sums if type(one) is int else {x: one * w for x, w in sums.items()}, sweep.mass)
