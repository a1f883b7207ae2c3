"""Another tool's modifiers as the pool's own verbs, where the order of the dice cannot matter.

The modifier pipeline holds each hand that may yet be kept, so its work grows with their number. The
pool's own verbs have algorithms that list no hands. A pick by rank is a cut, a pick by face is a
reroll or an explosion, and the last changes to what each face is worth are one table of scores.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import comb
from typing import Any

from symdice._algebra.measure import Measure
from symdice._limits.deadline import tracked
from symdice._numeric.pools.conditioned import power
from symdice._numeric.pools.mixtures import draw, mixture
from symdice._numeric.pools.pipeline_states import WHAT
from symdice._rules.building import face_tables
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import IDENTITY, ZERO, Summed
from symdice._rules.core.keeps import size_after
from symdice._rules.syntax.modifiers import Credit, Mark, Pick, Rethrow, Select
from symdice._rules.syntax.nodes import Clamp, Cut, Match


def total(throw: core.Throw, rolls: Mapping[Core, Measure[Any]]) -> Core | None:
    """The total of the throw in other constructs, or None if it needs the pipeline.

    `rolls` has the measure of each die that is finite.
    """
    groups = [x for x in throw.groups if isinstance(x, core.Members) and x.member in rolls]
    if len(groups) < len(throw.groups) or not any(map(_looks_at_several, throw.steps)):
        return None
    faces = {face for group in groups for face in rolls[group.member].weights}
    for clamp in (step for step in throw.steps if isinstance(step, Clamp)):
        faces |= {*map(clamp, faces)}
    steps, worth = _without_last_worths(_without_idle_overrun(throw.steps, faces), faces)
    counts = [group.count.value for group in groups if isinstance(group.count, core.Constant)]
    die, first = groups[0].member, steps[0] if steps else None
    is_capped = isinstance(first, Rethrow) and first.cap and not (first.extra or first.repeats)
    if not (is_capped and len(counts) == len(groups) == 1):
        verbs = _verbs(steps, die, len(groups), sum(counts), faces, rolls[die])
        return None if verbs is None else _pool(tuple(groups), verbs, worth)
    assert isinstance(first, Rethrow) and first.cap
    passed = rolls[die].where(lambda face: not first.pick.has(face))
    verbs = _verbs(steps[1:], die, 2, counts[0], faces, rolls[die])
    if verbs is None or first.overruns or first.less or first.pick.by_rank or not passed:
        return None
    dice, branches = (draw(passed.weights), die), []
    for number, weight in _passed_over(counts[0], first.cap, passed).items():
        sizes = map(core.Constant, (number, counts[0] - number))
        members = tuple(core.Members(*x, False) for x in zip(sizes, dice, strict=True))
        branches.append((_pool(members, verbs, worth), weight))
    return mixture(branches)


def _pool(
    groups: tuple[core.Members, ...], verbs: tuple[core.PoolStep, ...], readout: Summed
) -> Core:
    """The total after the verbs, where a first reroll of the m lowest of n dice is made simpler.

    It is a drop and m new dice. If at most the n - m highest are then kept, the drop is idle.
    """
    match groups, verbs:
        case [core.Members(core.Constant(n), die)], [core.Replace(_, _, int(m)), *later] if m <= n:
            if not later:
                fresh = _pool((core.Members(core.Constant(m), die, False),), (), readout)
                return core.Sum((_pool(groups, (Cut(False, False, m),), readout), fresh))
            if (
                isinstance(cut := later[0], Cut)
                and cut.keep
                and cut.highest
                and cut.amount <= n - m
            ):
                return _pool((core.Members(core.Constant(n + m), die, False),), verbs[1:], readout)
    if verbs:
        return core.Pool((core.Throw(groups, verbs),), readout)
    return core.Sum(
        tuple(core.Repeat(x.count, core.mapped(readout.worth, x.member)) for x in groups)
    )


def _looks_at_several(step: core.PoolStep) -> bool:
    is_capped = isinstance(step, Rethrow) and step.cap is not None
    return is_capped or (isinstance(step, Rethrow | Select) and step.pick.by_rank)


def _passed_over(count: int, cap: int, passed: Measure[int]) -> dict[int, int]:
    """The weight of each number of dice that a capped reroll looks at and leaves as they are.

    Every other die is new, or comes after the cap is reached, and so is a plain one. The number is
    negative binomial, unless the dice run out first.

    >>> _passed_over(3, 1, Measure({2: 1}, 2))
    {0: 4, 1: 2, 2: 1, 3: 1}
    """
    weights = {}
    for number in tracked(range(count + 1), WHAT):
        picked = min(cap, count - number)
        ways = comb(number + cap - 1, number) if picked == cap else comb(count, number)
        ways *= power(passed.mass, number) * power(passed.total - passed.mass, picked)
        if ways:
            weights[number] = ways * power(passed.total, count - number - picked)
    return weights


def _without_idle_overrun(
    steps: Sequence[core.PoolStep], faces: set[int]
) -> Sequence[core.PoolStep]:
    """A step after a first cut cannot overrun, if it picks only the face that the cut likes least.

    Where a kept die shows that face, so does each dropped one. Earlier dice go first, so the last
    die is not among them.
    """
    match steps:
        case [Select(Pick((), highest, lowest), keep), Rethrow(pick, overruns=True) as step, *rest]:
            worst = min(faces) if keep == bool(highest) else max(faces)
            if not (highest and lowest) and {*filter(pick.has, faces)} <= {worst}:
                return steps[0], replace(step, overruns=False), *rest
    return steps


def _without_last_worths(
    steps: Sequence[core.PoolStep], faces: set[int]
) -> tuple[list[core.PoolStep], Summed]:
    """The steps less those that only say what a die is worth in the end, and that worth.

    A mark changes no face, so it can wait until after any selection. A last clamp is a worth.
    """
    end = 1 + max((i for i, x in enumerate(steps) if not isinstance(x, Mark | Select)), default=-1)
    marks = [step for step in steps[end:] if isinstance(step, Mark)]
    earlier = [*steps[:end], *(step for step in steps[end:] if not isinstance(step, Mark))]
    shown = {face: face for face in faces}
    while earlier and isinstance(clamp := earlier[-1], Clamp):
        earlier.pop()
        shown = {face: shown.get(clamp(face), clamp(face)) for face in faces}
    scores: dict[Any, int] = {}
    for face, value in shown.items():
        credit = Credit(value)
        for mark in marks:
            credit = mark(value, credit)
        scores[face] = credit.worth
    is_plain = all(face == score for face, score in scores.items())
    return earlier, Summed(IDENTITY if is_plain else face_tables.scores(scores))


def _verbs(
    steps: Sequence[core.PoolStep],
    die: Core,
    groups: int,
    fewest: int,
    faces: set[int],
    fresh: Measure[int],
) -> tuple[core.PoolStep, ...] | None:
    """The pool's own verbs for these steps, on at least `fewest` dice, if there are any."""
    verbs: list[core.PoolStep] = []
    for position, step in enumerate(steps, 1):
        if isinstance(step, Select) and (cut := _cut(step, fewest)):
            verbs.append(cut)
            fewest = size_after(cut, fewest)
        elif isinstance(step, Rethrow) and (verb := _thrown(step, (die,) * groups, faces, fresh)):
            if isinstance(verb, core.Explode) and verb.is_endless and position < len(steps):
                return None
            verbs.append(verb)
        elif isinstance(step, Clamp):
            verbs.append(step)
        else:
            return None
    return tuple(verbs)


def _cut(step: Select, fewest: int) -> Cut | None:
    """A pick from both ends is no two cuts, since among equal dice both may pick the same one."""
    pick, amount = step.pick, step.pick.highest + step.pick.lowest
    if pick.spans or (pick.highest and pick.lowest) or (step.unless_all and amount >= fewest):
        return None
    return Cut(step.keep, bool(pick.highest), amount)


def _thrown(
    step: Rethrow, dice: tuple[Core, ...], faces: set[int], fresh: Measure[int]
) -> core.Replace | core.Explode | None:
    pick = step.pick
    if step.overruns or step.less or step.cap is not None:
        return None
    if pick.by_rank:
        is_plain = not (pick.spans or pick.highest or step.extra or step.repeats)
        return core.Replace(Match(on=frozenset(faces)), dice, pick.lowest) if is_plain else None
    on = Match(on=frozenset(filter(pick.has, faces)))
    if step.repeats and all(map(on, fresh.weights)):
        return None
    if step.extra:
        return core.Explode((on,) * len(dice), dice, None if step.repeats else 1, None)
    again = tuple(core.Loop(die, on, ZERO, IDENTITY, None) for die in dice)
    return core.Replace(on, again if step.repeats else dice, None)
