"""`Distribution` with the verbs that build one roll from another, `Pool`, and `Joint`.

Each method reads its arguments and hands the work on. The questions that a roll answers are
inherited from `Queryable`. `Distribution` and `Joint` each return the other, so they share this
module.
"""

import sys
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import wraps
from numbers import Real
from typing import Any, Literal, NoReturn, TypeVar, cast

from sympy import Basic, Expr, Symbol

from symdice._algebra.expressions.hooks import with_hooks
from symdice._api.callbacks import branches, drafts, faces
from symdice._api.callbacks.open_rolls import taking_stand_ins
from symdice._api.callbacks.tallies.arguments import (
    Function,
    of_all_counts,
    read_condition,
)
from symdice._api.callbacks.tallies.counted_pool import CountedPool, loaded_conditions
from symdice._api.callbacks.tallies.kinds import Kinds, kinds_of
from symdice._api.callbacks.watching import is_comparison_in_callback
from symdice._api.construction.handles import rule_of, rule_or_name, rule_or_outcome
from symdice._api.construction.lint import require_faces_spelt_right
from symdice._api.construction.validation import substituted, validated
from symdice._api.queries.outcomes import require_outcomes_spelt_right
from symdice._api.queryable import Queryable
from symdice._limits.deadline import request
from symdice._numeric.evaluate import support
from symdice._rules import assumptions, outcomes, values
from symdice._rules.building import arithmetic, common_parts, comparisons, dice_verbs, rank_weights
from symdice._rules.describe import spelling
from symdice._rules.syntax import nodes, pools
from symdice._rules.syntax.count_formulas import CountValues
from symdice._rules.syntax.nodes import Const, Rule
from symdice._serialize.tags import Reduced, loads, reduced
from symdice.errors import RuleError

Faces = int | str | Iterable[Any]
Verb = TypeVar("Verb", bound=Callable[..., "Distribution"])


def roll_of(rule: Rule) -> "Distribution":
    """The public object for a rule. `rule_of` is the inverse."""
    if rule.symbols:
        from symdice._symbolic.domain import conditions

        conditions.require_one_meaning(rule)
    return _holding(common_parts.shared(rule))


@loads("roll")
def _holding(rule: Rule) -> "Distribution":
    roll = object.__new__(Distribution)
    object.__setattr__(roll, "_rule", rule)
    return roll


def drafted(draft: drafts.Draft | Rule) -> "Distribution":
    """The public object for a draft, or for the rule that had to be built in its place."""
    if not isinstance(draft, tuple):
        return roll_of(draft)
    _set_draft(roll := object.__new__(_Drafted), draft)
    return roll


def _new(rule: Rule) -> "Distribution":
    """The roll of a rule whose outermost part has not yet been validated."""
    return roll_of(validated(rule))


def _times(value: Any, what: str) -> int | None:
    return None if value is None else values.integer(value, what, 0)


def _cap(up_to: Any, has_other: bool, other: str) -> int:
    if has_other:
        raise RuleError(f"up_to= is a cap for the whole pool, and excludes {other}=")
    return values.integer(up_to, "`up_to`", 0)


def _on_dice(verb: Verb) -> Verb:
    """Let a verb that looks at the dice see them through the roll's assumptions, which stay."""

    @wraps(verb)
    def seeing_through(roll: "Distribution", *args: Any, **kwargs: Any) -> "Distribution":
        rule, stated = assumptions.split_assumptions(roll._rule)
        result = verb(roll_of(rule) if stated else roll, *args, **kwargs)
        return roll_of(assumptions.assumed(result._rule, stated)) if stated else result

    return cast(Verb, seeing_through)


def _pool(count: Rule, member: Rule) -> "Distribution":
    (member,), stated = assumptions.hoisted([member])
    return roll_of(assumptions.assumed(validated(nodes.Repeat(count, member)), stated))


