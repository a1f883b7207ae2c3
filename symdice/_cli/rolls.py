"""The rolls typed on the command line, with the values and conditions given for their symbols."""

import re
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

import click
from sympy import S, Symbol, Tuple

from symdice._algebra.inequalities.regions import Region
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution
from symdice._api.queries import lineups
from symdice._cli import sweeps
from symdice._cli.base_command import own_options
from symdice._cli.sweeps import Sweep
from symdice._cli.terminal import note
from symdice._notation import stats
from symdice._notation.compiler import CompiledRoll, compile_roll
from symdice._notation.formulas import syntax
from symdice._notation.hints import DICE
from symdice._rules.values import shown
from symdice.errors import NotationError, RuleError

_GOES_ON = re.compile(r"\s*(?:[-+*%<>=!,)}\[#×÷−≥≤≠]|x\d|/(?![a-z]{1,9}\s))")
"""The start of a word that continues the roll before it."""
_IS_UNFINISHED = re.compile(r"(?:[-+*/<>=,:×÷−≥≤≠]|\s[x%])\s*$")
_NAMED = re.compile(r"\s*([^:{}\[\]#]*[^:{}\[\]#\s])\s*:(.*)", re.DOTALL)


def separate_rolls(words: Sequence[str]) -> list[str]:
    """The text of each roll. A word with dice or a name starts one, if the one before is whole.

    >>> separate_rolls(["2d6", "+", "d4", "6d6", "explode", "axe: d12"])
    ['2d6 + d4', '6d6 explode', 'axe: d12']
    """
    texts = [words[0]]
    for word in words[1:]:
        last = texts[-1]
        is_closed = sum(map(last.count, "({[")) <= sum(map(last.count, ")}]"))
        is_whole = is_closed and DICE.search(last) and not _is_unfinished(last)
        if is_whole and (_NAMED.match(word) or (DICE.search(word) and not _GOES_ON.match(word))):
            texts.append(word)
        else:
            texts[-1] = f"{last} {word}"
    return texts


def _is_unfinished(text: str) -> bool:
    """The + of "hits 5+" is no operator."""
    return bool(_IS_UNFINISHED.search(text)) and not re.search(r"[a-z] \w+\+$", text)


def read_named_rolls(
    texts: Sequence[str], dialect: str | None, sweep: Sweep, *, echo: bool, substitute: bool = False
) -> tuple[list[Distribution], list[str] | None]:
    """As `read_rolls`, where a text may be "name: roll". The labels are None if none has a name."""
    names, compiled = zip(*(_compiled_with_name(text, dialect) for text in texts), strict=True)
    rolls = _prepared(compiled, sweep, echo, substitute, ())
    if not any(names):
        return rolls, None
    defaults = lineups.default_names(list(map(rule_of, rolls)))
    return rolls, [name or default for name, default in zip(names, defaults, strict=True)]


def _compiled_with_name(text: str, dialect: str | None) -> tuple[str, CompiledRoll]:
    """A name is looked for first, since a tool takes all after the 2 of `2 swords` for a comment.

    Only after dice can the colon be part of such a comment.
    """
    if not (named := _NAMED.fullmatch(text)):
        return "", compile_roll(text, dialect)
    name, rest = named.groups()
    if not (DICE.search(name) and (whole := _compiled_if_valid(text, dialect))):
        return name, compile_roll(rest, dialect)
    if not name.startswith(("/", "!")) and DICE.search(rest) and _compiled_if_valid(rest, dialect):
        raise NotationError(
            f"{shown(text)} could be a name and a roll, or a roll and a comment. Leave the dice "
            "out of the name, or put ' # ' before the comment"
        )
    return "", whole


def _compiled_if_valid(text: str, dialect: str | None) -> CompiledRoll | None:
    with suppress(NotationError):
        return compile_roll(text, dialect)
    return None


def read_rolls(
    texts: Sequence[str],
    dialect: str | None,
    sweep: Sweep,
    *,
    echo: bool,
    substitute: bool = False,
    given: Sequence[str] = (),
) -> list[Distribution]:
    """A roll for each text, under the conditions `given`.

    `echo` notes how each was understood, for a result that has no place for that. With
    `substitute`, each symbol in the sweep must have one value, which is put into the rolls.
    """
    compiled = [compile_roll(text, dialect) for text in texts]
    return _prepared(compiled, sweep, echo, substitute, given)


def _prepared(
    compiled: Sequence[CompiledRoll],
    sweep: Sweep,
    echo: bool,
    substitute: bool,
    given: Sequence[str],
) -> list[Distribution]:
    rolls = []
    for roll, remarks in compiled:
        for remark in remarks:
            note(f"note: {remark}")
        rolls.append(_assuming(roll, given))
    symbols = {symbol for roll in rolls for symbol in roll.free_symbols}
    stats.require_one_spelling(names := sorted(symbol.name for symbol in symbols))
    sweeps.respell(sweep, names)
    if unknown := sweep.keys() - names:
        raise RuleError(f"--{min(unknown)} gives a value to a symbol that is not in the roll")
    sweeps.check_decimal_commas(sweep, symbols)
    if substitute:
        point = _only_point(sweep)
        rolls = [roll.subs(point) for roll in rolls]
    if echo:
        note_readings(rolls)
    return rolls


def note_readings(rolls: Sequence[Distribution]) -> None:
    for roll in rolls:
        name, words = str(roll), roll.describe()
        note(f"read the roll as {words}" if name == words else f"read {name} as {words}")


def require_values(rolls: Sequence[Distribution], sweep: Sweep, example: str) -> None:
    """Refuse a symbol that the sweep gives no value, and suggest the `example`."""
    if missing := {symbol.name for roll in rolls for symbol in roll.free_symbols} - sweep.keys():
        name = min(missing)
        is_taken = f"--{name}" in own_options(click.get_current_context())
        option = name.upper() if is_taken else name
        raise RuleError(f"the symbol {name} needs a value, as in --{option} {example}")


def _only_point(sweep: Sweep) -> dict[str, Fraction]:
    for name, values in sweep.items():
        if len(values) > 1:
            raise RuleError(f"--{name} takes one value here; `symdice table` sweeps over several")
    return {name: values[0] for name, values in sweep.items()}


def _assuming(roll: Distribution, given: Sequence[str]) -> Distribution:
    """The roll under the conditions typed, which may name its symbols and the outcome k."""
    known = {s.name: s for s in (Symbol("k", integer=True), *rule_of(roll).symbols)}
    for text in given:
        conditions = syntax.parse_conditions(text, known.values())
        if unknown := {s.name for s in Tuple(*conditions).free_symbols} - known.keys():
            raise RuleError(f"--given {text!r} names {min(unknown)}, which is not in the roll")
        if Region.of((), conditions).empty:
            raise RuleError(f"no value of the symbols meets --given {text!r}")
        roll = roll.assuming(*(c for c in conditions if c is not S.true))
    return roll
