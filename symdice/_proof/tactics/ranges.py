"""The range of a claim as a `Region`, and the claim narrowed or with values substituted."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from sympy import Basic, Expr, Piecewise, S, Symbol

from symdice._algebra.inequalities.conditions import conditions_of
from symdice._algebra.inequalities.linear import Inequality, Linear, linear_form
from symdice._algebra.inequalities.regions import Region
from symdice._proof.kernel.claims import Claim
from symdice._proof.tactics.draft import Stuck


@lru_cache(maxsize=1024)
def region_of(claim: Claim) -> Region:
    return Region.of(claim.symbols, claim.given)


def integer_form(expr: Expr) -> Linear:
    """A limit or an index as a linear form whose values are integers; `Stuck` if it is none."""
    if (form := linear_form(expr)) is None or not form.integral:
        raise Stuck(f"the limit {expr} is not an integer and linear")
    return form


def narrowed(claim: Claim, *extra: "Basic | Inequality") -> Claim:
    """The claim on the part of its range that meets the extra conditions."""
    return replace(claim, given=conditions_of(region_of(claim).where(*extra)))


def substituted(claim: Claim, values: Mapping[Symbol, Expr]) -> Claim:
    """The claim with `values` put in its sides. Its conditions stay as they are."""
    return replace(claim, lhs=replaced(claim.lhs, values), rhs=replaced(claim.rhs, values))


def replaced(expr: Basic, values: Mapping[Basic, Basic]) -> Basic:
    """As `xreplace`, but each part is rebuilt once, and no case that the values rule out is."""
    done = dict(values)

    def rebuilt(part: Basic) -> Basic:
        if part not in done:
            args = tuple(cases(part) if isinstance(part, Piecewise) else map(rebuilt, part.args))
            done[part] = part if args == part.args else part.func(*args)
        return done[part]

    def cases(whole: Piecewise) -> Iterator[tuple[Basic, Basic]]:
        for value, condition in whole.args:
            yield S.Zero if (when := rebuilt(condition)) is S.false else rebuilt(value), when
            if when is S.true:
                return

    return rebuilt(expr)
