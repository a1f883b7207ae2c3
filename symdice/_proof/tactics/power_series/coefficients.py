"""Proving that a formula gives the coefficients or the moments of a generating function.

| function | method |
| --- | --- |
| rational, with no symbolic exponent | `by_denominator`: the denominator's recurrence |
| a product of powers of binomials | `by_binomials`: the binomial series |
| one with cases | `case_by_case`, and then either of those |

Moments are derivatives at 1, which the kernel takes itself.

>>> from symdice._algebra.inequalities.regions import Indeterminate
>>> from symdice._proof import verdicts
>>> from sympy import Piecewise
>>> z, i = Indeterminate("z"), Symbol("i", integer=True)
>>> claim = Claim(Coefficient(1 / (1 - 2 * z), z, i), Piecewise((2**i, i >= 0), (0, True)))
>>> verdicts.attempt(claim, prove_coefficients).steps[-1].reason
'induction'
"""

from contextlib import suppress
from dataclasses import replace
from functools import cmp_to_key

from sympy import Add, Basic, Eq, Expr, Mul, Poly, S, Sum, Symbol, Tuple, expand, powsimp
from sympy.core.relational import Relational

from symdice._algebra.expressions.substitution import substitute
from symdice._algebra.expressions.sums import sum_depth, with_named_indices
from symdice._algebra.inequalities.linear import Inequality, linear_form
from symdice._algebra.polynomials.expansion import cancelled, multiplied_out
from symdice._proof.effort import spend
from symdice._proof.kernel.claims import Claim
from symdice._proof.kernel.inference.exhaustion import Exhaustion
from symdice._proof.kernel.inference.general_rules import (
    Algebra,
    Cases,
    Induction,
    Replacement,
    Termwise,
)
from symdice._proof.kernel.inference.series_rules import BinomialPower, Differentiation
from symdice._proof.kernel.translation import Coefficient, Functional
from symdice._proof.tactics import piecewise
from symdice._proof.tactics.draft import Stuck
from symdice._proof.tactics.induction import induct
from symdice._proof.tactics.power_series.extraction import by_binomial_series
from symdice._proof.tactics.prover import Prover, Tactic
from symdice._proof.tactics.ranges import narrowed, region_of, replaced, substituted
from symdice._symbolic.coefficients.multinomial import binomial_factors, coefficient
from symdice._symbolic.pgf.symbolic_pgf import SymbolicPgf, factor_at, pgf_of_expression
from symdice.errors import UnsupportedError

_EFFORT_PER_POWER = 500


def case_by_case(prover: Prover, claim: Claim, then: Tactic) -> int:
    """Prove the claim in each case that its generating functions have, by the tactic `then`."""
    functionals, region = _in_order(claim.lhs.atoms(Functional)), region_of(claim)
    if (
        cut := piecewise.unsettled_cut(
            Tuple(*(functional.args[0] for functional in functionals)), region
        )
    ) is not None:
        halves = [case_by_case(prover, narrowed(claim, x), then) for x in (cut.negated(), cut)]
        return prover.draft.add(claim, Cases(), "by cases", halves)
    for functional in functionals:
        function = functional.args[0]
        resolved, reason = piecewise.resolve_cases(function, region), "take the case that applies"
        if sum_depth(resolved) > 1 and (flat := substitute(resolved, {}, add_up=True)) != resolved:
            resolved, reason = flat, "write out the sums"
        if resolved != function:
            equal = _rewrite_function(prover, claim, functional, resolved, reason)
            rest = substituted(claim, {functional: prover.draft.steps[equal].rhs})
            later = case_by_case(prover, rest, then)
            return prover.draft.add(claim, Replacement(), "substitute", [equal, later])
    return then(prover, claim)


def _in_order(functionals: set[Functional]) -> list[Functional]:
    """In SymPy's canonical order, which unlike their text takes no longer for a long function."""
    return sorted(functionals, key=cmp_to_key(Basic.compare))


