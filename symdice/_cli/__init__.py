"""The command line."""

import gc
import os
import sys


def main() -> None:
    try:
        gc.disable()  # importing SymPy makes many objects and no garbage
        from symdice._cli.commands import run

        gc.freeze()
        gc.enable()
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        status = 130
    except OSError as error:
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno()
        )  # nothing more can be written
        status = 141 if isinstance(error, BrokenPipeError) else 2
        if status == 2:
            print(f"error: {error.strerror or error}", file=sys.stderr)
    sys.exit(status)
