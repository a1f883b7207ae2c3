"""Sums of dice weighted by their rank, and how they are made of keeps.

The sum of the m lowest dice has a weight of 1 on each of the first m ranks. So by summation by
parts, any weights are a combination of such keeps from each end. The keeps look at the same dice,
so that combination has the right mean and bounds, but unless it has one term, not the right law.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core, mapped
from symdice._rules.core.functions import IDENTITY, Affine, Summed
from symdice._rules.core.keeps import kept_ranks
from symdice._rules.syntax.nodes import Cut, RankWeights

Ends = tuple[Sequence[int], Sequence[int]]
"""The weights from the lowest die up, and those from the highest die down."""


def ends(weights: Sequence[int]) -> Ends:
    """The weights of all the dice in rising order, parted at their longest run of zeros.

    >>> ends([0, 1, 0, 0, 2, 3])
    ([0, 1], [3, 2])
    """
    start = length = place = 0
    for is_zero, run in groupby(weight == 0 for weight in weights):
        size = len(list(run))
        if is_zero and size > length:
            start, length = place, size
        place += size
    return weights[:start], weights[start + length :][::-1]


def ends_of(weights: RankWeights) -> Ends:
    """The weights from each end, as far as the last that is not 0."""
    if weights.high is None:
        return ends(weights.low)
    return _trimmed(weights.low), _trimmed(weights.high[::-1])


def _trimmed(weights: Sequence[int]) -> Sequence[int]:
    return weights[: max((i for i, weight in enumerate(weights, 1) if weight), default=0)]


def on_each_die(weights: RankWeights | None, size: int, cuts: Sequence[Cut] = ()) -> list[int]:
    """The weight of each of `size` dice in rising order. One that the cuts remove has none.

    With no `weights`, each that they leave has the weight 1.

    >>> on_each_die(RankWeights((-1,), (2, 3)), 5, [Cut(keep=False, highest=True, amount=1)])
    [-1, 0, 2, 3, 0]
    >>> on_each_die(RankWeights((-1,), (2, 3)), 2)
    [1, 3]
    """
    above, kept = kept_ranks(cuts, size)
    low, high = ends_of(weights) if weights else ([1] * kept, ())
    row = [*low[:kept], *[0] * (kept - len(low))]
    for place, weight in enumerate(high[:kept], 1):
        row[-place] += weight
    return [0] * (size - above - kept) + row + [0] * above


def split_last_cuts(throw: core.Throw) -> tuple[core.Throw, tuple[Cut, ...]]:
    """The throw without the cuts that end it, and those cuts."""
    steps, cuts = list(throw.steps), list[Cut]()
    while steps and isinstance(last := steps[-1], Cut):
        steps.pop()
        cuts.insert(0, last)
    return replace(throw, steps=tuple(steps)) if cuts else throw, tuple(cuts)


def weighted(throw: core.Throw, weights: RankWeights) -> Core:
    """The weighted sum. With one weight on one run of ranks, it is a multiple of a keep."""
    low, high = ends_of(weights)
    row, highest = low or high, not low
    dropped = next((i for i, weight in enumerate(row) if weight), 0)
    if (low and high) or len(set(row[dropped:])) > 1:
        return core.Pool((throw,), weights)
    drop = [Cut(False, highest, dropped)] if dropped else []
    return _kept(throw, [*drop, Cut(True, highest, len(row) - dropped)], row[-1] if row else 1)


def as_keeps(pool: core.Pool) -> Core:
    """A sum of multiples of keeps that has the mean of this weighted sum."""
    (throw,), weights = pool.throws, pool.readout
    assert isinstance(throw, core.Throw) and isinstance(weights, RankWeights)
    terms = (
        _kept(throw, [Cut(True, highest, amount)], weight - following)
        for row, highest in zip(ends_of(weights), (False, True), strict=True)
        for amount, (weight, following) in enumerate(zip(row, [*row[1:], 0], strict=False), 1)
        if weight != following
    )
    return core.Sum(tuple(terms))


def _kept(throw: core.Throw, cuts: Sequence[Cut], times: int) -> Core:
    pool = core.Pool((replace(throw, steps=(*throw.steps, *cuts)),), Summed(IDENTITY))
    return mapped(Affine(times), pool)
