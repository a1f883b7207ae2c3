"""Where one side of a game on a graph with chance can force a run to a goal, and how.

Only the arrows matter here, and not their chances. At the `adversary`'s states the other side
picks the action, so each action that it is allowed has to do.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Mapping, Sequence

from symdice._algebra.batches import polled
from symdice._algebra.markov.chains import Transition

WHAT = "finding the best choices"
Actions = Sequence[Sequence[Transition]]
"""For each state, the steps to choose from. There are none where the process ends."""
Allowed = Mapping[int, Sequence[int]]
"""For some states, the indices of the actions that may be taken."""
Policy = dict[int, int]
"""For each state, the index of its action."""


def shortest_path_policy(
    actions: Actions, allowed: Allowed, is_goal: Callable[[int], bool], adversary: Container[int]
) -> Policy:
    """For each state that is sure of some chance to reach a goal, the first action that is soonest.

    This is a breadth-first search backwards from the goals, which takes in a state of the adversary
    with the last of its actions.

    >>> stay, leave = Transition((0,), (1,), 1), Transition((1,), (1,), 1)
    >>> game = [[stay, leave], []], {0: [0, 1]}, {1}.__contains__
    >>> shortest_path_policy(*game, adversary=()), shortest_path_policy(*game, adversary={0})
    ({0: 1}, {})
    """
    ways_in: dict[int, list[int]] = defaultdict(list)
    size = len(actions)  # a way is action * size + state, which sorts by the action
    for state, indices in polled(allowed.items(), WHAT, 1000):
        for action in indices:
            way = action * size + state
            for target in actions[state][action].targets:
                ways_in[target].append(way)
    escapes = {state: set(indices) for state, indices in allowed.items() if state in adversary}
    policy: Policy = {}
    frontier: Collection[int] = list(filter(is_goal, ways_in))
    while frontier:
        ways = set().union(*map(ways_in.__getitem__, polled(frontier, WHAT)))
        frontier = reached = list[int]()
        for way in sorted(ways):
            if (state := way % size) in policy:
                continue
            if state in escapes:
                escapes[state].discard(way // size)
                if escapes[state]:
                    continue
            policy[state] = way // size
            reached.append(state)
    return policy


def safe_actions(actions: Actions, allowed: Allowed, is_goal: Callable[[int], bool]) -> Allowed:
    """Those of the allowed actions that lead only to goals, and to states that `allowed` lists."""
    targets = {t for s in polled(allowed, WHAT) for i in allowed[s] for t in actions[s][i].targets}
    if not (unsafe := {t for t in targets if t not in allowed and not is_goal(t)}):
        return allowed
    return {
        state: [i for i in polled(indices, WHAT) if unsafe.isdisjoint(actions[state][i].targets)]
        for state, indices in allowed.items()
    }


def proper_policy(
    actions: Actions, allowed: Allowed, is_goal: Callable[[int], bool], adversary: Container[int]
) -> Policy:
    """A policy that reaches a goal with chance 1, for all the states that have one.

    States that cannot get to a goal are struck off, then the actions that risk them, with any state
    where the adversary has such an action, and so on.

    >>> risk = Transition((1, 2), (1, 1), 2)
    >>> proper_policy([[risk], [], []], {0: [0]}, {1}.__contains__, adversary=())
    {}
    """
    while True:
        safe = {
            state: indices
            for state, indices in safe_actions(actions, allowed, is_goal).items()
            if state not in adversary or len(indices) == len(allowed[state])
        }
        policy = shortest_path_policy(actions, safe, is_goal, adversary)
        if len(policy) == len(allowed):
            return policy
        allowed = {state: allowed[state] for state in policy}
