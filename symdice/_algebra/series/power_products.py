"""Coefficients of a product of powers of integer polynomials, without expanding the powers.

Let F be the product of the f**e, where each f(0) != 0 and an exponent may be negative. Its
logarithmic derivative F'/F is the sum of the e*f'/f. That is a rational function Q/P, where P is
the product of the f. Comparing coefficients in P*F' = Q*F gives a linear recurrence for those of
F, whose order does not depend on the exponents. This is J. C. P. Miller's recurrence for a power
(Knuth, The Art of Computer Programming, section 4.7), taken to a product.

>>> product({(1, 1): 4, (1, -1): 1})
[1, 3, 2, -2, -3, -1]

One coefficient far out is reached without those before it, by the method of Bostan and Mori.

>>> coefficient_at({(1, -1, -1): -1}, 100)
Fraction(573147844013817084101, 1)
"""

from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import compress, count
from math import lcm, prod
from operator import or_

from symdice._algebra.batches import WORD_BITS, polled
from symdice._algebra.integers import WHAT, product_steps
from symdice._algebra.polynomials import dense, flint, kronecker
from symdice._algebra.polynomials.dense import Factors, Poly
from symdice._algebra.rationals import ratio
from symdice._algebra.series.terms import Terms, over_one_denominator
from symdice._limits.deadline import STEPS_PER_SECOND, keep, poll, refuse_if_hopeless
from symdice._limits.sizes import bytes_for, limit, require_room
from symdice.errors import LimitError

_MOST_TERM_PAIRS = 1_000_000
"""A factor joins the recurrence only if its product with the others is at most this much work."""
_MOST_SHIFTED = 10**10
"""The same goes for the bits that are shifted to count the terms of that product."""
_FEW_TERMS = 4
_MOST_PACKED_BITS = 12_000
"""A polynomial that fits into an integer of this length is quickest to work out as one."""
_DISTANT_INDEX = 10_000
_FEW_COEFFICIENTS = 30
"""A series jumps to at most this many coefficients, and only beyond the distant index."""
_JUMP_DEGREES = 30
"""A jump to a lone coefficient pays once its index is this many times the total degree."""


def product(factors: Factors) -> list[int]:
    """The expanded product, for positive exponents."""
    return expand(factors, dense.degree(factors) + 1).numerators


def value_at_one(factors: Factors) -> Fraction:
    """The value of the product at z = 1.

    >>> value_at_one({(1, 1): 3, (4, -1): -2})
    Fraction(8, 9)
    """
    values = [(sum(f), e) for f, e in factors.items()]
    require_room(WHAT, bits=sum([abs(e) * (abs(value) - 1).bit_length() for value, e in values]))
    return ratio(
        prod([value**e for value, e in values if e > 0]),
        prod([value**-e for value, e in values if e < 0]),
    )


