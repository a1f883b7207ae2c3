"""A roll that is made within a step behaves as the same roll made anywhere else."""

import pickle
from collections import Counter
from fractions import Fraction

import pytest

from symdice import Distribution, Process, choose, d, maximum, minimum, together
from symdice.errors import RuleError
from symdice.symbols import p


def nested(depth, x):
    return d(2).then(lambda face: nested(depth - 1, x + face) if depth else x)


ROLLS = {
    "then": lambda x: d(6).then(lambda face: x + face // 2),
    "tuples": lambda x: together(d(2), d(3)).then(lambda a, b: (x + a, a == b)),
    "names": lambda x: d(4).then(lambda face: ["7", 7, "seven", (x, "7")][face - 1]),
    "deep tuples": lambda x: d(2).then(lambda face: ((x, face), ())),
    "whole numbers": lambda x: d(2).then(lambda face: Fraction(2 * face, 2)),
    "long numbers": lambda x: d(2).then(lambda face: face << 80),
    "rolls": lambda x: d(3).then(lambda face: x + d(face)),
    "nested": lambda x: d(3).then(lambda a: d({a: 1, 9: 2}) if a > 1 else d(2).then(abs)),
    "as deep as a draft": lambda x: nested(3, x),
    "deeper": lambda x: nested(6, x),
    "wide": lambda x: d(90).then(lambda a: d(3).then(lambda b: a * b % 7)),
    "many outcomes": lambda x: d(129).then(lambda face: face % 5),
    "a die of few": lambda x: d(dict.fromkeys(range(128), 2)),
    "a die of many": lambda x: d(dict.fromkeys(range(129), 2)),
    "arithmetic first": lambda x: abs(maximum(x - d(6), -2) * 3 % 5 - 1).then(lambda y: -y),
    "a comparison first": lambda x: (minimum(d(6) + d(4) + x, 5, 7) > 2).then(lambda y: (y, x)),
    "a cap first": lambda x: minimum(x + d(4).explode(), 7).then(lambda y: -y),
    "a divisor": lambda x: (12 // d(4)).then(lambda y: y + x),
    "arithmetic after": lambda x: x + d(3).then(lambda face: face * face) + d([1, 1, 2]),
    "a long sum": lambda x: sum([1] * 300, d(4)),
    "arithmetic on a comparison": lambda x: d(4).then(lambda face: face > 1) * 5 - x,
    "an outcome too long to give": lambda x: minimum(9, (d(2) * 2**61) * 2**61 * 2**61 // 7 % 11),
    "symbolic arithmetic": lambda x: (x - d({0: p, 1: 1})) * 0,
    "a sparse die": lambda x: x + d([0, 10**9]),
    "twice": lambda x: d(6).then(lambda face: face % 3).then(lambda y: x - y),
    "unbounded": lambda x: d(4).explode().then(lambda y: min(x + y, 9)),
    "weights": lambda x: d({x + 1: 4, x - 1: 6}),
    "a weight of 0": lambda x: d({x: 0, x + 1: 3}),
    "fractions": lambda x: d({x: Fraction(1, 3), x + 1: 1}),
    "mixed faces": lambda x: d({x: 1, (x, 1): 2, "out": 3}),
    "one face": lambda x: d({(x, 2): 3}),
    "a tuple first": lambda x: d({(x, 1): 2, x: 1}),
    "long faces": lambda x: d({(x, 1 << 62): 1, (x, -(1 << 62) + 1): 2, (x,) * 9: 3}),
    "a long weight": lambda x: d({x: 1 << 62, 0: 1}),
    "a list": lambda x: d([(x, 1), (x, True), (0, 0)]),
    "symbolic weights": lambda x: d({0: p, 1: 1}).then(lambda face: x + face),
}


def one_step(roll):
    return Process(-99, lambda _: roll(1), until=lambda state: state != -99)


@pytest.mark.parametrize("name", ROLLS)
def test_a_step_has_the_chances_of_its_roll(name):
    ours, expected = one_step(ROLLS[name]).end().chances(), ROLLS[name](1).chances()
    assert {repr(x) for x in ours} == {repr(x) for x in expected}
    assert all((ours[x] - expected[x]).cancel() == 0 for x in ours)


@pytest.mark.parametrize("name", ROLLS)
def test_a_roll_that_leaves_its_step_is_the_same_roll(name):
    kept = []
    one_step(lambda x: kept.append(ROLLS[name](x)) or 0)
    (roll,), expected = kept, ROLLS[name](1)
    assert isinstance(roll, Distribution) and not hasattr(roll, "no_such_verb")
    assert roll.chances() == expected.chances() and str(roll) == str(expected)
    assert pickle.loads(pickle.dumps(roll)) == roll


def test_a_function_is_called_once_on_each_outcome():
    calls = Counter()
    one_step(lambda x: ((x + d(6)) // 2).then(lambda y: calls.update([y]) or y) + 1)
    assert calls == Counter([1, 2, 3])


def test_a_dict_that_changes_later_does_not_change_its_die():
    def step(x):
        roll = d(weights := {x: 1, x + 1: 1})
        weights[x + 2] = 5
        return roll + 1

    assert one_step(step).end().mean() == Fraction(5, 2)


def test_a_roll_that_no_step_returns_is_no_part_of_the_process():
    assert not one_step(lambda x: [d({0: p, 1: 1}).then(abs), x][1]).free_symbols


def test_a_choice_that_leaves_its_step_can_be_used_again():
    kept = []
    one_step(lambda x: kept.append(choose({"stay": 3, "roll": d(6).then(abs)})) or 0)
    options = pickle.loads(pickle.dumps(kept[0]))
    assert one_step(lambda _: options).maximize(lambda x: x).end().mean() == Fraction(7, 2)


@pytest.mark.parametrize(
    "roll",
    [
        lambda x: d(2).then(lambda face: None),
        lambda x: d(2).then(lambda face: (x, [face])),
        lambda x: d(2).then(lambda face: face / 4),
        lambda x: d(2).then(lambda face: 10**200),
        lambda x: d(2).then(3),
        lambda x: (x + d(2)) % 0,
        lambda x: x // (d(2) - 1),
        lambda x: d(["a", "b"]) + x,
        lambda x: d([(x, 1)]) + x,
        lambda x: minimum(d(2).then(lambda face: "a"), x),
        lambda x: x + 2 @ d(["a", "b"]),
        lambda x: d({x: -1, 0: 2}),
        lambda x: d({x: 0}),
        lambda x: d({}),
        lambda x: d({(x, 1): 1, (x, 0.5): 1}),
        lambda x: [d({(x, 10**200): 1}), x][1],
        lambda x: choose({"a": (x, [1])}),
        lambda x: choose({"a": x}, opponent=2),
        lambda x: choose({}),
        lambda x: d([[x]]),
        lambda x: choose({"a": 10**200}),
    ],
)
def test_what_is_no_roll_is_refused(roll):
    with pytest.raises(RuleError, match="in the state -99"):
        one_step(roll)


def test_an_error_names_the_outcome():
    with pytest.raises(ZeroDivisionError) as caught:
        one_step(lambda x: d(6).then(lambda face: 1 // (face - 4)))
    assert caught.value.__notes__ == ["symdice called this function on 4"]
