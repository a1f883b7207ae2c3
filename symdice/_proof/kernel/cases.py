"""Reading a node as terms, by splitting a region until every sign that matters is settled.

C(a, b) is a quotient of factorials only for some signs of a, b and a - b, and an "if" is one of its
branches. A `TermReader` works on a region where those signs are fixed. When it meets one that is
not, it raises `SplitNeeded`, and the work starts again on each side of that cut.

C(n, k) - C(n, n - k) has no terms, both where k <= n and where k > n:

>>> from sympy import binomial
>>> from symdice._proof.kernel.translation import translate
>>> node = translate(binomial(n, k) - binomial(n, n - k))
>>> on_every_piece(Region(), lambda reader: not reader.normal_form(node))
True
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from symdice._algebra.inequalities.linear import Inequality, Linear
from symdice._proof.effort import remembered, spend
from symdice._proof.kernel.polynomials import (
    Ring,
    coefficients,
    degree,
    node_of,
    polynomial,
    unknown,
)
from symdice._proof.kernel.regions import Region
from symdice._proof.kernel.syntax import ONE, Node, Unsupported, apply, number, order
from symdice._proof.kernel.terms import MINUS_ONE, Term, collect, factorial_of, from_polynomial

LONGEST_WRITTEN_OUT = 120
EULER = apply("exp", ONE)


class SplitNeeded(Exception):
    """The region has to be cut along `row` before the work can go on."""

    def __init__(self, row: Inequality) -> None:
        self.row = row


class TermReader:
    """Reads nodes that have a value as sums of terms, on one region.

    What a binomial or an "if" is depends on the signs of polynomials. Each is put to `decide`,
    which raises `SplitNeeded` if the region does not settle it; `on_every_piece` then reads the two
    halves afresh. So whatever a reader returns holds on all of its region.

    `aliases` maps atoms to nodes that have been shown equal to them here, and are read instead.
    """

    def __init__(self, region: Region) -> None:
        self.region = region
        self.aliases: dict[Node, Node] = {}
        self._decided: dict[Inequality, bool] = {}
        self._terms: dict[Node, tuple[Term, ...]] = {}

    def add_aliases(self, aliases: Mapping[Node, Node]) -> None:
        """From now on, read these atoms as the nodes that they have been shown to equal here."""
        self.aliases |= aliases
        self._terms.clear()

    def decide(self, form: Linear, strict: bool = False) -> bool:
        """Whether form >= 0 (or > 0). It is the same throughout, or the region is split."""
        row = Inequality(form, strict).tight()
        if not form.weights:
            return not row.false
        if row not in self._decided:
            if not all(key.is_real for key in form.slopes):
                raise Unsupported(f"the sign of {node_of(form)}, which is not known to be real")
            spend(60 * len(self.region.rows) + 100)
            holds = self.region.holds(*row)
            if not holds and not self.region.holds(*row.negated()):
                holds = self.undecided(row)
            self._decided[row] = holds
        return self._decided[row]

    def undecided(self, row: Inequality) -> bool:
        """Called for a row that the region leaves open. A subclass may do other than split."""
        raise SplitNeeded(row)

    def truth(self, condition: Node) -> bool:
        """The value that a condition has throughout the region. All its parts must have one."""
        if condition.op in ("and", "or", "not"):
            parts = [self.truth(part) for part in condition.args]
            return {"and": all(parts), "or": any(parts), "not": not any(parts)}[condition.op]
        form = self.form(condition.args[0])
        if form is None or not condition.is_real:
            raise Unsupported(f"a comparison with {condition.args[0]}, which is no real polynomial")
        if condition.op == "eq":
            return self.decide(form) and self.decide(-form)
        return self.decide(form, condition.op == "gt")

    def active_branch(self, node: Node) -> Node:
        """The node, or the branch of an "if" that applies here."""
        while node.op == "if":
            node = node.args[1 if self.truth(node.args[0]) else 2]
        return node

    def form(self, node: Node) -> Linear | None:
        """The short polynomial that the node is here, if it is one."""
        if (direct := polynomial(node := self.active_branch(node))) is not None:
            return direct
        if node.op not in ("add", "mul", "pow", "floor"):
            return None
        parts = [node_of(form) for arg in node.args if (form := self.form(arg)) is not None]
        return polynomial(apply(node.op, *parts)) if len(parts) == len(node.args) else None

    def integer_form(self, node: Node) -> Linear | None:
        """The short polynomial that the node is here, if its coefficients and unknowns are
        integers.
        """
        return form if (form := self.form(node)) is not None and form.integral else None

    def require_integer_form(self, node: Node, what: str) -> Linear:
        """The same, or else `Unsupported`, whose message calls the node `what`."""
        if (form := self.integer_form(node)) is None:
            raise Unsupported(f"{what} that is not shown to be an integer polynomial: {node}")
        return form

    def limits(self, total: Node) -> tuple[Linear, Linear | None]:
        """The limits of a sum; a series has no upper one."""
        low, *high = (self.require_integer_form(end, "a limit") for end in total.args[1:])
        return low, high[0] if high else None

    def terms(self, node: Node) -> list[Term]:
        """Terms that add up to the node. [] is 0, and what is not taken apart is an atom."""
        if node.is_rational:
            return list(self._rational_terms(node))
        if node not in self._terms:
            self._terms[node] = tuple(self._read(node))
        return list(self._terms[node])

    @staticmethod
    @remembered
    def _rational_terms(node: Node) -> list[Term]:
        """A rational function is read under no condition, so its terms serve on every region."""
        return TermReader(Region())._read(node)

    def _read(self, node: Node) -> list[Term]:
        spend(20)
        match (node := self.active_branch(node)).op, node.args:
            case "mul", args:
                return self._product(args)
            case "pow", (base, e) if (exponent := self.form(e)) is not None:
                return self._power(node, base, exponent)
            case _ if (form := polynomial(node)) is not None:
                return from_polynomial(form)
            case "add", args:
                parts = [term for arg in args for term in self.terms(arg)]
                return collect(parts) if all(term.rational for term in parts) else parts
            case "floor", _ if (form := self.form(node)) is not None:
                return from_polynomial(form)
            case "exp", (x,) if (form := self._cancelled_form(x)) is not None:
                return [Term(atoms={EULER: form} if form else {})]
            case "factorial" | "reciprocal factorial", (a,) if (
                form := self.integer_form(a)
            ) is not None:
                power = 1 if node.op == "factorial" else -1
                return [factorial_of(form, power)] if self.decide(form) else []
            case "binomial", (top, b) if (bottom := self.integer_form(b)) is not None:
                return self._binomial(node, top, bottom)
            case "sum" | "series", _:
                return self._sum(node, *self.limits(node))
        return self._atom(node)

    def _cancelled_form(self, node: Node) -> Linear | None:
        """The short polynomial that a node with a value is once divisors cancel, as in n/n."""
        if (form := self.form(node)) is not None or not node.is_rational:
            return form
        terms = collect(self.terms(node))
        if not all(term.rational for term in terms):  # a long power may have stayed an atom
            return None
        products = (
            apply("mul", number(t.number), *(node_of(f) ** node_of(e) for f, e in t.powers.items()))
            for t in terms
        )
        return polynomial(apply("add", *products))

    def _atom(self, node: Node) -> list[Term]:
        if node in self.aliases:
            return self.terms(self.aliases[node])
        return [Term(atoms={node: Linear(1)})]

    def _product(self, factors: Iterable[Node]) -> list[Term]:
        return _multiplied_out(map(self.terms, factors))

    def _power(self, node: Node, base: Node, e: Linear) -> list[Term]:
        """A power of 0 that has a value is 1 at the exponent 0, and otherwise 0.

        An integer power of one term is that of its factors. One of several terms is multiplied out
        if the exponent is a positive number, and else its base is an atom with the op "add".
        """
        if not e:
            return [Term()]
        if not (base_terms := collect(self.terms(base))):
            return [Term()] if self.decide(-e) else []
        is_single, is_fixed = len(base_terms) == 1, e.integral and not e.weights
        if is_single and is_fixed:
            return [base_terms[0] ** int(e.constant)]
        if is_fixed and e.constant > 0:
            spend(20 * int(e.constant))
            return _multiplied_out([base_terms] * e.offset)
        is_positive_number = base_terms[0].number > 0 and base_terms[0] == Term(
            base_terms[0].number
        )
        if is_single and not base_terms[0].factorials and (e.integral or is_positive_number):
            return [base_terms[0].raised(e)]
        if not e.integral:
            return self._atom(node)
        key = base if base.op == "add" else apply("add", base)
        return [Term(atoms={self.aliases.get(key, key): e})]

    def _binomial(self, node: Node, upper: Node, bottom: Linear) -> list[Term]:
        """C(top, bottom) as terms.

        It is 0 if bottom < 0, and the falling product over bottom! if bottom is a small number. For
        an integer top < 0 it is (-1)**bottom * C(bottom - top - 1, bottom), and for an integer 0 <=
        top < bottom it is 0. Otherwise it is top!/(bottom! * (top - bottom)!). A top that need not
        be an integer must be linear, and either never one or free to move off the integers.

        See Graham, Knuth and Patashnik, "Concrete Mathematics", section 5.1.
        """
        if not self.decide(bottom):
            return []
        divisor = factorial_of(bottom, -1)
        if not bottom.weights and bottom.constant <= LONGEST_WRITTEN_OUT:
            return [
                t * divisor for t in self._product(upper - i for i in range(int(bottom.constant)))
            ]
        if (top := self.form(upper)) is None:
            return self._atom(node)
        if not top.integral:
            can_leave_integers = (
                any(not key.is_integer for key in top.slopes) or Linear(0, top.slopes).integral
            )
            if degree(top) > 1 or not can_leave_integers:
                return self._atom(node)
        elif not self.decide(top):
            sign = Term(powers={MINUS_ONE: bottom})
            return [sign * divisor * factorial_of(bottom - top - 1) * factorial_of(-top - 1, -1)]
        elif not self.decide(top - bottom):
            return []
        return [divisor * factorial_of(top) * factorial_of(top - bottom, -1)]

    def _sum(self, total: Node, low: Linear, high: Linear | None) -> list[Term]:
        """A short sum is written out. Any other is an atom whose limits are not reversed."""
        if high is None:
            return self._atom(apply("series", total.args[0], node_of(low)))
        if not self.decide(length := high - low + 1):
            return [-term for term in self._sum(total, high + 1, low - 1)]
        if length.slopes or length.constant > LONGEST_WRITTEN_OUT:
            return self._atom(apply("sum", total.args[0], node_of(low), node_of(high)))
        spend(int(length.constant) * total.size * 3)
        return self.terms(
            apply("add", *(total.at(node_of(low + i)) for i in range(int(length.constant))))
        )

    def laurent_coefficients(self, z: Node, node: Node) -> dict[int, Term] | None:
        """The nonzero coefficients of a Laurent polynomial in z; None if the node is not one."""
        by_power = {}
        for term in (terms := self.normal_form(node)):
            in_z = {f: e for f, e in term.powers.items() if z in node_of(f).variables}
            rest = replace(term, powers={f: e for f, e in term.powers.items() if f not in in_z})
            if len(terms) > 1 or not Term(powers=in_z).rational or z in rest.variables:
                return None
            powers = {f: int(e.constant) for f, e in in_z.items()}
            shift, ring = powers.pop(unknown(z), 0), Ring([unknown(z), *in_z])
            if any(e < 0 for e in powers.values()):
                return None
            expanded = coefficients(ring.form(ring.product(1, powers)), z)
            by_power = {e + shift: rest * from_polynomial(c)[0] for e, c in expanded.items()}
        return by_power

    def normal_form(self, node: Node) -> list[Term]:
        """Terms that add up to the node, no two of them similar. [] shows that it is 0."""
        return self.over_common_denominator(self.terms(node))

    def over_common_denominator(self, terms: list[Term]) -> list[Term]:
        """The terms, combined, and over a common denominator.

        Where the exponents of an atom B with the op "add" differ by integers, each term keeps the
        least of those powers, and the rest of its power is multiplied out.
        """
        terms, done = collect(terms), set[Node]()
        while bases := {a for t in terms for a in t.atoms if a.op == "add"} - done:
            done.add(base := max(bases, key=lambda a: (a.size, a.order)))
            exponents = [term.atoms.get(base, Linear()) for term in terms]
            expanded = []
            for term, e in zip(terms, exponents, strict=True):
                alike = [other.constant for other in exponents if other.varying == e.varying]
                extra = int(e.constant - min(alike))
                spend(20 * extra)
                rest = term * Term(atoms={base: Linear(-extra)})
                expanded += [rest * part for part in self._product([base] * extra)]
            terms = collect(expanded)
        return terms


def _multiplied_out(factors: Iterable[list[Term]]) -> list[Term]:
    """The terms of a product of sums. No factor after one that is 0 is asked for."""
    factors = iter(factors)
    product = next(factors, [Term()])
    while product and (terms := next(factors, None)) is not None:
        if len(product) > 1 and len(terms) > 1:
            left, right = collect(product), collect(terms)
            product = collect([a * b for a in left for b in right])
        else:
            product = [a * b for a in product for b in terms]
    return product


def on_every_piece(
    region: Region,
    test: Callable[[TermReader], bool],
    reader: Callable[[Region], TermReader] = TermReader,
) -> bool:
    """Whether the test passes on every piece of the region.

    If the test raises `SplitNeeded`, it is run again on each side of the cut. The two sides cover
    the region, and an empty piece passes.
    """
    spend(100)
    try:
        return region.empty or test(reader(region))
    except SplitNeeded as split:
        sides = (split.row, split.row.negated())
        return all(on_every_piece(region.where(side), test, reader) for side in sides)


def throughout(node: Node, region: Region, test: Callable[[Node, TermReader], bool]) -> bool:
    """Whether the test shows something about the node's value on every piece of the region.

    A test may fail for want of equations that hold on a piece of lower dimension. So a variable
    that the piece fixes is replaced by its value, and a piece only a few integers wide is sliced.
    A piece on which one of the region's facts is false is empty.
    """

    def on_piece(reader: TermReader) -> bool:
        if test(node, reader):
            return True
        spend(300 * len(reader.region.rows))
        if values := reader.region.pinned:
            return throughout(node.subs(values), reader.region.subs(values), test)
        if (cut := reader.region.slicing_cut()) is not None:
            raise SplitNeeded(cut)
        return any(_is_false(fact, reader) for fact in sorted(region.facts, key=order))

    if not region.empty and (values := region.pinned):
        return throughout(node.subs(values), region.subs(values), test)
    return on_every_piece(region, on_piece)


def _is_false(fact: Node, reader: TermReader) -> bool:
    try:
        return not reader.truth(fact)
    except Unsupported:
        return False
