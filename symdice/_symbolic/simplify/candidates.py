"""The simplifier: it writes a formula in a few ways, and keeps the smallest.

Each way is tried only on a formula below a fixed size, so the result is the same on any machine.

>>> from sympy import Symbol
>>> j = Symbol("j", integer=True)
>>> simplified(Sum(n * j, (j, 1, 4)), Region.of([n]))
10*n
"""

from sympy import Expr, Pow
from sympy.core.relational import Relational

from symdice._algebra.expressions.singularities import is_series_variable
from symdice._algebra.expressions.substitution import substitute
from symdice._algebra.expressions.sums import Sum, unrolled_size
from symdice._algebra.inequalities.regions import Region
from symdice._symbolic.simplify.binomial_sums import by_identities
from symdice._symbolic.simplify.cells import MOST_CELLS, cell_by_cell
from symdice._symbolic.simplify.refine import refined
from symdice._symbolic.simplify.size import formula_size, smallest, unless_too_large
from symdice._symbolic.simplify.tidy import MOST_TO_WRITE_OUT, tidied

_MOST_CELLS_WRITTEN_OUT = 16
"""A sum that is written out has cases for each term. So many make a table, which is longer."""
_MOST_TERMS_WITH_CASES = 4
_MOST_NEW_SUMS = 4
"""Writing out a sum around others multiplies them, and beyond this many it does not pay."""


def simplified(expr: Expr, valid: Region) -> Expr:
    """The smallest of: the formula tidied, with fewer sums, and cell by cell."""
    if expr.is_Rational:
        return expr
    best = tidied(expr := refined(expr, valid), valid)
    variants = [expr]
    with unless_too_large():
        if (with_fewer := _with_fewer_sums(expr, valid)) != expr:
            variants.append(with_fewer)
            best = smallest(best, tidied(with_fewer, valid))
        for variant in variants:
            most = MOST_CELLS if variant is expr else _MOST_CELLS_WRITTEN_OUT
            if (cut := cell_by_cell(variant, valid, most, formula_size(best))) is not None:
                # A limit that had cases may now be a number.
                if variant is variants[-1] and (with_fewer := _with_fewer_sums(cut, valid)) != cut:
                    best = smallest(tidied(with_fewer, valid), best)
                best = smallest(cut, best)
    return best


def _with_fewer_sums(expr: Expr, valid: Region) -> Expr:
    """The formula with its short sums written out, and those closed that an identity closes."""
    if not expr.has(Sum) or unrolled_size(expr) > MOST_TO_WRITE_OUT:
        return expr
    if any(map(_has_unlike_terms, expr.atoms(Sum))):
        return expr
    rewritten = substitute(expr, {}, add_up=True)
    if len(rewritten.atoms(Sum)) > len(expr.atoms(Sum)) + _MOST_NEW_SUMS:
        rewritten = expr
    rewritten = by_identities(rewritten, valid)
    return expr if rewritten == expr else refined(rewritten, valid)


def _has_unlike_terms(total: Sum) -> bool:
    """Whether the terms are different n-th powers that cannot be combined.

    That is so if each is times its own power of z, or if they are many and each has its own cases.
    """
    powers = [power for power in total.function.atoms(Pow) if power.exp.free_symbols]
    index, low, high = total.limits[-1]
    if not any(x.base.has(index) for x in powers):
        return False
    if any(x.base.is_Symbol and is_series_variable(x.base) and x.exp.has(index) for x in powers):
        return True
    is_long = (high - low).is_Integer and high - low >= _MOST_TERMS_WITH_CASES
    return is_long and any({index} < x.free_symbols for x in total.function.atoms(Relational))
