"""The primitives poll as they work, and refuse at once what is too large for a single call."""

from fractions import Fraction
from operator import add
from random import Random

import pytest
from sympy import ZZ, S, ring

from symdice import limits
from symdice._algebra.domains import checked_power
from symdice._algebra.expressions.evaluation import value_at
from symdice._algebra.expressions.sums import Sum, unrolled
from symdice._algebra.integers import long_product
from symdice._algebra.markov.absorption import final_states, generating_function, reward_moments
from symdice._algebra.markov.chains import Chain, Transition
from symdice._algebra.markov.decisions import optimal_policy
from symdice._algebra.measure import Measure
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.expansion import multiplied_out
from symdice._algebra.polynomials.factoring import factor_positive, irreducible_factors
from symdice._algebra.polynomials.partial_fractions import partial_fractions
from symdice._algebra.rationals import reduced_rationals
from symdice._algebra.series.power_products import product
from symdice._algebra.series.truncated import TruncatedSeries
from symdice._limits.deadline import OutOfTime, request
from symdice.errors import LimitError
from symdice.symbols import k, n, p

LONG = 3**30_000
WIDE = ring("x, y", ZZ)[0]({(i, i % 7): 1 for i in range(10_000)})


def walk(size):
    """A random walk on a path, which ends at its far end."""
    steps = [Transition((max(i - 1, 0), i + 1), (1, 2), 3) for i in range(size)]
    return Chain([*steps, None], Transition((0,), (1,), 1))


def uniform(size, weight=1):
    return Measure(dict.fromkeys(range(size), weight), size * weight)


def random_integers(count, bits):
    random = Random(count)
    return [random.getrandbits(bits) + 1 for _ in range(count)]


LONG_LOOPS = {
    "a long product": lambda: long_product(1 << 2**25, (1 << 2**25) - 1),
    "scaling": lambda: dense.scaled([LONG] * 200, LONG),
    "dividing": lambda: dense.divided([LONG] * 200, LONG),
    "adding": lambda: dense.add_into([], [1] * 200_000),
    "content": lambda: dense.content([LONG] * 200),
    "termwise": lambda: dense.termwise_product([LONG] * 200, [LONG] * 200),
    "a sparse product": lambda: dense.multiply([1, 2, 3], [1, 2] * 30_000),
    "a series quotient": lambda: dense.divide_series([1], [1, 1], 100_000),
    "interpolation": lambda: dense.interpolate(range(200), 0),
    "a recurrence": lambda: product({(1, *[0] * 14, 1): 2000}),
    "partial fractions": lambda: partial_fractions([1], {(2, -1): 200}, {(1, -3): 2}),
    "lowest terms": lambda: reduced_rationals(range(200), 2 * LONG),
    "a truncated series": lambda: TruncatedSeries([Fraction(1, 3)] * 50).geometric(),
    "a map": lambda: uniform(100_000).map(abs),
    "a filter": lambda: uniform(100_000).where(bool),
    "one long row of a product": lambda: uniform(100_000).product(uniform(1), add),
    "a product of long weights": lambda: uniform(200, LONG).product(uniform(1, LONG), add),
    "a sum of measures": lambda: uniform(100_000) + uniform(2),
    "positions": lambda: walk(10).after(200),
    "final states": lambda: final_states(walk(5000)),
    "moments": lambda: reward_moments(walk(3), [1] * 4, 30),
    "a generating function": lambda: generating_function(walk(50), [1] * 51),
    "a policy": lambda: optimal_policy(
        [[step] if step else [] for step in walk(1000).steps], {1000: Fraction(1)}, Fraction(1)
    ),
    "the value of a sum": lambda: value_at(Sum(1 / k, (k, 1, n)), {n: S(200)}),
    "writing a sum out": lambda: unrolled(Sum(p**k, (k, 1, 200))),
}


@pytest.mark.parametrize("name", LONG_LOOPS)
def test_a_long_loop_polls(name, ticking_clock):
    with limits(work=100), pytest.raises(OutOfTime):
        request(LONG_LOOPS[name])()


TOO_LARGE = {
    "scaling": ("memory", lambda: dense.scaled([1] * 100_000, LONG)),
    "a long product": ("digits", lambda: dense.multiply([LONG**8] * 2, [LONG**8, 1])),
    "a power of an integer": ("digits", lambda: checked_power(3, 10**9, "a test")),
    "a total": ("digits", lambda: uniform(2, LONG**8) * uniform(2, LONG**8)),
    "pairs of outcomes": ("work", lambda: uniform(50_000) * uniform(50_000)),
    "a power of a polynomial": ("work", lambda: checked_power(WIDE, 2, "a test")),
    "a product of long polynomial weights": ("work", lambda: uniform(1, WIDE) * uniform(1, WIDE)),
    "expanding": ("work", lambda: multiplied_out((n + k + p) ** 1000)),
    "factoring": ("work", lambda: irreducible_factors(tuple(random_integers(1000, 20)))),
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_size_alone_refuses(name):
    """Outside a request there is no deadline, so the refusal cannot come from the clock."""
    limit, work = TOO_LARGE[name]
    with pytest.raises(LimitError, match=f"'{limit}'"):
        work()


def test_a_growing_quotient_stops_at_the_limit_on_memory():
    with limits(memory=5), pytest.raises(LimitError, match="'memory'"):
        dense.divide_series([1], [1, -7], 1_000_000)


def test_a_large_polynomial_is_left_unfactored_by_its_size():
    assert factor_positive(n**32 - 1).is_Mul
    with limits(work=10**9):
        assert factor_positive(n**33 - 1) == n**33 - 1


def test_the_clock_does_not_decide_whether_subs_adds_a_sum_up(ticking_clock):
    total = Sum(1 / k, (k, 1, n))
    with limits(work=100):
        assert total.subs(n, 10**7) == Sum(1 / k, (k, 1, 10**7))
        with pytest.raises(OutOfTime):
            total.subs(n, 201)
