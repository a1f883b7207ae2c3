"""Commands that prove and write up."""

import re

from work import Commands, scaled

from families.game_rolls import STEP_DICE, game_roll, small_roll

_POOL_SIZE = re.compile(r"(?<![\w{,])\d+(?=d)")


def _explain(random, roll):
    return ["explain", roll, "-o", f"out.{random.choice(['tex', 'md', 'html'])}"]


def explain_game_roll(random, size):
    return _explain(random, game_roll(random, size))


def explain_any_number_of_dice(random, size):
    """The roll of a game, with n for the number of dice in its first pool."""
    roll = ""
    while not _POOL_SIZE.search(roll):
        roll = game_roll(random, size)
    return _explain(random, _POOL_SIZE.sub("n", roll, count=1))


def prove(random, size):
    """That two rolls are the same, or that one is never the worse."""
    sides, pool = random.choice(STEP_DICE), scaled(size, 3, 10)
    target = random.randint(2, sides)
    return ["prove"] + random.choice(
        [
            [f"nd{sides}cs>={target}", f"nd{2 * sides}cs>={2 * target - 1}"],
            [f"nd{sides}+md{sides}", f"(n+m)d{sides}"],
            [f"nd{sides}kh1", ">=", f"nd{sides}kl1"],
            [f"nd{sides + 2}", ">=", f"nd{sides}"],
            [f"nd{sides}!cs>={target}", ">=", f"nd{sides}cs>={target}"],
            [f"{pool + 1}d{sides}kh{pool}", ">=", f"{pool}d{sides}"],
        ]
    )


def plot(random, size):
    rolls = game_roll(random, size), small_roll(random)
    return ["plot", *rolls, "-o", f"out.{random.choice(['tex', 'svg', 'png'])}"]


COMMANDS = {
    "`explain` of a game's roll": Commands(8, explain_game_roll),
    "`explain` of such a roll with n dice": Commands(8, explain_any_number_of_dice),
    "`derive`": Commands(30, lambda random, size: ["derive"]),
    "`prove`": Commands(None, prove),
    "`plot`": Commands(None, plot),
}
