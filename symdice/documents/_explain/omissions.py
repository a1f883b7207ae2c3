"""Leaving a part out of a write-up, and saying why.

Whether a part runs out of time depends on the machine, so the write-up always says if one did.
Any other refusal is the same on every machine, and needs a mention only where a reader would miss
the part.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sympy import Add, Expr

from symdice._algebra.expressions.operations import operation_count
from symdice._api.queries.rounded_moments import are_rounded
from symdice._limits.deadline import OutOfTime, optional_part
from symdice._rules.syntax.nodes import Rule
from symdice.documents._document import Document
from symdice.errors import LimitError, SymdiceError, UnsupportedError

_TOO_LONG = "it is too long to print"
_LONGEST_FORMULA = 500
"""In terms, or in operations."""


@contextmanager
def expected_part(document: Document, what: str) -> Iterator[None]:
    """A part that a reader expects. If it is refused, a sentence says so in its place."""
    try:
        with optional_part():
            yield
    except (UnsupportedError, LimitError) as error:
        _say_left_out(document, what, error)


@contextmanager
def extra_part(document: Document, what: str) -> Iterator[None]:
    """A part that only some rolls have. Its refusal is mentioned only if time ran out."""
    with suppress(UnsupportedError, LimitError), time_permitting(document, what):
        yield


@contextmanager
def time_permitting(document: Document, what: str) -> Iterator[None]:
    """Leave time for what follows. If this part runs out of its share, say so and go on."""
    try:
        with optional_part():
            yield
    except OutOfTime as error:
        _say_left_out(document, what, error)


def _say_left_out(document: Document, what: str, error: SymdiceError) -> None:
    document.paragraph(f"{what} is left out: {without_advice(error)}.")


def without_advice(error: SymdiceError) -> str:
    """The first clause of a refusal. The advice after it is for the caller, not for a reader.

    >>> without_advice(LimitError("this is past a limit (it needs 9; the limit is 5). Raise it"))
    'this is past a limit (it needs 9; the limit is 5)'
    >>> without_advice(UnsupportedError("it has no mean; ask for its median"))
    'it has no mean'
    """
    return re.split(r";(?![^(]*\))|\. ", str(error), maxsplit=1)[0]


def refuse_long_tails(rule: Rule) -> None:
    """Seek no formula for a roll whose generating function has hundreds of poles."""
    if rule.non_integer is None and are_rounded(rule):
        raise UnsupportedError(_TOO_LONG)


def printable(formula: Expr) -> Expr:
    """The formula, unless it is too long for anyone to read."""
    if (
        len(Add.make_args(formula)) > _LONGEST_FORMULA
        or operation_count(formula) > _LONGEST_FORMULA
    ):
        raise UnsupportedError(_TOO_LONG)
    return formula
