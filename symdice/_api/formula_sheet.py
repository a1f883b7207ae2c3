"""The formulas that are shown for a roll, and which of them the kernel has checked.

A pmf that is no shorter than the list of chances comes with that list. A recurrence with a term for
every outcome is shown only on request. So are the formulas of a keep whose size shows beforehand
that they would be too long to print.
"""

import re
from collections.abc import Callable, Mapping
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple, TypeVar

from sympy import And, Expr, Symbol, Tuple

from symdice._algebra.inequalities.regions import Region
from symdice._api.checks import Evidence, FormulaChecks
from symdice._api.closed_forms import ClosedForm
from symdice._api.conjectures import derived_or_conjectured
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution
from symdice._api.queries import rounded_moments
from symdice._api.queries.table_like import is_idle, table_for
from symdice._api.recurrence import Recurrence
from symdice._limits.deadline import optional_part
from symdice._limits.sizes import limit, limits
from symdice._proof.rolls.validity import Z
from symdice._render.formulas.plain_printer import formula_text
from symdice._render.latex import placement
from symdice._render.latex.displays import Display, Side, with_decimal
from symdice._render.latex.placement import Placement
from symdice._render.prose import phrases
from symdice._render.style import COLUMN_WIDTH, PAGE_WIDTH, styled
from symdice._rules.core.keeps import as_kept_sum
from symdice._rules.core.lower import lower
from symdice._symbolic.questions import chance_from_table
from symdice.errors import LimitError, RuleError, SymdiceError, UnsupportedError
from symdice.symbols import Chance, z

T = TypeVar("T")
_SHARES_OF_EFFORT = 10
"""Each check gets one share of the limit 'effort'."""
ON_REQUEST = ("at least", "at most")
"""The formulas that are given only if --only names them."""
_MOMENTS = ("mean", "variance")
_NAMES = {
    **dict.fromkeys(["pgf", "gf", "generating function"], "generating function"),
    **dict.fromkeys(["pmf", "exactly"], "pmf"),
    "at least": "at least",
    **dict.fromkeys(["at most", "cdf"], "at most"),
    **dict.fromkeys(["factor", "polynomial factor"], "polynomial factor"),
    **dict.fromkeys(["mean", "average"], "mean"),
    **dict.fromkeys(["variance", "var"], "variance"),
    "recurrence": "recurrence",
}


class Layout(NamedTuple):
    """How LaTeX is set: where it goes on the page, and the user's own letters."""

    placement: Placement
    letters: Mapping[str, str]


class Wishes(NamedTuple):
    """Which formulas to show. `guess` and `grows` are the names of symbols."""

    only: str | None
    guess: str | None = None
    grows: str | None = None
    terms: int = 1
    is_too_long: bool = False
    """Whether to leave out all that rests on the generating function."""
    every_recurrence: bool = False
    """Whether to show even one with a term for every outcome."""


class Equation(NamedTuple):
    name: str
    plain_lhs: str
    lhs: Expr | str
    """A string is our own LaTeX."""
    rhs: Expr
    table: Mapping[Any, Expr] | None = None
    """The chances, if they say the same as briefly. `plain_lhs` is then P(k)."""
    relation: str = "="
    """Or "~", for the leading terms."""
    remark: str = ""
    """It stands beside the equation in every format, and says that it is conjectured."""


class _Formula(NamedTuple):
    """One equation, or a recurrence with its initial values, and the way to have it checked."""

    equations: list[Equation]
    check: Callable[[], Evidence]
    conjecture: ClosedForm | None = None


Standing = Mapping[str, bool | ClosedForm]
"""For each formula, whether the kernel has checked it, or else the conjecture that it is."""
_Definition = tuple[str, Expr, Callable[[Expr], Evidence]]
"""A left side as plain text, its value, and the way to have that checked."""


def moments_if_rounded(roll: Distribution) -> dict[str, str]:
    """The mean and the standard deviation as decimals, if the exact ones are too long to print."""
    if (rule := rule_of(roll)).non_integer is not None or not rounded_moments.are_rounded(rule):
        return {}
    values = rounded_moments.mean_and_deviation(rule)
    pairs = zip(("mean", "standard deviation"), values, strict=True)
    return {name: value for name, value in pairs if isinstance(value, str)}


