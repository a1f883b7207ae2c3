"""Rules as directed acyclic graphs: a part may be shared, and may lie thousands deep.

A cached recursion of 20 states has 20 parts as a graph and 300,000 as a tree. So nothing here
visits a part twice, and nothing recurses further than a few levels on Python's own stack.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter, is_
from typing import Any, ClassVar, TypeVar, dataclass_transform

from sympy import Expr, Symbol

from symdice._limits.deadline import poll
from symdice._rules.branches import Branches
from symdice._serialize.tags import Reduced, builder, loads, reduced, tag_of

N = TypeVar("N", bound="Node")

_NO_SYMBOLS: frozenset[Symbol] = frozenset()
_LARGEST_SIZE = 10**12
_CHILDREN = attrgetter("children")


@dataclass_transform(eq_default=False, frozen_default=True)
class Node:
    """An immutable part of a rule, equal to any other with the same fields.

    Subclasses become dataclasses, whose fields hold nodes, expressions, plain values and tuples of
    those. They share the methods below, since to generate some for each would slow every start.
    `size` counts parts as a tree would, and `memo` holds what visitors have worked out.
    `non_integer` is a name or a tuple that it can show, or None if it shows only integers.
    """

    __match_args__: ClassVar[tuple[str, ...]] = ()
    fields: tuple[Any, ...]
    children: tuple["Node", ...]
    symbols: frozenset[Symbol]
    height: int
    size: int
    memo: dict[Any, Any]
    non_integer: Any
    _hash: int

    def __init_subclass__(cls) -> None:
        dataclass(cls, init=False, repr=False, eq=False)

    def __init__(self, *fields: Any, **named: Any) -> None:
        names = self.__match_args__
        if named or len(fields) != len(names):
            fields = _with_the_rest(type(self), fields, named)
        symbols, children, height, size = _NO_SYMBOLS, [], 0, 1
        for item in leaves(fields):
            if type(item) is int or item is None:
                continue
            if isinstance(item, Node):
                children.append(item)
                size += item.size
                if item.height > height:
                    height = item.height
                if item.symbols:
                    symbols = symbols | item.symbols if symbols else item.symbols
            elif isinstance(item, Expr):
                symbols |= item.free_symbols
        poll("building this rule")
        state = vars(self)
        state.update(zip(names, fields, strict=True))
        state["fields"], state["children"], state["symbols"] = fields, tuple(children), symbols
        state["height"], state["size"], state["memo"] = height + 1, min(size, _LARGEST_SIZE), {}
        state["_hash"] = hash((type(self), fields))
        state["non_integer"] = self.find_non_integer()
        self.check()

    def find_non_integer(self) -> Any:
        """A name or a tuple that this part can show. By default it shows only integers."""

    def check(self) -> None:
        """Raise `RuleError` if this part is invalid."""

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a part of a rule is immutable")

    def __repr__(self) -> str:
        pairs = zip(self.__match_args__, self.fields, strict=True)
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in pairs)})"

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Node) or self._hash != other._hash:
            return False
        pending, seen = [(self, other)], set()
        while pending:
            a, b = pending.pop()
            if type(a) is not type(b):
                return False
            if a.height <= 2 or all(map(is_, a.children, b.children)):  # too shallow to recurse
                if a.fields != b.fields:
                    return False
            elif (id(a), id(b)) not in seen:
                seen.add((id(a), id(b)))
                if _outline(a) != _outline(b):
                    return False
                pending += zip(a.children, b.children, strict=True)
        return True

    def __reduce__(self) -> Reduced:
        places: dict[int, int] = {}
        parts: list[tuple[str, tuple[Any, ...]]] = []
        for node in walk(self):
            places[id(node)] = len(parts)
            fields = tuple([tuple(x) if type(x) is Branches else x for x in node.fields])
            fields = _mapped(fields, Node, lambda child: [places[id(child)]])
            parts.append((tag_of(type(node)), fields))
        return reduced("rule", parts)


class Branching(Node):
    """A node whose fields are a `source` and the `branches` that follow its outcomes."""

    def build(self, source: Node, pairs: Iterable[tuple[Any, Node]], constant: type[Node]) -> None:
        super().__init__(source, branches := Branches.of(pairs, constant))
        vars(self)["size"] = min(1 + source.size + branches.size, _LARGEST_SIZE)
        if branches.relabels:
            del vars(self)["children"]

    @cached_property
    def children(self) -> tuple[Node, ...]:  # type: ignore[override]
        source, branches = self.fields
        return source, *branches.parts


def held_children(node: Node) -> tuple[Node, ...]:
    """The children, less the constants of a relabelling, which would have to be made first."""
    if isinstance(node, Branching) and node.fields[1].relabels:
        return node.fields[:1]
    return node.children


def _with_the_rest(kind: type[Node], first: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """The first fields, and then each other one as it is named, or else its default."""
    rest = kind.__match_args__[len(first) :]
    fields = first + tuple([named.pop(x) if x in named else getattr(kind, x) for x in rest])
    if named:
        raise TypeError(f"{kind.__name__} has no further field {min(named)!r}")
    return fields


@loads("rule")
def _load_rule(parts: list[tuple[str, tuple[Any, ...]]]) -> Node:
    return linked((builder(tag), fields) for tag, fields in parts)


def linked(parts: Iterable[tuple[Callable[..., Node], tuple[Any, ...]]]) -> Node:
    """A rule from the flat list of its parts, in which `[place]` stands for an earlier part."""
    nodes: list[Node] = []
    for build, fields in parts:
        nodes.append(build(*_mapped(fields, list, lambda place: nodes[place[0]])))
    return nodes[-1]


def leaves(fields: tuple[Any, ...]) -> list[Any]:
    """What the fields hold, in order, with every tuple opened. Of `Branches`, the parts held."""
    flat = []
    for item in fields:
        if type(item) is tuple:
            flat += leaves(item)
        elif type(item) is Branches:
            flat += item.held_parts
        else:
            flat.append(item)
    return flat


def _mapped(item: Any, kind: Any, change: Callable[[Any], Any]) -> Any:
    """The item with each leaf of this kind changed."""
    if type(item) is tuple:
        return tuple([_mapped(part, kind, change) for part in item])
    if type(item) is Branches:
        return item.map(change) if kind is Node else item
    return change(item) if isinstance(item, kind) else item


def _outline(node: Node) -> Any:
    """The fields, with a blank for each node in them."""
    return _mapped(node.fields, Node, lambda _: Node)


def walk(
    root: Node,
    skip: Callable[[Node], bool] | None = None,
    children: Callable[[Node], Iterable[Node]] = _CHILDREN,
) -> Iterator[Node]:
    """Each distinct part once, after all of its own parts. A skipped part is not entered."""
    seen, path = {id(root)}, [(root, iter(children(root)))]
    while path:
        for child in path[-1][1]:
            if id(child) not in seen and not (skip and skip(child)):
                seen.add(id(child))
                path.append((child, iter(children(child))))
                break
        else:
            yield path.pop()[0]


def rebuilt(
    root: N,
    build: Callable[[Any, tuple[Any, ...]], Node],
    skip: Callable[[Node], bool] | None = None,
) -> N:
    """A copy made from the inside out: `build` gets each part, and its fields as rebuilt so far."""
    done: dict[int, Any] = {}
    for node in walk(root, skip):
        done[id(node)] = build(node, _mapped(node.fields, Node, lambda x: done.get(id(x), x)))
    return done[id(root)]


def with_parts(node: N, change: Callable[[Node], Node]) -> N:
    """The node with each of its own parts changed."""
    fields = _mapped(node.fields, Node, change)
    return node if fields == node.fields else type(node)(*fields)


def with_expressions(fields: tuple[Any, ...], change: Callable[[Expr], Any]) -> tuple[Any, ...]:
    """The fields with each SymPy expression in them changed."""
    return _mapped(fields, Expr, change)
