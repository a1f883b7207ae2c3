"""Closure properties of C-finite sequences: a denominator for each way of combining them.

A sequence is C-finite if its generating function is rational. From some point on it is then a sum
of terms polynomial(k) * r**k. Call each r a ratio; the ratios are the reciprocals of the roots of
the denominator, and a root of multiplicity e has a polynomial of degree below e. A denominator,
kept as a product of powers, is called a tail, since it fixes how the sequence goes on for ever.

Given tails for some sequences, this module finds one for their sum, their convolution, their
termwise (Hadamard) product, or every m-th term. It need not be the smallest. The ratios of a
termwise product are products of ratios. They are handled through their power sums, so no root is
ever found. Different factors may share a root, so multiplicities are added up. See Kauers and
Paule, The Concrete Tetrahedron, chapter 4.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, combinations_with_replacement, product, repeat
from math import comb, gcd, lcm, prod
from operator import mul
from typing import NamedTuple, TypeVar

from symdice._algebra.batches import polled
from symdice._algebra.integers import product_steps
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.dense import Factors, Poly
from symdice._limits.deadline import poll, refuse_if_hopeless
from symdice._limits.sizes import require, require_room

Factor = TypeVar("Factor")
_WHAT = "combining the tails of unbounded rolls"


def tail_of_sum(tails: Iterable[Mapping[Factor, int]]) -> Mapping[Factor, int]:
    """A tail for any linear combination of sequences: each factor to its highest power.

    >>> dict(tail_of_sum([{(2, -1): 1}, {(2, -1): 2, (3, -1): 1}]))
    {(2, -1): 2, (3, -1): 1}
    """
    highest: dict[Factor, int] = {}
    for tail in tails:
        for f, e in tail.items():
            if e > highest.get(f, 0):
                highest[f] = e
    return highest


def tail_of_convolution(tails: Iterable[Mapping[Factor, int]]) -> Mapping[Factor, int]:
    """The product of the tails."""
    exponents: dict[Factor, int] = {}
    for tail in tails:
        for f, e in tail.items():
            exponents[f] = exponents.get(f, 0) + e
    return exponents


def inflated(tail: Factors, m: int) -> Factors:
    """The tail with z**m in place of z, for the sequence with m - 1 zeros after each term."""
    return {dense.inflate(f, m): e for f, e in tail.items()}


def decimated(tail: Factors, m: int) -> Factors:
    """A tail for every m-th term, whose ratios are the m-th powers.

    >>> dict(decimated({(2, -1): 1}, 3))
    {(8, -1): 1}
    """
    powers = []
    for f, e in tail.items():
        stride = dense.stride(f)
        common = gcd(stride, m)
        g = _polynomial_of_products([_Ratios(f[::stride], m // common, 1)])
        powers.append({dense.inflate(g, stride // common): e})
    return tail_of_convolution(powers)


def hadamard(groups: Sequence[tuple[Factors, int]]) -> Factors:
    """A tail for the termwise product of `count` sequences from each (tail, count).

    Polynomials of degrees e - 1 multiply to one whose degree is their sum, which gives each
    product of ratios its multiplicity.

    >>> dict(hadamard([({(2, -1): 1}, 2), ({(3, -1): 2}, 1)]))
    {(12, -1): 2}
    """
    return tail_of_convolution(
        {dense.inflate(_polynomial_of_products(ratios), period): e}
        for ratios, period, e in _factor_choices(groups)
    )


def hadamard_degrees(groups: Sequence[tuple[Factors, int]]) -> Iterator[int]:
    """The degree of each power in `hadamard`, in a small part of its time."""
    return (_product_count(ratios) * period * e for ratios, period, e in _factor_choices(groups))


class _Ratios(NamedTuple):
    """A choice of `taken` of the ratios of f, with repeats, each raised to the `power`."""

    f: Poly
    power: int
    taken: int


def _factor_choices(
    groups: Sequence[tuple[Factors, int]],
) -> Iterator[tuple[Sequence[_Ratios], int, int]]:
    """Each way to choose one factor for every sequence, with a period and a multiplicity.

    The products of the chosen factors' ratios are the roots of a polynomial in z**period, which is
    found as a polynomial in z.
    """
    groups = [(tail, count) for tail, count in groups if count]
    choices = prod(comb(len(tail) + count - 1, count) for tail, count in groups)
    refuse_if_hopeless(choices * sum(80 + count for _, count in groups), _WHAT)
    # `product` lists the choices within each group first.
    listed = sum(comb(len(tail) + count - 1, count) * (count + 8) for tail, count in groups)
    require("memory", 8 * listed >> 20, _WHAT)
    for choice in product(*(combinations_with_replacement(t.items(), c) for t, c in groups)):
        poll(_WHAT)
        chosen = [power for powers in choice for power in powers]
        counts = Counter(f for f, _ in chosen)
        strides = {f: dense.stride(f) for f in counts}
        period = lcm(*strides.values())
        ratios = [_Ratios(f[:: strides[f]], period // strides[f], c) for f, c in counts.items()]
        yield ratios, period, 1 + sum(e - 1 for _, e in chosen)


def _product_count(ratios: Sequence[_Ratios]) -> int:
    """How many products of ratios there are."""
    return prod(comb(len(f) - 2 + taken, taken) for f, _, taken in ratios)


def _polynomial_of_products(ratios: Sequence[_Ratios]) -> Poly:
    """The primitive polynomial whose ratios are all the products of such choices of ratios.

    The k-th power sum of those products is a product of complete symmetric functions, one for each
    f, of the k-th powers of its ratios. Newton's identities give each of those from f's power sums,
    and then the polynomial from its own. The products are multiplied by `scale` throughout, which
    makes their power sums integers.
    """
    degree = _product_count(ratios)
    scale_bits = sum((abs(f[0]) - 1).bit_length() * power * taken for f, power, taken in ratios)
    require_room(_WHAT, degree, degree * scale_bits)
    gaps = [dense.least_positive_power(f) for f, _, _ in ratios]
    least_bits = degree * scale_bits // max(4, *gaps)
    refuse_if_hopeless(product_steps(degree * degree // 2, least_bits, least_bits), _WHAT)
    scale = prod(f[0] ** (power * taken) for f, power, taken in ratios)
    if degree == 1:
        only = prod((-f[1]) ** (power * taken) for f, power, taken in ratios)
        return dense.primitive([scale, -only])[1]
    power_sums = [1] * (degree + 1)
    for f, power, taken in ratios:
        sums_of_f = _power_sums(f, degree * power * taken)
        for k in range(1, degree + 1):
            power_sums[k] *= _newton(sums_of_f[: k * power * taken + 1 : k * power], 1)[-1]
    scale_powers = list(accumulate(repeat(scale, degree), mul, initial=1))
    # If f(z) - f(0) starts at z**gap, then f(0)**(1/gap) already makes a ratio an algebraic
    # integer. That can give a much shorter denominator than the powers of the scale.
    denominator = prod(
        f[0] ** -(-degree * power * taken // gap)
        for (f, power, taken), gap in zip(ratios, gaps, strict=True)
    )
    if 3 * denominator.bit_length() > scale_powers[-1].bit_length():
        unscaled = dense.termwise_product(_newton(power_sums, -1), scale_powers[::-1])
        return dense.primitive(unscaled)[1]
    pairs = zip(polled(power_sums, _WHAT, degree * scale_bits), scale_powers, strict=True)
    numerators = [total * denominator // scale_power for total, scale_power in pairs]
    return dense.primitive(_newton(numerators, -1, denominator))[1]


def _power_sums(f: Poly, highest: int) -> list[int]:
    """The power sums of f's ratios, each ratio times f(0), for the powers 1 to `highest`.

    They are the coefficients of -z*g'/g, where g has those ratios and g(0) = 1. Entry 0 is 0.

    >>> _power_sums((1, -1, -1), 5)
    [0, 1, 3, 4, 7, 11]
    """
    require_room(_WHAT, highest, highest * dense.max_bits(f) // 2)
    g = [1] + [c and c * f[0] ** i for i, c in enumerate(polled(f[1:], _WHAT, len(f)))]
    return dense.divide_series([-i * c for i, c in enumerate(g)], g, highest + 1)


def _newton(power_sums: Sequence[int], sign: int, denominator: int = 1) -> list[int]:
    """Newton's identities: the first coefficients of prod (1 - r*z)**-sign, from power sums of r.

    There are as many coefficients as power sums, and both are over the `denominator`.

    >>> _newton([0, 1, 3], -1)
    [1, -1, -1]
    """
    coefficients = [denominator]
    for k in range(1, len(power_sums)):
        total = sum(dense.termwise_product(power_sums[k:0:-1], coefficients))
        coefficients.append(sign * total // (k * denominator))
    return coefficients
