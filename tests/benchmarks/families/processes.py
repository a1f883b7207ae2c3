"""Markov chains and decision processes.

symdice and Storm build their models from the same `Game`, and the building is timed too.
"""

from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

from fixed import icepool_battle
from work import Family, Work, scaled


class Game(NamedTuple):
    """The rules of a process, in no library's terms."""

    start: Any
    dice: dict[str, int | list | dict]
    """By name, each as the argument of `d`."""
    step: Callable
    """From a state to its options. Each is a die's name with the function that gives the next state
    from its face, or any other label with the next state itself."""
    until: Callable
    spelling: str = "then"
    """How a user of symdice writes a throw; see `as_process`."""
    is_opponents: Callable | None = None


def weights_of(die):
    return Counter(range(1, die + 1) if isinstance(die, int) else die)


def as_process(symdice, game):
    d, choose = symdice.d, symdice.choose
    start, dice, options_at, until, spelling, is_opponents = game
    rolls = {name: d(die) for name, die in dice.items() if spelling in ("then", "arithmetic")}
    tables = {name: tuple(weights_of(die).items()) for name, die in dice.items()}

    def by_weights(name, follow):
        weights = {}
        for face, weight in tables[name]:
            state = follow(face)
            weights[state] = weights.get(state, 0) + weight
        return d(weights)

    throw = {
        "then": lambda name, follow: rolls[name].then(follow),
        "d().then": lambda name, follow: d(dice[name]).then(follow),
        "arithmetic": lambda name, follow: follow(rolls[name]),
        "d({})": by_weights,
    }[spelling]

    def step(state):
        options = options_at(state)
        if len(options) == 1:
            return throw(*options.popitem())
        options = {x: throw(x, then) if x in dice else then for x, then in options.items()}
        return choose(options, opponent=is_opponents(state)) if is_opponents else choose(options)

    return symdice.Process(start, step, until)


def with_storm(storm, game, formula, is_won=None):
    """The exact value of a formula, on a sparse model that is built with no file in between.

    All ends are merged into the states 0 and 1, which are "lost" and "won". Storm's quickest
    exact settings are used: one component at a time, by sparse LU, with policy iteration that
    starts from value iteration. State elimination, rational search and linear programs are slower.
    """
    storage, exact, one = storm.developer.storage, storm.Rational, storm.Rational(1)
    chances = {}
    for name, die in game.dice.items():
        total = (weights := weights_of(die)).total()
        chances[name] = weights.items(), [exact(f"{w}/{total}") for w in range(total + 1)]
    numbers, running = {game.start: 2}, [game.start]
    rows, columns, values, groups, row = [0, 1], [0, 1], [one, one], [0, 1], 2

    def numbered(state):
        if game.until(state):
            numbers[state] = int(bool(is_won and is_won(state)))
        else:
            numbers[state] = len(running) + 2
            running.append(state)
        return numbers[state]

    for state in running:  # which grows
        groups.append(row)
        for name, follow in game.step(state).items():
            faces, fractions = chances.get(name) or ([(None, 1)], [None, one])
            targets = {}
            for face, weight in faces:
                target = follow if face is None else follow(face)
                number = numbers[target] if target in numbers else numbered(target)
                targets[number] = targets.get(number, 0) + weight
            for number in sorted(targets):
                rows.append(row)
                columns.append(number)
                values.append(fractions[targets[number]])
            row += 1
    count, has_choices = len(groups), row > len(groups)
    builder = storage.SparseMatrixBuilder[exact](
        row, count, len(values), True, has_choices, count * has_choices
    )
    builder.add_next_values(rows, columns, values, groups if has_choices else [])
    labels = storage.StateLabeling(count)
    for label, states in ("init", [2]), ("won", [1]), ("over", [0, 1]):
        labels.add_label(label)
        labels.set_states(label, storage.BitVector(count, states))
    rewards = {"": storage.SparseRewardModel[exact]([one] * count)} if formula[0] == "R" else {}
    parts = storage.SparseModelComponents[exact](builder.build(), labels, rewards)
    model = (storage.SparseMdp if has_choices else storage.SparseDtmc)[exact](parts)
    if has_choices:
        storm.developer.set_from_exploded_string(["--topological:minmax", "vi-to-pi"])
    environment = storm.environments.exact()
    solver, developer = environment.solver(), storm.developer
    solver.set_linear_equation_solver_type(developer.EquationSolverType.TOPOLOGICAL)
    solver.min_max().method = developer.MinMaxMethod.TOPOLOGICAL
    (question,) = storm.parse_properties(formula)
    result = storm.model_checking(
        model, question, only_initial_states=True, environment=environment
    )
    return str(result.get_value(2))


