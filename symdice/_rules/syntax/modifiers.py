"""The modifiers of other tools, which act on the dice on the table in the order written.

The table is a list. A new die goes on its end, and misses every step before the one that threw it.
A die has a face, which steps pick by, and a `Credit`, which is what it adds to the total.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from symdice._rules.dag import Node
from symdice._rules.values import Whole, at_least
from symdice._serialize.tags import loads

Span: TypeAlias = "tuple[Whole | None, Whole | None]"
"""An `Interval` of faces, as the plain pair that a node can hold."""


@loads("pick")
class Pick(Node):
    """The dice whose face is in one of the spans, along with so many of the highest and lowest."""

    spans: tuple[Span, ...] = ()
    highest: Whole = 0
    lowest: Whole = 0

    def check(self) -> None:
        for amount in (self.highest, self.lowest):
            at_least(amount, 0, "the number of dice to pick")

    @property
    def by_rank(self) -> bool:
        return (self.highest, self.lowest) != (0, 0)

    def has(self, face: int) -> bool:
        return any(
            (low is None or face >= low) and (high is None or face <= high)
            for low, high in self.spans
        )


@loads("rethrow")
class Rethrow(Node):
    """Throw a new die for each one picked, in its stead or, if `extra`, as well.

    If it `repeats`, new dice are picked in their turn. Only the first `cap` picks count. An extra
    die shows `less` than was thrown. If it `overruns`, and the last die of the list has been
    dropped, it reads on into the new dice: a reroll checks the first, and an explosion them all.
    """

    pick: Pick
    extra: bool
    repeats: bool
    cap: int | None = None
    overruns: bool = False
    less: int = 0


@loads("select")
class Select(Node):
    """Keep or drop the dice picked. Among equal faces, the earlier die is the one to go.

    With `unless_all`, a drop that would take every die takes none.
    """

    pick: Pick
    keep: bool
    unless_all: bool = False


@loads("bound")
class FaceBound(Node):
    """Turn each die whose face is below `edge`, or above it if `upper`, to that face."""

    edge: int
    upper: bool

    def __call__(self, face: int) -> int:
        return min(face, self.edge) if self.upper else max(face, self.edge)


class Credit(NamedTuple):
    """What a die adds to the total, and how it has been judged so far."""

    worth: int
    success: bool | None = None
    failure: bool = False


@loads("mark")
class Mark(Node):
    """Change what each die is worth by its face, which stays as it is.

    A "set" gives the picked dice the worth `amount`, and an "add" adds that to them. A count of
    "successes", "failures" or "parity" (faces that leave `amount` on halving) makes each die worth
    1 or 0. A "deduct" makes each failure worth -1, and a "subtract" minus its face; the dice picked
    become failures first, or with no pick those that were judged and did not succeed.
    """

    kind: Literal["set", "add", "successes", "failures", "parity", "deduct", "subtract"]
    pick: Pick | None
    amount: int = 0

    def __call__(self, face: int, credit: Credit) -> Credit:
        worth, success, failure = credit
        picked = self.pick.has(face) if self.pick else success is False
        match self.kind:
            case "set" | "add":
                changed = self.amount + (worth if self.kind == "add" else 0)
                return Credit(changed if picked else worth, success, failure)
            case "successes":
                return Credit(int(picked), picked, failure and not picked)
            case "failures":
                return Credit(int(picked), None if picked else success, picked)
            case "parity":
                return Credit(int(face % 2 == self.amount), face % 2 == self.amount, failure)
        if picked or failure:
            return Credit(-1 if self.kind == "deduct" else -face, None if picked else success, True)
        return credit


ModifierStep: TypeAlias = Rethrow | Select | FaceBound | Mark


def act_on_each_die_alone(steps: Sequence[ModifierStep]) -> bool:
    """Whether what becomes of one die never depends on the others."""
    return not any(
        (isinstance(step, Rethrow | Select) and step.pick.by_rank)
        or (isinstance(step, Rethrow) and (step.cap is not None or step.overruns))
        for step in steps
    )
