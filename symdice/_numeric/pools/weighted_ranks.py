"""The sum of finitely many dice in rising order, each times the weight of its rank.

Such a sum is called an L-statistic; see David and Nagaraja, Order Statistics. In general it is
found by `face_by_face`. Where only the ends of a large pool of like dice count, the dice between
them are summed out in one power, so the work hardly grows with their number.

>>> from symdice._numeric.pools.conditioned import FIRST
>>> weighted_sums((Batch(FIRST, ((1, 1), (2, 1), (3, 1)), 20),), [-1, *[0] * 18, 1])[1]
2097148
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from itertools import accumulate, pairwise
from math import comb, prod
from typing import Any

from symdice._algebra.batches import polled
from symdice._algebra.domains import guard_product, middle_value, operand_bits
from symdice._algebra.measure import Measure
from symdice._algebra.polynomials import dense
from symdice._algebra.rationals import ratio
from symdice._limits.deadline import poll, refuse_if_hopeless, tracked
from symdice._limits.sizes import require_room
from symdice._numeric.pools.conditioned import Batch, ConditionedPool, Mixture, power, size_of
from symdice._numeric.pools.face_by_face import WHAT, plan
from symdice._rules.core.ranks import Ends, ends, on_each_die
from symdice._rules.syntax.nodes import Cut, RankWeights

_Worth = Callable[[Any], int]
_Sums = dict[int, Any]
"""The weight of each sum."""
_Faces = Sequence[tuple[int, Any]]


def measure_of(
    mixture: Mixture, weights: RankWeights | None, cuts: Sequence[Cut], worth: _Worth = int
) -> Measure[int]:
    """The weighted sum of the dice that the cuts leave of a mixture of conditioned pools.

    With no `weights`, it is the plain sum of their worths.
    """
    sums: _Sums = defaultdict(int)
    one = mixture.total**0
    for pool, factor in tracked(mixture.weights.items(), WHAT):
        _add_shifted(sums, weighted_sums(pool, _row(weights, pool, cuts), worth), 0, one * factor)
        require_room(WHAT, len(sums))
    return Measure({x: weight for x, weight in sums.items() if weight}, mixture.total)


def _row(weights: RankWeights | None, pool: ConditionedPool, cuts: Sequence[Cut]) -> list[int]:
    require_room(WHAT, size := size_of(pool))
    return on_each_die(weights, size, cuts)


def weighted_sums(pool: ConditionedPool, row: Sequence[int], worth: _Worth = int) -> _Sums:
    """The weight of each sum of some batches, with the weights in `row` from the lowest die up."""
    if not any(row):
        return {0: prod(batch.mass for batch in pool)}
    sweep = plan(pool, row, worth)
    is_plain = len(pool) == 1 and not pool[0].dealt and worth is int
    if is_plain and _steps_from_both_ends(len(pool[0].faces), parts := ends(row)) < sweep.steps:
        return _from_both_ends(_die(pool[0]), len(row), parts)
    return sweep.run()


def _die(batch: Batch) -> Measure[Any]:
    return Measure(dict(batch.faces), sum(weight for _, weight in batch.faces))


def _steps_from_both_ends(faces: int, parts: Ends) -> int:
    low, high = sorted(parts, key=len)
    few, many = (1 + faces * sum(map(abs, part[:-1])) // 2 for part in (low, high))
    joining = faces * len(high) * (faces * len(low) * (few + 20) + few * many * bool(low))
    return faces * len(high) ** 2 * (many + 20) + joining


def _add_shifted(target: dict[int, Any], sums: dict[int, Any], gain: int, factor: Any) -> None:
    """Add `factor` times each weight to the target, at a sum that is higher by `gain`."""
    guard_product(middle_value(sums.values()), factor, WHAT)
    for total, ways in polled(sums.items(), WHAT, operand_bits(factor)):
        target[total + gain] += ways * factor


def _from_both_ends(die: Measure[int], count: int, parts: Ends) -> _Sums:
    """Condition on the innermost die that counts at each end, by inclusion and exclusion.

    The a-th lowest die shows u if fewer than a dice lie below u, but not fewer than a lie below the
    next face. So each term has a *cut* between two faces, and j < a dice before it. With a like
    term from the top, which has i dice, all the other dice lie between the two cuts.
    """
    faces = sorted(die.weights.items())
    inner, outer = sorted(zip((faces, faces[::-1]), parts, strict=True), key=lambda x: len(x[1]))
    most = sum(max(len(part) - 1, 0) for part in parts)
    refuse_if_hopeless(len(faces) ** (2 if inner[1] else 1) * (1 + most) ** 2, WHAT)

    @cache
    def between(mass: Any, placed: int) -> Any:
        if placed == most:
            return power(mass, count - most)
        return between(mass, most) * power(mass, most - placed)

    inner_terms, sums = list(_terms_by_cut(*inner)), defaultdict[int, Any](int)
    for cut, (beyond, terms) in enumerate(_terms_by_cut(*outer)):
        for i, term in terms:
            others = defaultdict[int, Any](int)
            for before, options in inner_terms[: len(faces) - cut]:
                poll(WHAT)
                for j, option in options:
                    factor = comb(count - i, j) * between(die.total - before - beyond, i + j)
                    for value, weight in option.items():
                        others[value] += weight * factor
            ways = comb(count, i)
            for value, weight in others.items():
                _add_shifted(sums, term, value, weight * ways)
        require_room(WHAT, len(sums))
    return {value: weight for value, weight in sums.items() if weight}


def _terms_by_cut(
    faces: _Faces, weights: Sequence[int]
) -> Iterator[tuple[Any, list[tuple[int, _Sums]]]]:
    """For each cut from one end: the weight of the faces before it, and a term for each j.

    `placed[j]` has the sums of j dice that all lie before the cut. The term fills the remaining
    ranks with the face after the cut, less the same with the face before it.
    """
    if not weights:
        yield 0, [(0, {0: 1})]
        return
    running, before = [0, *accumulate(weights)], 0
    placed: list[_Sums] = [{0: 1}, *(defaultdict(int) for _ in weights[1:])]
    for cut, (face, weight) in enumerate(faces):
        terms = []
        for j, sums in enumerate(placed):
            if sums:
                term, rest = defaultdict[int, Any](int), running[-1] - running[j]
                _add_shifted(term, sums, rest * face, 1)
                if cut:
                    _add_shifted(term, sums, rest * faces[cut - 1][0], -1)
                terms.append((j, {value: w for value, w in term.items() if w}))
        yield before, [(j, term) for j, term in terms if term]
        before = before + weight
        for j in range(len(weights) - 1, 0, -1):
            for fewer in (fewer for fewer in range(j) if placed[fewer]):
                gain, ways = (running[j] - running[fewer]) * face, comb(j, fewer)
                _add_shifted(placed[j], placed[fewer], gain, ways * weight ** (j - fewer))
            require_room(WHAT, len(placed[j]))


def mean_of(mixture: Mixture, weights: RankWeights, cuts: Sequence[Cut]) -> Fraction:
    """The mean, without the distribution, where the weights of the faces are integers.

    Every die is worth the least face, and then each gap between two faces that it gets past. If N
    dice get past a gap, it counts with the weights of the highest N ranks.

    >>> from symdice._numeric.pools.conditioned import FIRST
    >>> three_d2 = Measure({(Batch(FIRST, ((1, 1), (2, 1)), 3),): 1}, 8)
    >>> mean_of(three_d2, RankWeights((-1,), (1,)), ())
    Fraction(3, 4)
    """
    total = 0
    for pool, factor in mixture.weights.items():
        running = [0, *accumulate(_row(weights, pool, cuts)[::-1])]
        total += factor * _weighted_total(pool, running) if pool else 0
    return ratio(total, mixture.total)


def _weighted_total(pool: Any, running: Sequence[int]) -> int:
    """The sum over all throws. Only numbers of dice with an unusual running weight are visited."""
    faces = sorted({face for batch in pool for face, _ in batch.faces})
    ((usual, _),) = Counter(running).most_common(1)
    unusual = [(number, weight - usual) for number, weight in enumerate(running) if weight != usual]
    total = prod(batch.mass for batch in pool) * (
        running[-1] * faces[0] + usual * (faces[-1] - faces[0])
    )
    tables = [dict(batch.faces) for batch in pool]
    masses = [sum(table.values()) for table in tables]
    below = [0] * len(pool)
    for face, following in tracked(list(pairwise(faces)), WHAT):
        below = [mass + table.get(face, 0) for mass, table in zip(below, tables, strict=True)]
        sides = [(x, mass - low, low) for x, mass, low in zip(pool, masses, below, strict=True)]
        if len(pool) == 1:
            passing = sum(weight * _ways(*sides[0], number) for number, weight in unusual)
        else:
            rows = ([_ways(*side, c) for c in range(side[0].size + 1)] for side in sides)
            ways = reduce(dense.multiply, rows)
            passing = sum(weight * ways[number] for number, weight in unusual)
        total += (following - face) * passing
    return total


def _ways(batch: Batch, above: int, below: int, number: int) -> int:
    """The weight of just so many of a batch lying above a gap, from the weight on each side."""
    poll(WHAT)
    if batch.dealt:
        return comb(above, number) * comb(below, batch.size - number)
    return comb(batch.size, number) * above**number * below ** (batch.size - number)
