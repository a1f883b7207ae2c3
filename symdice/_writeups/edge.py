"""Which use of Edge to choose."""

from collections.abc import Callable
from functools import cache
from itertools import product

from sympy import Expr, Mul, Rational, S

from symdice import Distribution, Document, Math, Table, break_even, compare, plot, prove
from symdice._writeups.shared import cite, count
from symdice.games import shadowrun
from symdice.symbols import k, n

_POOLS, _EDGES, _THRESHOLDS = range(3, 21), range(1, 8), range(1, 15)
_POOL, _EDGE, _THRESHOLD, _LIMIT = 13, 5, 9, 6
_LOW_EDGE = 2
_SECOND, _BREAKING = "Second Chance", "Breaking the Limit"
_E = count("e")
_Rule = Callable[[int, int, int], bool]
"""Whether to take a Second Chance, given the pool, the Edge and the threshold."""
_Losses = dict[tuple[int, int, int], Expr]


def write() -> Document:
    doc = Document("Edge: which to choose")
    cite(doc, "edge_post")
    share = break_even(shadowrun.second_chance(n), shadowrun.break_the_limit(n, _E), _E) / n
    by_guide = _losses(lambda pool, edge, threshold: threshold <= pool - edge)
    doc.markdown(
        r"""A Shadowrun player who throws $n$ dice, and has the Edge rating $e$, can spend a point
        of Edge in two ways. *Second Chance* throws the misses once more. *Breaking the Limit* adds
        $e$ dice, throws every 6 again as an extra die, and ignores the test's limit on hits. Tim
        Adler <<edge_post>> compares their means, and advises a Second Chance when
        $e/n < <<share>>$.

        That is right for the mean, as <<means>> shows. But most tests ask for a number of hits,
        their *threshold* $t$, and then a better guide is this: **take a Second Chance if
        $t \leq n - e$ and the limit allows $t$ hits; otherwise Break the Limit.** The guide is no
        theorem: over the pools, Edges and thresholds of <<rules>> it picks wrongly in
        <<wrong:percent 1>> of cases, and then loses at most <<loss:places 1>> points. A program,
        symdice's proof checker, has verified the two theorems, though not the translation of the
        rules into equations.""",
        wrong=Rational(len(by_guide), len(_cases())),
        loss=100 * max(by_guide.values()),
        share=share,
    )
    _by_the_mean(doc, share)
    _example(doc)
    _map(doc, share)
    _advice(doc, share, by_guide)
    _appendix(doc)
    return doc


def _by_the_mean(doc: Document, share: Expr) -> None:
    second, breaking = shadowrun.second_chance(n), shadowrun.break_the_limit(n, _E)
    gap = second.mean() - breaking.mean()
    factored = Mul(-gap.diff(_E), n, share - _E / n)
    doc.section("By the mean")
    doc.theorem(
        doc.prose(
            "With no limit, Second Chance has the higher mean exactly when $e/n < <<share>>$.",
            share=share,
        ),
        second.theorem("mean"),
        breaking.theorem("mean"),
        prove(gap, factored, given=[n >= 1]),
        label="means",
    )
    with doc.proof_of("means"):
        doc.say(
            r"""A die hits on 5 or 6. With a Second Chance it misses only if it misses twice, so it
            hits with chance $1 - <<twice>> = <<hit>>$. An exploding die is followed by a fresh one
            once in six throws, so its mean $m$ satisfies $m = <<plain>> + \frac{m}{6}$, and is
            $<<m>>$. Means add over dice, so the difference of the two means is""",
            twice=shadowrun.second_chance(1).pmf(0),
            hit=shadowrun.second_chance(1).pmf(1),
            plain=shadowrun.pool(1).mean(),
            m=shadowrun.break_the_limit(1).mean(),
        )
        one_die = shadowrun.break_the_limit(1).mean()
        as_found = second.mean() - Mul(one_die, n + _E, evaluate=False)
        doc.require(prove(as_found, factored, given=[n >= 1])).equation(as_found, factored)
        doc.say("This has the sign of its last factor.")


