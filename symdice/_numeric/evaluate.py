"""From a construct to exact numbers, by recursion on its parts.

All the recursion is in this module: it evaluates the parts, and hands the results to an algorithm
in another. A construct is evaluated in one of four ways, which call on each other.

    law           its rational generating function, if it has no symbols
    measure       a finite table of outcomes, whose weights may be polynomials in symbols
    censored      a cheaper law that is right within a window of outcomes
    joint_counts  several counts from one pool

>>> from symdice._rules.syntax.nodes import Sides
>>> law(core.Repeat(core.Constant(2), core.Draw(Sides(6)))).pmf(7)
Fraction(1, 6)
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any, assert_never

from symdice._algebra import intervals
from symdice._algebra.intervals import EVERYTHING, Interval
from symdice._algebra.markov.absorption import has_quick_moments
from symdice._algebra.markov.chains import Chain
from symdice._algebra.markov.lumping import for_rewards, unmerged
from symdice._algebra.measure import Measure
from symdice._limits.deadline import tracked
from symdice._numeric import far_steps, finite, operations, piecewise, sublaw
from symdice._numeric.joint import cells, tallies
from symdice._numeric.joint.packing import WHAT as TALLYING
from symdice._numeric.joint.tallies import JointCounts
from symdice._numeric.law import Law
from symdice._numeric.markov import first_passage, processes, states
from symdice._numeric.pools import (
    conditioning,
    last_throws,
    marking,
    order_statistics,
    pipeline,
    planner,
    readouts,
    renewal,
    unordered,
)
from symdice._numeric.pools.keep_highest import WHAT
from symdice._numeric.pools.multiset_evaluation import Unread
from symdice._numeric.pools.order_statistics import Groups
from symdice._numeric.pools.planner import Method
from symdice._numeric.refusals import (
    IMPOSSIBLE_CONDITION,
    Unbounded,
    no_formula,
    not_numeric,
    without_symbols,
)
from symdice._numeric.sparse import has_far_steps, is_sparse, is_tabulated
from symdice._numeric.sparse_law import SparseLaw
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core, is_single_face
from symdice._rules.core.functions import IDENTITY, Affine, Magnitude, Stepwise, Summed
from symdice._rules.core.keeps import KeptSum, as_kept_sum, kept_ranks
from symdice._rules.outcomes import no_total
from symdice._rules.syntax.count_formulas import polynomial_of
from symdice._rules.syntax.moves import LastState, Rewards, StateAfter
from symdice._rules.syntax.nodes import Clamp, Cut, Hands, Match, RankWeights, Worth, non_integer_in
from symdice._rules.syntax.recorded import CountFunction, CountPieces, CountTable
from symdice._rules.visitors import memoized_visitor
from symdice.errors import RuleError, UnsupportedError

_TERMS_PER_STATE = 8
"""About how many chances of going on the whole law of a wait takes, for each state."""
_MOST_FACTORS = 16
_SPARE_STATES = 10
"""Added to the number of states, so that a short window never asks for the whole law."""


# Laws


@memoized_visitor
def law(node: Core) -> Law:
    """The law of a construct with no symbols."""
    if node.non_integer is not None:
        raise not_numeric(node)
    if core.needs_table(node) or (is_tabulated(node) and not _keeps_its_factors(node)):
        return _tabulated_law(node)
    match node:
        case core.Constant(value):
            return Law(value)
        case core.Draw(faces):
            return finite.law_of_faces(faces)
        case core.Sum() | core.Repeat() | core.Combine():
            return _law_within(node, EVERYTHING)
        case core.Map(function, source):
            if isinstance(function, Affine):
                return _law_within(node, EVERYTHING)
            if isinstance(function, Magnitude):
                return sublaw.absolute(law(source))
            if isinstance(function, CountPieces) and not polynomial_of(function):
                return cells.law_of(summands(node))
            if isinstance(function, CountTable) and any(function.direction):
                return tallies.law_along_rays(joint_counts(source, function.width), function)
            return _tabulated_law(node)
        case core.Bind():
            return _tabulated_law(node) if _only_relabels(node) else _mixed_law(node)
        case core.Condition(source, match):
            assert isinstance(match, Match)
            low, high = match.span if match.on is not None else (match.low, match.high)
            if not (part := sublaw.matching(censored(source, around(low, high)), match)):
                raise RuleError(IMPOSSIBLE_CONDITION)
            return part.law
        case core.PiecewiseLinear(sources, pieces):
            return piecewise.law_of([*map(law_or_measure, sources)], pieces)
        case core.Loop():
            return _tabulated_law(node) if is_single_face(node) else _loop_law(node)
        case core.Pool():
            return _pool_law(node)
        case core.Run(_, asked):
            if not isinstance(asked, Rewards):
                return _tabulated_law(node)
            chain, rewards = reward_chain(node)
            return processes.sum_law(chain, rewards) if asked.values else processes.steps_law(chain)
        case core.Passage(_, total):
            if far_steps.is_far_passage(node):
                first_passage.check(support(node.each), total)
                return far_steps.passage_law(measure(node.each), total)
            return first_passage.law(passage_increment(node), total)
        case core.SkipFreeRun():
            raise no_formula(node)
    assert_never(node)


def _keeps_its_factors(node: Core) -> bool:
    """Whether the law is only the factors of other laws, which formulas are made from."""
    return isinstance(node, core.Sum | core.Repeat) or (
        isinstance(node, core.Map) and isinstance(node.function, Affine)
    )


@memoized_visitor
def sparse_law(node: Core) -> SparseLaw:
    """The sorted table of a finite construct with no symbols."""
    return SparseLaw(measure(node))


def law_or_measure(node: Core) -> piecewise.Source:
    return law(node) if node.non_integer is None else measure(node)


def _tabulated_law(node: Core) -> Law:
    return Law.of_weights(measure(node).weights)


def _mixed_law(node: core.Bind) -> Law:
    """Branches that differ only by a bonus are taken as one roll, plus a bonus that is rolled."""
    shares, alike = branch_shares(node).weights, defaultdict(list)
    for branch in shares:
        alike[_without_bonus(branch)[0]].append(branch)
    parts = []
    for roll, branches in tracked(alike.items(), "following each outcome"):
        if len(branches) == 1:
            parts.append((law(branches[0]), shares[branches[0]]))
            continue
        bonuses = Counter[int]()
        for branch in branches:
            bonuses[_without_bonus(branch)[1]] += shares[branch]
        part = operations.add([Law(0) if roll is None else law(roll), Law.of_weights(bonuses)])
        parts.append((part, bonuses.total()))
    return operations.mix(parts)


def _without_bonus(node: Core) -> tuple[Core | None, int]:
    """A roll and the number that is added to it. A number alone has no roll."""
    match node:
        case core.Constant(bonus):
            return None, bonus
        case core.Sum((roll, core.Constant(bonus))) | core.Sum((core.Constant(bonus), roll)):
            return roll, bonus
    return node, 0


def _loop_law(loop: core.Loop) -> Law:
    """A round that is one face, or a hand for a user's test, is finite and is split as a table.

    Any other loop repeats a whole roll, which may be unbounded, so that is split as a law.
    """
    if is_single_face(loop.round) or not isinstance(loop.again, Match):
        return sublaw.solve_rounds(*finite.rounds(loop, measure(loop.round)), loop.depth)
    assert loop.repeated == loop.final == IDENTITY and loop.depth is None
    return sublaw.rolled_again(law(loop.round), loop.again)


# Finite measures


@memoized_visitor
def measure(node: Core) -> Measure[Any]:
    """The weight of each outcome of a finite construct that some value of its symbols allows.

    A function of counts is read from the joint counts. If those are unbounded and it gives names,
    the names are numbered, so that it has a law. Otherwise the table is built from those of the
    parts where a law is impossible or would be dearer. A `Stepwise` function needs its source
    only within its span, so that source may be unbounded. All the rest is read from the law.
    """
    if isinstance(node, core.Map) and isinstance(table := node.function, CountFunction):
        if isinstance(table, CountTable) and not any(table.direction):
            return tallies.finite_measure(joint_counts(node.source, table.width), table)
        if polynomial_of(table) and not table.symbols:
            return tallies.polynomial_measure(joint_counts(node.source, table.width), table)
        if node.symbols:
            raise no_formula(node, "joint counts")
        if node.non_integer is not None:
            names, numbered = tallies.with_numbered_outcomes(table)
            return law(core.Map(numbered, node.source)).measure().map(names.__getitem__)
    has_no_law = (
        node.symbols or is_single_face(node) or core.needs_table(node) or core.is_state(node)
    )
    if has_no_law or is_tabulated(node) or _only_relabels(node):
        return _tabulate(node)
    if isinstance(node, core.Pool) and not as_kept_sum(node):
        return _tabulate(node)
    if isinstance(node, core.Map) and isinstance(node.function, Stepwise):
        window = around(*node.function.span)
        return censored(node.source, window).clamped(*window).map(node.function)
    if not support(node).is_finite:
        raise Unbounded(
            "this needs every outcome of an unbounded roll, and so has no exact answer; read the "
            "roll with .then(...), or cap it first, with depth= or minimum()"
        )
    return far_steps.whole(node, EVALUATOR) if has_far_steps(node) else law(node).measure()


EVALUATOR = far_steps.Evaluator(measure, law)


@memoized_visitor
def columns(node: Core) -> finite.Columns:
    """The `measure` in the order of a table. That of a tuple of numbers is never built."""
    match node:
        case core.Combine("tuple", parts) if not node.symbols and non_integer_in(parts) is None:
            return finite.together([*map(columns, parts)])
    return finite.Columns.in_table_order(measure(node))


def branch_shares(node: core.Bind) -> Measure[Any]:
    """The chance of each distinct branch, or for a relabelling that of each value."""
    return finite.shares(node.branches, columns(node.source))


def _factors(product: core.Combine) -> list[Core]:
    """The operands, with tabulated products among them opened up while there are few."""
    factors, unopened = list[Core](), list(product.operands)
    while unopened:
        part = unopened.pop()
        has_room = len(factors) + len(unopened) < _MOST_FACTORS
        if has_room and isinstance(part, core.Combine) and part.op == "*" and is_tabulated(part):
            unopened += part.operands
        else:
            factors.append(part)
    return factors


def _only_relabels(node: Core) -> bool:
    """Whether this is a `Bind` whose branches are plain outcomes."""
    return isinstance(node, core.Bind) and node.branches.relabels


def _tabulate(node: Core) -> Measure[Any]:
    """The measure from those of the parts. Any symbols must be in weights."""
    if core.is_total(node) and node.non_integer is not None:
        raise no_total(node.non_integer)
    match node:
        case core.Constant():
            return Measure({without_symbols(node).value: 1}, 1)
        case core.Draw(faces):
            return finite.of_faces(faces)
        case core.Repeat(count, member):
            return finite.as_sizes(measure(count)).bind(
                lambda size: finite.added(measure(member), size)
            )
        case core.Combine("*", _) if not node.symbols:
            return finite.multiplied([*map(measure, _factors(node))])
        case core.Sum(parts) | core.Combine(_, parts):
            return finite.composed(node, {x: far_steps.operand(node, x, EVALUATOR) for x in parts})
        case core.Map(_, source):
            return finite.composed(node, {source: measure(source)})
        case core.Bind(_, branches):
            return branch_shares(node) if branches.relabels else branch_shares(node).bind(measure)
        case core.Condition(source, match):
            table = far_steps.operand(node, source, EVALUATOR)
            return finite.conditioned(table.where(without_symbols(match)))
        case core.Loop():
            return finite.of_loop(node, measure(node.round))
        case core.Pool():
            return _pool_measure(node)
        case core.Run(_, LastState() | StateAfter() as asked):
            if asked.symbols:
                raise no_formula(node, "the state of a process, used this way")
            return _state_measure(node)
        case core.Run() | core.Passage():
            return processes.finite_sum(node, *reward_chain(node))
        case core.SkipFreeRun() | core.PiecewiseLinear():
            raise no_formula(node)
    assert_never(node)


# Censored laws


def around(low: int | None, high: int | None) -> Interval:
    """The window within which a censored law is exact on all of low..high.

    It is wider by one on each side, since each end of a window stands for all that lies beyond.
    """
    return Interval(None if low is None else low - 1, None if high is None else high + 1)


def censored(node: Core, window: Interval) -> Law:
    """A law that becomes the true one when both are clamped to the window.

    The whole law of kept exploding dice can have a tail of degree in the thousands, while its
    first few hundred chances are cheap. So an outcome beyond the window may be moved to anywhere
    else beyond it, though never outside the true law's own bounds.
    """
    if window != EVERYTHING and is_sparse(node):
        return sparse_law(node).censored(window)
    if window.high is not None and has_far_steps(node):
        return SparseLaw(far_steps.capped(node, window.high, EVALUATOR)).censored(window)
    if window != EVERYTHING and gains_by_censoring(node):
        return _memoized_law_within(node, window)
    return law(node)


@memoized_visitor
def gains_by_censoring(node: Core) -> bool:
    """Whether this is, or is a monotone function of, a keep from unbounded rolls or a wait.

    A *wait* is the number of steps that a process takes, or of rolls to reach a total.
    """
    match node:
        case core.Run(_, Rewards(None)) | core.Passage():
            return True
        case core.Sum(parts) | core.Combine("max" | "min", parts):
            return any(map(gains_by_censoring, parts))
        case core.Repeat(core.Constant(times), part) | core.Map(Affine(times), part):
            return times != 0 and gains_by_censoring(part)
        case core.Pool(_, Summed(Affine())) if pool_method(node) is Method.ORDER_STATISTICS:
            return not all(support(group.member).is_finite for group in _kept_sum(node).groups)
    return False


@memoized_visitor
def support(node: Core) -> Interval:
    """The least and the greatest outcome, found without the whole law where that is dear."""
    if is_tabulated(node):
        return sparse_law(node).support
    if has_far_steps(node):
        return far_steps.support(node, EVALUATOR)
    if not gains_by_censoring(node):
        return law(node).support
    match node:
        case core.Run():
            chain, _ = reward_chain(node)
            return Interval(chain.fewest_steps, chain.most_steps)
        case core.Passage(roll, total):
            return first_passage.support(support(roll), total)
        case core.Sum(terms):
            return intervals.added(map(support, terms))
        case core.Repeat(core.Constant(count), member):
            return intervals.scaled(support(member), count)
        case core.Map(Affine(scale, offset), source):
            scaled = intervals.scaled(support(source), scale)
            return intervals.added([scaled, Interval(offset, offset)])
        case core.Combine(op, operands):
            return (intervals.maximum if op == "max" else intervals.minimum)(map(support, operands))
    sized = pools_by_size(_kept_sum(node))
    return intervals.hull(order_statistics.support(groups, ranks) for groups, ranks, _ in sized)


def _law_within(node: Core, window: Interval) -> Law:
    """The censored law of a construct that can pass a window on to its parts.

    `law` calls it too, with the window `EVERYTHING`. That is the only window for a pool of random
    size, a product, a quotient or a comparison. What no case matches is a sum of order statistics.
    """
    match node:
        case core.Sum(terms):
            if window == EVERYTHING:
                return operations.add([law(term) for term in terms])
            others = zip(terms, _sums_without_each([*map(support, terms)]), strict=True)
            return operations.add([_censored_term(term, window, rest) for term, rest in others])
        case core.Repeat(core.Constant(count), member):
            if window == EVERYTHING:
                return operations.power(law(member), count) if count else Law(0)
            rest = intervals.scaled(support(member), count - 1)
            return operations.power(_censored_term(member, window, rest), count)
        case core.Repeat(count, member):
            return operations.repeat(law(count), law(member))
        case core.Map(Affine(scale, offset), source):
            inner = censored(source, _preimage(window, scale, offset))
            return operations.add([operations.scale(inner, scale), Law(offset)])
        case core.Combine(op, operands):
            return _combined_within(op, operands, window)
        case core.Run() | core.Passage():
            return _wait_within(node, window)
    kept = _kept_sum(node)
    worth = None if isinstance(kept.worth, Affine) else kept.worth
    return operations.mix(
        (order_statistics.kept_sum(groups, ranks, worth, window), weight)
        for groups, ranks, weight in pools_by_size(kept)
    )


_memoized_law_within = memoized_visitor(_law_within)


def _preimage(window: Interval, scale: int, offset: int) -> Interval:
    """The x for which scale * x + offset is in the window, rounded outwards."""
    (low, high), step = window, abs(scale) or 1
    low = None if low is None else (low - offset) // step
    high = None if high is None else -((offset - high) // step)
    return Interval(low, high) if scale > 0 else intervals.negated(Interval(low, high))


def _sums_without_each(terms: Sequence[Interval]) -> Iterator[Interval]:
    """For each term, the bounds on the sum of all the others."""

    def plus(first: Interval, second: Interval) -> Interval:
        return intervals.added([first, second])

    before = list(accumulate(terms, plus, initial=Interval(0, 0)))
    after = list(accumulate(terms[::-1], plus, initial=Interval(0, 0)))
    return map(plus, before, after[-2::-1])


def _censored_term(term: Core, window: Interval, others: Interval) -> Law:
    """A term need be exact only where the others can bring the sum into the window."""
    return censored(term, intervals.added([window, intervals.negated(others)]))


def _combined_within(op: str, operands: Sequence[Core], window: Interval) -> Law:
    """The censored law of a `Combine`.

    A maximum is never below the greatest of its operands' least outcomes, so no operand need be
    exact below that, whatever the window. A minimum is the mirror image.
    """
    if op in ("*", "//", "%"):
        return operations.arithmetic(op, *map(law, operands))
    if op not in ("max", "min"):  # a comparison is settled once one side is past the other's ends
        left = censored(operands[0], around(*support(operands[1])))
        return operations.compare(op, left, censored(operands[1], around(*left.support)))
    if op == "max":
        reach = Interval(intervals.maximum(map(support, operands)).low, None)
    else:
        reach = Interval(None, intervals.minimum(map(support, operands)).high)
    window = intervals.intersection(window, reach)
    laws = (censored(operand, window) for operand in operands)
    return reduce(operations.maximum if op == "max" else operations.minimum, laws)


def _wait_within(node: core.Run | core.Passage, window: Interval) -> Law:
    """A number of steps or rolls, from the chance of going on after each one in the window.

    The whole law takes a few such chances for each state, so it is used for a window past those.
    The chances for a total are found one by one, so the width of the window counts. Those of a
    process are found by stepping from the start, so its far end does.
    """
    low, high = intervals.intersection(possible := support(node), window)
    if high is not None and high <= low:  # every outcome clamps to one value, so a constant will do
        return Law(low if possible.high is None else min(low, possible.high))
    if isinstance(node, core.Passage) and high is not None and far_steps.is_far_passage(node):
        survival = far_steps.survival(measure(node.each), node.total, low, high - 1)
    elif isinstance(node, core.Passage):
        if high is None or high - low > _TERMS_PER_STATE * (node.total + _SPARE_STATES):
            return law(node)
        survival = first_passage.survival(passage_increment(node), node.total, low, high - 1)
    else:
        chain, _ = reward_chain(node)
        if high is None or high > _TERMS_PER_STATE * (len(chain.steps) + _SPARE_STATES):
            return law(node)
        survival = processes.survival(chain, low, high - 1)
    return Law.of_survival(survival, low)


# Pools


@memoized_visitor
def pool_method(pool: core.Pool) -> Method:
    has_bounded_counts = all(map(_has_bounded_counts, pool.throws))
    return planner.method_for(pool, has_bounded_counts, lambda die: support(die).is_finite)


def _has_bounded_counts(throw: core.Throw | Hands) -> bool:
    """Whether each group's number of members is bounded. One that can be negative is refused.

    A number with symbols is taken to be bounded, since it can only be evaluated as a finite table.
    """
    groups = throw.groups if isinstance(throw, core.Throw) else ()
    counts = [group.count for group in groups if not isinstance(group.count, core.Constant)]
    sizes = [support(count) for count in counts if not count.symbols]
    for size in sizes:
        operations.check_count(size.low)
    return all(size.is_finite for size in sizes)


def _kept_sum(node: Core) -> KeptSum:
    kept = as_kept_sum(node)
    assert kept
    return kept


def _pool_law(pool: core.Pool) -> Law:
    match pool_method(pool):
        case Method.ORDER_STATISTICS:
            return _law_within(pool, EVERYTHING)
        case Method.MARKING:
            return _marked_law(_kept_sum(pool))
        case Method.CONDITIONING if as_kept_sum(pool):  # whose `measure` is read from this law
            return Law.of_weights(_pool_measure(pool).weights)
        case Method.CONDITIONING:
            return _tabulated_law(pool)
    return law(unrolled(pool))


def _pool_measure(pool: core.Pool) -> Measure[Any]:
    if isinstance(pool.readout, Summed) and pool.non_integer is not None:
        raise no_total(pool.non_integer)
    match pool_method(pool):
        case Method.ORDER_STATISTICS:
            kept = _kept_sum(pool)
            sizes = _group_sizes(kept)
            return order_statistics.kept_measure(
                kept, sizes, [_scored_faces(g.member, kept.worth) for g in kept.groups]
            )
        case Method.CONDITIONING:
            return readouts.read(pool, *dice_to_read(pool))
        case Method.MARKING:
            return _marked_measure(_kept_sum(pool))
    return measure(unrolled(pool))


def _scored_faces(die: Core, worth: Affine | Worth) -> Measure[int]:
    """What a die shows. A worth is constant beyond its span, so an unbounded die is held there."""
    if isinstance(worth, Affine) or die.symbols or worth.symbols or support(die).is_finite:
        return measure(die)
    return measure(core.clamped(die, Clamp(*around(*worth.span))))


def dice_to_read(pool: core.Pool) -> tuple[list[Measure[Any]], tuple[Cut, ...]]:
    """The dice of each throw, and any last cuts that are left to the readout."""
    throw, readout = pool.throws[0], pool.readout
    if not (isinstance(throw, core.Throw) and isinstance(readout, RankWeights | Summed)):
        return conditioned_pools(pool.throws), ()
    throw, cuts = planner.for_a_sum(throw, readout, _has_bounded_counts(throw))
    return conditioned_pools([throw]), cuts


@memoized_visitor
def unrolled(pool: core.Pool) -> Core:
    """The pool in other constructs, if its method works that way, and otherwise the pool itself."""
    if pool.symbols and as_kept_sum(pool):  # it is never unrolled, and the planner may refuse it
        return pool
    throw = pool.throws[0]
    match pool_method(pool):
        case Method.PIPELINE:
            assert isinstance(throw, core.Throw) and isinstance(pool.readout, Summed)
            counts, rolls = _pipeline_inputs(throw)
            plain = unordered.total(throw, rolls) if planner.has_ordered_steps(throw) else None
            return plain or pipeline.total(throw, pool.readout.worth, counts, rolls)
        case Method.LAST_THROWS:
            assert isinstance(pool.readout, Summed)
            head, cuts = last_throws.before(pool), tuple[Cut, ...]()
            if len(head.groups) == 1:
                head, cuts = planner.for_a_sum(head, pool.readout, _has_bounded_counts(head))
            dice_before: Measure[Any] = conditioned_pools([head])[0]
            return last_throws.total(pool, dice_before, cuts)
        case Method.RENEWAL:
            dice = planner.plain_dice(throw)
            assert dice and isinstance(pool.readout, RankWeights)
            return renewal.of_any_size(pools_by_size(dice), pool.readout, dice.cuts)
    return pool


def _pipeline_inputs(throw: core.Throw) -> tuple[list[Law], dict[Core, Measure[Any]]]:
    """The laws of the groups' sizes, and the measures of the rolls that the pipeline throws."""
    pipeline.check_supported(throw)
    counts = [law(group.count) for group in throw.groups]
    faces_of = measure if planner.has_ordered_steps(throw) else _die_faces
    return counts, {roll: faces_of(roll) for roll in pipeline.rolls_in(throw)}


