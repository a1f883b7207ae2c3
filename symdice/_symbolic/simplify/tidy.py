"""Algebraic tidying, which leaves the cases of a formula as they are.

Each rational function is factored or multiplied out, and the terms that share their other factors,
such as an exponential or a binomial, are collected.

>>> tidied(n * 2**n + 2 ** (n + 1), Region.of([n]))
2**n*(n + 2)
"""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import product

from sympy import Add, Expr, Mul, Piecewise, S, Symbol, binomial, collect, expand_func

from symdice._algebra.expressions.evaluation import NoValue, value_at
from symdice._algebra.expressions.parts import symbols_in
from symdice._algebra.expressions.rings import generators
from symdice._algebra.expressions.substitution import substitute
from symdice._algebra.expressions.sums import Sum, unrolled_size
from symdice._algebra.inequalities.linear import linear_form
from symdice._algebra.inequalities.regions import Region, is_polynomial
from symdice._algebra.polynomials.expansion import expanded_size, multiplied_out
from symdice._algebra.polynomials.factoring import factor_positive, sum_of_products
from symdice._algebra.rationals import fraction
from symdice._limits.deadline import poll
from symdice._limits.sizes import limit
from symdice._symbolic.simplify.refine import restricted
from symdice._symbolic.simplify.size import smallest, unless_too_large

_WHAT = "tidying a formula"
_MOST_TERMS = 400
_MOST_TERMS_TO_FACTOR = 2000
_LEEWAY = 4
"""Multiplying out does not pay if it leaves this many more terms than there were factors."""
MOST_TO_WRITE_OUT = 4000
"""The greatest `unrolled_size`, in nodes, of a formula whose sums are added up term by term."""
HIGHEST_TO_EXPAND = 12
"""The highest power, or lower index of a binomial, that is multiplied out."""


def tidied(expr: Expr, valid: Region) -> Expr:
    """Each rational function factored or multiplied out, and like powers gathered."""
    return _tidied(expr, valid, limit("work")) if expr.args else expr


@lru_cache(maxsize=8192, typed=True)
def _tidied(expr: Expr, valid: Region, _work: int) -> Expr:
    """A part that is too large for the limit 'work' is left as it is, so that is in the key."""
    if isinstance(expr, Piecewise):
        return Piecewise(*((tidied(x, restricted(valid, when)), when) for x, when in expr.args))
    poll(_WHAT)
    with unless_too_large():
        if is_rational_function(expr):
            return _tidied_rational(expr, valid)
        if expr.is_Add or expr.is_Mul:
            by_parts = _by_parts(expr, valid)
            candidates = by_parts, _by_like_terms(expr, valid, _factor_count(by_parts) + _LEEWAY)
            return smallest(*map(with_one_power_each, candidates))
        if (
            isinstance(expr, Sum)
            and not expr.free_symbols
            and unrolled_size(expr) <= MOST_TO_WRITE_OUT
        ):
            return added_up(expr, {})
        if isinstance(expr, Sum):
            return Sum(tidied(expr.function, valid), *expr.limits)
        if expr.is_Pow:
            return tidied(expr.base, valid) ** expr.exp
    return expr


def added_up(expr: Expr, point: Mapping[Symbol, Expr]) -> Expr:
    """The expression at the point, with its sums written out. A mere number needs no algebra."""
    if symbols_in(expr) <= point.keys() and all(x.is_Rational for x in point.values()):
        with suppress(NoValue):
            if (value := value_at(expr, point)).is_Rational:
                return value
    return substitute(expr, point, add_up=True)


def _by_parts(expr: Expr, valid: Region) -> Expr:
    """The sum or product in its own shape, with each part tidied that is no rational function."""
    return expr.func(
        *(arg if is_rational_function(arg) else tidied(arg, valid) for arg in expr.args)
    )


def with_one_power_each(expr: Expr) -> Expr:
    """s * s**k as s**(k + 1), which has the same value wherever the product has one."""
    if not expr.is_Mul:
        return expr
    exponents: dict[Expr, Expr] = defaultdict(int)
    for base, e in (part.as_base_exp() for part in expr.args if not part.is_Rational):
        exponents[base] += e
    if len(exponents) == sum(not part.is_Rational for part in expr.args):
        return expr
    return Mul(expr.as_coeff_Mul()[0], *(base**e for base, e in exponents.items()))


@lru_cache(maxsize=8192)
def is_rational_function(expr: Expr) -> bool:
    """Whether the expression is built from symbols and numbers by +, * and integer powers."""
    if expr.is_Pow:
        return bool(expr.exp.is_Integer) and is_rational_function(expr.base)
    return (
        all(map(is_rational_function, expr.args)) if expr.is_Add or expr.is_Mul else not expr.args
    )


