"""CPU times, each of one call in a fresh process after its imports, or of one whole command."""

import gc
import importlib
import pickle
import re
import resource
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from families import FAMILIES
from fixed import GROWTH, GUESSES, WORKS
from work import drawn, normal

_PUBLIC_NAMES = ("Deck", "Process", "d", "parse")
"""symdice imports each name on first use, and these bring in all that gives numbers."""
_ENOUGH_SECONDS = 1.5


class Run(NamedTuple):
    seconds: float
    megabytes: int
    answer: list | None


def best(address, contender, repeats, patience):
    """The fastest of a few runs of the call at this address, or None if it takes too long."""
    runs = []
    while len(runs) < repeats and sum(run.seconds for run in runs) < _ENOUGH_SECONDS:
        request = pickle.dumps((address, contender))
        with TemporaryDirectory() as folder:
            result = Path(folder, "result")
            try:
                call = [sys.executable, __file__, result]
                subprocess.run(call, input=request, timeout=patience, check=True)
            except subprocess.TimeoutExpired:
                return None
            runs.append(Run(*pickle.loads(result.read_bytes())))
    return min(runs, key=lambda run: run.seconds)


def command_seconds(*arguments):
    """The CPU time of Python with these arguments, in an empty folder, or None if it fails."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with TemporaryDirectory() as folder:
        done = subprocess.run([sys.executable, *arguments], capture_output=True, cwd=folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return None if done.returncode else seconds


def _peak_megabytes():
    """Linux's getrusage would count the parent's memory too."""
    if (status := Path("/proc/self/status")).exists():
        return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) >> 10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 20


def _guess_seconds(symdice, sequence):
    """The time of one `closed_form`, less that of the function that gives the values."""
    from symdice.symbols import n

    closed_form, in_values = symdice.closed_form, 0

    def timed(i):
        nonlocal in_values
        began = time.thread_time()
        try:
            return sequence(symdice, i)
        finally:
            in_values += time.thread_time() - began

    start = time.thread_time()
    with suppress(symdice.SymdiceError):
        closed_form(timed, n, start=1)
    return time.thread_time() - start - in_values


def _measure(address, contender):
    library = importlib.import_module(contender)
    if contender == "symdice":
        importlib.import_module("symdice.games")
        for name in _PUBLIC_NAMES:
            getattr(library, name)
    match address:
        case "guess", name:
            return _guess_seconds(library, GUESSES[name]), _peak_megabytes(), None
        case "growth", name, size:
            call, arguments = GROWTH[name][1], (library, size)
        case "fixed", name:
            call, arguments = WORKS[name][1].contenders[contender], (library,)
        case "family", name, *which:
            call, arguments = drawn(name, FAMILIES[name], *which).contenders[contender], (library,)
    gc.collect()
    start = time.process_time()
    answer = call(*arguments)
    seconds = time.process_time() - start
    return seconds, _peak_megabytes(), None if address[0] == "growth" else normal(answer)


if __name__ == "__main__":
    sys.set_int_max_str_digits(0)
    Path(sys.argv[1]).write_bytes(pickle.dumps(_measure(*pickle.load(sys.stdin.buffer))))
