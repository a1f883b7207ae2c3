"""Which objects a user's function can get at, found without calling it.

The search follows the function's globals, defaults and closure, and from there whatever each
object holds. It does not enter the code of Python's library, of SymPy or of symdice.
"""

import builtins
import gc
import marshal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from sympy import Basic

from symdice._api.construction.handles import RollHandle

OURS_AND_SYMPYS = frozenset({"symdice", "sympy", "mpmath"})
_LIBRARIES = OURS_AND_SYMPYS | sys.stdlib_module_names
_PLAIN = frozenset({int, bool, float, str, bytes, range, type(None), FrameType, CodeType})
_LONG_CONTAINER = 20
_MOST_OBJECTS = 2000
UNSEARCHED = object()
"""Stands for the objects that were not looked at, since there are so many."""


def package(module: Any) -> str:
    """The first part of a module's name, or "" if there is no name."""
    return module.partition(".")[0] if isinstance(module, str) else ""


def is_users(module: Any) -> bool:
    """Whether the module of this name is outside Python's library, SymPy and symdice."""
    return package(module) not in _LIBRARIES


@lru_cache(maxsize=256)
def names_in(code: CodeType) -> frozenset[str]:
    """The global names and the attributes that the code uses, with those of functions inside it."""
    inner = (names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    return frozenset(code.co_names).union(*inner)


def is_cache(value: Any) -> bool:
    """Whether this is a function under `functools.cache` or `lru_cache`."""
    return hasattr(type(value), "cache_info")


def reachable(function: Callable[..., Any]) -> Iterator[Any]:
    """All that a function names, and all that is held or named by what it names, and so on."""
    pending: list[tuple[Any, frozenset[str]]] = [(function, frozenset())]
    seen: dict[Any, Any] = {}
    while pending:
        if len(seen) + len(pending) > _MOST_OBJECTS:
            yield UNSEARCHED
            return
        value, names = pending.pop()
        if (key := (id(value), names if isinstance(value, ModuleType) else None)) not in seen:
            seen[key] = value
            yield value
            if isinstance(value, FunctionType):
                names = names_in(value.__code__)
            if held := _held_by(value, names):
                objects = (x for x in held if type(x) not in _PLAIN)
                pending += [(x, names) for x in islice(objects, _MOST_OBJECTS)]


def _held_by(value: Any, names: frozenset[str]) -> Iterable[Any]:
    """`names` are those of the code that got hold of the value, and so may be its attributes."""
    if isinstance(value, Basic | RollHandle):
        return ()
    if type(value) in (dict, list, tuple, set, frozenset) and len(value) > _LONG_CONTAINER:
        with suppress(ValueError):
            marshal.dumps(value)  # which is the quickest test for plain data
            return ()
    if isinstance(value, ModuleType):
        return (vars(value)[name] for name in names if name in vars(value))
    if is_cache(value):
        return [value.__wrapped__]
    if isinstance(value, FunctionType) and is_users(value.__globals__.get("__name__")):
        scopes = value.__globals__, vars(builtins), sys.modules
        named = (scope[name] for scope in scopes for name in names if name in scope)
        enclosed = gc.get_referents(*value.__closure__ or ())
        return chain(named, [value.__defaults__, value.__kwdefaults__], enclosed)
    if isinstance(value, FunctionType):
        return [getattr(value, "__wrapped__", None)]
    if isinstance(value, type):
        return chain(vars(value).values(), value.__bases__) if is_users(value.__module__) else ()
    if package(type(value).__module__) in OURS_AND_SYMPYS:
        return ()
    if package(type(value).__module__) == "numpy":  # which the garbage collector does not enter
        return value.flat if getattr(value, "dtype", None) == "object" else ()
    return [type(value), *gc.get_referents(value)]