def _rewrite_function(
    prover: Prover, claim: Claim, functional: Functional, new: Expr, reason: str
) -> int:
    """The step that a coefficient or moment stays the same with its function written as `new`."""
    old, z, index = functional.args
    same = prover.draft.add(Claim(old, new, claim.given), Algebra(), reason)
    equal = Claim(functional, functional.func(new, z, index), claim.given)
    return prover.draft.add(equal, Termwise(z), "compare coefficients", [same])


def by_search(prover: Prover, claim: Claim) -> int:
    """The tactic that leaves the claim to the prover's strategy."""
    return prover.prove(claim)


def prove_moments(prover: Prover, claim: Claim) -> int:
    """Prove a claim about the moments of a function that has no cases."""
    with suppress(Stuck):
        return prover.draft.add(claim, Differentiation(), "differentiate")
    return prover.prove(claim)


def prove_coefficients(prover: Prover, claim: Claim, form: SymbolicPgf | None = None) -> int:
    """Prove Coefficient(F, z, k) = formula for every integer k. F has no cases, and this `form`."""
    function, z, k = claim.lhs.args
    if function.is_rational_function(z):
        return by_denominator(prover, claim)
    shift = S(function.as_powers_dict()[z])
    if (rest := powsimp(function / z**shift, combine="exp")).is_rational_function(z):
        moved = Claim(Coefficient(rest, z, k), _shift_formula(claim.rhs, k, shift), claim.given)
        return _shift_back(prover, claim, by_denominator(prover, moved), k, shift)
    with suppress(Stuck):
        return prover.draft.add(claim, Algebra(), "binomial series")
    if (cut := _vanishing_constant(claim)) is not None:
        halves = [
            _prove_with_pinned_symbol(prover, narrowed(claim, x)) for x in (cut.negated(), cut)
        ]
        return prover.draft.add(claim, Cases(), "by cases", halves)
    try:
        return by_binomials(prover, claim, form or pgf_of_expression(function, z))
    except UnsupportedError as error:
        raise Stuck(str(error)) from None


def _shift_formula(formula: Expr, k: Symbol, shift: Expr) -> Expr:
    """The formula at k + shift, with the shift cancelled from the two sides of its conditions."""
    if shift == 0:
        return formula
    moved = formula.xreplace({k: k + shift})
    return moved.xreplace({c: c.func(c.lhs - c.rhs, 0) for c in moved.atoms(Relational)})


def _shift_back(prover: Prover, claim: Claim, moved: int, k: Symbol, shift: Expr) -> int:
    """The claim, from a step that states it at k + shift."""
    if shift == 0:
        return moved
    return prover.draft.add(claim, Algebra(((S.One, ((k, k - shift),)),)), "shift", [moved])


def _vanishing_constant(claim: Claim) -> Inequality | None:
    """The cut at which a power's constant term, a multiple of a count, stops being 0."""
    (function, z, _), region = claim.lhs.args, region_of(claim)
    for part in Mul.make_args(function):
        form = linear_form(part.as_base_exp()[0].subs(z, 0).as_content_primitive()[1])
        is_count = form is not None and form.integral and region.holds(form)
        if form and is_count and not region.holds(form - 1) and not region.holds(-form):
            return Inequality(form - 1)
    return None


def _prove_with_pinned_symbol(prover: Prover, claim: Claim) -> int:
    """`prove_coefficients`, with a symbol that the range fixes replaced."""
    if not (pinned := region_of(claim).pinned()) or not claim.lhs.args[0].has(pinned[0]):
        return prove_coefficients(prover, claim)
    specialized = claim.lhs.args[0].subs(*pinned)
    equal = _rewrite_function(prover, claim, claim.lhs, specialized, "substitute")
    rest = prove_coefficients(prover, replace(claim, lhs=prover.draft.steps[equal].rhs))
    return prover.draft.chain(claim, [equal, rest])


