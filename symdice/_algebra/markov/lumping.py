"""Merging the states of a Markov chain into blocks, which form a smaller chain.

A partition is *ordinarily lumpable* if the states of a block have the same chance of stepping into
each block (Kemeny and Snell, Finite Markov Chains, section 6.3). Then the block that a run is in is
itself a Markov chain, so it answers whatever does not tell the states of a block apart.

It is *exactly lumpable* if the states of a block have the same chance at the start, and the same
sum of chances of being entered from each block (Buchholz, "Exact and ordinary lumpability in finite
Markov chains", 1994). Then they are equally likely at all times, so a block's chance gives theirs.

Each is the other on the transposed matrix, and one partition refinement finds both. Polynomial
weights are compared as polynomials, so states are merged only if that is right at all values.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cache
from itertools import compress
from math import gcd
from typing import Any, NamedTuple

from symdice._algebra.batches import polled
from symdice._algebra.domains import guard_polynomial_gcd, least_common_multiple
from symdice._algebra.markov.chains import Chain, Transition
from symdice._algebra.measure import Measure, in_lowest_terms
from symdice._limits.deadline import poll

_WHAT = "merging the states of a process"
_SMALL_CYCLE = 16

Column = Iterable[tuple[int, Any]]
"""The entries of one column of a matrix, each after the number of its row."""


def coarsest_partition(
    labels: Sequence[Hashable],
    column: Callable[[int], Column],
    scaled: Callable[[int, Any], Hashable] | None = None,
    *,
    has_equal_rows: bool = False,
) -> list[int]:
    """The fewest blocks of equal labels, in each of which all rows have the same sum in each block.

    The result is the block of each index, with blocks numbered in the order of their first ones.
    Sums are compared as `scaled(row, sum)`, if that is given. `has_equal_rows` says that the whole
    rows of any one label are known to have equal sums.

    Each block serves once as a *splitter*: the others are split by their rows' sums within it. When
    a block splits, only the smaller part becomes a new splitter, since the sums within the other
    follow by subtraction. So a column is read O(log n) times, and m entries take O(m log n) steps
    (Valmari and Franceschinis, "Simple O(m log n) time Markov chain lumping", 2010).

    In a path of five, the two halves are mirror images:

    >>> neighbours = [[1], [0, 2], [1, 3], [2, 4], [3]]
    >>> coarsest_partition([""] * 5, lambda j: [(i, 1) for i in neighbours[j]])
    [0, 1, 2, 1, 0]
    """
    block_of = _numbered(labels)
    blocks: list[set[int]] = [set() for _ in range(max(block_of) + 1)]
    for index, block in enumerate(block_of):
        blocks[block].add(index)
    splitters = sorted(range(len(blocks)), key=lambda block: -len(blocks[block]))
    del splitters[: int(has_equal_rows)]
    while splitters and len(blocks) < len(labels):
        sums: dict[int, Any] = {}
        for index in blocks[splitters.pop()]:
            poll(_WHAT)
            for row, entry in column(index):
                sums[row] = sums[row] + entry if row in sums else entry
        parts: dict[Hashable, set[int]] = defaultdict(set)
        for row, total in sums.items():
            if len(blocks[block := block_of[row]]) > 1 and total:
                parts[block, scaled(row, total) if scaled else total].add(row)
        for part in parts.values():
            rest = blocks[block := block_of[next(iter(part))]]
            if len(part) < len(rest):
                rest -= part
                if len(rest) < len(part):
                    blocks[block], part = part, rest
                splitters.append(new_block := len(blocks))
                blocks.append(part)
                for index in part:
                    block_of[index] = new_block
    return _numbered(block_of)


def _numbered(labels: Iterable[Hashable]) -> list[int]:
    """A number for each label, from 0 on in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


