"""Moments of dice with a symbolic, or very large, number of sides."""

from collections.abc import Callable
from dataclasses import replace
from math import comb
from typing import Any

from sympy import Dummy, Eq, Expr, Piecewise, Poly, S, bernoulli, cancel, factor, interpolate

from symdice._exact.evaluate import is_number
from symdice._formulas.weights import no_formula
from symdice._limits import afford
from symdice._rules import nodes
from symdice._rules.nodes import Die, Node, Rule, Sides
from symdice.errors import RuleError

Row = list[Expr]
Moments = Callable[[Rule, int], Row]
_S = Dummy("s", integer=True, positive=True)
_FEW_SIDES = 1000


def summable(die: Die) -> bool:
    """Whether Faulhaber's formula should stand in for a list of the faces."""
    if not isinstance(die.faces, Sides) or die.clamp or die.worth:
        return False
    return bool(die.faces.symbols) or die.faces.count > max(_FEW_SIDES, _settled(die))


def _settled(die: Die) -> int:
    """From this many sides on, every listed face is on the die and is not its top one."""
    listed = [face for stage in (die.reroll, die.burst) if stage for face in stage.on or ()]
    return max([0, *listed]) + 1 + (die.burst is not None and not listed)


def die_moments(
    die: Die, order: int, chained: Callable[[Row, Row, Row], Row], moments: Moments
) -> Row:
    assert isinstance(die.faces, Sides)
    s = _S if die.symbols else S(die.faces.count)
    rerolled = [face for face in die.reroll.on if face > 0] if die.reroll else []
    kept = S.One  # the weight of a rerolled face, where any other has 1
    if die.reroll and rerolled:
        q, times = len(rerolled) / s, die.reroll.times
        afford("this many rerolls", (times or 0) ** 2 * 1_000_000)
        kept = S.Zero if times is None else q**times / sum(q**i for i in range(times + 1))
    on = (
        []
        if die.burst is None
        else [s]
        if die.burst.on is None
        else [f for f in die.burst.on if f > 0]
    )
    penalty = int(die.burst is not None and die.burst.kind == "penetrate")

    def over_bursting(shift: int) -> Row:
        weights = [(f, kept if f in rerolled else S.One) for f in on]
        return [S(sum(w * (f - shift) ** r for f, w in weights)) for r in range(order + 1)]

    last = [
        (bernoulli(r + 1, s + 1) - bernoulli(r + 1, 1)) / (r + 1)
        + (kept - 1) * sum(f**r for f in rerolled)
        for r in range(order + 1)
    ]
    stay = [a - b for a, b in zip(last, over_bursting(0), strict=True)]
    row = chained(stay, over_bursting(penalty), last)
    return _for_all_sides(die, die.faces.count, row, _settled(die), moments) if die.symbols else row


def _with_sides(node: Any, count: int) -> Any:
    if isinstance(node, Sides):
        return Sides(count)
    changes: dict[str, Any] = {}
    for name in node.__match_args__:
        part = getattr(node, name)
        if isinstance(part, Node) and part.symbols:
            changes[name] = _with_sides(part, count)
        elif name in ("members", "operands"):
            changes[name] = tuple(_with_sides(r, count) if r.symbols else r for r in part)
    return replace(node, **changes)


def _for_all_sides(rule: Rule, sides: Expr, row: Row, settled: int, moments: Moments) -> Row:
    """Add the cases, below `settled` sides, in which the general formula does not hold."""
    afford("a formula with this many special cases", settled * len(row) * 20_000_000)
    row = [factor(m) for m in row]
    cases: list[list[tuple[Expr, Expr]]] = [[] for _ in row]
    for count in range(1, settled):
        try:
            exact = moments(_with_sides(rule, count), len(row) - 1)
        except RuleError:
            continue  # no such die
        for general, value, found in zip(row, exact, cases, strict=True):
            if general.subs(_S, count) != value:
                found.append((value, Eq(sides, count)))
    return [
        Piecewise(*found, (m.subs(_S, sides), True)) for m, found in zip(row, cases, strict=True)
    ]


