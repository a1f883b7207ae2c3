"""The mean and the variance of a keep of m from n like dice, with no case for n < m.

The shortfall is how far the kept dice are from all showing the best face, where a die that is
missing counts as the worst face. It differs from their total by a constant and perhaps a sign.

If i < m dice are beyond a face, the other m - i all miss the step from there to the next face.
Those losses add up to the shortfall. A loss d raises its square by d*(d + 2*r), where r is what the
later steps lose. That is linear in the total of the i dice, so their mean is all that it takes.
"Beyond" is as in `pmf.keeps`.

>>> (n @ d(2)).keep_highest(2).variance()
-(n + 2)**2/4**n + (n + 4)/2**n
"""

from sympy import Expr, Min, S, expand

from symdice._algebra.expressions.binomials import binomial
from symdice._algebra.expressions.substitution import fresh_indices
from symdice._algebra.expressions.sums import Sum, unrolled
from symdice._rules.core import constructs as core
from symdice._rules.core.functions import IDENTITY
from symdice._rules.core.keeps import KeptSum
from symdice._symbolic.context import FormulaContext, Query
from symdice._symbolic.pmf.keeps import Face, LikeDice
from symdice._symbolic.simplify.refine import holds
from symdice._symbolic.simplify.size import smallest

_FEW, _FEW_FOR_EACH_FACE = 2, 3
"""The most terms that are written out, in a sum over the faces and where those are listed."""


def applies(context: FormulaContext, pool: KeptSum) -> bool:
    """Whether this totals a fixed number of dice, kept from a symbolic number that may be more.

    The dice have to be alike, with no symbols.
    """
    (group, *others), (cut, *later) = pool.groups, pool.cuts
    if others or later or group.separate or group.member.symbols or pool.worth != IDENTITY:
        return False
    if not (cut.keep and not cut.symbols and isinstance(group.count, core.Constant)):
        return False
    return bool(group.count.symbols) and not holds(group.count.value <= cut.amount, context.valid)


def mean(context: FormulaContext, pool: KeptSum, mean_of: Query) -> Expr:
    """`mean_of` gives the mean of a construct."""
    sign = _size_amount_and_sign(pool)[2]
    return _best_total(context, pool) - sign * _moment(context, pool, 1, mean_of)


def variance(context: FormulaContext, pool: KeptSum, mean_of: Query) -> Expr:
    """Where the faces are listed, the pool's own mean may have a shorter form."""
    square, first = (_moment(context, pool, order, mean_of) for order in (2, 1))
    from_mean = _best_total(context, pool) - mean_of(context, pool.as_pool())
    return square - smallest(first, from_mean) ** 2


def _best_total(context: FormulaContext, pool: KeptSum) -> Expr:
    """The total at a shortfall of 0, without the worst faces that stand for missing dice."""
    n, m, sign = _size_amount_and_sign(pool)
    worst, best = context.bounds(pool.groups[0].member)[::sign]
    return worst * Min(n, m) + m * (best - worst)


def _size_amount_and_sign(pool: KeptSum) -> tuple[Expr, Expr, int]:
    (group,), (cut,) = pool.groups, pool.cuts
    assert isinstance(group.count, core.Constant)
    return S(group.count.value), S(cut.amount), 1 if cut.highest else -1


def _moment(context: FormulaContext, pool: KeptSum, order: int, mean_of: Query) -> Expr:
    """The mean of the shortfall, or of its square."""
    n, m, sign = _size_amount_and_sign(pool)
    dice = LikeDice(n, pool.groups[0].member, IDENTITY, mean_of, unroll=False)

    def at(context: FormulaContext, face: Face) -> Expr:
        if face.further is None:
            return S.Zero
        following, best = context.bounds(face.further)[::sign]
        i = next(fresh_indices([n, m, *context.valid.symbols]))
        loss = sign * (following - face.value) * (m - i)
        if order == 2:
            total = i * mean_of(context, face.further) + (m - i) * following
            loss *= expand(loss + 2 * sign * (m * best - total))
        ways = binomial(n, i) * face.beyond**i * (face.short + face.weight) ** (n - i)
        losses = Sum(ways * loss, (i, 0, m - 1))
        is_short = m <= (_FEW_FOR_EACH_FACE if face.value.is_Integer else _FEW)
        return unrolled(losses) if is_short else losses

    return dice.each_face(context, sign > 0, at)
