"""Tests of counts that are read from linear bounds, against a list of every hand."""

from bisect import insort
from collections import Counter
from fractions import Fraction
from itertools import combinations_with_replacement
from math import comb, factorial, prod

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational
from sympy.functions.combinatorial.numbers import stirling

from symdice import Deck, d
from symdice._numeric.joint import regions
from symdice.errors import RuleError

TESTS = [
    lambda a, b, c: a >= 1 and b >= 2 and c <= 1,
    lambda a, b, c: a > 1 or b == 0 or c < 0,
    lambda a, b, c: a + b >= 3 and b - 2 * c != 1,
    lambda a, b, c: max(a, b, c) >= 3,
    lambda a, b, c: abs(a - b) in (1, 3),
    lambda a, b, c: a - c,
    lambda a, b, c: sum(x > 0 for x in (a, b, c)) == 2,
    lambda a, b, c: a * b > c,
    lambda a, b, c: a % 2 == 0,
    lambda a, b, c: True,
    lambda a, b, c: a > 2 and a < 1,
]


def by_hands(weights, size, dealt, worths, test):
    passing = total = 0
    for hand in combinations_with_replacement(range(len(weights)), size):
        shown = Counter(hand).items()
        if dealt:
            ways = prod(comb(weights[face], times) for face, times in shown)
        else:
            ways = factorial(size) * prod(Fraction(weights[x] ** n, factorial(n)) for x, n in shown)
        total += ways
        passing += ways * bool(test(*(sum(row[face] for face in hand) for row in worths)))
    return Rational(passing, total)


@given(
    st.lists(st.integers(1, 4), min_size=1, max_size=5),
    st.integers(0, 6),
    st.booleans(),
    st.lists(st.lists(st.sampled_from([0, 0, 1, 1, 2, -1]), min_size=5, max_size=5), min_size=3),
    st.sampled_from(TESTS),
    st.sampled_from([None, [1], [0, 1, 2], [0, 2, 3]]),
)
@pytest.mark.filterwarnings("ignore::symdice.SymdiceWarning")
def test_bounds_agree_with_every_hand(weights, size, dealt, worths, test, values):
    size, faces, worths = min(size, sum(weights)), dict(enumerate(weights)), worths[:3]
    pool = Deck(faces).deal(size) if dealt else size @ d(faces)
    kinds = {name: {x: row[x] for x in faces} for name, row in zip("abc", worths, strict=True)}
    wanted = {"b": values} if values else {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regions, "steps_to_list", lambda _: 10**12)
        chance = pool.tally(**kinds).probability(test, **wanted)

    def both(a, b, c):
        return (not values or b in values) and test(a, b, c)

    assert chance == by_hands(weights, size, dealt, worths, both)


def test_all_faces_of_a_large_die():
    """There are over 10**15 joint counts."""
    counts = (40 @ d(20)).tally(**{f"face{i}": i for i in range(1, 21)})
    onto = Rational(factorial(20) * stirling(40, 20), 20**40)
    assert counts.probability(lambda **shown: all(x > 0 for x in shown.values())) == onto
    assert counts.probability(lambda **shown: any(x == 0 for x in shown.values())) == 1 - onto


def test_a_card_of_every_rank():
    ranks = {f"rank{i}": i for i in range(13)}
    hand = Deck(list(range(13)) * 4).deal(26).tally(**ranks)
    ways = sum((-1) ** j * comb(13, j) * comb(52 - 4 * j, 26) for j in range(14))
    assert hand.probability(**dict.fromkeys(ranks, range(1, 5))) == Rational(ways, comb(52, 26))


def test_a_function_that_fails_only_on_impossible_counts_is_still_answered():
    counts, table = (12 @ d(6)).tally(a=1, b=2, c=3, e=4), [False, *[True] * 12]

    def checked(a, b, c, e):
        if a > 12:
            raise ValueError
        return a > 0

    expected = 1 - Rational(5, 6) ** 12
    assert counts.probability(checked) == counts.probability(lambda a: table[a]) == expected


def test_an_error_on_counts_that_can_come_up_is_the_functions_own():
    with pytest.raises(ZeroDivisionError):
        (12 @ d(6)).tally(a=1, b=2, c=3, e=4).probability(lambda a: a != 11 or 1 // 0)


def test_a_deal_too_large_is_refused():
    with pytest.raises(RuleError):
        Deck(list(range(5)) * 2).deal(11).tally(a=0, b=1, c=2).probability(a=1)


def test_a_function_that_keeps_notes_sees_only_real_counts():
    counts, seen, table, most = (12 @ d(6)).tally(a=1, b=2, c=3, e=4), [], {}, 0

    def logs(a):
        seen.append(a)
        return a > 0

    def fills(a):
        table["most"] = max(a, table.get("most", 0))
        return a > 0

    def rebinds(a):
        nonlocal most
        most = max(most, a)
        return a > 0

    def sorts(a):
        insort(seen, a)
        return a > 0

    def extends(a, log=seen):
        log += [a]
        return a > 0

    for function in (logs, fills, rebinds, sorts, extends):
        assert counts.probability(function) == 1 - Rational(5, 6) ** 12
    assert {*seen} == {*range(13)} and table == {"most": 12} and most == 12


def test_a_limit_on_a_path_that_no_counts_take_is_no_refusal():
    def test(a, b):
        return (10**9 @ d(6)).pmf(3 * 10**9) > 0 if a > 15 and b > 15 else a > 0

    counts = (20 @ d(6)).tally(a=1, b=2, c=3)
    assert counts.probability(test) == 1 - Rational(5, 6) ** 20
