"""The best policies of a finite Markov decision process, or of a game against an opponent.

The player makes the mean of the last state's score, less a cost for each step, most. The opponent
picks at some states, and makes it least. The player's policy must be proper: it surely ends,
whatever the opponent does.

Components are solved from the last to the first, so with no cycles this is backward induction.
Within a component with cycles it is strategy iteration, which without an opponent is Howard's
policy iteration. It starts from a proper policy, and changes an action only for a strictly better
one: the opponent's until they are a best reply, and only then the player's. The new policy is
proper too. On a cycle that it never left, the gains over the old values would average out to minus
the cost of a step. Yet none is negative, as the opponent has no better reply, and a changed
action's is positive. When no action can be bettered, the values bound those of every proper policy
(Puterman, Markov Decision Processes, chapter 7).

The policy to start from is the one that was best in the last component of the same shape, or else
one that floats suggest. The values are unique, and the result is read from them alone. They are
kept over one denominator, which grows when a division would not be exact.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence, Set
from fractions import Fraction
from functools import cached_property
from math import gcd
from operator import getitem, mul

from symdice._algebra.batches import batches, polled
from symdice._algebra.integers import common_multiple, guard_gcd
from symdice._algebra.markov import systems
from symdice._algebra.markov.attractors import (
    WHAT,
    Actions,
    Allowed,
    Policy,
    proper_policy,
    safe_actions,
    shortest_path_policy,
)
from symdice._algebra.markov.chains import (
    MOST_TARGETS_TO_REPEAT,
    Transition,
    components,
    reached_from,
)
from symdice._algebra.markov.numerators import Numerators
from symdice._algebra.markov.systems import LinearSystem
from symdice._algebra.markov.value_iteration import guessed_policy
from symdice._limits.deadline import keep, poll, tracked
from symdice._limits.sizes import bytes_for, require_room

_FEWEST_STATES_TO_GUESS = 4
_SPARE_BITS = 256
_Equations = tuple[LinearSystem, list[tuple[int, int]]]
"""With each state that repeats the step of an earlier one, and that one."""


class Stalling(Exception):
    """From the state that is the argument, the opponent can keep the game from surely ending."""


class Stalemate(Exception):
    """From the state that is the argument, the value depends on which side has to end the game."""


def optimal_policy(
    actions: Actions,
    scores: Mapping[int, Fraction],
    cost: Fraction | Sequence[Fraction],
    opponent: Set[int] = frozenset(),
) -> Policy:
    """The best action for each state from which the player has a proper policy.

    `cost` is that of every step, or of the step from each state, and is not negative. `opponent`
    holds the states at which the opponent picks. Of several best actions it takes the first. The
    player takes the first of those that can reach an end in the fewest steps by best ones alone,
    whatever the opponent picks. A step may list a target more than once.

    >>> stop, gamble = Transition((1,), (1,), 1), Transition((0, 2), (5, 1), 6)
    >>> game = [[stop, gamble], [], []], {1: Fraction(1), 2: Fraction(6)}, Fraction(1, 2)
    >>> optimal_policy(*game), optimal_policy(*game, opponent={0})
    ({0: 1}, {0: 0})
    """
    solver = _Solver(actions, scores, cost, opponent)
    best = solver.best_actions
    policy = {state: indices[0] for state, indices in best.items()}
    if tied := [s for s, indices in best.items() if len(indices) > 1 and s not in opponent]:
        ahead = reached_from(solver.successors, tied) & best.keys()
        allowed = {s: range(len(actions[s])) if s in opponent else best[s] for s in ahead}
        soonest = shortest_path_policy(actions, allowed, scores.__contains__, opponent)
        policy |= {state: i for state, i in soonest.items() if state not in opponent}
    return policy


class _Cycle:
    """A component with cycles, as far as it does not depend on the values outside it.

    Its states are numbered afresh. One of these serves all small components of the same shape.
    """

    def __init__(
        self, actions: Actions, allowed: Allowed, policy: Policy, opponent: Set[int]
    ) -> None:
        """`allowed` has the states with a proper policy, and `policy` is one."""
        self.allowed = list(allowed.values())
        self._signs = [-1 if state in opponent else 1 for state in allowed]
        places = {state: i for i, state in enumerate(allowed)}
        shared: dict[int, Transition] = {}

        def within(step: Transition) -> Transition:
            if id(step) not in shared:
                poll(WHAT)
                kept: dict[int, int] = {}
                for target, weight in step.pairs():
                    if (place := places.get(target)) is not None:
                        kept[place] = kept.get(place, 0) + weight
                shared[id(step)] = Transition(tuple(kept), tuple(kept.values()), step.total)
            return shared[id(step)]

        self._steps = [[within(actions[s][i]) for i in indices] for s, indices in allowed.items()]
        self._picks = [indices.index(policy[state]) for state, indices in allowed.items()]
        self._choosing = [i for i, indices in enumerate(self.allowed) if len(indices) > 1]
        self._systems: dict[tuple[int, ...], _Equations] = {}

    def solve(self, outside: Sequence[Sequence[int]]) -> tuple[list[Sequence[int]], list[int], int]:
        """Each state's best actions, its value times a divisor, and that divisor.

        `outside` has, for each allowed action, its total times what it brings if the states of the
        component are worth 0.
        """
        picks, signs, best = self._picks, self._signs, self.allowed.copy()
        while True:
            system, repeats = self._system(tuple(picks))
            right = list(map(getitem, outside, picks))
            for i, first in repeats:
                right[i] -= right[first]
            values = system.solve(right)
            divisor, value_of, changes = system.determinant, values.__getitem__, []
            for i in polled(self._choosing, WHAT, 8 * divisor.bit_length()):
                steps = self._steps[i]
                sums = [
                    sum(map(mul, weights, map(value_of, targets)), x * divisor)
                    for (targets, weights, _), x in zip(steps, outside[i])  # noqa: B905
                ]
                if picks[i] not in (tied := _best_of(sums, steps, signs[i])):
                    changes.append((i, tied[0]))
                best[i] = list(map(self.allowed[i].__getitem__, tied))
            if not changes:
                return best, values, divisor
            for i, pick in [(i, pick) for i, pick in changes if signs[i] < 0] or changes:
                picks[i] = pick

    def _system(self, picks: tuple[int, ...]) -> _Equations:
        """Where states share a step, the first one's equation is taken from those of the others."""
        if (equations := self._systems.get(picks)) is None:
            steps, repeats, firsts = list(map(getitem, self._steps, picks)), [], dict[int, int]()
            for i, step in enumerate(steps):
                if (first := firsts.setdefault(id(step), i)) != i:
                    steps[i] = Transition((first,), (step.total,), step.total)
                    repeats.append((i, first))
            rows = systems.equations(range(len(picks)), steps, transposed=False)
            equations = systems.linear_system(rows), repeats
            if len(picks) <= systems.MOST_UNKNOWNS_TO_SHARE:
                self._systems[picks] = equations
        return equations


