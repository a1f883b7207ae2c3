"""Sums of order statistics: keeping or dropping some of n like dice, as a mixture of plain sums.

Given the face x of the last die kept, and the number j of dice that beat it, the m kept are m - j
copies of x, and j independent dice that are confined to the faces beyond x. So any chance or moment
of the pool is a sum over x and j of the same for such a sum. Where few dice are dropped,
conditioning on the best of those gives a shorter formula.

"Beyond" a face means higher in a keep of the highest and lower in a keep of the lowest, and "short"
of it means the other side. Throws are counted by weight, and divided by the total at the end.

>>> (n @ d(6)).keep_highest(1).at_least(6)
1 - (5/6)**n
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sympy import Add, Expr, Mul, S

from symdice._algebra.expressions.binomials import binomial
from symdice._algebra.intervals import Interval
from symdice._algebra.measure import weight_expression
from symdice._numeric.evaluate import measure
from symdice._numeric.refusals import no_formula
from symdice._rules.building import face_tables
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import IDENTITY, Affine
from symdice._rules.core.keeps import KeptSum, Ranks
from symdice._rules.syntax.nodes import Cut, Match, Scores
from symdice._rules.values import number, whole
from symdice._symbolic.builders import constant, repeated, shifted
from symdice._symbolic.context import FormulaContext, Query
from symdice._symbolic.explosions import top_face_step
from symdice._symbolic.pmf.uniform import uniform_die, uniform_faces
from symdice._symbolic.questions import Question

_MOST_FACES = 40


class Face(NamedTuple):
    """One face, with the weights of the faces short of it, of itself, and of those beyond it."""

    value: Expr
    short: Expr
    weight: Expr
    beyond: Expr
    further: Core | None
    """The die confined to the faces beyond, if there are any."""
    onwards: Core
    """The die confined to this face and those."""


@dataclass(frozen=True)
class LikeDice:
    """So many like dice and the query about them. With `unroll`, sums are written out."""

    count: Expr
    member: Core
    worth: Affine | Match | Scores
    query: Query
    unroll: bool

    def total(self, context: FormulaContext, *parts: tuple[Expr, Core | Expr | None]) -> Expr:
        """The answer for the total worth of the parts, each a count with a die or a face.

        The count of a face may be negative, to take it off. A part with None adds nothing.
        """
        rolls = [repeated(c, core.mapped(self.worth, x)) for c, x in parts if isinstance(x, Core)]
        faces = Add(*(c * self.worth(x) for c, x in parts if isinstance(x, Expr)))
        return self.query(context, context.normalized(core.Sum((*rolls, constant(faces)))))

    def each_face(
        self, context: FormulaContext, upwards: bool, term: Callable[[FormulaContext, Face], Expr]
    ) -> Expr:
        """The sum of a term over the faces, divided by the weight of all throws.

        The faces beyond one are the higher if `upwards`. A uniform die that is worth its face gets
        a sum with an index, so its sides may be symbolic. Any other die has its faces listed.
        """
        ends = uniform_faces(self.member)
        if ends is None or not has_index_for_faces(self.member, self.worth):
            faces = _listed_faces(context, self.member, upwards)
            sides = faces[0].short + faces[0].weight + faces[0].beyond
            return Add(*(term(context, face) for face in faces)) / sides**self.count
        low, high = ends
        sides, sign = high - low + 1, 1 if upwards else -1

        def at(context: FormulaContext, x: Expr) -> Expr:
            beyond = high - x if upwards else x - low
            further = None if beyond == 0 else uniform_die(x + 1 if upwards else low, beyond)
            onwards = uniform_die(x if upwards else low, beyond + 1)
            return term(context, Face(x, sides - 1 - beyond, S.One, beyond, further, onwards))

        # The last face stays out of the sum, since there is no die of the faces beyond it.
        others = context.sum_over(low + int(sign < 0), high - int(sign > 0), at, self.unroll)
        return (others + at(context, high if upwards else low)) / sides**self.count


def has_index_for_faces(member: Core, worth: Affine | Match | Scores) -> bool:
    """Whether a keep of such dice is a sum with an index for the face, and not a list of faces."""
    return worth == IDENTITY and uniform_faces(member) is not None


def _listed_faces(context: FormulaContext, member: Core, upwards: bool) -> list[Face]:
    """Each face of a finite die. Its weights must be above 0, so that each confined die exists."""
    if not member.symbols and not context.bounds(member).is_finite:
        raise no_formula(member, "a keep of unbounded dice")
    table = measure(member).weights
    values = sorted(table, reverse=not upwards)
    weights = [weight_expression(table[x]) for x in values]
    if len(values) > _MOST_FACES or not all(map(context.valid.positive, weights)):
        raise no_formula(member, "a keep of dice with many faces, or with weights that may be 0")

    def confined(start: int) -> Core:
        pairs = zip(values[start:], weights[start:], strict=True)
        return core.Draw(face_tables.weights((x, number(w, "a weight")) for x, w in pairs))

    return [
        Face(
            S(x),
            Add(*weights[:i]),
            weights[i],
            Add(*weights[i + 1 :]),
            confined(i + 1) if values[i + 1 :] else None,
            confined(i),
        )
        for i, x in enumerate(values)
    ]


def chance(context: FormulaContext, pool: KeptSum, question: Question, k: Expr) -> Expr | None:
    """The answer for a pool with cuts, or None if it should follow from another question.

    A keep of one die is a product: the highest is at most k just if every die is, and the lowest at
    least k likewise. Its pmf is the difference of two such products, and an empty pool totals 0.
    Other keeps go by conditioning, after unbounded dice are capped if k is a number.
    """
    if groups := single_keep_groups(context, pool):
        natural: Question = "at_most" if pool.cuts[0].highest else "at_least"
        edges = [k] if question == natural else [k, k - 1 if natural == "at_most" else k + 1]
        if question not in (natural, "pmf"):
            return None

        def usual(context: FormulaContext, chances: Sequence[Expr]) -> Expr:
            # The chances come group by group, and each edge gets one product over the groups.
            each = [chances[i :: len(edges)] for i in range(len(edges))]
            first, *rest = (Mul(*(c**n for c, (n, _) in zip(x, groups, strict=True))) for x in each)
            return context.refined(first - Add(*rest))

        return context.when(
            Add(*(size for size, _ in groups)) >= 1,
            lambda inner: inner.split_cases(
                [inner.chance(x, natural, edge) for _, x in groups for edge in edges], usual
            ),
            lambda inner: inner.chance(constant(0), question, k),
        )
    if k.is_Integer and (capped := _censored(context, pool, int(k))):
        return context.chance(capped.as_pool(), question, k)
    return by_conditioning(
        context, pool, lambda inner, node: inner.chance(node, question, k), unroll=k.is_Integer
    )


def by_conditioning(
    context: FormulaContext, pool: KeptSum, query: Query, unroll: bool = False
) -> Expr:
    """The answer for a pool of like dice. With `unroll`, few faces are not summed but listed."""
    (group, *others), cuts = pool.groups, pool.cuts
    if others or pool.worth.symbols:
        raise no_formula(
            pool.as_pool(), "a keep of unlike dice, or of dice that meet a symbolic target"
        )
    if not isinstance(group.count, core.Constant):
        return by_pool_size(context, pool.as_pool(), query)
    if group.separate:
        return _with_extra_dice(context, pool, query)
    dice = LikeDice(S(group.count.value), group.member, pool.worth, query, unroll)
    return _after_cuts(context, dice, cuts, Ranks(S.Zero, dice.count))


def by_pool_size(context: FormulaContext, node: core.Pool, query: Query) -> Expr:
    """The answer for a throw of one group whose size is a roll, by conditioning on that size."""
    match node.throws:
        case (core.Throw((group,)) as throw,) if not isinstance(group.count, core.Constant):

            def sized(context: FormulaContext, size: Expr) -> Expr:
                fixed = replace(throw, groups=(replace(group, count=constant(size)),))
                return query(context, replace(node, throws=(fixed,)))

            return context.expectation(group.count, sized, Interval(S.Zero, None))
    raise no_formula(node)


def _after_cuts(context: FormulaContext, dice: LikeDice, cuts: Sequence[Cut], ranks: Ranks) -> Expr:
    """The answer where these ranks are left so far, and the cuts are still to come.

    Whether a cut has enough dice is a case of the formula, so that no rank holds a Min or a Max.
    """
    if not cuts:
        return context.when(
            ranks.size >= 1, lambda inner: _of_ranks(inner, dice, *ranks), dice.total
        )
    (cut, *later), amount = cuts, S(cuts[0].amount)
    if_enough = ranks.narrowed(cut, amount if cut.keep else ranks.size - amount)
    if_too_few = ranks if cut.keep else Ranks(ranks.above, S.Zero)
    return context.when(
        ranks.size >= amount,
        lambda inner: _after_cuts(inner, dice, later, if_enough),
        lambda inner: _after_cuts(inner, dice, later, if_too_few),
    )


def _of_ranks(context: FormulaContext, dice: LikeDice, above: Expr, kept: Expr) -> Expr:
    """The answer for `kept` dice, at least one, after the `above` highest.

    `above` and `below` are compared with 0 as expressions, so a symbolic one may still be 0. The
    formula for the middle allows that of `below`, and `above` gets a case. A keep from one end sums
    over the dice kept, unless only the number of those dropped is free of symbols.
    """
    below = dice.count - above - kept
    if above == below == 0:
        if (pinned := context.valid.pinned()) and pinned[1].is_Integer:
            kept = kept.xreplace(dict([pinned]))  # as n is 1 if it is too few for a keep of 2
        return dice.total(context, (kept, dice.member))
    if above != 0 and below != 0:
        return context.when(
            above >= 1,
            lambda inner: _from_the_middle(inner, dice, above, kept),
            lambda inner: _by_last_kept(inner, dice, True, kept),
        )
    if (dropped := above + below).is_Integer and not kept.is_Integer:
        return _by_last_dropped(context, dice, above == 0, dropped)
    return _by_last_kept(context, dice, above == 0, kept)


def _with_fewer_on_face(
    context: FormulaContext, count: Expr, most: Expr, face: Face, rest: Callable[..., Expr]
) -> Expr:
    """The sum over throws of `count` dice with fewer than `most` on the face.

    With i dice on the face, `rest(context, i)` is the factor for the other count - i.
    """
    return context.sum_over(
        0,
        most - 1,
        lambda inner, i: binomial(count, i) * face.weight**i * rest(inner, i),
        most.is_Integer,
    )


def _by_last_kept(context: FormulaContext, dice: LikeDice, highest: bool, kept: Expr) -> Expr:
    """Condition on the face of the last die kept, and on the number j of dice that beat it.

    The other n - j dice show that face or fall short of it, and at least kept - j show it. Those
    throws are counted as all, less the ones with too few, so that no sum runs up to n.
    """
    n = dice.count

    def at(context: FormulaContext, face: Face) -> Expr:
        def beaten_by(context: FormulaContext, j: Expr) -> Expr:
            too_few = _with_fewer_on_face(
                context, n - j, kept - j, face, lambda inner, i: inner.power(face.short, n - j - i)
            )
            ways = (
                binomial(n, j) * face.beyond**j * ((face.short + face.weight) ** (n - j) - too_few)
            )
            return ways * dice.total(context, (j, face.further), (kept - j, face.value))

        return context.sum_over(0, kept - 1 if face.further else 0, beaten_by, dice.unroll)

    return dice.each_face(context, highest, at)


def _by_last_dropped(context: FormulaContext, dice: LikeDice, highest: bool, dropped: Expr) -> Expr:
    """Condition on the face of the best die dropped, and on the number j of dice short of it.

    The other n - j dice show that face or one beyond, and dropped - j of those that show it are
    dropped. So the total is that of all n - j, less dropped - j times the face. That is summed over
    all their throws, which leaves them independent. The throws with fewer than dropped - j on the
    face do not belong, and are then subtracted, each with the total that it was given.
    """
    n = dice.count

    def at(context: FormulaContext, face: Face) -> Expr:
        def after(context: FormulaContext, j: Expr) -> Expr:
            def rest(context: FormulaContext, i: Expr) -> Expr:
                parts = (n - j - i, face.further), (i + j - dropped, face.value)
                return face.beyond ** (n - j - i) * dice.total(context, *parts)

            weighted = dice.total(context, (n - j, face.onwards), (j - dropped, face.value))
            weighted *= (face.weight + face.beyond) ** (n - j)
            weighted -= (
                _with_fewer_on_face(context, n - j, dropped - j, face, rest) if face.further else 0
            )
            return binomial(n, j) * context.power(face.short, j) * weighted

        return context.sum_over(0, dropped - 1, after, dice.unroll)

    return dice.each_face(context, highest, at)


def _from_the_middle(context: FormulaContext, dice: LikeDice, above: Expr, kept: Expr) -> Expr:
    """Condition on the face of the lowest high die dropped, and on the j dice that beat it.

    The faces are taken downwards, so here `short` is higher and `beyond` is lower. Of the dice on
    the face, above - j are dropped, and some `extra` ones are left. If those are at least `kept`,
    every kept die shows the face. Otherwise they are all kept, and so are the highest kept - extra
    of the lower dice, which is a keep from one end.
    """
    n = dice.count

    def at(context: FormulaContext, face: Face) -> Expr:
        def beaten_by(context: FormulaContext, j: Expr) -> Expr:
            def with_extra(context: FormulaContext, extra: Expr) -> Expr:
                assert face.further
                alike, worth = above - j + extra, extra * dice.worth(face.value)
                group = core.Members(constant(n - j - alike), face.further, False)
                cut = Cut(True, True, whole(kept - extra, "a number of dice"))
                lower = context.normalized(
                    shifted(KeptSum((group,), (cut,), dice.worth).as_pool(), worth)
                )
                ways = binomial(n - j, alike) * face.weight**alike * face.beyond ** (n - j - alike)
                return ways * dice.query(context, lower)

            too_few = _with_fewer_on_face(
                context,
                n - j,
                above - j + kept,
                face,
                lambda inner, i: inner.power(face.beyond, n - j - i),
            )
            weighted = (face.weight + face.beyond) ** (n - j) - too_few
            weighted *= dice.total(context, (kept, face.value))
            weighted += context.sum_over(0, kept - 1, with_extra) if face.further else 0
            return binomial(n, j) * context.power(face.short, j) * weighted

        return context.sum_over(0, above - 1, beaten_by)

    return dice.each_face(context, False, at)


def _with_extra_dice(context: FormulaContext, pool: KeptSum, query: Query) -> Expr:
    """A keep of the highest, where each top face brings one more die.

    Each of the n members ends with one die below the top. So the table holds n such dice and,
    independently, a negative binomial number j of top faces. Those are kept first, and the best of
    the n make up any shortfall.
    """
    (group,), (cut, *later) = pool.groups, pool.cuts
    loop = group.member
    assert isinstance(loop, core.Loop) and isinstance(group.count, core.Constant)
    if later or not (cut.keep and cut.highest) or not (top := _exploding_top(context, loop)):
        raise no_formula(pool.as_pool(), "this keep of dice that explode")
    go, n, amount = context.pmf(loop.round, top), S(group.count.value), S(cut.amount)
    rest = replace(group, member=_below(loop.round, top), separate=False)

    def chance_of_tops(tops: Expr) -> Expr:
        return binomial(n + tops - 1, tops) * go**tops * (1 - go) ** n

    def worth_of_tops(count: Expr) -> Expr:
        if pool.worth != IDENTITY and not top.is_Integer or pool.worth.symbols:
            raise no_formula(pool.as_pool(), "this keep of dice that explode")
        return count * pool.worth(top)

    def few(context: FormulaContext, j: Expr) -> Expr:
        others = KeptSum((rest,), (replace(cut, amount=whole(amount - j, "a keep")),), pool.worth)
        return chance_of_tops(j) * query(
            context, context.normalized(shifted(others.as_pool(), worth_of_tops(j)))
        )

    enough = 1 - context.sum_over(0, amount - 1, lambda _, j: chance_of_tops(j))
    return context.sum_over(0, amount - 1, few) + enough * query(
        context, constant(worth_of_tops(amount))
    )


def _exploding_top(context: FormulaContext, loop: core.Loop) -> Expr | None:
    """The top face, if it alone explodes, and without end."""
    top = context.bounds(loop.round).high
    return None if top_face_step(loop, top) is None else top


def _below(throw: Core, top: Expr) -> Core:
    """The throw, given that it does not show its top face."""
    if ends := uniform_faces(throw):
        return uniform_die(ends[0], top - ends[0])
    return core.Condition(throw, Match(high=whole(top - 1, "a face")))


def single_keep_groups(context: FormulaContext, pool: KeptSum) -> list[tuple[Expr, Core]] | None:
    """For a keep of one die: how many members each group has, and the best die of one member.

    It is None for other cuts or worths, and where a group's size is a roll. A member with symbols
    that brings extra dice must explode on its top face alone, without end. Its highest die is then
    its first, and its lowest is its last, which is a throw that does not show the top.
    """
    cut, *later = pool.cuts
    if later or (cut.keep, cut.amount, pool.worth) != (True, 1, IDENTITY):
        return None
    groups = []
    for group in pool.groups:
        member = group.member
        if not isinstance(group.count, core.Constant):
            return None
        if group.separate and not member.symbols:
            member = replace(pool, groups=(replace(group, count=constant(1)),)).as_pool()
        elif group.separate:
            assert isinstance(member, core.Loop)
            if not (top := _exploding_top(context, member)):
                return None
            member = context.normalized(member.round if cut.highest else _below(member.round, top))
        groups.append((S(group.count.value), member))
    return groups


def _censored(context: FormulaContext, pool: KeptSum, k: int) -> KeptSum | None:
    """The pool with its unbounded dice held at k + 1, or None if that does not apply.

    If no die is negative, a kept die above k puts the total above k, however high it is. So every
    question about k has the same answer for these dice, whose faces can be listed.
    """
    (group, *others), ends = pool.groups, context.bounds(pool.groups[0].member)
    if others or group.separate or group.member.symbols or pool.worth != IDENTITY:
        return None
    if ends.high is not None or ends.low is None or ends.low < 0:
        return None
    member = core.Combine("min", (group.member, constant(max(k + 1, 0))))
    return replace(pool, groups=(replace(group, member=member),))