def mean_steps(game, label):
    contenders = {
        "symdice": lambda s: as_process(s, game).steps().mean(),
        "stormpy": lambda storm: with_storm(storm, game, 'R=? [F "over"]'),
    }
    return Work(contenders, f"{label}, by {game.spelling}")


def chance_to_win(game, is_won, label, *, has_choices=False):
    def with_symdice(s):
        process = as_process(s, game)
        return s.P((process.maximize(is_won) if has_choices else process).end().then(is_won))

    formula = f'P{"max" * has_choices}=? [F "won"]'
    contenders = {
        "symdice": with_symdice,
        "stormpy": lambda storm: with_storm(storm, game, formula, is_won),
    }
    return Work(contenders, f"{label}, by {game.spelling}")


def any_spelling(random, *others):
    return random.choice(["then", "d().then", "d({})", *others])


def uneven(random, faces):
    """A die with these faces, which is fair a third of the time."""
    most = random.choice([1, 3, 9])
    return {face: random.randint(1, most) for face in faces}


def grid_game(random, states):
    """A walk until it leaves a rectangle, or within walls until it finds the far corner."""
    width = round(states**0.5 * random.uniform(0.75, 1))
    height = states // width
    moves = [(1, 0), (0, 1), (-1, 0), (0, -1)]
    moves += random.choice([[], [], [(0, 0)], [(1, 1), (-1, -1)], [*product((1, -1), repeat=2)]])
    has_walls = random.random() < 0.3

    def step(state):
        x, y = state
        if has_walls:
            return {"move": lambda by: inside(x + by[0], y + by[1]) or state}
        return {"move": lambda by: (x + by[0], y + by[1])}

    def inside(x, y):
        return 0 <= x < width and 0 <= y < height and (x, y)

    def until(state):
        return state == (width - 1, height - 1) if has_walls else not inside(*state)

    start = random.randrange(width - 1), random.randrange(height - 1)
    game = Game(start, {"move": uneven(random, moves)}, step, until, any_spelling(random))
    return game, f"{width} by {height}{' in walls' * has_walls}, {[*game.dice['move'].values()]}"


def grid(random, size):
    return mean_steps(*grid_game(random, scaled(size, 200, 1000)))


def cycle(random, size):
    """Round a ring, until one square is hit exactly."""
    length = scaled(size, 100, 800)
    both_ways = [1, random.randint(-3, -1), *random.sample([-4, -2, 2, 3, 5], random.randint(0, 2))]
    die = random.choice([random.choice([4, 6, 8]), *[uneven(random, both_ways)] * 2])

    def step(x):
        return {"move": lambda face: (x + face) % length}

    spelling = any_spelling(random, "arithmetic")
    game = Game(random.randrange(1, length), {"move": die}, step, lambda x: x == 0, spelling)
    return mean_steps(game, f"{length} squares, {die}")


