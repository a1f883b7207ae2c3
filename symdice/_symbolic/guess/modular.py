"""Arithmetic modulo one prime, in which most ansätze are ruled out before any exact work.

A relation that holds exactly holds here too, unless it divides by the prime. Each symbol has a
fixed, arbitrary residue, so a relation with symbols is found as quickly as one without.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import prod
from zlib import crc32

from sympy import Expr

from symdice._limits.deadline import poll

WHAT = "guessing a formula"
PRIME = 2**30 - 35
"""The largest prime that is one digit of a Python integer."""
_BITS = 90
"""Of an entry of a packed row: room for a sum of 2**30 products of two residues."""
_ENTRY = 2**_BITS - 1
_LARGEST_PART = 2000
"""Of a fraction that is recognised. About one residue in 200 is such a fraction by chance."""


def residue(value: Expr | None) -> int | None:
    """The residue of a rational function, or None if there is no value or it divides by 0.

    >>> from sympy import S
    >>> residue(S.Half) * 2 % PRIME
    1
    """
    try:
        return None if value is None else _residue(value)
    except ValueError:
        return None


def _residue(value: Expr) -> int:
    if value.is_Rational:
        return int(value.p) * pow(int(value.q), -1, PRIME) % PRIME
    if value.is_Add or value.is_Mul:
        return (sum if value.is_Add else prod)(map(_residue, value.args)) % PRIME
    if value.is_Pow and value.exp.is_Integer:
        return pow(_residue(value.base), int(value.exp), PRIME)
    return pow(crc32(str(value).encode()), 3, PRIME)


def small_fraction(image: int) -> Fraction | None:
    """The fraction of small integers with this residue, by the extended Euclidean algorithm.

    >>> small_fraction(5 * pow(6, -1, PRIME))
    Fraction(5, 6)
    """
    (earlier, top), (earlier_bottom, bottom) = (PRIME, image % PRIME), (0, 1)
    while top > _LARGEST_PART:
        quotient = earlier // top
        earlier, top = top, earlier - quotient * top
        earlier_bottom, bottom = bottom, earlier_bottom - quotient * bottom
    return Fraction(top, bottom) if abs(bottom) <= _LARGEST_PART else None


class Echelon:
    """Gaussian elimination, one row at a time.

    A row is packed into one integer, first entry lowest, so that a row operation is one product.

    >>> rows = Echelon(3)
    >>> rows.add([1, 0, 2]), rows.add([2, 0, 4]), rows.add([0, 1, 0])
    (True, False, True)
    >>> rows.first_null_vector() == [PRIME - 2, 0, 1]
    True
    """

    def __init__(self, width: int) -> None:
        self.width, self.pivot_product = width, 1
        self.rows: dict[int, int] = {}
        """For each pivot's column, its row from there on, scaled so that it starts with 1."""

    def add(self, row: Sequence[int]) -> bool:
        """Take the row in if it is independent of the earlier ones, and say whether it is."""
        poll(WHAT)
        rest = _packed(row, 1)
        for column in range(self.width):
            if lead := (rest & _ENTRY) % PRIME:
                if (pivot_row := self.rows.get(column)) is None:
                    entries = _unpacked(rest, self.width - column)
                    self.rows[column] = _packed(entries, pow(lead, -1, PRIME))
                    self.pivot_product = self.pivot_product * lead % PRIME
                    return True
                rest += (PRIME - lead) * pivot_row
            rest >>= _BITS
        return False

    def first_null_vector(self) -> list[int]:
        """The shortest vector that every row annuls. It ends with 1, at the first free column."""
        vector = [1]
        for column in reversed(range(min({*range(self.width)} - self.rows.keys()))):
            later = zip(_unpacked(self.rows[column] >> _BITS, len(vector)), vector, strict=True)
            vector.insert(0, -sum(x * y for x, y in later) % PRIME)
        return vector


def _packed(row: Sequence[int], factor: int) -> int:
    packed = 0
    for x in reversed(row):
        packed = packed << _BITS | x * factor % PRIME
    return packed


def _unpacked(packed: int, count: int) -> list[int]:
    return [packed >> shift & _ENTRY for shift in range(0, count * _BITS, _BITS)]


def determinant(matrix: Sequence[Sequence[int]]) -> int:
    """The product of the pivots, with the sign of the order in which their columns came.

    >>> determinant([[0, 2], [3, 1]]) - PRIME
    -6
    """
    echelon = Echelon(len(matrix))
    if not all(map(echelon.add, matrix)):
        return 0
    columns = list(echelon.rows)
    inversions = sum(a > b for i, a in enumerate(columns) for b in columns[i:])
    return (-1) ** (inversions % 2) * echelon.pivot_product % PRIME
