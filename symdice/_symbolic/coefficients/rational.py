"""The one route from a rational generating function to the formula of its coefficients.

The chances of a roll at a symbolic outcome come here, and so does the state of a process after a
symbolic number of steps. The function is put in lowest terms first, so a sequence gets the same
formula whichever way it came about. Past a few first terms, which are listed, that formula is

- a sum of polynomials times powers, perhaps by residue class, for the ratios that are rational or
  roots of rationals (`periodic`, and `parametric` where the weights hold symbols);
- with Fibonacci numbers or radicals for the real roots of quadratics (`quadratic`);
- and otherwise a finite sum of binomials (`reciprocals`).

>>> from symdice import Process
>>> two_heads = Process(0, lambda x: d([x + 1, 0]), until=lambda x: x == 2)
>>> two_heads.steps().at_most(n), two_heads.after(n).pmf(2)
(1 - fibonacci(n + 2)/2**n, 1 - fibonacci(n + 2)/2**n)
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from sympy import Add, Eq, Expr, Piecewise, Poly, Pow, S, Sum, Symbol, fibonacci, floor, lucas

from symdice._algebra.inequalities.regions import Region
from symdice._algebra.markov.absorption import Z
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.factoring import factor_positive
from symdice._algebra.rationals import fraction, rational
from symdice._algebra.series import c_finite
from symdice._algebra.series.power_products import expand, product
from symdice._algebra.series.terms import Terms, over_one_denominator
from symdice._numeric.law import Law
from symdice._symbolic.coefficients import periodic, reciprocals, splines
from symdice._symbolic.coefficients.parametric import (
    ClosedForm,
    Denominator,
    RationalFunction,
    as_denominator,
    poles,
)
from symdice._symbolic.coefficients.periodic import NumericSequence, by_class
from symdice._symbolic.coefficients.quadratic import NoClosedForm
from symdice._symbolic.pgf.symbolic_pgf import SymbolicPgf, factor_at, leading_chances
from symdice._symbolic.questions import Question, complement
from symdice._symbolic.simplify.refine import holds, long_piecewise, up_to
from symdice._symbolic.simplify.size import formula_size, simplest_of
from symdice.errors import UnsupportedError

_FEW_PIECES, _MOST_PIECES = 6, 400
_LONGEST_WITH_SYMBOLS = 40
_SHORT_IN_ROOTS = 60
"""The size up to which a formula in the roots of numeric quadratics is preferred to any sum."""
Case = tuple[Expr, Any]


def chance_of_law(law: Law, question: Question, k: Expr, valid: Region) -> Expr:
    """The answer for a roll with no symbols, at every integer k in the region.

    A finite roll has polynomial pieces, if those are shorter than a list. A pmf that would still
    need a case for every other outcome reads better as the list.
    """
    by_ratios = partial(_by_ratios, law, question, k, valid)
    if not law.finite:
        return by_ratios()
    best = simplest_of(partial(splines.chance, law, question, k), by_ratios)
    cases, outcomes = len(_cases(best)), law.transient_end - law.shift + 1
    is_patchwork = (
        question == "pmf" and cases > _FEW_PIECES and outcomes < min(2 * cases, _MOST_PIECES)
    )
    return by_ratios() if is_patchwork else best


def _by_ratios(law: Law, question: Question, k: Expr, valid: Region) -> Expr:
    if question == "at_most" and (law.lower or not law.upper):
        return complement(_by_ratios(law, "at_least", k + 1, valid))

    def exact(outcome: int) -> Expr:
        return rational(getattr(law, question)(outcome))

    start = law.transient_end + (question != "at_most")
    before, low = S(int(question == "at_least")), law.shift + (question == "at_least")
    if law.upper and not law.lower:
        return _of_numbers(periodic.sequence_of(law, question), exact, low, k, valid)
    upper = S.Zero
    if law.upper:
        upper = _written(periodic.closed_form(periodic.sequence_of(law, question)), k)
    if law.lower:  # P(X = k) is P(-X = -k), and P(X >= k) is 1 - P(-X >= 1 - k)
        mirrored = periodic.closed_form(periodic.sequence_of(law.mirror, question))
        lower = _written(mirrored, before - k)
        before, low = 1 - lower if before else lower, law.transient_start
    return _by_cases(before, min(low, start), exact, start, upper, k)


def chance_of_pgf(pgf: SymbolicPgf, question: Question, k: Expr, valid: Region) -> Expr | None:
    """The answer for a roll with symbolic weights, if it is one short quotient with no lower tail.

    The terms start at 0 where they can, as those of a process after n steps do.
    """
    if not pgf.fixed or pgf.lower:
        return None
    above, below = (
        sum(int(f[-1][0] * e) for f, e in x.items()) for x in (pgf.numerator, pgf.upper)
    )
    if above + below > _LONGEST_WITH_SYMBOLS:
        return None
    factors = [as_denominator(factor_at(f, Z), int(e)) for f, e in pgf.upper.items()]
    size, shift = max(above + 1, below) + 2, int(pgf.shift)
    first = 0 if 0 < shift <= _LONGEST_WITH_SYMBOLS else shift
    chances = leading_chances(pgf, size).chances()
    terms = [chances.get(x, S.Zero) for x in range(first, shift + size)]
    if question != "pmf":
        factors.append({1 - Z: 1})
        totals = [total.cancel() for total in accumulate(terms)]
        terms = totals if question == "at_most" else [S.One, *(1 - x for x in totals)]
    denominator = c_finite.tail_of_convolution(factors)
    formula = of_terms(terms, denominator, (), k - first, valid.where(k >= first))
    if holds(k >= first, valid):
        return formula
    return Piecewise((int(question == "at_least"), k < first), (formula, True))


def of_terms(
    terms: Sequence[Expr],
    denominator: Denominator,
    never_zero: Collection[Expr],
    n: Expr,
    valid: Region,
) -> Expr:
    """Term n >= 0 of the sequence that starts so, and whose function has this denominator.

    With symbolic weights the formula may have a pole where two ratios meet, or one is 0. Each such
    place is a case, worked out afresh with one symbol fewer. A pole needs none if the region keeps
    clear of it, or if it is in `never_zero` or a denominator of the sequence's own, since the rule
    is not valid there.
    """
    function = RationalFunction(terms, denominator)
    low = next((i for i, term in enumerate(terms) if term != terms[0]), 0)
    valid = valid.where(n >= 0)
    if not any(x.free_symbols - {Z} for x in (*terms, *function.denominator)):
        if function.denominator == {1 - Z: 1} and (law := _law_with_cdf(terms)):
            return chance_of_law(law, "at_most", n, valid)
        return _of_numbers(_as_numeric(function), terms.__getitem__, low, n, valid, least=0)
    never_zero = {*never_zero, *poles([*terms, *denominator])}

    def with_first_terms(form: ClosedForm) -> Expr:
        def exact(i: int) -> Expr:
            return factor_positive(terms[max(i, 0)])

        return _from_start(_written(form, n), function.exceptions, exact, low, n, valid)

    def closed() -> Expr:
        form, cases = function.closed_form(valid), list[Case]()
        for pole in sorted(poles(form.coefficients) - {*never_zero}, key=str):
            if not valid.nonzero(pole):
                symbol, value = _root(pole, valid)
                there = [term.subs(symbol, value).cancel() for term in terms]
                moved = c_finite.tail_of_convolution(
                    as_denominator(f.subs(symbol, value), e)
                    for f, e in function.denominator.items()
                )
                formula = of_terms(there, moved, never_zero, n, valid)
                cases += [(x, Eq(symbol, value) & when) for x, when in _cases(formula)]
        return long_piecewise([*cases, *_cases(with_first_terms(form))])

    return _best(
        closed, lambda: with_first_terms(reciprocals.by_sums(function, n, valid, never_zero))
    )


def is_settled(formula: Expr) -> bool:
    """Whether this is a closed form that no sum should replace.

    It is unless it has roots of quadratics, and those hold symbols or make it long.
    """
    if formula.has(Sum):
        return False
    roots = [x for x in formula.atoms(Pow) if x.exp.is_Rational and not x.exp.is_Integer]
    if any(root.free_symbols for root in roots):
        return False
    is_rational = not (roots or formula.has(fibonacci, lucas))
    return is_rational or formula_size(formula) <= _SHORT_IN_ROOTS


def _best(closed: Callable[[], Expr], by_sums: Callable[[], Expr]) -> Expr:
    formula = None
    with suppress(NoClosedForm):
        if is_settled(formula := closed()):
            return formula
    return simplest_of(by_sums, lambda: formula)


def _of_numbers(
    sequence: NumericSequence,
    exact: Callable[[int], Expr],
    low: int,
    k: Expr,
    valid: Region,
    least: int | None = None,
) -> Expr:
    """The formula of a sequence that is constant below `low`, and has no terms below `least`."""

    def value(i: int) -> Expr:
        return exact(i if least is None else max(i, least))

    def with_first_terms(formula: Expr) -> Expr:
        return _from_start(formula, sequence.start, value, low, k, valid)

    def by_sums() -> Expr:
        tail = periodic.irreducible_tail(sequence)
        if (size := dense.degree(tail)) > reciprocals.HIGHEST_DEGREE:
            raise reciprocals.no_short_formula()
        # The sequence is taken from where the region lets k begin, if the formula holds there.
        first = 0 if sequence.start < 0 and holds(k >= 0, valid) else sequence.start
        row, unit = sequence.terms(first, first + size)
        denominator = c_finite.tail_of_convolution(
            [{1 - Z: 1}, *({_with_constant_term_one(f): e} for f, e in tail.items())]
        )
        function = RationalFunction([S(c) / unit + sequence.limit for c in row], denominator)
        return with_first_terms(
            _written(reciprocals.by_sums(function, k - first, valid, ()), k - first)
        )

    return _best(lambda: with_first_terms(_written(periodic.closed_form(sequence), k)), by_sums)


def _law_with_cdf(terms: Sequence[Expr]) -> Law | None:
    """The finite law on 0, 1, ... whose running totals these are, if they rise to 1."""
    chances = [fraction(b - a) for a, b in pairwise([S.Zero, *terms])]
    if terms[-1] != 1 or min(chances) < 0:
        return None
    weights = over_one_denominator(chances).numerators
    return Law.of_weights({x: weight for x, weight in enumerate(weights) if weight})


def _with_constant_term_one(f: dense.Poly) -> Expr:
    return Add(*(S(c) / f[0] * Z**i for i, c in enumerate(f)))


def _as_numeric(function: RationalFunction) -> NumericSequence:
    """The same sequence in integer arithmetic, from where its recurrence holds."""

    def whole(f: Any) -> Terms:
        numbers = map(function.field.to_sympy, f.to_dense()[::-1] or [function.field.zero])
        return over_one_denominator([*map(fraction, numbers)])

    tail = {
        dense.primitive(whole(function.polynomial[f]).numerators)[1]: e
        for f, e in function.denominator.items()
    }
    above, constant = whole(function.numerator), product(tail)[0]

    def terms(low: int, high: int) -> Terms:
        below, unit = expand({f: -e for f, e in tail.items()}, high + 1)
        row = dense.multiply(below, dense.scaled(above.numerators, constant), high + 1)
        return Terms([*row, *[0] * (high + 1 - len(row))][low:], unit * above.denominator)

    return NumericSequence(terms, tail, function.exceptions)


def _written(form: ClosedForm, k: Expr) -> Expr:
    q = floor(k / len(form.formulas)) if form.formulas[1:] else k
    return by_class([formula(q) for formula in form.formulas], k)


def _cases(formula: Expr) -> Sequence[Case]:
    return formula.args if isinstance(formula, Piecewise) else [(formula, S.true)]


def _from_start(
    formula: Expr, start: int, exact: Callable[[int], Expr], low: int, k: Expr, valid: Region
) -> Expr:
    """A sequence that is constant below `low`, and follows the formula from `start` on."""
    if holds(k >= start, valid):
        return formula
    return _by_cases(exact(low - 1), low, exact, max(start, low), formula, k)


def _by_cases(
    before: Expr, low: int, exact: Callable[[int], Expr], start: int, formula: Expr, k: Expr
) -> Expr:
    """`before` below `low`, the formula from `start` on, and a list between them.

    Neighbours with one value share a case.
    """
    if start - low >= _MOST_PIECES:
        raise UnsupportedError(
            f"a formula in k for this roll would list {start - low + 1} separate cases; "
            "use .pmfs(low, high) or its .recurrence()"
        )
    pieces = [(before, k <= low - 1)]
    for outcome in range(low, start):
        if pieces[-1][0] == (chance := exact(outcome)):
            pieces.pop()
        pieces.append((chance, up_to(k, outcome)))
    return long_piecewise([*pieces, *_cases(formula)])


def _root(pole: Expr, valid: Region) -> tuple[Symbol, Expr]:
    """A symbol, and the value of it that makes the pole 0."""
    for symbol in sorted(pole.free_symbols, key=str, reverse=True):
        if pole.is_polynomial(symbol) and (line := Poly(pole, symbol)).degree() == 1:
            slope, constant = line.all_coeffs()
            if valid.nonzero(slope):
                return symbol, factor_positive(-constant / slope)
    raise NoClosedForm(f"the formula would have a pole where {pole} is 0")
