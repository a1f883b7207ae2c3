"""Each rule of the kernel accepts a sound step, and refuses one that breaks a side condition."""

from dataclasses import replace

import pytest
from sympy import (
    Abs,
    Dummy,
    Eq,
    Function,
    Integral,
    Mod,
    Mul,
    Ne,
    Piecewise,
    Pow,
    Product,
    Rational,
    S,
    Sum,
    Symbol,
    binomial,
    exp,
    factorial,
    gamma,
    log,
    oo,
    pi,
    sin,
    sqrt,
)

from symdice import prove
from symdice._algebra.inequalities.regions import Indeterminate
from symdice._limits.deadline import request
from symdice._proof import verdicts
from symdice._proof.effort import budget
from symdice._proof.kernel import claims
from symdice._proof.kernel.inference.bound_rules import Tangent
from symdice._proof.kernel.inference.exhaustion import Exhaustion
from symdice._proof.kernel.inference.general_rules import (
    Algebra,
    Cases,
    EachRemainder,
    Induction,
    Replacement,
    Residues,
    Termwise,
)
from symdice._proof.kernel.inference.series_rules import (
    AbsoluteValues,
    BinomialPower,
    BinomialSeries,
    Differences,
    Differentiation,
    HighestPower,
)
from symdice._proof.kernel.inference.steps import ProofStep
from symdice._proof.kernel.inference.sum_rules import (
    BinomialTheorem,
    Certificate,
    Exponential,
    Interchange,
    Reindexing,
    Telescoping,
)
from symdice._proof.kernel.syntax import Unsupported
from symdice._proof.kernel.translation import AbsoluteSum, Coefficient, Degree, Moment, translate
from symdice.symbols import k, n, p

i, j, t = (Symbol(name, integer=True) for name in "ijt")
r, x, z = Symbol("r", real=True), Symbol("x"), Indeterminate("z")
ZERO, ONE = S.Zero, S.One


def step(lhs, rhs, rule=None, uses=(), given=(), relation="=="):
    return ProofStep(
        S(lhs), S(rhs), tuple(given), rule or Algebra(), tuple(uses), relation=relation
    )


def accepted(steps):
    try:
        return claims.check_steps(steps, {}) is not None
    except Unsupported:
        return False


def times(factor):
    return Algebra(((S(factor), ()),))


def telescoped(total, value, g, given=()):
    _, low, high = total.limits[0]
    certificate = Certificate(((ONE, total),), low, None if high is oo else high, g)
    return [step(total, value, Telescoping(j, (certificate,)), given=given)]


def summed(high, relation):
    each = step(p, 0, relation=">")
    sides = Sum(p, (j, 1, high)), Sum(0, (j, 1, high))
    return [each, step(*sides, Termwise(j), [0], relation=relation)]


def doubling(start, bases):
    back = Induction(ONE, ((S(-2), ((i, i - 1),)),), i)
    recurrence = step(2**i - 2 * 2 ** (i - 1), 0, given=[i >= 1], relation=">=")
    base = step(2**i, 0, given=[Eq(i, 0)], relation=">")
    return [recurrence, base, step(2**i, 0, back, [0, *bases], [i >= start], ">")]


def expansion(size):
    total = Sum(binomial(size, j) * p**j, (j, 0, size))
    return [step(total, (1 + p) ** size, BinomialTheorem(p, ONE, size, ZERO, ONE))]


def extraction(high):
    rule = BinomialSeries(z, ONE, ZERO, ONE, (BinomialPower(ONE, ONE, ONE, -n, high),), k)
    total = Sum(binomial(-n, j) * Coefficient(1, z, k - j), (j, 0, high))
    return [step(Coefficient((1 + z) ** -n, z, k), total, rule)]


def difference(degree):
    total = Sum((-1) ** (n - j) * binomial(n, j) * j**degree, (j, 0, n))
    value = factorial(n) * Coefficient(z**degree, z, n)
    return [step(total, value, Differences(z**degree, z, n, ONE))]


def highest(c):
    f = c * z**2 + 1
    above = step(Coefficient(f, z, i), 0, given=[i > 2])
    return [step(Coefficient(f, z, 2), c), above, step(Degree(f, z), 2, HighestPower(i), [0, 1])]


def absolute(f):
    signs = step(Coefficient(1 + z, z, i), 0, relation=">=")
    return [signs, step(AbsoluteSum(f, z), f.subs(z, 1), AbsoluteValues(i, ZERO, False), [0])]


def exhausted(rhs, low, high, function=(1 + z) ** 3 / z):
    given = [i >= -2, i <= 3]
    return [step(Coefficient(function, z, i), rhs, Exhaustion(i, low, high), given=given)]


def parities(value):
    return [step(1, 1), step((-1) ** i, value, Residues(i, t), [0, 0])]


def thirds(value, modulus=3, symbol=i):
    return [step(Mod(symbol, 3) * (Mod(symbol, 3) - 1) * value, 0, EachRemainder(symbol, modulus))]


def halves(*given):
    parts = [step(r**2, 0, given=[side], relation=">") for side in (r < 0, r > 0)]
    return [*parts, step(r**2, 0, Cases(), [0, 1], given, ">")]


