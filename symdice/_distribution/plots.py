"""Figures of rolls."""

from collections.abc import Sequence
from typing import Any

from symdice._distribution import tables
from symdice._distribution.building import rule_of
from symdice._distribution.core import Distribution, Question, wrap
from symdice._render.drawing import Axes, Curve
from symdice._render.figures import Figure
from symdice._rules import values
from symdice.errors import RuleError


def plot(
    *rolls: Distribution,
    low: int | None = None,
    high: int | None = None,
    ask: Question = "pmf",
    labels: Sequence[str] | None = None,
    title: str = "",
    log: bool = False,
    **sweep: Any,
) -> Figure:
    """A curve for each roll, and for each value that `sweep` gives its symbols.

    >>> plot(n @ d(6), n=[2, 3], ask="at_least")
    <Figure of 2 curve(s)>
    """
    given, named = [wrap(rule_of(roll)) for roll in rolls], []
    symbols = {symbol.name for roll in given for symbol in roll.free_symbols}
    if unknown := sweep.keys() - symbols:
        raise RuleError(f"no roll here has the symbol {min(unknown)}")
    for roll in given:
        own = {s.name: sweep[s.name] for s in sorted(roll.free_symbols, key=str) if s.name in sweep}
        for point, variant in tables.variants(roll, own):
            at = ", ".join(f"{name} = {value}" for name, value in point.items())
            named.append((at if at and len(given) == 1 else str(variant), variant))
    if not named:
        raise RuleError("plot needs at least one roll")
    names = [name for name, _ in named] if labels is None else values.listed(labels, "the labels")
    if len(names) != len(named):
        raise RuleError(f"there are {len(named)} curves but {len(names)} labels")
    laws = tables.swept_laws([roll for _, roll in named], "a plot")
    spans = [tables.span(law, low, high, 60) for law in laws]
    if tables.question(ask) != "pmf":
        spans = [tables.span(laws[0], min(s for s, _ in spans), max(e for _, e in spans))] * len(
            laws
        )
    curves = [
        Curve(str(name), list(enumerate(tables.column(law, ask, *ends), ends[0])), i)
        for i, (name, law, ends) in enumerate(zip(names, laws, spans, strict=True))
    ]
    return Figure(
        Axes(curves, "outcome k", f"chance of {tables.QUESTIONS[ask]} k", bool(log)), str(title)
    )
