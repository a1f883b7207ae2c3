"""Rational functions taken from SymPy's expressions into a ring of polynomials, and back.

SymPy's `expand`, `together` and `factor` rebuild an expression many times over. Here it is read
once, the arithmetic is on sparse polynomials over the rationals, and only the answer is written.
A ring has numbered generators, and the `variables` say what each stands for.

>>> factor_quotient((n**2 - 1) / (2 * n + 2), (n,))
(1/2, [(n - 1, 1), (n + 1, 1), (n + 1, -1)])
"""

from collections.abc import Iterable
from functools import cmp_to_key, lru_cache, reduce
from math import lcm
from operator import add, mul

from sympy import QQ, ZZ, Add, Basic, Expr, Mul, Poly, Pow, Rational, S, Symbol, default_sort_key
from sympy.polys.rings import PolyElement, PolyRing

Variables = tuple[Expr, ...]
Quotient = tuple[PolyElement, PolyElement]
_CANONICAL = cmp_to_key(Basic.compare)


@lru_cache(maxsize=8192)
def is_polynomial(expr: Basic) -> bool:
    """Whether `expr` is a polynomial with rational coefficients."""
    if expr.is_Pow:
        return bool(expr.exp.is_Integer and expr.exp.p >= 0 and is_polynomial(expr.base))
    if expr.is_Add or expr.is_Mul:
        return all(map(is_polynomial, expr.args))
    return bool(expr.is_Rational or expr.is_Symbol)


@lru_cache(maxsize=8192)
def is_quotient(expr: Basic) -> bool:
    """Whether `expr` is built from symbols and rationals by +, * and integer powers."""
    if expr.is_Pow:
        return bool(expr.exp.is_Integer and is_quotient(expr.base))
    if expr.is_Add or expr.is_Mul:
        return all(map(is_quotient, expr.args))
    return bool(expr.is_Rational or expr.is_Symbol)


@lru_cache(maxsize=64)
def ring_of(size: int) -> PolyRing:
    """The polynomials over the rationals in this many variables."""
    return PolyRing([f"x{i}" for i in range(max(size, 1))], QQ)


@lru_cache(maxsize=8192)
def generators(expr: Basic) -> frozenset[Expr]:
    """What the expression is a rational function of: its symbols, and parts such as 2**n."""
    if expr.is_Pow and expr.exp.is_Integer:
        return generators(expr.base)
    if expr.is_Add or expr.is_Mul:
        return frozenset().union(*map(generators, expr.args))
    return frozenset([] if expr.is_Rational else [expr])


def variables_of(exprs: Iterable[Expr]) -> Variables:
    """The generators of all of these, in a fixed order."""
    return tuple(sorted(frozenset().union(*map(generators, exprs)), key=default_sort_key))


def by_name(symbols: Iterable[Symbol]) -> Variables:
    return _by_name(frozenset(symbols))


@lru_cache(maxsize=256)
def _by_name(symbols: frozenset[Symbol]) -> Variables:
    return tuple(sorted(symbols, key=str))


def in_sympys_order(symbols: Iterable[Symbol]) -> Variables:
    """The order that decides which sign SymPy's `factor` and `cancel` give a polynomial."""
    return _in_sympys_order(frozenset(symbols))


@lru_cache(maxsize=256)
def _in_sympys_order(symbols: frozenset[Symbol]) -> Variables:
    return tuple(Poly(Add(*symbols)).gens if len(symbols) > 1 else symbols)


@lru_cache(maxsize=8192)
def quotient(expr: Expr, variables: Variables) -> Quotient:
    """A numerator and a denominator, which may share factors. That of a polynomial is 1.

    They are kept for the next call, so never change one.
    """
    ring = ring_of(len(variables))
    if expr.is_Rational:
        return ring.one.mul_ground(QQ(expr.p, expr.q)), ring.one
    if expr in generators(expr):
        return ring.gens[variables.index(expr)], ring.one
    if expr.is_Pow:
        (top, bottom), e = quotient(expr.base, variables), int(expr.exp)
        if not e:
            return ring.one, ring.one
        return (top**e, bottom**e) if e > 0 else (bottom**-e, top**-e)
    parts = [quotient(arg, variables) for arg in expr.args]
    if expr.is_Mul:
        above, below = zip(*parts, strict=True)
        return reduce(mul, above), reduce(mul, below)
    tops, bottom = over_one_denominator(parts)
    return reduce(add, tops), bottom


def over_one_denominator(parts: list[Quotient]) -> tuple[list[PolyElement], PolyElement]:
    """The numerators of these quotients over their least common denominator, and that."""
    bottom = reduce(PolyElement.lcm, dict.fromkeys(below for _, below in parts))
    return [top if below == bottom else top * bottom.exquo(below) for top, below in parts], bottom


