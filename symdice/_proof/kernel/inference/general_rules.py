"""The rules of inference that hold for any statement. Each docstring states its rule as a theorem.

Throughout, "gap" is a statement's lhs - rhs, and a "term identity" is one that `vanishes` decides.
"""

from dataclasses import dataclass
from typing import Any

from symdice._proof.effort import paced
from symdice._proof.kernel.defined import defined
from symdice._proof.kernel.identities import keeps_signs, vanishes
from symdice._proof.kernel.inference.steps import (
    Inference,
    Obligation,
    Statement,
    Substitution,
    covered,
    difference,
)
from symdice._proof.kernel.polynomials import node_of, polynomial
from symdice._proof.kernel.positivity import (
    NONNEGATIVE,
    POSITIVE,
    ZERO_SIGN,
    signs_of_product,
    signs_of_sum,
)
from symdice._proof.kernel.regions import Region
from symdice._proof.kernel.signs import nonzero
from symdice._proof.kernel.syntax import BINDERS, Node, Signs, Unsupported, apply, fresh
from symdice._serialize.tags import stored


def _signs_of_multiple(factor: Node, signs: Signs, region: Region) -> Signs:
    """The signs of the factor times something with these signs, which must stay >= 0."""
    if signs == ZERO_SIGN:
        return signs
    for allowed in (POSITIVE, NONNEGATIVE):
        if keeps_signs(factor, allowed, region):
            return signs_of_product([allowed, signs])
    raise Unsupported(f"multiplying an inequality by {factor}, which may be negative")


@stored("algebra")
@dataclass(frozen=True)
class Algebra(Inference):
    """If gap = the sum of factor * (a premise's gap) + rest, the gap has the signs of that sum.

    `multiples` holds a factor and a substitution for each premise. The factor must have a value,
    and be >= 0 if the premise is an inequality. The substitution must stay in the premise's range.
    The rest must be 0 by a term identity or, for an inequality, plainly of the right sign.
    """

    multiples: tuple[tuple[Any, Substitution], ...] = ()

    def holds(self, obligation: Obligation) -> bool:
        if len(obligation.premises) != len(self.multiples):
            return False
        region, parts, signs = obligation.goal.region, [], []
        for premise, (written, values) in zip(obligation.premises, self.multiples, strict=True):
            factor = obligation.defined_node(written)
            used = premise.subs(obligation.values(values)).within(region)
            parts.append(factor * used.gap)
            signs.append(_signs_of_multiple(factor, used.signs, region))
        return obligation.concludes(apply("add", *parts), signs_of_sum(signs))


@stored("replacement")
@dataclass(frozen=True)
class Replacement(Inference):
    """If u = v, a statement holds if it does with v for u.

    The first premise is u = v, on all of the step's range. The others cover the step with v for u.
    Equal values make equal wholes, so this also shows that the step's sides have values.
    """

    def holds(self, obligation: Obligation) -> bool:
        goal = obligation.goal
        if (
            not obligation.premises
            or (known := obligation.premises[0].within(goal.region)).signs != ZERO_SIGN
        ):
            return False
        lhs, rhs = (side.subs({known.lhs: known.rhs}) for side in (goal.lhs, goal.rhs))
        changed = Statement(lhs, rhs, goal.signs, goal.region)
        if len(obligation.premises) == 1:
            return obligation._replace(goal=changed).concludes(apply("add"))
        return covered(changed, obligation.premises[1:])


@stored("termwise")
@dataclass(frozen=True)
class Termwise(Inference):
    """If f(i) = g(i) at each i of a range, their sums over it are equal; and likewise for >= and >.

    The premise compares f and g, as functions of the symbol `index`. The step's lhs is a sum or
    series of f, or a coefficient or moment of the function f of a formal variable, and its rhs the
    same of g. An inequality is only for sums whose limits are not reversed, and is strict only if
    there is a term. The premise gives the terms their values, so that finite sums have one,
    and a series converges if its equal does.
    """

    index: Any

    def holds(self, obligation: Obligation) -> bool:
        goal, (lhs, rhs) = obligation.goal, (obligation.goal.lhs, obligation.goal.rhs)
        if len(obligation.premises) != 1 or lhs.op not in BINDERS or lhs.op != rhs.op:
            return False
        if lhs.args[1:] != rhs.args[1:]:
            return False
        i = fresh("integer" if lhs.op in ("sum", "series") else "formal")
        premise = obligation.premises[0].subs({obligation.node(self.index): i})
        spans, signs = [goal.region], premise.signs
        if i.is_integer:
            low, *high = (polynomial(end) for end in lhs.args[1:])
            if low is None or not all(end is not None and end.integral for end in (low, *high)):
                return False
            end = high[0] if high else None
            spans = goal.region.index_ranges(low, i, end)
            if end is not None and signs != ZERO_SIGN and not goal.region.holds(end - low):
                signs = NONNEGATIVE if goal.region.holds(end - low + 1) else frozenset({-1, 0, 1})
        elif signs != ZERO_SIGN:
            return False
        needed = [rhs] if lhs.op == "series" and signs == ZERO_SIGN else [lhs, rhs]
        converges = all(defined(side, goal.region) for side in needed if lhs.op != "sum")
        terms = (Statement(lhs.at(i), rhs.at(i), premise.signs, span) for span in spans)
        return (
            signs <= goal.signs
            and converges
            and all(premise.within(termwise.region).establishes(termwise) for termwise in terms)
        )


