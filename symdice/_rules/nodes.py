"""The parts of a rule. Each checks itself when built, also after a substitution."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, TypeAlias

from sympy import Expr, Symbol

from symdice._limits import require
from symdice._rules.values import Number, Whole, at_least, shown
from symdice.errors import RuleError

OPERATORS: Mapping[str, Callable[[Any, Any], Any]] = {
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


class Node:
    """Anything that a rule is made of."""

    __match_args__: tuple[str, ...] = ()
    symbols: frozenset[Symbol]
    height: int
    size: int

    def __post_init__(self) -> None:
        symbols: frozenset[Symbol] = frozenset()
        height = size = 0
        for item in self.contents():
            if isinstance(item, Node):
                symbols |= item.symbols
                height, size = max(height, item.height), size + item.size
            else:
                symbols |= item.free_symbols
        require("nesting", height + 1, "a rule nested this deeply")
        require("parts", size + 1, "a rule with this many parts")
        vars(self).update(symbols=symbols, height=height + 1, size=size + 1)
        self.check()

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """Room for what readers have worked out about this node."""
        return {}

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), tuple(getattr(self, name) for name in self.__match_args__)

    def check(self) -> None:
        """Raise `RuleError` if this part is invalid."""

    def contents(self) -> Iterator["Node | Expr"]:
        """The nodes and expressions directly inside this one."""
        pending = [getattr(self, name) for name in self.__match_args__]
        while pending:
            item = pending.pop()
            if type(item) is tuple:
                pending.extend(item)
            elif item is not None and type(item) is not int and isinstance(item, (Node, Expr)):
                yield item

    def walk(self) -> Iterator["Node"]:
        """Every node in here, inner ones first."""
        for item in self.contents():
            if isinstance(item, Node):
                yield from item.walk()
        yield self


class Rule(Node):
    """A roll with an integer outcome."""


@dataclass(frozen=True)
class Sides(Node):
    """The faces 1 to `count`, equally likely."""

    count: Whole

    def check(self) -> None:
        at_least(self.count, 1, "the number of sides of a die")


@dataclass(frozen=True)
class Weights(Node):
    """Faces in rising order, each with a weight."""

    items: tuple[tuple[int, Number], ...]

    def check(self) -> None:
        _check_weights([weight for _, weight in self.items], "a die", "face")


def _check_weights(weights: list[Number], owner: str, part: str) -> None:
    for weight in weights:
        if weight < 0 if isinstance(weight, Fraction) else weight.is_negative:
            raise RuleError(f"a weight cannot be negative, but {owner} has {shown(weight)}")
    if all(weight == 0 for weight in weights):
        raise RuleError(f"{owner} is empty: it needs at least one {part} with a weight above 0")


@dataclass(frozen=True)
class Match(Node):
    """The values in a range, or those listed. As a die's worth it is 1 for those, else 0."""

    low: "Whole | None" = None
    high: "Whole | None" = None
    on: frozenset[int] | None = None

    def __call__(self, value: int) -> int:
        if self.on is not None:
            return int(value in self.on)
        above = self.low is None or value >= self.low
        return int(bool(above and (self.high is None or value <= self.high)))

    @property
    def span(self) -> tuple[int, int]:
        """A range outside which the answer no longer changes."""
        ends = [end for end in self.on or (self.low, self.high) if end is not None]
        return min(ends, default=0), max(ends, default=0)


@dataclass(frozen=True)
class Scores(Node):
    """What each face is worth; any other is worth 0."""

    items: tuple[tuple[int, int], ...]

    @cached_property
    def _table(self) -> dict[int, int]:
        return dict(self.items)

    def __call__(self, value: int) -> int:
        return self._table.get(value, 0)

    @property
    def span(self) -> tuple[int, int]:
        return min(self._table, default=0), max(self._table, default=0)


Worth: TypeAlias = Match | Scores


@dataclass(frozen=True)
class Reroll(Node):
    on: frozenset[int]
    times: int | None


@dataclass(frozen=True)
class Clamp(Node):
    low: int | None
    high: int | None

    def check(self) -> None:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise RuleError(f"a die cannot be at least {self.low} and at most {self.high}")

    def __call__(self, face: int) -> int:
        face = face if self.low is None else max(face, self.low)
        return face if self.high is None else min(face, self.high)


