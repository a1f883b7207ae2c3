"""Several counts from one pool, taken together.

The counts are a sum of tuples, one for each die. A die that explodes without a cap adds a walk:
any number of steps, each a tuple, and then the tuple of the face that ends it. With one variable
for each count, a walk has the generating function (1 - go(1))/(1 - go(x)), where go(x) lists the
steps with their chances. So the counts are a start, of which there are finitely many, plus some
independent walks, and a pool of random size is a mixture of such parts.

This module builds the parts, and reads functions of counts that are bounded or whose steps are
all alike. For steps in several directions, see `cells`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any, NamedTuple, TypeAlias

from symdice._algebra.measure import Measure
from symdice._algebra.polynomials import dense
from symdice._algebra.rationals import ratio
from symdice._limits.deadline import poll, refuse_if_hopeless, tracked
from symdice._limits.sizes import require_room
from symdice._numeric import finite, operations
from symdice._numeric.joint.packing import WHAT, Packing, convolved
from symdice._numeric.law import Law, walk_steps
from symdice._numeric.refusals import no_formula
from symdice._numeric.sublaw import IMPOSSIBLE, SubLaw, between
from symdice._rules.building import face_tables
from symdice._rules.core import constructs as core
from symdice._rules.core.functions import Indicators, Readout, Summed
from symdice._rules.core.keeps import KeptSum
from symdice._rules.core.loop import solve_loop
from symdice._rules.outcomes import Outcome, sort_key
from symdice._rules.syntax.nodes import faces_in
from symdice._rules.syntax.recorded import CountFunction, CountPieces, Counts, CountTable
from symdice.errors import RuleError, UnsupportedError

Walk: TypeAlias = tuple[tuple[Counts, Fraction], ...]
"""Each step, none of them zero, with its chance. With the chance that is left, the walk ends."""


class Part(NamedTuple):
    """A start, plus so many independent copies of each walk."""

    starts: Measure[Counts]
    walks: Mapping[Walk, int] = {}

    @property
    def directions(self) -> set[Counts]:
        return {step for walk in self.walks for step, _ in walk}

    def scaled(self, weight: Any, total: Any) -> "Part":
        """With every chance multiplied by weight/total."""
        share = Measure({None: weight}, total)
        return Part(self.starts.product(share, lambda start, _: start), self.walks)


class JointCounts(NamedTuple):
    """The parts' chances add up to 1."""

    parts: list[Part]

    @classmethod
    def finite(cls, counts: Measure[Counts]) -> "JointCounts":
        return cls([Part(counts)])

    def starts(self) -> set[Counts]:
        return set().union(*(part.starts.weights for part in self.parts))

    def directions(self) -> set[Counts]:
        return set().union(*(part.directions for part in self.parts))

    def __mul__(self, other: Any) -> "JointCounts":
        """The counts of two independent pools together."""
        refuse_if_hopeless(80 * len(self.parts) * len(other.parts), WHAT)
        parts = [
            Part(a.starts * b.starts, Counter(a.walks) + Counter(b.walks))
            for a in self.parts
            for b in other.parts
        ]
        return JointCounts(gathered(parts))


def gathered(parts: Sequence[Part]) -> list[Part]:
    """Parts with the same walks become one."""
    alike: dict[Any, list[Part]] = defaultdict(list)
    for part in parts:
        poll(WHAT)
        alike[frozenset(part.walks.items())].append(part)
    return [same[0] if len(same) == 1 else _joined(same) for same in alike.values()]


def _joined(parts: Sequence[Part]) -> Part:
    """Parts with the same walks as one. Each is given the chance 1, so that their starts add."""
    each = Measure(dict.fromkeys(range(len(parts)), 1), 1)
    return Part(each.bind(lambda i: parts[i].starts), parts[0].walks)


def mixed(first: Measure[Any], following: Mapping[Any, JointCounts]) -> JointCounts:
    """The counts that follow each outcome of a first roll."""
    parts = [
        part.scaled(weight, first.total)
        for outcome, weight in first.weights.items()
        for part in following[outcome].parts
    ]
    return JointCounts(gathered(parts))


