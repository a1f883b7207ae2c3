"""Formulas in k for rolls that have no symbols, and their tails."""

import pytest
from known import at, bl, evaluate, i
from sympy import Rational

from symdice import d, limits, maximum, parse
from symdice.errors import RuleError, UnsupportedError
from symdice.symbols import k


@pytest.mark.parametrize(
    "source",
    [
        "d(6)",
        "3 @ d(6)",
        "4 @ hit",
        "(4 @ d(6)).drop_lowest(1)",
        "bl",
        "3 @ bl",
        "2 @ d(3).explode()",
        "d(4).penetrate()",
        "maximum(d(2).explode(), d(3).explode())",
        "bl - bl",
        "5 - d(3).explode()",
        "d(2).explode() + d(3).explode()",
        "(3 @ d(3).compound()).keep_highest(2)",
        "d(4).explode() // 3",
        "0 @ bl",
        "mixture([(d(2).explode(), 1), (d(3).explode() + 7, 1), (9, 1)])",
    ],
)
def test_concrete_rolls_in_k(source):
    roll = evaluate(source)
    for name in ("pmf", "at_least", "at_most"):
        formula = getattr(roll, name)(i)
        assert [at(formula, i=x) for x in range(-5, 22)] == [
            getattr(roll, name)(x) for x in range(-5, 22)
        ]
    if roll.at_most(-1):
        with pytest.raises(RuleError, match=r"symbols\.v"):
            roll.pmf(k)
    else:
        assert at(roll.pmf(k), k=0) == roll.pmf(0)


def test_a_denominator_that_does_not_split_points_to_the_recurrence():
    roll = d(12).explode(on=[2, 3, 5, 7, 8, 9, 11, 12])
    with pytest.raises(UnsupportedError, match="recurrence"):
        roll.pmf(k)
    assert roll.recurrence()(k=19) == roll.pmf(19)


@pytest.mark.parametrize(
    "source",
    ["(30 @ d(4)).drop_lowest(10).drop_highest(10)", "d(20).explode(on=range(9, 21), depth=3)"],
)
def test_a_rule_that_cannot_beat_the_polynomial_pieces_is_not_tried(source, ticking_clock):
    roll = evaluate(source)
    with limits(work=20_000):
        formula = roll.pmf(k)
    assert [at(formula, k=x) for x in (10, 25, 33)] == [roll.pmf(x) for x in (10, 25, 33)]


def test_tails():
    assert (3 @ bl).tail() == Rational(5, 3) * Rational(25, 18) * k**2 / 6**k
    roll = maximum(d(2).explode(), d(3).explode())
    assert abs(at(roll.tail(), k=301) / roll.pmf(301) - 1) < Rational(1, 100)
    assert d(6).tail() == 0
    alternating = d({0: 4, 1: 1, 2: 1}).explode([1, 2])  # its ratios are 1/2 and -1/3
    assert abs(at(alternating.tail(), k=101) / alternating.pmf(101) - 1) < Rational(1, 10**9)


@pytest.mark.parametrize("text", ["2d10!!{9,10}kh1", "3d10!!{9,10}kh1", "7d10!!{9,10}kl1"])
def test_one_of_dice_that_compound_on_several_faces(text):
    formula = (roll := parse(text)).pmf(k)
    assert [formula.subs(k, x).doit() for x in range(25)] == roll.pmfs(0, 24)
