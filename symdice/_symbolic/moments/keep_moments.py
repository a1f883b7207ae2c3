"""The moments of pools with symbols, above all of those that keep or drop dice.

If none is negative, the highest m dice add up to the sum over x >= 1 of min(m, the number of dice
that show x or more). So their mean needs only the means of capped counts, and any chain of cuts is
a difference of two such keeps. Higher moments, and means that this does not reach, condition on the
last die kept, as the chances do. A keep of one die has formulas of its own for every moment, and
`shortfall` has shorter ones for the mean and the variance of a keep from n like dice.

>>> (n @ d(2)).drop_lowest(1).mean()
Piecewise((3*n/2 - 1 - 1/2**n, n >= 1), (0, True))
"""

from dataclasses import replace
from functools import partial
from typing import Any

from sympy import Add, Expr, Max, Min, S

from symdice._algebra.expressions.binomials import binomial
from symdice._numeric.refusals import no_formula
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import IDENTITY
from symdice._rules.core.keeps import KeptSum, Ranks, as_kept_sum, size_after
from symdice._rules.syntax.nodes import Cut, Match
from symdice._rules.values import whole
from symdice._symbolic.bounds import count_bounds
from symdice._symbolic.builders import constant
from symdice._symbolic.context import FormulaContext, Term
from symdice._symbolic.moments import shortfall
from symdice._symbolic.moments.raw_moments import moment, moment_rule
from symdice._symbolic.moments.tail_sums import moment_from_chances, moment_with_geometric_tail
from symdice._symbolic.pmf import face_groups, keeps, patterns
from symdice._symbolic.questions import matched_interval
from symdice.errors import UnsupportedError


@moment_rule.register
def _of_pool(node: core.Pool, context: FormulaContext, order: int) -> Expr:
    if kept := as_kept_sum(node):
        return _of_kept_sum(context, kept, order)
    dice = patterns.as_pattern_pool(node)
    formula = patterns.moment(context, dice, order) if dice else None
    return moment_from_chances(context, node, order) if formula is None else formula


def _of_kept_sum(context: FormulaContext, pool: KeptSum, order: int) -> Expr:
    def query(context: FormulaContext, node: Core) -> Expr:
        return moment(context, node, order)

    if groups := keeps.single_keep_groups(context, pool):
        return context.when(
            Add(*(size for size, _ in groups)) >= 1,
            lambda inner: _of_single_keep(inner, pool, order),
        )
    if order > 1:
        return keeps.by_conditioning(context, pool, query)
    try:
        return _mean_of_pool(context, pool)
    except UnsupportedError:
        return keeps.by_conditioning(context, pool, query)


def _of_single_keep(context: FormulaContext, pool: KeptSum, order: int) -> Expr:
    """A moment of the one die kept from a pool that is not empty.

    Unlike dice go by their chances. Like dice that are bounded go by summation by parts, since the
    chance that the highest is at most x, or the lowest above x, is an n-th power.

    For dice with no upper bound, the lowest has a geometric tail if one die has. The highest has
    none, but follows from the lowest of each subset of j dice, by inclusion and exclusion.
    """
    groups = keeps.single_keep_groups(context, pool)
    assert groups
    (n, member), *others = groups
    if others:
        return moment_from_chances(context, pool.as_pool(), order)
    low, high = context.bounds(member)
    if low is not None and high is not None:
        highest = pool.cuts[0].highest

        def step(context: FormulaContext, x: Expr) -> Expr:
            each = context.at_most(member, x) if highest else context.at_least(member, x + 1)
            return ((x + 1) ** order - x**order).expand() * each**n

        total = context.where(high >= low).sum_over(low, high - 1, step)
        return high**order - total if highest else low**order + total
    if low is None:
        raise no_formula(
            pool.as_pool(), "the moments of the best of rolls that have no lower bound"
        )
    if not pool.cuts[0].highest:
        return moment_with_geometric_tail(context, _lowest_of(n, member), low, order)

    def term(context: FormulaContext, j: Expr) -> Expr:
        return (
            (-1) ** (j + 1)
            * binomial(n, j)
            * moment_with_geometric_tail(context, _lowest_of(j, member), low, order)
        )

    return context.sum_over(1, n, term)


def _lowest_of(count: Expr, member: Core) -> Core:
    group = core.Members(constant(count), member, False)
    return member if count == 1 else KeptSum((group,), (Cut(True, False, 1),), IDENTITY).as_pool()


