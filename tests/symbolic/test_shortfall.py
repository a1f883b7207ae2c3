"""The mean and the variance of a keep from n dice, against a count of every throw."""

from itertools import product

import pytest
from known import at, m
from sympy import Piecewise, Rational

from symdice import d, parse
from symdice.symbols import n

FACES = [[1, 2], [-1, 0, 1], [1, 2, 3, 4, 5], [3, 4, 5, 6, 7, 8], [-2, 1, 1, 5], [4]]


def by_enumeration(faces, size, amount, highest):
    throws = product(faces, repeat=size)
    totals = [sum(sorted(throw, reverse=highest)[:amount]) for throw in throws]
    mean = Rational(sum(totals), len(totals))
    return mean, Rational(sum(x * x for x in totals), len(totals)) - mean**2


@pytest.mark.parametrize("faces", FACES, ids=str)
@pytest.mark.parametrize("highest", [True, False])
@pytest.mark.parametrize("amount", [0, 1, 2, 3, 4, m], ids=str)
def test_keeps_of_any_number_of_dice(faces, highest, amount):
    pool = n @ d(faces)
    roll = pool.keep_highest(amount) if highest else pool.keep_lowest(amount)
    formulas = roll.mean(), roll.variance()
    for size, kept in product(range(6), [0, 2, 5] if amount is m else [amount]):
        values = tuple(at(formula, n=size, m=kept) for formula in formulas)
        assert values == by_enumeration(faces, size, kept, highest)


@pytest.mark.parametrize("text", ["nd6kh3+d4+2", "(2*n+1)d6kl3", "nd4kh2+nd6kl2", "nd6!!kh1+1"])
def test_a_keep_within_a_roll(text):
    roll = parse(text)
    for size in range(4):
        assert at(roll.variance(), n=size) == roll.subs(n=size).variance()


def test_a_pool_smaller_than_the_keep_needs_no_case():
    assert not parse("nd20kh4").variance().has(Piecewise)


@pytest.mark.parametrize(
    "roll",
    [
        (n @ d(6)).keep_highest(3).assuming(n <= 3),
        (n @ d(6)).keep_highest(2 * n),
        (n @ d(6)).keep_lowest(m).assuming(m > n),
    ],
)
def test_a_keep_of_every_die_is_their_sum(roll):
    assert (roll.mean(), roll.variance()) == (7 * n / 2, 35 * n / 12)
