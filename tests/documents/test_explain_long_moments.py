"""Write-ups of keeps whose exact moments are too long to find."""

from symdice import d, explain, parse
from symdice._api.queries import rounded_moments


def test_the_moments_are_rounded_and_the_function_is_left_out(monkeypatch):
    monkeypatch.setattr(rounded_moments, "_MOST_RATIOS", 0)
    roll = (3 @ d(3).compound([2, 3])).keep_highest(2) + 17
    text = " ".join(explain(roll, samples=200).export("latex").split())
    mean, deviation = float(roll.mean()), float(roll.variance()) ** 0.5
    assert all(rf"{x:.4f}\ \text{{(rounded)}}" in text for x in (mean, deviation))
    assert "generating function is left out: it is too long to print" in text
    simulated = sum(roll.sample(200, seed=0)) / 200
    gap = abs(simulated - mean) * 200**0.5 / deviation
    assert f"{mean:.4f} & {simulated:.4f} & {gap:.1f}" in text


def test_a_mastery_with_any_number_of_dice_is_simulated():
    text = explain(parse("nd10!!{9,10}kh4"), samples=200).export("latex")
    assert "simulated mean" in text and "past the limit" not in text


def test_a_mastery_has_its_moments_and_its_table():
    text = explain(parse("6d10!!{9,10}kh3"), samples=200).export("latex")
    assert r"31.0725\ \text{(rounded)}" in text and "past the limit" not in text
