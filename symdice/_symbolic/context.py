"""The formula context, which gives the chances of any construct from those of its parts.

At a number, a construct with no symbols is left to `_numeric`, and a uniform die has a direct
formula. For the rest, see `_without_symbols` and `_with_symbols`. They choose between reading a
coefficient off the generating function, and the construct's own *chance rule*, which asks the
context for a pmf or a cdf of its parts. A chance rule must answer `at_least` or `at_most`, and the
other questions then follow.

The rules are the generic functions below, made with `singledispatch`. Each module registers those
for the construct whose mathematics it holds. Every construct must have a `chance_rule`, and the
others have defaults.

>>> from symdice._rules.syntax.nodes import Sides
>>> FormulaContext(Region.of([n], [n >= 3])).at_least(core.Draw(Sides(n)), 3)
(n - 2)/n
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial, singledispatch
from math import comb
from typing import Any

from sympy import Add, Expr, S, Sum

from symdice._algebra.inequalities.regions import Region
from symdice._algebra.intervals import EVERYTHING, Interval, intersection
from symdice._algebra.polynomials.dense import stride
from symdice._algebra.polynomials.factoring import irreducible_factors
from symdice._algebra.rationals import rational
from symdice._limits.deadline import poll
from symdice._numeric import windows
from symdice._numeric.evaluate import gains_by_censoring, law, pools_by_size
from symdice._numeric.refusals import no_formula, not_numeric
from symdice._numeric.sparse import is_wide
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core, has_fixed_outcomes
from symdice._rules.core.functions import IDENTITY
from symdice._rules.core.keeps import as_kept_sum
from symdice._rules.dag import Node, with_parts
from symdice._rules.syntax.nodes import Match
from symdice._rules.syntax.recorded import CountFunction, CountPieces
from symdice._rules.visitors import memoized_visitor
from symdice._symbolic.bounds import bounds
from symdice._symbolic.coefficients import expansions, splines
from symdice._symbolic.coefficients.rational import chance_of_law, chance_of_pgf, is_settled
from symdice._symbolic.coefficients.sparse_products import sums_needed
from symdice._symbolic.markov import transients
from symdice._symbolic.pgf.mixtures import finite_chances, has_pgf_mixture, pgf_mixture
from symdice._symbolic.pgf.symbolic_pgf import pgf_of_law
from symdice._symbolic.pmf import uniform
from symdice._symbolic.questions import (
    Question,
    asked_interval,
    chance_from_table,
    complement,
    integers_in,
    is_inside,
    matched_integers,
    matched_interval,
)
from symdice._symbolic.scope import Scope
from symdice._symbolic.simplify.size import formula_size, simplest_of, smallest, unless_too_large
from symdice._symbolic.weight_symbols import as_die, with_weight_values
from symdice.errors import UnsupportedError

Query = Callable[["FormulaContext", Core], Expr]
"""A chance or a mean. For a mixture of rolls, it is the same mixture of their answers."""
Term = Callable[["FormulaContext", Expr], Any]
"""A function of an outcome or an index, which is given a context that knows its range."""

_WHAT = "writing a formula"
_MOST_LISTED = 200
_SHORT_ENOUGH = 24
"""The size of a formula that is not worth trying to beat."""
_MOST_ROOTS = 200
_MOST_PARTS = 30
"""A construct with no symbols and more parts than this is not tried by its chance rule."""


class FormulaContext(Scope):
    """Formulas that hold at every integer outcome, wherever the symbols are in `valid`.

    `Scope` has the methods that build cases and sums in that region.
    """

    def chance(self, node: Core, question: Question, k: Any) -> Expr:
        return _chance(node, question, S(k), self.valid)

    def table(self, node: Core) -> dict[Any, Expr]:
        """The chance of each outcome, where the symbols leave finitely many possible."""
        return _table(node, self.valid)

    def normalized(self, node: Core) -> Core:
        """The construct in the normal form that the rules expect."""
        return _normalized(node, self.valid) if node.symbols else node

    def bounds(self, node: Core) -> Interval:
        return bounds(node, self.valid)

    def as_weighted_die(self, node: Core) -> Core:
        """The roll itself if its outcomes are fixed, and else a die weighted by its chances."""
        return node if core.has_fixed_outcomes(node) else as_die(self.table(node), self.valid)

    def pmf(self, node: Core, k: Any) -> Expr:
        return self.chance(node, "pmf", k)

    def at_least(self, node: Core, k: Any) -> Expr:
        return self.chance(node, "at_least", k)

    def at_most(self, node: Core, k: Any) -> Expr:
        return self.chance(node, "at_most", k)

    def chance_between(self, node: Core, window: Interval) -> Expr:
        low, high = (None if end is None else self.refined(end) for end in window)
        if low is None:
            return S.One if high is None else self.at_most(node, high)
        if high is None:
            return self.at_least(node, low)
        if low == high:
            return self.pmf(node, low)
        return self.when(
            high >= low - 1, lambda inner: inner.at_most(node, high) - inner.at_most(node, low - 1)
        )

    def chance_of_match(self, node: Core, match: Match, window: Interval = EVERYTHING) -> Expr:
        """The chance of an outcome that matches, and is in the window."""
        if match.on is not None:
            return Add(*(self._pmf_if_inside(node, x, window) for x in matched_integers(match)))
        if window.low is not None and window.low == window.high:
            return self._pmf_if_inside(node, window.low, matched_interval(match))
        return self.chance_between(node, intersection(matched_interval(match), window))

    def _pmf_if_inside(self, node: Core, outcome: Any, window: Interval) -> Expr:
        poll(_WHAT)
        return self.when(is_inside(outcome, window), lambda inner: inner.pmf(node, outcome))

    def expectation(self, node: Core, term: Term, window: Interval | None = None) -> Expr:
        """The mean of a term in the outcome, which is 0 outside the window.

        It is refused unless the roll is bounded within the window.
        """
        if isinstance(node, core.Constant) and window is None:
            return S(term(self, S(node.value)))
        low, high = self.bounds(node) if window is None else intersection(self.bounds(node), window)
        if low is None or high is None:
            raise no_formula(node, "an unbounded roll used this way")

        def weighted(context: FormulaContext, x: Expr) -> Expr:
            return chance * term(context, x) if (chance := context.pmf(node, x)) else S.Zero

        return (self if window else self.where(high >= low)).sum_over(low, high, weighted)


@singledispatch
def chance_rule(node: Core, context: FormulaContext, question: Question, k: Expr) -> Expr | None:
    """The answer by the construct's own rule, or None if it should follow from another question.

    Every rule answers at least one of "at_least" and "at_most".
    """
    raise TypeError(f"{type(node).__name__} has no chance_rule")


@chance_rule.register
def _of_leaf(
    node: core.Constant | core.Draw | core.Run | core.PiecewiseLinear,
    context: FormulaContext,
    question: Question,
    k: Expr,
) -> Expr:
    """These have no parts to ask, so they have a formula only by their generating function."""
    raise no_formula(node)


@singledispatch
def prefers_own_rule(node: Core, context: FormulaContext) -> bool:
    """Whether the construct's own rule beats a generating function, should it have one."""
    return False


