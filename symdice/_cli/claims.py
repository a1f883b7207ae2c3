"""The two sides of a claim and their relation, from the arguments of `prove`."""

import re
from collections.abc import Sequence
from typing import Any

from symdice._api.distribution import Distribution
from symdice._api.proofs import relation_of
from symdice._cli.rolls import note_readings
from symdice._cli.terminal import note
from symdice._notation.claims import parse_claim
from symdice._notation.formulas import syntax
from symdice._notation.hints import DICE
from symdice.errors import NotationError

_SIGN = re.compile(r"\s*(?:[<>=≥≤≠]+|!=)\s*")
_USAGE = (
    "prove takes two sides, each in quotes, as in 'd8' 'd6', or with a quoted sign between them, "
    "as in 'd8' '>=' 'd6'"
)


def read_claim(
    words: Sequence[str], option: str | None, dialect: str | None
) -> tuple[Any, str, Any]:
    """The left side, the relation and the right side. `option` is what --relation says.

    Both sides are read as rolls if either mentions a die, and otherwise as formulas.

    >>> read_claim(["n + 1", ">", "n"], None, None), read_claim(["n + 1 > n"], None, None)
    ((n + 1, '>', n), (n + 1, '>', n))
    """
    if len(words) == 1:
        left, typed, right = _in_one_argument(words[0])
        return left, _agreed_relation(typed, option), right
    signs = [i for i, word in enumerate(words) if _SIGN.fullmatch(word)]
    if len(signs) == 1 and 0 < (at := signs[0]) < len(words) - 1:
        sides, relation = [" ".join(words[:at]), " ".join(words[at + 1 :])], words[at]
    elif len(words) == 2 and not signs:
        sides, relation = list(words), "==" if option is None else option
    else:
        raise NotationError(_USAGE)
    relation = _agreed_relation(relation, option)
    left, right, _ = parse_claim(
        sides[0], sides[1], dialect=dialect, note=lambda x: note(f"note: {x}")
    )
    if isinstance(left, Distribution):
        note_readings([left, right])
    return left, relation, right


def _in_one_argument(text: str) -> tuple[Any, str, Any]:
    """A claim in one argument, which only formulas allow."""
    if not DICE.search(text):
        return syntax.parse_comparison(text, _USAGE)
    if not _SIGN.search(text):
        raise NotationError(_USAGE)
    raise NotationError(
        "a claim about rolls cannot be one argument, since a sign inside a roll counts dice or "
        "compares one throw, as in 6d6>=5; give the sign as an argument of its own, as in "
        "'d8' '>=' 'd6'"
    )


def _agreed_relation(typed: str, option: str | None) -> str:
    """The relation typed in the claim, which --relation may repeat but not contradict."""
    relation = relation_of(typed)
    if option is not None and relation_of(option) != relation:
        raise NotationError(f"the claim says {relation} but --relation says {option}; give one")
    return relation
