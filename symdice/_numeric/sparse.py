"""Telling when a table of outcomes is far smaller than a law, as for 1000000*d6 + d6.

A law holds a number for every integer between its ends. So before anything is evaluated, each
construct is given bounds on its outcomes and a rough count of them, from those of its parts. The
count only picks an algorithm. The bounds are sound, though they need not be reached.

>>> from symdice._rules.syntax.nodes import Sides
>>> d6 = core.Draw(Sides(6))
>>> far = core.Sum((core.Map(Affine(10**6), d6), d6))
>>> extent(far)[:3], is_sparse(far)
((1000001, 6000006, 36), True)
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from math import comb, gcd, prod
from typing import Any, NamedTuple

from symdice._algebra import intervals
from symdice._algebra.intervals import Interval
from symdice._rules.core import constructs as core
from symdice._rules.core.constructs import Core
from symdice._rules.core.functions import IDENTITY, ZERO, Affine, HandTotal, Magnitude, Summed
from symdice._rules.core.keeps import as_kept_sum, number_of_dice
from symdice._rules.core.ranks import ends_of
from symdice._rules.syntax.moves import Rewards
from symdice._rules.syntax.nodes import Clamp, Match, RankWeights, Scores, Sides, Weights
from symdice._rules.syntax.recorded import CountTable, StepTable
from symdice._rules.visitors import memoized_visitor

_NARROW = 1000
"""A law of up to this many outcomes is cheap, however many of them are impossible."""
_MEAN_GAP = 16
"""A wider roll is sparse if its outcomes are further apart than this, on average."""
WIDE = 200_000
"""A law of more outcomes than this is dear, so a sparse part makes such a roll sparse too."""
_FEW_DICE = 64
"""A sum of fewer dice has at most one outcome for each multiset of faces. More count as dense."""
_MANY_DICE = 3000
"""A sum of more dice is too long as a table, while its factored law can still give some chances."""
_MOST_SUMS = 5_000_000
"""The same goes for a table that takes more sums than this to build, one die at a time."""
FEW_GAPS = 4
"""Outcomes fill a lattice if it has at most this many points for each of them."""
_SHALLOW = 8
_DEEPEST = 30
"""A deeper rule is not said to have far steps, which are followed by plain recursion."""
_MOST_COUNTED = 10**18


class Extent(NamedTuple):
    """Bounds on the outcomes, where None leaves a side open, and about how many there are."""

    low: Any = None
    high: Any = None
    outcomes: int = _MOST_COUNTED
    is_sparse: bool = False
    """It is finite, and a law would be mostly zeros."""
    is_tabulated: bool = False
    """It is best worked out from the tables of its parts, as when one of those is sparse."""
    has_far_steps: bool = False
    """It has a lower bound but perhaps no upper one, and rises in steps too long for a law."""
    step: int = 1
    """A number that divides the distance between any two outcomes."""

    @property
    def bounds(self) -> Interval:
        return Interval(self.low, self.high)

    @property
    def is_finite(self) -> bool:
        return self.low is not None and self.high is not None

    def spans_less_than(self, width: int) -> bool:
        """Whether both bounds are known, and lie less than this far apart."""
        return self.is_finite and self.high - self.low < width


_UNKNOWN = Extent()


def is_sparse(node: Core) -> bool:
    """Whether this is finite, and has few outcomes for the distance between its ends."""
    return extent(node).is_sparse


def lie_far_apart(nodes: Sequence[Core]) -> bool:
    """Whether these are finite, with few outcomes for the distance from the first to the last."""
    return len(nodes) > 1 and _either([*map(extent, nodes)]).is_sparse


def is_tabulated(node: Core) -> bool:
    """Whether this is finite, and best worked out from the tables of its parts."""
    return extent(node).is_tabulated


def is_wide(node: Core) -> bool:
    """Whether this is sparse, and so wide that even a formula should not be read from its law."""
    own = extent(node)
    return own.is_sparse and own.high - own.low > WIDE


def has_far_steps(node: Core) -> bool:
    """Whether this may be unbounded above, and `far_steps` should list its first outcomes."""
    return extent(node).has_far_steps


def ceiling_of(node: Core) -> int | None:
    """For a minimum, a comparison or a condition: a value past which no part's outcome matters."""
    match node:
        case core.Combine(op, operands) if op == "min" or op in core.COMPARISONS:
            return intervals.minimum(extent(part).bounds for part in operands).high
        case core.Condition(_, test):
            return _passing(test).high
    return None


