"""Which outcomes a finite roll can show."""

from collections.abc import Iterable
from functools import partial

from symdice._api.construction import recent
from symdice._limits.deadline import request, suppress_unless_late
from symdice._numeric.evaluate import columns, possible_states
from symdice._rules.core.constructs import Run, has_fixed_outcomes, is_state
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import Outcome, in_table_order, require_spelt_right
from symdice._rules.syntax.nodes import Rule
from symdice.errors import LimitError, UnsupportedError


def outcomes_of(rule: Rule) -> list[Outcome]:
    """What a finite roll can show, for some value of its symbols, in the order of a table."""
    return recent.recalled(_outcomes, rule)


def _outcomes(rule: Rule) -> list[Outcome]:
    if has_fixed_outcomes(node := lower(rule)):
        if isinstance(node, Run) and is_state(node):  # a function of it may need far fewer states
            return in_table_order(possible_states(node))
        return list(columns(node).outcomes)
    from symdice._api.queries import symbolic
    from symdice._symbolic.markov.transients import open_run, outcomes

    if open_run(node):
        return in_table_order(outcomes(node))
    return in_table_order(symbolic.outcomes(rule))


def require_outcomes_spelt_right(rule: Rule, asked: Iterable[Outcome]) -> None:
    """Refuse a name that is nearly one of the roll's outcomes, if those can be listed."""
    if rule.non_integer is not None:
        _check_spelling(rule, asked)


@request
def _check_spelling(rule: Rule, asked: Iterable[Outcome]) -> None:
    with suppress_unless_late(UnsupportedError, LimitError):
        require_spelt_right(asked, partial(outcomes_of, rule))
