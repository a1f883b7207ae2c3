"""`prove` and `Proof`."""

from dataclasses import dataclass, fields
from typing import Any

from sympy import Abs, And, Basic, Expr, Not, Or, S, Tuple
from sympy.core.relational import Relational

from symdice._distribution.building import rule_of
from symdice._distribution.core import Distribution
from symdice._proof import laws, verdicts
from symdice._proof.kernel.claims import Claim
from symdice._proof.theorems import theorems
from symdice._proof.verdicts import Record
from symdice._render import proofs
from symdice._rules import values
from symdice._rules.nodes import Rule
from symdice.errors import RuleError


@dataclass(frozen=True, repr=False)
class Proof(Record):
    """The verdict on a claim: "proved", "refuted" or "undecided". It is true only if proved.

    `steps` are the equations that the kernel checked, each with `lhs`, `rhs`, `given` and
    `reason`. `counterexample` maps symbols to values, `assumptions` lists every range that the
    claim is made under, and `reason` says why it is refuted or undecided.
    """

    def check(self) -> bool:
        """Have the kernel check the steps, or the counterexample, again. False if undecided."""
        return laws.check(self) if self._rolls else verdicts.check(self)

    def __bool__(self) -> bool:
        return self.verdict == "proved"

    def __str__(self) -> str:
        return proofs.terminal(self)

    def __repr__(self) -> str:
        return f"<Proof: {self.verdict}, {self.reason or f'{len(self.steps)} step(s)'}>"

    def _repr_markdown_(self) -> str:
        return f"**{self.verdict.capitalize()}.** {proofs.markdown(self)}"


def _sealed(record: Record) -> Proof:
    """No verdict but "undecided" leaves here unless the kernel accepts it afresh."""
    proof = Proof(**{part.name: getattr(record, part.name) for part in fields(record)})
    if proof.verdict == "undecided" or proof.check():
        return proof
    return Proof(
        proof.lhs,
        proof.rhs,
        proof.given,
        "undecided",
        reason="the kernel did not accept the evidence found",
    )


def prove(lhs: Any, rhs: Any, given: Any = ()) -> Proof:
    """Decide whether two expressions are equal, or two rolls have the same law.

    The claim is about every value that the symbols' assumptions and `given` allow.

    >>> from sympy import Sum, Symbol, binomial
    >>> j = Symbol("j", integer=True)
    >>> alternating = Sum((-1) ** j * binomial(n, j), (j, 0, n))
    >>> prove(alternating, 0).counterexample
    {n: 0}
    >>> prove(alternating, 0, given=[n >= 1]).verdict
    'proved'
    """
    listed = (
        [given]
        if isinstance(given, Basic | bool)
        else values.listed(() if given is None else given, "`given`")
    )
    conditions = tuple(part for condition in listed for part in _conditions(condition))
    if isinstance(lhs, Distribution) or isinstance(rhs, Distribution):
        return _sealed(laws.decide((rule_of(lhs), rule_of(rhs)), conditions))
    claim = Claim(_expression(lhs), _expression(rhs), conditions)
    names = [symbol.name for symbol in claim.symbols]
    if twice := [name for name in names if names.count(name) > 1]:
        raise RuleError(
            f"two different symbols here are both called {twice[0]}, as symdice.symbols.{twice[0]} "
            f"and Symbol({twice[0]!r}) would be; use one of them throughout"
        )
    return _sealed(verdicts.decide(claim))


def _expression(value: Any) -> Expr:
    if isinstance(value, Expr):
        if not all(symbol.is_commutative for symbol in value.free_symbols):
            raise RuleError("the symbols of a claim must stand for numbers")
        return values.without_floats(value, "a number in a claim")
    if isinstance(value, bool | Basic):
        raise RuleError("prove takes the two sides apart, as in prove(lhs, rhs), not a condition")
    return S(
        values.number(value, "a side of a claim that is neither a roll nor a SymPy expression")
    )


def _conditions(condition: Any) -> tuple[Basic, ...]:
    if isinstance(condition, bool):
        raise RuleError(
            f"`given` holds the Python value {condition}, as n == 1 gives; write Eq(n, 1) or "
            "Ne(n, 1)"
        )
    if not (
        isinstance(condition, Relational | And | Or | Not)
        or condition is S.true
        or condition is S.false
    ):
        raise RuleError(f"`given` takes conditions such as k <= n, not {values.shown(condition)}")
    exact = values.without_floats(Tuple(condition), "a number in `given`")[0]
    if (
        isinstance(exact, Relational)
        and exact.rel_op in ("<", "<=")
        and isinstance(exact.lhs, Abs)
        and exact.lhs.args[0].is_real
    ):
        exact = And(*(exact.func(sign * exact.lhs.args[0], exact.rhs) for sign in (1, -1)))
    return tuple(part for part in And.make_args(exact) if part is not S.true)


def theorem(rule: Rule, name: str) -> Proof:
    found = theorems(rule)
    if not isinstance(name, str) or name not in found:
        raise RuleError(
            f"this roll has no theorem {values.shown(name)}; it has: {', '.join(found)}"
        )
    return _sealed(found[name]())
