"""Finite Markov chains: their components, and where they are after some steps."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from sympy import ZZ
from sympy.polys.matrices import DomainMatrix

from symdice._algebra.batches import WORD_BITS, polled
from symdice._algebra.domains import (
    checked_power,
    checked_product,
    guard_product,
    least_common_multiple,
    operand_bits,
)
from symdice._algebra.integers import product_steps
from symdice._algebra.measure import Measure
from symdice._limits.deadline import poll, refuse_if_hopeless, refuse_if_too_long
from symdice._limits.sizes import require_room

WHAT = "following a process through its states"
MOST_TARGETS_TO_REPEAT = 16
"""States that have the same longer step share one object, and the work that is done on it."""


class Transition(NamedTuple):
    """One step from a state. The chance of each target is its weight over the total.

    No weight is 0.
    """

    targets: tuple[int, ...]
    weights: tuple[Any, ...]
    total: Any

    @classmethod
    def of(cls, targets: Measure[int]) -> "Transition":
        return cls(tuple(targets.weights), tuple(targets.weights.values()), targets.total)

    def pairs(self) -> Iterator[tuple[int, Any]]:
        """Each target with its weight."""
        return zip(self.targets, self.weights, strict=True)

    def measure(self) -> Measure[int]:
        return Measure(dict(self.pairs()), self.total)


def components(successors: Sequence[Collection[int]]) -> list[list[int]]:
    """The strongly connected components of a graph, each after all those that it leads to.

    This is Tarjan's depth-first search. A node's mark is the lowest place on the stack that it is
    known to lead to: 0 before it is met, and above every place once its component is complete.

    >>> components([[1], [0, 2], []])
    [[2], [0, 1]]
    """
    marks, complete = [0] * len(successors), len(successors) + 1
    found: list[list[int]] = []
    stack: list[int] = []
    path: list[tuple[int, int, int, Iterator[int]]] = []
    node, place, lowest, targets = -1, 0, 1, iter(range(len(successors)))  # above all the nodes
    while True:
        for target in targets:
            if (mark := marks[target]) < lowest:
                if mark:
                    lowest = mark
                    continue
                if not target & 63:
                    poll(WHAT)
                path.append((node, place, lowest, targets))
                stack.append(node := target)
                place = lowest = marks[node] = len(stack)
                targets = iter(successors[node])
                break
        else:
            if not path:
                return found
            if lowest == place:
                found.append(component := stack[place - 1 :])
                del stack[place - 1 :]
                for member in component:
                    marks[member] = complete
                node, place, lowest, targets = path.pop()
            else:
                marks[node] = reached = lowest
                node, place, lowest, targets = path.pop()
                if reached < lowest:
                    lowest = reached


def layers(successors: Sequence[Collection[int]]) -> list[list[int]] | None:
    """The nodes of a graph by the longest path to them, or None if there is a cycle.

    This is Kahn's topological sort: a node is ready once all the arrows into it have been followed.

    >>> layers([[1, 2], [], [1], [1]]), layers([[1], [1]])
    ([[0, 3], [2], [1]], None)
    """
    waiting = [0] * len(successors)
    for targets in polled(successors, WHAT):
        for target in targets:
            waiting[target] += 1
    found, ready = [], [node for node, count in enumerate(waiting) if not count]
    while ready:
        found.append(layer := ready)
        ready = []
        for node in polled(layer, WHAT):
            for target in successors[node]:
                if count := waiting[target] - 1:
                    waiting[target] = count
                else:
                    ready.append(target)
    return found if sum(map(len, found)) == len(successors) else None


def reached_from(successors: Sequence[Collection[int]], sources: Iterable[int]) -> set[int]:
    """The nodes of a graph that the sources lead to, with the sources themselves.

    >>> reached_from([[1], [2], [], [0]], [1])
    {1, 2}
    """
    reached = set(sources)
    frontier: Collection[int] = reached
    while frontier:
        frontier = set().union(*map(successors.__getitem__, polled(frontier, WHAT))) - reached
        reached |= frontier
    return reached


def leading_to(successors: Sequence[Iterable[int]], goals: Iterable[int]) -> set[int]:
    """The nodes of a graph that lead to a goal, with the goals themselves.

    >>> leading_to([[1], [2], [], [0]], [1])
    {0, 1, 3}
    """
    predecessors: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(polled(successors, WHAT)):
        for target in targets:
            predecessors[target].append(node)
    return reached_from(predecessors, goals)


class Chain:
    """A chain on the states 0, 1, ..., each with its step, or with None if it is an end.

    A run stops at an end. `start` leads to the first state, and does not count as a step. The
    weights are all integers, or all polynomials of one ring.

    If the chain `is_killed`, the weights of a step may add up to less than its total. The runs that
    are lost that way do not count; see `conditioning`.

    The chance of two successes in a row within five trials, each with the chance 1/6:

    >>> steps = [Transition((0, 1), (5, 1), 6), Transition((0, 2), (5, 1), 6), None]
    >>> Chain(steps, Transition((0,), (1,), 1)).after(5).chances()[2]
    751/7776
    """

    def __init__(
        self, steps: Sequence[Transition | None], start: Transition, *, is_killed: bool = False
    ) -> None:
        self.steps, self.start, self.is_killed = steps, start, is_killed

    def targets(self, state: int) -> tuple[int, ...]:
        return step.targets if (step := self.steps[state]) else ()

    def step(self, state: int) -> Transition:
        """The step of a state that is not an end."""
        step = self.steps[state]
        assert step
        return step

    @cached_property
    def successors(self) -> list[tuple[int, ...]]:
        """The graph of the chain: the targets of each state."""
        return [step.targets if step else () for step in self.steps]

    @cached_property
    def reachable(self) -> set[int]:
        """The states that a run can be in."""
        return reached_from(self.successors, self.start.targets)

    @cached_property
    def _components(self) -> list[list[int]]:
        return components(self.successors)

    @cached_property
    def _layers(self) -> list[list[int]] | None:
        """Where there is no cycle, these are quicker to find than components and their levels."""
        return layers(self.successors)

    def is_cycle(self, component: Sequence[int]) -> bool:
        """Whether a run can come back to a state of this component."""
        return len(component) > 1 or component[0] in self.successors[component[0]]

    @cached_property
    def cycles(self) -> list[list[int]]:
        """The components that hold a cycle, whether they can be reached or not."""
        return [] if self._layers else list(filter(self.is_cycle, self._components))

    @cached_property
    def levels(self) -> list[list[list[int]]]:
        """The components that can be reached and are not ends, by the longest path to them.

        A step that leaves a component goes to a higher level, so a run meets at most one component
        of each level.
        """
        if self._layers and {*self._layers[0]} <= {*self.start.targets}:  # so all can be reached
            going = ([[state] for state in layer if self.steps[state]] for layer in self._layers)
            return list(filter(None, going))
        depths, successors = [-1] * len(self.steps), self.successors
        for state in self.start.targets:
            depths[state] = 0
        levels: list[list[list[int]]] = []
        for component in polled(self._components[::-1], WHAT):
            depth = -1
            for state in component:
                if depths[state] > depth:
                    depth = depths[state]
            if depth < 0 or not self.steps[state]:
                continue
            if depth == len(levels):
                levels.append([])
            levels[depth].append(component)
            for state in component:
                for target in successors[state]:
                    if depths[target] <= depth:
                        depths[target] = depth + 1
        return levels

    @cached_property
    def trapped(self) -> frozenset[int]:
        """The states from which no end can be reached. There are some if a cycle has no way out."""
        targets = self.successors.__getitem__
        cycles = polled(self.cycles, WHAT)
        if not any(all(map(set(cycle).issuperset, map(targets, cycle))) for cycle in cycles):
            return frozenset()
        ends = (state for state, step in enumerate(self.steps) if not step)
        return frozenset(range(len(self.steps))) - leading_to(self.successors, ends)

    @cached_property
    def fewest_steps(self) -> int:
        """The length of a shortest run. An end must be within reach."""
        seen, count = set(self.start.targets), 0
        frontier = set(seen)
        while all(self.steps[state] for state in frontier):
            frontier = {t for state in polled(frontier, WHAT) for t in self.targets(state)} - seen
            seen |= frontier
            count += 1
        return count

    @cached_property
    def most_steps(self) -> int | None:
        """The length of a longest run, or None if a cycle can be reached."""
        has_cycle = self.cycles and any(self.is_cycle(c) for level in self.levels for c in level)
        return None if has_cycle else len(self.levels)

    def positions(self, *, with_ends: bool) -> Iterator[Measure[int]]:
        """Where the chain is after 0, 1, 2, ... steps.

        A run that has ended stays at its end if `with_ends`, and otherwise drops out.
        """
        weights, total = dict(self.start.pairs()), self.start.total
        most_targets = max((len(step.targets) for step in self.steps if step), default=0)
        while True:
            running = {state: step for state in weights if (step := self.steps[state])}
            yield Measure(weights if with_ends else {s: weights[s] for s in running}, total)
            scale = least_common_multiple([total**0, *(step.total for step in running.values())])
            guard_product(total, scale, WHAT)
            row_bits = most_targets * (operand_bits(scale) + WORD_BITS)
            following: dict[int, Any] = defaultdict(int)
            for state, weight in polled(weights.items(), WHAT, row_bits):
                if step := running.get(state):
                    share = weight if step.total == scale else weight * (scale // step.total)
                    for target, step_weight in step.pairs():
                        following[target] += share * step_weight
                elif with_ends:
                    following[state] += weight * scale
            weights, total = {s: w for s, w in following.items() if w}, total * scale
            if isinstance(total, int):
                require_room(WHAT, len(weights), total.bit_length())

    def after(self, count: int) -> Measure[int]:
        """Where the chain is after so many steps: one at a time, or if many by squaring."""
        count = count if self.most_steps is None else min(count, self.most_steps)
        if count < 200 * len(self.steps) ** 2:
            refuse_if_hopeless(50 * count, WHAT)
            return next(islice(self.positions(with_ends=True), count, None))
        one, position = self.start.total**0, self.start.measure()
        rows = [s.measure() if s else Measure({i: one}, one) for i, s in enumerate(self.steps)]
        while count:
            if count % 2:
                position = position.bind(rows.__getitem__)
            if count := count // 2:
                rows = [row.bind(rows.__getitem__) for row in rows]
        return position

    def possible_after(self, count: int) -> set[int]:
        """The states that have a chance in `after(count)`, found with no arithmetic.

        These sets repeat in the end, and Brent's search for a cycle then skips whole periods.

        >>> steps = [Transition((1,), (1,), 1), Transition((0, 2), (1, 1), 2), None]
        >>> Chain(steps, Transition((0,), (1,), 1)).possible_after(10**20 + 1)
        {1, 2}
        """
        following = [targets or (state,) for state, targets in enumerate(self.successors)]
        states = marked = set(self.start.targets)
        done = marked_at = 0
        while done < count:
            poll(WHAT)
            states, done = set().union(*map(following.__getitem__, states)), done + 1
            if states == marked:
                count = done + (count - done) % (done - marked_at)
            elif done > 2 * marked_at:
                marked, marked_at = states, done
        return states

    def characteristic(self, component: Sequence[int]) -> list[Any]:
        """The coefficients of det(I - z*Q), up to a constant factor, lowest first.

        Q holds the chances of the steps within the component, so the roots are the reciprocals of
        its eigenvalues. SymPy finds the polynomial by Berkowitz's method, which does not divide.
        """
        index = {state: i for i, state in enumerate(component)}
        steps, size = list(map(self.step, component)), len(component)
        scale = least_common_multiple(step.total for step in steps)
        if size == 1:
            return [scale, -dict(steps[0].pairs()).get(component[0], scale * 0)]
        is_numeric = isinstance(scale, int)
        products = size**2 * sum(t in index for step in steps for t in step.targets) // 10
        products += size**3 // 12
        if is_numeric:
            work = product_steps(products, size * scale.bit_length() // 2, scale.bit_length())
        else:
            terms = max(len(w) for step in steps for w in step.weights) * size**scale.ring.ngens
            work = products * (120 + 8 * terms)
        refuse_if_too_long(work, WHAT)
        domain = ZZ if is_numeric else scale.ring.to_domain()
        rows = {
            i: {index[t]: domain(w * (scale // step.total)) for t, w in step.pairs() if t in index}
            for i, step in enumerate(steps)
        }
        coefficients = DomainMatrix(rows, (size, size), domain).charpoly()
        return [
            checked_product(int(c) if is_numeric else c, checked_power(scale, size - i, WHAT), WHAT)
            for i, c in enumerate(coefficients)
        ]
