"""Definitions by cases, and remainders: which cuts they ask for, and what they are on a region.

>>> gap = sp.Max(n, k)
>>> str(unsettled_cut(gap, Region.of([n, k])).form)
'k - n'
>>> resolve_cases(gap, Region.of([n, k], [n > k]))
n
"""

from contextlib import suppress

import sympy as sp
from sympy import Basic, Expr, Symbol

from symdice._algebra.expressions.parts import parts_in, symbols_in
from symdice._algebra.inequalities.linear import Inequality, linear_form
from symdice._algebra.inequalities.regions import Region
from symdice._proof.kernel.cases import SplitNeeded, TermReader
from symdice._proof.kernel.claims import Claim
from symdice._proof.kernel.polynomials import node_of
from symdice._proof.kernel.syntax import Unsupported
from symdice._proof.kernel.translation import condition, translate
from symdice._proof.tactics.conversion import kernel_region, to_sympy

_BY_CASES = (sp.Piecewise, sp.Max, sp.Min, sp.Abs, sp.KroneckerDelta)
_LONGEST_PERIOD = 24


def _piecewise_parts(expr: Basic) -> list[Expr]:
    """The definitions by cases that do not depend on the index of a sum in the expression."""
    free = symbols_in(expr)
    parts = [part for part in parts_in(expr, *_BY_CASES) if symbols_in(part) <= free]
    return sorted(parts, key=str) if parts[1:] else parts  # printing a long one is slow


def unsettled_cut(expr: Basic, region: Region) -> Inequality | None:
    """A linear cut that a definition by cases asks for, and the region does not settle."""
    for part in _piecewise_parts(expr):
        try:
            TermReader(kernel_region(region)).active_branch(translate(part))
        except SplitNeeded as split:
            if (form := linear_form(to_sympy(node_of(split.row.form)))) is not None:
                return Inequality(form, split.row.strict)
    return None


def resolve_cases(expr: Basic, region: Region) -> Basic:
    """The expression with each definition by cases that the region settles replaced."""
    values = {}
    for part in _piecewise_parts(expr):
        reader = TermReader(kernel_region(region))
        with suppress(SplitNeeded, Unsupported, StopIteration):
            if isinstance(part, sp.Piecewise):
                values[part] = next(v for v, when in part.args if reader.truth(condition(when)))
            elif (form := reader.form(translate(part))) is not None:
                values[part] = to_sympy(node_of(form))
    return expr.xreplace(values)


def residue_modulus(claim: Claim) -> tuple[Symbol, int] | None:
    """A symbol whose remainder decides a floor or a Mod, and the modulus."""
    everything, free = sp.Tuple(claim.lhs, claim.rhs, *claim.given), claim.symbols
    for rounding in sorted(everything.atoms(sp.floor, sp.ceiling, sp.Mod), key=str):
        form = linear_form(
            rounding.args[0] / (rounding.args[1] if isinstance(rounding, sp.Mod) else 1)
        )
        for symbol in form.symbols if form else ():
            modulus = form.slope(symbol).denominator if form else 1
            if symbol in free and symbol.is_integer and 1 < modulus <= _LONGEST_PERIOD:
                return symbol, modulus
    return None
