"""A distribution on the integers, held as a factored rational generating function."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from math import floor, isqrt, lcm

from symdice._algebra import polys
from symdice._algebra.polys import Factors
from symdice._algebra.series import Series, Terms, product, value_at_one
from symdice._algebra.split import split, split_at_pole
from symdice._limits import afford, cost

NONE: Factors = {}


class Law:
    """G(z) = c * z**shift * top(z) / (up(z) * down(1/z)), with c such that G(1) = 1.

    The roots of `up` and `down` lie outside the unit circle. `up` is empty exactly when the
    outcomes are bounded above, and `down` when they are bounded below.
    """

    def __init__(
        self, shift: int, top: Factors = NONE, up: Factors = NONE, down: Factors = NONE
    ) -> None:
        self.shift = shift
        self.top, self.up, self.down = (
            {f: e for f, e in part.items() if e and len(f) > 1} for part in (top, up, down)
        )
        # Outside first..last the probabilities follow the recurrences of the tails alone.
        self.first = shift + polys.degree(self.down)
        self.last = shift + polys.degree(self.top) - polys.degree(self.up)

    @classmethod
    def of(cls, start: int, top: Sequence[int], up: Factors = NONE, down: Factors = NONE) -> "Law":
        """The law with this expanded numerator, less every factor of a tail that cancels."""
        offset, body = polys.primitive(top)
        up, down = dict(up), dict(down)
        for tail, step in ((up, 1), (down, -1)):
            for f in tail:
                while tail[f] and (smaller := polys.quotient(body, f[::step])):
                    body, tail[f] = tuple(smaller), tail[f] - 1
                    offset += len(f) - 1 if step < 0 else 0
        return cls(start + offset, {polys.primitive(body)[1]: 1}, up, down)

    @classmethod
    def of_weights(cls, weights: Mapping[int, int | Fraction]) -> "Law":
        weights = {value: weight for value, weight in weights.items() if weight}
        low, high = min(weights), max(weights)
        afford("a roll with outcomes this far apart", count=high - low + 1)
        unit, row = lcm(*(w.denominator for w in weights.values())), [0] * (high - low + 1)
        for value, weight in weights.items():
            row[value - low] = weight.numerator * (unit // weight.denominator)
        return cls.of(low, row)

    @classmethod
    def of_terms(
        cls,
        terms: Callable[[int, int], Terms],
        span: tuple[int, int],
        up: Factors,
        down: Factors,
        mass: Fraction = Fraction(1),
    ) -> "Law":
        """The law of a sequence with these tails outside `span`, whose sum is `mass`."""
        rise, fall = polys.degree(up), polys.degree(down)
        low, high = span[0] - fall, max(span) + rise
        start = low - (rise if down else 0)
        row, denominator = terms(start, high + (fall if up else 0))
        for tail, step in ((up, 1), (down, -1)):
            if tail:
                row = polys.multiply(row, product(tail)[::step])
        top = row[low - start + fall : high - start + fall + 1]
        if sum(top) != mass * denominator * value_at_one(up) * value_at_one(down):
            raise AssertionError("the tails do not account for all of the probability")
        return cls.of(low, top, up, down)

    @property
    def finite(self) -> bool:
        return not (self.up or self.down)

    @property
    def low(self) -> int | None:
        return None if self.down else self.shift

    @property
    def high(self) -> int | None:
        return None if self.up else self.last

    @property
    def _listed(self) -> polys.Poly:
        """The weights, if they are at hand."""
        return next(iter(self.top)) if self.finite and list(self.top.values()) == [1] else ()

    @cached_property
    def mirror(self) -> "Law":
        """The law of -X."""
        top = {f[::-1] if f[-1] > 0 else tuple(-c for c in f[::-1]): e for f, e in self.top.items()}
        return Law(-self.shift - polys.degree(top), top, self.down, self.up)

    @cached_property
    def _symmetric(self) -> bool:
        return self.finite and self.mirror.top == self.top

    @cached_property
    def _rising(self) -> Series:
        """The series that starts at `shift`, for a law that is bounded below."""
        factors = dict(self.top)
        for f, e in self.up.items():
            factors[f] = factors.get(f, 0) - e
        return Series(factors, 1 / value_at_one(factors))

    @cached_property
    def _halves(self) -> tuple[Series, Series, int]:
        """A series that rises from `first`, and one that falls from the outcome returned."""
        inner = {f[::-1]: e for f, e in self.down.items()}
        parts = split_at_pole(self.top, self.up, inner)
        upper, lower = parts or split(product(self.top), self.up, inner)
        scale = value_at_one(self.up) * value_at_one(self.down) / value_at_one(self.top)
        return (
            _series(upper, self.up, scale),
            _series(lower.backwards(), self.down, scale),
            self.shift + len(lower.numerators) - 1,
        )

    def terms(self, low: int, high: int) -> Terms:
        """The probabilities of low..high, both ends included."""
        if self.up and self.down:
            rising, falling, peak = self._halves
            below = falling.terms(peak - high, peak - low + 1).backwards()
            return rising.terms(low - self.first, high - self.first + 1).plus(below)
        if (row := self._listed) and self.shift <= low and high <= self.last:
            return Terms(list(row[low - self.shift : high - self.shift + 1]), sum(row))
        centre = self.shift + self.last
        if self.down or (self.finite and low + high > centre and not self._symmetric):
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
        return Fraction(numerator, denominator)

    def at_most(self, outcome: int) -> Fraction:
        if self.up and self.down:
            rising, falling, peak = self._halves
            below = falling.total - falling.sum_before(peak - outcome)
            return below + rising.sum_before(outcome - self.first + 1)
        if self.down or (self.finite and 2 * outcome > self.shift + self.last):
            return 1 - self.mirror.at_most(-outcome - 1)
        if outcome < self.shift:
            return Fraction(0)
        return self._rising.sum_before(outcome - self.shift + 1)

    def at_least(self, outcome: int) -> Fraction:
        return 1 - self.at_most(outcome - 1)

    def cumulative(self, low: int, high: int) -> Terms:
        """P(X <= k) for k in low..high."""
        row, denominator = self.terms(low, high)
        before = self.at_most(low - 1)
        row, denominator = Terms(row, denominator).plus(
            Terms([before.numerator], before.denominator)
        )
        return Terms(polys.divide_series(row, (1, -1), len(row)), denominator)

    def weights(self) -> dict[int, int]:
        """Each possible outcome of a finite law, with a weight."""
        row = self._listed or self.terms(self.shift, self.last).numerators
        return {self.shift + i: weight for i, weight in enumerate(row) if weight}

    def quantile(self, q: Fraction) -> int:
        """The least outcome whose cdf reaches q, for 0 < q < 1."""
        # Starting at the mean, a roll too large for this is refused before any work is done.
        parts = self.power_sums(2)
        low = high = floor(sum(e * first for (_, first, _), e in parts))
        step = isqrt(floor(sum(e * (second - first**2) for (_, first, second), e in parts))) + 1
        while self.at_most(low) >= q:
            low, step = low - step, 2 * step
        while self.at_most(high) < q:
            high, step = high + step, 2 * step
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if self.at_most(middle) >= q else (middle, high)
        return high

    def power_sums(self, order: int) -> list[tuple[list[Fraction], int]]:
        """G as a product of powers: each factor's raw moments 0..order, and its exponent."""
        out = [([Fraction(self.shift**r) for r in range(order + 1)], 1)]
        for part, step, sign in ((self.top, 1, 1), (self.up, 1, -1), (self.down, -1, -1)):
            for f, e in part.items():
                afford("working out a moment", cost(len(f) * order, polys.width(f) + 20 * order))
                row, total, moments = list(f), sum(f), [Fraction(1)]
                for _ in range(order):
                    row = [step * i * c for i, c in enumerate(row)]
                    moments.append(Fraction(sum(row), total))
                out.append((moments, sign * e))
        return out


def _series(top: Terms, tail: Factors, scale: Fraction) -> Series:
    factors = {f: -e for f, e in tail.items()}
    factors[tuple(top.numerators)] = factors.get(tuple(top.numerators), 0) + 1
    return Series(factors, scale / top.denominator)
