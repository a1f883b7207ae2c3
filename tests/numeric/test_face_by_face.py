"""The sweeps over faces, packed tallies and unordered modifiers, each against another witness."""

from collections import Counter
from itertools import combinations, product
from math import prod
from unittest.mock import patch

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from symdice import Deck, Pool, d, parse
from symdice._algebra.measure import Measure
from symdice._numeric.joint import packing
from symdice._numeric.pools import face_by_face, order_statistics, unordered
from symdice._numeric.pools.conditioned import FIRST, Batch
from symdice.errors import RuleError, SymdiceError
from symdice.symbols import p

PLAIN = st.integers(1, 4).map(lambda sides: dict.fromkeys(range(1, sides + 1), 1))
FACES = st.one_of(
    PLAIN, st.dictionaries(st.integers(-2, 5), st.integers(1, 3), min_size=1, max_size=3)
)


@st.composite
def pools(draw):
    """Up to five dice and cards, in batches that may become alike on the way."""
    pool = []
    while not pool or (sum(batch.size for batch in pool) < 4 and draw(st.booleans())):
        faces, dealt = draw(FACES), draw(st.integers(0, 3)) == 0
        size = draw(st.integers(1, min(2, sum(faces.values())) if dealt else 2))
        pool.append(Batch(FIRST, tuple(faces.items()), size, dealt))
    return pool


def listed(pool, row, worth=int):
    def throws(batch):
        if batch.dealt:
            cards = [(card, 1) for card, copies in batch.faces for _ in range(copies)]
            return combinations(cards, batch.size)
        return product(batch.faces, repeat=batch.size)

    sums = Counter()
    for parts in product(*map(throws, pool)):
        dice = sorted(die for part in parts for die in part)
        total = sum(worth(face) * times for (face, _), times in zip(dice, row, strict=True))
        sums[total] += prod(weight for _, weight in dice)
    return sums


def packed_or_not(is_packed):
    return patch.object(face_by_face, "_MOST_DIGITS", 10**6 * is_packed)


@given(pools(), st.data(), st.sampled_from([int, abs, lambda x: x * x % 3]), st.booleans())
def test_both_sweeps_agree_with_listing_the_throws(pool, data, worth, is_packed):
    row = [data.draw(st.integers(-2, 2)) for batch in pool for _ in range(batch.size)]
    with packed_or_not(is_packed):
        for weights, upwards in (row, True), (row[::-1], False):
            assert face_by_face.Sweep(pool, weights, worth, upwards).run() == listed(
                pool, row, worth
            )


@given(pools(), st.integers(0, 3), st.integers(1, 4), st.integers(1, 9), st.booleans())
def test_the_first_sums_of_a_keep(pool, dropped, kept, size, is_packed):
    dice = sum(batch.size for batch in pool)
    weights = ([0] * dropped + [1] * kept + [0] * dice)[:dice]
    least = sum(weights) * min(face for batch in pool for face, _ in batch.faces)
    assume(len({face for batch in pool for face, _ in batch.faces}) > 1)
    expected = {x: w for x, w in listed(pool, weights[::-1]).items() if x < least + size}
    with packed_or_not(is_packed):
        assert face_by_face.Sweep(pool, weights, size=size).run() == expected


@pytest.mark.parametrize("verb", ["keep_highest", "keep_lowest"])
@pytest.mark.parametrize("faces", [{1: 1, 2: 5, 3: 2, 4: 2}, {0: 3, 1: 1, 2: 4, 3: 1, 5: 9}])
@pytest.mark.parametrize("many", [0, 50])
def test_either_algorithm_for_like_dice(verb, faces, many, monkeypatch):
    monkeypatch.setattr(order_statistics, "_MANY_KEPT", many)
    roll = getattr(5 @ d(faces), verb)(3)
    assert roll.chances() == roll.dice().then(sum).chances()


