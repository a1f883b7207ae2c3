"""A conjecture for a moment of a roll, where no formula is derived or only one with sums."""

from collections.abc import Callable
from contextlib import suppress

from sympy import Expr, Integer, S, Symbol

from symdice._algebra.expressions.sums import is_worth_guessing
from symdice._api.callbacks.sequence_values import SequenceValues
from symdice._api.closed_forms import ClosedForm, conjectured
from symdice._api.construction.handles import rule_of
from symdice._api.distribution import Distribution
from symdice._limits.deadline import optional_part, suppress_unless_late
from symdice._rules.dag import walk
from symdice._rules.syntax.nodes import Rule
from symdice._symbolic.simplify.size import formula_size
from symdice.errors import LimitError, UnsupportedError

Question = Callable[[Distribution], Expr]


def conjecture(roll: Distribution, ask: Question, size: Symbol) -> ClosedForm:
    """The closed form in `size` of the answers that the roll gives at each value of it."""
    sequence = SequenceValues(lambda value: ask(roll.subs({size: value})), size, 0)
    return conjectured(sequence, must_pass=_largest_number(rule_of(roll)))


def _largest_number(rule: Rule) -> int:
    """The largest number of sides, target, cap or the like. Past it, a law seldom changes."""
    values = (value for node in walk(rule) for value in node.fields)
    numbers = (S(x).atoms(Integer) for x in values if type(x) is int or isinstance(x, Expr))
    return max((abs(int(x)) for atoms in numbers for x in atoms), default=0)


def shorter_conjecture(
    roll: Distribution, ask: Question, size: Symbol, derived: Expr
) -> ClosedForm | None:
    """A conjecture that is shorter than the derived formula, if that has a sum which grows."""
    if is_worth_guessing(derived, size):
        with suppress_unless_late(UnsupportedError, LimitError):
            found = conjecture(roll, ask, size)
            if found.formula is not None and formula_size(found.formula) < formula_size(derived):
                return found
    return None


def derived_or_conjectured(roll: Distribution, ask: Question, size: Symbol) -> Expr | ClosedForm:
    derived = None
    with suppress(UnsupportedError, LimitError), optional_part():
        derived = ask(roll)
    if derived is None:
        return conjecture(roll, ask, size)
    return shorter_conjecture(roll, ask, size, derived) or derived
