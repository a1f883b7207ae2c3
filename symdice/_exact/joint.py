"""Several counts from one pool, taken together."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from operator import add
from typing import Any, NamedTuple

from symdice._exact import dice, operations
from symdice._exact.law import Law
from symdice._limits import afford
from symdice._rules import verbs
from symdice._rules.nodes import Counts, Die, Group, Repeat, Rule, Tallied
from symdice.errors import RuleError, UnsupportedError

Kinds = Sequence[frozenset[int]]
Table = dict[Counts, Any]


class Part(NamedTuple):
    """Counts start + t*direction, with `starts` weighing each start and t independent of it."""

    chance: Any
    starts: Table
    steps: Law


def counts_of(face: int, kinds: Kinds) -> Counts:
    return tuple(int(face in kind) for kind in kinds)


def direction(pool: Rule, kinds: Kinds) -> Counts:
    """What each exploding roll adds to the counts, which has to be the same for all."""
    found = {
        counts_of(face, kinds)
        for die in verbs.dice(pool)
        if isinstance(die, Die) and die.burst and die.separate and die.burst.depth is None
        for face in die.bursting & dice.throw(die).keys()
    } - {(0,) * len(kinds)}
    if len(found) > 1:
        raise UnsupportedError(
            "these counts grow without bound in more than one way, so only their marginals are "
            "exact; cap the explosions with depth=, or use .score(...) for a weighted sum"
        )
    return next(iter(found), (0,) * len(kinds))


def parts(pool: Rule, kinds: Kinds, law: Callable[[Rule], Law]) -> list[Part]:
    nothing = Part(1, {(0,) * len(kinds): 1}, Law(0))
    if isinstance(pool, Die):
        return [_die(pool, kinds, law)]
    if isinstance(pool, Group):
        out = [nothing]
        for member in pool.members:
            out = _both(out, parts(member, kinds, law))
        return out
    assert isinstance(pool, Repeat)
    if not (count := law(pool.count)).finite:
        raise UnsupportedError("a tally needs a bounded number of dice; cap it with minimum()")
    operations.check_count(count)
    each, current, out = parts(pool.member, kinds, law), [nothing], []
    _afford(each, count.last)
    for size in range(count.last + 1):
        current = _both(current, each) if size else current
        if chance := count.pmf(size):
            out += [part._replace(chance=part.chance * chance) for part in current]
    return out


def _afford(each: Sequence[Part], size: int) -> None:
    starts = {start for part in each for start in part.starts}
    grid, simplex = 1, 1
    for column in zip(*starts, strict=True):
        grid *= size * max(column) + 1
    for i in range(1, min(len(starts), 12)):
        simplex = simplex * (size + i) // i
    steps = min(grid, simplex) * len(starts) * size * len(each) ** min(size, 64)
    afford("tallying this pool", steps * (400 + size))


def _both(left: Sequence[Part], right: Sequence[Part]) -> list[Part]:
    pairs = sum(len(a.starts) for a in left) * sum(len(b.starts) for b in right)
    afford("tallying this pool", 2000 * pairs)
    return [
        Part(a.chance * b.chance, _convolve(a.starts, b.starts), operations.add([a.steps, b.steps]))
        for a in left
        for b in right
    ]


def _convolve(a: Table, b: Table) -> Table:
    out: Table = defaultdict(int)
    for y, other in b.items():
        for x, weight in a.items():
            out[tuple(map(add, x, y))] += weight * other
    return out


def _die(die: Die, kinds: Kinds, law: Callable[[Rule], Law]) -> Part:
    def tallied(table: Mapping[int, Any]) -> Table:
        out: Any = dice.relabel(table, lambda face: counts_of(face, kinds))
        return out

    if die.burst and not die.separate:
        faces = [0, *chain(*kinds)]
        return Part(
            1, tallied(operations.clamped_weights(law(die), min(faces) - 1, max(faces) + 1)), Law(0)
        )
    table = dice.throw(die)
    stay = tallied({f: w for f, w in table.items() if f not in die.bursting})
    go = tallied({f: w for f, w in table.items() if f in die.bursting})
    if die.burst and die.burst.depth is None:
        counted = {f: int(any(counts_of(f, kinds))) for f in die.bursting}
        return Part(1, stay, law(replace(die, worth=verbs.scores(counted))))
    out = tallied(table)
    depth = die.burst.depth or 0 if die.burst else 0
    for _ in range(depth):
        afford("tallying this pool", 1000 * len(out) * len(go) * depth)
        total, out = sum(out.values()), _convolve(out, go)
        for start, weight in stay.items():
            out[start] += weight * total
    return Part(1, out, Law(0))


def tallied_law(rule: Tallied, law: Callable[[Rule], Law]) -> Law:
    points, step = dict(rule.points), rule.direction
    rays = {start: (value, slope) for start, value, slope in rule.rays}
    fixed: dict[int, Fraction] = defaultdict(Fraction)
    branches: list[tuple[Law, Fraction]] = []
    for part in parts(rule.pool, rule.kinds, law):
        # Each start is followed until it meets a ray or runs out of listed counts.
        reach = 1 + max((max(c) for c in chain(points, rays)), default=0) if any(step) else 1
        seen: dict[tuple[int, int, int | None], int] = defaultdict(int)
        for counts, weight in part.starts.items():
            for t in range(reach):
                if counts in points:
                    seen[t, points[counts], None] += weight
                elif ray := _on_ray(counts, step, rays, t == 0):
                    seen[t, *ray] += weight
                    break
                counts = tuple(map(add, counts, step))
        unit = Fraction(part.chance, sum(part.starts.values()))
        for (t, value, slope), weight in seen.items():
            if not slope:
                chance = part.steps.pmf(t) if slope is None else part.steps.at_least(t)
                fixed[value] += unit * weight * chance
            elif rest := operations.between(part.steps, t, None):
                line = operations.add([operations.scale(rest[0], slope), Law(value - t * slope)])
                branches.append((line, unit * weight * rest[1]))
    if mass := sum(fixed.values()):
        branches.append((Law.of_weights(fixed), Fraction(mass)))
    if not branches:
        raise RuleError("this condition on the counts is impossible, so nothing is left")
    return operations.mix(branches)


def _on_ray(
    counts: Counts, step: Counts, rays: Mapping[Counts, tuple[int, int]], look_back: bool
) -> tuple[int, int] | None:
    """The value and slope at these counts, if they lie on a ray."""
    for back in range(max(counts) + 1 if look_back and any(step) else 1):
        if ray := rays.get(tuple(c - back * s for c, s in zip(counts, step, strict=True))):
            return ray[0] + back * ray[1], ray[1]
    return None
