"""Random rules, each paired with its outcomes as found by plain enumeration.

The enumeration knows nothing of the engine. It stops an endless roll after a few rounds, so for
those its chances are lower bounds, and what they leave of 1 bounds the error.
"""

import operator
from collections import Counter
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from hypothesis import assume
from hypothesis import strategies as st

from symdice import Distribution, Pool, d, maximum, minimum, mixture

ROUNDS = 9
NEGLIGIBLE = Fraction(1, 10**6)


class Case(NamedTuple):
    roll: Distribution
    chances: dict


def paired(a, b, combine):
    out = Counter()
    for x, p in a.items():
        for y, q in b.items():
            out[combine(x, y)] += p * q
    return out


def mapped(a, function):
    return paired(a, {0: 1}, lambda x, _: function(x))


def mixed(branches):
    out = Counter()
    for table, weight in branches:
        out.update({x: p * weight for x, p in table.items()})
    return out


def merged(a, b):
    return paired(a, b, lambda x, y: tuple(sorted(x + y)))


@st.composite
def dice(draw, endless):
    """A die, and the chance of each tuple of values that it leaves on the table."""
    faces = draw(
        st.integers(2, 4).map(lambda s: list(range(1, s + 1)))
        | st.lists(st.integers(-1, 4), min_size=2, max_size=4)
    )
    roll = d(len(faces)) if faces == list(range(1, len(faces) + 1)) else d(faces)
    table = first = {f: Fraction(c, len(faces)) for f, c in Counter(faces).items()}
    some = st.sets(st.sampled_from(faces), min_size=1, max_size=2)
    if draw(st.integers(0, 3)) == 0:
        on, times = draw(some), draw(st.sampled_from([1, 2, None]))
        assume(times or set(faces) - on)
        roll = roll.reroll(on, times)
        for _ in range(times or 0):
            table = mixed((table if f in on else {f: 1}, p) for f, p in first.items())
        if not times:
            table = {
                f: p / sum(q for g, q in first.items() if g not in on)
                for f, p in first.items()
                if f not in on
            }
    hands, kind = (
        mapped(table, lambda f: (f,)),
        draw(st.sampled_from([None, "explode", "compound", "penetrate"])),
    )
    if kind:
        on, depth = draw(some), draw(st.sampled_from([None, None, 1] if endless else [0, 1, 2]))
        assume(
            depth is not None
            or (sum(table.get(f, 0) for f in on) <= Fraction(1, 2) and min(on) > 0)
        )
        roll, hands = getattr(roll, kind)(on, depth), {} if depth is None else hands
        for _ in range(ROUNDS if depth is None else depth):
            hands = mixed(
                (merged({(f,): 1}, hands) if f in on else {(f,): 1}, p) for f, p in table.items()
            )
        if kind != "explode":
            hands = mapped(
                hands, lambda hand: (sum(hand) - (kind == "penetrate") * (len(hand) - 1),)
            )
    return Case(roll, hands)


def pruned(table, endless):
    return {x: p for x, p in table.items() if not endless or p > NEGLIGIBLE}


@st.composite
def pools(draw, endless):
    if draw(st.booleans()):
        die, sizes = (
            draw(dice(endless)),
            draw(st.sampled_from([[0], [1], [2], [3], [3], [0, 2], [1, 3]])),
        )
        roll = (sizes[0] if len(sizes) == 1 else d(sizes)) @ die.roll
        each = (
            reduce(lambda a, b: pruned(merged(a, b), endless), [die.chances] * size, {(): 1})
            for size in sizes
        )
        hands = mixed((table, Fraction(1, len(sizes))) for table in each)
    else:
        members = draw(st.lists(dice(endless), min_size=2, max_size=3))
        roll = Pool([m.roll for m in members])
        hands = reduce(lambda a, b: pruned(merged(a, b), endless), [m.chances for m in members])
    for _ in range(draw(st.sampled_from([0, 1, 1, 2]))):
        verb, m = (
            draw(st.sampled_from(["keep_highest", "keep_lowest", "drop_highest", "drop_lowest"])),
            draw(st.integers(0, 3)),
        )
        roll = getattr(roll, verb)(m)
        part = slice(m) if "keep" in verb else slice(m, None)
        hands = mapped(
            hands, lambda h, part=part, verb=verb: tuple(sorted(h, reverse="high" in verb)[part])
        )
    style, edge = draw(st.integers(0, 4)), draw(st.integers(1, 4))
    if style == 0:
        return Case(
            roll.count(at_least=edge), mapped(hands, lambda hand: sum(f >= edge for f in hand))
        )
    if style == 1:
        worth = {edge: 2, edge + 1: 1, 0: -1}
        return Case(
            roll.score(worth), mapped(hands, lambda hand: sum(worth.get(f, 0) for f in hand))
        )
    return Case(roll, mapped(hands, sum))


BINARY = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (maximum, max),
    (minimum, min),
    (operator.ge, operator.ge),
    (operator.lt, operator.lt),
    (Distribution.eq, operator.eq),
]


@st.composite
def rolls(draw, endless=False, depth=2):
    kind = draw(st.integers(0, 11)) if depth else 0
    if kind < 3:
        case = draw(
            pools(endless) | dice(endless).map(lambda c: Case(c.roll, mapped(c.chances, sum)))
        )
        return Case(case.roll, pruned(case.chances, endless))
    a = draw(rolls(endless, depth - 1))
    if kind < 7:
        b, (build, combine) = draw(rolls(endless, depth - 1)), draw(st.sampled_from(BINARY))
        return Case(
            build(a.roll, b.roll), paired(a.chances, b.chances, lambda x, y: int(combine(x, y)))
        )
    if kind == 7:
        op, by = (
            draw(st.sampled_from([operator.floordiv, operator.mod])),
            draw(st.sampled_from([[2], [3], [-2], [2, -3]])),
        )
        return Case(
            op(a.roll, d(by)), paired(a.chances, dict.fromkeys(by, Fraction(1, len(by))), op)
        )
    if kind == 8:
        return Case(abs(a.roll - 2), mapped(a.chances, lambda x: abs(x - 2)))
    if kind == 9:
        b = draw(rolls(endless, depth - 1))
        return Case(
            mixture([(a.roll, 1), (b.roll, 2)]),
            mixed([(a.chances, Fraction(1, 3)), (b.chances, Fraction(2, 3))]),
        )
    if kind == 10:
        high = draw(st.booleans())
        hands = paired(
            paired(a.chances, a.chances, lambda x, y: (x, y)),
            {1: Fraction(1, 2), 3: Fraction(1, 2)},
            lambda xy, w: sum(sorted((*xy, w), reverse=high)[:2]),
        )
        pool = Pool([a.roll.total(), a.roll.total(), d([1, 3])])
        return Case(pool.keep_highest(2) if high else pool.keep_lowest(2), hands)
    return Case(
        d([0, 1, 2]) @ a.roll,
        mixed(
            [
                ({0: 1}, Fraction(1, 3)),
                (a.chances, Fraction(1, 3)),
                (paired(a.chances, a.chances, operator.add), Fraction(1, 3)),
            ]
        ),
    )
