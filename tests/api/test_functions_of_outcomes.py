"""`then` and `given` on finite rolls, whose tables are held in columns, against enumeration."""

import pickle
from collections import Counter
from fractions import Fraction
from itertools import product
from math import prod

import pytest
from sympy import Integer, Rational

from symdice import Process, d, together
from symdice._api.construction.handles import rule_of
from symdice._rules.dag import walk
from symdice._rules.outcomes import in_table_order
from symdice._rules.syntax.nodes import Const, Then
from symdice.errors import RuleError
from symdice.symbols import n, p

DICE = [{1: 1, 2: 3, 5: 2}, dict.fromkeys(range(1, 21), 1), {-2: 5, 0: 1, 3: 1, 7: 2}]
FUNCTIONS = [
    lambda a, b, c: 7,
    lambda a, b, c: a + c > b,
    lambda a, b, c: a * 10**12 + b * 100 + c,
    lambda a, b, c: "low" if b < 10 else "high" if a > c else b,
    lambda a, b, c: (max(a, c), b % 3),
    lambda a, b, c: ((a, "x"), c) if b > 15 else (),
    lambda a, b, c: Integer(a) if b > 18 else c,
]


def enumerated(dice, follow):
    """`follow` gives a table of weights for each tuple."""
    chances = Counter()
    for throw in product(*(die.items() for die in dice)):
        chance = prod(
            Fraction(w, sum(die.values())) for (_, w), die in zip(throw, dice, strict=True)
        )
        after = follow(*(face for face, _ in throw))
        for outcome, weight in after.items():
            chances[outcome] += chance * weight / sum(after.values())
    return chances


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_function_of_tuples(function):
    roll = together(*map(d, DICE)).then(function)
    expected = enumerated(DICE, lambda *faces: {function(*faces): 1})
    assert roll.chances() == expected
    if rule_of(roll).non_integer is None:
        assert roll.moment(2) == sum(chance * x**2 for x, chance in expected.items())
    copy = pickle.loads(pickle.dumps(roll))
    assert copy == roll and hash(copy) == hash(roll)
    assert list(copy.chances().items()) == list(roll.chances().items())


def test_rolls_with_bonuses_and_plain_numbers_follow_together():
    def follow(a, b, c):
        return c if b < 5 else d(a) + c if b < 12 else b + d(4) if b < 20 else d(4)

    def table(a, b, c):
        sides, bonus = (1, c - 1) if b < 5 else (a, c) if b < 12 else (4, b * (b < 20))
        return dict.fromkeys(range(bonus + 1, bonus + sides + 1), 1)

    assert together(*map(d, DICE)).then(follow).chances() == enumerated(DICE, table)


def test_an_unbounded_roll_with_a_bonus_follows():
    die = d(3).explode()
    roll = d(6).then(lambda x: die - x if x > 2 else x)
    expected = [
        (sum(die.pmf(k + x) for x in range(3, 7)) + int(k in (1, 2))) / 6 for k in range(-6, 9)
    ]
    assert roll.pmfs(-6, 8) == expected


def test_tuples_with_names_and_symbolic_weights():
    roll = together(d(["b", "a"]), d({1: p, 2: 1 - p})).then(lambda name, x: name * x)
    assert list(roll.chances()) == ["b", "bb", "a", "aa"] and roll.pmf("a") == p / 2
    assert roll.subs(p=1).chances() == {"b": Rational(1, 2), "a": Rational(1, 2)}


def test_results_that_are_read_alike_are_one_branch():
    results = [1, True, "1", Integer(1), 1.0, Fraction(1)]
    assert d(6).then(lambda x: results[x - 1]) == d(6).then(lambda x: 1)
    assert d(2).then(lambda x: n if x == 1 else 3).subs(n=3) == d(2).then(lambda x: 3)
    assert d(2).then(lambda x: (x == 1, "7")).chances().keys() == {(0, 7), (1, 7)}


def test_tables_differ_by_where_each_branch_stands():
    def table(*sides):
        return d(3).then(lambda x: (2 @ d(sides[x - 1])).keep_highest(1))

    assert table(4, 4, 6) == table(4, 4, 6) != table(4, 6, 6)
    assert d([1, 2]).then(lambda x: x > 1) != d([1, 2]).then(lambda x: x > 0)


def test_a_relabelling_has_its_constants_as_parts():
    rule = rule_of(d(4).then(lambda x: x // 2))
    assert [x.value for x in walk(rule) if isinstance(x, Const)] == [0, 1, 2]
    assert rule == Then(rule.source, [(x, Const(x // 2)) for x in range(1, 5)])
    assert rule.size == 1 + rule.source.size + 4


@pytest.mark.parametrize("bad", [0.5, None, [1], (1, None), {}])
def test_a_bad_result_is_named_by_its_argument(bad):
    with pytest.raises(RuleError, match="what follows 700"):
        d(900).then(lambda x: bad if x == 700 else 1)


@pytest.mark.parametrize("error", [ValueError, StopIteration])
def test_an_error_in_a_batch_is_passed_on_with_its_argument(error):
    def follow(a, b):
        if (a, b) == (25, 3):
            raise error
        return a

    for verb in (lambda roll: roll.then(follow), lambda roll: roll.given(when=follow)):
        with pytest.raises(error) as raised:
            verb(together(d(30), d(30)))
        assert raised.value.__notes__ == ["symdice called this function on (25, 3)"]


def test_a_test_of_tuples():
    roll = together(*map(d, DICE)).given(when=lambda a, b, c: (a + b + c) % 4)
    passing = {x: chance for x, chance in enumerated(DICE, lambda *x: {x: 1}).items() if sum(x) % 4}
    assert roll.chances() == {x: chance / sum(passing.values()) for x, chance in passing.items()}


def test_the_order_of_a_table_of_tuples():
    outcomes = [(2, "z"), ("y", 1), (2, 3), ((1,), 0), ("z",), (), (2, "y")]
    assert in_table_order(outcomes) == [(), (2, 3), (2, "z"), (2, "y"), ("z",), ("y", 1), ((1,), 0)]


def test_a_stop_iteration_in_the_test_of_an_ending_is_not_the_end_of_the_endings():
    game = Process(0, lambda _: d(6), lambda face: face > 0)
    with pytest.raises(StopIteration):
        game.given(lambda last: next(x for x in (1, 2, 3, 5, 6) if x == last) % 2)


def test_a_result_has_at_most_a_hundred_digits():
    assert d(2).then(lambda x: 10**99 * x).mean() == 15 * 10**98
    with pytest.raises(RuleError, match="100 digits"):
        d(2).then(lambda x: 10**101 if x == 2 else 1)
