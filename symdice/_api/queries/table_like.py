"""Whether a formula says anything more briefly than the roll's list of chances does.

Both are measured by how many numbers and symbols they take to write. Only a finite roll with no
symbols has such a list.
"""

from sympy import Basic, Expr, preorder_traversal

from symdice._api.queries.chances import all_chances
from symdice._numeric.evaluate import measure, support
from symdice._numeric.sparse import is_sparse
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax.nodes import Rule
from symdice._symbolic.pgf.recurrences import P

_WIDEST = 2000
"""A roll that spreads over more outcomes than this is not listed to be measured."""
_FEW_OUTCOMES = 3
_FEW_TERMS = 8


def _outcome_count(rule: Rule) -> int | None:
    """How many rows the list has, if there is one of a moderate length."""
    if rule.symbols:
        return None
    if not is_sparse(node := lower(rule)):
        low, high = support(node)
        if low is None or high is None or high - low > _WIDEST:
            return None
    return len(measure(node).weights)


def _length(formula: Basic) -> int:
    return sum(not part.args for part in preorder_traversal(formula))


def table_for(rule: Rule, pmf: Expr) -> dict[Outcome, Expr] | None:
    """The roll's chances, if the formula for them is no shorter.

    A row takes two numbers, and the case that would stand for it a symbol as well. A formula has to
    beat the mean of those.

    >>> from symdice._api.construction.handles import rule_of
    >>> [bool(table_for(rule_of(x), x.pmf(k))) for x in (3 @ d(6), (4 @ d(6)).keep_highest(3))]
    [False, True]
    """
    rows = _outcome_count(rule)
    is_table = rows is not None and rows > _FEW_OUTCOMES and 2 * _length(pmf) >= 5 * rows
    return all_chances(rule) if is_table else None


def is_idle(rule: Rule, recurrence: Basic, has_table: bool) -> bool:
    """Whether a recurrence has a term for every outcome, and is long or stands beside a table."""
    rows = _outcome_count(rule)
    return (
        rows is not None
        and (terms := recurrence.count(P)) >= rows
        and (has_table or terms > _FEW_TERMS)
    )
