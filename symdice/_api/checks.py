"""Asking the kernel whether the formulas shown for a roll follow from its generating function.

The engines derive formulas by methods that nothing verifies. But given the generating function G,
each formula is a claim in the kernel's language: a mean is a moment of G, a chance is a coefficient
of G, and a recurrence is an identity between coefficients. G itself is trusted. A process of
symbolic size has no G, and is checked against its first-step equations.

>>> from symdice._api.construction.handles import rule_of
>>> checks = FormulaChecks(rule_of(n @ d(6)), Symbol("z"))
>>> [proof.verdict for proof in checks.mean(7 * n / 2)], checks.mean(3 * n)
(['proved'], [])
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from operator import sub

from sympy import Basic, Eq, Expr, Ne, S, Symbol, Tuple

from symdice._algebra.expressions.parts import parts_in, symbols_in
from symdice._algebra.expressions.substitution import fresh_symbols
from symdice._algebra.expressions.sums import with_named_indices
from symdice._algebra.inequalities.regions import Region
from symdice._algebra.polynomials.expansion import cancelled
from symdice._api.proofs import Proof, sealed
from symdice._api.queries import events, moment_formulas, rounded_moments, symbolic
from symdice._api.queries.chance_formulas import outcome_symbol
from symdice._api.queries.chances import chance
from symdice._api.recurrence import Recurrence
from symdice._limits.deadline import optional_part
from symdice._proof import verdicts
from symdice._proof.claims.readings import symbol_table_of, without_unsupported_conditions
from symdice._proof.effort import affordable
from symdice._proof.kernel.claims import Claim
from symdice._proof.kernel.translation import Coefficient, Moment
from symdice._proof.rolls.first_steps import answer_claims, first_step_claim
from symdice._proof.rolls.moment_sums import MomentSums, has_symbolic_sides
from symdice._proof.rolls.theorems import theorems_about
from symdice._proof.rolls.validity import Z, validity_conditions, with_integer_symbols
from symdice._proof.tactics import prover
from symdice._proof.tactics.power_series import coefficients
from symdice._render.narration.working.checker import Checker
from symdice._rules import assumptions
from symdice._rules.core.constructs import Core, SkipFreeRun, like_dice
from symdice._rules.core.lower import lower
from symdice._rules.syntax.nodes import Rule
from symdice._symbolic.context import FormulaContext
from symdice._symbolic.domain.evident import follows
from symdice._symbolic.markov.skip_free_equations import Quantity
from symdice._symbolic.markov.transients import open_run
from symdice._symbolic.pgf import mixtures
from symdice._symbolic.pgf.polynomial_factor import geometric
from symdice._symbolic.pgf.recurrences import P
from symdice._symbolic.pgf.symbolic_pgf import SymbolicPgf
from symdice.errors import LimitError, RuleError, UnsupportedError

Evidence = list[Proof]
"""Proofs that together show a formula. There are none if it was only derived."""
_MOST_TERMS = 14


def _evidence(method: Callable[..., Evidence]) -> Callable[..., Evidence]:
    """Give all of the proofs or none, since one that is refused or undecided leaves a gap.

    Running out of time gives none too, so whoever shows a formula must say if it is unchecked.
    """

    def guarded(*args: object) -> Evidence:
        with suppress(UnsupportedError, LimitError, RuleError), optional_part():
            return proofs if all(proofs := method(*args)) else []
        return []

    return guarded


class FormulaChecks:
    """The checks for one roll. Each takes a formula as it is `shown`, and gives its `Evidence`."""

    def __init__(self, rule: Rule, z: Symbol) -> None:
        self._stated_rule, self._z = rule, z
        self._rule = with_integer_symbols(rule)
        self._symbols = {symbol.name: symbol for symbol in self._rule.symbols}
        self.can_check_moments = not events.is_event(rule)
        """An event's generating function is put together from its mean, so is no witness to it."""

    @_evidence
    def mean(self, shown: Expr) -> Evidence:
        if not self.can_check_moments or self._may_diverge:
            return []
        if has_symbolic_sides(lower(self._rule)):
            return [self._by_moment_sums(MomentSums.mean, shown)]
        return [self._attempt(Moment(self._pgf, Z, 1), shown, coefficients.prove_moments)]

    @_evidence
    def variance(self, shown: Expr) -> Evidence:
        if not self.can_check_moments or self._may_diverge:
            return []
        if has_symbolic_sides(lower(self._rule)):
            return [self._by_moment_sums(MomentSums.variance, shown)]
        first, second = (Moment(self._pgf, Z, order) for order in (1, 2))
        return [self._attempt(second - first**2, shown, coefficients.prove_moments)]

    def _by_moment_sums(self, state: Callable[[MomentSums, Core], Expr], shown: Expr) -> Proof:
        sums = MomentSums(self._rule)
        claim = Claim(state(sums, lower(self._rule)), self.in_rule_symbols(shown), self._valid)
        return sealed(verdicts.attempt(claim, sums.prove))

    @_evidence
    def line(self, lhs: Expr, rhs: Expr, *given: Basic) -> Evidence:
        """An equation of a working, in the rule's own symbols, that takes a search to prove."""
        return [self._attempt(lhs, rhs, coefficients.by_search, *given)]

    @_evidence
    def first_steps(self, quantity: Quantity, shown: Expr) -> Evidence:
        """For a process of symbolic size: the solution fits, and this is its value at the start."""
        run = lower(self._rule)
        assert isinstance(run, SkipFreeRun)
        rests_on: list[Quantity] = ["mean"] if quantity == "variance" else []
        claims = [
            *(first_step_claim(run.process, each) for each in (*rests_on, quantity)),
            *answer_claims(run.process, quantity, self.in_rule_symbols(shown), self._valid),
        ]
        return [sealed(verdicts.attempt(claim)) for claim in claims]

    @_evidence
    def chances(self, k: Symbol, shown: Expr, *given: Basic) -> Evidence:
        """The formula for every integer k is proved first, and then that this one is the same."""
        if not (general := self._general_pmf):
            return [general]
        (_, _, anywhere), assumed = general.lhs.args, assumptions.assumptions_in(self._rule, [k])
        if (formula := general.rhs.xreplace({anywhere: k})) == self.in_rule_symbols(shown):
            return [general]
        return [general, self._attempt(formula, shown, coefficients.by_search, *given, *assumed)]

    @_evidence
    def polynomial_factor(self, k: Symbol, shown: Expr) -> Evidence:
        size, member = like_dice(lower(self._rule))
        die = geometric(mixtures.product_pgf(member))
        assert die is not None
        formula = self.in_rule_symbols(die.scale * die.ratio**k * shown)
        if S(size).is_Symbol and (theorem := theorems_about(self._rule).get("closed form")):
            return (
                [proof]
                if with_named_indices((proof := sealed(theorem())).rhs)
                == with_named_indices(formula)
                else []
            )
        return self.chances(k, formula, k >= 1)

    @_evidence
    def with_factor(self, k: Symbol, at_zero: Expr, factor: Expr) -> Evidence:
        """A pmf that is given at 0, and by its polynomial factor from there on."""
        later = self.polynomial_factor(k, factor)
        return later and [*later, self._attempt(Coefficient(self._pgf, Z, 0), at_zero)]

    @_evidence
    def recurrence(self, shown: Recurrence) -> Evidence:
        """Proved by comparing coefficients if its factors are constant, and else from the pmf."""
        if open_run(node := lower(self._rule)) or len(parts_in(shown.equation, P)) > _MOST_TERMS:
            return []
        *sizes, outcome = map(self.in_rule_symbols, shown.variables)
        k, form = Symbol(outcome.name, integer=True), mixtures.product_pgf(node)
        if not self._determines(shown, form.shift):
            return []

        def sides_of(equation: Eq, meaning: Callable[..., Expr]) -> Tuple:
            """The two sides, with each P(...) replaced by its `meaning`."""
            return (
                self.in_rule_symbols(Tuple(*equation.args))
                .xreplace({outcome: k})
                .replace(P, meaning)
            )

        def coefficient(*place: Expr) -> Expr:
            there = dict(zip(sizes, place, strict=False))
            return Coefficient(self._pgf.xreplace(there), Z, place[-1])

        starts = []
        for left, right in (sides_of(start, coefficient) for start in shown.initial):
            tactic = (
                coefficients.by_search
                if left.has(k)
                else partial(coefficients.prove_lowest_coefficient, form=form)
            )
            starts.append(self._attempt(left, right, tactic))
        if not sides_of(shown.equation, lambda *_: S.One)[0].has(k):
            sides, later = sides_of(shown.equation, coefficient), (n >= 1 for n in sizes)
            return [
                self._attempt(*sides, partial(coefficients.prove_recurrence, k=k), *later),
                *starts,
            ]
        if not (general := self._general_pmf):
            return []
        sides = sides_of(shown.equation, lambda x: general.rhs.xreplace({general.lhs.args[2]: x}))
        tactic = partial(coefficients.prove_formula_fits_recurrence, k=k, form=form)
        return [general, self._attempt(*sides, tactic), *starts]

    def _determines(self, shown: Recurrence, least: Expr) -> bool:
        """Whether just one sequence that is 0 below the `least` outcome fits the recurrence.

        The equation must give each chance from earlier ones, wherever no initial value does.
        """
        *sizes, k = place = tuple(map(self.in_rule_symbols, shown.variables))
        gap = self.in_rule_symbols(shown.equation.lhs - shown.equation.rhs)
        steps = (Tuple(*map(sub, place, term.args)) for term in gap.atoms(P))
        first = P(*(S.Zero for _ in sizes), k if sizes else least)
        leading = cancelled(gap.diff(P(*place)))
        if leading.has(k):  # it may vanish at the least outcome alone
            leading = cancelled(leading / (k - least))
        region = Region.of(self._rule.symbols, self._valid)
        return (
            first in [self.in_rule_symbols(start.lhs) for start in shown.initial]
            and all(next(filter(None, step), S.One).is_positive for step in steps)
            and not leading.has(k)
            and follows(Ne(leading, 0), region)
        )

    def checker(self) -> Checker:
        """What checks single lines of working, in the rule's `own` symbols, where it is valid."""
        scope = Claim(Tuple(*self._rule.symbols), S.Zero, self._valid)
        return Checker(symbol_table_of(scope), without_unsupported_conditions(scope).given)

    @cached_property
    def function(self) -> Expr:
        """The generating function in z, to be shown."""
        return moment_formulas.pgf(self._stated_rule, self._z)

    @cached_property
    def _pgf(self) -> Expr:
        """The generating function in the kernel's variable, and in the rule's `own` symbols."""
        return self.in_rule_symbols(self.function.xreplace({self._z: Z} if self._z != Z else {}))

    @cached_property
    def _numeric_form(self) -> SymbolicPgf | None:
        """The factors of a function with no symbols, whose sizes show which checks can succeed."""
        if self._rule.symbols:
            return None
        if rounded_moments.are_rounded(self._rule):
            raise UnsupportedError("the generating function is too long to check against")
        (_, form), *others = mixtures.pgf_mixture(lower(self._rule))
        return None if others else form

    @property
    def _may_diverge(self) -> bool:
        """Whether the kernel cannot see that the moments converge.

        It sees that only if, in each factor of the denominator, one coefficient has a sign of its
        own and outweighs the others.
        """
        tails = [*form.upper, *form.lower] if (form := self._numeric_form) else []
        return any(1 < sum(c.p > 0 for _, c in f) < len(f) - 1 for f in tails)

    @cached_property
    def _valid(self) -> tuple[Basic, ...]:
        return validity_conditions(self._rule)

    @cached_property
    def _general_pmf(self) -> Proof:
        """The proof that the coefficients are the pmf, at every integer.

        It is refused unless the generating function is a product of powers, in each case. Any
        other is put together from the chances, which it therefore cannot check.
        """
        if self._numeric_form and _is_out_of_reach(self._numeric_form):
            raise UnsupportedError("the limit 'effort' is too low to check these chances")
        k = Symbol(outcome_symbol(self._rule).name, integer=True)
        if assumptions.assumptions_in(self._rule, [k]) != assumptions.assumptions_in(self._rule):
            k = next(fresh_symbols({k, *self._rule.symbols}, "x"))
        symbolic.formula(self._rule, "the coefficients", _require_a_power_series)
        form = None
        with suppress(UnsupportedError):
            form = mixtures.product_pgf(lower(self._rule))
        formula = chance(self._rule, "pmf", k)
        tactic = partial(coefficients.prove_coefficients, form=form)
        if proof := self._attempt(Coefficient(self._pgf, Z, k), formula, tactic):
            return proof
        theorem = form and form.finite and theorems_about(self._rule).get("closed form")
        return other if theorem and (other := sealed(theorem())).rhs == proof.rhs else proof

    def in_rule_symbols(self, expr: Basic) -> Expr:
        """The expression in the rule's own symbols, which may have other assumptions."""
        free = symbols_in(expr) - {Z}
        return expr.xreplace({s: own for s in free if (own := self._symbols.get(s.name, s)) != s})

    def _attempt(
        self, lhs: Expr, rhs: Expr, tactic: prover.Tactic = coefficients.by_search, *given: Basic
    ) -> Proof:
        claim = Claim(lhs, self.in_rule_symbols(rhs), tuple(dict.fromkeys([*self._valid, *given])))
        return sealed(verdicts.attempt(claim, partial(coefficients.case_by_case, then=tactic)))


def _is_out_of_reach(form: SymbolicPgf) -> bool:
    """Whether the proof of these chances would overdraw its effort at its very first step."""
    degree = sum(int(f[-1][0] * e) for f, e in form.upper.items())
    return not affordable(coefficients.denominator_effort(0, degree))


def _require_a_power_series(_: FormulaContext, node: Core) -> Expr:
    if any(form.lower for _, form in mixtures.pgf_mixture(node)):
        raise UnsupportedError("the chances of a roll with no least outcome are no coefficients")
    return S.Zero
