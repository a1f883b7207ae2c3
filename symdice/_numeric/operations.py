"""The laws of sums, mixtures, maxima and so on of independent rolls."""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import accumulate
from operator import sub

from symdice._algebra import integers
from symdice._algebra.measure import Measure
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.dense import Poly
from symdice._algebra.series import c_finite
from symdice._algebra.series.power_products import product
from symdice._algebra.series.terms import Terms
from symdice._limits.deadline import poll, refuse_if_hopeless
from symdice._limits.sizes import require_room
from symdice._numeric.law import Law
from symdice._rules.syntax.nodes import OPERATORS
from symdice.errors import RuleError, UnsupportedError

_RUN = 8
"""Runs of equal weights that are this long on average are summed as geometric series."""


def add(laws: Sequence[Law]) -> Law:
    """Generating functions multiply, so exponents add and nothing is expanded."""
    shift = sum([law.shift for law in laws])
    varying = [law for law in laws if law.numerator or not law.finite]
    if len(varying) == 1:
        return Law(shift, varying[0].numerator, varying[0].upper, varying[0].lower)
    poll(integers.WHAT)
    parts = zip(*[(law.numerator, law.upper, law.lower) for law in varying], strict=True)
    return Law(shift, *map(c_finite.tail_of_convolution, parts))


def power(law: Law, count: int) -> Law:
    """The sum of `count` independent rolls."""
    parts = (law.numerator, law.upper, law.lower)
    powers = [part and {f: e * count for f, e in part.items()} for part in parts]
    return Law(law.shift * count, *powers)


def scale(law: Law, factor: int) -> Law:
    """The law of factor * X, whose generating function is G(z**factor)."""
    if factor <= 0:
        return scale(law.mirror, -factor) if factor else Law(0)
    if factor == 1:
        return law
    parts = (c_finite.inflated(part, factor) for part in (law.numerator, law.upper, law.lower))
    return Law(law.shift * factor, *parts)


