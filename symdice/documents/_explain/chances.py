"""The formula for the chance of each outcome, and the way to it from the generating function.

The coefficients of a polynomial are read off, or come from the binomial theorem. Those of a
rational function N/D satisfy the linear recurrence that D G = N gives, from which induction proves
the formula. Otherwise a short proof is printed, and a long one only mentioned.
"""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from sympy import Expr, Piecewise, S, Sum, Symbol

from symdice._api.queries.chance_formulas import outcome_symbol
from symdice._api.queries.table_like import table_for
from symdice._api.recurrence import equations
from symdice._limits.deadline import announce
from symdice._proof.rolls.validity import Z
from symdice._render.formulas import tex_printer
from symdice._render.latex.displays import Pieces
from symdice._render.narration.sentences import term_by_term
from symdice._render.narration.working.generating_functions import (
    LaurentQuotient,
    RollProduct,
    as_quotient,
    laurent_expr,
)
from symdice._render.prose.inline import Math
from symdice._rules.core.constructs import like_dice
from symdice._rules.core.lower import lower
from symdice._symbolic.markov.transients import open_run
from symdice._symbolic.pgf.mixtures import pgf_mixture, product_pgf
from symdice._symbolic.pgf.polynomial_factor import geometric
from symdice.documents._document import add_display
from symdice.documents._explain.derivation import (
    Check,
    Derivation,
    evidence_from,
    reduced_effort,
    step_count,
)
from symdice.documents._explain.omissions import extra_part, printable, refuse_long_tails
from symdice.errors import UnsupportedError

_PMF = "the formula for the chances"
_MOST_CASES = 8
_MOST_STEPS_TO_SHOW = 6
_MOST_IN_A_RECURRENCE = 8


class Pmf(NamedTuple):
    """The formula for the chance of the outcome k, and the way to have it checked."""

    k: Symbol
    formula: Expr
    check: Check
    is_table: bool
    """Whether it only lists the chances, which a table does better."""
    is_stated: bool = False
    """Whether it is among the results, and so need not be shown again without working."""


def find_pmf(derivation: Derivation) -> Pmf:
    refuse_long_tails(derivation.rule)
    k = outcome_symbol(derivation.rule)
    formula, check = _pmf_and_check(derivation, k)
    cases = formula.args if isinstance(printable(formula), Piecewise) else ()
    is_long_list = len(cases) > _MOST_CASES and all(value.is_Rational for value, _ in cases)
    return Pmf(k, formula, check, is_long_list or bool(table_for(derivation.rule, formula)))


def write_chances(derivation: Derivation, product: RollProduct | None, pmf: Pmf | None) -> None:
    """Show the way to the pmf, and then a recurrence for it where there is a short one."""
    announce("writing the chances")
    derivation.next_heading = "The chances"
    is_pool = product is not None and _register_pool(derivation, product)
    if product:
        derivation.page.whole = derivation.whole_function
    with derivation.optional_formula("the chance of each outcome"):
        if pmf:
            _write_pmf(derivation, pmf, product, is_pool)
    with extra_part(derivation.document, "A recurrence"):
        if is_pool:
            _write_recurrence_in_size(derivation)
        elif derivation.rule.symbols and open_run(lower(derivation.rule)):
            printable((recurrence := derivation.roll.recurrence()).equation)
            derivation.say("The chances satisfy")
            add_display(derivation.document, equations(recurrence))
            check = partial(derivation.checks.recurrence, recurrence)
            derivation.record("the recurrence", evidence_from(check))


def _register_pool(derivation: Derivation, product: RollProduct) -> bool:
    """If the roll is a pool of a symbolic size, have its chances written as P(k | n)."""
    size, member = like_dice(lower(derivation.rule))
    if product.shift != 0 or not S(size).is_Symbol or size in member.symbols or product.powers[1:]:
        return False
    with suppress(UnsupportedError):
        die = product_pgf(member)
        if not die.lower and S(die.shift).is_nonnegative:
            base, page = derivation.checks.in_rule_symbols(die.expr(Z)), derivation.page
            if derivation.checker.equal(base, product.powers[0][0]):
                page.functions[base] = page.name(product.powers[0][0])
                page.pools[base], page.die = geometric(die), base
                page.whole_size = derivation.checks.in_rule_symbols(size)
                return True
    return False


def _write_pmf(
    derivation: Derivation, pmf: Pmf, product: RollProduct | None, is_pool: bool
) -> None:
    k, formula, check, is_table, is_stated = pmf
    if is_stated and not product:
        return derivation.record(_PMF, evidence_from(check))
    function = derivation.page.whole if product else None
    left = None if is_table else _introduce_pmf(derivation, k, function, is_pool)
    rational = as_quotient(function, Z) if function is not None else None
    rational = rational if rational and term_by_term.can_write_out(rational) else None
    is_read_off = bool(rational and rational.is_polynomial)
    if rational and product and is_read_off and product.powers != [(function, 1)]:
        is_read_off = _write_multiplied_out(derivation, rational)
    if left is None:
        return None
    evidence = evidence_from(check)
    steps = step_count(evidence)
    if is_read_off:
        derivation.say("Reading off the coefficients gives")
    elif rational and (number := _write_denominator_recurrence(derivation, rational, k)):
        if not evidence and formula.has(Sum):
            raise UnsupportedError("it is an unchecked sum, which says less than the recurrence")
        derivation.say(
            f"""The next formula{", taken to be 0 for a negative $<<k>>$," * bool(k.is_nonnegative)}
            starts in the same way, and putting it into {number} shows that it satisfies that. So by
            induction,"""
            if evidence
            else "Its solution is",
            k=k,
        )
    elif product and _is_binomial(product):
        derivation.say("Expanding the power by the binomial theorem gives")
    elif product and 1 < steps <= _MOST_STEPS_TO_SHOW and not derivation.every_step:
        for proof in evidence:
            derivation.document.proof(proof, legend=False)
        return derivation.record(_PMF, evidence)
    elif product and product.shift != 0 and [count for _, count in product.powers] == [1]:
        derivation.say(
            "It is also that of $z^{<<power>>}$ in $<<G>>(z)$, so",
            power=k - product.shift,
            G=derivation.page.name(product.powers[0][0]),
        )
    else:
        derivation.say("It comes to")
    derivation.show(left, formula)
    return derivation.record(_PMF, evidence)


