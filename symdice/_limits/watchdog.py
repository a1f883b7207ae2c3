"""A timer that looks in on work which cannot poll, such as one long call into SymPy.

It is the system's timer of CPU time, whose signal Python handles between two instructions. Only the
main thread on Unix has that. Elsewhere, and in a program that uses the signal itself, there is no
watchdog, and polls and the limits on size are all that bound a request.
"""

import signal
import sys
import threading
import time
import weakref
from collections.abc import Callable
from traceback import walk_stack
from types import FrameType

PERIOD = 0.1
"""Seconds of CPU time between two looks."""
_HAS_TIMER = hasattr(signal, "setitimer") and sys.platform != "emscripten"


class Watchdog:
    """Calls `look` once in every `PERIOD` between `start` and `stop`. It may raise to interrupt."""

    def __init__(self, look: Callable[[], None]) -> None:
        self._look = look
        self._thread = None
        is_main = threading.current_thread() is threading.main_thread()
        if _HAS_TIMER and is_main and signal.getsignal(signal.SIGVTALRM) == signal.SIG_DFL:
            signal.signal(signal.SIGVTALRM, self._on_signal)
            signal.siginterrupt(signal.SIGVTALRM, False)
            self._thread = threading.get_ident()

    def start(self) -> bool:
        """Start the timer if this thread has one, and say whether it has."""
        if has_timer := self._thread == threading.get_ident():
            signal.setitimer(signal.ITIMER_VIRTUAL, PERIOD, PERIOD)
        return has_timer

    def stop(self) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        time.thread_time()  # under a timer, Linux lets `time.process_time` lag until this is read

    def _on_signal(self, _: int, frame: FrameType | None) -> None:
        # A module that is left half loaded may never load again, and Python prints and ignores an
        # error in the callback of a weak reference.
        if not (_is_importing(frame) or (frame and frame.f_globals is vars(weakref))):
            self._look()


def _is_importing(frame: FrameType | None) -> bool:
    """Whether a module is being loaded within the innermost call of symdice's deadline."""
    for caller, _ in walk_stack(frame):
        if caller.f_code.co_name == "within_deadline":
            return False
        if caller.f_code.co_filename.startswith("<frozen importlib"):
            return True
    return False


def peak_megabytes() -> int:
    """The most memory that this process has held so far."""
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak >> (20 if sys.platform == "darwin" else 10)
