"""The linear equations of a component of a Markov chain, and the choice of how to solve them."""

from collections.abc import Hashable, Sequence
from operator import mul
from typing import Any, TypeAlias

from symdice._algebra.batches import polled
from symdice._algebra.markov.chains import Transition
from symdice._algebra.markov.elimination import WHAT, Elimination, Rows, is_quicker_than
from symdice._algebra.markov.tearing import Tearing

MOST_UNKNOWNS_TO_SHARE = 30
_MOST_UNKNOWNS_TO_INVERT = 4
_QUICK_STEPS_PER_ENTRY = 100
"""Finding the order of an elimination, or states to merge, takes about this long."""


class Adjugate:
    """A small matrix as its inverse, which suits many right-hand sides.

    >>> Adjugate([{0: 6, 1: -1}, {0: -5, 1: 6}]).solve([6, 6])
    [42, 66]
    """

    def __init__(self, rows: Rows) -> None:
        system, places = Elimination(rows), range(len(rows))
        self.determinant = system.determinant
        columns = [system.solve([int(i == j) for i in places]) for j in places]
        self.rows = list(zip(*columns, strict=True))

    def solve(self, right: Sequence[int]) -> list[int]:
        """The solution for this right-hand side, times the determinant."""
        return [sum(map(mul, row, right)) for row in self.rows]


LinearSystem: TypeAlias = Adjugate | Elimination | Tearing


def linear_system(rows: Rows) -> LinearSystem:
    """The matrix, ready to be solved in the way that should be quickest.

    One that is singular is refused, at the latest when its determinant is asked for.
    """
    if not isinstance(rows[0][0], int):
        return Elimination(rows)
    if len(rows) <= _MOST_UNKNOWNS_TO_INVERT:
        return Adjugate(rows)
    torn = Tearing(rows)
    return Elimination(rows) if not is_quick(torn) and is_quicker_than(rows, torn.steps) else torn


def is_quick(system: LinearSystem) -> bool:
    """Whether it takes no longer to solve than it would to look for a better way."""
    if isinstance(system, Tearing):
        return system.steps <= _QUICK_STEPS_PER_ENTRY * system.entries
    return isinstance(system, Adjugate)


def equations(states: Sequence[int], steps: Sequence[Transition], *, transposed: bool) -> Rows:
    """The matrix with the total of each state's step on its diagonal, less the weights among them.

    As it is, it gives what is to come from each state. Transposed, it gives the visits to each.

    >>> steps = [Transition((8, 9), (1, 5), 6), Transition((7,), (1,), 1)]
    >>> equations([7, 8], steps, transposed=False)
    [{0: 6, 1: -1}, {1: 1, 0: -1}]
    """
    places = {state: i for i, state in enumerate(states)}
    rows: list[dict[int, Any]] = [{i: step.total} for i, step in enumerate(steps)]
    for i, (targets, weights, _) in enumerate(polled(steps, WHAT, 64 * len(steps[0].targets))):
        for j, weight in zip(map(places.get, targets), weights):  # noqa: B905
            if j is None:
                continue
            if j == i:
                rows[i][i] -= weight
            elif transposed:
                rows[j][i] = -weight
            else:
                rows[i][j] = -weight
    return rows


def shape(states: Sequence[int], steps: Sequence[Transition]) -> Hashable:
    """What decides the `equations`. Many small components of a chain have the same."""
    place = {state: i for i, state in enumerate(states)}.get
    return tuple(
        [(tuple(map(place, targets)), weights, total) for targets, weights, total in steps]
    )
