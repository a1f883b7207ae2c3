"""Operators and rounding, on rolls, numbers and quotients that have yet to be rounded.

A value here is a `Distribution`, a SymPy expression or a `Quotient`. A roll has whole outcomes
only, so a fraction with dice in it is carried as a numerator over a denominator until it is
rounded. Two fractions are combined over their least common denominator.

>>> half = binary("/", d(6), Integer(2), "d6/2", Conventions())
>>> rounded("ceil", half).chances()
{1: 1/3, 2: 1/3, 3: 1/3}
"""

import operator
from collections.abc import Callable, Sequence
from math import gcd, lcm
from typing import Any, NamedTuple

from sympy import Expr, Integer, Rational, S, floor

from symdice._algebra.inequalities.regions import Region
from symdice._api.construction.handles import rule_of
from symdice._api.constructors import maximum, minimum
from symdice._api.distribution import Distribution, roll_of
from symdice._limits.deadline import tracked
from symdice._limits.sizes import require
from symdice._notation.conventions import Conventions
from symdice._notation.diagnostics import FixItError
from symdice._notation.parser import require_short_numbers
from symdice._rules.core.lower import lower
from symdice._rules.syntax import nodes
from symdice._rules.visitors import memoized_visitor
from symdice.errors import NotationError, UnsupportedError

_OPERATORS = {"+": operator.add, "-": operator.sub, "/": operator.truediv, **nodes.OPERATORS}


class Quotient(NamedTuple):
    """A division of whole values that has not been rounded. `text` is how it was typed."""

    numerator: Any
    denominator: Any
    text: str


def not_a_quotient(value: Any) -> Any:
    """The value, in a place where it has to have been rounded."""
    if isinstance(value, Quotient):
        raise FixItError(
            f"{value.text} need not be a whole number, and tools round it differently",
            {f"floor({value.text})": "to round down", f"ceil({value.text})": "to round up"},
            "Round it with floor or ceil",
        )
    return value


def as_roll(value: Any) -> Distribution:
    value = not_a_quotient(value)
    if isinstance(value, Expr) and value.is_integer is not True:
        raise NotationError(
            f"{value} need not be a whole number; round it with floor(...) or ceil(...)"
        )
    require("nesting", (rule := rule_of(value)).height, "text nested this deeply")
    return roll_of(rule)


def negated(value: Any, text: str) -> Any:
    return (
        Quotient(-value.numerator, value.denominator, text)
        if isinstance(value, Quotient)
        else -value
    )


