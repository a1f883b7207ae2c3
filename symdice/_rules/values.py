"""Reading the numbers that users pass in: exactly, or not at all.

Each function takes a value and `what`, the words for it in a refusal, such as "a weight".
"""

import math
import operator
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from numbers import Integral
from numbers import Rational as AnyRational
from typing import Any, TypeAlias

from sympy import (
    Dummy,
    Expr,
    Float,
    Integer,
    Rational,
    S,
    Symbol,
    ceiling,
    floor,
    preorder_traversal,
)

from symdice._algebra.rationals import decimal_digits, fraction, rational
from symdice._limits.sizes import limit, require
from symdice.errors import RuleError
from symdice.symbols import Chance

Whole: TypeAlias = "int | Expr"
Number: TypeAlias = "Fraction | Expr"

_LONGEST_INTEGER = 100
_TOO_LONG = 10**_LONGEST_INTEGER
_NUMBER = re.compile(r"\s*[-+]?(\d{1,4000}(/\d{1,4000})?|\d{0,2000}\.\d{1,2000})\s*", re.ASCII)
_FACTS = {
    "is_integer": "a whole number",
    "is_positive": "above 0",
    "is_nonnegative": "at least 0",
    "is_negative": "below 0",
    "is_nonpositive": "at most 0",
    "is_zero": "0",
    "is_even": "even",
    "is_odd": "odd",
    "is_rational": "rational",
    "is_prime": "prime",
    "is_composite": "composite",
}
"""What a symbol may be declared as, in words."""


def shown(value: object) -> str:
    """A short spelling of any value, for a message."""
    try:
        text = str(value) if isinstance(value, Fraction) else repr(value)
    except ValueError:
        text = decimal_digits(value) if isinstance(value, int) else "a very long number"
    return text if len(text) <= 60 else text[:57] + "..."


def number(value: Any, what: str) -> Number:
    """An exact number or a SymPy expression.

    >>> number(0.35, "a weight"), number("1/3", "a weight")
    (Fraction(7, 20), Fraction(1, 3))
    """
    if type(value) is int:
        return Fraction(value)
    if isinstance(value, Expr):
        return _expression(value, what)
    if getattr(value, "shape", None) == ():  # one number, as NumPy wraps it
        value = value.item()
    if isinstance(value, AnyRational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, float):
        return _decimal(value, what)
    if isinstance(value, Decimal) and value.is_finite() and abs(value.adjusted()) < 4000:
        return Fraction(value)
    if isinstance(value, str) and _NUMBER.fullmatch(value) and not re.search(r"/0+\s*$", value):
        return Fraction(value)
    raise RuleError(f'{what} must be an exact number such as 2, 0.35 or "1/3", not {shown(value)}')


def share(value: Any, what: str) -> Number:
    """A number, which text may give as a percentage, or with spaces round its slash."""
    if isinstance(value, str):
        text = "/".join(part.strip() for part in value.split("/"))
        with suppress(RuleError):
            return number(text.removesuffix("%"), what) / (100 if text.endswith("%") else 1)
    return number(value, what)


def weights(given: Sequence[Any]) -> list[Number]:
    """Weights are relative, but a percentage is a share of the whole and is never rescaled."""
    shares = [share(weight, "a weight") for weight in given]
    has_percentage = any(isinstance(weight, str) and "%" in weight for weight in given)
    if has_percentage and (total := S(sum(shares)).expand()) != 1:
        raise RuleError(
            f"weights given as percentages have to add up to 100%, and these come to "
            f"{100 * total}%; add what is missing, or give relative weights without the % sign"
        )
    return shares


def chance(value: Any) -> Fraction:
    """A chance above 0 and at most 1, which text may give as a percentage.

    >>> chance("65%"), chance(0.65), chance("13/20")
    (Fraction(13, 20), Fraction(13, 20), Fraction(13, 20))
    """
    if isinstance(exact := share(value, "a chance"), Expr) or not 0 < exact <= 1:
        raise RuleError(
            'a chance must be above 0 and at most 1, as in 0.65, "13/20" or "65%", not '
            + shown(value)
        )
    return exact


def _decimal(value: float, what: str) -> Fraction:
    if not math.isfinite(value):
        raise RuleError(f"{what} must be finite, not {value}")
    if float(short := f"{value:.6g}") != value:
        near = Fraction(value).limit_denominator(10**6)
        raise RuleError(
            f'{what} is the float {value}, which is not exact; write a string such as "{near}", '
            f"or Fraction({near.numerator}, {near.denominator})"
        )
    return Fraction(short)


def _expression(value: Expr, what: str) -> Number:
    if value.is_Rational:
        return fraction(value)
    value = without_floats(value, what)
    if value.is_Rational:
        return fraction(value)
    if any(hasattr(part, "pspace") for part in preorder_traversal(value)):
        raise RuleError(
            f"{what} cannot be the random variable {shown(value)}; make a roll of its chances, as "
            "in d(dict(density(X)))"
        )
    if not value.free_symbols or value.has(S.NaN, S.ComplexInfinity, S.Infinity, -S.Infinity):
        raise RuleError(f"{what} must be a rational number or hold a symbol, not {shown(value)}")
    return value


