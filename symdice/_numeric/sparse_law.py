"""A finite distribution on the integers, held as a sorted table, however far apart its outcomes."""

from bisect import bisect_left, bisect_right
from fractions import Fraction
from itertools import accumulate

from symdice._algebra.intervals import Interval
from symdice._algebra.measure import Measure
from symdice._numeric.law import Law


class SparseLaw:
    """The outcomes in rising order, with running totals of their weights, to be searched.

    >>> far = SparseLaw(Measure({10**12: 1, 5: 2, 7: 1}, 4))
    >>> far.quantile(Fraction(2, 3)), far.censored(Interval(6, 9)).at_least(8)
    (7, Fraction(1, 4))
    """

    def __init__(self, table: Measure[int]) -> None:
        self.outcomes, self.total = sorted(table.weights), table.total
        self._weights = table.weights
        self._below = [0, *accumulate(map(table.weights.__getitem__, self.outcomes))]

    @property
    def support(self) -> Interval:
        return Interval(self.outcomes[0], self.outcomes[-1])

    def weight_below(self, outcome: int) -> int:
        return self._below[bisect_left(self.outcomes, outcome)]

    def quantile(self, q: Fraction) -> int:
        """The least outcome whose cdf reaches q, for 0 < q <= 1."""
        wanted = -(-q.numerator * self.total // q.denominator)
        return self.outcomes[bisect_left(self._below, wanted) - 1]

    def between(self, low: int, high: int) -> Measure[int]:
        """The part from `low` to `high`, in rising order."""
        inside = self.outcomes[bisect_left(self.outcomes, low) : bisect_right(self.outcomes, high)]
        return Measure({outcome: self._weights[outcome] for outcome in inside}, self.total)

    def censored(self, window: Interval) -> Law:
        """The law of the outcome, once it is held within the window and within its own ends."""
        least, greatest = self.support
        low = least if window.low is None else min(max(window.low, least), greatest)
        high = greatest if window.high is None else max(min(window.high, greatest), low)
        if low == high:
            return Law(low)
        first, last = bisect_right(self.outcomes, low), bisect_left(self.outcomes, high)
        inside = self.between(low + 1, high - 1).weights
        return Law.of_weights(
            {**inside, low: self._below[first], high: self.total - self._below[last]}
        )
