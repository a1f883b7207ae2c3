"""The verbs that give each face of a die a worth: `count`, and `score` by mapping or function."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from symdice._api.callbacks import unbounded
from symdice._api.callbacks.calling import on_each
from symdice._api.callbacks.sources import unbounded_span
from symdice._api.construction.lint import warn_if_no_face_matches
from symdice._limits.deadline import tracked_batches
from symdice._limits.sizes import require
from symdice._numeric.faces import scored_values
from symdice._numeric.refusals import Unbounded
from symdice._rules import values
from symdice._rules.building import arithmetic, dice_verbs, face_tables
from symdice._rules.core.keeps import kept_ranks
from symdice._rules.outcomes import Outcome, in_table_order, is_short_integer, outcome
from symdice._rules.syntax import nodes, pools
from symdice._rules.syntax.nodes import Const, Die, Keep, Match, Repeat, Rule
from symdice.errors import RuleError, UnsupportedError


def counted(rule: Rule, wanted: Match) -> Rule:
    """The number of dice that show a wanted face."""
    result = dice_verbs.with_stage(rule, "count", wanted)
    warn_if_no_face_matches(rule, wanted, "count", "a comparison, as in P(X >= 7) or P(X.eq(7))")
    return result


def scored(rule: Rule, worth: Mapping[Any, int] | Callable[..., int]) -> Rule:
    """The sum of what the dice are worth."""
    try:
        scores = face_scores(rule, worth, "score")
    except Unbounded:
        return _scored_without_bound(rule, worth)
    result = dice_verbs.with_stage(rule, "score", face_tables.scores(scores))
    if isinstance(worth, Mapping):
        scoring = Match(on=frozenset(face for face, score in scores.items() if score))
        warn_if_no_face_matches(
            rule, scoring, "score", "X.then(lambda total: scores.get(total, 0))"
        )
    return result


def _scored_without_bound(rule: Rule, worth: Any) -> Rule:
    """The score of dice that compound or penetrate, by a function that settles down.

    Each die is followed on its own. That cannot be done after a keep of several. There the function
    must become a constant, which is taken off every face and added back for each die kept.
    """
    dice_verbs.with_stage(
        rule, "score", face_tables.scores({})
    )  # refuses what has no dice to score

    def each(die: Die) -> Rule:
        return (
            _number_for(die, worth)
            if unbounded_span(die) and not die.separate
            else scored(die, worth)
        )

    if not isinstance(rule, Keep | nodes.PoolStage):
        return pools.map_dice(rule, "score", each)
    first = rule.pool
    if isinstance(rule, Keep) and isinstance(first, Repeat | nodes.Group):
        dice, count = pools.members(first), getattr(first, "count", Const(len(first.children)))
        if isinstance(count, Const) and not any(map(pools.is_separate, dice)):
            size = kept_ranks(rule.cuts, count.value).size
            if size == 1:
                return _number_for(rule, worth)
            if (settled := _settled_scores(dice, worth)) and isinstance(size, int):
                kept = dice_verbs.with_stage(rule, "score", face_tables.scores(settled[0]))
                return arithmetic.added(kept, Const(size * settled[1]))
    raise UnsupportedError(
        "these dice have no bound, and a function can score them after a keep only if one die is "
        "kept, or a fixed number is and it becomes a constant. Score them before the keep if "
        "higher dice are worth no less, or cap them with depth="
    )


def _number_for(rule: Rule, worth: Callable[..., int]) -> nodes.ByCases:
    result = unbounded.then(rule, worth)
    for case in result.cases:
        is_plain = isinstance(case.base, Const) and not (case.member or result.extras)
        values.integer(case.base.fields[0] if is_plain else "a roll", "a score")
    return result


def _settled_scores(
    dice: Iterable[Rule], worth: Callable[..., int]
) -> tuple[dict[Outcome, int], int] | None:
    """What the faces are worth above the constant that the function becomes, and that constant."""
    table, far = dict[Outcome, int](), set[int]()
    for die in dice:
        if not unbounded_span(die):
            table |= face_scores(die, worth, "score")
            continue
        for case in _number_for(die, worth).cases:
            span, value = case.cell.interval(0), case.base.fields[0]
            if not span.is_finite:
                if case.number:
                    return None
                far.add(value)
                continue
            require("parts", span.high - span.low, "scoring this many faces")
            faces = (x for x in range(span.low, span.high + 1) if case.cell.holds([x]))
            table |= {x: value + (case.number([x]) if case.number else 0) for x in faces}
    if len(far) != 1:
        return None
    (constant,) = far
    return {face: value - constant for face, value in table.items()}, constant


def face_scores(rule: Rule, worth: Any, verb: str) -> dict[Outcome, int]:
    """What each face is worth, by a mapping or by a function that is asked about every face."""
    if isinstance(worth, Mapping):
        read_face: Any = values.integer if pools.named_face(rule) is None else outcome
        table = {read_face(face, "a face"): value for face, value in worth.items()}
    elif callable(worth):
        results_for, table = on_each(worth, pools.named_face(rule)), {}
        for faces in tracked_batches(
            in_table_order(scored_values(rule, verb)), "scoring each face"
        ):
            table.update(zip(faces, results_for(faces), strict=True))
    else:
        raise RuleError(f"{verb} takes a mapping or a function, not {values.shown(worth)}")
    return {x: _score(x, value) for x, value in table.items()}


def _score(face: Outcome, value: Any) -> int:
    if is_short_integer(value):
        return value
    return values.integer(value, f"the score of {values.shown(face)}")
