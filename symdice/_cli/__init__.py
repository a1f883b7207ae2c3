"""The command line.

Each command has a module in `commands`, and the modules beside this one hold what they share.

The commands load SymPy, which takes most of the start-up time. They are imported inside `main`,
where garbage collection is off and Ctrl-C is caught.
"""

import gc
import os
import sys

from symdice._cli import streams

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
"""Expressions hold no cycles, so collecting as often as Python does costs a fifth of the time."""
_EXPRESSIONS_TO_KEEP = 20_000
"""The size of each of SymPy's caches. One formula's parts overflow the usual size, 1,000."""


def main() -> None:
    """Run the command in `sys.argv`, and exit with its status."""
    streams.prepare()
    os.environ.setdefault("SYMPY_CACHE_SIZE", str(_EXPRESSIONS_TO_KEEP))
    try:
        gc.disable()  # importing SymPy makes many objects and no garbage
        from symdice._cli.commands import run

        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        streams.write_to_stderr("interrupted")
        status = 130
    except BrokenPipeError:
        status = 141
    except OSError as error:
        subject = error.filename or "cannot write to standard output"
        streams.write_to_stderr(f"error: {subject}: {error.strerror or error}")
        status = 2
    streams.finish()
    gc.freeze()  # or the last collections would free every cached expression, one by one
    sys.exit(status)