@singledispatch
def least_rule_size(node: Core) -> int:
    """About the least size of what `chance_rule` gives for this construct, if it has no symbols.

    The rule is not tried against a formula that is as small, since it can take seconds to lose.
    """
    return 0


@singledispatch
def table_rule(node: Core, context: FormulaContext) -> dict[Any, Expr]:
    """The chance of each outcome."""
    return default_table(context, node)


@singledispatch
def rewrite_rule(node: Core, context: FormulaContext) -> Core | None:
    """An equal construct that is nearer to normal form, or None. Its parts are normal already."""
    return None


@memoized_visitor
def _chance(node: Core, question: Question, k: Expr, valid: Region) -> Expr:
    if node.non_integer is not None:
        raise not_numeric(node)
    if k.is_Integer and not node.symbols:
        return rational(getattr(windows.law_on(node, int(k), int(k)), question)(int(k)))
    context = FormulaContext(valid)
    if ends := uniform.uniform_faces(node):
        return uniform.chance(context, *ends, question, k)
    if not node.symbols and is_wide(node):
        return chance_from_table(finite_chances(node), question, k, valid)
    derive = _with_symbols if node.symbols else _without_symbols
    answer = derive(context, node, question, k)
    return context.refined(with_weight_values(answer))


def _without_symbols(context: FormulaContext, node: Core, question: Question, k: Expr) -> Expr:
    """The chances of a roll of numbers, at a symbolic outcome.

    A finite roll's are polynomial pieces. Those compete with a sum, if the roll is a short product
    of powers, and otherwise with the formula from `coefficients.rational`. The construct's chance
    rule is tried only if these fail, or give a long formula.
    """
    if _has_too_many_roots(node):
        with suppress(UnsupportedError):
            return _by_rule(context, node, question, k)
        raise UnsupportedError(
            "the chances of this keep have no short formula, since its dice compound on several "
            "faces; ask at a number, or for a table"
        )
    exact = law(node)

    def by_ratios() -> Expr:
        return chance_of_law(exact, question, k, context.valid)

    def by_sums() -> Expr:
        return expansions.chance(context, node, question, k)

    def by_own_rule() -> Expr | None:
        has_own_rule = isinstance(node, core.Loop | core.Combine | core.Map) or as_kept_sum(node)
        return (
            _by_rule(context, node, question, k)
            if has_own_rule and node.size <= _MOST_PARTS
            else None
        )

    has_powers = max(exact.numerator.values(), default=1) > 1
    is_sum = exact.finite and has_powers and sums_needed(pgf_of_law(exact)) <= 2
    if _is_time_limit(node, question) and not exact.lower:
        with suppress(UnsupportedError):
            return by_ratios()
    derivations: list[Callable[[], Expr | None]] = [by_ratios]
    if is_sum:
        derivations = [partial(splines.chance, exact, question, k), by_sums]
    try:
        best = simplest_of(*derivations)
    except UnsupportedError:
        # The one that failed goes first, so that its refusal is the one raised.
        fallbacks = [by_own_rule] if exact.finite else [by_sums, by_own_rule]
        return simplest_of(derivations[-1], *fallbacks)
    if not (exact.finite or is_settled(best)):
        return simplest_of(lambda: best, by_sums, by_own_rule)
    if formula_size(best) <= max(_SHORT_ENOUGH, least_rule_size(node)):
        return best
    return simplest_of(lambda: best, by_own_rule)


