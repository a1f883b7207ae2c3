"""One deadline for a whole request, in the CPU time of the thread that makes it.

A request is one call of a public function, or one command. Whatever it calls, users' functions
included, runs against the same deadline, which is the limit 'work'. Long loops call `poll`, and
the limits on size keep each step between two polls short. For what neither foresees, in SymPy or in
a user's function, the `watchdog` interrupts work that has stopped polling.

The deadline decides only whether there is an answer, never which. Once it has passed, the request
is refused, even if some caller caught the error and found another way. The one exception is an
`optional_part`.
"""

import time
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from itertools import pairwise
from math import inf
from typing import Any, ParamSpec, TypeVar

from symdice._limits.sizes import limit, limit_error, require
from symdice._limits.watchdog import PERIOD, Watchdog, peak_megabytes
from symdice.errors import LimitError, RuleError

T = TypeVar("T")
Arguments = ParamSpec("Arguments")

cpu_time = getattr(time, "thread_time", time.process_time)  # WebAssembly has no clock for a thread

STEPS_PER_SECOND = 10_000_000
"""The scale of estimates. A step is one turn of a Python loop over short integers."""
_HOPELESS = 4
"""An estimate refuses work that can be polled only if it comes to this many times the limit."""
_CHECK_EVERY = 0.005
"""Seconds between readings of the CPU clock, which takes a system call."""
_REPORT_EVERY = 0.05
_LARGEST_BATCH = 128
_EARLIEST_INTERRUPT = 1
"""Seconds into a request. Before then, work is always left to reach its next poll."""
_MOST_GROWTH = 2.5
"""How far a request may raise the peak memory of the process, in units of the limit 'memory'."""


class OutOfTime(LimitError):
    """The deadline has passed. Unlike a limit on size, that depends on the machine."""


class _Interrupt(BaseException):
    """`OutOfTime` on its way out of other people's code, which must not take it for an error."""


class _Request:
    """The state of one request. Times are CPU seconds since it began."""

    def __init__(self) -> None:
        self.work = limit("work")
        self.deadline = self.work / 1000
        self.clock_at_start = cpu_time()
        self.last_check = time.monotonic()
        self.next_check = self.last_check + _CHECK_EVERY
        self.next_report = _REPORT_EVERY
        self.overrun: OutOfTime | None = None
        self.failures: dict[Hashable, float] = {}
        self.kept_bytes = 0
        self.stage: tuple[str, int, int] | None = None
        self.held: dict[Hashable, AbstractContextManager[None]] = {}
        self.memos: dict[Hashable, dict[Any, Any]] = {}
        self.first_peak: int | None = None
        self.is_on_other_thread = False

    def spent(self) -> float:
        return cpu_time() - self.clock_at_start

    def out_of_time(self, what: str) -> OutOfTime:
        self.overrun = OutOfTime(*limit_error("work", what).args)
        return self.overrun

    def check(self, what: str) -> None:
        self.last_check = time.monotonic()
        if (spent := self.spent()) > self.deadline:
            raise self.out_of_time(what)
        self.next_check = self.last_check + _CHECK_EVERY
        if spent >= self.next_report:
            self.next_report = spent + _REPORT_EVERY
            if self.stage:
                what = "{}: {:,} of {:,}".format(*self.stage)
            announce(f"{what} ({int(100_000 * spent / self.work)}% of the limit 'work' used)")


_current: ContextVar[_Request | None] = ContextVar("request", default=None)
_listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)


def _look_in() -> None:
    """Interrupt a request that has outgrown the memory, or is late and has stopped polling."""
    if not (current := _current.get()) or current.is_on_other_thread:
        return
    peak = peak_megabytes()
    current.first_peak = current.first_peak or peak
    if peak - current.first_peak > _MOST_GROWTH * limit("memory"):
        current.overrun = OutOfTime(*limit_error("memory", "this request").args)
        raise _Interrupt
    if time.monotonic() > current.last_check + PERIOD / 2 and current.spent() > _EARLIEST_INTERRUPT:
        try:
            current.check("this request")
        except OutOfTime:
            raise _Interrupt from None


_watchdog = Watchdog(_look_in)


def request(function: Callable[Arguments, T]) -> Callable[Arguments, T]:
    """Give each call a deadline, unless it is part of a request that has one under this limit."""

    @wraps(function)
    def within_deadline(*args: Arguments.args, **kwargs: Arguments.kwargs) -> T:
        if (outer := _current.get()) and outer.work == limit("work"):
            poll("building this rule")
            return function(*args, **kwargs)
        token = _current.set(current := _Request())
        is_watched = not outer and _watchdog.start()
        try:
            result = function(*args, **kwargs)
        except _Interrupt:
            if not current.overrun:
                raise
        finally:
            _current.reset(token)
            if is_watched:
                _watchdog.stop()
            for context in current.held.values():
                context.__exit__(None, None, None)
        if current.overrun:
            raise current.overrun
        return result

    return within_deadline


def poll(what: str) -> None:
    """Refuse `what` if the deadline has passed. Call it at least every few milliseconds of work."""
    if (current := _current.get()) and time.monotonic() >= current.next_check:
        current.check(what)


def refuse_if_hopeless(steps: int, what: str) -> None:
    """Refuse at once what takes so many steps that waiting for the deadline is pointless."""
    _refuse_beyond(_HOPELESS, steps, what)


