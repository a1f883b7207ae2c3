"""Linear recurrences for a roll's probabilities, read off its generating function G.

In the size of a pool: if one die has G = A/B, then B * G**n = A * G**(n - 1). In the outcome: for a
product of powers, z * G'/G is a rational function, so G solves a linear differential equation and
its coefficients are P-recursive (Stanley, Enumerative Combinatorics, volume 2, section 6.4). In
both, comparing the coefficients of z**k gives the recurrence.

>>> recurrence_in_pool_size(SymbolicPgf(S.One, {((S(0), S(1)), (S(1), S(1))): S.One}), n, k)[0]
Eq(P(n, k), P(n - 1, k - 2)/2 + P(n - 1, k - 1)/2)
"""

from dataclasses import replace
from math import gcd

from sympy import Add, Dummy, Eq, Expr, Function, Mul, Piecewise, S, Symbol

from symdice._algebra.domains import checked_product
from symdice._algebra.expressions import rings
from symdice._algebra.polynomials.factoring import factor_positive
from symdice._limits.deadline import refuse_if_hopeless, refuse_if_too_long, tracked
from symdice._limits.sizes import require_room
from symdice._symbolic.pgf.symbolic_pgf import SymbolicPgf, coprime_coefficients, factor_at
from symdice._symbolic.simplify.refine import long_piecewise, up_to
from symdice.errors import UnsupportedError

P = Function("P")
"""P(n, k) is the chance of k with n dice; P(k) is the chance of k."""
_WHAT = "a recurrence of this order"
_Z = Dummy("z")


def pool_size_coefficients(die: SymbolicPgf) -> dict[tuple[int, int], Expr]:
    """For G = A/B, B*G**n = A*G**(n - 1): the weight of P(n - a, k - b) in P(n, k), by (a, b)."""
    if die.lower or not die.fixed:
        raise UnsupportedError(
            "a recurrence in the pool size needs one kind of die with numbers for faces, "
            'that is bounded below; try .recurrence("outcome") or .subs(...)'
        )
    top, bottom = die.ratio(_Z)
    # Both sides are divided by B's lowest term, which holds a power of z if a face is negative.
    ((lowest,), head), *rest = reversed(bottom.terms())
    steps = {(1, i - lowest): factor_positive(c / head) for (i,), c in reversed(top.terms())}
    return steps | {(0, i - lowest): factor_positive(-c / head) for (i,), c in rest}


def recurrence_in_pool_size(die: SymbolicPgf, n: Symbol, k: Symbol) -> tuple[Eq, tuple[Eq, ...]]:
    """The recurrence for P(n, k), and its initial conditions."""
    right = Add(*(c * P(n - a, k - b) for (a, b), c in pool_size_coefficients(die).items()))
    empty = Eq(P(0, k), Piecewise((1, Eq(k, 0)), (0, True)))
    return Eq(P(n, k), right), (empty, Eq(P(n, die.shift * n), _lowest_chance(die.power(n))))


def _lowest_chance(pgf: SymbolicPgf) -> Expr:
    """The chance of the outcome `shift`: the product of (f(0)/f(1))**e over the factors.

    Factors with the exponents e and -e share one base, so that they cancel.
    """
    parts = [(f, e) for f, e in pgf.numerator.items()] + [(f, -e) for f, e in pgf.upper.items()]
    shares: dict[Expr, Expr] = {}
    for f, e in parts:
        key, sign = (-e, -1) if e.could_extract_minus_sign() else (e, 1)
        shares[key] = shares.get(key, S.One) * (f[0][1] / factor_at(f, S.One)) ** sign
    for e, c in shares.items():
        if e.is_Integer and c.is_Rational:
            require_room(_WHAT, bits=abs(int(e)) * (int(max(c.p, c.q)).bit_length() - 1))
    return Mul(*(factor_positive(c) ** e for e, c in shares.items()))