def of_loop(loop: core.Loop, round: Measure[Any], zero: Counts) -> JointCounts:
    """The counts of one die that explodes. With no cap, its repeated rounds are a walk."""
    stop, go, last = finite.rounds(loop, round)
    if loop.depth is not None or go.weights.keys() <= {zero}:
        return JointCounts.finite(solve_loop(stop, go, last, loop.depth))
    if loop.symbols:
        raise no_formula(loop, "joint counts")
    return JointCounts([Part(stop.conditioned(), {_walk(go, zero): 1})])


def _walk(go: Measure[Counts], zero: Counts) -> Walk:
    """A round that adds nothing and goes again may as well not have been rolled."""
    total = go.total - go.weights.get(zero, 0)
    return tuple(sorted((x, Fraction(w, total)) for x, w in go.weights.items() if x != zero))


def of_unbounded_size(size: Law, each: JointCounts, zero: Counts) -> JointCounts:
    """The counts of a number of bounded dice that itself comes from explosions.

    Such a number is a start plus walks, as the signs in its law show. Each of their steps stands
    for that many dice, and so becomes a step of the counts.
    """
    operations.check_count(size.low)
    first, count_walks = size.as_walks()
    weights = (w for part in (first, *map(walk_steps, count_walks)) for w in part.weights.values())
    if each.directions() or min(weights) < 0:
        raise UnsupportedError(
            "joint counts need a bounded number of dice, or else bounded dice whose number is a "
            "sum of exploding rolls; cap one of them with depth= or minimum()"
        )
    walks: Counter[Walk] = Counter()
    for f, copies in count_walks.items():
        (go,) = repeated(walk_steps(f), each, zero).parts
        if not isinstance(go.starts.total, int):
            raise UnsupportedError(
                "joint counts of an unbounded number of dice need numbers for weights; give "
                "values first, with .subs(...)"
            )
        if walk := _walk(go.starts, zero):
            walks[walk] += copies
    (start,) = repeated(first, each, zero).parts
    return JointCounts([Part(start.starts, walks)])


def repeated(sizes: Measure[int], each: JointCounts, zero: Counts) -> JointCounts:
    """The counts of a bounded, random number of like members."""
    operations.check_count(min(sizes.weights))
    refuse_if_hopeless(80 * max(sizes.weights), WHAT)
    first = min(sizes.weights)
    current, parts = added([(each, first)], zero), []
    if sizes.weights[first] == sizes.mass == sizes.total:
        return current
    for size in tracked(range(first, max(sizes.weights) + 1), WHAT):
        current = current * each if size > first else current
        if size in sizes.weights:
            parts += [part.scaled(sizes.weights[size], sizes.total) for part in current.parts]
    return JointCounts(gathered(parts))


def added(terms: Sequence[tuple[JointCounts, int]], zero: Counts) -> JointCounts:
    """The counts of so many independent copies of each term."""
    refuse_if_hopeless(80 * sum(copies for _, copies in terms), WHAT)
    plain = [(term.parts[0], copies) for term, copies in terms if len(term.parts) == 1]
    walks: Counter[Walk] = Counter()
    for part, copies in plain:
        walks.update({walk: times * copies for walk, times in part.walks.items()})
    starts = convolved([(part.starts, copies) for part, copies in plain], len(zero))
    mixtures = (term for term, copies in terms if len(term.parts) > 1 for _ in range(copies))
    return reduce(mul, mixtures, JointCounts([Part(starts, +walks)]))


def packed_keep(kept: KeptSum, readout: Readout, members: int | None) -> tuple[Packing, KeptSum]:
    """The counts among a few dice kept from unbounded ones, as one sum that packs them all.

    Such a pool cannot be read face by face, but the sum of its kept dice's worths has a law. Each
    face is given its tuple, packed into one integer, as its worth. `members` is the most that the
    pool can have.
    """
    assert isinstance(readout, Summed) and isinstance(readout.worth, Indicators)
    worth, most = readout.worth, [cut.amount for cut in kept.cuts if cut.keep]
    if members is not None and not any(group.separate for group in kept.groups):
        most.append(members)
    if not most:
        raise UnsupportedError(
            "dropping from an unbounded number of dice leaves an unbounded number, whose counts "
            "are exact only one at a time, by .marginal or a linear .score; or cap the dice with "
            "depth= or minimum()"
        )
    tuples = {face: worth(face) for face in faces_in(worth.kinds)}
    width = len(worth.kinds)
    packing = Packing([([(0,) * width, *tuples.values()], min(most))], width)
    packed = face_tables.scores({face: packing.pack(counts) for face, counts in tuples.items()})
    return packing, replace(kept, worth=packed)


