"""The strategy: which tactic to try on a claim, and in what order.

The search is depth-first. `_reduce` makes the moves that always leave a claim simpler, and
`_tactics` lists the alternatives for one that no such move applies to, the cheapest first. The
first tactic that succeeds is kept. The order is fixed, so a claim always gets the same proof.

>>> from sympy import binomial
>>> j = Symbol("j", integer=True)
>>> claim = Claim(Sum(binomial(n, j), (j, 0, n)), 2**n)
>>> prover = new_prover(claim)
>>> [step.reason for step in prover.draft.finished(prover.prove(claim))]
['binomial theorem']
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import partial

from sympy import Expr, S, Sum, Symbol, Tuple, binomial

from symdice._algebra.expressions.substitution import fresh_symbols
from symdice._algebra.inequalities.conditions import conditions_of
from symdice._algebra.inequalities.linear import Inequality, Linear, linear_form
from symdice._algebra.inequalities.subregions import slicing_cut
from symdice._proof.claims.readings import symbol_table_of
from symdice._proof.effort import paced, spend
from symdice._proof.kernel.claims import Claim, statement_of
from symdice._proof.kernel.inference.general_rules import Algebra, EachRemainder, Residues
from symdice._proof.kernel.inference.series_rules import Differentiation
from symdice._proof.kernel.inference.sum_rules import Reindexing
from symdice._proof.kernel.translation import Coefficient, Moment
from symdice._proof.tactics import induction, inequalities, piecewise
from symdice._proof.tactics.bounds.chains import by_bounds
from symdice._proof.tactics.bounds.unimodal import by_unimodality
from symdice._proof.tactics.draft import Draft, Stuck
from symdice._proof.tactics.prover import DEPTH, Prover, SumRewriter, run_tactic, sympy_may_refuse
from symdice._proof.tactics.ranges import region_of, substituted
from symdice._proof.tactics.search.normalize import evaluated, normalize, unfold_definitions
from symdice._proof.tactics.search.undefined import why_undefined
from symdice._proof.tactics.sums import closed_forms, elimination, nested, rearranging
from symdice._proof.tactics.sums.parts import is_nested, outer_sums, sum_parts, sums_in

HIGHEST_ORDER = 4
"""Of the recurrences that creative telescoping looks for."""
_MOST_BOUNDARY_CUTS = 3
_LONGEST_TO_REPEAT = 300
"""In nodes. A longer claim is not written out for each remainder, if one step will do."""
Attempts = Iterator[Callable[[], int]]
"""Tactics with all their arguments, to be tried in turn."""


def new_prover(claim: Claim) -> Prover:
    """A prover that follows this strategy, with an empty draft in the claim's symbols."""
    return Prover(Draft(symbol_table_of(claim)), _reduce)


def prove_as_written(prover: Prover, claim: Claim, depth: int = DEPTH) -> int:
    """Prove a claim that SymPy may never have evaluated.

    The tactics do best on SymPy's form, so they get that if the kernel finds it to be the same.
    """
    lhs, rhs = (_evaluated_if_equal(prover, claim, side) for side in (claim.lhs, claim.rhs))
    if (restated := replace(claim, lhs=lhs, rhs=rhs)) == claim:
        return prover.prove(claim, depth)
    with suppress(Stuck):
        return _by_algebra(prover, claim)
    return prover.prove_via(claim, restated, "restate", depth)


def _evaluated_if_equal(prover: Prover, claim: Claim, side: Expr) -> Expr:
    with suppress(Stuck), sympy_may_refuse():
        if (rebuilt := evaluated(side)) != side:
            _by_algebra(prover, Claim(side, rebuilt, claim.given))
            return rebuilt
    return side


def _by_algebra(prover: Prover, claim: Claim) -> int:
    return prover.draft.add(claim, Algebra(), "simplify")


