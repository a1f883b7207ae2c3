"""Install symdice from this checkout into .venv, and run it.

python run.py derive     any symdice command
python run.py web        build the web page and serve it; --port N, or --build to stop at that
python run.py test       the tests; further arguments, such as --slow, go to pytest
"""

import argparse
import os
import shutil
import subprocess
import sys
import venv
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
WEB = ROOT / "web"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extra: str = "") -> None:
    """Install once for each extra, and again whenever pyproject.toml changes."""
    stamp = HOME / f"installed-{extra}"
    wanted = (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    if PYTHON.exists() and stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"installing symdice into {HOME}", file=sys.stderr, flush=True)
    try:
        if not PYTHON.exists() or not any(HOME.glob("installed-*")):
            venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: no venv could be made ({error}); on Debian, that needs python3-venv")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable"]
    if subprocess.call([*pip, f"{ROOT}[{extra}]" if extra else ROOT], stdout=sys.stderr):
        sys.exit("error: the installation failed, for the reason that pip gives above")
    stamp.write_bytes(wanted)


def build_site() -> None:
    """Install the page's packages whenever their list changes, and build it into web/dist."""
    if not (shutil.which("node") and (npm := shutil.which("npm"))):
        sys.exit("error: the web page is built with Node.js 20 or later and npm; install those")
    install()
    stamp, wanted = WEB / "node_modules/.installed", (WEB / "package-lock.json").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print("installing the page's packages", file=sys.stderr, flush=True)
        command = [npm, "ci", "--no-audit", "--no-fund", "--loglevel=error"]
        if subprocess.call(command, cwd=WEB, stdout=sys.stderr):
            sys.exit("error: the installation failed, for the reason that npm gives above")
        stamp.write_bytes(wanted)
    print("building the page, which takes a minute the first time", file=sys.stderr, flush=True)
    variables = os.environ | {"SYMDICE_PYTHON": str(PYTHON)}
    if subprocess.call([npm, "run", "--silent", "build"], cwd=WEB, env=variables):
        sys.exit("error: the build failed, for the reason above")


def web(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("run.py web", description="Build the web page, and serve it.")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any that is free")
    parser.add_argument("--build", action="store_true", help="only build it, into web/dist")
    options = parser.parse_args(arguments)
    build_site()
    if options.build:
        return 0
    handler = partial(SimpleHTTPRequestHandler, directory=str(WEB / "dist"))
    try:
        server = ThreadingHTTPServer(("127.0.0.1", options.port), handler)
    except (OSError, OverflowError) as error:
        sys.exit(f"error: cannot serve on port {options.port} ({error}); choose one with --port")
    with server:
        print(f"serving http://127.0.0.1:{server.server_port}/ until Ctrl-C", flush=True)
        server.serve_forever()
    return 0


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("error: symdice needs Python 3.11 or later")
    if arguments[:1] == ["test"]:
        install("test")
        return subprocess.call(
            [PYTHON, "-m", "pytest", "-n", "auto", "--maxprocesses", "4", *arguments[1:]], cwd=ROOT
        )
    if arguments[:1] == ["web"]:
        return web(arguments[1:])
    install()
    return subprocess.call([PYTHON, "-m", "symdice", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
