"""Strings that the grammar accepts, but with a reading that no player means."""

import re
from collections.abc import Iterator
from typing import Any

from lark import Token, Tree

from symdice._notation.conventions import WORDS, Conventions
from symdice._notation.diagnostics import FixItError, error_at
from symdice._notation.terms import Modifier, Term
from symdice.errors import NotationError

_LABEL_OR_COMMENT = re.compile(r"\[[^\[\]]*\]|(?:^|(?<=[ \]]))#.*")
_LETTER = re.compile(r"\(?[a-z]\)?")
_TERM_END = re.compile(r"(?:[\w)}!]|[dw]%|(?:hits|reroll|explode|compound|penetrate) [ \w]+\+)$")


def check_labels(text: str, dialect: Conventions) -> None:
    """A label follows a term. Anywhere else it stands for a value, as AnyDice's calls do.

    Dropping it would make 5 of `[highest 1 of 2d20] + 5`, and 2d6 of `2d[highest 1 of 2d8]`.
    """
    before, scanned = "", 0
    for label in _LABEL_OR_COMMENT.finditer(text):
        if label[0].startswith("#"):
            return
        before, scanned = (before + text[scanned : label.start()]).rstrip()[-80:], label.end()
        as_sides = re.search(r"[\dn)][dw]$", before) and re.search(r"d[\d{]", label[0])
        leads = dialect.has_leading_labels and re.match(r" *[\w({\[]", text[scanned:])
        if (as_sides or not _TERM_END.search(before)) and not leads:
            raise error_at(
                text,
                label.start(),
                "a [label] must follow a term, as in d20[attack] + 5. For AnyDice's [calls], use "
                "`symdice anydice`",
            )


def check_letter_case(tree: Tree[Any], typed: str) -> None:
    """Letter case is ignored, so N and n would be one symbol where two were meant."""
    if typed.islower():
        return
    letters = {typed[position] for position in _symbol_positions(tree)}
    if twice := sorted(c for c in letters if c.isupper() and c.lower() in letters):
        raise NotationError(
            f"{twice[0]} and {twice[0].lower()} would be the same symbol, since letter case is "
            "ignored. Use one case for one symbol, or two letters for two, as in md6 - nd6"
        )


def _symbol_positions(tree: Tree[Any]) -> Iterator[int]:
    for token in tree.scan_values(lambda value: isinstance(value, Token)):
        if token.type in ("SIZE", "SYMBOL", "LETTER", "AND_UP_START") and _LETTER.fullmatch(token):
            yield token.start_pos + token.startswith("(")


def check_minus_l(typed: str) -> None:
    """In many dice rollers `4d6-L` drops the lowest die, and is no subtraction of a symbol."""
    if match := re.search(r"(\d+[dDwW]\d+)-([LH])(?![\w(])", typed):
        before, after, end = typed[: match.end(1)], typed[match.end() :], match[2].lower()
        raise FixItError(
            f"the -{match[2]} in {match[0]} could drop a die, or subtract a symbol",
            {
                f"{before}d{end}1{after}": f"to drop the {'lowest' if end == 'l' else 'highest'}",
                f"{before} - {end}{after}": "to subtract",
            },
            f"Use d{end}1 to drop it",
        )


def check_not_equal(tree: Tree[Any], source: str) -> None:
    """The ! of `d6!=d6` or `3d6!= 10` is half of !=, and must not explode the dice."""
    for node in tree.find_data("comparison") if "!=" in source else ():
        sign: Any = node.children[1]
        before, after = source[: sign.start_pos], source[sign.end_pos :].lstrip()
        if sign == "=" and before.endswith("!"):
            raise FixItError(
                f"the != in {source} could be an explosion followed by =",
                {f"{before[:-1]} != {after}": "to test that the totals differ"},
                "Put the total before it in sum(...)",
            )


def check_term(term: Term, before: str, after: str) -> None:
    """Refuse the likely mistakes in one dice term; `before` and `after` are the text around it."""
    if term.modifiers and not term.head.startswith("{"):
        _check_plus_or_and_up(term, before, after)
        _check_cap(term)
        _check_explosion_or_not_equal(term, before, after)


def _check_plus_or_and_up(term: Term, before: str, after: str) -> None:
    """In `6d6 hits 5+2` the + may say "and up" or add, which matters unless 5 is an end face."""
    last = term.modifiers[-1]
    if (
        last.name not in WORDS
        or last.kind == "cut"
        or last.op
        or not last.value.isdigit()
        or after[:1] != "+"
    ):
        return
    faces = term.critical_faces()
    adds_up = last.kind == "count" and any(m.adds_to_die for m in term.modifiers)
    if faces[0] < last.number and (last.number < faces[-1] or adds_up):
        start, rest = before + term.text, after[1:].lstrip()
        raise FixItError(
            f"the + in {last.text}+ could mean 'and up', or add what follows",
            {
                f"{start}+ + {rest}": f"for {last.value} and up",
                f"{start} + {rest}": f"for {last.value} alone",
            },
            "Put a space before the + that adds",
        )


def _check_cap(term: Term) -> None:
    """`2d20ro1=1kh` is Foundry's "reroll one 1 at most", and not a count of the ones.

    A count may follow a face, as in `6d6ro1>=5`. So this refuses only a comparison that picks the
    face which such a modifier usually acts on: 1 for a reroll, and the top for an explosion.
    """
    for modifier, test in term.capped_pairs():
        picks = test.match(inclusive=False)
        if picks.symbols or test.text.startswith("=="):
            continue
        if modifier.kind == "reroll":
            later = term.modifiers[term.modifiers.index(test) :]
            is_cap = picks(1) and (test.op == "=" or any(m.kind == "cut" for m in later))
        else:
            # A last x and number, as in d6x10>=40, may multiply, and is judged as such.
            multiplies = modifier.name == "x" and test is term.modifiers[-1]
            top = term.critical_faces()[-1]
            is_cap = picks(top) and not picks(modifier.number) and not multiplies
        if is_cap:
            raise _cap_error(term, modifier, test)


def _cap_error(term: Term, modifier: Modifier, test: Modifier) -> FixItError:
    name = "ro" if modifier.name == "r" else modifier.name
    verb = "reroll" if modifier.kind == "reroll" else "explode"
    uncapped = term.without(test).respelled(modifier, name + test.text)
    counted = term.with_text(modifier, name + modifier.value).respelled(test, "cs" + test.text)
    return FixItError(
        f"in Foundry, the {modifier.value} of {modifier.text}{test.text} caps how many dice "
        f"{verb}, and only the dialect foundry reads such a cap",
        {
            uncapped: f"to {verb} without a cap",
            counted: f"to {verb} each {modifier.value} and count dice",
        },
        f"Leave the {modifier.value} out to {verb} without a cap",
    )


def _check_explosion_or_not_equal(term: Term, before: str, after: str) -> None:
    """A last `!=7` explodes on 7 in Roll20; elsewhere it tests the whole total before it."""
    last, count = term.modifiers[-1], next((m for m in term.modifiers if m.kind == "count"), None)
    if last.name != "!" or last.op != "=":
        return
    if count and (not count.name or last.number == term.critical_faces()[-1]):
        return
    if count or before.strip() or after.strip():
        raise FixItError(
            f"{last.text} after dice could test a total, or explode on {last.value}",
            {
                f"{before}{term.without(last).text} != {last.value}{after}": "to test the total",
                f"{before}{term.respelled(last, '!' + last.value)}{after}": "to explode",
            },
            "Put a space on each side of != to test the total",
        )
