"""The two sides of a typed claim, and its conditions."""

from collections.abc import Callable, Sequence
from typing import Any

from sympy import Basic

from symdice._api.distribution import Distribution
from symdice._limits.deadline import request
from symdice._notation import stats
from symdice._notation.compiler import parse
from symdice._notation.formulas import syntax
from symdice._notation.hints import DICE
from symdice._notation.parser import normalized


@request
def parse_claim(
    left: str | Distribution,
    right: str | Distribution,
    given: str = "",
    dialect: str | None = None,
    *,
    note: Callable[[str], object] | None = None,
) -> tuple[Any, Any, list[Basic]]:
    """The first three arguments of `prove`, from the texts `left`, `right` and `given`.

    Both sides are read as rolls if either is one or mentions a die, with the `dialect` and `note`
    of `parse`. Otherwise they are formulas, which reach the kernel just as they are typed.

    >>> from symdice import prove
    >>> prove(*parse_claim("p^n", "p", given="n >= 1"), relation="<=").verdict
    'proved'
    """
    sides: list[Any] = [left, right]
    if any(isinstance(x, Distribution) or DICE.search(normalized(x, "a side")) for x in sides):
        rolls = [x if isinstance(x, Distribution) else parse(x, dialect, note=note) for x in sides]
        stats.require_one_spelling(sorted({s.name for roll in rolls for s in roll.free_symbols}))
        first, second = _with_shared_letters(rolls)
    else:
        first, second = map(syntax.parse_formula, sides)
    symbols = first.free_symbols | second.free_symbols
    is_given = normalized(given, "a condition").strip()
    return first, second, syntax.parse_conditions(given, symbols) if is_given else []


def _with_shared_letters(rolls: Sequence[Distribution]) -> list[Distribution]:
    """A letter that cannot be negative in one roll cannot be in a claim about both."""
    counts = {s.name: s for roll in rolls for s in roll.free_symbols if s.is_nonnegative}
    signed = ([s.name for s in roll.free_symbols if not s.is_nonnegative] for roll in rolls)
    return [
        roll.subs({name: counts[name] for name in names if name in counts})
        for roll, names in zip(rolls, signed, strict=True)
    ]
