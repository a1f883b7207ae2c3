"""The value of a node at a point, with sums added term by term: exactly, or between bounds.

Counterexamples are checked this way, and so is the rule `Exhaustion`.

>>> from symdice._proof.kernel.translation import translate
>>> value(translate(n / (n + 1)), {translate(n): 2})
Fraction(2, 3)
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from math import ceil, comb, factorial, floor, prod
from typing import NamedTuple, TypeVar

from symdice._proof.effort import spend
from symdice._proof.kernel.cases import TermReader
from symdice._proof.kernel.defined import defined
from symdice._proof.kernel.regions import Region
from symdice._proof.kernel.syntax import Node, Unsupported, fresh, number, opened
from symdice._proof.kernel.terms import Term

Exact = Fraction | int
"""Whole numbers are kept as ints, which are much quicker. So `/` is never used on these."""
Point = Mapping[Node, Exact]
_T = TypeVar("_T")
_EXTRA_TERMS = 40


class Pole(Exception):
    """The node has no value."""


class Unsummed(Unsupported):
    """The value needs the sum of this series."""

    def __init__(self, total: Node) -> None:
        super().__init__("an infinite series")
        self.total = total


def value(node: Node, point: Point) -> Exact:
    """The value that the table in `syntax` gives the node.

    Division by 0 and the factorial of a negative integer raise `Pole`. `Unsupported` is raised for
    a value that may be irrational, and for a pole inside a divisor, an exponent or a function,
    where other conventions still reach a value. A series is `Unsummed`.
    """
    match node.op, node.args:
        case "number", _:
            return _whole_as_int(node.value)
        case "variable", _ if node in point:
            return _whole_as_int(point[node])
        case "add" | "mul", args:
            parts = [value(arg, point) for arg in args]
            spend(3 * len(parts) + (sum(map(_bits, parts)) // 1000) ** 2)
            return sum(parts) if node.op == "add" else prod(parts)
        case "series", _:
            raise Unsummed(node)
        case "pow", (base, e):
            return _power(base, integer_value(e, point), point)
        case "if", (test, then, otherwise):
            return value(then if truth(test, point) else otherwise, point)
        case "floor", (x,):
            return floor(_rational_value(x, point))
        case "exp", (x,) if not _rational_value(x, point):
            return 1
        case "binomial", (top, bottom):
            return _binomial(_rational_value(top, point), integer_value(bottom, point))
        case "factorial" | "reciprocal factorial", (a,):
            return _factorial(integer_value(a, point), 1 if node.op == "factorial" else -1)
        case "sum", (body, start, end):
            low, high = integer_value(start, point), integer_value(end, point)
            span, sign = (range(low, high + 1), 1) if high >= low else (range(high + 1, low), -1)
            spend(3 * (span.stop - span.start) + 10)
            j, term = opened(body, "integer")
            return sign * sum(value(term, {**point, j: i}) for i in span)
        case "absolute sum", _:
            return _absolute_sum(node.subs({x: number(c) for x, c in point.items()}))
    raise Unsupported(f"the value of {node}")


def _whole_as_int(x: Exact) -> Exact:
    return x.numerator if x.denominator == 1 else x


class Enclosure(NamedTuple):
    """Rational numbers that a value lies between, or is equal to."""

    low: Exact
    high: Exact


def enclosure(node: Node, point: Point) -> Enclosure:
    """Rational bounds on a value, by interval arithmetic. They are equal unless it takes `exp`."""
    if node.op == "if":
        return enclosure(node.args[1 if truth(node.args[0], point) else 2], point)
    if node.op not in ("add", "mul", "pow", "exp") or not _has_exp(node):
        return Enclosure(x := value(node, point), x)
    if node.op == "exp":
        return _exponential(Fraction(_rational_value(node.args[0], point)))
    if node.op == "pow":
        base, e = _finite(enclosure, node.args[0], point), integer_value(node.args[1], point)
        if base.low <= 0 <= base.high:
            raise Unsupported("a power of a number that may be 0")
        return Enclosure(*sorted(_power(number(end), e, point) for end in base))
    total, *rest = (enclosure(arg, point) for arg in node.args)
    for part in rest:
        ends = [a + b if node.op == "add" else a * b for a in total for b in part]
        spend((_bits(ends[0]) // 500) ** 2)
        total = Enclosure(min(ends), max(ends))
    return total


@lru_cache(maxsize=4096)
def _has_exp(node: Node) -> bool:
    return any(part.op == "exp" for part in node.walk())


def _exponential(x: Fraction) -> Enclosure:
    """For x >= 0 the terms of exp's series halve from i = 2x on, so a term bounds its tail."""
    size = 2 * ceil(abs(x)) + _EXTRA_TERMS
    spend(size**2 * (1 + _bits(x)) // 10)
    terms = [abs(x) ** i / factorial(i) for i in range(size)]
    low = sum(terms, Fraction(0))
    return Enclosure(low, low + terms[-1]) if x >= 0 else Enclosure(1 / (low + terms[-1]), 1 / low)


def truth(condition: Node, point: Point) -> bool:
    """Whether a condition holds at the point. `Unsupported` is raised if that cannot be told."""
    if condition.op in ("and", "or", "not"):
        parts = [truth(part, point) for part in condition.args]
        return {"and": all(parts), "or": any(parts), "not": not any(parts)}[condition.op]
    low, high = _finite(enclosure, condition.args[0], point)
    if low < high and low <= 0 <= high:
        raise Unsupported("a comparison that is too close to call")
    return {"eq": low == 0, "ge": low >= 0, "gt": low > 0}[condition.op]


def _finite(evaluate: Callable[[Node, Point], _T], node: Node, point: Point) -> _T:
    try:
        return evaluate(node, point)
    except Pole:
        raise Unsupported("arithmetic with an infinite value") from None


def _bits(x: Exact) -> int:
    return x.numerator.bit_length() + x.denominator.bit_length() - 2 if x else 0


def _rational_value(node: Node, point: Point) -> Exact:
    if not _has_exp(node):
        return _finite(value, node, point)
    low, high = _finite(enclosure, node, point)
    if low < high:
        raise Unsupported("a value that may not be rational")
    return low


def integer_value(node: Node, point: Point) -> int:
    if (x := _rational_value(node, point)).denominator != 1:
        raise Unsupported("a value that may not be rational")
    return x.numerator


def _power(node: Node, e: int, point: Point) -> Exact:
    base = value(node, point) if e > 0 else _rational_value(node, point)
    if e < 0 and not base:
        raise Pole
    spend(9 + (abs(e) * _bits(base) // 2000) ** 2)
    power: Exact = base**e if e >= 0 else Fraction(base) ** e
    return power


def _factorial(a: int, e: int) -> Exact:
    if a < 0 < e:
        raise Pole
    if a < 0:
        return 0
    spend(6 + a**2 // 1000)
    return factorial(a) if e > 0 else Fraction(1, factorial(a))


def _binomial(top: Exact, bottom: int) -> Exact:
    if bottom < 0:
        return 0
    if top.denominator == 1:
        sign, natural_top = (
            (1, int(top)) if top >= 0 else (-1 if bottom % 2 else 1, bottom - int(top) - 1)
        )
        factors = max(min(bottom, natural_top - bottom), 0)
        spend(9 + factors**2 * natural_top.bit_length() // 10_000)
        return sign * comb(natural_top, bottom)
    spend(9 + bottom**2)
    return Fraction(prod(top - i for i in range(bottom)), factorial(bottom))


def _absolute_sum(functional: Node) -> Fraction:
    """The absolute sum of a polynomial whose coefficients are numbers, by multiplying it out."""
    x, is_defined = fresh("formal"), not functional.variables and defined(functional, Region())
    by_power = (
        TermReader(Region()).laurent_coefficients(x, functional.at(x)) if is_defined else None
    )
    if by_power is None or any(c != Term(c.number) for c in by_power.values()):
        raise Unsupported(f"the value of {functional}")
    return sum((abs(c.number) for c in by_power.values()), Fraction(0))
