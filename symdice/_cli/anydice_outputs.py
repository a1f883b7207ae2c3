"""The outputs of an AnyDice program, as tables, formulas, a figure or a write-up."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from symdice._api import tabulating
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution
from symdice._api.plotting import plot
from symdice._api.queries import sweeps, tables
from symdice._cli.sweeps import Sweep
from symdice._cli.terminal import note, table_lines
from symdice._limits.sizes import require
from symdice._notation.anydice import programs, syntax
from symdice._render.latex.placement import read_placement
from symdice._render.plots.figure import Figure
from symdice._render.prose import escaping
from symdice._render.tabular.grid import Column, Grid
from symdice._render.tabular.table import Table, grid_of, table_of
from symdice._rules import values
from symdice._rules.values import shown
from symdice._symbolic.questions import Question
from symdice.errors import NotationError, RuleError, SymdiceError

Output = tuple[str, Distribution]
"""An output's name and its roll."""
_MOST_WRITTEN_UP = 12
_CHARACTERS_PER_READ = 2**20


class Results(NamedTuple):
    outputs: list[Output]
    notes: list[str]


def run_program(
    file: IO[str], endless: bool, symbols: Sequence[str], only: Sequence[str], sweep: Sweep
) -> Results:
    """Run the program at each point of the sweep.

    An output that is the same at every point comes once. Any other has the point added to its name.
    """
    source = _read_source(file)
    runs, notes = [], dict[str, None]()
    for point in sweeps.points_of(sweep):
        fixed = {name: values.integer(x, f"a value of --{name}") for name, x in point.items()}
        by_place, remarks = programs.run(source, endless, symbols, fixed)
        runs.append((fixed, [_chosen(by_place, name) for name in only] or [*by_place.values()]))
        notes |= dict.fromkeys(remarks)
    for remark in notes:
        note(f"note: {escaping.one_line(remark)}")
    unchanging = set.intersection(*({*outputs} for _, outputs in runs))
    merged = []
    for i, (fixed, outputs) in enumerate(runs):
        for name, roll in outputs:
            if (name, roll) not in unchanging:
                merged.append((_name_at(name, fixed), roll))
            elif i == 0:
                merged.append((name, roll))
    return Results(merged, list(notes))


def _read_source(file: IO[str]) -> str:
    """The file is read in parts, since standard input may never end."""
    parts, length, what = [], 0, "reading a program this long"
    try:
        while part := file.read(_CHARACTERS_PER_READ):
            parts.append(part)
            length += len(part)
            syntax.refuse_if_too_long_to_parse(length)
            require("memory", length >> 20, what)
            if len(part) < _CHARACTERS_PER_READ:  # a terminal would wait for a second Ctrl-D
                break
    except UnicodeDecodeError:
        raise NotationError("this program is not UTF-8 text; save it in that encoding") from None
    return "".join(parts)


def _name_at(name: str, fixed: Mapping[str, int]) -> str:
    return ", ".join([name, *(f"{variable} = {value}" for variable, value in fixed.items())])


def _chosen(by_place: Mapping[int, Output], name: str) -> Output:
    """The output that --only picks, by its name or else by its place in the program."""
    named = (output for output in by_place.values() if output[0] == name)
    placed = (output for place, output in by_place.items() if str(place) == name)
    if (output := next(chain(named, placed), None)) is None:
        raise RuleError(
            f"--only takes the name of an output that is not empty, or its place from 1 to "
            f"{max(by_place)}, not {shown(name)}"
        )
    return output


def _require_values(outputs: Sequence[Output], what: str) -> None:
    if names := sorted(symbol.name for _, roll in outputs for symbol in roll.free_symbols):
        raise RuleError(f"{what} needs values for {names[0]}, as in --{names[0]} 2..6")


def summary(outputs: Sequence[Output], title: str) -> Table:
    _require_values(outputs, "a summary")
    return tabulating.summary(outputs, title=title)


def in_columns(
    outputs: Sequence[Output], low: int | None, high: int | None, ask: Question, title: str | None
) -> Table:
    _require_values(outputs, "a table")
    return tabulating.table(outputs, low=low, high=high, ask=ask, title=title)


