"""That a node has a value: no division by 0, no negative factorial, no divergent series.

>>> from symdice._proof.kernel.translation import translate
>>> [defined(translate(x), Region()) for x in (1 / (n + 1), 1 / (n - 1))]
[True, False]
"""

from collections.abc import Callable

from symdice._proof.effort import remembered, spend
from symdice._proof.kernel.cases import TermReader, on_every_piece
from symdice._proof.kernel.growth import decays
from symdice._proof.kernel.polynomials import polynomial
from symdice._proof.kernel.positivity import NONNEGATIVE, POSITIVE
from symdice._proof.kernel.regions import Region
from symdice._proof.kernel.signs import nonzero, plainly_keeps_signs, signs_of_terms
from symdice._proof.kernel.syntax import Node, Unsupported, fresh, opened
from symdice._proof.kernel.terms import collect


@remembered
def defined(node: Node, region: Region) -> bool:
    """Whether the node is shown to have a value throughout the region.

    The test follows the table in `syntax`, op by op and case by case. Nothing is simplified first,
    so every part of the node counts. What the kernel cannot read raises `Unsupported`.
    """
    spend(20)
    if polynomial(node) is not None:
        return True
    if node.op in ("add", "mul", "exp"):
        return all(defined(arg, region) for arg in node.args)
    return on_every_piece(region, lambda reader: _defined_on_piece(node, reader))


def _defined_on_piece(node: Node, reader: TermReader) -> bool:
    region = reader.region
    match node.op, node.args:
        case "if", _:
            return defined(reader.active_branch(node), region)
        case "sum" | "series", _:
            (low, high), j = reader.limits(node), fresh()
            if not all(defined(node.at(j), span) for span in region.index_ranges(low, j, high)):
                return False
            return high is not None or decays(node.at(j), j, region, -1)
        case "coefficient" | "moment" | "absolute sum", _:
            return _functional_is_defined(node, reader)
        case _, args if node.op in ("unknown", "degree") or not all(
            defined(a, region) for a in args
        ):
            return False
        case "pow", (base, e):
            if not _is_integer(e, reader):
                if e.is_formal or not plainly_keeps_signs(base, POSITIVE, region):
                    raise Unsupported(f"the exponent {e}, which is not shown to be an integer")
                return True
            if (form := reader.form(e)) is None:
                return plainly_keeps_signs(e, NONNEGATIVE, region) or nonzero(base, region)
            return region.holds(form) or nonzero(base, region) or reader.decide(form)
        case "floor", (x,) if x.is_real:
            return True
        case "binomial" | "factorial" | "reciprocal factorial", (*_, a) if _is_integer(a, reader):
            return node.op != "factorial" or plainly_keeps_signs(a, NONNEGATIVE, region)
    raise Unsupported(f"{node}, as its argument is not shown to be real or an integer")


def _is_integer(node: Node, reader: TermReader) -> bool:
    return not node.is_formal and (node.is_integer or reader.integer_form(node) is not None)


def _functional_is_defined(functional: Node, reader: TermReader) -> bool:
    """Whether a coefficient, a moment or an absolute sum has a value.

    Any rational function has a Laurent series at 0. With no pole on the unit circle its
    coefficients there fall geometrically, so that every moment converges.
    """
    z, f = opened(functional.args[0], "formal")  # no region names a formal variable
    if not defined(f, reader.region):
        return False
    if functional.op == "absolute sum":
        return is_polynomial(f, z, reader)
    index = reader.require_integer_form(functional.args[1], "a power")
    if functional.op == "coefficient":
        return _is_rational_in(f, z, reader, lambda _: True)
    is_natural = not index.slopes and index.constant >= 0
    return is_natural and _is_rational_in(
        f, z, reader, lambda base: _has_dominant_coefficient(base, z, reader)
    )


def is_polynomial(f: Node, z: Node, reader: TermReader) -> bool:
    """Whether f, which has a value, is a polynomial in z, and has one wherever z is put."""
    return _is_rational_in(f, z, reader, lambda _: False)


def _is_rational_in(f: Node, z: Node, reader: TermReader, allowed: Callable[[Node], bool]) -> bool:
    """Whether f is rational in z, and divides only by what is allowed."""
    match (f := reader.active_branch(f)).op, f.args:
        case _ if f == z or z not in f.variables:
            return True
        case "add" | "mul" | "binomial", args:
            return all(_is_rational_in(arg, z, reader, allowed) for arg in args)
        case "pow", (base, e) if z not in e.variables and _is_rational_in(base, z, reader, allowed):
            if (form := reader.integer_form(e)) is None:
                return allowed(base)
            return reader.region.holds(form) or allowed(base) or reader.decide(form)
        case "sum", _:
            (low, high), j = reader.limits(f), fresh()
            return all(
                on_every_piece(span, lambda inner: _is_rational_in(f.at(j), z, inner, allowed))
                for span in reader.region.index_ranges(low, j, high)
            )
    return False


def _has_dominant_coefficient(f: Node, z: Node, reader: TermReader) -> bool:
    """Whether f, which has no pole on the unit circle, is shown to have no zero there.

    One coefficient of a Laurent polynomial has one sign, the others have the opposite sign or are
    0, and their total has the sign of the first. It then exceeds the others' absolute values
    together, and by the triangle inequality they cannot cancel it at |z| = 1.
    """
    if z not in f.variables:
        return nonzero(f, reader.region)
    if f.op in ("mul", "pow"):
        return all(
            _has_dominant_coefficient(part, z, reader)
            for part in (f.args if f.op == "mul" else f.args[:1])
        )
    if not (by_power := reader.laurent_coefficients(z, f)):
        return False
    for parts in (list(by_power.values()), [-c for c in by_power.values()]):
        others = [c for c in parts if signs_of_terms([-c], reader) <= NONNEGATIVE]
        if len(others) == len(parts) - 1 and signs_of_terms(collect(parts), reader) <= POSITIVE:
            return True
    return False