def by_binomials(prover: Prover, claim: Claim, form: SymbolicPgf) -> int:
    """Prove the chances of a product of powers of binomials, by expanding all but one of them."""
    (_, z, k), region = claim.lhs.args, region_of(claim)
    if not (factors := binomial_factors(form, k, region)):
        raise Stuck("the generating function is no product of powers of binomials")
    constant, (*expanded, (last, exponent, _)) = factors
    powers = [BinomialPower(a, s, b, e, high) for ((_, a), (s, b)), e, high in expanded[::-1]]
    is_uniform = any(len(f) > 2 and all(c == 1 for _, c in f) for f in form.numerator)
    reason = "geometric sum" if form.uniform or is_uniform else "rewrite"

    def expanding(goal: Claim) -> int:
        outside = Mul(*(f for f in Mul.make_args(goal.rhs) if expanded and not f.has(Sum)))
        cofactor = constant / outside * factor_at(last, z) ** exponent
        return by_binomial_series(prover, goal, outside, form.shift, cofactor, powers, reason)

    with suppress(Stuck):
        return expanding(claim)
    unsimplified = with_named_indices(coefficient(form, k, region), claim.symbols)
    steps = (
        expanding(replace(claim, rhs=unsimplified)),
        prover.prove(replace(claim, lhs=unsimplified)),
    )
    return prover.draft.chain(claim, steps)


def by_denominator(prover: Prover, claim: Claim) -> int:
    """Prove the chances of a rational function F = A/B, where B(0) is not 0.

    Comparing coefficients in B*F = A gives a recurrence for them. The formula is shown to satisfy
    it too, and both are 0 below the lowest power of A, so they agree by induction on k.

    See Stanley, "Enumerative Combinatorics", volume 1, theorem 4.1.1.
    """
    (function, z, k), draft = claim.lhs.args, prover.draft
    top, bottom = function.as_numer_denom()
    spend(denominator_effort(degree_bound(top, z), degree_bound(bottom, z)))
    (lowest_power,), _ = (terms := Poly(bottom, z).terms()[::-1])[0]
    numerator, denominator = top / z**lowest_power, {i - lowest_power: c for (i,), c in terms}
    is_numeric = function.free_symbols == {z}
    low = top.as_powers_dict()[z] - lowest_power
    high = degree_bound(top, z) - lowest_power + max(denominator)
    if len(denominator) == 1 and is_numeric:
        return by_values(prover, claim, k, low, high)
    numerator = numerator if is_numeric else expand(numerator)

    def combination(term: Expr) -> Expr:
        return Add(*(c * replaced(term, {k: k - i}) for i, c in denominator.items()))

    product = Mul(Add(*(c * z**i for i, c in denominator.items())), function, evaluate=False)
    compared = _rewrite_function(
        prover, claim, Coefficient(product, z, k), numerator, "multiply out"
    )
    fits = Claim(combination(claim.rhs), Coefficient(numerator, z, k), claim.given)
    fitted = by_values(prover, fits, k, low, high)
    known = draft.combine(
        replace(fits, lhs=combination(claim.lhs)), [(S.One, compared)], "linearity"
    )
    both = narrowed(Claim(combination(claim.lhs), fits.lhs, claim.given), k >= low)
    step = draft.add(both, Replacement(), "substitute", [fitted, known])
    earlier = tuple((c, ((k, k - i),)) for i, c in denominator.items() if i)
    return induct(prover, claim, step, Induction(denominator[0], earlier, k - low))


def denominator_effort(above: int, below: int) -> int:
    """What `by_denominator` spends before it begins, on a function of these degrees."""
    return _EFFORT_PER_POWER * (above + below**2)


