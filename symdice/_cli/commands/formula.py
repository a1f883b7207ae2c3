"""`symdice formula`: a roll's formulas."""

from collections.abc import Sequence
from typing import Any

import click

from symdice._cli import options
from symdice._cli.base_command import Command
from symdice._cli.rolls import read_rolls
from symdice._cli.sweeps import Sweep
from symdice._cli.terminal import show
from symdice.errors import RuleError


@click.command(cls=Command, takes_sweep=True)
@options.roll_words
@click.option(
    "--only",
    metavar="NAME",
    help="One of pgf, pmf, at-least, at-most, factor, mean, variance and recurrence.",
)
@click.option(
    "--guess",
    metavar="SYMBOL",
    help="Conjecture the mean and the variance from values, where none without a sum is derived.",
)
@click.option("--grows", metavar="SYMBOL", help="Show the leading terms as this symbol grows.")
@click.option("--terms", type=click.IntRange(1), metavar="N", help="How many leading terms.")
@options.given
@options.format_and_digits
@options.label
@options.width
@options.names
@options.dialect
def formula(
    words: Sequence[str],
    only: str | None,
    guess: str | None,
    grows: str | None,
    terms: int | None,
    given: Sequence[str],
    renamed: Sequence[str],
    output_format: str,
    digits: int,
    dialect: str | None,
    sweep: Sweep,
    **placement: Any,
) -> None:
    """The generating function, pmf, moments and recurrence.

    It says which of them the proof kernel has checked against the generating function.

    \b
    Examples:
      symdice formula 'nd6!cs>=5'
      symdice formula 'nd10cs>=t' --given '1 <= t <= 10'
      symdice formula 'd6!' --format latex
      symdice formula 'rolls_to(d(s), s)' --only mean --guess s
      symdice formula 'rolls_to(d6, t)' --only mean --grows t --terms 2
      symdice formula 'nd6' --only pmf --format latex --label eq:sum --name n=N
    """
    from symdice._api.formula_sheet import Layout, Wishes
    from symdice._cli import formula_sheet

    if terms and grows is None:
        raise RuleError("--terms needs the symbol that grows, as in --grows n --terms 2")
    echo = output_format == "csv" or bool(only)
    (roll,) = read_rolls([" ".join(words)], dialect, sweep, echo=echo, substitute=True, given=given)
    layout = Layout(
        options.read_placement(output_format, equations=True, **placement),
        options.read_letters(output_format, renamed),
    )
    wishes = Wishes(only, guess, grows, terms or 1)
    show(formula_sheet.lines(roll, output_format, digits, wishes, layout))
