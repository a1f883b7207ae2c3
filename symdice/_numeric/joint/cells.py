"""Piecewise linear functions of counts that explosions move in several directions.

Each piece asks for the part of a distribution (see `tallies`) within a polyhedral cell: a set of
bounds on linear forms in the counts. The bounds are applied one at a time. Take one whose form no
step of any walk lowers.

- An upper bound leaves room for finitely many of the steps that raise the form. Write a walk's
  steps as a + b, where b raises it and a does not. Then 1/(1 - a - b)**n is the sum over k of
  C(n + k - 1, k) * b**k / (1 - a)**(n + k), and only the first few k matter. Each term is a part
  again, with b**k in its starts, and with fewer directions.
- A lower bound is everything, less the part that is below it.

With fewer directions, a form that went both ways may now go one way. A last bound needs none of
this if the form has a law of its own. What stays out of reach is a form that one walk moves both
ways. That takes a diagonal of the generating function, which is algebraic and in general not
rational (Stanley, Enumerative Combinatorics 2, section 6.3): a d10 that explodes on 9 and 10
shows as many of each with chance sqrt(6)/3.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

from symdice._algebra.domains import (
    checked_product,
    checked_sum,
)
from symdice._algebra.intervals import EVERYTHING, Interval, intersection, negated
from symdice._algebra.measure import Measure
from symdice._algebra.rationals import ratio
from symdice._limits.deadline import keep, poll, refuse_if_hopeless, tracked
from symdice._limits.sizes import bytes_for, require_room
from symdice._numeric import operations
from symdice._numeric.joint.packing import WHAT
from symdice._numeric.joint.tallies import (
    JointCounts,
    Part,
    Walk,
    gathered,
    impossible,
    stepped,
    walk_law,
)
from symdice._numeric.law import Law
from symdice._numeric.sublaw import between
from symdice._rules.syntax.recorded import CountPieces, Counts, LinearBound, Piece, dot, is_within
from symdice.errors import UnsupportedError

Bounds: TypeAlias = Mapping[Counts, Interval]
"""A polyhedral cell: the interval that each linear form must lie in."""
_Pending: TypeAlias = tuple[Part, Bounds]
"""A part, and the bounds that are still to be applied to it."""


class Summand(NamedTuple):
    """A term of a mixture, whose chance may be negative.

    Its outcome is a roll of `law`, plus so many copies of each walk that steps both ways.
    """

    chance: Fraction
    law: Law
    two_way: tuple[tuple[Measure[int], int], ...] = ()


class _BothWays(Exception):
    """The bounds that are left are on forms that the steps both raise and lower."""


class Cell:
    """The joint counts within a cell. Cells that begin with the same bounds share that work."""

    def __init__(self, pending_parts: Sequence[_Pending]) -> None:
        self.pending_parts = pending_parts
        self._inner: dict[LinearBound, Cell] = {}

    @classmethod
    def of(cls, joint: JointCounts) -> "Cell":
        return cls([(part, {}) for part in joint.parts])

    def within(self, bounds: Iterable[LinearBound]) -> "Cell":
        cell = self
        for bound in bounds:
            poll(WHAT)
            if bound not in cell._inner:
                cell._inner[bound] = Cell(
                    [(part, narrowed(left, bound)) for part, left in cell.settled]
                )
            cell = cell._inner[bound]
        return cell

    @cached_property
    def settled(self) -> list[_Pending]:
        """The parts after every bound that takes a direction away, or that no step crosses."""
        return [part for pending in self.pending_parts for part in _settled(*pending)]


def narrowed(bounds: Bounds, bound: LinearBound) -> Bounds:
    """The cell with one more bound."""
    form, low, high = bound
    return {**bounds, form: intersection(bounds.get(form, EVERYTHING), Interval(low, high))}


def span(part: Part, form: Counts) -> Interval:
    """The least and the greatest value of a form."""
    poll(WHAT)
    values = [dot(form, start) for start in part.starts.weights]
    moves = [0, *(dot(form, step) for step in part.directions)]
    return Interval(None if min(moves) else min(values), None if max(moves) else max(values))


class _Rising(NamedTuple):
    """A bound on the form `key`, turned round if need be, so that no step lowers `form`."""

    is_open: bool
    room: int
    """How far the form can rise from its least value and be at most `top`."""
    key: Counts
    form: Counts
    top: int
    """The greatest value allowed, or if the bound `is_open` above, the greatest ruled out."""


def _classified(part: Part, bounds: Bounds) -> tuple[Part, Bounds, list[_Rising]]:
    """Apply the bounds that no step crosses. Of the rest, list the one-way ones, easiest first."""
    left, rising = {}, []
    for key, (low, high) in bounds.items():
        if not part.starts:
            break
        least, most = span(part, key)
        if least is not None and most is not None:
            part = Part(part.starts.where(partial(is_within, bound=(key, low, high))), part.walks)
            continue
        left[key], form = Interval(low, high), key
        if most is not None:
            form, least = tuple([-c for c in key]), -most
            low, high = negated(left[key])
        if least is None:
            continue
        if high is not None:
            rising.append(_Rising(False, high - least, key, form, high))
        elif low is not None and low > least:
            rising.append(_Rising(True, low - 1 - least, key, form, low - 1))
        else:
            del left[key]
    return part, left, sorted(rising)


def _settled(part: Part, bounds: Bounds) -> Iterator[_Pending]:
    """The part, split by upper bounds until no form that only rises has one left."""
    part, bounds, rising = _classified(part, bounds)
    if not part.starts:
        return
    if not rising or rising[0].is_open:
        yield part, bounds
        return
    for inner in _up_to(part, rising[0]):
        yield from _settled(inner, bounds)


def _up_to(part: Part, bound: _Rising) -> list[Part]:
    """Where the form is at most `top`, as parts in which no step moves it."""
    moving = [walk for walk in part.walks if any(dot(bound.form, step) for step, _ in walk)]
    parts = [Part(part.starts, {w: n for w, n in part.walks.items() if w not in moving})]
    for walk in moving:
        parts = gathered(
            [
                x
                for earlier in parts
                for x in _with_raising_steps(earlier, walk, part.walks[walk], bound)
            ]
        )
    return parts


def _with_raising_steps(part: Part, walk: Walk, copies: int, bound: _Rising) -> Iterator[Part]:
    """The part plus so many walks, for each number k of their steps that raise the form.

    Leaving the other steps aside, k has a negative binomial law. Each of the k steps, and each
    walk's end, comes after a walk of its own over the other steps.
    """
    others = tuple((step, chance) for step, chance in walk if not dot(bound.form, step))
    raising = {step: chance for step, chance in walk if dot(bound.form, step)}
    again = sum(raising.values()) / (1 - sum((chance for _, chance in others), Fraction(0)))
    refuse_if_hopeless(1500 * bound.room // max(dot(bound.form, step) for step in raising), WHAT)
    require_room(WHAT, bits=copies * (again.denominator.bit_length() - 1))
    starts, one_step, chance, k = part.starts, Measure.of(raising), (1 - again) ** copies, 0
    while starts := starts.where(partial(is_within, bound=(bound.form, None, bound.top))):
        bits = chance.denominator.bit_length()
        keep(bytes_for(len(starts.weights), 2 * bits + 60 * len(bound.form) + 800), WHAT)
        walks = Counter(part.walks) + Counter({others: copies + k} if others else {})
        yield Part(starts, walks).scaled(chance.numerator, chance.denominator)
        chance = checked_product(chance, again * (copies + k) / (k + 1), WHAT)
        starts, k = starts * one_step, k + 1


def _summands(part: Part, bounds: Bounds, value: int, slopes: Counts) -> Iterator[Summand]:
    """The score value + dot(slopes, counts), on the part that is within the bounds.

    With no bound left, it is the start's score plus those of the walks. Otherwise the easiest bound
    is applied. One that is open above gives the part without it, less the part that lies below it.
    """
    part, bounds, rising = _classified(part, bounds)
    if not part.starts:
        return
    if not bounds:
        starts = part.starts.map(lambda start: value + dot(slopes, start))
        laws, two_way = _walk_laws(part, slopes)
        yield Summand(_chance(starts), operations.add([_law(starts), *laws]), two_way)
    elif len(bounds) == 1 and (direct := _by_law_of_form(part, bounds, value, slopes)) is not None:
        yield from direct
    elif not rising:
        raise _BothWays
    else:
        first = rising[0]
        if first.is_open:
            bounds = {key: interval for key, interval in bounds.items() if key != first.key}
            yield from _summands(part, bounds, value, slopes)
        for inner in _up_to(part, first):
            for summand in _summands(inner, bounds, value, slopes):
                yield summand._replace(chance=-summand.chance) if first.is_open else summand


def _chance(part: Measure[int]) -> Fraction:
    return ratio(part.mass, part.total)


def _law(part: Measure[int]) -> Law:
    return Law.of_weights(part.weights)


def _walk_laws(part: Part, form: Counts) -> tuple[list[Law], tuple[tuple[Measure[int], int], ...]]:
    """What the walks add to a form: the laws of those that go one way, and the others' steps."""
    laws, two_way = [], []
    for walk, copies in part.walks.items() if any(form) else ():
        steps = stepped(walk, partial(dot, form))
        if law := walk_law(steps, copies):
            laws.append(law)
        else:
            two_way.append((steps, copies))
    return laws, tuple(two_way)


