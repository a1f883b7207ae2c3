"""Formulas as text and as LaTeX, and the limits on printing them."""

import pytest
from known import bl
from sympy import Add, Function, Mul, Piecewise, Rational, binomial

from symdice import Document, Math, d, latex, limits
from symdice._limits.deadline import OutOfTime, request
from symdice._render import decimals
from symdice._render.formulas.plain_printer import formula_text
from symdice._render.formulas.tex_printer import formula_tex
from symdice._render.latex.line_breaking import lay_out
from symdice.errors import LimitError
from symdice.symbols import k, n


def long_polynomial(terms=60):
    return Add(*(Rational((-7) ** (90 + i), 3**i) * k**i for i in range(terms)))


@pytest.mark.parametrize(
    "around", [1, -1, Rational(-2, 3) / 6**k, n * (n + 1) ** 2 / (k + 1), binomial(n, k) * 2**n]
)
def test_a_long_sum_in_a_product_prints_as_sympy_would(around):
    for power in (1, -1):
        expr = Mul(around, long_polynomial() ** power)
        assert formula_text(expr) == str(expr)


def test_a_long_sum_is_not_printed_again_for_each_expression_round_it(monkeypatch):
    written, counts, long = [], [], long_polynomial()
    monkeypatch.setattr(decimals, "integer_text", lambda x: written.append(x) or str(x))
    for expr in (long, Piecewise((0, k < 1), (long / 6**k, True))):
        written.clear()
        lay_out([(Math("f"), [(expr, "")])], longest=None)
        counts.append(written.count(7**120))
    assert counts[0] == counts[1] > 0


def test_a_long_sum_is_marked_as_rounded_each_time():
    long = long_polynomial()
    source = Document("t").equations((n, long), (k, long)).export("latex")
    assert source.count(r"\approx") == 2


def test_powers_stay_those_of_the_dies_chances():
    assert (n @ d(6).count(at_least=5)).pmf(k) == binomial(n, k) * Rational(1, 3) ** k * Rational(
        2, 3
    ) ** (n - k)
    assert r"\left(\frac{5}{9}\right)^{k}" in latex((n @ d(9).count(at_least=5)).pmf(k))
    assert r"\left(\frac{2}{3}\right)^{n - j}" in latex((n @ bl).pmf(k))
    assert r"\left(\frac{1}{3}\right)^{k}" in latex((n @ d(6).count(at_least=5)).pmf(k))


PRINTERS = [formula_text, formula_tex, lambda expr: lay_out([(expr, [])])]


@pytest.mark.parametrize("printer", PRINTERS)
def test_a_formula_that_is_vast_as_a_tree_is_refused_by_its_size(printer):
    formula = n
    for _ in range(40):
        formula = Add(formula, Mul(k, formula, evaluate=False), evaluate=False)
    with pytest.raises(LimitError, match="printing a formula"):
        printer(formula)


@pytest.mark.parametrize("printer", PRINTERS)
def test_printing_keeps_to_the_deadline(ticking_clock, printer):
    formula = Add(*(i * k**i for i in range(100)))
    with limits(work=100), pytest.raises(OutOfTime):
        request(printer)(formula)


@pytest.mark.parametrize("printer", PRINTERS)
def test_printing_keeps_to_the_limit_on_memory(printer):
    long_numbers = Add(*((i << 30_000) * k**i for i in range(100)))
    many_bases = Add(*(Function("f")(k * i) for i in range(400)))
    for formula in (long_numbers, many_bases):
        with limits(memory=1), pytest.raises(LimitError, match="'memory'"):
            printer(formula)


def test_a_negative_factor_is_not_read_as_a_difference():
    assert latex(Mul(k, -2, evaluate=False)) == r"k \left(-2\right)"