def stepped(walk: Walk, size: Callable[[Counts], int]) -> Measure[int]:
    """The size of the walk's next step, with what is missing from 1 as the chance of none."""
    whole = Measure.of({**dict(walk), None: 1 - sum(chance for _, chance in walk)})
    return Measure({step: whole.weights[step] for step, _ in walk}, whole.total).map(size)


def walk_law(steps: Measure[int], copies: int) -> Law | None:
    """The law of the sum of so many walks, or None if the steps go both up and down."""
    low, high = min(steps.weights), max(steps.weights)
    if low < 0 < high:
        return None
    require_room("a roll with outcomes this far apart", reach := max(high, -low))
    poll(WHAT)
    row = [steps.total] + [0] * reach
    for step, weight in steps.weights.items():
        row[abs(step)] -= weight
    tail = {dense.primitive(row)[1]: copies}
    return Law(0, lower=tail) if low < 0 else Law(0, upper=tail)


def with_numbered_outcomes(table: CountFunction) -> tuple[list[Outcome], CountFunction]:
    """The outcomes of a function with no slopes, and the function that gives their places."""
    if isinstance(table, CountPieces):
        outcomes = {value for _, value, _ in table.pieces}
    else:
        outcomes = {value for _, values, _ in table.rays for value in values}
    names = sorted(outcomes - {None}, key=sort_key)
    place = {name: i for i, name in enumerate(names)}.get
    if isinstance(table, CountPieces):
        return names, CountPieces(frozenset((b, place(v), s) for b, v, s in table.pieces))
    rays = frozenset((start, tuple(map(place, values)), 0) for start, values, _ in table.rays)
    return names, CountTable(rays, table.direction)


def finite_measure(joint: JointCounts, table: CountFunction) -> Measure[Any]:
    """The table's value, for counts that are bounded."""
    (part,) = joint.parts
    starts = part.starts
    if table.non_integer is not None:  # names are listed in the order in which they first appear
        starts = Measure({key: starts.weights[key] for key in sorted(starts.weights)}, starts.total)
    values = starts.map(table).where(lambda value: value is not None)
    if not values:
        raise impossible()
    return values.conditioned()


def polynomial_measure(joint: JointCounts, polynomial: CountFunction) -> Measure[Any]:
    """The value of a polynomial, which is refused unless the counts are bounded."""
    if joint.directions():
        raise UnsupportedError(
            "a product of counts that have no bound has exact moments, such as .mean() and "
            ".variance(), but no exact chances; for those, cap the explosions with depth="
        )
    return finite_measure(joint, polynomial)


def law_along_rays(joint: JointCounts, table: CountTable) -> Law:
    """The table's value, where all steps are alike, so that only their number matters.

    Each start has a ray; see `CountTable`. Each of its values but the last belongs to exactly one
    number of steps. The last takes all the higher numbers: as one outcome if the slope is 0, and
    else as a line, offset + slope * steps. Lines with the same first step and slope share one law.
    """
    total = IMPOSSIBLE
    for part in joint.parts:
        each = (walk_law(stepped(walk, lambda _: 1), n) for walk, n in part.walks.items())
        steps = operations.add([*filter(None, each)])
        rays = part.starts.map(table.ray)
        longest = max(len(values) for values, _ in rays.weights)
        exactly, unit = steps.terms(0, longest)
        listed: dict[int, int] = defaultdict(int)
        lines: dict[tuple[int, int], dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for (values, slope), weight in rays.weights.items():
            poll(WHAT)
            *early, last = values
            chances = [*exactly[: len(early)], 0 if slope else unit - sum(exactly[: len(early)])]
            for value, chance in zip(values, chances, strict=True):
                if value is not None and chance:
                    listed[value] += weight * chance
            if slope and last is not None:
                lines[len(early), slope][last - len(early) * slope] += weight
        total += SubLaw.of(Measure(listed, rays.total * unit))
        for (first, slope), offsets in lines.items():
            rest = between(steps, first, None)
            share = ratio(sum(offsets.values()), rays.total)
            line = operations.add([operations.scale(rest.law, slope), Law.of_weights(offsets)])
            total += SubLaw(line, rest.chance * share)
    if not total:
        raise impossible()
    return total.law


def impossible() -> RuleError:
    return RuleError("this condition on the counts is impossible, so nothing is left")