def mix(branches: Iterable[tuple[Law, Fraction | int]]) -> Law:
    """One of the laws, chosen by weight: the numerators add, over a common denominator."""
    live = [(law, weight) for law, weight in branches if weight]
    if len(live) == 1:
        return live[0][0]
    upper = c_finite.tail_of_sum(law.upper for law, _ in live)
    lower = c_finite.tail_of_sum(law.lower for law, _ in live)
    rows = []
    for law, weight in live:
        poll(integers.WHAT)
        shift, row = _numerator_over(law, upper, lower)
        # Over one denominator, rows that are scaled to the same sum have the same mass.
        rows.append((shift, row, weight.numerator, weight.denominator * sum(row)))
    start, end = min([x[0] for x in rows]), max([shift + len(row) for shift, row, _, _ in rows])
    unit = integers.common_multiple([abs(below) for _, _, _, below in rows])
    require_room("mixing rolls", end - start, unit.bit_length())
    total: list[int] = []
    for shift, row, above, below in rows:
        dense.add_into(total, row, shift - start, unit // below * above)
    return Law.of(start, total, upper, lower)


def _numerator_over(
    law: Law, upper: dense.Factors, lower: dense.Factors
) -> tuple[int, Sequence[int]]:
    """The shift and the expanded numerator, if the law is written over these larger tails."""
    if not (upper or lower):
        return law.shift, law.listed or law.terms(law.shift, law.transient_end).numerators
    inner = {f[::-1]: e - law.lower.get(f, 0) for f, e in lower.items()}
    outer = {f: e - law.upper.get(f, 0) for f, e in upper.items()}
    row = product(+Counter(c_finite.tail_of_convolution([law.numerator, outer, inner])))
    return law.shift - dense.degree(inner), row


def check_count(least: int | None) -> None:
    """Refuse a number of dice with this least value, where None means that it has none."""
    if least is None or least < 0:
        raise RuleError(
            "the number of dice in a pool can come up negative; use maximum(count, 0), which in "
            "notation is as in (max(d4-2, 0))d6"
        )


def repeat(count: Law, member: Law) -> Law:
    """The sum of a random number of copies: the composition count(member(z)).

    With member = A/B, each factor f of the count becomes f(A/B), which is a polynomial over a
    power of B. If the count is unbounded, the result is rational with its roots on one side of
    the unit circle only if the member's steps all go one way. Steps that go down are mirrored.

    A and B are `above` and `below`. They are scaled so that A(1) = B(1), and the member's power
    z**lift goes into whichever of them keeps it a polynomial. The count's own z**shift stands for
    that many copies of the member, which are added at the end.
    """
    check_count(count.low)
    if count.low == count.high:
        return power(member, count.shift)
    if member.low == member.high is not None:
        return scale(count, member.shift)
    if count.upper and (member.low is None or member.low < 0):
        if member.high is None or member.high > 0:
            raise UnsupportedError(
                "an unbounded number of steps that go both up and down has no rational "
                "generating function; its mean and variance are still exact. "
                "Cap the extra rolls with depth=, or the count with minimum()"
            )
        return repeat(count, member.mirror).mirror
    inner = {f[::-1]: e for f, e in member.lower.items()}
    above, below = (
        product(member.numerator),
        product(c_finite.tail_of_convolution([member.upper, inner])),
    )
    above, below = dense.scaled(above, sum(below)), dense.scaled(below, sum(above))
    common, lift = dense.content([*above, *below]), member.transient_start
    require_room("a pool of random size", abs(lift))
    above = [0] * lift + dense.divided(above, common)
    below = [0] * -lift + dense.divided(below, common)
    shift, numerator, upper = 0, Counter[Poly](), Counter[Poly]()
    for source, target in ((count.numerator, numerator), (count.upper, upper)):
        for f, e in source.items():
            offset, g = dense.primitive(_homogeneous(f, above, below))
            shift, target[g] = shift + offset * e, target[g] + e
    # What is left is below**-excess. It is put in by its factors: a power of z, and the member's
    # tails. Only an unbounded count makes the excess negative, and then there is no lower tail.
    excess = dense.degree(count.numerator) - dense.degree(count.upper)
    shift -= excess * (max(-lift, 0) + dense.degree(member.lower))
    (upper if excess > 0 else numerator).update(
        {f: e * abs(excess) for f, e in member.upper.items()}
    )
    lower = {f: e * excess for f, e in member.lower.items()}
    return add([Law(shift, numerator, upper, lower), power(member, count.shift)])


def _homogeneous(f: Poly, above: Sequence[int], below: Sequence[int]) -> list[int]:
    """f(above/below) * below**degree(f), by Horner's rule unless f has long runs."""
    size = len(f) * max(len(above), len(below))
    bits = (len(f) - 1) * (dense.max_bits([*above, *below]) - 1)
    require_room("a pool of random size", size, bits)
    refuse_if_hopeless(len(f) * size * (1 + bits // 3000) // 3, "a pool of random size")
    if _RUN * dense.term_count(steps := dense.differences(f)) < len(f):
        return _by_runs(steps, above, below)
    total, below_power = [f[-1]], [1]
    for c in f[-2::-1]:
        total, below_power = dense.multiply(total, above), dense.multiply(below_power, below)
        dense.add_into(total, below_power, times=c)
    return total


def _by_runs(steps: Sequence[int], above: Sequence[int], below: Sequence[int]) -> list[int]:
    """With steps = (1 - x) * f, sum the few powers in steps(x), and divide by 1 - x at the end.

    Here x = above/below, so with the denominators cleared, the divisor is gap = below - above. If a
    die's weights have runs, (1 - z) * gap has fewer terms, and then both sides of the division are
    multiplied by 1 - z. A power of z that divides the gap is cancelled first.
    """
    total: list[int] = []
    for i, c in ((i, c) for i, c in enumerate(steps) if c):
        shift, scale, factors = 0, c, Counter[Poly]()
        for part, e in ((above, i), (below, len(steps) - 1 - i)):
            offset, g = dense.primitive(part)
            shift, scale = shift + e * offset, scale * (part[offset] // g[0]) ** e
            factors[g] += e * (len(g) > 1)
        dense.add_into(total, product(+factors), shift, scale)
    dense.add_into(gap := list(below), above, times=-1)
    size = len(dense.trimmed(total)) - len(dense.trimmed(gap)) + 1
    if dense.term_count(thin := dense.differences(gap)) < dense.term_count(gap):
        total, gap = dense.differences(total), thin
    start = next(i for i, c in enumerate(gap) if c)
    return dense.divide_series(total[start:], gap[start:], size)


def compare(op: str, left: Law, right: Law) -> Law:
    """1 if the comparison holds, and otherwise 0."""
    return Law.of(0, comparison_weights(op, left, right))


def comparison_weights(op: str, left: Law, right: Law) -> list[int]:
    """The weights with which a comparison fails and holds, from the law of the difference.

    The chance is found for ==, < or <=. Each of !=, >= and > is the complement of one of those.
    """
    if left.listed and right.listed:
        row = _weights_by_pairs(op, left, right)
    else:
        gap = add([left, right.mirror])
        chance = gap.pmf(0) if op in ("==", "!=") else gap.at_most(0 if op in ("<=", ">") else -1)
        row = [chance.denominator - chance.numerator, chance.numerator]
    return row if op in ("==", "<", "<=") else row[::-1]


def _weights_by_pairs(op: str, left: Law, right: Law) -> list[int]:
    """The same from two lists of weights: of the pairs that fail that test, and that pass it.

    Each outcome on the right meets the weight of the left at it, or a running total up to it.
    """
    meets, row = left.listed, right.listed
    whole, beyond, offset = sum(meets), 0, right.shift - left.shift - (op in ("<", ">="))
    if op not in ("==", "!="):
        meets, beyond = tuple(accumulate(meets)), whole
    start, end = max(-offset, 0), max(len(meets) - offset, 0)
    overlap = row[start:end]
    passing = sum(dense.termwise_product(overlap, meets[start + offset :][: len(overlap)]))
    passing += beyond * sum(row[end:])
    return [whole * sum(row) - passing, passing]


def maximum(a: Law, b: Law) -> Law:
    """Cumulative chances multiply.

    Upwards that is (1 - S)(1 - T), for the chances S and T of going higher, so the tail is both
    tails and their Hadamard product. Downwards it is the product alone.
    """
    if b.high is not None and a.low is not None and b.high <= a.low:
        return a
    if a.high is not None and b.low is not None and a.high <= b.low:
        return b
    if a.listed and b.listed:
        start, end = max(a.shift, b.shift), max(a.transient_end, b.transient_end)
        both = dense.termwise_product(*(_running_totals(x, start, end) for x in (a, b)))
        return Law.of(start, dense.differences(both)[:-1])
    upper = c_finite.tail_of_sum(
        [a.upper, b.upper, c_finite.hadamard([(a.upper, 1), (b.upper, 1)])]
    )
    lower = c_finite.hadamard([(a.lower, 1), (b.lower, 1)])
    lows = [law.low for law in (a, b) if law.low is not None]
    start = max(lows) if lows else min(a.transient_start, b.transient_start)

    def terms(low: int, high: int) -> Terms:
        (x, over_x), (y, over_y) = a.cumulative(low - 1, high), b.cumulative(low - 1, high)
        both = dense.termwise_product(x, y)
        return Terms(list(map(sub, both[1:], both)), over_x * over_y)

    return Law.of_terms(terms, (start, max(a.transient_end, b.transient_end, start)), upper, lower)


def _running_totals(law: Law, start: int, end: int) -> list[int]:
    """The weight of at most k, for k in start..end, of a listed law that overlaps that range."""
    totals = list(accumulate(law.listed))
    return totals[start - law.shift :] + totals[-1:] * (end - law.transient_end)


def minimum(a: Law, b: Law) -> Law:
    return maximum(a.mirror, b.mirror).mirror


def check_divisor(can_be_zero: object) -> None:
    if can_be_zero:
        raise RuleError("the divisor can be 0; rule that out with .given(...) or maximum(X, 1)")


def arithmetic(op: str, left: Law, right: Law) -> Law:
    """A product, floor quotient or remainder. The right side has to be finite.

    A product's sides are swapped to put the finite or the narrower one there. If both are finite,
    every pair of outcomes is listed, except in a product with a constant, which keeps its factors.
    Otherwise the result is a mixture over the values of the right side.
    """
    if op != "*":
        check_divisor(right.pmf(0))
    elif not right.finite or (left.finite and _spread(left) < _spread(right)):
        left, right = right, left
    if not right.finite:
        raise UnsupportedError(
            "a product of two unbounded rolls has no rational generating function; its mean and "
            "variance are still exact. Cap one side with minimum() or depth="
            if op == "*"
            else "division by an unbounded roll has no rational generating function. "
            "Cap the divisor with minimum() or depth="
        )
    if left.finite and (op != "*" or _spread(right)):
        if op == "*":
            corners = [a * b for a in _ends(left) for b in _ends(right)]
            require_room("a roll with outcomes this far apart", max(corners) - min(corners))
        pairs: Measure[int] = left.measure().product(right.measure(), OPERATORS[op])
        return Law.of_weights(pairs.weights)
    apply = {"*": scale, "//": _quotient, "%": _remainder}[op]
    return mix((apply(left, value), weight) for value, weight in right.measure().weights.items())


def _ends(law: Law) -> tuple[int, int]:
    return law.shift, law.transient_end


def _spread(law: Law) -> int:
    return law.transient_end - law.shift


def _quotient(law: Law, m: int) -> Law:
    """Each chance is a sum of m neighbours, so the tails are those of every m-th term."""
    if m < 0:
        return _quotient(law.mirror, -m)

    def terms(low: int, high: int) -> Terms:
        row, denominator = law.terms(low * m, high * m + m - 1)
        return Terms([sum(row[i : i + m]) for i in range(0, len(row), m)], denominator)

    transient = (law.transient_start // m, law.transient_end // m)
    return Law.of_terms(
        terms, transient, c_finite.decimated(law.upper, m), c_finite.decimated(law.lower, m)
    )


def _remainder(law: Law, m: int) -> Law:
    """With tails that are polynomials in z**m, the numerator alone splits by residue.

    Each factor f of a tail divides a polynomial in z**m, `wide`, so the numerator is multiplied by
    the cofactor wide/f. Taking remainders sets z**m to 1, which makes the denominator a constant.
    """
    if m < 0:
        return _remainder(law.mirror, -m).mirror
    shift, top = law.shift, product(law.numerator)
    for tail, step in ((law.upper, 1), (law.lower, -1)):
        for f, e in tail.items():
            (wide,) = c_finite.inflated(c_finite.decimated({f: 1}, m), m)
            cofactor = dense.divide_series(wide, f, len(wide) - len(f) + 1)
            top = dense.multiply(top, product({tuple(cofactor[::step]): e}))
            shift -= (len(cofactor) - 1) * e if step < 0 else 0
    return Law.of_weights({(shift + r) % m: sum(top[r::m]) for r in range(min(m, len(top)))})
