"""The limits on a request, and the cost model that is consulted before work starts."""

from collections.abc import Callable, Iterator, Mapping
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
        "work": 10_000,
        "rows": 100_000,
        "sweep": 1_000,
        "decimals": 10_000,
        "effort": 100,
    }
)

_current: ContextVar[Mapping[str, int]] = ContextVar("limits", default=DEFAULTS)
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


@contextmanager
def limits(**changes: int) -> Iterator[Mapping[str, int]]:
    """Change limits inside a `with` block, for this thread or task alone.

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


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """Tell `listener` about each long piece of work as it starts."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(what: str) -> None:
    if listener := _listener.get():
        listener(what)


def limit(name: str) -> int:
    return _current.get()[name]


def require(name: str, amount: int, what: str) -> None:
    """Refuse `what` if it needs more than the limit `name` allows."""
    if amount > limit(name):
        shown = f"{amount:,}" if amount < 10**12 else f"{Decimal(amount):.1e}"
        raise LimitError(
            f"{what} is past the limit '{name}' (it needs {shown}; the limit is {limit(name):,}). "
            f"Raise it with --max {name}=N, or `with symdice.limits({name}=N):` in Python"
        )


def cost(count: int, bits: int = 0, times: int = 0) -> int:
    """Roughly the nanoseconds for `count` products of a `bits`-bit and a `times`-bit integer."""
    short, long = sorted((bits // 30 + 1, times // 30 + 1))
    halvings = (short // 70).bit_length()  # Karatsuba saves a quarter at each
    return count * (80 + 3 * long + (3 * long * short * 3**halvings >> 2 * halvings + 1))


def afford(what: str, nanoseconds: int = 0, *, count: int = 1, bits: int = 0) -> None:
    """Refuse work that is too slow, or that holds too many (`count`) or too long numbers."""
    if nanoseconds < 1_000_000 and count < 1000 and bits < 1000 and _current.get() is DEFAULTS:
        return
    require("outcomes", count, what)
    require("digits", bits * 3 // 10, what)
    require("memory", count * (bits // 7 + 40) >> 20, what)
    require("work", nanoseconds // 1_000_000, what)
    if nanoseconds > 200_000_000:
        announce(what)
