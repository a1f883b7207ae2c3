"""The chance that the counts of like dice, or of one deal, meet some linear bounds.

That needs no joint distribution. The faces are read in turn, and a fold carries each linear form
only from the first face that adds to it until the last, where its bounds are checked. So with
bounds on k separate counts of n dice the work is about k * n**2, while there are about n**k joint
counts. This is variable elimination; for such bounds see Levin, "A representation for multinomial
cumulative distribution functions", 1981.

Three dice, each with one face for either count and one for neither, that show both:

>>> dice = Batch(FIRST, (((1, 0), 1), ((0, 1), 1), ((0, 0), 1)), 3)
>>> chance_within(dice, [[((1, 0), 1, None), ((0, 1), 1, None)]])
Fraction(4, 9)
"""

from collections.abc import Sequence
from fractions import Fraction
from math import comb, prod
from typing import Any, TypeAlias

from symdice._algebra.intervals import Interval
from symdice._algebra.measure import Measure
from symdice._algebra.rationals import ratio
from symdice._numeric.evaluate import joint_counts
from symdice._numeric.pools.conditioned import FIRST, Batch
from symdice._numeric.pools.conditioning import check_deal_sizes
from symdice._numeric.pools.multiset_evaluation import fold
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import Summed
from symdice._rules.syntax.recorded import Counts, LinearBound, dot

Region: TypeAlias = Sequence[LinearBound]
_STEPS_PER_JOINT_COUNT = 60
_STEPS_PER_FACE = 1000
_MOST_EXAMPLES = 30


def as_batch(node: Core, width: int) -> Batch | None:
    """A sum of tuples with no symbols as one batch, if it is. Its faces are those tuples."""
    match node:
        case core.Pool([core.Throw([core.Cards(core.Constant(size), cards)], [])], Summed(worth)):
            check_deal_sizes(cards, Interval(size, size))
            return Batch(FIRST, cards, size, dealt=True).relabelled(worth)
        case core.Repeat(core.Constant(size), core.Map() as die):
            ((faces, walks),) = joint_counts(die, width).parts
            return None if walks else Batch(FIRST, tuple(faces.weights.items()), size)
    return None


def _faces(batch: Batch) -> list[Any]:
    """The tuples that have a first entry, then the others that have a second, and so on."""
    tuples: list[Any] = [face for face, _ in batch.faces]
    return sorted(tuples, key=lambda face: [not entry for entry in face])


def span(batch: Batch, form: Counts) -> Interval:
    """Bounds on a linear form of the counts."""
    values = [dot(form, face) for face in _faces(batch)]
    return Interval(batch.size * min(values), batch.size * max(values))


def some_counts(batch: Batch) -> list[Counts]:
    """A few counts within every `span`: the dice shared evenly among the first 1, 2, ... faces."""
    faces, counts = _faces(batch), []
    for kinds in range(1, min(len(faces), _MOST_EXAMPLES) + 1):
        shown = tuple([(batch.size + i) // kinds for i in range(kinds)])
        counts.append(tuple([dot(shown, column) for column in zip(*faces[:kinds], strict=True)]))
    return counts


def steps_to_list(batch: Batch) -> int:
    """About how long it takes to list the joint counts and test each."""
    ways = comb(batch.size + max(len(batch.faces) - 1, 0), batch.size)
    columns = zip(*_faces(batch), strict=True)
    return _STEPS_PER_JOINT_COUNT * min(ways, prod(_range(x, batch.size) for x in columns))


def steps_within(batch: Batch, regions: Sequence[Region]) -> int:
    """About how long `chance_within` takes."""
    steps = 0
    for region in regions:
        faces = _faces(_in_forms(batch, region))
        for i in range(len(faces)):
            columns = zip(*faces, strict=True)
            held = prod(_range(x[:i], batch.size) for x in columns if any(x[:i]) and any(x[i:]))
            states = min(held * (batch.size + 1), comb(batch.size + i, i))
            steps += _STEPS_PER_FACE + states * (10 + (batch.size if faces[i + 1 :] else 0))
    return steps


def _range(column: Sequence[int], size: int) -> int:
    """How many values so many dice can give a count, to which the faces add these."""
    return size * (max(0, *column) - min(0, *column)) + 1


def chance_within(batch: Batch, regions: Sequence[Region]) -> Fraction:
    """The chance that the counts lie in one of these regions, which do not overlap."""
    return ratio(sum(_weight_within(batch, region) for region in regions), batch.mass)


def _in_forms(batch: Batch, region: Region) -> Batch:
    """The batch whose faces are what each adds to the forms."""
    return batch.relabelled(lambda counts: tuple([dot(form, counts) for form, _, _ in region]))


def _weight_within(batch: Batch, region: Region) -> int:
    """The fold's state is the value of each form so far, or None once a bound has failed."""
    batch = _in_forms(batch, region)
    faces = _faces(batch)
    settled: dict[Counts, list[int]] = {face: [] for face in faces}
    for i in range(len(region)):
        settled[next((face for face in faces[::-1] if face[i]), faces[0])].append(i)

    def step(values: Counts | None, face: Any, shown: Counts) -> Counts | None:
        if values is None:
            return None
        later = [value + shown[0] * each for value, each in zip(values, face, strict=True)]
        for i in settled[face]:
            _, low, high = region[i]
            if (low is not None and later[i] < low) or (high is not None and later[i] > high):
                return None
            later[i] = 0
        return tuple(later)

    start = (0,) * len(region)
    return fold([Measure({(batch,): 1}, batch.mass)], faces, start, step).weights.get(start, 0)
