"""The chances of a rule's outcomes where it, or the outcome that is asked for, has symbols."""

import operator
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from typing import Any

from sympy import Dummy, Eq, Expr, Integer, Mod, Piecewise, S, Sum, Symbol

from symdice import symbols
from symdice._algebra.expressions.substitution import fresh_symbols
from symdice._algebra.measure import Measure
from symdice._algebra.polynomials.expansion import expanded_size, multiplied_out
from symdice._algebra.polynomials.factoring import factor_positive
from symdice._api.queries import symbolic
from symdice._api.queries.outcomes import outcomes_of
from symdice._limits.deadline import poll, suppress_unless_late
from symdice._numeric.evaluate import measure, support
from symdice._rules import assumptions, values
from symdice._rules.core.constructs import has_fixed_outcomes
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import Outcome, in_table_order, require_spelt_right
from symdice._rules.syntax.nodes import Rule
from symdice._rules.values import Whole
from symdice._rules.visitors import memoized_visitor
from symdice._symbolic.domain.conditions import context_for
from symdice._symbolic.markov import transients
from symdice._symbolic.markov.transients import mean_of, open_run, outcomes
from symdice._symbolic.pgf import mixtures
from symdice._symbolic.questions import Question, outcome_by_outcome
from symdice._symbolic.simplify.refine import refined
from symdice.errors import LimitError, RuleError, UnsupportedError

_TESTS = {"pmf": operator.eq, "at_least": operator.ge, "at_most": operator.le}


def all_chances(rule: Rule) -> dict[Outcome, Expr]:
    """Each possible outcome of a finite roll with its chance, in the order of a table."""
    if open_run(node := lower(rule)):
        tests = {x: partial(operator.eq, x) for x in transients.reached(node)}
        return {x: _after_steps(rule, test, refined) for x, test in tests.items()}
    if not has_fixed_outcomes(node):
        formulas = {x: _chance_of_outcome(rule, x) for x in outcomes_of(rule)}
        return {x: formula for x, formula in formulas.items() if formula != 0}
    chances = measure(node).chances()
    return {x: _tidied(chances[x]) for x in in_table_order(chances)}


def _chance_of_outcome(rule: Rule, wanted: Outcome) -> Expr:
    if rule.non_integer is None:
        assert isinstance(wanted, int)
        return chance(rule, "pmf", wanted)
    return chance_among_names(rule, wanted)


def chance(rule: Rule, question: Question, at: Whole) -> Expr:
    """The chance of exactly, at least or at most `at`, for a roll of integers."""
    if isinstance(at, Expr):
        _check_outcome(rule, question, at)
        formula = _formula(rule, question, at)
        if question == "pmf" and not rule.symbols:
            formula = outcome_by_outcome(formula, at)
        if values.is_whole(at):
            return formula
        return Piecewise((formula, Eq(Mod(at, 1), 0)), (0, True))
    node, test = lower(rule), _TESTS[question]
    if open_run(node):
        return _after_steps(rule, lambda value: test(value, at))
    if listed := mixtures.tabulated_recursion(node):
        return listed.map(lambda value: test(value, at)).where(bool).chances().get(True, S.Zero)
    return _formula(rule, question, Integer(at))


def _after_steps(
    rule: Rule, test: Callable[[Any], Any], finish: symbolic.Finish | None = None
) -> Expr:
    """The chance of passing the test, for a roll that reads a process after n steps.

    By default the formula is finished as that of the number of steps is, so that the two agree.
    """
    node = lower(rule)
    if not (finish or any(transients.weighs_by(node, symbol) for symbol in node.symbols)):
        finish = symbolic.tidy
    return symbolic.formula(
        rule, "the chances", lambda context, _: mean_of(node, test, context.valid), finish=finish
    )


def chance_among_names(rule: Rule, key: Outcome) -> Expr:
    """The chance of one outcome of a roll that shows names or tuples."""
    node = lower(rule)
    possible: Collection[Outcome]
    if open_run(node):
        if key in (possible := outcomes(node)):
            return _after_steps(rule, lambda state: state == key)
    elif not has_fixed_outcomes(node):
        if key in (possible := outcomes_of(rule)):
            return symbolic.formula(
                rule, "the chances", lambda context, part: context.table(part).get(key, S.Zero)
            )
    elif key in (possible := (whole := measure(node)).weights):
        return _tidied(Measure({key: whole.weights[key]}, whole.total).chances()[key])
    require_spelt_right([key], lambda: possible)
    return S.Zero


def _check_outcome(rule: Rule, question: Question, at: Expr) -> None:
    if question == "pmf" and not values.is_whole(at) and not _is_whole_if_declared(at):
        raise RuleError(
            f"the outcome {at} need not be a whole number; write floor({at}), or P(X.eq({at}))"
        )
    assumptions.require_one_per_name(rule.symbols | at.free_symbols)
    if at == symbols.k and at not in rule.symbols and _can_be_negative(rule):
        raise RuleError(
            "this roll can be negative, and a formula in k holds only from 0 up; ask for one "
            "in symdice.symbols.v, which is an integer of either sign"
        )


def _is_whole_if_declared(value: Expr) -> bool:
    """Whether this is a whole number if its symbols that have no assumptions are."""
    bare = (symbol for symbol in value.free_symbols if symbol.is_real is None)
    return values.is_whole(value.xreplace({symbol: Dummy(integer=True) for symbol in bare}))


@memoized_visitor
def _can_be_negative(rule: Rule) -> bool:
    """Bounds on the outcomes need not be reached, so where they allow it the chance decides."""
    if not rule.symbols:
        return (least := support(lower(rule))[0]) is None or least < 0
    with suppress(UnsupportedError):
        context = context_for(rule)
        if (low := context.bounds(lower(rule)).low) is not None and context.holds(low >= 0):
            return False
    return bool(chance(rule, "at_most", -1) != 0)


def outcome_symbol(rule: Rule) -> Symbol:
    """A symbol for the outcome in the roll's formulas. It is k, unless the roll has a k already.

    It is declared nonnegative if the roll is known never to be negative.
    """
    is_taken = any(symbol.name == "k" for symbol in rule.symbols)
    name = next(fresh_symbols(set(rule.symbols), "x")).name if is_taken else symbols.k.name
    with suppress_unless_late(UnsupportedError, LimitError):
        if not _can_be_negative(rule):
            return Symbol(name, integer=True, nonnegative=True)
    return Symbol(name, integer=True)


def _formula(rule: Rule, question: Question, k: Expr) -> Expr:
    return symbolic.formula(
        rule, "the chances", lambda context, part: context.chance(part, question, k), k.free_symbols
    )


def _tidied(value: Expr) -> Expr:
    """A polynomial in counts multiplied out, and any other rational function factored."""
    if value.is_Rational or value.has(Sum):
        return value
    poll("tidying a formula")
    if isinstance(value, Piecewise):
        return Piecewise(*((_tidied(part), when) for part, when in value.args))
    if not value.is_rational_function() or expanded_size(value).terms > symbolic.MOST_TERMS_TO_TIDY:
        return value
    with suppress_unless_late(LimitError):
        if symbolic.is_polynomial_in_counts(value):
            return multiplied_out(value)
        return factor_positive(value)
    return value