def blow(random):
    """A die of damage, with 0 for a miss."""
    sides, bonus = random.choice([4, 6, 8]), random.randint(0, 2)
    misses = random.choice([0, sides // 2, sides, sides + 1])
    return [0] * misses + [face + bonus for face in range(1, sides + 1)]


def duel_game(random, states, ours=1, theirs=1):
    """Two sides strike in turn, each with one of so many blows, until one has no life left."""
    life = round((states / 2) ** 0.5 * random.uniform(0.8, 1.25))
    names = [f"ours {i}" for i in range(ours)], [f"theirs {i}" for i in range(theirs)]

    def step(state):
        hero, ogre, turn = state
        if turn:
            return dict.fromkeys(names[1], lambda hit: (max(hero - hit, 0), ogre, 0))
        return dict.fromkeys(names[0], lambda hit: (hero, max(ogre - hit, 0), 1))

    dice = {name: blow(random) for side in names for name in side}
    start = life, states // (2 * life), 0
    game = Game(start, dice, step, lambda state: not (state[0] and state[1]), any_spelling(random))
    return game, f"{start[0]} against {start[1]}, dice of {[*map(len, dice.values())]} faces"


def survives(state):
    return state[0] > 0


def duel(random, size):
    game, label = duel_game(random, scaled(size, 900, 7000))
    return (
        chance_to_win(game, survives, label) if random.random() < 0.7 else mean_steps(game, label)
    )


def board(random, size):
    """Snakes and ladders. A throw past the last square wins, is lost, or bounces back."""
    last, sides = scaled(size, 25, 200), random.choice([4, 6, 6, 8])
    squares = random.sample(range(1, last), 2 * (last // random.randint(5, 10)))
    jumps = dict(zip(squares[::2], squares[1::2], strict=True))
    for square in range(0, last, sides):  # so that no row of snakes bars the way
        jumps.pop(square, None)
    overshoot = random.choice(["wins", "stays", "bounces"])

    def step(x):
        def moved(face):
            if (y := x + face) > last:
                y = last if overshoot == "wins" else x if overshoot == "stays" else 2 * last - y
            return jumps.get(y, y)

        return {"move": moved}

    game = Game(0, {"move": sides}, step, lambda x: x == last, any_spelling(random))
    return mean_steps(game, f"{last} squares, d{sides}, {len(jumps)} jumps, {overshoot}")


def pig_game(random, states):
    """Roll into a pot or bank it, to reach a goal within some turns. A 1 loses the pot."""
    turns, sides = random.randint(2, 5), random.choice([4, 6, 8])
    goal = round((2 * states / (turns - 1)) ** 0.5)

    def step(state):
        left, score, pot = state

        def rolled(face):
            if face == 1:
                return left - 1, score, 0
            return (0, goal, 0) if score + pot + face >= goal else (left, score, pot + face)

        return {"roll": rolled, "hold": (left - 1, score + pot, 0)}

    game = Game((turns, 0, 0), {"roll": sides}, step, lambda x: not x[0], any_spelling(random))
    return game, lambda state: state[1] == goal, f"Pig to {goal} in {turns} turns, d{sides}"


def best_play(random, size):
    states = scaled(size, 450, 3600)
    if random.random() < 0.5:
        return chance_to_win(*pig_game(random, states), has_choices=True)
    game, label = duel_game(random, states, ours=random.randint(2, 3))
    return chance_to_win(game, survives, label, has_choices=True)


def two_players(random, size):
    """Best play by two sides. No peer is timed."""
    game, label = duel_game(random, scaled(size, 450, 3600), 2, random.randint(2, 3))
    game = game._replace(is_opponents=lambda state: state[2])
    work = chance_to_win(game, survives, label, has_choices=True)
    return work._replace(contenders={"symdice": work.contenders["symdice"]})


def given_the_ending(random, size):
    """The mean steps of the runs that end one way. No peer is timed."""
    is_duel = random.random() < 0.5
    game, label = (duel_game if is_duel else grid_game)(random, scaled(size, 175, 1400))
    when = survives if is_duel else lambda state: state[0] >= game.start[0]
    return Work({"symdice": lambda s: as_process(s, game).given(when).steps().mean()}, label)


def risk(random, size):
    attackers = scaled(size, 8, 60)
    defenders = round(attackers * random.uniform(0.6, 1.2))
    contenders = {
        "symdice": lambda s: s.games.risk.battle(attackers, defenders).end().chances(),
        "icepool": lambda i: icepool_battle(i, attackers, defenders),
    }
    return Work(contenders, f"{attackers} against {defenders}")


FAMILIES = {
    "mean steps of a walk on a grid": Family(4, grid),
    "mean steps round a cycle": Family(2, cycle),
    "a duel": Family(2, duel),
    "a board with jumps": Family(1, board),
    "best play": Family(1, best_play),
    "best play against an opponent": Family(None, two_players),
    "a process given its ending": Family(None, given_the_ending),
    "all survivors of a battle in Risk": Family(2, risk),
}
