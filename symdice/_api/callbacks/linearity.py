"""Four things that the paths through a function show (see `concolic`).

Each raises `NotLinear` if a path cannot be followed, or if calls on real integers contradict it.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

from symdice._algebra.intervals import EVERYTHING, Interval
from symdice._api.callbacks.concolic import (
    AffineForm,
    Answers,
    Intervals,
    LinearForm,
    NotLinear,
    Test,
    all_large_values,
    first_path,
    partly_unknown,
    paths,
)
from symdice._limits.deadline import OutOfTime, poll
from symdice._rules.syntax.recorded import LinearBound, dot, is_within, point_on_ray
from symdice._serialize.tags import stored

SPOT_CHECKS = (*range(6), 10, 31, 100, 1001)
"""The values of an unknown at which a conclusion is compared with a real call."""
_WHAT = "following a function of counts"
_MOST_LEAVES = 150
_LONGEST_PATH = 1000


def linear_tail(
    function: Callable[..., Any], start: Sequence[int], direction: Sequence[int]
) -> tuple[int, int]:
    """A t >= 0 from which the function is linear at start + t*direction, and its slope there.

    An affine form in t has one sign for all large t. So a run that ends has taken the path of every
    t past the last root that it met. If the slope is 0, the value may be of any type.

    >>> linear_tail(lambda a, b: max(a - b, 3), (0, 2), (1, 0))
    (5, 1)
    """
    path = first_path(function, list(zip(start, direction, strict=True)), all_large_values())
    if not path.followed:
        raise NotLinear
    (slope,), (horizon, _) = path.slopes, path.condition.intervals.get((1,), (0, None))
    assert horizon is not None
    for t in (horizon + further for further in SPOT_CHECKS):
        expected = path.value + t * slope if slope else path.value
        if function(*point_on_ray(tuple(start), tuple(direction), t)) != expected:
            raise NotLinear
    return horizon, slope


def affine_coefficients(function: Callable[..., Any], arity: int) -> tuple[Any, LinearForm]:
    """The constant and the slopes of a function that is one affine form on all integers.

    >>> affine_coefficients(lambda a, b: 2 * (a - b) + 1, 2)
    (1, (2, -2))
    """
    path = first_path(function, partly_unknown([None] * arity), Intervals(lambda _: EVERYTHING))
    if not path.followed or path.condition.intervals:
        raise NotLinear
    _require_agreement(function, lambda *x: path.value + dot(path.slopes, x), _grid(arity, 100))
    return path.value, path.slopes


@stored("decision")
class Decision(NamedTuple):
    """A condition as a tree. It goes on to `holds` if `test(form, 0)`, and else to `fails`."""

    form: AffineForm
    test: Test
    holds: "Decision | bool"
    fails: "Decision | bool"

    def __call__(self, *arguments: Any) -> bool:
        value = self.form[0] + sum(c * x for c, x in zip(self.form[1:], arguments, strict=True))
        branch = self.holds if self.test(value, 0) else self.fails
        return branch if isinstance(branch, bool) else branch(*arguments)


_Leaf = tuple[list[tuple[tuple[AffineForm, Test], bool]], bool]
"""The comparisons of a path in order, each with its answer, and the truth value at its end."""


def decision_tree(condition: Callable[..., Any], arity: int) -> Decision:
    """A condition on all integers, as the tree of its paths.

    >>> tree = decision_tree(lambda a, b: a > 2 or a == b, 2)
    >>> tree(1, 1), tree(1, 2), tree(10**9, 2)
    (True, False, True)
    """

    def holds(*arguments: Any) -> bool:
        return bool(condition(*arguments))

    leaves: list[_Leaf] = []
    for path in paths(holds, partly_unknown([None] * arity), Answers()):
        if not path.followed or len(leaves) == _MOST_LEAVES:
            raise NotLinear
        leaves.append(([*path.condition.answers.items()], path.value))
    # The root tests 0 == 0, so that a constant condition is a `Decision` too.
    tree = Decision((0,) * (arity + 1), operator.eq, _subtree(leaves, 0), False)
    _require_agreement(holds, tree.__call__, _grid(arity, 10_000))
    return tree


def _subtree(leaves: Sequence[_Leaf], depth: int) -> Decision | bool:
    """The tree of the paths that share their first `depth` answers."""
    if len(leaves) == 1:
        return leaves[0][1]
    (form, test), _ = leaves[0][0][depth]
    holding = [leaf for leaf in leaves if leaf[0][depth][1]]
    failing = [leaf for leaf in leaves if not leaf[0][depth][1]]
    return Decision(form, test, _subtree(holding, depth + 1), _subtree(failing, depth + 1))


def regions_by_answer(
    condition: Callable[..., bool],
    span: Callable[[LinearForm], Interval],
    points: Sequence[tuple[int, ...]],
    most: int,
) -> dict[bool, list[list[LinearBound]]]:
    """The regions where a condition holds and those where it fails, if there are not too many.

    Each point at which every form is within its `span` lies in just one. The `points` are some of
    those, for spot checks.

    >>> regions_by_answer(lambda a, b: a > 2 and b <= a, lambda _: EVERYTHING, [(3, 1)], 10)[True]
    [[((1, 0), 3, None), ((1, -1), 0, None)]]
    """
    regions: dict[bool, list[list[LinearBound]]] = {True: [], False: []}
    unknowns, start = partly_unknown([None] * len(points[0])), Intervals(span, _LONGEST_PATH)
    for number, path in enumerate(paths(condition, unknowns, start)):
        if not path.followed or number == most:
            raise NotLinear
        regions[path.value].append([(x, *ends) for x, ends in path.condition.intervals.items()])

    def model(*point: int) -> bool:
        return any(all(is_within(point, bound) for bound in region) for region in regions[True])

    _require_agreement(condition, model, iter(points))
    return regions


def _grid(arity: int, most: int) -> Iterator[tuple[int, ...]]:
    return islice(product(SPOT_CHECKS, repeat=arity), most)


def _require_agreement(
    function: Callable[..., Any], model: Callable[..., Any], points: Iterator[tuple[int, ...]]
) -> None:
    """An error counts as disagreement, since these points may be ones that never come up."""
    for point in points:
        poll(_WHAT)
        try:
            agrees = bool(function(*point) == model(*point))
        except OutOfTime:
            raise
        except Exception:
            agrees = False
        if not agrees:
            raise NotLinear
