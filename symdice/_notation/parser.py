"""What the grammars share: normalizing a text, running Lark, and wording a syntax error."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, cast

from lark import Lark, Token, Tree, UnexpectedInput
from lark import __version__ as lark_version
from sympy import Basic, Rational

from symdice._limits.sizes import require
from symdice._notation.diagnostics import error_at
from symdice._render.files import write_files
from symdice._rules.values import shown
from symdice.errors import NotationError, OutputError

Hint = Callable[[str, int], str]
"""Gives advice on a text that does not parse, from the position at which the parser stopped."""

_ASCII_SIGNS = {
    "−": "-",
    "–": "-",
    "—": "-",
    "‐": "-",
    "‑": "-",
    "×": "*",
    "·": "*",
    "÷": "/",
    "≥": ">=",
    "≤": "<=",
    "≠": "!=",
}
QUOTES = "'\"`‘’‚“”„«»"
_LONGEST_BITS = 10_000
TOO_LONG = "a number in this text comes to more than 3,000 digits"


def normalized(text: Any, what: str) -> str:
    """The text out of its quotes, with Unicode signs, spaces and full-width forms in ASCII.

    >>> normalized("“3d6 − 1”", "a roll")
    '3d6 - 1'
    """
    if not isinstance(text, str):
        raise NotationError(f"{what} must be text, not {shown(text)}")
    require("text", len(text), f"{what} this long")
    text = re.sub("[^ -~]", lambda other: _in_ascii(other[0]), text)
    ends = text.strip()[:1] + text.strip()[-1:]
    return text.strip().strip(QUOTES) if all(end in QUOTES for end in ends) else text


def _in_ascii(character: str) -> str:
    if character.isspace() or character in "\u200b\ufeff":
        return " "
    if "\uff01" <= character <= "\uff5e":
        return unicodedata.normalize("NFKC", character)
    return _ASCII_SIGNS.get(character, character)


@cache
def lalr_parser(grammar: str) -> Lark:
    """The parser, whose tables take long to build, and so are kept beside Python's bytecode."""
    digest = sha256(f"{lark_version} {sys.version} {grammar}".encode()).hexdigest()[:16]
    saved = Path(__spec__.cached or __file__).with_name(f"grammar-{digest}.lark")
    with suppress(OSError, EOFError, UnpicklingError):  # the loader reads within a zip file too
        return Lark.load(BytesIO(cast(Any, __spec__.loader).get_data(str(saved))))
    parser = Lark(grammar, parser="lalr", propagate_positions=True, g_regex_flags=re.ASCII)
    parser.save(tables := BytesIO())
    with suppress(OutputError):
        write_files({saved: tables.getvalue()})
    return parser


def accepts(grammar: str, text: str) -> bool:
    try:
        lalr_parser(grammar).parse(text)
    except UnexpectedInput:
        return False
    return True


def parse_tree(grammar: str, text: str, keywords: tuple[str, ...], hint: Hint) -> Tree[Token]:
    """The tree, which is shallow enough to recurse on. A misspelling is matched to `keywords`."""
    depth = 0
    for bracket in re.findall("[(){}]", text):
        depth += 1 if bracket in "({" else -1
        require("nesting", depth, "text with brackets this deep")
    if long_number := re.search(r"\d{2001}", text):
        raise error_at(text, long_number.start(), "this number is too long")
    try:
        tree = lalr_parser(grammar).parse(text)
    except UnexpectedInput as error:
        raise _syntax_error(text, error_position(error, text), keywords, hint) from None
    require("nesting", (len([*levels(tree)]) - 1) // 4, "text nested this deeply")
    return tree


def error_position(error: UnexpectedInput, text: str) -> int:
    """Where the parser stopped. Lark gives the end of the text the last token's place."""
    has_ended = getattr(getattr(error, "token", None), "type", "") == "$END"
    return len(text.rstrip()) if has_ended else error.pos_in_stream or 0


def levels(tree: Tree[Token]) -> Iterator[list[Any]]:
    """The tree's children, then theirs, and so on, with no recursion."""
    level: list[Any] = [tree]
    while level := [child for node in level if isinstance(node, Tree) for child in node.children]:
        yield level


def is_rule(node: object, *names: str) -> bool:
    """Whether a child in a tree was made by one of these rules of the grammar."""
    return isinstance(node, Tree) and node.data in names


def is_token(node: object, *terminals: str) -> bool:
    return isinstance(node, Token) and node.type in terminals


def _syntax_error(text: str, position: int, keywords: tuple[str, ...], hint: Hint) -> NotationError:
    if not (rest := text[position:].lstrip()):
        if sum(map(text.count, "({")) > sum(map(text.count, ")}")):
            return error_at(text, position, "a bracket is not closed")
        return error_at(text, position, f"the text ends too soon; {hint(text, position)}")
    position = len(text) - len(rest)
    for word in re.finditer(r"[^\W\d]{2,}", text):
        if word.start() <= position < word.end() and word[0] not in keywords:
            near = get_close_matches(word[0], keywords, n=1, cutoff=0.7)
            advice = f"did you mean {near[0]!r}?" if near else hint(text, word.start())
            return error_at(text, word.start(), f"cannot read {shown(word[0])}; {advice}")
    return error_at(text, position, f"cannot read {shown(rest.split()[0])}; {hint(text, position)}")


def require_short_numbers(value: Any) -> None:
    """Refuse arithmetic on typed numbers that runs away."""
    if isinstance(value, Basic):
        longest = max((max(abs(x.p), x.q).bit_length() for x in value.atoms(Rational)), default=0)
        if longest > _LONGEST_BITS:
            raise NotationError(TOO_LONG)
