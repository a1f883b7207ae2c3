"""The methods of `Distribution` that ask about a roll. Those that build one are in its module."""

from typing import TYPE_CHECKING, Any, Literal

from sympy import Expr, S, Symbol

from symdice import symbols as standard
from symdice._algebra.expressions.hooks import with_hooks
from symdice._api.construction.handles import RollHandle
from symdice._api.queries import moments, quantiles, tables
from symdice._api.queries.chances import all_chances, chance, pmfs
from symdice._api.queries.requirements import (
    concrete_core,
    integer_core,
    new_variable,
    require_no_symbols,
)
from symdice._limits.deadline import request
from symdice._numeric.evaluate import law
from symdice._numeric.sparse import is_sparse
from symdice._render.tabular.table import Table
from symdice._rules import values
from symdice._rules.describe import spelling, words
from symdice._rules.syntax.nodes import Rule

if TYPE_CHECKING:  # these are loaded on first use, so that asking for odds starts quickly
    from symdice._api.proofs import Proof
    from symdice._api.recurrence import Recurrence
    from symdice._render.plots.figure import Figure
    from symdice._symbolic.questions import Question


class Queryable(RollHandle):
    """The questions that a roll answers."""

    __slots__ = ()
    _rule: Rule

    @request
    def pmf(self, k: Any) -> Expr:
        """The chance of exactly `k`, which may be any outcome.

        >>> (2 @ d(6)).pmf(7)
        1/6
        >>> (n @ d({0: 1 - p, 1: p})).pmf(k)
        p**k*(1 - p)**(-k + n)*binomial(n, k)
        """
        return with_hooks(chance(self._rule, "pmf", k))

    @request
    def chances(self) -> dict[Any, Expr]:
        """Each possible outcome of a finite roll, with its chance.

        >>> d({"miss": 3, "hit": 1}).chances()
        {'miss': 3/4, 'hit': 1/4}
        """
        chances = all_chances(self._rule)
        if not self._rule.symbols:
            return chances
        return {outcome: with_hooks(formula) for outcome, formula in chances.items()}

    @request
    def at_least(self, k: Any) -> Expr:
        """The chance of `k` or more.

        >>> (2 @ d(6)).at_least(10)
        1/6
        """
        return with_hooks(chance(self._rule, "at_least", k))

    @request
    def at_most(self, k: Any) -> Expr:
        """The chance of `k` or less.

        >>> (2 @ d(6)).at_most(6)
        5/12
        """
        return with_hooks(chance(self._rule, "at_most", k))

    @request
    def pmfs(self, low: int, high: int) -> list[Expr]:
        """The chance of each outcome from `low` to `high`, both included.

        >>> d(6).explode().pmfs(5, 7)
        [1/6, 0, 1/36]
        """
        chances = pmfs(self._rule, values.integer(low, "`low`"), values.integer(high, "`high`"))
        return list(map(with_hooks, chances)) if self._rule.symbols else chances

    @request
    def moment(self, order: int) -> Expr:
        """The raw moment: the mean of the outcome to the power `order`.

        >>> d(6).moment(2)
        91/6
        """
        order = values.integer(order, "the order of a moment", 0)
        return with_hooks(moments.moment(self._rule, order))

    def mean(self) -> Expr:
        """The expected outcome.

        >>> (n @ d(6).explode().count(at_least=5)).mean()
        2*n/5
        """
        return self.moment(1)

    @request
    def variance(self) -> Expr:
        """The mean squared distance from the mean.

        >>> (n @ d(6)).variance()
        35*n/12
        """
        return with_hooks(moments.variance(self._rule))

    @request
    def std(self) -> Expr:
        """The standard deviation, as an exact square root.

        >>> (3 @ d(6)).std()
        sqrt(35)/2
        """
        return with_hooks(moments.standard_deviation(self._rule))

    @request
    def quantile(self, q: Any) -> Expr:
        """The least possible outcome whose chance of "at most" reaches `q`, or an infinity.

        >>> d(6).explode().quantile("50%"), d(6).explode().quantile(1)
        (3, oo)
        """
        return quantiles.quantile(self._rule, q)

    @request
    def median(self) -> Expr:
        """The least outcome whose chance of "at most" reaches a half: `quantile("1/2")`.

        >>> (4 @ d(6)).keep_highest(3).median(), d(6).median()
        (12, 3)
        """
        return quantiles.median(self._rule)

    @request
    def modes(self) -> tuple[Any, ...]:
        """The likeliest outcomes, in the order of a table. They may be names or tuples.

        >>> (3 @ d(6)).modes(), (2 @ d(6).explode()).modes(), d({"miss": 3, "hit": 1}).modes()
        ((10, 11), (6,), ('miss',))
        """
        return quantiles.modes(self._rule)

    @request
    def threshold(self, chance: Any) -> Expr:
        """The highest k for which `at_least(k)` is at least `chance`.

        >>> (3 @ d(6)).threshold("65%"), d(6).explode().threshold("1/100")
        (9, 16)
        """
        return quantiles.threshold(self._rule, chance)

    @request
    def pgf(self, z: Symbol = standard.z) -> Expr:
        """The probability generating function, in the variable `z`.

        >>> (n @ d(6).explode().count(at_least=5)).pgf()
        ((z + 4)/(6 - z))**n
        """
        from symdice._api.queries.moment_formulas import pgf

        return with_hooks(pgf(self._rule, z))

    @request
    def tail(self, k: Symbol = standard.k) -> Expr:
        """The leading term of `pmf(k)` as the symbol `k` grows, for a roll with no symbols.

        >>> (3 @ d(6).explode().count(at_least=5)).tail()
        125*k**2/(54*6**k)
        """
        from symdice._symbolic.coefficients.periodic import leading_term

        node, k = concrete_core(self._rule, "the tail"), new_variable(self._rule, k)
        return S.Zero if is_sparse(node) else with_hooks(leading_term(law(node), k))

    @request
    def polynomial_factor(self, k: Symbol = standard.k) -> Expr:
        """The f(k) with pmf(k) = (one die's pmf(k)) * f(k) for k >= 1, in the symbol `k`.

        >>> (2 @ d(6).explode().count(at_least=5)).polynomial_factor()
        5*k/3 - 1/3
        """
        from symdice._symbolic.pgf.polynomial_factor import polynomial_factor

        node = integer_core(self._rule, "a polynomial factor")
        return with_hooks(polynomial_factor(node, new_variable(self._rule, k)))

    @request
    def recurrence(self, along: Literal["size", "outcome"] | None = None) -> "Recurrence":
        """A linear recurrence for the chances, `along` the "size" or the "outcome".

        The default is one in the size and the outcome for a pool whose size is a symbol, and
        one in the outcome alone for any other roll. For the state of a process after n steps, n
        is the size.

        >>> (n @ d(6).explode().count(at_least=5)).recurrence().equation
        Eq(P(n, k), P(n, k - 1)/6 + 2*P(n - 1, k)/3 + P(n - 1, k - 1)/6)
        """
        from symdice._api.recurrence import recurrence

        return recurrence(self, along)

    @request
    def theorem(self, name: str) -> "Proof":
        """Prove the statement with this `name`, which is one of those that `theorems` lists.

        >>> (n @ d(6).explode().count(at_least=5)).theorem("closed form").verdict
        'proved'
        """
        from symdice._api.proofs import theorem

        integer_core(self._rule, "a theorem")
        return theorem(self._rule, name)

    @request
    def theorems(self) -> tuple[str, ...]:
        """The names of the standard statements that apply to this roll.

        >>> "mean" in (n @ d(6)).theorems()
        True
        """
        from symdice._proof.rolls.theorems import theorems_about

        integer_core(self._rule, "a theorem")
        return tuple(theorems_about(self._rule))

    @request
    def sample(self, size: int, seed: int | str | None = None) -> list[Any]:
        """`size` outcomes from really rolling the rule. A `seed` gives the same ones every time.

        >>> scores = (3 @ d(6)).sample(6, seed=1)
        >>> len(scores), scores == (3 @ d(6)).sample(6, seed=1)
        (6, True)
        """
        from symdice._rules.simulate.rolls import sample

        require_no_symbols(self._rule, "rolling")
        if not (seed is None or isinstance(seed, str)):
            seed = values.integer(seed, "the seed")
        return sample(self._rule, values.integer(size, "the size of a sample", 0), seed)

    @request
    def table(
        self,
        low: int | None = None,
        high: int | None = None,
        *,
        ask: "Question | None" = None,
        title: str | None = None,
        **sweep: Any,
    ) -> Table:
        """The odds of each outcome; or a row for each value that `sweep` gives the symbols.

        The outcomes run from `low` to `high`, and `ask` picks "pmf", "at_least" or "at_most". The
        `title` is the roll in words by default. Names and tuples have no order, so for them `low`,
        `high` and any `ask` but "pmf" are refused.

        >>> print((n @ d(2)).table(n=[1, 2], ask="at_least", title=""))
        n     1     2    3    4  mean
        1  100%   50%   0%   0%   1.5
        2  100%  100%  75%  25%     3
        """
        return tables.table(self._rule, low, high, ask, title, sweep)

    def plot(self, low: int | None = None, high: int | None = None, **options: Any) -> "Figure":
        """A figure of the outcomes from `low` to `high`, with the `options` of `symdice.plot`.

        >>> d(6).explode().plot(1, 18, ask="at_least")
        <Figure of 1 curve(s)>
        """
        from symdice._api.plotting import plot

        return plot(self, low=low, high=high, **options)

    @request
    def notation(self) -> str:
        """The roll as `parse` reads it.

        >>> (6 @ d(6).explode().count(at_least=5)).notation()
        '6d6!cs>=5'
        """
        return spelling.notation(self._rule)

    def describe(self) -> str:
        """The roll in words.

        >>> (4 @ d(6)).drop_lowest(1).describe()
        'the total of 4 dice with 6 sides, dropping the lowest 1'
        """
        return words.describe(self._rule)

    @request
    def _repr_markdown_(self) -> str:
        from symdice._api.queries.notebook import summary

        return summary(self._rule)
