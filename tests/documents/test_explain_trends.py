"""`explain` adds a conjecture, and leading terms, to a moment in one size."""

from symdice import d, explain
from symdice.symbols import n


def test_a_conjecture_is_labelled_beside_its_formula():
    text = explain(abs(n @ d([-1, 1])), n=3, samples=20).export("latex")
    (line,) = [row for row in text.splitlines() if "conjectured" in row and "mean" in row]
    assert r"\binom{n - 1}" in line and "suggest a closed form" in text


def test_leading_terms_are_shown_only_where_they_say_something():
    assert r"\sim 6 - " in explain((n @ d(6)).keep_highest(1), n=3, samples=20).export("latex")
    assert r"\sim" not in explain(n @ d(6), n=3, samples=20).export("latex")


def test_no_values_are_taken_for_a_law_that_cannot_exist(monkeypatch):
    monkeypatch.setattr("symdice._api.conjectures.conjectured", None)
    text = explain((n @ d(4).compound()).keep_highest(2), n=3, samples=20).export("latex")
    assert r"\text{mean}" in text and "conjectured" not in text
