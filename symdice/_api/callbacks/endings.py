"""A user's test of the last state of a process, for `Process.given`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from symdice._api.callbacks.calling import CallingOn, spreading
from symdice._api.callbacks.watching import truth
from symdice._numeric.markov.processes import IMPOSSIBLE_ENDING
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax import endings, nodes
from symdice._rules.values import shown
from symdice.errors import RuleError, UnsupportedError


def given(process: nodes.Process, when: Callable[..., Any]) -> nodes.Process:
    """The process with only those of its ends allowed that pass the test too."""
    if not callable(when):
        raise RuleError(
            "`given` takes a test of the last state, such as lambda last: last == 6, not "
            f"{shown(when)}"
        )
    if process.table.choices:
        raise UnsupportedError(
            "the chance of a condition depends on the choices, and these are left open; make them "
            "first, as in .maximize(score).given(when)"
        )
    test = spreading(when, ())

    def passes(state: Outcome) -> bool:
        with CallingOn(state):
            return truth(test(state))

    # `filter` would take a StopIteration from the user's test for the end of the list.
    return with_passing(process, tuple([end for end in endings.ends(process) if passes(end)]))


def with_passing(process: nodes.Process, passing: tuple[Outcome, ...] | None) -> nodes.Process:
    """The process given that it ends in one of these states, of which it may lack some."""
    if passing is None:
        return process
    allowed = set(passing)
    if not (ends := tuple(end for end in process.table.ends if end in allowed)):
        raise RuleError(IMPOSSIBLE_ENDING)
    return replace(process, passing=ends)


def where_viable(process: nodes.Process, reward: Callable[..., Any]) -> Callable[..., Any]:
    """A function for `sum_of` that does not call the user's on a state that is ruled out."""
    if process.passing is None or not callable(reward):
        return reward
    viable = {process.table.states[place] for place in endings.viable_places(process)}
    spread = spreading(reward, ())
    return lambda state: spread(state) if state in viable else 0
