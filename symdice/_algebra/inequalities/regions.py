"""The set of values that symbols range over, and what can be shown to hold on all of it.

Every answer errs on one side: True means proved, False means not shown. A linear inequality holds
if its opposite leaves no point, which `linear` tests. A polynomial is factored, and the sign of
each factor is then read from its coefficients, once each symbol's range is mapped to t >= 0.

>>> region = Region.of([n, k, p], [k <= n - 1])
>>> region.implies(n >= 1), region.implies(k >= 1)
(True, False)
>>> region.positive(n * p * (1 - p))
True
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property, lru_cache

from sympy import (
    QQ,
    And,
    Basic,
    Eq,
    Expr,
    Ne,
    Poly,
    Pow,
    Rational,
    S,
    Symbol,
    fraction,
    together,
)
from sympy.core.relational import Relational
from sympy.polys.rings import PolyElement

from symdice._algebra.expressions import rings
from symdice._algebra.expressions.rings import is_polynomial as is_polynomial
from symdice._algebra.inequalities.linear import (
    Inequality,
    Linear,
    is_infeasible,
    linear_form,
    project,
    zeros_cover,
)
from symdice._serialize.expressions import OwnSymbol
from symdice._serialize.tags import loads
from symdice.symbols import Chance

_MOST_DISEQUALITIES = 5


@loads("indeterminate")
class Indeterminate(OwnSymbol):
    """The variable of a polynomial or power series. It takes no values."""

    __slots__ = ()


def declared_inequalities(symbol: Symbol) -> list[Inequality]:
    """What a symbol's own assumptions say about its size."""
    x, rows = Linear(0, {symbol: Fraction(1)}), []
    if symbol.is_nonnegative:
        rows.append(Inequality(x, bool(symbol.is_positive)).tight())
    if symbol.is_nonpositive:
        rows.append(Inequality(-x, bool(symbol.is_negative)).tight())
    return [*rows, Inequality(-x + 1, True)] if isinstance(symbol, Chance) else rows


@lru_cache(maxsize=4096)
def factor_polynomial(expr: Expr) -> tuple[Rational, tuple[tuple[Expr, int], ...]]:
    """A polynomial as a constant times powers of irreducible ones, in a canonical form.

    Each factor has coprime integer coefficients, and its leading one is positive when the symbols
    are ordered by name. So factors that differ by a constant come out equal. The parts of a product
    are factored separately, and a factor that two of them share is listed twice.
    """
    if expr.is_Rational:
        return expr, ()
    constant, factors = S.One, []
    for base, e in (part.as_base_exp() for part in (expr.args if expr.is_Mul else [expr])):
        c, irreducibles = rings.factor_quotient(base, rings.by_name(base.free_symbols))
        constant *= c**e
        factors += [(f, int(m * e)) for f, m in irreducibles]
    return constant, tuple(factors)


@lru_cache(maxsize=1024)
def _nonzero_factors(fact: Basic) -> frozenset[Expr]:
    """The irreducible polynomials that cannot be 0 where this fact holds."""
    if isinstance(fact, Relational) and fact.rel_op in ("!=", "<", ">"):
        gap = fact.lhs - fact.rhs
        top = fraction(together(gap))[0] if gap.has(Pow) else gap
        if is_polynomial(top):
            return frozenset(f for f, _ in factor_polynomial(top)[1])
    return frozenset()


@lru_cache(maxsize=1024)
def _nonzero_forms(facts: frozenset[Basic]) -> list[Linear]:
    """The first few linear forms that these facts keep from 0."""
    forms = {fact: _gap(fact) for fact in facts if isinstance(fact, Ne)}
    linear = sorted((fact for fact in forms if forms[fact] is not None), key=_text)
    return [form for fact in linear[:_MOST_DISEQUALITIES] if (form := forms[fact]) is not None]


_text = lru_cache(maxsize=1024)(lambda fact: str(fact))


@lru_cache(maxsize=8192)
def _gap(relation: Relational) -> Linear | None:
    return linear_form(relation.lhs - relation.rhs)


