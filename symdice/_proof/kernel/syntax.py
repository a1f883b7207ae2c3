"""The kernel's term language. A node is immutable, and building one never evaluates anything.

At a point, which gives each free variable a value, a node has a complex value or none:

| op | arguments | value |
| --- | --- | --- |
| number, variable | | itself |
| bound | | that of the binder `value` levels up |
| add, mul | any | none if an argument has none, even beside a factor 0 |
| pow | b, e | for an integer e, if e >= 0 or b != 0, with 0**0 = 1; for any e, if b > 0 |
| binomial | a, b | for an integer b: a(a - 1)...(a - b + 1)/b!, and 0 if b < 0 |
| factorial | a | for an integer a >= 0 |
| reciprocal factorial | a | for an integer a: 1/a!, and 0 if a < 0 |
| floor, exp | a | as usual; floor needs a real a |
| if | c, a, b | that of a where the condition c holds, else that of b |
| unknown | | never shown to have one, nor to have none |
| sum | body, low, high | for integer limits; if high < low, minus the terms between them |
| series | body, low | if it converges absolutely |
| coefficient | F, k | that of z**k in the Laurent series at 0 of a rational F |
| moment | F, r | the sum of k**r times the coefficients of F on the unit circle |
| degree, absolute sum | f | of a polynomial f other than 0; of the coefficients of any |

The last six ops are binders: their first argument is a function of a variable that has no name,
so no substitution can capture it (de Bruijn's indices). A condition is "ge", "gt" or "eq", which
compares its argument with 0, or "and", "or" or "not".

A formal variable stands for any number that is transcendental over the other variables' values. An
identity in it is thus one of rational functions. It is never real, and no condition may name it.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import count
from operator import attrgetter
from threading import Lock
from typing import Any, Literal
from weakref import WeakValueDictionary

Kind = Literal["integer", "real", "complex", "formal"]
Signs = frozenset[int]
ANY_SIGN = frozenset({-1, 0, 1})
BINDERS = ("sum", "series", "coefficient", "moment", "degree", "absolute sum")
_serials = count()
_nodes: "WeakValueDictionary[tuple[Any, ...], Node]" = WeakValueDictionary()
_nodes_lock = Lock()


class Unsupported(Exception):
    """Something lies outside what the kernel reads; the message names it."""


@dataclass(frozen=True)
class Variable:
    """A variable and its range, which follows from its name and `identity`.

    A complex one is other than 0 if 0 is not among its `signs`.
    """

    name: str
    identity: tuple[Any, ...]
    kind: Kind
    signs: Signs = ANY_SIGN
    below_one: bool = False
    source: Any = field(default=None, compare=False)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Node:
    """An operation `op` of the table, applied to `args`.

    `value` is the Fraction of a number, the `Variable` of a variable, or the de Bruijn index of a
    bound one. Equal nodes are one object (hash consing), so they are compared by identity.
    """

    op: str
    args: tuple["Node", ...]
    value: Any
    variables: frozenset["Node"]
    """The free variables."""
    size: int

    def __new__(cls, op: str, args: tuple["Node", ...] = (), value: Any = None) -> "Node":
        if (node := _nodes.get(key := (op, args, value))) is not None:
            return node
        node = object.__new__(cls)
        variables, size = frozenset([node] if op == "variable" else []), 1
        for arg in args:
            variables, size = variables | arg.variables, size + arg.size
        vars(node).update(op=op, args=args, value=value, variables=variables, size=size)
        with _nodes_lock:
            return _nodes.setdefault(key, node)

    def __reduce__(self) -> tuple[Any, ...]:
        return Node, (self.op, self.args, self.value)

    @cached_property
    def reach(self) -> int:
        """How many of the binders around the node it reaches out to."""
        if self.op == "bound":
            return int(self.value + 1)
        inner = [arg.reach - (i == 0 and self.op in BINDERS) for i, arg in enumerate(self.args)]
        return max([0, *inner])

    @cached_property
    def is_real(self) -> bool:
        """Every op takes real arguments to a real value, so the variables decide."""
        return all(v.value.kind in ("integer", "real") for v in self.variables)

    @cached_property
    def is_formal(self) -> bool:
        return any(v.value.kind == "formal" for v in self.variables)

    @cached_property
    def is_rational(self) -> bool:
        """Whether it is made of numbers and variables by sums, products and fixed powers."""
        if self.op == "pow":
            return (
                self.args[0].is_rational and not self.args[1].variables and self.args[1].is_integer
            )
        if self.op in ("add", "mul"):
            return all(arg.is_rational for arg in self.args)
        return self.op in ("number", "variable")

    @cached_property
    def is_integer(self) -> bool:
        """Whether its form alone shows that any value it has is an integer."""
        match self.op, self.args:
            case "number", _:
                return bool(self.value.denominator == 1)
            case "variable", _:
                return bool(self.value.kind == "integer")
            case "pow", (base, e):
                natural = e.op == "number" and e.value >= 0
                natural = natural or (e.op == "variable" and -1 not in e.value.signs)
                return natural and base.is_integer and e.is_integer
            case "if", (_, *branches):
                return all(branch.is_integer for branch in branches)
            case "add" | "mul" | "binomial", args:
                return all(arg.is_integer for arg in args)
        return self.op in ("floor", "factorial")

    @cached_property
    def order(self) -> tuple[Any, ...]:
        """A key that sorts nodes, and is equal only for equal ones."""
        value_key = (self.value.name, self.value.identity) if self.op == "variable" else self.value
        return self.op, value_key, tuple(arg.order for arg in self.args)

    @cached_property
    def name(self) -> str:
        """The node as text, for messages."""
        names = [arg.name for arg in self.args]
        if self.op in ("add", "mul", "pow"):
            names = [f"({x})" if self.op == "pow" and x.startswith("-") else x for x in names]
            text = {"add": " + ", "mul": "*", "pow": "**"}[self.op].join(names)
            return f"({text})".replace("+ -", "- ")
        if self.op == "variable":
            return str(self.value.name)
        if self.op == "number":
            return (
                str(self.value)
                if abs(self.value.numerator * self.value.denominator) < 10**99
                else "N"
            )
        return f"index{self.value}" if self.op == "bound" else f"{self.op}({', '.join(names)})"

    def __repr__(self) -> str:
        return self.name

    def __add__(self, other: "Node | int") -> "Node":
        return apply("add", self, other)

    def __sub__(self, other: "Node | int") -> "Node":
        return apply("add", self, -other)

    def __mul__(self, other: "Node | int") -> "Node":
        return apply("mul", self, other)

    def __neg__(self) -> "Node":
        return apply("mul", -1, self)

    def __pow__(self, other: "Node | int") -> "Node":
        return apply("pow", self, other)

    def at(self, index: "Node") -> "Node":
        """A binder's body, with `index` for its variable."""
        return _instantiated(self.args[0], index)

    def subs(self, values: Mapping["Node", "Node"]) -> "Node":
        """The node with each key of `values` replaced, all at once."""
        return _mapped(self, lambda node, _: values.get(node))

    def walk(self) -> Iterator["Node"]:
        """The node and its parts, but for the bodies of binders."""
        yield self
        for arg in self.args[self.op in BINDERS :]:
            yield from arg.walk()


