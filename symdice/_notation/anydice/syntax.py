"""The grammar of a program, and the place of a mistake in it."""

import re
from collections.abc import Sequence
from typing import Any

from lark import Token, Tree, UnexpectedInput

from symdice._limits.deadline import refuse_if_too_long
from symdice._limits.sizes import require
from symdice._notation import parser
from symdice._notation.anydice.values import MOST_DIGITS
from symdice._notation.diagnostics import error_at
from symdice._rules.values import shown
from symdice.errors import NotationError, SymdiceError

_GRAMMAR = r"""
start: _statement*
block: "{" _statement* "}"
_statement: output | assign | setting | loop | branch | function | result
output: "output" expression ["named" STRING]
assign: VARIABLE ":" expression
setting: "set" STRING "to" (STRING | expression)
loop: "loop" VARIABLE "over" expression block
branch: "if" expression block ("else" "if" expression block)* ["else" block]
function: "function" ":" (word | parameter)* block
parameter: VARIABLE [":" TYPE]
result: "result" ":" expression

?expression: comparison (LOGIC comparison)*
?comparison: sum (COMPARE sum)*
?sum: product (PLUS product)*
?product: power (TIMES power)*
?power: access (POWER access)*
?access: dice (AT dice)*
?dice: unary (D unary)*
?unary: _atom | (PLUS | PREFIX | D) unary
_atom: NUMBER | VARIABLE | "(" expression ")" | sequence | call
sequence: "{" (element ("," element)* ","?)? "}"
element: expression [".." expression] [":" expression]
call: "[" (word | expression)* "]"
!word: WORD | "output" | "named" | "set" | "to" | "loop" | "over" | "if" | "else" | "function"
     | "result"

D: "d"
WORD: /[a-z][a-z_]*/
VARIABLE: /[A-Z_]+/
TYPE.2: /[nds?](?![a-z_])/
NUMBER: /[0-9]+/
STRING: /"[^"]*"|[“„][^"“”]*["“”]/
LOGIC: /[&|]/
COMPARE.2: /[<>!]=|[=<>≤≥≠]/
PLUS: /[-+−–]/
TIMES: /[*\/×]/
POWER: "^"
AT: "@"
PREFIX: /[!#]/
%ignore /(?u:\s)+|[\ufeff\u200b]|\\[^\\]*\\/
"""
CHAINS = ("expression", "comparison", "sum", "product", "power", "access", "dice")
"""Operands with operators of one precedence between them, loosest first. All go left to right."""

_STEPS_PER_CHARACTER = 100
_STARTS = "a statement starts with output, loop, if, set, function: or result:, or is as in X: 3d6"
_ADVICE = (
    (r"\\", "a comment needs a backslash at each end"),
    (r'["“”„]', "a name needs a quote at each end, and follows 'named'"),
    (r"legacy\b", "the legacy notation is not read; write the roll out, as in [highest 3 of 4d6]"),
    (r"D[0-9{]", "the d of dice is a small letter"),
    (r"=", "one = compares, and a variable is set with a colon, as in X: 3"),
    (r"\.", "numbers are whole, and a range has two dots and braces, as in {1..6}"),
    (r"(k[hl]?|[hl])[0-9]", "dice are kept with a function, as in [highest 3 of 4d6]"),
    (r";", "statements need nothing between them"),
    (r"%", "there is no %; write d100, or X - X / Y * Y for a remainder"),
)


def refuse_if_too_long_to_parse(characters: int) -> None:
    refuse_if_too_long(characters * _STEPS_PER_CHARACTER, "reading a program this long")


def parse_program(text: str) -> Tree[Token]:
    refuse_if_too_long_to_parse(len(text))
    try:
        tree = parser.lalr_parser(_GRAMMAR).parse(text)
    except UnexpectedInput as error:
        position = parser.error_position(error, text)
        expected = getattr(error, "expected", None) or getattr(error, "allowed", ())
        raise located(
            NotationError(_syntax_message(text, position, expected)), text, position
        ) from None
    for height, level in enumerate(parser.levels(tree)):
        for token in level:
            if isinstance(token, Token) and token.isdigit() and len(token) > MOST_DIGITS:
                raise located(NotationError("this number is too long"), text, token.start_pos or 0)
        require("nesting", height // 2, "a program nested this deeply")
    return tree


def _syntax_message(text: str, position: int, expected: Any) -> str:
    if not (rest := text[position:]).strip():
        return "the program ends too soon; a bracket, a brace or a value is missing"
    word = re.match(r"\w+|.", rest, re.DOTALL)
    advice = next((advice for start, advice in _ADVICE if re.match(start, rest)), None)
    if advice is None and rest[0].isdigit() and text[:position].endswith("D"):
        advice = "the d of dice is a small letter"
    if advice is None and rest[0].isdigit() and text[position - 1 : position].isupper():
        advice = "the name of a variable has only capitals and _"
    if advice is None and "OUTPUT" in expected:
        advice = _STARTS
    if advice is None and "NUMBER" in expected:
        advice = "a number, a VARIABLE in capitals, dice, a {sequence} or a [call] belongs here"
    return f"cannot read {shown(word and word[0])}" + f"; {advice}" * bool(advice)


def signature_of(parts: Sequence[Any]) -> tuple[str, ...]:
    """The words of a call or of the head of a function, with ? for each argument or parameter."""
    return tuple(str(part.children[0]) if parser.is_rule(part, "word") else "?" for part in parts)


def variables_in(node: Any) -> frozenset[str]:
    """The variables that are named anywhere in a node."""
    tokens = Tree("", [node]).scan_values(lambda value: parser.is_token(value, "VARIABLE"))
    return frozenset(map(str, tokens))


def position_of(node: Any) -> int:
    """Where a node or a token starts in the text."""
    place: Any = node if isinstance(node, Token) else node.meta
    return place.start_pos


def line_of(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


def located(error: SymdiceError, text: str, position: int) -> SymdiceError:
    """The error with its line and column, and that line quoted, unless it has them already."""
    if error.line:
        return error
    start = text.rfind("\n", 0, position) + 1
    line = text[start:].partition("\n")[0].replace("\t", " ")
    place = f"line {line_of(text, position)}, column {position - start + 1}"
    quoting = error_at(line, position - start, f"{place}: {error}")
    placed = type(error)(str(quoting))
    placed.excerpt, placed.line = quoting.excerpt, line_of(text, position)
    return placed
