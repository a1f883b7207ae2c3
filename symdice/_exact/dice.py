"""One die. Weights are integers, or SymPy expressions where the die has symbolic ones."""

from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from sympy import S

from symdice._exact import operations
from symdice._exact.law import Law
from symdice._limits import afford
from symdice._rules.nodes import Die, Sides

Table = dict[int, Any]


def throw(die: Die) -> Table:
    """The weight of each face that stands after rerolls and clamping."""
    if isinstance(die.faces, Sides):
        afford("a die with this many sides", count=die.faces.count)
        table: Table = dict.fromkeys(range(1, die.faces.count + 1), 1)
    else:
        convert = S if die.faces.symbols else int
        table = {face: convert(weight) for face, weight in die.faces.items if weight != 0}
    if die.reroll:
        on, times = die.reroll.on, die.reroll.times
        total, matched = sum(table.values()), sum(w for face, w in table.items() if face in on)
        if times is None:
            table = {face: w for face, w in table.items() if face not in on}
        elif matched != 0 and total != matched:
            stays = _geometric_sum(total, matched, times)
            table = {f: w * (matched**times if f in on else stays) for f, w in table.items()}
    return relabel(table, die.clamp) if die.clamp else table


def _geometric_sum(a: Any, b: Any, times: int) -> Any:
    """a**times + a**(times - 1)*b + ... + b**times."""
    if isinstance(a, int):
        afford("this many rerolls", bits=times * a.bit_length())
        return (a ** (times + 1) - b ** (times + 1)) // (a - b)
    afford("this many rerolls of a symbolic die", times**3 * 100_000)
    return sum(a**i * b ** (times - i) for i in range(times + 1))


def relabel(table: Mapping[int, Any], label: Any) -> Table:
    out: Table = defaultdict(int)
    for value, weight in table.items():
        out[label(value)] += weight
    return dict(out)


def scores_late(die: Die) -> bool:
    """Whether the die's worth applies to the sum of its rolls rather than to each."""
    return die.worth is not None and die.burst is not None and not die.separate


def steps(die: Die) -> tuple[Table, Table, Table]:
    """What a roll adds: when it stops, when it brings another, and as the last one allowed."""
    table, on = throw(die), die.bursting
    worth = die.worth if die.worth and not scores_late(die) else int
    penalty = int(die.burst is not None and die.burst.kind == "penetrate")
    stay = relabel({f: w for f, w in table.items() if f not in on}, worth)
    go = relabel({f: w for f, w in table.items() if f in on}, lambda face: worth(face) - penalty)
    return stay, go, relabel(table, worth)


def die_law(die: Die) -> Law:
    if not (die.burst or die.worth):
        return Law.of_weights(throw(die))
    stay, go, last = steps(die)
    depth = die.burst.depth if die.burst else 0
    chance = Fraction(sum(go.values()), sum(last.values()))
    if depth == 0 or not chance:
        law = Law.of_weights(last)
    elif depth is None:
        law = operations.chain(Law.of_weights(stay), Law.of_weights(go), chance)
    else:
        afford("this many extra rolls", count=depth, bits=depth * chance.denominator.bit_length())
        step = Law.of_weights(go)
        law = operations.add([operations.power(step, depth), Law.of_weights(last)])
        if stay:
            count = Law.of_weights({i: chance**i for i in range(depth)})
            early = operations.add([Law.of_weights(stay), operations.repeat(count, step)])
            law = operations.mix([(early, 1 - chance**depth), (law, chance**depth)])
    return operations.scored(law, die.worth) if die.worth and scores_late(die) else law
