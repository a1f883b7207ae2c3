"""A claim, and the check that its steps prove it or that its counterexample refutes it.

>>> from symdice._proof.kernel.inference.general_rules import Algebra
>>> claim = Claim((n + 1) ** 2, n**2 + 2 * n + 1)
>>> proves([ProofStep(claim.lhs, claim.rhs, (), Algebra())], claim, symbol_table(claim, {}))
True
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from sympy import Basic, Expr, Symbol, Tuple

from symdice._algebra.inequalities.regions import Indeterminate
from symdice._algebra.rationals import rational
from symdice._proof.effort import shared_memo
from symdice._proof.kernel.inference import (
    bound_rules,
    exhaustion,
    general_rules,
    series_rules,
    sum_rules,
)
from symdice._proof.kernel.inference.steps import Obligation, ProofStep, Statement, implied
from symdice._proof.kernel.positivity import ZERO_SIGN
from symdice._proof.kernel.syntax import Unsupported, apply, conditions_on
from symdice._proof.kernel.translation import SymbolTable, condition, translate, variable
from symdice._proof.kernel.values import Enclosure, Pole, enclosure, truth

RULES = (
    *(
        general_rules.Algebra,
        general_rules.Replacement,
        general_rules.Termwise,
        general_rules.Cases,
        general_rules.Residues,
        general_rules.EachRemainder,
        general_rules.Induction,
        exhaustion.Exhaustion,
    ),
    *(
        sum_rules.Telescoping,
        sum_rules.Reindexing,
        sum_rules.Interchange,
        sum_rules.BinomialTheorem,
        sum_rules.Exponential,
    ),
    *(series_rules.BinomialSeries, series_rules.Differentiation, series_rules.Differences),
    *(series_rules.HighestPower, series_rules.AbsoluteValues),
    bound_rules.Tangent,
)
Readings = Mapping[Symbol, Symbol]
"""Symbols of a claim, each with the narrower one that it is read as."""


@dataclass(frozen=True)
class Claim:
    """`lhs` and `rhs` have values and stand in `relation`, wherever the symbols meet `given`."""

    lhs: Expr
    rhs: Expr
    given: tuple[Basic, ...] = ()
    relation: str = "=="

    @cached_property
    def symbols(self) -> list[Symbol]:
        """The free symbols that take values, by name."""
        free = Tuple(self.lhs, self.rhs, *self.given).free_symbols
        return sorted((s for s in free if not isinstance(s, Indeterminate)), key=str)


def symbol_table(claim: Claim, readings: Readings) -> SymbolTable:
    """How the kernel reads the claim's symbols. No two of them may become one variable."""
    names = {symbol: variable(readings.get(symbol, symbol)) for symbol in claim.symbols}
    if len(set(names.values())) < len(names):
        raise Unsupported("two symbols of one name")
    return names


def statement_of(claim: Claim | ProofStep, names: SymbolTable) -> Statement:
    """What a claim or a step says, in the kernel's language."""
    return Statement.of(claim.lhs, claim.rhs, claim.given, claim.relation, names)


def check_step(
    step: ProofStep, earlier: Sequence[Statement], names: SymbolTable, *, recall: bool = False
) -> Statement | None:
    """What the step states, if that follows from the earlier statements by one of the `RULES`.

    `Unsupported` is raised for what the kernel cannot read. With `recall`, the rule is not
    applied again if in this request it has already led from these very premises to this statement,
    which includes its range. A search does not ask for that, so its effort is all its own.
    """
    if type(step) is not ProofStep or type(step.rule) not in RULES:
        return None
    if not all(type(i) is int and 0 <= i < len(earlier) for i in step.uses):
        return None
    goal, premises = statement_of(step, names), tuple(earlier[i] for i in step.uses)
    accepted = shared_memo(check_step)
    if not (recall and accepted.get((goal, premises)) == (step.rule, names)):
        if not type(step.rule).holds(step.rule, Obligation(goal, premises, names)):
            return None
        accepted[goal, premises] = step.rule, names
    return goal


def check_steps(steps: Iterable[ProofStep], names: SymbolTable) -> list[Statement] | None:
    """What the steps state; None unless each follows from those before it."""
    statements: list[Statement] = []
    for step in steps:
        if (statement := check_step(step, statements, names, recall=True)) is None:
            return None
        statements.append(statement)
    return statements


def proves(steps: Sequence[ProofStep], claim: Claim, names: SymbolTable) -> bool:
    """Whether the steps are sound, and the last states the claim."""
    statements = check_steps(steps, names) or []
    return bool(statements) and states(statements[-1], claim, names)


def states(last: Statement, claim: Claim, names: SymbolTable) -> bool:
    """Whether the statement is the claim, on at least its range."""
    goal = statement_of(claim, names)
    same = (last.lhs, last.rhs) == (goal.lhs, goal.rhs) and last.signs <= goal.signs
    return same and all(implied(c, goal.region) for c in last.region.conditions)


def is_allowed_point(claim: Claim, values: Mapping[Symbol, Fraction], names: SymbolTable) -> bool:
    """Whether the values are those of the claim's symbols at a point that it is about."""
    if set(values) != set(claim.symbols):
        return False
    if not all(_fits_assumptions(x, names[symbol].value.source) for symbol, x in values.items()):
        return False
    point = {names[symbol]: x for symbol, x in values.items()}
    ranges = [c for node in point for c in conditions_on(node)]
    return all(truth(c, point) for c in [*ranges, *(condition(c, names) for c in claim.given)])


@lru_cache(maxsize=4096)
def _fits_assumptions(x: Fraction, symbol: Symbol) -> bool:
    number = rational(x)
    return all(
        getattr(number, f"is_{fact}") == is_so for fact, is_so in symbol.assumptions0.items()
    )


def side_values(
    claim: Claim,
    values: Mapping[Symbol, Fraction],
    names: SymbolTable,
    known: Iterable[Statement] = (),
) -> list[Enclosure | None]:
    """Bounds on each side, or None where it has no value.

    A series cannot be added term by term. It is replaced by what a known statement equates it with
    at this point.
    """
    point, known_sums = {names[symbol]: x for symbol, x in values.items()}, {}
    for statement in known:
        everything = apply("and", statement.gap, *(conditions := statement.region.conditions))
        sums_a_series = statement.lhs.op == "series" and statement.signs == ZERO_SIGN
        if (
            sums_a_series
            and everything.variables <= set(point)
            and all(truth(c, point) for c in conditions)
        ):
            known_sums[statement.lhs] = statement.rhs

    def side_value(expr: Expr) -> Enclosure | None:
        try:
            node = translate(expr, names)
            return enclosure(node.subs(known_sums) if known_sums else node, point)
        except Pole:
            return None

    return [side_value(claim.lhs), side_value(claim.rhs)]


def violates(left: Enclosure | None, right: Enclosure | None, relation: str) -> bool:
    """Whether sides within these bounds break the relation. So does just one having a value."""
    if left is None or right is None:
        return left != right
    least, most = left.low - right.high, left.high - right.low
    broken = {">=": most < 0, ">": most <= 0, "<=": least > 0, "<": least >= 0}
    return most < 0 or least > 0 if relation == "==" else broken.get(relation, False)


def refutes(
    values: Mapping[Symbol, Fraction], steps: Sequence[ProofStep], claim: Claim, names: SymbolTable
) -> bool:
    """Whether the claim is about this point, and fails there. The steps sum any series."""
    if not is_allowed_point(claim, values, names) or (known := check_steps(steps, names)) is None:
        return False
    left, right = side_values(claim, values, names, known)
    return violates(left, right, claim.relation)
