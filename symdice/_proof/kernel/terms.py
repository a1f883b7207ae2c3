"""Hypergeometric terms in a normal form, in which a sum of them is 0 if it looks it.

A term is a rational number times powers of polynomials, factorials and atoms. Terms whose quotient
is a rational function are gathered, and each such group is added up as a polynomial.

Why that is right: fix a point where an expression has a value, and keep every exponent at its value
there. The rest move a little, in two stages. First the variables that need not be integers: the
expression is continuous in them, as no divisor is 0 and a binomial is a polynomial in its top. That
takes any top which need not be an integer off the integers. From there the integers and the atoms
move too. The expression is again continuous, as no factorial is at a pole. At generic points so
reached it equals its terms, which may be rearranged freely, and its value is their limit, stage by
stage. So if they cancel it is 0, and if each is continuous at the point it is their sum.

The converse fails: a term may be 0/0 where the expression has a value. Also an atom that stands for
a sum of terms may be 0 throughout, as 1 + (-1)**n is for an odd n. Its exponents are then >= 0, and
only the laws of such exponents are used on it.

Here (n + 1)! and -(n + 1) * n! cancel:

>>> from symdice._proof.kernel.polynomials import polynomial
>>> from symdice._proof.kernel.translation import translate
>>> x = polynomial(translate(n))
>>> collect([factorial_of(x + 1), -from_polynomial(x + 1)[0] * factorial_of(x)])
[]
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from math import factorial, floor, lcm
from typing import Any

from sympy import factorint

from symdice._algebra.inequalities.linear import Linear
from symdice._proof.effort import spend, spend_once
from symdice._proof.kernel.polynomials import Ring, factors, primitive, times
from symdice._proof.kernel.syntax import Node

MINUS_ONE, _FIRST_POWER, _UNIT = Linear(-1), Linear(1), Fraction(1)


@dataclass(frozen=True, slots=True)
class Term:
    """number * prod(f**e for powers) * prod(factorial(a)**e for factorials) * prod(atom**e).

    The bases of `powers` are primitive polynomials, or integers. An atom is a node that is only
    compared as it stands, such as a long sum. An exponent is an integer, unless its base is a
    positive number or the atom exp(1).
    """

    number: Fraction = _UNIT
    powers: Mapping[Linear, Linear] = field(default_factory=dict)
    factorials: Mapping[Linear, int] = field(default_factory=dict)
    atoms: Mapping[Node, Linear] = field(default_factory=dict)

    def __mul__(self, other: "Term") -> "Term":
        spend(10 + 3 * len(other.powers))
        return Term(
            self.number if other.number is _UNIT else self.number * other.number,
            _add_exponents(self.powers, other.powers),
            _add_exponents(self.factorials, other.factorials),
            _add_exponents(self.atoms, other.atoms),
        )

    def __neg__(self) -> "Term":
        return Term(-self.number, self.powers, self.factorials, self.atoms)

    def __pow__(self, e: int) -> "Term":
        bits = (abs(self.number.numerator * self.number.denominator) - 1).bit_length()
        spend(abs(e) * bits // 20 + (e * bits // 3000) ** 2)
        parts: Any = (self.powers, self.factorials, self.atoms)
        return Term(self.number**e, *({key: c * e for key, c in p.items() if e} for p in parts))

    @property
    def rational(self) -> bool:
        """Whether the term is a rational function."""
        has_fixed_exponents = all(e.integral and not e.weights for e in self.powers.values())
        return has_fixed_exponents and not self.factorials and not self.atoms

    @property
    def variables(self) -> set[Node]:
        forms = [*self.powers, *self.powers.values(), *self.factorials, *self.atoms.values()]
        nodes = [*self.atoms, *(key for form in forms for key in form.weights)]
        return {v for node in nodes for v in node.variables}

    def factored(self) -> "Term":
        """The same term with irreducible bases."""
        term = replace(self, powers={})
        for f, e in self.powers.items():
            sign, irreducibles = factors(f)
            term *= _number_to_power(sign, e)
            for g, m in irreducibles:
                term *= Term(powers={g: e * m})
        return term

    def raised(self, e: Linear) -> "Term":
        """A term without factorials to an integer power, or a positive number to any.

        Bases are split into irreducible ones and primes, so that 6**n and 2**n * 3**n look alike.
        """
        factored = self.factored()
        return _number_to_power(factored.number, e) * Term(
            powers={f: times(c, e) for f, c in factored.powers.items()},
            atoms={atom: times(c, e) for atom, c in factored.atoms.items()},
        )


def _add_exponents(a: Mapping[Any, Any], b: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """The exponents of a product. No exponent of `b` that is 0, or comes to 0, is kept."""
    if not b:
        return a
    exponents = dict(a)
    for key, value in b.items():
        if total := exponents[key] + value if key in exponents else value:
            exponents[key] = total
        else:
            exponents.pop(key, None)
    return exponents


def _number_to_power(c: Fraction, e: Linear) -> Term:
    """c**e. All but a fixed integer part of the exponent goes on the prime factors of c."""
    term, varying = Term(c) ** floor(e.constant), e - floor(e.constant)
    for integer, sign in ((c.numerator, 1), (c.denominator, -1)) if varying else ():
        spend_once(integer, integer.bit_length() ** 2 // 10 + integer.bit_length() ** 3 // 20_000)
        for prime, m in _primes(integer):
            term *= Term(powers={Linear(prime): varying * (sign * m)})
    return term


@lru_cache(maxsize=256)
def _primes(integer: int) -> list[tuple[int, int]]:
    """The integer's small prime factors, and what is left of it, with their exponents."""
    exponents = factorint(integer, limit=100_000, use_rho=False, use_pm1=False, use_ecm=False)
    return [(int(prime), int(m)) for prime, m in exponents.items()]


