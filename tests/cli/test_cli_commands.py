"""What each command prints or writes."""

import csv
import io
import json
import os
import re
from importlib import import_module
from pathlib import Path

import pytest
from tools import command


@pytest.mark.parametrize("kind", ["text", "latex", "markdown", "csv", "json"])
@pytest.mark.parametrize(
    "line",
    [
        "pmf d6!",
        "table nd6cs6 --n 1..3",
        "formula nd6!cs6",
        "compare 2d6 d12 d6!",
        "edge --pool 5 --edge 2",
        "prove 2d6 d6+d6",
    ],
)
def test_formats(line, kind):
    status, out, _ = command(f"{line} --format {kind}")
    assert status == 0 and out.strip()
    if kind == "json":
        json.loads(out, parse_float=pytest.fail)
    if kind == "csv":
        assert len({len(row) for row in csv.reader(io.StringIO(out))}) == 1


def test_sets_and_runs():
    assert "189/625" in command("pmf 'largest_set(5d10)'")[1]
    rows = json.loads(command("table 'sets(nd6, 3)' --n 2..3 --format json")[1])["rows"]
    assert [row["1"]["exact"] for row in rows] == ["0", "1/36"]
    assert command("prove 'distinct(3d6)' '>=' 'longest_run(3d6)'")[0] == 0
    assert "one total" in command("pmf 'distinct({2d6, d8})'")[2]
    status, out, err = command("pmf 'largest_set(3d6+1)'")
    assert (status, out) == (2, "") and "needs a pool" in err


@pytest.mark.parametrize("name", ["pmf", "table"])
def test_csv_without_tails(name):
    line = f"{name} d6! --from 2 --to 4 --format csv"
    *rows, below, above = command(line)[1].splitlines()
    assert below.startswith("below 2,") and above.startswith("above 4,")
    assert command(f"{line} --no-tails")[1].splitlines() == rows


@pytest.mark.parametrize("dialect", ["roll20", "avrae"])
@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("2 swords: 2d6", "2 swords,7,"),
        ("2 swords: 5", "2 swords,5,"),
        ("!axe: 2d6", "!axe,7,"),
        ("/r d5 hits, damage: 2d6", "d5,3,"),
        ("d5 # hits, damage: 2d6", "d5,3,"),
        ("2d6 fire: hot", "2d6,7,"),
        ("2d6 fire: and d4 more", "2d6,7,"),
    ],
)
def test_a_name_is_not_taken_for_a_roll_with_a_comment(dialect, text, row):
    out = command(f"summary '{text}' --dialect {dialect} --format csv")[1]
    assert out.splitlines()[1].startswith(row)


@pytest.mark.parametrize("text", ["2d6 sword: 2d6+3", "1d20+5 attack: 2d6 fire"])
def test_dice_on_both_sides_of_a_colon_are_ambiguous_in_a_dialect(text):
    status, _, message = command(f"summary '{text}' --dialect avrae")
    assert status == 2 and "or a roll and a comment" in message


def test_a_mistake_after_a_name_is_not_taken_for_a_comment():
    status, _, message = command("summary '2 swords: 2d6+' --dialect roll20")
    assert status == 2 and "ends too soon" in message


def test_notes_go_to_stderr():
    _, out, err = command("pmf '8d6>=5' --format csv")
    assert "Avrae reads" in err and "counting the dice" in err and out.startswith("outcome,")


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("nd6 --n 4-6", "nd6 --n 4,5,6"),
        ("nd6 --n 4–8:2", "nd6 --n 4,6,8"),
        ("nd6 --n 4...6", "nd6 --n 4,5,6"),
        ("nd6 -n 4", "nd6 --n 4"),
        ("2d6+m --m -1..1", "2d6+m --m=-1,0,1"),
        ("d{0:1-p,1:p} --p 35%", "d{0:1-p,1:p} --p 7/20"),
        ("d{0:1-p,1:p} --p 10%..30%:10%", "d{0:1-p,1:p} --p 0.1,0.2,0.3"),
        ("d{0:1-p,1:p} --p 10-30%:10", "d{0:1-p,1:p} --p 0.1,0.2,0.3"),
        ("‘md6 + 1’ --m ‘2,3’", "(m)d6+1 --m 2,3"),
    ],
)
def test_values_as_people_type_them(typed, clean):
    assert command(f"table {typed}") == command(f"table {clean}")
    assert command(f"table {typed}")[0] == 0


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        ("threshold 3d6 65%", [["9", "20", "27"]]),
        ("threshold d20 + m --chance 0.65 --m -1,2", [["-1", "7", "13"], ["2", "10", "13"]]),
        ("needed 'nd6cs>=5' --at-least 1 1/2", [["2", "5", "9"]]),
        ("needed 'd20 + m >= t' --chance 65% --t 5,15", [["5", "-3", "13"], ["15", "7", "13"]]),
    ],
)
def test_solving_backwards(line, rows):
    status, out, _ = command(f"{line} --format csv")
    assert status == 0 and [row[:3] for row in csv.reader(out.splitlines())][1:] == rows


def test_prove_exits_0_only_for_proved():
    for line, verdict in (
        ("prove 2d6 d12", "refuted"),
        ("prove 'sum(2^j, j=0..oo)' -1", "undecided"),
    ):
        status, out, _ = command(line)
        assert status == 1 and out.startswith(verdict)


@pytest.mark.parametrize("ends", ["", "--from 2 --to 3"])
def test_anydice_asks_for_one_chance(tmp_path, ends):
    (tmp_path / "program").write_text("output d4")
    out = command(f"anydice program --ask at-least --format csv {ends}", tmp_path)[1]
    assert out.splitlines()[0].count("at_least") == 3 and "exactly" not in out
    assert "output 1,2,3,4,0.75" in out


def test_plot_against_a_symbol(tmp_path):
    assert command("plot (nd6cs>=5)>=2 --against n --n 2..3 -o x.tex", tmp_path)[0] == 0
    assert "(2,0.11111) (3,0.25926)" in (tmp_path / "x.tex").read_text()


def test_missing_glyphs_get_one_note():
    status, _, err = command("plot d6 --title 骰子 -o x.png")
    _, remark, wrote = err.splitlines()
    assert (status, wrote) == (0, "wrote x.png")
    assert remark.startswith("note: the plot's font lacks '骰', '子'")


@pytest.mark.parametrize(
    "line",
    ["explain d4 --samples 9 -o ~/r.md", "plot d4 -o ~/r.tex", "derive dice-pools --out ~/notes"],
)
def test_every_file_written_is_named(tmp_path, monkeypatch, line):
    import_module("matplotlib.font_manager")  # which keeps a list of fonts in the home folder
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    status, out, err = command(line, tmp_path)
    named = out.splitlines() + re.findall(r"^wrote (.*)", err, re.MULTILINE)
    assert status == 0 and os.listdir(tmp_path) == ["home"]
    assert set(map(Path, named)) == {path for path in tmp_path.rglob("*") if path.is_file()}
