"""The functions of one outcome that a construct can apply. Each is data, open to inspection."""

from typing import Any, TypeAlias

from symdice._rules.dag import Node
from symdice._rules.syntax.cells import CellTest
from symdice._rules.syntax.nodes import (
    Clamp,
    CountedFaces,
    Match,
    Pattern,
    RankWeights,
    Scores,
    adds,
    worth_of,
)
from symdice._rules.syntax.recorded import CountFunction, Counts, Hand, OutcomeTest, StepTable


class Affine(Node):
    """x -> scale * x + offset."""

    scale: int
    offset: int = 0

    def __call__(self, value: Any) -> Any:
        # The identity does no arithmetic, so that it passes names and tuples through.
        return value if (self.scale, self.offset) == (1, 0) else self.scale * value + self.offset


class Magnitude(Node):
    """x -> |x|."""

    def __call__(self, value: int) -> int:
        return abs(value)


class HandTotal(Node):
    """The sum of a tuple of dice."""

    def __call__(self, hand: Hand) -> int:
        return sum(hand)


class Indicators(Node):
    """What a face adds to each count. Summed over dice, that is a tally."""

    kinds: tuple[CountedFaces, ...]

    def __call__(self, face: Any) -> Counts:
        return tuple([adds(kind, face) for kind in self.kinds])

    @property
    def span(self) -> tuple[int, int]:
        lows, highs = zip(*(worth_of(kind).span for kind in self.kinds), strict=True)
        return min(lows), max(highs)


class Summed(Node):
    """Reads a pool as the sum of what its dice are worth, which is `zero` for no dice."""

    worth: "Affine | Stepwise"
    zero: int | Counts = 0


class Listing(Node):
    """Reads a pool as what its dice show, in rising order."""


IDENTITY, NEGATION, ZERO, ONE_LESS = Affine(1), Affine(-1), Affine(0), Affine(1, -1)

Stepwise: TypeAlias = Match | Scores | Indicators
"""Constant on each side of its `span`, so that it makes any roll a finite one."""

Function: TypeAlias = Affine | Magnitude | Clamp | HandTotal | CountFunction | Stepwise
Test: TypeAlias = Match | OutcomeTest | CellTest
Readout: TypeAlias = Summed | Listing | Pattern | RankWeights | StepTable
"""What is read from the dice of a pool."""
