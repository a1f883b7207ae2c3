"""What a benchmark is made of: pieces of work, and families that draw them from a seed."""

from collections.abc import Callable
from fractions import Fraction
from random import Random
from typing import NamedTuple


class Work(NamedTuple):
    """One question, as symdice is asked it and as an expert would ask each peer."""

    contenders: dict[str, Callable]
    """By the name of the module that each is given, symdice first. See `normal` for the answer."""
    label: str = ""
    tolerance: Fraction = Fraction(0)
    """How far a peer that cuts explosions short may be off."""


class Family(NamedTuple):
    """Work of one kind. `draw(random, size)` makes some, of a size from 0 to 1."""

    reach: float | None
    """The median ratio to reach, of the fastest peer's time to symdice's. None with no peer."""
    draw: Callable[[Random, float], Work]


class Commands(NamedTuple):
    """Command lines of one kind. `draw(random, size)` makes the arguments of one."""

    at_most: float | None
    """The CPU time allowed, in multiples of that of `python -c "import sympy"`."""
    draw: Callable[[Random, float], list[str]]


def drawn(name, family, seed, index, count):
    """The family's input number `index` of `count`. Sizes are stratified, so every run has all."""
    random = Random(f"{name} {seed} {index}")
    return family.draw(random, (index + random.random()) / count)


def scaled(size, small, large):
    """A whole number from `small` to `large`, on a logarithmic scale."""
    return round(small * (large / small) ** size)


def whole(roll):
    return roll.pmfs(int(roll.quantile(0)), int(roll.quantile(1)))


def exact(number):
    if hasattr(number, "numerator"):
        return Fraction(int(number.numerator), int(number.denominator))
    return Fraction(str(number))


def normal(answer):
    """An answer as a list of fractions, made outside the timed part, since peers need not reduce.

    A table of weights gives its chances in the order of its outcomes, and a polynomial its
    coefficients. A list of answers gives those of each in turn.
    """
    if isinstance(answer, list):
        return [number for part in answer for number in normal(part)]
    if hasattr(answer, "pmf_tuple") or hasattr(answer, "items"):
        pairs = sorted(answer.pmf_tuple() if hasattr(answer, "pmf_tuple") else answer.items())
        weights = [exact(weight) for _, weight in pairs if weight]
        total = sum(weights)
        return [weight / total for weight in weights]
    if getattr(answer, "free_symbols", None):
        return normal(answer.as_poly().all_coeffs())
    return [exact(answer)]
