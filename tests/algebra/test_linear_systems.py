"""Each way to solve a component's equations, checked by multiplying the solution back."""

from random import Random

import pytest
from sympy import Matrix
from sympy.utilities.iterables import strongly_connected_components

from symdice._algebra.markov import dense_systems, tearing
from symdice._algebra.markov.chains import Transition, components
from symdice._algebra.markov.elimination import Elimination
from symdice._algebra.markov.systems import Adjugate, equations, linear_system
from symdice._algebra.markov.tearing import Tearing
from symdice._algebra.polynomials import flint
from symdice.errors import RuleError

SOLVERS = [Adjugate, Elimination, Tearing]


@pytest.fixture(autouse=True, params=["plain", "flint", "either"])
def dense_solver(request, monkeypatch):
    if request.param == "plain":
        monkeypatch.setattr(flint, "is_available", lambda: False)
    elif not flint.is_available():
        pytest.skip("this test needs python-flint")
    elif request.param == "flint":
        monkeypatch.setattr(dense_systems, "_FEWEST_STEPS_FOR_FLINT", 1)


def matrix(random, size, neighbours, most=9, *, transposed=False):
    """The equations of a chain in which every state has a way out."""
    steps = []
    for state in range(size):
        weights = {target: random.randint(1, most) for target in neighbours(state)}
        total = sum(weights.values()) + random.randint(1, 2)
        steps.append(Transition(tuple(weights), tuple(weights.values()), total))
    return equations(range(size), steps, transposed=transposed)


def any_matrix(random):
    size = random.randint(1, 14)
    degree, most = random.choice([1, 2, 3, size]), random.choice([1, 9, 10**30])
    targets = [random.choices(range(size), k=degree) for _ in range(size)]
    return matrix(random, size, targets.__getitem__, most, transposed=random.random() < 0.5)


def assert_solves(system, rows, random):
    right = [random.choice([0, 1, -(10**40), random.randint(-99, 99)]) for _ in rows]
    x = system.solve(right)
    assert {*map(type, x), type(system.determinant)} == {int}
    assert [sum(entry * x[j] for j, entry in row.items()) for row in rows] == [
        system.determinant * side for side in right
    ]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("seed", range(2))
def test_small_matrices(solver, seed):
    random = Random(seed)
    for _ in range(15):
        system = solver(rows := any_matrix(random))
        full = Matrix([[row.get(j, 0) for j in range(len(rows))] for row in rows])
        assert system.determinant == full.to_DM().det()
        assert_solves(system, rows, random)


SHAPES = {
    "a ring": lambda s: [(s + by) % 200 for by in (-2, 1, 5)],
    "a grid": lambda s: [s + by for by in (-14, -1, 1, 14)],
    "a tree": lambda s: [(s - 1) // 2, 2 * s + 1, 2 * s + 2],
    "a star": lambda s: [0] if s else range(200),
    "a restart": lambda s: [0, s + 1],
    "long jumps": lambda s: [s + 1, s - 20],
}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("packed_bits", [1, 10**6, 2**27])
def test_tearing_large_matrices(name, packed_bits, monkeypatch):
    monkeypatch.setattr(tearing, "_MOST_PACKED_BITS", packed_bits)
    random = Random(name)
    rows = matrix(random, 200, SHAPES[name], 3, transposed=packed_bits > 1)
    assert_solves(Tearing(rows), rows, random)


def test_tearing_is_chosen_unless_it_leaves_too_much():
    def chosen(name, size=200):
        return type(linear_system(matrix(Random(0), size, SHAPES[name])))

    assert chosen("a grid") is chosen("a ring") is Tearing
    assert chosen("a tree", 4000) is Elimination


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_closed_cycle_is_refused(solver):
    steps = [Transition(((s + 1) % 9, (s + 3) % 9), (1, 2), 3) for s in range(9)]
    with pytest.raises(RuleError, match="never ends"):
        solver(equations(range(9), steps, transposed=True)).solve([1] * 9)


def test_components_are_those_of_sympy():
    random = Random(0)
    for size in [*range(12)] * 20:
        graph = [random.choices(range(size), k=random.randint(0, 3)) for _ in range(size)]
        edges = [(node, target) for node in range(size) for target in graph[node]]
        assert components(graph) == strongly_connected_components((range(size), edges))
