"""The `symdice` command and its exit status. Each subcommand has a module of its name.

Only the module of the command that runs is loaded.
"""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import click

import symdice
from symdice._cli.terminal import note
from symdice._notation.hints import DICE
from symdice.errors import ProofError, SymdiceError

_SETTINGS: dict[str, Any] = {"help_option_names": ["-h", "--help"], "max_content_width": 100}


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit status: 1 for a claim not proved, 2 for a refusal."""
    command = cli.commands["table"] if _lacks_a_command(arguments) else cli
    try:
        with command.make_context("symdice", list(arguments), **_SETTINGS) as context:
            return command.invoke(context) or 0
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show(message := io.StringIO())
        note(message.getvalue().rstrip())
        return 2
    except SymdiceError as error:
        note(f"error: {error}")
        return 1 if isinstance(error, ProofError) else 2
    except MemoryError:
        note("error: out of memory; ask for less, or lower the limit with --max memory=N")
        return 2


def _lacks_a_command(arguments: Sequence[str]) -> bool:
    """Whether these are rolls and their options. A plain word is taken for a command, right or not.

    >>> list(map(_lacks_a_command, [["2d6"], ["STR", "+", "d6"], ["tabel", "2d6"], ["-h"]]))
    [True, True, False, False]
    """
    first, second, *_ = *arguments, "", ""
    if first in ("", "-h", "--help", "--version", *cli.commands):
        return False
    if re.match("--[a-zA-Z]|--$", first):
        return cli.commands.keys().isdisjoint(arguments) and any(map(DICE.search, arguments))
    is_word = re.fullmatch(r"[-\w]*[^\W\d]", first) and not DICE.search(first)
    is_stat = second in ("+", "-", "*") or (first.isupper() and first.lower() not in cli.commands)
    return not is_word or is_stat


class _Subcommands(Mapping[str, click.Command]):
    """The commands by name, each imported when it is looked up."""

    _NAMES = (
        *("pmf", "table", "summary", "formula", "threshold", "needed", "compare", "edge"),
        *("prove", "plot", "explain", "anydice", "derive"),
    )

    def __getitem__(self, name: str) -> click.Command:
        if name not in self._NAMES:
            raise KeyError(name)
        return getattr(import_module(f"{__name__}.{name}"), name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._NAMES)

    def __len__(self) -> int:
        return len(self._NAMES)


@click.group(commands=_Subcommands(), context_settings=_SETTINGS)
@click.version_option(symdice.__version__, prog_name="symdice")
def cli() -> None:
    """Exact odds, formulas and checked proofs for dice.

    Quote every roll, since a shell acts on ! and >, or use the word forms. Rolls with no command
    get a table of their odds, and take the options of `table`.

    \b
    Examples:
      symdice 2d6
      symdice 'd20 + STR >= 15' --STR 0..5
      symdice pmf '4d6kh3'
      symdice pmf 6d6 explode hits 5+
      symdice formula 'nd6!cs>=5'
    """
