"""Fixed pieces of work, each with a floor: the ratio to the fastest peer that it must keep.

Peers use integer weights, repeated squaring and clipping, and do not reduce.
"""

from fractions import Fraction
from math import comb, gcd
from random import Random

from work import Work, whole


def with_floor(floor, contenders, tolerance=0):
    return floor, Work(contenders, tolerance=tolerance)


def power(die, count, clip=lambda x: x):
    if count == 1:
        return clip(die)
    half = power(die, count // 2, clip)
    double = clip(half + half)
    return clip(double + die) if count % 2 else double


def lea_die(lea, weights):
    return lea.pmf(weights, prob_type="x", normalization=False)


def lea_pool(lea, weights, count):
    return lea_die(lea, weights).times(count, normalization=False)


def lea_sum(a, b):
    return (a + b).calc(normalization=False)


def faces(sides):
    return dict.fromkeys(range(1, sides + 1), 1)


def hits(sides, hitting, exploding, depth):
    """The weights of an exploding die's hits, cut at `depth` extra rolls."""
    out = {0: sides - hitting, 1: hitting}
    for _ in range(depth):
        total, out = sum(out.values()), {k + 1: exploding * w for k, w in out.items()}
        out[0] = (sides - hitting) * total
        out[1] += (hitting - exploding) * total
    return out


def totals(floor, *pools):
    def with_lea(lea):
        first, *rest = (lea_pool(lea, faces(sides), count) for count, sides in pools)
        return lea_sum(first, *rest) if rest else first

    def add(parts):
        first, *rest = parts
        return first + rest[0] if rest else first

    return with_floor(
        floor,
        {
            "symdice": lambda s: whole(add(count @ s.d(sides) for count, sides in pools)),
            "lea": with_lea,
            "icepool": lambda i: add(power(i.d(sides), count) for count, sides in pools),
            "dyce": lambda y: add(power(y.H(sides), count) for count, sides in pools),
        },
    )


def exploding(floor, count, sides, hitting, bursting):
    weights = hits(sides, hitting, bursting, count)
    on, least = range(sides - bursting + 1, sides + 1), sides - hitting + 1

    def with_lea(lea):
        def clip(x):
            table = x.map(lambda k: min(k, count + 1)).calc(normalization=False).pmf_dict()
            common = gcd(*table.values())
            return lea_die(lea, {k: weight // common for k, weight in table.items()})

        def pool(size):
            half = pool(size // 2) if size > 1 else None
            if half is None:
                return lea_die(lea, weights)
            double = clip(half + half.new())
            return clip(double + lea_die(lea, weights)) if size % 2 else double

        return pool(count)

    return with_floor(
        floor,
        {
            "symdice": lambda s: (count @ s.d(sides).explode(on).count(at_least=least)).pmfs(
                0, count
            ),
            "icepool": lambda i: power(
                i.Die(weights), count, lambda x: x.clip(0, count + 1).simplify()
            ),
            "lea": with_lea,
        },
    )


def opposed(count):
    weights = hits(6, 2, 1, 20)

    def with_symdice(s):
        pool = count @ s.d(6).explode().count(at_least=5)
        return s.P(pool > pool)

    def beats(table):
        """A running sum, in place of comparing every pair."""
        below = wins = 0
        for _, weight in sorted(table):
            wins, below = wins + weight * below, below + weight
        return Fraction(wins, below**2)

    return with_floor(
        20,
        {
            "symdice": with_symdice,
            "lea": lambda lea: beats(lea_pool(lea, weights, count).pmf_tuple()),
            "icepool": lambda i: beats(power(i.Die(weights), count).items()),
        },
        Fraction(1, 10**12),
    )


def keep(floor, count, sides, kept):
    return with_floor(
        floor,
        {
            "symdice": lambda s: whole((count @ s.d(sides)).keep_highest(kept)),
            "icepool": lambda i: i.d(sides).highest(count, kept),
            "dyce": lambda y: (count @ y.P(sides)).at(slice(-kept, None)),
        },
    )


def horner(sympy, size):
    k = sympy.Symbol("k", integer=True, nonnegative=True)
    total = sympy.Poly(0, k, domain="QQ")
    for j in range(size, 0, -1):
        weight = sympy.Rational(comb(size, j) * 2 ** (size - j) * 5 ** (j - 1), 3 ** (size - 1))
        total = total * sympy.Poly([sympy.Rational(1, j), -1], k, domain="QQ") + weight
    return total.as_expr()


def evaluated(icepool, step, start, final, *pools):
    """icepool's walk over the faces, with a state no larger than the question needs."""

    class Evaluator(icepool.MultisetEvaluator):
        def initial_state(self, order, outcomes, *sizes):
            if order > 0:
                raise icepool.UnsupportedOrder
            return start

        next_state = staticmethod(step)

        def final_outcome(self, state, order, outcomes, *sizes):
            return final(state)

    return Evaluator().evaluate(*pools)


def cancelling(count):
    """How many dice of each side are left when like faces cancel."""

    def ours(left, face, a, b):
        return (left[0] + a - b, left[1]) if a > b else (left[0], left[1] + b - a)

    def theirs(left, order, face, a, b):
        return (left[0] + a - b, left[1]) if a > b else (left[0], left[1] + b - a)

    return with_floor(
        4,
        {
            "symdice": lambda s: s.fold(
                ours, count @ s.d(6), count @ s.d(6), start=(0, 0)
            ).chances(),
            "icepool": lambda i: evaluated(
                i, theirs, (0, 0), lambda left: left, i.d6.pool(count), i.d6.pool(count)
            ),
        },
    )


def never_below():
    """Whether one array of six 4d6kh3, in order of size, is nowhere below another."""

    def ours(lead, face, a, b):
        return -1 if lead < 0 or lead + a < b else lead + a - b

    def theirs(lead, order, face, a, b):
        return -1 if lead < 0 or lead + a < b else lead + a - b

    def with_symdice(s):
        array = 6 @ (4 @ s.d(6)).keep_highest(3)
        return s.fold(ours, array, array, start=0).chances()

    def with_icepool(i):
        array = i.d6.highest(4, 3).pool(6)
        return evaluated(i, theirs, 0, lambda lead: lead, array, array)

    return with_floor(2, {"symdice": with_symdice, "icepool": with_icepool})


def longest_run(icepool, count, sides):
    def step(state, order, face, shown):
        return (max(state[0], state[1] + 1), state[1] + 1) if shown else (state[0], 0)

    return evaluated(icepool, step, (0, 0), lambda state: state[0], icepool.d(sides).pool(count))


def largest_set(icepool, count, sides):
    def step(largest, order, face, shown):
        return max(largest, shown)

    return evaluated(icepool, step, 0, lambda largest: largest, icepool.d(sides).pool(count))


def genesys():
    """One question about all four counts of 15 symbol dice."""
    dice = {
        "- S S SS SS A SA SA SA AA AA R": 3,
        "- S S SS A A SA AA": 2,
        "- - S SA AA A": 2,
        "- F F FF FF T T FT FT TT TT D": 2,
        "- F FF T T T TT FT": 4,
        "- - F F T T": 2,
    }
    counts = {
        "s": lambda f: f.count("S") + f.count("R") - f.count("F") - f.count("D"),
        "a": lambda f: f.count("A") - f.count("T"),
        "r": lambda f: f.count("R"),
        "x": lambda f: f.count("D"),
    }

    def good(s, a, r, x):
        return s >= 1 and a >= 0 and r >= x

    def with_symdice(s):
        pool = s.Pool([count @ s.d(faces.split()) for faces, count in dice.items()])
        return pool.tally(**counts).probability(good)

    def with_icepool(i):
        def packed(face):
            return sum(worth(face) << 6 * place for place, worth in enumerate(counts.values()))

        total = sum(count @ i.Die([*map(packed, faces.split())]) for faces, count in dice.items())
        wins = 0
        for outcome, weight in total.items():
            x = outcome + 32 + 32 * 64
            wins += weight * good(x % 64 - 32, (x >> 6) % 64 - 32, (x >> 12) % 64, x >> 18)
        return Fraction(wins, total.denominator())

    return with_floor(1, {"symdice": with_symdice, "icepool": with_icepool})


def rolls_to(total):
    return with_floor(
        20,
        {
            "symdice": lambda s: s.d(6).rolls_to(total).mean(),
            "icepool": lambda i: i.d6.mean_time_to_sum(total),
        },
    )


def icepool_battle(icepool, attackers, defenders):
    """The armies left on both sides in Risk. icepool gets integer states, and a count of rounds."""
    base, d6 = defenders + 1, icepool.d6

    def losses(attacking, defending):
        def lost(ours, theirs):
            wins = [a > b for a, b in zip(ours[::-1], theirs[::-1], strict=False)]
            return -(wins.count(False) * base + wins.count(True))

        best = d6.pool(attacking).highest(defending).expand()
        return icepool.map(lost, best, d6.pool(defending).expand()).simplify()

    rounds = {(a, b): losses(a, b) for a in (1, 2, 3) for b in (1, 2)}

    def step(state):
        ours, theirs = divmod(state, base)
        return rounds[min(ours, 3), min(theirs, 2)] + state if ours and theirs else state

    return icepool.Die([attackers * base + defenders]).map(step, repeat=attackers + defenders)


def risk(armies):
    return with_floor(
        1,
        {
            "symdice": lambda s: s.games.risk.battle(armies, armies).end().chances(),
            "icepool": lambda i: icepool_battle(i, armies, armies),
        },
    )


def race(symdice, states):
    """Many lanes of 20 states each: a process with no cycle, whose paths stay short."""
    lanes = states // 20
    with symdice.limits(parts=10**7, work=10**6, memory=4000):
        start = 20 * symdice.d(lanes)
        game = symdice.Process(start, lambda x: x + symdice.d([1, 2]), lambda x: x % 20 > 17)
        return game.steps().mean()


def ring(symdice, states):
    with symdice.limits(work=10**6):
        step = symdice.d([-2, -1, 1, 3])
        return (
            symdice.Process(1, lambda x: (x + step) % (states + 1), lambda x: x == 0).steps().mean()
        )


def kept_compounding(floor, sides, kept, low, high):
    """Some rows and the mean. icepool cuts each die at depth 9."""

    def with_symdice(s):
        roll = s.Pool([s.d(size).compound() for size in sides]).keep_highest(kept)
        return [*roll.pmfs(low, high), roll.mean()]

    def with_icepool(i):
        dice = {i.d(size).explode(depth=9): sides.count(size) for size in set(sides)}
        roll = i.Pool(dice).highest(kept).sum()
        return [*map(roll.probability, range(low, high + 1)), roll.mean()]

    return with_floor(floor, {"symdice": with_symdice, "icepool": with_icepool}, Fraction(1, 10**4))


def flint_power(floor, weights, count):
    def with_flint(flint):
        total = flint.fmpz(sum(weights)) ** count
        return [flint.fmpq(c, total) for c in (flint.fmpz_poly(weights) ** count).coeffs()]

    def with_symdice(s):
        is_fair = len(set(weights)) == 1
        return whole(count @ s.d(len(weights) if is_fair else dict(enumerate(weights, 1))))

    return with_floor(floor, {"symdice": with_symdice, "flint": with_flint})


def flint_composition(sides):
    def with_flint(flint):
        die = flint.fmpq_poly([0] + [1] * sides, sides)
        return die(die).coeffs()[1:]

    return with_floor(1, {"symdice": lambda s: whole(s.d(sides) @ s.d(sides)), "flint": with_flint})


WORKS = {
    "all of 100d6": totals(5, (100, 6)),
    "all of 500d6": totals(50, (500, 6)),
    "all of a 2000-dice hit pool": with_floor(
        3,
        {
            "symdice": lambda s: whole(2000 @ s.d(6).count(at_least=5)),
            "lea": lambda lea: lea.binom(2000, Fraction(1, 3), prob_type="r").calc(),
            "icepool": lambda i: power(i.Die({0: 2, 1: 1}), 2000),
        },
    ),
    "200 exploding Shadowrun dice, k = 0..200": exploding(100, 200, 6, 2, 1),
    "P(50 exploding dice beat 50)": opposed(50),
    "all of 4d6 keep 3": keep(1, 4, 6, 3),
    "all of 20d10 keep 10": keep(10, 20, 10, 10),
    "all of 100d20 keep 50": keep(100, 100, 20, 50),
    "mean of 10 compounding d10 keep 5": with_floor(
        10,
        {
            "symdice": lambda s: (10 @ s.d(10).compound()).keep_highest(5).mean(),
            "icepool": lambda i: i.d10.explode(depth=9).highest(10, 5).mean(),
        },
        Fraction(1, 10**6),
    ),
    "bl_polynomial(200)": with_floor(
        10,
        {
            "symdice": lambda s: s.games.shadowrun.bl_polynomial(200),
            "sympy": lambda sympy: horner(sympy, 200),
        },
    ),
    "all of the largest set in 100d10": with_floor(
        10,
        {
            "symdice": lambda s: (100 @ s.d(10)).largest_set().chances(),
            "icepool": lambda i: largest_set(i, 100, 10),
        },
    ),
    "all of the longest run in 30d12": with_floor(
        20,
        {
            "symdice": lambda s: (30 @ s.d(12)).longest_run().chances(),
            "icepool": lambda i: longest_run(i, 30, 12),
        },
    ),
    "a fold of 11d6 against 11d6, like faces cancelling": cancelling(11),
    "a fold of two arrays of six 4d6kh3, one never below the other": never_below(),
    "15 Genesys dice, four counts": genesys(),
    "mean number of d6 rolls to total 1,000": rolls_to(1000),
    "all survivors of Risk, 30 against 30": risk(30),
    "{d4!!,d6!!,d8!!,d10!!,d12!!}kh2, rows 2 to 60 and the mean": kept_compounding(
        1, [4, 6, 8, 10, 12], 2, 2, 60
    ),
    "30d10!!kh15, rows 15 to 250 and the mean": kept_compounding(10, [10] * 30, 15, 15, 250),
    "all of 50 dice with 200 uneven faces": flint_power(
        1, Random(0).sample(range(1, 1001), 200), 50
    ),
    "all of (d100)d100": flint_composition(100),
    "all of 5000d6": flint_power(5, [1] * 6, 5000),
    "all of 500d8": totals(None, (500, 8)),
    "all of 300d6 + 300d10": totals(None, (300, 6), (300, 10)),
    "200 9-again dice, k = 0..200": exploding(None, 200, 10, 3, 2),
}

GROWTH = {
    "all of Nd6": (500, lambda s, n: whole(n @ s.d(6))),
    "all of an N-dice hit pool": (2000, lambda s, n: whole(n @ s.d(6).count(at_least=5))),
    "N exploding dice, k = 0..N": (
        200,
        lambda s, n: s.games.shadowrun.break_the_limit(n).pmfs(0, n),
    ),
    "P(N exploding dice beat N)": (50, lambda s, n: opposed(n)[1].contenders["symdice"](s)),
    "all of Nd10 keep N/2": (20, lambda s, n: whole((n @ s.d(10)).keep_highest(n // 2))),
    "all of the largest set in Nd10": (50, lambda s, n: (n @ s.d(10)).largest_set().chances()),
    "bl_polynomial(N)": (200, lambda s, n: s.games.shadowrun.bl_polynomial(n)),
    "mean steps of a process with N states and no cycle": (100_000, race),
    "mean steps of a process with a cycle through N states": (200, ring),
}


def faces_seen(s, sides):
    def step(seen):
        return s.d({seen: seen, seen + 1: sides - seen})

    return s.Process(0, step, until=lambda seen: seen == sides).steps().mean()


def ruin(s, goal):
    game = s.Process(1, lambda x: x + s.d([-1, -1, 1]), until=lambda x: x in (0, goal))
    return game.steps().mean()


def two_heads(s, tosses):
    return s.Process(0, lambda x: s.d([x + 1, 0]), until=lambda x: x == 2).steps().at_most(tosses)


GUESSES = {
    "the coupon collector's mean": faces_seen,
    "the length of a biased gambler's ruin": ruin,
    "two heads in a row within n tosses": two_heads,
    "the variance of the faces that n dice of n sides show": lambda s, n: (
        (n @ s.d(n)).distinct().variance()
    ),
    "the mean of the best of n d20": lambda s, n: (n @ s.d(20)).keep_highest(1).mean(),
    "the sums of cubed binomials, which have only a recurrence": lambda _, n: sum(
        comb(n, j) ** 3 for j in range(n + 1)
    ),
    "random numbers, which have no form": lambda _, n: Random(n).randrange(10**6),
}
