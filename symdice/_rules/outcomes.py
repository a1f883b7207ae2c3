"""Outcomes: integers, names and tuples of outcomes. How they are read, ordered and quoted."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import chain
from typing import Any, TypeAlias

from sympy.logic.boolalg import BooleanAtom

from symdice._algebra.rationals import decimal_digits
from symdice._limits.sizes import limit, limit_error, require
from symdice._rules import values
from symdice._rules.values import shown
from symdice.errors import RuleError

Outcome: TypeAlias = "int | str | tuple[Outcome, ...]"

UNSAID = ...
"""Stands for the items of a tuple, where all that is known is that an outcome is one."""

_LIKE_NOTATION = re.compile(r"\d*[dD][\d%F{(]|\dd")
_NUMBERS = re.compile(r"\d+").findall
_MOST_LETTERS_TO_COMPARE = 20_000
_ALIKE = 0.65
_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"


def outcome(value: Any, what: str) -> Outcome:
    """The outcome that a user's value stands for.

    >>> outcome((True, "7", "seven"), "a face")
    (1, 7, 'seven')
    """
    if is_short_integer(value):
        return value
    if type(value) is tuple and len(value) < 9 and all(map(is_short_integer, value)):
        return value
    if type(value) is str and len(value) <= limit("text") and not _NUMBERS(value):
        return value
    room = limit("parts")

    def read(item: Any, depth: int) -> Outcome:
        nonlocal room
        if (room := room - 1) < 0:
            raise limit_error("parts", f"{what}, a tuple this long,")
        if isinstance(item, tuple):
            require("nesting", depth, f"{what}, a tuple nested this deeply,")
            return tuple([read(part, depth + 1) for part in item])
        if isinstance(item, str):
            require("text", len(item), f"{what}, a name this long,")
            with suppress(RuleError):
                return values.integer(item, what)
            return str.__str__(item)
        if isinstance(item, BooleanAtom):
            return int(bool(item))
        if type(item) is not int and (hint := _hint(item, depth > 1)):
            raise RuleError(
                f"{what} must be an integer, a name or a tuple of those, not {shown(value)}{hint}"
            )
        return values.integer(item, what)

    return read(value, 1)


def is_short_integer(value: Any) -> bool:
    """Whether this is an `int` that needs no reading, and no check of its length."""
    return type(value) is int and value.bit_length() < 64


def _hint(item: Any, in_tuple: bool) -> str:
    """How a message about something that is plainly no number ends; "" if it may be one."""
    if hasattr(item, "pmf"):
        return "; for a tuple of rolls, write together(X, Y)" if in_tuple else ", which is a roll"
    if hasattr(item, "options"):
        return "; `step` itself must return a choice, so put any roll before it into the state"
    if item is None:
        return "; a function needs a `return` on every path"
    return "; make it a tuple" if values.is_collection(item) else ""


def require_spelt_right(asked: Iterable[Any], possible: Callable[[], Iterable[Outcome]]) -> None:
    """Refuse a name that never shows and is nearly one that does, as its chance would be 0.

    Names with different numbers in them are different, and so are two that are both asked for.
    """
    if not (names := {name for name in asked if isinstance(name, str)}):
        return
    shown_names = {name for name in possible() if isinstance(name, str)}
    for name in sorted(names - shown_names):
        others = (x for x in sorted(shown_names - names) if _NUMBERS(x) == _NUMBERS(name))
        spelt = {other.strip().casefold(): other for other in others}
        if len(name) * len(spelt) < _MOST_LETTERS_TO_COMPARE:
            for near in get_close_matches(name.strip().casefold(), spelt, 1, _ALIKE):
                raise RuleError(
                    f"this roll never shows {shown(name)}; did you mean {shown(spelt[near])}? If "
                    "not, leave the name out, or look it up with .chances().get(name, 0)"
                )


def bytes_of(value: Outcome) -> int:
    """About how much memory an outcome takes."""
    if isinstance(value, tuple):
        return 100 + sum(map(bytes_of, value))
    return 60 + len(value) if isinstance(value, str) else 24 + value.bit_length() // 7


def outcome_list(on: Any, example: "Outcome | None", what: str = "`on`") -> list[Outcome]:
    """One outcome or an iterable of them, for a roll whose `non_integer` is `example`."""
    if example is None or (callable(on) and not hasattr(on, "is_integer")):
        return [*values.face_list(on, what)]
    if isinstance(on, tuple) and isinstance(example, tuple):
        raise RuleError(
            f"{what} lists outcomes, and these are tuples, so {shown(on)} has two readings: write "
            f"[{shown(on)}] for that one tuple, or {shown(list(on))} for each of its items"
        )
    items = values.as_list(on, what) if values.is_collection(on) else [on]
    return [outcome(item, f"an outcome in {what}") for item in items]


def sort_key(value: Outcome) -> tuple[Any, ...]:
    """The key that sorts integers before names, and names before tuples."""
    if isinstance(value, tuple):
        return 2, [sort_key(part) for part in value]
    return isinstance(value, str), value


def in_table_order(outcomes: Iterable[Any]) -> list[Outcome]:
    """As `sort_key` sorts them, but with names in the order in which they first appear."""
    outcomes = list(outcomes)
    kinds = set(map(type, outcomes))
    if kinds <= {int}:
        return sorted(outcomes)
    if kinds == {tuple}:  # which are ordered by their items, and there are far fewer of those
        items = in_table_order(dict.fromkeys(chain.from_iterable(outcomes)))
        if set(map(type, items)) <= {int}:
            return sorted(outcomes)
        rank = {item: i for i, item in enumerate(items)}.__getitem__
        return sorted(outcomes, key=lambda x: tuple(map(rank, x)))
    places = {name: i for i, name in enumerate(dict.fromkeys(_names(outcomes)))}

    def key(value: Outcome) -> tuple[Any, ...]:
        if isinstance(value, tuple):
            return 2, [key(part) for part in value]
        return (1, places[value]) if isinstance(value, str) else (0, value)

    return sorted(outcomes, key=key)


def _names(outcomes: Iterable[Outcome]) -> Iterator[str]:
    for value in outcomes:
        if not isinstance(value, int):
            yield from [value] if isinstance(value, str) else _names(value)


def non_integer(outcomes: Iterable[Any]) -> "Outcome | None":
    """The most telling of these that is a name or a tuple: a tuple, or a name like "2d6"."""
    others = [value for value in outcomes if isinstance(value, (str, tuple))]
    if len(others) < 2 or isinstance(others[0], tuple):
        return others[0] if others else None
    return max(others, key=lambda x: 2 if isinstance(x, tuple) else is_like_notation(x))


def is_like_notation(value: Outcome) -> bool:
    return isinstance(value, str) and bool(_LIKE_NOTATION.search(value))


def _example(value: Outcome) -> str:
    return "tuples" if isinstance(value, tuple) else shown(value)


def require_integers(example: "Outcome | None", what: str) -> None:
    """Refuse something numeric of a roll whose `non_integer` is `example`."""
    if example is not None:
        raise not_a_number(example, what)


def not_a_number(example: Outcome, what: str) -> RuleError:
    remedy = (
        f"A name is never read as notation: write parse({shown(example)})"
        if is_like_notation(example)
        else "Give each outcome a number with .then(...), or each die with .score(...) or "
        ".count(on=...); or ask for .chances()"
    )
    return RuleError(f"{what} needs integers, and this can show {_example(example)}. {remedy}")


def no_total(example: Outcome) -> RuleError:
    return RuleError(
        f"dice that can show {_example(example)} have no total. Read them with .dice(), "
        ".count(on=...), .score(...), .tally(...), .largest_set() or fold(...)"
        + (f"; for notation, write parse({shown(example)})" if is_like_notation(example) else "")
    )


def is_visible(character: str) -> bool:
    return character.isprintable() or character in _JOINERS


def quoted(outcome: Any) -> str:
    """An outcome or a formula for one, with each name in double quotes and escaped as in JSON."""
    if isinstance(outcome, int):
        return decimal_digits(outcome)
    if isinstance(outcome, tuple):
        return f"({', '.join(map(quoted, outcome))}{',' * (len(outcome) == 1)})"
    if not isinstance(outcome, str):
        return str(outcome)
    escaped = (c if is_visible(c) and c not in '"\\' else json.dumps(c)[1:-1] for c in outcome)
    return f'"{"".join(escaped)}"'
