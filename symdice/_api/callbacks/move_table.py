"""Taking the roll of a process's step apart, into shared throws and the states that follow.

A step gives a rule for each state, and to keep and evaluate them all would be slow. But most are
the same few throws with other things done to the outcome: x + d(6) is a throw of d6, whatever x is.
So a rule becomes a tree, whose inner nodes are numbered throws and whose leaves are numbered
states. The chances of each throw are then worked out once. A draft is such a tree already.

>>> from symdice._api.construction.handles import rule_of
>>> table = MoveTable()
>>> table.move(rule_of(10 + d(2))), table.move(rule_of(11 + d(2)))
(Move(throw=0, follow=(0, 1)), Move(throw=0, follow=(1, 2)))
>>> table.states, table.outcomes
([11, 12, 13], [(1, 2)])
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeAlias

from symdice._algebra.markov.chains import MOST_TARGETS_TO_REPEAT
from symdice._api.callbacks.branches import are_plain
from symdice._api.callbacks.drafts import Draft, DraftHandle, are_short
from symdice._api.callbacks.throws import index_die, separated
from symdice._api.construction import recent
from symdice._api.construction.handles import rule_or_outcome
from symdice._api.construction.recent import Recent
from symdice._api.queries.outcomes import outcomes_of
from symdice._limits.deadline import poll
from symdice._limits.sizes import limit, require
from symdice._numeric.evaluate import support
from symdice._rules.core.lower import lower
from symdice._rules.dag import Node
from symdice._rules.outcomes import Outcome, bytes_of, outcome
from symdice._rules.syntax import nodes
from symdice._rules.syntax.moves import Choice, Move, Target
from symdice._rules.syntax.nodes import Const, Rule

Tree: TypeAlias = Any
"""An outcome, or a `Move` that is followed by trees."""

_WHAT = "a process with this many states"
_DEEPEST = 12
_LARGEST = 20_000
"""A rule that is deeper or has more parts is not taken apart, but is one throw."""
_MOST_SHARED_OUTCOMES = 300
"""Arithmetic on a throw with more outcomes is left to the engine, which merges equal results."""
_BYTES_PER_STATE = 600
_BYTES_PER_MOVE = 120
_BYTES_PER_PART = 1500
"""Of a throw, with its lowered form."""


class UnboundedThrow(Exception):
    """The roll has infinitely many outcomes."""


class _StateNumbers(dict[Any, int]):
    """The number of each state. To look up a new one adds it, as the outcome that it stands for."""

    __slots__ = ("_most", "bytes", "states")

    def __init__(self) -> None:
        self.states: list[Outcome] = []
        self.bytes, self._most = 0, limit("parts")

    def __missing__(self, value: Any) -> int:
        if are_short((state := value,)):
            self.bytes += _BYTES_PER_STATE + (100 * len(state) if type(state) is tuple else 0)
        elif (state := outcome(value, "the next state")) in self:
            return self[state]
        else:
            self.bytes += _BYTES_PER_STATE + 2 * bytes_of(state)
        number = self[state] = len(self.states)
        self.states.append(state)
        if number >= self._most:
            require("parts", number + 1, _WHAT)
        return number


class MoveTable:
    """The states found so far, and the throws that the moves share, each with its outcomes.

    The table may take twice the limit 'memory', as all that a request stores may.
    """

    def __init__(self) -> None:
        self._numbers = _StateNumbers()
        self._number_of, self.states = self._numbers.__getitem__, self._numbers.states
        self.throws: list[Rule] = []
        self.outcomes: list[tuple[Outcome, ...]] = []
        self._throw_numbers: dict[Rule, int | None] = {}
        self._recent_moves = Recent()
        self._kept_bytes = self._tree_bytes = 0
        self._most_bytes = limit("memory") << 21

    def move(self, roll: Any, what: str = "the next state") -> Target:
        """The move of a finite roll of states, of its rule or of one state.

        Equal rolls met lately share one.
        """
        if isinstance(roll, DraftHandle):
            return self._drafted(roll.draft)
        if are_plain((roll,)):
            return self._number_of(roll)
        rule: Any = roll if isinstance(roll, Node) else rule_or_outcome(roll, what)
        if (move := self._recent_moves.get(rule)) is None:
            nodes.require_outcome(rule)
            tree = self._tree(rule)
            scratch = self._tree_bytes
            move = self._grafted(tree, self._number_of, 8)
            self._kept_bytes, self._tree_bytes = self._kept_bytes + self._tree_bytes - scratch, 0
            self._recent_moves.put(rule, move, 4 * scratch)  # a rule is a few times its tree
        return move

    def choice(self, options: Iterable[tuple[Outcome, Any]], opponent: bool) -> Choice:
        """The choice among labelled rolls, whose plain states `choose` has checked."""
        labels: list[Outcome] = []
        targets: list[Target] = []
        for label, roll in options:
            labels.append(label)
            targets.append(self._number_of(roll) if type(roll) is tuple else self.move(roll))
        return tuple.__new__(Choice, (tuple(labels), tuple(targets), opponent))

    def _drafted(self, draft: Draft) -> Move:
        throw, follow, _, _, leaves = draft
        if (number := self._throw_numbers.get(throw)) is None:
            number = self._throw_number(throw)
        targets = tuple(map(self.move if leaves else self._number_of, follow))
        move = tuple.__new__(Move, (number, targets))
        if len(targets) > MOST_TARGETS_TO_REPEAT:
            if (earlier := self._recent_moves.get(move)) is not None:
                return earlier
            self._recent_moves[move] = move
        self._kept_bytes += _BYTES_PER_MOVE + 8 * len(targets)
        return move

    def check_limits(self) -> None:
        """Poll, and refuse a table that has outgrown the memory."""
        poll(_WHAT)
        if (total := self._kept_bytes + self._tree_bytes + self._numbers.bytes) > self._most_bytes:
            require("memory", total >> 21, _WHAT)

    def _reserve(self, size: int) -> None:
        """Poll, and count bytes towards the trees of the roll that is being taken apart."""
        self._tree_bytes += size
        self.check_limits()

    def _tree(self, rule: Rule) -> Tree:
        if isinstance(rule, Const) and not rule.symbols:
            return rule.value
        if rule.height > _DEEPEST or rule.size > _LARGEST:
            return self._branching(rule, lambda x: x)
        if isinstance(rule, nodes.Then):
            branches = dict(rule.branches)
            return self._branching(rule.source, lambda x: self._tree(branches[x]))
        if isinstance(rule, nodes.Together):
            return self._product([*map(self._tree, rule.parts)])
        if isinstance(rule, nodes.Mixture):
            rolls, weights = zip(*rule.branches, strict=True)
            return self._branching(
                recent.recalled(index_die, weights), lambda i: self._tree(rolls[i])
            )
        if _is_weighted_die(rule):
            faces, weights = zip(*rule.fields[0].items, strict=True)
            return self._branching(recent.recalled(index_die, weights), faces.__getitem__)
        throw, function = separated(rule)
        number = self._throw_number(throw)
        if number is None or len(self.outcomes[number]) > _MOST_SHARED_OUTCOMES:
            return self._branching(rule, lambda x: x)
        return self._numbered_branching(number, function)

    def _branching(self, throw: Rule, follow: Callable[[Any], Tree]) -> Move:
        """The throw, with the tree that follows each of its outcomes."""
        if (number := self._throw_number(throw)) is None:
            raise UnboundedThrow
        return self._numbered_branching(number, partial(map, follow))

    def _numbered_branching(self, number: int, trees: Callable[[Any], Iterable[Tree]]) -> Move:
        self._reserve(_BYTES_PER_MOVE + 40 * len(self.outcomes[number]))
        return Move(number, tuple(trees(self.outcomes[number])))

    def _product(self, trees: Sequence[Tree]) -> Tree:
        """The tree that runs through these in turn, and whose leaves are tuples of theirs."""
        tuples: Tree = ()
        before = self._tree_bytes
        for length, items in enumerate(trees, 1):
            self._tree_bytes = before  # each tree of tuples takes the place of the last
            tuples = self._extended(tuples, items, leaf_bytes=2 * (64 + 8 * length))
        return tuples

    def _extended(self, tuples: Tree, items: Tree, leaf_bytes: int) -> Tree:
        """Each tuple with each further item."""
        if type(items) is not Move:
            return self._grafted(tuples, lambda before: (*before, items), leaf_bytes)
        return self._grafted(
            tuples, lambda before: self._grafted(items, lambda x: (*before, x), leaf_bytes), 8
        )

    def _grafted(self, tree: Tree, follow: Callable[[Any], Tree], leaf_bytes: int) -> Tree:
        """The tree, with what `follow` gives for each leaf in its place."""
        if type(tree) is not Move:
            return follow(tree)
        self._reserve(_BYTES_PER_MOVE + leaf_bytes * len(tree.follow))
        grafts = [
            self._grafted(x, follow, leaf_bytes) if type(x) is Move else follow(x)
            for x in tree.follow
        ]
        return Move(tree.throw, tuple(grafts))

    def _throw_number(self, throw: Rule) -> int | None:
        """The throw's number, or None if it has no bound."""
        if (number := self._throw_numbers.get(throw, -1)) == -1:
            if (outcomes := _outcomes(throw)) is None:
                number = None
            else:
                number = len(self.throws)
                self.throws.append(throw)
                self.outcomes.append(outcomes)
                self._kept_bytes += _BYTES_PER_PART * min(throw.size, _DEEPEST)
                self._kept_bytes += 250 * len(outcomes)
            self._throw_numbers[throw] = number
        return number


def _outcomes(throw: Rule) -> tuple[Outcome, ...] | None:
    """What a throw can show, or None if it has no bound."""
    if throw.symbols or throw.non_integer is not None:
        return tuple(outcomes_of(throw))
    if _is_weighted_die(throw):
        return tuple([face for face, weight in throw.fields[0].items if weight])
    return None if None in support(lower(throw)) else tuple(outcomes_of(throw))


def _is_weighted_die(rule: Rule) -> bool:
    """Whether it is a table of faces that nothing rerolls, explodes or scores."""
    return type(rule) is nodes.Die and type(rule.faces) is nodes.Weights and len(rule.children) == 1
