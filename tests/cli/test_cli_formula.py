"""The `formula` command."""

import json
import re

import pytest
from tools import command

from symdice import parse


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("mean", "mean = n/3"),
        (" Mean ", "mean = n/3"),
        ("variance", "variance = 2*n/9"),
        ("PGF", "G(z) = (z/3 + 2/3)**n"),
        ("generating_function", "G(z) = (z/3 + 2/3)**n"),
    ],
)
def test_only_gives_one_equation(name, line):
    assert command(f"formula nd6cs>=5 --only '{name}'")[:2] == (0, line + "\n")


@pytest.mark.parametrize("name", ["pgf", "pmf", "at-least", "at-most", "factor", "recurrence"])
def test_only_in_each_format(name):
    asked = f"formula nd6!cs>=5 --only {name} --format"
    tex = command(f"{asked} latex --label eq:x")[1]
    assert tex.startswith(r"\begin{equation}\label{eq:x}") and tex.count(r"\end{equation}") == 1
    assert command(f"{asked} markdown")[1].count("$$") == 2
    record = json.loads(command(f"{asked} json")[1])
    assert len([x for x in record["formulas"] if not x.startswith("initial")]) == 1
    assert bool(record["checked"]) == (name in ("pmf", "factor", "recurrence"))


def test_dice_that_cannot_match_have_formulas():
    status, out, _ = command("formula 'nd6cs>=7'")
    assert status == 0 and "mean = 0" in out and "variance, recurrence" in out


def test_a_condition_on_a_letter_that_may_be_negative():
    status, out, _ = command("formula 'max(d6 + m, 0)' --given 'm >= 0'")
    assert status == 0 and "mean = m + 7/2" in out


@pytest.mark.parametrize(
    ("output_format", "row"),
    [
        ("text", "12  167/1296"),
        ("csv", "pmf,P(12),167/1296"),
        ("latex", "12 & $167/1296$"),
        ("markdown", "| 12 | 167/1296 |"),
    ],
)
def test_a_list_of_chances_is_a_table_with_no_recurrence(output_format, row):
    shown = command(f"formula 4d6kh3 --format {output_format}")[1]
    assert row in shown and "P(k - 1)" not in shown and "otherwise" not in shown


def test_a_table_in_json_stands_beside_the_formula():
    formulas = json.loads(command("formula 4d6kh3 --format json")[1])["formulas"]
    assert {"left", "text", "latex"} < formulas["pmf"].keys() and "recurrence" in formulas
    assert formulas["pmf"]["table"][0] == {"outcome": 3, "chance": "1/1296"}
    assert len(formulas["pmf"]["table"]) == 16


def test_what_a_table_replaces_is_given_on_request():
    assert "P(k - 15)" in command("formula 4d6kh3 --only recurrence")[1]
    assert "12  167/1296" in command("formula 4d6kh3 --only pmf")[1]
    assert "k = 12" in command("formula 4d6kh3 --only pmf --format latex --label eq:x")[1]


@pytest.mark.parametrize("roll", ["d2", "d6", "2d4", "2d6", "3d6", "4d6", "10d6cs>=5", "d6!"])
def test_a_short_formula_stays(roll):
    shown = command(f"formula {roll}")[1]
    assert "P(k) = " in shown.split("mean")[0] and "recurrence:" in shown


@pytest.mark.parametrize("output_format", ["text", "latex", "markdown", "csv", "json"])
@pytest.mark.parametrize("only", ["", "--only mean"])
def test_a_conjecture_is_marked_in_every_format(output_format, only):
    line = f"formula 'abs(nd{{-1,1}})' --guess n --format {output_format} {only} --max work=8000"
    status, printed, _ = command(line)
    assert status == 0
    if output_format == "json":
        record = json.loads(printed)
        assert "mean" in record["conjectured"] and "mean" not in record["checked"]
        assert record["formulas"]["mean"]["remark"].startswith("conjectured")
    else:
        assert any("mean" in row and "conjectured" in row for row in printed.splitlines())


def test_a_derived_formula_is_not_guessed():
    assert command("formula nd6 --guess n --only mean")[:2] == (0, "mean = 7*n/2\n")


@pytest.mark.parametrize(
    ("asked", "line"),
    [
        ("nd6kh1 --only mean --grows n --terms 2", "mean ~ 6 - (5/6)**n  (as n grows)"),
        ("d6!cs>=5 --only pmf --grows k", "P(k) ~ 5/(3*6**k)  (as k grows)"),
        (
            "'abs(nd{-1,1})' --only mean --guess n --grows n",
            "mean ~ sqrt(2)*sqrt(n)/sqrt(pi)  (conjectured, as n grows)",
        ),
    ],
)
def test_leading_terms(asked, line):
    assert command(f"formula {asked}")[:2] == (0, line + "\n")


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ("nd6 --guess s", "one of n, not 's'"),
        ("3d6 --guess n", "this roll has none"),
        ("nd6 --guess n --only pmf", "take the mean of a comparison"),
        ("nd6 --terms 2", "--grows n"),
        ("nd6 --grows n --only recurrence", "this is a recurrence"),
    ],
)
def test_guess_and_grows_name_what_is_wrong(asked, cause):
    status, _, message = command(f"formula {asked}")
    assert status == 2 and cause in message


def test_a_conjecture_does_not_hide_a_late_threshold():
    assert "conjectured" not in command("formula 'sum(nd2) >= 2100' --only mean --guess n")[1]


def test_a_keep_whose_formulas_are_too_long_gives_rounded_moments():
    status, out, err = command("formula '6d10!!{9,10}kh3'")
    assert status == 0 and "the mean is 31.0725 (rounded)" in out and "G(z)" not in out
    assert "are left out" in err and "no pmf: the chances of this keep" in err
    record = json.loads(command("formula '6d10!!{9,10}kh3+1' --format json")[1])
    assert record["rounded"]["mean"] == "32.0725 (rounded)" and not record["formulas"]


@pytest.mark.parametrize("output_format", ["text", "csv", "latex", "markdown"])
@pytest.mark.parametrize("kept", [1, 2])
def test_such_a_keep_has_a_pmf_if_one_die_is_kept(kept, output_format):
    status, out, err = command(f"formula '5d10!!{{9,10}}kh{kept}' --format {output_format}")
    assert status == 0 and "standard deviation is" in out + err
    assert ("no pmf" in err) == (kept > 1)


def test_a_long_recurrence_runs_from_the_latest_chance_back_and_is_right():
    out = command("formula '5d6!!kh3' --only recurrence")[1].splitlines()[0]
    lags = [int(lag) for lag in re.findall(r"P\(k - (\d+)\)", out)]
    assert len(lags) > 50 and lags == sorted(lags)
    chances = dict(enumerate(parse("5d6!!kh3").pmfs(0, 130)))
    for k in (3, 4, 50, 130):
        assert eval(out.replace(" = ", " == "), {"k": k, "P": lambda x: chances.get(x, 0)})
