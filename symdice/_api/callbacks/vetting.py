"""Making sure, before a function is traced, that it cannot tell a stand-in from an integer.

A symbolic integer sees each operator that is applied to it, and so can follow it or refuse. What it
cannot see is `type`, `is`, code in C that checks for a real int, or a handler that catches such a
check's error. So the bytecode of the function and of all that it can reach is read first, and only
what is known to be harmless passes.

>>> Vetting(type).objection
'uses type'

A lookup in a set or a dict shows only as a hash. It can be followed if every key is known, so the
keys are gathered on the way, from literals and from the tables that exist already.

>>> Vetting({1: "botch", 6: "crit"}.get).keys
[1, 6]
"""

import builtins
import dis
import sys
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING
from enum import Enum
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise
from numbers import Integral
from operator import is_
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
)
from typing import Any, NamedTuple

from sympy import Basic, Expr
from sympy.logic.boolalg import Boolean

from symdice._api.callbacks.concolic import NotLinear, StandIn, SymbolicInt
from symdice._api.callbacks.reach import is_cache, is_users, package
from symdice._limits.deadline import poll

_DATA = frozenset({int, bool, float, str, bytes, range, type(None), type(...), Fraction})
_TABLE_TYPES = "dict frozenset set Counter defaultdict OrderedDict"
_HARMLESS = {
    "builtins": f"""abs all any bin bool chr divmod enumerate filter float format hex int isinstance
        iter len list map max min next oct ord pow print range repr reversed round slice sorted str
        sum tuple zip {_TABLE_TYPES}""",
    "operator": """abs add and_ contains eq floordiv ge getitem gt index itemgetter le lshift lt mod
        mul ne neg not_ or_ pos pow rshift sub truediv truth xor""",
    "functools": "cache lru_cache partial reduce",
    "collections": _TABLE_TYPES,
    "fractions": "Fraction",
    "numbers": "Integral Number Rational Real",
    "sympy": "Integer Rational",
}
_HARMLESS_NAMES = {home: frozenset(names.split()) for home, names in _HARMLESS.items()}
_HARMLESS_MODULES = frozenset({"bisect", "itertools", "math", "symdice"})
_HARMLESS_BASES = frozenset({"abc", "builtins", "collections", "enum", "typing"})
_ROLL_MAKERS = frozenset({"Deck", "P", "Pool", "d", "maximum", "minimum", "mixture", "together"})
_PLAIN_METHODS = """append clamp compound count deal dice distinct drop_highest drop_lowest eq
    explode get given index keep_highest keep_lowest largest_set longest_run ne penetrate reroll
    roll_again rolls_to score sets then total values"""
_GIVE_NO_TABLE = frozenset(_PLAIN_METHODS.split())
"""Methods that neither give a new set or dict nor add a key to one."""
_OF_TABLES = frozenset(chain(*map(dir, (set, Counter, OrderedDict)), ["chances", "maketrans"]))
"""Methods that may do so, even if some object of the user's has an attribute of the same name."""
_MUTATORS = frozenset(chain(*map(dir, (list, set, Counter, OrderedDict)))).difference(
    *map(dir, (tuple, frozenset, MappingProxyType))
)
_ITEM_WRITES = ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR")
_INTROSPECTION = ("__", "cache_info", "cache_clear", "gi_", "cr_", "ag_", "tb_")
_UNSAFE_METHODS = ("mro", "sample")
KEEPS_STATE = "changes something outside itself (for a memo, use functools.cache)"
_LOOKUPS = frozenset({"__getitem__", "__contains__"})
_LOOKUP_ERRORS = ("KeyError", "IndexError", "LookupError")
_CONSTANT = ("LOAD_CONST", "LOAD_SMALL_INT")
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")


class _Objection(Exception):
    """Its message goes on from the words "the function"."""


class _Reading(NamedTuple):
    """What some code does, with the functions inside it. `keys` is None if it works some out."""

    names: frozenset[str]
    attributes: frozenset[str]
    imports: frozenset[str]
    keys: tuple[Any, ...] | None
    tests_types: bool
    assigns: bool
    writes: bool
    """Whether it changes an item or a variable of an enclosing function, or works in place."""


