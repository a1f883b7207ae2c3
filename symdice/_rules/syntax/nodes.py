"""The parts of a rule as the user wrote it. Each checks itself when built or substituted into.

A node's tag and the order of its fields are stored in pickles; see `_serialize`.
"""

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, TypeAlias

from symdice._algebra.expressions.evaluation import RELATIONS
from symdice._rules.branches import Branches
from symdice._rules.dag import Branching, Node
from symdice._rules.outcomes import (
    UNSAID,
    Outcome,
    no_total,
    non_integer,
    require_integers,
    sort_key,
)
from symdice._rules.syntax.cells import Cell, CellTest, Linear
from symdice._rules.syntax.endings import states_shown
from symdice._rules.syntax.modifiers import ModifierStep, Rethrow
from symdice._rules.syntax.moves import Moves, RunReadout
from symdice._rules.syntax.recorded import CountFunction, OutcomeTest, StepTable
from symdice._rules.syntax.skip_free import SkipFree
from symdice._rules.values import Number, Whole, at_least, shown
from symdice._serialize.tags import loads
from symdice.errors import RuleError

OPERATORS: Mapping[str, Callable[[Any, Any], Any]] = {
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    **RELATIONS,
}


def non_integer_in(parts: Iterable[Node]) -> "Outcome | None":
    """A name or a tuple that one of these can show."""
    others = [part.non_integer for part in parts if part.non_integer is not None]
    return non_integer(others) if others else None


def require_outcome(*rules: Node) -> None:
    """Refuse a pool of names or tuples where one outcome is needed."""
    for stated in rules:
        rule = stated.rule if type(stated) is Assumed else stated
        if rule.non_integer is not None and (
            isinstance(rule, Repeat | Group | Keep | Deal | PoolStage)
            or (isinstance(rule, Die) and rule.separate)
        ):
            raise no_total(rule.non_integer)


def _require_numeric(what: str, *rules: Node) -> None:
    """Refuse `what` unless these rules show only integers."""
    if (example := non_integer_in(rules)) is not None:
        require_outcome(*rules)
        require_integers(example, what)


def _span(ends: Iterable[Any]) -> tuple[int, int]:
    numbers = [end for end in ends if end is not None and not isinstance(end, str | tuple)]
    return min(numbers, default=0), max(numbers, default=0)


@loads("sides")
class Sides(Node):
    """The faces 1 to `count`, equally likely."""

    count: Whole

    def check(self) -> None:
        at_least(self.count, 1, "the number of sides of a die")


@loads("weights")
class Weights(Node):
    """Faces in the order of a table, each with a weight."""

    items: tuple[tuple[Any, Number], ...]

    def find_non_integer(self) -> Any:
        return non_integer(face for face, _ in self.items)

    def check(self) -> None:
        check_weights([weight for _, weight in self.items], "a die", "face")


def check_weights(weights: list[Number], owner: str, part: str) -> None:
    for weight in weights:
        if weight.numerator < 0 if isinstance(weight, Fraction) else weight.is_negative:
            raise RuleError(f"a weight cannot be negative, but {owner} has {shown(weight)}")
    if all(weight == 0 for weight in weights):
        raise RuleError(f"{owner} is empty: it needs at least one {part} with a weight above 0")


@loads("match")
class Match(Node):
    """The values in a range, or those listed. As a die's worth it is 1 for those, else 0."""

    low: "Whole | None" = None
    high: "Whole | None" = None
    on: frozenset[Any] | None = None

    def __call__(self, value: Any) -> int:
        if self.on is not None:
            return int(value in self.on)
        above = self.low is None or value >= self.low
        return int(bool(above and (self.high is None or value <= self.high)))

    @property
    def span(self) -> tuple[int, int]:
        """A range outside which the answer no longer changes."""
        return _span(self.on or (self.low, self.high))


@loads("scores")
class Scores(Node):
    """What each face is worth; any other is worth 0."""

    items: tuple[tuple[Any, int], ...]

    @cached_property
    def _table(self) -> dict[Outcome, int]:
        return dict(self.items)

    def __call__(self, value: Outcome) -> int:
        return self._table.get(value, 0)

    @property
    def span(self) -> tuple[int, int]:
        return _span(self._table)


Worth: TypeAlias = Match | Scores


