"""From a line as it is typed into a chat to the roll in it, without command, labels or remarks."""

import re
import string

from symdice._limits.sizes import limit
from symdice._notation import lint
from symdice._notation.conventions import Conventions
from symdice._notation.diagnostics import error_at
from symdice.errors import NotationError

_COMMAND = re.compile(
    r"\s*(/(gm|blind|self|public)?roll|/(gm?|b|s|p)?r|!roll|!r|output)(?![a-ce-z])", re.I | re.A
)
INLINE_ROLL = re.compile(r"\[\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\]")
"""An inline roll with no other inside it."""
_ANYDICE = re.compile(
    r"""\boutput\b[^#]*(?:\[|@|\.\.|\bnamed\b)|\S\s+output\b|\bfunction *:|\bloop +[A-Z_]+ +over"""
    r"""|\bset +"|\[(?:highest|lowest|middle|count|explode) [^]]*d|\d@\d*d\d|^\s*[A-Z_]+ *:"""
)
_TO_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_LABEL = r"\[[^\[\]]*\]"
_PLACEHOLDER = re.compile(r"[?@%]\{(?<![\d)]%\{)|@[a-z]")


def without_command(text: str) -> str:
    """The text after any command at its start, such as /roll."""
    text = text.strip()
    return text[command.end() :] if (command := _COMMAND.match(text)) else text


def without_annotations(text: str, dialect: Conventions) -> str:
    """The text without its labels and its comment, and with inline rolls in brackets.

    >>> without_annotations("[[2d6]] + 1[fire] # to burn", Conventions())
    '(2d6) + 1'
    """
    if "[" not in text and "#" not in text:
        return text.strip()
    while INLINE_ROLL.search(text):
        text = INLINE_ROLL.sub(r"(\1)", text)
    lint.check_labels(lowercased(text), dialect)
    # A label stands for a space; the space is dropped where a modifier could follow.
    text = re.sub(rf"{_LABEL}(?=[<>=])", "", text)
    text = re.sub(rf"(?<=\d){_LABEL}(?= *\d)", " ; ", text)
    return re.sub(r"(^| )#.*", "", re.sub(_LABEL, " ", text)).strip()


def lowercased(text: str) -> str:
    """Only ASCII letters change, so that every character keeps its position."""
    return text.translate(_TO_LOWER_CASE)


def looks_like_anydice(text: str) -> bool:
    """Whether a text that is no roll has the marks of an AnyDice program."""
    return bool(_ANYDICE.search(text[: limit("text")]))


def rolls_in_macro(text: str) -> list[str]:
    """The inline rolls of a macro or a line of chat, if it has other text too."""
    rolls = [roll.strip() for roll in INLINE_ROLL.findall(text[: limit("text")])]
    other_text = INLINE_ROLL.sub("", _COMMAND.sub("", text))
    return rolls if re.search(r"\{\{|[a-z]{3}", other_text, re.I) else []


def placeholder_error(source: str) -> NotationError | None:
    """A refusal of a query or an attribute, in a text that did not parse."""
    if placeholder := _PLACEHOLDER.search(source):
        return error_at(
            source,
            placeholder.start(),
            "a query or an attribute is filled in by the tool, and is not read; put a number or "
            "a name in its place, as in d20 + STR",
        )
    return None