def _reduce(prover: Prover, claim: Claim, depth: int) -> int:
    """Reduce the claim to a simpler one, or try the tactics; at depth -1, only simplify.

    In order: normalize it; substitute a symbol that the range fixes; split by remainder; try a
    term identity; see that the sides have values; differentiate; write out definitions; settle
    those by cases; and then try `_tactics` until one succeeds.
    """
    spend(10_000)
    names = prover.draft.names
    statement = statement_of(claim, names)
    readings = {s: node.value.source for s, node in names.items() if s != node.value.source}
    if depth < 0:
        return _by_algebra(prover, claim)
    if (normalized := normalize(claim, readings)) != claim:
        with suppress(Stuck):
            return _by_algebra(prover, claim)
        return prover.prove_via(claim, normalized, "restate", depth)

    region, sides = region_of(claim), Tuple(claim.lhs, claim.rhs)

    def with_sides(new: Tuple, reason: str) -> int:
        return prover.prove_via(claim, replace(claim, lhs=new[0], rhs=new[1]), reason, depth)

    if (pinned := region.pinned()) and pinned[0] in sides.free_symbols:
        value = dict([pinned])
        given = conditions_of(region.subs(value))
        specialized = replace(substituted(claim, value), given=given)
        with suppress(Stuck):
            return prover.prove_via(claim, specialized, "substitute", depth)
    if residues := piecewise.residue_modulus(claim):
        if claim.relation != "==":  # a mode is often a floor, which needs no cases
            with suppress(Stuck):
                return run_tactic(partial(by_unimodality, prover, claim, depth))
        if statement.gap.size > _LONGEST_TO_REPEAT:
            with suppress(Stuck):
                return _by_algebra(prover, claim)
            with suppress(Stuck):
                return prover.draft.add(claim, EachRemainder(*residues), "simplify each remainder")
        with suppress(Stuck):
            return _by_residues(prover, claim, *residues, depth)
    with suppress(Stuck):
        return _by_algebra(prover, claim)
    if (flaw := why_undefined(claim, statement, names)) is not None:
        # A divisor that is a sum may be seen not to be 0 once it has a closed form.
        return _first_success(_rewritings(prover, claim, elimination.eliminate_sum, depth), flaw)
    if sides.has(Moment, Coefficient):
        return prover.draft.add(claim, Differentiation(), "differentiate")
    if (unfolded := unfold_definitions(sides)) != sides and unfolded.has(Sum):
        return with_sides(unfolded, "definition")
    if not sides.has(Sum) and claim.relation == "==":
        unlike = Stuck("the two sides do not reduce to the same terms")
        return _first_success(_peelings(prover, claim, 0), unlike)
    if (cut := piecewise.unsettled_cut(sides, region)) is not None:
        return prover.by_cases(claim, cut, depth)
    if (resolved := piecewise.resolve_cases(sides, region)) != sides:
        return with_sides(resolved, "take the case that applies")
    return _first_success(_tactics(prover, claim, depth), Stuck(_failure_reason(claim)))


def _tactics(prover: Prover, claim: Claim, depth: int) -> Attempts:
    """The ways to prove a claim, the cheapest first."""
    sums = _distinct_sums(claim)
    j, is_linear = _common_index(claim, sums), _is_linear_in_single_sums(claim)
    is_equation = claim.relation == "=="

    def rewritings(rewriter: SumRewriter) -> Attempts:
        return _rewritings(prover, claim, rewriter, depth)

    def recurrences(orders: Iterable[int]) -> Attempts:
        for order in orders:
            for symbol in induction.induction_variables(sums):
                yield partial(induction.by_recurrence, prover, claim, symbol, order, j)

    if is_linear and sums:
        for closed_form in elimination.QUICK_CLOSED_FORMS:
            yield from rewritings(closed_form)
    if not is_equation:
        yield partial(by_unimodality, prover, claim, depth)
        yield partial(by_bounds, prover, claim, depth)
    if is_linear and sums:
        yield partial(induction.by_recurrence, prover, claim, None, 0, j)  # Gosper's algorithm
        yield from recurrences([1])
    if sums:
        yield partial(rearranging.by_shifting, prover, claim, j)
    yield from _peelings(prover, claim, 0)
    yield from rewritings(closed_forms.by_differences)
    yield from rewritings(rearranging.split_by_cases)
    for total, rule in rearranging.alignments(sums):
        yield partial(
            _by_aligning, prover, claim, total, partial(rearranging.reindex, rule=rule), j
        )
    if not is_equation:
        yield partial(inequalities.by_comparing_terms, prover, claim, j, max(depth - 1, 0))
        yield partial(inequalities.by_taylor, prover, claim, j)
    if not (is_linear and is_equation):
        yield from rewritings(elimination.eliminate_sum)
    if not is_linear:
        for total in sums:
            yield partial(_by_aligning, prover, claim, total, nested.interchange, j)
        yield from rewritings(rearranging.pull_out_constants)
    for total in sums if depth else ():
        if (parts := sum_parts(total)).high is S.Infinity and parts.low.free_symbols:
            from_zero = partial(rearranging.reindex, rule=Reindexing(parts.low))
            yield partial(_by_rewriting_sum, prover, claim, total, from_zero, depth - 1)
    if is_linear:
        yield from recurrences([2])
    if depth:
        for symbol in () if is_equation or sums else induction.peeling_variables(claim):
            yield partial(induction.by_ratios, prover, claim, symbol)
        yield from _peelings(prover, claim, depth)
        for boundary in _boundary_cuts(claim, sums):
            yield partial(prover.by_cases, claim, boundary, depth - 1)
    if is_linear and is_equation:
        yield from recurrences(range(3, HIGHEST_ORDER + 1))
    if (cut := slicing_cut(region_of(claim))) is not None:
        yield partial(prover.by_cases, claim, cut, depth)


def _distinct_sums(claim: Claim) -> list[Sum]:
    return list(dict.fromkeys(outer_sums(Tuple(claim.lhs, claim.rhs))))


def _common_index(claim: Claim, sums: Sequence[Sum]) -> Symbol:
    """An index that all the sums can take, named after one of theirs if that name is free."""
    inner_sums = (inner for total in sums for inner in sum_parts(total).term.atoms(Sum))
    taken = {*claim.symbols, *(index for inner in inner_sums for index in inner.variables)}
    return next(fresh_symbols(taken, [*(sum_parts(total).index.name for total in sums), "j"]))


