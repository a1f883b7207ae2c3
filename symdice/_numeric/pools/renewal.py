"""A sum weighted by rank, of dice that are unbounded but have no memory, as compounding ones are.

Raise a level from the least face. While just N dice are above it, each step adds the weights of the
highest N ranks. From some level on, a die that gets a whole *period* further is as good as new. So
the dice that are left after each period make a Markov chain, which can only stay or lose dice. It
stays for a geometric number of periods, and what the dice that it loses add is a finite sum.

This is the discrete form of Renyi's representation of exponential order statistics by their
spacings; see David and Nagaraja, Order Statistics. The highest less the lowest of two exploding d2:

>>> from symdice._numeric.evaluate import law
>>> law(weighted_sum([(Law(1, upper={(2, 0, -1): 1}), 2)], [-1, 1])).pmf(0)
Fraction(1, 3)
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import comb, lcm, prod

from symdice._algebra.polynomials import dense
from symdice._limits.deadline import refuse_if_hopeless, tracked
from symdice._limits.sizes import require_room
from symdice._numeric.law import Law
from symdice._numeric.pools import weighted_ranks
from symdice._numeric.pools.conditioned import FIRST, Batch, Faces, pool_of
from symdice._numeric.pools.face_by_face import WHAT
from symdice._numeric.pools.mixtures import draw, mixture
from symdice._numeric.pools.order_statistics import Groups
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import IDENTITY, NEGATION, Affine
from symdice._rules.core.ranks import on_each_die
from symdice._rules.syntax.nodes import Cut, Match, RankWeights
from symdice.errors import UnsupportedError

_Left = tuple[int, ...]
"""How many dice of each group are still above the level."""
_Stretch = list[tuple[Faces, int]]
"""For each group, how far above a level a die stops, and the weight of its passing the next."""


def of_any_size(
    pools: Iterable[tuple[Groups, range, int]], weights: RankWeights, cuts: Sequence[Cut]
) -> Core:
    """The sum after these cuts, for a pool at each size that it can have, each with a weight."""
    branches = []
    for groups, _, chance in pools:
        require_room(WHAT, size := sum(count for _, count in groups))
        branches.append((weighted_sum(groups, on_each_die(weights, size, cuts)), chance))
    return mixture(branches)


def weighted_sum(groups: Groups, row: Sequence[int]) -> Core:
    """The sum in other constructs, with the weights in `row` from the lowest die up."""
    groups = [(law, count) for law, count in groups if count]
    if not groups:
        return core.Constant(0)
    if any(law.lower for law, _ in groups) and not any(law.upper for law, _ in groups):
        mirrored = [(law.mirror, count) for law, count in groups]
        return core.Map(NEGATION, weighted_sum(mirrored, row[::-1]))
    laws = [law for law, _ in groups]
    period = lcm(*map(_period, laws))
    floor = min(law.shift for law in laws)
    start = max(floor, *(law.transient_end + 1 for law in laws))
    limits = [count if law.upper else 0 for law, count in groups]
    refuse_if_hopeless(500 * prod(comb(most + 2, 2) for most in limits), WHAT)
    stretch, onward = _stretch(laws, start, start + period), dict[_Left, Core]()
    for left in tracked(list(product(*(range(most + 1) for most in limits))), WHAT):
        onward[left] = _from_a_period(left, stretch, period, row, onward)
    everyone = tuple(count for _, count in groups)
    first = _moves(everyone, _stretch(laws, floor, start), start - floor, row)
    branches = [(core.Sum((gain, onward[left])), weight) for left, gain, weight in first]
    return core.Sum((core.Constant(floor * sum(row)), mixture(branches)))


def _period(law: Law) -> int:
    """The distance over which the chances of a tail fall by a fixed ratio, or a refusal."""
    if law.lower or [(dense.term_count(f), e) for f, e in law.upper.items()] not in ([], [(2, 1)]):
        raise UnsupportedError(
            "unbounded dice can be weighted by rank only if each adds one fixed amount whenever it "
            "goes on, and all go the same way, as dice that compound on one face do. The mean is "
            "still exact; for the rest, cap the dice with depth="
        )
    return dense.degree(law.upper) or 1


def _stretch(laws: Sequence[Law], low: int, high: int) -> _Stretch:
    """What the dice that reach `low` do before `high`."""
    stretch: _Stretch = []
    for law in laws:
        weights = law.clamped(low - 1, high).weights
        stops = {value - low: weight for value, weight in weights.items() if low <= value < high}
        stretch.append((tuple(stops.items()), weights.get(high, 0)))
    return stretch


def _moves(
    left: _Left, stretch: _Stretch, length: int, row: Sequence[int]
) -> Iterator[tuple[_Left, Core, int]]:
    """Each number of dice that may pass a stretch, with what is then added, and its weight.

    The dice that pass take the highest ranks, and those that stop take the ranks just below.
    """
    choices = (
        range(0 if stops else count, (count if passes else 0) + 1)
        for count, (stops, passes) in zip(left, stretch, strict=True)
    )
    for passing in product(*choices):
        sides = list(zip(left, passing, stretch, strict=True))
        stopping = pool_of(Batch(FIRST, stops, had - has) for had, has, (stops, _) in sides)
        edge = len(row) - sum(passing)
        sums = weighted_ranks.weighted_sums(stopping, row[len(row) - sum(left) : edge])
        ways = prod(comb(had, has) * passes**has for had, has, (_, passes) in sides)
        shift = length * sum(row[edge:])
        yield passing, draw({x + shift: w for x, w in sums.items()}), ways * sum(sums.values())


def _from_a_period(
    left: _Left, stretch: _Stretch, period: int, row: Sequence[int], onward: Mapping[_Left, Core]
) -> Core:
    """All that these dice add from the start of a period, given the same for fewer dice."""
    if not any(row[len(row) - sum(left) :]):
        return core.Constant(0)
    *losses, (_, _, stay) = _moves(left, stretch, period, row)
    coin = draw({0: sum(weight for _, _, weight in losses), 1: stay})
    stays = core.Loop(coin, Match(on=frozenset([1])), IDENTITY, IDENTITY, None)
    waited = core.Map(Affine(period * sum(row[len(row) - sum(left) :])), stays)
    later = mixture([(core.Sum((gain, onward[fewer])), weight) for fewer, gain, weight in losses])
    return core.Sum((waited, later))
