"""Legend of the Five Rings: roll and keep."""

from typing import Any

from symdice import Distribution, d

__all__ = ["roll_and_keep"]


def roll_and_keep(roll: Any, keep: Any) -> Distribution:
    """The highest `keep` of `roll` d10, whose tens compound. The ten-dice rule is not applied.

    >>> roll_and_keep(3, 2).mean()
    15290/999
    """
    return (roll @ d(10).compound()).keep_highest(keep)
