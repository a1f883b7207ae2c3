"""What is read from a mixture of conditioned pools: a sum, the dice, a pattern or a fold."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, reduce
from math import comb
from operator import mul
from typing import Any, assert_never

from symdice._algebra.measure import Measure, weight_expression
from symdice._limits.deadline import keep, refuse_if_hopeless
from symdice._limits.sizes import bytes_for, require_room
from symdice._numeric.joint.packing import Packing
from symdice._numeric.pools import patterns, weighted_ranks
from symdice._numeric.pools.conditioned import WHAT, Batch, Mixture, Origin, faces_of, size_of
from symdice._numeric.pools.multiset_evaluation import Undealt, Unread, every_hand, fold
from symdice._numeric.refusals import without_symbols
from symdice._rules import values
from symdice._rules.building import face_tables
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core, mapped, scored
from symdice._rules.core.functions import IDENTITY, Listing, Summed
from symdice._rules.outcomes import Outcome, no_total
from symdice._rules.syntax.nodes import Cut, Hands, Pattern, RankWeights
from symdice._rules.syntax.recorded import Counts, StepTable


def read(pool: core.Pool, dice: Sequence[Measure[Any]], cuts: Sequence[Cut]) -> Measure[Any]:
    """The pool's readout of the `dice` that each of its throws leaves.

    Only a sum can have `cuts` that are still to be made.
    """
    match pool.readout:
        case Summed(worth, zero) if cuts or _has_cards(dice[0]):
            return _by_rank(dice[0], cuts, without_symbols(worth), zero)
        case Summed(worth, zero):
            return _summed(dice[0], lambda _, face: without_symbols(worth)(face), zero)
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


def _by_rank(mixture: Mixture, cuts: Sequence[Cut], worth: Any, zero: Any) -> Measure[Any]:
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
            mixture.map(lambda pool: tuple(_scored(x, scored_as) for x in pool)),
            IDENTITY,
        )
    sums = weighted_ranks.measure_of(mixture, None, cuts, int if worth == IDENTITY else worth)
    return packing.unpacked(sums) if packing else sums


def _scored(batch: Batch, worth: Callable[[Any], int]) -> Batch:
    weights: dict[Outcome, Any] = defaultdict(int)
    for face, weight in batch.faces:
        weights[worth(face)] += weight
    return batch.resized(tuple(weights.items()), batch.size)


def _summed(mixture: Mixture, worth: Callable[[Origin, Any], Any], zero: Any) -> Measure[Any]:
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


def before_last_explosion(pool: core.Pool) -> core.Throw:
    """The throw of a sum whose last step is an endless explosion, without that step."""
    throw, explosion, readout = _parts(pool)
    if pool.non_integer is not None:
        raise no_total(pool.non_integer)
    for part in (readout.worth, *explosion.on):
        without_symbols(part)
    return replace(throw, steps=throw.steps[:-1])


def with_last_explosion(pool: core.Pool, before: Measure[Any]) -> Core:
    """Such a sum in other constructs, from the dice as they are `before` the explosion.

    Each of those adds something at once, and if it explodes it also starts a loop of its own. So
    the joint distribution is found of that finite sum and of the number of loops of each kind. The
    outcome is a mixture over those.
    """
    _, explosion, readout = _parts(pool)
    worth, zero = readout.worth, readout.zero

    def contribution(origin: Origin, face: Any) -> tuple[Any, Core | None]:
        """What a die adds at once, and the roll that it adds later."""
        test = explosion.on[origin.group]
        if not test(face):
            return worth(face), None
        if isinstance(explosion, core.Extend):
            more = explosion.more[origin.group]
            return zero, mapped(worth, core.Sum((core.Constant(face), more)))
        loop = core.Loop(explosion.fresh[origin.group], test, IDENTITY, IDENTITY, None)
        return worth(face), scored(worth, loop, separate=True)

    batches = (batch for dice in before.weights for batch in dice)
    shown = dict.fromkeys((batch.origin, face) for batch in batches for face, _ in batch.faces)
    contributions = {die: contribution(*die) for die in shown}
    loops = list(dict.fromkeys(loop for _, loop in contributions.values() if loop is not None))

    def as_tuple(origin: Origin, face: Outcome) -> Counts:
        value, started = contributions[origin, face]
        return *(loop == started for loop in loops), *(
            value if isinstance(zero, tuple) else [value]
        )

    width = len(loops) + (len(zero) if isinstance(zero, tuple) else 1)
    joint, branches = _summed(before, as_tuple, (0,) * width), []
    for i, row in enumerate(joint.weights):
        fixed = core.Constant(row[len(loops) :] if isinstance(zero, tuple) else row[-1])
        later = (core.Repeat(core.Constant(c), loop) for c, loop in zip(row, loops, strict=False))
        branches.append((i, core.Sum((fixed, *later))))
    weights = (values.number(weight_expression(w), "a weight") for w in joint.weights.values())
    return core.Bind(core.Draw(face_tables.weights(enumerate(weights))), tuple(branches))


def _parts(pool: core.Pool) -> tuple[core.Throw, core.Explode | core.Extend, Summed]:
    throw = pool.throws[0]
    assert isinstance(throw, core.Throw) and isinstance(pool.readout, Summed)
    explosion = throw.steps[-1]
    assert isinstance(explosion, core.Explode | core.Extend)
    return throw, explosion, pool.readout
