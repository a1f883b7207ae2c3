"""Many small requests in one process, as a script or a notebook makes them."""

from functools import partial

from work import Family, Work, scaled

from families.game_rolls import STEP_DICE


def small_roll(random):
    """A roll as it is typed, as symdice builds it, and as icepool does, which reads no notation."""
    count, sides = random.randint(2, 8), random.choice((*STEP_DICE, 20))
    other, bonus = random.choice(STEP_DICE), random.randint(1, 9)
    kept, least = random.randint(1, count - 1), random.randint(2, sides)
    alike = {
        f"{count}d{sides}+{bonus}": lambda x: count @ x.d(sides) + bonus,
        f"{count}d{sides}+d{other}": lambda x: count @ x.d(sides) + x.d(other),
        f"d20+{bonus}-d{other}": lambda x: x.d(20) + bonus - x.d(other),
    }
    return random.choice(
        [
            *((text, build, build) for text, build in alike.items()),
            (
                f"{count}d{sides}kh{kept}",
                lambda s: (count @ s.d(sides)).keep_highest(kept),
                lambda i: i.d(sides).highest(count, kept),
            ),
            (
                f"2d20kl1+{bonus}",
                lambda s: (2 @ s.d(20)).keep_lowest(1) + bonus,
                lambda i: i.d20.lowest(2) + bonus,
            ),
            (
                f"{count}d{sides}cs>={least}",
                lambda s: count @ s.d(sides).count(at_least=least),
                lambda i: count @ (i.d(sides) >= least),
            ),
            (
                f"{count}d{sides}ro1",
                lambda s: count @ s.d(sides).reroll(1),
                lambda i: count @ i.d(sides).reroll([1], depth=1),
            ),
        ]
    )


def small_rolls(random, size, *, typed):
    """Every chance of each of many rolls."""
    rolls = [small_roll(random) for _ in range(scaled(size, 100, 2000))]

    def with_symdice(s):
        return [(s.parse(text) if typed else build(s)).chances() for text, build, _ in rolls]

    return Work(
        {"symdice": with_symdice, "icepool": lambda i: [build(i) for _, _, build in rolls]},
        f"{len(rolls)} rolls",
    )


def opposed_grid(random, size):
    """The chance that each size of pool beats each other."""
    sides, sizes = random.choice(STEP_DICE), range(1, scaled(size, 6, 20) + 1)
    least, kept = random.randint(sides // 2 + 1, sides), random.randint(1, 3)
    name, ours, theirs = random.choice(
        [
            ("totals", lambda s, n: n @ s.d(sides), lambda i, n: n @ i.d(sides)),
            (
                f"hits on {least}",
                lambda s, n: n @ s.d(sides).count(at_least=least),
                lambda i, n: n @ (i.d(sides) >= least),
            ),
            (
                f"the best {kept}",
                lambda s, n: (n @ s.d(sides)).keep_highest(kept),
                lambda i, n: i.d(sides).highest(n, min(n, kept)),
            ),
        ]
    )

    def with_symdice(s):
        pools = [ours(s, n) for n in sizes]
        return [s.P(a > b) for a in pools for b in pools]

    def with_icepool(i):
        pools = [theirs(i, n) for n in sizes]
        return [(a > b).probability(True) for a in pools for b in pools]

    return Work(
        {"symdice": with_symdice, "icepool": with_icepool}, f"{name}, to {sizes[-1]}d{sides}"
    )


def attacks(random, size):
    """The mean damage of a round, and the chance of a kill, for each bonus and armour."""
    count, sides, plus = random.randint(1, 4), random.choice(STEP_DICE), random.randint(0, 5)
    swings, critical, best_of = random.randint(1, 3), random.randint(18, 20), random.randint(1, 2)
    health = swings * count * sides // 2
    cases = [(b, ac) for b in range(2, 2 + scaled(size, 2, 12)) for ac in range(10, 22)]

    def damage(hit, double, bonus, armour):
        return lambda r: double if r >= critical else hit if r > 1 and r + bonus >= armour else 0

    def with_symdice(s):
        die = (best_of @ s.d(20)).keep_highest(1)
        hit, double = count @ s.d(sides) + plus, (2 * count) @ s.d(sides) + plus
        rounds = (swings @ die.then(damage(hit, double, *case)) for case in cases)
        return [[total.mean(), total.at_least(health)] for total in rounds]

    def with_icepool(i):
        die = i.d20.highest(best_of)
        hit, double = count @ i.d(sides) + plus, (2 * count) @ i.d(sides) + plus
        rounds = (swings @ die.map(damage(hit, double, *case)) for case in cases)
        return [[total.mean(), total.probability(">=", health)] for total in rounds]

    return Work(
        {"symdice": with_symdice, "icepool": with_icepool},
        f"{len(cases)} rounds of {swings} swings for {count}d{sides}+{plus}",
    )


FAMILIES = {
    "small requests: typed rolls": Family(2, partial(small_rolls, typed=True)),
    "small requests: rolls built in Python": Family(2, partial(small_rolls, typed=False)),
    "small requests: opposed grids": Family(2, opposed_grid),
    "small requests: attacks": Family(2, attacks),
}
