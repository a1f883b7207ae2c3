"""The limit 'effort', which bounds a search by a count of operations and not by the clock.

The kernel and the tactics call `spend` with a rough size of each operation. A search that overdraws
its `budget` ends as "undecided", at the same place on a fast machine as on a slow one. So a change
to any amount can change a verdict.

`spend` also polls the deadline. That raises `LimitError`, which is a refusal and never a verdict.

>>> with budget(1):
...     spend(10**9)
Traceback (most recent call last):
symdice._proof.effort.EffortExhausted
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

from symdice._limits.deadline import poll, refuse_if_too_long, request_memo
from symdice._limits.sizes import limit

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")
_UNITS = 100_000  # for each unit of the limit 'effort'; one is about a microsecond
_STEPS_PER_UNIT = 10
_WHAT = "searching for a proof"


@dataclass
class _Account:
    """What is left of a budget, what `spend_once` has counted, and what is `remembered`."""

    left: int
    counted: set[Hashable] = field(default_factory=set)
    answers: dict[Hashable, Any] = field(default_factory=dict)


_account: ContextVar[_Account | None] = ContextVar("effort", default=None)


class EffortExhausted(Exception):
    """The effort bound was reached."""


@contextmanager
def budget(share: int = 100, *, is_part: bool = False) -> Iterator[None]:
    """Bound the work inside to this percentage of the limit 'effort'.

    A budget inside another is separate from it, unless it `is_part` of it: what it has spent then
    counts against the outer one too, which is found overdrawn when next spent from.
    """
    outer, units = _account.get(), limit("effort") * _UNITS * share // 100
    token = _account.set(account := _Account(units))
    try:
        yield
    finally:
        _account.reset(token)
        if is_part and outer is not None:
            outer.left -= units - account.left


def affordable(units: int) -> bool:
    """Whether a whole new budget would cover this much."""
    return units <= limit("effort") * _UNITS


def spend(units: int) -> None:
    """Count work against the current budget, if any; `EffortExhausted` once that is overdrawn."""
    poll(_WHAT)
    if (account := _account.get()) is not None:
        account.left -= units
        if account.left < 0:
            raise EffortExhausted


def spend_once(key: Hashable, units: int) -> None:
    """Count the work of a cached result, the first time that this budget asks for it.

    That work is one call to SymPy's factoring, which cannot poll. So if the budget allows it but
    the limit 'work' does not, it is refused beforehand.
    """
    if (account := _account.get()) is not None and key not in account.counted:
        account.counted.add(key)
        spend(units)
        if units > _UNITS:
            refuse_if_too_long(units * _STEPS_PER_UNIT, _WHAT)


def remembered(function: Callable[[*_Arguments], _T]) -> Callable[[*_Arguments], _T]:
    """Work out each answer of a function once in a budget. It must depend on the arguments alone.

    Nothing is kept from one budget to the next, so no search is cheaper for what came before it.
    """

    @wraps(function)
    def once(*arguments: *_Arguments) -> _T:
        if (account := _account.get()) is None:
            return function(*arguments)
        answers: dict[Hashable, _T] = account.answers
        if (key := (function, arguments)) not in answers:
            answers[key] = function(*arguments)
        return answers[key]

    return once


def shared_memo(owner: Hashable) -> dict[Any, Any]:
    """A table that the budgets of one request share. No search may spend less for what it holds."""
    return request_memo(owner)


def paced(cases: Sequence[_T]) -> Iterator[_T]:
    """Each of several cases of like effort, in turn.

    After two, `EffortExhausted` is raised as soon as the budget could not cover the rest even if
    each took as little as the least so far.
    """
    account, costs = _account.get() or _Account(0), list[int]()
    for done, case in enumerate(cases):
        if done >= 2 and min(costs) * (len(cases) - done) > account.left:
            raise EffortExhausted
        before = account.left
        yield case
        costs.append(before - account.left)
