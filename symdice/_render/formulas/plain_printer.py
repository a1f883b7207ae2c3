"""Formulas as plain text, for a terminal."""

from typing import Any

import sympy as sp
from sympy import Basic, S
from sympy.printing.precedence import PRECEDENCE, precedence
from sympy.printing.str import StrPrinter

from symdice._limits.deadline import poll
from symdice._render import decimals
from symdice._render.formulas.ranges import Between
from symdice._render.formulas.reading_order import (
    Alias,
    base_and_exponent,
    factors_in_sympys_order,
    has_minus,
    ordered_terms,
    sign_before,
    without_minus,
)
from symdice._render.formulas.size import PRINTING, require_printable
from symdice._render.prose.inline import tex_to_text


def formula_text(expr: Basic | Between, alias: Alias | None = None) -> str:
    """A formula in reading order, with integers of any length.

    >>> from sympy import Piecewise
    >>> formula_text(Piecewise((-k + n, k <= n), (0, True)))
    '{n - k if k <= n; 0 otherwise}'
    """
    require_printable(expr)
    return _PlainPrinter(alias).doprint(expr)


def _is_tower(factor: sp.Expr) -> bool:
    return bool(factor.is_Pow and factor.base.is_Pow)


class _PlainPrinter(StrPrinter):
    def __init__(self, alias: Alias | None) -> None:
        super().__init__({"order": "none"})
        self._alias = alias
        self._texts: dict[sp.Expr, str] = {}

    def _print(self, expr: Any, **kwargs: Any) -> str:
        poll(PRINTING)
        name = self._alias and isinstance(expr, Basic) and self._alias(expr, self._print)
        return tex_to_text(name) if name else super()._print(expr, **kwargs)

    def parenthesize(self, item: Any, level: int, strict: bool = False) -> str:
        name = self._alias and self._alias(item, self._print)
        return tex_to_text(name) if name else super().parenthesize(item, level, strict)

    def _print_Pow(self, expr: sp.Pow, rational: bool = False) -> str:
        """The powers in a long formula are the same few again and again."""
        if self._alias or expr not in self._texts:
            self._texts[expr] = super()._print_Pow(expr, rational)
        return self._texts[expr]

    def _print_Rational(self, number: sp.Rational) -> str:
        return decimals.ratio(number)

    _print_Integer = _print_Rational

    def _print_Add(self, expr: sp.Add, order: Any = None) -> str:
        terms: list[str] = []
        for term in ordered_terms(expr):
            body = self._print(term)
            is_minus = body.startswith("-") and not term.is_Add
            body = body[1:] if is_minus else body
            if term.is_Add or (not term.is_Mul and precedence(term) < PRECEDENCE["Add"]):
                body = f"({body})"
            terms.append(sign_before(is_minus, is_first=not terms) + body)
        return " ".join(terms)

    def _print_Mul(self, expr: sp.Mul) -> str:
        """As SymPy writes it, which is left to do so if the product is unevaluated."""
        number, *factors = expr.args if expr.args[0].is_Rational else (S.One, *expr.args)
        if expr.args[0] is S.One or any(
            f.is_Number or (f.is_Pow and f.base.is_Integer and f.exp.is_Integer) for f in factors
        ):
            return super()._print_Mul(expr)
        factors = factors_in_sympys_order(factors)
        if self._alias or any(base_and_exponent(f)[0].is_Mul or _is_tower(f) for f in factors):
            ordered = [number] * (number is not S.One) + factors
            return super()._print_Mul(sp.Mul(*ordered, evaluate=False))
        level = PRECEDENCE["Add" if number.p < 0 else "Mul"]
        above, below = ([self._print(S(x))] if x != 1 else [] for x in (abs(number.p), number.q))
        for factor in factors:
            base, e = base_and_exponent(factor)
            if has_minus(e):
                divisor = base if e == -1 else sp.Pow(base, without_minus(e), evaluate=False)
                below.append(self.parenthesize(divisor, level))
            else:
                above.append(self.parenthesize(factor, level))
        text = "-" * (number.p < 0) + ("*".join(above) or "1")
        return f"{text}/({'*'.join(below)})" if below[1:] else "/".join([text, *below])

    def _print_Piecewise(self, expr: sp.Piecewise) -> str:
        cases = (
            f"{self._print(value)} "
            + ("otherwise" if condition is S.true else f"if {self._print(condition)}")
            for value, condition in expr.args
        )
        return "{" + "; ".join(cases) + "}"

    def _print_Equality(self, expr: sp.Eq) -> str:
        return f"{self._print(expr.lhs)} = {self._print(expr.rhs)}"

    def _print_Between(self, chain: Between) -> str:
        return " ".join(x if isinstance(x, str) else self._print(x) for x in chain)

    def _print_Contains(self, expr: sp.Contains) -> str:
        element, domain = expr.args
        return f"{self._print(element)} is {'real' if domain is S.Reals else 'an integer'}"

    def _print_Or(self, expr: sp.Or) -> str:
        return " or ".join(
            f"({self._print(x)})" if isinstance(x, sp.And) else self._print(x) for x in expr.args
        )

    def _print_And(self, expr: sp.And) -> str:
        return " and ".join(
            f"({self._print(x)})" if isinstance(x, sp.Or) else self._print(x) for x in expr.args
        )
