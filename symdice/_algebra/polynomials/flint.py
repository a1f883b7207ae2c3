"""All calls into python-flint. Python's integers go in and come out.

The library is imported on first use, unless SymPy has done so already. Some platforms have no
build of it, so every caller also has a way of its own, which gives the same answer. FLINT cannot
poll, so a call that would take too long is refused beforehand.
"""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from itertools import count
from typing import Any

from symdice._algebra.batches import polled
from symdice._algebra.integers import WHAT
from symdice._limits.deadline import poll, refuse_if_hopeless, refuse_if_too_long
from symdice._limits.sizes import limit

DENSE_TERMS = 16
"""With more terms than this, FLINT's product is quicker than one pass in Python for each term."""
_PRIME_BITS = 62
_CALL_STEPS = 300
_WORKING_COPIES = 4
"""A product is left to FLINT only if the limit 'memory' holds it this many times."""


@cache
def _library() -> Any:
    try:
        return import_module("flint")
    except ImportError:
        return None


def is_available() -> bool:
    return _library() is not None


def can_multiply(size: int, bits: int) -> bool:
    """Whether FLINT is there, and has room to work out `size` coefficients of this length."""
    megabytes = size * (bits // 8 + 8) >> 20
    return _WORKING_COPIES * megabytes <= limit("memory") and is_available()


def product_steps(factors: Sequence[tuple[Sequence[int], int]], size: int, bits: int) -> int:
    """An estimate for `product`, with the conversions."""
    powers = sum([min(_power_steps(f, e, size, bits)) for f, e in factors if e > 1])
    return _CALL_STEPS + powers + size * (5 + bits // 500 + (len(factors) - 1) * (1 + bits // 40))


def _power_steps(f: Sequence[int], exponent: int, size: int, bits: int) -> tuple[int, int]:
    """Estimates for a power by Miller's recurrence, which FLINT has only for the whole, and for
    its first `size` coefficients by squaring.
    """
    whole = exponent * (len(f) - 1) + 1
    return whole * (1 + len(f) * (1000 + bits) // 4000), min(whole, 2 * size) * (1 + bits // 40)


def _power(coefficients: Sequence[int], exponent: int, size: int, bits: int) -> Any:
    """At least the first `size` coefficients. Left to choose, FLINT can take six times as long."""
    power = base = _library().fmpz_poly(list(coefficients))
    by_recurrence, by_squaring = _power_steps(coefficients, exponent, size, bits)
    if by_recurrence < by_squaring and can_multiply(exponent * base.degree() + 1, bits):
        return base**exponent
    for bit in f"{exponent:b}"[1:]:
        poll(WHAT)
        power = power.mul_low(power, size)
        power = power.mul_low(base, size) if bit == "1" else power
    return power


def product(factors: Sequence[tuple[Sequence[int], int]], size: int, bits: int) -> list[int]:
    """The first `size` coefficients of a product of polynomials, each to a power above 0.

    `bits` bounds the length of a coefficient of the product.
    """
    total = None
    refuse_if_too_long(2 * product_steps(factors, size, bits), WHAT)
    for coefficients, exponent in factors:
        poll(WHAT)
        factor = _power(coefficients, exponent, size, bits)
        total = factor if total is None else total.mul_low(factor, size)
    assert total is not None
    leading = list(map(int, polled(total.truncate(size).coeffs(), WHAT)))
    return leading + [0] * (size - len(leading))


def integer(value: int) -> Any:
    """One of FLINT's integers, for a loop that does much arithmetic with long ones."""
    return _library().fmpz(value)


def dense_steps(size: int, entry_bits: int, answer_bits: int) -> int:
    """An estimate for a `DenseSystem`, which works modulo one prime for each word of the answer."""
    return (1 + answer_bits // _PRIME_BITS) * (
        100 + size**2 * (400 + size + entry_bits // 8) // 150
    )


@cache
def _prime(index: int) -> int:
    """The primes of one word, from the largest down. They must be asked for in turn."""
    candidate = _prime(index - 1) - 2 if index else 2**_PRIME_BITS - 1
    while not integer(candidate).is_prime():
        candidate -= 2
    return candidate


class DenseSystem:
    """A square matrix of integers, given as its rows."""

    def __init__(self, rows: Sequence[Sequence[int]], what: str) -> None:
        self._size, self._what, self._matrix = len(rows), what, _library().fmpz_mat(rows)
        self._entry_bits = max((max(map(int.bit_length, row)) for row in rows), default=0)

    def determinant(self, factor: int, scale: int, bits: int) -> int:
        """The factor times det(matrix/scale), which must be an integer of at most this length.

        That may be far shorter than det(matrix), so it is put together from its remainders.
        """
        refuse_if_hopeless(dense_steps(self._size, self._entry_bits, bits), self._what)
        value, modulus, primes = 0, 1, map(_prime, count())
        while modulus.bit_length() <= bits + 1:
            refuse_if_too_long(self._size**3 // 300, self._what)
            if unit := pow(scale % (p := next(primes)), self._size, p):
                part = int(_library().nmod_mat(self._matrix, p).det()) * (factor % p)
                value += modulus * ((part - value % p * unit) * pow(modulus % p * unit, -1, p) % p)
                modulus *= p
        return value if 2 * value < modulus else value - modulus

    def solve(self, right: Sequence[int], factor: int) -> list[int]:
        """The solution for this right-hand side, times a factor that makes it whole."""
        bits = factor.bit_length() + max(x.bit_length() for x in right)
        refuse_if_too_long(dense_steps(self._size, 4 * self._entry_bits, bits) // 4, self._what)
        solution = self._matrix.solve(_library().fmpz_mat([[x] for x in right]))
        return [int(x.p * (factor // x.q)) for x in polled(solution.entries(), self._what, bits)]
