"""Applying the steps of a throw to a mixture of conditioned pools, one step after another.

Each step conditions on just what it must know, such as how many dice explode, and leaves a mixture
of conditioned pools again. This works for any steps and any weights, symbolic ones too, so long as
the number of dice and their values are bounded.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from math import prod
from typing import Any, NamedTuple

from symdice._algebra.intervals import Interval
from symdice._algebra.measure import Measure, in_one_ring
from symdice._numeric import operations
from symdice._numeric.pools.conditioned import (
    FIRST,
    Batch,
    ConditionedPool,
    Mixture,
    Origin,
    faces_of,
    pool_of,
    size_of,
    take_first,
    with_each_die_replaced,
)
from symdice._numeric.pools.multiset_evaluation import Undealt
from symdice._numeric.pools.planner import endless_dice
from symdice._numeric.refusals import without_symbols
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.keeps import size_after
from symdice._rules.outcomes import sort_key
from symdice._rules.syntax.nodes import Cards, Clamp, Cut, Hands, Match, Scores, check_deal
from symdice.errors import RuleError


class Start(NamedTuple):
    """The dice after the first few steps of a throw, which another algorithm has worked out."""

    steps_done: int
    dice: Mixture


def check_deal_sizes(cards: Cards, sizes: Interval) -> None:
    """Refuse a deal that can be of a size that the deck lacks."""
    operations.check_count(sizes.low)
    if sizes.high is None:
        raise RuleError("the number of cards to deal has no bound; cap it with minimum()")
    check_deal(cards, sizes.high)


def rolls_in(
    throws: Sequence[core.Throw | Hands], starts: Mapping[core.Throw, Start]
) -> Iterator[Core]:
    """The rolls whose measures the throws need. No other part of them may hold a symbol."""
    for throw in (throw for throw in throws if isinstance(throw, core.Throw)):
        for group in throw.groups:
            if throw not in starts:
                yield group.count
            if isinstance(group, core.Members):
                yield group.die
                if group.explosion:
                    without_symbols(group.explosion.again)
        for step in throw.steps:
            if isinstance(step, core.Replace):
                yield from step.fresh
            elif isinstance(step, core.Explode | core.Extend):
                yield from step.fresh if isinstance(step, core.Explode) else step.more
                for test in step.on:
                    without_symbols(test)
            else:
                without_symbols(step)


def conditioned_pools(
    throws: Sequence[core.Throw | Hands],
    starts: Mapping[core.Throw, Start],
    rolls: Mapping[Core, Measure[Any]],
) -> list[Measure[Any]]:
    """The dice that each throw leaves, given the measures of the `rolls_in` them."""
    conditioner = _Conditioner(rolls)
    return [
        conditioner.hands(throw)
        if isinstance(throw, Hands)
        else conditioner.after_steps(throw, starts.get(throw))
        for throw in throws
    ]


class _Exploding(NamedTuple):
    """The dice so far, how many extra ones each group is owed, and how many more the cap allows."""

    pool: ConditionedPool
    owed: tuple[int, ...]
    allowed: int | None


class _Conditioner:
    """Holds the measures of the rolls, with all their weights in one ring, whose 1 is `_one`."""

    def __init__(self, rolls: Mapping[Core, Measure[Any]]) -> None:
        unit, *lifted = in_one_ring([Measure({}, 1), *rolls.values()])
        self._one, self._measures = unit.total, dict(zip(rolls, lifted, strict=True))

    def hands(self, hands: Hands) -> Measure[Undealt]:
        """Several hands from one deck, before any card is looked at."""
        left, ways = check_deal(hands.cards, sum(hands.sizes)), self._one
        for size in hands.sizes:
            ways *= Batch(FIRST, ((0, left),), size, dealt=True).mass
            left -= size
        return Measure({Undealt(hands.cards, hands.sizes): self._one}, ways)

    def after_steps(self, throw: core.Throw, start: Start | None) -> Mixture:
        parts = [self._group(x, i) for i, x in enumerate(() if start else throw.groups)]
        mixture = parts.pop(0) if parts else self._certain(())
        for part in [start.dice] if start else parts:
            mixture = mixture.product(part, _joined)
        for step in throw.steps[start.steps_done if start else 0 :]:
            mixture = mixture.bind(partial(self._after, step))
        return mixture

    def _certain(self, outcome: Any) -> Measure[Any]:
        return Measure({outcome: self._one}, self._one)

    def _group(self, group: core.Members | core.Cards, position: int) -> Mixture:
        sizes, origin = self._measures[group.count], Origin(False, position)
        if isinstance(group, core.Cards):
            check_deal_sizes(group.cards, Interval(min(sizes.weights), max(sizes.weights)))
            return _of_any_size(sizes, lambda n: self._only(Batch(origin, group.cards, n, True)))
        operations.check_count(min(sizes.weights))
        mixture = _of_any_size(sizes, partial(self._fresh, group.die, origin))
        if not (loop := group.explosion):
            return mixture
        assert isinstance(loop.again, Match)
        groups = position + 1
        step = core.Explode((loop.again,) * groups, (loop.round,) * groups, loop.depth, None)
        return mixture.bind(partial(self._exploded, step))

    def _fresh(self, die: Core, origin: Origin, size: int) -> Mixture:
        return self._only(Batch(origin, tuple(self._measures[die].weights.items()), size))

    def _only(self, batch: Batch) -> Mixture:
        return Measure({pool_of([batch]): self._one}, self._one * batch.mass)

    def _after(self, step: core.PoolStep, pool: ConditionedPool) -> Mixture:
        match step:
            case Cut():
                return self._cut(step, pool)
            case core.Replace(on, fresh, None):
                return self._each(pool, lambda g, x: self._measures[fresh[g]] if on(x) else None)
            case core.Replace():
                return self._rerolled_up_to(step, pool)
            case core.Extend():
                return self._each(pool, partial(self._extended, step))
            case core.Explode():
                return self._exploded(step, pool)
        assert isinstance(step, Clamp | Match | Scores)
        return self._each(pool, lambda _, face: self._certain(step(face)))

    def _each(
        self, pool: ConditionedPool, follow: Callable[[int, Any], Measure[Any] | None]
    ) -> Mixture:
        """Each die becomes what `follow` gives for its group and face, or stays if that is None."""
        return with_each_die_replaced(
            pool, lambda origin, face: follow(origin.group, face) or self._certain(face), self._one
        )

    def _extended(self, step: core.Extend, group: int, face: int) -> Measure[Any] | None:
        if not step.on[group](face):
            return None
        return self._measures[step.more[group]].map(lambda more: face + more)

    def _cut(self, cut: Cut, pool: ConditionedPool) -> Mixture:
        amount = size_after(cut, size_of(pool))
        if amount == size_of(pool):
            return self._certain(pool)
        if amount == 0:
            return Measure({(): self._mass(pool)}, self._one)
        order = sorted(faces_of(pool), key=sort_key, reverse=cut.highest == cut.keep)
        partings = take_first(pool, order, amount, with_rest=False)
        return Measure({kept: self._one * w for (kept, _), w in partings.items()}, self._one)

    def _mass(self, pool: ConditionedPool) -> Any:
        """The factor by which these dice are summed out."""
        return self._one * prod(batch.mass for batch in pool)

    def _rerolled_up_to(self, step: core.Replace, pool: ConditionedPool) -> Mixture:
        def rerolled(parting: tuple[ConditionedPool, ConditionedPool]) -> Mixture:
            taken, rest = parting
            mixture = Measure({rest: self._mass(taken)}, self._one)
            for batch in taken:
                new = self._fresh(step.fresh[batch.origin.group], batch.origin, batch.size)
                mixture = mixture.product(new, _joined)
            return mixture

        if not step.up_to:
            return self._certain(pool)
        order = sorted(filter(step.on, faces_of(pool)), key=sort_key)
        partings = take_first(pool, order, step.up_to, with_rest=True)
        return Measure({x: self._one * w for x, w in partings.items()}, self._one).bind(rerolled)

    def _exploded(self, step: core.Explode, pool: ConditionedPool) -> Mixture:
        """The dice on the table claim their extra ones in order, and then each group's new dice.

        Among the new dice of one group the order makes no difference, so they go by generations.
        """
        if step.is_endless and pool:
            raise endless_dice()
        states = self._certain(_Exploding((), (0,) * len(step.fresh), step.up_to))
        for batch in pool:
            states = states.bind(partial(self._placed, step, batch, step.depth == 0))
        for group, die in enumerate(step.fresh):
            generation = 0
            while any(state.owed[group] for state in states.weights):
                is_last = (generation := generation + 1) == step.depth
                states = states.bind(partial(self._next_generation, step, die, group, is_last))
        return states.map(lambda state: state.pool)

    def _next_generation(
        self, step: core.Explode, die: Core, group: int, is_last: bool, state: _Exploding
    ) -> Measure[_Exploding]:
        """Throw the extra dice that one group is owed."""
        if not state.owed[group]:
            return self._certain(state)
        settled = state._replace(owed=(*state.owed[:group], 0, *state.owed[group + 1 :]))
        thrown = self._fresh(die, Origin(True, group), state.owed[group])
        return thrown.bind(lambda pool: self._placed(step, pool[0], is_last, settled))

    def _placed(
        self, step: core.Explode, batch: Batch, is_last: bool, state: _Exploding
    ) -> Measure[_Exploding]:
        """Put a batch on the table. Unless it `is_last`, its matching dice claim extra ones."""
        if is_last or state.allowed == 0:
            return self._certain(state._replace(pool=pool_of([*state.pool, batch])))
        group, weights = batch.origin.group, {}
        matching = {face for face, _ in batch.faces if step.on[group](face)}
        for exploding, others, ways in batch.splits(matching):
            granted, allowed = exploding.size, state.allowed
            if allowed is not None:
                granted = min(granted, allowed)
                allowed -= granted
            owed = tuple([count + granted * (i == group) for i, count in enumerate(state.owed)])
            pool = pool_of([*state.pool, exploding, others])
            weights[_Exploding(pool, owed, allowed)] = self._one * ways
        return Measure(weights, self._one)


def _of_any_size(sizes: Measure[int], of_size: Callable[[int], Mixture]) -> Mixture:
    return of_size(*sizes.weights) if len(sizes.weights) == 1 else sizes.bind(of_size)


def _joined(first: ConditionedPool, second: ConditionedPool) -> ConditionedPool:
    return pool_of([*first, *second])
