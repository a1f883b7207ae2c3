"""A sum whose last step throws for each die on its own: an endless explosion, or a reroll.

Each die adds something at once, and if it matches it also starts a roll of its own. So the joint
distribution is found of that finite sum and of the number of rolls of each kind. The outcome is a
mixture over those numbers.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from symdice._numeric.pools import readouts
from symdice._numeric.pools.conditioned import FIRST, Mixture, Origin
from symdice._numeric.pools.mixtures import draw, mixture
from symdice._numeric.refusals import without_symbols
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core, mapped, scored
from symdice._rules.core.functions import IDENTITY, Summed
from symdice._rules.outcomes import Outcome, no_total
from symdice._rules.syntax.nodes import Cut
from symdice._rules.syntax.recorded import Counts

_LastStep = core.Explode | core.Extend | core.Replace


def before(pool: core.Pool) -> core.Throw:
    """The pool's throw, without its last step."""
    throw, step, readout = _parts(pool)
    if pool.non_integer is not None:
        raise no_total(pool.non_integer)
    for part in (readout.worth, *([step.on] if isinstance(step, core.Replace) else step.on)):
        without_symbols(part)
    return replace(throw, steps=throw.steps[:-1])


def total(pool: core.Pool, dice: Mixture, cuts: Sequence[Cut]) -> Core:
    """The sum in other constructs, from the `dice` before the last step.

    If they are of one group, some `cuts` may still have to be made.
    """
    _, step, readout = _parts(pool)
    worth, zero = readout.worth, readout.zero

    def contribution(group: int, face: Any) -> tuple[Any, Core | None]:
        """What a die adds at once, and the roll that it adds later."""
        test = step.on if isinstance(step, core.Replace) else step.on[group]
        if not test(face):
            return worth(face), None
        if isinstance(step, core.Replace):
            return zero, mapped(worth, step.fresh[group])
        if isinstance(step, core.Extend):
            return zero, mapped(worth, core.Sum((core.Constant(face), step.more[group])))
        loop = core.Loop(step.fresh[group], test, IDENTITY, IDENTITY, None)
        return worth(face), scored(worth, loop, separate=True)

    batches = (batch for pool in dice.weights for batch in pool)
    shown = dict.fromkeys((x.origin.group, face) for x in batches for face, _ in x.faces)
    contributions = {die: contribution(*die) for die in shown}
    rolls = list(dict.fromkeys(roll for _, roll in contributions.values() if roll is not None))

    def as_tuple(origin: Origin, face: Outcome) -> Counts:
        value, started = contributions[origin.group, face]
        entries = value if isinstance(zero, tuple) else [value]
        return *(int(roll == started) for roll in rolls), *entries

    nothing = (0,) * (len(rolls) + (len(zero) if isinstance(zero, tuple) else 1))
    if cuts:
        joint = readouts.summed_by_rank(dice, cuts, lambda face: as_tuple(FIRST, face), nothing)
    else:
        joint = readouts.summed(dice, as_tuple, nothing)
    sums: dict[Counts, dict[Any, Any]] = defaultdict(dict)
    for row, weight in joint.weights.items():
        sums[row[: len(rolls)]][row[len(rolls) :] if isinstance(zero, tuple) else row[-1]] = weight
    branches: list[tuple[Core, Any]] = []
    for counts, weights in sums.items():
        later = [core.Repeat(core.Constant(c), x) for c, x in zip(counts, rolls, strict=True)]
        if isinstance(joint.total, int):
            branches.append((core.Sum((draw(weights), *later)), sum(weights.values())))
        else:  # a sum of symbolic weights may be 0, and so cannot be divided by
            branches += [(core.Sum((core.Constant(x), *later)), w) for x, w in weights.items()]
    return mixture(branches)


def _parts(pool: core.Pool) -> tuple[core.Throw, _LastStep, Summed]:
    throw = pool.throws[0]
    assert isinstance(throw, core.Throw) and isinstance(pool.readout, Summed)
    step = throw.steps[-1]
    assert isinstance(step, _LastStep)
    return throw, step, pool.readout
