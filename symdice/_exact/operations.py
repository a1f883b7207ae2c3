"""The laws of sums, mixtures, maxima and so on of independent rolls."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from operator import mul, sub

from symdice._algebra import polys, tails
from symdice._algebra.polys import Poly
from symdice._algebra.series import Terms, product, value_at_one
from symdice._exact.law import NONE, Law
from symdice._limits import afford, cost
from symdice._rules.nodes import OPERATORS, Match, Worth
from symdice.errors import RuleError, UnsupportedError

Weighted = tuple[Law, Fraction]


def add(laws: Sequence[Law]) -> Law:
    parts = (tails.merged(getattr(law, name) for law in laws) for name in ("top", "up", "down"))
    return Law(sum(law.shift for law in laws), *parts)


def power(law: Law, count: int) -> Law:
    parts = ({f: e * count for f, e in part.items()} for part in (law.top, law.up, law.down))
    return Law(law.shift * count, *parts)


def scale(law: Law, factor: int) -> Law:
    if factor <= 0:
        return scale(law.mirror, -factor) if factor else Law(0)
    parts = (tails.stretched(part, factor) for part in (law.top, law.up, law.down))
    return Law(law.shift * factor, *parts)


def mix(branches: Iterable[tuple[Law, Fraction | int]]) -> Law:
    """One of the laws, chosen by weight."""
    live = [(law, weight) for law, weight in branches if weight]
    if len(live) == 1:
        return live[0][0]
    up, down = tails.union(law.up for law, _ in live), tails.union(law.down for law, _ in live)
    rows = []
    for law, weight in live:
        inner = {f[::-1]: e - law.down.get(f, 0) for f, e in down.items()}
        outer = {f: e - law.up.get(f, 0) for f, e in up.items()}
        top = +Counter(tails.merged([law.top, outer, inner]))
        rows.append((law.shift - polys.degree(inner), top, weight / value_at_one(top)))
    start, unit = min(row[0] for row in rows), lcm(*(row[2].denominator for row in rows))
    length = sum(polys.degree(top) + 1 for _, top, _ in rows)
    end = max(shift + polys.degree(top) for shift, top, _ in rows)
    bits = unit.bit_length()
    afford(
        "mixing rolls",
        cost(length * (6 + len(up) + len(down)), bits, bits // 8),
        count=end - start,
        bits=bits,
    )
    total: list[int] = []
    for shift, top, share in rows:
        polys.add_into(total, product(top), shift - start, int(share * unit))
    return Law.of(start, total, up, down)


def check_count(count: Law) -> None:
    if count.low is None or count.low < 0:
        raise RuleError("the number of dice in a pool can come up negative; use maximum(count, 0)")


def repeat(count: Law, member: Law) -> Law:
    """The sum of a random number of copies: the composition count(member(z))."""
    check_count(count)
    if count.low == count.high:
        return power(member, count.shift)
    if member.low == member.high is not None:
        return scale(count, member.shift)
    if count.up and (member.low is None or member.low < 0):
        if member.high is None or member.high > 0:
            raise UnsupportedError(
                "an unbounded number of steps that go both up and down has no rational "
                "generating function; its mean and variance are still exact. "
                "Cap the extra rolls with depth=, or the count with minimum()"
            )
        return repeat(count, member.mirror).mirror
    inner = {f[::-1]: e for f, e in member.down.items()}
    above, below = product(member.top), product(tails.merged([member.up, inner]))
    above, below = polys.scaled(above, sum(below)), polys.scaled(below, sum(above))
    common, lift = gcd(*above, *below), member.first
    above, below = ([c // common for c in row] for row in (above, below))
    afford("a pool of random size", count=abs(lift))
    above, below = [0] * lift + above, [0] * -lift + below
    shift, top, up = 0, Counter[Poly](), Counter[Poly]()
    for source, target in ((count.top, top), (count.up, up)):
        for f, e in source.items():
            offset, g = polys.primitive(_homogeneous(f, above, below))
            shift, target[g] = shift + offset * e, target[g] + e
    # What is left is below**(degree of count.up - degree of count.top).
    excess = polys.degree(count.top) - polys.degree(count.up)
    shift -= excess * (max(-lift, 0) + polys.degree(member.down))
    (up if excess > 0 else top).update({f: e * abs(excess) for f, e in member.up.items()})
    down = {f: e * excess for f, e in member.down.items()}
    return add([Law(shift, top, up, down), power(member, count.shift)])


def _homogeneous(f: Poly, above: Sequence[int], below: Sequence[int]) -> list[int]:
    """f(above/below) * below**degree(f)."""
    size, step = len(f) * max(len(above), len(below)), polys.width([*above, *below])
    bits = polys.width(f) + len(f) * (step + len(above).bit_length())
    work = cost(len(f) * size * min(max(len(above), len(below)), 20) // 3, bits // 2, step)
    afford("a pool of random size", work, count=size, bits=bits)
    total, lower = [f[-1]], [1]
    for c in f[-2::-1]:
        total, lower = polys.multiply(total, above), polys.multiply(lower, below)
        polys.add_into(total, lower, times=c)
    return total


def chain(stay: Law, go: Law, chance: Fraction) -> Law:
    """Roll `go` and carry on with this chance, else roll `stay` and stop."""
    ratio = (chance.denominator, -chance.numerator)
    return add([stay, repeat(Law(0, up={ratio: 1}), go)])


def between(law: Law, low: int | None, high: int | None) -> Weighted | None:
    """The law given low <= X <= high and the chance of that, or None if it is impossible."""
    if low is not None and law.low is not None and low <= law.low:
        low = None
    if high is not None and law.high is not None and high >= law.high:
        high = None
    if low is None and high is None:
        return law, Fraction(1)
    chance = (1 if high is None else law.at_most(high)) - (
        0 if low is None else law.at_most(low - 1)
    )
    if chance <= 0:
        return None
    first = min(law.first, law.first if high is None else high + 1) if low is None else low
    last = max(law.last, first - 1) if high is None else high

    def terms(start: int, end: int) -> Terms:
        row, denominator = law.terms(start, end)
        inside = Match(low, high)
        return Terms([c * inside(k) for k, c in enumerate(row, start)], denominator)

    up, down = law.up if high is None else NONE, law.down if low is None else NONE
    return Law.of_terms(terms, (first, last), up, down, Fraction(chance)), Fraction(chance)


def matching(law: Law, match: Match) -> Weighted | None:
    """The law given that it matches."""
    return between(law, match.low, match.high) if match.on is None else partition(law, match)[0]


def partition(law: Law, match: Match) -> tuple[Weighted | None, Weighted | None]:
    """The law given that it matches, and given that it does not."""
    if match.on is None and (match.low is None or match.high is None):
        edge = match.span[0]
        other = (edge + 1, None) if match.low is None else (None, edge - 1)
        return between(law, match.low, match.high), between(law, *other)
    low, high = match.span
    outside = [part for part in (between(law, None, low - 1), between(law, high + 1, None)) if part]
    inside: list[Weighted] = []
    if middle := between(law, low, high):
        weights = middle[0].weights()
        for wanted, target in ((1, inside), (0, outside)):
            if own := {k: w for k, w in weights.items() if match(k) == wanted}:
                share = Fraction(sum(own.values()), sum(weights.values()))
                target.append((Law.of_weights(own), middle[1] * share))
    return _joined(inside), _joined(outside)


def _joined(parts: Sequence[Weighted]) -> Weighted | None:
    return (mix(parts), sum((chance for _, chance in parts), Fraction(0))) if parts else None


def clamped_weights(law: Law, low: int, high: int) -> dict[int, int]:
    """The weights of min(max(X, low), high)."""
    start = low if law.low is None else min(max(low, law.low), high)
    end = high if law.high is None else max(min(high, law.high), start)
    row, denominator = law.cumulative(start, end)
    steps = polys.differences([*row[:-1], denominator])[:-1]
    return {k: weight for k, weight in enumerate(steps, start) if weight}


def relabelled(weights: dict[int, int], label: Callable[[int], int]) -> Law:
    out: dict[int, int] = defaultdict(int)
    for value, weight in weights.items():
        out[label(value)] += weight
    return Law.of_weights(out)


def scored(law: Law, worth: Worth) -> Law:
    low, high = worth.span
    return relabelled(clamped_weights(law, low - 1, high + 1), worth)


def absolute(law: Law) -> Law:
    below, above = between(law, None, -1), between(law, 0, None)
    return mix([*([(below[0].mirror, below[1])] if below else []), *([above] if above else [])])


def compare(op: str, left: Law, right: Law) -> Law:
    gap = add([left, right.mirror])
    chance = gap.pmf(0) if op in ("==", "!=") else gap.at_most(0 if op in ("<=", ">") else -1)
    hit = int(op in ("==", "<", "<="))
    return Law.of_weights({hit: chance, 1 - hit: 1 - chance})


def maximum(a: Law, b: Law) -> Law:
    """Cumulative probabilities multiply."""
    if b.high is not None and a.low is not None and b.high <= a.low:
        return a
    if a.high is not None and b.low is not None and a.high <= b.low:
        return b
    up = tails.union([a.up, b.up, tails.termwise([(a.up, 1), (b.up, 1)])])
    down = tails.termwise([(a.down, 1), (b.down, 1)])
    lows = [law.low for law in (a, b) if law.low is not None]
    first = max(lows) if lows else min(a.first, b.first)

    def terms(low: int, high: int) -> Terms:
        (x, over_x), (y, over_y) = a.cumulative(low - 1, high), b.cumulative(low - 1, high)
        afford("taking a maximum", cost(len(x), over_x.bit_length(), over_y.bit_length()))
        both = list(map(mul, x, y))
        return Terms(list(map(sub, both[1:], both)), over_x * over_y)

    return Law.of_terms(terms, (first, max(a.last, b.last, first)), up, down)


def minimum(a: Law, b: Law) -> Law:
    return maximum(a.mirror, b.mirror).mirror


def check_divisor(law: Law) -> None:
    if law.pmf(0):
        raise RuleError("the divisor can be 0; rule that out with .given(...) or maximum(X, 1)")


def arithmetic(op: str, left: Law, right: Law) -> Law:
    """A product, floor quotient or remainder."""
    if op != "*":
        check_divisor(right)
    elif not right.finite or (left.finite and left.last - left.shift < right.last - right.shift):
        left, right = right, left
    if not right.finite:
        raise UnsupportedError(
            "a product of two unbounded rolls has no rational generating function; its mean and "
            "variance are still exact. Cap one side with minimum() or depth="
            if op == "*"
            else "division by an unbounded roll has no rational generating function. "
            "Cap the divisor with minimum() or depth="
        )
    others = right.weights()
    if op == "*" and (len(others) == 1 or not left.finite):
        return mix((scale(left, value), weight) for value, weight in others.items())
    if not left.finite:
        divide = _quotient if op == "//" else _remainder
        return mix((divide(left, value), weight) for value, weight in others.items())
    own, apply, out = left.weights(), OPERATORS[op], defaultdict[int, int](int)
    bits = polys.width(list(own.values())), polys.width(list(others.values()))
    afford("combining every pair of outcomes", cost(3 * len(own) * len(others), *bits))
    if op == "*":
        corners = [a * b for a in (left.shift, left.last) for b in (right.shift, right.last)]
        afford("a roll with outcomes this far apart", count=max(corners) - min(corners))
    for b, other in others.items():
        for a, weight in own.items():
            out[apply(a, b)] += weight * other
    return Law.of_weights(out)


def _quotient(law: Law, m: int) -> Law:
    if m < 0:
        return _quotient(law.mirror, -m)

    def terms(low: int, high: int) -> Terms:
        row, denominator = law.terms(low * m, high * m + m - 1)
        return Terms([sum(row[i : i + m]) for i in range(0, len(row), m)], denominator)

    span = (law.first // m, law.last // m)
    return Law.of_terms(terms, span, tails.sampled(law.up, m), tails.sampled(law.down, m))


def _remainder(law: Law, m: int) -> Law:
    """With tails that are polynomials in z**m, the numerator alone splits by residue."""
    if m < 0:
        return _remainder(law.mirror, -m).mirror
    shift, top = law.shift, product(law.top)
    for tail, step in ((law.up, 1), (law.down, -1)):
        for f, e in tail.items():
            (wide,) = tails.stretched(tails.sampled({f: 1}, m), m)
            cofactor = polys.divide_series(wide, f, len(wide) - len(f) + 1)
            top = polys.multiply(top, product({tuple(cofactor[::step]): e}))
            shift -= (len(cofactor) - 1) * e if step < 0 else 0
    return Law.of_weights({(shift + r) % m: sum(top[r::m]) for r in range(min(m, len(top)))})
