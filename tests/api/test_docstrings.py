"""Every public callable names its parameters in backticks, and has an example that uses it.

The examples are run by `--doctest-modules`; here they are only read.
"""

import ast
import doctest
import inspect
import pkgutil
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, get_args

import pytest

import symdice

NOT_BUILT_BY_USERS = {
    "ClosedForm",
    "Comparison",
    "Distribution",
    "Figure",
    "Formula",
    "Joint",
    "Proof",
    "Recurrence",
}
"""Exported for annotations and `isinstance`. Functions return them, so their constructors are not
public. Nor are those of classes that are returned but not exported."""

WITHOUT_AN_EXAMPLE = {"Figure.to_matplotlib"}
"""Its example is in words, since matplotlib is missing on some platforms."""


def _is_ours(thing: Any) -> bool:
    return getattr(thing, "__module__", "").partition(".")[0] == "symdice"


def _modules(module: ModuleType) -> Iterator[ModuleType]:
    yield module
    for found in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not found.name.startswith("_"):
            yield from _modules(import_module(f"{module.__name__}.{found.name}"))


def _exported() -> Iterator[Any]:
    """What `__all__` lists, and whatever else a public module defines without an underscore."""
    for module in _modules(symdice):
        yield from (getattr(module, name) for name in getattr(module, "__all__", ()))
        for name, thing in list(vars(module).items()):
            if not name.startswith("_") and getattr(thing, "__module__", "") == module.__name__:
                yield thing


def _members(cls: type) -> Iterator[Any]:
    """The functions behind its public methods and properties, inherited ones included."""
    for name in dir(cls):
        if name == "__call__" or not name.startswith("_"):
            member = inspect.getattr_static(cls, name)
            if isinstance(member, property | cached_property):
                member = member.fget if isinstance(member, property) else member.func
            if inspect.isfunction(member := getattr(member, "__func__", member)):
                yield member


def _classes(annotation: Any) -> Iterator[type]:
    if isinstance(annotation, type):
        yield annotation
    for part in get_args(annotation):
        yield from _classes(part)


def _reachable(start: list[Any]) -> list[Any]:
    """These, their members, the classes that any of those is annotated to return, and so on."""
    found, waiting = {}, list(start)
    while waiting:
        if _is_ours(thing := waiting.pop()) and thing not in found:
            if inspect.isclass(thing):
                waiting += _members(thing)
            elif inspect.isfunction(inspect.unwrap(thing)):
                waiting += _classes(inspect.signature(thing).return_annotation)
            else:
                continue
            found[thing] = None
    return list(found)


def _name(thing: Any) -> str:
    return f"{thing.__module__.removeprefix('symdice.')}.{thing.__qualname__}"


EXPORTED = list(_exported())
PUBLIC = sorted(
    (
        thing
        for thing in _reachable(EXPORTED)
        # An exception is caught and not called, and takes nothing but its message.
        if not (inspect.isclass(thing) and issubclass(thing, Exception))
    ),
    key=_name,
)


def _parameters(thing: Any) -> list[str]:
    return [
        name
        for name in inspect.signature(thing).parameters
        if name not in ("self", "cls") and not name.startswith("_")
    ]


def _uses(source: str, name: str) -> bool:
    """Whether the code reads this name. A string, a comment or an import does not count."""
    nodes = list(ast.walk(ast.parse(source)))
    if name == "__call__":  # the object has no fixed name, so look for a call of a call's result
        return any(isinstance(x, ast.Call) and isinstance(x.func, ast.Call) for x in nodes)
    return any(name in (getattr(x, "id", None), getattr(x, "attr", None)) for x in nodes)


def faults(thing: Any, is_called: bool = True) -> list[str]:
    """What its docstring lacks. A class that users do not call needs only some words."""
    text = inspect.cleandoc(thing.__doc__ or "")
    parts = doctest.DocTestParser().parse(text)
    prose = " ".join(part for part in parts if isinstance(part, str))
    # A dataclass without a docstring is given its signature as one.
    found = [] if prose.strip() and not text.startswith(f"{thing.__name__}(") else ["words"]
    if not is_called:
        return found
    named = re.findall(r"`\**(\w+)(?:[=(][^`]*)?`", prose)  # `size`, `size=2` or `step(state)`
    found += [f"`{name}`" for name in _parameters(thing) if name not in named]
    run = [x for x in parts if isinstance(x, doctest.Example) and not x.options.get(doctest.SKIP)]
    return found + ([] if any(_uses(x.source, thing.__name__) for x in run) else ["an example"])


@pytest.mark.parametrize("thing", PUBLIC, ids=_name)
def test_a_public_docstring_names_each_parameter_and_has_an_example(thing):
    is_called = not inspect.isclass(thing) or (
        thing in EXPORTED and thing.__name__ not in NOT_BUILT_BY_USERS
    )
    lacking = faults(thing, is_called)
    assert lacking == (["an example"] if thing.__qualname__ in WITHOUT_AN_EXAMPLE else [])


def test_the_search_reaches_each_kind_of_callable():
    assert {thing.__qualname__ for thing in PUBLIC} >= {
        "d",  # a decorated function, imported on first use
        "Pool",  # a constructor
        "Distribution.reroll",  # a method
        "Joint.names",  # a property
        "Recurrence.__call__",
        "Policy",  # a class that is returned but not exported
        "second_chance",  # a function in a submodule
        "Chance",
    }
    assert set(symdice.__all__) >= NOT_BUILT_BY_USERS


@pytest.mark.parametrize(
    ("docstring", "lacking"),
    [
        ("Roll `size` dice with `bonus=1`.\n\n>>> attack(2)", []),
        (None, ["words", "`size`", "`bonus`", "an example"]),
        ("Roll size dice with `bonus`.\n\n>>> attack(2)", ["`size`"]),
        ("Roll `sizes` with `bonus`.\n\n>>> attack(2)  # `size`", ["`size`"]),
        ("Roll `size` dice with `bonus`, as in attack(2).", ["an example"]),
        ("Roll `size` dice with `bonus`.\n\n>>> attacks('attack')  # attack(2)", ["an example"]),
        ("Roll `size` dice with `bonus`.\n\n>>> from game import attack", ["an example"]),
        ("Roll `size` dice with `bonus`.\n\n>>> attack(2)  # doctest: +SKIP", ["an example"]),
    ],
)
def test_a_poor_docstring_is_caught(docstring, lacking):
    def attack(size, *, bonus=0): ...

    attack.__doc__ = docstring
    assert faults(attack) == lacking


def test_the_signature_of_a_dataclass_is_no_docstring():
    @dataclass
    class Hit:
        damage: int

    assert faults(Hit, is_called=False) == ["words"]
