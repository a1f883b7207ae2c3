"""A Markov chain, given that it ends in one of some states.

Let h(s) be the chance of that from the state s. The conditioned runs are again a Markov chain,
Doob's h-transform, whose step from s to t has the chance p(s, t) h(t) / h(s) (Levin and Peres,
Markov Chains and Mixing Times, section 17.6). That is the chain to show. But its weights are long,
and with symbols h(s) may be 0, so it is not the one to solve.

Along a run the factors h cancel, and leave the run's own chance over h(start). So what is solved is
the *killed* chain, which keeps the weights as they are and loses each run that can no longer meet
the condition. Its answers are then divided by the chance that is left.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from symdice._algebra.batches import polled
from symdice._algebra.domains import checked_product, least_common_multiple, operand_bits
from symdice._algebra.markov.chains import WHAT, Chain, Transition
from symdice._algebra.markov.lumping import lumped
from symdice._algebra.markov.systems import equations, linear_system
from symdice._algebra.measure import Measure, in_lowest_terms
from symdice._limits.deadline import poll, tracked
from symdice._limits.sizes import require_room


def killed(chain: Chain, viable: Collection[int]) -> Chain:
    """The chain without its steps into any but the `viable` states, which lead to a wanted end.

    The other states keep their numbers, as ends that cannot be reached.

    >>> chain = Chain([Transition((0, 1, 2), (2, 1, 3), 6), None, None], Transition((0,), (1,), 1))
    >>> killed(chain, {0, 1}).step(0)
    Transition(targets=(0, 1), weights=(2, 1), total=6)
    """

    def kept(step: Transition) -> Transition:
        poll(WHAT)
        return Transition.of(Measure({t: w for t, w in step.pairs() if t in viable}, step.total))

    steps = [kept(step) if step and s in viable else None for s, step in enumerate(chain.steps)]
    return Chain(steps, kept(chain.start), is_killed=True)


def chances_of_ending(chain: Chain) -> Measure[int]:
    """The function h of a killed chain, as weights over one total, at each state within reach.

    It is 1 at an end, and elsewhere the mean of h over the next step. Those equations are solved
    on the merged chain, one component at a time, from the ends backwards.

    >>> chain = Chain([Transition((0, 1, 2), (2, 1, 3), 6), None, None], Transition((0,), (1,), 1))
    >>> chances_of_ending(killed(chain, {0, 1})).chances()
    {0: 1/4, 1: 1}
    """
    small, block_of = lumped(chain)
    one = chain.start.total**0
    solved = {block: Measure({block: one}, one) for block, s in enumerate(small.steps) if not s}
    for level in tracked(small.levels[::-1], WHAT):
        for component in level:
            solved.update(dict.fromkeys(component, _solved_within(small, component, solved)))
    weights, total = _over_one_total(solved.keys(), solved)
    return Measure({state: weights[block_of[state]] for state in sorted(chain.reachable)}, total)


def _solved_within(
    chain: Chain, component: Sequence[int], solved: Mapping[int, Measure[int]]
) -> Measure[int]:
    """The h of a component, from that of the states that it leads to."""
    steps, inside = list(map(chain.step, component)), set(component)
    beyond, total = _over_one_total({t for step in steps for t in step.targets} - inside, solved)
    right = [
        sum([weight * beyond[t] for t, weight in step.pairs() if t in beyond], total * 0)
        for step in polled(steps, WHAT, operand_bits(total))
    ]
    system = linear_system(equations(component, steps, transposed=False))
    total = checked_product(total, system.determinant, WHAT)
    return in_lowest_terms(Measure(dict(zip(component, system.solve(right), strict=True)), total))


def _over_one_total(
    states: Collection[int], solved: Mapping[int, Measure[int]]
) -> tuple[dict[int, Any], Any]:
    """The h of these states as numerators, and their common denominator."""
    total = least_common_multiple(solved[state].total for state in states)
    if isinstance(total, int):
        require_room(WHAT, len(states), total.bit_length())
    each = polled(states, WHAT, operand_bits(total))
    return {s: solved[s].weights[s] * (total // solved[s].total) for s in each}, total


def reweighted(position: Measure[int], h: Measure[int]) -> Measure[int]:
    """Where the conditioned chain is, from where the killed one is at the same time."""
    pairs = polled(position.weights.items(), WHAT, operand_bits(h.total))
    weights = {state: weight * h.weights[state] for state, weight in pairs}
    return Measure(weights, position.total).conditioned()


def positions(chain: Chain) -> Iterator[Measure[int]]:
    """Where a chain is after 0, 1, 2, ... steps; if it is killed, then given that it is not."""
    own = chain.positions(with_ends=True)
    if not chain.is_killed:
        return own
    h = chances_of_ending(chain)
    return (reweighted(position, h) for position in own)


def h_transform(chain: Chain, h: Measure[int]) -> Chain:
    """The conditioned chain, from the killed one. Its states are those of `h`, numbered afresh.

    Rolling a d6 until a 6, given that no odd face comes first, stops with the chance 2/3:

    >>> chain = Chain([Transition((0, 1, 2), (2, 1, 3), 6), None, None], Transition((0,), (1,), 1))
    >>> to_six = killed(chain, {0, 1})
    >>> h_transform(to_six, chances_of_ending(to_six)).steps
    [Transition(targets=(0, 1), weights=(1, 2), total=3), None]
    """
    numbers = {state: number for number, state in enumerate(h.weights)}

    def transformed(step: Transition) -> Transition:
        return Transition.of(
            in_lowest_terms(reweighted(step.measure(), h).map(numbers.__getitem__))
        )

    steps = [transformed(step) if (step := chain.steps[state]) else None for state in numbers]
    return Chain(steps, transformed(chain.start))
