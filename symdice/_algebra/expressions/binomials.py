"""A binomial coefficient that keeps its value inside a sum and at a negative upper index."""

from typing import Any

import sympy
from sympy import Basic, Expr, exp, loggamma

from symdice._algebra.expressions.codegen import PrintsExactCode
from symdice._algebra.expressions.limits import no_limit
from symdice._algebra.inequalities.linear import linear_form
from symdice._serialize.expressions import OwnExpression
from symdice._serialize.tags import stored


def _takes_either_sign(index: Expr) -> bool:
    form = linear_form(index)
    symbols = form.weights if form is not None and form.integral else ()
    return any(x.is_nonnegative is None and x.is_nonpositive is None for x in symbols)


@stored("binomial")
class binomial(PrintsExactCode, OwnExpression, sympy.binomial):
    """SymPy's `binomial`, except that it is never rewritten with factorials.

    `simplify` does that to SymPy's, and the factorials can have poles where the binomial is 0 or
    has a negative upper index. The class has SymPy's name, so that every printer knows it.

    >>> binomial(n - 3, k).rewrite(sympy.factorial), binomial(-2, 3)
    (binomial(n - 3, k), -4)
    """

    @classmethod
    def eval(cls, top: Expr, bottom: Expr) -> Expr | None:
        """SymPy's value, or None to stay unevaluated.

        SymPy's is infinite for a negative upper index and a lower one not yet known to be whole.
        It is slow to find nothing where each index is linear in some symbol of either sign.
        """
        if _takes_either_sign(top) and _takes_either_sign(bottom):
            return None
        if top.is_negative and not bottom.is_integer and not bottom.is_number:
            return None
        value = sympy.binomial(top, bottom)
        return None if isinstance(value, sympy.binomial) else value

    def _eval_is_nonnegative(self) -> bool | None:
        """SymPy calls it negative for any odd lower index, unless it knows the upper one's sign."""
        return super()._eval_is_nonnegative() or None

    def _eval_rewrite_as_gamma(self, *args: Any, **_: Any) -> Basic:
        return self.func(*args)

    _eval_rewrite_as_factorial = _eval_rewrite_as_gamma

    def _eval_rewrite_as_tractable(self, *args: Any, limitvar: Any = None, **_: Any) -> Basic:
        """The first step of SymPy's limits, which need it in gamma functions."""
        if limitvar in self.free_symbols:
            raise no_limit()
        return self.func(*args)

    def rewrite(self, *args: Any, **hints: Any) -> Basic:
        """The code printers ask for "gamma" by name, and get it with the cases that avoid poles."""
        if args != ("gamma",):
            return super().rewrite(*args, **hints)
        a, b = self.args

        def by_gammas(top: Expr) -> Expr:
            whole, part, rest = (loggamma(x + 1, evaluate=False) for x in (top, b, top - b))
            return exp(whole - part - rest, evaluate=False)

        reflected = (-1) ** b * by_gammas(b - a - 1)
        return sympy.Piecewise((0, b < 0), (reflected, a < 0), (0, a < b), (by_gammas(a), True))