def _die_faces(die: Core) -> Measure[Any]:
    """What a die shows, in a pool whose number of dice may have no bound."""
    if die.non_integer is None and not is_single_face(die) and not support(die).is_finite:
        raise UnsupportedError(
            "keeping from an unbounded number of unbounded dice has no rational generating "
            "function; cap one of them with depth= or minimum()"
        )
    return measure(die)


def conditioned_pools(throws: Sequence[core.Throw | Hands]) -> list[Measure[Unread]]:
    """The dice that each throw leaves on the table, with all the weights in one ring."""
    starts: dict[core.Throw, conditioning.Start] = {}
    for throw in throws:
        if throw.symbols and _has_symbolic_deck(throw):
            raise no_formula(throw, "these cards")
        if isinstance(throw, Hands):
            continue
        if done := planner.unbounded_steps(throw, _has_bounded_counts(throw)):
            head = core.Throw(throw.groups, throw.steps[:done])
            dice = pipeline.kept_dice(head, *_pipeline_inputs(head))
            starts[throw] = conditioning.Start(done, dice)
    rolls = {roll: measure(roll) for roll in conditioning.rolls_in(throws, starts)}
    return conditioning.conditioned_pools(throws, starts, rolls)


def _has_symbolic_deck(throw: core.Throw | Hands) -> bool:
    deals = throw.groups if isinstance(throw, core.Throw) else [throw]
    return any(type(c) is not int for deal in deals for _, c in getattr(deal, "cards", ()))