def extent(node: Core) -> Extent:
    """The extent of a construct. Every question asks for it, so a shallow one takes a short way."""
    if (known := node.memo.get("extent")) is None:
        known = node.memo["extent"] = (_extent if node.height <= _SHALLOW else _deep_extent)(node)
    return known


def _extent(node: Core) -> Extent:
    if type(node) is core.Draw and type(node.faces) is Sides and not node.symbols:
        return Extent(1, node.faces.count, node.faces.count)
    if type(node) is core.Constant and type(node.value) is int:
        return Extent(node.value, node.value, 1)
    if node.non_integer is not None:
        return _UNKNOWN
    own = _from_parts(node)
    if not own.is_finite:
        return own._replace(has_far_steps=True) if _steps_far(node, own) else own
    if isinstance(node, core.Combine | core.Condition) and not own.is_tabulated:
        parts = [*map(extent, node.operands if isinstance(node, core.Combine) else [node.source])]
        unbounded = [part.has_far_steps for part in parts if not part.is_finite]
        if unbounded and all(unbounded) and not node.symbols and ceiling_of(node) is not None:
            return own._replace(is_sparse=own.high - own.low > _NARROW, is_tabulated=True)
    return own


_deep_extent = memoized_visitor(_extent)


def _steps_far(node: Core, own: Extent) -> bool:
    """Far steps start in a loop or a multiple, and pass through sums and mixtures."""
    if own.low is None or node.symbols or node.height > _DEEPEST:
        return False
    parts: Iterable[Core] = ()
    match node:
        case core.Loop():
            round = extent(node.round)
            added = round if node.repeated is IDENTITY else _image(node.repeated, round)
            return round.is_finite and added.is_finite and max(added.high, -added.low) > WIDE
        case core.Map(Affine(scale), _) if scale > WIDE // 10:
            return True
        case core.Repeat(core.Constant(), part) | core.Map(Affine(), part):
            parts = [part]
        case core.Sum(terms):
            parts = terms
        case core.Bind(_, branches):
            parts = branches.held_parts
    extents = [*map(extent, parts)]
    return all(x.low is not None for x in extents) and any(
        x.has_far_steps or (x.is_sparse and x.high - x.low > WIDE) for x in extents
    )


