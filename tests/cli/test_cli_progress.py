"""The line of progress, which needs no thread."""

import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import redirect_stderr
from importlib import import_module

import pytest
from tools import (
    POSIX,
    PROGRAM,
    ROOT,
    Capture,
    command,
    on_a_terminal,
)

from symdice._cli import progress
from symdice._cli.commands import cli
from symdice._limits.deadline import announce


class Terminal(Capture):
    def isatty(self):
        return True


@pytest.fixture
def terminal(monkeypatch):
    """A stderr 50 columns wide, on which any work counts as long."""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "50")
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    return Terminal()


def screen(written):
    """What is left to see once each carriage return has had its effect."""
    rows = []
    for line in written.split("\n"):
        row = ""
        for piece in line.split("\r"):
            row = piece + row[len(piece) :]
        rows.append(row.rstrip())
    return "\n".join(rows)


LONG_WORK = """
import sys
import time
from symdice._cli import main, terminal
from symdice._cli.base_command import Command
from symdice._cli.commands import cli
from symdice._limits.deadline import announce
from symdice.errors import RuleError

cli.commands = dict(cli.commands)

@cli.command(cls=Command)
def work():
    time.sleep(0.8)
    announce("rolling [dice]: 300 of 1,000 (12% of the limit 'work' used)")
    terminal.note("note: one")
    ENDING

sys.argv[1:] = ["work"]
main()
"""


@POSIX
@pytest.mark.parametrize(
    ("ending", "last"),
    [("terminal.show(['result'])", "result"), ("raise RuleError('no')", "error: no")],
)
def test_progress_takes_one_line_and_leaves_no_trace(ending, last):
    seen = on_a_terminal([sys.executable, "-c", LONG_WORK.replace("ENDING", ending)]).decode()
    before, _, after = seen.partition("note: one")
    assert all("rolling [dice]: 300 of 1,000" in part for part in (before, after))
    assert max(map(len, re.split("[\r\n]", seen))) < 50
    assert screen(seen) == f"note: one\n{last}\n"


def test_polls_show_progress(terminal, ticking_clock):
    status, _, err = command("table nd6 --n 1..60 --to 6", stderr=terminal)
    assert status == 0 and "\r- " in err and screen(err) == ""


def test_short_work_shows_no_progress(terminal, ticking_clock, monkeypatch):
    monkeypatch.setattr(progress, "_PATIENCE", float("inf"))
    assert command("table nd6 --n 1..60 --to 6", stderr=terminal)[::2] == (0, "")


def test_only_a_capable_terminal_shows_progress(terminal, monkeypatch):
    assert command("prove n+n 2*n")[::2] == (0, "")
    monkeypatch.setenv("TERM", "dumb")
    assert command("prove n+n 2*n", stderr=terminal)[::2] == (0, "")


def test_wide_characters_are_cut_to_the_terminal(terminal):
    with redirect_stderr(terminal), progress.showing_progress():
        announce("骰" * 40)
    assert terminal.getvalue() == f"\r- {'骰' * 23} \r\r{' ' * 49}\r"


ARGUMENTS = {
    "pmf": "3d6",
    "summary": "2d6 d12",
    "table": "nd6 --n 1..3",
    "formula": "nd6cs6",
    "threshold": "3d6 65%",
    "needed": "nd6cs6 --at-least 1 50%",
    "compare": "2d6 d12",
    "edge": "--pool 5 --edge 2",
    "prove": "2d6 d6+d6",
    "plot": "d6 -o d6.svg",
    "explain": "2d4 --samples 9 -o 2d4.md",
    "anydice": shlex.quote(str(ROOT / "examples/pools.anydice")),
    "derive": "second-chance",
}


@pytest.mark.parametrize("name", cli.commands)
def test_no_command_needs_a_thread(terminal, monkeypatch, name):
    import_module("matplotlib.font_manager")  # which starts a timer if it has no list of fonts yet
    attempts = []

    def refuse(thread):
        attempts.append(thread)
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert command(f"{name} {ARGUMENTS[name]}", stderr=terminal)[0] == 0 and not attempts


@POSIX
def test_progress_on_a_terminal_and_ctrl_c(tmp_path):
    ours, theirs = os.openpty()
    settings = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*PROGRAM, "derive"],
        cwd=tmp_path,
        stderr=theirs,
        env=settings,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        seen = b""
        while b"\r- " not in seen:
            seen += os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in seen:
            seen += os.read(ours, 1000)
        assert process.wait() == 130
    os.close(ours)
    assert b"Traceback" not in seen and not list(tmp_path.iterdir())
