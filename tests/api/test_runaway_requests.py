"""What users' functions build is bounded in time and memory, and the clock changes no result."""

import numpy
import pytest
from known import evaluate

import symdice
from symdice import Process, d, limits
from symdice._api.construction.handles import rule_of
from symdice._api.queries.chance_formulas import outcome_symbol
from symdice._limits.deadline import OutOfTime, request
from symdice.errors import LimitError, RuleError, UnsupportedError
from symdice.symbols import n, p

ENDLESS = [
    "Process((0, 0), lambda a, b: together(a + d(6), b + d(6)), until=lambda a, b: False)",
    "Process(0, lambda x: together(*[d(6)] * 12), until=lambda x: False)",
    "Process(0, lambda x: choose({i: x + i + d(20) for i in range(9)}), until=lambda x: False)",
    "Process('a' * 999, lambda s: d(2).then(lambda f: s[1:] + ' ab'[f]), until=lambda s: False)",
    "fold(lambda state, face, count: (*state, count), 20 @ d(30), start=())",
    "d(99).then(lambda a: d(99).then(lambda b: d(99).then(lambda c: d(a) * b + c)))",
    "d(9000).then(lambda face: 'x' * 9000 + str(face))",
    "(60 @ d(6)).tally(a=1, b=2, c=3).score(lambda a, b, c: 'x' * 900 + str((a, b, c)))",
]


SYMBOLIC = "Process(0, lambda x: x + d({0: 1 - p, 1: p}), until=lambda x: False)"


@pytest.mark.parametrize("source", [*ENDLESS, SYMBOLIC])
def test_the_deadline_ends_it(source, ticking_clock):
    with limits(work=1000), pytest.raises(OutOfTime):
        evaluate(source)


@pytest.mark.parametrize("source", ENDLESS)
def test_the_limit_on_memory_ends_it(source):
    with limits(memory=1), pytest.raises(LimitError, match="'memory'"):
        evaluate(source)


def test_states_that_outgrow_an_outcome_are_called_endless():
    with pytest.raises(RuleError, match="100 digits.*If they are endless"):
        Process(1, lambda x: 2 * x, until=lambda x: False)


@pytest.mark.parametrize("values", [[range(10**9)], numpy.broadcast_to(1.5, 10**9)])
def test_a_huge_array_is_refused_before_it_is_converted(values):
    with pytest.raises(LimitError, match="'rows'"):
        symdice.evaluate(n + 1, n=values)


@pytest.mark.parametrize(
    "ask",
    [
        lambda: d({0: 1 - p, 1: p, 2: p}).then(lambda face: face @ d({0: p, 1: 1})).chances(),
        lambda: request(outcome_symbol)(rule_of(n @ d(6) - n + d(2) - 1)),
        lambda: evaluate("needed(parse('d6 + m >= 3'), '40%')"),
        lambda: evaluate("(2 @ d({1: p, 2: 1})).tally(a=1).given(lambda a: a > 0).marginal('a')"),
    ],
)
def test_any_deadline_gives_the_same_answer_or_none(ask, ticking_clock):
    expected, refusals, work = ask(), 0, 1
    while True:
        try:
            with limits(work=work):
                assert ask() == expected
            break
        except LimitError:
            refusals, work = refusals + 1, work + 1 + work // 8
    assert refusals >= 3


def late(*_):
    raise OutOfTime("late")


def test_a_notebook_says_what_it_had_no_time_for(monkeypatch):
    monkeypatch.setattr("symdice._api.queries.moments.variance", late)
    text = d(6)._repr_markdown_()
    assert "mean" in text and text.endswith("Left out for lack of time: the variance.")


def test_a_refusal_says_if_there_was_no_time_to_explain_it(monkeypatch):
    monkeypatch.setattr("symdice._api.queries.symbolic._obstacle", late)
    with pytest.raises(UnsupportedError, match="no formula in.*no time to find which part"):
        evaluate("((n @ d(s)).longest_run() + m @ hit).pmf(k)")
