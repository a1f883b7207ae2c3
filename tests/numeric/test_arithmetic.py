"""Products, maxima and distances of finite rolls, against every pair of their outcomes."""

import operator
from fractions import Fraction
from functools import reduce
from random import Random

import pytest
from strategies.rules import paired

from symdice import d, maximum, minimum


def shares(weights):
    return {x: Fraction(w, sum(weights.values())) for x, w in weights.items()}


def a_die(random):
    low = random.randint(-9, 6)
    faces = random.sample(range(low, low + 8), random.randint(1, 5))
    return {face: random.randint(1, 9) for face in faces}


@pytest.mark.parametrize("seed", range(20))
def test_a_product_of_several_rolls(seed):
    random = Random(seed)
    dice = [a_die(random) for _ in range(random.randint(2, 5))]
    cut = random.randrange(1, len(dice))
    roll = reduce(operator.mul, map(d, dice[:cut])) * reduce(operator.mul, map(d, dice[cut:]))
    expected = shares(reduce(lambda a, b: paired(a, b, operator.mul), dice))
    assert roll.chances() == expected
    low = random.choice(list(expected)) - 40
    assert roll.pmfs(low, low + 80) == [expected.get(k, 0) for k in range(low, low + 81)]


def test_a_product_that_shares_its_parts():
    roll = d([-1, 1, 1])
    for _ in range(8):
        roll *= roll
    assert roll.pmf(1) == (1 + Fraction(1, 3) ** 256) / 2


@pytest.mark.parametrize("seed", range(40))
def test_extremes_and_distances(seed):
    random = Random(seed)
    a, b = a_die(random), a_die(random)
    twice = paired(b, b, operator.add)
    assert maximum(d(a), 2 @ d(b)).chances() == shares(paired(a, twice, max))
    assert minimum(d(a), 2 @ d(b)).chances() == shares(paired(a, twice, min))
    assert abs(d(a) - 2 @ d(b)).chances() == shares(paired(a, twice, lambda x, y: abs(x - y)))
