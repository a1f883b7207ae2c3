"""Reaching a verdict on a claim about expressions, and checking one that is handed back.

`decide` looks for both a counterexample and a proof, and `attempt` only for a proof. `check` has
the kernel go over the evidence again. Each search has its own share of the limit 'effort', and one
that runs out leaves the claim undecided. A deadline that passes is an error instead.

>>> decide(Claim(2**n, n**2, relation=">=")).counterexample
{n: 3}
>>> record = decide(Claim(2**n, n, relation=">"))
>>> record.verdict, check(record)
('proved', True)
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from functools import partial
from itertools import islice
from typing import Literal

from sympy import Basic, Expr, Rational, S, Symbol

from symdice._algebra.rationals import fraction, rational
from symdice._limits.deadline import announce, request
from symdice._limits.sizes import limit
from symdice._proof.claims import points
from symdice._proof.claims.readings import (
    implied_ranges,
    symbol_table_of,
    without_unsupported_conditions,
)
from symdice._proof.effort import EffortExhausted, budget
from symdice._proof.kernel import claims
from symdice._proof.kernel.claims import Claim
from symdice._proof.kernel.inference.steps import ProofStep
from symdice._proof.kernel.syntax import Unsupported
from symdice._proof.kernel.values import Enclosure, Exact
from symdice._proof.tactics.draft import Stuck, Unhandled
from symdice._proof.tactics.prover import Prover, Tactic
from symdice._proof.tactics.search import counterexamples
from symdice._proof.tactics.search.strategy import new_prover, prove_as_written
from symdice._rules.syntax.nodes import Rule
from symdice._symbolic.pgf.polynomial_factor import Geometric
from symdice.errors import RuleError

Verdict = Literal["proved", "refuted", "undecided"]
_DIGITS = 10
CONTRADICTORY = "`given` contradicts itself or the symbols' own ranges, so nothing is claimed"
NEVER_MET = "no value that meets `given` was found; it seems to contradict itself"
_NEAR_POINTS = 60
_FAR_POINTS = 3000


@dataclass(frozen=True)
class ProofRecord:
    """A claim that lhs and rhs stand in a relation, with the verdict on it and the evidence."""

    lhs: Expr
    rhs: Expr
    given: tuple[Basic, ...]
    verdict: Verdict
    steps: tuple[ProofStep, ...] = ()
    counterexample: Mapping[Symbol, Rational] | None = None
    reason: str = ""
    _rolls: tuple[Rule, Rule] | None = field(default=None, repr=False)
    _die: tuple[Expr, Geometric | None] | None = field(default=None, repr=False, compare=False)
    """For a theorem about a pool: one die's generating function, so that it can be named G."""
    relation: str = "=="
    _statistic: str = field(default="", repr=False, compare=False)
    """Its name, if the left side is a roll's total, mean or variance, written out as sums."""

    @property
    def assumptions(self) -> tuple[Basic, ...]:
        """Every range that the claim is made under, those implied by its symbols included.

        >>> from symdice import prove
        >>> prove(n, 1, given=[n >= 2], relation=">").assumptions
        (Contains(n, Integers), n >= 0, n >= 2)
        """
        others = (s for rule in self._rolls or () for s in rule.symbols)
        return (*implied_ranges(claim_of(self), others), *self.given)


Theorem = Callable[[], ProofRecord]


def claim_of(record: ProofRecord) -> Claim:
    return Claim(record.lhs, record.rhs, record.given, record.relation)


def about_rolls(record: ProofRecord, rolls: tuple[Rule, Rule]) -> ProofRecord:
    return replace(record, _rolls=rolls)


def about_die(record: ProofRecord, die: tuple[Expr, Geometric | None]) -> ProofRecord:
    return replace(record, _die=die)


def about_statistic(record: ProofRecord, name: str) -> ProofRecord:
    return replace(record, _statistic=name)


def statistic_of(record: ProofRecord) -> str:
    """The name of the statistic that the left side writes out as sums, if it does."""
    return record._statistic


def rolls_of(record: ProofRecord) -> tuple[Rule, Rule] | None:
    """The two rules, if the claim compares rolls."""
    return record._rolls


def die_of(record: ProofRecord) -> tuple[Expr, Geometric | None] | None:
    """For a theorem about a pool: one die's generating function, and its geometric form if any."""
    return record._die


