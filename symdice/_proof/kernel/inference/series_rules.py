"""The rules of inference for power series and polynomials. Each docstring states a theorem."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from symdice._proof.kernel.cases import TermReader, on_every_piece
from symdice._proof.kernel.defined import defined
from symdice._proof.kernel.inference.steps import Inference, Obligation, Statement, covered
from symdice._proof.kernel.polynomials import node_of, polynomial, times
from symdice._proof.kernel.positivity import NONNEGATIVE, ZERO_SIGN
from symdice._proof.kernel.series import derivative, leading_term
from symdice._proof.kernel.signs import nonzero
from symdice._proof.kernel.syntax import ONE, ZERO, Node, apply, bind, fresh, number, opened
from symdice._serialize.tags import stored


@stored("binomial power")
class BinomialPower(NamedTuple):
    """(constant + z**stride * unit)**exponent, expanded up to the power `high` of its unit."""

    constant: Any
    stride: Any
    unit: Any
    exponent: Any
    high: Any


@stored("binomial series")
@dataclass(frozen=True)
class BinomialSeries(Inference):
    """[z**k] G*(a + z**s * U)**m is the sum of C(m, j) * a**(m - j) * [z**(k - s*j)] G*U**j.

    Here G and U are rational functions with a value at 0, a is free of z, and s >= 1 and m are
    integers. The sum runs over 0 <= j <= high. Either high >= m >= 0, for the binomial theorem; or
    a != 0 and s*(high + 1) > k, since the later terms of the binomial series start past z**k.

    The rule applies this to each of `binomials` in turn, the last outermost, with G the `cofactor`
    and k = index - shift. So it reads the coefficient of z**index in factor * z**shift * G * their
    product, for a factor free of z. Both sides of that equation must have values.

    See Graham, Knuth and Patashnik, "Concrete Mathematics", section 5.4.
    """

    z: Any
    factor: Any
    shift: Any
    cofactor: Any
    binomials: tuple[BinomialPower, ...]
    index: Any

    def holds(self, obligation: Obligation) -> bool:
        region, z = obligation.goal.region, obligation.variable(self.z, "formal")
        k = obligation.integer(self.index) - obligation.integer(self.shift)
        factor = obligation.defined_node(self.factor)
        product = remaining = obligation.defined_node(self.cofactor)
        free, regular, weight, power = [factor], [remaining], ONE, node_of(k)
        ranges: list[tuple[Node, Node]] = []
        for part in self.binomials:
            (a, unit), j = map(obligation.defined_node, (part.constant, part.unit)), fresh()
            s, m, high = map(obligation.integer, (part.stride, part.exponent, part.high))
            is_whole_expansion = region.holds(m) and region.holds(high - m)
            is_past_index = region.holds(times(s, high + 1) - k, strict=True) and nonzero(a, region)
            if not (region.holds(s - 1) and (is_whole_expansion or is_past_index)):
                return False
            product *= (a + z ** node_of(s) * unit) ** node_of(m)
            weight *= apply("binomial", node_of(m), j) * a ** (node_of(m) - j)
            remaining, power = remaining * unit**j, power - node_of(s) * j
            free, regular, ranges = [*free, a], [*regular, unit], [*ranges, (j, node_of(high))]
        total = weight * bind("coefficient", z, remaining, power)
        for j, end in ranges:
            total = bind("sum", j, total, 0, end)
        function = factor * z ** obligation.node(self.shift) * product
        known = bind("coefficient", z, function, obligation.node(self.index)) - factor * total
        return (
            not any(z in part.variables for part in free)
            and all(
                defined(bind("coefficient", z, f, 0) + f.subs({z: ZERO}), region) for f in regular
            )
            and defined(known, region)
            and obligation.concludes(known)
        )


@stored("differentiation")
@dataclass(frozen=True)
class Differentiation(Inference):
    """The moment of order r is (z * d/dz)**r F at 1, and [z**r] F is (d/dz)**r F at 0, over r!.

    The first holds as z * d/dz multiplies the coefficient of z**k by k, and the second is Taylor's
    theorem. The function and its derivative must have values at that point. Each moment or
    coefficient of a fixed order r >= 0 in the step, outside sums, is replaced; what is left is a
    term identity.
    """

    def holds(self, obligation: Obligation) -> bool:
        gap, values = obligation.goal.gap, {}
        for functional in gap.walk():
            r = (
                polynomial(functional.args[1])
                if functional.op in ("moment", "coefficient")
                else None
            )
            if r is not None and r.integral and not r.slopes and r.constant >= 0:
                values[functional] = _by_derivatives(functional, int(r.constant))
        known = apply("add", *values.values())
        return defined(known, obligation.goal.region) and obligation.concludes(
            gap - gap.subs(values)
        )


def _by_derivatives(functional: Node, order: int) -> Node:
    """A moment or coefficient, in a form with no value unless the function has one there too."""
    (z, function), moment = opened(functional.args[0], "formal"), functional.op == "moment"
    f = function
    for _ in range(order):
        f = derivative(f, z) * z if moment else derivative(f, z)
    scale = ONE if moment else apply("reciprocal factorial", order)
    return (f * scale + ZERO * function).subs({z: number(int(moment))})


@stored("differences")
@dataclass(frozen=True)
class Differences(Inference):
    """The sum of (-1)**(n - j) * C(n, j) * f(j) over 0 <= j <= n is n! * [x**n] f.

    Here n is `size`, an integer >= 0, and f a polynomial in x of degree at most n. The sum is the
    n-th difference of f at 0, and each difference lowers the degree by one. The step uses `factor`
    times the theorem.

    See Graham, Knuth and Patashnik, "Concrete Mathematics", section 5.3.
    """

    f: Any
    x: Any
    size: Any
    factor: Any

    def holds(self, obligation: Obligation) -> bool:
        f = obligation.defined_node(self.f)
        x = obligation.variable(self.x, "formal")
        size = obligation.integer(self.size)
        region, n, j = obligation.goal.region, node_of(size), fresh()

        def low_degree(reader: TermReader) -> bool:
            return (top := leading_term(f, x, reader)) is not None and reader.region.holds(
                size - top[0]
            )

        term = number(-1) ** (n - j) * apply("binomial", n, j) * f.subs({x: j})
        known = bind("sum", j, term, 0, n) - apply("factorial", n) * bind("coefficient", x, f, n)
        return on_every_piece(region, low_degree) and obligation.concludes(
            obligation.defined_node(self.factor) * known
        )


@stored("highest power")
@dataclass(frozen=True)
class HighestPower(Inference):
    """A polynomial f has degree d if [x**d] f is not 0, and [x**i] f is 0 for every integer i > d.

    The step is Degree(f, x) = d. The first premise gives [x**d] f a value, which is not 0. The
    second, in which i is called `index`, covers [x**i] f = 0.
    """

    index: Any

    def holds(self, obligation: Obligation) -> bool:
        goal, i, d = obligation.goal, fresh(), polynomial(obligation.goal.rhs)
        if len(obligation.premises) != 2 or goal.lhs.op != "degree" or d is None or not d.integral:
            return False
        top = obligation.premises[0].within(goal.region)
        above = obligation.premises[1].subs({obligation.node(self.index): i})
        last, later = (apply("coefficient", goal.lhs.args[0], power) for power in (goal.rhs, i))
        return (
            goal.signs >= ZERO_SIGN
            and defined(apply("absolute sum", goal.lhs.args[0]), goal.region)
            and top.establishes(Statement(last, top.rhs, ZERO_SIGN, goal.region))
            and nonzero(top.rhs, goal.region)
            and covered(
                Statement(later, ZERO, ZERO_SIGN, goal.region.between(d + 1, i, None)), [above]
            )
        )


@stored("absolute values")
@dataclass(frozen=True)
class AbsoluteValues(Inference):
    """If s * t**i * [x**i] f >= 0 for each i >= 0, with s and t each 1 or -1, then the absolute
    values of the coefficients of the polynomial f add up to s * f(t).

    The step's lhs is AbsoluteSum(f, x), s is (-1)**`parity`, and t is -1 if `alternating`. The
    premise, in which i is called `index`, covers the inequality.
    """

    index: Any
    parity: Any
    alternating: bool

    def holds(self, obligation: Obligation) -> bool:
        goal, i, t = obligation.goal, fresh(), number(-1 if self.alternating else 1)
        if len(obligation.premises) != 1 or goal.lhs.op != "absolute sum" or not goal.lhs.is_real:
            return False
        s = number(-1) ** node_of(obligation.integer(self.parity))
        term = s * t**i * apply("coefficient", goal.lhs.args[0], i)
        signed = Statement(term, ZERO, NONNEGATIVE, goal.region.where(apply("ge", i)))
        premise = obligation.premises[0].subs({obligation.node(self.index): i})
        return covered(signed, [premise]) and obligation.concludes(goal.lhs - s * goal.lhs.at(t))