def pools_by_size(kept: KeptSum) -> Iterator[tuple[Groups, range, int]]:
    """A pool of bounded size at each size that it can have: its rolls, kept ranks and weight."""
    laws = [law(group.member) for group in kept.groups]
    counts = [group.count.value for group in kept.groups if isinstance(group.count, core.Constant)]
    weights = {tuple(counts): 1} if len(counts) == len(laws) else dict(_group_sizes(kept).weights)
    largest_first = sorted(weights, reverse=True)
    for sizes in tracked(largest_first, WHAT) if len(weights) > 1 else weights:
        ranks = kept_ranks(kept.cuts, sum(sizes)).as_range()
        yield list(zip(laws, sizes, strict=True)), ranks, weights[sizes]


def _group_sizes(kept: KeptSum) -> Measure[tuple[int, ...]]:
    return finite.tuples(finite.as_sizes(measure(group.count)) for group in kept.groups)


def _marked_law(kept: KeptSum) -> Law:
    """The law of a kept sum whose cuts are of one kind.

    For a drop, the law of the whole pool is asked for even where it is not used. That refuses a
    pool whose sum has no rational generating function, before marking begins.
    """
    cut = planner.single_cut(kept.cuts)
    assert cut
    whole = Law(0) if cut.keep else law(kept.uncut())
    if cut.amount == 0:
        return whole
    return marking.after_cut(_marked_groups(kept), cut, kept.worth)


