"""Chains and games of many components, against the first-step equations solved by SymPy."""

from collections import Counter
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


def downhill(random, size, most_weight):
    """A step to later states, some perhaps more than once, for each state but the last three."""

    def step(state):
        targets = random.choices(range(state + 1, min(state + 6, size)), k=random.randint(1, 5))
        weights = [random.randint(1, most_weight) for _ in targets]
        return Transition(tuple(targets), tuple(weights), sum(weights))

    return [*map(step, range(size - 3)), None, None, None]


def merged(step):
    weights = Counter()
    for target, weight in step.pairs():
        weights[target] += weight
    return step_of(weights)


@pytest.mark.parametrize("short_bits", [0, 30, 20_000])
@pytest.mark.parametrize("most_weight", [1, 5])
@pytest.mark.parametrize("starts", [(0,), (7,), range(30)])
def test_a_chain_with_no_cycle(starts, most_weight, short_bits, monkeypatch):
    monkeypatch.setattr(absorption, "_SHORT_BITS", short_bits)
    monkeypatch.setattr(absorption, "_BATCH_BITS", 20)
    steps = [step and merged(step) for step in downhill(Random(most_weight), 30, most_weight)]
    chain = Chain(steps, start := step_of(dict.fromkeys(starts, 1)))
    depths = dict.fromkeys(starts, 0)
    for state in range(27):
        for target in steps[state].targets if state in depths else ():
            depths[target] = max(depths.get(target, 0), depths[state] + 1)
    levels = {state: i for i, level in enumerate(chain.levels) for (state,) in level}
    assert not chain.cycles and levels == {s: depth for s, depth in depths.items() if steps[s]}
    chances = absorption.final_states(chain).chances()
    for end in (27, 28, 29):
        expected = to_come(steps, [int(state == end) for state in range(30)])
        assert chances[end] == mean_over(start, expected)


@pytest.mark.parametrize("seed", range(20))
def test_a_step_of_a_game_may_repeat_its_targets(seed):
    random = Random(seed)
    columns = [downhill(random, 15, 1 + seed % 3) for _ in range(3)]
    actions = [list(filter(None, steps)) for steps in zip(*columns, strict=True)]
    for state in random.sample(range(1, 12), seed % 4):
        actions[state].append(Transition((state - 1, 14, state - 1), (1, 1, 1), 3))
    rest = {12: Fraction(1), 13: Fraction(1), 14: Fraction(seed % 3)}, Fraction(seed % 2, 9)
    expected = optimal_policy([[*map(merged, steps)] for steps in actions], *rest)
    assert optimal_policy(actions, *rest) == expected
