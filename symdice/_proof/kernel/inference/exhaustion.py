"""The rule of inference for a statement about finitely many integers: try every one."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, reduce
from itertools import product, repeat
from typing import Any

from symdice._proof.effort import spend
from symdice._proof.kernel.inference.steps import Inference, Obligation
from symdice._proof.kernel.syntax import Node, Unsupported, apply, fresh
from symdice._proof.kernel.values import Exact, Pole, integer_value, value
from symdice._serialize.tags import stored


@stored("exhaustion")
@dataclass(frozen=True)
class Exhaustion(Inference):
    """A statement about one integer between two numbers holds if it does at each of them.

    The integer is `symbol`, which the step's range keeps between `low` and `high`. There both sides
    are worked out exactly. A coefficient has to be that of a Laurent polynomial with no variable
    but its own, which is multiplied out.
    """

    symbol: Any
    low: int
    high: int

    def holds(self, obligation: Obligation) -> bool:
        goal, k = obligation.goal, obligation.variable(self.symbol, "integer")
        place, low, high = obligation.integer(self.symbol), int(self.low), int(self.high)
        if not (goal.region.holds(place - low) and goal.region.holds(-place + high)):
            return False
        functionals = {
            functional for functional in goal.gap.walk() if functional.op == "coefficient"
        }
        placeholders = {functional: fresh("complex") for functional in functionals}
        gap, z = goal.gap.subs(placeholders), fresh("formal")
        coefficients_of = cache(
            lambda body: _multiplied_out(apply("coefficient", body, 0).at(z), z)
        )

        def sign(at: int) -> int:
            point: dict[Node, Exact] = {k: at}
            for functional, placeholder in placeholders.items():
                point[placeholder] = coefficients_of(functional.args[0]).get(
                    integer_value(functional.args[1], point), 0
                )
            return ((gap_value := value(gap, point)) > 0) - (gap_value < 0)

        with suppress(Pole):
            return all(sign(at) in goal.signs for at in range(low, high + 1))
        return False


def _multiplied_out(f: Node, z: Node) -> dict[int, Exact]:
    """The coefficients of a Laurent polynomial in z, which has no other variable."""
    if z not in f.variables:
        return {0: value(f, {})}
    coefficients = defaultdict[int, Exact](int)
    match f.op, f.args:
        case "variable", _:
            return {1: 1}
        case "pow", (base, e) if base == z:
            return {integer_value(e, {}): 1}
        case "pow", (base, e) if (times := integer_value(e, {})) > 0:
            return reduce(_product, repeat(_multiplied_out(base, z), times))
        case "mul", args:
            return reduce(_product, (_multiplied_out(arg, z) for arg in args))
        case "add", args:
            for power, c in (term for arg in args for term in _multiplied_out(arg, z).items()):
                coefficients[power] += c
            return coefficients
    raise Unsupported(f"the coefficients of {f}")


def _product(f: Mapping[int, Exact], g: Mapping[int, Exact]) -> dict[int, Exact]:
    spend(len(f) * len(g) * (3 + max(c.numerator.bit_length() for c in f.values()) // 50))
    coefficients = defaultdict[int, Exact](int)
    for (i, a), (j, b) in product(f.items(), g.items()):
        coefficients[i + j] += a * b
    return coefficients
