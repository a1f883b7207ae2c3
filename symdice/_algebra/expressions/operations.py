"""The number of operations that it takes to write a formula.

It is the count of SymPy's `count_ops`: a product is read as a quotient, a negative term as a
difference, and a fraction as a division. But that function rebuilds each product to count it, and
starts afresh on every formula. Here the count of each part is kept.

>>> operation_count(1 - k / (2 * n))
3
"""

from collections.abc import Sequence
from functools import lru_cache

from sympy import Basic, Expr, Integer, Mul, S, Sum, Tuple, exp, fraction
from sympy.core.operations import LatticeOp


@lru_cache(maxsize=32768)
def operation_count(expr: Basic) -> int:
    if isinstance(expr, Tuple):
        return sum(map(operation_count, expr))
    return _count(expr) if isinstance(expr, Expr) else int(expr.count_ops())


@lru_cache(maxsize=32768)
def _count(expr: Basic) -> int:
    """The count of a part of an expression, in which a relation is free."""
    if expr.is_Rational:
        return int(expr.p < 0) + int(expr.q != 1)
    if expr.is_Mul:
        return _is_negative(expr) + _unsigned_count(expr)
    if expr.is_Add:
        negatives = sum(map(_is_negative, expr.args))
        terms = sum(map(_unsigned_count, expr.args))
        return terms + len(expr.args) - 1 + (negatives == len(expr.args))
    if expr.is_Pow and expr.exp is S.NegativeOne:
        return 1 + _count(expr.base)
    if isinstance(expr, LatticeOp):
        own = len(expr.args) - 1
    else:
        is_operation = expr.is_Pow or expr.is_Function or isinstance(expr, Sum)
        own = bool(expr.args and is_operation) or expr is S.Exp1
    return own + sum(map(_count, expr.args))


def _is_negative(term: Expr) -> bool:
    number = term.args[0] if term.is_Mul else term
    return bool(number.p < 0 if number.is_Rational else number.is_Number and number < 0)


def _unsigned_count(term: Expr) -> int:
    """The count of the term, without its minus sign if it has one."""
    if not term.is_Mul:
        return _count(-term if _is_negative(term) else term)
    number, *factors = term.args if term.args[0].is_Rational else (S.One, *term.args)
    above = [Integer(abs(number.p))] * (abs(number.p) != 1)
    below = [Integer(number.q)] * (number.q != 1)
    for top, bottom in map(_as_quotient, factors):
        above += [top] * (top is not S.One)
        below += [bottom] * (bottom is not S.One)
    if not below:
        return len(above) - 1 + sum(map(_count, above))
    return 1 + _product_count(above) + _product_count(below)


def _product_count(factors: Sequence[Expr]) -> int:
    """SymPy would multiply a number into a lone sum, and may join powers."""
    is_rewritten = (
        len(factors) == 2
        and factors[0].is_Number
        and factors[1].is_Add
        or len({f.exp for f in factors if f.is_Pow and f.base.is_Number})
        < sum(f.is_Pow and f.base.is_Number for f in factors)
        or any(f.is_Mul for f in factors)
    )
    if is_rewritten:
        return _count(Mul(*factors))
    return max(len(factors) - 1, 0) + sum(map(_count, factors))


@lru_cache(maxsize=4096)
def _as_quotient(factor: Expr) -> tuple[Expr, Expr]:
    is_whole = not (factor.is_Pow or factor.is_Rational or isinstance(factor, exp))
    return (factor, S.One) if is_whole else fraction(factor)
