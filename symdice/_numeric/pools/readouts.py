"""What is read from a mixture of conditioned pools: a sum, the dice, a pattern or a fold."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from math import comb
from operator import mul
from typing import Any, assert_never

from symdice._algebra.measure import Measure
from symdice._limits.deadline import keep, refuse_if_hopeless
from symdice._limits.sizes import bytes_for, require_room
from symdice._numeric.joint.packing import Packing
from symdice._numeric.pools import patterns, weighted_ranks
from symdice._numeric.pools.conditioned import WHAT, Batch, Mixture, Origin, faces_of, size_of
from symdice._numeric.pools.multiset_evaluation import Undealt, Unread, every_hand, fold
from symdice._numeric.refusals import without_symbols
from symdice._rules.core import constructs as core
from symdice._rules.core.functions import IDENTITY, Listing, Summed
from symdice._rules.syntax.nodes import Cut, Hands, Pattern, RankWeights
from symdice._rules.syntax.recorded import StepTable


def read(pool: core.Pool, dice: Sequence[Measure[Any]], cuts: Sequence[Cut]) -> Measure[Any]:
    """The pool's readout of the `dice` that each of its throws leaves.

    Only a sum can have `cuts` that are still to be made.
    """
    match pool.readout:
        case Summed(worth, zero) if cuts or _has_cards(dice[0]):
            return summed_by_rank(dice[0], cuts, without_symbols(worth), zero)
        case Summed(worth, zero):
            return summed(dice[0], lambda _, face: without_symbols(worth)(face), zero)
        case Listing():
            return _listed(dice, pool.throws[0])
        case Pattern() as wanted:
            return patterns.pattern(dice[0], wanted)
        case RankWeights() as by_rank:
            return weighted_ranks.measure_of(dice[0], by_rank, cuts)
        case StepTable(start=start, faces=faces) as table:
            return fold(dice, faces, start, table)
    assert_never(pool.readout)


def _has_cards(mixture: Mixture) -> bool:
    return any(batch.dealt for pool in mixture.weights for batch in pool)


def summed_by_rank(mixture: Mixture, cuts: Sequence[Cut], worth: Any, zero: Any) -> Measure[Any]:
    """The sum of the dice that the cuts leave, face by face. Tuples are packed into integers."""
    packing = None
    if isinstance(zero, tuple):
        tuples = {face: worth(face) for face in set().union(*map(faces_of, mixture.weights))}
        packing = Packing(
            [([zero, *tuples.values()], max(map(size_of, mixture.weights)))], len(zero)
        )
        worth = {face: packing.pack(counts) for face, counts in tuples.items()}.__getitem__
    if not cuts and worth != IDENTITY:  # the faces need have no order, and equal worths are one
        scored_as = worth
        mixture, worth = (
            mixture.map(lambda pool: tuple(x.relabelled(scored_as) for x in pool)),
            IDENTITY,
        )
    sums = weighted_ranks.measure_of(mixture, None, cuts, int if worth == IDENTITY else worth)
    return packing.unpacked(sums) if packing else sums


def summed(mixture: Mixture, worth: Callable[[Origin, Any], Any], zero: Any) -> Measure[Any]:
    """The batches of dice in a conditioned pool are independent, so their sums are convolved.

    A worth is an integer or a tuple, and `zero` is the sum of none.
    """
    one = mixture.total**0
    nothing = Measure({zero: one}, one)
    powers_by_die: dict[Any, list[Measure[Any]]] = {}

    @cache
    def of_batch(batch: Batch) -> Measure[Any]:
        faces = Measure({face: one * weight for face, weight in batch.faces}, one)
        die = faces.map(lambda face: worth(batch.origin, face))
        powers = powers_by_die.setdefault(frozenset(die.weights.items()), [nothing])
        refuse_if_hopeless(80 * batch.size, WHAT)
        while len(powers) <= batch.size:
            powers.append(powers[-1] * die)
            keep(bytes_for(len(powers[-1].weights), 600 + len(powers)), WHAT)
        return powers[batch.size]

    return mixture.bind(lambda pool: reduce(mul, map(of_batch, pool), nothing))


def _listed(dice: Sequence[Measure[Unread]], source: core.Throw | Hands) -> Measure[Any]:
    """Every hand, unless their number alone is too large."""
    what = "listing every hand"
    for pool in dice[0].weights:
        for batch in () if isinstance(pool, Undealt) else pool:
            require_room(what, batch.size)
            faces = len(batch.faces)
            hands = comb(faces if batch.dealt else faces + batch.size - 1, batch.size)
            require_room(what, hands, 56 * batch.size)
    return every_hand(dice[0], len(source.sizes) if isinstance(source, Hands) else None)
