"""The polynomial factor of a pool of dice whose generating function is linear over linear.

Such a die gives 0, or else a geometric number of hits. For k >= 1 the chance of k hits from n of
them is the chance of k from one, times a polynomial f_n(k) of degree n - 1: choose the j dice that
score, and share the k hits among them in C(k - 1, j - 1) ways.

>>> (2 @ d(6).explode().count(at_least=4)).polynomial_factor()
5*k/2 - 3/2
"""

from math import comb
from typing import NamedTuple

from sympy import Add, Dummy, Expr, S, Sum, Symbol, binomial, hyper

from symdice._algebra.expressions.rings import in_powers_of
from symdice._algebra.expressions.substitution import fresh_symbols
from symdice._algebra.expressions.sums import with_named_indices
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.expansion import multiplied_out
from symdice._algebra.polynomials.factoring import factor_positive
from symdice._algebra.rationals import reduced_rationals
from symdice._limits.deadline import refuse_if_hopeless, refuse_if_too_long, tracked
from symdice._limits.sizes import require_room
from symdice._rules.core.constructs import Core, like_dice
from symdice._serialize.tags import stored
from symdice._symbolic.pgf.mixtures import product_pgf
from symdice._symbolic.pgf.symbolic_pgf import SymbolicPgf
from symdice.errors import UnsupportedError

_WHAT = "multiplying out the polynomial"


@stored("geometric")
class Geometric(NamedTuple):
    """A die that gives 0 with chance `miss`, and each k >= 1 with chance scale * ratio**k."""

    miss: Expr
    scale: Expr
    ratio: Expr

    def sum_form(self, n: Expr, k: Expr) -> Expr:
        """Choose the j dice that score, then share the k hits among them."""
        j = next(fresh_symbols(set().union(*(S(x).free_symbols for x in (n, k, *self)))))
        term = (
            binomial(n, j) * binomial(k - 1, j - 1) * self.miss ** (n - j) * self.scale ** (j - 1)
        )
        return Sum(term, (j, 1, n))

    def hypergeometric_form(self, n: Expr, k: Expr) -> Expr:
        """The same sum as a terminating Gauss series, 2F1, if `miss` is not 0."""
        return (
            n
            * self.miss ** (n - 1)
            * hyper((1 - n, 1 - k), (2,), factor_positive(self.scale / self.miss))
        )

    def polynomial(self, n: Expr, k: Symbol) -> Expr:
        """f_n(k), multiplied out if n is a number."""
        if not n.is_Integer:
            return self.sum_form(n, k)
        if n == 0:
            return S.Zero
        if self.miss.is_Rational and self.scale.is_Rational:
            return self._expanded(int(n), k)
        refuse_if_too_long(1200 * int(n) ** 3, _WHAT)
        (j, _, _), term = self.sum_form(n, k).limits[0], self.sum_form(n, k).function
        total = multiplied_out(Add(*(term.subs(j, i) for i in range(1, n + 1))), func=True)
        return total.collect(k, factor_positive)

    def _expanded(self, n: int, k: Symbol) -> Expr:
        """`sum_form` multiplied out in integers, with `miss` and `scale` over one denominator."""
        unit = int(self.miss.q * self.scale.q)
        miss, scale = int(self.miss * unit), int(self.scale * unit)
        bits = n * (max(miss + scale, unit) * n).bit_length()
        require_room(_WHAT, n, bits)
        refuse_if_hopeless(n * n * bits // 300, _WHAT)
        scoring = tracked(range(1, n + 1), _WHAT)
        weights = [comb(n, j) * miss ** (n - j) * scale ** (j - 1) for j in scoring]
        numerators, denominator = dense.from_binomial_basis(weights, 1)
        coefficients = reduced_rationals(numerators, denominator * unit ** (n - 1))
        return in_powers_of(k, enumerate(coefficients))


def geometric(die: SymbolicPgf) -> Geometric | None:
    """The die's parameters, if its generating function is linear over linear."""
    if not die.fixed or die.lower or not die.upper:
        return None
    if (
        len(die.upper) == 1
        and die.shift == 0
        and all(f[-1][0] == e == 1 for f, e in [*die.numerator.items(), *die.upper.items()])
        and len(die.numerator) == 1
    ):
        # It is in that form already, so nothing is cancelled. `unit` makes it 1 at z = 1.
        ((_, a0), (_, a1)), ((_, b0), (_, b1)) = *die.numerator, *die.upper
        unit = (b0 + b1) / (a0 + a1)
        return _geometric(a0 * unit, a1 * unit, b0, b1)
    top, bottom = die.ratio(Dummy("z"))
    if top.degree() > 1 or bottom.degree() != 1:
        return None
    return _geometric(top.nth(0), top.nth(1), bottom.nth(0), bottom.nth(1))


def _geometric(a0: Expr, a1: Expr, b0: Expr, b1: Expr) -> Geometric:
    """The die with the generating function (a0 + a1*z)/(b0 + b1*z).

    That is a1/b1 + (a0/b0 - a1/b1)/(1 + z*b1/b0), a constant and a geometric series.
    """
    return Geometric(
        factor_positive(a0 / b0), factor_positive(a0 / b0 - a1 / b1), factor_positive(-b1 / b0)
    )


def polynomial_factor(node: Core, k: Symbol) -> Expr:
    """The f with P(k) = (one die's P(k)) * f(k) for k >= 1."""
    size, member = like_dice(node)
    if (die := geometric(product_pgf(member))) is None:
        raise UnsupportedError(
            "polynomial_factor needs a pool of like dice that count hits and explode without a "
            "cap, such as n @ d(6).explode().count(at_least=5); use .pmf(k) for other rolls"
        )
    factor = die.polynomial(S(size), k)
    return with_named_indices(factor) if isinstance(factor, Sum) else factor