def ranked_moments(rule: Rule, order: int, moments: Moments) -> Row | None:
    """Keeps, maxima and minima of a fixed number of dice that all have s sides.

    Summing a polynomial of degree r over the ordered outcomes of N throws gives a polynomial in
    s of degree at most N + r, so that many exact values, and one more, determine it.
    """
    dice: list[tuple[Any, int]]
    match rule:
        case nodes.Keep(nodes.Repeat(nodes.Const(size) as count, Die() as die), cuts, None) if (
            is_number(count) and not any(cut.symbols for cut in cuts)
        ):
            dice = [(die, size)]
        case nodes.Keep(nodes.Group(members), cuts, None) if not any(cut.symbols for cut in cuts):
            dice = [(member, 1) for member in members]
        case nodes.Extreme(_, members):
            dice = [(member, 1) for member in members]
        case _:
            return None
    if not all(isinstance(die, Die) and die.symbols and summable(die) for die, _ in dice):
        return None
    if isinstance(rule, nodes.Extreme) or (
        isinstance(rule, nodes.Keep) and [(c.keep, c.amount) for c in rule.cuts] == [(True, 1)]
    ):
        highest = rule.highest if isinstance(rule, nodes.Extreme) else rule.cuts[0].highest
        die, size = dice[0][0], sum(size for _, size in dice)
        whole = isinstance(rule, nodes.Extreme) or not die.separate
        if (
            die.burst
            and (die.burst.on, die.burst.depth, die.reroll) == (None, None, None)
            and whole
            and size
            and len({own for own, _ in dice}) == 1
        ):
            return _best_of_endless(die, size, highest, order)
    if len({die.faces for die, _ in dice}) > 1 or any(die.burst for die, _ in dice):
        raise no_formula(rule)
    scale, throws = S.One, 0
    for die, size in dice:
        times = die.reroll.times if die.reroll else 0
        gone = sum(face > 0 for face in die.reroll.on) if die.reroll and times is None else 0
        throws += size * ((times or 0) + 1)
        afford("a formula in the number of sides", comb(throws + order, 3) * 3_000_000)
        scale *= (_S - gone) ** (size * ((times or 0) + 1))
    settled = max(_settled(die) for die, _ in dice)
    counts = range(settled, settled + throws + order + 1)
    rows = [moments(_with_sides(rule, count), order) for count in counts]
    row = [
        cancel(
            interpolate(
                [(c, m * scale.subs(_S, c)) for c, m in zip(counts, column, strict=True)], _S
            )
            / scale
        )
        for column in zip(*rows, strict=True)
    ]
    assert isinstance(faces := dice[0][0].faces, Sides)
    return _for_all_sides(rule, faces.count, row, settled, moments)


def _best_of_endless(die: Die, size: int, highest: bool, order: int) -> Row:
    """A die that goes on at its top face exceeds q*m + i (i < m) with chance (s - i)/s**(q + 1).

    Here m is s, or s - 1 if it penetrates. The chance that the highest or lowest does is a
    polynomial in that, so the sum over i is Faulhaber's and the sum over q is geometric.
    """
    assert die.burst and isinstance(die.faces, Sides)
    afford("a formula in the number of sides", (size + order) ** 3 * order**2 * 3_000_000)
    m, q, i, x = _S - int(die.burst.kind == "penetrate"), Dummy(), Dummy(), Dummy()
    reach = Poly(1 - (1 - x) ** size if highest else x**size, x)
    row = [S.One]
    for r in range(1, order + 1):
        step, total = (q * m + i + 1) ** r - (q * m + i) ** r, S.Zero
        for (t,), weight in reach.terms():
            for (a, b), c in Poly(step * (_S - i) ** t, q, i).terms():
                geometric = 1 / (1 - x)
                for _ in range(a):
                    geometric = x * geometric.diff(x)
                faulhaber = (bernoulli(b + 1, m) - bernoulli(b + 1, 0)) / (b + 1)
                total += weight * c * faulhaber * geometric.subs(x, _S**-t) / _S**t
        row.append(factor(cancel(total)).subs(_S, die.faces.count))
    return row
