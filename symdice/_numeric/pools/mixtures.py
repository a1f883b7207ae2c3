"""Constructs made from weights, for the algorithms that give a pool in other constructs."""

from collections.abc import Mapping, Sequence
from typing import Any

from symdice._algebra.measure import weight_expression
from symdice._rules import values
from symdice._rules.building import face_tables
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core


def draw(weights: Mapping[Any, Any]) -> core.Draw:
    """One of these outcomes. The weights are integers or polynomials."""
    written = (w if type(w) is int else weight_expression(w) for w in weights.values())
    numbers = (values.number(weight, "a weight") for weight in written)
    return core.Draw(face_tables.weights(zip(weights, numbers, strict=True)))


def mixture(branches: Sequence[tuple[Core, Any]]) -> Core:
    """One of these constructs, chosen by weight."""
    if len(branches) == 1:
        return branches[0][0]
    pick = draw({i: weight for i, (_, weight) in enumerate(branches)})
    return core.Bind(pick, tuple(enumerate(branch for branch, _ in branches)))
