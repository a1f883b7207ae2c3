"""Sums, products and powers of dice, functions of several dice, and samples."""

import operator
import random as global_random
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import pairwise
from math import comb, prod
from types import SimpleNamespace

from fixed import faces, flint_power, lea_die, lea_pool, lea_sum, power
from work import Family, Work, scaled, whole

SIDES = (4, 6, 8, 10, 12, 20)


def term(random, most=3):
    """A small roll above 0, as (count, sides, bonus)."""
    count = random.choice([1, 1, random.randint(1, most)])
    return count, random.choice(SIDES), random.choice([0, 0, random.randint(1, 5)])


def rolled(library, count, sides, bonus=0):
    roll = library.d(sides) if count == 1 else count @ library.d(sides)
    return roll + bonus if bonus else roll


def written(count, sides, bonus=0):
    return f"{count if count > 1 else ''}d{sides}" + (f"+{bonus}" if bonus else "")


def terms_with(random, tuples, most):
    """Two to `most` small rolls, which have about this many tuples of outcomes between them."""

    def distance(terms):
        ratio = prod(count * (sides - 1) + 1 for count, sides, _ in terms) / tuples
        return max(ratio, 1 / ratio)

    return min(
        ([term(random) for _ in range(random.randint(2, most))] for _ in range(60)), key=distance
    )


def every_row(roll):
    """With the impossible outcomes between the ends, as a table that is not yet paired up."""
    return SimpleNamespace(items=partial(enumerate, whole(roll)))