def _marked_groups(kept: KeptSum) -> list[marking.Group]:
    return [marking.Group(law(g.count), _die_faces(g.die), g.explosion) for g in kept.groups]


def _marked_measure(kept: KeptSum) -> Measure[int]:
    """The same as a table. A drop comes here only from a bounded number of dice."""
    cut, pool = planner.single_cut(kept.cuts), kept.as_pool()
    if cut and cut.keep and cut.amount:
        return marking.kept_measure(_marked_groups(kept), cut, kept.worth)
    return Measure({0: 1}, 1) if cut and cut.keep else readouts.read(pool, *dice_to_read(pool))


# Joint counts


@memoized_visitor
def joint_counts(node: Core, width: int) -> JointCounts:
    """The distribution of a sum of tuples with this many entries."""
    zero = (0,) * width
    match node:
        case core.Constant(value):
            return JointCounts.finite(Measure({value: 1}, 1))
        case core.Sum(terms):
            copies: Counter[Core] = Counter()
            for term in terms:
                size, member = (1, term) if term.symbols else core.like_dice(term)
                copies[member] += size
            members = tracked(+copies, TALLYING)
            return tallies.added([(joint_counts(x, width), copies[x]) for x in members], zero)
        case core.Repeat(count, member):
            if not count.symbols and not support(count).is_finite:
                return tallies.of_unbounded_size(law(count), joint_counts(member, width), zero)
            return tallies.repeated(measure(count), joint_counts(member, width), zero)
        case core.Bind(source, branches):
            first, following = measure(source), dict(branches)
            outcomes = tracked(first.weights, TALLYING)
            return tallies.mixed(first, {x: joint_counts(following[x], width) for x in outcomes})
        case core.Loop():
            return tallies.of_loop(node, measure(node.round), zero)
        case core.Pool():
            if (plain := unrolled(node)) is not node:
                return joint_counts(plain, width)
            if (packed := _packed_keep(node)) is not None:
                return packed
    return JointCounts.finite(measure(node))


