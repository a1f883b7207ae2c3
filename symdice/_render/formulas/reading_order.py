"""The order in which a person would write terms and factors, which both printers follow.

SymPy sorts by name and by falling degree. A person writes n - k and not -k + n, lets the powers
rise in 1 - p + p*z, and puts a binomial coefficient before the powers that it counts.

>>> from symdice.symbols import z
>>> ordered_terms(-k + n), ordered_terms(p * z - p + 1)
([n, -k], [1, -p, p*z])
"""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import groupby
from typing import Any

import sympy as sp
from sympy import Basic, Expr, S
from sympy.core.function import AppliedUndef

from symdice._algebra.expressions.parts import symbols_in
from symdice._algebra.expressions.piecewise import PIECEWISE
from symdice._algebra.inequalities.linear import linear_form
from symdice._algebra.inequalities.regions import is_polynomial
from symdice._limits.sizes import require
from symdice._render.formulas.size import PRINTING
from symdice.symbols import Chance

Alias = Callable[[Basic, Callable[[Basic], str]], str | None]
"""Gives the LaTeX for an expression that has a name of its own, and None for any other. It is
passed the printer's function too, for the arguments of a name such as P(k - 1)."""

LONG_SUM = 50
"""The printers take short cuts with a sum of more terms than this."""
_SHORT_SUM = 6


class TermsInOrder(sp.Add):
    """A sum, built with `evaluate=False`, whose terms are printed in the order that they have."""


def ordered_terms(total: Expr) -> list[Expr]:
    """The terms in reading order. A short sum starts with a positive term, if it has one."""
    if isinstance(total, TermsInOrder):
        return list(total.args)
    if len(total.args) > LONG_SUM and (terms := _by_lag(total)):
        return terms
    symbols = symbols_in(total)
    if (
        all(isinstance(symbol, Chance) or symbol.name == "z" for symbol in symbols)
        and total.has(Chance)
        and is_polynomial(total)
    ):
        terms = sorted(_in_sympys_order(total), key=_degrees)
    elif linear_form(total) is not None:
        terms = sorted(total.args, key=_linear_rank)
    elif (
        len(symbols) == 1
        and total.is_polynomial(x := min(symbols))
        and not any(term.has(sp.Add) for term in total.args)
    ):
        terms = sorted(total.args, key=lambda term: _degree(term, x), reverse=x.name != "z")
    else:
        terms = _in_sympys_order(total)
    if len(terms) > _SHORT_SUM:
        return terms
    first = next((i for i, term in enumerate(terms) if not has_minus(term)), 0)
    return [terms[first], *terms[:first], *terms[first + 1 :]]


def _by_lag(total: Expr) -> list[Expr] | None:
    """The terms of a recurrence from the latest value back, and last any with no such value."""
    lags = {}
    for term in total.args:
        values = [f for f in sp.Mul.make_args(term) if isinstance(f, AppliedUndef)]
        lags[term] = [-x.as_coeff_Add()[0] for f in values for x in f.args]
    if len({tuple(lag) for lag in lags.values()}) < len(lags):
        return None
    return sorted(lags, key=lambda term: (not lags[term], lags[term]))


def _in_sympys_order(total: Expr) -> list[Expr]:
    """To sort the terms, SymPy makes a table of the exponent of every base in every term."""
    if len(total.args) > LONG_SUM:
        factors = (factor for term in total.args for factor in sp.Mul.make_args(term))
        bases = {_generator(factor) for factor in factors if not factor.is_Number}
        require("memory", 16 * len(bases) * len(total.args) >> 20, PRINTING)
    return total.as_ordered_terms()


def factors_in_sympys_order(factors: list[Expr]) -> list[Expr]:
    """SymPy's key begins with the class of the base and, for a sum, its length.

    The rest of that key takes far longer than the printing, so it is left to break ties.
    """
    if len(factors) < 2:
        return factors
    ordered = []
    for _, group in groupby(sorted(factors, key=_start_of_key), _start_of_key):
        alike = list(group)
        ordered += sorted(alike, key=lambda factor: factor.sort_key()) if alike[1:] else alike
    return ordered


@lru_cache(maxsize=1024)
def _start_of_key(factor: Expr) -> tuple[Any, ...]:
    base = base_and_exponent(factor)[0]
    return base.class_key(), len(base.args) * base.is_Add


