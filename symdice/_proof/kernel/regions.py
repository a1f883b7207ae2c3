"""The set of points that a statement is about. True means shown, and False means not shown.

Reasoning is linear: each monomial and each floor is one more unknown, and comes with what is
plainly true of it. An inequality holds if its opposite leaves no point.

`_algebra.inequalities.regions` does the like for SymPy's expressions. This class is kept apart from
it on purpose, so that no proof rests on how SymPy builds or simplifies a condition.

>>> from symdice._proof.kernel.translation import condition, translate
>>> Region().where(condition(k < n)).holds(polynomial(translate(n - 1)))
True
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache

from symdice._algebra.inequalities.linear import (
    Inequality,
    Linear,
    is_infeasible,
    project,
    zeros_cover,
)
from symdice._proof.effort import remembered, spend
from symdice._proof.kernel.polynomials import degree, node_of, polynomial, powers_in, unknown
from symdice._proof.kernel.syntax import Node, apply, conditions_on, order

_MOST_DISEQUALITIES = 5
_MOST_SLICES = 40


class Region:
    """The points, with each variable in its own range, that meet some conditions.

    A condition is met where it has a value and is true. Those that compare real polynomials are
    `rows`. The others, and for their factors' sake the nonlinear rows too, are `facts`.
    """

    def __init__(self, rows: Iterable[Inequality] = (), facts: Iterable[Node] = ()) -> None:
        self.rows, self.facts = frozenset(rows), frozenset(facts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Region) and (self.rows, self.facts) == (other.rows, other.facts)

    def __hash__(self) -> int:
        return hash((self.rows, self.facts))

    @remembered
    def where(self, *conditions: Node | Inequality) -> "Region":
        """The part that meets the conditions. What is known of each new unknown comes along."""
        rows, facts, pending = set(self.rows), set(self.facts), list(conditions)
        known = set(self._unknowns)
        while pending:
            for part in rows_and_facts(pending.pop()):
                if isinstance(part, Node):
                    facts.add(part)
                    keys = {*part.variables, *(nonzero_polynomial(part) or Linear()).weights}
                else:
                    rows.update([part] if part.form.weights or part.false else [])
                    keys = set(part.form.weights)
                pending += [c for key in keys - known for c in _axioms_of(key)]
                known |= keys
        return Region(rows, facts)

    @cached_property
    def _unknowns(self) -> set[Node]:
        return {key for row in self.rows for key in row.form.weights}

    def between(self, low: Linear, index: Node, high: Linear | None) -> "Region":
        """The part where low <= index <= high. A `high` of None is no bound."""
        j = unknown(index)
        return self.where(Inequality(j - low), *([] if high is None else [Inequality(high - j)]))

    def index_ranges(self, low: Linear, index: Node, high: Linear | None) -> list["Region"]:
        """Where the terms of a sum lie: between its limits, whichever way round they are."""
        backwards = [] if high is None else [self.between(high + 1, index, low - 1)]
        return [span for span in (self.between(low, index, high), *backwards) if not span.empty]

    @cached_property
    def conditions(self) -> list[Node]:
        """The rows and then the facts, in a fixed order."""
        rows = [apply("gt" if strict else "ge", node_of(form)) for form, strict in self.rows]
        return [c for part in (rows, self.facts) for c in sorted(part, key=order)]

    @cached_property
    def empty(self) -> bool:
        """Whether the region is shown to have no point.

        The rows are tried alone, then with the first few facts f != 0 as f > 0 or f < 0.
        """
        spend(20 * len(self.rows) + len(self.rows) ** 3 // 4)
        if is_infeasible(self.rows):
            return True
        nonzero_forms = [nonzero_polynomial(fact) for fact in sorted(self.facts, key=order)]
        return zeros_cover(
            self.rows, [form for form in nonzero_forms if form is not None][:_MOST_DISEQUALITIES]
        )

    def holds(self, form: Linear, strict: bool = False) -> bool:
        """Whether the form is real and >= 0, or > 0: the opposite leaves the region empty."""
        row = Inequality(form, strict)
        if not form.weights:
            return not row.false or self.empty
        return all(key.is_real for key in form.weights) and self.where(row.negated()).empty

    def subs(self, values: Mapping[Node, Node]) -> "Region":
        """The points that `values` maps into the region."""
        return Region().where(*(c.subs(values) for c in self.conditions))

    def bounds(self, key: Node) -> list[Inequality]:
        """Rows that bound one unknown by numbers."""
        rows = project(self.where(*_axioms_of(key)).rows, key)
        return [row for row in rows if row.form.weights]

    def _weak_forms(self) -> list[Linear]:
        """The forms f of the rows f >= 0, in a fixed order."""
        weak = [form for form, strict in self.rows if not strict]
        return sorted(weak, key=lambda form: node_of(form).order)

    @cached_property
    def pinned(self) -> dict[Node, Node]:
        """A variable that an equation fixes, and its value, which is of its kind; or nothing."""
        equal = [polynomial(fact.args[0]) for fact in self.conditions if fact.op == "eq"]
        equal += [form for form in self._weak_forms() if self.holds(-form)]
        for form in (form for form in equal if form is not None):
            for key in sorted(form.weights, key=order, reverse=True):
                value = node_of(form.root(key))
                if key.op == "variable" and key not in value.variables and fits_kind(value, key):
                    return {key: value}
        return {}

    def slicing_cut(self) -> Inequality | None:
        """If a row f is an integer from 0 to 40 and not constant, the cut f >= 1."""
        for form in self._weak_forms():
            is_linear = form.integral and all(key.op == "variable" for key in form.weights)
            if (
                is_linear
                and self.holds(-form + _MOST_SLICES)
                and not (self.holds(-form) or self.holds(form - 1))
            ):
                return Inequality(form - 1)
        return None


def fits_kind(value: Node, variable: Node) -> bool:
    """Whether every value of the node is of the variable's kind. No formal variable takes one."""
    kinds = {"integer": value.is_integer, "real": value.is_real, "complex": not value.is_formal}
    return kinds.get(variable.value.kind, False) and not value.is_formal


