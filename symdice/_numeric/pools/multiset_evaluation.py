"""Evaluating a function of whole throws by dynamic programming over their faces.

The function is a fold: `step(state, face, counts)` is told how many dice of each pool show each
face in turn. Of r dice left, c show this face with weight C(r, c) * w**c, and of a card with m
copies c are dealt in C(m, c) ways. Each state holds one table of weights over what is still unread
of the pools, so the step runs once for each state, face and counts that can really come up.

See Liu, "Icepool: efficient computation of dice pool probabilities", 2022.

>>> from symdice._numeric.pools.conditioned import FIRST, Batch
>>> two_d3 = Measure({(Batch(FIRST, ((1, 1), (2, 1), (3, 1)), 2),): 1}, 9)
>>> fold([two_d3], [1, 2, 3], False, lambda pair, face, counts: pair or counts == (2,)).weights
{True: 3, False: 6}
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from math import comb
from operator import add, sub
from typing import Any, NamedTuple

from symdice._algebra.batches import polled
from symdice._algebra.domains import guard_product, middle_value, operand_bits
from symdice._algebra.measure import Measure
from symdice._limits.deadline import STEPS_PER_SECOND, poll, refuse_if_hopeless, tracked
from symdice._limits.sizes import require, require_room
from symdice._numeric.pools.conditioned import (
    WHAT,
    ConditionedPool,
    Faces,
    bytes_per_entry,
    faces_of,
    power,
    ways_to_show,
)
from symdice._rules.outcomes import Outcome, sort_key
from symdice._rules.syntax.recorded import Counts

FoldStep = Callable[[Any, Outcome, Counts], Hashable]
_LISTING = "listing every hand"
_BYTES_PER_OPTION = 130
_KEPT_ROWS = 64
_OPTIONS_PER_POLL = 500
_BITS_PER_POLL = 2**16


class Undealt(NamedTuple):
    """The cards not yet visited, and how many each of several hands still needs."""

    cards: Faces
    sizes: Counts


Unread = ConditionedPool | Undealt
"""The dice or cards of one pool that show faces which are still to be visited."""
_Option = tuple[Counts, Any, Any]
"""How many of a pool show a face, what is unread then, and the weight of that."""
_Coded = tuple[int, int, Any]
"""An option of all the pools together, with its counts and what is unread as numbers."""
_Tables = dict[Any, dict[int, Any]]
"""For each state of the fold, the weight of each code for what is unread."""


def possible_faces(pools: Sequence[Measure[Unread]], upwards: bool) -> tuple[Outcome, ...]:
    """Every face that some pool can show, in order."""
    faces: set[Outcome] = set()
    for unread in (unread for pool in pools for unread in pool.weights):
        if isinstance(unread, Undealt):
            faces.update(card for card, _ in unread.cards if any(unread.sizes))
        else:
            faces |= faces_of(unread)
    return tuple(sorted(faces, key=sort_key, reverse=not upwards))


def fold(
    pools: Sequence[Measure[Unread]],
    faces: Sequence[Outcome],
    start: Hashable,
    step: FoldStep,
    idle: bool = False,
) -> Measure[Any]:
    """The last state. If `idle`, a face that no die shows leaves any state as it is.

    A state can then be set aside as soon as no dice are left.
    """
    reader = _Reader(pools, faces)
    tables: _Tables = {start: reader.first}
    last: dict[Any, Any] = defaultdict(int)
    for face in tracked(faces, WHAT):
        tables = _advanced(tables, *reader.options(face), face, step)
        if idle and (done := reader.exhausted) is not None:
            for state in [state for state, table in tables.items() if done in table]:
                last[state] += tables[state].pop(done)
            tables = {state: table for state, table in tables.items() if table}
            require_room(WHAT, len(last))
    for state, table in tables.items():
        last[state] += sum(table.values())
    return Measure({state: weight for state, weight in last.items() if weight}, reader.total)


def every_hand(pool: Measure[Unread], several: int | None) -> Measure[Any]:
    """What the dice show in rising order, or a tuple of `several` such hands.

    This is the fold whose state is the dice so far. Different counts lead to different states, so
    all the hands with the same dice unread move together.
    """
    faces = possible_faces([pool], upwards=True)
    reader, empty = _Reader([pool], faces), () if several is None else ((),) * several
    hands: dict[Any, Any] = {code: {empty: weight} for code, weight in reader.first.items()}
    listed: dict[Any, Any] = {}
    for face in tracked(faces, _LISTING):
        listed |= hands.pop(reader.exhausted, {})
        (by_code, counts), parts, held = reader.options(face), dict[Any, Any](), len(listed)
        for code, own in hands.items():
            hand, weight = middle_value(own.items())
            length = len(hand) if several is None else sum(map(len, hand)) + 8 * several
            for shown, after, ways in by_code[code]:
                held += len(own)
                size = held * (bytes_per_entry(weight) + 8 * (length + sum(counts[shown])))
                require("memory", size >> 20, _LISTING)
                guard_product(weight, ways, _LISTING)
                new = _extended(own, [(face,) * c for c in counts[shown]], several, ways)
                if (part := parts.setdefault((after, shown), new)) is not new:
                    part |= {x: part.get(x, 0) + w for x, w in polled(new.items(), _LISTING)}
        hands = {}
        for (after, _), part in parts.items():
            if hands.setdefault(after, part) is not part:
                hands[after] |= part
    for own in hands.values():
        listed |= own
    require_room(_LISTING, len(listed))
    is_numeric = isinstance(reader.total, int)
    return Measure(listed if is_numeric else {x: w for x, w in listed.items() if w}, reader.total)


def _extended(hands: dict[Any, Any], more: list[Any], several: int | None, ways: Any) -> Any:
    if not any(more) and type(ways) is int and ways == 1:
        return dict(hands)
    pairs = polled(hands.items(), _LISTING, operand_bits(ways) + sum(map(len, more)))
    if several is None:
        (dice,) = more
        return {hand + dice: weight * ways for hand, weight in pairs}
    return {tuple(map(add, hand, more)): weight * ways for hand, weight in pairs}


class _Kind(NamedTuple):
    """The faces that a die has yet to be asked about, as a linked list.

    `later` is the number of the kind without `face`, and `room` is how many cards that has.
    """

    face: Outcome
    weight: Any
    later: int | None
    room: int | None


_Left = tuple[tuple[int, Any], ...]
"""What is unread of one pool: how many there are of each kind, or how many each hand needs."""


class _Reader:
    """How several pools can show each face in turn, for each way that they can stand before it.

    Dice that have the same faces left are of one kind, whichever batch they come from. All that is
    unread of the pools has a code, and so have their counts, so that the inner loop meets no tuple.
    """

    def __init__(self, pools: Sequence[Measure[Unread]], faces: Sequence[Outcome]) -> None:
        self._places = {face: place for place, face in enumerate(faces)}
        self._numbers: dict[_Kind, int] = {}
        self._kinds: list[_Kind] = []
        self._number, self._ways = cache(self._number_of), lru_cache(_KEPT_ROWS)(ways_to_show)
        first, *others = (pool.map(lambda unread: (self._left(unread),)) for pool in pools)
        joint: Measure[Any] = first
        for pool in others:
            joint = joint.product(pool, lambda earlier, own: earlier + own)
        self._codes = {left: code for code, left in enumerate(joint.weights)}
        self._nothing = ((),) * len(pools)
        self._widths = [
            len(unread.sizes) if isinstance(unread := next(iter(pool.weights)), Undealt) else 1
            for pool in pools
        ]
        self.first, self.total = dict(enumerate(joint.weights.values())), joint.total

    @property
    def exhausted(self) -> int | None:
        """The code for nothing unread, if it can be so after the last face that was asked about."""
        return self._codes.get(self._nothing)

    def _left(self, unread: Unread) -> _Left:
        if isinstance(unread, Undealt):
            return ((self._number(unread.cards, True), unread.sizes),) if any(unread.sizes) else ()
        return self._merged([(self._number(x.faces, x.dealt), x.size) for x in unread])

    def _number_of(self, faces: Faces, dealt: bool) -> Any:
        later, cards = None, 0
        for face, weight in polled(sorted(faces, key=lambda x: -self._places[x[0]]), WHAT):
            kind = _Kind(face, weight, later, cards if dealt else None)
            if (later := self._numbers.setdefault(kind, len(self._kinds))) == len(self._kinds):
                self._kinds.append(kind)
            cards += weight if dealt else 0
        return later

    def _merged(self, batches: list[tuple[int, int]]) -> _Left:
        """The batches in order, with dice of one kind as one."""
        merged: list[tuple[int, int]] = []
        for kind, size in sorted(batches):
            if merged and merged[-1][0] == kind and self._kinds[kind].room is None:
                size += merged.pop()[1]
            merged.append((kind, size))
        return tuple(merged)

    def options(self, face: Outcome) -> tuple[dict[int, list[_Coded]], Any]:
        """For each code, the options at the next face. Second comes the meaning of their counts.

        Each pool's counts, and what it leaves unread, are numbered. The numbers of all the pools
        are the digits of the codes.
        """
        joined: dict[int, list[_Coded]] = {}
        every_count: list[list[Counts]] = []
        every_rest: list[list[_Left]] = []
        for lefts, width in zip(zip(*self._codes, strict=True), self._widths, strict=True):
            counts, rests, own = dict[Counts, int](), dict[_Left, int](), dict[_Left, Any]()
            size = 0
            for left in dict.fromkeys(lefts):
                poll(WHAT)
                own[left] = [
                    (counts.setdefault(c, len(counts)), rests.setdefault(rest, len(rests)), ways)
                    for c, rest, ways in self._options(left, face, width)
                ]
                size += len(own[left])
                require("memory", _BYTES_PER_OPTION * size >> 20, WHAT)
            more = dict(zip(self._codes.values(), map(own.__getitem__, lefts), strict=True))
            joined = _joined(joined, more, len(counts), len(rests)) if joined else more
            every_count.append(list(counts))
            every_rest.append(list(rests))
        if len(every_rest) == 1:
            self._codes = {(rest,): code for rest, code in rests.items()}
            return joined, every_count[0]
        reached = {
            code for options in polled(joined.values(), WHAT, 1000) for _, code, _ in options
        }
        self._codes = {_digits(code, every_rest): code for code in polled(reached, WHAT)}
        return joined, _JointCounts(every_count)

    def _options(self, left: _Left, face: Outcome, width: int) -> Iterable[_Option]:
        showing = [batch for batch in left if self._kinds[batch[0]].face == face]
        if not showing:
            return [((0,) * width, left, 1)]
        if isinstance(showing[0][1], tuple):
            return _dealt(self._kinds[showing[0][0]], showing[0][1])
        if len(left) == 1:
            return self._of_batch(*left[0])
        others = tuple([batch for batch in left if self._kinds[batch[0]].face != face])
        weights: dict[tuple[int, _Left], Any] = {(0, others): 1}
        for batch in showing:
            earlier, weights, splits = weights, defaultdict(int), self._of_batch(*batch)
            for (count, unread), weight in earlier.items():
                poll(WHAT)
                for (more,), rest, ways in splits:
                    weights[count + more, self._merged([*unread, *rest])] += weight * ways
            require_room(WHAT, len(weights))
        return [((count,), unread, weight) for (count, unread), weight in weights.items()]

    def _of_batch(self, kind: int, size: int) -> list[_Option]:
        _, weight, later, room = self._kinds[kind]
        if later is None:
            return [((size,), (), power(weight, size) if room is None else comb(weight, size))]
        refuse_if_hopeless(size * (30 + size // 100) if room is None else 0, WHAT)
        ways = self._ways(weight, size, size, room is not None)
        return [
            ((c,), ((later, size - c),) if c < size else (), ways[c])
            for c in range(0 if room is None else max(size - room, 0), len(ways))
        ]


def _joined(
    first: dict[int, list[_Coded]], second: dict[int, list[_Coded]], counts: int, rests: int
) -> dict[int, list[_Coded]]:
    """The options with those of one more pool, which has so many counts and ways to be left."""
    size = sum([len(options) * len(second[code]) for code, options in first.items()])
    require("memory", _BYTES_PER_OPTION * size >> 20, WHAT)
    return {
        code: [
            (c * counts + d, x * rests + y, v * w)
            for c, x, v in polled(options, WHAT, 64 * len(second[code]))
            for d, y, w in second[code]
        ]
        for code, options in first.items()
    }


def _digits(code: int, meanings: Sequence[Sequence[Any]]) -> tuple[Any, ...]:
    """What each digit of a code stands for, in mixed radix."""
    digits = []
    for meaning in reversed(meanings):
        code, digit = divmod(code, len(meaning))
        digits.append(meaning[digit])
    return tuple(digits[::-1])


class _JointCounts(dict[int, Counts]):
    """The counts of several pools by their code, each worked out when it is first wanted."""

    def __init__(self, by_pool: Sequence[Sequence[Counts]]) -> None:
        self._by_pool = by_pool

    def __missing__(self, code: int) -> Counts:
        return self.setdefault(code, sum(_digits(code, self._by_pool), ()))


def _advanced(
    tables: _Tables, by_code: Mapping[int, list[_Coded]], counts: Any, face: Outcome, step: FoldStep
) -> _Tables:
    """The tables after one more face."""
    if not tables:
        return {}
    following: _Tables = {}
    entries, widest = 0, max(map(len, by_code.values()))
    if len(tables) * len(by_code) * widest > STEPS_PER_SECOND // 1000:
        steps = sum([len(by_code[code]) for table in tables.values() for code in table])
        refuse_if_hopeless(steps, WHAT)
    usual = middle_value(middle_value(tables.values()).values())
    guard_product(usual, middle_value(middle_value(by_code.values()))[2], WHAT)
    bits = operand_bits(usual)
    is_light, unpolled = type(usual) is int and widest * (bits + 64) < _BITS_PER_POLL, 0
    for state, table in tables.items():
        targets: dict[int, dict[int, Any]] = {}
        for code, weight in table.items():
            options = by_code[code]
            for shown, after, factor in options if is_light else polled(options, WHAT, bits):
                if (target := targets.get(shown)) is None:
                    next_state = step(state, face, counts[shown])
                    if (target := following.get(next_state)) is None:
                        target = following[next_state] = {}
                        entries += 4  # an empty table takes that much
                    targets[shown] = target
                if after in target:
                    target[after] += weight * factor
                else:
                    target[after] = weight * factor
                    entries += 1
            if (unpolled := unpolled + widest) > _OPTIONS_PER_POLL:
                unpolled, size = 0, entries * bytes_per_entry(weight)
                require("memory", size >> 20, "a walk over the faces with this many states")
                poll(WHAT)
    return following


def _dealt(kind: _Kind, sizes: Counts) -> Iterator[_Option]:
    """The copies of one card go to the hands in turn, and the later cards have to fill them."""
    copies, short = kind.weight, sum(sizes) - (kind.room or 0)
    deals: list[tuple[Counts, int]] = [((), 1)]
    for i, size in enumerate(sizes):
        earlier, deals, least = deals, [], short - sum(sizes[i + 1 :])
        for counts, ways in earlier:
            used = sum(counts)
            for count in range(max(least - used, 0), min(size, copies - used) + 1):
                poll(WHAT)
                deals.append(((*counts, count), ways * comb(copies - used, count)))
            require_room(WHAT, len(deals))
    for counts, ways in deals:
        poll(WHAT)
        yield (
            counts,
            () if counts == sizes else ((kind.later, tuple(map(sub, sizes, counts))),),
            ways,
        )
