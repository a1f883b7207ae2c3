"""Advice on a roll that does not parse."""

import re

from symdice._notation import stats
from symdice._notation.conventions import WORDS, Conventions
from symdice._notation.dialects.registry import TOOLS
from symdice._notation.grammar import function_names, grammar
from symdice._notation.parser import QUOTES, accepts

_SYMBOL_FOR_SIDES = re.compile(r"((?<![\w!)])(?:\d*|[a-z])d|\)d)([a-ce-vx-z])(?![\d(])")

DICE = re.compile(r"(?<![a-z])[a-z]?[dw] ?[\d%f{(]|\d[dw]\b|(?-i:[A-Z]d\d)", re.IGNORECASE)
"""What marks a text as a roll."""


def hint(text: str, position: int, dialect: Conventions, typed: str) -> str:
    """The advice for the first known mistake that fits, given where the parser stopped."""
    rest, before = text[position:], text[:position].rstrip()
    bracketed = _SYMBOL_FOR_SIDES.sub(r"\1(\2)", text)
    if bracketed != text and accepts(grammar(dialect), bracketed):
        return f"put a symbol for the sides in brackets, as in {bracketed}"
    if not dialect.has_advantage and (word := re.search(r"d20[ +]*(adv|dis)(?!_)", text)):
        keep = "kh" if word[1] == "adv" else "kl"
        names = " or ".join(tool.name for tool in TOOLS if tool.has_advantage)
        return f"write 2d20{keep} for that, or 1d20 {word[1]} with the dialect {names}"
    if word := re.search(r"d20(adv|dis)", text):
        return f"put a space before {word[1]}, or write 2d20k{'h' if word[1] == 'adv' else 'l'}1"
    if not dialect.imitates_a_tool and (tools := _tools_that_read(text)):
        return f"that is {tools}"
    if not rest.strip():
        if re.search(r"(?<![a-z])(r[or]?|cs|f|e|m(in?|ax?))$", before):
            return "give it a face or a comparison, as in ro1, min2 or cs>=5"
        return "write a number or a roll after it, as in 3d6 + 2"
    if re.match(r"\d*[dw][\d%f{]", rest) or (re.search(r"[dw]$", before) and re.match(r"\d", rest)):
        return "join rolls with +, as in 2d6 + d8"
    if rest[0] in QUOTES:
        return "leave the quotes out"
    if re.match(r"(hits|reroll|cs|ro|rr)\b", rest) and "hits" in dialect.modifiers:
        return "give it faces, as in hits 5+, reroll 1-4, cs>=5 or ro1"
    is_at_keep = re.match(r"keep|drop", rest) or re.search(r"(keep|drop)( the)?$", before)
    if is_at_keep and "keep" in dialect.modifiers:
        return "write it as in keep highest 3 or drop lowest 1"
    if re.match(r"=>|=<", before[-1:] + rest):
        return "write >= or <="
    if re.match(r"[a-z_]{2,} *\(", rest) and not re.search(r"[\w)}!%]$", before):
        return f"the functions are {', '.join(function_names(dialect))}"
    if advice := stats.hint(typed, position):
        return advice
    if rest[0] in ")}":
        return "this bracket closes nothing, or follows an operator"
    if rest[0].isalpha() and re.search(r"[dw][\d%f({][^-+*/ ]*$", text[:position]):
        names = " ".join(name for name in dialect.modifiers if name and name not in WORDS)
        return f"the modifiers are {names}"
    if rest[0].isdigit():
        return "put an operator such as + before it"
    return (
        "put a label in [brackets] and a comment after ' #'; rolls look like 3d6+2, 4d6kh3 or "
        + dialect.example
    )


def _tools_that_read(text: str) -> str:
    """The tools whose grammar has the text, as something other than a roll and a comment."""
    is_one_piece = not re.search(r"[^-+*/%<>=({, ] +[^-+*/%<>=(){}, ]", text)
    tools = [tool for tool in TOOLS if is_one_piece and accepts(grammar(tool), text)]
    titles = " or ".join(f"{tool.title}'s" for tool in tools)
    names = " or ".join(tool.name for tool in tools)
    return titles and f"{titles} notation, which the dialect {names} reads"
