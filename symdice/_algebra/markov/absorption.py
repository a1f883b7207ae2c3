"""Where an absorbing Markov chain ends, and the rewards that it collects on the way.

Let x[s] be the mean number of visits to the state s, divided by the total of its step. Then
total[t] * x[t] is what flows into t: its chance at the start, plus weight(s, t) * x[s] for each s
(Kemeny and Snell, Finite Markov Chains, chapter 3). These equations are solved in one pass over
the chain's `levels`. That takes a division for a state on no cycle, and a linear system for a
component with cycles. A flow is dropped once it is passed on, so memory goes with the width of the
chain and not with its size.

For the moments of a total reward there is a flow for each moment r, in which a run counts with the
r-th power of what it has collected so far. What entering a state adds to that follows from the
lower moments by the binomial theorem. So the moments are solved one after another, each by the
same equations.

No fraction is reduced on the way. Each level has a scale that all of its divisors go into, and a
flow is a numerator over the product of the scales so far. Short scales are multiplied in several
levels ahead, which leaves one exact division for each state and one product for each arrow.

Every run must end, unless the chain is killed and loses it first.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from math import comb
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from sympy import ZZ, Dummy
from sympy.polys.rings import PolyElement, PolyRing

from symdice._algebra.batches import polled
from symdice._algebra.domains import (
    checked_power,
    checked_product,
    guard_product,
    least_common_multiple,
    operand_bits,
)
from symdice._algebra.markov import systems
from symdice._algebra.markov.chains import WHAT, Chain, Transition
from symdice._algebra.markov.numerators import Numerators
from symdice._algebra.markov.systems import LinearSystem
from symdice._algebra.measure import Measure
from symdice._limits.deadline import poll, tracked
from symdice._limits.sizes import require_room

Z = Dummy("z")
"""The variable of generating functions."""
_SHORT_BITS = 20_000
_BATCH_BITS = 600
_BATCH_COMPONENTS = 2000
"""A batch of levels ends once its scale is that long, or it has this many components."""
_COLLECTED = -1
"""A state outside the chain, which holds a moment of the runs so far."""
_systems: WeakKeyDictionary[Chain, dict[int, LinearSystem]] = WeakKeyDictionary()


def final_states(chain: Chain) -> Measure[int]:
    """The distribution of the state in which the chain ends.

    The gambler's ruin, from 1 towards 3, where a step goes up with the chance 1/3:

    >>> steps = [None, Transition((0, 2), (2, 1), 3), Transition((1, 3), (2, 1), 3), None]
    >>> final_states(Chain(steps, Transition((1,), (1,), 1))).chances()
    {0: 6/7, 3: 1/7}
    """
    (inflows,) = _ForwardPass(chain).inflows
    weights = {state: flow for state, flow in sorted(inflows.take_all().items()) if flow}
    return Measure(weights, inflows.denominator)


def reward_moments(chain: Chain, rewards: Sequence[int], order: int) -> list[Any]:
    """The moments 0 to `order` of the total reward of the states that the steps enter.

    They are numerators over a common denominator, which is therefore the first of them. The number
    of trials up to a success, at the chance 1/2, has the moments 1, 2 and 6:

    >>> trials = Chain([Transition((0, 1), (1, 1), 2), None], Transition((0,), (1,), 1))
    >>> reward_moments(trials, [1, 1], 2)
    [1, 2, 6]

    Those of a killed chain are for the runs that end.
    """
    moments = _RewardPass(chain, rewards, order).moments
    return [moment[_COLLECTED] for moment in moments]


def has_quick_cycles(chain: Chain) -> bool:
    """Whether the chain's cycles are solved as quickly as states to merge could be looked for."""
    is_numeric = isinstance(chain.start.total, int)
    return is_numeric and all(map(systems.is_quick, polled(visit_systems(chain).values(), WHAT)))


def has_quick_moments(chain: Chain) -> bool:
    """Whether `reward_moments` is one pass over short integers, as quick as a search to merge."""
    if not has_quick_cycles(chain):
        return False
    totals = {step.total for step in chain.steps if step}
    return len(chain.levels) * (max(totals, default=1) - 1).bit_length() <= _SHORT_BITS


class GeneratingFunction(NamedTuple):
    """A constant times numerator / (z**lowest * the product of the divisors' powers).

    The polynomials are in one ring, whose last variable is z.
    """

    numerator: PolyElement
    lowest: int
    divisors: Mapping[PolyElement, int]


