"""The base classes of the public objects that wrap a rule, and the reading of arguments as rules.

These stand apart from `Distribution` and `Process`, so that the code behind those classes can
recognise a roll, such as one that a user's function returns, without importing them.
"""

from typing import Any

from sympy import Basic, Expr
from sympy.logic.boolalg import BooleanFunction

from symdice._rules import outcomes, values
from symdice._rules.building import comparisons
from symdice._rules.building.common_parts import constant
from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Const, Rule
from symdice._rules.syntax.skip_free import SkipFree
from symdice.errors import RuleError


class RollHandle:
    """An immutable wrapper of a rule. Every instance is a `Distribution`."""

    __slots__ = ("_rule",)
    _rule: Rule

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a roll is immutable")


class ProcessHandle:
    """An immutable wrapper of a table of states. Every instance is a `Process`."""

    __slots__ = ("_process",)
    _process: nodes.Process | SkipFree

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a process is immutable")


def process_of(process: ProcessHandle) -> nodes.Process | SkipFree:
    return process._process


def rule_of(value: Any, what: str = "a roll") -> Rule:
    """The rule of a roll, or of a whole number. A refusal calls the value `what`."""
    if isinstance(value, RollHandle):
        return value._rule
    if isinstance(value, str):
        raise RuleError(f"{what} cannot be text; read notation with parse({values.shown(value)})")
    if isinstance(value, ProcessHandle):
        raise RuleError("a process is no roll; take its .steps(), .end(), .after(m) or .sum_of(f)")
    return constant(values.whole(value, f"{what} that is not made of dice"))


def rule_or_outcome(value: Any, what: str) -> Rule:
    """The rule of a roll, or of any outcome. Text is a name here, and never notation.

    A condition on symbols stands for 1 where it holds, and for 0 elsewhere.
    """
    if isinstance(value, RollHandle | Expr):
        return rule_of(value, what)
    if isinstance(value, Basic) and (value.is_Relational or isinstance(value, BooleanFunction)):
        return comparisons.indicator(value, what)
    outcome = outcomes.outcome(value, what)
    return constant(outcome) if type(outcome) is int else Const(outcome)


def rule_or_name(value: Any, what: str) -> Rule:
    """As `rule_or_outcome`, but text such as "2d6" is refused, being likely meant as notation."""
    return (rule_of if outcomes.is_like_notation(value) else rule_or_outcome)(value, what)
