"""Keeps, deals, weights by rank, sets and runs, folds, tallies and other tools' modifiers."""

from collections import Counter
from fractions import Fraction
from math import comb

from fixed import evaluated, power
from work import Family, Work, scaled

from families.game_rolls import STEP_DICE


def race(label, ours, theirs, tolerance=0):
    return Work({"symdice": ours, "icepool": theirs}, label, tolerance)


def some_cards(random):
    """The name of a deck of numbers, and how many copies it has of each."""
    ranks, suits = random.randint(6, 20), random.randint(2, 8)
    return random.choice(
        [
            ("52 cards", dict.fromkeys(range(1, 14), 4)),
            ("blackjack's cards", {**dict.fromkeys(range(1, 10), 4), 10: 16}),
            (f"{ranks} ranks in {suits} suits", dict.fromkeys(range(1, ranks + 1), suits)),
            (f"{3 * ranks} single cards", dict.fromkeys(range(1, 3 * ranks + 1), 1)),
            (f"{ranks} uneven ranks", {x - 2: random.randint(2, 9) for x in range(ranks)}),
        ]
    )


def some_faces(random, size):
    """The name of a die, and the weight of each face."""
    sides = random.choice((*STEP_DICE, 20, scaled(size, 6, 60)))
    if random.random() < 0.75:
        return f"d{sides}", dict.fromkeys(range(1, sides + 1), 1)
    return f" uneven d{sides}", {x: random.randint(1, 9) for x in range(1, sides + 1)}


def die(library, faces):
    """A plain die is given by its sides."""
    if set(faces.values()) == {1}:
        return library.d(len(faces))
    return (library.Die if library.__name__ == "icepool" else library.d)(faces)


def unlike(random, count):
    """How many dice there are with each number of sides, of at least two kinds."""
    kinds = random.sample((*STEP_DICE, 20), random.randint(2, min(count, 5)))
    return dict(Counter(kinds + random.choices(kinds, k=count - len(kinds))))


def named(dice, suffix=""):
    return ", ".join(f"{count}d{sides}{suffix}" for sides, count in sorted(dice.items()))


def our_pool(s, dice):
    return s.Pool([s.d(sides) for sides, count in dice.items() for _ in range(count)])


def their_pool(i, dice):
    return i.Pool({i.d(sides): count for sides, count in dice.items()})


