"""What the coefficients and moments of a function are, from the way that it is built.

A node that is a coefficient or a moment is called a functional. Each function here that rewrites
one gives a node with the same value, which `identities` then reads in its place.
"""

from math import comb

from symdice._algebra.inequalities.linear import Linear
from symdice._proof.effort import remembered, spend
from symdice._proof.kernel.cases import TermReader
from symdice._proof.kernel.defined import defined
from symdice._proof.kernel.polynomials import node_of, times
from symdice._proof.kernel.signs import nonzero
from symdice._proof.kernel.syntax import (
    ONE,
    ZERO,
    Node,
    Unsupported,
    apply,
    bind,
    fresh,
    number,
    opened,
)


def _factors(f: Node, z: Node, reader: TermReader) -> list[Node]:
    """Factors whose product is f. An integer power of a product is that of its factors."""
    if z not in f.variables:
        return [f]
    match (f := reader.active_branch(f)).op, f.args:
        case "mul", args:
            return [part for arg in args for part in _factors(arg, z, reader)]
        case "pow", (base, e) if (form := reader.integer_form(e)) is not None:
            if not form.slopes and form.constant in (0, 1):
                return _factors(base, z, reader) if form else []
            if base.op == "pow" and (inner := reader.integer_form(base.args[1])) is not None:
                return _factors(base.args[0] ** node_of(times(inner, form)), z, reader)
            if base.op == "mul":
                return [part for arg in base.args for part in _factors(arg**e, z, reader)]
    return [f]


def _power_of_z(f: Node, z: Node, reader: TermReader) -> Linear | None:
    """s, if f is z**s."""
    if f.op == "pow" and (s := _power_of_z(f.args[0], z, reader)) is not None:
        return times(s, reader.require_integer_form(f.args[1], "an exponent"))
    return Linear(1) if f == z else None


def by_linearity(functional: Node, reader: TermReader, through_sums: bool) -> Node | None:
    """A coefficient or moment in terms of simpler ones; None if it has no such form.

    Both are linear. The coefficient of z**k in z**s * F is that of z**(k - s) in F, and its moment
    of order r follows by expanding (k + s)**r.

    See Wilf, "generatingfunctionology", chapter 2.
    """
    (z, f), index = opened(functional.args[0], "formal"), functional.args[1]
    constant, shift, rest = [], Linear(), []
    for part in _factors(f, z, reader):
        if z not in part.variables:
            constant.append(part)
        elif (s := _power_of_z(part, z, reader)) is not None:
            shift += s
        else:
            rest.append(part)

    def of(*parts: Node, at: Node = index) -> Node:
        if not parts:
            return apply("if", apply("eq", at), 1, 0)
        return bind(functional.op, z, parts[0] if len(parts) == 1 else apply("mul", *parts), at)

    if constant or shift:
        if functional.op == "coefficient":
            power = reader.require_integer_form(index, "a power") - shift
            return apply("mul", *constant, of(*rest, at=node_of(power)))
        r = int(reader.require_integer_form(index, "an order").constant)
        spend(100 * r)
        moved = (
            node_of(shift) ** (r - i) * comb(r, i) * of(*rest, at=number(i)) for i in range(r + 1)
        )
        return apply("mul", *constant, apply("add", *moved))
    if not rest:
        return of()
    for i, part in enumerate(rest):
        others = (*rest[:i], *rest[i + 1 :])
        if part.op == "add":
            return apply("add", *(of(arg, *others) for arg in part.args))
        if part.op == "sum" and through_sums:
            return bind("sum", j := fresh(), of(part.at(j), *others), *part.args[1:])
    return None


def by_position(functional: Node, reader: TermReader) -> Node | None:
    """The coefficient of z**k in F, where the place of k alone settles it; else None.

    A function with a value at 0 has no negative power, and a polynomial none above its degree. If a
    != 0, the binomial series gives (a + b*z)**m the coefficients C(m, k) * a**(m - k) * b**k.
    """
    z, index = fresh("formal"), functional.args[1]
    f, k = functional.at(z), reader.require_integer_form(index, "a power")
    if defined(functional.at(ZERO), reader.region) and not reader.decide(k):
        return ZERO
    if f.op == "pow" and (line := leading_term(f.args[0], z, reader)) and line[0] == Linear(1):
        m, a = f.args[1], f.args[0].subs({z: ZERO})
        if nonzero(a, reader.region) and reader.decide(k):
            return apply("binomial", m, index) * a ** (m - index) * line[1] ** index
    if (top := leading_term(f, z, reader)) and reader.decide(k - top[0]):
        return ZERO if reader.decide(k - top[0], strict=True) else top[1]
    return None


def leading_term(f: Node, z: Node, reader: TermReader) -> tuple[Linear, Node] | None:
    """(d, c) such that f is c * z**d plus lower powers, where c may be 0; None if not shown."""
    if f == z or z not in f.variables:
        return (Linear(1), ONE) if f == z else (Linear(), f)
    if f.op in ("add", "mul"):
        parts = [leading for arg in f.args if (leading := leading_term(arg, z, reader))]
        if len(parts) < len(f.args):
            return None
        if f.op == "mul":
            return sum((d for d, _ in parts), Linear()), apply("mul", *(c for _, c in parts))
        top = parts[0][0]
        for d, _ in parts:
            top = top if reader.decide(top - d) else d
        return top, apply("add", *(c for d, c in parts if reader.decide(d - top)))
    if f.op in ("pow", "binomial") and (inner := leading_term(f.args[0], z, reader)):
        (d, c), m = inner, reader.require_integer_form(f.args[1], "an exponent or lower index")
        if f.op == "pow":
            return (times(d, m), c ** f.args[1]) if reader.decide(m) else None
        if not reader.decide(m):
            return Linear(), ZERO
        if reader.region.holds(d - 1):
            return times(d, m), c ** f.args[1] * apply("reciprocal factorial", f.args[1])
    return None


@remembered
def derivative(f: Node, z: Node) -> Node:
    """df/dz for a function built by sums, products and powers, wherever the result has a value."""
    spend(30)
    if f == z or z not in f.variables:
        return ONE if f == z else ZERO
    varying = [i for i, arg in enumerate(f.args) if z in arg.variables]
    if f.op == "add":
        return apply("add", *(derivative(f.args[i], z) for i in varying))
    if f.op == "mul":
        others = {i: (*f.args[:i], *f.args[i + 1 :]) for i in varying}
        return apply("add", *(apply("mul", derivative(f.args[i], z), *others[i]) for i in varying))
    if f.op == "pow" and varying == [0]:
        base, e = f.args
        if e == ZERO:
            return ZERO
        less = number(e.value - 1) if e.op == "number" else e - 1
        return apply("mul", e, base**less, derivative(base, z))
    raise Unsupported(f"the derivative of a function with {f.op}(...) in it")
