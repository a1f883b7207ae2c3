"""Which use of Edge to choose."""

from collections.abc import Iterator

from sympy import Expr, Mul, Symbol

from symdice import Comparison, Math, Table, break_even, compare, plot, prove
from symdice._render import decimals
from symdice._writeups.writer import Writeup
from symdice.games import shadowrun
from symdice.symbols import n

_POOLS, _EDGES, _THRESHOLDS = range(3, 21), range(1, 8), range(1, 15)
_POOL, _EDGE, _THRESHOLD, _LIMIT = 13, 5, 9, 6


def write() -> Writeup:
    doc = Writeup("Edge: which to choose")
    doc.say(
        """A Shadowrun player with $n$ dice and Edge $e$ can take a Second Chance, which throws the
        misses again, or Break the Limit, which adds $e$ dice, explodes sixes and ignores the
        test's limit. Tim Adler's series of blog posts compares the two by their means. This note
        proves that rule, and then maps where it gives the wrong advice against a threshold."""
    )
    share = _by_the_mean(doc)
    _example(doc, share)
    for limit in (None, _LIMIT):
        _map(doc, share, limit)
    return doc


def _by_the_mean(doc: Writeup) -> Expr:
    e = Symbol("e", integer=True, nonnegative=True)
    second, breaking = shadowrun.second_chance(n), shadowrun.break_the_limit(n, e)
    share = break_even(second, breaking, e) / n
    for roll in (second, breaking):
        doc.rests_on(roll.theorem("mean"))
    doc.section("By the mean")
    doc.say(
        """Derivatives of the generating functions give Second Chance the mean $<<second>>$, and
        Breaking the Limit the mean $<<breaking>>$. The first less the second is as follows.""",
        second=second.mean(),
        breaking=breaking.mean(),
    )
    gap = second.mean() - breaking.mean()
    doc.steps(prove(gap, Mul(-gap.diff(e), n, share - e / n), given=[n >= 1]))
    doc.say(
        """The factor in front is positive. So Second Chance has the higher mean exactly when
        $e/n < <<share>>$, about <<near>>. Below, “the rule” means choosing this way.""",
        share=share,
        near=decimals.decimal(share, 2),
    )
    return share


def _comparison(pool: int, edge: int, limit: int | None) -> Comparison:
    return compare(
        shadowrun.second_chance(pool, limit=limit), shadowrun.break_the_limit(pool, edge)
    )


def _example(doc: Writeup, share: Expr) -> None:
    found = _comparison(_POOL, _EDGE, None)
    doc.section("Against a threshold")
    doc.say(
        """A test needs a number of hits, not a high average. With <<pool>> dice and Edge <<edge>>
        the rule picks <<pick>>. Yet against a threshold of <<threshold>>, Second Chance succeeds
        <<second>> of the time and Breaking the Limit <<breaking>>. Exploding dice are more spread
        out, so they do worse against low thresholds and better against high ones.""",
        pool=_POOL,
        edge=_EDGE,
        threshold=_THRESHOLD,
        pick="Second Chance" if share * _POOL > _EDGE else "Breaking the Limit",
        second=decimals.percent(found.first.at_least(_THRESHOLD), 3),
        breaking=decimals.percent(found.second.at_least(_THRESHOLD), 3),
    )
    rolls = found.first, found.second, shadowrun.second_chance(_POOL, limit=_LIMIT)
    labels = ["Second Chance", "Breaking the Limit", f"Second Chance, limit {_LIMIT}"]
    doc.figure(
        plot(
            *rolls,
            low=1,
            high=16,
            ask="at_least",
            labels=labels,
            title=f"The chance of k or more hits with {_POOL} dice and Edge {_EDGE}.",
        )
    )


def _map(doc: Writeup, share: Expr, limit: int | None) -> None:
    found = {(pool, edge): _comparison(pool, edge, limit) for pool in _POOLS for edge in _EDGES}
    where = "without a limit" if limit is None else f"with a limit of {limit}"
    doc.section(f"The map {where}")
    if limit is None:
        doc.say(
            """Each cell of the next table lists the thresholds against which Second Chance is
            better. Against all others, however high, it is not. A dagger marks the cells where the
            rule picks Second Chance: there the rule misleads at every threshold not listed. In the
            other cells it misleads at those that are listed. The comparison is exact, the endless
            tail included."""
        )
    else:
        doc.say(
            """Second Chance stays under the test's limit, so it cannot reach a higher threshold at
            all. Up to the limit nothing changes. The rule takes no account of this, and misleads
            more often."""
        )
    rows = [
        (pool, *(_cell(found[pool, edge], edge < share * pool) for edge in _EDGES))
        for pool in _POOLS
    ]
    columns = [Math(r"n \backslash e"), *map(str, _EDGES)]
    doc.table(
        Table(
            columns,
            rows,
            title=(
                "The thresholds against which Second Chance is better, by pool n and Edge e, "
                f"{where}."
            ),
        )
    )
    grid = [(pool, *_choices(found[pool, _EDGE], share * pool > _EDGE)) for pool in _POOLS[5:]]
    title = (
        f"The best choice for Edge {_EDGE} {where}, by pool n and threshold t: S for Second "
        "Chance, B for Breaking the Limit. A star marks where the rule picks the other."
    )
    doc.table(Table([Math(r"n \backslash t"), *map(str, _THRESHOLDS)], grid, title=title))


def _cell(found: Comparison, by_rule: bool) -> str:
    runs = (
        str(run.inf) if run.inf == run.sup else f"{run.inf}–{run.sup}" for run in found.first_better
    )
    return (", ".join(runs) or "none") + "†" * bool(by_rule)


def _choices(found: Comparison, by_rule: bool) -> Iterator[str | Math]:
    for threshold in _THRESHOLDS:
        best = found.better_at(threshold)
        letter = {"first": "S", "second": "B", None: "="}[best]
        misled = best is not None and (best == "first") != bool(by_rule)
        yield Math(rf"\mathbf{{{letter}}}^{{\ast}}") if misled else letter
