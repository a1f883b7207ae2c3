"""Commands that give formulas, and that solve backwards."""

from work import Commands, scaled

from families.game_rolls import STEP_DICE, game_roll


def formula_of_numbers(random, size):
    return ["formula", game_roll(random, size)]


def formula_with_symbols(random, size):
    """A game's roll with a symbol for the size of its pool, its dice, its target or its bonus."""
    step, kept = random.choice(STEP_DICE), scaled(size, 1, 3)
    count, target = scaled(size, 2, 5), random.randint(2, step)
    keep = random.choice(["kh", "kh", "kl"])
    on_the_die = ["--given", f"{random.randint(1, 2)} <= t <= {step}"]
    return [
        "formula",
        *random.choice(
            [
                [f"nd{step}"],
                [f"nd{step}+m"],
                ["ndF"],
                [f"{count}d(s)"],
                [f"nd{step}ro<=2"],
                [f"nd{step}!"],
                [f"nd{step}cs>={target}"],
                [f"nd{step}!cs>={target}"],
                [f"nd10x>={random.randint(8, 10)}cs>=8"],
                [f"nd10cs>={random.randint(4, 9)}f1"],
                [f"nd{step}cs>=t", *on_the_die],
                [f"nd{step}!cs>=t", *on_the_die],
                [f"nd{step}{keep}{kept}"],
                [f"nd{step}{keep}{kept}"],
                [f"nd20{keep}1"],
                [f"{count}d(s){keep}1"],
                [f"nd{step}!!kh1"],
            ]
        ),
    ]


def needed(random, size):
    """The pool, or the bonus, that reaches a total with some chance."""
    step, chance = random.choice(STEP_DICE), f"{random.choice([50, 75, 90, 95, 99])}%"
    hits = scaled(size, 2, 20)
    roll, total = random.choice(
        [
            (f"nd{step}cs>={random.randint(2, step)}", hits),
            ("nd6!cs>=5", hits),
            (f"nd10x>={random.randint(8, 10)}cs>=8", hits),
            (f"nd10cs>={random.randint(4, 8)}f1", hits),
            (f"nd{step}", hits * step),
            (f"nd{step}!", hits * step),
            (f"nd{step}kh3", 3 * step - random.randint(0, 4)),
            ("nd10!!kh3", 15 + hits),
            (f"{random.choice(['d20', '2d20kh1', '3d6'])}+m", 10 + hits),
        ]
    )
    return ["needed", roll, "--at-least", str(total), chance]


COMMANDS = {
    "`formula` of a game's roll": Commands(4, formula_of_numbers),
    "`formula` of a game's roll with symbols": Commands(4, formula_with_symbols),
    "`needed`": Commands(None, needed),
}
