"""Questions about some outcomes, answered from as little of the law as they need."""

from fractions import Fraction

from symdice._numeric import far_steps
from symdice._numeric.evaluate import (
    EVALUATOR,
    around,
    censored,
    gains_by_censoring,
    law,
    sparse_law,
    support,
)
from symdice._numeric.law import Law
from symdice._numeric.sparse import extent, has_far_steps, is_sparse, is_tabulated
from symdice._numeric.sparse_law import SparseLaw
from symdice._rules.core.constructs import Core
from symdice._rules.visitors import memoized_visitor

_NARROW = 400
_FIRST_REACH = 32
"""How far from the bounded end of a roll the search for a quantile first looks."""


def law_on(node: Core, low: int, high: int) -> Law:
    """A law with the true chances of exactly, at least and at most k, for each k in low..high.

    The widest window so far is kept. An end that has to move goes at least a third further from
    the opposite end of the support, if that is bounded. So a loop over k that runs out along the
    tail costs only a few times its last step.
    """
    if is_far(node):
        return censored(node, around(low, high))
    if not gains_by_censoring(node):
        return law(node)
    least, greatest = support(node)
    if known := node.memo.get("window"):
        start, end, widest = known
        if start <= low and high <= end:
            return widest
        low = start if start <= low else min(low, start - _margin(start, greatest))
        high = end if high <= end else max(high, end + _margin(end, least))
    widest = censored(node, around(low, high))
    node.memo["window"] = low, high, widest
    return widest


@memoized_visitor
def short_law(node: Core) -> Law | None:
    """The whole law, if it is narrow and no window of it would be cheaper."""
    is_short = extent(node).spans_less_than(_NARROW) and not gains_by_censoring(node)
    return law(node) if is_short else None


def _margin(edge: int, origin: int | None) -> int:
    return 0 if origin is None else abs(edge - origin) // 3


def quantile(node: Core, q: Fraction) -> int:
    """The least outcome whose cdf reaches q, for 0 < q < 1. The window grows to hold it."""
    if is_tabulated(node):
        return sparse_law(node).quantile(q)
    if has_far_steps(node):
        parts = far_steps.widening(node, EVALUATOR)
        return SparseLaw(next(x for x in parts if x.mass >= q * x.total)).quantile(q)
    least, greatest = support(node)
    if not gains_by_censoring(node) or (origin := greatest if least is None else least) is None:
        return law(node).quantile(q)
    reach = _FIRST_REACH
    while True:
        low, high = (origin - reach, origin) if least is None else (origin, origin + reach)
        partial_law = law_on(node, low, high)
        if partial_law.at_most(low - 1) < q <= partial_law.at_most(high):
            return partial_law.quantile(q)
        reach += reach // 2


def upper_quantile(node: Core, q: Fraction) -> int:
    """The least outcome whose cdf is above q, for 0 < q < 1.

    It is the quantile, unless the cdf is just q there. Then it is the next outcome, which may be
    far off, so the search takes steps that double and then halve.
    """

    def is_above(outcome: int) -> bool:
        return law_on(node, outcome, outcome).at_most(outcome) > q

    low, step = quantile(node, q) - 1, 1
    while not is_above(low + step):
        low, step = low + step, 2 * step
    while step := step // 2:
        low += 0 if is_above(low + step) else step
    return low + 1


def is_far(node: Core) -> bool:
    """Whether the outcomes lie so far apart that a law can hold only a window of them."""
    return is_sparse(node) or has_far_steps(node)