@taking_stand_ins(roll_of)
@drafts.drafting_verbs(drafted)
class Distribution(Queryable):
    """An immutable roll. Its outcome is an integer, a name or a tuple. Start from `d` or `parse`.

    Answers are SymPy rationals where nothing is symbolic, and SymPy expressions otherwise.
    """

    __slots__ = ()
    _rule: Rule
    __array_ufunc__ = None  # so that a NumPy integer on the left defers to us

    def __init__(self) -> None:
        raise RuleError("build a roll with d(6), 3 @ d(6) or parse('3d6')")

    @property
    def free_symbols(self) -> frozenset[Symbol]:
        """The symbols that the roll depends on.

        >>> (n @ d(6)).free_symbols
        frozenset({n})
        """
        return self._rule.symbols

    @property
    @request
    def domain(self) -> Basic:
        """The condition under which the roll is valid and its `assuming` holds.

        It leaves out what the symbols' own assumptions say.

        >>> ((n - 1) @ d(k).explode()).assuming(n <= 9).domain
        (k >= 2) & (n <= 9) & (n - 1 >= 0)
        """
        from symdice._symbolic.domain import conditions

        return conditions.as_condition(self._rule)

    @request
    @_on_dice
    def reroll(
        self, on: Faces, times: int | None = 1, *, up_to: int | None = None
    ) -> "Distribution":
        """Replace a roll that shows a face in `on`, at most so many `times`.

        With `times=None` it goes on until none shows. With `up_to`, at most that many of a pool's
        matching dice are rerolled, once, lowest first. After a keep, only the kept dice are.

        >>> d(6).reroll(on=[1, 2]).mean()
        25/6
        >>> (2 @ d(20)).reroll(on=1, up_to=1).keep_highest(1).mean()
        11307/800
        """
        stage = nodes.Reroll(self._faces(on), _times(times, "`times`"))
        if up_to is None:
            return _new(dice_verbs.with_stage(self._rule, "reroll", stage))
        cap = _cap(up_to, stage.times != 1, "times")
        return _new(dice_verbs.with_pool_stage(self._rule, "reroll", stage, cap))

    def _faces(self, on: Faces) -> frozenset[Any]:
        faces = frozenset(outcomes.outcome_list(on, pools.named_face(self._rule)))
        require_faces_spelt_right(self._rule, faces)
        return faces

    @request
    @_on_dice
    def clamp(self, *, low: int | None = None, high: int | None = None) -> "Distribution":
        """Read each face below `low` as `low`, and each above `high` as `high`.

        >>> d(6).clamp(low=3).mean()
        4
        """
        if low is None and high is None:
            raise RuleError("clamp takes low=, high= or both")
        ends = (None if end is None else values.integer(end, "a bound") for end in (low, high))
        return _new(dice_verbs.with_stage(self._rule, "clamp", nodes.Clamp(*ends)))

    def explode(
        self, on: Faces | None = None, depth: int | None = None, *, up_to: int | None = None
    ) -> "Distribution":
        """A face in `on` (default: the top one) brings another die.

        `depth` caps the extra dice of each die, and `up_to` those of the whole pool. After a keep,
        only the kept dice explode.

        >>> d(6).explode().mean()
        21/5
        >>> (2 @ d(8)).explode(up_to=3).mean()
        84213/8192
        """
        return self._exploding("explode", on, depth, up_to)

    def compound(self, on: Faces | None = None, depth: int | None = None) -> "Distribution":
        """As `explode`, but the extra rolls add into the same die.

        A face in `on` (default: the top one) brings an extra roll, and `depth` caps those of each
        die.

        >>> (2 @ d(6)).compound().keep_highest(1).at_least(7)
        11/36
        """
        return self._exploding("compound", on, depth)

    def penetrate(self, on: Faces | None = None, depth: int | None = None) -> "Distribution":
        """As `compound`, with 1 taken off each extra roll.

        A face in `on` (default: the top one) brings an extra roll, and `depth` caps those of each
        die. The face is tested before the 1 is taken off.

        >>> d(6).penetrate().mean()
        4
        """
        return self._exploding("penetrate", on, depth)

    @request
    @_on_dice
    def _exploding(
        self,
        kind: Literal["explode", "compound", "penetrate"],
        on: Faces | None,
        depth: int | None,
        up_to: int | None = None,
    ) -> "Distribution":
        stage = nodes.Explosion(
            kind, None if on is None else self._faces(on), _times(depth, "`depth`")
        )
        if up_to is None:
            return _new(dice_verbs.with_stage(self._rule, kind, stage))
        return _new(
            dice_verbs.with_pool_stage(
                self._rule, kind, stage, _cap(up_to, depth is not None, "depth")
            )
        )

    @request
    @_on_dice
    def count(
        self, *, at_least: Any = None, at_most: Any = None, on: Faces | None = None
    ) -> "Distribution":
        """How many dice match, extra dice included.

        List the faces that match as `on`, or bound them with `at_least`, `at_most` or both.

        >>> (3 @ d(6)).explode().count(at_least=5).pmf(2)
        35/162
        """
        wanted = comparisons.match(at_least, at_most, on, "count", pools.named_face(self._rule))
        return roll_of(faces.counted(self._rule, wanted))

    @request
    @_on_dice
    def score(self, worth: Mapping[Any, int] | Callable[..., int]) -> "Distribution":
        """Each die counts as what the mapping or function `worth` gives for its face.

        A face that is not in a mapping is worth 0.

        >>> d(10).score({7: 1, 8: 1, 9: 1, 10: 2}).mean()
        1/2
        """
        return roll_of(faces.scored(self._rule, worth))

    def keep_highest(self, amount: Any = 1) -> "Distribution":
        """The highest `amount` dice of a pool; all of them if it holds fewer.

        >>> (2 @ d(20)).keep_highest(1).mean()
        553/40
        """
        return self._cut(True, True, amount)

    def keep_lowest(self, amount: Any = 1) -> "Distribution":
        """The lowest `amount` dice of a pool; all of them if it holds fewer.

        >>> (2 @ d(20)).keep_lowest(1).at_least(11)
        1/4
        """
        return self._cut(True, False, amount)

    def drop_highest(self, amount: Any = 1) -> "Distribution":
        """A pool without its highest `amount` dice.

        >>> (3 @ d(6)).drop_highest(1).mean()
        133/24
        """
        return self._cut(False, True, amount)

    def drop_lowest(self, amount: Any = 1) -> "Distribution":
        """A pool without its lowest `amount` dice.

        >>> (4 @ d(6)).drop_lowest(1).pmf(18)
        7/432
        """
        return self._cut(False, False, amount)

    @_on_dice
    def _cut(self, keep: bool, highest: bool, amount: Any) -> "Distribution":
        verb = f"{'keep' if keep else 'drop'}_{'highest' if highest else 'lowest'}"
        cut = nodes.Cut(keep, highest, values.whole(amount, f"the number of dice in {verb}"))
        return _new(dice_verbs.with_cut(self._rule, cut, verb))

    @request
    @_on_dice
    def by_rank(self, weights: Iterable[Any]) -> "Distribution":
        """The sum of a pool's dice in rising order, each times its entry in `weights`.

        There is one integer for each die, but one `...` stands for as many zeros as are needed.
        The weights before it count from the lowest die, and those after it from the highest. So
        with too few dice, a die may get a weight from each end, and a weight with no die is unused.

        >>> (3 @ d(6)).by_rank([-1, ..., 1]).mean()  # the highest less the lowest
        35/12
        >>> (5 @ d(6)).by_rank([0, 1, 2, 0, 3]).at_least(25)
        4837/7776
        """
        return _new(rank_weights.by_rank(self._rule, weights, support))

    def total(self) -> "Distribution":
        """The roll as one number, so that a pool keeps or drops it whole, extra dice and all.

        >>> (2 @ (2 @ d(6)).total()).keep_highest(1).pmf(12)  # the better of two rolls of 2d6
        71/1296
        """
        return _new(nodes.Total(self._rule))

    @_on_dice
    def dice(self) -> "Distribution":
        """What the members of a pool show, as a tuple in rising order.

        >>> (2 @ d(2)).dice().chances()
        {(1, 1): 1/4, (1, 2): 1/2, (2, 2): 1/4}
        """
        dice_verbs.require_pool(self._rule, "dice")
        return _new(nodes.SortedDice(self._rule))

    def largest_set(self) -> "Distribution":
        """The most members of a pool that show the same face.

        >>> (5 @ d(10)).largest_set().at_least(2)
        436/625
        """
        return self._matched(nodes.Pattern("largest_set"))

    def longest_run(self) -> "Distribution":
        """The most consecutive faces that all show in a pool.

        >>> (5 @ d(6)).longest_run().pmf(5)
        5/162
        """
        return self._matched(nodes.Pattern("longest_run"))

    def distinct(self) -> "Distribution":
        """How many different faces a pool shows.

        >>> (3 @ d(6)).distinct().mean()
        91/36
        """
        return self._matched(nodes.Pattern("distinct"))

    def sets(self, size: int = 2) -> "Distribution":
        """How many faces show at least `size` times in a pool.

        >>> (6 @ d(6)).sets().pmf(3)
        25/648
        """
        return self._matched(nodes.Pattern("sets", values.integer(size, "the size of a set", 1)))

    @_on_dice
    def _matched(self, pattern: nodes.Pattern) -> "Distribution":
        dice_verbs.require_pool(self._rule, pattern.verb)
        return _new(nodes.PatternCount(self._rule, pattern))

    @request
    def given(
        self,
        *,
        at_least: Any = None,
        at_most: Any = None,
        on: Faces | None = None,
        when: Callable[..., Any] | None = None,
    ) -> "Distribution":
        """The roll on condition that its outcome matches, or passes the test `when`.

        List the outcomes that match as `on`, or bound them with `at_least`, `at_most` or both.

        >>> d(6).explode().given(at_least=7).mean()
        51/5
        >>> (2 @ d(6)).dice().given(when=lambda low, high: low < high).then(max).mean()
        14/3
        """
        if when is None:
            wanted = comparisons.match(
                at_least, at_most, on, "given", dice_verbs.possible_name(self._rule)
            )
            require_outcomes_spelt_right(self._rule, wanted.on or ())
            named = self._rule.non_integer is not None
            return _new(
                nodes.Given(self._rule, wanted if named else dice_verbs.without_names(wanted))
            )
        if not callable(when) or any(x is not None for x in (at_least, at_most, on)):
            raise RuleError("given takes either a function as when=, or on=, at_least= or at_most=")
        return roll_of(branches.given(self._rule, when))

    @request
    def then(self, follow: Callable[..., Any]) -> "Distribution":
        """Roll this, and then the roll or outcome that `follow` gives for its outcome.

        A tuple is spread over a function with two or more required parameters. If the roll has no
        bound, the function has to become linear or constant in each residue class.

        >>> d(6).explode().then(lambda roll: roll // 4).mean()
        24/35
        >>> d(20).then(lambda roll: d(8) if roll >= 11 else 0).mean()
        9/4
        >>> d(6).then(lambda roll: "hit" if roll >= 5 else "miss").chances()
        {'miss': 2/3, 'hit': 1/3}
        """
        return roll_of(branches.then(self._rule, follow))

    @request
    @_on_dice
    def roll_again(
        self,
        *,
        at_least: Any = None,
        at_most: Any = None,
        on: Faces | None = None,
        when: Callable[..., bool] | None = None,
    ) -> "Distribution":
        """Roll all of it again and add, for as long as the total matches.

        List the totals that match as `on`, or bound them with `at_least`, `at_most` or both.
        On a pool, `when` can test its sorted dice instead. Doubles add and roll over:

        >>> (2 @ d(6)).roll_again(when=lambda dice: dice[0] == dice[1]).mean()
        42/5
        """
        if when is None:
            return _new(
                nodes.RollAgain(self._rule, comparisons.match(at_least, at_most, on, "roll_again"))
            )
        if not callable(when) or any(x is not None for x in (at_least, at_most, on)):
            raise RuleError(
                "roll_again takes either a function as when=, or a condition on the total"
            )
        return _new(branches.again_on_hands(self._rule, when))

    @request
    def rolls_to(self, total: Any) -> "Distribution":
        """How many rolls of this it takes for their sum to reach `total` or more.

        The roll may have no upper bound, but no outcome below 0. `total` is a number, an
        expression, or a finite roll that is rolled once.

        >>> d(6).rolls_to(7).mean()
        117649/46656
        >>> d(6).explode().count(at_least=5).rolls_to(2).mean()
        11/2
        """
        if isinstance(total, Distribution):
            return total.then(lambda value: self.rolls_to(value))
        wanted = values.bound(total, "the total in rolls_to")
        return _new(nodes.RollsTo(self._rule, values.rounded(wanted, up=True)))

    @request
    def tally(self, **faces: Faces | Mapping[Any, int] | Callable[..., int]) -> "Joint":
        """Several counts from the same dice, by name.

        Each keyword in `faces` names a count, which is given as the faces that add 1 to it, or as a
        mapping or a function that says what each face adds, as in `score`.

        >>> (6 @ d(6)).tally(hits=[5, 6], ones=[1]).probability(lambda hits, ones: ones > 3)
        203/23328
        >>> (2 @ d(6)).tally(net={1: -1, 6: 2}, odd=lambda face: face % 2).probability(net=1, odd=1)
        1/18
        """
        return Joint(self._rule, faces)

    @request
    def subs(
        self, values_by_symbol: Mapping[Any, Any] | None = None, /, **values_by_name: Any
    ) -> "Distribution":
        """The roll with symbols replaced. They are matched by name.

        The values come in the mapping `values_by_symbol`, or as the keywords `values_by_name`.

        >>> (n @ d(6)).subs(n=3).mean()
        21/2
        """
        return roll_of(substituted(self._rule, values.by_name(values_by_symbol, values_by_name)))

    @request
    def assuming(self, *conditions: Any) -> "Distribution":
        """The same roll where its symbols meet these `conditions`, which may name the outcome too.

        Formulas drop the cases that are ruled out, and `subs` refuses values there.

        >>> (n @ d(6).count(at_least=k)).assuming(k >= 1, k <= 6).mean()
        n*(7 - k)/6
        """
        symbols = self._rule.symbols
        stated = (
            c
            for given in conditions
            for c in assumptions.read_conditions(given, "assuming", symbols)
        )
        return roll_of(assumptions.assumed(self._rule, list(stated)))

    def __add__(self, other: Any) -> "Distribution":
        return _new(arithmetic.added(self._rule, rule_of(other)))

    def __radd__(self, other: Any) -> "Distribution":
        return _new(arithmetic.added(rule_of(other), self._rule))

    def __sub__(self, other: Any) -> "Distribution":
        return _new(arithmetic.added(self._rule, arithmetic.negated(rule_of(other))))

    def __rsub__(self, other: Any) -> "Distribution":
        return _new(arithmetic.added(rule_of(other), arithmetic.negated(self._rule)))

    def __neg__(self) -> "Distribution":
        return _new(arithmetic.negated(self._rule))

    def __pos__(self) -> "Distribution":
        return _new(self._rule)

    def __abs__(self) -> "Distribution":
        return _new(nodes.Absolute(self._rule))

    def __mul__(self, other: Any) -> "Distribution":
        return _new(nodes.Arithmetic("*", self._rule, rule_of(other)))

    def __rmul__(self, other: Any) -> "Distribution":
        return _new(nodes.Arithmetic("*", rule_of(other), self._rule))

    def __floordiv__(self, other: Any) -> "Distribution":
        return _new(nodes.Arithmetic("//", self._rule, rule_of(other)))

    def __rfloordiv__(self, other: Any) -> "Distribution":
        return _new(nodes.Arithmetic("//", rule_of(other), self._rule))

    def __mod__(self, other: Any) -> "Distribution":
        return _new(nodes.Arithmetic("%", self._rule, rule_of(other)))

    def __rmod__(self, other: Any) -> "Distribution":
        return _new(nodes.Arithmetic("%", rule_of(other), self._rule))

    def __truediv__(self, other: Any) -> NoReturn:
        raise RuleError(
            "outcomes are integers: write X // 2 to round down, or -(-X // 2) to round up"
        )

    __rtruediv__ = __truediv__

    def __pow__(self, other: Any) -> NoReturn:
        raise RuleError(
            "a roll has no power; write X.then(lambda x: x**2), or X.moment(2) for its mean"
        )

    __rpow__ = __pow__

    def __and__(self, other: Any) -> NoReturn:
        raise RuleError(
            "&, | and ^ would roll each side afresh, even the same X. To test X twice, write "
            "P(X.then(lambda x: 10 <= x <= 15)), or for several rolls P(together(X, Y).then(lambda "
            "x, y: x > y and y > 1)); for independent events, write minimum(A, B) for both and "
            "maximum(A, B) for either"
        )

    __rand__ = __or__ = __ror__ = __xor__ = __rxor__ = __and__

    def __invert__(self) -> NoReturn:
        raise RuleError(
            "~ does not apply to a roll; for the opposite of an event A, write 1 - A. To test one "
            "roll twice, use X.then(...), or together(X, Y).then(...) for several"
        )

    def __matmul__(self, member: Any) -> "Distribution":
        return _pool(self._rule, rule_of(member))

    def __rmatmul__(self, count: Any) -> "Distribution":
        size = (
            rule_of(count)
            if isinstance(count, Distribution)
            else common_parts.constant(values.whole(count, "the number of dice"))
        )
        return _pool(size, self._rule)

    def _compared(self, op: str, other: Any) -> "Distribution":
        if type(other) not in (int, Distribution) and isinstance(other, Expr | Real | Decimal):
            bound: Rule = Const(values.bound(other, "a bound"))
        elif self._rule.non_integer is not None:
            bound = rule_or_outcome(other, "a roll")
            require_outcomes_spelt_right(self._rule, [other])
        else:
            is_numeric = dice_verbs.possible_name(self._rule) is None
            bound = (rule_of if is_numeric else rule_or_name)(other, "a roll")
        return _new(comparisons.with_whole_bounds(nodes.Compare(op, self._rule, bound)))

    def __lt__(self, other: Any) -> "Distribution":
        return self._compared("<", other)

    def __le__(self, other: Any) -> "Distribution":
        return self._compared("<=", other)

    def __gt__(self, other: Any) -> "Distribution":
        return self._compared(">", other)

    def __ge__(self, other: Any) -> "Distribution":
        return self._compared(">=", other)

    def eq(self, other: Any) -> "Distribution":
        """1 if the outcome equals that of `other`, else 0. (`==` compares descriptions.)

        >>> d(6).eq(d(6)).pmf(1)
        1/6
        """
        return self._compared("==", other)

    def ne(self, other: Any) -> "Distribution":
        """1 if the outcome differs from that of `other`, else 0.

        >>> (2 @ d(6)).ne(7).pmf(1)
        5/6
        """
        return self._compared("!=", other)

    def __bool__(self) -> NoReturn:
        raise RuleError(
            "a roll is neither true nor false: write P(X > Y) for a chance, "
            "and maximum(X, Y) or minimum(X, Y) in place of max and min"
        )

    def __str__(self) -> str:
        return spelling.name(self._rule)

    def __repr__(self) -> str:
        return f"<Distribution: {self}>"

    def __eq__(self, other: object) -> bool:
        if is_comparison_in_callback(sys._getframe(1), isinstance(other, Distribution)):
            raise RuleError(
                "`==` and `!=` compare descriptions, so in this function they would not roll "
                "anything; for outcomes write X.eq(f) or X.ne(f)"
            )
        return isinstance(other, Distribution) and self._rule == other._rule

    def __hash__(self) -> int:
        return hash(self._rule)

    def __reduce__(self) -> Reduced:
        return reduced("roll", self._rule)


