"""Rolls that table-top games use, in dice notation, with their numbers drawn at random."""

from work import scaled

STEP_DICE = (4, 6, 8, 10, 12)


def small_roll(random):
    """A few dice and a modifier, or a small keep or count."""
    count, sides = random.randint(2, 6), random.choice((*STEP_DICE, 20))
    return random.choice(
        [
            f"{count}d{sides}",
            f"{count}d{sides}+{random.randint(1, 9)}",
            f"{count}d{sides}kh{random.randint(1, count - 1)}",
            f"{count}d{sides}cs>={random.randint(2, sides)}",
            f"d20+{count}d{random.choice(STEP_DICE)}",
            f"{count}dF+{random.randint(1, 5)}",
        ]
    )


def game_roll(random, size):
    """A roll of some game, with a pool as large as `size` makes it within what that game uses."""
    pool = scaled(size, 3, 10)
    large_pool = scaled(size, 4, 24)
    kept = random.randint(1, min(pool - 1, 6))
    step = random.choice(STEP_DICE)
    unlike = ",".join(f"d{random.choice(STEP_DICE)}" for _ in range(scaled(size, 3, 7)))
    return random.choice(
        [
            small_roll(random),
            f"{large_pool}d6!cs>=5",  # Shadowrun
            f"{large_pool}d10x>={random.randint(8, 10)}cs>=8",  # Chronicles of Darkness
            f"{large_pool}d10cs>={random.randint(4, 9)}f1",  # World of Darkness
            f"{pool}d10!!kh{kept}",  # Legend of the Five Rings, plainly,
            f"{pool}d10!!{{9,10}}kh{kept}",  # with a mastery,
            f"{pool}d10ro1!!kh{kept}",  # and with an emphasis
            f"{{d{step}!!,d6!!}}kh1",  # Savage Worlds: a trait,
            f"{random.randint(1, 3)}d{step}!+d{random.choice(STEP_DICE)}!",  # and damage
            f"{{{unlike}}}kh2",  # Cortex
            f"{random.randint(4, 6)}d6{random.choice(['', 'rr1', 'ro1'])}kh3",  # ability scores
            f"{random.randint(2, 3)}d20{random.choice(['kh', 'kl'])}1+d4+{random.randint(1, 9)}",
            f"{pool}d{step}ro<=2",  # great weapon fighting
            f"{pool}d6kh1",  # Blades in the Dark
            "d6!-d6!",  # Feng Shui
            f"{pool - 1}d6+d6!",  # the wild die of the D6 System
            f"{random.randint(1, 3)}d{step}!p",  # HackMaster
            f"largest_set({pool}d10)",  # One-Roll Engine
        ]
    )
