"""Raw moments, read from the rule itself, so that they cost nothing for any pool size."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from math import comb

from sympy import Expr, S, expand

from symdice._algebra.rationals import rational
from symdice._exact import dice, highest, ranks
from symdice._exact.evaluate import has_separate_dice, law
from symdice._exact.operations import check_count
from symdice._formulas import closed, extremes, sides
from symdice._formulas.weights import chances, fixed_die, stops_and_repeats
from symdice._limits import afford, cost
from symdice._rules import nodes
from symdice._rules.nodes import Die, Group, Repeat, Rule

Row = list[Expr]
"""The moments, or the cumulants, of orders 0, 1, 2 ..."""


def moments(rule: Rule, order: int) -> Row:
    if len(rule.memo.get("moments", ())) <= order:
        heavy = order**4 * 20_000 if rule.symbols else cost(20 * order**2, 20 * order, 20 * order)
        afford("a moment of this order", heavy)
        rule.memo["moments"] = [S(value) for value in _moments(rule, order)]
    return rule.memo["moments"][: order + 1]


def _moments(rule: Rule, order: int) -> Row:
    match rule:
        case nodes.Const(value):
            return [S(value) ** r for r in range(order + 1)]
        case Die():
            return _die(rule, order)
        case Repeat(count, member):
            if not count.symbols:
                check_count(law(count))
            outer, inner = (_cumulants(moments(part, order)) for part in (count, member))
            return _from_cumulants(_composed(outer, inner))
        case Group(terms) | nodes.Add(terms):
            return _of_sum([(moments(term, order), 1) for term in terms], order)
        case nodes.Total(inner):
            return moments(inner, order)
        case nodes.Negate(inner):
            return [(-1) ** r * m for r, m in enumerate(moments(inner, order))]
        case nodes.Arithmetic("*", left, right):
            return [a * b for a, b in zip(moments(left, order), moments(right, order), strict=True)]
        case nodes.Mixture(branches):
            return _mixed([(r, S(w)) for r, w in branches if w != 0], order)
        case nodes.Keep(Repeat(nodes.Const(size), member) as pool, cuts, None) if (
            order == 1 and not rule.symbols
        ):
            if not has_separate_dice(pool) and law(member).up and not law(member).down:
                return [S.One, rational(highest.mean(law(member), size, ranks.window(cuts, size)))]
        case nodes.Then(source, followers):
            table = chances(source)
            return _mixed([(then, table[v]) for v, then in followers if v in table], order)
        case nodes.Again(inner, when) if rule.symbols or law(inner).finite:
            stay, go = (_of_table(table, order) for table in stops_and_repeats(inner, when))
            return chained(stay, go, [a + b for a, b in zip(stay, go, strict=True)], None)
    if not rule.symbols:
        return _of_law(rule, order)
    found = sides.ranked_moments(rule, order, moments) or extremes.moments(rule, order, moments)
    return found or closed.bounded_moments(rule, order) or _of_table(chances(rule), order)


def _of_law(rule: Rule, order: int) -> Row:
    parts = law(rule).power_sums(order)
    return _of_sum([([rational(m) for m in row], e) for row, e in parts], order)


def _of_table(table: Mapping[int, Expr], order: int) -> Row:
    afford("working out a moment", cost(len(table) * order, 20 * order))
    return [S(sum(weight * value**r for value, weight in table.items())) for r in range(order + 1)]


def _of_sum(parts: Iterable[tuple[Row, int]], order: int) -> Row:
    total = [S.Zero] * (order + 1)
    for row, times in parts:
        total = [a + times * b for a, b in zip(total, _cumulants(row), strict=True)]
    return _from_cumulants(total)


def _mixed(branches: Sequence[tuple[Rule, Expr]], order: int) -> Row:
    rows = [[weight * m for m in moments(rule, order)] for rule, weight in branches]
    return [sum(column) / sum(w for _, w in branches) for column in zip(*rows, strict=True)]


def _cumulants(raw: Row) -> Row:
    out = [S.Zero]
    for r in range(1, len(raw)):
        lower = sum(comb(r - 1, i - 1) * out[i] * raw[r - i] for i in range(1, r))
        out.append(_flat(raw[r] - lower))
    return out


def _from_cumulants(cumulants: Row) -> Row:
    out = [S.One]
    for r in range(1, len(cumulants)):
        out.append(
            _flat(sum(comb(r - 1, i - 1) * cumulants[i] * out[r - i] for i in range(1, r + 1)))
        )
    return out


def _flat(value: Expr) -> Expr:
    return (
        value if value.is_Rational else expand(value, deep=False, power_exp=False, power_base=False)
    )


def _times(a: Row, b: Row) -> Row:
    """The product of two exponential generating functions."""
    return [
        _flat(S(sum(comb(r, i) * a[i] * b[r - i] for i in range(r + 1)))) for r in range(len(a))
    ]


def _composed(outer: Row, inner: Row) -> Row:
    """The cumulants of a random sum: the count's cumulant function of one member's."""
    total, power = [S.Zero] * len(inner), inner
    for i in range(1, max((i for i, c in enumerate(outer) if c != 0), default=0) + 1):
        power = power if i == 1 else [c / i for c in _times(power, inner)]
        total = [a + outer[i] * b for a, b in zip(total, power, strict=True)]
    return total


def chained(stay: Row, go: Row, last: Row, depth: int | None) -> Row:
    """M = stay + go*M, from weighted power sums, for at most `depth` extra rolls."""
    stay, go, out = ([m / last[0] for m in row] for row in (stay, go, last))
    if depth is not None:
        afford(
            "this many extra rolls",
            depth * (depth + 100) * len(go) ** 2 * (300 if go[0].is_Rational else 300_000),
        )
        for _ in range(depth):
            out = [a + b for a, b in zip(stay, _times(go, out), strict=True)]
        return out
    out = [S.One]
    for r in range(1, len(stay)):
        known = stay[r] + sum(comb(r, i) * go[i] * out[r - i] for i in range(1, r + 1))
        out.append(known / (1 - go[0]))
    return out


def _die(die: Die, order: int) -> Row:
    depth = die.burst.depth if die.burst else 0
    if sides.summable(die):
        return sides.die_moments(die, order, partial(chained, depth=depth), moments)
    if dice.scores_late(die):
        return _of_table(chances(die), order)
    stay, go, last = (_of_table(table, order) for table in dice.steps(fixed_die(die)))
    return chained(stay, go, last, depth)