class Vetting:
    """What a function might do, found without calling it.

    `objection` says why it cannot be traced, or is None. `holds_stand_in` says that it can reach
    the argument of another function that is being traced.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.objection: str | None = None
        self.holds_stand_in = self.tests_types = self._assigns = self._writes = False
        self._keys: set[int] | None = set()
        self._attributes: set[str] = set()
        self._namespaces: list[Mapping[str, Any]] = []
        self._snapshots: list[tuple[Callable[[], Iterable[Any]], list[Any]]] = []
        try:
            self._search(function)
        except _Objection as objection:
            self.objection = str(objection)

    @cached_property
    def keys(self) -> list[int] | None:
        """Every integer in a key of any set or dict that it can use, or None if not known."""
        own = {name for names in self._namespaces for name in self._attributes if name in names}
        is_known = (
            self._keys is not None and (self._attributes - _GIVE_NO_TABLE) <= own - _OF_TABLES
        )
        return sorted(self._keys or ()) if is_known else None

    @property
    def only_reads(self) -> bool:
        """Whether it can be traced, and has no statement or method that could keep a stand-in."""
        return not (self.objection or self._assigns or self._writes or self._attributes & _MUTATORS)

    def has_changed_state(self) -> bool:
        """Whether a later call might find things otherwise than the first did."""
        for read, before in self._snapshots:
            if len(now := [*read()]) != len(before) or not all(map(is_, now, before)):
                return True
        return self._assigns

    def admit(self, arguments: Iterable[Any]) -> None:
        """Raise `NotLinear` unless the function may be run on these stand-ins."""
        if self.objection:
            raise NotLinear(self.objection)
        for argument in arguments:
            if type(argument) is SymbolicInt:
                argument.run.keys, argument.run.tests_types = self.keys, self.tests_types
                if self.tests_types and not argument.run.poses_as_int:
                    raise NotLinear("tests the type of its argument")

    def traced(self, function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
        """One call on stand-ins, of the function that was vetted or of a wrapper round it."""
        self.admit(arguments)
        result = function(*arguments)
        if self.has_changed_state():
            raise NotLinear(KEEPS_STATE)
        return result

    def _search(self, function: Callable[..., Any]) -> None:
        """An attribute may be asked of any object, so each name is tried in each namespace."""
        pending, seen = [function], dict[int, Any]()
        while pending:
            while pending:
                poll("reading this function")
                if id(value := pending.pop()) not in seen:
                    seen[id(value)] = value
                    pending += [x for x in self._held_by(value) if type(x) not in _DATA]
            named = (x[name] for x in self._namespaces for name in self._attributes if name in x)
            pending = [x for x in named if id(x) not in seen and type(x) not in _DATA]

    def _watched(self, read: Callable[[], Iterable[Any]]) -> list[Any]:
        self._snapshots.append((read, now := [*read()]))
        return now

    def _held_by(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        if isinstance(value, StandIn):
            self.holds_stand_in = True
            return ()
        if kind is FunctionType and _is_read(value.__globals__.get("__name__")):
            return self._of_function(value)
        if kind is CellType:
            return self._watched(partial(_contents, value))
        if is_cache(value):
            return [value.__wrapped__]
        if kind is partial:
            return [value.func, value.args, value.keywords]
        if kind in (MethodType, staticmethod, classmethod):
            return [value.__func__, getattr(value, "__self__", None)]
        if kind in (property, cached_property):
            return [value.fget if kind is property else value.func]
        if kind in (BuiltinFunctionType, MethodWrapperType) and not isinstance(
            value.__self__, ModuleType
        ):
            if value.__name__.startswith("__") and value.__name__ not in _LOOKUPS:
                raise _Objection(f"uses .{value.__name__}")
            self._attributes |= {value.__name__} - _LOOKUPS
            return [value.__self__]
        if isinstance(value, ModuleType):
            return self._of_module(value)
        if isinstance(value, _Objection):
            raise value
        if isinstance(value, type) and _is_read(value.__module__):
            return self._of_class(value)
        if isinstance(value, type | FunctionType | BuiltinFunctionType):
            return self._of_library(value)
        return self._of_object(value)

    def _of_module(self, module: ModuleType) -> Iterable[Any]:
        """What a module makes on demand cannot be read. NumPy at least lists it."""
        names, home = vars(module), package(module.__name__)
        if "__getattr__" in names and home != "symdice":
            if home != "numpy":
                raise _Objection(f"uses {module.__name__}")
            names = dict.fromkeys(dir(module), _Objection("uses numpy")) | names
        self._namespaces.append(names)
        return ()

    def _of_function(self, function: FunctionType) -> Iterable[Any]:
        reading = _read(function.__code__)
        self._attributes |= reading.attributes
        self.tests_types |= reading.tests_types
        self._assigns |= reading.assigns
        self._writes |= reading.writes
        self._add_keys(reading.keys)
        if vars(function):
            self._namespaces.append(vars(function))
        if missing := reading.imports - sys.modules.keys():
            raise _Objection(f"imports {min(missing)}")
        scope, common = function.__globals__, vars(builtins)
        if any(scope.get(name, common[name]) is not common[name] for name in _LOOKUP_ERRORS):
            raise _Objection("gives the name of a built-in error to something else")
        return chain(
            (scope[name] if name in scope else common.get(name) for name in reading.names),
            (sys.modules[x] for name in reading.imports for x in (name, package(name))),
            [function.__defaults__, function.__kwdefaults__, *(function.__closure__ or ())],
        )

    def _of_library(self, value: Any) -> Iterable[Any]:
        """A function or a class of Python's, SymPy's or symdice's, or one that is compiled."""
        home, name = package(value.__module__).lstrip("_"), value.__name__
        is_error = isinstance(value, type) and issubclass(value, Exception)
        is_relation = home == "sympy" and isinstance(value, type) and hasattr(value, "rel_op")
        is_listed = home in _HARMLESS_MODULES or name in _HARMLESS_NAMES.get(home, ())
        is_integer = home == "numpy" and isinstance(value, type) and issubclass(value, Integral)
        if not (is_listed or is_error or is_relation or is_integer):
            raise _Objection(f"uses {name if home == 'builtins' else f'{home}.{name}'}")
        self.tests_types |= name == "isinstance"
        self._writes |= name.startswith("insort")
        if name in _TABLE_TYPES.split() or (home == "symdice" and name not in _ROLL_MAKERS):
            self._keys = None
        return ()

    def _of_class(self, kind: type) -> Iterator[Any]:
        """Python calls special methods unnamed. Those that it wrote itself only handle fields."""
        self._namespaces.append(vars(kind))
        for base in (*kind.__bases__, type(kind)):
            if is_users(base.__module__):
                yield base
            elif package(base.__module__) not in _HARMLESS_BASES:
                raise _Objection(f"uses {base.__module__}.{base.__name__}")
        self._attributes.update(vars(kind).get("__match_args__", ()))
        yield from _defaults(kind)
        if issubclass(kind, dict | set | frozenset):
            self._keys = None
        for name, method in vars(kind).items():
            if name.startswith("_") and name.endswith("_") and _is_own_method(method, kind):
                yield method

    def _of_object(self, value: Any) -> Iterator[Any]:
        kind, home = type(value), package(type(value).__module__)
        if isinstance(value, Basic) and not isinstance(value, Expr | Boolean):
            raise _Objection(f"uses sympy.{kind.__name__}")
        if isinstance(value, Basic) or home == "symdice" or kind in _DATA:
            return
        if home == "numpy" and isinstance(value, Integral):
            return
        if kind is MemberDescriptorType or kind.__name__ == "_tuplegetter":  # a field of a class
            return
        if isinstance(value, dict | MappingProxyType):
            self._add_keys(None if isinstance(value, defaultdict) else value)
            yield from self._watched(lambda: chain(value, value.values()))
        elif isinstance(value, set | frozenset | list | tuple):
            self._add_keys(value if isinstance(value, set | frozenset) else ())
            yield from value if isinstance(value, tuple) else self._watched(lambda: value)
        elif not _is_read(kind.__module__):
            raise _Objection(f"uses an object of the class {home}.{kind.__name__}")
        if isinstance(value, defaultdict):
            yield value.default_factory
        if is_users(kind.__module__):
            slots = (x for base in kind.__mro__ for x in vars(base).values())
            names = [x.__name__ for x in slots if type(x) is MemberDescriptorType]
            fields = {name: getattr(value, name, None) for name in names}
            self._namespaces.append(fields := fields | getattr(value, "__dict__", {}))
            yield from (kind, *fields.values())

    def _add_keys(self, keys: Iterable[Any] | None) -> None:
        """The integers that these equal or hold. Any other key must be one that equals none."""
        if keys is None or self._keys is None:
            self._keys = None
            return
        for key in keys:
            if isinstance(key, tuple | frozenset):
                self._add_keys(key)
            elif (
                isinstance(key, Integral | Fraction) or isinstance(key, float) and key.is_integer()
            ):
                self._keys.add(int(key))
            elif not (key is None or isinstance(key, str | bytes | float | Enum)):
                self._keys = None
            if self._keys is None:
                return


