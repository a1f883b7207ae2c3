"""Checks on the arguments that the games share."""

from collections.abc import Collection
from typing import Any

from symdice import d
from symdice.errors import RuleError


def choice(value: Any, options: Collection[Any], what: str) -> Any:
    if not any(value == option for option in options):
        raise RuleError(f"{what} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def size(dice: Any, what: str) -> Any:
    """A number of dice, exact and possibly symbolic."""
    try:
        return (dice @ d(1)).mean()
    except RuleError:
        raise RuleError(f"{what} must be a whole number, 0 or more, not {dice!r}") from None


def number(dice: Any, what: str) -> int:
    """A number of dice that is not symbolic."""
    if not (found := size(dice, what)).is_Integer:
        raise RuleError(f"{what} must be a number here, not {dice}")
    return int(found)
