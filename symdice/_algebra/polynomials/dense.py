"""Dense polynomials in Z[z], as sequences of coefficients with the lowest power first.

So (1, 0, -2) is 1 - 2*z**2. The same sequences serve as the first terms of power series. Every
operation that multiplies or divides polls the deadline as it goes.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, compress, count, repeat
from math import gcd
from operator import add, floordiv, mul, sub

from symdice._algebra.batches import WORD_BITS, batches, polled
from symdice._algebra.integers import WHAT, guard_gcd, product_steps
from symdice._algebra.polynomials import flint, kronecker
from symdice._limits.deadline import poll, refuse_if_hopeless
from symdice._limits.sizes import bytes_for, require, require_room

Poly = tuple[int, ...]
Factors = Mapping[Poly, int]
"""A product of powers: each polynomial with its exponent."""

_FEW_PAIRS, _SHORT_BITS = 200, 2000
"""A product within both of these takes less time than to choose a method for it."""
_QUICK_PRODUCT_STEPS = 2000
"""A product that takes fewer steps term by term is not worth converting for a faster method."""


def max_bits(a: Sequence[int]) -> int:
    """The length of the longest coefficient."""
    return max(map(int.bit_length, a), default=0)


def mean_bits(a: Sequence[int]) -> int:
    """The mean length of a coefficient."""
    return sum(map(int.bit_length, a)) // (len(a) or 1)


def term_count(a: Sequence[int]) -> int:
    """The number of coefficients that are not 0."""
    return len(a) - a.count(0)


def degree(factors: Factors) -> int:
    """The degree of a product of powers."""
    return sum([(len(f) - 1) * e for f, e in factors.items()])


def stride(a: Sequence[int]) -> int:
    """The largest m for which `a` is a polynomial in z**m.

    >>> stride([1, 0, 0, 0, 5, 0, 2])
    2
    """
    return gcd(*compress(count(), a))


def least_positive_power(f: Sequence[int]) -> int:
    """The lowest power of z in f - f(0), which must not be 0.

    >>> least_positive_power([6, 0, 0, 1, 1])
    3
    """
    return next(i for i, c in enumerate(f) if i and c)


def content(a: Sequence[int]) -> int:
    """The greatest common divisor of the coefficients.

    That of three of them is usually the answer already, and then each other one takes a division.

    >>> content([12, -18, 30])
    6
    """
    if len(a) <= 4 and max_bits(a) < WORD_BITS:
        return gcd(*a)
    common = 0
    for c in a[0], a[-1], a[len(a) // 2]:
        guard_gcd(common.bit_length(), c.bit_length(), WHAT)
        if (common := gcd(common, c)) == 1:
            return 1
    for batch in batches(a, WHAT, common.bit_length()):
        common = gcd(common, *batch)
    return common


def trimmed(a: Sequence[int]) -> Sequence[int]:
    """The polynomial without zeros at its high end."""
    return a[: next((i for i in range(len(a), 0, -1) if a[i - 1]), 0)]


def primitive(a: Sequence[int]) -> tuple[int, Poly]:
    """(s, f) with a = constant * z**s * f, where f has coprime coefficients and f(0) > 0.

    >>> primitive([0, -2, 4, 0])
    (1, (1, -2))
    """
    shift = next(compress(count(), a))
    body = a[shift:] if a[-1] else trimmed(a[shift:])
    return shift, tuple(divided(body, content(body) * (1 if body[0] > 0 else -1)))


def inflate(a: Sequence[int], m: int) -> Poly:
    """a(z**m).

    >>> inflate([1, 2, 3], 2)
    (1, 0, 2, 0, 3)
    """
    size = (len(a) - 1) * m + 1
    require_room("spreading out the outcomes", size)
    poll(WHAT)
    inflated = [0] * size
    inflated[::m] = a
    return tuple(inflated)


def scaled(a: Sequence[int], c: int) -> list[int]:
    """c*a, for a number c."""
    if c == 1:
        return list(a)
    _require_room_to_scale(a, c)
    return list(map(mul, polled(a, WHAT, c.bit_length()), repeat(c)))


def _require_room_to_scale(a: Sequence[int], c: int) -> None:
    if c.bit_length() > WORD_BITS:
        require("memory", bytes_for(term_count(a), c.bit_length()) >> 20, WHAT)


def divided(a: Sequence[int], c: int) -> list[int]:
    """a/c, for a number c that divides every coefficient."""
    if c == 1:
        return list(a)
    return list(map(floordiv, polled(a, WHAT, c.bit_length()), repeat(c)))


def termwise_product(a: Sequence[int], b: Sequence[int]) -> list[int]:
    """The Hadamard product, as far as the shorter goes.

    >>> termwise_product([1, 2, 3], [4, 5])
    [4, 10]
    """
    return list(map(mul, polled(a, WHAT, max_bits(b)), b))


def add_into(target: list[int], a: Sequence[int], offset: int = 0, times: int = 1) -> None:
    """Add times * z**offset * a to `target`, which grows as needed.

    >>> add_into(total := [1, 1], [1, 1], offset=1, times=3)
    >>> total
    [1, 4, 3]
    """
    _require_room_to_scale(a, times)
    target.extend(repeat(0, offset + len(a) - len(target)))
    _add_in_place(target, a, offset, times)


def _add_in_place(target: list[int], a: Sequence[int], offset: int, times: int) -> None:
    """As `add_into`, for a target that is long enough."""
    span = slice(offset, offset + len(a))
    addends = polled(a, WHAT, times.bit_length())
    if times not in (1, -1):
        addends = map(mul, addends, repeat(times))
    target[span] = map(sub if times == -1 else add, target[span], addends)


def differences(a: Sequence[int]) -> list[int]:
    """(1 - z)*a, which is sparse when `a` has runs of equal coefficients.

    >>> differences([1, 1, 1, 1])
    [1, 0, 0, 0, -1]
    """
    return list(map(sub, [*a, 0], [0, *a]))


def multiply(a: Sequence[int], b: Sequence[int], size: int | None = None) -> list[int]:
    """The product a*b, or its first `size` coefficients.

    The schoolbook method adds a shifted multiple of one factor for each term of the sparser one.
    If that has long runs of equal coefficients, it multiplies by the `differences` instead, and
    then divides by 1 - z, which is to take running totals. A large, dense product goes to FLINT.
    Without FLINT it goes by Kronecker substitution, where that is estimated to be quicker.

    >>> multiply([1, 1], [1, -1])
    [1, 0, -1]
    >>> multiply([1, 1, 1], [1, 1, 1], size=3)
    [1, 2, 3]
    """
    size = len(a) + len(b) - 1 if size is None else min(size, len(a) + len(b) - 1)
    poll(WHAT)
    if len(a) * len(b) <= _FEW_PAIRS and max_bits([*a, *b]) < _SHORT_BITS:
        return _pair_by_pair(a, b)[:size]
    a, b = sorted((a[:size], b[:size]), key=term_count)
    jumps = differences(a)
    has_runs = term_count(jumps) + 1 < term_count(a)
    sparse = (jumps if has_runs else a)[:size]
    powers = list(compress(count(), sparse))
    term_pairs = sum([min(len(b), size - i) for i in polled(powers, WHAT)])
    steps = product_steps(term_pairs, mean_bits(list(filter(None, sparse))), mean_bits(b))
    if steps > _QUICK_PRODUCT_STEPS:
        slot = (max_bits(a) + max_bits(b) + len(a).bit_length()) // 8 + 1
        bits = 8 * slot
        require_room("multiplying two distributions", size, bits)
        packed_steps = product_steps(1, bits * len(a), bits * len(b))
        packed_steps += product_steps(12 * size, bits)
        is_dense = packed_steps < steps or len(powers) > flint.DENSE_TERMS
        if is_dense and flint.can_multiply(size, bits):
            return flint.product([(a, 1), (b, 1)], size, bits)
        refuse_if_hopeless(min(steps, packed_steps), WHAT)
        if packed_steps < steps:
            return kronecker.product(a, b, slot)[:size]
    product = [0] * size
    for i in powers:
        _add_in_place(product, b[: size - i], i, sparse[i])
    return list(accumulate(product)) if has_runs else product


def _pair_by_pair(a: Sequence[int], b: Sequence[int]) -> list[int]:
    product = [0] * (len(a) + len(b) - 1)
    for i, x in enumerate(a):
        if x:
            for k, y in enumerate(b, i):
                product[k] += x * y
    return product


def divide_series(a: Sequence[int], f: Sequence[int], size: int) -> list[int]:
    """The first `size` coefficients of the power series a/f, which must be integers.

    Each follows from those before it, by comparing coefficients in f * (a/f) = a.

    >>> divide_series([1], [1, -1, -1], 6)
    [1, 1, 2, 3, 5, 8]
    """
    quotient = [*a[:size], *repeat(0, size - len(a))]
    if tuple(f) == (1, -1):
        return list(accumulate(polled(quotient, WHAT)))
    constant, terms = f[0], [(i, c) for i, c in enumerate(f) if i and c]
    divisor_bits = sum(map(int.bit_length, f)) + WORD_BITS * len(terms)
    for batch in batches(range(size), WHAT, divisor_bits):
        for k in batch:
            value = quotient[k]
            for i, c in terms:
                if i > k:
                    break
                value -= c * quotient[k - i]
            quotient[k] = value // constant
        require("memory", bytes_for(k, quotient[k].bit_length() // 2) >> 20, WHAT)
    return quotient


def exact_quotient(a: Sequence[int], f: Sequence[int]) -> list[int] | None:
    """a/f for a primitive f with f(0) != 0, or None if f does not divide a.

    By Gauss's lemma a quotient has integer coefficients, so the values at 0, 1 and infinity rule
    out most f at once.

    >>> exact_quotient([1, 0, -1], [1, 1]), exact_quotient([1, 0, 1], [1, 1])
    ([1, -1], None)
    """
    size = len(a) - len(f) + 1
    if size < 1 or a[0] % f[0] or a[-1] % f[-1] or (sum(f) and sum(a) % sum(f)):
        return None
    candidate = divide_series(a, f, size)
    return candidate if multiply(candidate, f) == list(a) else None


def interpolate(values: Sequence[int], start: int) -> tuple[list[int], int]:
    """The polynomial through (start + i, values[i]), as coefficients over a denominator.

    This is Newton's forward difference formula.

    >>> interpolate([1, 4, 9], 1)
    ([0, 0, 2], 2)
    """
    leading_differences, row = [], list(values)
    while row:
        leading_differences.append(row[0])
        row = list(map(sub, polled(row[1:], WHAT), row))
    return from_binomial_basis(leading_differences, start)


def from_binomial_basis(weights: Sequence[int], start: int) -> tuple[list[int], int]:
    """The sum of weights[i] * C(x - start, i) by Horner's rule, as integers over a denominator.

    >>> from_binomial_basis([0, 0, 1], 0)
    ([0, -1, 1], 2)
    """
    total, denominator = [weights[-1]], 1
    for i in range(len(weights) - 2, -1, -1):
        denominator *= i + 1
        times_root = scaled(total, start + i)
        total = [*map(sub, [weights[i] * denominator, *total], times_root), total[-1]]
    return total, denominator