def binary(op: str, left: Any, right: Any, text: str, dialect: Conventions) -> Any:
    """An operator's result. `text` is how that was typed."""
    if op in ("/", "//", "%") and isinstance(right, Expr) and right == 0:
        raise NotationError("this divides by 0")
    has_no_dice = isinstance(left, Expr) and isinstance(right, Expr)
    if has_no_dice and (
        op in ("+", "-", "*", "/") or (op in ("//", "%") and left.is_number and right.is_number)
    ):
        return _of_expressions(op, left, right, text, dialect)
    if is_whole(left) and is_whole(right):
        return Quotient(left, right, text) if op == "/" else _of_rolls(op, left, right, dialect)
    (a, p), (b, q) = _as_fraction(left), _as_fraction(right)
    if dialect.uses_floats:
        _check_floats(op, left, p, right, q, text, dialect)
    if op == "*":
        return Quotient(a * b, Integer(p * q), text)
    common = lcm(p, q)
    a, b = _scaled(a, common // p), _scaled(b, common // q)
    if op == "/":
        return Quotient(a, b, text)
    result = _of_rolls(op, a, b, dialect)
    return Quotient(result, Integer(common), text) if op in ("+", "-", "%") else result


def _of_expressions(op: str, left: Expr, right: Expr, text: str, dialect: Conventions) -> Expr:
    are_fractions = left.is_Rational and right.is_Rational
    if are_fractions and dialect.uses_floats:
        _check_floats(op, left, left.q, right, right.q, text, dialect)
    if op == "%" and dialect.remainder_follows_dividend:
        result = abs(left) % abs(right) * (-1 if left < 0 else 1)
    else:
        result = _OPERATORS[op](left, right)
    require_short_numbers(result)
    if not are_fractions:
        operands = [left, right, 1 / right] if op == "/" else [left, right]
        _require_divisors_kept(operands, result, text)
    return result


def _require_divisors_kept(operands: Sequence[Expr], result: Expr, text: str) -> None:
    """SymPy forgets a divisor that cancels, though it may be 0."""
    from symdice._symbolic.domain.evident import divisors

    written = {x for operand in operands for x in divisors(operand) if x.is_zero is None}
    if lost := sorted(written.difference(divisors(result)), key=str):
        raise NotationError(f"{text} has no value where {lost[0]} is 0; cancel it yourself")


def _of_rolls(op: str, left: Any, right: Any, dialect: Conventions) -> Any:
    truncates = op == "%" and dialect.remainder_follows_dividend
    if truncates and not all(map(_is_never_positive, (left, right))):
        return _odd_extension(as_roll(left), lambda size: size % _unsigned(right))
    if op in ("+", "-", "*", "//", "%"):
        return _OPERATORS[op](as_roll(left) if op in ("//", "%") else left, right)
    return roll_of(nodes.Compare(op, rule_of(as_roll(left)), rule_of(as_roll(right))))


def is_whole(value: Any) -> bool:
    return isinstance(value, Distribution) or (isinstance(value, Expr) and bool(value.is_integer))


def _scaled(value: Any, factor: int) -> Any:
    return value if factor == 1 else value * factor


def _as_fraction(value: Any) -> tuple[Any, int]:
    """The value as a whole roll over a positive number.

    A roll for a divisor moves to the top: a/B is a * (L // B) over L, for a common multiple L.
    """
    if isinstance(value, Distribution):
        return value, 1
    top, bottom = value.as_numer_denom() if isinstance(value, Expr) else value[:2]
    if isinstance(bottom, Integer):
        return _scaled(top, 1 if bottom > 0 else -1), abs(int(bottom))
    if as_roll(bottom).free_symbols or not all(
        as_roll(bottom).quantile(q).is_finite for q in (0, 1)
    ):
        raise NotationError(
            f"the divisor {bottom} has no bound, so put its division alone in floor or ceil"
        )
    common = 1
    for outcome in tracked(as_roll(bottom).chances(), "dividing by each outcome of this roll"):
        common = lcm(common, outcome or 1)
    return top * (as_roll(Integer(common)) // bottom), common


def _check_floats(
    op: str, left: Any, p: int, right: Any, q: int, text: str, dialect: Conventions
) -> None:
    """Refuse what the tool's floating point may get wrong. `p` and `q` are the denominators.

    A float is exact if its denominator is a power of 2, and a single division is exact whenever
    its result is such a number. Rounding goes wrong only if a result of that kind is made from one
    that is not, which takes an odd factor that cancels.
    """
    p, q = (x // (x & -x) for x in (p, q))
    if op == "*" and p > 1:
        left, p, right, q = right, q, left, p
    if op == "*":
        is_safe = q == 1 or (p == 1 and getattr(left, "is_Rational", False) and gcd(left.p, q) == 1)
    else:
        is_safe = q == 1 if op in ("/", "//", "%") else gcd(p, q) == 1
    if not is_safe:
        raise NotationError(
            f"{dialect.title} works {text} out in floating point, which can fall just "
            "short of a whole number. Use whole numbers and divide last, as in floor(d6*7/10)"
        )


def _unsigned(value: Any) -> Any:
    """The absolute value, which stays the same rule if that is never negative."""
    return value if lower_bound(rule_of(value)) >= 0 else abs(value)


def _is_never_positive(value: Any) -> bool:
    return not (roll := as_roll(value)).free_symbols and roll.quantile(1) <= 0


def _odd_extension(roll: Distribution, function: Callable[[Distribution], Any]) -> Any:
    """f(roll) for an odd f, where `function` applies f to a roll that is never negative."""
    if lower_bound(rule_of(roll)) >= 0:
        return function(roll)
    if _is_never_positive(roll):
        return -function(-roll)
    if roll.free_symbols:
        raise NotationError(
            f"here the sign of {roll} matters, and it depends on a symbol. Type a number for that"
        )
    return (roll >= 0).then(
        lambda is_nonnegative: (
            function(roll.given(at_least=0))
            if is_nonnegative
            else -function(-roll.given(at_most=-1))
        )
    )


@memoized_visitor
def lower_bound(rule: nodes.Rule) -> Expr:
    """A number below every outcome, whatever values the symbols take. It may be -oo."""
    from symdice._symbolic.bounds import bounds
    from symdice._symbolic.simplify.refine import holds

    region = Region.of(rule.symbols)
    try:
        low = bounds(lower(rule), region).low
    except UnsupportedError:
        low = None
    if low is None:
        return S.NegativeInfinity
    at_zero = low.subs(dict.fromkeys(rule.symbols, 0))
    return at_zero if at_zero.is_Integer and holds(low >= at_zero, region) else S.NegativeInfinity


def symbol_names(value: Any) -> set[str]:
    parts = value[:2] if isinstance(value, Quotient) else (value,)
    return {symbol.name for part in parts for symbol in part.free_symbols}


def extreme(highest: bool, values: Sequence[Any], text: str) -> Any:
    choose = maximum if highest else minimum
    if all(map(is_whole, values)):
        return choose(*map(as_roll, values))
    parts = [_as_fraction(value) for value in values]
    common = lcm(*(bottom for _, bottom in parts))
    tops = (as_roll(_scaled(top, common // bottom)) for top, bottom in parts)
    return Quotient(choose(*tops), Integer(common), text)


def rounded(how: str, value: Any) -> Distribution:
    """By "floor", "ceil", "round", which takes a half upwards, or "trunc", which goes toward 0."""
    if isinstance(value, Distribution):
        return value
    parts = value.as_numer_denom() if isinstance(value, Expr) else value[:2]
    top, bottom = map(as_roll, parts)
    if how in ("floor", "ceil"):
        return top // bottom if how == "floor" else -(-top // bottom)
    if isinstance(value, Rational):
        return as_roll(floor(value + S.Half) if how == "round" else int(value))
    if how == "trunc" and lower_bound(rule_of(bottom)) >= 0:
        return _odd_extension(top, lambda size: size // bottom)
    top, common = _as_fraction(value)
    if how == "round":
        return as_roll(top * 2 + common) // (2 * common)
    return _odd_extension(as_roll(top), lambda size: size // common)


def magnitude(value: Any, text: str) -> Any:
    if isinstance(value, Quotient):
        return Quotient(abs(value.numerator), _unsigned(value.denominator), text)
    return abs(as_roll(value) if is_whole(value) else value)


def sign(value: Any) -> Distribution:
    return _odd_extension(as_roll(_as_fraction(value)[0]), lambda size: size > 0)


def power(base: Any, exponent: Any) -> Distribution:
    """A whole roll to a whole power, while floating point still holds every digit."""
    bases, exponents = as_roll(base), as_roll(exponent)
    if bases.free_symbols | exponents.free_symbols or exponents.quantile(0) < 0:
        raise NotationError("a power needs an exponent of 0 or more, and can have no symbols")
    largest, most = max(-bases.quantile(0), bases.quantile(1)), exponents.quantile(1)
    if most > 53 or not largest**most <= 2**53:
        raise NotationError("this power can pass 2**53, and the tool then rounds it")
    return bases.then(lambda x: exponents.then(lambda y: x**y))
