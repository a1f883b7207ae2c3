"""The results with which a write-up opens, before any working."""

from collections.abc import Mapping
from fractions import Fraction

from sympy import Expr

from symdice._algebra.rationals import fraction, rational
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution
from symdice._api.queries import listings, rounded_moments
from symdice._numeric.windows import quantile
from symdice._render import decimals
from symdice._render.formulas.tex_printer import decimal_tex, formula_tex
from symdice._render.latex.displays import Link
from symdice._render.narration.blocks import Equations
from symdice._render.prose.inline import Math
from symdice._render.prose.outcome_labels import outcome_label
from symdice._render.prose.phrases import prose
from symdice._rules.core.lower import lower
from symdice.documents._document import Document, add_narration, add_to_paragraph
from symdice.documents._explain.omissions import extra_part
from symdice.documents._explain.write_up import WriteUp

_DIGITS = 6
_LONGEST_FRACTION = 16
"""In digits. A longer one tells a reader less than its decimal."""


def exact_and_decimal(value: Expr) -> list[Link]:
    """The value, and if it is a fraction its decimal. A long fraction gives the decimal alone."""
    if not value.is_Rational or value.is_Integer:
        return [(value, "")]
    text = decimals.decimal(value, _DIGITS)
    sign = "=" if Fraction(text) == fraction(value) else r"\approx"
    if not decimals.is_short(value, _LONGEST_FRACTION):
        return _as_rounded(text)
    return [(Math(rf"{formula_tex(value)} {sign} {decimal_tex(text)}"), "")]


def _as_rounded(text: str) -> list[Link]:
    return [(Math(rf"{decimal_tex(text)}\ \text{{(rounded)}}"), "")]


def write_rounded_moments(write_up: WriteUp, roll: Distribution) -> bool:
    """Give the decimals of the moments if the exact ones are too long to find; say whether so."""
    if not (values := rounded_moments.rounded(rule_of(roll))):
        return False
    texts = (decimals.fixed(rational(x), rounded_moments.PLACES, is_chance=False) for x in values)
    names = Math(r"\text{mean}"), Math(r"\text{standard deviation}")
    add_to_paragraph(write_up.document, prose("Its mean and standard deviation are"))
    chains = list(zip(names, map(_as_rounded, texts), strict=True))
    add_narration(write_up.document, [Equations(chains, defines=True)])
    write_up.derived("the mean")
    write_up.derived("the standard deviation")
    return True


def write_results(document: Document, opening: str, results: Mapping[str, Expr]) -> None:
    """Display the `results`, each under its name, after the `opening` words."""
    if results:
        add_to_paragraph(document, prose(opening))
        chains = [(Math(name), exact_and_decimal(value)) for name, value in results.items()]
        add_narration(document, [Equations(chains, defines=True)])


def write_typical_outcomes(document: Document, roll: Distribution) -> None:
    """For a roll with no symbols: its median and quartiles, or else its likeliest outcome."""
    if roll.free_symbols:
        return
    with extra_part(document, "A sentence on the typical outcomes"):
        if rule_of(roll).non_integer is not None:
            chances = listings.chances(rule_of(roll), "a list")
            likeliest = max(chances, key=chances.__getitem__)
            share = decimals.fixed_percent(chances[likeliest], 1)
            words = "No outcome is likelier than ", outcome_label(likeliest), f", at {share}."
            add_to_paragraph(document, words)
            return
        low, median, high = (quantile(lower(rule_of(roll)), Fraction(i, 4)) for i in (1, 2, 3))
        if low < high:
            sentence = f"""The median is ${median}$, and at least half of the time the result is
                from ${low}$ to ${high}$."""
            add_to_paragraph(document, prose(sentence))
