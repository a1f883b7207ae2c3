"""How a roll or a deck shows in a notebook.

Nobody asked for these answers, so one that is refused or long is left out. One that is left out for
lack of time might show on another machine, so a note says that it is missing.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from sympy import Expr, S

from symdice._algebra.rationals import decimal_digits
from symdice._api.queries import events, listings, moment_formulas, moments
from symdice._limits.deadline import OutOfTime, optional_part
from symdice._render.decimals import DEFAULT_DIGITS
from symdice._render.formulas.tex_printer import LONGEST_NUMBER
from symdice._render.latex.displays import with_decimal
from symdice._render.latex.line_breaking import lay_out
from symdice._render.prose import escaping, inline
from symdice._render.tabular import text_formats
from symdice._render.tabular.grid import Column, Fact, Grid
from symdice._rules.describe.words import describe
from symdice._rules.syntax.nodes import Cards, Rule, deck_size, require_outcome
from symdice.errors import LimitError, RuleError, UnsupportedError
from symdice.symbols import z

_LONGEST_FORMULA = 200
_MOST_ROWS = 40
_MOST_CARDS = 60


def summary(rule: Rule) -> str:
    """The roll in words, with those of its first formulas that are short, as Markdown."""
    if rule.non_integer is not None:
        return _summary_of_names(rule)
    asked: dict[tuple[str, str], Callable[[], Expr]] = {
        ("the generating function", "G(z)"): lambda: moment_formulas.pgf(rule, z),
        ("the mean", r"\text{mean}"): lambda: moments.moment(rule, 1),
        ("the variance", r"\text{variance}"): lambda: moments.variance(rule),
    }
    rows, late = [], list[str]()
    with _if_answered("the chance", late):
        if events.is_event(rule):
            asked = {("the chance", r"\text{chance}"): lambda: moments.moment(rule, 1)}
    for (name, tex), ask in asked.items():
        with _if_answered(name, late):
            if (value := ask()).count_ops() < _LONGEST_FORMULA:
                side = with_decimal(value, longest=LONGEST_NUMBER)
                rows.append((inline.Math(tex), [(side, "")]))
    return _paragraphs(rule, lay_out(rows).markdown() if rows else "", late)


def _summary_of_names(rule: Rule) -> str:
    """The roll in words, with the chances of its names or tuples."""
    try:
        require_outcome(rule)
    except RuleError as refusal:  # it says how a pool can be read
        return _paragraphs(
            rule, escaping.escape_markdown(f"{str(refusal)[0].upper()}{str(refusal)[1:]}.")
        )
    table, late = "", list[str]()
    with _if_answered("the chances", late):
        chances = listings.chances(rule, "a table")
        if not rule.symbols:
            table = _markdown(listings.brief(chances, "", _MOST_ROWS))
        elif len(chances) <= _MOST_ROWS and all(
            formula.count_ops() < _LONGEST_FORMULA for formula in chances.values()
        ):
            table = _markdown(listings.grid(chances, ""))
    return _paragraphs(rule, table.rstrip(), late)


@contextmanager
def _if_answered(name: str, late: list[str]) -> Iterator[None]:
    """Go on after a refusal. If it was for lack of time, add the name to those that are `late`."""
    try:
        with optional_part():
            yield
    except OutOfTime:
        late.append(name)
    except (UnsupportedError, LimitError, RuleError):
        pass


def _paragraphs(rule: Rule, body: str, late: Sequence[str] = ()) -> str:
    note = f"Left out for lack of time: {', '.join(late)}." if late else ""
    return "\n\n".join(filter(None, [escaping.escape_markdown(describe(rule)), body, note]))


def deck(cards: Cards) -> str:
    """The cards of a deck and their numbers, as Markdown."""
    columns = [listings.OUTCOMES._replace(name="card"), Column("copies")]
    total = deck_size(cards)
    size = decimal_digits(total) if isinstance(total, int) else total
    title = f"a deck of {size} card{'s' * (total != 1)}"
    others = deck_size(cards[_MOST_CARDS:])
    facts = [Fact("other cards", S(others))] * bool(others)
    return _markdown(Grid(columns, cards[:_MOST_CARDS], title, facts=facts))


def _markdown(grid: Grid) -> str:
    return "\n".join(text_formats.markdown_lines(grid, DEFAULT_DIGITS))
