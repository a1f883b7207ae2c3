"""Finite measures with exact weights: the one map from outcomes to their chances."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from math import gcd
from operator import add, mul
from typing import Any, Generic, TypeVar

from sympy import Expr, S, sring
from sympy.polys.rings import PolyElement

from symdice._algebra.batches import batches, polled
from symdice._algebra.domains import (
    checked_product,
    guard_polynomial_gcd,
    guard_product,
    middle_value,
    operand_bits,
    polynomial_lcm,
)
from symdice._algebra.integers import common_multiple, guard_gcd
from symdice._algebra.polynomials.expansion import STEPS_PER_TERM, multiplied_out
from symdice._algebra.polynomials.factoring import factor_positive
from symdice._algebra.rationals import reduced_rationals
from symdice._algebra.series.terms import over_one_denominator
from symdice._limits.deadline import poll, refuse_if_hopeless, refuse_if_too_long
from symdice._limits.sizes import require, require_room

K = TypeVar("K")
L = TypeVar("L")
_WHAT = "listing the outcomes"


@dataclass(frozen=True, eq=False)
class Measure(Generic[K]):
    """Finitely many outcomes, with chances weight/total. These may add up to less than 1.

    An outcome is anything hashable. The weights and the total are all integers, or all polynomials
    in one of SymPy's rings, so nothing is divided until the end. No weight is 0.

    >>> uniform = Measure.of({1: 1, 2: 1, 3: 1})
    >>> uniform.product(uniform, max).where(lambda best: best > 1).conditioned().chances()
    {2: 3/8, 3: 5/8}
    """

    weights: Mapping[K, Any]
    total: Any
    base: int = 1
    """A hint for `reduced_rationals`."""

    @classmethod
    def of(cls, weights: Mapping[K, "int | Fraction | Expr"]) -> "Measure[K]":
        """The distribution with these relative weights."""
        values: list[Any] = list(weights.values())
        if any(issubclass(kind, Expr) for kind in set(map(type, values))):
            values = _as_polynomials(values)
        else:
            values = over_one_denominator(values).numerators
        pairs = zip(polled(weights, _WHAT), values, strict=True)
        return cls({outcome: weight for outcome, weight in pairs if weight}, sum(values))

    def __bool__(self) -> bool:
        return bool(self.weights)

    @property
    def mass(self) -> Any:
        """The weight of all the outcomes together."""
        return sum(polled(self.weights.values(), _WHAT), self.total * 0)

    def chances(self) -> dict[K, Expr]:
        """The chance of each outcome, as a SymPy rational or a quotient of factored polynomials."""
        if isinstance(self.total, int):
            rationals = reduced_rationals(list(self.weights.values()), self.total, self.base)
            return dict(zip(self.weights, rationals, strict=True))
        total = weight_expression(self.total)
        return {outcome: weight_expression(w) / total for outcome, w in self.weights.items()}

    def map(self, function: Callable[[K], L]) -> "Measure[L]":
        """The measure of a function of the outcome: the pushforward."""
        weights: dict[L, Any] = defaultdict(int)
        for outcome, weight in polled(self.weights.items(), _WHAT, operand_bits(self.total)):
            weights[function(outcome)] += weight
        return _without_zeros(weights, self.total)

    def where(self, test: Callable[[K], Any]) -> "Measure[K]":
        """The part whose outcomes pass the test, with their chances as they were."""
        pairs = polled(self.weights.items(), _WHAT)
        return Measure({outcome: weight for outcome, weight in pairs if test(outcome)}, self.total)

    def conditioned(self) -> "Measure[K]":
        """With the chances scaled to add up to 1."""
        return Measure(self.weights, self.mass)

    def product(self, other: "Measure[Any]", combine: Callable[[K, Any], L]) -> "Measure[L]":
        """The measure of a function of two independent outcomes."""
        left, right = in_one_ring([self, other])
        refuse_if_hopeless(2 * len(left.weights) * len(right.weights), _WHAT)
        total = checked_product(left.total, right.total, _WHAT)
        pairs, typical = left.weights.items(), middle_value(left.weights.values())
        first = next(iter(left.weights), None)
        tuple_bytes = 8 * (len(first) + 20) if isinstance(first, tuple) else 0
        weights: dict[L, Any] = defaultdict(int)
        for y, factor in right.weights.items():
            for batch in batches(pairs, _WHAT, operand_bits(factor) + tuple_bytes):
                guard_product(typical, factor, _WHAT, len(weights))
                if tuple_bytes:
                    require("memory", (len(weights) + len(batch)) * tuple_bytes >> 20, _WHAT)
                if combine is add:  # by far the commonest, and worth saving a call for
                    for x, weight in batch:
                        weights[x + y] += weight * factor
                elif combine is mul:
                    for x, weight in batch:
                        weights[x * y] += weight * factor
                else:
                    for x, weight in batch:
                        weights[combine(x, y)] += weight * factor
        return _without_zeros(weights, total)

    def bind(self, follow: Callable[[K], "Measure[L]"]) -> "Measure[L]":
        """The mixture: an outcome of this measure, and then one of the measure that follows it.

        >>> Measure.of({1: 1, 2: 1}).bind(lambda m: Measure.of({0: 1, 1: m - 1})).chances()
        {0: 3/4, 1: 1/4}
        """
        source, *branches = in_one_ring([self, *map(follow, polled(self.weights, _WHAT))])
        mixed = _weighted_sum(branches, source.weights.values())
        return Measure(mixed.weights, checked_product(mixed.total, source.total, _WHAT))

    def __add__(self, other: "Measure[K]") -> "Measure[K]":
        """The measure in which each outcome has the sum of its two chances."""
        return _weighted_sum(in_one_ring([self, other]), [1, 1])

    def __mul__(self, other: "Measure[K]") -> "Measure[K]":
        """The convolution: the sum of two independent outcomes. Tuples add entry by entry."""
        plus = _add_entries if isinstance(next(iter(self.weights), 0), tuple) else add
        return self.product(other, plus)

    def power(self, count: int, zero: K) -> "Measure[K]":
        """The sum of `count` independent outcomes, one at a time, which suits sparse tables."""
        refuse_if_hopeless(50 * count, _WHAT)
        total = Measure({zero: 1}, 1)
        for _ in range(count):
            total *= self
        return total

    def geometric(self) -> "Measure[K]":
        """1 + x + x**2 + ..., for a measure x whose one outcome is 0. Any other has no end."""
        (zero,) = self.weights
        return Measure({zero: self.total}, self.total - self.mass)


def _add_entries(a: Any, b: Any) -> Any:
    return tuple(map(add, a, b))


def _without_zeros(weights: dict[K, Any], total: Any) -> Measure[K]:
    """The measure with these sums of weights. Integers are positive, but polynomials can cancel."""
    require_room(_WHAT, len(weights))
    if isinstance(total, int):
        return Measure(dict(weights), total)
    return Measure({outcome: weight for outcome, weight in weights.items() if weight}, total)


def _weighted_sum(parts: Sequence[Measure[K]], factors: Iterable[Any]) -> Measure[K]:
    """The sum of each measure times its factor, over the least common multiple of their totals."""
    totals = [part.total for part in parts]
    is_numeric = isinstance(totals[0], int)
    total = common_multiple(totals) if is_numeric else reduce(polynomial_lcm, totals)
    weights: dict[K, Any] = defaultdict(int)
    for part, factor in zip(parts, factors, strict=True):
        factor = total // part.total * factor
        typical = middle_value(part.weights.values())
        for batch in batches(part.weights.items(), _WHAT, operand_bits(factor)):
            guard_product(typical, factor, _WHAT, len(weights))
            for outcome, weight in batch:
                weights[outcome] += weight * factor
    return _without_zeros(weights, total)


def in_lowest_terms(measure: Measure[K]) -> Measure[K]:
    """The same measure, without any factor that the total shares with all the weights."""
    common = measure.total
    for weight in measure.weights.values():
        if common == 1:
            break
        if isinstance(common, int):
            guard_gcd(common.bit_length(), weight.bit_length(), _WHAT)
            common = gcd(common, weight)
        else:
            guard_polynomial_gcd(common, weight, _WHAT)
            common = common.gcd(weight)
    if common == 1:
        return measure
    pairs = polled(measure.weights.items(), _WHAT, operand_bits(common))
    return Measure({outcome: w // common for outcome, w in pairs}, measure.total // common)


def in_one_ring(measures: Sequence[Measure[Any]]) -> Sequence[Measure[Any]]:
    """The same measures, with all weights in one ring if any of them is a polynomial."""
    rings = dict.fromkeys(getattr(measure.total, "ring", None) for measure in measures)
    if len(rings) == 1:
        return measures
    ring = reduce(lambda a, b: a.compose(b), filter(None, rings))

    def in_ring(weight: Any) -> PolyElement:
        poll(_WHAT)
        return ring(weight) if isinstance(weight, int) else weight.set_ring(ring)

    return [
        Measure({k: in_ring(w) for k, w in m.weights.items()}, in_ring(m.total)) for m in measures
    ]


def _as_polynomials(values: Sequence["int | Fraction | Expr"]) -> list[PolyElement]:
    """The values times one common factor that clears their denominators, in one ring over Z."""
    parts = [
        multiplied_out(x) for value in polled(values, _WHAT) for x in S(value).as_numer_denom()
    ]
    refuse_if_too_long(300 * len(parts), _WHAT)
    ring, polynomials = sring(parts)
    quotients = list(zip(polynomials[::2], polynomials[1::2], strict=True))
    if not ring.domain.is_ZZ:  # multiplying out can bring fractions back, as in 2**(n - 1)
        integer_ring = ring.clone(domain=ring.domain.get_ring())
        cleared = [(top.clear_denoms(), bottom.clear_denoms()) for top, bottom in quotients]
        quotients = [
            (
                (top * bottom_scale).set_ring(integer_ring),
                (bottom * top_scale).set_ring(integer_ring),
            )
            for (top_scale, top), (bottom_scale, bottom) in cleared
        ]
    multiple = reduce(polynomial_lcm, (bottom for _, bottom in quotients))
    return [checked_product(top, multiple // bottom, _WHAT) for top, bottom in quotients]


def weight_expression(weight: "int | PolyElement") -> Expr:
    """A weight as a SymPy expression, factored."""
    if isinstance(weight, int):
        return S(weight)
    refuse_if_too_long(STEPS_PER_TERM * len(weight) * (1 + weight.ring.ngens), _WHAT)
    return factor_positive(weight.as_expr())