def _by_law_of_form(part: Part, bounds: Bounds, value: int, slopes: Counts) -> list[Summand] | None:
    """For one bound, if its form has a law, and the steps move the score by a multiple of it.

    The score is then `factor` times the form, plus an offset that depends only on the start. So
    the starts are grouped by offset, and the law of the form is cut to the bound for each group.
    """
    ((form, (low, high)),) = bounds.items()
    moves = [(dot(form, step), dot(slopes, step)) for step in part.directions]
    factor = next(rise // run for run, rise in moves if run)
    laws, two_way = _walk_laws(part, form)
    if two_way or any(rise != factor * run for run, rise in moves):
        return None
    by_offset: dict[int, Counter[int]] = defaultdict(Counter)
    for start, weight in part.starts.weights.items():
        first = dot(form, start)
        by_offset[value + dot(slopes, start) - factor * first][first] += weight
    terms = []
    for offset, weights in by_offset.items():
        starts = Measure(weights, part.starts.total)
        whole = operations.add([_law(starts), *laws])
        if factor:
            inside = between(whole, low, high)
            chance, law = inside.chance, operations.scale(inside.law, factor)
        else:
            chance, law = Fraction(1) if high is None else whole.at_most(high), Law(0)
            chance = max(chance - (0 if low is None else whole.at_most(low - 1)), Fraction(0))
        terms.append(Summand(chance * _chance(starts), operations.add([law, Law(offset)])))
    return terms


def summands(joint: JointCounts, table: CountPieces) -> list[Summand]:
    """The function's value, as terms whose chances add up to that of its conditions.

    If the pieces that are out of reach all have one value, its chance is what the others leave.
    """
    cell = Cell.of(joint)

    def of_piece(piece: Piece) -> list[Summand]:
        bounds, value, slopes = piece
        inside = cell.within(bounds).pending_parts
        return [
            x for pending in inside for x in _summands(*pending, value or 0, slopes) if x.chance
        ]

    terms, stuck = list[Summand](), set[tuple[int, Counts]]()
    for piece in tracked([x for x in table.pieces if x[1] is not None], WHAT):
        try:
            terms += of_piece(piece)
        except _BothWays:
            stuck.add(piece[1:])
    if stuck:
        (value, slopes), *others = stuck
        if others or any(slopes):
            raise _not_rational()
        try:
            ruled_out = [x for piece in table.pieces if piece[1] is None for x in of_piece(piece)]
        except _BothWays:
            raise _not_rational() from None
        if rest := 1 - _total([*terms, *ruled_out]):
            terms.append(Summand(rest, Law(value)))
    if not _total(terms):
        raise impossible()
    return terms


def _total(terms: Iterable[Summand]) -> Fraction:
    total = Fraction(0)
    for summand in terms:
        total = checked_sum(total, summand.chance, WHAT)
    return total


def _not_rational() -> UnsupportedError:
    return UnsupportedError(
        "this compares counts whose difference explosions move both up and down without bound, "
        "and such a chance is in general not rational: a d10 that explodes on 9 and 10 shows as "
        "many of each with chance sqrt(6)/3. Bound a count as well, or cap the explosions with "
        "depth="
    )


def law_of(terms: Sequence[Summand]) -> Law:
    if any(summand.two_way for summand in terms):
        raise UnsupportedError(
            "one die's explosions move this score both up and down without bound, so it has no "
            "rational generating function; its mean and variance are still exact. Cap the "
            "explosions with depth="
        )
    return operations.mix((summand.law, summand.chance) for summand in terms)
