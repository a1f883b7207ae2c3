"""The formulas of a write-up, in order, after the letters and conditions that they need."""

from contextlib import suppress
from itertools import count
from typing import Any

from sympy import And, Expr, Max, Min, Piecewise, S, Sum, Symbol

from symdice._algebra.expressions.operations import operation_count
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution, roll_of
from symdice._api.queries import listings
from symdice._limits.deadline import announce
from symdice._render.formulas.tex_printer import LONGEST_NUMBER
from symdice._render.narration.blocks import conditions_phrase
from symdice._rules import assumptions
from symdice._rules.building import substitution
from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Rule
from symdice.documents._document import Document, add_display, add_narration
from symdice.documents._explain.chances import Pmf, find_pmf, write_chances
from symdice.documents._explain.derivation import Derivation
from symdice.documents._explain.generating_function import (
    product_of_named_functions,
    write_generating_function,
)
from symdice.documents._explain.moments import write_moments
from symdice.documents._explain.omissions import (
    expected_part,
    extra_part,
    printable,
    time_permitting,
)
from symdice.documents._explain.results import (
    write_results,
    write_rounded_moments,
    write_typical_outcomes,
)
from symdice.documents._explain.shapes import outer_parts
from symdice.documents._explain.trends import write_trends
from symdice.documents._explain.write_up import WriteUp
from symdice.errors import RuleError, UnsupportedError
from symdice.symbols import z

_MOMENTS = "mean", "variance"
_LONGEST_RESULT = 24
"""In operations. A longer pmf waits for the section that defines its notation."""
_MOST_LISTED = 60
_OUR_LETTERS = "zkABCDGHJNP"
_LETTERS_IN_WORKING = "abcfx"
"""Those that the working for a keep or a pattern uses as well."""


class Formulas:
    """A roll's formulas: stated at the start of its write-up, and worked out further on."""

    def __init__(self, write_up: WriteUp, roll: Distribution, count: str = "") -> None:
        """A roll that is one `count` of several gets its generating function and moments alone."""
        self._write_up, self._roll, self._count = write_up, roll, count
        self._derivation: Derivation | None = None
        self._pmf: Pmf | None = None

    def write_results(self) -> None:
        """The letters and conditions, the moments, and the pmf if it is short."""
        document, roll = self._write_up.document, self._roll
        announce("writing the results")
        with time_permitting(document, "The rest of the results"):
            if not self._count:
                letters = free_reserved_letters(document, rule_of(roll))
                roll = roll_of(substitution.substituted(rule_of(roll), letters))
                roll = _restricted_to_main_case(document, roll)
            self._derivation = derivation = Derivation(self._write_up, roll, self._count)
            _write_conditions(derivation)
            for name in () if write_rounded_moments(self._write_up, roll) else _MOMENTS:
                with derivation.optional_formula(f"the {name}"):
                    derivation.moments[name] = printable(getattr(derivation.roll, name)())
            if not self._count:
                with derivation.optional_formula("the chance of each outcome"):
                    self._pmf = find_pmf(derivation)
            self._state(derivation)
            derivation.report_omissions()
            write_typical_outcomes(document, derivation.roll)
            write_trends(derivation)

    def _state(self, derivation: Derivation) -> None:
        moments, pmf = derivation.moments, self._pmf
        results = {rf"\text{{{name}}}": value for name, value in moments.items()}
        opening = f"Its {' and '.join(moments)}"
        if moments and pmf and not pmf.is_table and _is_short(pmf.formula):
            opening += f", and the chance $P({pmf.k})$ of the outcome ${pmf.k}$,"
            results[f"P({pmf.k})"], self._pmf = pmf.formula, pmf._replace(is_stated=True)
        write_results(
            derivation.document, opening + (" are" if len(results) > 1 else " is"), results
        )

    def write_working(self) -> None:
        """The generating function, then the moments and the chances, each where it has working.

        With no function to read them from, the chances come first, as the moments rest on them.
        """
        if (derivation := self._derivation) is None:
            return
        announce("writing the generating function")
        with time_permitting(derivation.document, "The rest of the derivation"):
            write_generating_function(derivation)
            product = product_of_named_functions(derivation)
            if not product and not self._count:
                write_chances(derivation, None, self._pmf)
            write_moments(derivation, product)
            if product and not self._count:
                write_chances(derivation, product, self._pmf)
        derivation.report_omissions()


