"""The rules that roll each of their parts once, in order, and then apply a function."""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, TypeAlias

from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Rule
from symdice.errors import RuleError

Operation: TypeAlias = (
    nodes.Add
    | nodes.Arithmetic
    | nodes.Compare
    | nodes.Together
    | nodes.Total
    | nodes.Assumed
    | nodes.Negate
    | nodes.Absolute
    | nodes.Extreme
)


def parts_and_function(rule: Operation) -> tuple[Sequence[Rule], Callable[[Sequence[Any]], Any]]:
    """The parts, and the rule's outcome as a function of the sequence of theirs."""
    match rule:
        case nodes.Add(terms):
            return terms, sum
        case nodes.Arithmetic(op, left, right) | nodes.Compare(op, left, right):
            return (left, right), partial(_of_pair, nodes.OPERATORS[op])
        case nodes.Together(parts):
            return parts, tuple
        case nodes.Total(inner) | nodes.Assumed(inner):
            return (inner,), itemgetter(0)
        case nodes.Negate(inner):
            return (inner,), lambda shown: -shown[0]
        case nodes.Absolute(inner):
            return (inner,), lambda shown: abs(shown[0])
    return rule.operands, max if rule.highest else min


def _of_pair(operator: Callable[[Any, Any], Any], pair: Sequence[Any]) -> int:
    try:
        return int(operator(*pair))
    except ZeroDivisionError:
        raise RuleError("the divisor came up 0") from None