def _has_too_many_roots(node: Core) -> bool:
    """Whether this is a keep whose own tail is sure to be too long for a formula, and to find.

    That tail has a ratio for each multiset of the ratios of the dice. Where those are the roots of
    a polynomial of high degree, so are their products.
    """
    if not (kept := as_kept_sum(node)) or kept.worth != IDENTITY or not gains_by_censoring(node):
        return False
    return any(
        comb(len(g) - 2 + count, count) > _MOST_ROOTS
        for groups, ranks, _ in pools_by_size(kept)
        for die, count in groups
        if ranks.start < count and 0 < len(ranks) < count
        for f in die.upper
        for g in irreducible_factors(f[:: stride(f)])
        if len(g) > 3
    )


def _is_time_limit(node: Core, question: Question) -> bool:
    """Whether this may ask if a process ends within k steps, which is to be at an end after k.

    Both go by `coefficients.rational` if it has a formula, so that they have the same one.
    """
    return isinstance(node, core.Run) and not core.is_state(node) and question == "at_most"


def _with_symbols(context: FormulaContext, node: Core, question: Question, k: Expr) -> Expr:
    """The first of these that applies.

    1. For a roll that reads a process after a symbolic number of steps, `transients`.
    2. The chance rule, if the construct prefers it and it succeeds.
    3. A coefficient of the generating function, if that is a mixture of products of powers.
    4. The chance rule.
    """
    if transients.open_run(node):
        if not k.is_Integer:
            return chance_from_table(context.table(node), question, k, context.valid)
        asked = asked_interval(question, k)
        return transients.mean_of(node, lambda x: bool(is_inside(x, asked)), context.valid)
    if prefers_own_rule(node, context):
        with suppress(UnsupportedError):
            return _by_rule(context, node, question, k)
    if has_pgf_mixture(node):
        return _by_coefficient(context, node, question, k)
    return _by_rule(context, node, question, k)


