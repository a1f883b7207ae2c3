"""What a Python function does for all large values of one integer argument."""

import operator
from collections.abc import Callable
from typing import Any


class Line:
    """start + slope*t, for every t from `horizon[0]` on.

    A comparison answers as it would for all large t, and moves the shared horizon out to where
    that answer starts to hold. Whatever is not linear raises TypeError.
    """

    __slots__ = ("_horizon", "slope", "start")

    def __init__(self, start: int, slope: int, horizon: list[int]) -> None:
        self.start, self.slope, self._horizon = start, slope, horizon

    def _parts(self, other: object) -> tuple[int, int]:
        if isinstance(other, Line):
            return other.start, other.slope
        return operator.index(other), 0  # type: ignore[arg-type]

    def __add__(self, other: object) -> "Line":
        start, slope = self._parts(other)
        return Line(self.start + start, self.slope + slope, self._horizon)

    def __mul__(self, other: Any) -> "Line":
        return Line(
            self.start * operator.index(other), self.slope * operator.index(other), self._horizon
        )

    def __neg__(self) -> "Line":
        return self * -1

    def __sub__(self, other: object) -> "Line":
        return -(-self + other)

    def __rsub__(self, other: object) -> "Line":
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def __abs__(self) -> "Line":
        return self if self >= 0 else -self

    def _compare(self, other: Any, test: Callable[[Any, Any], bool]) -> bool:
        gap = self - other
        if gap.slope:
            self._horizon[0] = max(self._horizon[0], -gap.start // gap.slope + 1)
        return test(gap.slope or gap.start, 0)

    def __lt__(self, other: object) -> bool:
        return self._compare(other, operator.lt)

    def __le__(self, other: object) -> bool:
        return self._compare(other, operator.le)

    def __gt__(self, other: object) -> bool:
        return self._compare(other, operator.gt)

    def __ge__(self, other: object) -> bool:
        return self._compare(other, operator.ge)

    def __eq__(self, other: object) -> bool:
        return self._compare(other, operator.eq)

    def __ne__(self, other: object) -> bool:
        return self._compare(other, operator.ne)

    def __bool__(self) -> bool:
        return self != 0

    def __repr__(self) -> str:
        raise TypeError("a line has no digits")

    __hash__ = None  # type: ignore[assignment]
