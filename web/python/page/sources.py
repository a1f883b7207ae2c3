"""From typed rolls, an AnyDice program or Python to named rolls."""

import ast
import io
import pickle
import re
import traceback
import warnings
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import symdice
from page.messages import Mistake, Source
from page.views import advised
from symdice import Distribution, SymdiceError, SymdiceWarning
from symdice.errors import NotationError, RuleError

_NAMED = re.compile(r"([^:{}\[\]#]+):(.*)")
_DICE = re.compile(r"(?<![a-z])[dw][\d%f{(]", re.IGNORECASE)
_FILE_NAME = "<your code>"
_MOST_PRINTED = 20_000


@dataclass
class Program:
    """What a source gave, up to any mistake in it."""

    rolls: list[tuple[str, Distribution]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    printed: str = ""
    mistake: Mistake | None = None
    names: set[str] = field(default_factory=set)
    """Those that the user gave to rolls. Any other roll goes by its notation."""

    @cached_property
    def pickled(self) -> str:
        return b64encode(pickle.dumps((self.rolls, self.names, self.mistake))).decode()

    def has_name(self, word: str) -> bool:
        return word.lower() in map(str.lower, self.names)

    def output(self, roll: Any, name: object = None) -> None:
        """Show a roll on the page, or each of a list of rolls or of a dict of them by name."""
        if isinstance(roll, Mapping):
            for own_name, each in roll.items():
                self.output(each, own_name)
        elif isinstance(roll, list):
            for each in roll:
                self.output(*(each[::-1] if isinstance(each, tuple) else [each]))
        elif isinstance(roll, Distribution):
            self.names |= set() if name is None else {str(name)}
            self.rolls.append((str(roll if name is None else name), roll))
        else:
            raise RuleError(f"output takes a roll, such as 3 @ d(6), not a {type(roll).__name__}")


def read(source: Source) -> Program:
    """The source is run once, however often a slider moves."""
    return _read(*(source[key] for key in ("kind", "text", "dialect", "endless", "symbols")))


@lru_cache(maxsize=1)
def _read(kind: str, text: str, dialect: str, endless: bool, symbols: str) -> Program:
    program = Program()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SymdiceWarning)
        if kind == "rolls":
            _read_lines(program, text, dialect or None)
        elif kind == "python":
            _run_python(program, text)
        elif kind == "pickled":
            program.rolls, program.names, program.mistake = pickle.loads(b64decode(text))
        elif text.strip():
            _run_anydice(program, text, endless, symbols.replace(",", " ").split())
    program.notes = list(dict.fromkeys([*program.notes, *(str(x.message) for x in caught)]))
    return program


def _read_lines(program: Program, text: str, dialect: str | None) -> None:
    """Each line is a roll, perhaps after a name and a colon, or else is blank or a comment."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            name, roll = _read_line(line, dialect, program.notes)
            if used := sorted(x.name for x in roll.free_symbols if program.has_name(x.name)):
                raise RuleError(f"{used[0]} names a roll, and is no symbol; write that roll out")
        except SymdiceError as error:
            program.mistake = _placed(error, line, number)
            return
        program.rolls.append((name or line.strip(), roll))
        program.names |= {name} - {""}


def _read_line(line: str, dialect: str | None, notes: list[str]) -> tuple[str, Distribution]:
    """A name is looked for first, since some dialects take all after `2 swords` for a comment.

    Only after dice can the colon be part of such a comment.
    """
    if not (named := _NAMED.fullmatch(line)):
        return "", symdice.parse(line, dialect, note=notes.append)
    name, rest = named.groups()
    if not (_DICE.search(name) and _is_roll(line, dialect)):
        return name.strip(), symdice.parse(rest, dialect, note=notes.append)
    if not name.lstrip().startswith(("/", "!")) and _DICE.search(rest) and _is_roll(rest, dialect):
        raise NotationError(
            "this could be a name and a roll, or a roll and a comment. Leave the dice out of the "
            "name, or put ' # ' before the comment"
        )
    return "", symdice.parse(line, dialect, note=notes.append)


def _is_roll(text: str, dialect: str | None) -> bool:
    with suppress(NotationError):
        symdice.parse(text, dialect)
        return True
    return False


def _run_anydice(program: Program, text: str, endless: bool, symbols: list[str]) -> None:
    try:
        program.rolls = symdice.anydice(text, endless=endless, symbols=symbols)
        program.names = {name for name, _ in program.rolls}
    except SymdiceError as error:
        line = text.split("\n")[error.line - 1] if error.line else ""
        program.mistake = _placed(error, line, error.line)


def _placed(error: SymdiceError, line: str, number: int | None) -> Mistake:
    """The error, with its column too if the text that it quotes stands so in the line."""
    mistake = Mistake(message=advised(str(error)))
    if number:
        mistake["line"] = number
    if number and error.excerpt:
        before, after = (re.escape(part).replace(r"\ ", r"\s") for part in error.excerpt)
        if found := re.search(f"({before}){after}", line, re.IGNORECASE):
            mistake["column"] = found.end(1)
    return mistake


def _run_python(program: Program, text: str) -> None:
    """As in a notebook, the value of a last expression is shown."""
    names: dict[str, Any] = {"__name__": "__main__", "output": program.output}
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        try:
            tree = ast.parse(text, _FILE_NAME)
            last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, _FILE_NAME, "exec"), names)
            if isinstance(last, ast.Expr):
                _show(program, eval(compile(ast.Expression(last.value), _FILE_NAME, "eval"), names))
        except BaseException as error:  # even SystemExit must not end the interpreter
            program.mistake = _python_mistake(error)
    whole = printed.getvalue()
    program.printed = whole[:_MOST_PRINTED] + "\n(and more)" * (len(whole) > _MOST_PRINTED)


def _show(program: Program, value: object) -> None:
    with suppress(RuleError, TypeError):
        (trial := Program()).output(value)
        if trial.rolls:
            program.rolls += trial.rolls
            program.names |= trial.names
            return
    if value is not None:
        print(value)


def _python_mistake(error: BaseException) -> Mistake:
    """The error, at the innermost line of the user's own code."""
    if isinstance(error, SyntaxError) and error.filename == _FILE_NAME and error.lineno:
        message, column = f"{type(error).__name__}: {error.msg}", max((error.offset or 1) - 1, 0)
        return Mistake(message=message, line=error.lineno, column=column)
    described = "".join(traceback.format_exception_only(error)).strip()
    mistake = Mistake(message=str(error) if isinstance(error, SymdiceError) else described)
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == _FILE_NAME and frame.lineno:
            mistake["line"] = frame.lineno
    return mistake
