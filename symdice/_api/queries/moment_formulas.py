"""The moments of a rule with symbols, and the generating function of any rule."""

from functools import partial
from typing import Any

from sympy import Expr, Sum, Symbol

from symdice._algebra.inequalities.regions import Region
from symdice._api.queries import symbolic
from symdice._api.queries.requirements import integer_core, new_variable
from symdice._rules.core.constructs import Core, SkipFreeRun
from symdice._rules.syntax.nodes import Rule
from symdice._rules.visitors import memoized_visitor
from symdice._symbolic.markov import skip_free
from symdice._symbolic.moments import raw_moments
from symdice._symbolic.pgf import compose, mixtures
from symdice._symbolic.simplify.refine import refined


def moment(rule: Rule, node: Core, order: int) -> Expr:
    ask = partial(raw_moments.moment, order=order)
    if isinstance(node, SkipFreeRun):
        ask = partial(skip_free.moment, order=order)
    what = "the mean" if order == 1 else "a moment"
    return symbolic.formula(rule, what, ask, finish=symbolic.short_moment)


def variance(rule: Rule, node: Core) -> Expr:
    ask = skip_free.variance if isinstance(node, SkipFreeRun) else raw_moments.variance
    return symbolic.formula(rule, "the variance", ask, finish=symbolic.short_moment)


def pgf(rule: Rule, z: Any) -> Expr:
    """The probability generating function: the mean of z to the power of the outcome."""
    node, z = integer_core(rule, "a generating function"), new_variable(rule, z)
    return _pgf_with_symbols(rule, z) if rule.symbols else mixtures.written_pgf(node, z)


@memoized_visitor
def _pgf_with_symbols(rule: Rule, z: Symbol) -> Expr:
    def finish(formula: Expr, valid: Region) -> Expr:
        return symbolic.short(formula, valid) if formula.has(Sum) else refined(formula, valid)

    ask = partial(compose.generating_function, z=z)
    return symbolic.formula(rule, "the generating function", ask, [z], finish)