def refuse_if_too_long(steps: int, what: str) -> None:
    """Refuse one call into a library, which cannot poll, if it may take half of the limit.

    A call that begins just before the deadline then ends within one and a half times the limit.
    """
    _refuse_beyond(1 / 2, steps, what)
    poll(what)


def _refuse_beyond(share: float, steps: int, what: str) -> None:
    milliseconds = 1000 * steps // STEPS_PER_SECOND
    if milliseconds > share * limit("work"):
        raise limit_error("work", what, milliseconds if share > 1 else 2 * milliseconds)


def attempt(key: Hashable, work: Callable[..., T], *arguments: object) -> T:
    """Do a piece of work, unless it has already failed after more time than is now left."""
    if not (current := _current.get()):
        return work(*arguments)
    poll("reading this rule")
    if current.failures and current.failures.get(key, 0) > current.deadline - current.spent():
        raise current.out_of_time("this roll")
    start = time.monotonic()
    try:
        return work(*arguments)
    except OutOfTime:
        current.failures[key] = min(time.monotonic() - start, current.spent())
        raise


@contextmanager
def optional_part(seconds: float = inf) -> Iterator[None]:
    """Hold a quarter of the time left back, for a request that can go on without this part.

    It gets no more than these `seconds`. A slow machine may leave out a part that a fast one
    keeps. So the output must say that it is left out, or else be the same either way.
    """
    current = _current.get() or _Request()
    deadline, overrun = current.deadline, current.overrun
    spent = current.spent()
    current.deadline = min(deadline - max(deadline - spent, 0) / 4, spent + seconds)
    try:
        with suppress(_Interrupt):
            yield
        if current.overrun and current.overrun is not overrun:  # it was caught inside
            raise current.overrun
    finally:
        current.deadline, current.overrun = deadline, overrun


def continued_on_thread(work: Callable[[], T]) -> Callable[[], T]:
    """Wrap work for another thread, which this one waits for, so that its time counts too."""
    current = _current.get() or _Request()
    own_start, spent = current.clock_at_start, current.spent()

    def timed() -> T:
        was_on_other_thread, current.is_on_other_thread = current.is_on_other_thread, True
        current.clock_at_start = cpu_time() - spent
        try:
            return work()
        finally:
            current.clock_at_start = own_start - (current.spent() - spent)
            current.is_on_other_thread = was_on_other_thread

    return timed


def cancel() -> None:
    """Make whatever still works on this request stop at its next poll."""
    if current := _current.get():
        current.deadline = -1


def hold(context: Callable[[], AbstractContextManager[None]]) -> None:
    """Stay inside this context until the request ends, since to enter it is slow."""
    if (current := _current.get()) and context not in current.held:
        current.held[context] = context()
        current.held[context].__enter__()


def request_memo(owner: Hashable) -> dict[Any, Any]:
    """A table of the owner's own, which lasts until the request ends. Outside one it is new."""
    return current.memos.setdefault(owner, {}) if (current := _current.get()) else {}


def keep(size: int, what: str) -> None:
    """Count the bytes of a result that is stored. A request may store twice the limit 'memory'."""
    if current := _current.get():
        require("memory", current.kept_bytes + size >> 21, what)
        current.kept_bytes += size


def tracked(items: Collection[T], what: str, *, alike: bool = False) -> Iterator[T]:
    """Each item in turn, with a poll. The outermost such loop is the progress that is reported.

    If the items are `alike` in cost, then once a twentieth of the limit has gone on them, their
    time so far foretells the whole, and what is hopeless is refused.
    """
    return _tracked(enumerate(items), len(items), what, alike)


def tracked_batches(items: Sequence[T], what: str, *, alike: bool = False) -> Iterator[Sequence[T]]:
    """As `tracked`, for items that may each take less time than a poll, or far more.

    The batches grow with the number of items done, so that none takes much of the time so far.
    """
    starts = [0]
    while (done := starts[-1]) < len(items):
        starts.append(done + min(4 + done // 4, _LARGEST_BATCH))
    return _tracked(((i, items[i:j]) for i, j in pairwise(starts)), len(items), what, alike)


def _tracked(numbered: Iterable[tuple[int, T]], total: int, what: str, alike: bool) -> Iterator[T]:
    current = _current.get() or _Request()
    is_outermost, start = not current.stage, current.spent() if alike else 0
    try:
        for done, item in numbered:
            if is_outermost:
                current.stage = what, done, total
            if time.monotonic() >= current.next_check:
                current.check(what)
                used = current.spent() - start
                is_foretold = alike and done > 1 and 20 * used > current.deadline
                if is_foretold and used * total / done > _HOPELESS * current.work / 1000:
                    raise current.out_of_time(what)
            yield item
    finally:
        if is_outermost:
            current.stage = None


@contextmanager
def progress(listener: Callable[[str], object]) -> Iterator[None]:
    """Inside a `with` block, tell `listener` what long work is busy with and how far it has come.

    It is called with a line of text, up to about twenty times a second.

    >>> from symdice import prove
    >>> with progress(print):
    ...     proof = prove(n + 1, n, relation=">")
    searching for a proof...
    """
    if not callable(listener):
        raise RuleError("progress takes a function of a line of text, such as print")
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce(what: str) -> None:
    if listener := _listener.get():
        listener(what)


@contextmanager
def suppress_unless_late(*kinds: type[Exception]) -> Iterator[None]:
    """Like `contextlib.suppress`, except that running out of time is always an error.

    A refusal for size is the same on every machine, so a result may depend on it. A refusal for
    time is not.
    """
    try:
        yield
    except OutOfTime:
        raise
    except kinds:
        pass
