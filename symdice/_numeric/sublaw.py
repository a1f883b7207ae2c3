"""Sub-probability laws: the parts of a law that conditions cut out, and that loops put together."""

from dataclasses import dataclass
from fractions import Fraction

from symdice._algebra import integers
from symdice._algebra.domains import (
    checked_product,
)
from symdice._algebra.measure import Measure
from symdice._algebra.polynomials import dense
from symdice._algebra.rationals import ratio
from symdice._algebra.series.terms import Terms
from symdice._limits.sizes import require_room
from symdice._numeric import operations
from symdice._numeric.law import NONE, Law
from symdice._rules.core.loop import check_ends, solve_loop
from symdice._rules.syntax.nodes import Match


@dataclass(frozen=True, eq=False)
class SubLaw:
    """A law on condition of some event, with the chance of that event."""

    law: Law
    chance: Fraction

    @classmethod
    def of(cls, part: Measure[int], scale: Fraction = Fraction(1)) -> "SubLaw":
        if not part:
            return IMPOSSIBLE
        return cls(Law.of_weights(part.weights), ratio(part.mass, part.total) * scale)

    def __bool__(self) -> bool:
        return bool(self.chance)

    def __add__(self, other: "SubLaw") -> "SubLaw":
        if not (self and other):
            return self or other
        law = operations.mix([(self.law, self.chance), (other.law, other.chance)])
        return SubLaw(law, self.chance + other.chance)

    def __mul__(self, other: "SubLaw") -> "SubLaw":
        chance = checked_product(self.chance, other.chance, integers.WHAT)
        return SubLaw(operations.add([self.law, other.law]), chance)

    def geometric(self) -> "SubLaw":
        """1 + x + x**2 + ... for this part x: a geometric number of copies of its law.

        Its `chance` is 1/(1 - chance), which is above 1 until the loop's last round multiplies it.
        """
        top, bottom = self.chance.numerator, self.chance.denominator
        if (row := self.law.listed) and self.law.shift >= 0:  # 1/(1 - chance * G) is at hand
            require_room("a roll with outcomes this far apart", self.law.shift)
            tail = [bottom * sum(row)]
            dense.add_into(tail, row, self.law.shift, -top)
            law = Law(0, upper={dense.primitive(tail)[1]: 1})
        else:
            law = operations.repeat(Law(0, upper={(bottom, -top): 1}), self.law)
        return SubLaw(law, Fraction(bottom, bottom - top))


IMPOSSIBLE = SubLaw(Law(0), Fraction(0))


def between(law: Law, low: int | None, high: int | None) -> SubLaw:
    """The part with low <= X <= high. It keeps the tail on any side that is left open."""
    if low is not None and law.low is not None and low <= law.low:
        low = None
    if high is not None and law.high is not None and high >= law.high:
        high = None
    if low is None and high is None:
        return SubLaw(law, Fraction(1))
    chance = Fraction(1) if high is None else law.at_most(high)
    chance -= 0 if low is None else law.at_most(low - 1)
    if chance <= 0:
        return IMPOSSIBLE
    # The part's transient ends at each cut. On an open side it reaches at least as far as before.
    first = law.transient_start if high is None else min(law.transient_start, high + 1)
    first = first if low is None else low
    last = max(law.transient_end, first - 1) if high is None else high

    def terms(start: int, end: int) -> Terms:
        row, denominator = law.terms(start, end)
        inside = range(start if low is None else low, (end if high is None else high) + 1)
        return Terms([c if k in inside else 0 for k, c in enumerate(row, start)], denominator)

    upper, lower = law.upper if high is None else NONE, law.lower if low is None else NONE
    return SubLaw(Law.of_terms(terms, (first, last), upper, lower, chance), chance)


def matching(law: Law, match: Match) -> SubLaw:
    if match.on is None:
        return between(law, match.low, match.high)
    return _within_span(law, match, True)


def failing(law: Law, match: Match) -> SubLaw:
    """The part that does not match."""
    low, high = match.span
    if match.on is None and match.high is None:
        return between(law, None, low - 1)
    if match.on is None and match.low is None:
        return between(law, high + 1, None)
    outside = between(law, None, low - 1) + between(law, high + 1, None)
    return outside + _within_span(law, match, False)


def _within_span(law: Law, match: Match, wanted: bool) -> SubLaw:
    """The part within the match's span that matches, or that fails if `wanted` is False."""
    middle = between(law, *match.span)
    part = middle.law.measure().where(lambda outcome: match(outcome) == wanted)
    return SubLaw.of(part, middle.chance) if middle else IMPOSSIBLE


def solve_rounds(
    stop: Measure[int], go: Measure[int], last: Measure[int], depth: int | None
) -> Law:
    """The law of a loop whose rounds are finite; see `solve_loop`."""
    if depth and go:
        require_room("this many extra rolls", depth, depth * (go.total.bit_length() - 1))
    end = SubLaw.of(stop)
    return solve_loop(end, SubLaw.of(go), end if last is stop else SubLaw.of(last), depth).law


def rolled_again(round: Law, again: Match) -> Law:
    """The sum of rolls with this law, up to the first that does not match."""
    check_ends(end := failing(round, again), None)
    return solve_loop(end, matching(round, again), end, None).law


def absolute(law: Law) -> Law:
    if law.low is not None and law.low >= 0:
        return law
    if law.high is not None and law.high <= 0:
        return law.mirror
    if law.finite:
        return Law.of_weights(law.measure().map(abs).weights)
    below = between(law, None, -1)
    return (SubLaw(below.law.mirror, below.chance) + between(law, 0, None)).law