class Region:
    """Linear inequalities (`rows`) and other conditions (`facts`) that all hold."""

    def __init__(self, rows: Iterable[Inequality] = (), facts: Iterable[Basic] = ()) -> None:
        self.rows = frozenset(row for row in rows if row.form.slopes or row.false)
        self.facts = frozenset(facts)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Region) and (self.rows, self.facts) == (other.rows, other.facts)

    def __hash__(self) -> int:
        return hash((self.rows, self.facts))

    @classmethod
    def of(cls, symbols: Iterable[Symbol], conditions: Iterable[Basic] = ()) -> "Region":
        """The points that the symbols' signs, and the conditions, allow."""
        conditions = list(conditions)
        named = {*symbols, *(s for c in conditions for s in c.free_symbols)}
        facts = [
            Ne(s, 0, evaluate=False)
            for s in named
            if s.is_zero is False and not declared_inequalities(s)
        ]
        return cls((row for s in named for row in declared_inequalities(s)), facts).where(
            *conditions
        )

    def where(self, *conditions: "Basic | Inequality") -> "Region":
        """The part of the region that meets the conditions."""
        return _narrowed(self, conditions) if conditions else self

    def between(self, low: Linear, middle: Linear, high: Linear | None) -> "Region":
        """The part where low <= middle <= high. A `high` of None is no bound."""
        return self.where(
            Inequality(middle - low), *([] if high is None else [Inequality(high - middle)])
        )

    @property
    def sorted_rows(self) -> list[Inequality]:
        """The rows in the order of their text, so that no result depends on the order of a set."""
        return sorted(self.rows, key=lambda row: str(row.form))

    @property
    def symbols(self) -> set[Symbol]:
        named = {s for row in self.rows for s in row.form.slopes}
        return named.union(*(fact.free_symbols for fact in self.facts))

    @cached_property
    def empty(self) -> bool:
        """Whether the region is shown to have no point.

        The rows are tried alone, and then with the first few linear facts f != 0, each split into f
        > 0 and f < 0. Other facts are ignored, which can only make the region larger.
        """
        return is_infeasible(self.rows) or zeros_cover(self.rows, _nonzero_forms(self.facts))

    def holds(self, form: Linear, strict: bool = False) -> bool:
        """Whether form >= 0, or form > 0, throughout: the opposite leaves the region empty."""
        row = Inequality(form, strict)
        return (not form.slopes and not row.false) or self.where(row.negated()).empty

    def implies(self, *conditions: "Basic | Inequality") -> bool:
        """Whether every condition is shown to hold throughout.

        A linear inequality goes to `holds` and a disequality to `nonzero`. Anything else has to be
        one of the facts as it stands, unless the region is empty.
        """
        return all(self._implies(part) for c in conditions for part in _rows_and_facts(c))

    def _implies(self, part: "Basic | Inequality") -> bool:
        if isinstance(part, Inequality):
            return self.holds(*part)
        if part in self.facts:
            return True
        return (isinstance(part, Ne) and self.nonzero(part.lhs - part.rhs)) or self.empty

    def subs(self, values: dict[Symbol, Expr]) -> "Region":
        """The preimage of the region under `values`, which must keep its rows linear."""
        conditions: list[Basic | Inequality] = [fact.xreplace(values) for fact in self.facts]
        for form, strict in self.rows:
            substituted = linear_form(form.expr().xreplace(values))
            assert substituted is not None
            conditions.append(Inequality(substituted, strict))
        return Region().where(*conditions)

    def bounds(self, symbol: Symbol) -> tuple[Inequality | None, Inequality | None]:
        """The rows that bound one symbol below and above."""
        rows = _projected(self.rows, symbol)
        low = next((row for row in rows if row.form.slope(symbol) > 0), None)
        return low, next((row for row in rows if row.form.slope(symbol) < 0), None)

    def pinned(self) -> tuple[Symbol, Expr] | None:
        """A symbol whose value the others fix, and that value.

        A row f >= 0 is an equation if f <= 0 also holds. It is solved for one of its symbols, and
        for an integer only if the solution is an integer at every point.
        """
        if self.empty:
            return None
        for form, strict in self.sorted_rows:
            if not strict and self.holds(-form):
                for symbol in reversed(form.symbols):
                    if form.root(symbol).integral or not symbol.is_integer:
                        return symbol, form.root(symbol).expr()
        return None

    def nonzero(self, expr: Expr) -> bool:
        """Whether a polynomial is shown to have no zero here.

        It has none if none of its irreducible factors has. A polynomial in indeterminates counts as
        0 only where all its coefficients are, so one coefficient without a zero is enough.
        """
        if not is_polynomial(expr):
            return False
        if formal := sorted(expr.atoms(Indeterminate), key=str):
            return any(map(self.nonzero, Poly(expr, *formal).coeffs()))
        constant, factors = factor_polynomial(expr)
        return (constant != 0 and all(self._has_no_zero(f) for f, _ in factors)) or self.empty

    def _has_no_zero(self, f: Expr) -> bool:
        """Whether an irreducible polynomial is shown to have no zero here.

        It has none if it is linear and f = 0 contradicts the region; if it is of higher degree in
        one integer symbol; if it divides something that a fact keeps from 0; or if it keeps a
        strict sign.
        """
        if (form := linear_form(f)) is not None and self.where(
            Inequality(form), Inequality(-form)
        ).empty:
            return True
        if len(f.free_symbols) == 1 and form is None and next(iter(f.free_symbols)).is_integer:
            return True  # irreducible and not linear, so without a rational root
        if any(f in _nonzero_factors(fact) for fact in self.facts):
            return True
        return form is None and self._sign(f) != 0

    def positive(self, expr: Expr, strict: bool = True) -> bool:
        """Whether a rational function, taken to be defined, is above 0 (or at least 0) here."""
        return self.sign(expr, strict) in ((1,) if strict else (0, 1))

    def sign(self, expr: Expr, strict: bool = True) -> int | None:
        """The sign that a rational function is shown to keep, or None. Zeros count if `strict`.

        It is the product of the signs of its irreducible factors. Each of them has to keep
        one sign, even if it is squared.
        """
        top, bottom = (expr, S.One) if is_polynomial(expr) else fraction(together(expr))
        if not (is_polynomial(top) and is_polynomial(bottom)):
            return None
        (a, above), (b, below) = factor_polynomial(top), factor_polynomial(bottom)
        if a == 0:
            return 0
        sign = 1 if a * b > 0 else -1
        for f, e in (*above, *below):
            sign *= self._sign(f, strict) ** e
        return sign or None

    def _sign(self, f: Expr, strict: bool = True) -> int:
        """The sign of an irreducible polynomial if it is shown to keep one, else 0.

        Unless `strict`, the polynomial may also be 0. A linear one is settled by `holds`. Any other
        is rewritten in variables t >= 0, where it keeps its sign if all its coefficients have that
        sign, or if it has one variable and no root in [0, oo).
        """
        if (form := linear_form(f)) is not None:
            return 1 if self.holds(form, strict) else -1 if self.holds(-form, strict) else 0
        if (transformed := self._on_half_lines(f)) is None:
            return 0
        poly, may_be_zero = transformed
        sign = 1 if poly.LC > 0 else -1
        if all(sign * c > 0 for c in poly.values()):
            reaches_zero = all(any(m[i] for i in may_be_zero) for m in poly)
            return 0 if strict and reaches_zero else sign
        if poly.ring.ngens > 1 or sign * poly.const() <= 0:
            return 0
        return 0 if poly.ring.dup_count_real_roots(poly, QQ.zero) else sign

    def _on_half_lines(self, f: Expr) -> tuple[PolyElement, list[int]] | None:
        """A polynomial in variables t >= 0 with the sign of f, and which of them may be 0.

        A symbol with a lower bound and a strict upper one becomes (low + high*t)/(1 + t), and the
        positive denominator is cleared. Any other becomes low + t or, with no lower bound, high -
        t. The values so reached include the region. None if some symbol has no bound.
        """
        variables, may_be_zero = rings.by_name(f.free_symbols), list[int]()
        poly = rings.quotient(f, variables)[0]
        ring = poly.ring
        for i, (symbol, t) in enumerate(zip(variables, ring.gens, strict=True)):
            low, high = self.bounds(symbol)
            if (bound := low or high) is None:
                return None
            start = ring(QQ.convert(bound.form.root(symbol).expr()))
            if low and high and high.strict:
                top, bottom = start + QQ.convert(high.form.root(symbol).expr()) * t, 1 + t
            else:
                top, bottom = start + (t if low else -t), ring.one
            if top != t or bottom != ring.one:
                image, scale = ring.zero, ring.one
                for power in range(poly.degree(i), -1, -1):  # by Horner's rule
                    image, scale = image * top + poly.coeff_wrt(i, power) * scale, scale * bottom
                poly = image
            may_be_zero += [] if bound.strict else [i]
        return poly, may_be_zero


_projected = lru_cache(maxsize=1024)(project)


@lru_cache(maxsize=16384)
def _narrowed(region: Region, conditions: tuple["Basic | Inequality", ...]) -> Region:
    rows, facts = set(region.rows), set(region.facts)
    for condition in conditions:
        for part in _rows_and_facts(condition):
            (rows if isinstance(part, Inequality) else facts).add(part)
    return Region(rows, facts)


def _rows_and_facts(condition: "Basic | Inequality") -> Iterator["Basic | Inequality"]:
    """A condition as rows where it is linear, and as it stands elsewhere."""
    if isinstance(condition, Inequality):
        yield condition.tight()
    elif isinstance(condition, And):
        for part in condition.args:
            yield from _rows_and_facts(part)
    elif condition is S.false:
        yield Inequality(Linear(-1))
    elif isinstance(condition, Relational) and not isinstance(condition, Ne):
        if (form := _gap(condition)) is None:
            yield condition
        elif isinstance(condition, Eq):
            yield from (Inequality(form).tight(), Inequality(-form).tight())
        else:
            yield Inequality(
                form if ">" in condition.rel_op else -form, "=" not in condition.rel_op
            ).tight()
    elif condition is not S.true:
        yield condition
