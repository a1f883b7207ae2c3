"""The chances of a rule's outcomes. What has symbols is passed on to `chance_formulas`."""

from typing import TYPE_CHECKING, Any

from sympy import Expr, S

from symdice._algebra.rationals import ratio, rational, reduced_rationals
from symdice._api.queries.requirements import integer_core
from symdice._limits.deadline import refuse_if_hopeless, tracked
from symdice._limits.sizes import require
from symdice._numeric import windows
from symdice._numeric.evaluate import measure, sparse_law, support
from symdice._numeric.operations import comparison_weights
from symdice._numeric.sparse import extent, is_tabulated
from symdice._rules import values
from symdice._rules.building import dice_verbs
from symdice._rules.core.constructs import Core
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import Outcome, in_table_order, outcome
from symdice._rules.syntax.nodes import Compare, Rule
from symdice.errors import UnsupportedError

if TYPE_CHECKING:
    from symdice._symbolic.questions import Question


def all_chances(rule: Rule) -> dict[Outcome, Expr]:
    """Each possible outcome of a finite roll with its chance, in the order of a table."""
    if rule.symbols:
        from symdice._api.queries import chance_formulas

        return chance_formulas.all_chances(rule)
    node = lower(rule)
    if rule.non_integer is None and not extent(node).is_finite and None in support(node):
        raise UnsupportedError(
            "chances lists every outcome, and this roll has no end; ask for .pmfs(low, high), or "
            "cap it with depth= or minimum()"
        )
    chances = measure(node).chances()
    return {x: chances[x] for x in in_table_order(chances)}


def chance(rule: Rule, question: "Question", k: Any) -> Expr:
    """The chance of exactly, at least or at most `k`, which may hold symbols."""
    if question == "pmf" and type(k) is int and k == 1 and (known := _short_comparison(rule)):
        return rational(ratio(known[1], sum(known)))
    node = lower(rule)
    if rule.non_integer is not None:
        from symdice._api.queries.chance_formulas import chance_among_names

        if question != "pmf":
            integer_core(rule, question)  # refuses, as names and tuples have no order
        return chance_among_names(rule, outcome(k, "an outcome"))
    if question != "pmf":
        at = values.rounded(values.bound(k, "a bound"), up=question == "at_least")
    elif _is_absent_name(rule, k):
        return S.Zero
    else:
        at = values.whole(k, "an outcome")
    if rule.symbols or isinstance(at, Expr):
        from symdice._api.queries import chance_formulas

        return chance_formulas.chance(rule, question, at)
    return rational(getattr(windows.law_on(node, at, at), question)(at))


def _short_comparison(rule: Rule) -> list[int] | None:
    """The weights with which a comparison of two narrow rolls fails and holds.

    A grid of matchups compares each roll many times, and to lower each comparison and give it a
    law would be most of the work.
    """
    if not isinstance(rule, Compare) or rule.symbols:
        return None
    left = windows.short_law(lower(rule.left))
    right = left and windows.short_law(lower(rule.right))
    return comparison_weights(rule.op, left, right) if left and right else None


def _is_absent_name(rule: Rule, k: Any) -> bool:
    """Whether `k` is a name or a tuple, asked of a roll whose own such outcomes cannot come up."""
    if not isinstance(k, str | tuple) or dice_verbs.possible_name(rule) is None:
        return False
    return not isinstance(outcome(k, "an outcome"), int)


def pmfs(rule: Rule, low: int, high: int) -> list[Expr]:
    """The chance of each outcome from `low` to `high`."""
    if high < low:
        return []
    node = integer_core(rule, "pmfs")
    require("outcomes", high - low + 1, "a list of this many chances")
    if not rule.symbols:
        return column(node, "pmf", low, high)
    refuse_if_hopeless(2000 * (high - low), what := "a formula for each outcome")
    return [chance(rule, "pmf", k) for k in tracked(range(low, high + 1), what)]


def column(node: Core, question: str, low: int, high: int) -> list[Expr]:
    """The answer to a question at each outcome from `low` to `high`, where there are no symbols."""
    if question == "pmf" and is_tabulated(node):
        chances: list[Expr] = [S.Zero] * (high - low + 1)
        for k, chance in sparse_law(node).between(low, high).chances().items():
            chances[k - low] = chance
        return chances
    window = windows.law_on(node, low, high)
    if question == "pmf":
        return reduced_rationals(*window.terms(low, high), window.base)
    if question == "at_most":
        return reduced_rationals(*window.cumulative(low, high), window.base)
    below, denominator = window.cumulative(low - 1, high - 1)
    return reduced_rationals([denominator - weight for weight in below], denominator, window.base)
