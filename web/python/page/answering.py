"""One question of the page's, answered."""

import re
from collections.abc import Callable
from typing import Any

import symdice
from page import sources, views
from page.messages import Answer, Claim, Mistake, Question, Reading
from page.sliders import sliders_for
from page.sources import Program
from symdice import Distribution, SymdiceError
from symdice.errors import RuleError

_WORK = 120_000
"""Milliseconds. WebAssembly is slower than Python is elsewhere, and the page has a Stop button."""
_MOST_ROLLS = 40


def answer(question: Question, report: Callable[[str], object] = lambda _: None) -> Answer:
    """What the question wants, or the mistake that prevents it. `report` is told of progress."""
    found = Answer()
    try:
        with symdice.limits(work=_WORK), symdice.progress(report):
            _fill(found, question, sources.read(question["source"]))
    except SymdiceError as error:
        found["mistake"] = Mistake(message=views.advised(str(error)))
    return found


def _fill(found: Answer, question: Question, program: Program) -> None:
    if (want := question["want"]) == "verdict":
        found["notes"] = []
        proof = _proof(question["claim"], program, question["source"]["dialect"], found["notes"])
        found["verdict"] = views.verdict(proof)
        return
    found["notes"], found["printed"] = [*program.notes], program.printed
    if question["source"]["kind"] == "python":
        found["pickled"] = program.pickled
    if program.mistake:
        found["mistake"] = program.mistake
        return
    if len(program.rolls) > _MOST_ROLLS:
        raise RuleError(f"the page shows {_MOST_ROLLS} rolls at most, not {len(program.rolls)}")
    found["readings"] = [Reading(name=name, words=roll.describe()) for name, roll in program.rolls]
    found["sliders"] = sliders_for([roll for _, roll in program.rolls], question["values"])
    values: dict[str, Any] = {slider["name"]: slider["value"] for slider in found["sliders"]}
    if not program.rolls:
        return
    name, roll = program.rolls[question.get("roll", 0)]
    if want == "formulas":
        found["formulas"] = views.formulas(roll)
    elif want in ("latex", "markdown"):
        sweep: dict[str, Any] = {x.name: [values[x.name]] for x in roll.free_symbols}
        write_up = symdice.explain(roll, title=f"The mathematics of {name}", **sweep)
        found["file"] = write_up.export(want, figures=False)
    else:
        _fill_odds(found, question, program, values)


def _fill_odds(found: Answer, question: Question, program: Program, values: dict[str, Any]) -> None:
    rolls = tuple((name, roll.subs(values)) for name, roll in program.rolls)
    low, high = _outcome(question["low"], "From"), _outcome(question["high"], "To")
    exactly = views.side_by_side(rolls, low, high)
    table = views.as_asked(exactly, rolls, question["ask"], low, high)
    swept = None
    if views.are_events(table):
        swept = views.matchup(tuple(program.rolls), found["sliders"])
    if question["want"] == "csv":
        found["file"] = (swept or table).export("csv") + "\n"
        return
    found["odds"] = odds = views.odds(table)
    if views.are_events(table):
        odds["title"] = "Chance of each event"
    elif not views.has_order(table) and question["ask"] != "pmf":
        found["notes"].append("Names and tuples have no order, so each has just its own chance.")
    elif len(rolls) == 1:
        odds["title"] += f": chance of {odds['columns'][0]} each outcome"
    odds["title"] += _where(values)
    if len(rolls) > 1 and question["ask"] != "pmf":  # only this table has the tails and means
        odds["facts"] = views.odds(exactly)["facts"]
    if swept:
        is_grid = len(rolls) == 1 and len(swept.columns) > 2
        found["matchup"] = views.odds(swept, "grid" if is_grid else "curve")
        headings = {str(name).partition("=")[0] for name in swept.columns[: 1 + is_grid]}
        found["matchup"]["title"] += _where({x: values[x] for x in values if x not in headings})


def _where(values: dict[str, Any]) -> str:
    return "".join(f", {name} = {value}" for name, value in values.items()).replace(",", ", at", 1)


def _outcome(text: str, field: str) -> int | None:
    if not (text := text.strip().replace("−", "-")):
        return None
    if not re.fullmatch(r"[-+]?\d{1,100}", text):
        raise RuleError(f"{field} takes a whole number, not {text[:40]!r}")
    return int(text)


def _proof(claim: Claim, program: Program, dialect: str, notes: list[str]) -> symdice.Proof:
    if program.mistake:
        raise RuleError("mend the mistake in your dice first, since a side may name one of them")
    left, right = (_side(text, program) for text in (claim["left"], claim["right"]))
    sides = symdice.parse_claim(left, right, claim["given"], dialect or None, note=notes.append)
    return symdice.prove(*sides, relation=claim["relation"])


def _side(text: str, program: Program) -> str | Distribution:
    """The roll that has this name, or else the text, in which no name may pass for a symbol."""
    named = {roll for name, roll in program.rolls if name == text.strip()}
    if len(named) > 1:
        raise RuleError(f"several rolls are called {text.strip()}; give them different names")
    for name in () if named else sorted(program.names):
        if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE):
            raise RuleError(
                f"{name} names a roll, so it can only be a whole side, spelt just so; write the "
                "roll out, or give the whole side a line and a name of its own"
            )
    return named.pop() if named else text
