"""Shallow rules as endless iterators over their outcomes.

The iterator of a rule is made from those of its parts, mostly with `map` and `zip`. So the rule is
read once, and not for each sample. Nothing is drawn before it is asked for, so the dice are thrown
in the order in which they are written, however many places share one iterator.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, repeat
from typing import Any

from symdice._limits.sizes import limit
from symdice._rules.simulate import pools
from symdice._rules.simulate.dice import Thrower, endless
from symdice._rules.simulate.operations import Operation, parts_and_function
from symdice._rules.syntax import nodes
from symdice._rules.syntax.nodes import Const, Die, Rule

SHALLOW = 16
"""Iterators call each other on the stack, so only a rule of up to this height has one."""
_MOST_MEMBERS = 1000


class Streams:
    """The iterator of each shallow rule.

    `played` gives one outcome of a rule that has no iterator of its own kind, and `following` the
    branch of a `Then` for an outcome.
    """

    def __init__(
        self,
        thrower: Thrower,
        played: Callable[[Rule], Any],
        following: Callable[[nodes.Then, Any], Rule],
    ) -> None:
        self._thrower, self._played, self._following = thrower, played, following
        self._known: dict[int, Iterator[Any]] = {}

    def of(self, rule: Rule) -> Iterator[Any]:
        if (stream := self._known.get(id(rule))) is None:
            stream = self._known[id(rule)] = self._new(rule)
        return stream

    def _new(self, rule: Rule) -> Iterator[Any]:
        if isinstance(rule, Operation):
            parts, function = parts_and_function(rule)
            return map(function, _side_by_side([*map(self.of, parts)]))
        match rule:
            case Die():
                return self._thrower.values(rule)
            case Const(value):
                return endless(value)
            case nodes.Repeat() | nodes.Group() if (members := _members(rule)) is not None:
                return map(sum, _side_by_side([*map(self.of, members)]))
            case nodes.Keep(pool) if hands := self._hands(pool):
                return map(partial(pools.kept_total, rule), hands)
            case nodes.SortedDice(pool) if hands := self._hands(pool):
                return map(pools.in_rising_order, hands)
            case nodes.PatternCount(pool, pattern) if hands := self._hands(pool):
                return map(pools.pattern, hands, repeat(pattern))
            case nodes.ByRank(pool, weights) if hands := self._hands(pool):
                return map(pools.by_rank, hands, repeat(weights))
            case nodes.Given(inner, wanted):
                return filter(wanted, self.of(inner))
            case nodes.Mixture(branches):
                return self._chosen(self._thrower.picks(branches), lambda i: branches[i][0])
            case nodes.Then(source):
                return self._chosen(self.of(source), partial(self._following, rule))
        return map(self._played, repeat(rule))

    def _chosen(self, choices: Iterator[Any], branch: Callable[[Any], Rule]) -> Iterator[Any]:
        return map(next, map(cache(lambda choice: self.of(branch(choice))), choices))

    def _hands(self, pool: Rule) -> Iterator[Sequence[Any]] | None:
        """What the members show, with each extra die on its own, if the pool is a plain one."""
        if (members := _members(pool)) is None:
            return None
        exploding = {id(x): x for x in members if isinstance(x, Die) and x.separate}
        if not exploding:
            return _side_by_side([*map(self.of, members)])
        dice = [
            self._thrower.chains(exploding[id(x)]) if id(x) in exploding else zip(self.of(x))
            for x in members
        ]
        return map(list, map(chain.from_iterable, _side_by_side(dice)))


def _members(pool: Rule) -> Sequence[Rule] | None:
    """The members of a pool as first thrown, if it has a small, fixed number of them."""
    match pool:
        case nodes.Group(members):
            return members
        case nodes.Repeat(Const(count), member) if count <= min(_MOST_MEMBERS, limit("outcomes")):
            return [member] * count
    return None


def _side_by_side(streams: Sequence[Iterator[Any]]) -> Iterator[tuple[Any, ...]]:
    return zip(*streams, strict=False) if streams else endless(())
