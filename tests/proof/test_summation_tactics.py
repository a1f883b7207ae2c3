"""The parts of Gosper's and Zeilberger's algorithms."""

from fractions import Fraction

import pytest
from known import j, m
from sympy import QQ, Sum, binomial, ring
from sympy.polys.rings import PolyElement

from symdice import prove
from symdice._algebra.expressions import rings
from symdice._algebra.inequalities import regions
from symdice._proof.tactics.sums import gosper
from symdice._proof.tactics.sums.rational_functions import expand_in_ring
from symdice.symbols import k, n


def test_linear_factors_need_no_general_algorithm(monkeypatch):
    def nonlinear_only(function):
        def checked(f, *symbols):
            assert f.as_poly().total_degree() > 1
            return function(f, *symbols)

        return checked

    regions.factor_polynomial.cache_clear()
    rings._factors_of_monic.cache_clear()
    general = PolyElement.factor_list
    monkeypatch.setattr(
        PolyElement, "factor_list", lambda f: nonlinear_only(lambda _: general(f))(f.as_expr())
    )
    monkeypatch.setattr(gosper, "Poly", nonlinear_only(gosper.Poly))
    assert prove(Sum(binomial(n, j) * binomial(m, k - j), (j, 0, k)), binomial(n + m, k))


def test_products_keep_their_denominators():
    domain, f, g = ring([k, n], QQ)[0], k / 2 - n / 3 + 1, n**2 - 7
    assert expand_in_ring(domain, Fraction(-5, 4), {f: 3, g: 1, k: 0}) == domain(-5 * f**3 * g / 4)
    assert expand_in_ring(domain, Fraction(0), {f: 1}) == domain.zero


@pytest.mark.parametrize(
    ("f", "g", "shift"),
    [
        (2 * j + n + 7, 2 * j + n + 1, (3, 1)),
        (n - j - 2, j - n, (2, -1)),
        (2 * j + n + 2, 2 * j + n + 1, None),
        (j + n, j + n + 1, None),
        (j + n, j + n, None),
        (j + 2 * n + 1, j + n, None),
        ((j + 2) ** 2 + n, j**2 + n, (2, 1)),
        (j**2 + 1, j, None),
    ],
)
def test_shifts_between_factors(f, g, shift):
    assert gosper.shift_between(f, g, j) == shift
