"""Compiles Python packages into a zip file of bytecode. The build runs it inside Pyodide, since
bytecode belongs to one version of Python.

The files are stored, and the whole is compressed afterwards, which makes it a quarter smaller.
"""

import ast
import importlib.util
import marshal
import re
import shutil
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

_UNUSED = re.compile(
    r".*/(__pycache__|tests|benchmarks)/"
    r"|sympy/(categories|crypto|diffgeom|holonomic|liealgebras|stats|testing|unify|vector)/"
    r"|sympy/parsing/(autolev|c|fortran|latex)/|sympy/physics/(?!units/|__init__|matrices)"
    r"|(_pyrepl|dbm|multiprocessing|wsgiref|xmlrpc)/|(imaplib|mailbox|pdb|smtplib)\.py"
)
"""Tests, and the parts of SymPy and of Python's library that have nothing to do with dice."""
_File = tuple[PurePosixPath, Callable[[], bytes]]
_Definition = ast.Module | ast.ClassDef | ast.FunctionDef
_DATA = (".lark", ".txt", ".css")
_UNCHECKED = (1).to_bytes(4, "little") + bytes(8)
"""The header of bytecode that has no source to be checked against (PEP 552)."""


def pack_folders(folders: Iterable[str], target: str) -> None:
    def files() -> Iterator[_File]:
        for folder in map(Path, folders):
            for path in sorted(folder.rglob("*")):
                yield PurePosixPath(path.relative_to(folder.parent)), path.read_bytes

    _write(files(), target)


def pack_standard_library(source: str, target: str) -> None:
    with zipfile.ZipFile(source) as archive:
        names = (PurePosixPath(x) for x in archive.namelist() if not x.endswith("/"))
        _write(((name, partial(archive.read, str(name))) for name in names), target)


def pack_symdice(target: str) -> None:
    """symdice and the page's Python, with the tables of each grammar where symdice looks for them.

    The tables come from running a copy, so that nothing is written into the checkout.
    """
    pack_folders(["/checkout/symdice", "/checkout/web/python/page"], target)
    shutil.unpack_archive(target, "/copy")
    sys.path[:0] = ["/copy", "/libraries.zip"]
    import symdice

    for dialect in (None, "roll20", "foundry", "avrae"):
        symdice.parse("1d6", dialect)
    symdice.anydice("output d6")
    symdice.parse_claim("n", "n")
    with zipfile.ZipFile(target, "a") as archive:
        for tables in sorted(Path("/copy").rglob("grammar-*.lark")):
            archive.writestr(
                zipfile.ZipInfo(f"symdice/_notation/{tables.name}"), tables.read_bytes()
            )


def _write(files: Iterable[_File], target: str) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for name, read in files:
            if _UNUSED.match(str(name)):
                continue
            if name.suffix == ".py":
                archive.writestr(zipfile.ZipInfo(f"{name}c"), _bytecode(read(), str(name)))
            elif name.suffix in _DATA:
                archive.writestr(zipfile.ZipInfo(str(name)), read())


def _bytecode(source: bytes, name: str) -> bytes:
    """Docstrings are emptied here, since Python's own option for that drops assertions too."""
    tree = ast.parse(source, name)
    for node in _definitions(tree):
        match node.body:
            case [ast.Expr(ast.Constant(str()) as docstring), *_]:
                docstring.value = ""
    return importlib.util.MAGIC_NUMBER + _UNCHECKED + marshal.dumps(compile(tree, name, "exec"))


def _definitions(node: _Definition) -> Iterator[_Definition]:
    yield node
    for inner in node.body:
        if isinstance(inner, ast.ClassDef | ast.FunctionDef):
            yield from _definitions(inner)
