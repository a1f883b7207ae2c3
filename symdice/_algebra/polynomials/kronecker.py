"""The product of two integer polynomials by Kronecker substitution.

Evaluated at a large enough power of 2, a polynomial is one integer whose digits in that base are
its coefficients. The digits of the product of two such integers are the coefficients of the
product, so one long multiplication does all the work. See von zur Gathen and Gerhard, Modern
Computer Algebra, section 8.4.
"""

from collections.abc import Mapping, Sequence
from math import prod

from symdice._algebra.batches import polled
from symdice._algebra.integers import WHAT, long_product


def product(a: Sequence[int], b: Sequence[int], slot: int) -> list[int]:
    """a*b, where each coefficient of a, b and a*b fits in `slot` bytes with its sign.

    >>> product([1, 2], [3, -4], 1)
    [3, 2, -8]
    """
    return _unpack(long_product(_pack(a, slot), _pack(b, slot)), slot, len(a) + len(b) - 1)


def product_of_powers(factors: Mapping[tuple[int, ...], int], slot: int, count: int) -> list[int]:
    """Its `count` coefficients, for a product that is short enough to take without a poll.

    >>> product_of_powers({(1, 1): 2, (1, -1): 1}, 1, 4)
    [1, 1, -1, -1]
    """
    return _unpack(prod([_pack(f, slot) ** e for f, e in factors.items()]), slot, count)


def _pack(a: Sequence[int], slot: int) -> int:
    """a(256**slot). Half of the base is added to each digit and then taken off, for the signs."""
    half = 1 << 8 * slot - 1
    data = b"".join([(c + half).to_bytes(slot, "little") for c in polled(a, WHAT)])
    return int.from_bytes(data, "little") - _halves(slot, len(a))


def _unpack(value: int, slot: int, count: int) -> list[int]:
    """The `count` coefficients of the polynomial that `_pack` turns into this value."""
    half = 1 << 8 * slot - 1
    data = (value + _halves(slot, count)).to_bytes(slot * count, "little")
    starts = polled(range(0, len(data), slot), WHAT)
    return [int.from_bytes(data[i : i + slot], "little") - half for i in starts]


def _halves(slot: int, count: int) -> int:
    """The number with `count` digits in base 256**slot, each of which is half of the base."""
    return int.from_bytes((bytes(slot - 1) + b"\x80") * count, "little")
