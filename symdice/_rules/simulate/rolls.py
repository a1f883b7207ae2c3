"""Rolling a whole rule, part by part."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice, repeat
from random import Random
from typing import Any, assert_never

from symdice._limits.deadline import poll, tracked_batches
from symdice._limits.sizes import require
from symdice._rules.outcomes import Outcome
from symdice._rules.recursion import Trampolined, trampoline
from symdice._rules.simulate import modifiers, pools, rejection
from symdice._rules.simulate.dice import WHAT, Thrower
from symdice._rules.simulate.operations import Operation, parts_and_function
from symdice._rules.simulate.pools import TableDie
from symdice._rules.simulate.streams import SHALLOW, Streams
from symdice._rules.syntax import endings, nodes
from symdice._rules.syntax.cells import CellIndex
from symdice._rules.syntax.moves import LastState, Move, StateAfter
from symdice._rules.syntax.nodes import Die, Rule
from symdice.errors import ProofError, RuleError


def sample(rule: Rule, size: int, seed: int | str | None) -> list[Any]:
    nodes.require_outcome(rule)
    require("outcomes", size, "a sample of this size")
    outcomes, taken = _Roller(Random(seed)).outcomes(rule), list[Any]()
    for batch in tracked_batches(range(size), WHAT, alike=True):
        taken += islice(outcomes, len(batch))
    return taken


def _unlisted(outcome: Outcome) -> ProofError:
    return ProofError(f"{outcome} came up, and nothing is listed to follow it")


class _Roller:
    """It plays out what is too deep or too involved for `Streams`, and leaves the rest to those.

    Its methods are trampolined: each yields the roll of an inner part, and gets its result.
    """

    def __init__(self, random: Random) -> None:
        self._thrower = Thrower(random)
        self._streams = Streams(self._thrower, self._outcome, self._following)
        self._branches: dict[int, dict[Outcome, Rule]] = {}
        self._places: dict[int, dict[Outcome, int]] = {}
        self._viable: dict[int, Collection[int]] = {}
        self._cells: dict[int, CellIndex] = {}

    def outcomes(self, rule: Rule) -> Iterator[Any]:
        if rule.height <= SHALLOW:
            return self._streams.of(rule)
        return map(self._outcome, repeat(rule))

    def _outcome(self, rule: Rule) -> Any:
        return trampoline(self._play(rule))

    def _die(self, die: Die) -> Sequence[Any]:
        return next(self._thrower.chains(die))

    def _roll(self, rule: Rule) -> Trampolined[Any]:
        return next(self._streams.of(rule)) if rule.height <= SHALLOW else (yield self._play(rule))

    def _play(self, rule: Rule) -> Trampolined[Any]:
        poll(WHAT)
        if isinstance(rule, Operation):
            operands, function = parts_and_function(rule)
            return function((yield from self._roll_each(operands)))
        match rule:
            case Die() | nodes.Const():
                return next(self._streams.of(rule))
            case nodes.Repeat() | nodes.Group():
                return sum((yield from self._hand(rule)))
            case nodes.Keep(nodes.Repeat() | nodes.Group() as pool):
                return pools.kept_total(rule, (yield from self._hand(pool)))
            case nodes.Keep() | nodes.Deal() | nodes.PoolStage():
                return sum((yield from self._shown(rule)))
            case nodes.ModifierPipeline(pool, steps):
                members = yield from self._members(pool)
                faces = yield from self._roll_each(members)
                return modifiers.total(faces, steps, partial(self._new_face, members))
            case nodes.Hands():
                return tuple((yield from self._hands(rule)))
            case nodes.SortedDice(inner):
                return (yield from self._hands(inner))[0]
            case nodes.PatternCount(inner, wanted_pattern):
                return pools.pattern((yield from self._shown(inner)), wanted_pattern)
            case nodes.ByRank(inner, weights):
                return pools.by_rank((yield from self._shown(inner)), weights)
            case nodes.Fold(parts, fold):
                hands = []
                for part in parts:
                    hands += yield from self._hands(part)
                return pools.folded(hands, fold)
            case nodes.Mixture(branches):
                return (yield from self._roll(branches[next(self._thrower.picks(branches))][0]))
            case nodes.Given(inner, wanted):
                while not wanted(outcome := (yield from self._roll(inner))):
                    pass
                return outcome
            case nodes.Then(source):
                return (
                    yield from self._roll(self._following(rule, (yield from self._roll(source))))
                )
            case nodes.ByCases():
                return (yield from self._by_cases(rule))
            case nodes.RollAgain():
                return (yield from self._again(rule))
            case nodes.Tally(pool, kinds, table):
                while True:  # until the user's conditions hold
                    dice = yield self._dice(pool)
                    value = table(tuple(sum(nodes.adds(k, face) for face in dice) for k in kinds))
                    if value is not None:
                        return value
            case nodes.ProcessRun():
                return (yield from self._run(rule))
            case nodes.SkipFreeRun():
                raise RuleError("a process of symbolic size cannot be rolled; give it values")
            case nodes.RollsTo(inner, wanted_total):
                total = count = 0
                while total < wanted_total:
                    if (outcome := (yield from self._roll(inner))) < 0:
                        raise RuleError(f"a roll in rolls_to came up {outcome}")
                    total, count = total + outcome, count + 1
                return count
        assert_never(rule)

    def _new_face(self, members: Sequence[Rule]) -> int:
        assert isinstance(members[0], Die)
        return self._thrower.face(members[0])

    def _run(self, rule: nodes.ProcessRun) -> Trampolined[Any]:
        """Play a process from its start, for as long as what is asked needs."""
        if rule.process.passing:
            return (yield from self._run_until_passed(rule))
        table, asked = rule.process.table, rule.asked
        most = asked.count if isinstance(asked, StateAfter) else None
        values = getattr(asked, "values", None)
        state, steps, total = (yield from self._moved(rule.process, table.start)), 0, 0
        while table.moves[state] is not None and steps != most:
            state, steps = (yield from self._moved(rule.process, table.moves[state])), steps + 1
            total += values[state] if values else 1
        return table.states[state] if isinstance(asked, LastState | StateAfter) else total

    def _run_until_passed(self, rule: nodes.ProcessRun) -> Trampolined[Any]:
        """Play the process as if it had no condition, again and again until a run meets it."""
        if id(rule) not in self._viable:
            self._viable[id(rule)] = endings.viable_places(rule.process)
        moved = partial(self._moved, rule.process)
        return (yield from rejection.passing_run(rule, self._viable[id(rule)], moved))

    def _moved(self, process: nodes.Process, move: Any) -> Trampolined[int]:
        """The place of the state that a move leads to."""
        poll(WHAT)
        while isinstance(move, Move):
            listed = process.table.outcomes[move.throw]
            if id(listed) not in self._places:
                self._places[id(listed)] = {outcome: i for i, outcome in enumerate(listed)}
            (outcome,) = yield from self._roll_each([process.throws[move.throw]])
            if outcome not in self._places[id(listed)]:
                raise _unlisted(outcome)
            move = move.follow[self._places[id(listed)][outcome]]
        return move

    def _roll_each(self, rules: Sequence[Rule]) -> Trampolined[list[Any]]:
        outcomes = []
        for rule in rules:
            is_shallow = rule.height <= SHALLOW
            outcomes.append(
                next(self._streams.of(rule)) if is_shallow else (yield self._play(rule))
            )
        return outcomes

    def _following(self, rule: nodes.Then, outcome: Outcome) -> Rule:
        if id(rule) not in self._branches:
            self._branches[id(rule)] = dict(rule.branches)
        if outcome not in self._branches[id(rule)]:
            raise _unlisted(outcome)
        return self._branches[id(rule)][outcome]

    def _by_cases(self, rule: nodes.ByCases) -> Trampolined[Any]:
        if id(rule) not in self._cells:
            self._cells[id(rule)] = CellIndex(case.cell for case in rule.cases)
        while True:  # until the user's conditions hold
            first, *extras = yield from self._roll_each((rule.source, *rule.extras))
            outcomes = (*first, *extras) if isinstance(first, tuple) else (first, *extras)
            if (number := self._cells[id(rule)].find(outcomes)) is not None:
                break
            if not rule.is_conditional:
                raise _unlisted(first)
        case = rule.cases[number]
        (base,) = yield from self._roll_each([case.base])
        if case.number is None:
            return base
        if case.member is None:
            return base + case.number(outcomes)
        size = yield from self._size(nodes.Const(case.number(outcomes)))
        return base + sum((yield from self._roll_each([case.member] * size)))

    def _again(self, rule: nodes.RollAgain) -> Trampolined[int]:
        total, again = 0, True
        while again:
            if isinstance(rule.when, nodes.Match):
                outcome = yield from self._roll(rule.rule)
                again = bool(rule.when(outcome))
            else:
                (hand,) = yield from self._hands(rule.rule)
                outcome, again = sum(hand), rule.when(hand)
            total += outcome
        return total

    def _members(self, pool: nodes.Repeat | nodes.Group) -> Trampolined[Sequence[Rule]]:
        if isinstance(pool, nodes.Group):
            return pool.members
        return [pool.member] * (yield from self._size(pool.count))

    def _size(self, size: Rule) -> Trampolined[int]:
        count: Any = size.value if isinstance(size, nodes.Const) else (yield from self._roll(size))
        if count < 0:
            raise RuleError(f"the number of dice in a pool came up {count}")
        require("outcomes", count, "rolling a pool of this size")
        return count

    def _hand(self, pool: nodes.Repeat | nodes.Group) -> Trampolined[list[int]]:
        """The values of a pool's immediate members, with each extra die on its own."""
        hand: list[int] = []
        for member in (yield from self._members(pool)):
            hand += (
                self._die(member) if isinstance(member, Die) else [(yield from self._roll(member))]
            )
        return hand

    def _dice(self, rule: Rule) -> Trampolined[list[int]]:
        """The value of every die on the table, those of nested pools too."""
        if isinstance(rule, Die):
            return list(self._die(rule))
        if not isinstance(rule, nodes.Repeat | nodes.Group):
            return (yield from self._shown(rule))
        dice: list[int] = []
        for member in (yield from self._members(rule)):
            dice += self._die(member) if isinstance(member, Die) else (yield self._dice(member))
        return dice

    def _table(self, pool: Rule) -> Trampolined[list[TableDie]]:
        """The dice of a pool, after each verb that is the pool's. A scored die is one value."""
        if isinstance(pool, nodes.Keep | nodes.PoolStage):
            table: list[TableDie] = yield self._table(pool.pool)
            if isinstance(pool, nodes.PoolStage):
                return pools.after_stage(table, pool, self._thrower)
            for cut in pool.cuts:
                table = pools.after_cut(table, cut)
            return [x._replace(value=pool.worth(x.value)) for x in table] if pool.worth else table
        if isinstance(pool, nodes.Deal):
            cards = self._thrower.dealt(pool.cards, (yield from self._size(pool.count)))
            return [TableDie(False, 0, card, None) for card in cards]
        table = []
        assert isinstance(pool, Die | nodes.Repeat | nodes.Group)
        for i, member in enumerate(
            [pool] if isinstance(pool, Die) else (yield from self._members(pool))
        ):
            if isinstance(member, Die) and not member.worth:
                table += [TableDie(j > 0, i, x, member) for j, x in enumerate(self._die(member))]
            else:
                table.append(TableDie(False, i, (yield from self._roll(member)), None))
        return table

    def _shown(self, pool: Rule) -> Trampolined[list[Any]]:
        return [shown.value for shown in (yield self._table(pool))]

    def _hands(self, pool: Rule) -> Trampolined[list[tuple[Outcome, ...]]]:
        """One hand, or several from one deck, each in rising order."""
        if not isinstance(pool, nodes.Hands):
            return [pools.in_rising_order((yield from self._shown(pool)))]
        cards = iter(self._thrower.dealt(pool.cards, sum(pool.sizes)))
        return [pools.in_rising_order(islice(cards, size)) for size in pool.sizes]
