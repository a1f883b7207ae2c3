"""Linear forms are kept in integers, and have to agree with plain fractions."""

from fractions import Fraction
from itertools import product

from hypothesis import given
from hypothesis import strategies as st
from sympy import symbols

from symdice._algebra.inequalities.linear import Inequality, Linear, is_infeasible

i, j = symbols("i j", integer=True)
x = symbols("x", real=True)
NUMBERS = st.builds(Fraction, st.integers(-6, 6), st.integers(1, 4))
FORMS = st.builds(Linear, NUMBERS, st.dictionaries(st.sampled_from([i, j, x]), NUMBERS))
ROWS = st.builds(Inequality, FORMS, st.booleans())
POINTS = [
    {i: a, j: b, x: Fraction(c, 2)} for a, b, c in product(range(-2, 3), range(-2, 3), range(-2, 3))
]


def at(form, point):
    return form.constant + sum(c * point[symbol] for symbol, c in form.slopes.items())


def holds(row, point):
    return at(row.form, point) > 0 if row.strict else at(row.form, point) >= 0


@given(FORMS, FORMS, NUMBERS)
def test_arithmetic(f, g, c):
    combined = f * c - g + c
    assert all(at(combined, p) == at(f, p) * c - at(g, p) + c for p in POINTS[::7])
    rebuilt = Linear(combined.constant, combined.slopes)
    assert rebuilt == combined and hash(rebuilt) == hash(combined)
    assert f + g - g == f and all(f.slopes.values())
    assert all(at(f, {**POINTS[0], s: at(f.root(s), POINTS[0])}) == 0 for s in f.slopes)


@given(ROWS)
def test_a_tight_row_has_the_same_points(row):
    tight, negated = row.tight(), row.negated()
    assert all(holds(row, p) == holds(tight, p) != holds(negated, p) for p in POINTS)


@given(st.lists(ROWS, max_size=5))
def test_rows_with_a_point_are_not_infeasible(rows):
    if is_infeasible(frozenset(row.tight() for row in rows)):
        assert not any(all(holds(row, p) for row in rows) for p in POINTS)
