"""Lowering, as in a compiler: from a rule as written to the constructs that say what it means."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from itertools import groupby
from typing import Any, assert_never, cast, get_args

from sympy import Max, Min, S

from symdice._limits.sizes import require
from symdice._rules.building import face_tables
from symdice._rules.core import constructs as core
from symdice._rules.core.cases import lower_cases, lower_test
from symdice._rules.core.coarsening import coarsened
from symdice._rules.core.constructs import Core, clamped, mapped, scored
from symdice._rules.core.functions import (
    IDENTITY,
    NEGATION,
    ONE_LESS,
    ZERO,
    Affine,
    HandTotal,
    Indicators,
    Listing,
    Magnitude,
    Summed,
)
from symdice._rules.core.ranks import weighted
from symdice._rules.dag import held_children, walk
from symdice._rules.syntax import modifiers, nodes, pools
from symdice._rules.syntax.cells import CellTest
from symdice._rules.syntax.count_formulas import CountFormula
from symdice._rules.syntax.nodes import Const, Die, Group, Match, Repeat, Rule
from symdice._rules.syntax.recorded import Counts
from symdice._rules.visitors import memoized_visitor

_RULES = frozenset(get_args(Rule))
_TOTAL = Summed(IDENTITY)


def lower(rule: Rule) -> Core:
    """The rule's meaning. Equal parts become one, so that each is worked out once.

    >>> type(lower(Die(nodes.Sides(6), nodes.Reroll(frozenset([1]), 1)))).__name__
    'Loop'
    """
    if "core" not in rule.memo:
        distinct: dict[Core, Core] = {}
        for part in walk(rule, lambda node: "core" in node.memo, held_children):
            if type(part) in _RULES:
                meaning = _meaning(cast(Rule, part))
                part.memo["core"] = distinct.setdefault(meaning, meaning)
                require("parts", len(distinct), "a rule with this many parts")
    return rule.memo["core"]


def _meaning(rule: Rule) -> Core:
    match rule:
        case Const(value):
            return core.Constant(value)
        case Die(worth=worth):
            return scored(worth, _die(rule), rule.separate) if worth else _die(rule)
        case Repeat(count, member):
            return core.Repeat(lower(count), lower(member))
        case Group(terms) | nodes.Add(terms):
            return core.Sum(tuple(map(lower, terms)))
        case nodes.Keep(pool, cuts, worth):
            return core.Pool((_lower_verbs(pool, cuts),), Summed(worth) if worth else _TOTAL)
        case nodes.Deal() | nodes.PoolStage():
            return core.Pool((lower_throw(rule),), _TOTAL)
        case nodes.ModifierPipeline(pool, steps):
            return _lower_modifiers(pool, steps)
        case nodes.Hands():
            return core.Pool((rule,), Listing())
        case nodes.SortedDice(pool):
            return lower_hand(pool)
        case nodes.PatternCount(pool, pattern):
            return core.Pool((lower_throw(pool),), pattern)
        case nodes.ByRank(pool, weights):
            return weighted(_lower_verbs(pool, ()), weights)
        case nodes.Fold(pools, table):
            return core.Pool(tuple(map(lower_throw, pools)), table)
        case nodes.Together(parts):
            return core.Combine("tuple", tuple(map(lower, parts)))
        case nodes.Total(inner) | nodes.Assumed(inner):
            return lower(inner)
        case nodes.Negate(inner):
            return core.Map(NEGATION, lower(inner))
        case nodes.Absolute(inner):
            return core.Map(Magnitude(), lower(inner))
        case nodes.Arithmetic(op, left, right) | nodes.Compare(op, left, right):
            # A product with a plain number is an `Affine` map, whichever side the number is on.
            for factor, other in ((left, right), (right, left)) if op == "*" else ():
                if isinstance(factor, Const) and not factor.symbols:
                    return mapped(Affine(factor.value), lower(other))
            return core.Combine(op, (lower(left), lower(right)))
        case nodes.Extreme(highest, operands):
            return core.Combine("max" if highest else "min", tuple(map(lower, operands)))
        case nodes.Mixture(branches):
            pick = core.Draw(face_tables.weights(enumerate(weight for _, weight in branches)))
            return core.Bind(pick, tuple(enumerate(lower(branch) for branch, _ in branches)))
        case nodes.Given(inner, wanted):
            if isinstance(wanted, CellTest) and inner.non_integer is None:
                return lower_test(lower(inner), wanted)
            return core.Condition(lower(inner), wanted)
        case nodes.ByCases():
            return lower_cases(rule, lower)
        case nodes.Then(source, followers):
            follow: Any = followers if followers.relabels else followers.map(lower)
            return core.Bind(coarsened(lower(source), follow), follow)
        case nodes.RollAgain(inner, when):
            if isinstance(when, Match):
                return core.Loop(lower(inner), when, IDENTITY, IDENTITY, None)
            # A user's test is shown the whole hand, and each round adds that hand's total.
            return core.Loop(lower_hand(inner), when, HandTotal(), HandTotal(), None)
        case nodes.Tally(pool, kinds, table):
            function = table.settled() if isinstance(table, CountFormula) else table
            return core.Map(function, lower_counts(pool, kinds))
        case nodes.ProcessRun(process, asked):
            return core.Run(lower_process(process), asked)
        case nodes.SkipFreeRun(chain, asked):
            return core.SkipFreeRun(chain, asked)
        case nodes.RollsTo(inner, total):
            return core.Passage(lower(inner), total)
    assert_never(rule)


@memoized_visitor
def lower_process(process: nodes.Process) -> core.Process:
    return core.Process(tuple(map(lower, process.throws)), process.table, process.passing)


def lower_face(die: Die) -> Core:
    """One face of the die, as it stands after rerolls and clamping."""
    face: Core = core.Draw(die.faces)
    if die.reroll:
        face = core.Loop(face, Match(on=die.reroll.on), ZERO, IDENTITY, die.reroll.times)
    return core.Map(die.clamp, face) if die.clamp else face


def _die(die: Die) -> Core:
    """The sum of a die's throws, before any worth."""
    if die.explosion is None:
        return lower_face(die)
    repeated = ONE_LESS if die.explosion.kind == "penetrate" else IDENTITY
    return core.Loop(lower_face(die), _exploding(die), repeated, IDENTITY, die.explosion.depth)