def figure(outputs: Sequence[Output], title: str, **settings: Any) -> Figure:
    _require_values(outputs, "a figure")
    labels, rolls = zip(*outputs, strict=True)
    return plot(*rolls, labels=labels, title=title, **settings)


def write_up(results: Results, title: str | None, path: str) -> dict[Path, str | bytes]:
    """The files of one document that explains each output."""
    from symdice.documents._document import files_of
    from symdice.documents._explain.outline import explain_each

    if (count := len(results.outputs)) > _MOST_WRITTEN_UP:
        raise RuleError(
            f"a write-up holds {_MOST_WRITTEN_UP} outputs at most, and there are {count}; "
            "choose some, as in --only 1 --only 4"
        )
    remarks = [f"{remark[0].upper()}{remark[1:]}." for remark in results.notes]
    title = title or "The mathematics of an AnyDice program"
    return files_of(explain_each(results.outputs, title, remarks), path)


def lines(
    outputs: Sequence[Output],
    low: int | None,
    high: int | None,
    ask: Question | None,
    style: Mapping[str, Any],
) -> list[str]:
    """A table for each output, or its formulas if any has a symbol.

    CSV is still one table, and JSON one value. With `ask`, each output has that chance alone.
    """
    require("sweep", len(outputs), "this many outputs")
    output_format, digits = style["output_format"], style["digits"]
    if output_format == "html":
        _require_values(outputs, "HTML")
    if any(roll.free_symbols for _, roll in outputs):
        sheets = [(name, _sheet(name, roll, output_format, digits, ask)) for name, roll in outputs]
        if output_format == "csv":
            return [_joined_sheets(sheets)]
        sections = [_titled_sheet(name, sheet, output_format) for name, sheet in sheets]
    else:
        grids = [_grid(name, roll, low, high, ask) for name, roll in outputs]
        if output_format == "csv":
            return list(table_lines(table_of(_joined_grids(grids)), **style))
        sections = [list(table_lines(table_of(grid), **style)) for grid in grids]
    if output_format == "json":
        return ["[", ",\n".join("\n".join(section) for section in sections), "]"]
    return [line for section in sections for line in ("", *section)][1:]


@contextmanager
def _naming_the_output(name: str) -> Iterator[None]:
    """Have a refusal say which output it is for."""
    try:
        yield
    except SymdiceError as error:
        raise type(error)(f"for the output {shown(name)}, {error}") from None


def _grid(
    name: str, roll: Distribution, low: int | None, high: int | None, ask: Question | None
) -> Grid:
    is_whole = low is None and high is None
    with _naming_the_output(name):
        whole = tables.possible_outcomes(rule_of(roll), name, ask) if is_whole else None
        return grid_of(whole or roll.table(low, high, ask=ask, title=name))


def _joined_grids(grids: Sequence[Grid]) -> Grid:
    """One grid, whose first column names the output. The chances of the tails become rows."""
    rows: list[tuple[Any, ...]] = []
    for grid in grids:
        tails = (
            (fact.name, fact.value, *[None] * (len(grid.columns) - 2))
            for fact in grid.facts
            if fact.chance
        )
        rows += ((grid.title, *row) for row in (*grid.rows, *tails))
    return Grid([Column("output"), *grids[0].columns], rows, "")


def _sheet(
    name: str, roll: Distribution, output_format: str, digits: int, ask: Question | None
) -> list[str]:
    from symdice._api.formula_sheet import Layout, Wishes
    from symdice._cli import formula_sheet

    layout = Layout(read_placement(), {})
    with _naming_the_output(name):
        return formula_sheet.lines(roll, output_format, digits, Wishes(ask), layout)


def _titled_sheet(name: str, sheet: Sequence[str], output_format: str) -> list[str]:
    if output_format == "json":
        return [json.dumps({"title": name, **json.loads(sheet[0])}, indent=2)]
    title = escaping.one_line(escaping.format_inline((name,), output_format))
    return [title, *sheet] if output_format == "text" else [title, "", *sheet]


def _joined_sheets(sheets: Sequence[tuple[str, Sequence[str]]]) -> str:
    """One table of CSV from those of the outputs, whose first column names the output."""
    rows = []
    for name, (source,) in sheets:
        _, *body = csv.reader(io.StringIO(source))
        rows += [(name, *row) for row in body]
    return Table(["output", "name", "left", "right"], rows).export("csv")
