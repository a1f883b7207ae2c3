"""What the command line shows, as Python gets it: notes, places, claims, formulas and progress."""

import json
import pickle

import pytest
from tools import command

from symdice import anydice, d, evaluate, formulas, parse, parse_claim, progress, prove
from symdice.errors import NotationError, RuleError
from symdice.symbols import n, p, z


def test_parse_passes_on_the_notes_that_a_command_prints():
    assert parse("4d6!kh3", note=(notes := []).append) == parse("4d6!kh3")
    assert notes and command("pmf '4d6!kh3'")[2].splitlines() == [f"note: {x}" for x in notes]


def test_an_error_has_its_place():
    with pytest.raises(NotationError) as typed:
        parse("3d6 ? 2")
    with pytest.raises(RuleError) as program:
        anydice("output d6\noutput [nope]")
    assert (typed.value.excerpt, typed.value.line) == (("3d6 ", "? 2"), None)
    assert (program.value.excerpt, program.value.line) == (("output ", "[nope]"), 2)


def test_a_typed_claim_is_not_simplified_first():
    assert prove(*parse_claim("n/n", "1")).verdict == "refuted"
    assert prove(*parse_claim("n/n", "1", "n >= 1")).verdict == "proved"
    assert prove(*parse_claim(n @ d(8), "nd6"), relation=">=").verdict == "proved"


@pytest.mark.parametrize("text", ["nd6!cs>=5", "2d4", "nd4kh1", "d6! * d6!", "nd6 > 7 + d4"])
def test_formulas_are_those_of_the_command(text):
    found, record = formulas(parse(text)), json.loads(command(f"formula '{text}' --format json")[1])
    given = {name for name in found if found[name].status != "refused"}
    assert given >= {"mean"} and given <= record["formulas"].keys()
    assert {x for x in given if found[x].status == "checked"} == given & {*record["checked"]}
    assert pickle.loads(pickle.dumps(found))["mean"] == found["mean"]


def test_values_are_those_of_the_methods():
    roll = d(6).explode()
    assert formulas(roll)["generating function"].value.subs(z, -1) == roll.pgf().subs(z, -1)
    mean = formulas(parse("6d10!!{9,10}kh3"))["mean"]
    assert mean.status == "refused" and mean.remark.endswith("31.0725 (rounded)")


def test_a_conjecture_and_a_refusal_say_so():
    mean = formulas(abs(n @ d([-1, 1])), guess=n)["mean"]
    assert mean.status == "conjectured" and "conjectured" in mean.latex and "agrees" in mean.remark
    assert evaluate(mean.value, n=31) == abs(31 @ d([-1, 1])).mean()
    pmf = formulas(parse("d6! * d6!"))["pmf"]
    assert (pmf.status, pmf.value) == ("refused", None) and "unbounded" in pmf.remark


@pytest.mark.parametrize(
    "call",
    [
        lambda: parse("d6", note="yes"),
        lambda: formulas(d(6), guess=n),
        lambda: formulas(n @ d(6), guess="n"),
        lambda: formulas(d({0: 1 - p, 1: p}), guess=p),
        lambda: formulas(d(["a", "b"])),
        lambda: formulas("3d6"),
        lambda: progress(None).__enter__(),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(RuleError):
        call()
