"""What a pool's count verbs do to the dice on the table, and the patterns that those show."""

from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import heapify, heappop, heappush
from itertools import groupby
from typing import Any, NamedTuple

from symdice._rules.outcomes import sort_key
from symdice._rules.simulate.dice import Thrower
from symdice._rules.syntax import nodes, recorded
from symdice._rules.syntax.nodes import Die
from symdice.errors import ProofError


class TableDie(NamedTuple):
    """One die on the table. Among equal dice, the least (extra, member) comes first."""

    extra: bool
    member: int
    value: Any
    die: Die | None


def kept_total(keep: nodes.Keep, values: Sequence[int]) -> int:
    """The total after the cuts, of dice that differ in nothing but their values."""
    for cut in keep.cuts:
        values = sorted(values, reverse=cut.highest)
        values = values[: cut.amount] if cut.keep else values[cut.amount :]
    return sum(map(keep.worth, values) if keep.worth else values)


def in_rising_order(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(sorted(values, key=sort_key))


def after_cut(table: Sequence[TableDie], cut: nodes.Cut) -> list[TableDie]:
    amount = cut.amount if cut.keep else max(len(table) - cut.amount, 0)
    sign = -1 if cut.highest == cut.keep else 1
    return sorted(table, key=lambda x: (sign * x.value, x.extra, x.member))[:amount]


def after_stage(
    table: Sequence[TableDie], verb: nodes.PoolStage, thrower: Thrower
) -> list[TableDie]:
    if isinstance(verb.stage, nodes.Clamp):
        return [shown._replace(value=verb.stage(shown.value)) for shown in table]
    if isinstance(verb.stage, nodes.Reroll):
        return _rerolled(table, verb.stage, verb.up_to, thrower)
    if verb.stage.kind == "explode":
        return _exploded(table, verb.stage, verb.up_to, thrower)
    return [_added_up(shown, verb.stage, thrower) for shown in table]


def _rerolled(
    table: Sequence[TableDie], stage: nodes.Reroll, up_to: int | None, thrower: Thrower
) -> list[TableDie]:
    after, used = [], 0
    for shown in sorted(table, key=lambda x: (sort_key(x.value), x.extra, x.member)):
        assert shown.die is not None
        value, times = shown.value, 0
        if value in stage.on and used != up_to:
            used += 1
            while value in stage.on and times != stage.times:
                value, times = thrower.face(shown.die), times + 1
        after.append(shown._replace(value=value))
    return after


def _explodes(shown: TableDie, stage: nodes.Explosion) -> bool:
    assert shown.die is not None
    return shown.value == shown.die.top if stage.on is None else shown.value in stage.on


def _exploded(
    table: Sequence[TableDie], stage: nodes.Explosion, up_to: int | None, thrower: Thrower
) -> list[TableDie]:
    """Each die waits its turn, with the number of explosions in a row that led to it.

    The dice already on the table go first, and then the new ones.
    """
    after, waiting = list(table), [((False, *shown[:2]), i, 0) for i, shown in enumerate(table)]
    heapify(waiting)
    while waiting and len(after) - len(table) != up_to:
        _, i, depth = heappop(waiting)
        if depth != stage.depth and _explodes(after[i], stage):
            die = after[i].die
            assert die is not None
            after.append(TableDie(True, after[i].member, thrower.face(die), die))
            heappush(waiting, ((True, *after[-1][:2]), len(after) - 1, depth + 1))
    return after


def _added_up(shown: TableDie, stage: nodes.Explosion, thrower: Thrower) -> TableDie:
    assert shown.die is not None
    last, total, depth = shown, shown.value, 0
    while depth != stage.depth and _explodes(last, stage):
        last, depth = shown._replace(value=thrower.face(shown.die)), depth + 1
        total += last.value - (stage.kind == "penetrate")
    return shown._replace(value=total)


def pattern(values: Sequence[Any], wanted: nodes.Pattern) -> int:
    counts = Counter(values)
    if wanted.verb == "largest_set":
        return max(counts.values(), default=0)
    if wanted.verb == "longest_run":
        runs = groupby(enumerate(sorted(counts)), key=lambda pair: pair[1] - pair[0])
        return max((len([*run]) for _, run in runs), default=0)
    return sum(count >= wanted.width for count in counts.values())


def by_rank(values: Sequence[int], weights: nodes.RankWeights) -> int:
    rising = sorted(values)
    from_below = zip(rising, weights.low, strict=False)
    from_above = zip(rising[::-1], (weights.high or ())[::-1], strict=False)
    return sum(value * weight for value, weight in (*from_below, *from_above))


def folded(hands: Sequence[Sequence[Any]], table: recorded.StepTable) -> Any:
    counts, state = [Counter(hand) for hand in hands], table.start
    for face in table.faces:
        state = table(state, face, tuple([count.pop(face, 0) for count in counts]))
    if missed := [face for count in counts for face in count]:
        raise ProofError(f"{missed[0]!r} came up, and the fold does not visit that face")
    return state
