"""What is worked out in rings, or counted part by part, is just what SymPy's own functions give."""

from fractions import Fraction
from itertools import product

import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

from symdice._algebra.expressions import rings
from symdice._algebra.expressions.binomials import binomial
from symdice._algebra.expressions.operations import operation_count
from symdice._algebra.expressions.parts import parts_in, symbols_in
from symdice._algebra.inequalities.linear import Inequality, Linear, is_infeasible, project
from symdice._algebra.inequalities.regions import Region
from symdice._algebra.polynomials.expansion import cancelled
from symdice._algebra.polynomials.factoring import factor_plainly, sum_of_products
from symdice.symbols import k, n, p, z

SMALL = st.integers(-3, 3)
ATOMS = st.sampled_from([n, k, p, z]) | st.builds(sp.Rational, SMALL, st.integers(1, 3))


def built_from(atoms, powers):
    def extended(parts):
        lists = st.lists(parts, min_size=2, max_size=3)
        raised = st.builds(lambda x, e: x**e if x.expand() != 0 else x, parts, powers)
        return lists.map(sum) | lists.map(sp.prod) | raised

    return st.recursive(atoms, extended, max_leaves=6)


POLYNOMIALS = built_from(ATOMS, st.just(2))
QUOTIENTS = st.builds(lambda f, g: f / g if g.expand() != 0 else f, POLYNOMIALS, POLYNOMIALS)


@given(POLYNOMIALS)
def test_multiplying_out(f):
    assert rings.expanded(f) == sp.expand(f)


@given(QUOTIENTS)
def test_factoring_and_cancelling(f):
    assert sp.cancel(factor_plainly(f) - f) == 0
    assert sp.cancel(cancelled(f) - f) == 0
    assert sp.gcd(*cancelled(f).as_numer_denom()).is_Rational


@given(POLYNOMIALS)
def test_factors_are_irreducible(f):
    constant, factors = rings.factor_quotient(f, rings.by_name(f.free_symbols))
    assert sp.expand(constant * sp.prod(g**e for g, e in factors) - f) == 0
    assert all(
        sp.factor_list(g, *sorted(g.free_symbols, key=str)) == (1, [(g, 1)]) for g, _ in factors
    )


@given(st.lists(st.builds(sp.Rational, st.integers(-300, 300), st.integers(1, 3)), max_size=14))
def test_a_polynomial_is_built_in_canonical_form(coefficients):
    for x in (z, sp.floor(k / 6)):
        plain = sp.Add(*(c * x**i for i, c in enumerate(coefficients)))
        assert rings.in_powers_of(x, enumerate(coefficients)) == plain


def test_counting_operations():
    parts = [n, -k, 2 * n / 3, n - k, -n - 1, 1 / (1 - p), 2**n, 3**-n, sp.floor(k / 3), z**2]
    for a, b, c in product(parts, repeat=3):
        for formula in (a * b + c, a / b - 5 * c, sp.Piecewise((a * c, k > 2), (b, True))):
            assert operation_count(formula) == formula.count_ops(), formula


@given(st.lists(SMALL, min_size=3, max_size=4), st.integers(0, 3), st.booleans())
def test_a_polynomial_that_is_shown_positive_is_so(coefficients, low, strict):
    for x, region, points in [
        (n, Region.of([n], [n >= low]), range(low, low + 9)),
        (p, Region.of([p]), [sp.Rational(i, 12) for i in range(1, 12)]),
    ]:
        f = sum(c * x**i for i, c in enumerate(coefficients))
        if region.positive(f, strict):
            assert all(f.subs(x, at) > 0 if strict else f.subs(x, at) >= 0 for at in points)


@given(st.lists(st.tuples(SMALL, SMALL, SMALL, st.booleans()), max_size=5), st.booleans())
def test_elimination_loses_no_point(rows, is_real):
    x = p if is_real else k
    rows = [Inequality(Linear(Fraction(c, 2), {n: a, x: b}), strict) for a, b, c, strict in rows]
    tight = frozenset(row.tight() for row in rows)

    def meets(row, point):
        value = row.form.constant + sum(c * point[s] for s, c in row.form.slopes.items())
        return value > 0 if row.strict else value >= 0

    bounds = project(tight, n)
    for a, b in product(range(-4, 5), repeat=2):
        point = {n: a, x: Fraction(b, 2) if is_real else b}
        assert all(meets(row, point) == meets(row.tight(), point) for row in rows)
        if all(meets(row, point) for row in rows):
            assert not is_infeasible(tight) and all(meets(row, point) for row in bounds)


@given(st.lists(st.lists(POLYNOMIALS | QUOTIENTS, min_size=1, max_size=2), min_size=1, max_size=3))
def test_a_sum_of_products(products):
    assert sp.cancel(sum_of_products(products) - sum(map(sp.prod, products))) == 0


@given(QUOTIENTS, POLYNOMIALS)
def test_the_symbols_and_the_parts_of_a_formula(f, g):
    inner = sp.Sum(f * sp.floor(g / 2), (k, 0, n), (n, 1, k))
    formula = sp.Piecewise((sp.Sum(f, (k, 0, 3)), n > 1), (inner**2, True))
    for part in (formula, *(case.expr for case in formula.args)):
        assert symbols_in(part) == part.free_symbols
        assert parts_in(part, sp.Sum, sp.floor) == part.atoms(sp.Sum, sp.floor)


@given(st.lists(SMALL, min_size=6, max_size=6))
def test_a_binomial_is_evaluated_just_where_sympys_is(c):
    j = sp.Symbol("j", integer=True)
    top, bottom = c[0] * j + c[1] * n + c[2], c[3] * j + c[4] * n + c[5]
    assert binomial(top, bottom).replace(binomial, sp.binomial) == sp.binomial(top, bottom)
    assert isinstance(binomial(top, bottom), binomial) == isinstance(
        sp.binomial(top, bottom), sp.binomial
    )
