"""Simplifying under assumptions: what is left of a condition or a formula in a region.

A `Piecewise`, `Min`, `Max` or `Abs` asks whether some linear inequality holds. Where the region
answers that, the case is taken. Where it does not, the inequality is open, and `cells` can cut the
region in two along it. This is the job of SymPy's `refine`, done by linear arithmetic.

>>> refined(Max(n, 3) + Abs(n - 1), Region.of([n], [n >= 5]))
2*n - 1
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

from sympy import (
    Abs,
    And,
    Basic,
    Eq,
    Expr,
    Ge,
    Le,
    Max,
    Min,
    Mod,
    Ne,
    Not,
    Or,
    Piecewise,
    Rel,
    S,
    Symbol,
    binomial,
    ceiling,
    default_sort_key,
    factorial,
    floor,
    harmonic,
    ordered,
)
from sympy.core.relational import Relational

from symdice._algebra.expressions.rings import is_quotient
from symdice._algebra.expressions.substitution import Index, outermost_sum
from symdice._algebra.expressions.sums import Sum
from symdice._algebra.inequalities.linear import Inequality, Linear, linear_form
from symdice._algebra.inequalities.regions import Region
from symdice._limits.deadline import poll, refuse_if_too_long
from symdice._rules.values import is_whole
from symdice._symbolic.simplify.quotients import ROUNDINGS, as_linear_inequality, without_rounding

_WHAT = "sorting out the cases of a formula"
CASE_FUNCTIONS = (Piecewise, Max, Min, Abs)
_MOST_TO_TRY = 4
"""The most case functions in a condition that is tried on both sides of an open inequality."""


def holds(condition: Any, valid: Region) -> bool:
    """Whether the condition is shown to hold throughout the region."""
    return refined_condition(S(condition), valid) is S.true


@lru_cache(maxsize=8192)
def refined_condition(condition: Basic, valid: Region) -> Basic:
    """True, false, or a condition that means the same in the region.

    A conjunction loses the parts that its others imply, and a disjunction is true if no point fails
    it. A relation is put to the region, with bounds in place of its roundings. If that leaves it
    open and it has a few cases, it is refined on both sides of one, in case the results agree. A
    linear inequality that is still open is written as a bound on one symbol.
    """
    if isinstance(condition, And):
        parts = list(
            ordered(And.make_args(And(*(refined_condition(c, valid) for c in condition.args))))
        )
        if restricted(valid, *parts).empty:
            return S.false
        for part in parts[:]:
            others = [other for other in parts if other != part]
            parts = others if others and holds(part, restricted(valid, *others)) else parts
        return And(*parts)
    if isinstance(condition, Or):
        either = Or(*(refined_condition(part, valid) for part in condition.args))
        return S.true if restricted(valid, Not(either)).empty else either
    if not isinstance(condition, Relational):
        return condition
    poll(_WHAT)
    if condition.has(*CASE_FUNCTIONS, *ROUNDINGS):
        sides = tuple(refined(side, valid) for side in condition.args)
        condition = condition if sides == condition.args else condition.func(*sides)
    if not isinstance(condition, Relational):
        return condition
    if (linear := as_linear_inequality(condition)) is not None:
        return refined_condition(linear, valid)
    unrounded, region = _with_bounded_roundings(condition, valid)
    if region.implies(unrounded):
        return S.true
    if region.implies(~unrounded):
        return S.false
    is_small = len(condition.atoms(*CASE_FUNCTIONS)) <= _MOST_TO_TRY
    if is_small and (cut := next(open_inequalities(condition, valid), None)):
        first, second = (
            refined_condition(condition, valid.where(side)) for side in (cut, cut.negated())
        )
        if first == second:
            return first
    if isinstance(condition, Eq | Ne) or len(rows := Region().where(condition).rows) != 1:
        return condition
    return as_bound(next(iter(rows)))


def _with_bounded_roundings(condition: Basic, valid: Region) -> tuple[Basic, Region]:
    """The condition with a symbol for each rounding and remainder, and bounds on those."""
    marks = {}
    for i, part in enumerate(ordered(condition.atoms(*ROUNDINGS))):
        marks[part] = mark = Symbol(f"rounded {i}", integer=is_whole(part) or None)
        if isinstance(part, floor):
            valid = valid.where(mark <= part.args[0], mark + 1 > part.args[0])
        elif isinstance(part, ceiling):
            valid = valid.where(mark >= part.args[0], mark - 1 < part.args[0])
        elif holds(part.args[1] > 0, valid):
            valid = valid.where(mark >= 0, mark < part.args[1])
    sides = (side.xreplace(marks) for side in condition.args)
    return condition.func(*sides, evaluate=False) if marks else condition, valid


def restricted(valid: Region, *conditions: Any) -> Region:
    """The part of the region where the conditions hold, as far as inequalities can say that."""
    return valid.where(*(part for condition in conditions for part in _consequences(S(condition))))


@lru_cache(maxsize=4096)
def _consequences(condition: Basic) -> tuple[Basic, ...]:
    return tuple(_conjuncts(condition))


def _conjuncts(condition: Basic) -> Iterator[Basic]:
    """Conditions that follow, such as x >= a and x >= b from x >= Max(a, b)."""
    if isinstance(condition, Not):
        condition = condition.to_nnf(simplify=False)
    if isinstance(condition, And):
        for part in condition.args:
            yield from _conjuncts(part)
        return
    yield condition
    if isinstance(condition, Relational) and not isinstance(condition, Eq | Ne):
        gap = condition.gts - condition.lts
        for part in gap.atoms(Max, Min):
            slope = gap.coeff(part)
            # Putting one argument for -Max or for +Min cannot make the gap smaller.
            is_bound = slope.is_negative if isinstance(part, Max) else slope.is_positive
            if is_bound and not (rest := gap - slope * part).has(part):
                for arg in part.args:
                    weaker = rest + slope * arg
                    yield from _conjuncts(weaker >= 0 if "=" in condition.rel_op else weaker > 0)


@lru_cache(maxsize=4096)
def as_bound(row: Inequality) -> Basic:
    """The inequality as a bound on one symbol, or on a multiple of it.

    A symbol of slope 1 or -1 is preferred, then the index of a sum, and then the outcome k.
    """
    left, right, is_lower = _solved_for_a_symbol(row.form)
    relation = (">" if is_lower else "<") + "=" * (not row.strict)
    declared = Region.of(row.form.slopes)
    return Rel(left, right, relation, evaluate=declared.implies(row) or declared.where(row).empty)


def up_to(k: Expr, bound: Any) -> Basic:
    """k <= bound. SymPy is slow to find that it cannot decide this for a symbol and a number."""
    is_open = k.is_Symbol and S(bound).is_Integer and int(bound) > 0 and not k.is_nonpositive
    return Le(k, bound, evaluate=not is_open)


def _solved_for_a_symbol(form: Linear) -> tuple[Expr, Expr, bool]:
    """A multiple of a symbol, its value where the form is 0, and whether the form rises with it."""

    def rank(symbol: Symbol) -> tuple[bool, bool, bool, str]:
        is_unit = abs(form.slope(symbol)) == 1
        return is_unit, isinstance(symbol, Index), symbol.name == "k", symbol.name

    slope = form.slope(subject := max(form.slopes, key=rank))
    left = abs(slope) * subject
    return left, left - form.expr() if slope > 0 else left + form.expr(), slope > 0


def with_equations(condition: Basic, valid: Region) -> Basic:
    """The condition, with x == a for x <= a where x >= a holds too, each solved for a symbol."""
    if isinstance(condition, Or):
        return Or(*(with_equations(part, valid) for part in condition.args))
    parts = set(And.make_args(condition))
    for part in ordered(parts.copy()):
        if isinstance(part, Ge | Le) and part.lhs.is_Symbol and part in parts:
            opposite = (Le if isinstance(part, Ge) else Ge)(*part.args, evaluate=False)
            if opposite in parts or holds(opposite, valid):
                parts = parts - {part, opposite} | {Eq(*part.args)}
        elif isinstance(part, Eq) and (form := linear_form(part.lhs - part.rhs)) and form.slopes:
            parts = parts - {part} | {Eq(*_solved_for_a_symbol(form)[:2])}
    return And(*parts)


@lru_cache(maxsize=16384, typed=True)
def refined(expr: Any, valid: Region) -> Any:
    """The expression without the cases that the region rules out, or the roundings it settles."""
    if is_quotient(expr) or not expr.args:
        return expr
    if isinstance(expr, Piecewise):
        cases = _possible_cases([(x.cond, _refining(x.expr)) for x in expr.args], valid)
        is_same = cases == list(map(tuple, expr.args)) and cases[-1][1] is S.true
        return expr if is_same and cases[1:] else _by_cases(cases)
    if isinstance(expr, Sum):
        term, index, *ends = outermost_sum(expr, valid.symbols)
        low, high = (refined(end, valid) for end in ends)
        # The index is known to lie between the limits only if those cannot be reversed.
        is_ordered = holds(high >= low - 1, valid)
        inner = restricted(valid, index >= low, index <= high) if is_ordered else valid
        if is_ordered and inner.empty or (term := refined(term, inner)) == 0:
            return S.Zero
        return Sum(term, (index, low, high))
    args = [refined(arg, valid) for arg in expr.args]
    if isinstance(expr, Max | Min):
        for arg in args[:]:
            beaten = (b >= arg if isinstance(expr, Max) else b <= arg for b in args if b != arg)
            args = [b for b in args if b != arg] if any(holds(c, valid) for c in beaten) else args
    elif isinstance(expr, Abs):
        for sign in (1, -1):
            if holds(sign * args[0] >= 0, valid):
                return sign * args[0]
    elif expr.is_Pow and args[0] == 0 and holds(args[1] > 0, valid):
        return S.Zero
    expr = expr if tuple(args) == expr.args else expr.func(*args)
    return without_rounding(expr, valid) if isinstance(expr, ROUNDINGS) else expr


def _refining(value: Expr) -> Callable[[Region], Expr]:
    return lambda region: refined(value, region)


def first_case(cases: Sequence[tuple[Any, Callable[[Region], Any]]], valid: Region) -> Expr:
    """The first value whose condition holds. Each is worked out in its own region.

    The conditions must cover the region, since the last one that can hold becomes "otherwise". If
    none can, the result is 0.
    """
    return _by_cases(_possible_cases(cases, valid))


def _possible_cases(
    cases: Sequence[tuple[Any, Callable[[Region], Any]]], valid: Region
) -> list[tuple[Any, Basic]]:
    branches = []
    for condition, value in cases:
        if (condition := refined_condition(S(condition), valid)) is S.false:
            continue
        branches.append((value(restricted(valid, condition)), condition))
        if condition is S.true or (valid := restricted(valid, Not(condition))).empty:
            break
    return branches


def _by_cases(branches: list[tuple[Any, Basic]]) -> Expr:
    if len(branches) <= 1:
        return S(branches[0][0]) if branches else S.Zero
    return long_piecewise([*branches[:-1], (branches[-1][0], True)])


def long_piecewise(cases: Sequence[tuple[Any, Any]], is_canonical: bool = False) -> Expr:
    """A `Piecewise` that may have very many cases. SymPy compares each with all before it.

    It need not if no two cases could be joined, and the conditions are written as it would.
    """
    refuse_if_too_long(30 * len(cases) * (len(cases) + 80), "a formula with this many cases")
    return Piecewise(*cases, evaluate=not is_canonical)


def open_inequalities(expr: Basic, valid: Region) -> Iterator[Inequality]:
    """The inequalities in free symbols that the cases ask about, and the region does not settle.

    An exponent is left alone, since Max(e, 0) there only keeps a power of 0 finite.
    """

    def tests(part: Basic, bound: frozenset[Symbol]) -> Iterator[tuple[Basic, frozenset[Symbol]]]:
        """Each relation that the part asks about, with the indices of the sums around it."""
        if isinstance(part, Sum):
            bound = bound.union(part.variables)
        if isinstance(part, Piecewise):  # its conditions come before its values
            yield from (test for case in part.args for test in tests(case.cond, bound))
        for arg in part.args[:1] if part.is_Pow else part.args:
            yield from tests(arg, bound)
        if isinstance(part, Max | Min):
            pairs = combinations(sorted(part.args, key=default_sort_key), 2)
            yield from ((a >= b, bound) for a, b in pairs)
        elif isinstance(part, Abs):
            yield part.args[0] >= 0, bound
        elif isinstance(part, Relational):
            yield (Eq(*part.args) if isinstance(part, Ne) else part), bound

    for condition, bound in tests(expr, frozenset()):
        if bound.isdisjoint(condition.free_symbols):
            for row in sorted(Region().where(condition).rows, key=lambda row: str(row.form)):
                if not valid.implies(row) and not valid.implies(row.negated()):
                    yield row


def is_defined(expr: Basic, valid: Region) -> bool:
    """Whether every part is shown to be finite in the region, and every sum to run forwards."""
    if isinstance(expr, Piecewise):
        return all(
            is_defined(condition, valid) and is_defined(value, restricted(valid, condition))
            for value, condition in expr.args
        )
    if isinstance(expr, Sum):
        term, index, low, high = outermost_sum(expr, valid.symbols)
        inner = restricted(valid, index >= low, index <= high)
        return holds(high >= low - 1, valid) and is_defined(term, inner)
    if expr.is_Pow and not _is_finite_power(expr.args[0], expr.args[1], valid):
        return False
    if isinstance(expr, Mod) and not _is_nonzero(expr.args[1], valid):
        return False
    if isinstance(expr, factorial | harmonic) and not holds(expr.args[0] >= 0, valid):
        return False
    if isinstance(expr, binomial) and not expr.args[1].is_integer:
        return False
    return all(is_defined(arg, valid) for arg in expr.args)


def _is_finite_power(base: Expr, exponent: Expr, valid: Region) -> bool:
    if exponent.is_Rational and exponent.p >= 0:
        return True
    return _is_nonzero(base, valid) or holds(exponent >= 0, valid)


def _is_nonzero(value: Expr, valid: Region) -> bool:
    top = value.as_numer_denom()[0]
    return value.is_zero is False or (linear_form(top) is not None and valid.nonzero(top))


def safe_power(base: Any, exponent: Any, valid: Region) -> Expr:
    """A power whose exponent is negative only in terms that another factor makes 0.

    If the base may be 0, the exponent is held at 0 there, so that the term is not 0 times infinity.
    """
    base, exponent = S(base), S(exponent)
    is_finite = _is_finite_power(base, exponent, valid)
    return refined(base ** (exponent if is_finite else Max(exponent, 0)), valid)


def indicator(condition: Any) -> Expr:
    return Piecewise((1, condition), (0, True))
