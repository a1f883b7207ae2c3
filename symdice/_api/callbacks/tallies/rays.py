"""A function of counts that are bounded, or that grow in just one direction, as a table of rays.

Where every explosion adds the same vector, the counts that can come up lie on finitely many
parallel rays. Along each, the function is listed up to where it becomes linear, and its slope
gives the rest. Bounded counts are rays of a single value, in the direction 0.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from symdice._api.callbacks.calling import CallingOn, note_argument
from symdice._api.callbacks.concolic import NotLinear
from symdice._api.callbacks.linearity import SPOT_CHECKS, linear_tail
from symdice._api.callbacks.tallies.arguments import CALLS_PER_POLL, Function
from symdice._api.callbacks.tallies.pieces import not_followed
from symdice._limits.deadline import refuse_if_hopeless, tracked
from symdice._limits.sizes import require
from symdice._numeric.evaluate import joint_counts
from symdice._numeric.joint.tallies import JointCounts
from symdice._rules.core.lower import lower_counts as lowered_counts
from symdice._rules.outcomes import bytes_of
from symdice._rules.syntax.nodes import CountedFaces, Rule
from symdice._rules.syntax.recorded import Counts, CountTable, Values, base_point, dot, point_on_ray

Ray = tuple[Counts, Values, int]
"""The first counts, the values from there on, and the slope after the last value."""
_WHAT = "reading the counts"


def joint_law(pool: Rule, kinds: Sequence[CountedFaces]) -> JointCounts:
    """The joint distribution of the counts of these kinds of faces."""
    return joint_counts(lowered_counts(pool, tuple(kinds)), len(kinds))


def line_starts(pool: Rule, kinds: Sequence[CountedFaces]) -> tuple[list[Counts], Counts]:
    """The first counts that can come up on each ray, and the direction of the rays."""
    joint = joint_law(pool, kinds)
    (direction,) = joint.directions() or [(0,) * len(kinds)]
    return _ray_starts(joint, direction), direction


def _ray_starts(joint: JointCounts, direction: Counts) -> list[Counts]:
    by_line: dict[Counts, Counts] = {}
    in_order = sorted(joint.starts(), key=lambda start: (dot(direction, start), start))
    for start in tracked(in_order, _WHAT):
        by_line.setdefault(base_point(start, direction)[0], start)
    return list(by_line.values())


def trimmed_ray(start: Counts, listed: Sequence[Any], slope: int) -> Ray:
    """A ray, without the last values where they only continue a line.

    >>> trimmed_ray((0,), [5, 1, 2, 3], 1)
    ((0,), (5, 1), 1)
    """
    *early, last = listed
    while early and early[-1] == (last - slope if slope else last):
        last = early.pop()
    return start, (*early, last), slope


def ray_table(
    joint: JointCounts, function: Function, convert: Function, allowed: CountTable | None
) -> CountTable:
    """The function at all the counts that can come up, with `convert` applied to its results.

    Where the table `allowed` has None, the function is not called, and this table has None too.
    """
    # A condition may date from before the symbols had values, when the pool could still explode.
    (direction,) = [allowed.direction] if allowed else joint.directions() or [()]
    value_at = _Evaluator(function, convert).value_at
    if not any(direction):
        starts = sorted(joint.starts())
        points = [
            (start, (None if allowed and allowed(start) is None else value_at(start),), 0)
            for first in tracked(range(0, len(starts), CALLS_PER_POLL), _WHAT)
            for start in starts[first : first + CALLS_PER_POLL]
        ]
        return CountTable(frozenset(points), (0,) * len(points[0][0]))

    def listed(start: Counts, gate: Values, length: int) -> Iterator[Any]:
        refuse_if_hopeless(20 * length, _WHAT)
        for t in tracked(range(length), _WHAT):
            is_ruled_out = gate[min(t, len(gate) - 1)] is None
            yield None if is_ruled_out else value_at(point_on_ray(start, direction, t))

    rays = []
    for start in tracked(_ray_starts(joint, direction), _WHAT):
        gate, horizon, slope = allowed.ray(start)[0] if allowed else (0,), 0, 0
        if gate[-1] is not None:  # the conditions hold from the gate's last value on
            horizon, slope = _tail(
                function, point_on_ray(start, direction, len(gate) - 1), direction
            )
        rays.append(trimmed_ray(start, [*listed(start, gate, len(gate) + horizon)], slope))
    table = CountTable(frozenset(rays), direction)
    if table.non_integer is not None and any(slope for _, _, slope in rays):
        raise not_followed()
    return table


class _Evaluator:
    """Calls the function on real counts, and bounds the memory of the names and tuples it gives."""

    def __init__(self, function: Function, convert: Function) -> None:
        self._function, self._convert = function, convert
        self._distinct: dict[Any, Any] = {}
        self._bytes = 0

    def value_at(self, counts: Counts) -> Any:
        try:
            result = self._function(*counts)
        except Exception as error:
            note_argument(error, counts)
            raise
        if (value := self._convert(result)) is None or type(value) is int:
            return value
        if value not in self._distinct:
            self._bytes += bytes_of(value)
            require("memory", self._bytes >> 20, _WHAT)
        return self._distinct.setdefault(value, value)


def _tail(function: Function, start: Counts, direction: Counts) -> tuple[int, int]:
    """The `linear_tail`. An error that real counts meet too is raised as the function's own."""
    with CallingOn(start):
        function(*start)
    try:
        return linear_tail(function, start, direction)
    except NotLinear:
        pass
    for steps in SPOT_CHECKS:
        with CallingOn(counts := point_on_ray(start, direction, steps)):
            function(*counts)
    raise not_followed()