def attempt(claim: Claim, tactic: Tactic = Prover.prove, share: int = 100) -> ProofRecord:
    """The verdict "proved" if the tactic succeeds, and else "undecided" with the reason.

    The search may take this percentage of the limit 'effort'.
    """
    record = ProofRecord(claim.lhs, claim.rhs, claim.given, "undecided", relation=claim.relation)
    announce("searching for a proof")
    try:
        with budget(share):
            prover = new_prover(claim)
            supported = without_unsupported_conditions(claim)
            goal = _blaming_ignored_conditions(claim, partial(tactic, prover, supported))
            if not claims.states(prover.draft.statements[goal], supported, symbol_table_of(claim)):
                raise Stuck("what was proved is not the claim")
    except Unsupported as error:
        return replace(record, reason=str(Unhandled(error)))
    except Stuck as stuck:
        return replace(record, reason=str(stuck))
    except (EffortExhausted, RecursionError):
        return replace(
            record,
            reason=f"the search reached the limit 'effort' ({limit('effort')}); raise it with "
            "--max effort=N, or `with symdice.limits(effort=N):` in Python",
        )
    return replace(record, verdict="proved", steps=prover.draft.finished(goal))


def _blaming_ignored_conditions(claim: Claim, search: Callable[[], int]) -> int:
    """If a search fails that had to ignore a condition, that condition is the reason."""
    try:
        return search()
    except Stuck:
        claims.statement_of(claim, symbol_table_of(claim))
        raise


def decide(claim: Claim) -> ProofRecord:
    """Look for a counterexample nearby, then for a proof, then for a counterexample further off."""
    if points.region_as_read(claim).empty:
        raise RuleError(CONTRADICTORY)
    record = ProofRecord(claim.lhs, claim.rhs, claim.given, "undecided", relation=claim.relation)
    try:
        with budget(), suppress(EffortExhausted, RecursionError):
            claims.statement_of(claim, symbol_table_of(claim))
    except Unsupported:
        with suppress(Unsupported):  # the conditions that are read may still rule every value out
            _near_points(without_unsupported_conditions(claim))
        return attempt(claim, prove_as_written)
    near = _near_points(claim)
    has_series = S.Infinity in claim.lhs.atoms() | claim.rhs.atoms()
    example = _find_counterexample(claim, near[:4] if has_series else near)
    if example is None:
        if (record := attempt(claim, prove_as_written)).verdict == "proved":
            return record
        example = _find_counterexample(
            claim, islice(points.sample_points(claim, far=True), _FAR_POINTS)
        )
    if example is None:
        return record
    left, right = map(_format_value, example.sides)
    return replace(
        record,
        verdict="refuted",
        steps=example.steps,
        counterexample={s: rational(example.point[s]) for s in claim.symbols},
        reason=f"the left side is {left} and the right side is {right}",
    )


def _near_points(claim: Claim) -> list[points.Point]:
    """The first points that the claim is about.

    If none is found the claim is refused, since one about no point would be proved whatever it
    said.
    """
    near: list[points.Point] = []
    with budget(10), suppress(EffortExhausted, RecursionError):
        near.extend(islice(points.sample_points(claim), _NEAR_POINTS))
    if not near and claim.given:
        with budget(20), suppress(EffortExhausted, RecursionError):
            near.extend(islice(points.sample_points(claim, far=True), 1))
        if not near:
            raise RuleError(NEVER_MET)
    return near


def format_number(number: Exact | None) -> str:
    """A value for a message: exact if it is short, rounded if it is long, and between those both.

    None is "undefined".
    """
    if number is None:
        return "undefined"
    size = max(abs(number.numerator), number.denominator)
    if size >= 10**40:
        return _format_rounded(number)
    is_plain = size < 1000 or number.denominator == 1
    return str(number) if is_plain else f"{number} ({_format_rounded(number)})"


def _format_value(bounds: Enclosure | None) -> str:
    if bounds is None or bounds.low == bounds.high:
        return format_number(bounds and bounds.low)
    return _format_rounded(bounds.low)


def _format_rounded(number: Exact) -> str:
    with localcontext(prec=_DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX):
        return f"about {Decimal(number.numerator) / number.denominator}"


def _find_counterexample(
    claim: Claim, tried: Iterable[points.Point]
) -> counterexamples.Counterexample | None:
    with budget(20), suppress(EffortExhausted, RecursionError):
        return counterexamples.find_counterexample(claim, tried)
    return None


@request
def check(record: ProofRecord) -> bool:
    """Whether the kernel accepts the evidence for the verdict."""
    claim = claim_of(record)
    with budget(300), suppress(Unsupported, EffortExhausted, RecursionError):
        if record.verdict == "proved":
            return claims.proves(
                record.steps, without_unsupported_conditions(claim), symbol_table_of(claim)
            )
        if record.verdict == "refuted" and record.counterexample is not None:
            point = {s: fraction(S(x)) for s, x in record.counterexample.items()}
            return claims.refutes(point, record.steps, claim, symbol_table_of(claim))
    return False
