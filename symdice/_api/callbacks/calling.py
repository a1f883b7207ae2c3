"""How a user's function is called: with what arguments, under what guard, and if it fails."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from inspect import CO_VARARGS, signature
from types import FunctionType
from typing import Any, TypeVar

from symdice._api.callbacks.reach import reachable
from symdice._api.callbacks.watching import watched, watched_like_caller
from symdice._api.construction import recent
from symdice._limits.deadline import poll
from symdice._rules.values import shown
from symdice.errors import SymdiceError

T = TypeVar("T")
then_depth: ContextVar[int] = ContextVar("calls of then inside one another", default=0)


def note_argument(error: BaseException, argument: Any) -> None:
    """Tell a function's own error what the function was called on. The innermost call counts."""
    is_users = isinstance(error, Exception) and not isinstance(error, SymdiceError)
    if is_users and not hasattr(error, "__notes__"):
        error.add_note(f"symdice called this function on {shown(argument)}")


class CallingOn:
    """The context of one call of a user's function. It polls, and notes the argument on errors."""

    def __init__(self, argument: Any) -> None:
        self._argument = argument

    def __enter__(self) -> None:
        poll("calling this function on every outcome")

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None:
            note_argument(error, self._argument)


def call(function: Callable[[Any], T], argument: Any) -> T:
    with CallingOn(argument):
        return function(argument)


def guarded(function: Callable[..., T], reached: Sequence[Any] | None = None) -> Callable[..., T]:
    """The function, made to raise an error if it tests a symbol.

    A caller that has already listed what is `reachable` from it passes that as `reached`. A
    function that was made inside another user's function reaches no more than that one, so it is
    not searched.
    """
    if then_depth.get() or recent.shared_cache() is not None:
        return watched_like_caller(function)
    return watched(function, list(reachable(function)) if reached is None else reached)


def spreading(function: Callable[..., T], example: object) -> Callable[[Any], T]:
    """The guarded function as one of a single outcome, of a roll whose `non_integer` is `example`.

    >>> spreading(lambda a, b: a - b, ())((5, 2)), spreading(len, ())((5, 2))
    (3, 2)
    """
    is_spread = isinstance(example, tuple) and takes_parts(function)
    function = guarded(function)
    if not is_spread:
        return function
    return lambda outcome: function(*outcome) if isinstance(outcome, tuple) else function(outcome)


def on_each(function: Callable[..., T], example: object) -> Callable[[Sequence[Any]], list[T]]:
    """As `spreading`, but for a batch of outcomes, and with the argument noted on errors.

    >>> on_each(lambda a, b: a - b, ())([(5, 2), (1, 1)])
    [3, 0]
    """
    is_spread = isinstance(example, tuple) and takes_parts(function)
    return partial(results_of, guarded(function), is_spread)


def results_of(function: Callable[..., T], is_spread: bool, outcomes: Sequence[Any]) -> list[T]:
    """The function's result for each outcome in turn. An error gets a note of its argument."""
    results, spread = [], tuple if is_spread else None
    try:
        for x in outcomes:
            results.append(function(*x) if type(x) is spread else function(x))
    except Exception as error:
        note_argument(error, x)
        raise
    return results


def takes_parts(function: Callable[..., Any]) -> bool:
    """Whether a tuple is spread: over two required positional parameters, or one and `*rest`."""
    # `signature` is slow, and a process makes new lambdas for each state.
    if type(function) is FunctionType and not vars(function):  # so it wraps no other
        required = function.__code__.co_argcount - len(function.__defaults__ or ())
        return required + bool(function.__code__.co_flags & CO_VARARGS) >= 2
    try:
        parameters = signature(function).parameters.values()
    except (ValueError, TypeError):
        return False
    positional = (p for p in parameters if p.kind not in (p.KEYWORD_ONLY, p.VAR_KEYWORD))
    return sum(p.default is p.empty for p in positional) >= 2