def read_name(only: str | None) -> str | None:
    """The name of the formula that --only asks for, in any of its spellings."""
    if only is not None and (name := re.sub(r"[-_\s]+", " ", only.strip().lower())) not in _NAMES:
        raise RuleError(
            "--only takes pgf, pmf, at-least, at-most, factor, mean, variance or recurrence, "
            f"not {only!r}"
        )
    return None if only is None else _NAMES[name]


def written_formulas(
    roll: Distribution,
    k: Callable[[], Symbol],
    wishes: Wishes,
    write: Callable[[Equation], T],
    refuse: Callable[[str, SymdiceError], object],
) -> tuple[list[T], Standing]:
    """Each equation, written out, and the standing of each formula.

    A formula that cannot be found or printed goes to `refuse`, unless it is the `only` one wanted.
    """
    finders, only = _finders(roll, k), wishes.only
    if wishes.guess is not None:
        if only not in (None, *_MOMENTS):
            raise RuleError(
                "--guess is for the mean and the variance; for one chance, take the mean of a "
                "comparison, as in symdice formula 'nd6kh2>=10' --only mean --guess n"
            )
        size = _size_named(roll, wishes.guess, "--guess")
        finders |= {name: partial(_guessed, roll, name, size) for name in _MOMENTS}
    grows = None if wishes.grows is None else _size_named(roll, wishes.grows, "--grows", k)
    written, checks, conjectures = list[T](), {}, dict[str, ClosedForm]()
    rule, has_table = rule_of(roll), False
    if wishes.is_too_long:
        finders = {"pmf": finders["pmf"]} if as_kept_sum(lower(rule)) else {}
    for name in [only] if only else [name for name in finders if name not in ON_REQUEST]:
        try:
            with optional_part():
                formula = finders[name]()
                first, *rest = formula.equations
                if name == "pmf":
                    first = _with_table(first, table_for(rule, first.rhs), k())
                    has_table = bool(first.table)
                is_optional = name == "recurrence" and not only and not wishes.every_recurrence
                if is_optional and is_idle(rule, Tuple(first.lhs, first.rhs), has_table):
                    continue
                written += [write(equation) for equation in (first, *rest)]
                checks[name] = formula.check
                conjectures |= {name: formula.conjecture} if formula.conjecture else {}
                if grows and (only or name in _MOMENTS):
                    name = f"{name} as {grows} grows"
                    leading = write(_leading_terms(roll, formula, name, grows, wishes.terms))
                    written = [leading] if only else [*written, leading]
        except (UnsupportedError, LimitError) as error:
            if only:
                raise
            if name != "polynomial factor" or isinstance(error, LimitError):  # few rolls have one
                refuse(name, error)
    if not (written or wishes.is_too_long):
        hint = "; give its symbols values, as in --n 12" if roll.free_symbols else ""
        raise UnsupportedError(f"no formula was found for this roll{hint}")
    # Formulas are checked against the generating function, so they cannot be if it was refused.
    can_check = bool(only) or "generating function" in checks
    with limits(effort=max(limit("effort") // _SHARES_OF_EFFORT, 1)):
        standing = {name: can_check and bool(check()) for name, check in checks.items()}
    return written, {**standing, **conjectures}


def _with_table(pmf: Equation, table: Mapping[Any, Expr] | None, k: Symbol) -> Equation:
    """Where it has to be one equation, a table is written with a case for each outcome."""
    return (
        pmf._replace(rhs=chance_from_table(table, "pmf", k, Region()), table=table)
        if table
        else pmf
    )


def _size_named(
    roll: Distribution, name: str, option: str, k: Callable[[], Symbol] | None = None
) -> Symbol:
    """The roll's symbol for a whole number that has this name, or else the outcome `k`."""
    sizes = {x.name: x for x in roll.free_symbols if not isinstance(x, Chance)}
    sizes |= {k().name: k()} if k else {}
    if (size := sizes.get(name.strip()) or sizes.get(name.strip().lower())) is None:
        choices = f"one of {', '.join(sorted(sizes))}" if sizes else "and this roll has none"
        raise RuleError(f"{option} takes a symbol for a whole number, {choices}, not {name!r}")
    return size


def _guessed(roll: Distribution, name: str, size: Symbol) -> _Formula:
    """The mean or the variance: derived if that gives a short formula, and else conjectured."""
    found = derived_or_conjectured(roll, methodcaller(name), size)
    if not isinstance(found, ClosedForm):
        check = getattr(FormulaChecks(rule_of(roll), _series_variable(roll)), name)
        return _defined(name, lambda: (name, found, check))
    if found.recurrence:
        equations = _as_equations(found.recurrence, name, f"initial value {{}} of the {name}")
        remark = f"conjectured for the {name}"
    else:
        equations = _defined(name, lambda: (name, found.formula, lambda _: [])).equations
        remark = f"conjectured, for {size} from {found.start} on"
    return _Formula([equations[0]._replace(remark=remark), *equations[1:]], list, found)


def _leading_terms(
    roll: Distribution, formula: _Formula, name: str, grows: Symbol, terms: int
) -> Equation:
    from symdice._api.asymptotics import asymptotic

    if len(formula.equations) > 1:
        raise UnsupportedError("--grows needs a formula, and this is a recurrence")
    (whole,) = formula.equations
    domain = [c for c in And.make_args(roll.domain) if c.is_Relational]
    leading = asymptotic(whole.rhs, grows, terms, given=domain)
    remark = f"{'conjectured, ' * bool(formula.conjecture)}as {grows} grows"
    return Equation(name, whole.plain_lhs, whole.lhs, leading, relation="~", remark=remark)


def _series_variable(roll: Distribution) -> Symbol:
    if not roll.free_symbols:
        return Z  # the kernel's own, so that a long function need not be written afresh for it
    return Symbol("w") if any(s.name == "z" for s in roll.free_symbols) else z


def _finders(roll: Distribution, k: Callable[[], Symbol]) -> dict[str, Callable[[], _Formula]]:
    """For the name of each formula, in the order shown, the function that finds it."""
    checks = FormulaChecks(rule_of(roll), x := _series_variable(roll))
    definitions: dict[str, Callable[[], _Definition]] = {
        "generating function": lambda: (f"G({x})", checks.function, lambda _: []),
        "pmf": lambda: (f"P({k()})", roll.pmf(k()), partial(checks.chances, k())),
        "at least": lambda: (f"P(X >= {k()})", roll.at_least(k()), lambda _: []),
        "at most": lambda: (f"P(X <= {k()})", roll.at_most(k()), lambda _: []),
        "polynomial factor": lambda: (
            f"f({k()})",
            roll.polynomial_factor(k()),
            partial(checks.polynomial_factor, k()),
        ),
        "mean": lambda: ("mean", roll.mean(), checks.mean),
        "variance": lambda: ("variance", roll.variance(), checks.variance),
    }
    finders = {name: partial(_defined, name, find) for name, find in definitions.items()}
    return {**finders, "recurrence": partial(_recurrence, roll, checks)}


def _defined(name: str, find: Callable[[], _Definition]) -> _Formula:
    plain_lhs, value, check = find()
    if plain_lhs.isalpha():
        lhs = rf"\text{{{plain_lhs}}}"
    else:
        lhs = plain_lhs.replace(">=", r"\geq").replace("<=", r"\leq")
    return _Formula([Equation(name, plain_lhs, lhs, value)], partial(check, value))


def _recurrence(roll: Distribution, checks: FormulaChecks) -> _Formula:
    recurrence = roll.recurrence()
    equations = _as_equations(recurrence, "recurrence", "initial value {}")
    return _Formula(equations, partial(checks.recurrence, recurrence))


def _as_equations(recurrence: Recurrence, name: str, numbered_name: str) -> list[Equation]:
    return [
        Equation(numbered_name.format(i) if i else name, formula_text(eq.lhs), eq.lhs, eq.rhs)
        for i, eq in enumerate((recurrence.equation, *recurrence.initial))
    ]


def as_display(equation: Equation, output_format: str, digits: int, layout: Layout) -> Display:
    with styled(COLUMN_WIDTH, layout.letters):
        left: Side = phrases.math(equation.lhs) if isinstance(equation.lhs, str) else equation.lhs
        default = COLUMN_WIDTH if output_format == "latex" else PAGE_WIDTH
        right = with_decimal(equation.rhs, digits)
        link = right, equation.remark, "==" if equation.relation == "=" else "~"
        return placement.lay_out_placed([(left, [link])], layout.placement, layout.letters, default)
