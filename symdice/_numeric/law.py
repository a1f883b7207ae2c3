"""A distribution on the integers, held as a factored rational generating function."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from math import floor, isqrt, prod
from operator import mul

from symdice._algebra import integers
from symdice._algebra.intervals import Interval
from symdice._algebra.measure import Measure
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.dense import Factors
from symdice._algebra.polynomials.partial_fractions import (
    partial_fractions,
    partial_fractions_at_pole,
)
from symdice._algebra.rationals import ratio
from symdice._algebra.series.power_products import Series, product, value_at_one
from symdice._algebra.series.terms import Terms
from symdice._limits.deadline import keep, poll
from symdice._limits.sizes import bytes_for, require_room

NONE: Factors = {}
_SHORT_DEGREE, _SHORT_BITS = 400, 200
"""A finite law within both of these is multiplied out whole, whatever is asked of it."""


class Law:
    """G(z) = c * z**shift * numerator(z) / (upper(z) * lower(1/z)), with c such that G(1) = 1.

    `upper` and `lower` are the denominators of the tails (see `_algebra.series.c_finite`), and
    their roots lie outside the unit circle. `upper` is empty exactly when the outcomes are bounded
    above, and `lower` when they are bounded below. Past `transient_end` the chances follow the
    upper tail's recurrence alone, and before `transient_start` the lower tail's.

    Each polynomial is held as factors with exponents, so a sum of a million dice is no larger than
    one die. An exploding d2 has G(z) = z/(2 - z**2):

    >>> Law(1, upper={(2, 0, -1): 1}).pmf(3)
    Fraction(1, 4)
    """

    def __init__(
        self, shift: int, numerator: Factors = NONE, upper: Factors = NONE, lower: Factors = NONE
    ) -> None:
        self.shift = shift
        self._listed: dense.Poly | None = None
        self.numerator, self.upper, self.lower = numerator and _proper(numerator), NONE, NONE
        self.transient_start, self.transient_end = shift, shift + dense.degree(self.numerator)
        if upper or lower:
            self.upper, self.lower = _proper(upper), _proper(lower)
            self.transient_start += dense.degree(self.lower)
            self.transient_end -= dense.degree(self.upper)

    @classmethod
    def of(
        cls, start: int, numerator: Sequence[int], upper: Factors = NONE, lower: Factors = NONE
    ) -> "Law":
        """The law with this expanded numerator, less every factor of a tail that cancels."""
        offset, body = dense.primitive(numerator)
        upper, lower = dict(upper), dict(lower)
        for tail, step in ((upper, 1), (lower, -1)):
            for f in tail:
                while tail[f] and (smaller := dense.exact_quotient(body, f[::step])):
                    body, tail[f] = dense.primitive(smaller)[1], tail[f] - 1
                    # f(1/z) is f reversed, over z**degree(f), and that power stays behind.
                    offset += len(f) - 1 if step < 0 else 0
        keep(bytes_for(len(body), dense.mean_bits(body)), integers.WHAT)
        return cls(start + offset, {body: 1}, upper, lower)

    @classmethod
    def of_weights(cls, weights: Mapping[int, int]) -> "Law":
        low, high = min(weights), max(weights)
        require_room("a roll with outcomes this far apart", high - low + 1)
        row = [0] * (high - low + 1)
        for value, weight in weights.items():
            row[value - low] = weight
        return cls.of(low, row)

    @classmethod
    def of_terms(
        cls,
        terms: Callable[[int, int], Terms],
        transient: tuple[int, int],
        upper: Factors,
        lower: Factors,
        mass: Fraction = Fraction(1),
    ) -> "Law":
        """The law of a sequence that has these tails outside `transient`, and adds up to `mass`.

        Times its denominators, such a sequence is a polynomial, which a few terms past each end
        determine. That polynomial's value at 1 is then checked against the mass.

        `terms(a, b)` gives the sequence on a..b, and `transient` may be empty, with its end before
        its start. The polynomial lies within low..high. Each of its coefficients takes `rise`
        earlier terms and `fall` later ones, so those are fetched as well where there are two tails.
        The lower tail is multiplied in as its reversal, which moves the row `fall` places on.
        """
        rise, fall = dense.degree(upper), dense.degree(lower)
        low, high = transient[0] - fall, max(transient) + rise
        start = low - (rise if lower else 0)
        row, denominator = terms(start, high + (fall if upper else 0))
        for tail, step in ((upper, 1), (lower, -1)):
            if tail:
                row = dense.multiply(row, product(tail)[::step], high - start + fall + 1)
        numerator = row[low - start + fall :]
        if sum(numerator) != mass * denominator * value_at_one(upper) * value_at_one(lower):
            raise AssertionError("the tails do not account for all of the probability")
        return cls.of(low, numerator, upper, lower)

    @classmethod
    def of_survival(cls, survival: Terms, low: int) -> "Law":
        """The law of a count N held to low..high, from P(N > m) for each m in low..high - 1."""
        row, unit = survival
        return cls.of(low, [a - b for a, b in zip([unit, *row], [*row, 0], strict=True)])

    @property
    def finite(self) -> bool:
        return not (self.upper or self.lower)

    @property
    def low(self) -> int | None:
        return None if self.lower else self.shift

    @property
    def high(self) -> int | None:
        return None if self.upper else self.transient_end

    @property
    def support(self) -> Interval:
        return Interval(self.low, self.high)

    @property
    def listed(self) -> dense.Poly:
        """The weights from the least outcome on, if they are at hand or few, and else nothing."""
        if self._listed is None:
            self._listed = () if self.upper or self.lower else _weights_if_cheap(self.numerator)
        return self._listed

    @property
    def base(self) -> int:
        """A short number with the primes that high powers put into the chances' denominators.

        It is only a hint, with which `reduced_rationals` is quicker.
        """
        return prod(
            [sum(f) for f, e in self.numerator.items() if e > 2] + [f[0] for f in self.upper]
        )

    @cached_property
    def mirror(self) -> "Law":
        """The law of -X."""
        numerator = {
            f[::-1] if f[-1] > 0 else tuple(-c for c in f[::-1]): e
            for f, e in self.numerator.items()
        }
        return Law(-self.shift - dense.degree(numerator), numerator, self.lower, self.upper)

    @cached_property
    def _symmetric(self) -> bool:
        return self.finite and self.mirror.numerator == self.numerator

    @cached_property
    def _rising(self) -> Series:
        """The series that starts at `shift`, for a law that is bounded below."""
        factors = dict(self.numerator)
        for f, e in self.upper.items():
            factors[f] = factors.get(f, 0) - e
        return Series(factors, 1 / value_at_one(factors))

    @cached_property
    def _halves(self) -> tuple[Series, Series, int]:
        """A law with two tails as partial fractions, one for each.

        They are a series that rises from `transient_start`, and one that falls from the outcome
        returned. The two may overlap, and a chance is the sum of their terms at that outcome.
        """
        inner = {f[::-1]: e for f, e in self.lower.items()}
        parts = partial_fractions_at_pole(self.numerator, self.upper, inner)
        rising, falling = parts or partial_fractions(product(self.numerator), self.upper, inner)
        scale = value_at_one(self.upper) * value_at_one(self.lower) / value_at_one(self.numerator)
        return (
            _series(rising, self.upper, scale),
            _series(falling.backwards(), self.lower, scale),
            self.shift + len(falling.numerators) - 1,
        )

    def terms(self, low: int, high: int) -> Terms:
        """The probabilities of low..high, both ends included.

        A series is expanded from its start. So a law with only a lower tail is read as its mirror
        image, and so is a finite one whose top end is the nearer. A symmetric law is expanded only
        to its middle, and the rest is copied. With two tails, the terms of the `_halves` add.
        """
        if self.upper and self.lower:
            rising, falling, peak = self._halves
            below = falling.terms(peak - high, peak - low + 1).backwards()
            start = self.transient_start
            return rising.terms(low - start, high - start + 1).plus(below)
        if self.shift <= low and high <= self.transient_end and (row := self.listed):
            poll(integers.WHAT)
            return Terms(list(row[low - self.shift : high - self.shift + 1]), sum(row))
        centre = self.shift + self.transient_end  # twice the middle, so k mirrors to centre - k
        if self.lower or (self.finite and low + high > centre and not self._symmetric):
            return self.mirror.terms(-high, -low).backwards()
        if self._symmetric and high > (middle := centre // 2):
            if low > middle:
                return self.terms(centre - high, centre - low).backwards()
            start = min(low, centre - high)
            half, denominator = self.terms(start, middle)
            back = half[centre - high - start : centre - middle - start]
            return Terms(half[low - start :] + back[::-1], denominator)
        return self._rising.terms(low - self.shift, high - self.shift + 1)

    def pmf(self, outcome: int) -> Fraction:
        (numerator,), denominator = self.terms(outcome, outcome)
        return ratio(numerator, denominator)

    def at_most(self, outcome: int) -> Fraction:
        if row := self.listed:
            return ratio(sum(row[: max(outcome - self.shift + 1, 0)]), sum(row))
        if self.upper and self.lower:
            rising, falling, peak = self._halves
            below = falling.total - falling.sum_before(peak - outcome)
            return below + rising.sum_before(outcome - self.transient_start + 1)
        if self.lower or (self.finite and 2 * outcome > self.shift + self.transient_end):
            return 1 - self.mirror.at_most(-outcome - 1)
        if outcome < self.shift:
            return Fraction(0)
        return self._rising.sum_before(outcome - self.shift + 1)

    def at_least(self, outcome: int) -> Fraction:
        if row := self.listed:
            return ratio(sum(row[max(outcome - self.shift, 0) :]), sum(row))
        return 1 - self.at_most(outcome - 1)

    def cumulative(self, low: int, high: int) -> Terms:
        """P(X <= k) for k in low..high."""
        # What lies below `low` joins the first term, and dividing by 1 - z takes running totals.
        before = self.at_most(low - 1)
        row, denominator = self.terms(low, high).plus(Terms([before.numerator], before.denominator))
        return Terms(dense.divide_series(row, (1, -1), len(row)), denominator)

    def measure(self) -> Measure[int]:
        """Each possible outcome of a finite law, with a weight."""
        row = self.listed or self.terms(self.shift, self.transient_end).numerators
        poll(integers.WHAT)
        weights = {k: weight for k, weight in enumerate(row, self.shift) if weight}
        return Measure(weights, sum(row), self.base)

    def as_walks(self) -> tuple[Measure[int], Factors]:
        """A law that is bounded below, as a finite start plus independent walks.

        A factor f of the tail is f(1)/f(z) = stop/(1 - go(z)): a walk that takes the `walk_steps`
        until it stops. Weights can be negative, unless the roll is a sum of explosions.
        """
        if self.finite:
            return self.measure(), NONE
        row = product(self.numerator)
        return Measure({k: c for k, c in enumerate(row, self.shift) if c}, sum(row)), self.upper

    def clamped(self, low: int, high: int) -> Measure[int]:
        """The weights of min(max(X, low), high)."""
        if self.listed and low <= self.shift and self.transient_end <= high:
            return self.measure()
        start = low if self.low is None else min(max(low, self.low), high)
        end = high if self.high is None else max(min(high, self.high), start)
        row, denominator = self.cumulative(start, end)
        # The last cumulative chance is made 1, so that `end` takes all that lies above it.
        steps = dense.differences([*row[:-1], denominator])[:-1]
        return Measure({k: weight for k, weight in enumerate(steps, start) if weight}, denominator)

    def quantile(self, q: Fraction) -> int:
        """The least outcome whose cdf reaches q, for 0 < q < 1, by bisection.

        The bracket grows from the mean, by steps that begin at a standard deviation and double.
        """
        # Starting at the mean, a roll too large for this is refused before any work is done.
        low = high = floor(self.mean)
        step = isqrt(floor(self.variance)) + 1
        while self.at_most(low) >= q:
            low, step = low - step, 2 * step
        while self.at_most(high) < q:
            high, step = high + step, 2 * step
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self.at_most(middle) >= q else (middle, high)
        return high

    @property
    def mean(self) -> Fraction:
        """Like the variance, it is a sum over the factors, each times its exponent."""
        top, bottom = self.shift, 1
        for part, sign in ((self.numerator, 1), (self.upper, -1), (self.lower, 1)):
            for f, e in part.items():
                poll(integers.WHAT)
                total, slope = sum(f), sum(map(mul, f, range(len(f))))
                top, bottom = top * total + sign * e * slope * bottom, bottom * total
        return ratio(top, bottom)

    @property
    def variance(self) -> Fraction:
        parts = self.factor_moments(2)
        return Fraction(sum(e * (second - first**2) for (_, first, second), e in parts))

    def factor_moments(self, order: int) -> list[tuple[list[Fraction], int]]:
        """G as a product of powers: each factor's raw moments 0..order, and its exponent.

        A factor f is read as the distribution f(z)/f(1), though its weights may be negative. The
        first is z**shift, and those of the tails have negative exponents.
        """
        factors = [([Fraction(self.shift**r) for r in range(order + 1)], 1)]
        for part, step, sign in ((self.numerator, 1, 1), (self.upper, 1, -1), (self.lower, -1, -1)):
            for f, e in part.items():
                row, total, moments = list(f), sum(f), [Fraction(1)]
                for _ in range(order):
                    row = dense.termwise_product(row, range(0, step * len(f), step))
                    moments.append(ratio(sum(row), total))
                factors.append((moments, sign * e))
        return factors


def walk_steps(f: dense.Poly) -> Measure[int]:
    """The steps of the walk whose generating function is f(1)/f(z). With the rest, it stops."""
    return Measure({size: -c for size, c in enumerate(f) if size and c}, f[0])


def _weights_if_cheap(numerator: Factors) -> dense.Poly:
    if list(numerator.values()) in ([], [1]):
        return next(iter(numerator), (1,))
    if dense.degree(numerator) > _SHORT_DEGREE:
        return ()
    bits = sum([e * sum(map(abs, f)).bit_length() for f, e in numerator.items()])
    return _short_product(*numerator.items()) if bits <= _SHORT_BITS else ()


@lru_cache(maxsize=512)
def _short_product(*powers: tuple[dense.Poly, int]) -> dense.Poly:
    """Small pools recur, with other modifiers and in other comparisons."""
    return tuple(product(dict(powers)))


def _proper(factors: Factors) -> Factors:
    """Without constants and zeroth powers. A long polynomial is slow to hash, so copy only then."""
    if all(factors.values()) and all(len(f) > 1 for f in factors):
        return factors
    return {f: e for f, e in factors.items() if e and len(f) > 1}


def _series(numerator: Terms, tail: Factors, scale: Fraction) -> Series:
    """The power series of scale * numerator / tail."""
    factors, top = {f: -e for f, e in tail.items()}, tuple(numerator.numerators)
    factors[top] = factors.get(top, 0) + 1
    return Series(factors, scale / numerator.denominator)
