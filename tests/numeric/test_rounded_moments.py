"""Tables of keeps whose exact moments are too long, against the exact ones and deep caps."""

from fractions import Fraction

import pytest

from symdice import Pool, d, parse
from symdice._api.queries import rounded_moments


def shown(roll):
    lines = dict(line.split(": ") for line in str(roll.table()).splitlines()[1:] if ": " in line)
    return lines["mean"], lines["standard deviation"]


def rounded(roll):
    exact = roll.mean(), roll.variance() ** Fraction(1, 2)
    return tuple(f"{float(value.evalf(20)):.4f} (rounded)" for value in exact)


DIE = d(3).compound([2, 3])


@pytest.mark.parametrize(
    "build",
    [
        lambda: (3 @ DIE).keep_highest(2),
        lambda: (4 @ DIE).drop_highest(1).drop_lowest(1),
        lambda: 5 - 2 * (3 @ DIE).keep_lowest(2) - d(40),
        lambda: 3 @ (2 @ -DIE).keep_highest(1),
        lambda: (d(3) @ DIE).keep_highest(2),
        lambda: Pool([DIE, -DIE, d(6)]).keep_highest(2),
    ],
)
def test_the_decimals_are_those_of_the_exact_moments(build, monkeypatch):
    assert "rounded" not in shown(build())[0]
    monkeypatch.setattr(rounded_moments, "_MOST_RATIOS", 0)
    assert shown(build()) == rounded(build())


def test_a_mean_on_the_edge_of_two_decimals_is_exact(monkeypatch):
    monkeypatch.setattr(rounded_moments, "_MOST_RATIOS", 0)
    keep = (2 @ DIE).keep_highest(1)
    assert shown(keep - keep + d({0: 19_999, 1: 1}))[0].startswith("1/20000")


def test_a_mastery_in_legend_of_the_five_rings():
    roll, capped = parse("6d10!!{9,10}kh3"), (6 @ d(10).compound([9, 10], depth=13)).keep_highest(3)
    assert roll.pmfs(3, 60) == capped.pmfs(3, 60)
    assert shown(roll) == rounded(capped)