def from_polynomial(form: Linear) -> list[Term]:
    """The polynomial as a list of one term, or of none if it is 0."""
    if not form.weights:
        return [Term(form.constant)] if form else []
    c, f = primitive(form)
    return [Term(c, {f: _FIRST_POWER})]


def factorial_of(argument: Linear, e: int = 1) -> Term:
    """factorial(argument)**e, worked out if the argument is a fixed integer."""
    if argument.weights or argument.denominator != 1:
        return Term(factorials={argument: e})
    spend(int(argument.constant) ** 2 // 1000)
    return Term(Fraction(factorial(int(argument.constant)))) ** e


def _similarity_classes(
    terms: Sequence[Term],
) -> Iterable[tuple[Term, list[tuple[Fraction, dict[Linear, int]]]]]:
    """Groups of similar terms: a part that they share, and for each a rational function.

    Factorials whose arguments differ by an integer are written with the least of them, by (a + m)!
    = a! * (a + 1) * ... * (a + m). Each exponent of a polynomial is split into an integer and a
    remainder, and the slopes of a power of -1 are reduced mod 2.

    See Petkovsek, Wilf and Zeilberger, "A = B", section 5.6.
    """
    least: dict[Linear, Linear] = {}
    for argument in (argument for term in terms for argument in term.factorials):
        if argument.offset < least.setdefault(kind := _split(argument)[1], argument).offset:
            least[kind] = argument
    groups: dict[Any, tuple[Term, list[tuple[Fraction, dict[Linear, int]]]]] = {}
    for term in terms:
        spend(15 + 5 * len(term.powers))
        rest = Term(term.number, term.powers, {}, term.atoms) if term.factorials else term
        for argument, e in term.factorials.items():
            base = least[_split(argument)[1]]
            rest *= Term(factorials={base: e})
            spend(20 * (gap := (argument - base).offset) ** 2)
            for step in range(1, gap + 1):
                rest *= from_polynomial(base + step)[0] ** e
        c, integer_powers, varying = rest.number, {}, {}
        for f, power in rest.powers.items():
            whole, remainder = _split(power)
            if f.weights:
                integer_powers[f] = whole
            elif whole:
                c *= (Term(f.constant) ** whole).number
            if f == MINUS_ONE:
                remainder = Linear(0, {key: s % 2 for key, s in remainder.slopes.items()})
            if remainder:
                varying[f] = remainder
        parts: Any = (varying, rest.factorials, rest.atoms)
        if (key := tuple([frozenset(part.items()) for part in parts])) not in groups:
            groups[key] = Term(_UNIT, *parts), []
        groups[key][1].append((c, integer_powers))
    return groups.values()


@lru_cache(maxsize=4096)
def _split(form: Linear) -> tuple[int, Linear]:
    """An integer and a rest that add up to the form. The rest has a constant from 0 to below 1."""
    whole = form.offset // form.denominator
    return whole, form - whole if whole else form


def collect(terms: Sequence[Term]) -> list[Term]:
    """The same sum with no two terms similar; [] if they cancel.

    Each group is divided by its common factor, which leaves polynomials to multiply out and add.
    """
    collected = []
    for shared, group in _similarity_classes(terms):
        bases = dict.fromkeys(f for _, exponents in group for f in exponents)
        least = {f: min(exponents.get(f, 0) for _, exponents in group) for f in bases}
        common = shared * Term(powers={f: Linear(e) for f, e in least.items()})
        denominator = lcm(*(c.denominator for c, _ in group))
        multiples = defaultdict[tuple[tuple[Linear, int], ...], int](int)
        for c, exponents in group:
            cofactor = tuple((f, e) for f in bases if (e := exponents.get(f, 0) - least[f]))
            multiples[cofactor] += c.numerator * (denominator // c.denominator)
        if any(cofactors := [cofactor for cofactor, c in multiples.items() if c]):
            ring = Ring(f for cofactor in cofactors for f, _ in cofactor)
            products = (ring.product(multiples[x], dict(x)) for x in cofactors)
            total = ring.form(sum(products, ring.domain.zero))
        else:
            total = Linear(multiples[()])
        collected += [common * term for term in from_polynomial(total * Fraction(1, denominator))]
    return collected
