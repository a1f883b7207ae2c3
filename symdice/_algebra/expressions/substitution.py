"""Substitution that respects the indices of sums, and fresh symbols to serve as indices.

The index of a sum is a bound variable. A value that is put into the sum may hold a symbol of the
same name, and SymPy's `subs` lets the index capture it. Here the index is renamed first.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import count
from operator import is_
from typing import Any, NamedTuple

from sympy import Add, Basic, Expr, Integer, S, Sum, Symbol

from symdice._algebra.expressions.evaluation import signed_range
from symdice._algebra.expressions.parts import symbols_in
from symdice._algebra.expressions.piecewise import PIECEWISE
from symdice._algebra.expressions.rings import is_quotient
from symdice._limits.deadline import poll
from symdice._serialize.expressions import OwnSymbol
from symdice._serialize.tags import loads

_WHAT = "adding up a formula"


@loads("index")
class Index(OwnSymbol):
    """The index of a sum that is still being built. `with_named_indices` gives it a letter."""

    __slots__ = ()


def fresh_indices(context: Iterable[Basic]) -> Iterator[Index]:
    """Indices that are numbered above all those in the context, so that none is captured."""
    used = [int(index.name[1:]) for part in context for index in part.atoms(Index)]
    return (Index(f"i {number}", integer=True) for number in count(max(used, default=0) + 1))


def fresh_symbols(taken: Iterable[Symbol], names: Sequence[str] = "jilmr") -> Iterator[Symbol]:
    """Integer symbols whose names are not in use: the given names, and then those with numbers.

    >>> next(fresh_symbols([n, k], "kn"))
    k1
    """
    used = {symbol.name for symbol in taken}
    for name in (f"{letter}{i or ''}" for i in count() for letter in names):
        if name not in used:
            yield Symbol(name, integer=True)


class SumParts(NamedTuple):
    """A sum over one variable, whose term may be another sum."""

    term: Expr
    variable: Symbol
    low: Expr
    high: Expr


def outermost_sum(total: Sum, taken: Set[Basic] = frozenset()) -> SumParts:
    """The parts of the outermost of nested sums, with its index renamed if that is `taken`.

    >>> outermost_sum(Sum(k**2, (k, 0, n)), taken={k})
    SumParts(term=j**2, variable=j, low=0, high=n)
    """
    *inner, (index, low, high) = total.limits
    term = total.func(total.function, *inner) if inner else total.function
    if index not in taken:
        return SumParts(term, index, low, high)
    if isinstance(index, Index):
        renamed: Symbol = next(fresh_indices([total, *taken]))
    else:
        renamed = next(fresh_symbols({*total.atoms(Symbol), *taken}))
    return SumParts(substitute(term, {index: renamed}), renamed, low, high)


def substitute(expr: Any, values: Mapping[Any, Expr], add_up: bool = False) -> Any:
    """The expression at these values of its free symbols, which are all put in at once.

    A case whose condition turns out false is dropped unseen, so it may divide by 0. With `add_up`,
    each sum whose limits are then numbers is written out.

    >>> substitute(Sum(k * n, (k, 0, n)), {n: k})
    Sum(j*k, (j, 0, k))
    >>> substitute(Sum(k * p, (k, 0, n)), {n: S(3)}, add_up=True)
    6*p
    """
    if not expr.args:
        return values.get(expr, expr)
    if is_quotient(expr) and symbols_in(expr).isdisjoint(values):
        return expr
    poll(_WHAT)
    if isinstance(expr, PIECEWISE):
        cases = []
        for value, condition in expr.args:
            if (condition := substitute(condition, values, add_up)) is not S.false:
                cases.append((substitute(value, values, add_up), condition))
            if condition is S.true:
                break
        return expr.func(*cases) if cases else S.NaN
    if isinstance(expr, Sum):
        incoming = {symbol for value in values.values() for symbol in S(value).free_symbols}
        term, index, *ends = outermost_sum(expr, incoming)
        low, high = (substitute(end, values, add_up) for end in ends)
        if add_up and low.is_Integer and high.is_Integer:
            span, sign = signed_range(int(low), int(high))
            terms = (substitute(term, {**values, index: Integer(i)}, add_up=True) for i in span)
            return sign * Add(*terms)
        free_values = {symbol: value for symbol, value in values.items() if symbol != index}
        return expr.func(substitute(term, free_values, add_up), (index, low, high))
    args = [substitute(arg, values, add_up) for arg in expr.args]
    if all(map(is_, args, expr.args)):
        return expr
    if expr.is_Relational and args[0].free_symbols & args[1].free_symbols:
        return expr.func(args[0] - args[1], 0)  # `Piecewise` could swap such sides for ever
    return expr.func(*args)