def _check_worth(worth: Worth | None, example: "Outcome | None") -> None:
    if isinstance(worth, Match) and worth.on is None:
        require_integers(example, "at_least= or at_most=")


@loads("reroll")
class Reroll(Node):
    """Throw again on these faces, at most so many `times`, or without end if that is None."""

    on: frozenset[Any]
    times: int | None


@loads("clamp")
class Clamp(Node):
    """Hold a face within bounds. None leaves a side open."""

    low: int | None
    high: int | None

    def check(self) -> None:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise RuleError(f"a die cannot be at least {self.low} and at most {self.high}")

    def __call__(self, face: int) -> int:
        face = face if self.low is None else max(face, self.low)
        return face if self.high is None else min(face, self.high)


@loads("explosion")
class Explosion(Node):
    """Extra rolls on some faces; `on` is None for the top face."""

    kind: Literal["explode", "compound", "penetrate"]
    on: frozenset[Any] | None
    depth: int | None


@loads("const")
class Const(Node):
    """An outcome, or an expression that stands for an integer."""

    value: Any

    def find_non_integer(self) -> Any:
        return self.value if isinstance(self.value, str | tuple) else None


@loads("die")
class Die(Node):
    """One die, whose stages apply in the order of its fields."""

    faces: Sides | Weights
    reroll: Reroll | None = None
    clamp: Clamp | None = None
    explosion: Explosion | None = None
    worth: Worth | None = None

    def find_non_integer(self) -> Any:
        if self.worth or self.faces.non_integer is None or isinstance(self.faces, Sides):
            return None
        endless = self.reroll.on if self.reroll and self.reroll.times is None else frozenset()
        return non_integer(x for x, _ in self.faces.items if x not in endless)

    def check(self) -> None:
        if (named := self.faces.non_integer) is not None:
            _check_worth(self.worth, named)
            if self.clamp or (self.explosion and not self.separate):
                require_integers(named, "clamping, compounding or penetrating")
            if self.explosion and self.explosion.on is None:
                require_integers(named, "explode, unless it is told the faces with on=,")
        if isinstance(self.faces, Sides) and self.faces.symbols:
            return
        endless = self.reroll.on if self.reroll and self.reroll.times is None else frozenset()
        if endless and all(face in endless for face in self.rollable()):
            raise RuleError("this reroll never ends, since every face matches; leave one out")
        if self.explosion and self.explosion.depth is None:
            on = self.exploding
            if all(self.shows(face) in on for face in self.rollable() if face not in endless):
                raise RuleError(
                    "this roll never ends, since every face brings another roll; "
                    "leave a face out, or cap the extra rolls with depth="
                )

    def rollable(self) -> Iterator[int]:
        """The faces that one throw can give, before any stage."""
        if isinstance(self.faces, Sides):
            return iter(range(1, self.faces.count + 1))
        return (face for face, weight in self.faces.items if weight != 0)

    def shows(self, face: int) -> int:
        return self.clamp(face) if self.clamp else face

    @property
    def top(self) -> Whole:
        faces = self.faces
        return self.shows(faces.count if isinstance(faces, Sides) else faces.items[-1][0])

    @property
    def exploding(self) -> frozenset[int]:
        """The faces that bring another roll."""
        if self.explosion is None:
            return frozenset()
        return frozenset([self.top]) if self.explosion.on is None else self.explosion.on

    @property
    def separate(self) -> bool:
        """Whether extra rolls are dice of their own."""
        return self.explosion is not None and self.explosion.kind == "explode"


@loads("repeat")
class Repeat(Node):
    """A pool of `count` independent copies."""

    count: "Rule"
    member: "Rule"

    def find_non_integer(self) -> Any:
        return self.member.non_integer

    def check(self) -> None:
        _require_numeric("the number of dice in a pool", self.count)
        if isinstance(self.count, Const):
            at_least(self.count.value, 0, "the number of dice in a pool")


@loads("group")
class Group(Node):
    """A pool of unlike members."""

    members: "tuple[Rule, ...]"

    def find_non_integer(self) -> Any:
        return non_integer_in(self.members)


Cards: TypeAlias = tuple[tuple[Outcome, Whole], ...]
"""Each card of a deck, with its number of copies, which is an expression or is above 0."""


def deck_size(cards: Cards) -> Whole:
    return sum(copies for _, copies in cards)


