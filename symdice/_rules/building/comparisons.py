"""Building tests and comparisons, with every bound rounded to a whole number."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from sympy import And, Basic, Or, S
from sympy.core.relational import Relational

from symdice._rules import outcomes, values
from symdice._rules.building.arithmetic import added
from symdice._rules.syntax.nodes import (
    Add,
    Arithmetic,
    Compare,
    Const,
    Extreme,
    Match,
    RollsTo,
    Rule,
)
from symdice.errors import RuleError


def match(at_least: Any, at_most: Any, on: Any, verb: str, example: Any = None) -> Match:
    """The test that the arguments state, for a roll or dice whose `non_integer` is `example`."""
    if (on is None) == (at_least is None and at_most is None):
        raise RuleError(f"{verb} takes either on=, or at_least= and/or at_most=")
    if on is not None:
        return Match(on=frozenset(outcomes.outcome_list(on, example)))
    low = None if at_least is None else values.bound(at_least, "at_least")
    high = None if at_most is None else values.bound(at_most, "at_most")
    return with_whole_bounds(Match(low, high))


def with_whole_bounds(part: Any) -> Any:
    """The part with its bounds rounded, which outcomes meet just as they do the exact ones.

    The engine can then count on whole bounds: to exceed one is to reach the next integer.

    >>> from fractions import Fraction
    >>> with_whole_bounds(Match(low=n / 2, high=Fraction(9, 2)))
    Match(low=ceiling(n/2), high=4, on=None)
    """
    match part:
        case Match(low, high, None):
            return Match(low and values.rounded(low, True), high and values.rounded(high, False))
        case RollsTo(each, total):
            return RollsTo(each, values.rounded(total, up=True))
        case Compare(op, left, right) if _has_a_fraction(left) or _has_a_fraction(right):
            (left, lead), (right, bound) = _fraction_apart(left), _fraction_apart(right)
            return _compared(op, left, right, values.bound(bound - lead, "a bound"))
    return part


def _is_fraction(rule: Rule) -> bool:
    return isinstance(rule, Const) and rule.non_integer is None and not values.is_whole(rule.value)


def _has_a_fraction(rule: Rule) -> bool:
    return any(map(_is_fraction, rule.terms)) if isinstance(rule, Add) else _is_fraction(rule)


def _fraction_apart(rule: Rule) -> tuple[Rule, Any]:
    """A sum as its whole terms, and the total of its constants that need not be whole."""
    terms: Sequence[Any] = rule.terms if isinstance(rule, Add) else (rule,)
    rest = [term for term in terms if not _is_fraction(term)] or [Const(0)]
    return reduce(added, rest), sum(term.value for term in terms if _is_fraction(term))


def _compared(op: str, left: Rule, right: Rule, bound: Any) -> Compare:
    """`left` against `right` + `bound`, where only the bound need not be whole."""
    if op in ("==", "!="):
        top, scale = S(bound).as_numer_denom()
        if not (scale.is_Integer and values.is_whole(top)):
            # This is twice the bound if that is whole, and otherwise it is odd.
            top, scale = values.rounded(bound, False) + values.rounded(bound, True), 2
        left, right = (_multiple(int(scale), side) for side in (left, right))
        whole = Const(values.whole(top, "a bound"))
    else:
        whole = Const(values.rounded(bound, up=op in (">=", "<")))
    return Compare(op, left, whole if right == Const(0) else added(right, whole))


def _multiple(factor: int, rule: Rule) -> Rule:
    return rule if factor == 1 or rule == Const(0) else Arithmetic("*", Const(factor), rule)


def indicator(condition: Basic, what: str) -> Rule:
    """1 where a SymPy condition on the symbols holds, and 0 elsewhere."""
    if isinstance(condition, Relational):
        left, right = (Const(values.bound(side, what)) for side in condition.args)
        return with_whole_bounds(Compare(condition.rel_op, left, right))
    if isinstance(plain := condition.to_nnf(simplify=False), And | Or):
        return Extreme(isinstance(plain, Or), tuple(indicator(part, what) for part in plain.args))
    if isinstance(plain, Relational):
        return indicator(plain, what)
    raise RuleError(f"{what} must be a roll or an outcome, not {values.shown(condition)}")