def prove_recurrence(prover: Prover, claim: Claim, k: Symbol) -> int:
    """Prove a recurrence whose factors are free of k, by comparing coefficients.

    A term c * Coefficient(F, z, k - i) is the coefficient of z**k in c * z**i * F. Those functions
    add up to a polynomial, whose coefficients have to be the rest of the recurrence.
    """
    gap = claim.lhs - claim.rhs
    functionals = {
        functional: gap.coeff(functional) for functional in _in_order(gap.atoms(Coefficient))
    }
    if not functionals:  # both sides are the same coefficient, as for dice that always show 0
        return prover.prove(claim)
    z, rest = next(iter(functionals)).args[1], -gap.xreplace(dict.fromkeys(functionals, S.Zero))
    combination = Add(
        *(
            c * z ** (k - functional.args[2]) * functional.args[0]
            for functional, c in functionals.items()
        )
    )
    spend(_EFFORT_PER_POWER * int(combination.count_ops()))
    total = multiplied_out(cancelled(combination)) if rest != 0 else S.Zero
    parts = [
        (
            S.One,
            _rewrite_function(prover, claim, Coefficient(combination, z, k), total, "multiply out"),
        )
    ]
    if rest != 0:
        powers = [int(term.as_coeff_exponent(z)[1]) for term in Add.make_args(total)]
        fits = Claim(Coefficient(total, z, k), rest, claim.given)
        parts.append((S.One, by_values(prover, fits, k, min(powers), max(powers))))
    return prover.draft.combine(claim, parts, "linearity")


def prove_formula_fits_recurrence(
    prover: Prover, claim: Claim, k: Symbol, form: SymbolicPgf
) -> int:
    """Prove that the formula for this form's chances satisfies a recurrence in k."""
    if not replace(form, shift=S.Zero).fixed:
        return prover.prove(claim)
    order = sum(f[-1][0] for f in (*form.numerator, *form.upper))
    low, shift = form.shift.as_coeff_Add()
    moved = replace(
        claim, lhs=_shift_formula(claim.lhs, k, shift), rhs=_shift_formula(claim.rhs, k, shift)
    )
    step = by_values(prover, moved, k, int(low), int(form.high - shift + order))
    return _shift_back(prover, claim, step, k, shift)


def prove_lowest_coefficient(prover: Prover, claim: Claim, form: SymbolicPgf) -> int:
    """Prove the coefficient of this form's lowest power, which is the value of the rest at 0."""
    z, draft = claim.lhs.args[1], prover.draft
    rest = replace(form, shift=S.Zero).expr(z)
    factored = _rewrite_function(prover, claim, claim.lhs, z**form.shift * rest, "take out a power")
    at_zero = draft.add(replace(claim, lhs=Coefficient(rest, z, 0)), Differentiation(), "put z = 0")
    return draft.chain(claim, [factored, at_zero])


def degree_bound(polynomial: Expr, z: Symbol) -> int:
    """An upper bound on the degree of a polynomial, found without multiplying it out."""
    if polynomial.is_Pow and polynomial.has(z):
        return int(polynomial.exp) * degree_bound(polynomial.base, z)
    parts = [degree_bound(arg, z) for arg in polynomial.args]
    return max(parts) if polynomial.is_Add else sum(parts) + int(polynomial == z)


def by_values(prover: Prover, claim: Claim, k: Symbol, low: int, high: int) -> int:
    """Prove the claim below `low`, at each k from there to `high`, and above that.

    The two ends come first, as only they can be too hard.
    """
    draft, inside = prover.draft, narrowed(claim, k >= low, k <= high)
    sides = (narrowed(claim, side) for side in (k < low, k > high))
    ends = [prover.prove(case) for case in sides if not region_of(case).empty]
    if Tuple(claim.lhs, claim.rhs).free_symbols & set(claim.symbols) <= {k}:
        parts = [draft.add(inside, Exhaustion(k, low, high), "work out each value")]
    else:
        each = (narrowed(claim, Eq(k, x)) for x in range(low, high + 1))
        parts = [draft.add(case, Algebra(), "read off") for case in each]
    return draft.add(claim, Cases(), "by cases", [*parts, *ends])
