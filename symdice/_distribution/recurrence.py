"""`Recurrence`: an equation that determines a roll's chances from the first few."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sympy import Eq, Expr, Symbol

from symdice import symbols as standard
from symdice._distribution.core import Distribution
from symdice._formulas import recurrences
from symdice._formulas.coefficients import fresh
from symdice._formulas.factor import pool_of
from symdice._formulas.forms import forms, single
from symdice._render.display import Display, display
from symdice._render.printer import plain
from symdice._rules.values import shown
from symdice.errors import LimitError, RuleError, UnsupportedError


@dataclass(frozen=True, repr=False)
class Recurrence:
    """`equation` is in P(n, k), the chance of k with n dice, or in P(k) alone.

    One in n holds for n >= 1, and one in k alone for every k. `initial` holds the starting values;
    below the least outcome P is 0. Calling it with values for `variables`, in order or by name,
    gives the value of P that it determines.

    >>> recurrence = (n @ d(6).explode().count(at_least=5)).recurrence()
    >>> recurrence(n=3, k=2)
    35/162
    """

    equation: Eq
    initial: tuple[Eq, ...]
    variables: tuple[Symbol, ...]
    _roll: Distribution = field(compare=False)

    def __call__(self, *values: Any, **by_name: Any) -> Expr:
        names = [symbol.name for symbol in self.variables]
        given = dict(zip(names, values, strict=False))
        if (
            len(values) > len(names)
            or given.keys() & by_name.keys()
            or not {*names} <= {*given, *by_name}
        ):
            raise RuleError(f"this recurrence takes one value for each of {', '.join(names)}")
        given |= by_name
        outcome = given.pop(names[-1])
        return self._roll.subs(given).pmf(outcome)

    def _display(self) -> Display:
        return display([(eq.lhs, [(eq.rhs, "")]) for eq in (self.equation, *self.initial)])

    def __repr__(self) -> str:
        return "\n".join(map(plain, (self.equation, *self.initial)))

    def _repr_latex_(self) -> str:
        return f"$${self._display().aligned()}$$"


def free_outcome(roll: Distribution) -> Symbol:
    """k, unless the roll has a k of its own; and any integer, unless it cannot be negative."""
    taken = any(symbol.name == "k" for symbol in roll.free_symbols)
    name = next(fresh(set(roll.free_symbols), "x")).name if taken else standard.k.name
    with suppress(UnsupportedError, LimitError):
        if all(not form.down and form.shift.is_nonnegative for _, form in forms(roll._rule)):
            return Symbol(name, integer=True, nonnegative=True)
    return Symbol(name, integer=True)


def recurrence(roll: Distribution, along: str | None) -> Recurrence:
    if along not in (None, "size", "outcome"):
        raise RuleError(f'`along` must be "size" or "outcome", not {shown(along)}')
    k, (size, member) = free_outcome(roll), pool_of(roll._rule)
    form = single(roll._rule)
    in_size = size.is_Symbol and size not in member.symbols
    if along == "size" and not in_size:
        raise UnsupportedError(
            "a recurrence in the size needs a pool whose size is one symbol, as in n @ d(6)"
        )
    if along == "size" or (
        along is None and in_size and (die := single(member)).fixed and not die.down
    ):
        return Recurrence(*recurrences.in_pool_size(single(member), size, k), (size, k), roll)
    return Recurrence(*recurrences.in_outcome(form, k), (k,), roll)
