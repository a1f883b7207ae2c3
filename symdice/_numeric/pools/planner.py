"""Choosing the algorithm for a pool. The choice rests on its shape, not on how it was written.

    a sum after keeps and drops alone
        of a bounded number of dice, of any values      ORDER_STATISTICS
        of any number of dice, with one kind of cut     MARKING
    any other sum
        with steps that depend on the order of throws   PIPELINE, unless `unordered` can say it
        that is finite until a last, endless explosion  LAST_THROWS
        of like dice that are kept and last rerolled    LAST_THROWS
        that ends with an unbounded number of dice      PIPELINE
    a sum weighted by rank, after keeps and drops alone
        of a bounded number of unbounded dice           RENEWAL
    anything else                                       CONDITIONING

Conditioning needs a bounded number of dice. Where only a keep gives it that, the pipeline runs the
steps as far as that keep, and hands over the dice that are left. Weights by rank look at only a few
dice from each end, so they bring such a keep of their own.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto

from symdice._numeric.refusals import no_formula, without_symbols
from symdice._rules.core import constructs as core
from symdice._rules.core.functions import IDENTITY, Indicators, Summed
from symdice._rules.core.keeps import KeptSum, as_kept_sum
from symdice._rules.core.ranks import ends_of, split_last_cuts
from symdice._rules.syntax.modifiers import Pick, Select
from symdice._rules.syntax.nodes import Cut, Hands, RankWeights
from symdice.errors import UnsupportedError


class Method(Enum):
    """Each is the module of that name."""

    ORDER_STATISTICS = auto()
    MARKING = auto()
    PIPELINE = auto()
    LAST_THROWS = auto()
    RENEWAL = auto()
    CONDITIONING = auto()


def method_for(
    pool: core.Pool, has_bounded_counts: bool, is_bounded: Callable[[core.Core], bool]
) -> Method:
    """The algorithm for a pool, given whether its numbers of members are bounded.

    `is_bounded` tells the same of the values of a die with no symbols.
    """
    throw, readout = pool.throws[0], pool.readout
    if isinstance(readout, RankWeights) and has_bounded_counts and not pool.symbols:
        dice = plain_dice(throw)
        if dice and not all(is_bounded(group.member) for group in dice.groups):
            return Method.RENEWAL
    if not isinstance(throw, core.Throw) or not isinstance(readout, Summed):
        return Method.CONDITIONING
    if has_ordered_steps(throw):
        return Method.PIPELINE
    if kept := as_kept_sum(pool):
        if has_bounded_counts and not any(group.separate for group in kept.groups):
            return Method.ORDER_STATISTICS
        if pool.symbols:
            if _starts_unbounded(throw, has_bounded_counts):
                raise no_formula(pool)
            return Method.CONDITIONING
        if single_cut(kept.cuts):
            return Method.MARKING
        is_unbounded = _starts_unbounded(throw, has_bounded_counts)
        return Method.PIPELINE if is_unbounded else Method.CONDITIONING
    ends_endless = bool(throw.steps) and _is_endless(throw.steps[-1])
    earlier = throw.steps[:-1] if ends_endless else throw.steps
    if _last_keep_needed(throw, earlier, has_bounded_counts) is not None:
        is_last = ends_endless or _is_kept_and_rerolled(pool, throw)
        return Method.LAST_THROWS if is_last else Method.CONDITIONING
    return Method.CONDITIONING if isinstance(readout.worth, Indicators) else Method.PIPELINE


def _is_kept_and_rerolled(pool: core.Pool, throw: core.Throw) -> bool:
    match throw.groups, throw.steps[-2:], pool.readout:
        case [core.Members()], [Cut(), core.Replace(up_to=None)], Summed(zero=0):
            return not pool.symbols
    return False


def plain_dice(throw: core.Throw | Hands) -> KeptSum | None:
    """The view of dice that bring no others, and are at most kept or dropped."""
    if not isinstance(throw, core.Throw):
        return None
    uncut, cuts = split_last_cuts(throw)
    groups = tuple(x for x in throw.groups if isinstance(x, core.Members) and not x.separate)
    return None if uncut.steps or groups != throw.groups else KeptSum(groups, cuts, IDENTITY)


def for_a_sum(
    throw: core.Throw, readout: RankWeights | Summed, has_bounded_counts: bool
) -> tuple[core.Throw, tuple[Cut, ...]]:
    """A throw of a bounded number of dice, and cuts after it, that give the same sum.

    Last cuts only move the weights to other ranks, which is cheaper than making them.
    """
    uncut, cuts = split_last_cuts(throw)
    if _last_keep_needed(uncut, uncut.steps, has_bounded_counts) is not None:
        return uncut, tuple(map(without_symbols, cuts))
    is_bounded = _last_keep_needed(throw, throw.steps, has_bounded_counts) is not None
    if is_bounded or isinstance(readout, Summed):
        return throw, ()
    lowest, highest = map(len, ends_of(readout))
    both_ends = Select(Pick((), highest=highest, lowest=lowest), keep=True)
    return core.Throw(throw.groups, (*throw.steps, both_ends)), ()


def has_ordered_steps(throw: core.Throw | Hands) -> bool:
    steps = throw.steps if isinstance(throw, core.Throw) else ()
    return any(isinstance(step, core.OrderedStep) for step in steps)


def single_cut(cuts: Sequence[Cut]) -> Cut | None:
    """The one cut that does what all of these do, if they are of one kind."""
    first = cuts[0]
    if any((cut.keep, cut.highest) != (first.keep, first.highest) for cut in cuts):
        return None
    return Cut(first.keep, first.highest, (min if first.keep else sum)(cut.amount for cut in cuts))


def unbounded_steps(throw: core.Throw, has_bounded_counts: bool) -> int:
    """How many steps it takes to leave a bounded number of dice for good, or a refusal."""
    needed = _last_keep_needed(throw, throw.steps, has_bounded_counts)
    if needed is None and not _starts_unbounded(throw, has_bounded_counts):
        needed = 0  # conditioning refuses the endless explosion, unless no die is left for it
    if needed is None or any(isinstance(x, core.Extend) and x.is_endless for x in throw.steps):
        raise endless_dice() if has_bounded_counts else _unbounded_count()
    return needed


def endless_dice() -> UnsupportedError:
    return UnsupportedError(
        "these dice explode without end, so only their total, count, score or tally is exact; "
        "cap the extra dice with depth= or up_to="
    )


def _unbounded_count() -> UnsupportedError:
    return UnsupportedError(
        "the number of these dice is unbounded, so only their total, count, score or tally is "
        "exact; cap it with depth= or minimum(), or keep some of the dice"
    )


def _last_keep_needed(
    throw: core.Throw, steps: Sequence[core.PoolStep], has_bounded_counts: bool
) -> int | None:
    """The number of steps up to the keep that last bounds the dice: 0 if they always are bounded,
    and None if they end unbounded.
    """
    needed = None if _starts_unbounded(throw, has_bounded_counts) else 0
    for done, step in enumerate(steps, 1):
        if isinstance(step, core.Explode) and step.is_endless:
            needed = None
        elif needed is None and isinstance(step, Cut | Select) and step.keep:
            needed = done
    return needed


def _starts_unbounded(throw: core.Throw, has_bounded_counts: bool) -> bool:
    loops = (group.explosion for group in throw.groups if isinstance(group, core.Members))
    return not has_bounded_counts or any(loop and loop.depth is None for loop in loops)


def _is_endless(step: core.PoolStep) -> bool:
    return isinstance(step, core.Explode | core.Extend) and step.is_endless
