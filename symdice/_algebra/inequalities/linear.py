"""Linear forms, and a sound test that linear inequalities have no solution.

The test is Fourier-Motzkin elimination. A symbol is removed by adding each of its lower bounds to
each of its upper ones, scaled so that it cancels. If a false inequality between numbers is left,
the system has no solution. Over the integers each inequality is also rounded inwards, which finds
many contradictions that have real solutions, though not all. An inequality is also called a row.

No integer n has 0 < 2*n < 2:

>>> twice = linear_form(2 * n)
>>> rows = [Inequality(twice, strict=True), Inequality(-twice + 2, strict=True)]
>>> is_infeasible(frozenset(row.tight() for row in rows))
True

The prover's kernel trusts this module. Its unknowns are then the kernel's nodes, and not symbols.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm
from typing import NamedTuple

from sympy import Add, Expr, Rational, Symbol, default_sort_key

from symdice._algebra.rationals import fraction
from symdice._limits.deadline import poll

_MOST_ROWS = 400
_fraction = lru_cache(maxsize=4096)(Fraction)


class Linear:
    """A constant plus rational multiples of symbols. Forms are shared, so never change one.

    It is kept in integers and in lowest terms, as (offset + the sum of weight * symbol) over a
    positive denominator, with no weight 0. `constant` and `slopes` give the same as fractions.
    """

    __slots__ = ("_hash", "_slopes", "denominator", "offset", "weights")
    offset: int
    weights: Mapping[Symbol, int]
    denominator: int
    _hash: int | None
    _slopes: dict[Symbol, Fraction] | None

    def __init__(
        self, constant: Fraction | int = 0, slopes: Mapping[Symbol, Fraction | int] | None = None
    ) -> None:
        self.offset, self.weights, self.denominator = constant.numerator, {}, constant.denominator
        self._hash = self._slopes = None
        if slopes:
            self.denominator = d = lcm(self.denominator, *(c.denominator for c in slopes.values()))
            self.offset *= d // constant.denominator
            self.weights = {s: c.numerator * (d // c.denominator) for s, c in slopes.items() if c}

    @staticmethod
    def over(denominator: int, offset: int, weights: Mapping[Symbol, int]) -> "Linear":
        """(offset + the sum of weight * symbol)/denominator, for a positive denominator."""
        if 0 in weights.values():
            weights = {symbol: c for symbol, c in weights.items() if c}
        if denominator > 1 and (common := gcd(denominator, offset, *weights.values())) > 1:
            denominator, offset = denominator // common, offset // common
            weights = {symbol: c // common for symbol, c in weights.items()}
        form = object.__new__(Linear)
        form.offset, form.weights, form.denominator = offset, weights, denominator
        form._hash = form._slopes = None
        return form

    @property
    def constant(self) -> Fraction:
        return _fraction(self.offset, self.denominator)

    @property
    def slopes(self) -> dict[Symbol, Fraction]:
        if self._slopes is None:
            self._slopes = {s: _fraction(c, self.denominator) for s, c in self.weights.items()}
        return self._slopes

    def __add__(self, other: "Linear | Fraction | int") -> "Linear":
        other = other if isinstance(other, Linear) else Linear(other)
        denominator = lcm(self.denominator, other.denominator)
        a, b = denominator // self.denominator, denominator // other.denominator
        weights = dict(self.weights) if a == 1 else {s: a * c for s, c in self.weights.items()}
        for symbol, c in other.weights.items():
            weights[symbol] = weights.get(symbol, 0) + b * c
        return Linear.over(denominator, a * self.offset + b * other.offset, weights)

    def __mul__(self, c: Fraction | int) -> "Linear":
        above, below = c.numerator, c.denominator
        if above == below:
            return self
        weights = {symbol: above * weight for symbol, weight in self.weights.items()}
        return Linear.over(below * self.denominator, above * self.offset, weights)

    def __neg__(self) -> "Linear":
        return self * -1

    def __sub__(self, other: "Linear | Fraction | int") -> "Linear":
        return self + -other

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Linear)
            and self.offset == other.offset
            and self.denominator == other.denominator
            and self.weights == other.weights
        )

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash((self.offset, self.denominator, frozenset(self.weights.items())))
        return self._hash

    def __bool__(self) -> bool:
        return bool(self.offset or self.weights)

    @property
    def varying(self) -> "Linear":
        """All but the constant."""
        return Linear.over(self.denominator, 0, self.weights) if self.offset else self

    @property
    def symbols(self) -> list[Symbol]:
        return sorted(self.weights, key=default_sort_key)

    @property
    def integral(self) -> bool:
        """Whether every value of the form is an integer."""
        return self.denominator == 1 and all(symbol.is_integer for symbol in self.weights)

    @property
    def content(self) -> Fraction:
        """The positive number that leaves coprime integers when it is divided out."""
        return _fraction(gcd(self.offset, *self.weights.values()), self.denominator)

    def slope(self, symbol: Symbol) -> Fraction:
        """The coefficient of the symbol."""
        return _fraction(self.weights.get(symbol, 0), self.denominator)

    def root(self, symbol: Symbol) -> "Linear":
        """What `symbol` equals where the form is 0."""
        return self * _fraction(-self.denominator, self.weights[symbol]) + Linear(0, {symbol: 1})

    def expr(self) -> Expr:
        return _expression(self)

    def __str__(self) -> str:
        return _text(self)


@lru_cache(maxsize=8192)
def _text(form: Linear) -> str:
    """Rows are sorted by their text, so that no proof depends on the order of a set."""
    return str(form.expr())


@lru_cache(maxsize=8192)
def _expression(form: Linear) -> Expr:
    return Add(Rational(form.constant), *(Rational(c) * s for s, c in form.slopes.items()))


@lru_cache(maxsize=8192)
def linear_form(expr: Expr) -> Linear | None:
    """The linear form that `expr` is, if it is one."""
    if expr.is_Rational:
        return Linear(fraction(expr))
    if expr.is_Symbol:
        return Linear(0, {expr: Fraction(1)})
    if expr.is_Add:
        total = Linear()
        for part in map(linear_form, expr.args):
            if part is None:
                return None
            total += part
        return total
    if expr.is_Mul and len(expr.args) == 2 and expr.args[0].is_Rational:
        inner = linear_form(expr.args[1])
        return None if inner is None else inner * fraction(expr.args[0])
    return None


class Inequality(NamedTuple):
    """form > 0 if strict, else form >= 0."""

    form: Linear
    strict: bool = False

    def negated(self) -> "Inequality":
        return _negated(self)

    def tight(self) -> "Inequality":
        """An equivalent row with coprime integer slopes and, over the integers, rounded inwards.

        If every symbol is an integer, so is the varying part. The constant can then be rounded down
        and a strict row made weak: 2n - 1 > 0 becomes n - 1 >= 0. This is the Chvatal-Gomory cut of
        a single row.
        """
        form, strict = self
        is_primitive = gcd(*form.weights.values()) == form.denominator == 1
        if not form.weights or (is_primitive and not strict):
            return self
        system = _System([self])
        return system.inequality(system.row(self))

    @property
    def false(self) -> bool:
        """Whether the row has no symbol, and fails."""
        offset = self.form.offset
        return not self.form.weights and (offset <= 0 if self.strict else offset < 0)


@lru_cache(maxsize=8192)
def _negated(row: Inequality) -> Inequality:
    return Inequality(-row.form, not row.strict).tight()


_Row = tuple[tuple[int, ...], int | Fraction, bool]
"""Integer slopes, a constant, and whether the inequality is strict."""


class _System:
    """The symbols of some rows, in whose order a row is a tuple of integers for the elimination."""

    def __init__(self, rows: Iterable[Inequality]) -> None:
        self.symbols = list({symbol: None for row in rows for symbol in row.form.weights})
        self._continuous = [i for i, symbol in enumerate(self.symbols) if not symbol.is_integer]

    def row(self, inequality: Inequality) -> _Row:
        form, strict = inequality
        return self._tight([form.weights.get(x, 0) for x in self.symbols], form.offset, strict)

    def inequality(self, row: _Row) -> Inequality:
        return Inequality(Linear(row[1], dict(zip(self.symbols, row[0], strict=True))), row[2])

    def _tight(self, slopes: Sequence[int], constant: int | Fraction, strict: bool) -> _Row:
        """See `Inequality.tight`."""
        if not (divisor := gcd(*slopes)):
            return tuple(slopes), constant, strict
        reduced = tuple(slopes) if divisor == 1 else tuple([c // divisor for c in slopes])
        if any(slopes[i] for i in self._continuous):
            return reduced, constant if divisor == 1 else Fraction(constant, divisor), strict
        whole, remainder = divmod(constant, divisor)
        return reduced, whole - (strict and not remainder), False

    def projected(self, inequalities: Iterable[Inequality], keep: Symbol | None) -> list[_Row]:
        """See `project`."""
        rows = _strongest(map(self.row, inequalities))
        while orders := [
            (max(map(abs, column)) > 1, _pairs(column), symbol.name, i)
            for i, (symbol, *column) in enumerate(
                zip(self.symbols, *(row[0] for row in rows), strict=True)
            )
            if any(column) and (keep is None or symbol != keep)
        ]:
            if false := list(filter(_is_false, rows)):
                return false
            rows = _strongest(self._without(rows, min(orders)[-1]))[:_MOST_ROWS]
        return rows

    def _without(self, rows: list[_Row], i: int) -> Iterator[_Row]:
        """Keep the rows without symbol i, and pair each of its lower bounds with each upper one."""
        yield from (row for row in rows if not row[0][i])
        upper = [row for row in rows if row[0][i] < 0]
        for low, low_constant, is_low_strict in (row for row in rows if upper and row[0][i] > 0):
            poll("solving linear inequalities")
            for high, high_constant, is_high_strict in upper:
                a, b = -high[i], low[i]
                slopes = [a * x + b * y for x, y in zip(low, high, strict=True)]
                constant = a * low_constant + b * high_constant
                yield self._tight(slopes, constant, is_low_strict or is_high_strict)


def _pairs(slopes: Sequence[int]) -> int:
    """How many rows it makes to eliminate a symbol with these slopes."""
    rising = len([c for c in slopes if c > 0])
    return rising * (len(slopes) - slopes.count(0) - rising)


def _is_false(row: _Row) -> bool:
    slopes, constant, strict = row
    return (constant <= 0 if strict else constant < 0) and not any(slopes)


def _strongest(rows: Iterable[_Row]) -> list[_Row]:
    """Of the rows with the same slopes, the one that implies the others."""
    best: dict[tuple[int, ...], _Row] = {}
    for row in rows:
        rival = best.setdefault(row[0], row)
        if rival is not row and (row[1], not row[2]) < (rival[1], not rival[2]):
            best[row[0]] = row
    return list(best.values())


def project(rows: Iterable[Inequality], keep: Symbol | None = None) -> list[Inequality]:
    """Consequences of tight rows that name no symbol but `keep` (Fourier-Motzkin elimination).

    Each new row is a positive combination of two old ones, tightened, so every solution of `rows`
    meets it. If a false row turns up while symbols remain, only the false rows are returned.
    Symbols whose slopes are all 0, 1 or -1 go first, as rounding loses least there, and then those
    that make the fewest new rows. Rows are dropped if they grow too many, which loses consequences
    and never invents one.

    See Schrijver, "Theory of Linear and Integer Programming", section 12.2.
    """
    system = _System(rows := list(rows))
    return list(map(system.inequality, system.projected(rows, keep)))


@lru_cache(maxsize=8192)
def is_infeasible(rows: frozenset[Inequality]) -> bool:
    """True only if no point meets all the rows: elimination derives a false one.

    False shows nothing. Rows with a real solution and no integer one may go unnoticed.
    """
    return any(map(_is_false, _System(rows).projected(rows, None)))


def zeros_cover(rows: frozenset[Inequality], forms: list[Linear]) -> bool:
    """Whether some form is 0 at each point of the rows, by trying both strict signs of each."""
    if not forms:
        return False
    sides = (rows | {Inequality(side, True).tight()} for side in (forms[0], -forms[0]))
    return all(is_infeasible(side) or zeros_cover(side, forms[1:]) for side in sides)