def _exploding(die: Die) -> Match:
    """The faces that bring another roll."""
    assert die.explosion is not None
    if die.explosion.on is not None or not (
        isinstance(die.faces, nodes.Sides) and die.faces.symbols
    ):
        return Match(on=die.exploding)
    top = S(die.faces.count)  # a list of faces cannot hold a symbol, but a range can
    if die.clamp:
        top = top if die.clamp.low is None else Max(top, die.clamp.low)
        top = top if die.clamp.high is None else Min(top, die.clamp.high)
    return Match(low=int(top) if top.is_Integer else top)


def lower_hand(pool: Rule) -> Core:
    """What the members of a pool show, in rising order."""
    return core.Pool((lower_throw(pool),), Listing())


def lower_throw(pool: Rule) -> core.Throw | nodes.Hands:
    """A pool as its groups of dice or cards, and the steps that its own verbs take."""
    return pool if isinstance(pool, nodes.Hands) else _lower_verbs(pool, ())


def _lower_verbs(pool: Rule, last_cuts: tuple[nodes.Cut, ...]) -> core.Throw:
    """The pool as first thrown, with the steps for its verbs in order, and then `last_cuts`.

    A reroll or an explosion of the pool's can depend on the order of the groups. So with any
    `PoolStage`, like members are joined only where they are neighbours.
    """
    first, later = pools.as_first_thrown(pool), pools.pool_verbs(pool)
    groups: tuple[core.Members | core.Cards, ...]
    if isinstance(first, nodes.Deal):
        groups, dice = (core.Cards(lower(first.count), first.cards),), []
    else:
        runs = _runs(first, in_order=any(isinstance(verb, nodes.PoolStage) for verb in later))
        dice = [member for _, member in runs]
        groups = tuple(core.Members(c, lower(x), pools.is_separate(x)) for c, x in runs)
    steps: list[core.PoolStep] = []
    for verb in later:
        if isinstance(verb, nodes.Keep):
            steps += [*verb.cuts, *([verb.worth] if verb.worth else [])]
        else:
            steps += _steps(verb, cast(list[Die], dice))
    return _with_clamps_first(groups, (*steps, *last_cuts))


def _with_clamps_first(
    groups: tuple[core.Members | core.Cards, ...], steps: tuple[core.PoolStep, ...]
) -> core.Throw:
    """A clamp keeps the dice in order, so among cuts alone it may as well be each die's own.

    That leaves a plain keep, which has formulas. It is not done for cards, or for a member that
    explodes into several dice, where the clamp would apply to their sum.
    """
    clamps = [step for step in steps if isinstance(step, nodes.Clamp)]
    cuts = tuple([step for step in steps if isinstance(step, nodes.Cut)])
    dice = [group for group in groups if isinstance(group, core.Members) and not group.separate]
    if not clamps or len(clamps) + len(cuts) < len(steps) or len(dice) < len(groups):
        return core.Throw(groups, steps)
    return core.Throw(
        tuple(replace(group, member=reduce(clamped, clamps, group.member)) for group in dice), cuts
    )


