"""A process as data: its states, and what follows each."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from symdice._rules.dag import Node
from symdice._rules.outcomes import Outcome
from symdice._rules.values import Whole, at_least
from symdice._serialize.tags import loads, stored


@stored("move")
class Move(NamedTuple):
    """Roll the process's throw with this number, and go on to what is listed for its outcome.

    Most steps are the same few throws, with other states to follow. So a state costs one of these,
    and not a rule of its own.
    """

    throw: int
    follow: tuple["Target", ...]


Target: TypeAlias = int | Move
"""The place of a state in the table, or a throw that decides it."""


@stored("choice")
class Choice(NamedTuple):
    """The player, or else the `opponent`, picks a label, and goes on to its target."""

    labels: tuple[Outcome, ...]
    targets: tuple[Target, ...]
    opponent: bool = False


@loads("moves")
class Moves(Node):
    """Every state that can come up, in the order found, with its move; None where it is over.

    `outcomes` lists, for each throw, the outcomes that the `follow` of a move answers in turn.
    """

    states: tuple[Outcome, ...]
    start: Target
    moves: tuple[Target | Choice | None, ...]
    outcomes: tuple[tuple[Outcome, ...], ...]

    def __init__(self, states: Any, start: Any, moves: Any, outcomes: Any) -> None:
        """States and moves hold no part and no symbol, so they are not searched for any."""
        super().__init__((), start, (), outcomes)
        fields = states, start, moves, outcomes
        vars(self).update(states=states, moves=moves, fields=fields, _hash=hash((Moves, fields)))

    @cached_property
    def ends(self) -> list[Outcome]:
        return [state for state, move in zip(self.states, self.moves, strict=True) if move is None]

    @cached_property
    def choices(self) -> dict[int, Choice]:
        return {place: move for place, move in enumerate(self.moves) if type(move) is Choice}

    @property
    def opponents(self) -> list[int]:
        """The places of the states in which the opponent chooses."""
        return [place for place, choice in self.choices.items() if choice.opponent]


def successors(move: Target | Choice | None) -> Iterator[int]:
    """The states that a move can lead to, some perhaps more than once."""
    if isinstance(move, int):
        yield move
    elif move is not None:
        for target in move.follow if isinstance(move, Move) else move.targets:
            if isinstance(target, int):
                yield target
            else:
                yield from successors(target)


@loads("last state")
class LastState(Node):
    """Reads a run as the state that it ends in."""


@loads("state after")
class StateAfter(Node):
    """Reads a run as its state after `count` steps, or at its end if that comes sooner."""

    count: Whole

    def check(self) -> None:
        at_least(self.count, 0, "the number of steps")


@loads("rewards")
class Rewards(Node):
    """Reads a run as the sum of the `values` of the states entered; None counts the steps."""

    values: tuple[int, ...] | None

    def of(self, table: Moves) -> tuple[int, ...]:
        return self.values or (1,) * len(table.states)


RunReadout: TypeAlias = LastState | StateAfter | Rewards


def states_shown(table: Moves, asked: RunReadout) -> Any:
    """The states among the outcomes of a reading."""
    if isinstance(asked, Rewards):
        return ()
    return table.ends if isinstance(asked, LastState) else table.states
