"""A roll's formulas in each output format."""

import json
from collections.abc import Callable
from functools import cache, partial
from itertools import chain
from textwrap import indent
from typing import Any

from sympy import Symbol

from symdice._api.closed_forms import ClosedForm
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution
from symdice._api.formula_sheet import (
    ON_REQUEST,
    Equation,
    Layout,
    Standing,
    Wishes,
    as_display,
    moments_if_rounded,
    read_name,
    written_formulas,
)
from symdice._api.queries.chance_formulas import outcome_symbol
from symdice._cli.terminal import note
from symdice._render import decimals
from symdice._render.decimals import has_decimal
from symdice._render.formulas import closed_forms
from symdice._render.formulas.plain_printer import formula_text
from symdice._render.formulas.tex_printer import TexPrinter
from symdice._render.latex import placement
from symdice._render.latex.displays import Display, join_displays
from symdice._render.prose import escaping
from symdice._render.prose.inline import Math
from symdice._render.tabular.table import Table
from symdice.errors import RuleError, SymdiceError


def lines(
    roll: Distribution, output_format: str, digits: int, wishes: Wishes, layout: Layout
) -> list[str]:
    """The roll's formulas in one format, as lines.

    With `only`, and in CSV, what is said about the formulas goes into notes instead.
    """
    name, description, only = str(roll), roll.describe(), read_name(wishes.only)
    wishes = wishes._replace(only=only, every_recurrence=output_format == "json")
    if layout.placement.label and not only:
        raise RuleError("--label is for one equation; choose it with --only, as in --only pmf")
    k = cache(partial(outcome_symbol, rule_of(roll)))  # which may run out of time
    if rounded := {} if only else moments_if_rounded(roll):
        wishes = wishes._replace(is_too_long=True)
        note(
            "note: the generating function, the recurrence and the exact moments are left out, as "
            "they would have numbers of hundreds of digits or more; --only asks for one anyway"
        )
    if output_format == "json":
        entries, standing = written_formulas(roll, k, wishes, _as_json_entry, _note_refusal)
        conjectured = [name for name in standing if isinstance(standing[name], ClosedForm)]
        record = {
            "roll": name,
            "reading": description,
            "formulas": dict(entries),
            "checked": [formula for formula in standing if standing[formula] is True],
            **({"conjectured": conjectured} if conjectured else {}),
            **({"rounded": rounded} if rounded else {}),
        }
        return [json.dumps(record, indent=2)]
    if output_format == "csv":
        rows, standing = written_formulas(roll, k, wishes, _as_csv_rows, _note_refusal)
        body = [Table(["name", "left", "right"], [*chain(*rows)]).export("csv")]
    elif output_format == "text":
        as_text = partial(_as_text, digits=digits, is_alone=bool(only))
        body, standing = written_formulas(roll, k, wishes, as_text, _note_refusal)
    elif only:
        lay_out = partial(as_display, output_format=output_format, digits=digits, layout=layout)
        displays, standing = written_formulas(roll, k, wishes, lay_out, _note_refusal)
        body = [_one_display(displays, output_format, layout.placement.label)]
    else:
        typeset = partial(_typeset, output_format=output_format, digits=digits, layout=layout)
        body, standing = written_formulas(roll, k, wishes, typeset, _note_refusal)
    remarks = [*(f"the {x} is {value}" for x, value in rounded.items()), *_remarks(standing, k)]
    if only or output_format == "csv":
        for remark in remarks:
            note(f"note: {remark}")
        return body
    heading = description if name == description else f"{name}: {description}"
    if output_format == "text":
        return [heading, *body, "", *remarks]
    closing = " ".join(f"{remark[0].upper()}{remark[1:]}." for remark in remarks)
    return [
        escaping.format_inline((f"{heading}.",), output_format),
        "",
        *body,
        escaping.format_inline((closing,), output_format),
    ]


def _note_refusal(name: str, error: SymdiceError) -> None:
    note(f"note: no {name}: {error}")


def _remarks(standing: Standing, k: Callable[[], Symbol]) -> list[str]:
    """Where the formulas for chances hold, and which formulas the kernel has checked."""
    remarks = []
    if standing.keys() & {"pmf", *ON_REQUEST} and k().is_nonnegative:
        remarks.append(f"the chances are for {k()} >= 0")
    if checked := [name for name in standing if standing[name] is True]:
        names = ", ".join(checked)
        remarks.append(f"checked by the kernel against the generating function: {names}")
    if derived := [name for name in standing if standing[name] is False]:
        remarks.append(f"only derived: {', '.join(derived)}")
    for name, found in standing.items():
        if isinstance(found, ClosedForm):
            remarks.append(f"the {name} is {closed_forms.standing(found)}")
    return remarks


def _table(equation: Equation) -> Table:
    """The chances under the headings k and P(k)."""
    assert equation.table
    columns = [Math(equation.plain_lhs[2:-1]), Math(equation.plain_lhs)]
    return Table(columns, [*equation.table.items()], chances=columns[1:])


def _as_text(equation: Equation, digits: int, is_alone: bool) -> str:
    name, left, _, right, table, relation, remark = equation
    if table:
        text = _table(equation).export("text", digits)
        return text if is_alone else f"\n{name}:\n{indent(text, '  ')}"
    line = f"{left} {relation} {formula_text(right)}"
    if has_decimal(right) and not right.is_Integer:
        line += f" ({decimals.decimal(right, digits)})"
    line += f"  ({remark})" if remark else ""
    if is_alone or relation == "~":
        return line
    if name.startswith("initial"):
        return f"  {line}"
    return f"\n{line}" if left == name else f"\n{name}:\n  {line}"


def _as_json_entry(equation: Equation) -> tuple[str, dict[str, Any]]:
    name, left, _, right, table, relation, remark = equation
    entry = {"left": left, "text": formula_text(right), "latex": TexPrinter().doprint(right)}
    entry |= {"relation": relation, "remark": remark} if remark else {}
    if not table:
        return name, entry
    rows = [{"outcome": x, "chance": formula_text(chance)} for x, chance in table.items()]
    return name, {**entry, "table": rows}


def _as_csv_rows(equation: Equation) -> list[tuple[str, str, str]]:
    name, left, _, right, table, _, remark = equation
    name += f" ({remark})" if remark.startswith("conjectured") else ""
    if table:
        return [(name, f"P({x})", formula_text(chance)) for x, chance in table.items()]
    return [(name, left, formula_text(right))]


def _typeset(equation: Equation, output_format: str, digits: int, layout: Layout) -> str:
    if equation.table:
        return f"\n{_table(equation).export(output_format, digits)}\n"
    display = as_display(equation, output_format, digits, layout)
    return display.latex() if output_format == "latex" else display.markdown() + "\n"


def _one_display(displays: list[Display], output_format: str, label: str | None) -> str:
    """A formula on its own is one equation, with a recurrence's first values in it."""
    source = join_displays(displays).mathematics()
    if output_format == "latex":
        return placement.equation_environment(source, label)
    return escaping.markdown_display(source)