def _best_of(sums: Sequence[int], steps: Sequence[Transition], sign: int) -> list[int]:
    """The places at which a sum over its step's total is most, or with the sign -1 least."""
    best, top, bottom = [0], sums[0], steps[0].total
    for i in range(1, len(sums)):
        ours, theirs = sums[i] * bottom, top * (total := steps[i].total)
        if ours == theirs:
            best.append(i)
        elif (ours > theirs) == (sign > 0):
            best, top, bottom = [i], sums[i], total
    return best


class _Solver:
    """The `best_actions` of each state from which the player has a proper policy."""

    def __init__(
        self,
        actions: Actions,
        scores: Mapping[int, Fraction],
        cost: Fraction | Sequence[Fraction],
        opponent: Set[int],
    ) -> None:
        self._actions, self._opponent = actions, opponent
        self._costs = cost if isinstance(cost, Sequence) else [cost] * len(actions)
        costs = cost if isinstance(cost, Sequence) else [cost]
        self._has_costs = any(costs)
        unit = common_multiple([1, *(x.denominator for x in (*scores.values(), *costs))])
        require_room(WHAT, len(scores), unit.bit_length())
        self._values = Numerators(unit)
        """The best mean from each state. Under minus the `id` of a long step is the sum over it."""
        for state, score in polled(scores.items(), WHAT, unit.bit_length()):
            self._values[state] = score.numerator * (unit // score.denominator)
        self._summed: set[int] = set()
        self._improper = {s for s, steps in enumerate(actions) if not steps and s not in scores}
        """The states found so far that have no value."""
        self._factors: Counter[int] = Counter()
        self._cycles: dict[Hashable, _Cycle] = {}
        self.best_actions: dict[int, Sequence[int]] = {}
        self.successors: list[Sequence[int]] = []
        for steps in polled(actions, WHAT, 1000):
            targets: list[int] = []
            for step in steps:
                targets += step.targets
            self.successors.append(targets)
        self._components = components(self.successors)
        counted = 0
        for batch in tracked(list(batches(self._components, WHAT, 1000)), WHAT):
            for component in batch:
                if len(component) > 1 or component[0] in self.successors[component[0]]:
                    self._solve_cycle(component)
                elif actions[component[0]]:
                    self._solve_state(component[0])
            added, counted = self._values.count - counted, self._values.count
            keep(bytes_for(added, self._values.denominator.bit_length()), WHAT)

    def _sums(self, state: int, steps: Sequence[Transition]) -> list[int]:
        """For each step, its total times what it brings: the mean value after it, less the cost."""
        value_of = self._values.__getitem__
        sums = []
        for step in steps:
            targets, weights, total = step
            if total == 1:
                sums.append(value_of(targets[0]))
            elif len(targets) > MOST_TARGETS_TO_REPEAT:
                sums.append(self._long_sum(step))
            elif total == len(targets):  # so every weight is 1
                sums.append(sum(map(value_of, targets)))
            else:
                sums.append(sum(map(mul, weights, map(value_of, targets))))
        if self._has_costs and (cost := self._costs[state]):
            paid = cost.numerator * (self._values.denominator // cost.denominator)
            return [x - paid * step.total for x, step in zip(sums, steps, strict=True)]
        return sums

    def _long_sum(self, step: Transition) -> int:
        if (key := -id(step)) not in self._summed:
            bits = self._values.denominator.bit_length()
            values = map(self._values.__getitem__, polled(step.targets, WHAT, bits))
            self._values[key] = sum(map(mul, step.weights, values))
            self._summed.add(key)
        return self._values[key]

    def _solve_state(self, state: int) -> None:
        """Solve a state that is on no cycle, after all that it leads to."""
        steps, safe = self._actions[state], None
        if self._improper and not self._improper.isdisjoint(self.successors[state]):
            if state in self._opponent:
                raise Stalling(state)
            safe = [i for i, step in enumerate(steps) if self._improper.isdisjoint(step.targets)]
            if not (steps := [steps[i] for i in safe]):
                self._improper.add(state)
                return
        sums = self._sums(state, steps)
        best = _best_of(sums, steps, -1 if state in self._opponent else 1) if sums[1:] else [0]
        self.best_actions[state] = [safe[i] for i in best] if safe else best
        self._store(state, sums[best[0]], steps[best[0]].total)

    def _store(self, state: int, numerator: int, divisor: int) -> int:
        """Set a value to a quotient. The result is the factor that the denominator grew by.

        A factor that keeps coming up is put in several times at once, as each growth costs a
        product for every value still in use.
        """
        growth = 1
        quotient, remainder = divmod(numerator, divisor)
        if remainder:
            guard_gcd(divisor.bit_length(), remainder.bit_length(), WHAT)
            factor = divisor // gcd(divisor, remainder)
            times = min(self._factors[factor], _SPARE_BITS // factor.bit_length()) or 1
            self._factors[factor] += times
            self._values.grow(growth := factor**times)
            quotient = quotient * growth + remainder * growth // divisor
        self._values[state] = quotient
        return growth

    def _solve_cycle(self, component: Sequence[int]) -> None:
        """Solve a component with cycles, after all that it leads to."""
        actions, is_small = self._actions, len(component) <= systems.MOST_UNKNOWNS_TO_SHARE
        is_safe = not self._improper or all(
            self._improper.isdisjoint(self.successors[state]) for state in component
        )
        shape = self._shape(component) if is_small and is_safe else None
        if (cycle := self._cycles.get(shape)) is None:
            allowed, policy = self._proper_part(component, is_safe)
            self._improper.update(state for state in component if state not in policy)
            if not policy:
                return
            cycle = _Cycle(actions, allowed, policy, self._opponent)
            if shape and len(policy) == len(component):
                self._cycles[shape] = cycle
            component = list(allowed)
        self._values.update(dict.fromkeys(component, 0))
        summed = len(self._summed)
        outside = [
            self._sums(
                state, steps if len(steps := actions[state]) == len(x) else [steps[i] for i in x]
            )
            for state, x in zip(polled(component, WHAT, 1000), cycle.allowed)  # noqa: B905
        ]
        if len(self._summed) > summed:  # those sums lack the values of the component
            self._summed.clear()
        best, values, divisor = cycle.solve(outside)
        self.best_actions.update(zip(component, best))  # noqa: B905
        if self._opponent:
            every = dict(zip(component, cycle.allowed, strict=True))
            self._require_no_stalemate(every, dict(zip(component, best, strict=True)))
        if not is_small:
            for state in set(component) - self._entries:
                del self._values[state]
        growth = 1
        for state, value in zip(component, values):  # noqa: B905
            if is_small or state in self._entries:
                growth *= self._store(state, value * growth, divisor)
                poll(WHAT)

    def _shape(self, component: Sequence[int]) -> Hashable:
        """What decides the `_Cycle`, where every state outside has a value."""
        steps = [step for state in component for step in self._actions[state]]
        sides = [(len(self._actions[state]), state in self._opponent) for state in component]
        return systems.shape(component, steps), *sides

    @cached_property
    def _entries(self) -> Set[int]:
        """The states that a step leads to from another component."""
        return {
            target
            for part in polled(self._components, WHAT)
            for target in set().union(*map(self.successors.__getitem__, part)).difference(part)
        }

    def _proper_part(self, component: Sequence[int], is_safe: bool) -> tuple[Allowed, Policy]:
        """The actions after which the player still has a proper policy, and one such policy."""
        every = {state: range(len(self._actions[state])) for state in component}
        targets = set().union(*map(self.successors.__getitem__, polled(component, WHAT)))
        exits = targets.difference(every) - self._improper
        if is_safe and (guess := self._proper_guess(every, exits)):
            return every, guess
        policy = proper_policy(self._actions, every, exits.__contains__, self._opponent)
        if stalled := [state for state in every if state in self._opponent and state not in policy]:
            raise Stalling(min(stalled))
        kept = {state: every[state] for state in component if state in policy}
        return safe_actions(self._actions, kept, exits.__contains__), policy

    def _proper_guess(self, allowed: Allowed, exits: Set[int]) -> Policy | None:
        """The policy that floats suggest, unless it is not proper or they have no room."""
        actions, opponent, values = self._actions, self._opponent, self._values
        if len(allowed) < _FEWEST_STATES_TO_GUESS:
            return None
        try:
            near = {state: values[state] / values.denominator for state in polled(exits, WHAT)}
            guess = guessed_policy(actions, allowed, near, self._costs, opponent)
        except OverflowError:
            return None
        kept = {s: allowed[s] if s in opponent else [action] for s, action in guess.items()}
        ending = shortest_path_policy(actions, kept, exits.__contains__, opponent)
        return guess if len(ending) == len(guess) else None

    def _require_no_stalemate(self, allowed: Allowed, best: Allowed) -> None:
        """Refuse where best play can go round for ever, and the opponent could stop it at a price.

        It then does better to wait for the player, who has to end the game, and the player would do
        better if the rule were the other way round. That takes a tie for the player, between ending
        the game and going round again. A cycle of the player's own states waits for no one.
        """
        player = {state: indices for state, indices in best.items() if state not in self._opponent}
        if len(player) == len(best) or all(len(indices) == 1 for indices in player.values()):
            return

        def left_despite_player(actions: Allowed) -> Set[int]:
            """The states from which the player cannot keep the game among those listed."""
            return shortest_path_policy(
                self._actions, actions, lambda x: x not in actions, player
            ).keys()

        passing_on = left_despite_player(player)
        shared = {s: best[s] for s in best if s not in player or s in passing_on}
        at_any_price = {s: shared[s] if s in player else allowed[s] for s in shared}
        if stuck := left_despite_player(at_any_price) - left_despite_player(shared):
            raise Stalemate(min(stuck))
