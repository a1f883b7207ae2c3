"""A seeded simulation beside the exact chances.

The gap between a mean of n throws and the exact mean is given in standard errors, that is, in
units of sqrt(variance / n). A frequency is the mean of an indicator, whose variance is p (1 - p).
Gaps are kept squared, so that they stay rational until they are printed.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from math import isqrt
from operator import itemgetter
from typing import Any, NamedTuple

from sympy import Expr, Rational, S

from symdice._algebra.rationals import rational
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution, roll_of
from symdice._api.queries import (
    chances,
    far_apart,
    listings,
    requirements,
    rounded_moments,
    sweeps,
    tables,
)
from symdice._render import decimals
from symdice._render.plots.bars import Bars, Series
from symdice._render.plots.curves import Curve, Curves
from symdice._render.plots.figure import Figure
from symdice._render.prose import outcome_labels
from symdice._render.tabular.table import Table
from symdice._rules import values
from symdice._rules.outcomes import quoted
from symdice.errors import ProofError

_MOST_BARS = 36
_MOST_ROLLS = 7
_LEAST_VARIANCE = 5
"""A count that varies less than this is far from normal, so its standard error would mislead."""


class Simulation(NamedTuple):
    figure: Figure
    table: Table | None
    verdict: str


def simulate(
    roll: Distribution, sweep: Mapping[str, Any], size: Any, seed: Any, outcome: str, log: bool
) -> Simulation:
    """Throw the roll `size` times at each point of the sweep. `outcome` names the axis."""
    size, seed = values.integer(size, "the number of samples", 1), values.integer(seed, "the seed")
    rolls = labelled_variants(roll, sweep)
    if rule_of(roll).non_integer is not None:
        return _compare_frequencies(rolls, size, seed)
    return _compare_means(rolls, size, seed, outcome, log)


def labelled_variants(
    roll: Distribution, sweep: Mapping[str, Any]
) -> list[tuple[str, Distribution]]:
    """The roll at the first few points of the sweep, each with its label."""
    variants = islice(sweeps.variants(rule_of(roll), sweep), _MOST_ROLLS)
    return [(sweeps.named_values(point) or "this roll", roll_of(rule)) for point, rule in variants]


def _verdict(compared: str, gaps: Sequence[Expr], seed: int) -> str:
    return (
        "As a separate check, a simulator that shares no code with the algebra throws the dice one "
        f"by one, from the seed {seed}. "
    ) + (
        f"The largest gap between {compared} is about {_square_root(max(gaps))} standard errors. "
        "A standard error is the usual size of a gap that luck makes, and a gap of 3 is rare."
        if gaps
        else "It rolled only outcomes that are possible, but too few to judge their frequencies."
    )


def _compare_means(
    rolls: Sequence[tuple[str, Distribution]], size: int, seed: int, outcome: str, log: bool
) -> Simulation:
    curves, rows, gaps, possible = [], [], [Rational(0)], ""
    for color, (label, roll) in enumerate(rolls):
        counts = Counter(roll.sample(size, seed=seed + color))
        node = requirements.concrete_core(rule_of(roll), "a simulation")
        if far := far_apart.curves([node], "pmf", None, None, tables.span):
            (exact,) = far
        else:
            low, high = tables.span(node, None, None, 30)
            high = max(high, *counts) if log else high
            exact = list(enumerate(chances.column(node, "pmf", low, high), low))
        if impossible := [k for k, chance in exact if counts[k] and not chance]:
            raise ProofError(
                f"the simulator rolled {impossible[0]} on {roll}, which the algebra rules out"
            )
        frequencies = [(k, Rational(counts[k], size)) for k, _ in exact if counts[k]]
        if not all(chance for _, chance in exact):
            possible = " of the possible outcomes"
        curves += [
            Curve(label, [(k, chance) for k, chance in exact if chance] or exact, color),
            Curve("", frequencies, color, sampled=True),
        ]
        mean = Rational(sum(k * count for k, count in counts.items()), size)
        exact_mean, variance = _mean_and_variance(roll)
        gaps.append(_squared_gap(mean - exact_mean, variance, size))
        rows.append((label, exact_mean, mean, _square_root(gaps[-1])))
    sample = _sample_in_words(size, len(rolls))
    figure = Figure(
        Curves(curves, outcome, "chance", log),
        f"Exact chances{possible} (joined) and their frequencies in {sample} (crosses).",
    )
    columns = ["roll", "exact mean", "simulated mean", "gap in standard errors"]
    printed_rows = [
        (label, *(decimals.fixed(x, rounded_moments.PLACES, is_chance=False) for x in means), gap)
        for label, *means, gap in rows
    ]
    table = Table(columns, printed_rows, title=f"The mean, exactly and over {sample}.")
    return Simulation(figure, table, _verdict("a simulated mean and the exact one", gaps, seed))


def _mean_and_variance(roll: Distribution) -> tuple[Expr, Expr]:
    """Where the exact ones are too long, they come from the decimals that a table shows."""
    if rounded := rounded_moments.rounded(rule_of(roll)):
        return rational(rounded[0]), rational(rounded[1] ** 2)
    return roll.mean(), roll.variance()


def _compare_frequencies(
    rolls: Sequence[tuple[str, Distribution]], size: int, seed: int
) -> Simulation:
    """For rolls of names or tuples, which have no mean, the frequencies are what is compared.

    There is no table if every outcome is too rare, or too nearly certain, to be judged.
    """
    laws = listings.in_numbers([rule_of(roll) for _, roll in rolls], "a simulation")
    drawn = listings.likeliest(laws, _MOST_BARS // len(rolls))
    series, rows, gaps = [], list[tuple[str | None, ...]](), []
    for i, ((name, roll), exact) in enumerate(zip(rolls, laws, strict=True)):
        counts = Counter(roll.sample(size, seed=seed + i))
        if impossible := [outcome for outcome in counts if outcome not in exact]:
            raise ProofError(
                f"the simulator rolled {quoted(impossible[0])} on {roll}, which the algebra "
                "rules out"
            )
        chances, frequencies = (
            [exact.get(x, S.Zero) for x in drawn],
            [Rational(counts[x], size) for x in drawn],
        )
        series.append(Series(name if len(rolls) > 1 else "", chances, frequencies))
        judged = [
            (_squared_gap(frequency - p, p * (1 - p), size), outcome, p, frequency)
            for outcome, p, frequency in zip(drawn, chances, frequencies, strict=True)
            if size * p * (1 - p) >= _LEAST_VARIANCE
        ]
        if judged:
            gap, outcome, *numbers = max(judged, key=itemgetter(0))
            rows.append(
                (
                    name,
                    outcome_labels.outcome_label(outcome),
                    *(decimals.fixed(x, 4, is_chance=False) for x in numbers),
                    _square_root(gap),
                )
            )
            gaps.append(gap)
        else:
            rows.append((name, None, None, None, None))
    sample = _sample_in_words(size, len(rolls))
    which = f" of the {len(drawn)} likeliest outcomes" * (
        len(drawn) < len(listings.all_outcomes(laws))
    )
    figure = Figure(
        Bars(list(map(outcome_labels.outcome_label, drawn)), series),
        f"Exact chances{which} (bars) and their frequencies in {sample} (crosses).",
    )
    columns = ["roll", "outcome", "exact chance", "frequency", "gap in standard errors"]
    table = Table(columns, rows, title=f"The outcome with the largest gap, over {sample}.")
    compared = "the frequency of an outcome drawn here and its exact chance"
    return Simulation(figure, table if gaps else None, _verdict(compared, gaps, seed))


def _sample_in_words(size: int, rolls: int) -> str:
    return f"{size:,} seeded rolls" + " each" * (rolls > 1)


def _squared_gap(gap: Expr, variance: Expr, size: int) -> Expr:
    """The square of the gap in standard errors, for a mean of `size` throws."""
    return gap**2 * size / variance if variance else Rational(0)


def _square_root(square: Expr) -> str:
    """Rounded to one decimal place, by integer arithmetic.

    >>> _square_root(Rational(2))
    '1.4'
    """
    tenths = (isqrt(int(400 * square)) + 1) // 2
    return f"{tenths // 10}.{tenths % 10}"
