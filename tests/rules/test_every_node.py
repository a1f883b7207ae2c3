"""Every kind of node and every construct, through every visitor."""

import pickle
from collections import Counter
from contextlib import suppress
from typing import get_args

import pytest
from known import evaluate, i
from sympy import Rational, series

from symdice import explain, parse, prove
from symdice._api.construction.handles import rule_of
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import Function, Readout, Test
from symdice._rules.core.lower import lower
from symdice._rules.dag import walk
from symdice._rules.syntax.nodes import Rule
from symdice._rules.syntax.recorded import CountPieces
from symdice.errors import UnsupportedError
from symdice.symbols import p, z

# X is a die with a symbolic weight, so each roll is read once as formulas and once as numbers.
SPELLED = [
    "X",
    "X.reroll(1).clamp(high=2)",
    "X.reroll(1, times=None)",
    "X.explode(depth=1).count(at_least=2)",
    "X.explode()",
    "X.penetrate()",
    "3 @ X",
    "d(2) @ X",
    "Pool([X, d(2)])",
    "(3 @ X).keep_highest(2)",
    "Pool([X, d(4), X]).drop_lowest(1)",
    "X.total() + 2",
    "9 - X * 2",
    "abs(X - 2)",
    "X * d(2)",
    "d(6) // X",
    "d(6) % X",
    "X >= d(3)",
    "maximum(X, d(2))",
    "minimum(X, 2)",
    "(3 @ X).largest_set()",
    "Pool([X, d(4)]).longest_run()",
    "X.rolls_to(4)",
]
UNSPELLED = [
    "X.score({1: 2, 3: 5})",
    "mixture([((2 @ X).assuming(p <= Rational(1, 2)), 1), (0, 1)])",
    "X.compound(depth=2).count(on=[4, 5])",
    "mixture([(X, p), (d(2), 1)])",
    "(2 @ X).given(at_least=4)",
    "X.then(lambda count: count @ d(2))",
    "X.roll_again(on=3)",
    "(2 @ X).roll_again(when=lambda dice: dice == (3, 3))",
    "(2 @ X).tally(ones=1, odd=[1, 3]).given(odd=[1, 2]).score(lambda ones, odd: ones * odd)",
    "together(X, d(2)).then(max)",
    "(2 @ X).dice().given(when=lambda low, high: low < high).then(sum)",
    "(3 @ X).by_rank([-1, ..., 2])",
    "(2 @ X).reroll(on=1, up_to=1)",
    "(2 @ X).keep_highest(1).explode()",
    "(3 @ X).keep_highest(2).clamp(low=2)",
    "X + parse('2d2rol1', 'avrae')",
    "Deck([1, 1, 2, 3]).deal(X)",
    "X + Deck([1, 1, 2]).hands(1, 1).then(lambda a, b: a == b)",
    "fold(lambda best, face, a, b: max(best, face * (a > b)), 2 @ X, d(3), start=0)",
    "Process(0, lambda _: X, until=lambda face: face > 1).sum_of(int)",
    "Process(0, lambda _: X, until=lambda face: face > 1).end()",
    "Process(0, lambda _: X, until=lambda face: face > 1).after(2)",
]
MORE_POOLS = [
    "0 @ X",
    "1001 @ X",
    "(0 @ X).keep_highest(1)",
    "(3 @ X.explode()).drop_lowest(1)",
    "(3 @ X.explode()).keep_highest(2).count(at_least=3)",
    "Pool([X.explode(), 2, 2 @ d(4), X.compound()]).keep_lowest(3)",
    "Pool([X.explode(depth=2), d(3)]).dice()",
    "(3 @ X.explode(depth=1)).by_rank([-1, ..., 2])",
    "together(X, 'name', together())",
]
CHANCE = Rational(2, 7)


def built(source):
    return evaluate(source.replace("X", "d({1: p, 2: 1, 3: 1 - p})"))


def test_the_examples_hold_every_kind():
    rules = [rule_of(built(source)) for source in SPELLED + UNSPELLED]
    # This one is an ordinary process once it has numbers, and is read in test_skip_free.py.
    rules.append(rule_of(built("Process(0, lambda x: x + 1, until=lambda x: x >= n).steps()")))
    # These have no formulas in p, and are read in test_unbounded.py.
    rules.append(rule_of(built("X.explode().then(lambda x: x // 2)")))
    rules.append(rule_of(built("together(X.explode(), 1).given(when=lambda x, y: x > y)")))
    assert {type(part) for rule in rules for part in walk(rule)} >= set(get_args(Rule))
    lowered = {type(part) for rule in rules for part in walk(lower(rule))}
    lowered.add(CountPieces)  # which has no formulas, and is read in test_tallies.py
    assert lowered >= {*get_args(Core), *get_args(Function), *get_args(Test), *get_args(Readout)}


@pytest.mark.slow
@pytest.mark.parametrize("source", SPELLED + UNSPELLED)
def test_the_visitors_agree(source):
    symbolic = built(source)
    roll = symbolic.subs(p=CHANCE)
    chances = roll.pmfs(0, 7)
    for outcome, count in Counter(roll.sample(1000, seed=1)).items():
        chance = roll.pmf(outcome)
        assert chance > 0 and (count - 1000 * chance) ** 2 <= 25_000 * chance * (1 - chance) + 25
    for function in (roll.pgf(), symbolic.pgf().subs(p, CHANCE)):
        start = series(function.cancel(), z, 0, 8).removeO()
        assert [start.coeff(z, k) for k in range(8)] == chances
        assert function.diff(z).subs(z, 1) == roll.mean()
    formula = symbolic.pmf(i)
    assert [formula.subs({p: CHANCE, i: k}).doit() for k in range(8)] == chances
    assert symbolic.at_least(3).subs(p, CHANCE).doit() == 1 - sum(chances[:3])
    assert symbolic.variance().subs(p, CHANCE).doit() == roll.variance() == (roll // 1).variance()
    assert [row[1] for row in roll.table(0, 7).rows] == chances
    assert pickle.loads(pickle.dumps(symbolic)).subs(p=CHANCE) == roll
    assert prove(roll, roll // 1) and prove(roll, roll + 1).verdict == "refuted"


@pytest.mark.parametrize("source", SPELLED + UNSPELLED)
def test_every_roll_can_be_told(source):
    roll, text = built(source).subs(p=CHANCE), None
    with suppress(UnsupportedError):
        text = roll.notation()
    assert (text is None) == (source in UNSPELLED)
    assert text is None or parse(text) == roll
    assert pickle.loads(pickle.dumps(roll)) == roll
    assert any(word in roll._repr_markdown_() for word in ("mean", r"\text{chance}"))
    assert roll.describe()[:20] in explain(roll, samples=50).export(
        "markdown", figures="embed"
    ).replace("\\", "")


@pytest.mark.parametrize("source", SPELLED + UNSPELLED + MORE_POOLS)
def test_a_seed_gives_the_same_samples_from_iterators_as_from_playing(source, monkeypatch):
    roll = built(source).subs(p=CHANCE)
    streamed = roll.sample(60, seed=1)
    monkeypatch.setattr("symdice._rules.simulate.rolls.SHALLOW", 0)
    assert roll.sample(60, seed=1) == streamed
