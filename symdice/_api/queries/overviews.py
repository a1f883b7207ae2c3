"""Several rolls in one table: their chances side by side, or a summary of each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sympy import Expr, S, Symbol

from symdice._api.queries import far_apart, listings, quantiles, rounded_moments, sweeps, tables
from symdice._api.queries.chances import column
from symdice._api.queries.lineups import Lineup, distinct
from symdice._api.queries.requirements import concrete_core
from symdice._limits.deadline import tracked
from symdice._limits.sizes import require
from symdice._numeric.evaluate import measure
from symdice._numeric.sparse import is_sparse
from symdice._render.prose.inline import Prose
from symdice._render.tabular.grid import Column, Fact, Grid
from symdice._render.user_values import read_title
from symdice._rules.core.constructs import Core
from symdice._rules.syntax.nodes import Rule
from symdice.errors import UnsupportedError

_TITLES = {
    "pmf": "Chance of exactly each outcome",
    "at_least": "Chance of each outcome or more",
    "at_most": "Chance of each outcome or less",
}


def chances_grid(
    lineup: Lineup, low: int | None, high: int | None, ask: str, title: str | None
) -> Grid:
    """A row for each outcome, and a column for each roll."""
    names = distinct([name for name, _ in lineup], ["outcome"])
    rules, facts = [rule for _, rule in lineup], list[Fact]()
    outcomes: Sequence[Any]
    if unordered := [rule for rule in rules if rule.non_integer is not None]:
        listings.require_unordered(unordered[0], low, high, ask)
        listed = listings.in_numbers(rules, "a table")
        first, outcomes = listings.OUTCOMES, listings.all_outcomes(listed)
        by_roll = [[roll.get(x, S.Zero) for x in outcomes] for roll in listed]
    else:
        nodes = [concrete_core(rule, "a table") for rule in rules]
        first, outcomes = Column("outcome"), _outcomes(nodes, low, high)
        require("rows", len(outcomes) * len(nodes), "a table with this many cells")
        by_roll = [_column(node, ask, outcomes) for node in tracked(nodes, "working out each roll")]
        if ask == "pmf":
            facts += _tails(names, nodes, outcomes)
        means = map(rounded_moments.mean, rules)
        facts += (Fact(Prose(["mean of ", x]), mean) for x, mean in zip(names, means, strict=True))
    return Grid(
        [first, *(Column(name, True) for name in names)],
        list(zip(outcomes, *by_roll, strict=True)),
        read_title(_TITLES[ask] if title is None else title),
        facts=facts,
        fractions=False,
    )


def _outcomes(nodes: Sequence[Core], low: int | None, high: int | None) -> Sequence[int]:
    """A range that covers each roll's own table, or a list of outcomes that lie far apart."""
    if rows := far_apart.outcomes(nodes, low, high, tables.span):
        return rows
    firsts, lasts = zip(*(tables.span(node, low, high) for node in nodes), strict=True)
    start, end = tables.span(nodes[0], min(firsts), max(lasts))
    return range(start if low is None else firsts[0], (end if high is None else lasts[0]) + 1)


def _column(node: Core, ask: str, outcomes: Sequence[int]) -> list[Expr]:
    if isinstance(outcomes, range):
        return column(node, ask, outcomes[0], outcomes[-1])
    return far_apart.column(node, ask, outcomes)


def _tails(names: Sequence[str], nodes: Sequence[Core], outcomes: Sequence[int]) -> Iterator[Fact]:
    """The chance that each roll lies beyond the rows."""
    low, high = outcomes[0], outcomes[-1]
    beyond = {
        f"below {low}": [far_apart.column(node, "at_most", [low - 1])[0] for node in nodes],
        f"above {high}": [far_apart.column(node, "at_least", [high + 1])[0] for node in nodes],
    }
    for row, chances in beyond.items():
        for position, (name, chance) in enumerate(zip(names, chances, strict=True), 1):
            if chance:
                yield Fact(Prose([name, f" {row}"]), chance, True, (row, position))


def summary_grid(lineup: Lineup, sweep: Mapping[str, Any], title: str) -> Grid:
    """A row for each roll, at each of the values that the sweep gives its symbols."""
    sweeps.require_known([rule for _, rule in lineup], sweep)
    axes, rows = sweeps.axes_of(sweep), []
    for name, rule in tracked(lineup, "summing up each roll"):
        for point, variant in sweeps.variants(rule, sweeps.values_for(rule, axes)):
            cells = dict(zip(point, sweeps.cells_of(point), strict=True))
            rows.append((name, *map(cells.get, axes), *_figures(variant)))
    headings = ["roll", "mean", "deviation", "least", "most"]
    roll, mean, deviation, least, most = distinct(headings, list(axes))
    columns = [
        Column(roll),
        *(Column(read_title(Symbol(name))) for name in axes),
        *(Column(name) for name in (mean, deviation)),
        *(Column(name, holds_bounds=True) for name in (least, most)),
    ]
    return Grid(columns, rows, read_title(title), fractions=False)


def _figures(rule: Rule) -> tuple[Any, ...]:
    """The mean, the standard deviation and both ends. An end that is refused stays blank."""
    node = concrete_core(rule, "a summary")
    spread = rounded_moments.mean_and_deviation(rule)
    if is_sparse(node):
        return *spread, min(measure(node).weights), max(measure(node).weights)
    try:
        ends = [quantiles.quantile(rule, share) for share in (0, 1)]
    except UnsupportedError:  # a product of unbounded rolls has only its moments
        return *spread, None, None
    return *spread, *(int(end) if end.is_Integer else end for end in ends)
