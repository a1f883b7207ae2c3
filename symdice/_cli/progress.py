"""One line on a terminal that says what long work is busy with.

The line is drawn by the working thread, whenever the work announces a stage or polls its deadline,
so it needs no thread of its own. It is drawn and erased with carriage returns and spaces alone,
which every terminal understands.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import cycle

from symdice._limits.deadline import progress
from symdice._render.prose import fitting
from symdice._render.prose.escaping import one_line

_PATIENCE = 0.7
"""Seconds before work counts as long."""
_USUAL_COLUMNS = 80


class _StatusLine:
    def __init__(self) -> None:
        self._due = time.monotonic() + _PATIENCE
        self._spinner = cycle("-\\|/")
        self._is_stopped = False
        self.text = ""
        """What is on the screen now."""

    def update(self, activity: str) -> None:
        if not self._is_stopped and time.monotonic() >= self._due:
            self.draw(f"{next(self._spinner)} {one_line(activity)}")

    def draw(self, text: str) -> None:
        """Put the text in place of the line, and leave the cursor at its start."""
        if text or self.text:
            self.text = text
            # A terminal may wrap as soon as its last column is written.
            line = _fitted(text, _terminal_columns() - 1)
            with suppress(OSError):
                print(f"\r{line}\r", end="", file=sys.stderr, flush=True)

    def stop(self) -> None:
        self._is_stopped = True
        self.draw("")


_status_line: ContextVar[_StatusLine | None] = ContextVar("status line", default=None)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the progress of the work inside once it has run long, if stderr is a terminal."""
    if not sys.stderr.isatty() or os.environ.get("TERM") in ("dumb", "unknown"):
        yield
        return
    token = _status_line.set(line := _StatusLine())
    try:
        with progress(line.update):
            yield
    finally:
        _status_line.reset(token)
        line.stop()


@contextmanager
def progress_hidden() -> Iterator[None]:
    """Take the line away while something else is written, and then put it back."""
    if line := _status_line.get():
        text = line.text
        line.draw("")
    yield
    if line:
        line.draw(text)


def end_progress() -> None:
    """Erase the line for good."""
    if line := _status_line.get():
        line.stop()


def _terminal_columns() -> int:
    """As `shutil.get_terminal_size` finds them, but for stderr, since stdout may be a file."""
    with suppress(KeyError, ValueError):
        if (columns := int(os.environ["COLUMNS"])) > 0:
            return columns
    with suppress(OSError, ValueError):
        return os.get_terminal_size(sys.stderr.fileno()).columns or _USUAL_COLUMNS
    return _USUAL_COLUMNS


def _fitted(text: str, columns: int) -> str:
    """The text as stderr will write it, cut or padded to this many columns."""
    encoding = sys.stderr.encoding or "utf-8"
    text = text.encode(encoding, "replace").decode(encoding)[:columns]
    while fitting.terminal_width(text) > columns:
        text = text[:-1]
    return text + " " * (columns - fitting.terminal_width(text))