def _chances(pool: int, edge: int, threshold: int) -> tuple[Expr, Expr]:
    """The chances of success with each use of Edge, where there is no limit."""
    second = _at_least(shadowrun.second_chance, pool)
    breaking = _at_least(shadowrun.break_the_limit, pool + edge)
    return second[threshold], breaking[threshold]


@cache
def _at_least(use: Callable[[int], Distribution], dice: int) -> list[Expr]:
    """The chance of meeting each threshold from 0 on, if this many dice are thrown."""
    roll = use(dice)
    return [roll.at_least(threshold) for threshold in range(_POOLS[-1] + 1)]


def _example(doc: Document) -> None:
    second, breaking = _chances(_POOL, _EDGE, _THRESHOLD)
    miss = shadowrun.pool(1).pmf(0)
    doc.section("Against a threshold")
    doc.say(
        """Take <<pool>> dice and Edge <<edge>>. The means are <<a:places 2>> for Second Chance and
        <<b:places 2>> for Breaking the Limit, so the rule of the means picks the first. Yet against
        a threshold of <<threshold>> it succeeds <<second:percent 3>> of the time, and the other
        <<breaking:percent 3>>. <<crossing>> shows why. Exploding dice are more spread out, so they
        do worse against low thresholds and better against high ones. A limit makes no difference
        up to its own height, and past it a Second Chance cannot succeed.""",
        pool=_POOL,
        edge=_EDGE,
        threshold=_THRESHOLD,
        a=shadowrun.second_chance(_POOL).mean(),
        b=shadowrun.break_the_limit(_POOL, _EDGE).mean(),
        second=second,
        breaking=breaking,
    )
    doc.figure(
        plot(
            shadowrun.second_chance(_POOL),
            shadowrun.break_the_limit(_POOL, _EDGE),
            low=1,
            high=16,
            ask="at_least",
            labels=[_SECOND, _BREAKING],
            x_label=doc.prose("threshold $t$"),
            y_label="chance of success",
            title=f"The chance of meeting each threshold, with {_POOL} dice and Edge {_EDGE}.",
        ),
        label="crossing",
    )
    doc.theorem(
        doc.prose("Second Chance is more likely to give at least one hit exactly when $n > e$."),
        prove(shadowrun.second_chance(n).pmf(0), miss ** (2 * n)),
        prove(shadowrun.break_the_limit(n, _E).pmf(0), miss ** (n + _E)),
        label="one",
    )
    with doc.proof_of("one"):
        doc.say(
            """With a Second Chance, no hits means $2 n$ misses in a row. With Breaking the Limit
            it means $n + e$ misses, since no die has exploded. Each throw misses with chance
            $<<miss>>$, so the longer run is the less likely.""",
            miss=miss,
        )
    doc.say("That is the guide at $t = 1$, where it is exact.")


def _map(doc: Document, share: Expr) -> None:
    def cell(pool: int, edge: int, threshold: int, limit: int | None) -> tuple[str, str]:
        second, breaking = _chances(pool, edge, threshold)
        is_second = bool(second > breaking) and (limit is None or threshold <= limit)
        misleads = second != breaking and is_second != bool(edge < share * pool)
        return _SECOND if is_second else _BREAKING, "×" * misleads

    cases = list(product((None, _LIMIT), (_LOW_EDGE, _EDGE)))
    doc.section("The map")
    doc.say(
        """<<map>> colours each pool and threshold by the better choice. The rule of the means
        ignores the threshold, so it can only draw a level line, while the true border runs close to
        the diagonal $t = n - e$. The crosses mark where the rule of the means is wrong. It Breaks
        the Limit with small pools against low thresholds, and it takes a Second Chance with large
        pools against high ones. In the lower panels a limit of <<limit>> cuts the diagonal off, and
        the rule is wrong more often.""",
        limit=_LIMIT,
    )
    doc.figure(
        plot(
            *(
                {(x, t): cell(x, edge, t, limit) for x, t in product(_POOLS[::-1], _THRESHOLDS)}
                for limit, edge in cases
            ),
            labels=[f"Edge {e}, {f'limit {limit}' if limit else 'no limit'}" for limit, e in cases],
            x_label=doc.prose("threshold $t$"),
            y_label=doc.prose("dice $n$"),
            title="The better use of Edge. A cross marks where the rule of the means picks the "
            "other.",
        ),
        label="map",
    )


