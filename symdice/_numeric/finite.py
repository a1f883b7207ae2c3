"""The constructs on finite measures, whose weights are integers or polynomials.

A law is better for a large sum. A measure is for what a law cannot hold: names and tuples,
symbolic weights, and outcomes that lie far apart.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import islice, product
from math import gcd
from operator import mul
from typing import Any, NamedTuple, TypeAlias

from symdice._algebra.batches import batches, polled
from symdice._algebra.domains import checked_product
from symdice._algebra.measure import Measure
from symdice._algebra.polynomials import dense
from symdice._limits.deadline import poll
from symdice._limits.sizes import require, require_room
from symdice._numeric import operations
from symdice._numeric.law import Law
from symdice._numeric.refusals import IMPOSSIBLE_CONDITION, no_formula, without_symbols
from symdice._numeric.sparse import FEW_GAPS
from symdice._rules.branches import Branches
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import ZERO, Affine
from symdice._rules.core.loop import check_ends, solve_loop
from symdice._rules.outcomes import in_table_order
from symdice._rules.syntax.nodes import OPERATORS, Match, Sides, Weights
from symdice.errors import RuleError

_WHAT = "listing the outcomes"
_FEW_ROLLS = 4
_FEW_PAIRS = 50
_ITEMS_PER_POLL = 20_000


def of_faces(faces: Sides | Weights) -> Measure[Any]:
    if isinstance(faces, Weights):
        return Measure.of(dict(faces.items))
    return Measure(dict.fromkeys(range(1, _sides(faces) + 1), 1), faces.count)


def law_of_faces(faces: Sides | Weights) -> Law:
    if isinstance(faces, Weights):
        return Law.of_weights(of_faces(faces).weights)
    return Law.of(1, (1,) * _sides(faces))


def _sides(faces: Sides) -> int:
    require_room("a die with this many sides", without_symbols(faces).count)
    return int(faces.count)


def multiplied(factors: Sequence[Measure[int]]) -> Measure[int]:
    """The product of independent rolls.

    The last step takes most of the time, in proportion to the outcomes of its factor. So the
    factors with the fewest come last.
    """
    in_order = sorted(factors, key=lambda factor: -len(factor.weights))
    return reduce(lambda product, factor: product.product(factor, mul), in_order)


def as_sizes(counts: Measure[int]) -> Measure[int]:
    """The measure itself, if it can be that of a number of dice."""
    operations.check_count(min(counts.weights))
    return counts


def added(die: Measure[int], count: int) -> Measure[int]:
    """The sum of `count` rolls. Outcomes that fill a lattice are added as a law on that lattice.

    >>> added(Measure({1: 1, 10**9 + 1: 1}, 2), 9).weights[2 * 10**9 + 9]
    36
    """
    if count > _FEW_ROLLS and isinstance(die.total, int):
        low = min(die.weights)
        step = gcd(*(outcome - low for outcome in die.weights)) or 1
        if max(die.weights) - low <= FEW_GAPS * step * len(die.weights):
            near = Law.of_weights({(x - low) // step: weight for x, weight in die.weights.items()})
            return operations.power(near, count).measure().map(Affine(step, count * low))
    return die.power(count, 0)


class Columns(NamedTuple):
    """A measure as a row of outcomes and a row of their weights, so that no outcome is hashed."""

    outcomes: tuple[Any, ...]
    weights: Sequence[Any]
    total: Any

    @classmethod
    def in_table_order(cls, table: Measure[Any]) -> "Columns":
        outcomes = tuple(in_table_order(table.weights))
        if outcomes == tuple(table.weights):
            return cls(outcomes, list(table.weights.values()), table.total)
        return cls(outcomes, [table.weights[x] for x in polled(outcomes, _WHAT)], table.total)

    def measure(self) -> Measure[Any]:
        pairs = zip(polled(self.outcomes, _WHAT), self.weights, strict=True)
        return Measure(dict(pairs), self.total)


def together(parts: Sequence[Columns]) -> Columns:
    """One independent outcome of each part, with the last varying fastest. Weights are integers.

    >>> together([Columns((1, 2), [1, 3], 4), Columns((0, 5), [1, 1], 2)])
    Columns(outcomes=((1, 0), (1, 5), (2, 0), (2, 5)), weights=[1, 1, 3, 3], total=8)
    """
    count, total, what = 1, 1, "listing these rolls together"
    for part in parts:
        total = checked_product(total, part.total, _WHAT)
        require_room(what, count := count * len(part.outcomes), total.bit_length() // 2)
    require("memory", count * 8 * (len(parts) + 20) >> 20, _WHAT)
    weights = [1]
    for part in reversed(parts):
        later, weights = weights, []
        for weight in polled(part.weights, _WHAT):
            weights += dense.scaled(later, weight)
    unlisted, outcomes = product(*(part.outcomes for part in parts)), list[Any]()
    while len(outcomes) < count:
        poll(_WHAT)
        outcomes += islice(unlisted, 1 + _ITEMS_PER_POLL // (len(parts) + 1))
    return Columns(tuple(outcomes), weights, total)


def tuples(parts: Iterable[Measure[Any]]) -> Measure[tuple[Any, ...]]:
    """As `together`, for measures with any weights."""
    tables = list(parts)
    if all(type(x.total) is int for x in tables):
        return together(
            [Columns((*x.weights,), [*x.weights.values()], x.total) for x in tables]
        ).measure()
    joint: Measure[tuple[Any, ...]] = Measure({(): 1}, 1)
    for part in tables:
        require_room("listing these rolls together", len(joint.weights) * len(part.weights))
        joint = part.product(joint, lambda item, items: (*items, item))
    return joint


def shares(branches: Branches[Core], source: Measure[Any] | Columns) -> Measure[Any]:
    """The chance of each of the entries that can come up, in the order of their first outcomes."""
    if isinstance(source, Columns):
        if source.outcomes != branches.outcomes or type(source.total) is not int:
            return shares(branches, source.measure())
        sums, places = [0] * len(branches.entries), iter(branches.places)
        for batch in batches(source.weights, _WHAT, source.total.bit_length()):
            for weight, place in zip(batch, places, strict=False):
                sums[place] += weight
        return Measure(dict(zip(branches.entries, sums, strict=True)), source.total)
    following = dict(zip(branches.outcomes, branches.places, strict=True))
    in_order = {x: source.weights[x] for x in following if x in source.weights}
    return Measure(in_order, source.total).map(lambda x: branches.entries[following[x]])


Composite: TypeAlias = core.Sum | core.Map | core.Combine | core.Bind
"""A construct that rolls each of its parts at most once."""


def composed(node: Composite, parts: Mapping[Core, Measure[Any]]) -> Measure[Any]:
    """Its measure, from those of its parts. A branch that cannot come up need not be among them."""
    match node:
        case core.Sum(terms):
            return reduce(mul, (parts[term] for term in terms))
        case core.Map(function, source):
            return parts[source].map(without_symbols(function))
        case core.Combine(op, operands):
            return _combined(op, [parts[operand] for operand in operands])
    entries = shares(node.branches, parts[node.source])
    return entries if node.branches.relabels else entries.bind(parts.__getitem__)


def _combined(op: str, operands: list[Measure[Any]]) -> Measure[Any]:
    if op == "tuple":
        return tuples(operands)
    if op in ("//", "%"):
        operations.check_divisor(0 in operands[1].weights)
    return reduce(partial(_of_pair, op), operands)


def _of_pair(op: str, left: Measure[Any], right: Measure[Any]) -> Measure[Any]:
    apply: Any = {"max": max, "min": min, **OPERATORS}[op]
    if op in ("*", "//", "%"):
        return left.product(right, apply)
    outcomes = [*left.weights, *right.weights]
    is_numeric = all(type(x) is int for x in (left.total, right.total, *outcomes))
    if is_numeric and len(left.weights) * len(right.weights) > _FEW_PAIRS:
        return _by_order(apply, left, right)
    return left.product(right, lambda x, y: int(apply(x, y)))


def _by_order(
    apply: Callable[[int, int], Any], left: Measure[int], right: Measure[int]
) -> Measure[int]:
    """A maximum, a minimum or a comparison, in one sweep and not pair by pair.

    Each pair is counted at the outcome that the sweep meets last. The result does not depend on
    which earlier outcome the other one is, so a neighbour stands for them all.

    >>> _by_order(max, Measure({1: 1, 9: 1}, 2), Measure({1: 1, 5: 1}, 2)).weights
    {1: 1, 5: 1, 9: 2}
    """
    weights: Counter[int] = Counter()
    away, passed_left, passed_right = (1 if apply is min else -1), 0, 0
    for x in polled(sorted({*left.weights, *right.weights}, reverse=away > 0), _WHAT):
        in_left, in_right = left.weights.get(x, 0), right.weights.get(x, 0)
        weights[int(apply(x, x))] += in_left * in_right
        weights[int(apply(x, x + away))] += in_left * passed_right
        weights[int(apply(x + away, x))] += passed_left * in_right
        passed_left, passed_right = passed_left + in_left, passed_right + in_right
    return Measure(dict(+weights), left.total * right.total)


def conditioned(part: Measure[Any]) -> Measure[Any]:
    if not part.mass:
        raise RuleError(IMPOSSIBLE_CONDITION)
    return part.conditioned()


class Rounds(NamedTuple):
    """What one round of a loop adds: if it ends the loop, if it repeats, and at the cap."""

    stop: Measure[Any]
    go: Measure[Any]
    last: Measure[Any]


def rounds(loop: core.Loop, round: Measure[Any]) -> Rounds:
    """The terms of a loop's equation, from the measure of its round."""
    again, repeated, final = loop.again, loop.repeated, loop.final
    for function in (again, repeated, final):
        without_symbols(function)
    stop = round.where(lambda outcome: not again(outcome)).map(final)
    check_ends(stop, loop.depth)
    last = stop if loop.depth is None else round.map(final)
    return Rounds(stop, round.where(again).map(repeated), last)


