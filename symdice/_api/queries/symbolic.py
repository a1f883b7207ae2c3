"""Asking the symbolic engine for a formula.

The formula is found under the rule's assumptions and then shortened, with its sums closed where the
prover can do that. If there is none, the refusal names the part and the symbol in the way.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from math import inf
from typing import Any

from sympy import Eq, Expr, Mod, Not, Piecewise, S, Symbol, binomial, ceiling, floor

from symdice._algebra.expressions.sums import Sum, is_worth_guessing, sum_depth, with_named_indices
from symdice._algebra.inequalities.regions import Region, is_polynomial
from symdice._algebra.polynomials.expansion import expanded_size, multiplied_out
from symdice._limits.deadline import OutOfTime, optional_part, suppress_unless_late
from symdice._limits.sizes import limit
from symdice._numeric.refusals import NoFormula, no_formula_in
from symdice._rules import assumptions
from symdice._rules.building import substitution
from symdice._rules.core.lower import lower
from symdice._rules.dag import walk
from symdice._rules.describe import spelling
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax.nodes import Rule
from symdice._symbolic import derive
from symdice._symbolic.context import Query
from symdice._symbolic.domain.conditions import context_for
from symdice._symbolic.simplify.candidates import simplified
from symdice._symbolic.simplify.refine import (
    CASE_FUNCTIONS,
    as_bound,
    is_defined,
    refined,
    restricted,
)
from symdice._symbolic.simplify.size import formula_size
from symdice._symbolic.simplify.tidy import tidied
from symdice.errors import SymdiceError, UnsupportedError
from symdice.symbols import Chance

Finish = Callable[[Expr, Region], Expr]
"""Gives a formula its last form, given the region in which it has to hold."""
_LARGEST_TO_BLAME = 60
_LONGEST_NAME = 90
_FEW_CLASSES = 12
_LONGEST_TO_CLOSE = 40
_LONGEST_STEP = 2
_LONGEST_TO_GUESS, _DEEPEST_TO_GUESS = 120, 2
MOST_TERMS_TO_TIDY = 2000


def formula(
    rule: Rule, what: str, ask: Query, others: Iterable[Symbol] = (), finish: Finish | None = None
) -> Expr:
    """The answer to `ask`, which is about the symbols `others` too. A refusal calls it `what`."""
    others = list(others)

    def attempt(part: Rule, finish: Finish) -> Expr:
        return derive.derive_formula(context_for(part, others), lower(part), ask, finish)

    try:
        return attempt(rule, finish or (short if rule.symbols else tidy))
    except NoFormula:
        raise _blamed(rule, what, lambda part: attempt(part, lambda x, _: x)) from None


def outcomes(rule: Rule) -> list[Outcome]:
    """What a roll can show for some value of its symbols, if that is finitely much."""

    def attempt(part: Rule) -> list[Outcome]:
        context = context_for(part)
        return list(context.table(context.normalized(lower(part))))

    try:
        return attempt(rule)
    except NoFormula:
        raise _blamed(rule, "a list of the outcomes", attempt) from None


def tidy(expr: Expr, valid: Region) -> Expr:
    """The finish for a roll with no symbols, whose formula was already chosen by its size.

    Many cases by remainder are a table of polynomials times powers, which are left alike.
    """
    expr = refined(expr, valid)
    is_table = isinstance(expr, Piecewise) and len(expr.atoms(Eq)) > _FEW_CLASSES and expr.has(Mod)
    return expr if is_table else tidied(expr, valid)


def short(expr: Expr, valid: Region) -> Expr:
    """The expression shortened, with its sums closed if that makes it shorter still."""
    expr = simplified(expr, valid)
    if expr.has(Sum) and not expr.has(S.NaN) and (closed := _closed(expr, valid)) != expr:
        expr = min(expr, simplified(closed, valid), key=formula_size)
    if expr.has(Sum) and (guessed := _case_by_case(_guessed, expr, valid)) != expr:
        return simplified(guessed, valid)
    return expr


def short_moment(expr: Expr, valid: Region) -> Expr:
    """As `short`, but a polynomial in counts is multiplied out, unless its factors are shorter."""
    expr = short(expr, valid)
    if not is_polynomial_in_counts(expr) or expanded_size(expr).terms > MOST_TERMS_TO_TIDY:
        return expr
    expanded = multiplied_out(expr)
    return expanded if expr.as_coeff_Mul()[1].is_Add else min(expanded, expr, key=formula_size)


def is_polynomial_in_counts(expr: Expr) -> bool:
    """Whether this is a polynomial, all of whose symbols are integers."""
    return is_polynomial(expr) and all(symbol.is_integer for symbol in expr.free_symbols)


def _case_by_case(finish: Finish, expr: Expr, valid: Region) -> Expr:
    if not isinstance(expr, Piecewise):
        return finish(expr, valid)
    cases = []
    for value, condition in expr.args:
        cases.append((finish(value, restricted(valid, condition)), condition))
        valid = restricted(valid, Not(condition))
    return Piecewise(*cases)


def _guessed(expr: Expr, valid: Region) -> Expr:
    """The formula in a closed form that is guessed and proved, if its sums grow with one symbol."""
    sizes = [symbol for symbol in expr.free_symbols if not isinstance(symbol, Chance)]
    if len(sizes) != 1 or not sizes[0].is_integer or not is_worth_guessing(expr, sizes[0]):
        return expr
    if sum_depth(expr) > _DEEPEST_TO_GUESS or expr.count_ops() > _LONGEST_TO_GUESS:
        return expr
    from symdice._proof.closed_sums import closed_by_guessing

    closed = closed_by_guessing(expr, sizes[0], valid)
    return expr if closed is None else closed


def _closed(expr: Any, valid: Region) -> Any:
    """The expression with each single sum that the prover can close in its closed form."""
    if not expr.has(Sum):
        return expr
    if isinstance(expr, Piecewise):
        return _case_by_case(_closed, expr, valid)
    if not isinstance(expr, Sum):
        return expr.func(*(_closed(arg, valid) for arg in expr.args))
    is_plain = sum_depth(expr) == 1 and not expr.has(*CASE_FUNCTIONS, floor, ceiling, Mod)
    if not is_plain or expr.count_ops() > _LONGEST_TO_CLOSE:
        return expr
    (index,) = expr.variables
    # With j*s in a lower index, the ratio of two terms is no rational function. With 3*j or more,
    # as for the total of n dice of three sides, a sum up to n has no first-order recurrence.
    steps = (c.args[1].diff(index) for c in expr.atoms(binomial))
    longest = _LONGEST_STEP if expr.limits[0].free_symbols != {index} else inf
    if any(not step.is_Rational or abs(step) > longest for step in steps):
        return expr
    from symdice._proof.closed_sums import closed_form_of_sum

    given = tuple(sorted((as_bound(row) for row in valid.rows if row.form.slopes), key=str))
    found = closed_form_of_sum(with_named_indices(expr, valid.symbols), given, limit("effort"))
    return expr if found is None or not is_defined(found, valid) else found


def _blamed(rule: Rule, what: str, attempt: Callable[[Rule], object]) -> UnsupportedError:
    """The refusal of a rule for which `attempt` finds no formula, as exact as time allows."""
    part, blamed, is_late = rule, sorted(rule.symbols, key=str), False
    if rule.size <= _LARGEST_TO_BLAME and rule.symbols:
        try:
            with optional_part():
                part, blamed = _obstacle(rule, attempt)
        except OutOfTime:
            is_late = True
    name = spelling.name(assumptions.split_assumptions(part)[0])
    name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
    refusal = no_formula_in(blamed, f"{what} of {name}")
    if is_late:
        return NoFormula(f"{refusal}. There was no time to find which part is in the way")
    return refusal


def _obstacle(rule: Rule, attempt: Callable[[Rule], object]) -> tuple[Rule, list[Symbol]]:
    """The innermost part with no formula, and a symbol whose value gives it one, or else all."""

    def has_no_formula(part: Rule) -> bool:
        with suppress_unless_late(SymdiceError):
            try:
                attempt(part)
            except NoFormula:
                return True
        return False

    def is_helped_by_value(symbol: Symbol) -> bool:
        value = Fraction(1, 2) if isinstance(symbol, Chance) else Fraction(3)
        with suppress_unless_late(SymdiceError):
            attempt(substitution.substituted(part, {symbol.name: value}))
            return True
        return False

    inner = (x for x in walk(rule) if isinstance(x, Rule) and x.symbols and x is not rule)
    part = next((x for x in inner if x.non_integer is None and has_no_formula(x)), rule)
    symbols = sorted(part.symbols, key=str)
    helpful = next(filter(is_helped_by_value, symbols), None) if len(symbols) > 1 else None
    return part, symbols if helpful is None else [helpful]
