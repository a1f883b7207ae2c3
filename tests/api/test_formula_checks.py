"""A formula is called checked only if the kernel proves it, as it is shown."""

import json
import re
from dataclasses import replace

import pytest
from known import evaluate
from sympy import Eq, Piecewise, Rational, Symbol

from symdice import explain, limits, parse
from symdice._api.checks import FormulaChecks
from symdice._api.construction.handles import rule_of
from symdice._api.queries.chance_formulas import outcome_symbol
from symdice._cli.commands import run
from symdice.symbols import z

ROLLS = ["2d6", "2d20kh1", "d4 - d6", "d4!", "3d6!cs>=5", "nd6", "nd6!cs>=5", "2d4 + m"]
ROLLS += ["nd{0:1-p,1:p}", "2d{0:1-p,1:p,3:1}", "nd4cs>=t"]


def checked(text):
    roll = parse(text)
    return roll, FormulaChecks(rule_of(roll), z), outcome_symbol(rule_of(roll))


@pytest.mark.slow
@pytest.mark.parametrize("text", ROLLS)
def test_true_formulas_are_checked_and_altered_ones_are_not(text):
    roll, checks, k = checked(text)
    for check, formula in ((checks.mean, roll.mean()), (checks.variance, roll.variance())):
        assert (found := check(formula)) and all(proof.check() for proof in found)
        assert not check(formula + Rational(1, 10**9))
    assert checks.chances(k, formula := roll.pmf(k))
    assert not checks.chances(k, formula + Piecewise((1, Eq(k, 1000)), (0, True)))


@pytest.mark.parametrize("text", ["2d6", "d4!", "d10x>=9", "3d6!cs>=5", "nd6", "nd6!cs>=5"])
def test_recurrences(text):
    roll, checks, _ = checked(text)
    found = roll.recurrence()
    assert checks.recurrence(found)
    doubled = Eq(found.equation.lhs, 2 * found.equation.rhs)
    assert not checks.recurrence(replace(found, equation=doubled))
    assert not checks.recurrence(replace(found, initial=found.initial[1:]))
    ahead = found.equation.subs(found.variables[-1], found.variables[-1] + 1)
    assert not checks.recurrence(replace(found, equation=ahead))
    *first, last = found.initial
    assert not checks.recurrence(replace(found, initial=(*first, Eq(last.lhs, last.rhs / 2))))


@pytest.mark.parametrize("text", ["3d6!cs>=5", "nd6!cs>=5"])
def test_polynomial_factors(text):
    roll, checks, k = checked(text)
    assert checks.polynomial_factor(k, factor := roll.polynomial_factor(k))
    assert not checks.polynomial_factor(k, factor + 1)


def test_a_wrong_derivation_is_caught(monkeypatch):
    roll, checks, k = checked("2d6")
    wrong = roll.pmf(Symbol("k", integer=True) - 1)
    monkeypatch.setattr("symdice._api.checks.chance", lambda *_: wrong)
    assert not checks.chances(k, roll.pmf(k))


def test_a_formula_under_a_condition_on_the_outcome():
    roll = evaluate("(2 @ d(6)).assuming(k >= 2, k <= 7)")
    k = outcome_symbol(rule_of(roll))
    assert FormulaChecks(rule_of(roll), z).chances(k, (k - 1) / 36)
    assert not checked("2d6")[1].chances(k, (k - 1) / 36)


@pytest.mark.parametrize("text", ["nd6kh1", "d6! - d6!"])
def test_no_chances_are_checked_against_themselves_or_the_wrong_series(text):
    roll, checks, k = checked(text)
    assert checks.mean(roll.mean()) and not checks.chances(k, roll.pmf(k))


def test_the_command_says_which_are_checked(capsys):
    assert run(["formula", "nd10cs>=t", "--given", "2 <= t <= 10", "--format", "json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["checked"] == ["pmf", "mean", "variance"]
    assert record["formulas"]["mean"]["text"] == "n*(11 - t)/10"
    assert run(["formula", "d(s)"]) == 0
    assert capsys.readouterr().out.endswith(
        "pmf, mean, variance\nonly derived: generating function\n"
    )
    assert run(["formula", "d(s)", "--format", "csv"]) == 0
    assert "generating function: pmf" in capsys.readouterr().err


def test_a_write_up_says_which_are_checked():
    text = explain(parse("nd6kh1"), samples=50).export("markdown", figures="embed")
    working, checks = text.split("## Checks")
    assert "kernel" not in working and "has checked the mean and the variance" in checks
    assert re.search("not checked by the kernel: .*the formula for the chances", checks)


@pytest.mark.parametrize("text", ["nd6cs>=5 >= 2", "nd2 > md2", "d20 + m >= 15"])
def test_an_events_moments_are_not_checked_against_its_own_chance(text):
    roll, checks, _ = checked(text)
    assert not checks.mean(roll.mean()) and not checks.variance(roll.variance())


def test_explain_does_not_call_an_events_mean_checked():
    text = explain(parse("nd6cs>=5 >= 2"), samples=50).export("latex")
    assert "has checked the mean" not in text and "not checked by the kernel" in text


@pytest.mark.parametrize(
    ("text", "effort", "is_checked"),
    [
        ("5d4!", 10, True),
        ("d30!", 10, True),
        ("d100!", 10, False),
        ("3d8!", 10, False),
        ("3d8!", 100, True),
        ("2*(2d6!!kh1)", 10, True),
        ("5*(3d4!!{1})", 10, True),
        ("{d8!!,d6!!}kh1", 20, True),
    ],
)
def test_a_check_of_the_chances_is_begun_if_the_effort_may_be_enough(text, effort, is_checked):
    roll, checks, k = checked(text)
    with limits(effort=effort):
        assert bool(checks.chances(k, roll.pmf(k))) == is_checked
