"""`Recurrence`: an equation that determines a roll's chances from the first few."""

from dataclasses import dataclass, field
from typing import Any

from sympy import Add, Eq, Expr, Piecewise, S, Symbol

from symdice._algebra.expressions.hooks import with_hooks
from symdice._algebra.expressions.substitution import fresh_symbols
from symdice._api.construction.handles import RollHandle, rule_of
from symdice._api.construction.validation import substituted
from symdice._api.queries.chance_formulas import outcome_symbol
from symdice._api.queries.chances import chance
from symdice._api.queries.requirements import integer_core
from symdice._limits.deadline import request
from symdice._numeric.refusals import NoFormula, no_formula
from symdice._render import decimals
from symdice._render.formulas.plain_printer import formula_text
from symdice._render.formulas.tex_printer import LONGEST_NUMBER
from symdice._render.latex.displays import Display, with_decimal
from symdice._render.latex.line_breaking import lay_out
from symdice._rules.core.constructs import like_dice
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import quoted
from symdice._rules.values import by_name as read_values
from symdice._rules.values import shown
from symdice._serialize.tags import stored
from symdice._symbolic.domain.conditions import require_one_meaning
from symdice._symbolic.markov import transients
from symdice._symbolic.markov.transients import open_run, sequences, weighs_by
from symdice._symbolic.pgf.mixtures import product_pgf
from symdice._symbolic.pgf.recurrences import P, recurrence_in_outcome, recurrence_in_pool_size
from symdice.errors import RuleError, UnsupportedError


@stored("recurrence")
@dataclass(frozen=True, repr=False)
class Recurrence:
    """`equation` is in P(n, k), the chance of k with n dice or after n steps, or in P(k) alone.

    `initial` holds the starting values. One in n holds past those, and one in k alone for every k;
    below the least outcome P is 0. Calling it with values for `variables`, in order or by name,
    gives the value of P that it determines. One from `closed_form` is in a(n) instead, and
    `is_conjectured` unless it was proved.

    >>> recurrence = (n @ d(6).explode().count(at_least=5)).recurrence()
    >>> recurrence(n=3, k=2)
    35/162
    """

    equation: Eq
    initial: tuple[Eq, ...]
    variables: tuple[Symbol, ...]
    _roll: RollHandle | None = field(compare=False)
    is_conjectured: bool = False

    @request
    def __call__(self, *values: Any, **by_name: Any) -> Expr:
        """P at these `values` of the `variables`, which may be given `by_name` instead.

        >>> (n @ d(6)).recurrence()(2, k=7)
        1/6
        """
        names = [symbol.name for symbol in self.variables]
        given = dict(zip(names, values, strict=False))
        if (
            len(values) > len(names)
            or given.keys() & by_name.keys()
            or not {*names} <= {*given, *by_name}
        ):
            raise RuleError(f"this recurrence takes one value for each of {', '.join(names)}")
        given |= by_name
        outcome = given.pop(names[-1])
        rule = substituted(rule_of(self._roll), read_values(given, {}))
        if rule.symbols:
            require_one_meaning(rule)
        return with_hooks(chance(rule, "pmf", outcome))

    def __repr__(self) -> str:
        lines = (
            formula_text(eq)
            + (f" ({decimals.chance(eq.rhs)})" if decimals.is_long_fraction(eq.rhs) else "")
            for eq in (self.equation, *self.initial)
        )
        return "\n".join([*lines, *["(conjectured)"] * self.is_conjectured])

    def _repr_latex_(self) -> str:
        return f"$${equations(self, with_decimals=True).aligned()}$$"


def equations(recurrence: Recurrence, with_decimals: bool = False) -> Display:
    """The equation and then the initial values, to be typeset."""
    remark = "conjectured" if recurrence.is_conjectured else ""
    first = recurrence.equation.lhs, [(recurrence.equation.rhs, remark)]
    initial = (
        (eq.lhs, [(with_decimal(eq.rhs, longest=LONGEST_NUMBER) if with_decimals else eq.rhs, "")])
        for eq in recurrence.initial
    )
    return lay_out([first, *initial])


def recurrence(roll: RollHandle, along: str | None) -> Recurrence:
    """The recurrence that `Distribution.recurrence` describes."""
    rule = rule_of(roll)
    if along not in (None, "size", "outcome"):
        raise RuleError(f'`along` must be "size" or "outcome", not {shown(along)}')
    if along != "outcome" and rule.symbols and open_run(lower(rule)):
        return _in_steps(roll)
    node = integer_core(rule, "a recurrence")
    k, (size, member) = outcome_symbol(rule), like_dice(node)
    try:
        pgf = product_pgf(node)
    except NoFormula:
        raise no_formula(node, "a recurrence") from None
    in_size = S(size).is_Symbol and size not in member.symbols
    if along == "size" and not in_size:
        raise UnsupportedError(
            "a recurrence in the size needs a pool whose size is one symbol, as in n @ d(6)"
        )
    if along == "size" or (
        along is None and in_size and (die := product_pgf(member)).fixed and not die.lower
    ):
        return Recurrence(*recurrence_in_pool_size(product_pgf(member), size, k), (size, k), roll)
    return Recurrence(*recurrence_in_outcome(pgf, k), (k,), roll)


def _in_steps(roll: RollHandle) -> Recurrence:
    """The recurrence for a process's state after n steps. A name or a tuple stands as a symbol."""
    rule = rule_of(roll)
    node = lower(rule)
    if not (n := sequences(node).count).is_Symbol or weighs_by(node, n):
        raise UnsupportedError(
            "a recurrence in the steps needs a symbol of its own for them, as in .after(n)"
        )
    coefficients, first_laws = transients.recurrence(node)
    k = Symbol(
        next(fresh_symbols(set(rule.symbols), "kx")).name, integer=rule.non_integer is None or None
    )

    def by_cases(chances: dict[Any, Expr]) -> Expr:
        named = ((c, x if isinstance(x, int) else Symbol(quoted(x))) for x, c in chances.items())
        return Piecewise(*((c, Eq(k, x)) for c, x in named), (0, True))

    earlier = Add(*(c * P(n - i, k) for i, c in enumerate(coefficients, 1)))
    initial = tuple(Eq(P(i, k), by_cases(chances)) for i, chances in enumerate(first_laws))
    return Recurrence(Eq(P(n, k), earlier), initial, (n, k), roll)
