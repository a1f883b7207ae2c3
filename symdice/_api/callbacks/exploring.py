"""A user's process as a table of every state that can come up, found by breadth-first search."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from inspect import signature
from typing import Any

from sympy import Expr
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction

from symdice._api.callbacks.calling import note_argument, spreading, takes_parts
from symdice._api.callbacks.drafts import drafting
from symdice._api.callbacks.move_table import MoveTable, UnboundedThrow
from symdice._api.callbacks.skip_free import recognised
from symdice._api.callbacks.watching import truth
from symdice._api.construction.handles import rule_or_outcome
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax import nodes
from symdice._rules.syntax.moves import Choice, Moves, Target
from symdice._rules.syntax.skip_free import SkipFree
from symdice._rules.values import shown
from symdice._serialize.tags import stored
from symdice.errors import LimitError, RuleError, SymdiceError, UnsupportedError

_MANY_STATES = 100
_HUGE = 1 << 64


@stored("options")
@dataclass(repr=False, unsafe_hash=True)  # a frozen one is slower to make
class Options:
    """What `choose` returns: each label with what follows it, and who picks."""

    options: tuple[tuple[Outcome, Any], ...]
    """What follows is a rule. Within a step it may also be a drafted roll, or a plain state."""
    opponent: bool = False

    def __repr__(self) -> str:
        whose = "the opponent's" if self.opponent else "a"
        return f"<{whose} choice among {shown([label for label, _ in self.options])}>"


class _SymbolicEnd(Exception):
    """Whether a state is an end depends on a symbol."""


def explored(start: Any, step: Any, until: Any) -> nodes.Process | SkipFree:
    """The process that these arguments of `Process` describe.

    If its start or its end depends on a symbol it has no table, and is read as a skip-free chain.
    """
    for name, function, example in (("step", step, "x + d(6)"), ("until", until, "x >= 20")):
        if not callable(function):
            raise RuleError(
                f"`{name}` must be a function of the state, such as lambda x: {example}, not "
                f"{shown(function)}"
            )
    if not (isinstance(start, Expr) and start.free_symbols):
        with suppress(_SymbolicEnd):
            return _searched(start, spreading(step, ()), spreading(until, ()))
    return recognised(rule_or_outcome(start, "the start"), step, until)


def parameter_names(step: Callable[..., Any]) -> tuple[str, ...]:
    """The parameters that a tuple is spread over, or else the one that takes a whole state.

    >>> parameter_names(lambda pot, over: 0), parameter_names(lambda pot, bonus=1: 0)
    (('pot', 'over'), ('pot',))
    """
    try:
        parameters = signature(step).parameters.values()
    except (ValueError, TypeError):
        return ("state",)
    named = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return tuple(p.name for p in (named if takes_parts(step) else named[:1])) or ("state",)


def _searched(start: Any, step: Callable[[Any], Any], until: Callable[[Any], Any]) -> nodes.Process:
    table, moves = MoveTable(), list[Target | Choice | None]()
    state: Outcome | None = None
    try:
        with drafting():
            first = table.move(start, "the start")
            for state in table.states:  # which grows
                table.check_limits()
                try:
                    if (is_over := until(state)) is not False and _is_over(is_over):
                        moves.append(None)
                        continue
                    result = step(state)
                except Exception as error:
                    note_argument(error, state)
                    raise
                if type(result) is Options:
                    moves.append(table.choice(result.options, result.opponent))
                else:
                    moves.append(table.move(result))
    except UnboundedThrow:
        what = "the start" if state is None else f"the step from {shown(state)}"
        raise RuleError(
            f"{what} is a roll with no bound, and a process needs finitely many states. Cap it, as "
            "in minimum(x + d(6).explode(), 20); for the rolls to reach a total, use X.rolls_to(20)"
        ) from None
    except SymdiceError as error:
        raise _located(error, state, len(table.states)) from None
    all_moves = Moves(tuple(table.states), first, tuple(moves), tuple(table.outcomes))
    return nodes.Process(tuple(table.throws), all_moves)


def _is_over(result: Any) -> bool:
    """The truth of what `until` gives."""
    if isinstance(result, Relational | BooleanFunction) and result.free_symbols:
        raise _SymbolicEnd
    return truth(result)


def _located(error: SymdiceError, state: "Outcome | None", states_found: int) -> SymdiceError:
    """The refusal, told in which state it came up, and with advice if the states seem endless."""
    where = "at the start" if state is None else f"in the state {shown(state)}"
    if states_found > _MANY_STATES and (isinstance(error, LimitError) or _has_huge_number(state)):
        where = (
            f"{where}, with {states_found:,} states found. If they are endless, hold the "
            "state within bounds, with minimum(...) or `until`; a count or a sum that only the "
            "answer needs belongs in .steps() or .sum_of(...)"
        )
    elif isinstance(error, UnsupportedError):
        where += ", and a step needs finitely many known outcomes"
    return type(error)(f"{error}. This came up {where}")


def _has_huge_number(state: "Outcome | None") -> bool:
    """States that keep multiplying outgrow what an outcome may be, long before any limit."""
    if isinstance(state, tuple):
        return any(map(_has_huge_number, state))
    return isinstance(state, int) and abs(state) > _HUGE