def generating_function(chain: Chain, rewards: Sequence[int]) -> GeneratingFunction:
    """The probability generating function of the total reward of the states that the steps enter.

    It is the chance of ending, if each step into a state with the reward f is also weighted by
    z**f. All the ends are merged into one, so that their flows are added as they come.
    """
    weight_ring = getattr(chain.start.total, "ring", None)
    ring = PolyRing((*(weight_ring.symbols if weight_ring else ()), Z), ZZ)
    z, only_end = ring.gens[-1], len(chain.steps)

    def in_ring(weight: Any) -> PolyElement:
        poll(WHAT)
        return weight.set_ring(ring) if weight_ring else ring(weight)

    def marked(step: Transition, gains: Sequence[int]) -> Transition:
        """The step with z**gain on each weight, and no negative power of z."""
        least, weights = min(0, *gains), dict[int, Any]()
        for (target, weight), gain in zip(step.pairs(), gains, strict=True):
            state = target if chain.steps[target] else only_end
            weights[state] = weights.get(state, 0) + in_ring(weight) * z ** (gain - least)
        return Transition(tuple(weights), tuple(weights.values()), in_ring(step.total) * z**-least)

    steps = [step and marked(step, [rewards[t] for t in step.targets]) for step in chain.steps]
    start = marked(chain.start, [0] * len(chain.start.targets))
    solved = _ForwardPass(Chain([*steps, None], start))
    (inflows,) = solved.inflows
    numerator = inflows[only_end]
    in_divisors = sum(e * divisor.tail_degree(z) for divisor, e in solved.divisors.items())
    lowest = inflows.denominator.tail_degree(z) - in_divisors
    return GeneratingFunction(numerator, lowest, solved.divisors)


def visit_systems(chain: Chain) -> Mapping[int, LinearSystem]:
    """The equations for x within each cycle, by its first state. They are kept with the chain.

    To ask for a determinant is refused where it is 0, which is just if no step leaves the cycle.
    """
    if chain not in _systems:
        by_state, by_shape = {}, dict[Hashable, LinearSystem]()
        for cycle in polled(chain.cycles, WHAT):
            steps: list[Any] = [chain.steps[state] for state in cycle]
            is_small = len(cycle) <= systems.MOST_UNKNOWNS_TO_SHARE
            key = systems.shape(cycle, steps) if is_small else cycle[0]
            if (system := by_shape.get(key)) is None:
                rows = systems.equations(cycle, steps, transposed=True)
                system = by_shape[key] = systems.linear_system(rows)
            by_state[cycle[0]] = system
        _systems[chain] = by_state
    return _systems[chain]


