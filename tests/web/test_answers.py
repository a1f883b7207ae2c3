"""The Python behind the page, run here, against the library and against known values."""

import ast
import json
from fractions import Fraction

import pytest
from page import answer
from tools import HOSTILE_TEXT, ROOT

import symdice
from symdice import P, d, parse


def ask(text, want="odds", kind="rolls", values=None, source=None, **more):
    source = {"kind": kind, "text": text, "dialect": "", "endless": False, "symbols": ""} | (
        source or {}
    )
    question = {"want": want, "source": source, "values": values or {}}
    return json.loads(json.dumps(answer(question | {"ask": "pmf", "low": "", "high": ""} | more)))


def column(odds, place=0):
    return {row["label"]: Fraction(row["cells"][place]["exact"]) for row in odds["rows"]}


def facts(odds):
    return {fact["name"]: fact["value"] for fact in odds["facts"]}


def test_it_uses_only_public_names():
    for path in (ROOT / "web/python/page").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("symdice"):
                assert node.module in ("symdice", "symdice.errors", "symdice.symbols"), path
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "symdice":
                assert node.attr in symdice.__all__, path


@pytest.mark.parametrize("question", ["pmf", "at_least", "at_most"])
def test_several_rolls_have_their_chances_tails_and_means(question):
    odds = ask("sword: 2d6\n\n# a comment\nd6! # another", ask=question)["odds"]
    assert odds["columns"] == ["sword", "d6! # another"]
    for place, roll in enumerate([2 @ d(6), d(6).explode()]):
        chances = column(odds, place)
        assert chances == {x: getattr(roll, question)(int(x)) for x in chances}
    last = int(odds["rows"][-1]["label"])
    assert facts(odds)["mean of sword"] == {"exact": "7", "rounded": "7", "size": 0}
    tail = facts(odds)[f"d6! # another above {last}"]
    assert Fraction(tail["exact"]) == d(6).explode().at_least(last + 1) > 0
    assert tail["rounded"].endswith("%")


@pytest.mark.parametrize("name", ["mean", "standard deviation", "event", "outcome", "mean of x"])
def test_a_name_does_not_change_what_a_number_is(name):
    odds = ask(f"{name}: d2!\nother: d2", high="3")["odds"]
    assert odds["form"] == "numbers" and column(odds)["3"] == Fraction(1, 4)
    assert [value["rounded"] for value in facts(odds).values()] == ["25%", "3", "1.5"]


def test_a_chance_is_never_rounded_to_nothing_or_to_everything():
    rounded = [row["cells"][0]["rounded"] for row in ask("40d6", ask="at_least")["odds"]["rows"]]
    assert (rounded[0], rounded[-1]) == ("100%", "7.481e-30%")
    assert rounded[1].startswith("99.99999999")


def test_sliders_start_within_the_domain_and_keep_what_was_typed():
    found = ask("(n-8)d(s)+m\nd{0:1-p,1:p}", values={"s": "45"})
    sliders = {x["name"]: (x["value"], x["stops"][0], x["stops"][-1]) for x in found["sliders"]}
    assert sliders == {
        "m": ("6", "-10", "20"),
        "n": ("10", "0", "20"),
        "p": ("1/2", "1/20", "19/20"),
        "s": ("45", "0", "60"),
    }
    assert facts(found["odds"])["mean of (n-8)d(s)+m"]["exact"] == "52"


@pytest.mark.parametrize("value", ["-1", "1/2", "many", "1e999", "9" * 500])
def test_a_bad_value_keeps_the_sliders(value):
    found = ask("nd6", values={"n": value})
    assert found["mistake"]["message"] and found["sliders"] and "odds" not in found


@pytest.mark.parametrize("value", ["0.9", "90%", "8/9"])
def test_a_slider_stands_at_the_nearest_stop(value):
    (slider,) = ask("d{0:1-p,1:p}", values={"p": value})["sliders"]
    assert slider["stops"][slider["place"]] == "9/10"


def test_titles_say_what_is_shown():
    assert ask("hits: nd6", ask="at_most")["odds"]["title"] == (
        "hits: chance of at most each outcome, at n = 6"
    )
    assert ask("x: d20 + a + c >= b")["matchup"]["title"] == "Chance of x, at c = 6"


def test_a_name_is_neither_a_roll_nor_a_symbol():
    swords = ask("2 swords: 2d6", source={"dialect": "roll20"})["odds"]
    assert facts(swords)["mean"]["exact"] == "7"
    both = ask("d20 attack: 2d6", source={"dialect": "roll20"})
    assert "or a roll and a comment" in both["mistake"]["message"]
    unfinished = ask("2 swords: 2d6+", source={"dialect": "roll20"})
    assert "ends too soon" in unfinished["mistake"]["message"]
    assert "names a roll" in ask("a: d6\nb: a + 1")["mistake"]["message"]


