"""The states of the modifier pipeline, and how its moves compose: in a row, and in loops."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from symdice._algebra.measure import Measure, in_lowest_terms
from symdice._limits.sizes import require_room
from symdice._numeric.pools.conditioned import FIRST, Origin
from symdice._numeric.pools.mixtures import draw, mixture
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import IDENTITY
from symdice._rules.syntax.nodes import Match
from symdice.errors import UnsupportedError

WHAT = "applying these modifiers in turn"


_WORDS_PER_STATE = 10


class TableDie(NamedTuple):
    """`birth` is the step that threw it. With `serial`, that is its place on the table.

    Each field but `face` is left as 0 where it makes no difference, so that states merge. A dropped
    die whose place matters has no face.
    """

    birth: int
    serial: int
    face: Any
    origin: Origin = FIRST


class Stage(NamedTuple):
    """What one step remembers. Only a step that needs a field changes it."""

    held: tuple[TableDie, ...] = ()
    last: TableDie | None = None
    """The last die of the table so far."""
    thrown: int = 0
    """How many dice it has thrown, which gives them their serials."""
    owed: int = 0
    """How many new dice it has yet to throw."""
    left: int | None = None
    """How many more of its new dice may be picked."""


Line: TypeAlias = tuple[Stage, ...]


class State(NamedTuple):
    """What all the stages remember, and what has been added so far."""

    line: Line
    total: int = 0
    surpluses: tuple[int, ...] = ()
    """Rolls to add to the total, by number."""


States: TypeAlias = Measure[State]


Move: TypeAlias = Callable[[Line], States]
"""What may follow from the stages as they stand, and what it adds."""


def stay(line: Line, total: int = 0) -> States:
    """The move that changes no stage, and adds this to the total."""
    return Measure({State(line, total): 1}, 1)


def then(states: States, move: Move) -> States:
    """The states after one more move, with what it adds put onto what they have."""

    def follow(state: State) -> States:
        after = move(state.line)
        if not state.total and not state.surpluses:
            return after
        return after.map(
            lambda x: State(
                x.line, x.total + state.total, tuple(sorted(x.surpluses + state.surpluses))
            )
        )

    require_room(WHAT, _WORDS_PER_STATE * len(states.weights))
    return states.bind(follow) if states else states


def in_order(line: Line, moves: Iterable[Move]) -> States:
    states = None
    for move in moves:
        states = move(line) if states is None else then(states, move)
    return stay(line) if states is None else states


def repeated(states: States, move: Move, times: Measure[int]) -> States:
    """The states after a random number of like moves."""
    after = {}
    for done in range(max(times.weights) + 1):
        states = then(states, move) if done else states
        if done in times.weights:
            after[done] = states
    mixed = times.bind(after.__getitem__)
    return Measure({state: w for state, w in mixed.weights.items() if w}, mixed.total)


def with_stage(line: Line, i: int, **changes: Any) -> Line:
    """The line with these fields of stage i changed."""
    return (*line[:i], line[i]._replace(**changes), *line[i + 1 :])


class LoopSolver:
    """Solves loops over states, and numbers the surpluses that they add.

    The states form an acyclic graph, but for moves that stay where they are. So each state is
    solved once all those that it leads to are, with one geometric series.
    """

    def __init__(self) -> None:
        self._surpluses: dict[Core, int] = {}
        self._solutions: dict[Hashable, dict[Line, States]] = defaultdict(dict)

    def solve(self, key: Hashable, again: Move, stop: Move, start: Line) -> States:
        """The X with X = stop + again * X. Loops with one `key` share their solved states."""
        solved, pending, again = self._solutions[key], [start], cache(again)
        while pending:
            if (line := pending[-1]) in solved:
                pending.pop()
                continue
            later = (state.line for state in again(line).weights if state.line != line)
            if unsolved := [other for other in later if other not in solved]:
                pending += unsolved
            else:
                solved[line] = self._solve_state(line, again(line), stop(line), solved)
        return solved[start]

    def _solve_state(
        self, line: Line, round: States, last: States, solved: Mapping[Line, States]
    ) -> States:
        """Any number of rounds that change no stage, and then one that does, or the last."""
        onward = then(round.where(lambda x: x.line != line), solved.__getitem__)
        leaving = in_lowest_terms((onward + last).conditioned())
        staying = round.where(lambda x: x.line == line)
        if not any(state.total or state.surpluses for state in staying.weights):
            return leaving
        coin = draw({0: staying.total - staying.mass, 1: as_chances(staying).mass})
        count = core.Loop(coin, Match(on=frozenset([1])), IDENTITY, IDENTITY, None)
        surplus = core.Repeat(count, self.as_roll(staying))
        return then(self.adding(surplus, line), lambda _: leaving)

    def adding(self, surplus: Core, line: Line) -> States:
        """The move that adds this roll to the total, and changes no stage."""
        return Measure(
            {State(line, 0, (self._surpluses.setdefault(surplus, len(self._surpluses)),)): 1}, 1
        )

    def as_roll(self, states: States) -> Core:
        """What these states have added, as a mixture with one branch for each list of surpluses."""
        totals: dict[tuple[int, ...], dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for state, weight in states.weights.items():
            totals[state.surpluses][state.total] += weight
        surpluses = list(self._surpluses)
        branches = [
            core.Sum((draw(weights), *(surpluses[j] for j in added))) if added else draw(weights)
            for added, weights in totals.items()
        ]
        shares = (sum(weights.values()) for weights in totals.values())
        return mixture(list(zip(branches, shares, strict=True)))


def as_chances(states: States) -> States:
    """The states, whose weights have to be chances by now.

    The walks of a count may have negative weights. Those cancel, unless surpluses keep them apart.
    """
    if any(weight < 0 for weight in states.weights.values()):
        raise UnsupportedError(
            "with no keep, these steps need a number of dice that is bounded or is a sum of "
            "exploding rolls; cap it with depth= or minimum()"
        )
    return Measure({state: w for state, w in states.weights.items() if w}, states.total)