def nonzero_polynomial(fact: Node) -> Linear | None:
    """The real polynomial f, if the fact is f != 0."""
    unequal = fact.op == "not" and fact.args[0].op == "eq" and fact.is_real
    return polynomial(fact.args[0].args[0]) if unequal else None


@lru_cache(maxsize=4096)
def _axioms_of(key: Node) -> list[Node]:
    """A variable's range, what defines a floor, or that a monomial is plainly >= 0."""
    if key.op == "variable":
        return conditions_on(key)
    if key.op == "floor":
        return [apply("ge", key.args[0] - key), apply("gt", key + 1 - key.args[0])]
    odd = [x for x, e in powers_in(key).items() if e % 2]
    is_nonnegative = key.is_real and all(
        x.op == "variable" and -1 not in x.value.signs for x in odd
    )
    return [apply("ge", key)] if is_nonnegative else []


def rows_and_facts(condition: Node | Inequality) -> Iterator[Node | Inequality]:
    """Rows and facts that together say what the condition does."""
    if isinstance(condition, Inequality):
        yield condition.tight()
    elif condition.op == "and":
        yield from (part for arg in condition.args for part in rows_and_facts(arg))
    elif condition == Node("or"):
        yield Inequality(Linear(-1))
    elif (
        condition.op in ("ge", "gt", "eq")
        and condition.is_real
        and (form := polynomial(condition.args[0])) is not None
    ):
        yield Inequality(form, condition.op == "gt").tight()
        yield from [Inequality(-form).tight()] if condition.op == "eq" else []
        yield from [condition] if degree(form) > 1 and condition.op == "gt" else []
    else:
        yield condition