def _is_short(formula: Expr) -> bool:
    return not formula.has(Sum, Min, Max) and operation_count(formula) <= _LONGEST_RESULT


def write_listed_formulas(write_up: WriteUp, roll: Distribution) -> None:
    """For a symbolic roll of names or tuples, a formula for each outcome."""
    document = write_up.document
    with expected_part(document, "A formula for the chance of each outcome"):
        chances = listings.chances(rule_of(roll), "a list")
        if len(chances) > _MOST_LISTED:
            raise UnsupportedError("there are too many outcomes to print")
        for chance in chances.values():
            printable(chance)
        block = listings.equations(chances, LONGEST_NUMBER)
        add_display(document.paragraph("The chances of the outcomes are"), block)
        write_up.derived("the formulas for the chances")


def free_reserved_letters(document: Document, rule: Rule) -> dict[str, Symbol]:
    """Give a subscript to each symbol whose letter the formulas use, and tell the reader."""
    has_working = any(
        isinstance(part, nodes.Keep | nodes.PatternCount) for part in outer_parts(rule)
    )
    reserved = set(_OUR_LETTERS + _LETTERS_IN_WORKING * has_working)
    names = {s.name for s in rule.symbols}
    renamed = {}
    for symbol in sorted((s for s in rule.symbols if s.name in reserved), key=str):
        name = next(x for i in count() if not {x := f"{symbol}_{i}", f"{symbol}{i}"} & names)
        declared = symbol.assumptions0 if type(symbol) is Symbol else {}
        renamed[symbol.name] = type(symbol)(name, **declared)
        parts = "The formulas have another use for ", symbol, ", so they call the roll's "
        document.paragraph(*parts, renamed[symbol.name], ".")
    return renamed


def _write_conditions(derivation: Derivation) -> None:
    """State the conditions under which the rule is valid, but for those that it states itself."""
    with suppress(RuleError), extra_part(derivation.document, "Any condition that the rule needs"):
        stated = [
            *map(derivation.checks.in_rule_symbols, assumptions.assumptions_in(derivation.rule))
        ]
        if needed := [c for c in derivation.checker.given if c not in stated]:
            add_narration(
                derivation.document, [("The rule needs ", *conditions_phrase(needed), ".")]
            )


def _restricted_to_main_case(document: Document, roll: Distribution) -> Distribution:
    """The roll under the first case of its generating function, if it is constant in the others.

    Those others, such as that of a target that no face reaches, then take one sentence each.
    """
    with suppress(RuleError), extra_part(document, "Any split into cases"):
        if not roll.free_symbols or not isinstance(function := roll.pgf(), Piecewise):
            return roll
        (_, main), *others = function.args
        outcomes = [(_only_outcome(value), when) for value, when in others]
        narrowed = roll.assuming(*assumptions.read_conditions(main, "a case"))
        if not narrowed.pgf().has(Piecewise):
            parts: list[Any] = [
                "The formulas are for ",
                *conditions_phrase(sorted(And.make_args(main), key=str)),
                ".",
            ]
            for i, (outcome, when) in enumerate(outcomes):
                where = (
                    ("Otherwise",)
                    if when is S.true
                    else ("If " if not i else "Else, if ", when, ",")
                )
                parts += [" ", *where, " the outcome is always ", outcome, "."]
            add_narration(document, [tuple(parts)])
            return narrowed
    return roll


def _only_outcome(function: Expr) -> Expr:
    """k, for the generating function z**k."""
    base, power = function.as_base_exp()
    if function != 1 and base != z:
        raise UnsupportedError("the roll has several outcomes")
    return S.Zero if function == 1 else power
