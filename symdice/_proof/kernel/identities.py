"""Deciding that a node is 0, or keeps a sign, once atoms that are equal have been matched.

The normal form of `terms` compares an atom, such as a long sum, only as it stands. So where terms
are left over, atoms are rewritten and the node is read again: a coefficient by linearity or by its
position, and any other by an earlier atom that it equals, or for a sum nearly equals. An equation
that `vanishes` shows is called a term identity.

>>> from sympy import Sum
>>> from symdice._proof.kernel.translation import translate
>>> longer, shorter = (Sum(k**k, (k, 1, end)) for end in (n + 1, n))
>>> vanishes(translate(longer - shorter - (n + 1) ** (n + 1)), Region())
True
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from symdice._algebra.inequalities.linear import Linear
from symdice._proof.effort import remembered, spend
from symdice._proof.kernel.cases import LONGEST_WRITTEN_OUT, TermReader, throughout
from symdice._proof.kernel.polynomials import node_of, polynomial
from symdice._proof.kernel.regions import Region
from symdice._proof.kernel.series import by_linearity, by_position
from symdice._proof.kernel.signs import signs, signs_of_terms
from symdice._proof.kernel.syntax import ANY_SIGN, BINDERS, Node, Signs, Unsupported, apply, fresh
from symdice._proof.kernel.terms import Term
from symdice._proof.kernel.values import Pole, enclosure


@remembered
def vanishes(node: Node, region: Region) -> bool:
    """Whether a node that has a value on the region is shown to be 0 on all of it."""
    if (form := polynomial(node)) is not None and not form.slopes:
        return not form or region.empty
    return throughout(
        node, region, lambda restricted, reader: not all(_normal_forms(restricted, reader))
    )


def keeps_signs(node: Node, allowed: Signs, region: Region) -> bool:
    """Whether a node that has a value is shown to be real, and to take only the allowed signs."""

    def test(restricted: Node, reader: TermReader) -> bool:
        if not restricted.variables and _numeric_signs(restricted) <= allowed:
            return True
        normal_forms = _normal_forms(restricted, reader)
        return signs(restricted, reader) <= allowed or any(
            signs_of_terms(t, reader) <= allowed for t in normal_forms
        )

    return throughout(node, region, test)


def _numeric_signs(node: Node) -> Signs:
    with suppress(Unsupported, Pole):
        low, high = ((end > 0) - (end < 0) for end in enclosure(node, {}))
        return frozenset(range(low, high + 1))
    return ANY_SIGN


def _normal_forms(node: Node, reader: TermReader) -> Iterator[list[Term]]:
    """The node as terms, again and again, with some of the atoms replaced by equals each time."""
    while True:
        yield (terms := reader.normal_form(node))
        unmatched = {atom for term in terms for atom in term.atoms} - set(reader.aliases)
        atoms = sorted(unmatched, key=lambda atom: (atom.size, atom.order))
        functionals = [atom for atom in atoms if atom.op in ("coefficient", "moment")]
        aliases = (
            {w: equal for w in functionals if (equal := by_linearity(w, reader, False))}
            or _matching_atoms(atoms, reader)
            or {w: equal for w in functionals if (equal := by_linearity(w, reader, True))}
            or {
                w: equal
                for w in functionals
                if w.op == "coefficient" and (equal := by_position(w, reader))
            }
        )
        if not aliases:
            return
        reader.add_aliases(aliases)


def _matching_atoms(atoms: Sequence[Node], reader: TermReader) -> dict[Node, Node]:
    """Atoms that can be written with an earlier one, and how."""
    aliases: dict[Node, Node] = {}
    for a, b in combinations(atoms, 2):
        spend(2)
        if (
            a.op == b.op
            and a not in aliases
            and b not in aliases
            and (equal := _in_terms_of(a, b, reader))
        ):
            aliases[b] = equal
    return aliases


def _in_terms_of(a: Node, b: Node, reader: TermReader) -> Node | None:
    """b in terms of a, if the same op has arguments that are shown to be equal."""
    region = reader.region
    if a.op in ("sum", "series"):
        return _overlap(a, b, reader)

    def are_equal(x: Node, y: Node) -> bool:
        f, g = polynomial(x), polynomial(y)
        if f is not None and g is not None and f.varying == g.varying:
            return f == g
        return x == y or vanishes(x - y, region)

    if a.op == "add":
        return a if are_equal(a, b) else None
    binds = a.op in BINDERS
    if not all(are_equal(x, y) for x, y in zip(a.args[binds:], b.args[binds:], strict=True)):
        return None
    if binds and a.args[0] != b.args[0] and not are_equal(a.at(z := fresh("formal")), b.at(z)):
        return None
    return a


def _overlap(a: Node, b: Node, reader: TermReader) -> Node | None:
    """The sum b as the sum a and a few terms, if they have the same terms where both have any.

    Their limits, which are not reversed, have to differ by numbers. Each has a value on its own
    range. So what is added are terms of b, and what is taken off are terms of a.
    """
    (low_a, high_a), (low_b, high_b), j = reader.limits(a), reader.limits(b), fresh()
    offsets = [low_a - low_b, *([] if high_a is None or high_b is None else [high_b - high_a])]
    if any(offset.slopes or abs(offset.constant) > LONGEST_WRITTEN_OUT for offset in offsets):
        return None
    low = low_a if offsets[0].constant > 0 else low_b
    high: Linear | None = high_a if offsets[-1].constant > 0 else high_b
    if high is not None and not reader.decide(high - low + 1):
        return None
    if a.args[0] != b.args[0] and not vanishes(
        a.at(j) - b.at(j), reader.region.between(low, j, high)
    ):
        return None

    def edges(total: Node, start: Linear, end: Linear | None) -> Node:
        pieces = [(start, low - 1), *([] if high is None or end is None else [(high + 1, end)])]
        return apply("add", *(apply("sum", total.args[0], *map(node_of, ends)) for ends in pieces))

    return a - edges(a, low_a, high_a) + edges(b, low_b, high_b)
