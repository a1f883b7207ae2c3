"""What a write-up adds to a moment in one size: a conjectured closed form, and leading terms."""

from functools import partial

from sympy import And, Expr, Symbol

from symdice._algebra.expressions.sums import is_lambert_like, sums_that_grow
from symdice._api.closed_forms import ClosedForm
from symdice._api.conjectures import conjecture, shorter_conjecture
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution
from symdice._render.narration.blocks import Equations
from symdice._render.prose.inline import Math
from symdice._symbolic.simplify.size import formula_size
from symdice.documents._document import add_narration
from symdice.documents._explain.derivation import Derivation
from symdice.documents._explain.omissions import extra_part, refuse_long_tails
from symdice.errors import UnsupportedError
from symdice.symbols import Chance

_TERMS = 2


def write_trends(derivation: Derivation) -> None:
    """The variance holds the mean's square, so it gets no conjecture if the mean follows no law."""
    sizes = [symbol for symbol in derivation.roll.free_symbols if not isinstance(symbol, Chance)]
    if len(sizes) != 1:
        return
    (size,), document, may_have_law = sizes, derivation.document, True
    for name in ("mean", "variance"):
        left, derived = Math(rf"\text{{{name}}}"), derivation.moments.get(name)
        with extra_part(document, f"Any conjecture for the {name}"):
            may_have_law = may_have_law and _write_conjecture(derivation, name, left, size)
        if derived is not None and not derived.is_rational_function(size):
            with extra_part(document, f"The behaviour of the {name} as {size} grows"):
                _write_leading_terms(derivation, name, left, derived, size)


def _write_conjecture(derivation: Derivation, name: str, left: Math, size: Symbol) -> bool:
    """Give a closed form if the values suggest a new one. False means that they follow no law."""
    roll, ask = derivation.roll, partial(_moment, name)
    if (derived := derivation.moments.get(name)) is None:
        try:
            found: ClosedForm | None = conjecture(roll, ask, size)
        except UnsupportedError:
            return False
    elif any(map(is_lambert_like, sums_that_grow(derived, size))):
        return False
    else:
        found = shorter_conjecture(roll, ask, size, derived)
    if found and found.formula is not None:
        derivation.say(
            f"Exact values of the {name} suggest a closed form for $<<where>>$, not proved.",
            where=found.condition,
        )
        block = Equations([(left, [(found.formula, "conjectured")])], "")
        add_narration(derivation.document, [block])
    return True


def _moment(name: str, roll: Distribution) -> Expr:
    refuse_long_tails(rule_of(roll))
    return getattr(roll, name)()


def _write_leading_terms(
    derivation: Derivation, name: str, left: Math, formula: Expr, size: Symbol
) -> None:
    """Only where they are shorter than the formula, and so say something."""
    from symdice._api.asymptotics import asymptotic

    domain = [part for part in And.make_args(derivation.roll.domain) if part.is_Relational]
    leading = asymptotic(formula, size, _TERMS, given=domain)
    if formula_size(leading) < formula_size(formula):
        derivation.say(f"As $<<size>>$ grows, the {name} has the leading terms", size=size)
        derivation.write_up.derived("the leading terms")
        add_narration(derivation.document, [Equations([(left, [(leading, "", "~")])], "")])