@dataclass(frozen=True)
class Burst(Node):
    """Extra rolls on some faces; `on` is None for the top face."""

    kind: Literal["explode", "compound", "penetrate"]
    on: frozenset[int] | None
    depth: int | None


@dataclass(frozen=True)
class Const(Rule):
    value: Whole


@dataclass(frozen=True)
class Die(Rule):
    """One die, whose stages apply in the order of its fields."""

    faces: Sides | Weights
    reroll: Reroll | None = None
    clamp: Clamp | None = None
    burst: Burst | None = None
    worth: Worth | None = None

    def check(self) -> None:
        if isinstance(self.faces, Sides) and self.faces.symbols:
            return
        endless = self.reroll.on if self.reroll and self.reroll.times is None else frozenset()
        if endless and all(face in endless for face in self.rollable()):
            raise RuleError("this reroll never ends, since every face matches; leave one out")
        if self.burst and self.burst.depth is None:
            on = self.bursting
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
    def bursting(self) -> frozenset[int]:
        """The faces that bring another roll."""
        if self.burst is None:
            return frozenset()
        return frozenset([self.top]) if self.burst.on is None else self.burst.on

    @property
    def separate(self) -> bool:
        """Whether extra rolls are dice of their own."""
        return self.burst is not None and self.burst.kind == "explode"


@dataclass(frozen=True)
class Repeat(Rule):
    """A pool of `count` independent copies."""

    count: Rule
    member: Rule

    def check(self) -> None:
        if isinstance(self.count, Const):
            at_least(self.count.value, 0, "the number of dice in a pool")


@dataclass(frozen=True)
class Group(Rule):
    """A pool of unlike members."""

    members: tuple[Rule, ...]


@dataclass(frozen=True)
class Cut(Node):
    keep: bool
    highest: bool
    amount: Whole

    def check(self) -> None:
        at_least(self.amount, 0, "the number of dice to keep or drop")


@dataclass(frozen=True)
class Keep(Rule):
    """The members of a pool that are left after each cut in turn."""

    pool: Repeat | Group
    cuts: tuple[Cut, ...]
    worth: Worth | None = None


@dataclass(frozen=True)
class Total(Rule):
    """A roll seen as one number, with no dice inside."""

    rule: Rule


@dataclass(frozen=True)
class Add(Rule):
    terms: tuple[Rule, ...]


@dataclass(frozen=True)
class Negate(Rule):
    rule: Rule


@dataclass(frozen=True)
class Absolute(Rule):
    rule: Rule


@dataclass(frozen=True)
class Arithmetic(Rule):
    """A product, floor quotient or remainder."""

    op: str
    left: Rule
    right: Rule


@dataclass(frozen=True)
class Compare(Rule):
    op: str
    left: Rule
    right: Rule


@dataclass(frozen=True)
class Extreme(Rule):
    highest: bool
    operands: tuple[Rule, ...]


@dataclass(frozen=True)
class Mixture(Rule):
    branches: tuple[tuple[Rule, Number], ...]

    def check(self) -> None:
        _check_weights([weight for _, weight in self.branches], "a mixture", "roll")


@dataclass(frozen=True)
class Given(Rule):
    rule: Rule
    match: Match


@dataclass(frozen=True)
class Then(Rule):
    """Roll `source`, then the rule listed for its outcome."""

    source: Rule
    branches: tuple[tuple[int, Rule], ...]


@dataclass(frozen=True)
class Again(Rule):
    """Roll again and add, for as long as the total matches or the sorted dice are listed."""

    rule: Rule
    when: Match | frozenset[tuple[int, ...]]


Counts: TypeAlias = tuple[int, ...]


@dataclass(frozen=True)
class Tallied(Rule):
    """A number read from the joint counts of a pool; counts not listed are rolled again.

    A ray (start, value, slope) gives value + t*slope to the counts start + t*direction, t >= 0.
    """

    pool: Rule
    kinds: tuple[frozenset[int], ...]
    points: frozenset[tuple[Counts, int]]
    rays: frozenset[tuple[Counts, int, int]]
    direction: Counts