@pytest.mark.parametrize(
    ("text", "left", "words"),
    [
        ("d6+\na: 2d6\nb: d6+d6", "a", "mend the mistake"),
        ("A: 2d6\nb: d12", "A + 1", "whole side"),
        ("A: 2d6\nb: d12", "a", "whole side"),
        ("a: d4\na: d6\nb: d6", "a", "several rolls"),
    ],
)
def test_a_claim_is_never_about_something_else(text, left, words):
    found = ask(text, "verdict", claim={"left": left, "relation": "==", "right": "b", "given": ""})
    assert words in found["mistake"]["message"] and "verdict" not in found


def test_the_rolls_of_random_code_go_on_as_they_were_made():
    code = "import random, symdice\noutput(symdice.d(random.randrange(2, 999)), 'mine')"
    first = ask(code, kind="python")
    assert ask(first["pickled"], kind="pickled")["odds"] == first["odds"]


def test_a_matchup_is_a_grid_or_curves():
    grid = ask("ad6 > bd8 + c", values={"a": "12", "b": "2", "c": "3"})["matchup"]
    assert (grid["form"], grid["heading"], grid["columns"][1]) == ("grid", "a", "b=2")
    assert column(grid, 1) == {str(a): P(a @ d(6) > 2 @ d(8) + 3) for a in range(11, 21)}
    curves = ask("d(s) > 3\nd20 + s > 15")["matchup"]
    assert curves["form"] == "curve"
    assert column(curves) == {str(s): Fraction(max(s - 3, 0), s) for s in range(1, 21)}
    assert ask("ad6 > bd8", "csv")["file"].startswith("a,b=1_numerator")


@pytest.mark.parametrize(
    ("kind", "text", "line", "column_", "words"),
    [
        ("rolls", "d6\nmy Axe: 6D6 explod", 2, 12, "did you mean 'explode'"),
        ("rolls", "/roll 3d6 ? 2", 1, 10, "cannot read"),
        ("rolls", "d6\n\nd0", 3, None, "at least 1"),
        ("anydice", "output d6\n\toutput [nope 3]", 2, 8, "line 2"),
        ("python", "x = 1\ny = (", 2, 4, "SyntaxError"),
        ("python", "def f():\n    return 1 / 0\nf()", 2, None, "ZeroDivisionError"),
        ("python", "output(3)", 1, None, "takes a roll"),
        ("python", "raise SystemExit(3)", 1, None, "SystemExit"),
    ],
)
def test_a_mistake_has_its_place(kind, text, line, column_, words):
    mistake = ask(text, kind=kind)["mistake"]
    assert (mistake["line"], mistake.get("column")) == (line, column_)
    assert words in mistake["message"]


def test_notes_and_dialects():
    assert "compete" in ask("4d6!kh3")["notes"][0]
    roll20 = ask("4d6r<2", source={"dialect": "roll20"})["odds"]
    assert facts(roll20)["mean"]["exact"] == "18"
    assert "depth" in ask("output [explode d6]", kind="anydice")["notes"][0]
    program = ask("output Nd[explode d6]", kind="anydice", source={"endless": True, "symbols": "N"})
    assert facts(program["odds"])["mean"]["exact"] == "126/5" and not program["notes"]


def test_python_shows_outputs_its_last_expression_and_what_it_prints():
    code = "from symdice import d\nprint('hi')\noutput({'a': d(2)})\n[d(['x', 'y'])]"
    found = ask(code, kind="python")
    assert found["printed"] == "hi\n" and found["odds"]["form"] == "names"
    assert column(found["odds"], 1) == {"1": 0, "2": 0, "x": Fraction(1, 2), "y": Fraction(1, 2)}
    assert ask("from symdice import d\nd(6).mean()", kind="python")["printed"] == "7/2\n"


def test_formulas_say_how_far_they_can_be_trusted():
    def statuses(text):
        return {x["name"]: x["status"] for x in ask(text, "formulas")["formulas"]}

    assert statuses("nd6cs>=5")["mean"] == "checked"
    assert statuses("nd6cs>=5")["generating function"] == "derived"
    assert statuses("abs(nd{-1,1})")["mean"] == "conjectured"


@pytest.mark.parametrize(
    ("left", "relation", "right", "given", "verdict"),
    [
        ("big", ">=", "nd6", "", "proved"),
        ("2d6", ">=", "d12", "", "refuted"),
        ("p^n", "<=", "p", "n >= 1", "proved"),
        ("p^n", "<=", "p", "", "refuted"),
    ],
)
def test_claims(left, relation, right, given, verdict):
    claim = {"left": left, "relation": relation, "right": right, "given": given}
    found = ask("big: nd8", "verdict", claim=claim)["verdict"]
    assert found["verdict"] == verdict and "inline" in {span["form"] for span in found["told"]}
    assert not any("$" in span["content"] for span in found["told"])


def test_files():
    assert ask("2d2", "csv")["file"].splitlines()[2] == "3,1,2,0.5"
    code = f"from symdice import parse\noutput(parse('nd4'), {HOSTILE_TEXT!r})"
    markdown, latex = (ask(code, want, "python")["file"] for want in ("markdown", "latex"))
    assert "(not drawn here)" in markdown and "![" not in markdown and "<b>" not in markdown
    assert r"\begin{tikzpicture}" in latex and r"\input{x}" not in latex
    assert symdice.latex(parse("nd4").mean()) in latex
