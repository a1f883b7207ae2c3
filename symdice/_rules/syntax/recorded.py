"""Users' functions, recorded as tables so that rolls hash and pickle.

A table lists every argument that can come up. So the simulator, if it meets one that is not listed,
has caught a fault in the engine.
"""

import operator
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

from symdice._rules.dag import Node
from symdice._rules.outcomes import Outcome, non_integer, sort_key
from symdice._rules.values import shown
from symdice._serialize.tags import loads
from symdice.errors import ProofError


def _unlisted(argument: object) -> ProofError:
    return ProofError(
        f"{argument} came up, and the roll's table of what can come up does not list it; "
        "this is a fault in symdice"
    )


Hand: TypeAlias = tuple[Any, ...]
"""What the members of a pool show, in rising order."""


@loads("hand test")
class OutcomeTest(Node):
    """A user's test of a hand or any other outcome, as a table of all that can come up."""

    passed: frozenset[Any]
    failed: frozenset[Any]

    def __call__(self, hand: Any) -> bool:
        if hand not in self.passed and hand not in self.failed:
            raise _unlisted(f"the outcome {shown(hand)}")
        return hand in self.passed


Counts: TypeAlias = tuple[int, ...]
Values: TypeAlias = tuple[Any, ...]
"""Outcomes, with None where a condition rules the counts out."""


def dot(form: Counts, counts: Counts) -> int:
    return sum(map(operator.mul, form, counts))


def _example_among(values: Iterable[Any]) -> "Outcome | None":
    return non_integer(sorted((x for x in set(values) if x is not None), key=sort_key))


def point_on_ray(counts: Counts, direction: Counts, steps: int) -> Counts:
    """counts + steps * direction."""
    return tuple([c + steps * d for c, d in zip(counts, direction, strict=True)])


def base_point(counts: Counts, direction: Counts) -> tuple[Counts, int]:
    """One fixed point on the line through these counts, and the steps from it to them."""
    if not any(direction):
        return counts, 0
    steps = min(c // d for c, d in zip(counts, direction, strict=True) if d)
    return point_on_ray(counts, direction, -steps), steps


@loads("count table")
class CountTable(Node):
    """A user's function of some counts, as a table of all that can come up.

    A value of None means that a condition rules those counts out. Explosions can add `direction`
    to the counts any number of times, so the table holds a ray (start, values, slope) for each
    line in that direction. It lists the values from the counts `start` on, step by step, and
    after the last of them each step adds `slope`.
    """

    rays: frozenset[tuple[Counts, Values, int]]
    direction: Counts

    def find_non_integer(self) -> Any:
        return _example_among([value for _, values, _ in self.rays for value in values])

    @property
    def width(self) -> int:
        """The number of counts."""
        return len(self.direction)

    @property
    def rules_out(self) -> bool:
        return any(None in values for _, values, _ in self.rays)

    @cached_property
    def _first_values(self) -> dict[Counts, Any]:
        return {start: values[0] for start, values, _ in self.rays}

    @cached_property
    def _by_foot(self) -> dict[Counts, tuple[int, Values, int]]:
        feet = (
            (base_point(start, self.direction), values, slope) for start, values, slope in self.rays
        )
        return {base: (steps, values, slope) for (base, steps), values, slope in feet}

    def ray(self, counts: Counts) -> tuple[Values, int]:
        """The values from these counts on, and the slope after the last."""
        base, steps = base_point(counts, self.direction)
        if base not in self._by_foot or steps < self._by_foot[base][0]:
            raise _unlisted(f"the tally {counts}")
        first, values, slope = self._by_foot[base]
        if (beyond := steps - first - len(values) + 1) <= 0:
            return values[steps - first :], slope
        return (values[-1] + beyond * slope if slope else values[-1],), slope

    def __call__(self, counts: Counts) -> Any:
        if counts in self._first_values:
            return self._first_values[counts]
        return self.ray(counts)[0][0]


LinearBound: TypeAlias = tuple[Counts, int | None, int | None]
"""(form, low, high): that low <= dot(form, counts) <= high, where None leaves a side open."""
Piece: TypeAlias = tuple[tuple[LinearBound, ...], Any, Counts]
"""(bounds, value, slopes): within all the bounds, the outcome is value + dot(slopes, counts)."""


def is_within(counts: Counts, bound: LinearBound) -> bool:
    form, low, high = bound
    value = dot(form, counts)
    return (low is None or low <= value) and (high is None or value <= high)


@loads("count pieces")
class CountPieces(Node):
    """A user's function of counts that grow in several directions, as its linear pieces.

    The pieces do not overlap, and cover all the counts that can come up. Where the slopes are all
    0, the value may be any outcome, or None if a condition rules those counts out.
    """

    pieces: frozenset[Piece]

    def find_non_integer(self) -> Any:
        return _example_among(value for _, value, _ in self.pieces)

    @property
    def width(self) -> int:
        """The number of counts."""
        return len(next(iter(self.pieces))[2])

    @property
    def rules_out(self) -> bool:
        return any(value is None for _, value, _ in self.pieces)

    def __call__(self, counts: Counts) -> Any:
        for bounds, value, slopes in self.pieces:
            if all(is_within(counts, bound) for bound in bounds):
                return value + dot(slopes, counts) if any(slopes) else value
        raise _unlisted(f"the tally {counts}")


CountFunction: TypeAlias = CountTable | CountPieces


@loads("step table")
class StepTable(Node):
    """A user's step of a fold, as a table of each (state, face, counts) that can come up.

    `faces` are in the order of the walk, and `end` is the `non_integer` of the last states.
    """

    start: Outcome
    faces: tuple[Outcome, ...]
    moves: frozenset[tuple[tuple[Outcome, Outcome, Counts], Outcome]]
    end: "Outcome | None"

    @cached_property
    def _table(self) -> dict[tuple[Outcome, Outcome, Counts], Outcome]:
        return dict(self.moves)

    def __call__(self, state: Outcome, face: Outcome, counts: Counts) -> Outcome:
        if (following := self._table.get((state, face, counts))) is None:
            raise _unlisted(f"the step {shown((state, face, *counts))}")
        return following
