"""`formulas`: all that `symdice formula` shows for a roll, each with how far to trust it."""

from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from sympy import Expr, Symbol

from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution, roll_of
from symdice._api.formula_sheet import (
    Equation,
    Layout,
    Wishes,
    as_display,
    moments_if_rounded,
    written_formulas,
)
from symdice._api.queries.chance_formulas import outcome_symbol
from symdice._api.queries.requirements import integer_core
from symdice._limits.deadline import request
from symdice._proof.rolls.validity import Z
from symdice._render.decimals import DEFAULT_DIGITS
from symdice._render.formulas import closed_forms
from symdice._render.latex.displays import Display, join_displays
from symdice._render.latex.placement import Placement
from symdice._rules.values import shown
from symdice._serialize.tags import stored
from symdice.errors import LimitError, RuleError, SymdiceError
from symdice.symbols import z


@stored("formula of a roll")
@dataclass(frozen=True)
class Formula:
    """One of a roll's `formulas`.

    `value` is the right side of its first equation, and `latex` all its equations, to go between
    dollars. `remark` says where it holds, how a conjecture was tested, or why it is refused.

    >>> from symdice import formulas
    >>> mean = formulas(n @ d(6).count(at_least=5))["mean"]
    >>> mean.value, mean.status
    (n/3, 'checked')
    """

    status: Literal["checked", "derived", "conjectured", "refused"]
    value: Expr | None
    latex: str
    remark: str


@request
def formulas(roll: Distribution, guess: Symbol | None = None) -> dict[str, Formula]:
    """The generating function, pmf, mean, variance and recurrence of the `roll`, by name.

    With a symbol to `guess` in, a mean or a variance that has no derived formula, or only a longer
    one with sums, is conjectured.

    >>> {name: formula.status for name, formula in formulas(n @ d(2)).items()}
    {'generating function': 'derived', 'pmf': 'checked', 'mean': 'checked', 'variance': 'checked', \
'recurrence': 'checked'}
    """
    integer_core(rule := rule_of(roll), "a formula")
    if guess is not None and (not isinstance(guess, Symbol) or guess not in rule.symbols):
        raise RuleError(f"`guess` must be a symbol of the roll, not {shown(guess)}")
    roll, k, found, refused = roll_of(rule), cache(partial(outcome_symbol, rule)), {}, {}

    def write(equation: Equation) -> tuple[Equation, Display]:
        return equation, as_display(equation, "markdown", DEFAULT_DIGITS, Layout(Placement(), {}))

    def refuse(name: str, error: SymdiceError) -> None:
        refused[name] = Formula("refused", None, "", str(error))

    if rounded := moments_if_rounded(roll):
        for name in ("generating function", "mean", "variance", "recurrence"):
            near = f"; it is {rounded[name]}" if name in rounded else ""
            refuse(name, LimitError(f"this would have numbers of hundreds of digits or more{near}"))
    wishes = Wishes(None, guess and guess.name, is_too_long=bool(rounded))
    written, standing = written_formulas(roll, k, wishes, write, refuse)
    groups: list[list[tuple[Equation, Display]]] = []
    for equation, display in written:
        if not equation.name.startswith("initial"):
            groups.append([])
        groups[-1].append((equation, display))
    for group in groups:
        first, source = group[0][0], join_displays([x for _, x in group]).mathematics()
        if not isinstance(trust := standing[first.name], bool):
            found[first.name] = Formula(
                "conjectured", first.rhs, source, closed_forms.standing(trust)
            )
            continue
        value = first.rhs if rule.symbols else first.rhs.xreplace({Z: z})
        remark = f"for {k()} >= 0" if first.name == "pmf" and k().is_nonnegative else ""
        found[first.name] = Formula("checked" if trust else "derived", value, source, remark)
    return found | refused