def _introduce_pmf(derivation: Derivation, k: Symbol, function: Expr | None, is_pool: bool) -> Math:
    """Say what P(k), or for a pool P(k | n), stands for, and give that name."""
    page = derivation.page
    size = tex_printer.formula_tex(page.whole_size) if is_pool else ""
    left = Math(rf"P({k.name} \mid {size})" if is_pool else f"P({k.name})")
    derivation.say(
        "Write $<<left>>$ for the chance of the outcome "
        + (r"$<<k>> \geq 0$" if k.is_nonnegative else "$<<k>>$")
        + " on $<<size>>$ dice" * is_pool
        + ". That is the coefficient of $z^{<<k>>}$ in $<<H>>(z)$" * (function in page.functions)
        + ".",
        left=left.tex,
        k=k,
        size=size,
        H=page.functions.get(function, ""),
    )
    return left


def _write_multiplied_out(derivation: Derivation, rational: LaurentQuotient) -> bool:
    """Show the product as one polynomial if the kernel agrees that it is; say whether so."""
    function = derivation.whole_function
    if is_right := derivation.checker.equal(
        function, laurent_expr(rational.above, Z) / rational.below[0]
    ):
        derivation.say(f"Multiplying {derivation.equation_numbers[function]} out gives")
        derivation.show(
            Math(f"{derivation.page.name(function)}(z)"), term_by_term.written_out(function, Z)
        )
    return is_right


def _is_binomial(product: RollProduct) -> bool:
    """Whether it is a power of a die that has two outcomes."""
    rational = as_quotient(product.powers[0][0], Z) if not product.powers[1:] else None
    return bool(rational and rational.is_polynomial and len(rational.above) == 2)


def _write_denominator_recurrence(
    derivation: Derivation, rational: LaurentQuotient, k: Symbol
) -> str | None:
    """Show the recurrence for a rational function's coefficients, and give its number."""
    function = derivation.whole_function
    top, bottom = (laurent_expr(part, Z) for part in rational)
    is_power_series = not any(form.lower for _, form in pgf_mixture(lower(derivation.rule)))
    if rational.is_polynomial or len(rational.below) > _MOST_IN_A_RECURRENCE or not is_power_series:
        return None
    if not derivation.checker.equal(function * bottom, top):
        return None
    terms = (
        term_by_term.rising_powers({1: c}, Z)[0].removesuffix("z")
        + f"P({tex_printer.formula_tex(k - i)})"
        for i, c in rational.below.items()
    )
    first, *rest = term_by_term.rising_powers(rational.above, Z)
    right = [rf"[z^{{{k.name}}}] \, \Big({first}", *rest]
    derivation.say(
        "Clear its denominator, and take the coefficient of $z^{<<k>>}$ on each side:", k=k
    )
    number = derivation.show(
        Pieces(term_by_term.with_signs(terms)), Pieces([*right[:-1], right[-1] + r"\Big)"])
    )
    derivation.say(
        f"""Here $[z^{{<<k>>}}]$ takes that coefficient. No outcome is below $<<low>>$, so {number}
        settles each chance in turn.""",
        k=k,
        low=min(rational.above),
    )
    return number


def _pmf_and_check(derivation: Derivation, k: Symbol) -> tuple[Expr, Check]:
    """The pmf has its polynomial factor where there is one, since that form is proved."""
    size, member = like_dice(lower(derivation.rule))
    with suppress(UnsupportedError):
        if S(size).is_Symbol and (die := geometric(product_pgf(member))):
            factor = die.sum_form(size, k)
            formula = Piecewise((die.scale * die.ratio**k * factor, k >= 1), (die.miss**size, True))
            return formula, partial(derivation.checks.with_factor, k, die.miss**size, factor)
    return (formula := derivation.roll.pmf(k)), partial(derivation.checks.chances, k, formula)


def _write_recurrence_in_size(derivation: Derivation) -> None:
    """Show the recurrence from a pool to one with a die more, where it is short."""
    if "recurrence" not in derivation.roll.theorems():
        return
    with reduced_effort():
        proof = derivation.roll.theorem("recurrence")
    if proof and len(S(proof.rhs).as_ordered_terms()) <= _MOST_IN_A_RECURRENCE:
        derivation.heading("The chances")
        derivation.document.paragraph("The chances also follow from those of a smaller pool.")
        derivation.write_up.checked("the recurrence", "the generating function")
        derivation.say(
            """Write $<<G>>(z)^{<<n>>}$ as $<<G>>(z) \\, <<G>>(z)^{<<less>>}$, and put in the one
            die's function, cleared of any denominator.""",
            G=derivation.page.name(derivation.page.die),
            n=derivation.page.whole_size,
            less=S(derivation.page.whole_size) - 1,
        )
        derivation.document.proof(proof, legend=False, every_step=derivation.every_step)
        derivation.say("The recurrence starts from a pool of no dice, whose only outcome is 0.")
