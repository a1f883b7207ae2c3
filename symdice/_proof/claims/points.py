"""Sample points of a claim's range, at which to look for a counterexample or to test a guess.

>>> [(int(point[k]), int(point[n])) for point in islice(sample_points(Claim(n, k, (k < n,))), 4)]
[(0, 1), (0, 2), (1, 2), (0, 3)]
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, count, islice
from math import ceil, floor

from sympy import Integer, Symbol, Tuple

from symdice._algebra.inequalities.regions import Region
from symdice._algebra.rationals import rational
from symdice._proof.claims.readings import readings, symbol_table_of
from symdice._proof.effort import EffortExhausted, budget, spend
from symdice._proof.kernel import claims
from symdice._proof.kernel.claims import Claim
from symdice._proof.kernel.syntax import Unsupported

Point = dict[Symbol, Fraction]
_TRIALS = 30
_FRACTIONS = tuple(map(Fraction, ("1/2", "1/3", "3/4", "1/5", "9/10", "2/3", "1/100", "99/100")))


def sample_points(claim: Claim, far: bool = False) -> Iterator[Point]:
    """Allowed points, nearest first; if `far`, also around the numbers that the claim names.

    Each symbol has a list of values to try. Points come in order of the sum of their values'
    positions in those lists, so that no symbol's values hold up the others'.
    """
    everything = Tuple(claim.lhs, claim.rhs, *claim.given)
    named = {abs(int(c)) for c in everything.atoms(Integer) if 3 < abs(c) < 10**9} if far else set()
    landmarks = sorted(
        {sign * c + step for c in named for step in (-1, 0, 1, 2) for sign in (1, -1)}, key=abs
    )
    declared = {readings(claim).get(s, s): s for s in claim.symbols}
    symbols, region = sorted(declared, key=lambda s: not s.is_integer), region_as_read(claim)
    for level in range(200 if symbols else 1):
        for read_point in _points_of_level(symbols, region, level, landmarks[:60]):
            spend(200)
            with suppress(Unsupported):
                point = {declared[s]: x for s, x in read_point.items()}
                if claims.is_allowed_point(claim, point, symbol_table_of(claim)):
                    yield point


def region_as_read(claim: Claim) -> Region:
    """The claim's range, with its symbols as they are read."""
    table = readings(claim)
    return Region.of((table.get(s, s) for s in claim.symbols), Tuple(*claim.given).xreplace(table))


def _points_of_level(
    symbols: Sequence[Symbol], region: Region, level: int, landmarks: Sequence[int]
) -> Iterator[Point]:
    """The points whose values' ranks add up to `level`."""
    if not symbols:
        yield from [{}] if level == 0 else []
        return
    first, *rest = symbols
    spend(300)
    for rank, x in enumerate(islice(_candidate_values(first, region, landmarks), level + 1)):
        if rest or rank == level:
            inner = Region(region.rows).subs({first: rational(x)}) if rest else region
            yield from (
                {first: x, **point}
                for point in _points_of_level(rest, inner, level - rank, landmarks)
            )


def _candidate_values(
    symbol: Symbol, region: Region, landmarks: Iterable[int]
) -> Iterator[Fraction]:
    """Values to try for one symbol, within its bounds.

    A bounded symbol that need not be an integer takes fixed fractions of its interval, then its
    ends. Any other takes the integers nearest 0, two fractions if it may, the landmarks, and then
    further integers.
    """
    if region.empty:
        return
    low, high = (row and row.form.root(symbol).constant for row in region.bounds(symbol))
    if not symbol.is_integer and low is not None and high is not None:
        yield from dict.fromkeys(
            [*(low + (high - low) * fraction for fraction in _FRACTIONS), low, high]
        )
        return
    start = max(ceil(low), 0) if low is not None else 0
    start = min(start, floor(high)) if high is not None else start
    steps = (start + sign * i for i in count() for sign in (1, -1)[: 1 + bool(i)])
    extra = [] if symbol.is_integer else [start + fraction for fraction in _FRACTIONS[:2]]
    seen = set()
    for x in chain[Fraction | int](islice(steps, 5), extra, landmarks, islice(steps, 400)):
        if x not in seen and (low is None or x >= low) and (high is None or x <= high):
            seen.add(x)
            yield Fraction(x)


def is_plausible(guess: Claim) -> bool:
    """Whether a guess holds at the first few points, and so is worth the search for a proof."""
    spend(5000)
    with budget(1), suppress(EffortExhausted, Unsupported):
        names = symbol_table_of(guess)
        for point in islice(sample_points(guess), _TRIALS):
            left, right = claims.side_values(guess, point, names)
            if claims.violates(left, right, guess.relation):
                return False
    return True