def _is_read(module: Any) -> bool:
    """Whether this module's code is vetted like the user's own, and not known by name."""
    return is_users(module) and package(module) != "numpy"


def _defaults(kind: type) -> Iterator[Any]:
    """What a class can hand out with no attribute of its own being named."""
    yield from getattr(kind, "_field_defaults", {}).values()
    for field in getattr(kind, "__dataclass_fields__", {}).values():
        yield from (x for x in (field.default, field.default_factory) if x is not MISSING)
    if issubclass(kind, Enum):
        yield from kind.__members__.values()


def _is_own_method(method: Any, kind: type) -> bool:
    """Whether this is code that no dataclass, named tuple or enumeration has put into a class."""
    function = getattr(method, "__func__", method)
    if type(function) is not FunctionType:
        return callable(function) and not (isinstance(function, type) or issubclass(kind, Enum))
    home = str(function.__globals__.get("__name__"))
    is_made = "__create_fn__" in function.__code__.co_qualname or home.startswith("namedtuple_")
    return is_users(home) and not is_made


def _contents(cell: CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:  # the variable has no value yet
        return []


@lru_cache(maxsize=256)
def _read(code: CodeType) -> _Reading:
    steps = [step for step in dis.get_instructions(code) if step.opname != "NOT_TAKEN"]
    inner = [_read(part) for part in code.co_consts if isinstance(part, CodeType)]

    def named(*operations: str) -> frozenset[str]:
        return frozenset(step.argval for step in steps if step.opname in operations)

    whole_steps = [x for x in steps if x.opname != "EXTENDED_ARG"]
    in_patterns = (x.argval for x, after in pairwise(whole_steps) if after.opname == "MATCH_CLASS")
    _require_no_inspection(whole_steps, attributes := named(*_ATTRIBUTE).union(*in_patterns))
    operations = {step.opname for step in steps}
    stores = {"STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR"} & operations
    keys = [*(_keys_added(steps, i) for i in range(len(steps))), *(x.keys for x in inner)]
    frozen = [x for x in code.co_consts if isinstance(x, frozenset)]
    return _Reading(
        named("LOAD_GLOBAL", "LOAD_NAME").union(*(x.names for x in inner)),
        attributes.union(*(x.attributes for x in inner)),
        named("IMPORT_NAME").union(*(x.imports for x in inner)),
        None if None in keys else tuple(chain(frozen, *filter(None, keys))),
        "MATCH_CLASS" in operations or any(x.tests_types for x in inner),
        bool(stores and code.co_name not in ("__init__", "__post_init__"))
        or any(x.assigns for x in inner),
        not operations.isdisjoint(_ITEM_WRITES)
        or any(x.opname == "BINARY_OP" and x.argrepr.endswith("=") for x in steps)
        or not named("STORE_DEREF").isdisjoint(code.co_freevars)
        or any(x.writes for x in inner),
    )


def _require_no_inspection(steps: Sequence[dis.Instruction], attributes: Iterable[str]) -> None:
    """`is` may only ask for None or a truth value, and a handler only catch a failed lookup."""
    for name in sorted(attributes):
        is_special = name.startswith(_INTROSPECTION) and name not in _LOOKUPS
        if is_special or name in _UNSAFE_METHODS:
            raise _Objection(f"uses .{name}")
    at_offset = {step.offset: step.opname for step in steps}
    for i, (before, step) in enumerate(pairwise(steps), 1):
        is_singleton = before.opname == "LOAD_CONST" and type(before.argval) in (bool, type(None))
        if step.opname == "IS_OP" and (step.is_jump_target or not is_singleton):
            raise _Objection("compares with `is`")
        if step.opname == "LOAD_BUILD_CLASS":
            raise _Objection("defines a class")
        if step.opname == "PUSH_EXC_INFO":
            caught, test, jump = [*steps[i + 1 : i + 4], step, step, step][:3]
            is_one_class = (caught.opname, test.opname) == ("LOAD_GLOBAL", "CHECK_EXC_MATCH")
            is_lookup = is_one_class and caught.argval in _LOOKUP_ERRORS
            if not (is_lookup and at_offset.get(jump.argval) == "RERAISE"):
                raise _Objection("catches errors other than one KeyError or IndexError")


def _keys_added(steps: Sequence[dis.Instruction], i: int) -> tuple[Any, ...] | None:
    """The keys that an instruction puts into a set or a dict, or None if they are no constants."""
    step, count = steps[i], steps[i].arg or 0
    if step.opname == "STORE_SUBSCR" or (step.opname == "BINARY_OP" and step.argrepr == "|="):
        return None
    depths = {
        "BUILD_MAP": range(1, 2 * count, 2),
        "MAP_ADD": [1],
        "BUILD_SET": range(count),
        "SET_ADD": [0],
        "SET_UPDATE": [0],
        "BUILD_CONST_KEY_MAP": [0],
    }.get(step.opname, ())
    makers = [_maker(steps, i, depth) for depth in depths]
    constants = [maker.argval for maker in makers if maker and maker.opname in _CONSTANT]
    return tuple(constants) if len(constants) == len(makers) else None


def _maker(steps: Sequence[dis.Instruction], i: int, depth: int) -> dis.Instruction | None:
    """What made the item that lies this deep in the stack at step i, if no jump comes between."""
    while i and depth >= 0 and not steps[i].is_jump_target:
        step = steps[i := i - 1]
        if not depth and step.opname != "EXTENDED_ARG":
            return step
        depth -= dis.stack_effect(step.opcode, step.arg, jump=False)
    return None
