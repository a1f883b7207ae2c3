"""Noting which states of a process a function treats alike, so that they can be merged."""

from collections.abc import Iterable

from symdice._rules.core.constructs import Core, Run, is_state
from symdice._rules.outcomes import Outcome


def coarsened(source: Core, branches: Iterable[tuple[Outcome, Core]]) -> Core:
    """The source of a `Bind`. If it is a state, then the first with each branch stands for all.

    States with no branch cannot come up, so one of them stands for the others too.
    """
    if not (isinstance(source, Run) and is_state(source)) or source.alike:
        return source
    states = source.process.table.states
    places, following = {state: place for place, state in enumerate(states)}, dict(branches)
    firsts: dict[Core | None, int] = {}
    for state, branch in branches:
        if state in places:
            firsts.setdefault(branch, places[state])
    if len(firsts) == len(following):
        return source
    alike = tuple(firsts.setdefault(following.get(x), place) for x, place in places.items())
    return Run(source.process, source.asked, alike, source)
