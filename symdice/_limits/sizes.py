"""The limits on a request, and the refusal of whatever is too large by its size alone."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from types import MappingProxyType

from symdice.errors import LimitError, RuleError

DEFAULTS: Mapping[str, int] = MappingProxyType(
    {
        "text": 10_000,
        "nesting": 50,
        "parts": 200_000,
        "outcomes": 2_000_000,
        "digits": 200_000,
        "memory": 300,
        "work": 20_000,
        "rows": 100_000,
        "sweep": 1_000,
        "decimals": 10_000,
        "effort": 100,
    }
)
NO_DEADLINE = 10**12
"""A value of the limit 'work' that is never reached."""

_current: ContextVar[Mapping[str, int]] = ContextVar("limits", default=DEFAULTS)


@contextmanager
def limits(**changes: int) -> Iterator[Mapping[str, int]]:
    """Change limits inside a `with` block, for this thread or task alone.

    Each keyword in `changes` names a limit, such as `work` or `memory`, and gives its new value.

    >>> with limits(work=60_000) as current:
    ...     current["work"]
    60000
    """
    for name, value in changes.items():
        if name not in DEFAULTS:
            raise RuleError(f"there is no limit {name!r}; the limits are {', '.join(DEFAULTS)}")
        if type(value) is not int or value < 1:
            raise RuleError(f"the limit {name!r} must be a whole number above 0")
    token = _current.set(MappingProxyType({**_current.get(), **changes}))
    try:
        yield _current.get()
    finally:
        _current.reset(token)


def limit(name: str) -> int:
    return _current.get()[name]


def has_default_limits() -> bool:
    return _current.get() is DEFAULTS


def limit_error(name: str, what: str, amount: int = 0) -> LimitError:
    """The refusal of `what`, with the amount that it needs if that is known."""
    shown = f"{amount:,}" if amount < 10**12 else f"{Decimal(amount):.1e}"
    needs = f"it needs {shown}; " if amount else ""
    return LimitError(
        f"{what} is past the limit '{name}' ({needs}the limit is {limit(name):,}). "
        f"Raise it with --max {name}=N, or `with symdice.limits({name}=N):` in Python"
    )


def require(name: str, amount: int, what: str) -> None:
    """Refuse `what` if it needs more than the limit `name` allows."""
    if amount > _current.get()[name]:
        raise limit_error(name, what, amount)


def bytes_for(count: int, bits: int) -> int:
    """The memory that a list of `count` integers of this length takes."""
    return count * (bits // 7 + 40)


def require_room(what: str, count: int = 1, bits: int = 0) -> None:
    """Refuse a list of `count` integers of `bits` bits that is too long, too wide or too large."""
    if count > 1000 or bits > 1000 or _current.get() is not DEFAULTS:
        require("outcomes", count, what)
        require("digits", bits * 3 // 10, what)
        require("memory", bytes_for(count, bits) >> 20, what)