def _packed_keep(pool: core.Pool) -> JointCounts | None:
    """The counts among a few dice kept from unbounded ones, or None if this is no such keep."""
    # `as_kept_sum` takes no worths that are tuples, so it is shown the plain total.
    kept = as_kept_sum(core.Pool(pool.throws, Summed(IDENTITY)))
    if pool.symbols or not kept:
        return None
    sizes = [support(group.count) for group in kept.groups]
    if all(size.is_finite for size in sizes) and all(
        support(g.member).is_finite for g in kept.groups
    ):
        return None
    packing, packed = tallies.packed_keep(kept, pool.readout, intervals.added(sizes).high)
    return JointCounts.finite(packing.unpacked(law(packed.as_pool()).measure()))


@memoized_visitor
def summands(node: core.Map) -> list[cells.Summand]:
    """A function of counts that grow in several directions, as a signed mixture."""
    table = node.function
    assert isinstance(table, CountPieces)
    return cells.summands(joint_counts(node.source, table.width), table)


# Processes


def transitions(process: core.Process) -> processes.Transitions:
    return processes.Transitions(process.table, [*map(measure, process.throws)])


@memoized_visitor
def markov_chain(process: core.Process) -> Chain:
    """The chain of a process with no choices left. It is killed if the process has a condition."""
    processes.require_no_choice(process.table)
    return processes.conditioned(transitions(process).chain(), process)


