"""One deadline for a whole request.

No test here needs a fast machine. What must be refused takes many times its limit, and the rest
runs under the default limit or against a clock of its own.
"""

import re
import time
from contextlib import suppress

import pytest
from known import evaluate
from strategies.rules import mapped, merged
from sympy import Rational

from symdice import Pool, compare, d, explain, limits, parse
from symdice._limits.deadline import poll, progress, request
from symdice._limits.sizes import NO_DEADLINE
from symdice.errors import LimitError
from symdice.games import shadowrun
from symdice.symbols import n

KEEPS = [
    "4d10!!{9,10}kh2",
    "20d10!!kh10",
    "30d10!!kh15",
    "{d4!!,d6!!,d8!!,d10!!,d12!!}kh2",
    "{d6!!,d8!!,d10!!,d12!!}kh2",
]
DIFFERENCES = ["10d10!!kh5 - 8d10!!kh4", "d100!{96,97,98,99,100} - d100!{96,97,98,99,100}"]


@pytest.mark.parametrize("text", KEEPS + DIFFERENCES)
def test_keeps_of_exploding_dice_are_answered(text):
    """The rows come from part of the law, and the moments from sums that never use it."""
    roll = parse(text)
    rows = [row[:2] for row in roll.table().rows]
    mean, variance = roll.mean(), roll.variance()
    assert sum(chance for _, chance in rows) >= Rational(9998, 10_000)
    spread = sum((k - mean) ** 2 * chance for k, chance in rows)
    assert variance * Rational(97, 100) < spread < variance
    assert abs(sum((k - mean) * chance for k, chance in rows)) < Rational(1, 50)


def test_unlike_exploding_dice_against_enumeration():
    hands = {(): 1}
    for sides in (4, 6, 8, 10, 12):
        shown = {(v,): Rational(1, sides ** (v // sides + 1)) for v in range(1, 14) if v % sides}
        shown[(14,)] = 1 - sum(shown.values())
        hands = mapped(merged(hands, shown), lambda hand: hand[-2:])
    expected = mapped(hands, sum)
    assert parse(KEEPS[3]).pmfs(2, 14) == [expected[k] for k in range(2, 15)]


@pytest.mark.parametrize(("a", "b"), [("10d10!!kh5", "8d10!!kh6"), ("8d10!!kh4", "7d10!!kh5")])
def test_comparing_kept_pools(a, b):
    found = compare(parse(a), parse(b))
    first, second = parse(a), parse(b)
    for t in [*range(120), 300, 301, 555]:
        gap = first.at_least(t) - second.at_least(t)
        assert found.better_at(t) == ("first" if gap > 0 else "second" if gap < 0 else None)


def test_many_small_pieces_share_one_deadline(ticking_clock):
    with limits(work=5000):
        assert all((size @ d(6)).keep_highest(2).mean() > 0 for size in range(3, 43))
        with pytest.raises(LimitError, match="work"):
            Pool((size @ d(6)).keep_highest(2) for size in range(3, 3003)).mean()


def test_the_time_in_a_users_function_counts():
    def slow(face):
        start = time.thread_time()
        while time.thread_time() < start + 0.02:
            pass
        return face

    with limits(work=100), pytest.raises(LimitError, match="work"):
        d(100).then(slow)


def test_waiting_does_not_count():
    with limits(work=500):
        assert d(2).then(lambda face: time.sleep(0.4) or face).pmf(1) == Rational(1, 2)


def test_a_late_request_is_refused_even_if_the_error_is_caught(ticking_clock):
    @request
    def stubborn():
        with suppress(LimitError):
            for _ in range(100):
                poll("trying")
        return "another answer"

    with limits(work=10), pytest.raises(LimitError, match="trying"):
        stubborn()


@pytest.mark.parametrize(
    "source",
    [
        "(100 @ d(6)).given(at_least=600).sample(1)",
        "(100 @ d(6)).sample(10**6)",
        "d(10**5).then(d).mean()",
        "(d(6).explode() * d(100)).pmf(3)",
        "(d(1000).explode() - d(999).explode()).pmf(0)",
        "(300 @ d(30)).drop_lowest(50).drop_highest(50).pmf(3000)",
        "(100 @ d(20).explode()).keep_highest(50).mean()",
        "(100 @ d(10).explode()).drop_lowest(10).mean()",
        "(400 @ d(10).compound()).drop_lowest(99).drop_highest(99).variance()",
        "(50 @ (bl - bl)).keep_highest(3).mean()",
        "(1000 @ bl).pmf(k)",
        "(300 @ d({0: 1 - p, 1: p})).keep_highest(100).mean()",
        "(n @ d(6)).moment(60)",
        "(n @ d(6)).keep_highest(40).variance()",
        "d(s).reroll(range(1, 2000), times=None).mean()",
        "(10 @ d(12)).roll_again(when=lambda dice: dice[0] == dice[1])",
        "Pool(map(d, range(27, 37))).tally(**{f'f{i}': i for i in range(1, 37)}).probability(f1=0)",
        "(3 @ d(6).explode()).tally(sixes=6).probability(lambda sixes: sixes > 10**9)",
    ],
)
def test_every_long_loop_meets_the_deadline(source):
    with limits(work=150), pytest.raises(LimitError, match="work"):
        evaluate(source)


def test_building_meets_the_deadline():
    with limits(work=150), pytest.raises(LimitError, match="work"):
        shadowrun.extended(10**5, rolls=10**5)


def test_what_a_request_stores_is_bounded():
    with limits(memory=1):
        assert all(d(24_000 + i).pmf(1) for i in range(10))
        with pytest.raises(LimitError, match="memory"):
            Pool(d(24_000 + i) for i in range(10)).pmf(1)


def test_a_part_that_is_refused_leaves_enough_for_the_rest():
    with limits(work=2500):
        text = explain(parse("20d10!!kh10"), samples=100).export("markdown", figures="embed")
    assert "is left out" in text and r"\text{variance} &= 235.201" in text
    assert "The chance of each outcome." in text and "standard errors" in text


def test_progress_counts_what_is_done(ticking_clock):
    heard = []
    with progress(heard.append), limits(work=NO_DEADLINE):
        (n @ d(6)).table(n=range(500, 560), low=1800, high=1802)
        (20 @ d(6)).sample(20_000, seed=1)
    pattern = r"rolling dice: ([\d,]+) of 20,000 \((\d+)% of the limit 'work' used\)"
    done = [int(m[1].replace(",", "")) for line in heard if (m := re.fullmatch(pattern, line))]
    assert len(done) > 5 and done == sorted(set(done))
    assert any(line.startswith("working out each row: ") for line in heard)