def reciprocal(size):
    total = Sum(1, (j, 1, 2))
    return [step(total, 2), step(1 / (total - size), Pow(2 - size, -1), Replacement(), [0])]


def triangle(start):
    swapped = Sum(1 / (i + j), (i, j + start, n), (j, 1, n))
    return [step(Sum(1 / (i + j), (j, 1, i), (i, 1, n)), swapped, Interchange())]


def reflected(high):
    return [step(Sum(p**j, (j, 0, high)), Sum(p**-j, (j, -n, 0)), Reindexing(ZERO, True))]


def mean(ratio):
    return [step(Moment(1 / (1 - ratio * z), z, 0), 1 / (1 - ratio), Differentiation())]


def tangent(point, at, relation=">=", given=()):
    rule = Tangent(S(point), S(at))
    return [step(exp(point), exp(at) * (1 + point - at), rule, given=given, relation=relation)]


def cancelled(top, bottom, value):
    return [step(exp(Mul(top, 1 / bottom, evaluate=False), evaluate=False), exp(value))]


PAIRS = {
    "a divisor": (
        [step(Mul(n + 1, 1 / (n + 1), evaluate=False), 1)],
        [step(Mul(n, 1 / n, evaluate=False), 1)],
    ),
    "the sign of a factor": (
        [step(p, 0, relation=">"), step(n * p, 0, times(n), [0], relation=">=")],
        [step(p, 0, relation=">"), step(i * p, 0, times(i), [0], relation=">=")],
    ),
    "a premise's range": (
        [step(Abs(r), r, given=[r >= 0]), step(2 * Abs(r), 2 * r, times(2), [0], [r >= 1])],
        [step(Abs(r), r, given=[r >= 0]), step(2 * Abs(r), 2 * r, times(2), [0], [r >= -1])],
    ),
    "a formal variable": ([step(z**2 / z, z)], [step(z, 1, given=[Eq(z, 1)])]),
    "real sides": ([step(r**2, 0, relation=">=")], [step(x**2, 0, relation=">=")]),
    "replacement": (reciprocal(S(3)), reciprocal(n)),
    "reversed limits": (summed(n, ">="), summed(i, ">=")),
    "an empty sum": (summed(n + 1, ">"), summed(n, ">")),
    "cases": (halves(Ne(r, 0)), halves()),
    "residues": (parities(1 - 2 * Mod(i, 2)), parities(1)),
    "the last remainder": (thirds(Mod(i, 3) - 2), thirds(1)),
    "a modulus": (thirds(Mod(i, 3) - 2, 6), thirds(1, 0)),
    "remainders of an integer": (thirds(Mod(i, 3) - 2), thirds(Mod(r, 3) - 2, symbol=r)),
    "every value": (
        exhausted(binomial(3, i + 1), -2, 3),
        exhausted(binomial(3, i + 1) + i * (i - 1), 0, 1),
    ),
    "the last value": (
        exhausted(binomial(3, i + 1), -9, 9),
        exhausted(Piecewise((1, i > 2), (binomial(3, i + 1), True)), -2, 3),
    ),
    "a polynomial": (exhausted(0, -2, 3, z**4), exhausted(0, -2, 3, z**4 + 1 / (1 - z))),
    "no other variable": (exhausted(0, -2, 3, 2 * z**4), exhausted(0, -2, 3, n * z)),
    "a pole at one value": (
        exhausted(Mul(0, 1 / (i - 4), evaluate=False), -2, 3, z**4),
        exhausted(Mul(0, 1 / i, evaluate=False), -2, 3, z**4),
    ),
    "a base case": (doubling(0, [1]), doubling(0, [])),
    "the measure": (doubling(0, [1]), doubling(-5, [1])),
    "a pole in the range": (
        telescoped(Sum(1 / (j * (j + 1)), (j, 1, n)), 1 - 1 / (n + 1), -1 / j),
        telescoped(Sum(1 / (j * (j + 1)), (j, -3, n)), -Rational(1, 3) - 1 / (n + 1), -1 / j),
    ),
    "the limit of G": (
        telescoped(Sum(p**j, (j, 0, oo)), 1 / (1 - p), -(p**j) / (1 - p)),
        telescoped(Sum(p**j, (j, 0, oo)), 1 / (1 - p) - 1, 1 - p**j / (1 - p)),
    ),
    "convergence": (
        telescoped(Sum(r**j, (j, 0, oo)), 1 / (1 - r), -(r**j) / (1 - r), [r > -1, r < 1]),
        telescoped(Sum(r**j, (j, 0, oo)), 1 / (1 - r), -(r**j) / (1 - r), [r >= -1, r < 1]),
    ),
    "reflection": (reflected(n), reflected(oo)),
    "the same pairs": (triangle(0), triangle(1)),
    "a size >= 0": (expansion(n), expansion(n - 1)),
    "the exponential series": (
        [step(Sum(x**j / factorial(j), (j, 0, oo)), exp(x), Exponential(x))],
        [step(Sum(x**j / factorial(j), (j, 1, oo)), exp(x), Exponential(x))],
    ),
    "a point off the tangent": (tangent(r, p, ">", [Ne(r, p)]), tangent(r, p, ">")),
    "a tangent's side": (tangent(r, 0), tangent(r, 0, "<=")),
    "a tangent is no equal": (tangent(p, 0, ">"), tangent(p, 0, "==")),
    "a tangent's point has a value": (tangent(r, 1 / (n + 1)), tangent(r, 1 / n)),
    "a real point of contact": (
        [step(exp(r), 1 + r, Tangent(r, r - r), relation=">=")],
        [step(exp(r), 1 + r, Tangent(r, Mul(0, x, evaluate=False)), relation=">=")],
    ),
    "an exponent that cancels": (cancelled(2 * n + 2, n + 1, 2), cancelled(2 * n + 3, n + 1, 2)),
    "an exponent's divisor": (cancelled(0, n + 1, 0), cancelled(0, n, 0)),
    "enough terms": (extraction(k), extraction(k - 1)),
    "a pole on the circle": (mean(p), mean(-ONE)),
    "the degree of f": (difference(n), difference(n + 1)),
    "a leading coefficient": (highest(n + 1), highest(n)),
    "signs of coefficients": (absolute(1 + z), absolute(1 - z)),
}