def _peelings(prover: Prover, claim: Claim, depth: int) -> Attempts:
    for symbol in induction.peeling_variables(claim):
        for measure in induction.induction_measures(region_of(claim), symbol):
            yield partial(induction.by_peeling, prover, claim, symbol, measure, depth)


def _rewritings(prover: Prover, claim: Claim, rewriter: SumRewriter, depth: int) -> Attempts:
    for total in _distinct_sums(claim):
        yield partial(_by_rewriting_sum, prover, claim, total, rewriter, depth)


def _by_rewriting_sum(
    prover: Prover, claim: Claim, total: Sum, rewriter: SumRewriter, depth: int
) -> int:
    """Rewrite one sum, on each case that the rewriter asks for, and prove what is left."""
    try:
        rewrite = rewriter(prover, total, claim)
    except rearranging.NeedsCases as needed:
        return prover.by_cases(claim, needed.row, depth)
    return prover.prove_by_rewriting(claim, total, rewrite, depth)


def _by_aligning(prover: Prover, claim: Claim, total: Sum, rewriter: SumRewriter, j: Symbol) -> int:
    """Rearrange one sum, after which the terms have to match or telescope.

    The whole strategy is not run on what is left, as it would only rearrange the sum back.
    """
    rewrite = rewriter(prover, total, claim)
    rest = substituted(claim, {total: rewrite.new})
    if rest not in prover.proved and rest.lhs != rest.rhs:
        ways = [
            partial(_by_algebra, prover, rest),
            partial(rearranging.by_shifting, prover, rest, j),
            partial(induction.by_recurrence, prover, rest, None, 0, j),
        ]
        prover.proved[rest] = _first_success(iter(ways), Stuck("the terms do not match"))
    return prover.prove_by_rewriting(claim, total, rewrite, 0)


def _by_residues(prover: Prover, claim: Claim, symbol: Symbol, modulus: int, depth: int) -> int:
    """Prove the claim at symbol = modulus * t + r, for each remainder r."""
    t = next(fresh_symbols(Tuple(claim.lhs, claim.rhs, *claim.given).atoms(Symbol), "tuvw"))
    classes, region = range(modulus), region_of(claim)
    given = [conditions_of(region.subs({symbol: modulus * t + r})) for r in classes]

    def in_class(r: int) -> Claim:
        return replace(substituted(claim, {symbol: modulus * t + r}), given=given[r])

    # Any premise covers a class that the conditions rule out, so it takes another's.
    possible = [r for r in classes if given[r] != (S.false,)] or classes
    premises = [
        prover.prove(in_class(r if r in possible else possible[0]), depth) for r in paced(classes)
    ]
    return prover.draft.add(claim, Residues(symbol, t), "by remainder", premises)


def _first_success(attempts: Attempts, reason: Stuck) -> int:
    """The result of the first attempt that succeeds. If none does, `reason` is raised."""
    for attempt in attempts:
        with suppress(Stuck):
            return run_tactic(attempt)
    raise reason


def _is_linear_in_single_sums(claim: Claim) -> bool:
    """Whether each side is a linear combination of single sums and other terms."""
    with suppress(Stuck):
        return not any(is_nested(total) for _, total in sums_in(claim.lhs) + sums_in(claim.rhs))
    return False


def _failure_reason(claim: Claim) -> str:
    if claim.relation != "==":
        return "the sign of the difference was shown neither directly, nor by terms or induction"
    if _is_linear_in_single_sums(claim):
        return f"no recurrence of order up to {HIGHEST_ORDER} with a certificate was found"
    return "a nested sum, or a product or function of sums, has no closed form that was found"


def _boundary_cuts(claim: Claim, sums: Sequence[Sum]) -> list[Inequality]:
    """A few cuts that the range leaves open, and on whose sides the claim may behave differently.

    They ask whether a sum has any terms, whether a, b and a - b are >= 0 for a C(a, b) at an end of
    a sum, and last whether an integer symbol is >= 0.
    """
    region, cuts = region_of(claim), []
    for term, index, low, high in map(sum_parts, sums):
        arguments = [e for c in term.atoms(binomial) for e in (*c.args, c.args[0] - c.args[1])]
        at_ends = (
            e.xreplace({index: end}) for e in sorted(arguments, key=str) for end in (low, high)
        )
        for expr in (high - low, *at_ends):
            is_free = expr.free_symbols <= set(claim.symbols)
            if is_free and (form := linear_form(expr)) and form.integral:
                cuts.append(Inequality(form).tight())
    cuts += [Inequality(Linear(0, {s: Fraction(1)})) for s in claim.symbols if s.is_integer]
    open_cuts = [
        c for c in dict.fromkeys(cuts) if not region.implies(c) and not region.implies(c.negated())
    ]
    return open_cuts[:_MOST_BOUNDARY_CUTS]