def of_loop(loop: core.Loop, round: Measure[Any]) -> Measure[Any]:
    """A reroll, or a loop with a cap."""
    if loop.round.non_integer is not None and loop.repeated == ZERO:
        return _rerolled_names(loop, round)
    return _solved(loop, round)


def _solved(loop: core.Loop, round: Measure[Any]) -> Measure[Any]:
    """The measure of a loop whose outcomes add.

    With no cap it is finite only if every repeated round adds 0. A capped reroll of every face is
    just its last round.
    """
    (stop, go, last), depth = rounds(loop, round), loop.depth
    if depth is None and any(go.weights):
        raise no_formula(loop, "an unbounded roll used this way")
    if depth and loop.repeated == ZERO and stop and go and isinstance(last.total, int):
        require_room("this many rerolls", bits=depth * (last.total.bit_length() - 1))
    return solve_loop(stop, go, last, depth) if stop or loop.repeated != ZERO else last


def _rerolled_names(reroll: core.Loop, round: Measure[Any]) -> Measure[Any]:
    """Names and tuples do not add, so the loop is solved for their places in a list."""
    faces = list(round.weights)
    again = Match(on=frozenset(i for i, face in enumerate(faces) if reroll.again(face)))
    numbered = Measure(dict(enumerate(round.weights.values())), round.total)
    places = _solved(replace(reroll, again=again), numbered)
    return Measure({faces[i]: places.weights[i] for i in sorted(places.weights)}, places.total)
