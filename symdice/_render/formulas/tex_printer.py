r"""Formulas in LaTeX, as a person would set them.

This differs from SymPy's printer in the order of terms and factors, in what goes into a fraction,
and in using only commands that TeX, MathJax and KaTeX all know. It gives one line, however long;
`latex.line_breaking` makes displays from its pieces.

>>> from sympy import binomial
>>> print(formula_tex(p**k * (1 - p) ** (n - k) * binomial(n, k)))
\binom{n}{k} p^{k} \left(1 - p\right)^{n - k}
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy import Basic, Expr, S
from sympy.printing.latex import LatexPrinter

from symdice._algebra.expressions.piecewise import PIECEWISE
from symdice._algebra.inequalities.linear import linear_form
from symdice._algebra.inequalities.regions import is_polynomial
from symdice._limits.deadline import poll
from symdice._render import decimals, style
from symdice._render.formulas.ranges import Between, merge_bounds
from symdice._render.formulas.reading_order import (
    LONG_SUM,
    Alias,
    as_powers_of_chances,
    has_minus,
    ordered_factors,
    ordered_terms,
    sign_before,
    without_minus,
)
from symdice._render.formulas.size import PRINTING, require_printable
from symdice._render.prose.phrases import math
from symdice.symbols import Chance

LONGEST_NUMBER = 40
"""A document rounds a number that has more digits than this."""
_ROUNDED_DIGITS = 10
_MOST_TERMS_TO_FACTOR = 12
_LOOSE = (sp.Mod, *PIECEWISE)
"""What needs brackets as a factor or a summand, besides a sum."""
_SYMPY_PRINTER = LatexPrinter()
_MATH_ESCAPES = {
    **{c: f"\\text{{\\{c}}}" for c in "%#_&${}"},
    "\\": r"\backslash ",
    "^": r"\wedge ",
    "~": r"\sim ",
    " ": r"\ ",
}
_FUNCTIONS: dict[str, Callable[..., str]] = {
    "Moment": lambda f, z, r: rf"\mu_{{{r}}}\left({f}\right)",
    "harmonic": lambda n, order="": (
        style.chosen_tex(f"harmonic({n})", f"H_{{{n}}}") + (order and f"^{{({order})}}")
    ),
    "Degree": lambda f, x: rf"\deg {f}",
    "LeadingCoefficient": lambda f, x: rf"\mathrm{{lead}}\ {f}",
    "AbsoluteSum": lambda f, x: rf"\left\lVert {f} \right\rVert",
    "P": lambda *args: math("P(<<at>>)", at=r" \mid ".join(reversed(args))).tex,
}
"""Functions with a notation of their own, from the LaTeX of their arguments. They go by name, so
that printing does not load the proof kernel."""


def formula_tex(value: Expr | int) -> str:
    """The LaTeX for a formula, with every digit of its numbers."""
    return TexPrinter().doprint(S(value))


@lru_cache(maxsize=256)
def name_tex(name: str) -> str:
    """A symbol's name: a letter, a Greek one or a word, with any number as its subscript."""
    if re.fullmatch(r"[A-Za-z]+(_?\d+)?", name):
        tex = _SYMPY_PRINTER.doprint(sp.Symbol(name))
        return rf"\mathit{{{tex}}}" if tex.isalpha() and len(tex) > 1 else tex
    escaped = (_MATH_ESCAPES.get(c, c if " " < c <= "~" else f"[U{ord(c):04X}]") for c in name)
    return rf"\mathit{{{''.join(escaped)}}}"


def decimal_tex(text: str, bracket: bool = False) -> str:
    """A decimal from `decimals` as LaTeX. With `bracket`, it is made safe to use as a factor."""
    text = re.sub(r"e(-?\d+)", r" \\cdot 10^{\1}", text)
    return f"({text})" if bracket and " " in text else text


def in_brackets(tex: str) -> str:
    return rf"\left({tex}\right)"


