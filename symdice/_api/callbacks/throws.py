"""The throws that the states of a process share: x + d(6) is a throw of d6, whatever x is."""

from collections.abc import Callable, Sequence
from itertools import repeat
from operator import add, neg
from typing import Any, TypeAlias

from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Const, Rule

_MOST_STAGES = 12
Operation: TypeAlias = Callable[[Sequence[Any]], Sequence[Any]]
"""From some outcomes of a throw to those of a roll."""


def index_die(weights: tuple[Any, ...]) -> Rule:
    """A die that shows an index into the weights, so that dice with other faces share it."""
    return nodes.Die(nodes.Weights(tuple(enumerate(weights))))


def separated(rule: Rule) -> tuple[Rule, Operation]:
    """A roll as a throw and a function of it, which does the roll's arithmetic with constants.

    This only lets states share a throw. A kind of node that is not listed is a throw of its own.

    >>> from symdice._api.construction.handles import rule_of
    >>> throw, function = separated(rule_of((10 + d(3)) % 12))
    >>> throw == rule_of(d(3)), function([1, 2, 3])
    (True, [11, 0, 1])
    """
    stages: list[tuple[Callable[..., Any], Any, Any]] = []
    """From the outside in: each operator, with any number on its left and any on its right."""
    while len(stages) < _MOST_STAGES:
        if type(rule) is nodes.Negate or type(rule) is nodes.Absolute:
            stages.append((neg if type(rule) is nodes.Negate else abs, None, None))
            (rule,) = rule.fields
        elif type(rule) is nodes.Add or type(rule) is nodes.Extreme:
            operands = rule.fields[-1]
            numbers = [part.value for part in operands if _is_number(part)]
            rolls = tuple([part for part in operands if not _is_number(part)])
            if not numbers or not rolls or (len(rolls) > 1 and type(rule) is nodes.Extreme):
                break
            if type(rule) is nodes.Extreme:
                stages.append((extreme := max if rule.fields[0] else min, extreme(numbers), None))
            else:
                stages.append((add, sum(numbers), None))
            rule = rolls[0] if len(rolls) == 1 else nodes.Add(rolls)
        elif type(rule) is nodes.Arithmetic or type(rule) is nodes.Compare:
            op, left, right = rule.fields
            is_division = type(rule) is nodes.Arithmetic and op != "*"
            if _is_number(left) == _is_number(right) or (is_division and _is_number(left)):
                break  # the engine refuses a divisor of 0
            if type(rule) is nodes.Compare:
                stages.append((int, None, None))
            if _is_number(left):
                stages.append((nodes.OPERATORS[op], left.value, None))
            else:
                stages.append((nodes.OPERATORS[op], None, right.value))
            rule = right if _is_number(left) else left
        else:
            break

    def function(outcomes: Sequence[Any]) -> Sequence[Any]:
        values: Any = outcomes
        for operator, left, right in reversed(stages):
            if left is not None:
                values = map(operator, repeat(left), values)
            elif right is not None:
                values = map(operator, values, repeat(right))
            else:
                values = map(operator, values)
        return list(values)

    return rule, function


def _is_number(rule: Rule) -> bool:
    return type(rule) is Const and type(rule.value) is int