def _tidied_rational(expr: Expr, valid: Region) -> Expr:
    """Factored, unless it is too large. A polynomial in integers is multiplied out if shorter."""
    symbols = generators(expr)
    if not (symbols and expr.has(Add)) or expanded_size(expr).terms > _MOST_TERMS_TO_FACTOR:
        return expr
    factored = factor_positive(expr, valid)
    if is_polynomial(expr) and all(symbol.is_integer for symbol in symbols):
        return smallest(factored, multiplied_out(expr))
    return factored


def _factor_count(expr: Expr) -> int:
    """How many factors are written that are no rational functions, such as 2**n."""
    if is_rational_function(expr):
        return 0
    if expr.is_Pow and expr.exp.is_Integer:
        return _factor_count(expr.base)
    return sum(map(_factor_count, expr.args)) if expr.is_Add or expr.is_Mul else 1


def _by_like_terms(expr: Expr, valid: Region, most: int) -> Expr:
    """A sum of rational functions times distinct products, such as (n + 2) * (2/3)**n.

    A power of a number is split, as 2**(2*n + 1) is 2 * 4**n, and a term's `ratios` hold one base
    for each symbol. So terms that grow alike get one key, however their powers were written. The
    expression stays as it is if more than `most` keys are left.
    """
    if (terms := expanded_terms(expr)) is None:
        return expr
    groups: dict[Expr, list[list[Expr]]] = defaultdict(list)
    for term in terms:
        poll(_WHAT)
        rational, others, ratios = list[Expr](), list[Expr](), dict[Symbol, Fraction]()
        for part in term:
            if (split := _split_power(part)) is None:
                (rational if is_rational_function(part) else others).append(part)
                continue
            rational.append(split[0])
            for symbol, ratio in split[1]:
                ratios[symbol] = ratios.get(symbol, 1) * ratio
        groups[_product(frozenset(ratios.items()), *others)].append(rational or [S.One])
    totals = {key: c for key, parts in groups.items() if (c := sum_of_products(parts)) != 0}
    if len(totals) > most:
        return expr
    return Add(*(_times(tidied(c, valid), key) for key, c in totals.items()))


@lru_cache(maxsize=4096)
def _split_power(part: Expr) -> tuple[Expr, list[tuple[Symbol, Fraction]]] | None:
    """c and each r, if this is a number to a linear power, and so c times each r**symbol."""
    base, e = part.args if part.is_Pow else (S.Zero, S.One)
    if not (base.is_Rational and base != 0 and (form := linear_form(e)) and form.integral):
        return None
    return base**form.offset, [(x, fraction(base) ** c) for x, c in form.weights.items()]


@lru_cache(maxsize=4096)
def _product(ratios: frozenset[tuple[Symbol, Fraction]], *others: Expr) -> Expr:
    powers = (
        S(r.denominator) ** -x if r.numerator == 1 else S(r) ** x
        for x, r in sorted(ratios, key=lambda pair: pair[0].name)
    )
    return Mul(*powers, *others)


def _times(coefficient: Expr, key: Expr) -> Expr:
    """The product. A key of 1 is left out, since SymPy would then multiply 2*(n + 1) out."""
    return coefficient if key == 1 else Mul(*Mul.make_args(coefficient), key)


@lru_cache(maxsize=4096)
def expanded_terms(expr: Expr) -> list[tuple[Expr, ...]] | None:
    """The factors of each term, once all but rational functions are multiplied out.

    None means that there are too many terms.
    """
    if isinstance(expr, binomial) and expr.args[1].is_Integer and expr.args[1] <= HIGHEST_TO_EXPAND:
        return [(expand_func(expr),)]
    is_power = expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= HIGHEST_TO_EXPAND
    if is_rational_function(expr) or not (expr.is_Add or expr.is_Mul or is_power):
        return [(expr,)]
    terms: list[tuple[Expr, ...]] = [] if expr.is_Add else [()]
    for arg in [expr.base] * int(expr.exp) if is_power else expr.args:
        if (arg_terms := expanded_terms(arg)) is None or len(terms) * len(arg_terms) > _MOST_TERMS:
            return None
        terms = terms + arg_terms if expr.is_Add else [a + b for a, b in product(terms, arg_terms)]
    return terms


def collected(polynomial: Expr) -> Expr:
    """The polynomial with the terms in one symbol after another collected, if that is shorter."""
    if polynomial.is_Add and is_polynomial(polynomial):
        products = [term for term in polynomial.args if len(term.free_symbols) > 1]
        for symbol in sorted(Add(*products).free_symbols, key=str):
            polynomial = smallest(polynomial, collect(polynomial, symbol))
    return polynomial
