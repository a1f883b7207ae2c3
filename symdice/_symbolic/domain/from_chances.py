"""The conditions on its symbols that depend on what the parts of a rule can show.

A rolled number of dice cannot come up negative, a rolled divisor cannot come up 0, a condition can
be met, and a loop or a process comes to an end. Other kinds of node have no such condition, and are
not mentioned here.

>>> ((d(6) - n) @ d(4)).domain
1 - n >= 0
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sympy import And, Basic, Dummy, Eq, Expr, Ne, Not, Or, Piecewise, S, binomial

from symdice._algebra.inequalities.regions import Region
from symdice._algebra.markov.absorption import visit_systems
from symdice._algebra.markov.chains import Chain
from symdice._algebra.markov.lumping import lumped
from symdice._algebra.measure import Measure, weight_expression
from symdice._algebra.polynomials.factoring import factor_positive
from symdice._numeric import finite, operations, refusals
from symdice._numeric.evaluate import ending_chain, joint_counts, measure, steps_chain, support
from symdice._numeric.markov.processes import chance_of_condition
from symdice._rules.building import arithmetic
from symdice._rules.core.constructs import Core, Loop, Passage
from symdice._rules.core.lower import lower, lower_counts, lower_process
from symdice._rules.syntax import nodes, pools, recorded
from symdice._rules.syntax.moves import StateAfter
from symdice._rules.syntax.nodes import Rule
from symdice._symbolic.context import FormulaContext, Query
from symdice._symbolic.derive import derive_formula
from symdice._symbolic.domain.evident import follows
from symdice._symbolic.pgf.mixtures import check_dice_count, pgf_mixture, symbolic_chain
from symdice._symbolic.pmf import counts
from symdice._symbolic.pmf.supports import nonzero_conditions
from symdice._symbolic.questions import complement
from symdice._symbolic.simplify.refine import refined_condition, restricted
from symdice.errors import UnsupportedError


def conditions_from_chances(rule: Rule, region: Region) -> list[Basic]:
    """What this part needs of the outcomes of its own parts, if those are valid.

    Their weights or generating functions give the plainest conditions, and formulas the rest.
    """
    try:
        return list(_from_weights(rule, region))
    except UnsupportedError:
        if not (conditions := list(_from_formulas(rule, region))):
            raise
        return conditions


def _from_weights(rule: Rule, region: Region) -> Iterator[Basic]:
    """The conditions that weights or generating functions give, or else `UnsupportedError`."""
    match rule:
        case nodes.Repeat(count):
            if _is_rolled(count):
                yield from _never_below(lower(count), 0, region)
        case nodes.Deal(cards, count):
            if not count.symbols and not isinstance(count, nodes.Const):
                yield nodes.deck_size(cards) >= S(support(lower(count)).high)
            elif _is_rolled(count):
                yield from _never_below(lower(count), 0, region)
                # The count is never above the size of the deck if -count is never below -size.
                yield from _never_below(
                    lower(arithmetic.negated(count)), -nodes.deck_size(cards), region
                )
        case nodes.ModifierPipeline(pool, steps):
            if any(part.symbols for part in (*pools.innermost_members(pool), *steps)):
                raise refusals.no_formula(rule, "modifiers that act in turn")
        case nodes.Arithmetic(op, _, divisor):
            if op != "*" and _is_rolled(divisor):
                yield from _never_zero(lower(divisor), region)
        case nodes.Given(inner, wanted):
            if wanted.symbols:
                raise refusals.no_formula(wanted, "the chance of meeting it")
            yield _is_possible(measure(lower(inner)).where(wanted))
        case nodes.RollAgain(_, when):
            if when.symbols:
                raise refusals.no_formula(when, "the chance of meeting it")
            loop = lower(rule)
            assert isinstance(loop, Loop)
            yield _is_possible(finite.rounds(loop, measure(loop.round))[0])
        case nodes.Tally(pool, kinds, table):
            if table.rules_out:
                if isinstance(table, recorded.CountPieces) or any(table.direction):
                    raise refusals.no_formula(rule, "joint counts")
                (joint,) = joint_counts(lower_counts(pool, kinds), len(kinds)).parts
                yield _is_possible(joint.starts.where(lambda x: table(x) is not None))
        case nodes.ProcessRun(process, asked):
            if process.passing or not isinstance(asked, StateAfter):
                # A block of an ordinary lumping leads to an end just if each of its states does.
                yield from _no_closed_cycle(lumped(ending_chain(lower_process(process))).chain)
            if process.passing:
                yield _is_possible(chance_of_condition(steps_chain(lower_process(process))))
        case nodes.RollsTo():
            passage = lower(rule)
            assert isinstance(passage, Passage)
            yield from _no_closed_cycle(symbolic_chain(passage)[0])


def _is_rolled(rule: Rule) -> bool:
    """Whether this is a roll with symbols. The conditions on a mere expression are `evident`."""
    return bool(rule.symbols) and not isinstance(rule, nodes.Const)


def _from_formulas(rule: Rule, region: Region) -> Iterator[Basic]:
    """That what must not happen has chance 0, and that what must be possible has not."""

    def chance_is(relation: Any, part: Rule, query: Query) -> Basic:
        return _against_zero(
            relation, derive_formula(FormulaContext(region), lower(part), query), region
        )

    match rule:
        case nodes.Repeat(count) | nodes.Deal(_, count):
            yield chance_is(Eq, count, lambda context, x: context.at_most(x, -1))
            if isinstance(rule, nodes.Deal):
                held = nodes.deck_size(rule.cards)
                yield chance_is(Eq, count, lambda context, x: context.at_least(x, held + 1))
        case nodes.Arithmetic(_, _, divisor):
            yield chance_is(Eq, divisor, lambda context, x: context.pmf(x, 0))
        case nodes.Given(inner, nodes.Match() as wanted):
            yield chance_is(Ne, inner, lambda context, x: context.chance_of_match(x, wanted))
        case nodes.RollAgain(inner, nodes.Match() as when):
            yield chance_is(
                Ne, inner, lambda context, x: complement(context.chance_of_match(x, when))
            )
        case nodes.Tally(table=recorded.CountPieces()):
            yield chance_is(Ne, rule, counts.chance_of_conditions)
        case nodes.RollsTo(each, total):  # no roll goes back, and one can advance if it has to
            yield chance_is(Eq, each, lambda context, x: context.at_most(x, -1))
            yield Or(S(total) <= 0, chance_is(Ne, each, lambda context, x: context.at_least(x, 1)))


def _against_zero(relation: Any, chance: Expr, region: Region) -> Basic:
    """Where a chance is 0, or is not, with its cases as alternatives."""
    if not isinstance(chance, Piecewise):
        if relation is Ne and chance != 0 and chance.has(binomial):
            return refined_condition(And(*nonzero_conditions(chance, region)), region)
        return refined_condition(relation(chance, 0), region)
    (value, when), *rest = chance.args
    first = And(when, _against_zero(relation, value, restricted(region, when)))
    later = _against_zero(relation, Piecewise(*rest), restricted(region, Not(when)))
    return refined_condition(Or(first, And(Not(when).to_nnf(simplify=False), later)), region)


def _no_closed_cycle(chain: Chain) -> Iterator[Basic]:
    """That no cycle is closed, which is when the determinant of its equations is 0."""
    for system in visit_systems(chain).values():
        yield Ne(weight_expression(system.determinant), 0)


def _never_below(node: Core, least: int, region: Region) -> Iterator[Basic]:
    """That no outcome below `least` is possible.

    Each product in the generating function starts at z**shift. That is its least outcome wherever
    its chance and its factors' constant terms are not 0, and otherwise only a lower bound. If that
    bound is not enough, a polynomial is read term by term: each outcome is high enough, or else has
    the weight 0.
    """
    if least == 0:
        check_dice_count(node)
    for chance, pgf in pgf_mixture(node):
        condition = S(pgf.shift >= least)
        lowest_weights = [chance, *(f[0][1] for f in pgf.numerator)]
        if not pgf.lower and (
            follows(condition, region) or all(_nonzero(c, region) for c in lowest_weights)
        ):
            yield condition
        elif pgf.finite and (moved := replace(pgf, shift=S.Zero)).fixed:
            for (i,), weight in moved.ratio(Dummy())[0].terms():
                absent = Eq(factor_positive(chance * weight), 0)
                if not follows(reached := S(pgf.shift + i >= least), Region.of(node.symbols)):
                    yield Or(reached, absent)
        else:
            raise UnsupportedError("its least outcome depends on which weights are 0")


def _nonzero(value: Expr, region: Region) -> bool:
    return follows(Ne(value.as_numer_denom()[0], 0), region)


def _never_zero(divisor: Core, region: Region) -> Iterator[Basic]:
    """That the divisor cannot come up 0. Only a constant gives a condition.

    A roll that can be listed is refused if 0 is among its outcomes, even with a symbolic weight.
    Any other passes if it is shown to be at least 1, and is otherwise left to `_from_formulas`.
    """
    if (value := getattr(divisor, "value", None)) is not None:
        yield Ne(value, 0)
        return
    try:
        weights = measure(divisor).weights
    except UnsupportedError:
        if not all(follows(c, region) for c in _never_below(divisor, 1, region)):
            raise
    else:
        operations.check_divisor(0 in weights)


def _is_possible(part: Measure[Any]) -> Basic:
    """That this part of a roll has a chance above 0.

    Its total is not 0 where the roll is valid. If the total may be negative, then so may the mass,
    and all that can be asked is that the mass is not 0.
    """
    mass, total = (factor_positive(weight_expression(x)) for x in (part.mass, part.total))
    return mass > 0 if follows(total > 0, Region.of(total.free_symbols)) else Ne(mass, 0)
