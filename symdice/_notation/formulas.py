"""A small, safe syntax for formulas with sums and binomials."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp
from lark import Tree
from sympy import Basic, Expr, Symbol

from symdice._notation import reading
from symdice._rules import values
from symdice.errors import NotationError
from symdice.symbols import Chance

_GRAMMAR = r"""
start: sum [COMPARE sum]
?sum: product | product (PLUS product)+
?product: unary | unary (TIMES unary)+
?unary: power | PLUS unary
?power: postfix | postfix POWER unary
?postfix: atom | atom BANG
?atom: NUMBER | NAME | call | "(" sum ")"
call: NAME "(" argument ("," argument)* ")"
?argument: sum | span
span: NAME "=" sum ".." sum | "(" NAME "," sum "," sum ")"

NAME: /[A-Za-z]+/
NUMBER: /\d+(\.\d+)?/
COMPARE: />=|<=|==|!=|=|>|</
PLUS: /[-+]/
POWER.2: /\^|\*\*/
TIMES: /[*\/]/
BANG: /!(?!=)/
%ignore " "
"""
_FUNCTIONS: Mapping[str, tuple[int, Callable[..., Expr]]] = {
    "binomial": (2, sp.binomial),
    "binom": (2, sp.binomial),
    "c": (2, sp.binomial),
    "factorial": (1, sp.factorial),
    "floor": (1, sp.floor),
    "ceil": (1, sp.ceiling),
    "abs": (1, sp.Abs),
    "min": (2, sp.Min),
    "max": (2, sp.Max),
    "mod": (2, sp.Mod),
}
_LARGEST_ARGUMENT = 1000
_SUM = "write a sum as sum(binomial(n, j), j = 0..n)"


def formula(text: str) -> Expr:
    """p and q are chances, x, y and z real numbers, and other letters integers >= 0.

    >>> formula("sum(C(n, j) * p^j, j = 0..n)")
    Sum(p**j*binomial(n, j), (j, 0, n))
    """
    left, op, _ = _parsed(text)
    if op is not None:
        raise NotationError("give the two sides of a claim as two formulas")
    return _finite(_value(left, {}))


def condition(text: str) -> Basic:
    left, op, right = _parsed(text)
    if op is None:
        raise NotationError("a condition compares two formulas, as in k <= n")
    return sp.Rel(
        _finite(_value(left, {})), _finite(_value(right, {})), "==" if op == "=" else str(op)
    )


def _parsed(text: str) -> list[Any]:
    source = reading.cleaned(text, "a formula").replace("∞", "oo")
    return reading.tree(_GRAMMAR, source, (*_FUNCTIONS, "sum", "oo"), _hint).children


def _hint(text: str, position: int) -> str:
    if re.match(r"[\w(]", text[position:]) and re.search(r"[\w)!] *$", text[:position]):
        return "write * for a product, as in 2*n"
    return f"formulas have + - * / ^ ! and binomial(n, k); {_SUM}"


def _finite(value: Expr) -> Expr:
    if value.has(sp.nan, sp.zoo) or value.is_infinite:
        raise NotationError("this formula divides by 0, or has no finite value")
    return value


def _symbol(name: str, bound: Mapping[str, Symbol]) -> Expr:
    if len(name) > 1:
        raise NotationError(
            f"{values.shown(name)} is not known; symbols are single letters, so write a "
            "product with *, and oo only as the end of a sum"
        )
    if name in bound:
        return bound[name]
    if name in "pq":
        return Chance(name)
    return (
        Symbol(name, real=True) if name in "xyz" else Symbol(name, integer=True, nonnegative=True)
    )


def _value(node: Any, bound: Mapping[str, Symbol]) -> Expr:
    if not isinstance(node, Tree):
        return (
            sp.Rational(values.number(str(node), "a number"))
            if node.type == "NUMBER"
            else _symbol(str(node), bound)
        )
    parts = node.children
    if node.data == "call":
        found = _call(str(parts[0]), parts[1:], bound)
    elif node.data == "span":
        raise NotationError(f"a range belongs in a sum; {_SUM}")
    elif node.data == "unary":
        found = _value(parts[1], bound) * (1 if parts[0] == "+" else -1)
    elif node.data == "postfix":
        found = _call("factorial", parts[:1], bound)
    elif node.data == "power":
        found = _power(_value(parts[0], bound), _value(parts[2], bound))
    else:
        found = _value(parts[0], bound)
        for op, other in zip(
            parts[1::2], (_value(part, bound) for part in parts[2::2]), strict=True
        ):
            found = _finite(
                {
                    "+": found.__add__,
                    "-": found.__sub__,
                    "*": found.__mul__,
                    "/": found.__truediv__,
                }[str(op)](other)
            )
            reading.require_small(found)
    reading.require_small(found)
    return _finite(found)


def _power(base: Expr, exponent: Expr) -> Expr:
    _require_modest(exponent, "an exponent")
    if exponent.is_number and not exponent.is_Integer:
        raise NotationError(f"the exponent {exponent} is not a whole number")
    return base**exponent


def _require_modest(value: Expr, what: str) -> None:
    if any(abs(x) > _LARGEST_ARGUMENT for x in value.atoms(sp.Rational)):
        raise NotationError(f"a number in {what} can be at most {_LARGEST_ARGUMENT:,}")


def _call(name: str, arguments: list[Any], bound: Mapping[str, Symbol]) -> Expr:
    if name.lower() == "sum":
        return _sum(arguments, bound)
    if name.lower() not in _FUNCTIONS:
        advice = (
            f"write {name}*(...) for a product"
            if len(name) == 1
            else f"the functions are sum, {', '.join(_FUNCTIONS)}"
        )
        raise NotationError(f"there is no function {values.shown(name)}; {advice}")
    count, function = _FUNCTIONS[name.lower()]
    if len(arguments) != count:
        raise NotationError(f"{name} takes {count} argument{'s' * (count > 1)}")
    found = [_value(argument, bound) for argument in arguments]
    if function in (sp.binomial, sp.factorial):
        _require_modest(found[-1], f"a {function.__name__}")
        if found[-1].is_number and not found[-1].is_Integer:
            raise NotationError(f"{name} needs a whole number, not {found[-1]}")
    elif any(x.has(sp.Sum) for x in found) or (function is sp.Mod and found[1] == 0):
        raise NotationError(f"{name} cannot take a sum, or divide by 0")
    try:
        return function(*found)
    except (ValueError, TypeError):
        raise NotationError(f"{name} needs real numbers") from None


def _sum(arguments: list[Any], bound: Mapping[str, Symbol]) -> Expr:
    term, *span = arguments
    if len(span) == 1 and isinstance(span[0], Tree) and span[0].data == "span":
        span = span[0].children
    if len(span) != 3 or not (isinstance(span[0], str) and len(span[0]) == 1 and span[0].isalpha()):
        raise NotationError(_SUM)
    index, low = Symbol(str(span[0]), integer=True), _value(span[1], bound)
    high = sp.oo if span[2] in ("oo", "inf", "infinity") else _value(span[2], bound)
    if any(end.is_integer is False for end in (low, high) if end is not sp.oo):
        raise NotationError("the limits of a sum must be whole numbers")
    return sp.Sum(_value(term, {**bound, index.name: index}), (index, low, high))