class _ForwardPass:
    """The pass over all levels. What remains of the `inflows` is what flowed into the ends."""

    def __init__(self, chain: Chain, flow_count: int = 1) -> None:
        self._chain, self._systems = chain, visit_systems(chain)
        self.inflows = [Numerators(chain.start.total) for _ in range(flow_count)]
        self.divisors: Counter[PolyElement] = Counter()
        """The factors of the denominator that are polynomials of several terms."""
        self._begin()
        for components, scale in self._batches():
            self._solve(components, scale)
            if isinstance(scale, int):
                inflows = self.inflows[0]
                require_room(WHAT, inflows.count // 2, inflows.denominator.bit_length())

    def _begin(self) -> None:
        self.inflows[0].update(self._chain.start.pairs())

    def _solve(self, components: Sequence[Sequence[int]], scale: Any) -> None:
        self.inflows[0].grow(scale)
        self._pass_on(components, self.inflows[0])

    def _batches(self) -> Iterator[tuple[list[list[int]], Any]]:
        """The components of a few levels at a time, with the product of those levels' scales."""
        batch, scale = list[list[int]](), 1
        for level in tracked(self._chain.levels, WHAT):
            batch += level
            scale = self._scale(level) * scale
            is_short = isinstance(scale, int) and scale.bit_length() < _BATCH_BITS
            if not is_short or len(batch) >= _BATCH_COMPONENTS:
                yield batch, scale
                batch, scale = [], 1
        if batch:
            yield batch, scale

    def _scale(self, level: Sequence[Sequence[int]]) -> Any:
        """A common multiple of what the components divide by: a total, or a determinant for each
        moment. Polynomials of several terms are multiplied, and noted as factors.
        """
        steps: Sequence[Any] = self._chain.steps
        firsts, by_state = [component[0] for component in level], self._systems
        divisors = dict.fromkeys([steps[state].total for state in firsts if state not in by_state])
        for system in dict.fromkeys(filter(None, map(by_state.get, firsts))):
            divisors[checked_power(system.determinant, len(self.inflows), WHAT)] = None
        one = self._chain.start.total**0
        if isinstance(one, int):
            return least_common_multiple(divisors)
        self.divisors.update(sums := [divisor for divisor in divisors if len(divisor) > 1])
        scale = least_common_multiple([one, *(x for x in divisors if len(x) == 1)])
        for divisor in sums:
            scale = checked_product(scale, divisor, WHAT)
        return scale

    def _pass_on(self, components: Sequence[Sequence[int]], inflows: Numerators) -> dict[int, Any]:
        """Move the flow through these components in turn, and give the x of their states.

        Short integers are moved in a plain table, since upkeep would take longer than their sums.
        """
        steps: Sequence[Any] = self._chain.steps
        by_state, visits, bits = self._systems, dict[int, Any](), operand_bits(inflows.denominator)
        is_long = bits > _SHORT_BITS or not isinstance(inflows.denominator, int)
        flows = inflows if is_long else inflows.split_off(components)
        take: Any = inflows.take if is_long else lambda state, by: flows.pop(state, 0) // by
        for component in polled(components, WHAT, bits):
            if system := by_state.get(state := component[0]):
                solution = system.solve([take(s, system.determinant) for s in component])
                visits.update(zip(component, solution))  # noqa: B905
            elif is_long:
                visits[state] = take(state, steps[state].total)
            else:
                targets, weights, total = steps[state]
                x = visits[state] = flows.pop(state, 0) // total
                if total == len(targets):  # so every weight is 1
                    for target in targets:
                        flows[target] += x
                else:
                    for target, weight in zip(targets, weights):  # noqa: B905
                        flows[target] += x * weight
                continue
            for state in component if len(component) < 99 else polled(component, WHAT, bits):
                x, (targets, weights, total) = visits[state], steps[state]
                if is_long:
                    guard_product(x, total, WHAT, inflows.count // 2)
                    targets = polled(targets, WHAT, operand_bits(total))
                for target, weight in zip(targets, weights):  # noqa: B905
                    if target not in visits:
                        flows[target] += x * weight
        for state, flow in () if is_long else polled(flows.items(), WHAT, bits):
            inflows[state] += flow
        return visits


class _RewardPass(_ForwardPass):
    """The pass for the `moments` of the total reward, each of which is held under `_COLLECTED`.

    In a killed chain only a run that has reached an end is known to count, so the moments are added
    up there. In any other, a moment is the sum of what each state adds to it. That depends only on
    the lower moments, so the highest needs no flow.
    """

    def __init__(self, chain: Chain, rewards: Sequence[int], order: int) -> None:
        self._rewards = rewards
        self.moments = [Numerators(chain.start.total) for _ in range(order + 1)]
        super().__init__(chain, max(order + chain.is_killed, 1))

    def _begin(self) -> None:
        """A run starts with minus the reward of its first state, which it is about to enter."""
        for r, moment in enumerate(self.moments):
            for state, weight in polled([*self._chain.start.pairs()], WHAT):
                flow = weight * (-self._rewards[state]) ** r
                if r < len(self.inflows):
                    self.inflows[r][state] = flow
                if not self._chain.is_killed:
                    moment[_COLLECTED] += flow
        self._solve([], None)

    def _solve(self, components: Sequence[Sequence[int]], scale: Any) -> None:
        steps, rewards = self._chain.steps, self._rewards
        for numerators in (*self.inflows, *self.moments) if components else ():
            numerators.grow(scale)
        entered: list[dict[int, Any]] = []
        """For each moment so far, what flows into each state of the batch, once it has entered."""
        for r, inflows in enumerate(self.inflows):
            for state, gain in _gains(entered, r, rewards):
                inflows[state] += gain
            visits = polled(self._pass_on(components, inflows).items(), WHAT)
            ended = {end: inflows.pop(end) for end in [s for s in inflows if not steps[s]]}
            if self._chain.is_killed:
                self.moments[r][_COLLECTED] += sum(ended.values())
            entered.append({s: x * step.total for s, x in visits if (step := steps[s])} | ended)
        if not self._chain.is_killed:
            by_reward = [_summed(flows.items(), rewards) for flows in entered]
            for r, moment in enumerate(self.moments):
                moment[_COLLECTED] += sum(gain for _, gain in _gains(by_reward[:r], r, None))


def _summed(flows: Iterable[tuple[int, Any]], rewards: Sequence[int]) -> dict[int, Any]:
    """The flows into all the states with each reward."""
    sums: dict[int, Any] = defaultdict(int)
    for state, flow in flows:
        sums[rewards[state]] += flow
    return sums


def _gains(
    lower: Sequence[Mapping[int, Any]], r: int, rewards: Sequence[int] | None
) -> Iterator[tuple[int, Any]]:
    """What entering each state has added to moment r, in parts, from the lower moments there.

    A run that has y after a reward f has gained y**r - (y - f)**r. Without `rewards`, each key is
    a reward itself.
    """
    for j, flows in enumerate(lower):
        for key, flow in polled(flows.items(), WHAT, operand_bits(next(iter(flows.values()), 0))):
            if reward := rewards[key] if rewards else key:
                yield key, flow * (-comb(r, j) * (-reward) ** (r - j))
