"""What a claim's symbols range over, where their own assumptions leave that open.

A symbol with no assumptions is called bare. It would stand for any complex number, which is not
what is meant by the N of a sum from 0 to N. Its reading is the narrower symbol that the kernel
takes in its place. Readings are trusted, so a proof lists them among its assumptions.

>>> N = Symbol("N")
>>> implied_ranges(Claim(sp.Sum(k, (k, 0, N)), N * (N + 1) / 2))
[Contains(N, Integers), N >= 0]
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy import Add, Basic, Contains, Expr, Rel, S, Symbol, Tuple

from symdice._algebra.expressions.rings import is_quotient
from symdice._algebra.expressions.substitution import outermost_sum
from symdice._algebra.inequalities.regions import declared_inequalities
from symdice._proof.kernel.claims import Claim, Readings, symbol_table
from symdice._proof.kernel.syntax import Unsupported
from symdice._proof.kernel.translation import SymbolTable, condition

_LAST_ARGUMENT_IS_COUNT = (
    sp.binomial,
    sp.factorial,
    sp.rf,
    sp.ff,
    sp.catalan,
    sp.fibonacci,
    sp.lucas,
)
_COMPARISONS = (sp.Ge, sp.Gt, sp.Le, sp.Lt, sp.Max, sp.Min)


def _is_bare(symbol: Basic) -> bool:
    return type(symbol) is Symbol and symbol.assumptions0 == {"commutative": True}


def bare_symbols_in(counts: Iterable[Any]) -> set[Symbol]:
    """The bare symbols x for which some multiple c*x is a term of one of these expressions."""
    terms = (term for count in counts if isinstance(count, Expr) for term in Add.make_args(count))
    return {part for term in terms if _is_bare(part := term.as_coeff_Mul()[1])}


@lru_cache(maxsize=256)
def readings(claim: Claim) -> Readings:
    """The symbols with no assumptions that are read as less than any complex number, and as what.

    One that is a linear part of a count or of a limit of a sum is an integer >= 0. Any other that
    is compared by size is real. The index of a sum says nothing of a free symbol of its name.
    """
    sides, counted, compared = Tuple(claim.lhs, claim.rhs), set(), set()
    for part, bound in _subexpressions(sides):
        counted |= bare_symbols_in(_counts_in(part)) - bound
    for part, bound in _subexpressions(Tuple(sides, *claim.given)):
        if isinstance(part, _COMPARISONS) or (part is sides and claim.relation != "=="):
            compared |= part.free_symbols - bound
    real = {s: Symbol(s.name, real=True) for s in compared if _is_bare(s)}
    return real | {s: Symbol(s.name, integer=True, nonnegative=True) for s in counted}


def _subexpressions(
    expr: Basic, bound: Set[Symbol] = frozenset()
) -> Iterator[tuple[Basic, Set[Symbol]]]:
    """Each part, with the indices of the sums around it. Several limits are as many sums.

    A rational function is not taken apart, as it holds no count and no comparison.
    """
    yield expr, bound
    if is_quotient(expr):
        return
    if isinstance(expr, sp.Sum):
        term, index, *ends = outermost_sum(expr)
        yield from _subexpressions(term, bound | {index})
    else:
        ends = expr.args
    for inner in ends:
        yield from _subexpressions(inner, bound)


def _counts_in(part: Basic) -> Sequence[Expr]:
    """The arguments that have to be whole numbers, such as a sum's limits or a lower index."""
    if isinstance(part, sp.Sum):
        return part.limits[-1][1:]
    if isinstance(part, sp.harmonic):
        return part.args[:1]
    return part.args[-1:] if isinstance(part, _LAST_ARGUMENT_IS_COUNT) else ()


@lru_cache(maxsize=256)
def symbol_table_of(claim: Claim) -> SymbolTable:
    """The kernel's variable for each of the claim's symbols, as it is read."""
    return symbol_table(claim, readings(claim))


def without_unsupported_conditions(claim: Claim) -> Claim:
    """The claim without the conditions that lie outside the kernel's language.

    That is a stronger claim, so a proof of it proves the claim.
    """

    def is_supported(fact: Basic) -> bool:
        with suppress(Unsupported):
            return bool(condition(fact, symbol_table_of(claim)))
        return False

    return replace(claim, given=tuple(filter(is_supported, claim.given)))


def implied_ranges(claim: Claim, others: Iterable[Symbol] = ()) -> list[Basic]:
    """What the claim's symbols, and some others, range over without `given`."""
    table, conditions = readings(claim), []
    for symbol in sorted({*claim.symbols, *others}, key=str):
        reading = table.get(symbol, symbol)
        if reading.is_integer or symbol in table:
            conditions.append(
                Contains(symbol, S.Integers if reading.is_integer else S.Reals, evaluate=False)
            )
        for form, strict in declared_inequalities(reading):
            op = (">" if form.slope(reading) > 0 else "<") + ("" if strict else "=")
            conditions.append(Rel(symbol, form.root(reading).expr(), op, evaluate=False))
    return conditions
