"""Polynomials with rational coefficients, each kept as a `Linear` form in its monomials.

A monomial is a node: a product of powers of variables, or of floors of polynomials. Linear
reasoning takes each for one more unknown. Long products and factoring go to a SymPy polynomial
ring.

>>> from symdice._proof.kernel.translation import translate
>>> form = polynomial(translate((n + 1) * (n - 1)))
>>> node_of(form), [node_of(f) for f, _ in factors(form)[1]]
((((n**2)) - 1), [(n - 1), (n + 1)])
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import product
from math import floor
from typing import Any

from sympy import ZZ, ring

from symdice._algebra.inequalities.linear import Linear
from symdice._proof.effort import budget, spend, spend_once
from symdice._proof.kernel.syntax import ONE, Node, apply, number, order

Powers = Mapping[Node, int]
_MOST_MONOMIALS = 40
_HIGHEST_POWER = 12
_MOST_BITS = 4000


def unknown(key: Node) -> Linear:
    """The form that is just this monomial."""
    return Linear.over(1, 0, {key: 1})


@lru_cache(maxsize=8192)
def powers_in(key: Node) -> Powers:
    """A monomial's variables and floors, with their exponents."""
    if key.op != "mul":
        return {} if key is ONE else {key: 1}
    return {power.args[0]: int(power.args[1].value) for power in key.args}


def generators(forms: Iterable[Linear]) -> list[Node]:
    """The variables and floors that the forms are polynomials in."""
    variables = {x for form in forms for key in form.weights for x in powers_in(key)}
    return sorted(variables, key=order)


@lru_cache(maxsize=8192)
def _monomial(*powers: tuple[Node, int]) -> Node:
    """The product of these powers of generators. The empty product is `ONE`."""
    exponents = Counter[Node]()
    for x, e in powers:
        exponents[x] += e
    present = sorted(+exponents, key=order)
    if exponents.total() < 2:
        return present[0] if present else ONE
    return apply("mul", *(x ** exponents[x] for x in present))


@lru_cache(maxsize=8192)
def _monomial_product(a: Node, b: Node) -> Node:
    return _monomial(*powers_in(a).items(), *powers_in(b).items())


def _numerator(form: Linear) -> Mapping[Node, int]:
    """The form times its denominator, by monomial."""
    return {**form.weights, ONE: form.offset} if form.offset else form.weights


def _quotient(numerator: dict[Node, int], denominator: int) -> Linear:
    return Linear.over(denominator, numerator.pop(ONE, 0), numerator)


def times(a: Linear, b: Linear) -> Linear:
    """The product of two polynomials."""
    if not (a.weights and b.weights):
        return b * a.constant if b.weights else a * b.constant
    total: dict[Node, int] = {}
    for (x, c), (y, d) in product(_numerator(a).items(), _numerator(b).items()):
        key = _monomial_product(x, y)
        total[key] = total.get(key, 0) + c * d
    return _quotient(total, a.denominator * b.denominator)


def coefficients(form: Linear, x: Node) -> dict[int, Linear]:
    """The polynomial's coefficients in one of its generators, by power; those other than 0."""
    by_power: dict[int, dict[Node, int]] = {}
    for key, c in _numerator(form).items():
        others = dict(powers_in(key))
        e = others.pop(x, 0)
        by_power.setdefault(e, {})[_monomial(*others.items())] = c
    return {e: _quotient(numerator, form.denominator) for e, numerator in by_power.items()}


@lru_cache(maxsize=8192)
def node_of(form: Linear) -> Node:
    """The node for a polynomial, with its monomials in a fixed order."""
    keys = sorted(form.slopes, key=order)
    parts = [key if form.slopes[key] == 1 else number(form.slopes[key]) * key for key in keys]
    parts += [number(form.constant)] if form.constant or not parts else []
    return parts[0] if len(parts) == 1 else apply("add", *parts)