def _generator(factor: Expr) -> Expr:
    """What SymPy's table counts the factor as a power of."""
    return factor.base if factor.is_Pow and factor.exp.is_Integer else factor


def _degrees(monomial: Expr) -> tuple[int, int]:
    """Its degree in z, and its total degree."""
    powers = monomial.as_powers_dict().items()
    return (
        sum(exponent for base, exponent in powers if base.is_Symbol and base.name == "z"),
        sum(exponent for base, exponent in powers if base.free_symbols),
    )


def _linear_rank(term: Expr) -> tuple[bool, bool, str]:
    """The constant comes last, and plus before minus. Then n is first, and k next."""
    name = "".join(symbol.name for symbol in term.free_symbols)
    return not name, has_minus(term), {"n": "", "k": "a"}.get(name, name)


def _degree(monomial: Expr, x: sp.Symbol) -> Expr:
    """The power of x. SymPy's own method is slow, as it collects terms first."""
    base, power = monomial.as_coeff_Mul()[1].as_base_exp()
    return power if base == x else monomial.as_coeff_exponent(x)[1]


def has_minus(term: Expr) -> bool:
    """Whether the term is written with a minus sign, whatever the sign of its value."""
    coefficient = term.as_coeff_Mul()[0]
    return bool(coefficient.p < 0 if coefficient.is_Rational else coefficient.is_negative)


def without_minus(term: Expr) -> Expr:
    """The term without its minus sign, and with nothing multiplied out."""
    coefficient, rest = term.as_coeff_Mul()
    size = abs(coefficient)
    if rest is S.One:
        return size
    return sp.Mul(*([size] if size != 1 else []), *sp.Mul.make_args(rest), evaluate=False)


def sign_before(is_minus: bool, is_first: bool) -> str:
    """What stands before a term of a sum."""
    if is_first:
        return "-" if is_minus else ""
    return "- " if is_minus else "+ "


def ordered_factors(product: Expr) -> list[Expr]:
    """The factors by kind, and within a kind the simplest first."""
    kind = partial(_factor_kind, has_chances=product.has(Chance))
    factors = []
    for _, group in groupby(sorted(sp.Mul.make_args(product), key=kind), kind):
        alike = list(group)
        factors += sorted(alike, key=_complexity) if alike[1:] else alike  # measuring is slow
    return factors


def _factor_kind(factor: Expr, has_chances: bool) -> tuple[bool, int, bool]:
    """Fixed powers, binomials, other powers, and z if there are chances; functions come last."""
    base, exponent = base_and_exponent(factor)
    is_last = factor.has(sp.Sum, sp.Product, *PIECEWISE, sp.hyper) or (
        base.is_Function and not isinstance(base, sp.binomial | sp.factorial)
    )
    if isinstance(base, sp.binomial):
        return is_last, 1, False
    if has_chances and base.is_Symbol and base.name == "z":
        return is_last, 3, False
    return is_last, 0 if exponent.is_Integer and not base.has(Chance) else 2, base.is_Add


def _complexity(factor: Expr) -> tuple[Any, ...]:
    base, _ = base_and_exponent(factor)
    if isinstance(base, sp.binomial):
        top, bottom = base.args
        return top.count_ops() + bottom.count_ops(), "n" not in str(top), sp.default_sort_key(base)
    return base.count_ops(), base.is_Symbol, sp.default_sort_key(base)


def base_and_exponent(factor: Expr) -> tuple[Expr, Expr]:
    """Unlike `as_base_exp`, this leaves 1/3 and exp(x) whole."""
    return factor.as_base_exp() if factor.is_Pow else (factor, S.One)


def as_powers_of_chances(factors: list[Expr]) -> list[Expr]:
    """The factors of a binomial chance, with (1/3)**k restored where SymPy has made it 3**-k.

    That is done only if every power of a number in the product can then be read as a chance's.
    """
    choices = [factor.args for factor in factors if isinstance(factor, sp.binomial)]
    counts = {count for top, bottom in choices for count in (bottom, top - bottom)}
    powers = [f for f in factors if f.is_Pow and f.base.is_Rational and not f.exp.is_number]
    inverted = {
        power: sp.Pow(1 / power.base, -power.exp, evaluate=False)
        for power in powers
        if -power.exp in counts and power.base > 1
    }
    if len(powers) < 2 or not all(power in inverted or 0 < power.base < 1 for power in powers):
        return factors
    return [inverted.get(factor, factor) for factor in factors]