def _outcome_coefficients(pgf: SymbolicPgf, k: Expr) -> dict[int, Expr]:
    """The c[i] with sum c[i]*P(k - i) = 0 for every k, from the logarithmic derivative of G.

    If that `slope`, z*G'/G, is top/bottom, then bottom * z*G' = top * G. The coefficient of z**j in
    z*G' is j*P(j), so c[i] is bottom[i]*(k - i) - top[i].
    """
    if pgf.uniform:
        raise UnsupportedError("a recurrence needs a number of sides; give one with .subs(...)")
    factors = [*pgf.numerator, *pgf.upper, *pgf.lower]
    refuse_if_hopeless(2400 * int(sum(f[-1][0] for f in factors)) * len(factors), _WHAT)
    variables = pgf.variables(_Z)
    z, (above, below) = rings.ring_of(len(variables)).gens[0], rings.quotient(pgf.shift, variables)
    for f, lowest, e in pgf.in_ring(variables):
        count, unit = rings.quotient(e, variables)
        rise, fall = count * (z * f.diff(z) + lowest * f), unit * f
        above = checked_product(above, fall, _WHAT) + checked_product(rise, below, _WHAT)
        below = checked_product(below, fall, _WHAT)
    top, bottom = coprime_coefficients(above, below, variables)
    sign = -1 if bottom[min(bottom)].could_extract_minus_sign() else 1
    return {
        i: _times_sign(sign, bottom.get(i, S.Zero), i, top.get(i, S.Zero), k)
        for i in tracked(sorted({*top, *bottom}), _WHAT)
    }


def _times_sign(sign: int, slope: Expr, i: int, offset: Expr, k: Expr) -> Expr:
    """sign * (slope*(k - i) - offset), factored. For whole numbers that takes only a gcd."""
    if not (slope.is_Integer and offset.is_Integer):
        return sign * factor_positive(slope * (k - i) - offset)
    a, b = sign * slope.p, -sign * (slope.p * i + offset.p)
    common = gcd(a, b) * (1 if a > 0 else -1) if a and b and gcd(a, b) > 1 else 1
    primitive = rings.in_powers_of(k, enumerate([S(b // common), S(a // common)]))
    return rings.product_of_unlike(S(common), [primitive])


def recurrence_in_outcome(pgf: SymbolicPgf, k: Symbol) -> tuple[Eq, tuple[Eq, ...]]:
    """The recurrence for P(k), and its initial conditions."""
    initial = () if pgf.lower else (Eq(P(pgf.shift), _lowest_chance(pgf)),)
    if (
        pgf.fixed
        and pgf.upper
        and not pgf.lower
        and max([*pgf.numerator.values(), *pgf.upper.values()]) == 1
    ):
        return _from_denominator(pgf, k), initial
    coefficients = _outcome_coefficients(pgf, k)
    right = _earlier_terms(coefficients, k)
    return Eq(coefficients[0] * P(k), right, evaluate=False), initial


def _earlier_terms(coefficients: dict[int, Expr], k: Symbol) -> Expr:
    """The sum of -c[i]*P(k - i) over i >= 1."""
    terms = []
    for i in tracked(coefficients.keys() - {0}, _WHAT):
        number, *factors = Mul.make_args(-coefficients[i])
        number, factors = (number, factors) if number.is_Rational else (S.One, [number, *factors])
        terms.append(rings.product_of_unlike(number, [*factors, P(k - i)]))
    return rings.sum_of_unlike(terms)


def _from_denominator(pgf: SymbolicPgf, k: Symbol) -> Eq:
    """The recurrence from B*G = A, which has constant coefficients and a term A[k] by cases.

    It is used where no factor has an exponent above 1, since z*G'/G then has no power to shorten:
    its denominator is usually all of A*B.
    """
    top, bottom = replace(pgf, shift=S.Zero).ratio(_Z)
    cases = [(S.Zero, k < pgf.shift)]
    for i, c in enumerate(reversed(top.all_coeffs())):
        # A coefficient that equals the one before it takes over that one's case.
        cases[-1:] = [*(case for case in cases[-1:] if case[0] != c), (c, up_to(k, pgf.shift + i))]
    refuse_if_too_long(2400 * bottom.length(), _WHAT)
    earlier = _earlier_terms({i: c for (i,), c in bottom.terms()}, k)
    source = long_piecewise([*cases, (0, True)], is_canonical=True)
    return Eq(bottom.EC() * P(k), earlier + source, evaluate=False)