def lowest_terms(top: PolyElement, bottom: PolyElement) -> Quotient:
    """The same quotient of coprime polynomials with coprime integer coefficients.

    In one variable the gcd is that of dense polynomials, for which SymPy has far quicker ways.
    """
    ring = top.ring
    if ring.ngens > 1 or not top:
        return tuple(top.cancel(bottom))
    scale = lcm(*(int(c.denominator) for f in (top, bottom) for c in f.values()))
    above, below = (
        Poly.from_dict({i: (c * scale).numerator for i, c in f.items()}, *ring.symbols, domain=ZZ)
        for f in (top, bottom)
    )
    if (common := above.gcd(below)).is_ground:  # `cofactors` would take a long division even so
        above, below = (f.exquo_ground(common.LC()) for f in (above, below))
    else:
        _, above, below = above.cofactors(below)
    return ring.from_dict(above.rep.to_dict(), ZZ), ring.from_dict(below.rep.to_dict(), ZZ)


def coefficients(polynomial: PolyElement, variables: Variables) -> dict[int, Expr]:
    """The coefficient of each power of the first variable that occurs."""
    by_power: dict[int, list[Expr]] = {}
    for (i, *powers), c in polynomial.items():
        by_power.setdefault(i, []).append(_monomial(c, powers, variables[1:]))
    return {i: Add(*by_power[i]) if by_power[i][1:] else by_power[i][0] for i in sorted(by_power)}


def expression(polynomial: PolyElement, variables: Variables) -> Expr:
    """The polynomial as a sum of monomials."""
    terms = [_monomial(c, powers, variables) for powers, c in polynomial.items()]
    return sum_of_unlike(terms) if all(x.is_Symbol for x in variables) else Add(*terms)


def sum_of_unlike(terms: Iterable[Expr]) -> Expr:
    """What `Add` gives for terms that are not 0, of which none is a sum and no two are alike.

    Only their order is left to do. SymPy's comparison is slow, so a rough sort comes first.
    """
    ordered = sorted(terms, key=lambda term: term.as_coeff_Mul(rational=True)[0].p)
    others = sorted((term for term in ordered if not term.is_Rational), key=_CANONICAL)
    return _unevaluated(Add, *(term for term in ordered if term.is_Rational), *others)


def product_of_unlike(number: Rational, factors: Iterable[Expr]) -> Expr:
    """What `Mul` gives for a number other than 0 and factors that it would not join or rewrite."""
    return _unevaluated(Mul, *[number] * (number is not S.One), *sorted(factors, key=_CANONICAL))


def _unevaluated(kind: type[Add | Mul], *args: Expr) -> Expr:
    """As with `evaluate=False`, which takes several times as long to look its arguments over."""
    if len(args) < 2:
        return args[0] if args else kind.identity
    expr = Expr.__new__(kind, *args)
    expr.is_commutative = True
    return expr


def _monomial(c: QQ.dtype, powers: Iterable[int], variables: Variables) -> Expr:
    factors = [x**e for x, e in zip(variables, powers, strict=False) if e]
    if all(x.is_Symbol for x in variables):
        return product_of_unlike(_rational(c), factors)
    return Mul(_rational(c), *factors)


def in_powers_of(x: Expr, coefficients: Iterable[tuple[int, Rational]]) -> Expr:
    """The sum of c * x**i for distinct i, where x is a symbol or a function that stays as it is."""
    powers = (
        (c, [Pow(x, i, evaluate=False) if i != 1 else x] if i else []) for i, c in coefficients
    )
    return sum_of_unlike(product_of_unlike(c, power) for c, power in powers if c)


def expanded(polynomial: Expr) -> Expr:
    variables = by_name(polynomial.free_symbols)
    return expression(quotient(polynomial, variables)[0], variables)


def factor_quotient(expr: Expr, variables: Variables) -> tuple[Rational, list[tuple[Expr, int]]]:
    """A constant, and the irreducible factors of the numerator and then of the denominator.

    Each has coprime integer coefficients, and the leading one is positive.
    """
    top, bottom = quotient(expr, variables)
    (a, above), (b, below) = _factors(top, variables), _factors(bottom, variables)
    return a / b, [*above, *((f, -e) for f, e in below)]


def _factors(f: PolyElement, variables: Variables) -> tuple[Rational, list[tuple[Expr, int]]]:
    if f.is_ground:
        return _rational(f.LC), []
    constant, factors = _factors_of_monic(f.monic(), variables)
    return constant * _rational(f.LC), factors


@lru_cache(maxsize=4096)
def _factors_of_monic(
    f: PolyElement, variables: Variables
) -> tuple[Rational, list[tuple[Expr, int]]]:
    if _is_plainly_irreducible(f):
        denominator, whole = f.clear_denoms()
        constant, factors = QQ(1, denominator), [(whole, 1)]
    else:
        constant, factors = f.factor_list()
    return _rational(constant), [(expression(g, variables), int(e)) for g, e in factors]


def _is_plainly_irreducible(f: PolyElement) -> bool:
    """Whether f is a*x + b for a variable x, where a or b is a monomial that has no factor in
    common with the other. A factor without x would have to divide both.
    """
    if len(f) == 1:
        return bool(sum(f.LM) == 1)
    columns = list(zip(*f, strict=True))
    return not any(map(min, columns)) and any(
        max(column) == 1 and sum(column) in (1, len(f) - 1) for column in columns
    )


def _rational(c: QQ.dtype) -> Rational:
    return Rational(int(c.numerator), int(c.denominator))