class _Drafted(drafts.DraftHandle, Distribution):
    __slots__ = ("draft",)


_set_draft = vars(_Drafted)["draft"].__set__


class Pool(Distribution):
    """A pool of unlike dice, whose `members` are rolls or constants.

    >>> Pool([d(8), d(6), d(6)]).keep_highest(2).mean()
    2689/288
    """

    __slots__ = ()

    @request
    def __init__(self, members: Iterable[Any]) -> None:
        rules, stated = assumptions.hoisted(
            rule_or_name(m, "a member of a pool")
            for m in values.as_list(members, "a pool's members")
        )
        pool = roll_of(assumptions.assumed(nodes.Group(rules), stated))
        object.__setattr__(self, "_rule", pool._rule)


class Joint:
    """The counts that `pool.tally(...)` names, taken together.

    Conditions and scores are functions of the counts, by name. Where explosions or a symbol leave
    a count without a bound, a function may add, subtract, compare, and multiply by integers. A
    score there may also be any polynomial, and then has moments. With no symbols, // and % work
    too, if every explosion adds the same counts.

    >>> roll = (6 @ d(6)).tally(hits=[5, 6], ones=[1])
    >>> roll.probability(lambda ones: ones > 3, hits=0)
    77/23328
    >>> roll.given(ones=0).marginal("hits").mean()
    12/5
    >>> roll.score(lambda hits, ones: hits - ones).mean()
    1
    """

    def __init__(self, pool: Rule, faces: Mapping[str, Any]) -> None:
        pool, assumed = assumptions.split_assumptions(pool)
        self._counts = CountedPool(pool, kinds_of(pool, faces), (), assumed)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the counts, in the order given.

        >>> (6 @ d(6)).tally(hits=[5, 6], ones=[1]).names
        ('hits', 'ones')
        """
        return self._counts.names

    @request
    def marginal(self, name: str) -> Distribution:
        """The count with this `name`, as a roll on its own.

        >>> (6 @ d(6)).tally(hits=[5, 6], ones=[1]).marginal("hits").mean()
        2
        """
        return roll_of(self._counts.marginal(name))

    @request
    def probability(self, condition: Function | None = None, /, **counts: Any) -> Expr:
        """The chance that `condition`, a function of the counts, holds.

        Each keyword in `counts` also asks that count to have a value, or one of those listed.
        A single value may hold symbols.

        >>> roll = (3 @ d(6)).tally(hits=[5, 6], ones=[1])
        >>> roll.probability(lambda ones: ones >= 2, hits=0)
        5/108
        >>> (n @ d(3)).tally(a=1, b=2).probability(a=k, b=0)
        binomial(n, k)/3**n
        """
        test, wanted = read_condition(condition, counts, self.names)
        if test is not None and not wanted:
            chance = self._counts.direct_chance(test)
            return roll_of(self._counts.scored(test)).pmf(1) if chance is None else chance
        from symdice._api.queries import joint as joint_queries

        if test is None and len(wanted) == 1:
            return self.marginal(self.names[wanted[0][0]]).pmf(wanted[0][1])
        return with_hooks(joint_queries.probability(self._counts, test, wanted))

    @request
    def given(self, condition: Function | None = None, /, **counts: Any) -> "Joint":
        """The counts, on a `condition` and values for `counts` written as for `probability`.

        >>> (5 @ d(6)).tally(hits=[5, 6], ones=[1]).given(ones=0).marginal("hits").mean()
        2
        >>> (n @ d(6)).tally(a=1, b=2).given(b=k).marginal("a").domain
        k <= n
        """
        return _joint_of(self._counts.given(*read_condition(condition, counts, self.names)))

    @request
    def covariance(self, first: str, second: str) -> Expr:
        """The covariance of the counts with the names `first` and `second`.

        >>> (n @ d(6)).tally(hits=[5, 6], ones=[1]).covariance("hits", "ones")
        -n/18
        """
        from symdice._api.queries import joint as joint_queries

        return with_hooks(joint_queries.covariance(self._counts, first, second))

    @request
    def correlation(self, first: str, second: str) -> Expr:
        """The correlation of the counts with the names `first` and `second`.

        It is refused if one of them cannot vary, and a formula holds wherever both can.

        >>> (n @ d(6)).tally(ones=1, sixes=6).correlation("ones", "sixes")
        -1/5
        """
        from symdice._api.queries import joint as joint_queries

        return with_hooks(joint_queries.correlation(self._counts, first, second))

    @request
    def score(self, function: Function) -> Distribution:
        """The roll whose outcome is this `function` of the counts.

        It may give names or tuples, if only finitely many can come up.

        >>> (2 @ d(2)).tally(ones=1, twos=2).score(lambda ones, twos: (ones, twos)).chances()
        {(0, 2): 1/4, (1, 1): 1/2, (2, 0): 1/4}
        """
        return roll_of(self._counts.scored(of_all_counts(function, self.names)))

    @request
    def pgf(self, *variables: Symbol) -> Expr:
        """The generating function of counts that have no condition.

        `variables` are one symbol for each count, in order. By default they are named as the
        counts are.

        >>> (n @ d(10).explode(on=[9, 10])).tally(s=[8, 9, 10], t=[10]).pgf()
        ((s + 7)/(-s*t - s + 10))**n
        """
        return with_hooks(self._counts.pgf(variables))

    @request
    def subs(
        self, values_by_symbol: Mapping[Any, Any] | None = None, /, **values_by_name: Any
    ) -> "Joint":
        """The counts with symbols replaced. They are matched by name.

        The values come in the mapping `values_by_symbol`, or as the keywords `values_by_name`.

        >>> (n @ d(6)).tally(hits=[5, 6], ones=[1]).subs(n=3).probability(hits=0, ones=0)
        1/8
        """
        return _joint_of(self._counts.substituted(values.by_name(values_by_symbol, values_by_name)))

    def __repr__(self) -> str:
        return f"<Joint: {', '.join(self.names)} in {spelling.name(self._counts.pool)}>"

    # A copy must not go through `__reduce__`, which refuses a condition that is still a lambda.
    def __copy__(self) -> "Joint":
        return _joint_of(self._counts)

    def __deepcopy__(self, _: object) -> "Joint":
        return _joint_of(self._counts)

    @request
    def __reduce__(self) -> Reduced:
        counts = self._counts
        conditions = counts.stored_conditions()
        fixed = [counts.fixed] if counts.fixed else []
        return reduced("joint", counts.pool, counts.kinds, conditions, counts.assumed, *fixed)


def _joint_of(counts: CountedPool) -> Joint:
    joint = object.__new__(Joint)
    joint._counts = counts
    return joint


@loads("joint")
def _load_joint(
    pool: Rule,
    kinds: Kinds,
    conditions: Iterable[Any],
    assumed: assumptions.Conditions,
    fixed: CountValues = (),
) -> Joint:
    tests = loaded_conditions(conditions, [*kinds])
    return _joint_of(CountedPool(pool, kinds, tests, assumed, fixed))


def tallied(joint: Joint) -> tuple[Rule, Kinds, bool]:
    """The pool, what each count looks for, and whether there are conditions on the counts."""
    return joint._counts.pool, joint._counts.kinds, joint._counts.is_conditional