def test_symbolic_weights_on_dice_that_become_alike():
    dice = [{1: p, 2: 1}, {1: p, 2: 1, 3: 2}, {1: p, 2: 1, 3: 2, 4: 1 - p}, {1: p, 2: 1}]
    roll = Pool(map(d, dice)).drop_highest(1).keep_highest(2)
    at_a_third = {x: chance.subs(p, "1/3") for x, chance in roll.chances().items()}
    assert at_a_third == roll.subs(p="1/3").dice().then(sum).chances()


def test_a_tally_of_kept_cards():
    kept = Deck({1: 3, 2: 1, 4: 2, 7: 2}).deal(5).keep_highest(3)
    score = kept.tally(odd=[1, 7], net={2: -1, 7: 2}).score(lambda odd, net: odd * net)

    def of_hand(hand):
        return sum(x % 2 for x in hand) * (2 * hand.count(7) - hand.count(2))

    assert score.chances() == kept.dice().then(of_hand).chances()


WEIGHTS = st.sampled_from([1, 2, 2**32, 2**64 - 1, 2**64])
TALLIES = st.dictionaries(st.tuples(*[st.integers(-1, 2)] * 3), WEIGHTS, min_size=1, max_size=4)


@given(st.lists(st.tuples(TALLIES, st.integers(0, 3)), max_size=3), st.sampled_from([0, 10**6]))
def test_tallies_in_a_box_and_in_a_table(dice, cells_per_sum):
    terms = [(Measure(faces, sum(faces.values())), copies) for faces, copies in dice]
    expected = Measure({(0, 0, 0): 1}, 1)
    for each in (each for each, copies in terms for _ in range(copies)):
        expected *= each
    with patch.object(packing, "_CELLS_PER_SUM", cells_per_sum):
        total = packing.convolved(terms, 3)
    assert (total.weights, total.total) == (expected.weights, expected.total)


def test_the_chance_of_a_test_is_that_of_its_score():
    counts = (4 @ d(6)).tally(high=[5, 6], ones=[1])
    chance = counts.score(lambda high, ones: high > ones and ones < 2).pmf(1)
    assert counts.probability(lambda high, ones: high > ones, ones=[0, 1]) == chance
    with pytest.raises(ZeroDivisionError) as caught:
        counts.probability(lambda high, ones: 1 // (ones - 2) > 0)
    assert caught.value.__notes__ == ["symdice called this function on (0, 2)"]


MODIFIERS = {
    "avrae": "kh2 kl2 kh9 kh0 pl1 pl1ph1 ro1 ro<3 rr<3 rr<9 rol1 rol2 rol5 e4 mi2 ma3 p1",
    "foundry": "kh2 kl1 dl1 dh2 dl3 r1=1 r2<3 r1<9 r9>3 r1 rr1 x4 xo4 min2 max3 cs>2 df1",
}


@given(st.sampled_from(list(MODIFIERS)), st.sampled_from(["1", "3", "4"]), st.data())
def test_unordered_modifiers_agree_with_the_pipeline(dialect, count, data):
    written = st.lists(st.sampled_from(MODIFIERS[dialect].split()), min_size=1, max_size=3)
    text = f"{count}d4{''.join(data.draw(written))}"

    def answer():
        try:
            roll = parse(text, dialect)
            return roll.pmfs(-4, 20), roll.mean()
        except SymdiceError as error:
            return isinstance(error, RuleError)

    with patch.object(unordered, "total", lambda *_: None):
        expected = answer()
    assert answer() == expected


@pytest.mark.parametrize("cut", ["kh2", "kl2", "dl1", "dh1"])
@pytest.mark.parametrize("throw", ["r1", "r3", "r<3", "xo1", "xo"])
def test_a_throw_after_a_cut_agrees_with_the_pipeline(cut, throw):
    with patch.object(unordered, "total", lambda *_: None):
        expected = parse(f"4d3{cut}{throw}", "foundry").pmfs(0, 20)
    assert parse(f"4d3{cut}{throw}", "foundry").pmfs(0, 20) == expected


def test_many_dice_kept_and_then_rerolled():
    in_verbs = (12 @ d(10)).keep_highest(8).reroll(1)
    assert parse("12d10kh8r1", "foundry").chances() == in_verbs.chances()
