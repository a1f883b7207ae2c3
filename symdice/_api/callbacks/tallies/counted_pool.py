"""A pool with named counts and conditions on them, and the rules that are read from it."""

import pickle
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import Any

from sympy import Expr, S, Symbol

from symdice._algebra.rationals import ratio, rational
from symdice._api.callbacks.concolic import NotLinear
from symdice._api.callbacks.linearity import (
    Decision,
    affine_coefficients,
    decision_tree,
    regions_by_answer,
)
from symdice._api.callbacks.tallies import periodic, pieces, rays
from symdice._api.callbacks.tallies.arguments import CountCondition, Function, require_counts
from symdice._api.callbacks.tallies.kinds import Kinds
from symdice._api.callbacks.tallies.polynomials import as_polynomial
from symdice._api.callbacks.tallies.tables import as_pieces, tabulated
from symdice._api.callbacks.unbounded import RULED_OUT
from symdice._api.construction.validation import substituted, validated
from symdice._api.queries.requirements import new_variable
from symdice._limits.deadline import OutOfTime, optional_part, suppress_unless_late
from symdice._numeric.joint import regions
from symdice._rules import assumptions, outcomes, values
from symdice._rules.building import arithmetic, dice_verbs, face_tables
from symdice._rules.core.constructs import Loop, like_dice
from symdice._rules.core.lower import lower_counts as lowered_counts
from symdice._rules.syntax import nodes, pools
from symdice._rules.syntax.count_formulas import (
    CountFormula,
    CountValues,
    unit_form,
    with_slopes,
)
from symdice._rules.syntax.nodes import CountedFaces, Rule
from symdice._rules.syntax.recorded import CountFunction, CountPieces
from symdice.errors import LimitError, RuleError, UnsupportedError

_MOST_DICE_TO_LIST = 200
_STEPS_TO_TRACE, _STEPS_PER_PATH, _MOST_PATHS = 15_000, 2000, 2000
_SECONDS_TO_TRACE = 2


