"""Many fractions over one denominator, so that they are added and compared with no gcd."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from symdice._algebra.domains import checked_product, guard_product
from symdice._algebra.markov.chains import WHAT


class Numerators(dict[int, Any]):
    """A numerator for each state, over a `denominator` that can grow. Those never set are 0.

    The dict itself holds those that were used since the denominator last grew. Any other is kept
    as it was, and is multiplied by the later factors only if it is read again.

    >>> thirds = Numerators(3)
    >>> thirds[0] += 2
    >>> thirds.grow(10)
    >>> thirds[0], thirds[1], thirds.denominator
    (20, 0, 30)
    """

    __slots__ = ("_factors", "_older", "_products", "_zero", "denominator")

    def __init__(self, denominator: Any) -> None:
        self.denominator, self._zero = denominator, denominator * 0
        self._factors: list[Any] = []
        self._older: dict[int, tuple[int, Any]] = {}
        """A numerator, after the number of factors that it has."""
        self._products: dict[int, tuple[int, Any]] = {}
        """For a number of factors: a greater one, and the product of the factors in between."""

    @property
    def count(self) -> int:
        """How many numerators are kept."""
        return len(self) + len(self._older)

    def grow(self, factor: Any) -> None:
        """Multiply the denominator and every numerator."""
        self.denominator = checked_product(self.denominator, factor, WHAT)
        age = len(self._factors)
        self._older.update([(state, (age, x)) for state, x in self.items()])
        self._factors.append(factor)
        self.clear()

    def __missing__(self, state: int) -> Any:
        if state not in self._older:
            return self._zero
        age, x = self._older.pop(state)
        x = self[state] = x * self._factor_since(age, x)
        return x

    def take(self, state: int, divisor: Any) -> Any:
        """Remove a numerator, and divide it. The divisor must go into the latest factor too."""
        if state in self:
            return _quotient(self.pop(state), divisor)
        if state not in self._older:
            return self._zero
        age, x = self._older.pop(state)
        return x * _quotient(self._factor_since(age, x), divisor)

    def split_off(self, groups: Iterable[Iterable[int]]) -> dict[int, int]:
        """Move the integers of these states to a plain table, in which any other state has 0."""
        states = set().union(*groups)
        kept = (self.keys() & states) | (self._older.keys() & states)
        return defaultdict(int, {state: self.take(state, 1) for state in kept})

    def take_all(self) -> dict[int, Any]:
        """Remove every numerator. The newest come first, so each factor is multiplied in once."""
        taken, reached, factor = dict(self), len(self._factors), 1
        for state, (age, x) in sorted(self._older.items(), key=lambda item: -item[1][0]):
            factor, reached = self._times_factors(factor, age, reached), age
            guard_product(x, factor, WHAT, len(taken))
            taken[state] = x * factor
        self.clear()
        self._older.clear()
        return taken

    def _factor_since(self, age: int, x: Any) -> Any:
        """What brings the numerator x up to date."""
        if age + 1 == (present := len(self._factors)):
            return self._factors[age]
        reached, factor = self._products.get(age, (age, 1))
        factor = self._times_factors(factor, reached, present)
        self._products[age] = present, factor
        guard_product(x, factor, WHAT)
        return factor

    def _times_factors(self, product: Any, start: int, stop: int) -> Any:
        for factor in self._factors[start:stop]:
            product = checked_product(product, factor, WHAT)
        return product


def _quotient(x: Any, divisor: Any) -> Any:
    """An exact quotient. SymPy's general division takes quadratic time, even by a single term."""
    if isinstance(divisor, int) or len(divisor) > 1:
        return x // divisor
    return x.quo_term(*divisor.items())