@lru_cache(maxsize=32768)
def polynomial(node: Node) -> Linear | None:
    """The node as a short polynomial; None if it is not one. Such a node always has a value."""
    if node.op in ("number", "variable"):
        return Linear(node.value) if node.op == "number" else unknown(node)
    if node.op not in ("add", "mul", "pow", "floor"):
        return None
    parts = [form for arg in node.args if (form := polynomial(arg)) is not None]
    if len(parts) < len(node.args):
        return None
    if node.op == "add":
        return sum(parts, Linear())
    if node.op == "floor":
        return _floor(parts[0]) if node.is_real else None
    if node.op == "pow":
        base, e = parts
        if e.weights or not e.integral:
            return None
        bits = (abs(base.offset) * base.denominator).bit_length() * abs(e.offset)
        if abs(e.offset) > _HIGHEST_POWER and (base.weights or bits > _MOST_BITS):
            return None
        if not base.weights:
            return Linear(base.constant**e.offset) if base or e.offset >= 0 else None
        if e.offset < 0:
            return None
        parts = [base] * e.offset
    total = Linear(1)
    for part in parts:
        if len(total.weights) * len(part.weights) > _MOST_MONOMIALS:
            return None
        total = times(total, part)
    return total


def _floor(form: Linear) -> Linear:
    """floor(w + f) = w + floor(f) for an integer w, which is taken as large as it can be."""
    slopes = {key: Fraction(floor(c)) for key, c in form.slopes.items() if key.is_integer}
    rest = form - (whole := Linear(floor(form.constant), slopes))
    return whole + unknown(apply("floor", node_of(rest))) if rest.slopes else whole


def primitive(form: Linear) -> tuple[Fraction, Linear]:
    """A polynomial with variables as c * f, where f is the same for all its multiples.

    The coefficients of f are coprime integers, and that of its first monomial is positive.
    """
    c = -form.content if form.weights[min(form.weights, key=order)] < 0 else form.content
    return c, form if c == 1 else form * (1 / c)


class Ring:
    """SymPy's ring of polynomials over the integers, in the generators of some forms."""

    def __init__(self, forms: Iterable[Linear]) -> None:
        self.generators = generators(forms)
        self.domain = _integer_ring(len(self.generators))

    def element(self, form: Linear) -> Any:
        """The ring's element for a form whose coefficients are integers."""
        assert form.denominator == 1
        spend(5 * len(parts := _numerator(form)))
        exponents = (tuple(powers_in(key).get(x, 0) for x in self.generators) for key in parts)
        return self.domain.zero.new(zip(exponents, map(ZZ.dtype, parts.values()), strict=True))

    def product(self, c: int, powers: Mapping[Linear, int]) -> Any:
        """c * prod(f**e), multiplied out, for exponents >= 0."""
        total = self.domain.one.mul_ground(c)
        for f, e in powers.items():
            spend(e if len(base := self.element(f)) > 1 else e.bit_length())
            for factor in [base**e] if len(base) == 1 else [base] * e:
                spend(len(total) * len(factor) * 2 + 5)
                total *= factor
        return total

    def form(self, element: Any) -> Linear:
        """The polynomial that an element of the ring is."""
        spend(15 * len(element))
        keys = (_monomial(*zip(self.generators, powers, strict=True)) for powers in element)
        return _quotient(dict(zip(keys, map(int, element.values()), strict=True)), 1)


@lru_cache(maxsize=64)
def _integer_ring(size: int) -> Any:
    return ring([f"x{i}" for i in range(size)], ZZ)[0]


def degree(form: Linear) -> int:
    """The total degree."""
    return max((sum(powers_in(key).values()) for key in form.weights), default=0)


def factors(form: Linear) -> tuple[Fraction, tuple[tuple[Linear, int], ...]]:
    """A primitive polynomial as a sign times powers of irreducible primitive ones."""
    if (size := degree(form)) < 2:
        return Fraction(1), ((form, 1),)
    spend_once(form, len(form.slopes) * (300 + 20 * size) + size**3 // 2)
    with budget():  # so that the effort is the same whether or not the cache has it
        return _factors(form)


@lru_cache(maxsize=4096)
def _factors(form: Linear) -> tuple[Fraction, tuple[tuple[Linear, int], ...]]:
    integer_ring = Ring([form])
    c, irreducibles = integer_ring.element(form).factor_list()
    parts = [(primitive(integer_ring.form(f)), int(e)) for f, e in irreducibles]
    sign = reduce(lambda total, part: total * part[0][0] ** part[1], parts, Fraction(int(c)))
    return sign, tuple((f, e) for (_, f), e in parts)