@pytest.mark.parametrize("name", PAIRS)
def test_side_conditions(name):
    sound, unsound = PAIRS[name]
    assert accepted(sound)
    assert accepted(unsound[:-1]) and not accepted(unsound)


def test_every_rule_is_tested_and_states_its_theorem():
    assert {type(s.rule) for sound, _ in PAIRS.values() for s in sound} == set(claims.RULES)
    assert all(len(rule.__doc__.split()) > 10 for rule in claims.RULES)


def test_a_formal_variable_has_no_assumptions():
    zero = Indeterminate("z", zero=True)
    steps = (step(zero, 0), step(1, 0, Induction(zero, (), ZERO), [0]))
    assert not accepted(steps[:1])
    assert not replace(prove(1, 1), rhs=ZERO, steps=steps).check()


def test_an_index_cannot_capture():
    bound = translate(Sum(binomial(n, j), (j, 0, n)))
    assert bound == translate(Sum(binomial(n, i), (i, 0, n)))
    assert bound.subs({translate(n): translate(j)}) == translate(Sum(binomial(j, i), (i, 0, j)))


@pytest.mark.parametrize(
    ("expr", "named"),
    [
        (sin(n), "sin"),
        (log(n + 1), "log"),
        (gamma(p), "gamma"),
        (pi * n, "pi"),
        (Function("f")(n), "f(n)"),
        (Product(j, (j, 1, n)), "Product"),
        (Integral(r, (r, 0, p)), "Integral"),
        (Sum(2**j, (j, -oo, 0)), "-oo"),
        (sqrt(x), "exponent"),
        (Sum(sin(j), (j, 0, n)), "sin"),
        (1 / (n - 3) + 1, "1/(n - 3)"),
        (Sum(1 / j, (j, 1, oo)), "converge"),
    ],
)
def test_what_is_outside_the_language_is_undecided_and_named(expr, named):
    proof = prove(expr, expr)
    assert proof.verdict == "undecided" and named in proof.reason


def test_what_is_remembered_holds_only_for_its_range_and_premises():
    """In one request and one budget, each false step comes after a true one much like it."""

    @request
    def verdicts_in_turn(*proofs):
        with budget():
            return [accepted(steps) for steps in proofs]

    for name, (sound, unsound) in PAIRS.items():
        assert verdicts_in_turn(sound, unsound, sound) == [True, False, True], name
    for lhs, rhs in [(Abs(r), r), ((r + 1) / r, 1 + 1 / r)]:
        narrow, wide = ([step(lhs, rhs, given=given)] for given in ([r > 0], []))
        assert verdicts_in_turn(narrow, wide) == [True, False]


def test_a_symbol_is_translated_as_each_table_reads_it():
    @request
    def under(*tables):
        return [translate(whole, names) for whole in [x + 1] for names in tables]

    assert under({}, {x: translate(n)}, {}) == [*map(translate, (x + 1, n + 1, x + 1))]


def test_symbols_of_one_name_stay_apart():
    a, b = Dummy("x"), Dummy("x")
    both = ((a + 1) * (b + 2) + (b + 1) * (a + 2)) * 2**n
    assert accepted([step(both, (2 * a * b + 3 * a + 3 * b + 4) * 2**n)])
    assert not accepted([step(both, (a * b + 3 * a + 3 * b + 4) * 2**n)])


def test_definitions_that_double_at_each_level_are_refused():
    nested = r
    for shift in range(1, 17):
        nested = Abs(nested - shift, evaluate=False)
    assert "this long" in prove(nested + 1, 0, relation=">=").reason


def test_a_tactic_has_to_end_at_the_claim():
    other = verdicts.attempt(claims.Claim(ONE, S(2)), lambda s, _: s.prove(claims.Claim(ONE, ONE)))
    assert other.verdict == "undecided"
