"""Risk: up to three dice against up to two, paired from the top, with ties to the defender."""

from functools import cache
from operator import gt
from typing import Any

from symdice import Distribution, Process, d, together
from symdice.games._arguments import choice, number_or_roll, rolling_first

__all__ = ["battle", "losses"]


@rolling_first()
def losses(attacking: int = 3, defending: int = 2) -> Distribution:
    """The armies that the attacker and the defender lose in one round.

    `attacking` is the attacker's number of dice, from 1 to 3, and `defending` is 1 or 2.

    >>> losses(3, 2).chances()
    {(0, 2): 1445/3888, (1, 1): 2611/7776, (2, 0): 2275/7776}
    """
    pairs = min(
        choice(attacking, (1, 2, 3), "`attacking`"), choice(defending, (1, 2), "`defending`")
    )

    def best(dice: int) -> Distribution:
        return together([d(6)] * dice).then(lambda shown: tuple(sorted(shown)[-pairs:]))

    def lost(attack: tuple[int, ...], defence: tuple[int, ...]) -> tuple[int, int]:
        beaten = sum(map(gt, attack, defence))
        return pairs - beaten, beaten

    return together(best(attacking), best(defending)).then(lost)


def battle(attackers: Any, defenders: Any) -> Process:
    """Rounds with all the dice allowed, until one side is gone. A state is the armies left.

    `attackers` and `defenders` are the armies at the start, without the attacking one that has to
    stay behind.

    >>> battle(2, 1).end().chances()
    {(0, 1): 637/2592, (1, 0): 455/2592, (2, 0): 125/216}
    """
    one_round = cache(losses)

    def step(ours: int, theirs: int) -> Distribution:
        lost = one_round(min(ours, 3), min(theirs, 2))
        return lost.then(lambda we, they: (ours - we, theirs - they))

    start = together(
        number_or_roll(attackers, "`attackers`"), number_or_roll(defenders, "`defenders`")
    )
    return Process(start, step, until=lambda ours, theirs: ours == 0 or theirs == 0)
