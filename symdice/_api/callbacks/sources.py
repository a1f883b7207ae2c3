"""The rolls that a traced function depends on, and the cells of their outcomes that paths take."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from sympy import Expr

from symdice._algebra import intervals
from symdice._algebra.intervals import Interval
from symdice._api.callbacks.concolic import LinearForm, Residues
from symdice._api.construction import recent
from symdice._api.queries.outcomes import outcomes_of
from symdice._limits.sizes import require
from symdice._numeric import piecewise
from symdice._numeric.evaluate import law_or_measure, support
from symdice._numeric.refusals import NoFormula, Unbounded
from symdice._numeric.windows import law_on
from symdice._rules.core.lower import lower
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax.cells import Cell, Terms
from symdice._rules.syntax.nodes import Rule, items_of

_SPARE_UNKNOWNS = 2
"""How many unbounded rolls the function may make of its own, and test against its argument."""
WHAT = "a function with this many cases"


def unbounded_span(rule: Rule) -> Interval | None:
    """Bounds in numbers on a roll of integers that has no end on some side. Else None."""
    if rule.non_integer is not None:
        return None
    if not rule.symbols:
        return None if (span := support(lower(rule))).is_finite else span
    from symdice._symbolic.domain.conditions import context_for

    with suppress(NoFormula):
        low, high = ends = context_for(rule).bounds(lower(rule))
        if not ends.is_finite:
            return Interval(_as_number(low, 1), _as_number(high, -1))
    return None


def _as_number(end: Expr | None, inwards: int) -> int | None:
    """A bound that holds symbols gives way to 0 or to none."""
    if end is None or end.is_Integer:
        return None if end is None else int(end)
    return 0 if (inwards * end).is_nonnegative else None


def finite_outcomes(rule: Rule) -> list[Outcome] | None:
    """What a roll can show, or None if it is an unbounded integer or a tuple with one."""
    return recent.recalled(_finite_outcomes, rule) or None


def _finite_outcomes(rule: Rule) -> list[Outcome]:
    try:
        return outcomes_of(rule)
    except (Unbounded, NoFormula):
        if any(map(unbounded_span, items_of(rule))):
            return []
        raise


class Sources:
    """Rolls by place: the items of the roll that is followed, and then the *extras*.

    An extra is a roll that the function makes and sets against its argument. Each unbounded roll
    is an unknown of the path condition. A finite one is among its choices, under its place, and so
    is an unknown that has been given one value.
    """

    def __init__(self, rule: Rule) -> None:
        self.rules: list[Rule] = []
        self.places: list[int] = []
        """Of the unknowns, by their numbers."""
        self._spans: list[Interval] = []
        self._extras: dict[tuple[Rule, int], int] = {}
        for item in items_of(rule):
            self._add(item)
        self.items, self.width = len(self.rules), len(self.places) + _SPARE_UNKNOWNS

    def _add(self, rule: Rule) -> int:
        if span := unbounded_span(rule):
            self.places.append(len(self.rules))
            self._spans.append(span)
        self.rules.append(rule)
        return len(self.rules) - 1

    def extra(self, rule: Rule, earlier: int) -> int | None:
        """The place of this roll, after so many others of it in one call. None if out of room."""
        if (rule, earlier) not in self._extras:
            if len(self.places) == self.width and unbounded_span(rule):
                return None
            self._extras[rule, earlier] = self._add(rule)
        return self._extras[rule, earlier]

    def unit(self, unknown: int) -> LinearForm:
        return tuple([int(i == unknown) for i in range(self.width)])

    def _span(self, form: LinearForm) -> Interval:
        return intervals.added(map(intervals.scaled, self._spans, form))

    def first_conditions(self) -> Iterator[Residues]:
        """One for each way that the finite items can fall."""
        finite = [place for place in range(self.items) if place not in self.places]
        listed, count = [outcomes_of(self.rules[place]) for place in finite], 1
        for outcomes in listed:
            require("parts", count := count * len(outcomes), WHAT)
        for shown in product(*listed):
            condition = Residues(self._span)
            condition.choices = dict(zip(finite, shown, strict=True))
            yield condition

    def terms(self, slopes: Sequence[int]) -> Terms:
        return tuple([(place, c) for place, c in zip(self.places, slopes, strict=False) if c])

    def cell(self, condition: Residues) -> Cell | None:
        """The outcomes that take a path. None if those that it has fixed break its bounds."""
        shown, bounds = condition.choices, []
        for form, (low, high) in condition.intervals.items():
            terms = self.terms(form)
            if not all(place in shown for place, _ in terms):
                bounds.append((terms, low, high))
            elif not Cell((), (), ((terms, low, high),)).holds(shown):
                return None
        classes = ((self.places[i], *own) for i, own in sorted(condition.classes.items()))
        return Cell(
            tuple(sorted(shown.items())),
            tuple(own for own in classes if own[0] not in shown),
            tuple(bounds),
        )

    def is_possible(self, cell: Cell) -> bool:
        """Whether the cell can come up. With symbols, any is taken to."""
        if any(rule.symbols for rule in self.rules):
            return True
        if cell.classes or any(len(terms) > 1 for terms, _, _ in cell.bounds):
            return recent.recalled(_has_a_chance, (tuple(self.rules), cell))
        for ((place, _),), low, high in cell.bounds:
            if low is not None and high is not None:
                law = law_on(lower(self.rules[place]), low, high)
                if law.at_most(high) == law.at_most(low - 1):
                    return False
        return True

    def values(self, unknown: int, condition: Residues, low: int, high: int) -> list[int]:
        """Those from low to high that an unknown can have in its residue class."""
        if low > high:
            return []
        require("parts", high - low, "calling a function on each of this many outcomes")
        rule, (m, residue) = (
            self.rules[self.places[unknown]],
            condition.classes.get(unknown, (1, 0)),
        )
        inside = range(low + (residue - low) % m, high + 1, m)
        if rule.symbols:
            return [*inside]
        chances = law_on(lower(rule), low, high).terms(low, high).numerators
        return [x for x in inside if chances[x - low]]


def _has_a_chance(rules_and_cell: tuple[Sequence[Rule], Cell]) -> bool:
    rules, cell = rules_and_cell
    return bool(piecewise.chance_of([law_or_measure(lower(rule)) for rule in rules], cell))
