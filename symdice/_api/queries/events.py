"""Events, which are shown as their one chance and not as the outcomes 0 and 1."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from sympy import Expr, Symbol

from symdice._api.construction.validation import substituted
from symdice._api.queries import lineups, matchups, sweeps
from symdice._api.queries.chances import chance
from symdice._api.queries.requirements import require_no_symbols
from symdice._limits.deadline import tracked
from symdice._limits.sizes import require
from symdice._numeric.evaluate import support
from symdice._render.prose.inline import Prose
from symdice._render.tabular.grid import Column, Grid
from symdice._render.user_values import read_title
from symdice._rules.assumptions import split_assumptions
from symdice._rules.core.lower import lower
from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Rule
from symdice.errors import UnsupportedError

_MAY_TEST = nodes.Then | nodes.ByCases | nodes.Tally | nodes.Mixture | nodes.Extreme


def is_event(rule: Rule) -> bool:
    """Whether this is a comparison, or a test that gives 0 or 1 at all values of its symbols.

    A die or a count is none, even with just those outcomes.

    >>> from symdice._api.construction.handles import rule_of
    >>> rolls = d(6) > d(6), d(6).then(lambda x: x in (1, 6)), d([0, 1]), d(6).then(lambda x: x)
    >>> [is_event(rule_of(roll)) for roll in rolls]
    [True, True, False, False]
    """
    bare = split_assumptions(rule)[0]
    if isinstance(bare, nodes.Compare):
        return True
    if isinstance(bare, nodes.Arithmetic):
        return bare.op == "*" and is_event(bare.left) and is_event(bare.right)
    if isinstance(bare, _MAY_TEST) and rule.non_integer is None:
        with suppress(UnsupportedError):
            if not rule.symbols:
                return {*support(lower(rule))} <= {0, 1}
            return is_bounded_by_0_and_1(rule)
    return False


def is_bounded_by_0_and_1(rule: Rule) -> bool:
    """Whether the bounds of a rule with symbols show that it gives only 0 or 1."""
    from symdice._symbolic.domain.conditions import context_for
    from symdice._symbolic.questions import integers_in

    possible = integers_in(context_for(rule).bounds(lower(rule)))
    return possible is not None and {*possible[:3]} <= {0, 1}


def are_asked(rules: Sequence[Rule], low: int | None, high: int | None, ask: str | None) -> bool:
    """Whether these are all events, and nothing asks for their outcomes one by one."""
    return low is None and high is None and ask != "at_most" and all(map(is_event, rules))


def axes_of(rules: Sequence[Rule], sweep: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The values of each symbol, each once."""
    sweeps.require_known(rules, sweep)
    return {name: list(dict.fromkeys(axis)) for name, axis in sweeps.axes_of(sweep).items()}


def chances(rule: Rule, points: Sequence[sweeps.Point], what: str) -> list[Expr]:
    """The event's chance at each point, for a table or the like, which `what` names."""

    def chance_at(point: sweeps.Point) -> Expr:
        require_no_symbols(variant := substituted(rule, point), what)
        return chance(variant, "pmf", 1)

    shared = matchups.chances(rule, points)
    return shared or list(map(chance_at, tracked(points, "working out each chance")))


def grid(lineup: lineups.Lineup, sweep: Mapping[str, Any], title: str | None) -> Grid:
    """A row for each point of the sweep, and a column for each event.

    For one event in which several symbols vary, the last of those runs across the columns.
    """
    axes = axes_of([rule for _, rule in lineup], sweep)
    points = sweeps.points_of(axes)
    require("rows", len(points) * len(lineup), "a table with this many cells")
    by_event = [chances(rule, points, "a table") for _, rule in lineup]
    names = [name for name, _ in lineup]
    if not axes:
        rows = [(name, only) for name, (only,) in zip(names, by_event, strict=True)]
        return Grid([Column("event"), Column("chance", True)], rows, read_title(title or ""))
    if title is None:
        title = "Chance of each event" if names[1:] else Prose(["Chance of ", names[0]])
    varying = [name for name, axis in axes.items() if axis[1:]]
    if len(lineup) == 1 and len(varying) > 1:
        across = varying[-1]
        axis = axes.pop(across)
        names = [_heading(across, value) for value in axis]
        by_column = [by_event[0][i :: len(axis)] for i in range(len(axis))]
    else:
        names, by_column = names if names[1:] else ["chance"], by_event
    columns = [
        *(Column(read_title(Symbol(name))) for name in axes),
        *(Column(name, True) for name in lineups.distinct(names, list(axes))),
    ]
    body = zip(sweeps.points_of(axes), *by_column, strict=True)
    rows = [(*sweeps.cells_of(point), *cells) for point, *cells in body]
    return Grid(columns, rows, read_title(title), fractions=len(names) == 1)


def _heading(name: str, value: Any) -> Prose:
    """Plain text has no spaces in it, so that neighbouring headings stand apart."""
    return Prose(sweeps.named_values({name: value}).parts, f"{name}={value}")
