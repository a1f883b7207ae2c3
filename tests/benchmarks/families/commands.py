"""Commands that give numbers."""

from work import Commands, scaled

from families.game_rolls import STEP_DICE, game_roll, small_roll


def small_table(random, size):
    sides, most = random.choice(STEP_DICE), scaled(size, 3, 12)
    roll = random.choice([f"nd{sides}", f"nd{sides}cs>={sides - 1}", f"nd{sides}kh2", "nd6!cs>=5"])
    return random.choice(
        [
            ["table", roll, "--n", f"2..{most}", "--ask", "at-least"],
            ["table", f"d20+m>={random.randint(10, 20)}", "--m", f"0..{most}"],
            ["table", small_roll(random), small_roll(random)],
        ]
    )


def question(random, size):
    first, second = game_roll(random, size), game_roll(random, size)
    return random.choice(
        [
            ["summary", first, second],
            ["compare", first, second],
            ["threshold", first, f"{random.randint(5, 95)}%"],
        ]
    )


COMMANDS = {
    "`pmf` of a small roll": Commands(1.25, lambda random, _: ["pmf", small_roll(random)]),
    "a small `table`": Commands(1.4, small_table),
    "`pmf` of a game's roll": Commands(4, lambda random, size: ["pmf", game_roll(random, size)]),
    "`summary`, `compare` and `threshold` of games' rolls": Commands(None, question),
}
