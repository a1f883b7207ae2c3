"""A C-finite sequence of numbers as polynomials times powers, by residue class.

If each factor of the tail divides some 1 - r*z**M with a rational r, then every M-th term forms a
sequence whose tail has only rational ratios. Partial fractions split that into terms c(q)*r**q, and
each polynomial c is interpolated from its term's first values (Stanley, Enumerative Combinatorics,
volume 1, chapter 4). A factor that is quadratic in z**M is left to `quadratic`. The arithmetic is
in integers, since a large pool has a factor to a high power.

>>> d(6).explode().pmf(k)
Piecewise((1/(6*6**floor(k/6)), Ne(Mod(k, 6), 0)), (0, True))
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from math import gcd, lcm
from typing import NamedTuple

from sympy import (
    QQ,
    Add,
    Dummy,
    Eq,
    Expr,
    Mod,
    Mul,
    Or,
    Piecewise,
    Poly,
    Rational,
    S,
    factor_terms,
    floor,
)

from symdice._algebra.expressions.rings import in_powers_of
from symdice._algebra.inequalities.regions import Region
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.factoring import irreducible_factors
from symdice._algebra.polynomials.partial_fractions import partial_fractions
from symdice._algebra.rationals import fraction, rational
from symdice._algebra.series import c_finite
from symdice._algebra.series.power_products import expand, product
from symdice._algebra.series.terms import Terms, over_one_denominator
from symdice._limits.deadline import poll, refuse_if_hopeless, refuse_if_too_long, tracked
from symdice._numeric.law import Law
from symdice._symbolic.coefficients import poles
from symdice._symbolic.coefficients.parametric import ClosedForm, Formula
from symdice._symbolic.coefficients.quadratic import (
    HIGHEST_MULTIPLICITY,
    NoClosedForm,
    geometric,
    quadratic_mode,
)
from symdice._symbolic.questions import Question

_WHAT = "a formula by residue class"
_DOES_NOT_SPLIT = (
    "the denominator of this roll's generating function does not split into factors of degree 1 "
    "or 2, so there is no such formula in k; use its .recurrence()"
)
_Z = Dummy("z")
_LONGEST_TO_FACTOR = 120
_ALWAYS_FACTORED = 24
"""A factor of a higher degree is split only as a polynomial in z**M, so it may be reducible."""
_LONGEST_PERIOD_WITH_ROOTS = 12
_FEW_COEFFICIENTS = 12
_PERIOD_PER_DEGREE = 6
"""How far a period is sought. A root of unity of order m < 10**8 has a degree above m/6."""
Mode = tuple[Fraction, list[Fraction]]
"""A ratio r and a polynomial c: the sequence c(q) * r**q."""


class NumericSequence(NamedTuple):
    """The sequence `limit` + `terms`, where the terms follow the tail's recurrence from `start`."""

    terms: Callable[[int, int], Terms]
    tail: dense.Factors
    start: int
    limit: int = 0


def sequence_of(law: Law, question: Question) -> NumericSequence:
    """The answers to a question about a law, as the outcome goes up its upper tail."""
    if question == "pmf":
        return NumericSequence(law.terms, law.upper, law.transient_end + 1)
    gap = int(question == "at_least")

    def beyond(low: int, high: int) -> Terms:
        row, unit = law.cumulative(low - gap, high - gap)
        return Terms([unit - c if gap else c - unit for c in row], unit)

    return NumericSequence(beyond, law.upper, law.transient_end + gap, 1 - gap)


def irreducible_tail(sequence: NumericSequence) -> dense.Factors:
    """The tail in factors, without those that the sequence can do without."""
    tail = Counter[dense.Poly]()
    for f, e in sequence.tail.items():
        step = dense.stride(f)
        is_short = len(f[::step]) <= _LONGEST_TO_FACTOR
        for g, times in irreducible_factors(f[::step]).items() if is_short else [(f[::step], 1)]:
            g = dense.inflate(g, step)
            can_split = step > 1 and len(g) - 1 <= _ALWAYS_FACTORED
            for piece in irreducible_factors(g) if can_split else [g]:
                tail[piece] += e * times
    if len(tail) > 1:
        size = dense.degree(tail)
        row = sequence.terms(sequence.start, sequence.start + size - 1).numerators
        numerator = dense.trimmed(dense.multiply(row, product(sequence.tail), size))
        for f in tail:
            while tail[f] and numerator and (quotient := dense.exact_quotient(numerator, f)):
                numerator, tail[f] = quotient, tail[f] - 1
    return +tail