def _instantiated(body: Node, index: Node) -> Node:
    def change(node: Node, depth: int) -> Node | None:
        if node.reach <= depth:
            return node
        return index if node.op == "bound" and node.value == depth else None

    return _mapped(body, change)


def _mapped(whole: Node, change: Callable[[Node, int], Node | None]) -> Node:
    """Replace the parts for which `change`, told how many binders enclose them, gives a node."""
    done: dict[tuple[Node, int], Node] = {}

    def mapped(node: Node, depth: int) -> Node:
        if (new := change(node, depth) or done.get((node, depth))) is not None:
            return new
        if not node.args:
            return node
        first = mapped(node.args[0], depth + (node.op in BINDERS))
        args = (first, *[mapped(arg, depth) for arg in node.args[1:]])
        done[node, depth] = new = node if args == node.args else Node(node.op, args)
        return new

    return mapped(whole, 0)


order = attrgetter("order")


@lru_cache(maxsize=4096)
def number(value: Fraction | int) -> Node:
    return Node("number", value=Fraction(value))


def apply(op: str, *args: Node | int) -> Node:
    """The node for an operation. An int stands for that number."""
    return Node(op, tuple([arg if isinstance(arg, Node) else number(arg) for arg in args]))


def bind(op: str, variable: Node, body: Node, *rest: Node | int) -> Node:
    """The binder over `body` as a function of `variable`, which stays free in `rest`."""
    return apply(op, _abstracted(body, variable), *rest)


@lru_cache(maxsize=1024)
def _abstracted(body: Node, variable: Node) -> Node:
    def change(node: Node, depth: int) -> Node | None:
        if variable not in node.variables:
            return node
        return Node("bound", value=depth) if node.op == "variable" else None

    return _mapped(body, change)


def fresh(kind: Kind = "integer") -> Node:
    """A variable that occurs in no node yet."""
    serial = next(_serials)
    return Node("variable", value=Variable(f"#{serial:012}", (), kind))


@lru_cache(maxsize=1024)
def opened(body: Node, kind: Kind) -> tuple[Node, Node]:
    """A variable that does not occur in a binder's body, and the body as a function of it.

    It may be the same one as last time. So where it has to be new to a region too, use `fresh`.
    """
    return (variable := fresh(kind)), _instantiated(body, variable)


def conditions_on(variable: Node) -> list[Node]:
    """What a variable's range says beyond its kind."""
    signs, below_one = variable.value.signs, variable.value.below_one
    sides = [side for side, sign in ((variable, -1), (-variable, 1)) if sign not in signs]
    conditions = [apply("ge" if 0 in signs else "gt", side) for side in sides]
    if not sides and 0 not in signs:
        conditions.append(apply("not", apply("eq", variable)))
    return [*conditions, apply("gt", -variable + 1)] if below_one else conditions


ZERO, ONE, UNKNOWN = number(0), number(1), Node("unknown")
