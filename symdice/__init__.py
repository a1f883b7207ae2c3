"""Exact odds, formulas and machine-checked proofs for dice.

>>> from symdice import d, P
>>> P(d(6).explode().eq(d(6).explode()))
1/7
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from symdice._api.asymptotics import asymptotic
    from symdice._api.closed_forms import ClosedForm, closed_form
    from symdice._api.comparison import Comparison, compare
    from symdice._api.constructors import P, d, fold, maximum, minimum, mixture, together
    from symdice._api.decks import Deck
    from symdice._api.distribution import Distribution, Joint, Pool
    from symdice._api.evaluating import evaluate
    from symdice._api.formulas import Formula, formulas
    from symdice._api.plotting import plot
    from symdice._api.processes import Process, choose
    from symdice._api.proofs import Proof, prove
    from symdice._api.recurrence import Recurrence
    from symdice._api.solve import break_even, needed
    from symdice._api.tabulating import summary, table
    from symdice._api.typeset import latex
    from symdice._limits.deadline import progress
    from symdice._limits.sizes import limits
    from symdice._notation.anydice.programs import anydice
    from symdice._notation.claims import parse_claim
    from symdice._notation.compiler import parse
    from symdice._render.plots.figure import Figure
    from symdice._render.prose.inline import Math
    from symdice._render.tabular.table import Table
    from symdice.documents import Document, Values, explain
from symdice._serialize.retired import install as _install_retired_modules
from symdice.errors import SymdiceError, SymdiceWarning

__version__ = "0.3.0"
__all__ = [
    "ClosedForm",
    "Comparison",
    "Deck",
    "Distribution",
    "Document",
    "Figure",
    "Formula",
    "Joint",
    "Math",
    "P",
    "Pool",
    "Process",
    "Proof",
    "Recurrence",
    "SymdiceError",
    "SymdiceWarning",
    "Table",
    "Values",
    "anydice",
    "asymptotic",
    "break_even",
    "choose",
    "closed_form",
    "compare",
    "d",
    "evaluate",
    "explain",
    "fold",
    "formulas",
    "latex",
    "limits",
    "maximum",
    "minimum",
    "mixture",
    "needed",
    "parse",
    "parse_claim",
    "plot",
    "progress",
    "prove",
    "summary",
    "table",
    "together",
]

# Each name is imported on first use, so that asking for odds does not load the prover.
_HOMES = {
    "_api.closed_forms": ("ClosedForm", "closed_form"),
    "_api.asymptotics": ("asymptotic",),
    "_api.comparison": ("Comparison", "compare"),
    "_api.solve": ("break_even", "needed"),
    "_api.constructors": ("P", "d", "fold", "maximum", "minimum", "mixture", "together"),
    "_api.evaluating": ("evaluate",),
    "_api.decks": ("Deck",),
    "_api.distribution": ("Distribution", "Joint", "Pool"),
    "_api.formulas": ("Formula", "formulas"),
    "_api.plotting": ("plot",),
    "_api.processes": ("Process", "choose"),
    "_api.proofs": ("Proof", "prove"),
    "_api.recurrence": ("Recurrence",),
    "_api.tabulating": ("summary", "table"),
    "_api.typeset": ("latex",),
    "_limits.deadline": ("progress",),
    "_limits.sizes": ("limits",),
    "_notation.anydice.programs": ("anydice",),
    "_notation.claims": ("parse_claim",),
    "_notation.compiler": ("parse",),
    "_render.plots.figure": ("Figure",),
    "_render.tabular.table": ("Table",),
    "_render.prose.inline": ("Math",),
    "documents": ("Document", "Values", "explain"),
    "errors": ("SymdiceError", "SymdiceWarning"),
}

_install_retired_modules()

if not _TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                # Only the commands put off loading formulas. A user's function may be the first to
                # need them, while it is being traced or is deep in a recursion.
                _import_module("symdice._api.queries.chance_formulas")
                globals()[name] = getattr(_import_module(f"symdice.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'symdice' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