def _decimated(tail: dense.Factors, times: int) -> tuple[int, dense.Factors]:
    """A period M, and a tail for every M-th term whose factors have degree 1 or 2.

    A factor that divides some 1 - r*z**m also divides 1 - r**(M/m) * z**M if m divides M. The
    period is `times` times the least common multiple of those m, and of the strides of the other
    factors. It is even if the tail has both f(z) and f(-z), whose terms then cancel or double.
    """
    binomials, periods = {f: _binomial_multiple(f) for f in tail}, []
    for f, binomial in binomials.items():
        if not binomial and (len(f[:: dense.stride(f)]) > 3 or tail[f] > HIGHEST_MULTIPLICITY):
            raise NoClosedForm(_DOES_NOT_SPLIT)
        periods.append(binomial[0] if binomial else dense.stride(f))
        mirror = tuple(-c if i % 2 else c for i, c in enumerate(f))
        periods += [2] * (mirror != f and mirror in tail and f not in ((1, 1), (1, -1)))
    period = times * lcm(*periods)
    if period > _LONGEST_PERIOD_WITH_ROOTS and None in binomials.values():
        raise NoClosedForm(_DOES_NOT_SPLIT)
    refuse_if_hopeless(2400 * period * len(tail), _WHAT)
    coprime, others = list[dense.Factors](), list[dense.Factors]()
    for f, binomial in binomials.items():
        if binomial:
            ratio = binomial[1] ** (period // binomial[0])
            power: dense.Factors = {(ratio.denominator, -ratio.numerator): tail[f]}
        else:
            power = c_finite.decimated({f: tail[f]}, period)
        (coprime if len(f) - 1 <= _ALWAYS_FACTORED else others).append(power)
    return period, c_finite.tail_of_convolution([c_finite.tail_of_sum(coprime), *others])


def _binomial_multiple(f: dense.Poly) -> tuple[int, Fraction] | None:
    """The least m and the r for which f divides 1 - r*z**m, if there are any.

    If z**m is a constant c modulo f, then f divides 1 - z**m/c. So the powers of z are tried.
    """
    step = dense.stride(f)
    if len(f := f[::step]) == 2:
        return step, Fraction(-f[1], f[0])
    # The roots of 1 - r*z**m have one size s, so inverting them in that circle gives f again. The
    # test is that its second and its last but one coefficient agree, where s**n is f[0]/f[n].
    n = len(f) - 1
    if n >= _LONGEST_TO_FACTOR or (
        abs(f[1] * f[n]) ** n * f[0] ** 2 != abs(f[n - 1] * f[0]) ** n * f[n] ** 2
    ):
        return None
    power, g = Poly(1, _Z, domain="QQ"), Poly(f[::-1], _Z).to_field()
    for m in range(1, _PERIOD_PER_DEGREE * g.degree() + 1):
        poll(_WHAT)
        if (power := (power * Poly(_Z, _Z)).rem(g)).is_ground:
            return m * step, 1 / fraction(power.LC())
    return None


class _Class(NamedTuple):
    """The parts of the terms in one residue class."""

    modes: list[Mode]
    in_roots: list[Formula]


def _classes(sequence: NumericSequence, times: int = 1) -> list[_Class]:
    """For each residue r of the period M, the parts in q of term number M*q + r.

    They are fitted from q = `first` on. The period is `times` times the least one. In each residue
    class, the first `size` values determine the sequence, since that is the order of its
    recurrence. The part that belongs to a ratio of multiplicity e is c(q) * ratio**q with c of
    degree below e, so its first e values give c.
    """
    period, factors = _decimated(irreducible_tail(sequence), times)
    size, first = dense.degree(factors), -(-sequence.start // period)
    row, unit = sequence.terms(first * period, (first + max(size, 1)) * period - 1)
    classes = []
    for residue in tracked(range(period), _WHAT):
        first_terms = row[residue::period]
        modes = [(Fraction(1), [Fraction(sequence.limit)])] if sequence.limit else []
        in_roots = []
        for f, (values, below) in _partial_fraction_terms(first_terms, factors):
            if not any(values):
                continue
            if len(f) > 2:
                exact = [QQ(c, below * unit) for c in values]
                t, d = QQ(-f[1], f[0]), QQ(f[2], f[0])
                in_roots.append(quadratic_mode(t, d, exact, first, QQ, Region()))
                continue
            # Divide value i by ratio**i. A factor (-f[1])**e, undone in `share`, keeps it whole.
            e = factors[f]
            values = [c * f[0] ** i * (-f[1]) ** (e - i) for i, c in enumerate(values)]
            coefficients, denominator = dense.interpolate(values, first)
            ratio = Fraction(-f[1], f[0])
            share = ratio**-first / (denominator * below * unit * (-f[1]) ** e)
            modes.append((ratio, [c * share for c in tracked(coefficients, _WHAT)]))
        classes.append(_Class(modes, in_roots))
    return classes


def closed_form(sequence: NumericSequence) -> ClosedForm:
    """The formula of the terms from the sequence's `start` on."""
    return ClosedForm([partial(_written, parts) for parts in _classes(sequence)])


def _partial_fraction_terms(
    first_terms: list[int], tail: dense.Factors
) -> Iterator[tuple[dense.Poly, Terms]]:
    """Each factor f of a sequence's tail, with the first terms of the part that belongs to it.

    The sequence is N/tail, where N is the start of its product with the tail. The partial fraction
    of that over the power of f is expanded again, to as many terms as that power's degree.
    """
    if len(tail) < 2 or not any(first_terms):
        yield from ((f, Terms(first_terms, 1)) for f in tail)
        return
    numerator = dense.multiply(first_terms, product(tail), len(first_terms))
    for f, e in tail.items():
        others = {g: times for g, times in tail.items() if g != f}
        share, below = partial_fractions(numerator, {f: e}, others)[0]
        terms, scale = expand({f: -e}, size := (len(f) - 1) * e)
        yield f, Terms(dense.multiply(share, terms, size), below * scale)


def _written(parts: _Class, q: Expr) -> Expr:
    """The sum of the parts, as a formula in q."""

    def polynomial(coefficients: list[Fraction]) -> Expr:
        refuse_if_too_long(1200 * len(coefficients), _WHAT)
        if len(coefficients) < _FEW_COEFFICIENTS and (q.is_Symbol or isinstance(q, floor)):
            return _with_content_taken_out(coefficients, q)
        expr = Add(*(rational(c) * q**i for i, c in enumerate(coefficients)))
        return factor_terms(expr) if len(coefficients) < _FEW_COEFFICIENTS else expr

    powers = (polynomial(c) * geometric(rational(ratio), q) for ratio, c in parts.modes)
    return Add(*powers, *(formula(q) for formula in parts.in_roots))


def _with_content_taken_out(coefficients: list[Fraction], q: Expr) -> Expr:
    """The polynomial as a number times a power of q times one with coprime integer coefficients."""
    numerators, denominator = over_one_denominator(coefficients)
    terms = {i: c for i, c in enumerate(numerators) if c}
    lowest, common = min(terms, default=0), gcd(*numerators) * (1 if max(numerators) > 0 else -1)
    number = Rational(common, denominator)
    rest = in_powers_of(q, ((i - lowest, S(c // common)) for i, c in terms.items()))
    is_multiple_of_sum = rest.is_Add and not lowest and abs(number) != 1
    return Mul(number, rest, evaluate=False) if is_multiple_of_sum else Mul(number, q**lowest, rest)


def by_class(formulas: list[Expr], k: Expr) -> Expr:
    """The formula whose place in the list is the remainder of k. The commonest is "otherwise"."""
    classes, period = defaultdict[Expr, list[int]](list), len(formulas)
    for residue, formula in enumerate(formulas):
        classes[formula].append(residue)
    *rare, (usual, _) = sorted(classes.items(), key=lambda item: len(item[1]))
    refuse_if_too_long(4800 * sum(len(residues) + 2 for _, residues in rare), _WHAT)
    has_remainder = partial(Eq, Mod(k, period), evaluate=not k.is_Symbol)
    pieces = [(expr, Or(*map(has_remainder, residues))) for expr, residues in rare]
    return Piecewise(*pieces, (usual, True), evaluate=not k.is_Symbol)


def leading_term(law: Law, k: Expr) -> Expr:
    """A formula whose ratio to P(X = k) tends to 1 as k grows, wherever that is not 0.

    In each residue class it is the highest power of q in the mode with the largest ratio. A tail
    that does not split into modes is left to `poles`.
    """
    if not law.upper:
        return S.Zero
    sequence = sequence_of(law, "pmf")
    try:
        classes = _classes(sequence)
    except NoClosedForm:
        classes = []
    if not classes or any(parts.in_roots for parts in classes):
        return by_class(poles.leading_terms(law, k), k)
    if any(ratio < 0 for parts in classes for ratio, _ in parts.modes):
        # The ratios r and -r could tie for the lead. Twice the period makes them one, r**2.
        classes = _classes(sequence, times=2)
    for modes, _ in classes:
        if modes:
            ratio, coefficients = max(modes)
            degree = max(i for i, c in enumerate(coefficients) if c)
            modes[:] = [(ratio, [Fraction(0)] * degree + [coefficients[degree]])]
    return by_class([_written(parts, floor(k / len(classes))) for parts in classes], k)
