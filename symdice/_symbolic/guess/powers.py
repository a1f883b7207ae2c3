"""Terms with the index in both base and exponent, such as n!/n**n and (1 + 1/n)**(n - 1).

These have no recurrence with polynomial coefficients. But a factor (n + c)**(e*n) shows in the
values: where n + c is a prime, about e*n powers of it divide the term, while a factorial or a
rational function adds only a few. What is left after dividing may then be hypergeometric.
"""

from fractions import Fraction

from sympy import Expr, Mul, Rational, S, factorial, isprime, multiplicity

from symdice._symbolic.guess.sequences import N, Terms

_BASES = (N - 2, N - 1, N, N + 1, N + 2, 2 * N - 1, 2 * N + 1)
_LEAST_PRIME = 7
"""No such prime divides two of the bases."""


def _near_one(c: Expr, times: int = 1) -> Expr:
    return (1 + c / N) ** (times * N)


POWER_ATOMS = (
    *((S.One, _near_one(S(c))) for c in (-1, 1, -2, 2, Rational(-1, 2))),
    *((S.One, _near_one(S(-1), times)) for times in (2, 3)),
    *((N**N, other) for other in ((N - 1) ** N, (N + 1) ** N, factorial(N))),
    (S.One, _near_one(S(-1)), _near_one(S(-2)), _near_one(S(-1), 2)),
)
"""The sums of such terms that are tried. The last has the variance of the number of faces shown."""


def power_factor(sequence: Terms, indices: range) -> list[Expr]:
    """The ways to write the product of such factors that the terms have; none if they have none.

    A ratio r**n may hold one of the primes, so of the last two exponents the smaller is taken.

    >>> from symdice._symbolic.guess.sequences import terms_of
    >>> power_factor(terms_of((1 + 1 / N) ** N / N), range(1, 12))
    [(_n + 1)**_n/_n**_n, (1 + 1/_n)**_n]
    """
    exponents = {}
    for base in _BASES:
        slope, offset = int(base.coeff(N)), int(base.coeff(N, 0))
        primes = [(i, slope * i + offset) for i in indices if slope * i + offset >= _LEAST_PRIME]
        estimates = [
            round(Fraction(_valuation(term, prime), i))
            for i, prime in [(i, prime) for i, prime in primes if isprime(prime)][-2:]
            if (term := sequence.exact(i)) and term.is_Rational
        ]
        if e := min(estimates, key=abs, default=0):
            exponents[base] = e
    if not exponents:
        return []
    forms = [Mul(*(base ** (e * N) for base, e in exponents.items()))]
    if exponents.keys() > {N} and sum(exponents.values()) == 0:
        forms.append(Mul(*((base / N).expand() ** (e * N) for base, e in exponents.items())))
    return forms


def _valuation(number: Rational, prime: int) -> int:
    return int(multiplicity(prime, number.p) - multiplicity(prime, number.q))
