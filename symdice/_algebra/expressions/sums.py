"""Finite sums that are added up term by term, and never by SymPy's search for a closed form.

Where the limits of one of these sums are reversed, the terms between them are 0. So it has the
same value as an empty sum, and by SymPy's convention of negating those terms.
"""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any

import sympy
from sympy import (
    Add,
    Basic,
    Dummy,
    Expr,
    Float,
    Integer,
    Mul,
    Piecewise,
    Pow,
    S,
    Symbol,
    Tuple,
    bernoulli,
    floor,
)

from symdice._algebra.expressions import binomials, codegen, piecewise
from symdice._algebra.expressions.evaluation import NoValue, float_at, value_at
from symdice._algebra.expressions.hooks import hookable
from symdice._algebra.expressions.limits import no_limit
from symdice._algebra.expressions.parts import symbols_in
from symdice._algebra.expressions.substitution import fresh_symbols, outermost_sum, substitute
from symdice._algebra.polynomials.expansion import STEPS_PER_TERM, multiplied_out
from symdice._limits.deadline import OutOfTime, refuse_if_hopeless, refuse_if_too_long, request
from symdice._serialize.expressions import OwnExpression
from symdice._serialize.tags import stored
from symdice.errors import LimitError, UnsupportedError

_WHAT = "adding up a formula"
_FEW_TERMS = 5
_MOST_TERMS_ON_SUBS = 10**6
"""`subs` leaves a longer sum as it is."""


