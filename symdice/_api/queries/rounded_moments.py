"""The mean and the standard deviation that a table shows, where the exact ones are too long.

The exact mean of a keep of dice that compound on several faces has a factor in its denominator for
each multiset of the ratios of their tails: thousands for six dice, and nearly 200,000 for ten.
So a table gives its correctly rounded decimal, and says so.

Cap each die X far out, at X'. That moves a kept sum by at most the sum of all |X - X'|. So by
Minkowski's inequality its mean and its standard deviation each move by at most the sum of the root
mean squares of those. The caps go further out until both ends of that interval round alike.
"""

from fractions import Fraction
from math import comb, isqrt, prod
from typing import NamedTuple

from sympy import Expr

from symdice._algebra.polynomials import dense
from symdice._algebra.rationals import fraction
from symdice._api.queries import moments
from symdice._api.queries.requirements import integer_core
from symdice._numeric.evaluate import gains_by_censoring, law, pools_by_size
from symdice._numeric.law import Law
from symdice._numeric.pools.order_statistics import Groups
from symdice._numeric.pools.rank_moments import rank_moments
from symdice._numeric.sublaw import between
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import Affine
from symdice._rules.core.keeps import as_kept_sum
from symdice._rules.syntax.nodes import Rule
from symdice._rules.visitors import memoized_visitor

PLACES = 4
_MOST_RATIOS = 250
"""The exact moments are worked out if no product of tails has more ratios than this."""
_TOLERANCES = [Fraction(1, 10**places) for places in (6, 9, 12)]
"""How far the cap on one die may move it, in each attempt."""


def mean(rule: Rule) -> Expr | str:
    """The exact mean, or else its rounded decimal as text."""
    values = rounded(rule)
    return _text(values[0]) if values else moments.moment(rule, 1)


def mean_and_deviation(rule: Rule) -> tuple[Expr | str, Expr | str]:
    """The same, with the standard deviation."""
    if values := rounded(rule):
        return _text(values[0]), _text(values[1])
    return moments.moment(rule, 1), moments.standard_deviation(rule)


def are_rounded(rule: Rule) -> bool:
    """Whether the exact moments are too long for a table."""
    return not rule.symbols and _has_long_keep(integer_core(rule, "a mean or a moment"))


@memoized_visitor
def _has_long_keep(node: Core) -> bool:
    if not gains_by_censoring(node):
        return False
    match node:
        case core.Sum(terms):
            return any(map(_has_long_keep, terms))
        case core.Repeat(core.Constant(), part) | core.Map(Affine(), part):
            return _has_long_keep(part)
    pools = pools_by_size(kept) if (kept := as_kept_sum(node)) else ()
    return any(_ratios(groups) > _MOST_RATIOS for groups, _, _ in pools)


def _ratios(groups: Groups) -> int:
    """How many ways there are to take one ratio from the tail of each die."""
    tails = [([*die.upper, *die.lower], count) for die, count in groups if not die.finite]
    each = [(sum((len(f) - 1) // dense.stride(f) for f in tail), count) for tail, count in tails]
    return prod(comb(ratios + count - 1, count) for ratios, count in each)


def rounded(rule: Rule) -> tuple[Fraction, Fraction] | None:
    """The mean and the standard deviation, each correctly rounded to `PLACES`.

    None if the exact values will do, or if one of them lies on the edge of two decimals.
    """
    for tolerance in _TOLERANCES if are_rounded(rule) else ():
        centre, variance, error = _capped(integer_core(rule, "a mean or a moment"), tolerance)
        root = isqrt(variance // tolerance**2) * tolerance
        first = _decimal(centre - error, centre + error)
        second = _decimal(root - error, root + tolerance + error)
        if first is not None and second is not None:
            return first, second
    return None


def _decimal(low: Fraction, high: Fraction) -> Fraction | None:
    """What all the numbers from `low` to `high` round to, if that is one decimal."""
    return value if (value := round(low, PLACES)) == round(high, PLACES) else None


def _text(value: Fraction) -> str:
    whole, part = divmod(int(abs(value) * 10**PLACES), 10**PLACES)
    return f"{'-' * (value < 0)}{whole}.{part:0{PLACES}} (rounded)"


class _Capped(NamedTuple):
    """The moments of a roll with capped dice, and a bound on its root mean square error."""

    mean: Fraction
    variance: Fraction
    error: Fraction


@memoized_visitor
def _capped(node: Core, tolerance: Fraction) -> _Capped:
    if not _has_long_keep(node):
        _, first, second = map(fraction, moments.raw_moments(node, 2))
        return _Capped(first, second - first**2, Fraction(0))
    match node:
        case core.Sum(terms):
            columns = zip(*(_capped(term, tolerance) for term in terms), strict=True)
            return _Capped(*(sum(column, Fraction(0)) for column in columns))
        case core.Repeat(core.Constant(count), member):
            return _Capped(*(count * x for x in _capped(member, tolerance)))
        case core.Map(Affine(scale, offset), source):
            centre, variance, error = _capped(source, tolerance)
            return _Capped(scale * centre + offset, scale**2 * variance, abs(scale) * error)
    kept = as_kept_sum(node)
    assert kept
    dice = [_capped_die(law(group.member), tolerance) for group in kept.groups]
    sums, most = [Fraction(0)] * 3, 0
    for groups, ranks, weight in pools_by_size(kept):
        counts = [count for _, count in groups]
        raw = rank_moments(list(zip(dice, counts, strict=True)), ranks, 2)
        sums, most = (
            [x + weight * y for x, y in zip(sums, raw, strict=True)],
            max(most, sum(counts)),
        )
    total, first, second = sums
    return _Capped(first / total, second / total - (first / total) ** 2, most * tolerance)


def _capped_die(die: Law, tolerance: Fraction) -> Law:
    """The die held within bounds that move it by at most `tolerance`, in root mean square."""
    low, high, reach = die.transient_start, max(die.transient_start, die.transient_end), 16
    while _excess(die, high + reach) + _excess(die.mirror, reach - low) > tolerance**2:
        reach += reach // 4
    low, high = low - reach if die.lower else low, high + reach if die.upper else high
    return Law.of_weights(die.clamped(low, high).weights)


def _excess(die: Law, cap: int) -> Fraction:
    """The mean square of the amount by which the die passes the cap."""
    if not (part := between(die, cap + 1, None)):
        return Fraction(0)
    return part.chance * (part.law.variance + (part.law.mean - cap) ** 2)
