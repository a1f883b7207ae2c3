"""Choosing among equal formulas by their size.

The choice never depends on the clock. A candidate is passed over only if it has no formula, or is
refused by its size. Once the deadline has passed, the whole request is refused.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from sympy import Basic, Expr, Piecewise, S
from sympy.core.numbers import ComplexInfinity, NaN

from symdice._algebra.expressions.operations import operation_count as operation_count
from symdice._algebra.expressions.parts import parts_in
from symdice._algebra.expressions.sums import Sum
from symdice._limits.deadline import OutOfTime, poll
from symdice.errors import LimitError, UnsupportedError

_WHAT = "tidying a formula"
_SIZE_OF_A_SUM = 12
"""How many operations it is worth to be rid of a sum."""
_FEW_CASES = 3
"""A formula with a case for either side of its range is no longer for that. Others count."""
_SIZE_OF_UNDEFINED = 10**6


@lru_cache(maxsize=4096)
def formula_size(expr: Basic) -> int:
    """The number of operations, where a sum counts as several, and a case in a long list as one.

    Cutting out a case in which the rule is invalid can leave 0/0, which counts as very many.
    """
    poll(_WHAT)
    parts = parts_in(expr, Sum, Piecewise, NaN, ComplexInfinity)
    sums = sum(len(part.limits) for part in parts if isinstance(part, Sum))
    cases = sum(max(len(x.args) - _FEW_CASES, 0) for x in parts if isinstance(x, Piecewise))
    is_undefined = S.NaN in parts or S.ComplexInfinity in parts
    return operation_count(expr) + _SIZE_OF_A_SUM * sums + cases + _SIZE_OF_UNDEFINED * is_undefined


def smallest(*candidates: Expr) -> Expr:
    """The first of the smallest. Measuring is slow, and they are often all the same."""
    first, *others = dict.fromkeys(candidates)
    return min(first, *others, key=formula_size) if others else first


def simplest_of(*derivations: Callable[[], Expr | None]) -> Expr:
    """The first of the smallest results. If every derivation is refused, the first refusal stands.

    A derivation that does not apply gives None.
    """
    candidates, refusals = [], []
    for derivation in derivations:
        try:
            if (candidate := derivation()) is not None:
                candidates.append(candidate)
        except OutOfTime:
            raise
        except (UnsupportedError, LimitError) as refusal:
            refusals.append(refusal)
    if not candidates:
        raise refusals[0]
    return smallest(*candidates)


@contextmanager
def unless_too_large() -> Iterator[None]:
    """Leave the block if its work is refused by size. The deadline is not caught."""
    try:
        yield
    except OutOfTime:
        raise
    except LimitError:
        pass
