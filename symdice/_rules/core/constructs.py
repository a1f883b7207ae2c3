"""The core language: a closed union of constructs. An evaluator matches on it exhaustively.

Each construct stands for a distribution, and every mention of a part is a fresh, independent roll
of it. An outcome is an integer, a name or a tuple. Only the counts of a tally are tuples that add.
"""

from collections.abc import Iterable
from typing import Any, TypeAlias

from sympy import Expr

from symdice._rules.branches import Branches
from symdice._rules.core.functions import (
    IDENTITY,
    ZERO,
    Function,
    Listing,
    Readout,
    Stepwise,
    Summed,
    Test,
)
from symdice._rules.dag import Branching, Node, leaves
from symdice._rules.outcomes import UNSAID, Outcome, non_integer
from symdice._rules.syntax import modifiers
from symdice._rules.syntax.cells import Cell, Linear
from symdice._rules.syntax.endings import states_shown
from symdice._rules.syntax.moves import Moves, Rewards, RunReadout
from symdice._rules.syntax.nodes import (
    Clamp,
    Cut,
    Hands,
    Match,
    Sides,
    Weights,
    Worth,
    non_integer_in,
    non_integer_passing,
)
from symdice._rules.syntax.recorded import StepTable
from symdice._rules.syntax.skip_free import SkipFree
from symdice._rules.values import Whole
from symdice._rules.visitors import memoized_visitor


class Constant(Node):
    """An outcome, or an expression that stands for an integer."""

    value: Any

    def find_non_integer(self) -> Any:
        return self.value if isinstance(self.value, str | tuple) else None


class Draw(Node):
    """One of finitely many outcomes, by weight."""

    faces: Sides | Weights

    def find_non_integer(self) -> Any:
        return self.faces.non_integer


class Sum(Node):
    """The sum of independent rolls."""

    terms: tuple["Core", ...]

    def find_non_integer(self) -> Any:
        return non_integer_in(self.terms)


class Repeat(Node):
    """The sum of `count` rolls of `member`."""

    count: "Core"
    member: "Core"

    def find_non_integer(self) -> Any:
        return self.member.non_integer


class Map(Node):
    """A function of one roll."""

    function: Function
    source: "Core"

    def find_non_integer(self) -> Any:
        return self.function.non_integer


class Combine(Node):
    """A function of several rolls: "max", "min", "tuple", or for two of them one of `OPERATORS`."""

    op: str
    operands: tuple["Core", ...]

    def find_non_integer(self) -> Any:
        return (UNSAID,) if self.op == "tuple" else None


class Bind(Branching):
    """Roll `source`, and then the branch listed for its outcome."""

    source: "Core"
    branches: Branches["Core"]

    def __init__(self, source: "Core", branches: Iterable[tuple[Outcome, "Core"]]) -> None:
        self.build(source, branches, Constant)

    def find_non_integer(self) -> Any:
        return self.branches.non_integer()


class Condition(Node):
    """A roll, given that it passes a test."""

    source: "Core"
    match: Test

    def find_non_integer(self) -> Any:
        return non_integer_passing(self.source, self.match)


class PiecewiseLinear(Node):
    """The number that belongs to the cell which these rolls lie in, given that they lie in one."""

    sources: tuple["Core", ...]
    pieces: tuple[tuple[Cell, Linear], ...]


class Loop(Node):
    """Roll `round` until it fails the test `again`, or `depth` extra rounds have been rolled.

    The outcome is `final` of the last round, plus `repeated` of each round before it. So an
    explosion has the identity for both, a penetrating die repeats with one less, and a reroll
    with zero.
    """

    round: "Core"
    again: Test
    repeated: Function
    final: Function
    depth: int | None

    def find_non_integer(self) -> Any:
        if self.round.non_integer is None or self.final != IDENTITY:
            return None
        # A reroll with no cap never ends on a face that it rerolls, so such a name does not count.
        faces = getattr(self.round, "faces", None)
        if faces and self.repeated == ZERO and self.depth is None:
            return non_integer(face for face, _ in faces.items if not self.again(face))
        return self.round.non_integer


class Members(Node):
    """A group of `count` like members of a pool.

    If `separate`, the member is a `Loop`, and each of its rounds is a die of its own.
    """

    count: "Core"
    member: "Core"
    separate: bool

    @property
    def die(self) -> "Core":
        """What one die of the group shows."""
        return self.explosion.round if self.explosion else self.member

    @property
    def explosion(self) -> Loop | None:
        """The loop by which each member brings more dice, if it does."""
        return self.member if self.separate and isinstance(self.member, Loop) else None


class Cards(Node):
    """A group of `count` cards, from a deck that holds so many copies of each."""

    count: "Core"
    cards: tuple[tuple[Outcome, Whole], ...]


class Replace(Node):
    """Matching dice, or the lowest `up_to` of them, give way to their group's `fresh` roll."""

    on: Match
    fresh: tuple["Core", ...]
    up_to: int | None


class Explode(Node):
    """A die that meets its group's test brings a `fresh` one: `depth` in a row, `up_to` in all."""

    on: tuple[Match, ...]
    fresh: tuple["Core", ...]
    depth: int | None
    up_to: int | None

    @property
    def is_endless(self) -> bool:
        return self.depth is None and self.up_to is None


