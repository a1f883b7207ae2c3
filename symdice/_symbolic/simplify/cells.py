"""Polyhedral cells: a region, cut along the inequalities that a formula's cases ask about.

In each cell those inequalities are settled. Cases remain only if they are not linear, depend on the
index of a sum, or are in an exponent. Two neighbouring cells are joined again if their union is
convex and the formula of one is right in the other too, as often happens along an edge.

>>> from sympy import Abs, Min
>>> cell_by_cell(Abs(n - 3) + Min(n, 3), Region.of([n]))
Piecewise((n, n >= 3), (3, True))
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import permutations, product
from math import inf
from typing import Any, NamedTuple

from sympy import And, Basic, Expr, Or, Piecewise, S, Symbol, Tuple, binomial, expand_func

from symdice._algebra.expressions.evaluation import NoValue, value_at
from symdice._algebra.expressions.parts import symbols_in
from symdice._algebra.expressions.rings import by_name
from symdice._algebra.expressions.substitution import substitute
from symdice._algebra.expressions.sums import Sum, unrolled_size
from symdice._algebra.inequalities.linear import Inequality
from symdice._algebra.inequalities.regions import Region, is_polynomial
from symdice._limits.deadline import poll
from symdice._symbolic.simplify.refine import (
    CASE_FUNCTIONS,
    as_bound,
    is_defined,
    open_inequalities,
    refined,
    with_equations,
)
from symdice._symbolic.simplify.size import formula_size, operation_count
from symdice._symbolic.simplify.tidy import HIGHEST_TO_EXPAND, MOST_TO_WRITE_OUT, added_up, tidied

_WHAT = "tidying a formula"
MOST_CELLS = 24
_FEW_CELLS = 3
_LONGEST_TO_CUT = 600
_LARGEST_TO_TRY = 100
_THICKEST_EDGE = 6
"""A cell no thicker than this is checked one slice at a time."""


class Cell(NamedTuple):
    """What some expressions are where the inequalities hold."""

    rows: tuple[Inequality, ...]
    values: Tuple

    @property
    def condition(self) -> Basic:
        return And(*map(as_bound, self.rows))


def _decomposed(
    values: Tuple, valid: Region, most: int, about: Symbol | None = None
) -> list[Cell] | None:
    """The region, cut until no case is open, or none `about` a symbol; None past `most` cells."""
    done, waiting = list[Cell](), [Cell((), values)]
    while waiting:
        rows, cell_values = waiting.pop()
        region = valid.where(*rows)
        cell_values = Tuple(*(refined(value, region) for value in cell_values))
        open_cuts = (
            cut
            for cut in open_inequalities(cell_values, region)
            if about is None or about in cut.form.slopes
        )
        if (cut := next(open_cuts, None)) is None:
            done.append(Cell(rows, cell_values))
        else:
            waiting += [Cell((*rows, side), cell_values) for side in (cut.negated(), cut)]
        if len(done) + len(waiting) > most:
            return None
    return done


def cell_by_cell(
    expr: Expr, valid: Region, most: int = MOST_CELLS, longest: float = inf
) -> Expr | None:
    """The formula as one list of cases, the longest first.

    It is None if the formula has no cases, if it has more than `most` cells, or if those of their
    values that have no sum to lose are already larger than `longest`.
    """
    expr = expr.xreplace({b: _as_polynomial(b) for b in expr.atoms(binomial)})
    if not expr.has(*CASE_FUNCTIONS) or operation_count(expr) > _LONGEST_TO_CUT:
        return None
    if (cells := joined_cells(Tuple(expr), valid, most)) is None:
        return None
    values = {cell.values[0] for cell in cells}
    if sum(formula_size(x) for x in values if not x.has(Sum)) > longest:
        return None
    return _as_one_piecewise(((cell.values[0], cell.condition) for cell in cells), valid)


def without_edge_cases(expr: Expr, valid: Region) -> Expr:
    """The formula without each pair of cases in which one value is right for both.

    >>> without_edge_cases(2**k * Piecewise((n - k, k < n), (0, True)), Region.of([n], [k <= n]))
    2**k*(-k + n)
    """
    if not (expr.is_Add or expr.is_Mul):
        is_pair = isinstance(expr, Piecewise) and len(expr.args) == 2
        if not is_pair or not all(is_polynomial(x) for x, _ in expr.args) or expr.args[0].expr == 1:
            return expr
        cells = joined_cells(Tuple(expr), valid, _FEW_CELLS)
        return cells[0].values[0] if cells and len(cells) == 1 else expr
    args = tuple(without_edge_cases(arg, valid) for arg in expr.args)
    return expr if args == expr.args else expr.func(*args)


def _as_polynomial(choices: binomial) -> Expr:
    """C(x + c, x) is a polynomial of degree c from x = 0 on."""
    top, bottom = choices.args
    if bottom.is_Integer or not (
        (degree := top - bottom).is_Integer and 0 <= degree <= HIGHEST_TO_EXPAND
    ):
        return choices
    return Piecewise((expand_func(binomial(top, degree)), bottom >= 0), (0, True))


def _as_one_piecewise(cases: Iterable[tuple[Expr, Basic]], valid: Region) -> Expr:
    """One `Piecewise` from cases that exclude each other and cover the region.

    Those with one value are joined. Long formulas come first, then numbers, and 0 is last of all.
    """
    conditions: dict[Expr, list[Basic]] = defaultdict(list)
    for value, condition in cases:
        conditions[value].append(with_equations(condition, valid))
    *first, last = sorted(conditions, key=lambda x: (x.is_Rational, x == 0, -formula_size(x)))
    pairs = [(value, Or(*conditions[value])) for value in first]
    return refined(Piecewise(*pairs, (last, True)), valid) if pairs else last


def joined_cells(
    values: Tuple, valid: Region, most: int, about: Symbol | None = None
) -> list[Cell] | None:
    """The cells with tidy values; None if cutting gives more than `most` before they are joined.

    With `about`, only the inequalities in that symbol are cut along. Cells that lie on an equation
    come last, and otherwise the longest values first. So a general formula gets the first chance to
    take over an edge, whose own formula is often a special case of it.
    """
    if (cells := _decomposed(values, valid, most, about)) is None:
        return None
    cells = [Cell(rows, _tidied_in(cell_values, valid.where(*rows))) for rows, cell_values in cells]
    cells.sort(key=lambda cell: (_is_pinned(valid.where(*cell.rows)), -formula_size(cell.values)))
    joined = cache(partial(_joined, valid))
    while pair := next((pair for pair in permutations(cells, 2) if joined(*pair)), None):
        cells = [(joined(*pair) if c is pair[0] else None) or c for c in cells if c is not pair[1]]
    return cells


def _joined(valid: Region, a: Cell, b: Cell) -> Cell | None:
    """One cell for both, if they make a convex set on which a's formulas are right."""
    if a.values != b.values and not _covering_substitutions(valid, b.rows):
        return None
    rows = _union(a, b, valid)
    return Cell(rows, a.values) if rows is not None and _is_right_in(a, b, valid) else None


