"""The tables of a roll: its odds outcome by outcome, or swept over its symbols."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import accumulate
from math import isqrt
from typing import Any

from sympy import Expr, Symbol

from symdice._algebra.rationals import rational, reduced_rationals
from symdice._api.queries import (
    events,
    far_apart,
    lineups,
    listings,
    moments,
    rounded_moments,
    sweeps,
)
from symdice._api.queries.chances import column
from symdice._api.queries.requirements import concrete_core
from symdice._limits.deadline import tracked
from symdice._limits.sizes import limit, require, require_room
from symdice._numeric import windows
from symdice._numeric.evaluate import law, measure, support
from symdice._numeric.sparse import extent
from symdice._render.prose.fitting import abridged
from symdice._render.prose.inline import Prose
from symdice._render.prose.phrases import prose, with_symbols
from symdice._render.tabular.grid import Column, Fact, Grid
from symdice._render.tabular.table import Table, table_of
from symdice._render.user_values import read_title
from symdice._rules import values
from symdice._rules.core.constructs import Core
from symdice._rules.describe import spelling
from symdice._rules.describe.words import describe
from symdice._rules.syntax.nodes import Rule
from symdice.errors import RuleError, UnsupportedError

QUESTIONS = {"pmf": "exactly", "at_least": "at least", "at_most": "at most"}
"""The values of `ask`, each with the heading of its column."""
_LEFT_OUT = Fraction(1, 10_000)
"""The chance that may lie beyond each end of a table that shows only the likely outcomes."""
_NEARLY_THERE = 30
"""A table runs on to the roll's own end if that is fewer rows away than this."""
_MOST_DIGITS = 30_000_000
_MOST_COLUMNS = 25
_LONGEST_TITLE = 400
"""Words that hold users' names can be too long for TeX to set as a caption."""


def question(ask: Any) -> str:
    """The argument `ask`, if it is one of the `QUESTIONS`."""
    if not isinstance(ask, str) or ask not in QUESTIONS:
        raise RuleError(f"`ask` must be one of {', '.join(QUESTIONS)}, not {values.shown(ask)}")
    return ask


def span(node: Core, low: int | None, high: int | None, most: int = 20_000) -> tuple[int, int]:
    """The first and last outcome of a table.

    An end that is not given is the roll's own if that makes fewer than `most` rows, and else is
    where the outcomes become unlikely.
    """
    start, end = support(node)
    if (low is None or high is None) and (
        start is None or end is None or end - start >= most or _is_bulky(node, end - start)
    ):
        last, first = (windows.quantile(node, q) for q in (1 - _LEFT_OUT, _LEFT_OUT))
        start = start if start is not None and first - start < _NEARLY_THERE else first
        end = end if end is not None and end - last < _NEARLY_THERE else last
    start = start if low is None else values.integer(low, "the first outcome")
    end = end if high is None else values.integer(high, "the last outcome")
    assert start is not None and end is not None
    if low is not None and high is not None and end < start:
        raise RuleError(f"the first outcome, {start}, is above the last, {end}")
    start, end = (min(start, end), end) if low is None else (start, max(start, end))
    require("rows", end - start + 1, "a table of this many outcomes")
    return start, end


def _is_bulky(node: Core, rows: int) -> bool:
    """Whether this many of a finite roll's fractions come to too many digits."""
    bits = sum(e * sum(f).bit_length() for f, e in law(node).numerator.items())
    return rows * bits * 3 // 10 > _MOST_DIGITS


def table(
    rule: Rule,
    low: int | None,
    high: int | None,
    ask: str | None,
    title: str | None,
    sweep: Mapping[str, Any],
) -> Table:
    """The table that these arguments of `Distribution.table` ask for."""
    ask = None if ask is None else question(ask)
    if rule.non_integer is not None:
        listings.require_unordered(rule, low, high, ask or "pmf")
        return table_of(_of_names(rule, title, sweep))
    if sweep and events.are_asked([rule], low, high, ask):
        return table_of(events.grid([(lineups.default_names([rule])[0], rule)], sweep, title))
    if sweep:
        return table_of(_swept(rule, low, high, ask or "pmf", title, sweep))
    node = concrete_core(rule, "a table")
    if rows := far_apart.outcomes([node], low, high, span):
        return of_far_outcomes(rule, rows, ask, title)
    is_narrow = extent(node).spans_less_than(limit("rows"))
    if low is None and high is None and not (is_narrow or rounded_moments.are_rounded(rule)):
        # The spread is known without the chances.
        require("rows", isqrt(int(moments.variance(rule))), "a table of outcomes this far apart")
    low, high = span(node, low, high)
    window = windows.law_on(node, low, high)
    bits = window.terms(low, high).denominator.bit_length()
    require_room("a table of fractions this long", 3 * (high - low), bits)
    columns = {asked: column(node, asked, low, high) for asked in ([ask] if ask else QUESTIONS)}
    beyond = {f"below {low}": window.at_most(low - 1), f"above {high}": window.at_least(high + 1)}
    facts = [Fact(name, rational(chance), True) for name, chance in beyond.items() if chance]
    facts += _moment_facts(*rounded_moments.mean_and_deviation(rule))
    return _by_outcome(range(low, high + 1), columns, _title(rule, title), facts)


