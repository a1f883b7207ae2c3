"""Integer polynomials as coefficient sequences, lowest power first."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, repeat
from math import gcd
from operator import add, mul, sub

from symdice._limits import afford, cost

Poly = tuple[int, ...]
Factors = Mapping[Poly, int]
"""A product of powers: each polynomial with its exponent."""


def width(a: Sequence[int]) -> int:
    """The bit length of the largest coefficient."""
    return max(map(int.bit_length, a), default=0)


def term_count(a: Sequence[int]) -> int:
    return len(a) - a.count(0)


def degree(factors: Factors) -> int:
    return sum((len(f) - 1) * e for f, e in factors.items())


def stride(a: Sequence[int]) -> int:
    """The largest m for which `a` is a polynomial in z**m."""
    return gcd(*(i for i, c in enumerate(a) if c))


def primitive(a: Sequence[int]) -> tuple[int, Poly]:
    """(s, f) with a = constant * z**s * f, where f has coprime coefficients and f(0) > 0.

    >>> primitive([0, -2, 4, 0])
    (1, (1, -2))
    """
    first = next(i for i, c in enumerate(a) if c)
    last = next(i for i in range(len(a), 0, -1) if a[i - 1])
    content = gcd(*a) if a[first] > 0 else -gcd(*a)
    body = a[first:last]
    return first, tuple(body if content == 1 else [c // content for c in body])


def spread(a: Sequence[int], m: int) -> Poly:
    """a(z**m)."""
    afford("spreading out the outcomes", count=(len(a) - 1) * m + 1)
    out = [0] * ((len(a) - 1) * m + 1)
    out[::m] = a
    return tuple(out)


def scaled(a: Sequence[int], c: int) -> list[int]:
    return list(a) if c == 1 else list(map(mul, a, repeat(c)))


def add_into(target: list[int], a: Sequence[int], offset: int = 0, times: int = 1) -> None:
    """target += times * z**offset * a, growing `target` as needed."""
    end = offset + len(a)
    target.extend(repeat(0, end - len(target)))
    source = a if times in (1, -1) else map(mul, a, repeat(times))
    target[offset:end] = map(sub if times == -1 else add, target[offset:end], source)


def differences(a: Sequence[int]) -> list[int]:
    """(1 - z) * a, which is sparse when `a` has runs of equal coefficients."""
    return list(map(sub, [*a, 0], [0, *a]))


def multiply(a: Sequence[int], b: Sequence[int], size: int | None = None) -> list[int]:
    """The product, or its first `size` coefficients.

    >>> multiply([1, 1], [1, -1])
    [1, 0, -1]
    """
    size = len(a) + len(b) - 1 if size is None else min(size, len(a) + len(b) - 1)
    a, b = sorted((a[:size], b[:size]), key=term_count)
    steps = differences(a)
    runs = term_count(steps) + 1 < term_count(a)
    sparse = steps if runs else a
    if len(a) * len(b) > 2000:
        wide_a, wide_b = width(a), width(b)
        slot = (wide_a + wide_b + len(a).bit_length()) // 8 + 1
        direct = cost(term_count(sparse) * len(b), wide_a, wide_b)
        packed = cost(1, 8 * slot * len(a), 8 * slot * len(b)) + cost(12 * size, 8 * slot)
        afford("multiplying two distributions", min(direct, packed), count=size, bits=8 * slot)
        if packed < direct:
            return _unpack(_pack(a, slot) * _pack(b, slot), slot, len(a) + len(b) - 1)[:size]
    out = [0] * size
    for i, c in enumerate(sparse[:size]):
        if c:
            add_into(out, b[: size - i], i, c)
    return list(accumulate(out)) if runs else out


def _bias(slot: int, count: int) -> int:
    return int.from_bytes((bytes(slot - 1) + b"\x80") * count, "little")


def _pack(a: Sequence[int], slot: int) -> int:
    """a(256**slot), so that one integer product does a whole convolution (Kronecker)."""
    half = 1 << 8 * slot - 1
    data = b"".join((c + half).to_bytes(slot, "little") for c in a)
    return int.from_bytes(data, "little") - _bias(slot, len(a))


def _unpack(value: int, slot: int, count: int) -> list[int]:
    half = 1 << 8 * slot - 1
    data = (value + _bias(slot, count)).to_bytes(slot * count, "little")
    return [int.from_bytes(data[i : i + slot], "little") - half for i in range(0, len(data), slot)]


def divide_series(a: Sequence[int], f: Sequence[int], size: int) -> list[int]:
    """The first `size` coefficients of a/f, which the caller knows to be integers."""
    out = [*a[:size], *repeat(0, size - len(a))]
    if tuple(f) == (1, -1):
        return list(accumulate(out))
    head, rest = f[0], [(i, c) for i, c in enumerate(f) if i and c]
    if size * len(rest) > 5000:
        bits = width(a)
        afford(
            "dividing by a tail", cost(size * len(rest), bits, width(f)) // 2, count=size, bits=bits
        )
    for k in range(size):
        value = out[k]
        for i, c in rest:
            if i > k:
                break
            value -= c * out[k - i]
        out[k] = value // head
    return out


def quotient(a: Sequence[int], f: Sequence[int]) -> list[int] | None:
    """a/f for a primitive f, or None if f does not divide a."""
    size = len(a) - len(f) + 1
    if size < 1 or a[0] % f[0] or a[-1] % f[-1] or (sum(f) and sum(a) % sum(f)):
        return None
    candidate = divide_series(a, f, size)
    return candidate if multiply(candidate, f) == list(a) else None


def from_differences(values: Sequence[int], start: int) -> tuple[list[int], int]:
    """The polynomial through (start + i, values[i]), as coefficients over a denominator.

    >>> from_differences([1, 4, 9], 1)
    ([0, 0, 2], 2)
    """
    afford("interpolating", cost(len(values) ** 2, width(values) + 10 * len(values)))
    leading, row = [], list(values)
    while row:
        leading.append(row[0])
        row = list(map(sub, row[1:], row))
    return from_binomials(leading, start)


def from_binomials(weights: Sequence[int], start: int) -> tuple[list[int], int]:
    """The sum of weights[i] * C(x - start, i), as coefficients over a denominator."""
    out, denominator = [weights[-1]], 1
    for i in range(len(weights) - 2, -1, -1):
        denominator *= i + 1
        root = start + i
        out = [
            a - root * b for a, b in zip([weights[i] * denominator, *out], out, strict=False)
        ] + [out[-1]]
    return out, denominator
