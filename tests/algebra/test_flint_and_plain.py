"""The shortcuts for large dense work, each against plain arithmetic, with FLINT and without."""

import subprocess
import sys
from collections import Counter
from fractions import Fraction
from math import comb
from random import Random

import pytest
from sympy import Matrix, Rational, Symbol

from symdice import Process, d, limits
from symdice._algebra.markov import dense_systems, elimination, systems
from symdice._algebra.polynomials import dense, flint
from symdice._algebra.series import power_products
from symdice.errors import RuleError

needs_flint = pytest.mark.skipif(not flint.is_available(), reason="this test needs python-flint")


@pytest.fixture(params=[False, pytest.param(True, marks=needs_flint)], ids=["plain", "flint"])
def backend(request, monkeypatch):
    """FLINT is off, or else it is on and has to be used."""
    calls = []

    def counted(function):
        return lambda *arguments: calls.append(function) or function(*arguments)

    monkeypatch.setattr(flint, "is_available", lambda: request.param)
    monkeypatch.setattr(flint, "product", counted(flint.product))
    monkeypatch.setattr(flint, "DenseSystem", counted(flint.DenseSystem))
    monkeypatch.setattr(dense_systems, "_FEWEST_STEPS_FOR_FLINT", 1)
    yield Random(request.node.name)  # other dice each way, since results are remembered
    assert bool(calls) == request.param


def convolved(a, b):
    weights = Counter()
    for x, p in a.items():
        for y, q in b.items():
            weights[x + y] += p * q
    return weights


def shares(weights):
    total = sum(weights.values())
    return {x: Fraction(w) / total for x, w in weights.items() if w}


def test_products(backend):
    for size in (1, 150, 359, 400):
        a, b = ([backend.randint(-(10**30), 10**30) for _ in range(n)] for n in (160, 200))
        exact = convolved(dict(enumerate(a)), dict(enumerate(b)))
        assert dense.multiply(a, b, size) == [exact[i] for i in range(min(size, 359))]


def test_pools_of_uneven_dice(backend):
    weights = {face: backend.randint(1, 999) for face in range(-7, 33)}
    total = {0: 1}
    for _ in range(30):
        total = convolved(total, weights)
    assert (30 @ d(weights)).pmfs(-210, -100) == [shares(total)[x] for x in range(-210, -99)]
    assert (30 @ d(weights)).chances() == shares(total)


def series_of(factors, size):
    """By one product or long division for each copy of each factor."""
    series = [Fraction(1)] + [Fraction(0)] * (size - 1)
    for f, e in factors.items():
        for _ in range(abs(e)):
            before, series = series, []
            for k in range(size):
                earlier = before if e > 0 else series
                rest = sum(c * earlier[k - i] for i, c in enumerate(f[: k + 1]) if i and c)
                series.append(before[k] * f[0] + rest if e > 0 else (before[k] - rest) / f[0])
    return series


def test_products_of_powers_by_every_method(backend):
    def factor(length):
        top, gaps = backend.choice([1, 17, 10**12]), backend.choice([0, 0, 0.8])
        inner = [backend.randint(-top, top) * (backend.random() >= gaps) for _ in range(length)]
        return backend.randint(1, top), *inner, backend.choice([-top, top])

    for _ in range(40):
        factors = {
            factor(backend.choice([0, 2, 9, 30])): backend.choice([1, 2, 3, 9, -1, -4])
            for _ in range(backend.randint(1, 3))
        }
        size = backend.choice([1, 7, 60, 110])
        numerators, denominator = power_products.expand(factors, size)
        assert [Fraction(x, denominator) for x in numerators] == series_of(factors, size)


@pytest.mark.parametrize("top", [1, 127, 128, 129, 255, 256, 2**15, 2**16 - 1])
def test_a_packed_product_has_room_for_its_largest_coefficient(top):
    for f in ((top,), (-top,), (top, 1), (1, -top), (top, 0, top)):
        for e in (2, 3, 8):
            assert power_products.product({f: e}) == series_of({f: e}, e * (len(f) - 1) + 1)


@needs_flint
@pytest.mark.parametrize("size", [40, 1500, 3000, 5941])
def test_a_power_in_flint_is_cut_short_before_or_after(size, monkeypatch):
    factors = {tuple(Random(1).choices(range(1, 18), k=100)): 60}
    in_flint = power_products.expand(factors, size)
    monkeypatch.setattr(flint, "is_available", lambda: False)
    assert power_products.expand(factors, size) == in_flint


def dense_rows(random, size):
    return [[random.randint(1, 9) for _ in range(size + 1)] for _ in range(size)]


def test_a_dense_cycle(backend):
    rows = dense_rows(backend, size := 14)
    process = Process(0, lambda i: d(dict(enumerate(rows[i]))), until=lambda i: i == size)
    moves = Matrix([[Rational(w, sum(row)) for w in row[:size]] for row in rows])
    visits = (Matrix.eye(size) - moves).inv()
    means = visits * Matrix.ones(size, 1)
    second = ((2 * visits - Matrix.eye(size)) * means)[0]
    assert (process.steps().mean(), process.steps().variance()) == (
        means[0],
        second - means[0] ** 2,
    )


def test_a_dense_cycle_with_no_way_out(backend):
    rows = [{j: 12 if i == j else -1 for j in range(13)} for i in range(13)]
    with pytest.raises(RuleError, match=str(elimination.no_way_out())[:20]):
        systems.linear_system(rows).solve([1] * 13)


def test_a_symbolic_way_into_a_dense_cycle():
    rows, p = dense_rows(Random(1), size := 13), Symbol("p", positive=True)

    def mean(weight):
        def step(i):
            return d({0: weight, 1: 1}) if i < 0 else d(dict(enumerate(rows[i])))

        return Process(-1, step, until=lambda i: i == size).steps().mean()

    assert mean(p).subs(p, 3) == mean(3)


@pytest.mark.parametrize("count", [range(1, 41), range(3, 30), [*range(25), *range(40, 70)]])
@pytest.mark.parametrize("faces", [[1, 2, 3, 4], [0, 1], [-2, -1, 0, 3], [2, 2, 5], [0]])
def test_a_pool_whose_size_has_long_runs(count, faces):
    expected, total = Counter(), {0: Fraction(1)}
    for size in range(max(count) + 1):
        expected.update(total if size in count else {})
        total = convolved(total, shares(Counter(faces)))
    assert (d(list(count)) @ d(faces)).chances() == shares(expected)


def test_a_pool_of_exploding_dice_whose_size_has_long_runs():
    die = d(3).explode()
    by_sizes = [sum((size @ die).pmf(x) for size in range(1, 31)) / 30 for x in range(40)]
    assert (d(30) @ die).pmfs(0, 39) == by_sizes


def test_a_product_with_no_room_in_flint_is_worked_out_without_it(monkeypatch):
    monkeypatch.setattr(flint, "product", None)
    row = [comb(4000, i) for i in range(4001)]
    with limits(memory=3):
        product = dense.multiply(row, [comb(20, i) for i in range(21)])
    assert product[::100] == [comb(4020, i) for i in range(0, 4021, 100)]


def test_flint_may_be_absent():
    script = """if True:
        import sys
        sys.modules["flint"] = None
        from symdice._algebra.polynomials import dense, flint
        assert not flint.is_available()
        assert dense.multiply(range(1, 200), range(1, 200))[:3] == [1, 4, 10]
    """
    subprocess.run([sys.executable, "-c", script], check=True)