class Extend(Node):
    """A die that meets its group's test has that group's `more` added into it.

    This is how a pool's dice compound or penetrate. `is_endless` says that `more` has no cap.
    """

    on: tuple[Match, ...]
    more: tuple["Core", ...]
    is_endless: bool


OrderedStep: TypeAlias = modifiers.Rethrow | modifiers.Select | modifiers.Mark
"""Another dice tool's step, which can depend on the order in which the dice were thrown."""
PoolStep: TypeAlias = Cut | Clamp | Worth | Replace | Explode | Extend | OrderedStep


class Throw(Node):
    """The dice or cards on the table, after each step in order.

    A new die misses the steps before the one that brought it. Where a cut must choose among equal
    dice, it keeps first dice before extra ones, and then those of the earlier group.
    """

    groups: tuple[Members | Cards, ...]
    steps: tuple[PoolStep, ...]

    def find_non_integer(self) -> Any:
        shown = (
            [card for card, _ in g.cards] if isinstance(g, Cards) else [g.member.non_integer]
            for g in self.groups
        )
        return non_integer(face for faces in shown for face in faces)


class Pool(Node):
    """Dice, the steps that act on them in order, and what is read from them at the end.

    There is one throw, except for a fold, which reads several side by side.
    """

    throws: tuple[Throw | Hands, ...]
    readout: Readout

    def find_non_integer(self) -> Any:
        if isinstance(self.readout, Summed):
            return self.throws[0].non_integer if self.readout.worth == IDENTITY else None
        if isinstance(self.readout, StepTable):
            return self.readout.end
        return (UNSAID,) if isinstance(self.readout, Listing) else None


class Process(Node):
    """States with their moves, and the throws that those name by number.

    Unless `passing` is None, only the runs count that end in one of those states.
    """

    throws: tuple["Core", ...]
    table: Moves
    passing: tuple[Any, ...] | None = None


class Run(Node):
    """What is read from one run of a process.

    Where only a function of a state is wanted, `alike` has for each state the place of one with the
    same value, which is shown instead. `whole` is then the run that shows each state as it is.
    """

    process: Process
    asked: RunReadout
    alike: tuple[int, ...] | None = None
    whole: "Run | None" = None

    def find_non_integer(self) -> Any:
        return non_integer(states_shown(self.process, self.asked))


class SkipFreeRun(Node):
    """The last state or the number of steps of a process of symbolic size. It has no numbers."""

    process: SkipFree
    asked: RunReadout


class Passage(Node):
    """How many rolls of `each` it takes for their sum to reach `total` or more."""

    each: "Core"
    total: Whole


Core: TypeAlias = (
    Constant
    | Draw
    | Sum
    | Repeat
    | Map
    | Combine
    | Bind
    | Condition
    | PiecewiseLinear
    | Loop
    | Pool
    | Run
    | SkipFreeRun
    | Passage
)


COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def mapped(function: Function, source: Core) -> Core:
    """A `Map`, unless the function is the identity."""
    return source if function == IDENTITY else Map(function, source)


def scored(worth: Function, die: Core, separate: bool) -> Core:
    """What a die is worth: the sum over its rounds if they are dice of their own."""
    if separate:
        assert isinstance(die, Loop)
        return Loop(die.round, die.again, worth, worth, die.depth)
    return mapped(worth, die)


def clamped(source: Core, clamp: Clamp) -> Core:
    """The roll held within bounds. One that may be unbounded takes a maximum and a minimum."""
    if is_single_face(source):
        return Map(clamp, source)
    for op, edge in (("max", clamp.low), ("min", clamp.high)):
        source = source if edge is None else Combine(op, (source, Constant(edge)))
    return source


def is_single_face(node: Core) -> bool:
    """Whether this is one face of a die, perhaps rerolled or relabelled."""
    if isinstance(node, Map):
        return isinstance(node.function, Clamp | Stepwise) and is_single_face(node.source)
    if isinstance(node, Loop):
        return node.repeated == ZERO and is_single_face(node.round)
    return isinstance(node, Draw)


def is_total(node: Core) -> bool:
    """Whether this adds several rolls together, which names and tuples do not allow."""
    return isinstance(node, Sum | Repeat) or (isinstance(node, Loop) and node.repeated != ZERO)


def is_state(node: Core) -> bool:
    """Whether this is a state of a process, and not a sum over its run."""
    return isinstance(node, Run) and not isinstance(node.asked, Rewards)


def needs_table(node: Core) -> bool:
    """Whether this has to be worked out as a table, since names or tuples go in or come out.

    So has a condition with a user's test, which is known only on the outcomes that it lists.
    """
    if isinstance(node, Condition) and not isinstance(node.match, Match):
        return True
    inner = node.children if type(node) in (Map, Combine, Condition) else ()
    return node.non_integer is not None or non_integer_in(inner) is not None


@memoized_visitor
def has_fixed_outcomes(node: Node) -> bool:
    """Whether any symbols are only in weights, so that the outcomes do not depend on them."""
    if not node.symbols or isinstance(node, Weights):
        return True
    has_symbolic_field = any(isinstance(leaf, Expr) for leaf in leaves(node.fields))
    return not has_symbolic_field and all(map(has_fixed_outcomes, node.children))


def like_dice(node: Core) -> tuple[Whole, Core]:
    """The size of a pool of fixed size, and its member. A lone roll is a pool of one."""
    size: Whole = 1
    while isinstance(node, Repeat) and isinstance(node.count, Constant):
        size, node = size * node.count.value, node.member
    return size, node
