"""The values that the dice of a pool can show, for a user's function that scores each of them."""

from dataclasses import replace
from typing import Any

from symdice._numeric.evaluate import conditioned_pools, measure
from symdice._numeric.pools.multiset_evaluation import possible_faces
from symdice._rules.core.lower import lower, lower_face, lower_throw
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax import nodes, pools
from symdice._rules.syntax.nodes import Die, Rule
from symdice._rules.visitors import memoized_visitor


@memoized_visitor
def scored_values(pool: Rule, verb: str) -> list[Outcome]:
    """The values that a die of the pool can show at the end. `verb` is named in a refusal.

    If a verb of the pool's adds extra rolls into its dice, the pool is worked out, and just the
    values that it leaves are listed. Otherwise the list starts with what each die or card shows on
    its own. A clamp of the pool's then changes the values so far, and a reroll or an explosion of
    the pool's brings fresh faces, which have missed the earlier clamps. Such a list holds a value
    even if a keep, or a reroll of the pool's, always removes it.
    """
    if pools.adds_up(pool):
        return list(possible_faces(conditioned_pools([lower_throw(pool)]), upwards=True))
    first, values, new_dice = pools.as_first_thrown(pool), list[Any](), list[Any]()

    def collect(die: Die) -> Die:
        adds_up = die.explosion is not None and not die.separate
        new_dice.extend(faces := measure(lower_face(die)).weights)
        values.extend(measure(lower(replace(die, worth=None))).weights if adds_up else faces)
        return die

    if isinstance(first, nodes.Deal):
        values += [card for card, _ in first.cards]
    else:
        pools.map_dice(first, verb, collect)
    for stage in (x.stage for x in pools.pool_verbs(pool) if isinstance(x, nodes.PoolStage)):
        values = [*map(stage, values)] if isinstance(stage, nodes.Clamp) else values + new_dice
    return list(dict.fromkeys(values))