def deck_of(copies_by_card: Iterable[tuple[Outcome, Whole]]) -> Cards:
    """The cards of which there may be a copy. There has to be one."""
    cards = tuple((card, copies) for card, copies in copies_by_card if copies != 0)
    for _, copies in cards:
        at_least(copies, 0, "a number of copies")
    if not cards:
        raise RuleError("a deck is empty: it needs at least one card")
    return cards


def check_deal(cards: Cards, size: Whole) -> Whole:
    """The number of cards in the deck, which has to hold `size` of them."""
    held = deck_size(cards)
    if excess > 0 if isinstance(excess := size - held, int) else excess.is_positive:
        raise RuleError(f"{size} cards cannot be dealt from a deck of {held}")
    return held


@loads("deal")
class Deal(Node):
    """A pool of `count` cards, drawn without replacement from a fresh deck."""

    cards: Cards
    count: "Rule"

    def find_non_integer(self) -> Any:
        return non_integer(card for card, _ in self.cards)

    def check(self) -> None:
        _require_numeric("the number of cards to deal", self.count)
        if isinstance(self.count, Const):
            at_least(self.count.value, 0, "the number of cards to deal")
            check_deal(self.cards, self.count.value)


@loads("hands")
class Hands(Node):
    """Several hands from one deck. Its outcome is a tuple of them, each in rising order."""

    cards: Cards
    sizes: tuple[int, ...]

    def find_non_integer(self) -> Any:
        return ((UNSAID,),) * len(self.sizes)

    def check(self) -> None:
        check_deal(self.cards, sum(self.sizes))


@loads("changed")
class PoolStage(Node):
    """A pool after a reroll, a clamp or an explosion that is the pool's, and not each die's.

    Either the pool shares the cap `up_to`, or the verb follows another that is the pool's.
    """

    pool: "Repeat | Group | Deal | Keep | PoolStage"
    stage: Reroll | Clamp | Explosion
    up_to: int | None

    def find_non_integer(self) -> Any:
        return self.pool.non_integer

    def check(self) -> None:
        if isinstance(self.stage, Clamp):
            require_integers(self.pool.non_integer, "clamping")


@loads("cut")
class Cut(Node):
    """Keep or drop so many of the highest or lowest dice."""

    keep: bool
    highest: bool
    amount: Whole

    def check(self) -> None:
        at_least(self.amount, 0, "the number of dice to keep or drop")


@loads("keep")
class Keep(Node):
    """The members of a pool that are left after each cut in turn, and what each is worth."""

    pool: Repeat | Group | Deal | PoolStage
    cuts: tuple[Cut, ...]
    worth: Worth | None = None

    def find_non_integer(self) -> Any:
        return None if self.worth else self.pool.non_integer

    def check(self) -> None:
        _check_worth(self.worth, self.pool.non_integer)
        if self.cuts:
            require_integers(self.pool.non_integer, "keeping or dropping")


@loads("in turn")
class ModifierPipeline(Node):
    """The total of a pool after another tool's modifiers. Only like dice get new ones."""

    pool: Repeat | Group
    steps: tuple[ModifierStep, ...]

    def check(self) -> None:
        require_integers(self.pool.non_integer, "applying modifiers in turn")
        for step in self.steps:
            if isinstance(step, Rethrow) and step.repeats and step.cap is None:
                die: Any = self.pool.children[-1]
                if step.pick.by_rank and not step.extra:
                    raise RuleError("this reroll never ends, since some die always has that rank")
                if not die.symbols | step.symbols and all(map(step.pick.has, die.rollable())):
                    raise RuleError("this roll never ends, since every face brings another roll")


@loads("total")
class Total(Node):
    """A roll seen as one number, with no dice inside."""

    rule: "Rule"

    def check(self) -> None:
        _require_numeric("a total", self.rule)


@loads("add")
class Add(Node):
    terms: "tuple[Rule, ...]"

    def check(self) -> None:
        _require_numeric("adding", *(term for term in self.terms if term.non_integer is not None))


@loads("negate")
class Negate(Node):
    rule: "Rule"

    def check(self) -> None:
        _require_numeric("subtracting", self.rule)


@loads("absolute")
class Absolute(Node):
    rule: "Rule"

    def check(self) -> None:
        _require_numeric("abs", self.rule)


@loads("arithmetic")
class Arithmetic(Node):
    """A product, floor quotient or remainder."""

    op: str
    left: "Rule"
    right: "Rule"

    def check(self) -> None:
        _require_numeric("multiplying or dividing", self.left, self.right)


