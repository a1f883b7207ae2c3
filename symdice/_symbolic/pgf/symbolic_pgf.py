"""A generating function in factored form, whose coefficients and exponents may be symbolic.

The sum of n dice has the generating function G(z)**n, which cannot be multiplied out. So a function
is held as a product of powers of polynomials. Adding rolls then adds exponents, and the total
chance is 1 by construction, since each polynomial is divided by its value at 1.

>>> pgf_of_table({1: 1 - p, 2: p}).power(n).expr(Symbol("z"))
(z*(p*z - p + 1))**n
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

from sympy import Add, Dummy, Expr, Integer, Mul, Poly, S, Symbol, cancel, expand, fraction, sring
from sympy.polys.rings import PolyElement

from symdice._algebra.domains import checked_power, checked_product, guard_polynomial_gcd
from symdice._algebra.expressions import rings
from symdice._algebra.measure import Measure
from symdice._algebra.polynomials.dense import Factors
from symdice._algebra.polynomials.expansion import cancelled
from symdice._algebra.polynomials.factoring import factor_positive
from symdice._limits.deadline import poll, refuse_if_too_long, tracked
from symdice._limits.sizes import require_room
from symdice._numeric.law import Law
from symdice.errors import UnsupportedError

Factor = tuple[tuple[Expr, Expr], ...]
"""A polynomial as (power, coefficient) pairs, lowest first, whose constant term is not 0."""
_WHAT = "writing out this generating function"
_Z = Dummy("z")
ONE_MINUS_Z: Factor = ((S.Zero, S.One), (S.One, S.NegativeOne))


@dataclass(frozen=True)
class SymbolicPgf:
    """A `Law` whose coefficients and exponents may be symbolic.

    It is z**shift * prod (f(z)/f(1))**e over `numerator`, divided by the same for `upper` and, in
    1/z, for `lower`. The factor (1 - z**s)/(s*(1 - z)) of a die with a symbolic number of sides is
    listed in `uniform`, which maps s to its exponent.
    """

    shift: Expr = S.Zero
    numerator: Mapping[Factor, Expr] = field(default_factory=dict)
    upper: Mapping[Factor, Expr] = field(default_factory=dict)
    lower: Mapping[Factor, Expr] = field(default_factory=dict)
    uniform: Mapping[Expr, Expr] = field(default_factory=dict)

    def times(self, other: "SymbolicPgf") -> "SymbolicPgf":
        """The function of the sum of two independent rolls."""
        pairs = zip(self._parts, other._parts, strict=True)
        return SymbolicPgf(
            self.shift + other.shift, *(merged_powers([*a.items(), *b.items()]) for a, b in pairs)
        )

    def power(self, e: Expr) -> "SymbolicPgf":
        """The function of the sum of e independent rolls."""
        parts = (
            merged_powers((f, exponent * e) for f, exponent in part.items()) for part in self._parts
        )
        return SymbolicPgf(self.shift * e, *parts)

    @property
    def _parts(self) -> tuple[Mapping[Expr, Expr], ...]:
        return self.numerator, self.upper, self.lower, self.uniform

    @property
    def finite(self) -> bool:
        return not (self.upper or self.lower)

    @property
    def high(self) -> Expr:
        """The greatest outcome, if `upper` is empty."""
        uniform = sum((s - 1) * e for s, e in self.uniform.items())
        return self.shift + sum(f[-1][0] * e for f, e in self.numerator.items()) + uniform

    @property
    def fixed(self) -> bool:
        """Whether this is one rational function, with at most its coefficients symbolic."""
        exponents = [self.shift, *(e for part in self._parts for e in part.values())]
        return not self.uniform and all(e.is_Integer for e in exponents)

    def mirror(self) -> "SymbolicPgf":
        """The function of the negated roll."""
        numerator = {
            as_factor({f[-1][0] - i: c for i, c in f})[1]: e for f, e in self.numerator.items()
        }
        return SymbolicPgf(-self.high, numerator, self.lower, self.upper, self.uniform)

    def expr(self, z: Symbol) -> Expr:
        """As an expression, in which the factors with one exponent share a bracket."""
        groups: dict[Expr, list[Expr]] = defaultdict(list)
        for part, x, sign in ((self.numerator, z, 1), (self.upper, z, -1), (self.lower, 1 / z, -1)):
            for f, e in part.items():
                total = factor_positive(factor_at(f, S.One))
                if e.is_Integer and (number := total.as_coeff_Mul()[0]):
                    require_room(_WHAT, bits=int(e) * (int(number.p * number.q).bit_length() - 1))
                groups[e] += [factor_at(f, x) ** sign, total**-sign]
        for s, e in self.uniform.items():
            groups[e] += [1 - z**s, 1 / (1 - z), 1 / s]
        shift = expand(self.shift)
        for e in groups:  # a shift such as z**n goes inside a bracket that has the exponent n
            if not e.is_Integer and (share := cancel(shift / e)).is_Integer:
                groups[e].append(z**share)
                shift = S.Zero
        once = groups.pop(S.One, [])
        return Mul(z**shift, *once, *(Mul(*parts) ** e for e, parts in groups.items()))

    def ratio(self, z: Symbol) -> tuple[Poly, Poly]:
        """Numerator and denominator in lowest terms, if this is `fixed`."""
        variables = self.variables(z)
        x = rings.ring_of(len(variables)).gens[0]
        sides = [x ** max(int(self.shift), 0), x ** max(-int(self.shift), 0)]
        for f, lowest, e in self.in_ring(variables):
            for side, part in enumerate((f, f.subs(x, 1) * x**-lowest)):
                side ^= bool(e < 0)
                power = checked_power(part, abs(int(e)), _WHAT)
                sides[side] = checked_product(sides[side], power, _WHAT)
        top, bottom = (
            Poly.from_dict({(i,): c for i, c in part.items()}, z)
            for part in coprime_coefficients(sides[0], sides[1], variables)
        )
        return (-top, -bottom) if bottom.EC().could_extract_minus_sign() else (top, bottom)

    def variables(self, z: Symbol) -> rings.Variables:
        """The variables of a ring that holds the coefficients and the exponents, z first."""
        parts = self.numerator, self.upper, self.lower
        numbers = [x for part in parts for f, e in part.items() for x in (e, *(c for _, c in f))]
        return z, *rings.variables_of([self.shift, *numbers])

    def in_ring(self, variables: rings.Variables) -> Iterator[tuple[PolyElement, int, Expr]]:
        """Each factor but the `uniform`, as (f, s, e) for a multiple of (z**s * f)**e."""
        ring = rings.ring_of(len(variables))
        for part, is_mirrored, sign in (
            (self.numerator, 0, 1),
            (self.upper, 0, -1),
            (self.lower, 1, -1),
        ):
            for f, e in part.items():
                refuse_if_too_long(100 * int(f[-1][0]), _WHAT)
                lowest = -int(f[-1][0]) * is_mirrored
                tops, _ = rings.over_one_denominator([rings.quotient(c, variables) for _, c in f])
                terms = {
                    (abs(int(i) + lowest), *powers[1:]): c
                    for (i, _), top in zip(f, tops, strict=True)
                    for powers, c in top.items()
                }
                yield ring.from_dict(terms), lowest, sign * e

    def affine_image(self, scale: int, offset: Expr) -> "SymbolicPgf | None":
        """The function of scale * X + offset; None if that would stretch a `uniform` factor."""
        if scale == 0:
            return SymbolicPgf(S(offset))
        pgf, stride = self.mirror() if scale < 0 else self, abs(scale)
        if pgf.uniform and stride > 1:
            return None
        numerator, upper, lower = (
            {tuple((i * stride, c) for i, c in f): e for f, e in part.items()}
            for part in (pgf.numerator, pgf.upper, pgf.lower)
        )
        return SymbolicPgf(pgf.shift * stride + offset, numerator, upper, lower, pgf.uniform)


PgfMixture = list[tuple[Expr, SymbolicPgf]]
"""Each product with its chance."""


def coprime_coefficients(
    top: PolyElement, bottom: PolyElement, variables: rings.Variables
) -> tuple[dict[int, Expr], dict[int, Expr]]:
    """Both sides of a quotient in lowest terms, by the power of z, which is the first variable."""
    guard_polynomial_gcd(top, bottom, _WHAT)
    top, bottom = rings.lowest_terms(top, bottom)
    return rings.coefficients(top, variables), rings.coefficients(bottom, variables)


def merged_powers(items: Iterable[tuple[Expr, Expr]]) -> dict[Expr, Expr]:
    """The exponents of like factors added up, without constant factors and exponents of 0."""
    exponents: dict[Expr, Expr] = defaultdict(int)
    poll(_WHAT)
    for f, e in items:
        exponents[f] += e
    return {
        f: S(e) for f, e in exponents.items() if e != 0 and not (type(f) is tuple and len(f) == 1)
    }


def factor_at(f: Factor, x: Expr) -> Expr:
    refuse_if_too_long(600 * len(f), _WHAT)
    if x is S.One:
        return Add(*(c for _, c in f))
    if x.is_Symbol and all(i.is_Integer and c.is_Rational for i, c in f):
        return rings.in_powers_of(x, f)
    return Add(*(c * x**i for i, c in f))


def as_factor(table: Mapping[Expr, Expr]) -> tuple[Expr, Factor]:
    """(s, f) with the table's polynomial = constant * z**s * f.

    Rational coefficients become coprime integers, the first positive, so that like factors are
    equal. Symbolic ones keep their scale.
    """
    refuse_if_too_long(300 * len(table), _WHAT)
    items = sorted((S(i), c) for i, w in table.items() if (c := factor_positive(S(w))) != 0)
    weights = [c for _, c in items]
    if all(c.is_Rational for c in weights):
        unit = reduce(lambda a, b: a.gcd(b), weights, S.Zero) * (1 if weights[0] > 0 else -1)
        weights = [c / unit for c in weights]
    return items[0][0], tuple(
        (i - items[0][0], c) for (i, _), c in zip(items, weights, strict=True)
    )


def pgf_of_table(table: Mapping[int, Expr]) -> SymbolicPgf:
    """The function of a finite roll, whose chances are in proportion to these weights."""
    shift, f = as_factor(table)
    return SymbolicPgf(shift, merged_powers([(f, S.One)]))


def pgf_of_law(law: Law) -> SymbolicPgf:
    def convert(part: Factors) -> dict[Factor, Expr]:
        refuse_if_too_long(40 * sum(map(len, part)), _WHAT)
        return {
            tuple((Integer(i), Integer(c)) for i, c in enumerate(f) if c): Integer(e)
            for f, e in part.items()
        }

    return SymbolicPgf(Integer(law.shift), *map(convert, (law.numerator, law.upper, law.lower)))


def pgf_of_ratio(function: Expr, z: Symbol) -> SymbolicPgf:
    """The factored form of a rational function with no poles inside the unit circle but at 0."""
    top, bottom = (
        {i: c for (i,), c in Poly(part, z).terms()} for part in fraction(cancelled(function))
    )
    (rise, above), (fall, below) = as_factor(top), as_factor(bottom)
    return SymbolicPgf(
        rise - fall, merged_powers([(above, S.One)]), merged_powers([(below, S.One)])
    )


def pgf_of_expression(function: Expr, z: Symbol) -> SymbolicPgf:
    """The factored form of a product of powers of rational functions, which is 1 at z = 1."""
    pgf = SymbolicPgf()
    for base, e in (part.as_base_exp() for part in Mul.make_args(function) if part.has(z)):
        if not base.is_rational_function(z):
            raise UnsupportedError("the generating function is no product of powers")
        pgf = pgf.times(pgf_of_ratio(base.xreplace({z: _Z}), _Z).power(e))
    return pgf


def composed(count: SymbolicPgf, each: SymbolicPgf) -> PgfMixture | None:
    """count(each(z)), the function of a random sum; None if it is not found as a mixture.

    A constant count gives a power. If `each` is not `fixed`, a finite count that is `fixed` gives
    one power for each of its outcomes. Otherwise each factor f of the count becomes f(each(z)).
    That has to be a rational function of z with no lower tail. So the count may have no `uniform`
    factor, and it may be unbounded only if the dice never show less than 0.
    """
    composition = each.power(count.shift)
    if not (count.numerator or count.upper or count.uniform):
        return [(S.One, composition)]
    if count.fixed and count.finite and not each.fixed:
        top, bottom = count.ratio(_Z)
        return [
            (factor_positive(c / bottom.as_expr()), each.power(S(i))) for (i,), c in top.terms()
        ]
    one_sided = not (count.lower or each.lower or (count.upper and each.fixed and each.shift < 0))
    if count.uniform or not (each.fixed and one_sided):
        return None
    inner = each.expr(_Z)
    for f, e in count.numerator.items():
        composition = composition.times(pgf_of_ratio(factor_at(f, inner), _Z).power(e))
    for f, e in count.upper.items():
        composition = composition.times(pgf_of_ratio(1 / factor_at(f, inner), _Z).power(e))
    return [(S.One, composition)]


def leading_chances(pgf: SymbolicPgf, count: int) -> Measure[int]:
    """The least `count` outcomes of a `fixed` function that is bounded below, by series division.

    For A/B, c[k] * B[0]**(k + 1) is a polynomial in the coefficients, so nothing is divided.
    """
    top, bottom = (part.all_coeffs()[::-1] for part in replace(pgf, shift=S.Zero).ratio(_Z))
    ring, coefficients = sring([*top, *bottom])
    above, (head, *rest) = coefficients[: len(top)], coefficients[len(top) :]
    row: list[PolyElement] = []
    for k in tracked(range(count), _WHAT):
        earlier = (c * row[k - 1 - i] * head**i for i, c in enumerate(rest[:k]))
        row.append((above[k] * head**k if k < len(above) else ring.zero) - sum(earlier))
    weights = {
        int(pgf.shift) + k: c * head ** (count - 1 - k)
        for k, c in enumerate(tracked(row, _WHAT))
        if c
    }
    return Measure(weights, head**count)