@stored("cases")
@dataclass(frozen=True)
class Cases(Inference):
    """A statement holds on a range that is covered by ranges on which it holds.

    Each premise has to say what the step does, up to a term identity, where their ranges meet.
    """

    def holds(self, obligation: Obligation) -> bool:
        return covered(obligation.goal, obligation.premises)


@stored("residues")
@dataclass(frozen=True)
class Residues(Inference):
    """A statement about an integer holds if it does at m*t + r, for every integer t and 0 <= r < m.

    The integer is `symbol`, and there are m premises, which call t `quotient`. Premise r has to
    cover the step at m*t + r.
    """

    symbol: Any
    quotient: Any

    def holds(self, obligation: Obligation) -> bool:
        symbol, quotient = (obligation.variable(x, "integer") for x in (self.symbol, self.quotient))
        t, m = fresh(), len(obligation.premises)
        return m > 0 and all(
            covered(obligation.goal.subs({symbol: t * m + r}), [premise.subs({quotient: t})])
            for r, premise in enumerate(obligation.premises)
        )


@stored("each remainder")
@dataclass(frozen=True)
class EachRemainder(Inference):
    """As `Residues` for m = `modulus`, but with no premises: each case holds by `Algebra` alone."""

    symbol: Any
    modulus: int

    def holds(self, obligation: Obligation) -> bool:
        symbol, t, m = obligation.variable(self.symbol, "integer"), fresh(), int(self.modulus)
        cases = (obligation.goal.subs({symbol: t * m + r}) for r in paced(range(m)))
        return m > 0 and all(obligation._replace(goal=x).concludes(apply("add")) for x in cases)


@stored("induction")
@dataclass(frozen=True)
class Induction(Inference):
    """Strong induction on `measure`, an integer polynomial.

    The first premise says that leading * gap + the sum of factor * gap(values) over `earlier` is 0,
    or for an inequality perhaps >= 0 or > 0. Wherever that premise holds in the step's range:
    `leading` is not 0, the measure is >= 0, and each earlier point lies in the step's range and has
    a smaller measure. For an inequality, `leading` is > 0 and each factor <= 0. The other premises
    are the base cases, and cover the rest of the range. The step's sides have values throughout.

    A point where the step fails is then no base case, and the recurrence gives another of smaller
    measure. That cannot go on for ever. With nothing in `earlier`, the rule divides by `leading`.
    """

    leading: Any
    earlier: tuple[tuple[Any, Substitution], ...]
    measure: Any

    def holds(self, obligation: Obligation) -> bool:
        if not obligation.premises or not (goal := obligation.goal).defined():
            return False
        recurrence, measure = obligation.premises[0], obligation.integer(self.measure)
        inner = goal.region.where(*recurrence.region.conditions)
        leading, signs = obligation.defined_node(self.leading, inner), [recurrence.signs]
        total = leading * goal.gap
        for written, pairs in self.earlier:
            factor, values = obligation.defined_node(written, inner), obligation.values(pairs)
            total += factor * goal.subs(values).within(inner).gap
            signs.append(_signs_of_multiple(-factor, goal.signs, inner))
            fall = polynomial(node_of(measure) - node_of(measure).subs(values))
            if fall is None or not inner.holds(fall, strict=True):
                return False
        divides = (
            nonzero(leading, inner)
            if goal.signs == ZERO_SIGN
            else keeps_signs(leading, POSITIVE, inner)
        )
        return (
            divides
            and signs_of_sum(signs) <= goal.signs
            and inner.holds(measure)
            and vanishes(total - recurrence.gap, inner)
            and all(
                covered(goal.on(piece), obligation.premises[1:])
                for piece in difference(goal.region, recurrence.region)
            )
        )