class Lumping(NamedTuple):
    """A chain whose states are the blocks of another's, and the block of each state of that."""

    chain: Chain
    block_of: Sequence[int]

    def members(self) -> list[list[int]]:
        """The states of each block, in order."""
        members: list[list[int]] = [[] for _ in self.chain.steps]
        for state, block in enumerate(self.block_of):
            members[block].append(state)
        return members

    def of_blocks(self, values: Sequence[Any]) -> Sequence[Any]:
        """For each block, what is listed for its first state."""
        if len(self.chain.steps) == len(values):
            return values
        return [values[states[0]] for states in self.members()]

    def shared_out(self, blocks: Measure[int]) -> Measure[int]:
        """The chance of each block in equal shares among its states, as in an exact lumping."""
        if len(self.chain.steps) == len(self.block_of):
            return blocks
        members = self.members()
        scale = least_common_multiple(map(len, members))
        shares = {b: weight * (scale // len(members[b])) for b, weight in blocks.weights.items()}
        weights = {state: share for block, share in shares.items() for state in members[block]}
        return Measure(weights, blocks.total * scale)


def unmerged(chain: Chain) -> Lumping:
    """The chain as it is, with a block for each state."""
    return Lumping(chain, range(len(chain.steps)))


def lumped(chain: Chain, labels: Sequence[Hashable] | None = None) -> Lumping:
    """The coarsest ordinary lumping that keeps apart the ends, and states with different labels.

    If only ends would merge, the chain is left as it is. A fair walk from the middle of 0..4 to
    either end needs only its distance from there:

    >>> steps = [None, *(Transition((x - 1, x + 1), (1, 1), 2) for x in (1, 2, 3)), None]
    >>> small, block_of = lumped(Chain(steps, Transition((2,), (1,), 1)))
    >>> block_of, small.step(2)
    ([0, 1, 2, 1, 0], Transition(targets=(1,), weights=(1,), total=1))
    """
    is_end = [step is None for step in chain.steps]
    kinds = is_end if labels is None else list(zip(is_end, labels, strict=True))
    if len(set(kinds)) == len(kinds):
        return unmerged(chain)
    entries: list[list[tuple[int, Any]]] = [[] for _ in kinds]
    for state, step in enumerate(chain.steps):
        if step:
            poll(_WHAT)
            for target, weight in zip(step.targets, step.weights, strict=True):
                entries[target].append((state, weight))
    block_of = coarsest_partition(
        kinds, entries.__getitem__, _as_chance(chain), has_equal_rows=not chain.is_killed
    )
    if _merges_only_ends(chain, block_of):
        return unmerged(chain)
    one_step = dict(zip(block_of, chain.steps, strict=True))  # any state's will do for its block
    steps = [step and _into_blocks([step], block_of) for step in one_step.values()]
    start = _into_blocks([chain.start], block_of)
    return Lumping(Chain(steps, start, is_killed=chain.is_killed), block_of)


def _merges_only_ends(chain: Chain, block_of: Sequence[int]) -> bool:
    """Whether the blocks save no equation, so that a new chain is not worth building."""
    running = list(compress(block_of, chain.steps))
    return len(set(running)) == len(running)


def _as_chance(chain: Chain) -> Callable[[int, Any], Hashable] | None:
    """What gives a weight of a state's step in lowest terms, or None if all totals are equal."""
    if len({step.total for step in chain.steps if step}) <= 1:
        return None
    totals = [step and step.total for step in chain.steps]

    def of_integer(state: int, weight: int) -> tuple[int, int]:
        total: Any = totals[state]
        common = gcd(weight, total)
        return weight // common, total // common

    @cache
    def cancelled(weight: Any, total: Any) -> Hashable:
        guard_polynomial_gcd(weight, total, _WHAT)
        return weight.cancel(total)

    if isinstance(chain.start.total, int):
        return of_integer
    return lambda state, weight: cancelled(weight, totals[state])


def exactly_lumped(chain: Chain, labels: Sequence[Hashable] | None = None) -> Lumping:
    """The coarsest exact lumping that keeps apart the ends, and different labels or totals.

    The walk of `lumped` is as likely to be on either side of the middle:

    >>> steps = [None, *(Transition((x - 1, x + 1), (1, 1), 2) for x in (1, 2, 3)), None]
    >>> halves = exactly_lumped(Chain(steps, Transition((2,), (1,), 1)))
    >>> halves.block_of, halves.shared_out(halves.chain.after(2)).chances()
    ([0, 1, 2, 1, 0], {0: 1/4, 4: 1/4, 2: 1/2})
    """
    at_start = dict(chain.start.pairs())
    kinds = [
        (step and step.total, at_start.get(state), labels and labels[state])
        for state, step in enumerate(chain.steps)
    ]
    block_of = coarsest_partition(kinds, lambda s: step.pairs() if (step := chain.steps[s]) else ())
    if _merges_only_ends(chain, block_of):
        return unmerged(chain)
    steps_of: dict[int, list[Transition]] = {block: [] for block in block_of}
    for block, step in zip(block_of, chain.steps, strict=True):
        if step:
            steps_of[block].append(step)
    steps = [_into_blocks(each, block_of) if each else None for each in steps_of.values()]
    start = _into_blocks([chain.start], block_of)
    return Lumping(Chain(steps, start, is_killed=chain.is_killed), block_of)


def has_large_cycle(chain: Chain) -> bool:
    """Whether solving the chain takes an elimination that costs far more than a search to merge."""
    return any(len(cycle) > _SMALL_CYCLE for cycle in chain.cycles)


def for_rewards(chain: Chain, rewards: Sequence[int]) -> tuple[Chain, Sequence[int]]:
    """A small chain with its rewards, whose total over a run has the same distribution.

    Either kind of lumping keeps that, if the states of a block have one reward. One kind can spoil
    the other, so where the ordinary one leaves much to solve, the exact one is tried afresh.
    """
    small = lumped(chain, rewards)
    if has_large_cycle(small.chain):
        even = exactly_lumped(chain, rewards)
        if len(even.chain.steps) < len(small.chain.steps):
            small = lumped(even.chain, rewards := even.of_blocks(rewards))
    return small.chain, small.of_blocks(rewards)


def _into_blocks(steps: Collection[Transition], block_of: Sequence[int]) -> Transition:
    """The block that is entered by one of these steps, picked at random. Their totals are equal."""
    weights: dict[int, Any] = {}
    for step in polled(steps, _WHAT):
        for target, weight in zip(step.targets, step.weights, strict=True):
            block = block_of[target]
            weights[block] = weights[block] + weight if block in weights else weight
    possible = {block: weight for block, weight in weights.items() if weight}
    return Transition.of(in_lowest_terms(Measure(possible, step.total * len(steps))))
