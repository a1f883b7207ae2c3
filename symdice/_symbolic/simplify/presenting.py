"""The last pass over a formula, which arranges it as a textbook would and leaves its values alone.

Nested cases become one list with the main case first, and powers of primes are regrouped as powers
of chances.

>>> presented(binomial(n, k) * 2 ** (n - k) / 3**n, Region.of([n, k]))
(2/3)**(-k + n)*binomial(n, k)/3**k
"""

from collections import defaultdict
from functools import partial
from itertools import combinations
from typing import Any

from sympy import And, Basic, Expr, Max, Mod, Mul, Not, Piecewise, Pow, S, Sum, binomial, floor

from symdice._algebra.expressions.parts import parts_in, symbols_in
from symdice._algebra.expressions.substitution import Index
from symdice._algebra.inequalities.linear import linear_form
from symdice._algebra.inequalities.regions import Region
from symdice._symbolic.simplify.refine import (
    holds,
    is_defined,
    refined_condition,
    restricted,
    with_equations,
)
from symdice._symbolic.simplify.shortening import shortened, with_one_otherwise
from symdice._symbolic.simplify.tidy import is_rational_function, tidied

Case = tuple[Expr, Basic]
_MOST_TO_REARRANGE = 16


def presented(formula: Expr, valid: Region) -> Expr:
    formula = _with_guarded_divisors(shortened(_as_flat_list(formula, valid), valid), valid)
    if parts_in(formula, binomial):
        formula = formula.replace(lambda x: isinstance(x, Sum), partial(_without_guards, valid))
        formula = formula.replace(lambda x: x.is_Mul and x.has(binomial), _as_binomial_law)
    if any(len(symbols_in(power.exp)) > 1 for power in parts_in(formula, Pow)):
        formula = formula.replace(_has_split_powers, _regrouped)
    return _without_leading_minus(formula)


def _without_leading_minus(formula: Expr) -> Expr:
    """-(1 - 1/p**m)/(1 - p) as (1/p**m - 1)/(1 - p): a bracket of unknown sign takes the minus."""
    if isinstance(formula, Piecewise):
        return formula.func(*((_without_leading_minus(x), when) for x, when in formula.args))
    number, factors = formula.as_coeff_mul()
    bracket = next((f for f in factors if f.is_Add and not is_rational_function(f)), None)
    if number >= 0 or bracket is None or len(factors) < 2:
        return formula
    return Mul(-number, *(-f if f is bracket else f for f in factors))


def _without_guards(valid: Region, total: Sum) -> Expr:
    """C(j, j) makes the terms below j = 0 vanish, so it can go if no limit reaches them.

    A sum with reversed limits runs from high + 1 to low - 1, so `high` has to be at least -1.
    """
    j, low, high = total.limits[-1]
    guards = [c for c in total.atoms(binomial) if c.args == (j, j)]
    if not (
        guards and low.is_nonnegative and ((high + 1).is_nonnegative or holds(high >= -1, valid))
    ):
        return total
    return total.xreplace(dict.fromkeys(guards, S.One))


def _as_binomial_law(product: Expr) -> Expr:
    """C(n, k) * 2**(n - k) / 3**n as C(n, k) * (1/3)**k * (2/3)**(n - k); other products stay."""
    choices = [f.args for f in product.args if isinstance(f, binomial)]
    weight = Mul(*(powers := _powers_of_numbers(product)))
    if len(choices) != 1 or weight.free_symbols != {*choices[0]} or len(powers) < 2:
        return product
    (n, k), others = choices[0], (f for f in product.args if f not in powers)
    # The powers multiply to c * a**n * b**k, so three values of n and k determine them.
    one, hit, miss = (weight.xreplace({n: S(a), k: S(b)}) for a, b in ((0, 0), (1, 1), (1, 0)))
    return Mul(*others, hit**k, miss ** (n - k)) if one == hit + miss == 1 else product


def _powers_of_numbers(product: Basic) -> list[Expr]:
    """The factors that are a positive rational number to a linear power that is always whole."""
    powers = (f for f in product.args if f.is_Pow and f.base.is_Rational and f.base > 0)
    return [f for f in powers if (form := linear_form(f.exp)) is not None and form.integral]


def _has_split_powers(part: Basic) -> bool:
    """Whether a product has powers of numbers whose exponents share two symbols or more."""
    powers = [f for f in _powers_of_numbers(part) if f.base.is_Integer] if part.is_Mul else []
    return any(len(a.free_symbols & b.free_symbols) > 1 for a, b in combinations(powers, 2))


def _regrouped(product: Expr) -> Expr:
    """Powers of primes as powers of chances: 2**(n - j) * 3**(j - n) is (2/3)**(n - j).

    Each symbol gets the one base that it is the exponent of, and reciprocal bases are joined.
    """
    powers, exponents = _powers_of_numbers(product), defaultdict[Expr, Expr](int)
    for symbol in Mul(*powers).free_symbols:
        base = Mul(*(f.base ** f.exp.coeff(symbol) for f in powers))
        exponents[min(base, 1 / base)] += symbol if base < 1 else -symbol
    constants = (f.base ** f.exp.as_coeff_Add()[0] for f in powers)
    others = (f for f in product.args if f not in powers)
    return Mul(*others, *constants, *(base**e for base, e in exponents.items()))