def _from_parts(node: Core) -> Extent:
    match node:
        case core.Repeat(count, member):
            return _of_copies(extent(count), extent(member))
        case core.Sum(terms):
            return _of_sum(terms)
        case core.Draw(Weights(items)):
            return _listed([face for face, _ in items])
        case core.Map(function, source):
            return _image(function, extent(source))
        case core.Combine(op, operands):
            return _combined(op, operands)
        case core.Bind(_, branches) if branches.relabels:
            return _listed(branches.entries)
        case core.Bind(_, branches):
            return _either([*map(extent, branches.parts)])
        case core.Condition(source, match):
            return _conditioned(extent(source), match)
        case core.Loop():
            return _of_loop(node)
        case core.Pool():
            return _of_pool(node)
        case core.Run(process) if core.is_state(node):
            return _listed(process.table.states)
        case core.Run(_, Rewards(None)):
            return Extent(0)
        case core.Passage(each, total):
            least = extent(each).low
            is_bounded = type(total) is int and least is not None and least > 0
            return (
                Extent(0, most := max(-(-total // least), 0), most + 1) if is_bounded else Extent(0)
            )
    return _UNKNOWN


def _of(bounds: Interval, outcomes: int, parts: Sequence[Extent], widens: bool = False) -> Extent:
    """The extent of a construct, which can be tabulated if all these parts are finite.

    One that `widens` is as wide as each part, so its own law is cheap only if theirs are.
    """
    low, high = bounds
    if low is None or high is None:
        return Extent(low, high)
    span = high - low
    outcomes = max(min(outcomes, span + 1, _MOST_COUNTED), 1)
    has_sparse_part = any(part.is_sparse for part in parts)
    if span <= _NARROW and (widens or not has_sparse_part):
        return Extent(low, high, outcomes)
    can_tabulate = all(part.is_finite for part in parts)
    sparse = span > max(_NARROW, _MEAN_GAP * outcomes) or (has_sparse_part and span > WIDE)
    tabulated = sparse or (has_sparse_part and not widens)
    return Extent(low, high, outcomes, sparse and can_tabulate, tabulated and can_tabulate)


def _either(parts: Sequence[Extent]) -> Extent:
    """The extent of a mixture."""
    lows, highs = [part.low for part in parts], [part.high for part in parts]
    bounds = Interval(None if None in lows else min(lows), None if None in highs else max(highs))
    return _of(bounds, sum([part.outcomes for part in parts]), parts, widens=True)


def _listed(outcomes: Iterable[Any]) -> Extent:
    """The extent of a roll that shows only some of these, of which any but integers are ignored."""
    values = {outcome for outcome in outcomes if isinstance(outcome, int)}
    if not values:
        return _UNKNOWN
    whole = _of(Interval(low := min(values), max(values)), len(values), ())
    return whole._replace(step=gcd(*(x - low for x in values))) if whole.is_sparse else whole


def _multisets(kinds: int, size: int) -> int:
    """How many multisets of this size there are, if that is few enough to matter."""
    return comb(kinds + size - 1, size) if min(size, kinds - 1) < _FEW_DICE else _MOST_COUNTED


def _of_sum(terms: Sequence[Core]) -> Extent:
    parts, count = [*map(extent, terms)], 1
    lows, highs = [part.low for part in parts], [part.high for part in parts]
    low, high = None if None in lows else sum(lows), None if None in highs else sum(highs)
    if low is None or high is None:
        return Extent(low, high)
    if high - low <= _NARROW:
        return Extent(low, high, min(prod([part.outcomes for part in parts]), high - low + 1))
    for term, copies in Counter(terms).items():
        count = min(count * _multisets(extent(term).outcomes, copies), _MOST_COUNTED)
    return _of(Interval(low, high), count, parts, widens=True)


def _times(a: Interval, b: Interval) -> Interval:
    """The bounds on a product. With an open side, they are known only if nothing is negative."""
    if a.is_finite and b.is_finite:
        corners = [x * y for x in a for y in b]
        return Interval(min(corners), max(corners))
    is_natural = all(side.low is not None and side.low >= 0 for side in (a, b))
    if a.low == a.high is not None:
        return intervals.scaled(b, a.low)
    return Interval(a.low * b.low, None) if is_natural else intervals.EVERYTHING


def _of_copies(count: Extent, member: Extent) -> Extent:
    if count.high is not None and count.high > _MANY_DICE:
        return _UNKNOWN
    if member.is_finite and count.is_finite and count.low == count.high >= 0:
        low, high = count.low * member.low, count.low * member.high
        if high - low <= _NARROW:
            return Extent(low, high, min(_multisets(member.outcomes, count.low), high - low + 1))
    bounds = _times(count.bounds, member.bounds)
    if not bounds.is_finite or bounds.high - bounds.low <= _NARROW or not count.is_finite:
        return _of(bounds, _MOST_COUNTED, (count, member), widens=True)
    if not member.is_finite:
        return _of(bounds, 1, (count, member), widens=True)
    points = (member.high - member.low) // member.step
    sums = min(_multisets(member.outcomes, max(count.high, 0)), count.high * points + 1)
    is_dear = points > FEW_GAPS * member.outcomes and count.high * sums > _MOST_SUMS
    if is_dear and member.high - member.low <= WIDE:
        return Extent(*bounds)
    return _of(bounds, count.outcomes * sums, (count, member), widens=True)


def _image(function: Any, source: Extent) -> Extent:
    """A function that is constant far out, or is a table, makes any source finite."""
    match function:
        case Affine(1, 0):
            return source
        case Affine(scale, offset):
            bounds = intervals.added(
                [intervals.scaled(source.bounds, scale), Interval(offset, offset)]
            )
            image = _of(bounds, source.outcomes, (source,), widens=abs(scale) > 0)
            return image._replace(step=abs(scale) * source.step) if image.is_sparse else image
        case Magnitude():
            reach = max(map(abs, source.bounds)) if source.is_finite else None
            return _of(Interval(0, reach), source.outcomes, (source,))
        case Clamp() if source.is_finite:
            return _of(Interval(*map(function, source.bounds)), source.outcomes, (source,))
        case Match():
            return Extent(0, 1, 2, is_tabulated=source.is_sparse)
        case Scores(items):
            scores = _listed([0, *(score for _, score in items)])
            return scores._replace(
                is_tabulated=source.is_finite and (scores.is_sparse or source.is_sparse)
            )
        case CountTable(rays, direction) if not any(direction):
            return _listed(value for _, values, _ in rays for value in values)
    return _UNKNOWN


def _combined(op: str, operands: Sequence[Core]) -> Extent:
    parts = [*map(extent, operands)]
    first, last = parts[0], parts[-1]
    if op in core.COMPARISONS:
        return _of(Interval(0, 1), 2, parts)
    if op in ("max", "min"):
        extreme = intervals.maximum if op == "max" else intervals.minimum
        return _of(extreme(x.bounds for x in parts), sum(x.outcomes for x in parts), parts)
    if op == "*":
        return _of_product(operands)
    pairs = first.outcomes * last.outcomes
    if op == "%" and last.is_finite:
        return _of(Interval(min(last.low + 1, 0), max(last.high - 1, 0)), pairs, parts)
    if op == "//" and first.is_finite and last.is_finite:
        divisors = [x for x in (*last.bounds, -1, 1) if x and last.low <= x <= last.high] or [1]
        corners = [x // y for x in first.bounds for y in divisors]
        return _of(Interval(min(corners), max(corners)), pairs, parts)
    return _UNKNOWN


def _of_product(operands: Sequence[Core]) -> Extent:
    """The order of the factors does not matter, so their outcomes are counted as multisets are.

    The law of a product of finite rolls lists the pairs of their outcomes too, so the table is
    never the dearer, unless one of them is a constant.
    """
    left, right = parts = [*map(extent, operands)]
    sizes = sorted(size for operand in operands for size in _factor_sizes(operand))
    choices = prod(size + i for i, size in enumerate(sizes)) // prod(range(1, len(sizes) + 1))
    whole = _of(_times(left.bounds, right.bounds), choices, parts)
    varies = all(part.is_finite and part.low < part.high for part in parts)
    return whole._replace(is_tabulated=True) if varies else whole


@memoized_visitor
def _factor_sizes(node: Core) -> tuple[int, ...]:
    """The number of outcomes of each factor of a product, or of the largest few."""
    if isinstance(node, core.Combine) and node.op == "*":
        return tuple(sorted(x for part in node.operands for x in _factor_sizes(part))[-_FEW_DICE:])
    return (extent(node).outcomes,)


def _passing(test: Any) -> Extent:
    if not isinstance(test, Match):
        return _listed(test.passed)
    if test.on is not None:
        return _listed(test.on)
    return _UNKNOWN if test.symbols else Extent(test.low, test.high)


def _conditioned(source: Extent, test: Any) -> Extent:
    passing = _passing(test)
    bounds = intervals.intersection(source.bounds, passing.bounds)
    return _of(bounds, min(source.outcomes, passing.outcomes), (source,))


def _of_loop(loop: core.Loop) -> Extent:
    """The last round, and from 0 to `depth` earlier ones, each of which passed the test."""
    if isinstance(loop.final, HandTotal):
        return _UNKNOWN
    round = extent(loop.round)
    last = round if loop.final is IDENTITY else _image(loop.final, round)
    if loop.depth is None and last.is_finite and last.low >= 0 and loop.repeated is loop.final:
        return Extent(last.low)
    if loop.repeated == ZERO:
        return _of(last.bounds, last.outcomes, (round, last))
    step = _image(loop.repeated, _conditioned(round, loop.again))
    if not step.is_finite or not last.is_finite:
        return _UNKNOWN
    if loop.depth is None:
        return Extent(last.low if step.low >= 0 else None)
    earlier = _times(Interval(0, loop.depth), step.bounds)
    outcomes = _multisets(step.outcomes + 1, loop.depth) * last.outcomes
    return _of(intervals.added([last.bounds, earlier]), outcomes, (round, last))


def _of_pool(pool: core.Pool) -> Extent:
    """A pool that its own algorithm leaves finite. Its sum is as that of so many like dice."""
    throw, readout = pool.throws[0], pool.readout
    if isinstance(readout, StepTable):
        return _listed([readout.start, *(state for _, state in readout.moves)])
    if not isinstance(throw, core.Throw) or not core.has_fixed_outcomes(pool):
        return _UNKNOWN
    faces = [_faces_of(group) for group in throw.groups]
    if not faces or any(isinstance(step, core.OrderedStep) for step in throw.steps):
        return _UNKNOWN
    dice = number_of_dice(throw, lambda count: extent(count).bounds)
    if not all(x.is_finite for x in faces):
        return _of_scored_keep(pool, dice)
    die = fresh = faces[0] if len(faces) == 1 else _either(faces)
    for step in throw.steps:
        if isinstance(step, Clamp | Match | Scores):
            die = _image(step, die)
        elif isinstance(step, core.Replace | core.Explode):
            die = _of(intervals.hull([die.bounds, fresh.bounds]), fresh.outcomes + 2, faces)
        elif isinstance(step, core.Extend):
            more = [*map(extent, step.more)]
            added = intervals.hull([Interval(0, 0), *(x.bounds for x in more)])
            outcomes = die.outcomes * sum(x.outcomes for x in more)
            die = _of(intervals.added([die.bounds, added]), outcomes, faces)
    if isinstance(readout, RankWeights):
        row = [weight for end in ends_of(readout) for weight in end]
        whole = _of_weights(row, die, dice.low >= len(row))
    elif not dice.is_finite:
        return _UNKNOWN
    elif isinstance(readout, Summed) and readout.zero == 0:
        whole = _of_copies(Extent(*dice, dice.high - dice.low + 1), _image(readout.worth, die))
    else:
        return _UNKNOWN if isinstance(readout, Summed) else Extent(0, dice.high, dice.high + 1)
    return _of(whole.bounds, whole.outcomes, (*faces, die))


def _faces_of(group: core.Members | core.Cards) -> Extent:
    if isinstance(group, core.Cards):
        return _listed(card for card, _ in group.cards)
    return extent(group.die)


def _of_scored_keep(pool: core.Pool, dice: Interval) -> Extent:
    """Dice that are unbounded but are counted or scored, which makes their sum finite."""
    kept = as_kept_sum(pool)
    if not kept or isinstance(kept.worth, Affine) or pool.symbols or not dice.is_finite:
        return _UNKNOWN
    if any(group.separate or not extent(group.count).is_finite for group in kept.groups):
        return _UNKNOWN
    return _of_copies(Extent(*dice, dice.high - dice.low + 1), _image(kept.worth, _UNKNOWN))


def _of_weights(row: Collection[int], die: Extent, is_full: bool) -> Extent:
    """Each weight takes one die, or perhaps none unless the pool `is_full`."""
    if not die.is_finite:
        return _UNKNOWN
    each = die.bounds if is_full else intervals.hull([die.bounds, Interval(0, 0)])
    bounds = intervals.added(intervals.scaled(each, weight) for weight in row)
    return Extent(*bounds, _multisets(die.outcomes + (not is_full), len(row)))
