"""Each piece of work, as symdice does it and as an expert would with each peer.

A contender takes its library and returns an answer; `normal` turns that into fractions outside
the timed part. Peers use integer weights, repeated squaring and clipping, and do not reduce.
"""

from collections.abc import Callable
from fractions import Fraction
from math import comb, gcd
from typing import NamedTuple


class Work(NamedTuple):
    target: int | None
    contenders: dict[str, Callable]
    tolerance: Fraction = Fraction(0)
    """How far a peer that cuts explosions short may be off."""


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


def whole(roll):
    return roll.pmfs(int(roll.quantile(0)), int(roll.quantile(1)))


def totals(target, *pools):
    def with_lea(lea):
        first, *rest = (lea_pool(lea, faces(sides), count) for count, sides in pools)
        return lea_sum(first, *rest) if rest else first

    def add(parts):
        first, *rest = parts
        return first + rest[0] if rest else first

    return Work(
        target,
        {
            "symdice": lambda s: whole(add(count @ s.d(sides) for count, sides in pools)),
            "lea": with_lea,
            "icepool": lambda i: add(power(i.d(sides), count) for count, sides in pools),
            "dyce": lambda y: add(power(y.H(sides), count) for count, sides in pools),
        },
    )


def exploding(target, count, sides, hitting, bursting):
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

    return Work(
        target,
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

    return Work(
        20,
        {
            "symdice": with_symdice,
            "lea": lambda lea: beats(lea_pool(lea, weights, count).pmf_tuple()),
            "icepool": lambda i: beats(power(i.Die(weights), count).items()),
        },
        Fraction(1, 10**12),
    )


def keep(target, count, sides, kept):
    return Work(
        target,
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


WORKS = {
    "all of 100d6": totals(5, (100, 6)),
    "all of 500d6": totals(50, (500, 6)),
    "all of a 2000-dice hit pool": Work(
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
    "mean of 10 compounding d10 keep 5": Work(
        10,
        {
            "symdice": lambda s: (10 @ s.d(10).compound()).keep_highest(5).mean(),
            "icepool": lambda i: i.d10.explode(depth=9).highest(10, 5).mean(),
        },
        Fraction(1, 10**6),
    ),
    "bl_polynomial(200)": Work(
        10,
        {
            "symdice": lambda s: s.games.shadowrun.bl_polynomial(200),
            "sympy": lambda sympy: horner(sympy, 200),
        },
    ),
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
    "P(N exploding dice beat N)": (50, lambda s, n: opposed(n).contenders["symdice"](s)),
    "all of Nd10 keep N/2": (20, lambda s, n: whole((n @ s.d(10)).keep_highest(n // 2))),
    "bl_polynomial(N)": (200, lambda s, n: s.games.shadowrun.bl_polynomial(n)),
}


def normal(answer):
    """A list of fractions: the chances in order, one number, or a polynomial's coefficients."""
    if hasattr(answer, "pmf_tuple") or hasattr(answer, "items"):
        pairs = sorted(answer.pmf_tuple() if hasattr(answer, "pmf_tuple") else answer.items())
        total = sum(weight for _, weight in pairs)
        return [Fraction(weight) / total for _, weight in pairs]
    if getattr(answer, "free_symbols", None):
        answer = answer.as_poly().all_coeffs()
    return [
        Fraction(int(x.numerator), int(x.denominator))
        for x in (answer if isinstance(answer, list) else [answer])
    ]