class TexPrinter(LatexPrinter):
    """With `longest` set, a rational with more digits is rounded, and `rounded` records that."""

    def __init__(self, alias: Alias | None = None, longest: int | None = None) -> None:
        super().__init__()
        self._alias, self._longest, self.rounded = alias, longest, False
        self._long_sums: dict[Expr, tuple[str, bool]] = {}

    def doprint(self, expr: Any) -> str:
        require_printable(expr)
        return super().doprint(expr)

    def name_of(self, expr: Any) -> str | None:
        """The LaTeX that the alias gives this expression, if any."""
        return self._alias(expr, self._print) if self._alias and isinstance(expr, Basic) else None

    def _print(self, expr: Any, **kwargs: Any) -> str:
        poll(PRINTING)
        if not kwargs and (name := self.name_of(expr)):
            return name
        if expr is S.Exp1:  # upright, as e may be a symbol
            return style.chosen_tex("Euler's number", r"\mathrm{e}")
        if expr is S.Pi:
            return style.chosen_tex("the number pi", r"\pi")
        if isinstance(expr, sp.Function) and not kwargs:
            if type(expr).__name__ == "Coefficient":
                return self._coefficient(*expr.args)
            if notation := _FUNCTIONS.get(type(expr).__name__):
                return notation(*map(self._print, expr.args))
        return super()._print(expr, **kwargs)

    def _bracketed(self, expr: Expr, is_needed: bool = True) -> str:
        """The expression in brackets, unless it has a name."""
        if not is_needed:
            return self._print(expr)
        return self.name_of(expr) or in_brackets(self._print(expr))

    # Numbers and symbols

    def _is_too_long(self, number: Expr) -> bool:
        if not self._longest or not number.is_Rational:
            return False
        return not decimals.is_short(number, self._longest)

    def _print_Rational(self, number: sp.Rational) -> str:
        sign = "-" if number.p < 0 else ""
        if self._is_too_long(number):
            self.rounded = True
            near = decimals.chance(abs(number), _ROUNDED_DIGITS, brief=True)
            return sign + decimal_tex(near, bracket=True)
        top = decimals.integer_text(abs(int(number.p)))
        if number.q == 1:
            return sign + top
        return rf"{sign}\frac{{{top}}}{{{decimals.integer_text(int(number.q))}}}"

    def _print_Symbol(self, symbol: sp.Symbol, *_: Any, **__: Any) -> str:
        return style.chosen_letter(symbol.name, name_tex(symbol.name))

    _print_Dummy = _print_Symbol

    # Conditions

    def _print_Between(self, chain: Between) -> str:
        signs = {"<": "<", "<=": r"\leq"}
        return " ".join(signs[x] if isinstance(x, str) else self._print(x) for x in chain)

    def _print_And(self, expr: sp.And) -> str:
        parts = (self._bracketed(x, isinstance(x, sp.Or)) for x in merge_bounds(expr.args))
        return r" \text{ and } ".join(parts)

    def _print_Or(self, expr: sp.Or) -> str:
        return r" \text{ or } ".join(
            self._bracketed(x, isinstance(x, sp.And) and len(merge_bounds(x.args)) > 1)
            for x in expr.args
        )

    def _print_Contains(self, expr: sp.Contains) -> str:
        element, domain = expr.args
        return rf"{self._print(element)} \in \mathbb{{{'R' if domain is S.Reals else 'Z'}}}"

    # Sums

    def _print_Add(self, expr: sp.Add, order: Any = None) -> str:
        """The content is taken out of 2 - 2p, and a polynomial in z goes over one denominator."""
        terms = expr.args
        if len(terms) > LONG_SUM and not any(term.has(sp.Add, *PIECEWISE) for term in terms):
            return self._long_sum(expr)
        if len(terms) <= _MOST_TERMS_TO_FACTOR and all(term.as_coeff_Mul()[0] for term in terms):
            content, primitive = expr.primitive()
            if content.q > 1:
                is_in_z = all(symbol.name == "z" for symbol in expr.free_symbols)
                if is_in_z and is_polynomial(expr) and S.One not in terms:
                    top, bottom = self._print(content.p * primitive), self._print(S(content.q))
                    return rf"\frac{{{top}}}{{{bottom}}}"
            elif content != 1 and len(terms) == 2 and expr.has(Chance) and linear_form(expr):
                return f"{self._print(content)} {in_brackets(self._print(primitive))}"
        return self._term_by_term(expr)

    def _long_sum(self, expr: sp.Add) -> str:
        """Printed only once, though line breaking measures every expression that holds it.

        It has no inner sums or cases, which are all that may be given a name later.
        """
        was_rounded = self.rounded
        if expr not in self._long_sums:
            self.rounded = False
            self._long_sums[expr] = self._term_by_term(expr), self.rounded
        tex, is_rounded = self._long_sums[expr]
        self.rounded = was_rounded or is_rounded
        return tex

    def _term_by_term(self, expr: sp.Add) -> str:
        terms, printed = ordered_terms(expr), list[str]()
        for term in terms:
            body = without_minus(term)
            is_loose = body.is_Add or isinstance(body, sp.Mod)
            is_loose |= isinstance(body, PIECEWISE) and term is not terms[-1]
            sign = sign_before(has_minus(term), is_first=not printed)
            printed.append(sign + self._bracketed(body, is_loose))
        return " ".join(printed)

    def summation_signs(self, expr: sp.Sum) -> str:
        limits = (map(self._print, limit) for limit in reversed(expr.limits))
        return " ".join(rf"\sum_{{{index}={low}}}^{{{high}}}" for index, low, high in limits)

    def _print_Sum(self, expr: sp.Sum) -> str:
        summand = expr.function
        is_loose = summand.is_Add or has_minus(summand) or isinstance(summand, _LOOSE)
        return f"{self.summation_signs(expr)} {self._bracketed(summand, is_loose)}"

    # Products

    def _print_Mul(self, expr: sp.Mul) -> str:
        return _side_by_side(self.factors(expr))

    def factors(self, product: Expr) -> list[str]:
        """The factors in reading order. All that is divided by stands in one fraction, in front.

        Tall factors follow the fraction, unless its denominator is tall too. With nothing else to
        divide by, a coefficient's denominator goes under a monomial, as in 7n/2, and otherwise
        stays with the coefficient.
        """
        coefficient, rest = product.as_coeff_Mul()
        sign, coefficient = ("-", -coefficient) if coefficient < 0 else ("", coefficient)
        above, below = _numerator_and_denominator(as_powers_of_chances(ordered_factors(rest)))
        is_whole = coefficient.is_Integer or self._is_too_long(coefficient)
        is_over_number = (
            coefficient.is_Rational
            and not is_whole
            and all(factor.as_base_exp()[0].is_Symbol for factor in above)
        )
        if below or is_over_number:
            after = [] if any(map(_is_tall, below)) else list(filter(_is_tall, above))
            above = [factor for factor in above if factor not in after]
            top, bottom = (coefficient, S.One) if is_whole else coefficient.as_numer_denom()
            fraction = rf"\frac{{{self._product(top, above)}}}{{{self._product(bottom, below)}}}"
            printed = [fraction, *self._each_factor(after)]
        elif coefficient == 1:
            printed = self._each_factor(above, stand_alone=not sign)
        else:
            printed = [self._print(coefficient), *self._each_factor(above)]
        return [sign + printed[0], *printed[1:]]

    def _product(self, coefficient: Expr, factors: Sequence[Expr]) -> str:
        """A numerator or a denominator."""
        if coefficient == 1 and factors:
            return _side_by_side(self._each_factor(factors, stand_alone=True))
        return _side_by_side([self._print(coefficient), *self._each_factor(factors)])

    def _each_factor(self, factors: Sequence[Expr], stand_alone: bool = False) -> list[str]:
        """If the factors `stand_alone`, and there is only one, it needs no brackets."""
        if stand_alone and len(factors) == 1:
            return [self._print(factors[0])]
        return [
            self._bracketed(
                factor,
                isinstance(factor, (sp.Add, sp.Mul, *_LOOSE))
                or (factor.is_Number and factor.is_negative)
                or (isinstance(factor, sp.Sum | sp.Product) and position < len(factors)),
            )
            for position, factor in enumerate(factors, 1)
        ]

    def _print_Pow(self, expr: sp.Pow) -> str:
        base, exponent = expr.args
        if exponent.is_Rational and not exponent.is_Integer:
            return super()._print_Pow(expr)
        if exponent.is_Integer and exponent < 0:
            return self._print_Mul(expr)
        if base is S.NegativeOne:
            return f"(-1)^{{{self._print(exponent)}}}"
        is_tight = (
            base.is_Symbol
            or (base.is_Integer and base >= 0 and not self._is_too_long(base))
            or isinstance(base, sp.binomial | sp.floor)
        )
        return f"{self._bracketed(base, not is_tight)}^{{{self._print(exponent)}}}"

    # Functions

    def _coefficient(self, series: Expr, z: Expr, power: Expr) -> str:
        operand = self._bracketed(series, not series.is_Pow)
        return rf"[{self._print(z)}^{{{self._print(power)}}}] \, {operand}"

    def _print_binomial(self, expr: sp.binomial, exp: str | None = None) -> str:
        return rf"\binom{{{self._print(expr.args[0])}}}{{{self._print(expr.args[1])}}}"

    def _print_hyper(self, expr: sp.hyper, exp: str | None = None) -> str:
        upper, lower = (", ".join(map(self._print, reversed(row))) for row in (expr.ap, expr.bq))
        arguments = in_brackets(f"{upper}; {lower}; {self._print(expr.argument)}")
        return f"{{}}_{len(expr.ap)}F_{len(expr.bq)}{arguments}"

    def _print_floor(self, expr: sp.floor, exp: str | None = None) -> str:
        top, bottom = expr.args[0].as_numer_denom()
        if not bottom.is_Atom or bottom == 1 or top.has(sp.Mod, sp.Sum):
            return super()._print_floor(expr)
        return rf"\lfloor {self._bracketed(top, top.is_Add)} / {self._print(bottom)} \rfloor"

    def _print_ExpBase(self, expr: sp.exp, exp: str | None = None) -> str:
        power = rf"{self._print(S.Exp1)}^{{{self._print(expr.args[0])}}}"
        return power if exp is None else f"{in_brackets(power)}^{{{exp}}}"

    def _print_Function(self, expr: sp.Function, exp: str | None = None) -> str:
        r"""The name is set with \mathrm, which more Markdown viewers accept than \operatorname."""
        return re.sub(r"^\\operatorname", r"\\mathrm", super()._print_Function(expr, exp))


def _numerator_and_denominator(factors: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """A power goes below if all of its exponent has minus signs, unless its base is a fraction."""
    above, below = [], []
    for factor in factors:
        is_inverse = factor.is_Pow and all(map(has_minus, sp.Add.make_args(factor.exp)))
        if not is_inverse or (factor.base.is_Rational and not factor.base.is_Integer):
            above.append(factor)
        elif factor.exp == -1:
            below.append(factor.base)
        else:
            below.append(sp.Pow(factor.base, -factor.exp, evaluate=False))
    return above, below


def _is_tall(factor: Expr) -> bool:
    """Whether the factor would look cramped inside a fraction."""
    base = factor.base if factor.is_Pow else factor
    return (
        factor.has(sp.binomial, sp.Sum, sp.Product, *PIECEWISE, sp.hyper)
        or (base.is_Rational and not base.is_Integer)
        or base.is_Mul
        or (base.is_Function and not isinstance(base, sp.factorial))
    )


def _side_by_side(factors: Sequence[str]) -> str:
    """A dot is needed only before a digit or a fraction."""
    first, *rest = factors
    return first + "".join((r" \cdot " if re.match(r"\d|\\frac", x) else " ") + x for x in rest)