def _losses(takes_second: _Rule) -> _Losses:
    """How much chance of success a rule gives away, in each case where it gives any away."""
    losses = {}
    for case in _cases():
        chances = _chances(*case)
        if loss := max(chances) - chances[0 if takes_second(*case) else 1]:
            losses[case] = loss
    return losses


def _cases() -> list[tuple[int, int, int]]:
    return [(pool, edge, t) for pool, edge in product(_POOLS, _EDGES) for t in range(1, pool + 1)]


def _advice(doc: Document, share: Expr, by_guide: _Losses) -> None:
    by_means = _losses(lambda pool, edge, _: bool(edge < share * pool))
    rows = [
        (name, Rational(len(losses), len(_cases())), max(losses.values()))
        for name, losses in (
            (doc.prose("$e/n < <<share>>$", share=share), by_means),
            (doc.prose(r"$t \leq n - e$"), by_guide),
        )
    ]
    columns = ["take a Second Chance if", "share of cases wrong", "largest loss, out of 100%"]
    doc.section("At the table")
    doc.say(
        r"""<<rules>> scores both rules, with no limit, on every pool from <<least>> to <<most>>
        dice, every Edge from 1 to <<edge>> and every threshold $t \leq n$. Past $n$ a Second Chance
        cannot succeed at all. The guide is wrong less often, and where it is wrong the two choices
        are close. <<borders>> has the exact border for those who want it.""",
        least=_POOLS[0],
        most=_POOLS[-1],
        edge=_EDGES[-1],
    )
    title = f"How the two rules fare in {len(_cases()):,} cases."
    doc.table(Table(columns, rows, title=title, chances=columns[1:]), places=1, label="rules")
    doc.markdown(
        """So use the rule of the means where every hit counts and the limit is out of reach, and
        the guide where a threshold has to be met. Two things are left out of both. A Second Chance
        can be bought *after* the first throw, so the point of Edge is kept whenever that throw is
        enough. And glitches, the mishaps that come of too many ones, are not counted."""
    )


def _last_threshold(doc: Document, pool: int, edge: int) -> int:
    """The highest threshold at which Second Chance is better. It has to be so at all below."""
    runs = compare(shadowrun.second_chance(pool), shadowrun.break_the_limit(pool, edge))
    last = max((int(run.sup) for run in runs.first_better), default=0)
    doc.require(prove(S(sum(map(len, runs.first_better))), last))
    return last


def _appendix(doc: Document) -> None:
    size = count("N")
    doc.appendix("The exact chances")
    doc.say(
        r"""Second Chance is binomial, with the chance $<<hit>>$ for each die. Breaking the Limit
        throws $N = n + e$ exploding dice. Give $k$ hits the weight $z^k$. A 6 is a hit and a fresh
        die, so one die's mean weight $G$ solves $G = (4 + z + z G)/6$, and the chance of $k$ hits
        is the coefficient of $z^k$ in $G^N = <<G>>$. Expand the top by the binomial theorem and the
        bottom by the binomial series. With a binomial coefficient taken as 0 where its lower index
        is negative, the two laws are""",
        hit=shadowrun.second_chance(1).pmf(1),
        G=shadowrun.break_the_limit(size).pgf(),
    )
    doc.require(shadowrun.second_chance(n).theorem("closed form")).equations(
        (Math(r"P_{\text{second}}(k)"), shadowrun.second_chance(n).pmf(k)),
        (Math(r"P_{\text{breaking}}(k)"), shadowrun.break_the_limit(size).pmf(k)),
    )
    doc.say(
        """Adding these up from $k = t$ on gives the chances of success. In each case of <<borders>>
        Second Chance is the better choice at every threshold up to the one shown, and at none
        above it, however high. Under a limit, take the lesser of the entry and the limit."""
    )
    rows = [(edge, *(_last_threshold(doc, pool, edge) for pool in _POOLS)) for edge in _EDGES]
    title = doc.prose(
        "The highest threshold at which Second Chance is better, for Edge $e$ and $n$ dice."
    )
    columns = [Math(r"e \backslash n"), *map(str, _POOLS)]
    doc.table(Table(columns, rows, title=title), label="borders")
