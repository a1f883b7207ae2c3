"""Passing named counts to a user's function, in whichever way its parameters ask for them."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from types import FunctionType
from typing import Any

from sympy import Expr

from symdice._api.callbacks.calling import guarded, note_argument
from symdice._api.callbacks.vetting import Vetting
from symdice._api.callbacks.watching import truth
from symdice._limits.deadline import tracked
from symdice._rules import values
from symdice._rules.syntax.count_formulas import CountValues
from symdice._rules.syntax.recorded import Counts
from symdice.errors import RuleError

Function = Callable[..., Any]
CALLS_PER_POLL = 16


def require_counts(asked: Iterable[Any], names: Sequence[str]) -> None:
    """Refuse anything `asked` that is not among the `names` of the counts."""
    for name in asked:
        if not isinstance(name, str) or name not in names:
            raise RuleError(
                f"there is no count {values.shown(name)}; the counts are {', '.join(names)}"
            )


def of_all_counts(function: Function, names: Sequence[str]) -> Function:
    """A user's function, guarded, as one that takes all the counts in the order of their `names`.

    It gets the counts that its parameters name. If they name none, it gets them all in order.

    >>> of_all_counts(lambda ones: ones, ["hits", "ones"])(4, 1)
    1
    >>> of_all_counts(lambda a, b: a - b, ["hits", "ones"])(4, 1)
    3
    """
    return _vetted(function, _on_integers(function, tuple(names)))


def _on_integers(function: Function, names: tuple[str, ...]) -> Function:
    if not callable(function):
        raise RuleError(f"expected a function of the counts, not {values.shown(function)}")
    if type(function) is FunctionType and not vars(function):  # `signature` is slow
        code = function.__code__
        if code.co_varnames[: code.co_argcount] == names and not code.co_kwonlyargcount:
            return guarded(function)
    return _bound(guarded(function), _parameters(function), names)


def _vetted(function: Function, bound: Function) -> Function:
    vetting = cache(partial(Vetting, function))

    def on_vetted_counts(*counts: Any) -> Any:
        for count in counts:
            if type(count) is not int:
                return vetting().traced(bound, counts)
        return bound(*counts)

    return on_vetted_counts


def _parameters(function: Function) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # a built-in such as max
        return [inspect.Parameter("counts", inspect.Parameter.VAR_POSITIONAL)]


def _bound(
    function: Function, parameters: list[inspect.Parameter], names: tuple[str, ...]
) -> Function:
    single = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    required = [p for p in single if p.default is p.empty]
    takes_any_name = any(p.kind is p.VAR_KEYWORD for p in parameters)
    named = names if takes_any_name else [p.name for p in single if p.name in names]
    if not named and (len(required) == len(names) or single != parameters):
        with suppress(TypeError):
            inspect.Signature(parameters).bind(*names)
            return function
    leading = [p for p in single if p.kind is p.POSITIONAL_ONLY]
    by_position = [p.name for p in leading if p in required or p.name in named]
    require_counts([p.name for p in (*required, *leading[: len(by_position)])], names)
    if inspect.isfunction(function):
        code = function.__code__
        if code.co_varnames[: code.co_argcount] == names:
            return function
    places = [names.index(name) for name in by_position]
    if takes_any_name and not places:
        return lambda *counts: function(**dict(zip(names, counts, strict=True)))
    keywords = [(name, names.index(name)) for name in named if name not in by_position]
    return lambda *counts: function(
        *[counts[i] for i in places], **{name: counts[i] for name, i in keywords}
    )


class CountCondition:
    """A user's test of the counts, and the values that some must have. It takes all the counts."""

    def __init__(
        self, function: Function | None, wanted: Mapping[str, Any], names: Sequence[str]
    ) -> None:
        if function is None and not wanted:
            raise RuleError("give a condition, as in (lambda hits, ones: ones > hits) or (hits=0)")
        require_counts(wanted, names)
        allowed = {name: sorted(values.faces(on, f"`{name}`")) for name, on in wanted.items()}
        self.as_written = function, allowed
        self._allowed = [(names.index(name), listed) for name, listed in allowed.items()]
        self._test: Function = lambda *_: True
        self._on_integers = self._test
        if function is not None:
            self._on_integers = _on_integers(function, tuple(names))
            self._test = _vetted(function, self._on_integers)

    def __call__(self, *counts: Any) -> bool:
        for place, listed in self._allowed:
            if counts[place] not in listed:
                return False
        result = self._test(*counts)
        return result if type(result) is bool else truth(result)

    def only_reads(self) -> bool:
        """Whether its function would be none the worse for a run on stand-ins."""
        return (function := self.as_written[0]) is None or Vetting(function).only_reads

    def by_bounds(self, *counts: Any) -> bool:
        """The same test, where values with no gap between them take two comparisons in all."""
        for place, listed in self._allowed:
            if not (listed and listed[0] <= counts[place] <= listed[-1]):
                return False
            if listed[-1] - listed[0] >= len(listed) and counts[place] not in listed:
                return False
        return truth(self._test(*counts))

    def weight_passing(self, weights: Mapping[Counts, int]) -> int:
        """The weight of all the counts that pass, which are tried in rising order."""
        listed, test, total = sorted(weights), self._on_integers, 0
        for place, allowed in self._allowed:
            listed = [counts for counts in listed if counts[place] in allowed]
        for first in tracked(range(0, len(listed), CALLS_PER_POLL), "reading the counts"):
            try:
                for counts in listed[first : first + CALLS_PER_POLL]:
                    if (result := test(*counts)) is True or (result is not False and truth(result)):
                        total += weights[counts]
            except Exception as error:
                note_argument(error, counts)
                raise
        return total


def read_condition(
    function: Function | None, wanted: Mapping[str, Any], names: Sequence[str]
) -> tuple[CountCondition | None, CountValues]:
    """The arguments of `probability` or `given`, as a test and the values that some counts have.

    There are such values only if one holds a symbol. Otherwise they are all part of the test.
    """
    require_counts(wanted, names)
    wanted = {
        name: values.as_list(x, f"`{name}`") if values.is_collection(x) else x
        for name, x in wanted.items()
    }
    for name, x in wanted.items():
        if isinstance(x, list) and any(map(_has_symbols, x)):
            raise RuleError(
                f"`{name}` takes one expression, or a list of numbers, and this list holds a "
                f"symbol; ask about each value on its own, as in {name}={x[-1]}"
            )
    if not any(map(_has_symbols, wanted.values())):
        return CountCondition(function, wanted, names), ()
    listed = {name: x for name, x in wanted.items() if isinstance(x, list)}
    single = [(name, x) for name, x in wanted.items() if name not in listed]
    return (
        CountCondition(function, listed, names) if function is not None or listed else None,
        tuple((names.index(name), values.whole(x, f"`{name}`")) for name, x in single),
    )


def _has_symbols(value: Any) -> bool:
    return isinstance(value, Expr) and bool(value.free_symbols)