def _by_coefficient(context: FormulaContext, node: Core, question: Question, k: Expr) -> Expr:
    """By expanding the powers, or by the ratios of the tail if that would take a sum."""
    (_, pgf), *others = pgf_mixture(node)

    def by_sums() -> Expr:
        return expansions.chance(context, node, question, k)

    def by_ratios() -> Expr | None:
        return chance_of_pgf(pgf, question, k, expansions.with_declared_ranges(context, node).valid)

    if others or k.is_Integer:
        return by_sums()
    with suppress(UnsupportedError):
        if _is_time_limit(node, question) and (answer := by_ratios()) is not None:
            return answer
    if not pgf.upper:
        return by_sums()
    try:
        expanded = by_sums()
    except UnsupportedError:
        return simplest_of(by_ratios, by_sums)
    if not expanded.has(Sum):
        return expanded
    with suppress(UnsupportedError), unless_too_large():
        if (closed := by_ratios()) is not None:
            is_short = not closed.has(Sum) and formula_size(closed) <= 2 * formula_size(expanded)
            return closed if is_short else smallest(expanded, closed)
    return expanded


def _by_rule(context: FormulaContext, node: Core, question: Question, k: Expr) -> Expr:
    """The answer that the construct's own rule gives, or that follows from another that it does."""
    if (answer := _direct(context, node, question, k)) is not None:
        return answer
    if question != "pmf":
        other: Question = "at_most" if question == "at_least" else "at_least"
        edge = k - 1 if question == "at_least" else k + 1
        answer = _direct(context, node, other, edge)
        assert answer is not None
        return complement(answer)
    if (answer := _direct(context, node, "at_most", k)) is not None:
        return answer - _by_rule(context, node, "at_most", k - 1)
    return _by_rule(context, node, "at_least", k) - _by_rule(context, node, "at_least", k + 1)


def _direct(context: FormulaContext, node: Core, question: Question, k: Expr) -> Expr | None:
    """A construct that handles names or tuples is read from its table, and others by their rule."""
    if core.needs_table(node) and not is_count_score(node):
        return chance_from_table(context.table(node), question, k, context.valid)
    return chance_rule(node, context, question, k)


def is_count_score(node: Core) -> bool:
    """Whether this is a piecewise linear function of the counts in a tally."""
    return isinstance(node, core.Map) and isinstance(node.function, CountPieces)


@memoized_visitor
def _table(node: Core, valid: Region) -> dict[Any, Expr]:
    context = FormulaContext(valid)
    table = table_rule(node, context)
    chances = {x: context.refined(with_weight_values(chance)) for x, chance in table.items()}
    return {x: chance for x, chance in chances.items() if chance != 0}


def default_table(context: FormulaContext, node: Core) -> dict[Any, Expr]:
    """The table by arithmetic on weights if that is possible, and else one outcome at a time."""
    if has_fixed_outcomes(node) or transients.open_run(node):
        return finite_chances(node)
    if isinstance(node, core.Bind) or core.needs_table(node):

        def as_weighted(part: Node) -> Node:
            return context.as_weighted_die(part) if isinstance(part, Core) else part

        return finite_chances(with_parts(node, as_weighted))
    return table_from_pmf(context, node)


def table_from_pmf(context: FormulaContext, node: Core) -> dict[Any, Expr]:
    if not (outcomes := integers_in(context.bounds(node))) or len(outcomes) > _MOST_LISTED:
        raise no_formula(node, "a list of the outcomes")
    return {x: context.pmf(node, x) for x in outcomes}


@memoized_visitor
def _normalized(node: Core, valid: Region) -> Core:
    """The construct with its parts in normal form, and then rewritten until no rule applies.

    A tally is left as it is, since its parts add up tuples, which the rewriting rules do not know.
    """
    context = FormulaContext(valid)
    if (
        has_fixed_outcomes(node)
        or isinstance(node, core.Map)
        and isinstance(node.function, CountFunction)
    ):
        return node
    if isinstance(node, core.Run):
        throws = tuple(
            context.as_weighted_die(context.normalized(throw)) for throw in node.process.throws
        )
        return replace(node, process=replace(node.process, throws=throws))

    def normalized_part(part: Node) -> Node:
        if isinstance(part, core.Members) and part.separate:  # its loop has to stay one
            return replace(part, count=context.normalized(part.count))
        return (
            context.normalized(part)
            if isinstance(part, Core)
            else with_parts(part, normalized_part)
        )

    node = with_parts(node, normalized_part)
    simpler = rewrite_rule(node, context)
    return node if simpler is None else context.normalized(simpler)