def products(random, size):
    terms = terms_with(random, scaled(size, 200, 10**10), 9)
    if random.random() < 1 / 3:
        terms = [terms[0]] * len(terms)
    target = prod(count * (sides + 1) // 2 + bonus for count, sides, bonus in terms)
    questions = {
        "all": (lambda roll: roll.chances(), lambda die: die),
        "the median": (lambda roll: roll.median(), lambda die: die.median_low()),
        "a chance": (lambda roll: roll.at_least(target), lambda die: die.probability(">=", target)),
    }
    if prod(count * sides + bonus for count, sides, bonus in terms) < 10**6:
        questions["every row"] = (every_row, lambda die: die)
    question = random.choice(sorted(questions))
    ours, theirs = questions[question]

    def build(library):
        return reduce(operator.mul, [rolled(library, *x) for x in terms])

    return Work(
        {"symdice": lambda s: ours(build(s)), "icepool": lambda i: theirs(build(i))},
        f"{question} of " + " * ".join(f"({written(*x)})" for x in terms),
    )


def quotients(random, size):
    """A pool, and then one to three of //, %, max, min and a distance, each with another roll."""
    first = scaled(size, 2, 60), random.choice(SIDES)
    steps = []
    for _ in range(random.randint(1, 3)):
        op = random.choice(["//", "%", "max", "min", "distance", "*"][: 6 if steps else 5])
        is_alike = op in ("max", "min", "distance") and not steps
        steps.append((op, (first[0], random.choice(SIDES)) if is_alike else term(random)))

    def build(library, highest, lowest):
        apply = {
            "//": operator.floordiv,
            "%": operator.mod,
            "*": operator.mul,
            "max": highest,
            "min": lowest,
            "distance": lambda a, b: abs(a - b),
        }
        roll = rolled(library, *first)
        for op, other in steps:
            roll = apply[op](roll, rolled(library, *other))
        return roll

    return Work(
        {
            "symdice": lambda s: build(s, s.maximum, s.minimum).chances(),
            "icepool": lambda i: build(i, i.highest, i.lowest),
        },
        written(*first) + "".join(f" {op} {written(*other)}" for op, other in steps),
    )


def function_of_dice(random):
    """A name and a rule of the kind that games have, for any number of outcomes from two up."""
    target, modulus = random.randint(3, 9), random.randint(3, 12)

    def verdict(first, *rest):
        beaten = sum(first > other for other in rest)
        return "strong hit" if beaten == len(rest) else "weak hit" if beaten else "miss"

    rules = {
        "spread": lambda first, *rest: max(first, *rest) - min(first, *rest),
        "test": lambda first, *rest: first + rest[-1] > sum(rest[:-1]) + target,
        "verdict": verdict,
        "damage": lambda first, *rest: sum(rest) * (2 if first >= target else 1),
        "doubles": lambda first, *rest: first + sum(rest) + target * (first in rest),
        "pair": lambda first, *rest: (max(rest), (first + sum(rest)) % modulus),
        "product": lambda first, *rest: first * rest[-1] - rest[0],
    }
    name = random.choice(sorted(rules))
    return name, rules[name]


def functions_together(random, size):
    terms = terms_with(random, scaled(size, 1000, 90_000), 6)
    name, function = function_of_dice(random)

    def rolls(library):
        return [rolled(library, *x) for x in terms]

    return Work(
        {
            "symdice": lambda s: s.together(*rolls(s)).then(function).chances(),
            "icepool": lambda i: i.map(function, *rolls(i), star=False),
        },
        f"{name} of {', '.join(written(*x) for x in terms)}",
    )


def functions_of_pools(random, size):
    hands = scaled(size, 1000, 90_000)
    pools = [(count, sides) for count in range(2, 25) for sides in SIDES]
    pools.sort(key=lambda x: max(ratio := comb(sum(x) - 1, x[0]) / hands, 1 / ratio))
    count, sides = random.choice(pools[:4])
    name, function = function_of_dice(random)
    return Work(
        {
            "symdice": lambda s: (count @ s.d(sides)).dice().then(function).chances(),
            "icepool": lambda i: i.d(sides).pool(count).expand().map(function, star=True),
        },
        f"{name} of {count}d{sides}",
    )


def samples(random, size):
    """icepool works out the distribution and draws from that. The means are compared."""
    count, sides, bonus = random.randint(2, 5), random.choice(SIDES), random.randint(1, 6)
    armour, number, seed = random.randint(8, 16), scaled(size, 1000, 100_000), random.random()

    def attack(library):
        return lambda roll: rolled(library, 2, sides, bonus) if roll >= armour else 0

    def alike(build):
        return build, build

    rules = {
        written(count, sides, bonus): alike(lambda x: rolled(x, count, sides, bonus)),
        f"d20+d{sides}": alike(lambda x: x.d(20) + x.d(sides)),
        f"{count}d{sides}>d20": alike(lambda x: rolled(x, count, sides) > x.d(20)),
        f"{count}d{sides}dl1": (
            lambda s: (count @ s.d(sides)).drop_lowest(1),
            lambda i: i.d(sides).highest(count, count - 1),
        ),
        f"2d20kh1+{bonus}": (
            lambda s: (2 @ s.d(20)).keep_highest(1) + bonus,
            lambda i: i.d20.highest(2) + bonus,
        ),
        f"{count}d{sides}!": alike(lambda x: count @ x.d(sides).explode()),
        f"{count}d{sides}cs>=4": (
            lambda s: (count @ s.d(sides)).count(at_least=4),
            lambda i: count @ i.d(sides).map(lambda face: int(face >= 4)),
        ),
        f"{count}d{sides}ro1": (
            lambda s: count @ s.d(sides).reroll(on=1),
            lambda i: count @ i.d(sides).reroll([1], depth=1),
        ),
        f"2d{sides}+{bonus} if d20>={armour}": (
            lambda s: s.d(20).then(attack(s)),
            lambda i: i.d20.map(attack(i)),
        ),
    }
    label = random.choice(sorted(rules))
    ours, theirs = rules[label]

    def with_icepool(i):
        global_random.seed(seed)
        draw = theirs(i).sample
        return Fraction(sum([draw() for _ in range(number)]), number)

    return Work(
        {
            "symdice": lambda s: Fraction(sum(ours(s).sample(number, str(seed))), number),
            "icepool": with_icepool,
        },
        f"{number:,} of {label}",
        Fraction(10 * sides + 30, int(number**0.5)),
    )


def uneven_powers(random, size):
    """The sum has from 1,000 to 30,000 outcomes, of a few long dice or of many short ones."""
    outcomes = scaled(size, 1000, 30_000)
    sides = scaled(random.random(), max(3, outcomes // 1000), outcomes // 5)
    top = random.choice([3, 17, 1000, 10**6, 10**12])
    kind = random.choice(["any", "any", "sparse", "repeated", "symmetric"])
    if top > 1000:
        sides = max(sides, outcomes // 200)
    weights = [random.randint(1, top) for _ in range(sides)]
    if kind == "sparse":
        weights[1:-1] = [weight * (random.random() < 0.2) for weight in weights[1:-1]]
    elif kind == "repeated":
        run = random.randint(2, sides // 2 + 1)
        weights = [weights[i // run] for i in range(sides)]
    elif kind == "symmetric":
        weights = [weights[min(i, sides - 1 - i)] for i in range(sides)]
    _, work = flint_power(None, weights, count := outcomes // sides)
    return work._replace(label=f"{count} dice, {sides} faces, {kind} weights to {top:,}")


def shared_out(random, dice, kinds):
    """So many dice as pools of (count, sides), with at least one of each kind."""
    cuts = [0, *sorted(random.sample(range(1, dice), len(kinds) - 1)), dice]
    return [(end - start, sides) for (start, end), sides in zip(pairwise(cuts), kinds, strict=True)]


def mixed_sums(random, size):
    pools = shared_out(random, scaled(size, 6, 300), random.sample(SIDES, random.randint(2, 4)))

    def with_lea(lea):
        return reduce(lea_sum, [lea_pool(lea, faces(sides), count) for count, sides in pools])

    def with_icepool(i):
        return reduce(operator.add, [power(i.d(sides), count) for count, sides in pools])

    return Work(
        {
            "symdice": lambda s: whole(reduce(operator.add, [rolled(s, *x) for x in pools])),
            "icepool": with_icepool,
            "lea": with_lea,
        },
        "+".join(written(*x) for x in pools),
    )


def exploding_sums(random, size):
    """The rows up to about twice the mean. The peers explode just deep enough, and clip there."""
    pools = shared_out(random, scaled(size, 3, 40), random.sample(SIDES[:5], random.randint(1, 3)))
    bursting = random.choice([1, 1, 2])
    least = sum(count for count, _ in pools)
    last = sum(count * sides for count, sides in pools) + 20

    @cache
    def weights(sides):
        """Of the outcome less 1, with all that lie past the last row in one."""
        table, going = {}, {0: 1}
        while going:
            table = {x: weight * sides for x, weight in table.items()}
            before, going = going, {}
            for x, weight in before.items():
                for face in range(1, sides + 1):
                    total = min(x + face, last - least + 2)
                    goes_on = face > sides - bursting and total <= last - least + 1
                    target = going if goes_on else table
                    target[total] = target.get(total, 0) + weight
        return {x - 1: weight for x, weight in table.items()}

    def with_symdice(s):
        def die(sides):
            return s.d(sides).explode(range(sides - bursting + 1, sides + 1))

        return reduce(operator.add, [n @ die(sides) for n, sides in pools]).pmfs(least, last)

    def with_icepool(i):
        def clip(die):
            return die.clip(0, last - least + 1).simplify()

        sums = [power(i.Die(weights(sides)), count, clip) for count, sides in pools]
        total = reduce(lambda a, b: clip(a + b), sums)
        return [*map(total.probability, range(last - least + 1))]

    def with_lea(lea):
        def clip(x):
            return x.map(lambda k: min(k, last - least + 1)).calc(normalization=False)

        def pool(count, sides):
            if count == 1:
                return lea_die(lea, weights(sides))
            half = pool(count // 2, sides)
            double = clip(half + half.new())
            return clip(double + pool(1, sides)) if count % 2 else double

        table = dict(reduce(lambda a, b: clip(a + b), [pool(*x) for x in pools]).pmf_tuple())
        unit = sum(table.values())
        return [Fraction(table.get(k, 0), unit) for k in range(last - least + 1)]

    return Work(
        {"symdice": with_symdice, "icepool": with_icepool, "lea": with_lea},
        "+".join(f"{written(*x)}!" for x in pools) + f" on the top {bursting}, to {last}",
    )


def rolled_counts(random, size):
    count = random.choice([(1, scaled(size, 4, 100)), (scaled(size, 1, 12), random.choice(SIDES))])
    member = term(random, 2)

    def build(library):
        return rolled(library, *count) @ rolled(library, *member)

    return Work(
        {"symdice": lambda s: build(s).chances(), "icepool": build},
        f"({written(*count)}) of {written(*member)}",
    )


def rolls_that_follow(random, size):
    """A first roll chooses the second: its size, its die or its bonus."""
    first = random.choice([(1, scaled(size, 6, 100)), (scaled(size, 1, 10), random.choice(SIDES))])
    sides, top = random.choice(SIDES), first[0] * first[1]
    target, step = random.randint(top // 3, 2 * top // 3), random.randint(2, 5)
    rules = {
        "dice by margin": lambda d, x: (1 + (x - target) // step) @ d(sides) if x >= target else 0,
        "damage and margin": lambda d, x: 2 @ d(sides) + (x - target) if x >= target else 0,
        "a die of that size": lambda d, x: step @ d(x),
        "critical hits": lambda d, x: 0 if x < target else (step << (x > top - step)) @ d(sides),
    }
    name = random.choice(sorted(rules))
    follow = rules[name]
    return Work(
        {
            "symdice": lambda s: rolled(s, *first).then(lambda x: follow(s.d, x)).chances(),
            "icepool": lambda i: rolled(i, *first).map(lambda x: follow(i.d, x)),
        },
        f"{written(*first)}, then {name}",
    )


FAMILIES = {
    "products of several dice": Family(2, products),
    "quotients, remainders, maxima and distances": Family(2, quotients),
    "a function of many tuples, by `together`": Family(2, functions_together),
    "a function of many tuples, by `dice`": Family(2, functions_of_pools),
    "samples of a small rule": Family(1, samples),
    "powers of uneven dice": Family(1, uneven_powers),
    "sums of mixed pools": Family(2, mixed_sums),
    "rows of sums of exploding dice": Family(2, exploding_sums),
    "a rolled number of dice": Family(2, rolled_counts),
    "a roll that follows another, by `then`": Family(2, rolls_that_follow),
}