@loads("compare")
class Compare(Node):
    """1 if the comparison holds, and otherwise 0."""

    op: str
    left: "Rule"
    right: "Rule"

    def check(self) -> None:
        require_outcome(self.left, self.right)
        if self.op not in ("==", "!="):
            _require_numeric("comparing by size", self.left, self.right)


@loads("extreme")
class Extreme(Node):
    """A maximum or a minimum."""

    highest: bool
    operands: "tuple[Rule, ...]"

    def check(self) -> None:
        _require_numeric("a maximum or minimum", *self.operands)


@loads("together")
class Together(Node):
    """The tuple of independent rolls."""

    parts: "tuple[Rule, ...]"

    def find_non_integer(self) -> Any:
        return (UNSAID,) * len(self.parts)

    def check(self) -> None:
        require_outcome(*self.parts)


@loads("mixture")
class Mixture(Node):
    """One of several rolls, chosen by weight."""

    branches: "tuple[tuple[Rule, Number], ...]"

    def find_non_integer(self) -> Any:
        return non_integer_in(branch for branch, _ in self.branches)

    def check(self) -> None:
        require_outcome(*(branch for branch, _ in self.branches))
        check_weights([weight for _, weight in self.branches], "a mixture", "roll")


@loads("given")
class Given(Node):
    """A roll on condition that it passes a test."""

    rule: "Rule"
    match: "Match | OutcomeTest | CellTest"

    def find_non_integer(self) -> Any:
        return non_integer_passing(self.rule, self.match)

    def check(self) -> None:
        require_outcome(self.rule)
        if isinstance(self.match, Match):
            _check_worth(self.match, self.rule.non_integer)


def non_integer_passing(source: Node, test: "Match | OutcomeTest | CellTest") -> "Outcome | None":
    """The `non_integer` of a roll on condition of a test."""
    if isinstance(test, CellTest):
        return source.non_integer
    passing = test.on if isinstance(test, Match) else test.passed
    if source.non_integer is None or passing is None:
        return source.non_integer
    with suppress(TypeError):  # raised where unlike kinds meet; keys are slow to make
        return non_integer(sorted(passing))
    return non_integer(sorted(passing, key=sort_key))


@loads("then")
class Then(Branching):
    """Roll `source`, then the rule listed for its outcome."""

    source: "Rule"
    branches: "Branches[Rule]"

    def __init__(self, source: "Rule", branches: "Iterable[tuple[Outcome, Rule]]") -> None:
        self.build(source, branches, Const)

    def find_non_integer(self) -> Any:
        return self.branches.non_integer()

    def check(self) -> None:
        require_outcome(self.source, *self.branches.held_parts)


@loads("case")
class Case(Node):
    """Within the cell, `base` plus any `number`, or plus that many rolls of any `member`."""

    cell: Cell
    base: "Rule"
    number: Linear | None
    member: "Rule | None"


@loads("by cases")
class ByCases(Node):
    """Roll the unbounded `source` and any `extras`, then what their case gives.

    The places of the cells are the source's `items_of`, and then the extras. The cells do not
    overlap. If the rule `is_conditional`, outcomes in none of them are ruled out.
    """

    source: "Rule"
    extras: "tuple[Rule, ...]"
    cases: tuple[Case, ...]
    is_conditional: bool

    def find_non_integer(self) -> Any:
        return non_integer_in(case.base for case in self.cases)

    def check(self) -> None:
        require_outcome(self.source, *(case.base for case in self.cases))


def split_tests(rule: "Rule") -> "tuple[Rule, list[CellTest]]":
    """A tuple of rolls without the tests by cells that it has to pass, and those tests."""
    tests = []
    while rule.non_integer is not None and isinstance(rule, Given | Assumed):
        if isinstance(rule, Given):
            if not isinstance(rule.match, CellTest):
                break
            tests.append(rule.match)
        rule = rule.rule
    return rule, tests


def items_of(rule: "Rule") -> "tuple[Rule, ...]":
    """The independent rolls of a tuple, before any tests. Any other roll is its one item."""
    inner, _ = split_tests(rule)
    return inner.parts if isinstance(inner, Together) else (rule,)