def of_far_outcomes(rule: Rule, rows: list[int], ask: str | None, title: str | None) -> Table:
    """The table with just these rows, for a roll whose outcomes lie far apart."""
    node = concrete_core(rule, "a table")
    columns = {x: far_apart.column(node, x, rows) for x in ([ask] if ask else QUESTIONS)}
    (below,) = far_apart.column(node, "at_most", [rows[0] - 1])
    (above,) = far_apart.column(node, "at_least", [rows[-1] + 1])
    beyond = {f"below {rows[0]}": below, f"above {rows[-1]}": above}
    facts = [Fact(name, chance, True) for name, chance in beyond.items() if chance]
    facts += _moment_facts(*rounded_moments.mean_and_deviation(rule))
    return _by_outcome(rows, columns, _title(rule, title), facts)


def possible_outcomes(rule: Rule, title: str, ask: str | None = None) -> Table | None:
    """A row for each outcome that can come up, however far apart; None if there is no last one."""
    try:
        finite = measure(concrete_core(rule, "a table"))
    except UnsupportedError:
        return None
    outcomes, total = sorted(finite.weights), finite.total
    require("rows", len(outcomes), "a table of this many outcomes")
    require_room("a table of fractions this long", 3 * len(outcomes), total.bit_length())
    weights = [finite.weights[x] for x in outcomes]
    at_least = list(accumulate(weights[::-1]))[::-1]
    numerators = {"pmf": weights, "at_least": at_least, "at_most": list(accumulate(weights))}
    columns = {
        asked: reduced_rationals(numerators[asked], total)
        for asked in ([ask] if ask else QUESTIONS)
    }
    mean, mean_square = (
        Fraction(sum(x**order * w for x, w in finite.weights.items()), total) for order in (1, 2)
    )
    facts = _moment_facts(rational(mean), moments.square_root(rational(mean_square - mean**2)))
    return _by_outcome(outcomes, columns, title, facts)


def _moment_facts(mean: Expr | str, deviation: Expr | str) -> list[Fact]:
    return [Fact("mean", mean), Fact("standard deviation", deviation)]


def _by_outcome(
    outcomes: Iterable[int], columns: Mapping[str, list[Expr]], title: str, facts: list[Fact]
) -> Table:
    """A row for each outcome, and a column for each of the `QUESTIONS` that is in `columns`."""
    heads = [Column("outcome"), *(Column(QUESTIONS[asked], True) for asked in columns)]
    rows = list(zip(outcomes, *columns.values(), strict=True))
    return table_of(Grid(heads, rows, title, facts=facts, bars=1 if "pmf" in columns else None))


def _of_names(rule: Rule, title: str | None, sweep: Mapping[str, Any]) -> Grid:
    """The table of a roll that shows names or tuples."""
    points, rules = zip(*sweeps.variants(rule, sweep), strict=True)
    chances = listings.in_numbers(rules, "a table")
    if title is None:
        (words,) = abridged([describe(rule)], _LONGEST_TITLE)
        title = f"Chance of each outcome of {words}" if sweep else words
    if not sweep:
        return listings.grid(chances[0], read_title(title))
    return listings.swept(
        list(sweep), list(map(sweeps.cells_of, points)), chances, read_title(title)
    )


def _swept(
    rule: Rule,
    low: int | None,
    high: int | None,
    ask: str,
    title: str | None,
    sweep: Mapping[str, Any],
) -> Grid:
    """A row for each point of the sweep, and a column for each outcome."""
    swept = [
        (point, variant, concrete_core(variant, "a table"))
        for point, variant in sweeps.variants(rule, sweep)
    ]
    far = far_apart.outcomes([node for _, _, node in swept], low, high, span)
    # The last roll is likely the largest.
    start, end = (far[0], far[-1]) if far else span(swept[-1][2], low, high, _MOST_COLUMNS)
    for _, _, node in tracked([] if far else swept, "finding the outcomes of each row"):
        first, last = span(node, low, high, _MOST_COLUMNS)
        start, end = min(start, first), max(end, last)
        require("rows", (end - start + 1) * len(swept), "a table with this many cells")
    rows, beyond = [], []
    for point, variant, node in tracked(swept, "working out each row"):
        chances = far_apart.column(node, ask, far) if far else column(node, ask, start, end)
        rows.append((*sweeps.cells_of(point), *chances, rounded_moments.mean(variant)))
        if ask == "pmf" and far:
            beyond.append(1 - sum(chances))
        elif ask == "pmf":
            window = windows.law_on(node, start, end)
            beyond.append(rational(window.at_most(start - 1) + window.at_least(end + 1)))
    heads = [
        *(Column(read_title(Symbol(name))) for name in sweep),
        *(Column(str(k), True) for k in far or range(start, end + 1)),
    ]
    if any(beyond):
        heads.append(Column("other", True))
        rows = [(*row[:-1], other, row[-1]) for row, other in zip(rows, beyond, strict=True)]
    if title is None:
        opening = prose(f"Chance of {QUESTIONS[ask]} $k$, for each outcome $k$ of")
        title = Prose([*opening, " ", _title(rule, None)])
    return Grid([*heads, Column("mean")], rows, read_title(title), fractions=False)


def _title(rule: Rule, title: str | None) -> str:
    if title is not None:
        return read_title(title)
    name, words = spelling.name(rule), described(rule)
    return words if name == words else Prose([f"{name}: ", words])


def described(rule: Rule) -> Prose:
    """The rule in words, with its symbols as mathematics."""
    return with_symbols(describe(rule), (symbol.name for symbol in rule.symbols))