@dataclass(frozen=True, eq=False)
class CountedPool:
    """What a `Joint` holds. `assumed` is what the pool's `assuming` stated.

    The `conditions` are kept as data wherever that is possible. Those that could be tabulated
    make one table, which comes first and has None where they fail. Later ones wait for the pool's
    symbols to get values: as decision trees if they are linear, and else as functions.
    `fixed` holds the values that counts are given to have, for as long as some have symbols.
    """

    pool: Rule
    kinds: Kinds
    conditions: tuple[CountFunction | Decision | CountCondition | periodic.RayTest, ...]
    assumed: assumptions.Conditions
    fixed: CountValues = ()

    @property
    def is_conditional(self) -> bool:
        return bool(self.conditions or self.fixed)

    @property
    def symbols(self) -> frozenset[Symbol]:
        return self.pool.symbols.union(*(S(value).free_symbols for _, value in self.fixed))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.kinds)

    @property
    def _kinds(self) -> tuple[CountedFaces, ...]:
        return tuple(self.kinds.values())

    def marginal(self, name: str) -> Rule:
        """The roll whose outcome is one count."""
        require_counts([name], self.names)
        if self.is_conditional:
            place = self.names.index(name)
            return self.scored(lambda *counts: counts[place])
        alone = dice_verbs.with_stage(self.pool, "tally", nodes.worth_of(self.kinds[name]))
        return assumptions.assumed(alone, self.assumed)

    def total(self, *names: str) -> Rule:
        """The roll whose outcome is the sum of some counts."""
        places = [self.names.index(name) for name in names]

        def added(*counts: Any) -> Any:
            return sum(counts[place] for place in places)

        return self._linear(added) or self.scored(added)

    def _linear(self, function: Function) -> Rule | None:
        linear = self._as_linear_score(function)
        return linear and assumptions.assumed(linear, self.assumed)

    def _is_large(self) -> bool:
        """Whether the counts are bounded but slow to list, which moments do not need."""
        size, member = like_dice(lowered_counts(self.pool, self._kinds))
        is_plain = not (self.conditions or self.pool.symbols or isinstance(member, Loop))
        return is_plain and size > _MOST_DICE_TO_LIST

    def direct_chance(self, test: CountCondition) -> Expr | None:
        """The chance of a test on bounded counts with no symbols or conditions, and else None.

        No rule is kept, so the test need not be recorded as a table.
        """
        if self.is_conditional or self.pool.symbols:
            return None
        with suppress(NotLinear, UnsupportedError):
            if (chance := self._chance_by_regions(test)) is not None:
                return rational(chance)
        if self._is_large():
            return None
        try:
            joint = rays.joint_law(self.pool, self._kinds)
        except UnsupportedError:
            return None
        if joint.directions():
            return None
        ((starts, _),) = joint.parts
        return rational(ratio(test.weight_passing(starts.weights), starts.mass))

    def _chance_by_regions(self, test: CountCondition) -> Fraction | None:
        """From where the test holds, or fails, if that is quicker than trying all the counts."""
        batch = regions.as_batch(lowered_counts(self.pool, self._kinds), len(self.kinds))
        if not batch or (steps := regions.steps_to_list(batch)) < _STEPS_TO_TRACE:
            return None
        if not test.only_reads():
            return None
        most = min(steps // _STEPS_PER_PATH, _MOST_PATHS)
        span, examples = partial(regions.span, batch), regions.some_counts(batch)
        try:
            with optional_part(_SECONDS_TO_TRACE):
                by_answer = regions_by_answer(test.by_bounds, span, examples, most)
        except LimitError:  # perhaps on a path that no counts take
            return None
        answer = len(by_answer[True]) <= len(by_answer[False])
        if regions.steps_within(batch, by_answer[answer]) > steps:
            return None
        chance = regions.chance_within(batch, by_answer[answer])
        return chance if answer else 1 - chance

    def scored(self, function: Function) -> Rule:
        """The roll whose outcome is a function of all the counts, given the conditions."""
        if self.fixed:
            return self.as_formula(function)
        if any(isinstance(condition, periodic.RayTest) for condition in self.conditions):
            return self._periodic(function)
        if self._is_large() and as_polynomial(function, len(self.kinds)):
            return self._linear(function) or self.as_formula(function)
        try:
            return assumptions.assumed(self._piecewise_linear(function), self.assumed)
        except (UnsupportedError, LimitError) as error:
            if isinstance(error, OutOfTime):
                raise
            if as_polynomial(function, len(self.kinds)) is None:
                if not (isinstance(error, pieces.NotFollowed) and self._lies_on_rays()):
                    raise
                return self._periodic(function)
        return self.as_formula(function)

    def _lies_on_rays(self) -> bool:
        """Whether the pool has no symbols, and every explosion adds the same counts."""
        if self.pool.symbols:
            return False
        return len(rays.joint_law(self.pool, self._kinds).directions()) == 1

    def _periodic(self, function: Function) -> Rule:
        rule = periodic.scored(self.pool, self._kinds, self.conditions, function)
        return assumptions.assumed(rule, self.assumed)

    def as_formula(self, function: Function) -> Rule:
        """The same roll, in the form that takes a polynomial, and values that hold symbols."""
        width = len(self.kinds)
        if (polynomial := as_polynomial(function, width)) is None:
            parts = self._pieces(function).pieces
        elif any(sum(exponents) > 1 for exponents, _ in polynomial.terms):
            parts = self._allowed_pieces().pieces
        else:
            terms, polynomial = dict(polynomial.terms), None
            slopes = tuple([terms.get(unit_form(i, width), 0) for i in range(width)])
            parts = with_slopes(self._allowed_pieces(), terms.get((0,) * width, 0), slopes)
        table = CountFormula(parts, self.fixed, polynomial)
        return assumptions.assumed(nodes.Tally(self.pool, self._kinds, table), self.assumed)

    def _allowed_pieces(self) -> CountPieces:
        """Pieces with 0 where the conditions hold, whatever values are `fixed`."""
        if self.conditions:
            return self._pieces(lambda *_: 0)
        return CountPieces(frozenset([((), 0, (0,) * len(self.kinds))]))

    def _pieces(self, function: Function) -> CountPieces:
        """The function where the conditions hold, on all the counts that can come up."""
        try:
            allowed, joint = self._allowed(), rays.joint_law(self.pool, self._kinds)
        except UnsupportedError:
            if not self.pool.symbols:
                raise
            return self._pieces_for_any_size(function)
        if joint.directions() and not allowed:
            return pieces.piece_table(joint, function, _as_outcome, None)
        return as_pieces(tabulated(joint, function, _as_outcome, allowed))

    def _piecewise_linear(self, function: Function) -> Rule:
        try:
            allowed = self._allowed()
            if self._grows_several_ways() and (linear := self._as_linear_score(function)):
                return linear
            joint = rays.joint_law(self.pool, self._kinds)
        except UnsupportedError:
            if linear := self._as_linear_score(function):
                return linear
            if not self.pool.symbols:
                raise
            return nodes.Tally(self.pool, self._kinds, self._pieces_for_any_size(function))
        table = tabulated(joint, function, _as_outcome, allowed)
        return validated(nodes.Tally(self.pool, self._kinds, table))

    def _grows_several_ways(self) -> bool:
        by_die = (
            rays.joint_law(die, self._kinds).directions()
            for die in pools.innermost_members(self.pool)
        )
        return len(set().union(*by_die)) > 1

    def _as_linear_score(self, function: Function) -> Rule | None:
        """A linear score gives each face one worth, so the counts need not be known together."""
        if self.is_conditional:
            return None
        try:
            constant, slopes = affine_coefficients(function, len(self.kinds))
            constant = values.integer(constant, "a score")
        except (NotLinear, RuleError):
            return None
        worth = face_tables.linear_worth(self._kinds, slopes)
        total = nodes.Total(dice_verbs.with_stage(self.pool, "tally", worth))
        return arithmetic.added(total, nodes.Const(constant)) if constant else total

    def _pieces_for_any_size(self, function: Function) -> CountPieces:
        """The function where the conditions hold, on all counts that any number of dice give."""
        tests = [x for x in self.conditions if isinstance(x, Decision | CountCondition)]
        if len(tests) < len(self.conditions):  # a table covers only some of those counts
            raise pieces.not_followed(pieces.VALUES_FIRST)

        def where_allowed(*counts: Any) -> Any:
            return function(*counts) if all(test(*counts) for test in tests) else RULED_OUT

        faces = set(nodes.faces_in(self._kinds))
        steps = sorted({tuple([nodes.adds(kind, face) for kind in self._kinds]) for face in faces})
        return pieces.pieces_for_any_size(
            steps or [(0,) * len(self.kinds)],
            where_allowed,
            lambda result: None if result is RULED_OUT else _as_outcome(result),
        )

    def _allowed(self) -> CountFunction | None:
        """A table with 0 where all the conditions hold. Each is tried only where the earlier do."""
        table = None
        for condition in self.conditions:
            if isinstance(condition, periodic.RayTest):
                raise pieces.not_followed()
            if isinstance(condition, CountFunction):
                table = condition
            else:
                joint = rays.joint_law(self.pool, self._kinds)
                test = condition.__call__
                table = tabulated(joint, test, lambda holds: 0 if holds else None, table)
        return table

    def given(self, condition: CountCondition | None, fixed: CountValues = ()) -> "CountedPool":
        counts = replace(self, fixed=(*self.fixed, *fixed))
        assumptions.require_one_per_name(counts.symbols)
        if condition is None:
            return counts
        return replace(counts, conditions=(*self.conditions, condition))._with_conditions_as_data()

    def _with_conditions_as_data(self) -> "CountedPool":
        """One table for the conditions if the counts can be listed yet, and else decision trees."""
        if not self.pool.symbols:
            try:
                table = self._allowed()
            except pieces.NotFollowed:
                if not self._lies_on_rays():
                    raise
                return replace(
                    self, conditions=(periodic.as_test(self.pool, self._kinds, self.conditions),)
                )
            if table:
                validated(nodes.Tally(self.pool, self._kinds, table))  # refuses the impossible
            return replace(self, conditions=(table,) if table else ())
        with suppress_unless_late(UnsupportedError, LimitError):
            return replace(self, conditions=(table,) if (table := self._allowed()) else ())
        conditions = list(self.conditions)
        for i, condition in enumerate(conditions):
            if isinstance(condition, CountCondition):
                with suppress(NotLinear):
                    conditions[i] = decision_tree(condition, len(self.kinds))
        return replace(self, conditions=tuple(conditions))

    def substituted(self, by_name: Mapping[str, values.Number]) -> "CountedPool":
        assumed, pool = (
            assumptions.conditions_at(self.assumed, by_name),
            substituted(self.pool, by_name),
        )
        if pool.symbols:
            from symdice._symbolic.domain import conditions

            conditions.require_one_meaning(pool)
        counts = replace(self, pool=pool, assumed=assumed, fixed=())
        fixed = tuple((i, substituted(nodes.Const(x), by_name).value) for i, x in self.fixed)
        if not all(isinstance(value, int) for _, value in fixed):
            return counts.given(None, fixed)
        for place, value in fixed:
            counts = counts.given(CountCondition(None, {self.names[place]: value}, self.names))
        return counts

    def pgf(self, symbols: Sequence[Any]) -> Expr:
        """The generating function in these symbols, or in symbols named as the counts are."""
        if self.is_conditional:
            raise UnsupportedError(
                "pgf is for counts with no condition; after given, ask for .marginal(name).pgf() "
                "or .score(...).pgf()"
            )
        variables = tuple(new_variable(self.pool, x) for x in symbols or map(Symbol, self.names))
        if len(variables) != len(self.kinds):
            raise RuleError(
                f"pgf takes one symbol for each of the counts {', '.join(self.names)}, or none"
            )
        from symdice._symbolic.pgf.joint import joint_pgf

        return joint_pgf(lowered_counts(self.pool, self._kinds), variables)

    def stored_conditions(self) -> list[Any]:
        """The conditions in a form that pickles, as a lambda does not.

        One that is still a function becomes a pair of that and the values that it wants.
        """
        conditions = self.conditions
        with suppress(RuleError):
            conditions = self._with_conditions_as_data().conditions
        try:
            pickle.dumps([x.as_written for x in conditions if isinstance(x, CountCondition)])
        except (pickle.PicklingError, AttributeError, TypeError):
            raise UnsupportedError(
                "to be pickled, a condition on a pool of unknown size may only add, subtract, "
                "compare and multiply by integers; or give the symbols values with .subs(...) first"
            ) from None
        return [x.as_written if isinstance(x, CountCondition) else x for x in conditions]


def loaded_conditions(stored: Iterable[Any], names: Sequence[str]) -> tuple[Any, ...]:
    """The inverse of `CountedPool.stored_conditions`."""
    return tuple(CountCondition(x[0], x[1], names) if type(x) is tuple else x for x in stored)


def _as_outcome(result: Any) -> outcomes.Outcome:
    return int(result) if type(result) in (int, bool) else outcomes.outcome(result, "a score")