@stored("sum")
@hookable
class Sum(codegen.PrintsExactCode, codegen.HasOnlyPythonCode, OwnExpression, sympy.Sum):
    """A sum whose `doit` waits until its limits are numbers.

    SymPy's own `doit` can turn a sum with a symbolic limit into a wrong number. Even between
    numbers it first gives the index assumptions, under which floor(i/3) is sometimes -1 at i = 0.
    Only a polynomial is summed between symbolic limits. `subs` adds up a sum with no symbols left.

    >>> from sympy import binomial
    >>> Sum(2 ** (4 - n) * binomial(4, n), (n, k, 4)).doit().subs(k, 2).doit()
    33
    """

    __slots__ = ()

    def __new__(cls, function: Any, *limits: Any) -> "Sum":
        """The term stays as it is, where SymPy would multiply all of its cases out."""
        if type(function) is cls:
            function, limits = function.function, (*function.limits, *limits)
        total = Expr.__new__(cls, S(function), *(Tuple(*limit) for limit in limits))
        total.is_commutative = True
        return total

    @property
    def free_symbols(self) -> set[Symbol]:
        return set(symbols_in(self))

    def doit(self, **hints: Any) -> Expr:
        term, index, *ends = outermost_sum(self)
        low, high = (_integer_if_whole(end.doit(**hints)) for end in ends)
        if not (low.is_Integer and high.is_Integer):
            is_symbolic = low.free_symbols or high.free_symbols
            if is_symbolic and is_polynomial_in(term := term.doit(**hints), index):
                return sympy.factor(polynomial_sum(term, index, low, high))
            return self
        with suppress(NoValue):
            if not self.free_symbols:
                return _added_up(self)
        return substitute(Sum(term, (index, low, high)), {}, add_up=True).doit(**hints)

    def _eval_subs(self, old: Basic, new: Basic) -> Expr:
        """SymPy's own hook lets the index capture a symbol of the same name in `new`.

        A sum that is too large to add up stays a sum. Only its size decides that, so running out
        of time is an error.
        """
        if old in self.variables and old not in self.free_symbols:
            return self
        new = _integer_if_whole(new) if getattr(old, "is_integer", False) else new
        term, index, *ends = outermost_sum(self, old.free_symbols | new.free_symbols)
        low, high = (end.subs(old, new) for end in ends)
        if (reach := high - low) == -1:
            return S.Zero
        total = Sum(term.subs(old, new), (index, low, high))
        if total.free_symbols or (reach.is_Integer and abs(reach) > _MOST_TERMS_ON_SUBS):
            return total
        try:
            return _added_up(total)
        except OutOfTime:
            raise
        except (NoValue, LimitError):
            return total

    def _eval_simplify(self, **_: Any) -> Expr:
        """With an index of its own, `simplify` cannot merge it with another into SymPy's class."""
        term, index, low, high = outermost_sum(self)
        dummy = Dummy(index.name, integer=True)
        return Sum(substitute(term, {index: dummy}), (dummy, low, high))

    def _eval_evalf(self, prec: int) -> Expr | None:
        """SymPy's hook for `evalf`, whose table knows only its own class."""
        with suppress(NoValue):
            return None if self.free_symbols else float_at(self, {}, prec // 3 + 1)
        return None

    def _eval_rewrite_as_tractable(self, *_: Any, limitvar: Any = None, **__: Any) -> Expr:
        """The first step of SymPy's limits, which go on to recurse for ever on a sum."""
        if (closed := self.doit()).has(Sum) and limitvar in closed.free_symbols:
            raise no_limit()
        return closed

    def _eval_nseries(self, x: Symbol, n: int, logx: Any = None, cdir: int = 0) -> Expr:
        if x not in self.free_symbols:
            return self
        if (closed := self.doit()).has(Sum):
            raise UnsupportedError(
                "SymPy has no series for a sum of symbolic length; give the other symbols values"
            )
        return closed.nseries(x, n=n, logx=logx, cdir=cdir)


def _integer_if_whole(value: Expr) -> Expr:
    """A float that is whole as an integer, and anything else as it is."""
    return Integer(value) if value.is_Float and (value % 1).is_zero else value


@request
def _added_up(total: Sum) -> Expr:
    return (float_at if total.function.has(Float) else value_at)(total, {})


def is_polynomial_in(expr: Expr, index: Symbol) -> bool:
    """Whether the index occurs only in sums, products and positive whole powers."""
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return is_polynomial_in(expr.base, index)
    if expr.is_Add or expr.is_Mul:
        return all(is_polynomial_in(arg, index) for arg in expr.args)
    return expr == index or index not in expr.free_symbols


def polynomial_sum(polynomial: Expr, index: Symbol, low: Expr, high: Expr) -> Expr:
    """The sum of a polynomial in the index from low to high, by Faulhaber's formula.

    It is F(high + 1) - F(low), where F(j + 1) - F(j) is the term. For j**r, that F is the Bernoulli
    polynomial of degree r + 1, divided by r + 1.

    >>> polynomial_sum(k**2, k, S.One, n).factor()
    n*(n + 1)*(2*n + 1)/6
    """
    parts = []
    for coefficient, degree in _monomials(polynomial, index):
        refuse_if_too_long(STEPS_PER_TERM * (degree + 2), _WHAT)
        parts.append(coefficient * bernoulli(degree + 1, index) / (degree + 1))
    antidifference = Add(*parts)
    return substitute(antidifference, {index: high + 1}) - substitute(antidifference, {index: low})


def _monomials(polynomial: Expr, index: Symbol) -> list[tuple[Expr, int]]:
    """The coefficient and the degree of each term.

    A part that is free of the index is replaced by a dummy meanwhile, so it is not multiplied out.
    """
    dummies: dict[Expr, Expr] = {}

    def hide(part: Expr) -> Expr:
        if part.is_Atom:
            return part
        if index not in part.free_symbols:
            return dummies.setdefault(part, Dummy())
        return part.func(*map(hide, part.args))

    terms = Add.make_args(multiplied_out(hide(polynomial)))
    hidden = {dummy: part for part, dummy in dummies.items()}
    return [(c.xreplace(hidden), int(e)) for c, e in (x.as_coeff_exponent(index) for x in terms)]


def unrolled_size(expr: Basic) -> int:
    """About how many nodes the expression has with its sums written out.

    A sum of symbolic length counts as one of a few terms.
    """
    if not isinstance(expr, Sum):
        return 1 + sum(map(unrolled_size, expr.args))
    term, _, low, high = outermost_sum(expr)
    reach = high - low
    return unrolled_size(term) * (int(abs(reach)) + 1 if reach.is_Integer else _FEW_TERMS)


def unrolled(expr: Expr, everything: bool = False) -> Expr:
    """The expression with each sum whose limits are numbers written out.

    A sum of more than a few terms that holds an integer symbol would make a long formula. It is
    left as it is, unless `everything` is asked for.

    >>> unrolled(Sum(k**n, (k, 2, 3))), unrolled(Sum(k**n, (k, 2, 30)))
    (2**n + 3**n, Sum(k**n, (k, 2, 30)))
    """
    if expr.is_Add or expr.is_Mul:
        return expr.func(*(unrolled(arg, everything) for arg in expr.args))
    if not isinstance(expr, Sum) or not all(end.is_Integer for end in expr.limits[-1][1:]):
        return expr
    term, index, low, high = outermost_sum(expr)
    count = int(abs(high - low)) + 1
    if count > _FEW_TERMS and not everything and any(s.is_integer for s in expr.free_symbols):
        return expr
    refuse_if_hopeless(2 * STEPS_PER_TERM * count ** len(expr.limits), _WHAT)
    terms = (substitute(term, {index: Integer(i)}) for i in range(low, high + 1))
    return Add(*(unrolled(x, everything) for x in terms))


def sum_depth(expr: Basic) -> int:
    """The most sums that stand inside one another."""
    depth = len(expr.limits) if isinstance(expr, sympy.Sum) else 0
    return depth + max(map(sum_depth, expr.args), default=0)


def sums_that_grow(expr: Basic, size: Symbol) -> list[Sum]:
    """The sums that have this symbol in a limit."""
    return [x for x in expr.atoms(sympy.Sum) if any(span.has(size) for span in x.limits)]


def is_lambert_like(total: Sum) -> bool:
    """Whether the terms are binomials over divisors such as 1 - r**j, for the index j.

    The mean of the best of n exploding dice is such a sum. Its denominator has about n**2 digits,
    where a sequence with a polynomial recurrence has about n*log(n), so no guess is worth making.

    >>> is_lambert_like(Sum(sympy.binomial(n, k) / (1 - 2**k), (k, 1, n)))
    True
    """
    j, powers = total.limits[-1][0], total.function.atoms(Pow)
    divisors = (x.base for x in powers if x.base.is_Add and x.exp.is_Integer and x.exp < 0)
    has_choices = any(c.args[1] == j for c in total.function.atoms(sympy.binomial))
    return has_choices and any(x.exp.has(j) for divisor in divisors for x in divisor.atoms(Pow))


def is_worth_guessing(expr: Basic, size: Symbol) -> bool:
    """Whether it has sums that grow with the symbol, all of which may have closed forms."""
    sums = sums_that_grow(expr, size)
    return bool(sums) and not any(map(is_lambert_like, sums))


def with_named_indices(expr: Expr, taken: Iterable[Symbol] = ()) -> Expr:
    """The formula as it is shown to users, with letters for its indices, outermost first.

    A floor is written as that of one quotient. Sums, and the binomials and cases that SymPy could
    turn into a wrong value, are put in this package's classes.

    >>> with_named_indices(sympy.Sum(floor((k - 1) / 6), (k, 1, n)))
    Sum(floor((j - 1)/6), (j, 1, n))
    """
    letters = fresh_symbols({*taken, *expr.free_symbols})
    index_at_depth = [next(letters) for _ in range(sum_depth(expr))]

    @cache
    def visit(part: Any, depth: int) -> Any:
        if not part.args or not part.has(
            sympy.Sum, floor, sympy.binomial, *[Piecewise] * bool(depth)
        ):
            return part
        if isinstance(part, sympy.binomial):
            is_safe = not depth and part.args[0].is_nonnegative
            kind = sympy.binomial if is_safe else binomials.binomial
            return kind(*(visit(arg, depth) for arg in part.args))
        if isinstance(part, sympy.Sum):
            term, index, low, high = outermost_sum(part)
            letter = index_at_depth[depth]
            inner = visit(substitute(term, {index: letter}), depth + 1)
            return Sum(inner, (letter, visit(low, depth), visit(high, depth)))
        if isinstance(part, floor):
            return _floor_of_quotient(part)
        kind = piecewise.Piecewise if depth and isinstance(part, Piecewise) else part.func
        args = tuple(visit(arg, depth) for arg in part.args)
        return part if kind is type(part) and args == part.args else kind(*args)

    return visit(expr, 0)


def _floor_of_quotient(part: floor) -> Expr:
    """floor((k - 1)/6), and not floor(k/6 - 1/6), as SymPy would have it."""
    top, bottom = part.args[0].as_numer_denom()
    if not bottom.is_Integer or bottom == 1 or top.is_Symbol:
        return floor(top / bottom, evaluate=False)
    return floor(Mul(top, Pow(bottom, -1, evaluate=False), evaluate=False), evaluate=False)
