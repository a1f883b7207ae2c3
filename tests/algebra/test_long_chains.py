"""Chains and games of many components, against the first-step equations solved by SymPy."""

from fractions import Fraction
from math import comb
from random import Random

import pytest
from sympy import Matrix, Rational, eye

from symdice._algebra.markov import absorption
from symdice._algebra.markov.chains import Chain, Transition
from symdice._algebra.markov.conditioning import killed
from symdice._algebra.markov.decisions import optimal_policy


def blocks(random, width, count, options):
    """Blocks of like states, each of which steps within its block or onwards. Three ends follow.

    Some states of a wide block share one long step.
    """
    size, actions = width * count, []
    jumps = [
        [{width: 1, **{random.randrange(width + 3): random.randint(1, 9) for _ in range(3)}}]
        + [{random.randrange(width): 2, width + 1: i} for i in range(1, options)]
        for _ in range(width)
    ]
    for base in range(0, size, width):
        anywhere = step_of(dict.fromkeys(range(base, base + width + 1), 1))
        for each in jumps:
            steps = [step_of({base + by: w for by, w in jump.items()}) for jump in each]
            actions.append(steps + [anywhere] * (width > 16))
    return [*actions, [], [], []]


def step_of(weights):
    return Transition(tuple(weights), tuple(weights.values()), sum(weights.values()))


def to_come(steps, brings):
    """The solution of x = brings + Px, where an end has no step."""
    chances = Matrix.zeros(len(steps))
    for state, step in enumerate(steps):
        for target, weight in step.pairs() if step else ():
            chances[state, target] = Rational(weight, step.total)
    system = (eye(len(steps)) - chances).to_DM().to_field()
    return list(system.lu_solve(Matrix(brings).to_DM().to_field()).to_Matrix())


def mean_over(step, values):
    return sum(Rational(weight, step.total) * values[target] for target, weight in step.pairs())


@pytest.mark.parametrize("batch_bits", [1, 40, 600])
@pytest.mark.parametrize(("width", "count"), [(1, 40), (2, 20), (7, 6), (31, 2)])
@pytest.mark.parametrize("is_killed", [False, True])
def test_moments(width, count, batch_bits, is_killed, monkeypatch):
    monkeypatch.setattr(absorption, "_BATCH_BITS", batch_bits)
    random = Random(width)
    steps = [each[0] if each else None for each in blocks(random, width, count, 1)]
    states, rewards = range(len(steps)), [random.randint(-2, 3) for _ in steps]
    chain = Chain(steps, start := step_of({0: 1, 3: 2, len(steps) - 1: 1}))
    lost = len(steps) - 2 if is_killed else None
    moments = [to_come(steps, [int(not steps[s] and s != lost) for s in states])]
    for r in (1, 2, 3):
        gains = [
            sum(comb(r, j) * rewards[s] ** (r - j) * moments[j][s] for j in range(r))
            for s in states
        ]
        moments.append(to_come(steps, [mean_over(step, gains) if step else 0 for step in steps]))
    expected = [mean_over(start, values) for values in moments]
    if is_killed:
        chain = killed(chain, {s for s in states if moments[0][s]})
    ours = absorption.reward_moments(chain, rewards, 3)
    assert [Rational(x, ours[0]) for x in ours] == [x / expected[0] for x in expected]


@pytest.mark.parametrize(("width", "count"), [(1, 60), (2, 30), (7, 8), (30, 2), (31, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_no_action_betters_the_policy(width, count, seed):
    random = Random(seed)
    actions, size = blocks(random, width, count, 3), width * count
    scores = {size + i: Fraction(random.randint(-9, 9), 1 + i) for i in range(3)}
    costs = [Fraction(random.randint(0, seed), 7) for _ in actions]
    opponent = {state for state in range(size) if seed and state % 3 == 1}
    policy = optimal_policy(actions, scores, costs, opponent)
    steps = [each[policy[state]] if each else None for state, each in enumerate(actions)]
    values = to_come(steps, [scores.get(s, -costs[s]) for s in range(len(steps))])
    for state in range(size):
        means = [mean_over(step, values) for step in actions[state]]
        assert means[policy[state]] == (min if state in opponent else max)(means)
