"""The verbs and operators that make new rolls from old."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, NoReturn

from symdice._exact import dice, operations
from symdice._exact.evaluate import finite_weights, hands, law
from symdice._formulas.weights import chances, fixed_die
from symdice._rules import nodes, values, verbs
from symdice._rules.nodes import Const, Die, Rule
from symdice.errors import LimitError, RuleError, UnsupportedError

if TYPE_CHECKING:
    from symdice._distribution.core import Distribution
    from symdice._distribution.joint import Joint

Faces = int | Iterable[int]


def rule_of(value: Any, what: str = "a roll") -> Rule:
    """The rule of a roll, or of a constant."""
    if isinstance(value, Building):
        return value._rule
    if isinstance(value, str):
        raise RuleError(f"{what} cannot be text; read notation with parse({values.shown(value)})")
    return Const(values.whole(value, f"{what} that is not made of dice"))


def validate(node: nodes.Node) -> None:
    """Refuse at once what only the outcomes show to be invalid, if they are cheap to know."""
    with suppress(UnsupportedError, LimitError):
        match node:
            case nodes.Repeat(count) if not (count.symbols or isinstance(count, Const)):
                operations.check_count(law(count))
            case nodes.Arithmetic("//" | "%", _, divisor) if not divisor.symbols:
                operations.check_divisor(law(divisor))
            case nodes.Given() | nodes.Again() | nodes.Tallied() if not node.symbols:
                law(node)


def outcomes(rule: Rule) -> Mapping[int, Any]:
    """The possible outcomes of a finite roll, with weights."""
    return chances(rule) if rule.symbols else finite_weights(rule)


def _times(value: Any, what: str) -> int | None:
    return None if value is None else values.integer(value, what, 0)


class Building:
    __slots__ = ("_rule",)
    _rule: Rule
    __array_ufunc__ = None  # so that a NumPy integer on the left defers to us

    def _new(self, rule: Rule) -> "Distribution":
        raise NotImplementedError

    def reroll(self, on: Faces, times: int | None = 1) -> "Distribution":
        """Replace a roll that shows a face in `on`; with `times=None`, until none does.

        >>> d(6).reroll(on=[1, 2]).mean()
        25/6
        """
        stage = nodes.Reroll(values.faces(on), _times(times, "`times`"))
        return self._new(verbs.staged(self._rule, "reroll", stage))

    def clamp(self, *, low: int | None = None, high: int | None = None) -> "Distribution":
        """Read each face below `low` as `low`, and each above `high` as `high`.

        >>> d(6).clamp(low=3).mean()
        4
        """
        if low is None and high is None:
            raise RuleError("clamp takes low=, high= or both")
        ends = (None if end is None else values.integer(end, "a bound") for end in (low, high))
        return self._new(verbs.staged(self._rule, "clamp", nodes.Clamp(*ends)))

    def explode(self, on: Faces | None = None, depth: int | None = None) -> "Distribution":
        """A face in `on` (default: the top one) brings another die; `depth` caps the extra rolls.

        >>> d(6).explode().mean()
        21/5
        """
        return self._burst("explode", on, depth)

    def compound(self, on: Faces | None = None, depth: int | None = None) -> "Distribution":
        """As `explode`, but the extra rolls add into the same die."""
        return self._burst("compound", on, depth)

    def penetrate(self, on: Faces | None = None, depth: int | None = None) -> "Distribution":
        """As `compound`, with 1 taken off each extra roll."""
        return self._burst("penetrate", on, depth)

    def _burst(
        self, kind: Literal["explode", "compound", "penetrate"], on: Faces | None, depth: int | None
    ) -> "Distribution":
        stage = nodes.Burst(
            kind, None if on is None else values.faces(on), _times(depth, "`depth`")
        )
        return self._new(verbs.staged(self._rule, kind, stage))

    def count(
        self, *, at_least: Any = None, at_most: Any = None, on: Faces | None = None
    ) -> "Distribution":
        """How many dice match, extra dice included.

        >>> (3 @ d(6)).explode().count(at_least=5).pmf(2)
        35/162
        """
        return self._new(
            verbs.staged(self._rule, "count", verbs.match(at_least, at_most, on, "count"))
        )

    def score(self, worth: Mapping[int, int] | Callable[[int], int]) -> "Distribution":
        """Each die is worth what a mapping or function gives; a face not in a mapping is worth 0.

        >>> d(10).score({7: 1, 8: 1, 9: 1, 10: 2}).mean()
        1/2
        """
        if isinstance(worth, Mapping):
            table = {values.integer(face, "a face"): value for face, value in worth.items()}
        elif callable(worth):
            table = {face: worth(face) for face in sorted(self._faces())}
        else:
            raise RuleError(f"score takes a mapping or a function, not {values.shown(worth)}")
        stage = verbs.scores(
            {face: values.integer(v, f"the score of {face}") for face, v in table.items()}
        )
        return self._new(verbs.staged(self._rule, "score", stage))

    def _faces(self) -> set[int]:
        found: set[int] = set()

        def collect(die: Die) -> Die:
            whole = die.burst is not None and not die.separate
            found.update(
                outcomes(replace(die, worth=None)) if whole else dice.throw(fixed_die(die))
            )
            return die

        verbs.each_die(
            self._rule.pool if isinstance(self._rule, nodes.Keep) else self._rule, "score", collect
        )
        return found

    def keep_highest(self, amount: Any = 1) -> "Distribution":
        """The highest dice of a pool; all of them if it holds fewer.

        >>> (2 @ d(20)).keep_highest(1).mean()
        553/40
        """
        return self._cut(True, True, amount)

    def keep_lowest(self, amount: Any = 1) -> "Distribution":
        """The lowest dice of a pool."""
        return self._cut(True, False, amount)

    def drop_highest(self, amount: Any = 1) -> "Distribution":
        """A pool without its highest dice."""
        return self._cut(False, True, amount)

    def drop_lowest(self, amount: Any = 1) -> "Distribution":
        """A pool without its lowest dice."""
        return self._cut(False, False, amount)

    def _cut(self, keep: bool, highest: bool, amount: Any) -> "Distribution":
        verb = f"{'keep' if keep else 'drop'}_{'highest' if highest else 'lowest'}"
        cut = nodes.Cut(keep, highest, values.whole(amount, f"the number of dice in {verb}"))
        return self._new(verbs.cut(self._rule, cut, verb))

    def total(self) -> "Distribution":
        """The roll as one number, so that a pool keeps or drops it whole, extra dice and all."""
        return self._new(nodes.Total(self._rule))

    def given(
        self, *, at_least: Any = None, at_most: Any = None, on: Faces | None = None
    ) -> "Distribution":
        """The roll on condition that its outcome matches.

        >>> d(6).explode().given(at_least=7).mean()
        51/5
        """
        return self._new(nodes.Given(self._rule, verbs.match(at_least, at_most, on, "given")))

    def then(self, follow: Callable[[int], Any]) -> "Distribution":
        """Roll this finite roll, and then the roll or integer that `follow` gives for its outcome.

        >>> d(20).then(lambda roll: d(8) if roll >= 11 else 0).mean()
        9/4
        """
        if not callable(follow):
            raise RuleError("then takes a function from an outcome to a roll or an integer")
        table = tuple(
            (v, rule_of(follow(v), f"what follows {v}")) for v in sorted(outcomes(self._rule))
        )
        return self._new(nodes.Then(self._rule, table))

    def roll_again(
        self,
        *,
        at_least: Any = None,
        at_most: Any = None,
        on: Faces | None = None,
        when: Callable[[tuple[int, ...]], bool] | None = None,
    ) -> "Distribution":
        """Roll all of it again and add, for as long as the total matches.

        On a pool, `when` can test its sorted dice instead. Doubles add and roll over:

        >>> (2 @ d(6)).roll_again(when=lambda dice: dice[0] == dice[1]).mean()
        42/5
        """
        if when is None:
            return self._new(
                nodes.Again(self._rule, verbs.match(at_least, at_most, on, "roll_again"))
            )
        if not callable(when) or any(x is not None for x in (at_least, at_most, on)):
            raise RuleError(
                "roll_again takes either a function as when=, or a condition on the total"
            )
        if not isinstance(self._rule, nodes.Repeat | nodes.Group):
            raise RuleError(
                "when= tests the dice of a pool; for a total use on=, at_least= or at_most="
            )
        return self._new(
            nodes.Again(self._rule, frozenset(filter(when, hands(self._rule, outcomes))))
        )

    def tally(self, **faces: Faces) -> "Joint":
        """Several counts from the same dice, by name.

        >>> (6 @ d(6)).tally(hits=[5, 6], ones=[1]).probability(lambda hits, ones: ones > 3)
        203/23328
        """
        from symdice._distribution.joint import Joint

        return Joint(self._rule, faces)

    def subs(
        self, values_by_symbol: Mapping[Any, Any] | None = None, /, **values_by_name: Any
    ) -> "Distribution":
        """The roll with symbols replaced. They are matched by name.

        >>> (n @ d(6)).subs(n=3).mean()
        21/2
        """
        rule = verbs.substituted(self._rule, named_values(values_by_symbol, values_by_name))
        for node in rule.walk():
            validate(node)
        return self._new(rule)

    def __add__(self, other: Any) -> "Distribution":
        return self._new(verbs.added(self._rule, rule_of(other)))

    def __radd__(self, other: Any) -> "Distribution":
        return self._new(verbs.added(rule_of(other), self._rule))

    def __sub__(self, other: Any) -> "Distribution":
        return self._new(verbs.added(self._rule, verbs.negated(rule_of(other))))

    def __rsub__(self, other: Any) -> "Distribution":
        return self._new(verbs.added(rule_of(other), verbs.negated(self._rule)))

    def __neg__(self) -> "Distribution":
        return self._new(verbs.negated(self._rule))

    def __pos__(self) -> "Distribution":
        return self._new(self._rule)

    def __abs__(self) -> "Distribution":
        return self._new(nodes.Absolute(self._rule))

    def __mul__(self, other: Any) -> "Distribution":
        return self._new(nodes.Arithmetic("*", self._rule, rule_of(other)))

    def __rmul__(self, other: Any) -> "Distribution":
        return self._new(nodes.Arithmetic("*", rule_of(other), self._rule))

    def __floordiv__(self, other: Any) -> "Distribution":
        return self._new(nodes.Arithmetic("//", self._rule, rule_of(other)))

    def __rfloordiv__(self, other: Any) -> "Distribution":
        return self._new(nodes.Arithmetic("//", rule_of(other), self._rule))

    def __mod__(self, other: Any) -> "Distribution":
        return self._new(nodes.Arithmetic("%", self._rule, rule_of(other)))

    def __rmod__(self, other: Any) -> "Distribution":
        return self._new(nodes.Arithmetic("%", rule_of(other), self._rule))

    def __truediv__(self, other: Any) -> NoReturn:
        raise RuleError(
            "outcomes are integers: write X // 2 to round down, or -(-X // 2) to round up"
        )

    __rtruediv__ = __truediv__

    def __matmul__(self, member: Any) -> "Distribution":
        return self._new(nodes.Repeat(self._rule, rule_of(member)))

    def __rmatmul__(self, count: Any) -> "Distribution":
        size = (
            rule_of(count)
            if isinstance(count, Building)
            else Const(values.whole(count, "the number of dice"))
        )
        return self._new(nodes.Repeat(size, self._rule))

    def _compared(self, op: str, other: Any) -> "Distribution":
        return self._new(nodes.Compare(op, self._rule, rule_of(other)))

    def __lt__(self, other: Any) -> "Distribution":
        return self._compared("<", other)

    def __le__(self, other: Any) -> "Distribution":
        return self._compared("<=", other)

    def __gt__(self, other: Any) -> "Distribution":
        return self._compared(">", other)

    def __ge__(self, other: Any) -> "Distribution":
        return self._compared(">=", other)

    def eq(self, other: Any) -> "Distribution":
        """1 if the two outcomes are equal, else 0. (`==` compares descriptions.)"""
        return self._compared("==", other)

    def ne(self, other: Any) -> "Distribution":
        """1 if the two outcomes differ, else 0."""
        return self._compared("!=", other)

    def __bool__(self) -> NoReturn:
        raise RuleError(
            "a roll is neither true nor false: write P(X > Y) for a chance, "
            "and maximum(X, Y) or minimum(X, Y) in place of max and min"
        )


def named_values(by_symbol: Mapping[Any, Any] | None, by_name: Mapping[str, Any]) -> dict[str, Any]:
    if by_symbol is not None and not isinstance(by_symbol, Mapping):
        raise RuleError(
            "give values by name, as in subs(n=12), or as a mapping, as in subs({n: 12})"
        )
    pairs = [*(by_symbol or {}).items(), *by_name.items()]
    return {str(name): values.number(value, f"the value of {name}") for name, value in pairs}