def _mean_of_pool(context: FormulaContext, pool: KeptSum) -> Expr:
    """The mean after any cuts, from the means of single keeps.

    A drop leaves all the dice, less those that the same keep would take. A chain of cuts leaves a
    run of ranks, which is the highest above + size less the highest `above`.
    """

    def keeping(highest: bool, amount: Expr) -> Expr:
        cut = Cut(True, highest, whole(context.refined(amount), "a number of dice"))
        return (
            moment(context, context.normalized(replace(pool, cuts=(cut,)).as_pool()), 1)
            if cut.amount != 0
            else S.Zero
        )

    first, *later = pool.cuts
    if shortfall.applies(context, pool) and keeps.has_index_for_faces(
        pool.groups[0].member, pool.worth
    ):
        return shortfall.mean(context, pool, partial(moment, order=1))
    if not later and first.keep:
        return _mean_of_keep(context, pool)
    if not later:
        return moment(context, context.normalized(pool.uncut()), 1) - keeping(
            first.highest, S(first.amount)
        )
    if any(g.separate or not isinstance(g.count, core.Constant) for g in pool.groups):
        raise no_formula(pool.as_pool(), "a chain of keeps from a number of dice that is not fixed")
    ranks = Ranks(S.Zero, Add(*(count_bounds(g.count, context.valid).low for g in pool.groups)))
    for cut in pool.cuts:
        ranks = ranks.narrowed(cut, context.refined(size_after(cut, ranks.size)))
    return keeping(True, ranks.above + ranks.size) - keeping(True, ranks.above)


def _mean_of_keep(context: FormulaContext, pool: KeptSum) -> Expr:
    """The mean of a keep of m dice, by counting the kept dice that reach each face.

    Of the highest m, those that show x or more are min(m, all the dice that do). Each kept die is
    worth the lowest face, and 1 more for each higher face that it reaches. A keep of the lowest is
    the mirror image, which counts down from the highest face. `number` is the mean number kept.
    """
    (cut,), worth = pool.cuts, pool.worth
    sign = 1 if cut.highest else -1

    def kept(context: FormulaContext, match: Match) -> Expr:
        """The mean number of kept dice that match, for a match that the best dice meet first."""
        dice = replace(pool, worth=match).uncut()
        return moment(
            context, context.normalized(core.Combine("min", (dice, constant(cut.amount)))), 1
        )

    def reaching(context: FormulaContext, x: Expr) -> Expr:
        edge = whole(x, "a face")
        return kept(context, Match(low=edge) if cut.highest else Match(high=edge))

    if any(group.separate for group in pool.groups) or not all(
        isinstance(group.count, core.Constant) for group in pool.groups
    ):
        number = kept(context, Match())
    else:
        number = Min(
            Add(*(count_bounds(g.count, context.valid).low for g in pool.groups)), cut.amount
        )
    if worth != IDENTITY:
        return _by_jumps(context, worth, sign, number, reaching)
    lows, highs = zip(*(context.bounds(group.die) for group in pool.groups), strict=True)
    if None in lows + highs:
        return _mean_of_unbounded(context, pool)
    low, high = Min(*lows), Max(*highs)
    total = context.where(high >= low).sum_over(
        low + int(cut.highest), high - int(not cut.highest), reaching
    )
    return (low if cut.highest else high) * number + sign * total


def _by_jumps(context: FormulaContext, worth: Any, sign: int, number: Expr, reaching: Term) -> Expr:
    """The mean of a keep that counts or scores its dice, from runs of faces with one worth.

    The kept dice in a run are those that reach its near end, less those that get past its far end.
    `reaching` gives the mean number that reach a face, upwards if `sign` is 1 and else downwards.
    All `number` of them reach a near end that is open, and none gets past a far end that is.
    """
    if isinstance(worth, Match) and worth.on is None:
        runs = [(1, *matched_interval(worth))]
    else:
        runs = [(worth(x), S(x), S(x)) for x in face_groups.named_faces(worth)]

    def kept_in_run(context: FormulaContext, near: Expr | None, far: Expr | None) -> Expr:
        past = S.Zero if far is None else reaching(context, far + sign)
        return (number if near is None else reaching(context, near)) - past

    def worth_of_run(value: Expr, low: Expr | None, high: Expr | None) -> Expr:
        is_run = low is None or high is None or high >= low
        return value * context.when(is_run, lambda inner: kept_in_run(inner, *(low, high)[::sign]))

    return Add(*(worth_of_run(*run) for run in runs))


def _mean_of_unbounded(context: FormulaContext, pool: KeptSum) -> Expr:
    """The mean of a keep of unbounded dice, by inclusion and exclusion over their minima.

    For m >= 1, the highest m of n add up to the total of all n, plus a term for each subset of
    j > m dice: (-1)**(j - m) * C(j - 2, m - 1) times its lowest die. That die has a geometric tail.
    The lowest m are all n less the highest n - m.
    """
    (group, *others), (cut,) = pool.groups, pool.cuts
    low = context.bounds(group.member).low
    if others or group.separate or low is None or not isinstance(group.count, core.Constant):
        raise no_formula(pool.as_pool(), "the mean of a keep of unlike or unbounded dice")
    n, each = S(group.count.value), moment(context, group.member, 1)

    def highest(context: FormulaContext, m: Expr) -> Expr:
        def term(context: FormulaContext, j: Expr) -> Expr:
            lowest = moment_with_geometric_tail(context, _lowest_of(j, group.member), low, 1)
            return (-1) ** (j - m) * binomial(j - 2, m - 1) * binomial(n, j) * lowest

        return context.when(m >= 1, lambda inner: n * each + inner.sum_over(m + 1, n, term))

    return (
        highest(context, S(cut.amount))
        if cut.highest
        else n * each - highest(context, n - cut.amount)
    )
