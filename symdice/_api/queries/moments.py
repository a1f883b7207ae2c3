"""The moments of a rule. What has symbols is passed on to `moment_formulas`."""

from collections.abc import Sequence

from sympy import Expr, sqrt

from symdice._algebra.expressions.evaluation import LONGEST_ROOT_BITS
from symdice._algebra.rationals import rational
from symdice._api.queries.requirements import integer_core
from symdice._limits.deadline import refuse_if_too_long
from symdice._numeric.evaluate import law
from symdice._numeric.sparse import extent
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.syntax.nodes import Rule
from symdice._rules.visitors import has_result

_FEW_LEVELS, _FEW_PARTS, _NARROW = 6, 6, 200


def moment(rule: Rule, order: int) -> Expr:
    """The mean of the outcome to this power."""
    node = integer_core(rule, "a mean or a moment")
    if rule.symbols:
        from symdice._api.queries import moment_formulas

        return moment_formulas.moment(rule, node, order)
    if order == 1 and _has_quick_law(node):
        return rational(law(node).mean)
    return raw_moments(node, max(order, 1))[order]


def variance(rule: Rule) -> Expr:
    node = integer_core(rule, "a variance")
    if rule.symbols:
        from symdice._api.queries import moment_formulas

        return moment_formulas.variance(rule, node)
    if _has_quick_law(node):
        return rational(law(node).variance)
    _, mean, mean_square = raw_moments(node, 2)
    # Reducing the fractions takes time quadratic in their length.
    refuse_if_too_long(int(mean_square.q).bit_length() ** 2 // 40_000, "working out the variance")
    return mean_square - mean**2


def _has_quick_law(node: Core, levels: int = _FEW_LEVELS) -> bool:
    """Whether the law is at hand, or is a narrow sum or mixture of a few that are quick."""
    if has_result(law, node):
        return True
    match node:
        case core.Constant() | core.Draw():
            parts: Sequence[Core] = ()
        case core.Sum(terms):
            parts = terms
        case core.Repeat(core.Constant(), member):
            parts = [member]
        case core.Bind(_, branches):
            parts = branches.held_parts
        case _:
            return False
    if not levels or len(parts) > _FEW_PARTS or not extent(node).spans_less_than(_NARROW + 1):
        return False
    return all(_has_quick_law(part, levels - 1) for part in parts)


def raw_moments(node: Core, order: int) -> list[Expr]:
    """From the construct itself, whose law may be far dearer."""
    from symdice._symbolic.moments.raw_moments import moments

    return moments(node, order)


def square_root(square: Expr) -> Expr:
    """The exact root. A long number is left as it is, since SymPy would try to factor it."""
    is_long = square.is_Rational and int(square.p * square.q).bit_length() > LONGEST_ROOT_BITS
    return sqrt(square, evaluate=not is_long)


def standard_deviation(rule: Rule) -> Expr:
    return square_root(variance(rule))
