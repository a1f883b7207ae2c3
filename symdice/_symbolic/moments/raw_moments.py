"""Raw moments, read from the construct itself, so that a million like dice cost no more than one.

They are held as the first terms of the moment generating function M(t), the mean of exp(t*X).
Independent sums multiply it, a random sum is M_count(log M_member), and a loop solves its usual
equation. Coefficients are fractions, or expressions where there are symbols.

A construct with symbols whose series does not follow from those of its parts goes to `moment_rule`,
which `operations` and `keep_moments` extend.

>>> from symdice._rules.syntax.nodes import Sides
>>> moments(core.Repeat(core.Constant(n), core.Draw(Sides(6))), 1)
[1, 7*n/2]
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial, reduce, singledispatch
from math import factorial
from operator import mul
from typing import Any, assert_never

from sympy import Add, Expr, S
from sympy.polys.fields import FracElement

from symdice._algebra.inequalities.regions import Region
from symdice._algebra.integers import common_multiple
from symdice._algebra.markov.absorption import reward_moments
from symdice._algebra.measure import Measure, in_lowest_terms, weight_expression
from symdice._algebra.polynomials import polarization
from symdice._algebra.polynomials.expansion import cancelled
from symdice._algebra.rationals import fraction, ratio, rational
from symdice._algebra.series.truncated import TruncatedSeries
from symdice._limits.deadline import poll, refuse_if_hopeless, tracked
from symdice._limits.sizes import require_room
from symdice._numeric.evaluate import (
    branch_shares,
    dice_to_read,
    gains_by_censoring,
    joint_counts,
    law,
    measure,
    moment_chain,
    passage_increment,
    pool_method,
    pools_by_size,
    summands,
    support,
    unrolled,
)
from symdice._numeric.far_steps import is_far_passage
from symdice._numeric.finite import rounds
from symdice._numeric.joint.cells import Summand
from symdice._numeric.markov import first_passage as numeric_passage
from symdice._numeric.pools import weighted_ranks
from symdice._numeric.pools.planner import Method, has_ordered_steps
from symdice._numeric.pools.rank_moments import rank_moments
from symdice._numeric.refusals import no_formula, not_numeric
from symdice._numeric.sparse import is_tabulated
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core, is_single_face
from symdice._rules.core.functions import IDENTITY, Affine
from symdice._rules.core.keeps import KeptSum, as_kept_sum
from symdice._rules.core.loop import solve_loop
from symdice._rules.core.lower import linear_score
from symdice._rules.core.ranks import as_keeps
from symdice._rules.syntax.count_formulas import CountFormula, polynomial_of, with_slopes
from symdice._rules.syntax.nodes import Match, RankWeights
from symdice._rules.syntax.recorded import CountPieces, Counts
from symdice._rules.visitors import memoized_visitor
from symdice._symbolic.context import FormulaContext, is_count_score
from symdice._symbolic.markov import first_passage, transients
from symdice._symbolic.moments import count_moments, large_dice, shortfall
from symdice._symbolic.moments.tail_sums import moment_from_chances
from symdice._symbolic.pgf.mixtures import check_dice_count, finite_chances, symbolic_chain
from symdice._symbolic.pmf import deals, loops
from symdice._symbolic.pmf.batches import has_fixed_size
from symdice._symbolic.simplify.candidates import simplified
from symdice._symbolic.simplify.tidy import is_rational_function
from symdice._symbolic.weight_symbols import with_weight_values
from symdice.errors import RuleError, UnsupportedError

_WHAT = "working out a moment"
_ANYWHERE = Region()
_SIDES = "a formula in the number of sides"


def moments(node: Core, order: int, valid: Region = _ANYWHERE) -> list[Expr]:
    """The raw moments of orders 0 to `order`, where the symbols are `valid`."""
    # One product of series takes order**2 steps, on fractions that grow with the order.
    refuse_if_hopeless(order * order * (8 + order // 60), "a moment of this order")
    raw = _series(node, order, valid).derivatives()
    return [with_weight_values(m) if isinstance(m, Expr) else rational(m) for m in raw]


def moment(context: FormulaContext, node: Core, order: int) -> Expr:
    return moments(node, max(order, 1), context.valid)[order]


def variance(context: FormulaContext, node: Core) -> Expr:
    """From the raw moments. But a keep from n dice has a form of its own, also within a sum."""
    terms = node.terms if isinstance(node, core.Sum) else (node,)
    pools = (as_kept_sum(term) for term in terms if isinstance(term, core.Pool))
    if keep := next((x for x in pools if x and shortfall.applies(context, x)), None):
        if terms[1:]:
            return Add(*(variance(context, term) for term in terms))
        with suppress(UnsupportedError):
            return shortfall.variance(context, keep, partial(moment, order=1))
    _, mean, square = moments(node, 2, context.valid)
    if is_count_score(node):
        return covariance(context, square, mean, mean)
    return square - simplified(mean, context.valid) ** 2


def covariance(context: FormulaContext, product: Expr, first: Expr, second: Expr) -> Expr:
    """From the mean of a product and those of its factors, cancelled in each of their cases."""

    def difference(_: FormulaContext, means: Sequence[Expr]) -> Expr:
        value = means[0] - means[1] * means[2]
        return cancelled(value) if is_rational_function(value) else value

    means = [simplified(mean, context.valid) for mean in (product, first, second)]
    return context.split_cases(means, difference)


def partial_moment(context: FormulaContext, node: Core, match: Match, order: int) -> Expr:
    """The sum of x**order * P(X = x) over the outcomes that match."""
    return loops.partial_expectation(
        context, node, match, lambda x: x**order, lambda inner: moment(inner, node, order)
    )


@singledispatch
def moment_rule(node: Core, context: FormulaContext, order: int) -> Expr:
    """One raw moment of a construct with symbols. By default, a sum over its outcomes."""
    return moment_from_chances(context, node, order)


def _series(node: Core, order: int, valid: Region) -> TruncatedSeries:
    """With symbols only in weights the region does not matter, so one result serves for all."""
    return _moment_series(node, order, _ANYWHERE if core.has_fixed_outcomes(node) else valid)


@memoized_visitor
def _moment_series(node: Core, order: int, valid: Region) -> TruncatedSeries:
    """M(t) up to t**order. A case that does not return falls through to `_from_distribution`."""
    if node.non_integer is not None:
        raise not_numeric(node)
    if node.symbols and not isinstance(node, core.Sum) and transients.open_run(node):
        powers = (transients.mean_of(node, partial(pow, exp=r)) for r in range(1, order + 1))
        return TruncatedSeries.of_derivatives([S.One, *powers])
    is_symbolic_score = is_count_score(node) and node.symbols
    if (core.needs_table(node) or core.is_state(node)) and not is_symbolic_score:
        return _as_expressions(
            _of_measure(measure(FormulaContext(valid).as_weighted_die(node)), order)
        )
    match node:
        case core.Constant(value):
            return TruncatedSeries.exponential(value, order)
        case core.Sum(terms):
            each = (_series(term, order, valid).raised(c) for term, c in Counter(terms).items())
            return reduce(mul, each) if terms else TruncatedSeries.exponential(0, order)
        case core.Repeat(count, member):
            if isinstance(count, core.Constant):
                return _series(member, order, valid).raised(count.value)
            check_dice_count(count)
            return (
                _series(member, order, valid)
                .log()
                .substituted_into(_series(count, order, valid).coefficients)
            )
        case core.Map(function, source):
            if isinstance(function, Affine):
                return _transformed(_series(source, order, valid), function)
            if polynomial_of(function):
                return _of_polynomial(node, order, valid)
            if isinstance(function, CountPieces) and not node.symbols:
                # A piecewise linear score of a tally is a signed mixture of independent sums.
                shares = Measure.of(dict(enumerate(x.chance for x in summands(node))))
                rows = [_of_summand(summands(node)[i], order) for i in shares.weights]
                return _mixed(rows, [*shares.weights.values()], shares.total)
        case core.Combine(op, operands):
            if op == "*":  # E[(XY)**r] = E[X**r] * E[Y**r], and a coefficient is a moment over r!
                left, right = (_series(operand, order, valid).coefficients for operand in operands)
                return TruncatedSeries(factorial(r) * left[r] * right[r] for r in range(order + 1))
        case core.Bind(source, branches) if not source.symbols:
            if branches.relabels:
                return _as_expressions(_of_measure(measure(node), order))
            reached = branch_shares(node)
            rows = [_series(branch, order, valid) for branch in tracked(reached.weights, _WHAT)]
            return _mixed(rows, [*reached.weights.values()], reached.total)
        case core.Bind(source, branches):
            following = dict(branches)
            weights = {v: weight for v, weight in _table(source, valid).items() if v in following}
            rows = [_series(following[v], order, valid) for v in tracked(weights, _WHAT)]
            return _mixed(rows, [*weights.values()], 1)
        case core.Draw() | core.Loop():
            if large_dice.is_large(node):
                return TruncatedSeries.of_derivatives(_of_large_die(node, order))
            if isinstance(node, core.Loop) and not core.has_fixed_outcomes(node):
                return _of_loop(FormulaContext(valid), node, order)
            if (
                isinstance(node, core.Loop)
                and not is_single_face(node)
                and _has_finite_rounds(node)
            ):
                stop, go, last = (_of_measure(x, order) for x in rounds(node, measure(node.round)))
                return _as_expressions(solve_loop(stop, go, last, node.depth))
        case core.Pool(_, RankWeights() as by_rank) if order == 1:
            if node.symbols or pool_method(node) is Method.RENEWAL:
                return _series(FormulaContext(valid).normalized(as_keeps(node)), order, valid)
            (dice,), cuts = dice_to_read(node)
            return TruncatedSeries([Fraction(1), weighted_ranks.mean_of(dice, by_rank, cuts)])
        case core.Pool():
            if not core.has_fixed_outcomes(node) and (deal := deals.as_summed_deal(node)):
                return _of_batches(deal.as_score(), order, valid)
            if (rewritten := _unrolled(node)) is not node:
                return _series(rewritten, order, valid)
            if not (kept := as_kept_sum(node)):
                if core.has_fixed_outcomes(node):
                    return _as_expressions(_of_measure(measure(node), order))
            elif order <= 2 and not node.symbols and _has_one_tail(node, kept):
                # The law of such a keep is long. `rank_moments` avoids it, for two orders.
                pools = list(pools_by_size(kept))
                rows = [
                    TruncatedSeries.of_derivatives(rank_moments(groups, ranks, order))
                    for groups, ranks, _ in pools
                ]
                return _mixed(rows, sizes := [weight for _, _, weight in pools], sum(sizes))
        case core.Passage() if is_far_passage(node):
            pass
        case core.Passage(_, total) if not node.symbols:
            return numeric_passage.moment_series(passage_increment(node), total, order)
        case core.Passage() if not core.has_fixed_outcomes(node):
            return _of_passage(FormulaContext(valid), node, order)
        case core.Run() | core.Passage():
            chain = moment_chain(node) if isinstance(node, core.Run) else symbolic_chain(node)
            denominator, *sums = reward_moments(*chain, order)
            return TruncatedSeries.of_derivatives(
                [Fraction(1), *(_quotient(x, denominator) for x in sums)]
            )
        case core.Condition() | core.SkipFreeRun() | core.PiecewiseLinear():
            pass
        case _:
            assert_never(node)
    return _from_distribution(node, order, valid)


def _table(source: Core, valid: Region) -> dict[Any, Expr]:
    return (
        finite_chances(source)
        if core.has_fixed_outcomes(source)
        else FormulaContext(valid).table(source)
    )


def _from_distribution(node: Core, order: int, valid: Region) -> TruncatedSeries:
    """For a construct whose moments do not follow from those of its parts."""
    is_listed = not node.symbols and is_tabulated(node)
    if is_listed or (is_single_face(node) and core.has_fixed_outcomes(node)):
        return _as_expressions(_of_measure(measure(node), order))
    if not node.symbols:
        return reduce(
            mul,
            (
                TruncatedSeries.of_derivatives(row).raised(e)
                for row, e in law(node).factor_moments(order)
            ),
        )
    # The symbols' declared bounds, which `_series` may have dropped with the region, come back.
    context = FormulaContext(valid).with_rows(*Region.of(node.symbols).rows)
    with suppress(UnsupportedError):
        if ranked := _of_ranked_dice(node, order):
            return TruncatedSeries.of_derivatives(ranked)
        # Every moment of a comparison is its one chance, which is shorter than its measure.
        is_comparison = isinstance(node, core.Combine) and node.op in core.COMPARISONS
        if core.has_fixed_outcomes(node) and not is_comparison:
            return _as_expressions(_of_measure(measure(node), order))
    each = (moment_rule(node, context, r) for r in range(1, order + 1))
    return TruncatedSeries.of_derivatives([S.One, *each])


def _of_batches(score: core.Map, order: int, valid: Region) -> TruncatedSeries:
    context = FormulaContext(valid).with_rows(*Region.of(score.symbols).rows)
    each = (count_moments.moment(context, score, r) for r in range(1, order + 1))
    return TruncatedSeries.of_derivatives([S.One, *each])


def _of_polynomial(node: core.Map, order: int, valid: Region) -> TruncatedSeries:
    """A polynomial score of a tally, by polarization from the moments of its linear scores.

    Batches give the shorter formulas, but for a rolled size, which they sum over. Conditions on
    bounded counts take a table of those, which then gives all the moments at once.
    """
    function, source = node.function, node.source
    assert isinstance(function, CountFormula) and function.polynomial
    if node.symbols and function.rules_out:
        return _of_batches(node, order, valid)
    if node.symbols and has_fixed_size(source):
        with suppress(UnsupportedError):
            return _of_batches(node, order, valid)
    if function.rules_out and not joint_counts(source, function.width).directions():
        return _of_measure(measure(node), order)

    @cache
    def linear(slopes: Counts) -> Core:
        if function.rules_out:
            return core.Map(CountPieces(with_slopes(function, 0, slopes)), source)
        return FormulaContext(valid).normalized(linear_score(source, slopes))

    def mean(r: int) -> Any:
        terms = polarization.raised(count_moments.terms_of(polynomial), r, function.width)
        value = polarization.polynomial_mean(terms, lambda x, top: moments(linear(x), top, valid))
        return value if node.symbols else fraction(value)

    polynomial = function.polynomial
    return TruncatedSeries.of_derivatives(map(mean, range(order + 1)))


def _of_large_die(die: Core, order: int) -> Sequence[Any]:
    if not die.symbols:
        return large_dice.numeric_moments(die, order)
    return _for_all_sides(die, large_dice.sides_of(die), large_dice.general_moments(die, order))


def _of_ranked_dice(node: Core, order: int) -> list[Expr] | None:
    """Keeps, maxima and minima of a fixed number of dice that all have s sides.

    Unless one die is kept, the moments are found at several numbers of sides and interpolated.
    """
    if not (ranked := large_dice.as_ranked_dice(node)):
        return None
    if single_keep := large_dice.single_keep_moments(ranked, order):
        return single_keep
    if not (counts := large_dice.sample_sides(node, ranked, order)):
        raise no_formula(node)
    samples = {s: moments(large_dice.with_sides(node, s), order) for s in tracked(counts, _SIDES)}
    general = large_dice.interpolated_moments(ranked, samples)
    return _for_all_sides(node, large_dice.sides_of(ranked.dice[0]), general)


def _for_all_sides(node: Core, sides: Expr, general: list[Expr]) -> list[Expr]:
    """Add the cases, with few sides, in which the general formulas do not hold."""
    exact = {}
    for count in tracked(large_dice.special_sides(node), _SIDES):
        with suppress(RuleError):  # there is no such die
            exact[count] = moments(large_dice.with_sides(node, count), len(general) - 1)
    return large_dice.with_special_cases(general, exact, sides)


def _of_loop(context: FormulaContext, loop: core.Loop, order: int) -> TruncatedSeries:
    """The usual equation, from the moments of the rounds that repeat."""
    again, repeated = loop.again, loop.repeated
    if not (isinstance(again, Match) and isinstance(repeated, Affine) and loop.final == IDENTITY):
        raise no_formula(loop)
    loops.require_an_end(context, loop)

    whole = _series(loop.round, order, context.valid)
    repeating = TruncatedSeries.of_derivatives(
        [
            context.chance_of_match(loop.round, again),
            *(partial_moment(context, loop.round, again, r) for r in range(1, order + 1)),
        ]
    )
    go = _transformed(repeating, repeated)
    return solve_loop(whole - repeating, go, whole, loop.depth)


def _transformed(series: TruncatedSeries, function: Affine) -> TruncatedSeries:
    scaled = TruncatedSeries(function.scale**r * c for r, c in enumerate(series.coefficients))
    return scaled * TruncatedSeries.exponential(function.offset, len(series.coefficients) - 1)


def _of_passage(context: FormulaContext, node: core.Passage, order: int) -> TruncatedSeries:
    """The number N of rolls to a total, which is 0 unless the total is at least 1.

    If N is no pool of waits, its raw moments follow from the means of C(N + i - 1, i).
    """

    def usual(context: FormulaContext, r: int) -> Expr:
        if pool := first_passage.as_pool(context, node):
            return moment(context, pool, r)
        rising = [S.One, *(first_passage.rising_moment(context, node, i) for i in range(1, r + 1))]
        return numeric_passage.from_rising(rising).derivatives()[r]

    each = (context.when(node.total >= 1, partial(usual, r=r)) for r in range(1, order + 1))
    return TruncatedSeries.of_derivatives([S.One, *each])


def _quotient(top: Any, bottom: Any) -> Any:
    if isinstance(bottom, int):
        return ratio(top, bottom)
    return in_lowest_terms(Measure({0: top}, bottom)).chances()[0] if top else S.Zero


def _of_summand(summand: Summand, order: int) -> TruncatedSeries:
    """The series of one summand: that of its law, times a geometric loop for each two-way walk.

    A walk that steps both ways has no `Law`, but it has moments like any other loop.
    """
    factors = summand.law.factor_moments(order)
    series = reduce(mul, (TruncatedSeries.of_derivatives(row).raised(e) for row, e in factors))
    for steps, copies in summand.two_way:
        go = _of_measure(steps, order)
        series *= go.geometric().scaled(1 - go.coefficients[0]).raised(copies)
    return series


def _has_finite_rounds(loop: core.Loop) -> bool:
    """Whether to try the round as a measure. With symbolic weights there is no other way."""
    listed = loop.symbols or is_single_face(loop.round) or core.needs_table(loop.round)
    return bool(listed) or None not in support(loop.round)


def _unrolled(pool: core.Pool) -> Core:
    """The pool in other constructs, if its algorithm rewrites it, and otherwise the pool itself."""
    return (
        unrolled(pool)
        if core.has_fixed_outcomes(pool) or has_ordered_steps(pool.throws[0])
        else pool
    )


def _has_one_tail(pool: core.Pool, kept: KeptSum) -> bool:
    """Whether this keeps from a bounded number of dice, which are unbounded on one side only."""
    if not gains_by_censoring(pool):  # which is so of just the keeps from unbounded dice
        return False
    laws = [law(group.member) for group in kept.groups]
    return not (any(each.upper for each in laws) and any(each.lower for each in laws))


def _of_measure(part: Measure[int], order: int) -> TruncatedSeries:
    """The power sums are taken over the weights, and only then divided by the total."""
    row, sums = dict(part.weights), {0: part.mass}
    require_room(_WHAT, bits=order * (int(max(map(abs, row), default=0)).bit_length() - 1))
    for r in range(1, order + 1):
        poll(_WHAT)
        row = {outcome: outcome * weight for outcome, weight in row.items()}
        sums[r] = sum(row.values(), part.total * 0)
    if isinstance(part.total, int):
        return TruncatedSeries.of_derivatives([ratio(total, part.total) for total in sums.values()])
    total = part.total.ring.to_field()(part.total)
    return TruncatedSeries.of_derivatives(
        [power_sum / total for power_sum in tracked(sums.values(), _WHAT)]
    )


def _as_expressions(series: TruncatedSeries) -> TruncatedSeries:
    return TruncatedSeries(
        weight_expression(c.numer) / weight_expression(c.denom) if isinstance(c, FracElement) else c
        for c in series.coefficients
    )


def _mixed(rows: Sequence[TruncatedSeries], weights: Sequence[Any], total: int) -> TruncatedSeries:
    """The weighted mean. Fractions go over one denominator, and so take one gcd and not many."""
    columns = list(zip(*(row.coefficients for row in rows), strict=True))
    if any(isinstance(x, Expr) for column in (weights, *columns) for x in column):
        scaled = [
            row.scaled(S(w) / total).coefficients for row, w in zip(rows, weights, strict=True)
        ]
        return TruncatedSeries(
            [S.One, *(Add(*column) for column in [*zip(*scaled, strict=True)][1:])]
        )
    means = []
    for column in tracked(columns, _WHAT):
        unit = common_multiple([x.denominator for x in column])
        pairs = zip(column, weights, strict=True)
        means.append(
            ratio(sum(w * x.numerator * (unit // x.denominator) for x, w in pairs), unit * total)
        )
    return TruncatedSeries(means)
