"""A process of symbolic size as data: a skip-free chain, whose chances are functions of the state.

Such a chain nears its goal by at most 1 at a step. It moves away either by 1, as a birth-and-death
chain does, or to one fixed state, as a run of successes does. Here the goal is always at the top:
everything is written in *positions*, which are the states times a `sign` of 1 or -1.
"""

from typing import Any, NamedTuple

from sympy import Basic, Eq, Expr, Lambda, S, Symbol

from symdice._algebra.inequalities.linear import linear_form
from symdice._algebra.inequalities.regions import is_polynomial
from symdice._rules.dag import Node
from symdice._rules.values import Whole
from symdice._serialize.tags import loads
from symdice.errors import UnsupportedError

POSITION = Symbol("the position", integer=True)
"""The variable of every function of the position. No user's symbol is likely to have its name."""


def of_position(value: Any) -> Lambda:
    """The expression as a function, so that `POSITION` is no symbol of the rule.

    Read it by calling it, since SymPy's identity function has a variable of its own.
    """
    return Lambda(POSITION, value)


def is_linear_and_whole(value: Any) -> bool:
    form = linear_form(S(value)) if isinstance(value, int | Expr) else None
    return form is not None and form.integral


@loads("step law")
class StepLaw(Node):
    """The chances of a step up, of one down, and of going back to the fixed state.

    With the remaining chance the chain stays. The step is a valid roll where the functions in
    `nonnegative` and `positive` are so. All are rational functions of the position.
    """

    up: Lambda
    down: Lambda
    back: Lambda
    nonnegative: tuple[Lambda, ...]
    positive: tuple[Lambda, ...]

    def check(self) -> None:
        """A value that is put in may make a function infinite, where no step is taken."""
        for f in (self.up, self.down, self.back, *self.nonnegative, *self.positive):
            is_rational = all(map(is_polynomial, f(POSITION).as_numer_denom()))
            if not (is_rational or f(POSITION).has(S.NaN, S.ComplexInfinity)):
                raise UnsupportedError(
                    "the weights of a process of symbolic size must be rational functions"
                )

    def chances(self, position: Any = POSITION) -> tuple[Expr, Expr, Expr]:
        """Those of going up, down and back from this position."""
        return self.up(position), self.down(position), self.back(position)


class End(NamedTuple):
    """`until` holds at the `position`, and unless it `is_exact` beyond it too, on its `side`."""

    position: Expr
    side: int
    is_exact: bool

    def holds_at(self, position: Any) -> Basic:
        gap = self.side * (position - self.position)
        return Eq(gap, 0) if self.is_exact else gap >= 0


@loads("skip free")
class SkipFree(Node):
    """A chain that goes from `start` until it is at `goal`, or at `low` if that is given.

    `floor` is the lowest position from which it takes a step. There it follows `floor_law` if that
    is given, which only stays or goes up, and elsewhere `law`. `reset` is the fixed position that
    it may go back to, and is an end if `reset_ends`. `exact` has `End.is_exact` for the goal, and
    then for the low end. A chain that can step down has no `reset`, and has a `floor_law` or else
    its low end just under its floor.
    """

    sign: int
    start: Whole
    goal: Whole
    low: "Whole | None"
    exact: tuple[bool, bool]
    floor: Whole
    law: StepLaw
    floor_law: StepLaw | None
    reset: "Whole | None"
    reset_ends: bool

    def check(self) -> None:
        for position in (self.start, self.goal, self.low, self.floor, self.reset):
            if position is not None and not is_linear_and_whole(position):
                raise UnsupportedError(
                    "the ends of a process of symbolic size must be linear in integer symbols, "
                    f"and {self.sign * position} is not; put it into the formula instead"
                )

    @property
    def ends(self) -> list[End]:
        """The goal, and any low end."""
        low = [] if self.low is None else [End(S(self.low), -1, self.exact[1])]
        return [End(S(self.goal), 1, self.exact[0]), *low]

    @property
    def first(self) -> Expr:
        """The lowest position at which `law` applies."""
        return S(self.floor) + int(self.floor_law is not None)

    @property
    def steps_down(self) -> bool:
        return bool(self.law.down(POSITION) != 0)

    @property
    def bottom(self) -> Expr | None:
        """The position other than the goal in which a step can end the run, if there is one."""
        if self.reset_ends:
            return S(self.reset)
        return S(self.low) if self.steps_down and self.floor_law is None else None

    @property
    def size_symbols(self) -> set[Symbol]:
        """The symbols that its positions depend on, and not only its chances."""
        positions = self.start, self.goal, self.low, self.floor, self.reset
        return {symbol for x in positions if isinstance(x, Expr) for symbol in x.free_symbols}