def a_keep(random, label, count, ours, theirs):
    """The total of the highest, the lowest or the middle of a pool that each library builds."""
    kept = random.randint(1, count - 1)
    end = random.choice(["highest"] * 3 + ["lowest"] + ["middle"] * (count - kept > 1))
    above = {"highest": 0, "lowest": count - kept, "middle": (count - kept) // 2}[end]
    below = count - kept - above

    def with_symdice(s):
        if end == "middle":
            return ours(s).drop_highest(above).drop_lowest(below).chances()
        return getattr(ours(s), f"keep_{end}")(kept).chances()

    return race(
        f"{end} {kept} of {label}", with_symdice, lambda i: theirs(i)[below : below + kept].sum()
    )


def a_deal(random, size, most):
    name, cards = some_cards(random)
    count = min(scaled(size, 3, most), sum(cards.values()) - 2)
    ours, theirs = (lambda library: library.Deck(cards).deal(count),) * 2
    return f"a deal of {count} from {name}", count, ours, theirs


def like_dice(random, size, most):
    (name, faces), count = some_faces(random, size), scaled(size, 3, most)
    return (
        f"{count}{name}",
        count,
        lambda s: count @ die(s, faces),
        lambda i: die(i, faces).pool(count),
    )


def unlike_dice(random, size, most):
    dice = unlike(random, count := scaled(size, 3, most))
    return named(dice), count, lambda s: our_pool(s, dice), lambda i: their_pool(i, dice)


def keeps(pool, most):
    return Family(2, lambda random, size: a_keep(random, *pool(random, size, most)))


def by_rank(random, size):
    pool, most = random.choice([(like_dice, 20), (like_dice, 20), (unlike_dice, 10), (a_deal, 13)])
    label, count, ours, theirs = pool(random, size, most)
    ends = random.randint(1, max(count // 3, 1))
    weights = random.choice(
        [
            [-1] * ends + [0] * (count - 2 * ends) + [1] * ends,
            [0] * (count - ends - 1) + [*range(1, ends + 2)],
            [1] * (count - 1) + [2],
            [random.randint(-1, 3) for _ in range(count)],
            [rank % 2 for rank in range(count)],
        ]
    )
    return race(
        f"{label} by {weights}",
        lambda s: ours(s).by_rank(weights).chances(),
        lambda i: theirs(i).keep(weights).sum(),
    )


def _run(state, _, face, count):
    return (max(state[0], state[1] + 1), state[1] + 1) if count else (state[0], 0)


def a_pattern(random, label, ours, theirs):
    """icepool is given the least state, which is quicker than its verbs for these."""
    width = random.randint(2, 3)
    verb, arguments, step = random.choice(
        [
            ("largest_set", (), lambda most, _, face, count: max(most, count)),
            ("longest_run", (), _run),
            ("distinct", (), lambda seen, _, face, count: seen + (count > 0)),
            ("sets", (width,), lambda sets, _, face, count: sets + (count >= width)),
        ]
    )
    start, final = ((0, 0), lambda x: x[0]) if step is _run else (0, lambda x: x)
    return race(
        f"{verb} in {label}",
        lambda s: getattr(ours(s), verb)(*arguments).chances(),
        lambda i: evaluated(i, step, start, final, theirs(i)),
    )


def patterns(random, size):
    pool, most = random.choice([(like_dice, 40), (unlike_dice, 14)])
    label, _, ours, theirs = pool(random, size, most)
    return a_pattern(random, label, ours, theirs)


def whole_deals(random, size):
    kind = random.choice(["total", "pattern", "tally", "hand"])
    if kind == "tally":
        return suits_in_a_deal(random, size)
    if kind == "hand":
        return function_of_a_hand(random, size)
    label, _, ours, theirs = a_deal(random, size, 26)
    if kind == "pattern":
        return a_pattern(random, label, ours, theirs)
    return race(f"total of {label}", lambda s: ours(s).chances(), lambda i: theirs(i).sum())


def suits_in_a_deal(random, size):
    """The chance of enough cards of each of a few kinds, as in an opening hand."""
    names = "abcd"[: random.randint(2, 4)]
    cards = {name: random.randint(4, 16) for name in names} | {"other": random.randint(20, 40)}
    count = scaled(size, 5, 26)
    needs = {name: random.randint(1, 1 + count // 8) for name in names}

    def with_symdice(s):
        tally = s.Deck(cards).deal(count).tally(**{name: [name] for name in names})
        return tally.probability(lambda **held: all(held[x] >= needs[x] for x in names))

    return race(
        f"{needs} in {count} of {cards}",
        with_symdice,
        lambda i: i.Deck(cards).deal(count).issuperset(needs).probability(True),
    )


def function_of_a_hand(random, size):
    name, cards = some_cards(random)
    most_hands = scaled(size, 100, 40_000)
    repeats = max(cards.values()) > 1
    count = max(c for c in range(2, 9) if c == 2 or comb(len(cards) + repeats * c, c) <= most_hands)
    score = random.choice(
        [
            lambda hand: hand[-1] - hand[0] + len(set(hand)),
            lambda hand: sum(hand) % 10 if hand[0] < hand[1] else 10,
        ]
    )
    return race(
        f"a function of {count} of {name}",
        lambda s: s.Deck(cards).deal(count).dice().then(score).chances(),
        lambda i: i.Deck(cards).deal(count).expand().map(score, star=False),
    )


def unlike_exploding(random, size):
    """The likely rows and the mean. icepool cuts each die at depth 9."""
    dice = unlike(random, count := scaled(size, 2, 7))
    kept = random.randint(1, min(count - 1, 3))
    rows = range(kept, random.randint(20, 40) * (kept + 1) // 2)

    def with_symdice(s):
        members = [s.d(sides).compound() for sides, copies in dice.items() for _ in range(copies)]
        roll = s.Pool(members).keep_highest(kept)
        return [*roll.pmfs(rows[0], rows[-1]), roll.mean()]

    def with_icepool(i):
        pool = i.Pool({i.d(sides).explode(depth=9): copies for sides, copies in dice.items()})
        roll = pool.highest(kept).sum()
        return [*map(roll.probability, rows), roll.mean()]

    return race(
        f"highest {kept} of {named(dice, '!!')}", with_symdice, with_icepool, Fraction(1, 10**4)
    )


def _best_set(best, face, count):
    return max(best, (count, face))


def _unmatched(total, face, count):
    return total + face * (count == 1)


def _doubled_sets(total, face, count):
    return total + face * count * min(count, 2)


def _uncancelled(total, face, ours, theirs):
    return total + max(ours - theirs, 0)


def _highest_unmatched(winner, face, ours, theirs):
    return winner or (ours > theirs) - (ours < theirs)


def _paired_off(state, face, ours, theirs):
    """The dice are paired from the highest down, and the second pool takes the ties."""
    wins, lead = state
    return wins + min(theirs, max(lead, 0)), lead + ours - theirs


ONE_POOL = {_best_set: (0, 0), _unmatched: 0, _doubled_sets: 0}
TWO_POOLS = {_uncancelled: 0, _highest_unmatched: 0, _paired_off: (0, 0)}


def folds(random, size):
    """Each library calls the same step, through a wrapper that fits its arguments."""
    step, start = random.choice([*ONE_POOL.items(), *TWO_POOLS.items()])
    if step in ONE_POOL:
        kind, most = random.choice([(like_dice, 20), (unlike_dice, 10), (a_deal, 16)])
        pools = [kind(random, size, most)]
        our_step, their_step = lambda x, v, a: step(x, v, a), lambda x, _, v, a: step(x, v, a)
    else:
        kind, most = random.choice([(like_dice, 10), (like_dice, 10), (unlike_dice, 5)])
        pools = [kind(random, size * 0.8, most), like_dice(random, size * 0.8, 10)]
        our_step, their_step = (
            lambda x, v, a, b: step(x, v, a, b),
            lambda x, _, v, a, b: step(x, v, a, b),
        )
    labels, _, ours, theirs = zip(*pools, strict=True)
    return race(
        f"{step.__name__.strip('_')} of {' against '.join(labels)}",
        lambda s: s.fold(our_step, *(pool(s) for pool in ours), start=start).chances(),
        lambda i: evaluated(i, their_step, start, lambda x: x, *(x(i) for x in theirs)),
    )


def symbol_dice(random, size):
    """One question on all the counts of some symbol dice. icepool gets them packed in integers."""
    symbols, count = "abcd"[: random.randint(2, 4)], scaled(size, 3, 16)
    marks = [*symbols, *symbols[: random.randint(0, 2)].upper()]  # a capital cancels its symbol

    def faces():
        own = random.sample(marks, min(len(marks), random.randint(2, 3)))
        sides = random.choice([6, 6, 8, 12])
        return ["".join(random.choices(own, k=random.randint(0, 2))) or "-" for _ in range(sides)]

    kinds = [tuple(faces()) for _ in range(random.randint(1, 5))]
    dice, target = Counter(random.choices(kinds, k=count)), random.randint(0, count // 3)
    counts = {x: lambda face, x=x: face.count(x) - face.count(x.upper()) for x in symbols}

    def good(a, b, c=0, d=0):
        return a + c >= target and b >= d

    def with_symdice(s):
        pool = s.Pool([copies @ s.d(list(kind)) for kind, copies in dice.items()])
        return pool.tally(**counts).probability(good)

    def with_icepool(i):
        def packed(face):
            return sum(worth(face) << 7 * place for place, worth in enumerate(counts.values()))

        first, *rest = (copies @ i.Die([*map(packed, kind)]) for kind, copies in dice.items())
        total, wins = sum(rest, first), 0
        for outcome, weight in total.items():
            x = outcome + 64 * (1 + 128 + 128**2 + 128**3)
            wins += weight * good(
                x % 128 - 64, (x >> 7) % 128 - 64, (x >> 14) % 128 - 64, (x >> 21) - 64
            )
        return Fraction(wins, total.denominator())

    label = f"{count} dice of {len(dice)} kinds, with the symbols {''.join(marks)}"
    return race(label, with_symdice, with_icepool)


def pipelines(random, size):
    """Modifiers that act in turn, as Foundry's and Avrae's do. icepool explodes to depth 9."""
    count, sides = scaled(size, 3, 10), random.choice((*STEP_DICE, 20))
    kept, few, low = random.randint(1, count - 1), random.randint(1, 2), random.randint(2, 3)

    def capped_reroll(i):
        pool = i.d(sides).reroll_to_pool(count, range(1, low), max_rerolls=few)
        return pool.highest(kept).sum()

    def lowest_rerolled(i):
        left = i.d(sides).pool(count).highest(count - few)
        return left.additive_union(i.d(sides).pool(few)).highest(kept).sum()

    def kept_then_thrown(i, brings_a_die, stays, more):
        def step(state, _, face, shown):
            if brings_a_die(face):
                return state[0] + face * shown * stays, state[1] + shown
            return state[0] + face * shown, state[1]

        added = [0, *(power(more, dice) for dice in range(1, kept + 1))]
        pool = i.d(sides).pool(count).highest(kept)
        return evaluated(i, step, (0, 0), lambda x: x[0] + added[x[1]], pool)

    dialect, modifiers, theirs = random.choice(
        [
            ("foundry", f"r{few}<{low}kh{kept}", capped_reroll),
            ("avrae", f"rol{few}kh{kept}", lowest_rerolled),
            (
                "avrae",
                f"kh{kept}ro<{low}",
                lambda i: kept_then_thrown(i, lambda x: x < low, False, i.d(sides)),
            ),
            (
                "avrae",
                f"kh{kept}e{sides}",
                lambda i: kept_then_thrown(i, sides.__eq__, True, i.d(sides).explode(depth=9)),
            ),
            (
                "avrae",
                f"e{sides}kh{kept}",
                lambda i: i.d(sides).explode_to_pool(count, depth=kept).highest(kept).sum(),
            ),
            ("foundry", f"kh{kept}min{low}", lambda i: i.d(sides).clip(low).highest(count, kept)),
        ]
    )
    text, rows = f"{count}d{sides}{modifiers}", range(kept, kept * sides + 1)
    return race(
        f"{text} in {dialect}",
        lambda s: list(s.parse(text, dialect).pmfs(rows[0], rows[-1])),
        lambda i: [*map(theirs(i).probability, rows)],
    )


FAMILIES = {
    "keeps from a deal": keeps(a_deal, 26),
    "keeps from unlike dice": keeps(unlike_dice, 16),
    "keeps of like dice": keeps(like_dice, 30),
    "sums by rank": Family(2, by_rank),
    "whole deals": Family(2, whole_deals),
    "keeps of unlike exploding dice": Family(2, unlike_exploding),
    "sets and runs": Family(2, patterns),
    "folds over one or two pools": Family(2, folds),
    "tallies of symbol dice": Family(2, symbol_dice),
    "modifiers in turn, in a dialect": Family(2, pipelines),
}
