"""Users' functions of a process's states: rewards for `sum_of`, and scores for `maximize`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from itertools import compress, islice
from typing import Any, NamedTuple, TypeAlias

from sympy import Basic

from symdice._algebra.batches import polled
from symdice._algebra.markov.decisions import Stalemate, Stalling, optimal_policy
from symdice._api.callbacks.calling import call, spreading
from symdice._limits.deadline import poll, tracked
from symdice._numeric.evaluate import measure, transitions
from symdice._rules import values
from symdice._rules.core.lower import lower_process
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax import nodes
from symdice._rules.syntax.moves import Choice, Move, Moves, Rewards, Target, successors
from symdice._rules.values import shown
from symdice._serialize.tags import stored
from symdice.errors import RuleError, UnsupportedError

_WHAT = "following a policy through its states"
_STATES_TO_SAMPLE = 100
_SUCCESSORS_TO_SAMPLE = 50


@stored("policy layout")
class Layout(NamedTuple):
    """What it takes to tell a policy, besides its labels."""

    parameters: tuple[str, ...] = ()
    """Those of `step`, which name the parts of a state."""
    opponents: tuple[Outcome, ...] = ()
    """The states in which the opponent chooses."""
    spreads: tuple[int, ...] = ()
    """For each part, how many values a choice can lead to, summed over a sample of the choices."""


Told: TypeAlias = tuple[tuple[tuple[Outcome, Outcome], ...] | None, Layout]
"""Each state that had a choice with the label chosen, or None before `maximize`; and the layout."""


def told(table: Moves, picks: Mapping[int, int], parameters: tuple[str, ...]) -> Told:
    """A policy for the open choices of a table, in the user's terms."""
    labels = [(table.states[s], choice.labels[picks[s]]) for s, choice in table.choices.items()]
    choices, spreads = list(table.choices.values()), Counter[int]()
    for choice in polled(choices[:: 1 + len(choices) // _STATES_TO_SAMPLE], _WHAT):
        following = (
            table.states[state] for state in islice(successors(choice), _SUCCESSORS_TO_SAMPLE)
        )
        parts = zip(*(state for state in following if isinstance(state, tuple)), strict=False)
        spreads.update({i: len(set(part)) for i, part in enumerate(parts)})
    opponents = tuple([table.states[state] for state in table.opponents])
    return tuple(labels), Layout(parameters, opponents, tuple(spreads.values()))


def rewards(table: Moves, function: Callable[..., Any]) -> Rewards:
    """The function's value at each state that a step can enter; it is not asked about others."""
    amounts = [0] * len(table.states)
    for state, value in _values_at(function, "sum_of", table, _entered(table)).items():
        if type(value) is not int or abs(value) >= 1 << 64:
            what = f"what sum_of adds for the state {shown(table.states[state])}"
            value = values.integer(value, what)
        amounts[state] = value
    return Rewards(tuple(amounts))


def _entered(table: Moves) -> list[int]:
    return sorted({state for move in tracked(table.moves, _WHAT) for state in successors(move)})


def _values_at(function: Any, verb: str, table: Moves, states: Iterable[int]) -> dict[int, Any]:
    """What a user's function gives for the states with these numbers."""
    if not callable(function):
        raise RuleError(f"{verb} takes a function of the state, not {shown(function)}")
    function = spreading(function, ())
    return {state: call(function, table.states[state]) for state in states}


def maximized(
    process: nodes.Process, score: Callable[..., Any], cost: Any
) -> tuple[nodes.Process, dict[int, int]]:
    """The process under the best policy, and the option that it picks in each state."""
    if process.symbols:
        name = min(symbol.name for symbol in process.symbols)
        raise UnsupportedError(
            f"the best choices can change with {name}; give it a value first, as in "
            f".subs({name}=...).maximize(...)"
        )
    table, steps = process.table, transitions(lower_process(process)).steps
    ends = (state for state, move in enumerate(table.moves) if move is None)
    scores = {
        state: _number(value, f"the score of the state {shown(table.states[state])}")
        for state, value in _values_at(score, "maximize", table, ends).items()
    }
    costs: Fraction | list[Fraction]
    if callable(cost) and not isinstance(cost, Basic):
        # What it costs to enter a state is paid on leaving it, or else out of its score.
        costs = [Fraction(0)] * len(table.states)
        for state, value in _values_at(cost, "maximize", table, _entered(table)).items():
            costs[state] = _cost(value, f"the cost of the state {shown(table.states[state])}")
        scores = {state: value - costs[state] for state, value in scores.items()}
    else:
        costs = _cost(cost, "`cost`")
    options = [
        [] if move is None else steps(move.targets if isinstance(move, Choice) else (move,), True)
        for move in polled(table.moves, _WHAT, 1000)
    ]
    try:
        picks = optimal_policy(options, scores, costs, set(table.opponents))
    except Stalling as error:
        raise RuleError(
            f"from the state {shown(table.states[error.args[0]])} the opponent can keep this game "
            "from ending, whatever the player does, and an endless game has no score. Take away "
            "the choice that stalls, or count the rounds in the state and have `until` stop them"
        ) from None
    except Stalemate as error:
        raise RuleError(
            f"from the state {shown(table.states[error.args[0]])} each side does best to wait for "
            "the other to end this game, so the score depends on who gives way. Add a rule that "
            "settles it, such as a draw after two passes; with a `cost`, the player gives way"
        ) from None
    for state in steps([table.start])[0].targets:
        if options[state] and state not in picks:
            raise RuleError(
                f"this process may never end from the state {shown(table.states[state])}, whatever "
                "is chosen, so no policy is best; have `until` hold where it gets stuck"
            )
    picks = dict.fromkeys(table.choices, 0) | picks
    return pruned(process, picks), picks


def _cost(value: Any, what: str) -> Fraction:
    if (cost := _number(value, what)) < 0:
        raise RuleError(f"{what} must be at least 0, not {cost}, or it could pay never to end")
    return cost


def _number(value: Any, what: str) -> Fraction:
    if not isinstance(number := values.number(value, what), Fraction):
        raise RuleError(f"{what} must be a number, since the best choice can change with {number}")
    return number


class _Numbering(dict[int, int]):
    """Numbers from 0 on, for keys in the order in which they are first looked up."""

    def __init__(self) -> None:
        self.keys_in_order: list[int] = []

    def __missing__(self, key: int) -> int:
        number = self[key] = len(self)
        self.keys_in_order.append(key)
        return number


def pruned(process: nodes.Process, picks: Mapping[int, int]) -> nodes.Process:
    """The process with these choices made, and without the states that cannot then come up.

    `picks` maps a state's number to that of its option. Outcomes of weight 0 are dropped too.
    """
    table, new_numbers, new_moves = process.table, _Numbering(), dict[int, Move]()
    kept_states, number_of = new_numbers.keys_in_order, new_numbers.__getitem__
    all_weights = [measure(throw).weights for throw in lower_process(process).throws]
    is_possible = [
        [bool(weights.get(x)) for x in listed]
        for weights, listed in zip(all_weights, table.outcomes, strict=True)
    ]

    has_zeros = not all(map(all, is_possible))

    def renumbered(target: Target) -> Target:
        if isinstance(target, int):
            return number_of(target)
        if (move := new_moves.get(id(target))) is None:  # so that a shared move stays shared
            poll(_WHAT)
            throw, follow = target
            function: Any = renumbered if Move in map(type, follow) else number_of
            possible = compress(follow, is_possible[throw]) if has_zeros else follow
            move = new_moves[id(target)] = Move(throw, tuple(map(function, possible)))
        return move

    start, moves = renumbered(table.start), list[Target | Choice | None]()
    for state in kept_states:  # which grows
        move = table.moves[state]
        if not isinstance(move, Choice):
            moves.append(None if move is None else renumbered(move))
        elif state in picks:
            moves.append(renumbered(move.targets[picks[state]]))
        else:
            moves.append(move._replace(targets=tuple(map(renumbered, move.targets))))
    states = tuple([table.states[state] for state in kept_states])
    outcomes = tuple(map(tuple, map(compress, table.outcomes, is_possible)))
    return nodes.Process(process.throws, Moves(states, start, tuple(moves), outcomes))
