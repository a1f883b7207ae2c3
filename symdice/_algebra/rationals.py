"""From integers over a common denominator to reduced SymPy rationals, and to text."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import gcd

from sympy import Integer, Rational

from symdice._limits import afford, cost

_PLAIN_GCD_BITS = 192
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47)


def rational(value: Fraction | int) -> Rational:
    return Rational.from_coprime_ints(value.numerator, value.denominator)


def fraction(value: Rational) -> Fraction:
    """A SymPy rational, or an element of its field QQ, whose parts need not be `int`s."""
    return Fraction(int(value.numerator), int(value.denominator))


def digits(value: int) -> str:
    """The decimal digits of any integer; `str` stops at 4,300 of them."""
    return str(value) if value.bit_length() < 2000 else format(Decimal(value), "f")


def reduced(numerators: Sequence[int], denominator: int) -> list[Rational]:
    """Each numerator over the denominator, in lowest terms.

    A denominator is mostly a power of a few small primes. A gcd with a short product of those
    finds the whole common factor unless it uses one of them up, and only then is a full gcd run.

    >>> reduced([2, 3, 6], 6)
    [1/3, 1/2, 1]
    """
    bits = denominator.bit_length()
    probe, spare = _probe(denominator) if bits > _PLAIN_GCD_BITS else (denominator, 0)
    afford("reducing the fractions", cost(len(numerators), bits, probe.bit_length()))
    make, known, shrunk = Rational.from_coprime_ints, {0: Integer(0)}, {1: denominator}
    out, common, below = [], 1, denominator
    for value in numerators:
        if (result := known.get(value)) is None:
            if common > probe:  # neighbours share most of a large common factor
                top, rest = divmod(value, common)
                if rest:
                    shared = gcd(common, rest)
                    lost = common // shared
                    common, top, below = shared, top * lost + rest // shared, below * lost
                if (seed := gcd(top, probe)) > 1 and (seed := gcd(seed, below)) > 1:
                    extra = _deep_gcd(top, below, seed)
                    common, top, below = common * extra, top // extra, below // extra
            else:
                common = gcd(value, probe)
                if spare and spare % common:
                    common = _deep_gcd(value, denominator, common)
                top = value // common
                below = shrunk.get(common) or shrunk.setdefault(common, denominator // common)
            result = known[value] = make(top, below)
        out.append(result)
    return out


def _probe(denominator: int) -> tuple[int, int]:
    """A short divisor with all the primes, and it less one of each prime that was cut short."""
    primes = [q for q in _SMALL_PRIMES if denominator % q == 0]
    probe, cut, rest = 1, 1, denominator
    for q in primes:
        share = gcd(denominator, q ** max(60 // (len(primes) * q.bit_length()), 2))
        probe *= share
        cut *= q if denominator % (share * q) == 0 else 1
        rest //= (
            gcd(rest, pow(q, rest.bit_length() // (q.bit_length() - 1))) if q > 2 else rest & -rest
        )
    return probe * rest, probe * rest // cut


def _deep_gcd(a: int, b: int, seed: int) -> int:
    """The part of gcd(a, b) made of the primes of `seed`, which divides both."""
    common = 1
    while seed > 1:
        common, a, b = common * seed, a // seed, b // seed
        seed = gcd(gcd(seed * seed, a), b)
    return common
