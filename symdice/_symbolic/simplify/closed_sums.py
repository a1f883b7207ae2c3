"""Sums in closed form, where they have an elementary one.

A polynomial in the index is summed by Faulhaber's formula, and a term with cases is first split
into ranges of the index. Any other finite sum stays a `Sum`, which the prover may close later. A
polynomial times a geometric sequence is summed to infinity with Stirling numbers (Graham, Knuth and
Patashnik, Concrete Mathematics, section 6.1).

>>> j = Index("j", integer=True)
>>> from sympy import S
>>> closed_sum(j**2, j, S.One, n, Region.of([n]))
n*(n + 1)*(2*n + 1)/6
>>> polynomial_geometric_series(j + 1, j, S.Half)
4
"""

from sympy import Add, Expr, Max, Min, Mul, Piecewise, Poly, Symbol, Tuple, factorial, floor
from sympy.functions.combinatorial.numbers import stirling

from symdice._algebra.expressions.substitution import Index, substitute
from symdice._algebra.expressions.sums import Sum, is_polynomial_in, polynomial_sum
from symdice._algebra.inequalities.regions import Region
from symdice._limits.deadline import poll
from symdice._symbolic.simplify.candidates import simplified
from symdice._symbolic.simplify.cells import joined_cells
from symdice._symbolic.simplify.refine import CASE_FUNCTIONS, open_inequalities, refined, restricted
from symdice._symbolic.simplify.size import simplest_of
from symdice._symbolic.simplify.tidy import tidied

_MOST_RANGES = 8
_LONGEST_TO_SPLIT = 200


def closed_sum(term: Expr, index: Index, low: Expr, high: Expr, valid: Region) -> Expr:
    """The sum from `low` to `high`, which is at least low - 1 throughout the region."""
    return simplest_of(
        lambda: _in_one_range(term, index, low, high, valid),
        lambda: _range_by_range(term, index, low, high, valid),
    )


def _in_one_range(term: Expr, index: Index, low: Expr, high: Expr, valid: Region) -> Expr:
    if term == 0 or low == high:
        return substitute(term, {index: low})
    outside = Mul(*(f for f in Mul.make_args(term) if index not in f.free_symbols))
    inside = Mul(*(f for f in Mul.make_args(term) if index in f.free_symbols))
    if (floors := _sum_of_floors(inside, index, low, high)) is not None:
        return tidied(outside * floors, valid)
    if not is_polynomial_in(inside, index):
        return outside * Sum(inside, (index, low, high))
    return tidied(outside * polynomial_sum(inside, index, low, high), valid)


def _sum_of_floors(term: Expr, index: Index, low: Expr, high: Expr) -> Expr | None:
    """The sum of floor((index + c)/b), for a whole b > 0; None for any other term.

    The floors of 0/b up to (x - 1)/b add up to q*x - b*q*(q + 1)/2, where q is the floor of x/b.

    >>> j = Index("j", integer=True)
    >>> from sympy import S
    >>> _sum_of_floors(floor(j / 2), j, S.One, S(7))
    12
    """
    if not isinstance(term, floor):
        return None
    top, b = term.args[0].as_numer_denom()
    if (c := top - index).has(index) or not (c.is_integer and b.is_Integer):
        return None

    def below(x: Expr) -> Expr:
        q = floor(x / b)
        return q * (x - b * (q + 1) / 2)

    return below(high + c + 1) - below(low + c)


def _range_by_range(term: Expr, index: Index, low: Expr, high: Expr, valid: Region) -> Expr | None:
    """One sum for each range of the index in which the term has no cases about it.

    The rows of a cell bound the index from below if their slope is 1, and from above if it is -1.
    The result is None if the term has no cases or too many, or if an end may not be an integer.
    """
    if not term.has(*CASE_FUNCTIONS) or term.count_ops() > _LONGEST_TO_SPLIT:
        return None
    region = restricted(valid, index >= low, index <= high)
    if any(abs(row.form.slope(index)) > 1 for row in open_inequalities(term, region)):
        return None
    cells = joined_cells(Tuple(term), region, _MOST_RANGES, index)
    if not cells or any(abs(row.form.slope(index)) != 1 for cell in cells for row in cell.rows):
        return None
    parts = []
    for rows, (value,) in cells:
        if not all(row.form.integral for row in rows):
            return None
        edges = [(row.form.slope(index), row.form.root(index).expr()) for row in rows]
        first = refined(Max(low, *(edge for slope, edge in edges if slope > 0)), valid)
        last = refined(Min(high, *(edge for slope, edge in edges if slope < 0)), valid)
        # An edge that bounds the index from both sides leaves one term at most.
        if len(pinned := {x for _, x in edges if {(1, x), (-1, x)} <= {*edges}}) == 1:
            parts.append(
                Piecewise((substitute(value, {index: pinned.pop()}), last >= first), (0, True))
            )
        elif value != 0:
            total = _in_one_range(value, index, first, last, valid)
            # An empty sum is 0 too, and the weaker condition more often holds everywhere.
            parts.append(Piecewise((total, last >= first - 1), (0, True)))
    return simplified(Add(*parts), valid)


def polynomial_geometric_series(polynomial: Expr, index: Symbol, ratio: Expr) -> Expr:
    """The sum of polynomial * ratio**index over all indices from 0, where |ratio| < 1."""

    def of_power(i: int) -> Expr:
        """The sum of x**i * ratio**x, where x**i is the sum of stirling(i, j) * j! * C(x, j).

        The sum of C(x, j) * ratio**x is ratio**j / (1 - ratio)**(j + 1).
        """
        poll("writing a formula")
        terms = (
            stirling(i, j) * factorial(j) * ratio**j / (1 - ratio) ** (j + 1) for j in range(i + 1)
        )
        return Add(*terms)

    return Add(*(c * of_power(i) for (i,), c in Poly(polynomial, index).terms()))
