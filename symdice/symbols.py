"""The symbols that formulas are written in.

`n` (dice) and `k` (an outcome) are integers >= 0, `p` is a chance strictly between 0 and 1,
and `z` is the variable of generating functions.
"""

from typing import Any

from sympy import Symbol

__all__ = ["Probability", "k", "n", "p", "z"]


class Probability(Symbol):
    """A symbol that lies strictly between 0 and 1, which SymPy's assumptions cannot say.

    >>> Probability("p") == Symbol("p", positive=True)
    False
    """

    __slots__ = ()

    def __new__(cls, name: str, **_: Any) -> "Probability":
        return super().__new__(cls, name, positive=True)


n = Symbol("n", integer=True, nonnegative=True)
k = Symbol("k", integer=True, nonnegative=True)
p = Probability("p")
z = Symbol("z")