def without_floats(value: Expr, what: str) -> Expr:
    return value.xreplace({x: Rational(_decimal(float(x), what)) for x in value.atoms(Float)})


def whole(value: Any, what: str) -> Whole:
    """An integer, or an expression that stands for one."""
    if type(value) is not int:
        if type(value) is Integer or isinstance(value, Integral):
            value = operator.index(value)
        else:
            try:
                exact = number(value, what)
            except RuleError:
                if getattr(value, "free_symbols", None):
                    raise
                exact = None
            if isinstance(exact, Expr) and _may_be_whole(exact):
                return exact
            if not isinstance(exact, Fraction) or exact.denominator != 1:
                raise RuleError(f"{what} must be a whole number, not {shown(value)}")
            value = exact.numerator
    if abs(value) >= _TOO_LONG:
        raise RuleError(f"{what} has more than {_LONGEST_INTEGER} digits")
    return int(value)


def _may_be_whole(value: Expr) -> bool:
    return is_whole(value) or (value.is_integer is not False and not value.has(Chance))


def is_whole(value: "int | Number") -> bool:
    """Whether this is an integer wherever it has a value. SymPy does not say so of any floor."""
    if not isinstance(value, Expr):
        return value.denominator == 1
    if value.is_integer:
        return True
    marks = {part: Dummy(integer=True) for part in value.atoms(floor, ceiling)}
    return bool(marks and value.xreplace(marks).is_integer)


def bound(value: Any, what: str) -> "int | Number":
    """A number or an expression that outcomes are compared with, which need not be whole."""
    exact = value if type(value) is int else number(value, what)
    return whole(exact, what) if is_whole(exact) else exact


def rounded(value: "int | Number", up: bool) -> Whole:
    """The least integer that is at least the value if `up`, and else the greatest at most it.

    >>> rounded(Fraction(7, 2), up=True), rounded(n / 2, up=False)
    (4, floor(n/2))
    """
    if not isinstance(value, Expr):
        return math.ceil(value) if up else math.floor(value)
    return value if is_whole(value) else whole((ceiling if up else floor)(value), "a bound")


def integer(value: Any, what: str, least: int | None = None) -> int:
    """A concrete integer, at least `least`."""
    exact = whole(value, what)
    if not isinstance(exact, int):
        raise RuleError(f"{what} must be a number, not the expression {shown(value)}")
    at_least(exact, least, what)
    return exact


def at_least(value: Whole, least: int | None, what: str) -> None:
    if least is not None and (
        value < least if isinstance(value, int) else (value - least).is_negative
    ):
        raise RuleError(f"{what} must be at least {least}, not {shown(value)}")


def is_collection(value: Any) -> bool:
    """Whether this holds items. Text does not, nor does a NumPy array with no dimensions."""
    single = isinstance(value, str | bytes | type) or getattr(value, "shape", None) == ()
    return hasattr(value, "__iter__") and not single


def as_list(values: Any, what: str) -> list[Any]:
    """The items of an iterable, which must not be endless."""
    if not is_collection(values) or hasattr(values, "keys"):
        raise RuleError(f"{what} must be a list, not {shown(values)}")
    items = list(islice(values, limit("parts") + 1))
    require("parts", len(items), f"listing {what}")
    return items


def faces(on: Any, what: str = "`on`") -> frozenset[int]:
    """One integer or an iterable of them."""
    return frozenset(face_list(on, what))


def face_list(on: Any, what: str) -> list[int]:
    if callable(on) and not isinstance(on, Expr):
        raise RuleError(f"{what} takes a face or a list of faces, such as [5, 6], not a function")
    items = as_list(on, what) if is_collection(on) else [on]
    return [integer(item, f"a face in {what}") for item in items]


def admitted(symbol: Symbol, value: Number, ends: bool) -> Expr:
    """The value, if the symbol's assumptions allow it. With `ends`, a chance may be 0 or 1."""
    if isinstance(value, Expr):
        return value
    exact = rational(value)
    if isinstance(symbol, Chance):
        if not (0 <= value <= 1 if ends else 0 < value < 1):
            inside = "" if ends else " strictly between 0 and 1"
            raise RuleError(f"{symbol} is a chance{inside}, so it cannot be {shown(value)}")
        return exact
    for fact, words in _FACTS.items():
        if (declared := getattr(symbol, fact)) is not None and declared != getattr(exact, fact):
            wanted = words if declared else f"other than {words}"
            raise RuleError(f"{symbol} must be {wanted}, not {shown(value)}")
    return exact


def by_name(by_symbol: Mapping[Any, Any] | None, named: Mapping[str, Any]) -> dict[str, Number]:
    """The values given to `subs`."""
    if by_symbol is not None and not isinstance(by_symbol, Mapping):
        raise RuleError(
            "give values by name, as in subs(n=12), or as a mapping, as in subs({n: 12})"
        )
    pairs = [*(by_symbol or {}).items(), *named.items()]
    return {str(name): share(value, f"the value of {name}") for name, value in pairs}
