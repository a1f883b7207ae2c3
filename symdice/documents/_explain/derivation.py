"""What the sections that derive one roll's formulas share."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any

from sympy import Expr

from symdice._api.checks import Evidence, FormulaChecks
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution, roll_of
from symdice._limits.deadline import optional_part
from symdice._limits.sizes import limit, limits
from symdice._numeric.refusals import NoFormula
from symdice._proof.rolls.validity import Z
from symdice._render.formulas.tex_printer import formula_tex
from symdice._render.latex.displays import Side
from symdice._render.narration.blocks import Equations, joined_with_and
from symdice._render.narration.sentences.conventions import new_conventions
from symdice._render.narration.working.checker import Checker
from symdice._render.prose.phrases import prose
from symdice._rules import assumptions
from symdice._rules.syntax.nodes import Rule
from symdice.documents._document import add_narration, add_to_paragraph, page_of
from symdice.documents._explain.omissions import printable, refuse_long_tails, without_advice
from symdice.documents._explain.write_up import WriteUp
from symdice.errors import LimitError, UnsupportedError

Check = Callable[[], Evidence]
_SHARES_OF_EFFORT = 5


class Derivation:
    """A roll, the document that it is written up in, and what has been shown of it so far."""

    def __init__(self, write_up: WriteUp, roll: Distribution, count: str = "") -> None:
        """A roll that is one `count` of several has no sections of its own."""
        self.write_up, self.document = write_up, write_up.document
        self.page, self.every_step = page_of(self.document), write_up.every_step
        self.suffix = f" of {count}" if count else ""
        self.next_heading = ""
        """The section that the next words open. It is left out if there are none."""
        self.moments: dict[str, Expr] = {}
        """The mean and the variance, where they have formulas."""
        self.roll, self.rule, self.checks = roll, rule_of(roll), FormulaChecks(rule_of(roll), Z)
        self.equation_numbers: dict[Expr, str] = {}
        """For each generating function that is on the page, the number of its equation."""
        self._left_out: dict[str, list[str]] = {}
        """For each reason, the formulas that were left out for it."""

    @cached_property
    def checker(self) -> Checker:
        """Has the kernel check single lines of a working, wherever the rule is valid."""
        return self.checks.checker()

    @cached_property
    def whole_function(self) -> Expr:
        """The roll's generating function, in the symbols that the kernel is given."""
        return self.checks.in_rule_symbols(self.checks.function)

    def function_of(self, part: Rule) -> Expr:
        """The generating function of a part of the roll, refused if it is too long to print."""
        refuse_long_tails(part)
        if part is assumptions.split_assumptions(self.rule)[0]:
            return printable(self.whole_function)
        roll = roll_of(part).assuming(*assumptions.assumptions_in(self.rule))
        return self.checks.in_rule_symbols(printable(roll.pgf(Z)))

    def heading(self, title: str) -> None:
        self.next_heading = ""
        if title and not self.suffix:
            self.write_up.heading(title)

    def say(self, template: str, **values: Any) -> None:
        """Go on with the paragraph, from a template. A value that is no string is mathematics."""
        self.heading(self.next_heading)
        filled = {name: x if isinstance(x, str) else formula_tex(x) for name, x in values.items()}
        add_to_paragraph(self.document, prose(template, **filled))

    def show(self, first: Side, *equal: Side, numbered: bool = True) -> str:
        """Display a chain of equal formulas, and give its number."""
        self.heading(self.next_heading)
        number = self.page.number() if numbered else ""
        block = Equations([(first, [(side, "") for side in equal])], number, defines=True)
        add_narration(self.document, [block, *new_conventions([first, *equal], self.page)])
        return number

    def record(self, what: str, evidence: Evidence) -> None:
        """Note whether the kernel has checked a formula against the generating function."""
        self.write_up.record(what + self.suffix, "the generating function", evidence)

    @contextmanager
    def optional_formula(self, what: str) -> Iterator[None]:
        """A formula that may have to be left out, which `report_omissions` then reports."""
        try:
            with optional_part():
                yield
        except (UnsupportedError, LimitError) as error:
            reason = "none was found" if isinstance(error, NoFormula) else without_advice(error)
            self._left_out.setdefault(reason, []).append(what)

    def report_omissions(self) -> None:
        """One sentence for each reason, however many formulas it cost."""
        for reason, names in self._left_out.items():
            self.document.paragraph(
                "A formula for ", *joined_with_and(names), f" is left out: {reason}."
            )
        self._left_out.clear()


def reduced_effort() -> AbstractContextManager[object]:
    """A write-up tries many proofs, so each gets only a share of the limit 'effort'."""
    return limits(effort=max(limit("effort") // _SHARES_OF_EFFORT, 1))


def evidence_from(check: Check) -> Evidence:
    with reduced_effort():
        return check()


def step_count(evidence: Evidence) -> int:
    return sum(len(proof.steps) for proof in evidence)
