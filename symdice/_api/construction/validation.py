"""Refusing an invalid rule when it is built, where only the outcomes of its parts show the fault.

A node checks its own fields. That a divisor can be 0, or that a condition is impossible, takes the
engine to see. The engine meets the same fault when it answers a question, so the checks here only
bring the error forward to the line that caused it, and one that is too costly is left out.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from symdice._api.callbacks.tallies.tables import with_linear_table
from symdice._limits.deadline import optional_part, request
from symdice._numeric.checks import outcome_check
from symdice._numeric.evaluate import support
from symdice._rules.building import substitution
from symdice._rules.core.lower import lower
from symdice._rules.dag import Node, rebuilt, walk
from symdice._rules.syntax import modifiers, nodes
from symdice._rules.syntax.count_formulas import polynomial_of
from symdice._rules.syntax.nodes import Const, Rule
from symdice._rules.values import Number
from symdice.errors import LimitError, RuleError, UnsupportedError

N = TypeVar("N", bound=Node)
_FEW_PARTS = 30


def validated(rule: Rule) -> Rule:
    """The rule, unless it is found to be invalid. Its parts must have been validated already."""
    match rule:
        case nodes.Repeat(Const()) | nodes.Deal(_, Const()):
            pass  # the node has checked its own count
        case nodes.Arithmetic(_, _, Const(int(divisor))) if divisor:
            pass
        case _ if check := outcome_check(rule):
            _check_early(check)
        case nodes.Then(_, branches) if rule.non_integer is not None:
            _require_finite(branches.held_parts, "a branch of `then` beside a name or a tuple")
        case nodes.Mixture(mixed) if rule.non_integer is not None:
            _require_finite((branch for branch, _ in mixed), "a roll mixed with names or tuples")
        case nodes.ByCases(cases=cases) if rule.non_integer is not None:
            _require_finite((x.base for x in cases), "a branch of `then` beside a name or a tuple")
    return rule


def substituted(rule: N, by_name: Mapping[str, Number]) -> N:
    """The rule with values for its symbols. Each part that changes is validated."""
    old_parts = {id(part) for part in walk(rule)}
    result = substitution.substituted(rule, by_name)

    def is_old(part: Node) -> bool:
        return id(part) in old_parts

    new_parts = [part for part in walk(result, skip=is_old) if isinstance(part, Rule)]
    for part in new_parts:
        validated(part)
    has_polynomials = not is_old(result) and any(map(_is_polynomial_score, new_parts))
    return rebuilt(result, _tabulated_if_linear, is_old) if has_polynomials else result


def _is_polynomial_score(part: Node) -> bool:
    return isinstance(part, nodes.Tally) and not part.symbols and bool(polynomial_of(part.table))


def _tabulated_if_linear(part: Node, fields: tuple[Any, ...]) -> Node:
    """The part as it would have been built from numbers."""
    return (
        with_linear_table(nodes.Tally(*fields))
        if _is_polynomial_score(part)
        else type(part)(*fields)
    )


def _require_finite(rules: Iterable[Rule], what: str) -> None:
    def check(rule: Rule) -> None:
        if None in support(lower(rule)):
            raise RuleError(
                f"{what} must have finitely many outcomes; cap it with depth= or minimum()"
            )

    for rule in rules:
        if rule.non_integer is None and not (rule.symbols or _is_plainly_finite(rule)):
            _check_early(partial(check, rule))


def _is_plainly_finite(rule: Node) -> bool:
    """Whether this is small, and has no part that can go on for ever."""
    if isinstance(rule, nodes.Explosion):
        return rule.depth is not None
    if isinstance(rule, modifiers.Rethrow):
        return not rule.extra or rule.cap is not None
    if rule.size > _FEW_PARTS or isinstance(
        rule, nodes.RollAgain | nodes.ProcessRun | nodes.RollsTo
    ):
        return False
    return all(map(_is_plainly_finite, rule.children))


@request
def _check_early(check: Callable[[], object]) -> None:
    """Run a check if it can be finished. The rule is the same either way."""
    with suppress(UnsupportedError, LimitError), optional_part():
        check()