def ending_chain(process: core.Process) -> Chain:
    """The chain, which is refused unless it is sure to end."""
    processes.require_an_end(chain := markov_chain(process), process.table)
    return chain


@memoized_visitor
def steps_chain(process: core.Process) -> Chain:
    """A small chain that takes as many steps as the `ending_chain`, with the same chances."""
    chain = ending_chain(process)
    return for_rewards(chain, [1] * len(chain.steps))[0]


def _state_chain(run: core.Run) -> Chain:
    return (ending_chain if isinstance(run.asked, LastState) else markov_chain)(run.process)


def _state_measure(run: core.Run) -> Measure[Any]:
    """The measure of a state. Unless much merges, all its functions share that of the whole."""
    chain, names = _state_chain(run), states.stand_ins(run)
    is_worth_it = states.is_worth_merging(chain, run.asked)
    small = states.merged(chain, names, run.asked) if is_worth_it else unmerged(chain)
    whole = run.whole if run.whole and run.whole.process is run.process else None
    if whole and not states.beats_the_whole(small.chain, chain):
        stand_in = dict(zip(run.process.table.states, names, strict=True))
        return measure(whole).map(stand_in.__getitem__)
    return states.measure_of(small.chain, small.of_blocks(names), run.asked)


def possible_states(run: core.Run) -> list[Any]:
    """The outcomes in the measure of a state of a process, with no solving where that is dear."""
    if states.is_worth_merging(chain := _state_chain(run), run.asked):
        return states.possible(chain, run)
    return list(measure(run).weights)


@memoized_visitor
def reward_chain(node: core.Run | core.Passage) -> tuple[Chain, Sequence[int]]:
    """A sum over a run as a chain that is sure to end, and the reward for entering each state."""
    if isinstance(node, core.Run):
        assert isinstance(node.asked, Rewards)
        if not node.asked.values:
            return (chain := steps_chain(node.process)), [1] * len(chain.steps)
        return for_rewards(ending_chain(node.process), node.asked.values)
    if not isinstance(node.total, int):
        raise no_formula(node, "the rolls to a total that is a symbol")
    chain = first_passage.as_chain(measure(node.each), node.total)
    return chain, [1] * len(chain.steps)


def moment_chain(run: core.Run) -> tuple[Chain, Sequence[int]]:
    """The `reward_chain`, or the chain as it is if merging would not speed up its moments."""
    assert isinstance(run.asked, Rewards)
    if has_quick_moments(chain := ending_chain(run.process)):
        return chain, run.asked.of(run.process.table)
    return reward_chain(run)


def passage_increment(node: core.Passage) -> Law:
    """The law of one roll towards a total, censored at that total."""
    first_passage.check(support(node.each), node.total)
    return censored(node.each, Interval(None, max(node.total, 1)))