def _lower_modifiers(pool: Repeat | Group, written: tuple[modifiers.ModifierStep, ...]) -> Core:
    """The total after a dialect's modifiers. If no die affects another, it is a sum of dice."""
    steps = tuple(map(_lower_modifier, written))

    def total(runs: Iterable[tuple[Core, Rule]]) -> core.Pool:
        groups = tuple(core.Members(count, lower(member), False) for count, member in runs)
        return core.Pool((core.Throw(groups, steps),), _TOTAL)

    if isinstance(pool, Repeat) and modifiers.act_on_each_die_alone(written):
        return core.Repeat(lower(pool.count), total([(core.Constant(1), pool.member)]))
    return total(_runs(pool, in_order=False))


def _lower_modifier(step: modifiers.ModifierStep) -> core.PoolStep:
    if isinstance(step, modifiers.FaceBound):
        return nodes.Clamp(None, step.edge) if step.upper else nodes.Clamp(step.edge, None)
    return step


def _runs(pool: Rule, in_order: bool) -> list[tuple[Core, Rule]]:
    """Each member with its number. Like members are joined, or only neighbours if `in_order`."""
    if not isinstance(pool, Group):
        count, member = (pool.count, pool.member) if isinstance(pool, Repeat) else (Const(1), pool)
        return [(lower(count), member)]
    neighbours = [(member, len([*run])) for member, run in groupby(pool.members)]
    return [
        (core.Constant(c), x)
        for x, c in (neighbours if in_order else Counter(pool.members).items())
    ]


def _steps(verb: nodes.PoolStage, dice: list[Die]) -> list[core.PoolStep]:
    """The step for a verb of the pool's, with a part for the die of each group.

    A reroll that may be made 0 times has no step. The step itself makes the first reroll or extra
    roll, so the roll that it brings in has a cap of one less. A penetrating `_die` takes 1 off each
    throw but its first, and here the first is an extra roll too, so 1 more comes off.
    """
    if isinstance(stage := verb.stage, nodes.Clamp):
        return [stage]
    if isinstance(stage, nodes.Reroll):
        if stage.times == 0:
            return []
        on, more = Match(on=stage.on), None if stage.times is None else stage.times - 1
        fresh = (core.Loop(lower_face(die), on, ZERO, IDENTITY, more) for die in dice)
        return [core.Replace(on, tuple(fresh), verb.up_to)]
    # A `Die` refuses to explode on every face with no cap, so it is given the pool's as its own.
    capped = stage if verb.up_to is None else replace(stage, depth=verb.up_to)
    tests = tuple(_exploding(replace(die, explosion=capped)) for die in dice)
    if stage.kind == "explode" or stage.depth == 0:
        return [core.Explode(tests, tuple(map(lower_face, dice)), stage.depth, verb.up_to)]
    rest = replace(stage, depth=stage.depth and stage.depth - 1)
    less = ONE_LESS if stage.kind == "penetrate" else IDENTITY
    extra = (mapped(less, _die(replace(die, explosion=rest))) for die in dice)
    return [core.Extend(tests, tuple(extra), stage.depth is None)]


def linear_score(tally: Core, slopes: Counts) -> Core:
    """The sum of each count times its slope, for a `tally` that `lower_counts` has built.

    That sum is linear, so it is the same construct with each face's tuple replaced by its score.
    """

    def worth(function: Any) -> nodes.Scores:
        return face_tables.linear_worth(function.kinds, slopes)

    match tally:
        case core.Repeat(count, member):
            return core.Repeat(count, linear_score(member, slopes))
        case core.Sum(terms):
            return core.Sum(tuple(linear_score(term, slopes) for term in terms))
        case core.Pool(throws, Summed(function)):
            return core.Pool(throws, Summed(worth(function)))
        case core.Loop():
            return scored(worth(tally.final), tally, True)
    assert isinstance(tally, core.Map)
    return core.Map(worth(tally.function), tally.source)


@memoized_visitor
def lower_counts(pool: Rule, kinds: tuple[nodes.CountedFaces, ...]) -> Core:
    """What the dice add to each count: the pool's sum, with tuples for the dice's worth."""
    if isinstance(pool, Repeat):
        return core.Repeat(lower(pool.count), lower_counts(pool.member, kinds))
    if isinstance(pool, Group):
        return core.Sum(tuple(lower_counts(member, kinds) for member in pool.members))
    if not isinstance(pool, Die):
        return core.Pool((lower_throw(pool),), Summed(Indicators(kinds), (0,) * len(kinds)))
    return scored(Indicators(kinds), _die(pool), pool.separate)