def _as_flat_list(formula: Expr, valid: Region) -> Expr:
    """The formula as one list of cases, which is shortened and reordered if it is not long.

    The order stays if a condition may be undefined, since an earlier case may be what guards it.
    """
    if not (cases := _flattened(formula, valid))[1:]:
        return formula
    if len(cases) <= _MOST_TO_REARRANGE and all(is_defined(when, valid) for _, when in cases):
        cases = _main_case_first(_without_repeats_of_the_last(cases, valid), valid)
    return Piecewise(*((value, with_equations(when, valid)) for value, when in cases))


def _with_guarded_divisors(expr: Any, valid: Region) -> Any:
    """The formula with Max(b, 1) for a divisor b that only the condition of its case keeps from 0.

    Symbols may get their values one at a time, and SymPy would divide before it can decide the
    case. A condition on one symbol is decided as soon as that has a value, so only such conditions
    are trusted to keep b from 0. Only the divisors in `Mod` and `floor` are guarded.
    """
    if not parts_in(expr, Mod, floor):
        return expr
    if isinstance(expr, Piecewise):
        cases = []
        for value, when in expr.args:
            on_one_symbol = [part for part in And.make_args(when) if len(part.free_symbols) == 1]
            cases.append(
                (
                    _with_guarded_divisors(value, restricted(valid, *on_one_symbol)),
                    _with_guarded_divisors(when, valid),
                )
            )
            valid = restricted(valid, Not(when)) if len(when.free_symbols) == 1 else valid
        return expr if cases == list(map(tuple, expr.args)) else Piecewise(*cases)
    args = [_with_guarded_divisors(arg, valid) for arg in expr.args]
    if isinstance(expr, Mod) and _may_be_zero(args[1], valid):
        args[1] = Max(args[1], 1)
    elif isinstance(expr, floor):
        top, bottom = args[0].as_numer_denom()
        args[0] = top / Max(bottom, 1) if _may_be_zero(bottom, valid) else args[0]
    return expr if tuple(args) == expr.args else expr.func(*args)


def _may_be_zero(divisor: Expr, valid: Region) -> bool:
    """Whether it may be 0 but is never negative, so that Max(divisor, 1) changes nothing else."""
    return not divisor.has(Index) and holds(divisor >= 0, valid) and not holds(divisor >= 1, valid)


def _flattened(formula: Expr, valid: Region) -> list[Case]:
    """Cases within cases as one list. One that keeps a divisor from 0 stays around the others.

    A product with one `Piecewise`, which is 0 in all cases but one, has its other factors moved
    inside that.
    """
    inner = [part for part in formula.args if isinstance(part, Piecewise)] if formula.is_Mul else []
    is_one_case = len(inner) == 1 and sum(value != 0 for value, _ in inner[0].args) == 1
    if is_one_case and formula.count(inner[0]) == 1:
        rest = formula.xreplace({inner[0]: S.One})
        return [(tidied(x * rest, restricted(valid, when)), when) for x, when in inner[0].args]
    if not isinstance(formula, Piecewise):
        return [(formula, S.true)]
    if (joined := with_one_otherwise(formula, valid)) is not None:
        return _flattened(joined, valid)
    cases = []
    for value, condition in formula.args:
        nested = _flattened(value, restricted(valid, condition))
        if nested[1:] and all(is_defined(when, valid) for _, when in nested):
            cases += [(x, refined_condition(condition & when, valid)) for x, when in nested]
        else:
            cases.append((Piecewise(*nested), condition))
        valid = (
            restricted(valid, Not(condition)) if len(formula.args) <= _MOST_TO_REARRANGE else valid
        )
    return cases


def _without_repeats_of_the_last(cases: list[Case], valid: Region) -> list[Case]:
    """Leave a case to "otherwise" if it has that value, and no case between them would catch it."""
    kept = cases[-1:]
    for value, when in reversed(cases[:-1]):
        later = (refined_condition(when & other, valid) for _, other in kept[:-1])
        if value != kept[-1][0] or any(both is not S.false for both in later):
            kept.insert(0, (value, when))
    return kept


def _main_case_first(cases: list[Case], valid: Region) -> list[Case]:
    """The longest value at the head of a list that starts with a mere number.

    Its condition gains the negations of those that it passes, so that it takes nothing from them.
    """
    main = max(cases, key=lambda case: len(case[0].free_symbols) and case[0].count_ops() + 1)
    if cases[0][0].free_symbols or main is cases[0]:
        return cases
    earlier = (Not(when).to_nnf(simplify=False) for _, when in cases[: cases.index(main)])
    *others, (last, _) = (case for case in cases if case is not main)
    return [(main[0], refined_condition(And(main[1], *earlier), valid)), *others, (last, S.true)]
