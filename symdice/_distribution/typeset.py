"""`latex`, and how a roll shows in a notebook."""

from fractions import Fraction
from typing import Any

from sympy import Basic, S

from symdice._distribution.comparison import Comparison
from symdice._distribution.core import Distribution
from symdice._distribution.proofs import Proof
from symdice._distribution.recurrence import Recurrence
from symdice._render import proofs, text
from symdice._render.display import display
from symdice._render.figures import Figure
from symdice._render.printer import Printer
from symdice._render.tables import Table
from symdice._rules.values import number
from symdice.errors import LimitError, UnsupportedError


def latex(thing: Any) -> str:
    r"""LaTeX for an expression, roll, recurrence, table, comparison, figure or proof.

    An expression, a roll (as its generating function) and a recurrence come as mathematics, to go
    between dollars; the others are complete pieces of a document. Text comes back escaped.

    >>> print(latex((n @ d({0: 1 - p, 1: p})).pmf(k)))
    \binom{n}{k} p^{k} \left(1 - p\right)^{n - k}
    """
    if isinstance(thing, Distribution):
        return f"G(z) = {latex(thing.pgf())}"
    if isinstance(thing, Proof):
        return proofs.latex(thing)
    if isinstance(thing, Recurrence):
        return thing._display().aligned()
    if isinstance(thing, Table | Comparison):
        return (thing if isinstance(thing, Table) else thing.table()).export("latex")
    if isinstance(thing, Figure):
        return thing.to_latex()
    if isinstance(thing, str):
        return text.tex(thing)
    if isinstance(thing, list | tuple):
        return r",\quad ".join(map(latex, thing))
    if not isinstance(thing, Basic):
        thing = S(
            Fraction(
                number(thing, "what latex is given, if it is no formula, roll, table or proof,")
            )
        )
    return Printer().doprint(thing)


def notebook(roll: Distribution) -> str:
    heading = text.markdown(roll.describe())
    rows = []
    for name, ask in (
        ("G(z)", roll.pgf),
        (r"\text{mean}", roll.mean),
        (r"\text{variance}", roll.variance),
    ):
        try:
            value = ask()
        except (UnsupportedError, LimitError):
            continue
        if value.count_ops() < 200:
            rows.append((text.Math(name), [(value, "")]))
    return f"{heading}\n\n{display(rows).markdown()}" if rows else heading