def _tidied_in(values: Tuple, region: Region) -> Tuple:
    """The values tidied, with its number for a symbol that has only one in the region."""
    if (pinned := region.pinned()) and pinned[1].is_Integer:
        return _tidied_in(
            refined(substitute(values, dict([pinned])), region), region.subs(dict([pinned]))
        )
    return Tuple(*(tidied(value, region) for value in values))


def _is_pinned(region: Region) -> bool:
    """Whether the region lies on an equation, which fixes one symbol by the others."""
    return region.pinned() is not None


def _union(a: Cell, b: Cell, valid: Region) -> tuple[Inequality, ...] | None:
    """The rows of the two cells together, if those make a convex set.

    They do if no point is outside both and yet meets every row that holds on both (Bemporad,
    Fukuda and Torrisi, "Convexity recognition of the union of polyhedra", 2001).
    """
    poll(_WHAT)
    first, second = valid.where(*a.rows), valid.where(*b.rows)
    shared = [*filter(second.implies, a.rows), *filter(first.implies, b.rows)]
    envelope = valid.where(*shared)
    beyond_each = ([row.negated() for row in cell.rows if row not in shared] for cell in (a, b))
    if all(envelope.where(*outside).empty for outside in product(*beyond_each)):
        return tuple(dict.fromkeys(shared))
    return None


def _is_right_in(a: Cell, b: Cell, valid: Region) -> bool:
    """Whether a's formulas are shown to be right in the cell b.

    If they differ from b's, then b has to be a few slices thick, and they have to be defined there.
    The difference must then tidy to 0 on every slice.
    """
    if a.values == b.values:
        return True
    region = valid.where(*b.rows)
    if not (points := _covering_substitutions(valid, b.rows)) or not is_defined(a.values, region):
        return False
    for point in points:
        there = region.subs(point)
        for x, y in zip(a.values, b.values, strict=True):
            if unrolled_size(x) > MOST_TO_WRITE_OUT or _is_seen_to_differ(x - y, point, there):
                return False
            if tidied(refined(added_up(x - y, point), there), there) != 0:
                return False
    return True


def _is_seen_to_differ(gap: Expr, point: dict[Any, Expr], region: Region) -> bool:
    """Whether the gap is other than 0 near one corner of a slice. That takes no algebra."""
    corner = {}
    for x in by_name(symbols_in(Tuple(gap, *point.values())) - point.keys()):
        low = region.bounds(x)[0]
        corner[x] = (low.form.root(x).expr() if low else 0) + (S.One if x.is_integer else S.Half)
        region = region.subs({x: corner[x]})
    corner |= {x: substitute(value, corner) for x, value in point.items()}
    if region.empty or region.facts or any(abs(x) > _LARGEST_TO_TRY for x in corner.values()):
        return False
    with suppress(NoValue):
        return bool((value := value_at(gap, corner)).is_Rational and value)
    return False


@lru_cache(maxsize=1024)
def _covering_substitutions(valid: Region, rows: tuple[Inequality, ...]) -> list[dict[Any, Expr]]:
    """One substitution for each slice of the cell, if it is thin across one of its own bounds.

    For a row f >= 0 with integer values, the slices are f = 0, 1, ... up to `_THICKEST_EDGE`. Each
    is solved for a symbol of slope 1 or -1, and then for any others that this pins down.
    """
    region, points = valid.where(*rows), []
    for form, _ in rows:
        units = [x for x in form.symbols if abs(form.slope(x)) == 1]
        if units and form.integral and region.holds(-form + _THICKEST_EDGE):
            for gap in range(_THICKEST_EDGE + 1):
                if not region.where(Inequality(form - gap), Inequality(-form + gap)).empty:
                    point = {units[0]: (form - gap).root(units[0]).expr()}
                    while pinned := region.subs(point).pinned():
                        point = {x: substitute(y, dict([pinned])) for x, y in point.items()}
                        point[pinned[0]] = pinned[1]
                    points.append(point)
            break
    return points
