"""Short lists of weights, and the parts that rolls share, on both sides of their bounds."""

import operator
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from symdice import P, d, limits
from symdice.errors import LimitError

weights = st.dictionaries(st.integers(-9, 9), st.integers(1, 5), min_size=1, max_size=5)
COMPARISONS = {
    "__lt__": operator.lt,
    "__le__": operator.le,
    "__gt__": operator.gt,
    "__ge__": operator.ge,
    "eq": operator.eq,
    "ne": operator.ne,
}


def convolved(faces, count):
    total = {0: 1}
    for _ in range(count):
        pairs, total = product(total.items(), faces.items()), Counter()
        for (x, a), (y, b) in pairs:
            total[x + y] += a * b
    return total


def share(table, test):
    return Fraction(sum(w for x, w in table.items() if test(x)), sum(table.values()))


@given(weights, weights, st.integers(0, 3), st.integers(0, 3), st.integers(-40, 40))
def test_comparisons_match_every_pair(first, second, m, n, bonus):
    a, b = convolved(first, m), convolved(second, n)
    pairs = {(x + bonus, y): a[x] * b[y] for x in a for y in b}
    left, right = m @ d(first) + bonus, n @ d(second)
    for method, holds in [*COMPARISONS.items()] * 2:  # the second time, both laws are at hand
        event, chance = getattr(left, method)(right), share(pairs, lambda x, f=holds: f(*x))
        assert (P(event), event.pmf(0)) == (chance, 1 - chance)


@pytest.mark.parametrize(("count", "sides"), [(20, 20), (21, 21), (66, 6), (67, 6), (2, 101)])
def test_chances_are_the_same_whether_or_not_the_list_is_short(count, sides):
    table, roll = convolved(dict.fromkeys(range(1, sides + 1), 1), count), count @ d(sides)
    for k in (count - 1, count, count * sides // 2, count * sides, count * sides + 1):
        assert roll.at_most(k) == share(table, k.__ge__)
        assert P(roll.eq(k)) == roll.pmf(k) == share(table, k.__eq__)


def test_the_moments_of_a_law_that_is_at_hand_are_those_of_its_parts():
    def roll():
        return 2 @ d(4).explode() - d([1, 1, 5]).explode(on=1) + 3

    asked = roll()
    asked.pmf(0)
    assert (asked.mean(), asked.variance()) == (roll().mean(), roll().variance())
    assert asked.mean() == Fraction(20, 3) - 7 + 3


def test_a_lowered_limit_holds_for_dice_that_were_used_before():
    assert len((10 @ d(20)).chances()) == 191
    with limits(outcomes=10), pytest.raises(LimitError, match="outcomes"):
        (10 @ d(20)).chances()
