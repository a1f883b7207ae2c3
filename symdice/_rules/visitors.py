"""Functions of a node that recurse plainly, on a graph of any depth and with any sharing."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, TypeVar, cast

from symdice._limits.deadline import attempt
from symdice._rules.dag import Node
from symdice._rules.recursion import Replay

Visitor = TypeVar("Visitor", bound=Callable[..., Any])
_SHALLOW = 12
"""How many levels of a rule are visited on Python's own stack."""
_UNKNOWN = object()

_replay: ContextVar[Replay | None] = ContextVar("replay", default=None)


def memoized_visitor(function: Visitor) -> Visitor:
    """Keep each result of a function of a node on that node, and replay it where the rule is deep.

    The function must have no effect but its result, and its other arguments must be hashable.
    """

    @wraps(function)
    def visit(node: Node, *arguments: Any) -> Any:
        key = (function, arguments) if arguments else function
        if (result := node.memo.get(key, _UNKNOWN)) is _UNKNOWN:
            call = (function, node, arguments)
            if node.height <= _SHALLOW:
                result = attempt(call, function, node, *arguments)
            else:
                result = attempt(call, _replayed, call, partial(function, node, *arguments))
            node.memo[key] = result
        return result

    return cast(Visitor, visit)


def memoize_result(visitor: Any, node: Node, result: object) -> None:
    """Give a visitor a result that was worked out on the way to building the node."""
    node.memo[visitor.__wrapped__] = result


def has_result(visitor: Any, node: Node) -> bool:
    """Whether a visitor has been to this node already."""
    return visitor.__wrapped__ in node.memo


def _replayed(key: Hashable, work: Callable[[], Any]) -> Any:
    if replay := _replay.get():
        return replay.call(key, work)
    token = _replay.set(replay := Replay(_SHALLOW))
    try:
        return replay.call(key, work)
    finally:
        _replay.reset(token)