@loads("again")
class RollAgain(Node):
    """Roll again and add, for as long as the total or the hand passes a test."""

    rule: "Rule"
    when: Match | OutcomeTest

    def check(self) -> None:
        _require_numeric("rolling again and adding", self.rule)


CountedFaces: TypeAlias = frozenset[Any] | Scores
"""One count of a tally: the faces that each add 1 to it, or what each face adds."""


def worth_of(kind: CountedFaces) -> Worth:
    return kind if isinstance(kind, Scores) else Match(on=kind)


def adds(kind: CountedFaces, face: Outcome) -> int:
    return kind(face) if isinstance(kind, Scores) else int(face in kind)


def faces_in(kinds: Iterable[CountedFaces]) -> Iterator[Any]:
    """The faces that the kinds list, once for each kind that does."""
    for kind in kinds:
        yield from dict(kind.items) if isinstance(kind, Scores) else kind


@loads("tally")
class Tally(Node):
    """An outcome read from what the dice add to each of several counts."""

    pool: "Rule"
    kinds: tuple[CountedFaces, ...]
    table: CountFunction

    def find_non_integer(self) -> Any:
        return self.table.non_integer


@loads("dice")
class SortedDice(Node):
    """What the members of a pool show, as a tuple in rising order."""

    pool: "Rule"

    def find_non_integer(self) -> Any:
        return (UNSAID,)


@loads("pattern")
class Pattern(Node):
    """The most dice alike, the longest run of faces, or how many sets have a `width`."""

    verb: Literal["largest_set", "longest_run", "distinct", "sets"]
    width: int = 1


@loads("matched")
class PatternCount(Node):
    """A number that says how far a pool shows a pattern."""

    pool: "Rule"
    pattern: Pattern

    def check(self) -> None:
        if self.pattern.verb == "longest_run":
            require_integers(self.pool.non_integer, "a run")


@loads("rank weights")
class RankWeights(Node):
    """The weights of the lowest dice and of the highest, both in rising order of the dice.

    Any dice between have none, and a die that both reach has the sum. If `high` is None, `low` has
    a weight for every die.
    """

    low: tuple[int, ...]
    high: tuple[int, ...] | None


@loads("by rank")
class ByRank(Node):
    """The sum of a pool's dice, each times the weight of its rank."""

    pool: "Rule"
    weights: RankWeights

    def check(self) -> None:
        require_integers(self.pool.non_integer, "weighting by rank")


@loads("fold")
class Fold(Node):
    """The last state of a walk over the faces of some pools."""

    pools: "tuple[Rule, ...]"
    table: StepTable

    def find_non_integer(self) -> Any:
        return self.table.end


@loads("process")
class Process(Node):
    """States with their moves, and the throws that those name by number. It is no roll itself.

    Unless `passing` is None, only the runs count that end in one of those states.
    """

    throws: "tuple[Rule, ...]"
    table: Moves
    passing: "tuple[Outcome, ...] | None" = None


@loads("played")
class ProcessRun(Node):
    """What is read from one run of a process."""

    process: Process
    asked: RunReadout

    def find_non_integer(self) -> Any:
        return non_integer(states_shown(self.process, self.asked))


@loads("skip free run")
class SkipFreeRun(Node):
    """The last state of one run of a process of symbolic size, or its number of steps."""

    process: SkipFree
    asked: RunReadout


@loads("rolls to")
class RollsTo(Node):
    """How many rolls it takes for their sum to reach the total or more."""

    rule: "Rule"
    total: Whole

    def check(self) -> None:
        _require_numeric("rolls_to", self.rule)


@loads("assumed")
class Assumed(Node):
    """A roll whose symbols meet some conditions. It goes round a pool, and never inside."""

    rule: "Rule"
    conditions: tuple[Any, ...]

    def find_non_integer(self) -> Any:
        return self.rule.non_integer


Rule: TypeAlias = (
    Const
    | Die
    | Repeat
    | Group
    | Keep
    | Total
    | Add
    | Negate
    | Absolute
    | Arithmetic
    | Compare
    | Extreme
    | Mixture
    | Given
    | Then
    | ByCases
    | RollAgain
    | Tally
    | Together
    | Deal
    | Hands
    | PoolStage
    | ModifierPipeline
    | SortedDice
    | PatternCount
    | ByRank
    | Fold
    | ProcessRun
    | SkipFreeRun
    | RollsTo
    | Assumed
)
"""A roll."""
