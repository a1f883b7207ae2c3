"""symdice's tables, formulas and proofs, in the shapes that the page draws."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

import symdice
from page.messages import Ask, Fact, Formula, Number, Odds, Row, Slider, Span, Verdict
from symdice import Distribution, Proof, SymdiceError, Table
from symdice.symbols import Chance

Named = tuple[tuple[str, Distribution], ...]
Axes = tuple[tuple[str, tuple[str, ...]], ...]
"""The name of each symbol that varies, with its values."""
_ACROSS = 10
"""How many values of each symbol a grid has."""
_OPTIONS_OF_TABLE = {"low", "high", "ask", "labels", "title"}


def side_by_side(rolls: Named, low: int | None, high: int | None) -> Table:
    """The chance of each outcome of rolls that have no symbols. Events have just their chances."""
    names, each = zip(*rolls, strict=True)
    return symdice.table(*each, labels=names, low=low, high=high)


def as_asked(table: Table, rolls: Named, ask: Ask, low: int | None, high: int | None) -> Table:
    """The table to show, given that of the rolls `side_by_side`."""
    names, each = zip(*rolls, strict=True)
    if are_events(table):
        return table
    if not has_order(table):
        ask = "pmf"
    if len(rolls) == 1:
        return each[0].table(low, high, ask=ask, title=names[0])
    return (
        table if ask == "pmf" else symdice.table(*each, labels=names, low=low, high=high, ask=ask)
    )


def has_order(table: Table) -> bool:
    """Whether the outcomes are integers, and not names or tuples."""
    return all(isinstance(row[0], int) for row in table.rows)


def are_events(table: Table) -> bool:
    return table.columns[0] == "event"


def matchup(rolls: Named, sliders: Sequence[Slider]) -> Table | None:
    """The chances of events as symbols vary: a grid over two for one event, or else curves.

    The other symbols keep their values. Points at which a roll is invalid are left out.
    """
    free = [slider for slider in sliders if slider["name"] not in _OPTIONS_OF_TABLE]
    varying = free[: 2 if len(rolls) == 1 else 1]
    fixed = {slider["name"]: slider["value"] for slider in sliders if slider not in varying}
    axes = tuple((x["name"], _around(x) if varying[1:] else (*x["stops"],)) for x in varying)
    at = tuple((slider["name"], slider["value"]) for slider in varying)
    narrowed = tuple((name, roll.subs(fixed)) for name, roll in rolls)
    return _swept(narrowed, _valid(narrowed, axes, at)) if axes else None


def _around(slider: Slider) -> tuple[str, ...]:
    """A block of stops that holds the value, and stays the same as the slider moves within it."""
    skipped = slider["stops"][0] == "0"  # no dice make a dull row
    stops, place = slider["stops"][skipped:], max(slider["place"] - skipped, 0)
    start = min(place // _ACROSS * _ACROSS, len(stops) - _ACROSS)
    return tuple(stops[start : start + _ACROSS])


def _valid(rolls: Named, axes: Axes, at: tuple[tuple[str, str], ...]) -> Axes:
    """Each axis without the values that the rolls refuse, while the other is where it is `at`."""

    def is_valid(name: str, value: str) -> bool:
        with suppress(SymdiceError):
            return all(roll.subs({**dict(at), name: value}) is not None for _, roll in rolls)
        return False

    return tuple((name, tuple(x for x in axis if is_valid(name, x))) for name, axis in axes)


@lru_cache(maxsize=8)
def _swept(rolls: Named, axes: Axes) -> Table | None:
    names, each = zip(*rolls, strict=True)
    sweep: dict[str, Any] = {name: list(axis) for name, axis in axes}
    with suppress(SymdiceError):
        return symdice.table(*each, labels=names, **sweep)
    return None


def odds(table: Table, form: Literal["curve", "grid"] | None = None) -> Odds:
    record = json.loads(table.export("json"))
    heading, *columns = record["columns"]
    are_numbers = has_order(table) and all(abs(row[0]) < 2**53 for row in table.rows)
    rows = [
        Row(label=_label(row[heading]), cells=[_number(row[name], True) for name in columns])
        for row in record["rows"]
    ]
    moments = {"mean", "standard deviation", *(f"mean of {name}" for name in columns)}
    facts = [
        Fact(name=name, value=_number(value, name not in moments))
        for name, value in record["facts"].items()
    ]
    return Odds(
        title=record["title"],
        form=form or ("numbers" if are_numbers else "names"),
        heading=heading,
        columns=columns,
        rows=rows,
        facts=facts,
    )


def _label(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_label, value))})"
    return value["exact"] if isinstance(value, dict) else str(value)


def _number(value: dict[str, str] | str, is_chance: bool) -> Number:
    """The library has rounded it, so a percentage only has its point moved."""
    if not isinstance(value, dict):
        return Number(exact="", rounded=str(value), size=0)
    sign, digits, exponent = (near := Decimal(value["decimal"])).as_tuple()
    if not is_chance:
        return Number(exact=value["exact"], rounded=value["decimal"], size=0)
    percent = Decimal((sign, digits, int(exponent) + 2))
    text = f"{percent:e}" if 0 < percent < Decimal("0.0001") else f"{percent:f}"
    return Number(exact=value["exact"], rounded=f"{text}%", size=float(near))


def advised(refusal: str) -> str:
    """A refusal without the advice that only Python or the command line can follow."""
    refusal = re.sub(r"Save it in a file and run .*", "Choose AnyDice above", refusal)
    return re.split(r"\. Raise it with|; give values first", refusal)[0]


def formulas(roll: Distribution) -> list[Formula]:
    """Where a moment has no short formula, one is guessed. With more symbols that takes long."""
    size, *others = [*roll.free_symbols] or [None]
    if others or not size or not size.is_nonnegative or isinstance(size, Chance):
        size = None
    return [
        Formula(name=name, status=found.status, latex=found.latex, remark=advised(found.remark))
        for name, found in symdice.formulas(roll, guess=size).items()
    ]


def verdict(proof: Proof) -> Verdict:
    """The proof as a notebook tells it after the verdict, in spans of text and mathematics."""
    from markdown_it import MarkdownIt  # which the first table need not wait for
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    told: list[Span] = []
    reader = MarkdownIt("commonmark", {"html": False}).use(dollarmath_plugin)
    for block in reader.parse(proof._repr_markdown_().partition("** ")[2]):
        if block.type == "math_block":
            told.append(Span(form="display", content=block.content))
        elif block.type == "paragraph_close":
            told.append(Span(form="break", content=""))
        for part in block.children or ():
            content = " " if part.type == "softbreak" else part.content
            told.append(
                Span(form="inline" if part.type == "math_inline" else "text", content=content)
            )
    return Verdict(verdict=proof.verdict, told=told, latex=symdice.latex(proof))
