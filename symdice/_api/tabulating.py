"""`table` and `summary`: several rolls in one table."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from symdice._api.queries import events, lineups, overviews, sweeps, tables
from symdice._limits.deadline import request
from symdice._render.tabular.table import Table, table_of

if TYPE_CHECKING:
    from symdice._symbolic.questions import Question


@request
def table(
    *rolls: Any,
    low: int | None = None,
    high: int | None = None,
    ask: "Question" = "pmf",
    labels: Sequence[Any] | None = None,
    title: Any = None,
    **sweep: Any,
) -> Table:
    """The `rolls` side by side: a column for each, at each value that `sweep` gives its symbols.

    The rolls come one by one, in a list, in a dict by name, or as `anydice` returns them. `labels`
    name them too, and by default their notation does. The rows are the outcomes from `low` to
    `high`, and `ask` picks "pmf", "at_least" or "at_most". Events have just their chances, in a row
    for each value of their symbols. The `title` is the caption.

    >>> table({"axe": d(4), "club": 2 @ d(2)}, ask="at_least", title="")
    outcome   axe  club
          1  100%  100%
          2   75%  100%
          3   50%   75%
          4   25%   25%
    <BLANKLINE>
    mean of axe: 5/2 (2.5)
    mean of club: 3
    """
    return table_of_lineup(lineups.read(rolls, labels, "table"), low, high, ask, title, sweep)


def table_of_lineup(
    lineup: lineups.Lineup,
    low: int | None,
    high: int | None,
    ask: str,
    title: Any,
    sweep: Mapping[str, Any],
) -> Table:
    """What `table` gives, for a sweep whose symbols may have any names."""
    ask, axes = tables.question(ask), sweeps.axes_of(sweep)
    if events.are_asked([rule for _, rule in lineup], low, high, ask):
        return table_of(events.grid(lineup, axes, title))
    return table_of(
        overviews.chances_grid(lineups.at_each_point(lineup, axes), low, high, ask, title)
    )


@request
def summary(
    *rolls: Any, labels: Sequence[Any] | None = None, title: Any = "", **sweep: Any
) -> Table:
    """The mean, the standard deviation and the least and most of each of the `rolls`.

    There is a row for each roll at each value that `sweep` gives its symbols. The rolls, their
    `labels` and the `title` are as for `table`. In the `rows`, an unbounded end is an infinity.

    >>> summary(2 @ d(6), d(12).explode())
    roll   mean  deviation  least       most
    2d6       7      2.415      2         12
    d12!  7.091      4.928      1  unbounded
    """
    return table_of(overviews.summary_grid(lineups.read(rolls, labels, "summary"), sweep, title))