def expand(factors: Factors, size: int) -> Terms:
    """The first `size` coefficients of a product of powers f**e, each with f(0) != 0.

    High powers share one recurrence, and the others are multiplied or divided in one at a time.
    If that is estimated to take longer than FLINT does, the powers above 1 go to FLINT.
    A short polynomial is found by Kronecker substitution.
    Everything is scaled by a common denominator before any division, so each division is exact.

    >>> expand({(4, 1): 1, (6, -1): -1}, 3)
    Terms(numerators=[144, 60, 10], denominator=216)
    """
    if list(factors.values()) in ([], [1]):
        require_room(WHAT, size)
        poll(WHAT)
        only = next(iter(factors), (1,))
        return Terms([*only[:size], *[0] * (size - len(only))], 1)
    bits = _bit_bound(factors, size)
    require_room(WHAT, size, bits)
    length = dense.degree(factors) + 1
    if length * (bits + 8) < _MOST_PACKED_BITS and min(factors.values()) > 0:
        whole = kronecker.product_of_powers(factors, (bits + 1) // 8 + 1, length)
        return Terms(whole[:size] + [0] * (size - length), 1)
    joint, separate, terms = _split_for_recurrence(_sparser(factors))
    divisors = {f: -e for f, e in factors.items() if e < 0}
    if _is_quicker_in_flint(factors, size, bits, terms):
        return _by_flint(factors, size)
    denominator = prod([abs(f[0]) ** e for f, e in divisors.items()])
    denominator *= lcm(*[f[0] ** _denominator_growth(f, size) for f in divisors])
    recurrence_divides = any(e < 0 and f in divisors for f, e in joint.items())
    first_scale = denominator if recurrence_divides else 1
    numerators = _by_recurrence(joint, size, first_scale)
    for f, e in sorted(separate.items(), key=lambda item: len(item[0])):
        for _ in range(e):
            numerators = dense.multiply(numerators, f, size)
    numerators = dense.scaled(numerators, denominator // first_scale)
    for f, e in separate.items():
        for _ in range(-e):
            numerators = dense.divide_series(numerators, f, size)
    return Terms(numerators + [0] * (size - len(numerators)), denominator)


def _is_quicker_in_flint(factors: Factors, size: int, bits: int, terms: int) -> bool:
    """Whether `_by_flint` beats a recurrence that takes so many products for each coefficient."""
    powers = [(f, e) for f, e in factors.items() if e > 1]
    if terms <= _FEW_TERMS or not powers:
        return False
    steps = flint.product_steps(powers, size, bits)
    if divisors := {f: e for f, e in factors.items() if e < 0}:
        steps += flint.product_steps([((), 1), ((), 1)], size, bits)
        terms -= _split_for_recurrence(divisors)[2]
    return steps < size * terms * (3000 + bits) // 2000 and flint.can_multiply(size, bits)


def _by_flint(factors: Factors, size: int) -> Terms:
    powers = {f: e for f, e in factors.items() if e > 1}
    numerators = flint.product(list(powers.items()), size, _bit_bound(powers, size))
    if len(powers) == len(factors):
        return Terms(numerators, 1)
    series, denominator = expand({f: e for f, e in factors.items() if e <= 1}, size)
    return Terms(dense.multiply(numerators, series, size), denominator)


def _total_degree(factors: Factors) -> int:
    """The degree of the numerator plus that of the denominator."""
    return sum([(len(f) - 1) * abs(e) for f, e in factors.items()])


def _denominator_growth(f: Poly, size: int) -> int:
    """The highest power of f(0) in the denominators of the first `size` terms of f(0)/f."""
    return -((1 - size) // dense.least_positive_power(f))


def _bit_bound(factors: Factors, size: int) -> int:
    """About the length of the longest number that `expand` holds."""
    from_powers = [abs(e) * (sum(map(abs, f)) - 1).bit_length() for f, e in factors.items()]
    from_divisions = [
        _denominator_growth(f, size) * (abs(f[0]) - 1).bit_length()
        for f, e in factors.items()
        if e < 0
    ]
    return sum(from_powers) + max(from_divisions, default=0)


def _sparser(factors: Factors) -> Factors:
    """The same product, with f written as ((1 - z)*f) / (1 - z) wherever that has fewer terms."""
    rewritten: Counter[Poly] = Counter()
    for f, e in factors.items():
        poll(WHAT)
        if e > 1 and dense.term_count(jumps := dense.differences(f)) + 1 < dense.term_count(f):
            rewritten[tuple(jumps)] += e
            rewritten[1, -1] -= e
        else:
            rewritten[f] += e
    return rewritten


def _split_for_recurrence(factors: Factors) -> tuple[Factors, Factors, int]:
    """The powers that are worth one joint recurrence, and those to apply one at a time.

    For each coefficient, applying f**e takes |e| products for each term of f. In the recurrence it
    takes about three operations for each term that f adds to P. The smaller count wins. The third
    result is the work for each coefficient, in terms of a recurrence. It leaves out first powers,
    which are multiplied in alike whatever is done with the rest.
    """
    joint, separate, products = {}, {}, 0
    support = 1  # a bit for each power of z in P
    for f, e in sorted(factors.items(), key=lambda item: -abs(item[1])):
        terms = dense.term_count(f)
        if abs(e) > 1 and len(f) > 1 and terms * (len(f) + support.bit_length()) < _MOST_SHIFTED:
            poll(WHAT)
            wider = reduce(or_, map(support.__lshift__, compress(count(), f)))
            pairs, added = support.bit_count() * terms, wider.bit_count() - support.bit_count()
            if pairs < _MOST_TERM_PAIRS and 3 * added < abs(e) * terms:
                joint[f], support = e, wider
                continue
        separate[f], products = e, products + (0 if e == 1 else abs(e) * terms)
    return joint, separate, support.bit_count() + products // 3


def _recurrence(factors: Factors) -> list[tuple[int, int, int]]:
    """Each (i, u, v) of the recurrence k*P(0)*c[k] = the sum of (u - k*v)*c[k - i].

    The binomial coefficients of (1 + z)**5 have k*c[k] = (6 - k)*c[k - 1]:

    >>> _recurrence({(1, 1): 5})
    [(1, 6, 1)]
    """
    p: list[int] = []
    q: list[int] = []  # z*Q
    for f, e in factors.items():
        derivative = [e * i * c for i, c in enumerate(f)]
        if p:
            q = dense.multiply(q, f)
            dense.add_into(q, dense.multiply(p, derivative))
            p = dense.multiply(p, f)
        else:
            p, q = list(f), derivative
    return [(i, q[i] + i * p[i], p[i]) for i in range(1, len(p)) if p[i] or q[i]]


def _by_recurrence(factors: Factors, size: int, scale: int) -> list[int]:
    """The first coefficients of `scale` times the product, which must be integers."""
    if not factors:
        return [scale]
    recurrence = _recurrence(factors)
    first = scale * prod([f[0] ** e for f, e in factors.items() if e > 0])
    first //= prod([f[0] ** -e for f, e in factors.items() if e < 0])
    constant, order = prod([f[0] for f in factors]), recurrence[-1][0]
    u_bits = dense.max_bits([u for _, u, _ in recurrence])
    refuse_if_hopeless(product_steps(size * len(recurrence), first.bit_length(), u_bits), WHAT)
    coefficients = [0] * order + [first]
    (nearest, nearest_u, nearest_v), *further = recurrence
    for k in polled(range(1, size), WHAT, len(recurrence) * (u_bits + WORD_BITS)):
        total = (nearest_u - k * nearest_v) * coefficients[-nearest]
        for i, u, v in further:
            total += (u - k * v) * coefficients[-i]
        coefficients.append(total // (k * constant))
    return coefficients[order:]


def coefficient_at(factors: Factors, index: int) -> Fraction:
    """One coefficient of a product of powers, when no other is wanted."""
    if index > _JUMP_DEGREES * _total_degree(factors):
        return _distant_coefficient(factors, index)
    numerators, denominator = expand(factors, index + 1)
    return ratio(numerators[index], denominator)


def _distant_coefficient(factors: Factors, index: int) -> Fraction:
    """One coefficient of A/B, found by halving its index at each step.

    Multiplied by B(-z) above and below, the denominator is even, so only the numerator's terms of
    the index's parity matter (Bostan and Mori, "A simple and fast algorithm for computing the N-th
    term of a linearly recurrent sequence", 2021).
    """
    require_room(WHAT, bits=_bit_bound(factors, index))
    top = product({f: e for f, e in factors.items() if e > 0})
    bottom = product({f: -e for f, e in factors.items() if e < 0})
    while index and any(top):
        mirrored = [-c if i % 2 else c for i, c in enumerate(bottom)]
        top = dense.multiply(top, mirrored, index + 1)[index % 2 :: 2]
        bottom = dense.multiply(bottom, mirrored, index + 1)[::2]
        common = dense.content([*bottom, *top])
        top, bottom, index = dense.divided(top, common), dense.divided(bottom, common), index // 2
    return ratio(top[0], bottom[0]) if any(top) else Fraction(0)


class Series:
    """The power series of `scale` times a product of powers, which remembers its coefficients.

    >>> halves = Series({(2, -1): -1}, Fraction(1))
    >>> halves.terms(-1, 3), halves.sum_before(3), halves.total
    (Terms(numerators=[0, 4, 2, 1], denominator=8), Fraction(7, 8), Fraction(1, 1))
    """

    def __init__(self, factors: Factors, scale: Fraction) -> None:
        self.factors, self.scale = factors, scale
        self._known = Terms([], 1)
        self._degree = _total_degree(factors)
        self._is_infinite = any(e < 0 for e in factors.values())

    @property
    def total(self) -> Fraction:
        """The sum of all the coefficients."""
        return self.scale * value_at_one(self.factors)

    def terms(self, start: int, stop: int) -> Terms:
        """The coefficients of z**start to z**(stop - 1), where `start` may be negative."""
        require_room(WHAT, stop - start)
        poll(WHAT)
        end = self._clipped(stop)
        if end <= max(start, 0):
            return Terms([0] * (stop - start), 1)
        if self._is_distant(start) and stop - start <= _FEW_COEFFICIENTS:
            return over_one_denominator(
                [self.scale * _distant_coefficient(self.factors, i) for i in range(start, stop)]
            )
        known = self._known  # read once, since another thread may replace it
        if end > len(known.numerators):
            known = self._known = self._expanded(end, 2 * len(known.numerators))
        body = known.numerators[max(start, 0) : end]
        return Terms([0] * -start + body + [0] * (stop - end), known.denominator)

    def sum_before(self, stop: int) -> Fraction:
        """The sum of the coefficients below z**stop, which is one coefficient of this/(1 - z)."""
        if self._is_distant(stop):
            partial_sums = {**self.factors, (1, -1): self.factors.get((1, -1), 0) - 1}
            return self.scale * _distant_coefficient(partial_sums, stop - 1)
        numerators, denominator = self.terms(0, max(stop, 0))
        return ratio(sum(numerators), denominator)

    def _clipped(self, size: int) -> int:
        """How many of the first `size` coefficients can differ from 0."""
        return size if self._is_infinite else min(size, self._degree + 1)

    def _is_distant(self, index: int) -> bool:
        """Whether to jump to a coefficient, rather than work out and keep all those before it."""
        nearby = max(_DISTANT_INDEX, 200 * self._degree, len(self._known.numerators))
        return self._is_infinite and index > nearby

    def _expanded(self, needed: int, wanted: int) -> Terms:
        """At least `needed` coefficients, and as many as `wanted` if that is well within limits.

        Reading ahead keeps a caller who asks for one coefficient after another from starting over
        each time.
        """
        terms = None
        if (wanted := self._clipped(wanted)) > needed and self._is_quick_to_expand(wanted):
            with suppress(LimitError):
                terms = expand(self.factors, wanted)
        numerators, denominator = terms or expand(self.factors, needed)
        scale = self.scale / denominator
        added = len(numerators) - len(self._known.numerators)
        keep(bytes_for(added, dense.mean_bits(numerators)), WHAT)
        return Terms(dense.scaled(numerators, scale.numerator), scale.denominator)

    def _is_quick_to_expand(self, size: int) -> bool:
        """Whether that is estimated to take under half of the limit 'work'."""
        products = 2 * size * sum(map(dense.term_count, self.factors))
        factor_bits = sum(map(dense.max_bits, self.factors))
        steps = product_steps(products, _bit_bound(self.factors, size), factor_bits)
        return 2000 * steps < limit("work") * STEPS_PER_SECOND
