"""Naming the part of a claim that is not shown to have a value."""

from sympy import Basic, Pow, S, Sum, factorial

from symdice._proof.kernel.claims import Claim
from symdice._proof.kernel.defined import defined
from symdice._proof.kernel.inference.steps import Statement
from symdice._proof.kernel.syntax import Unsupported
from symdice._proof.kernel.translation import SymbolTable, translate
from symdice._proof.tactics.draft import Stuck, Unhandled


def why_undefined(claim: Claim, statement: Statement, names: SymbolTable) -> Stuck | None:
    """Why a side may have no value, told of its smallest such part; None if both have one."""

    def flaw(part: Basic) -> Stuck | None:
        error = None
        try:
            if defined(translate(part, names), statement.region):
                return None
        except Unsupported as unsupported:
            error = Unhandled(unsupported)
        inner = part.args if part.is_Add or part.is_Mul or part.is_Pow else ()
        return next(filter(None, map(flaw, inner)), error) or _Undefined(part)

    return flaw(claim.lhs) or flaw(claim.rhs)


class _Undefined(Stuck):
    """Its message is made only if it is asked for, as a long part is slow to print."""

    def __str__(self) -> str:
        (part,) = self.args
        return f"{part} could not be shown to have a value throughout{_hint(part)}"


def _hint(part: Basic) -> str:
    if isinstance(part, Sum) and part.has(S.Infinity):
        return ": it may not converge absolutely, or a term may divide by 0"
    if isinstance(part, factorial):
        return ": its argument may be negative"
    return ": it may divide by 0" if isinstance(part, Pow | Sum) else ""
