"""The table of a `then`: the part that follows each outcome."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from symdice._algebra.batches import polled
from symdice._rules.outcomes import non_integer

P = TypeVar("P")
Q = TypeVar("Q")
_WHAT = "following each outcome"


class Branches(Generic[P]):
    """Pairs of an outcome and a part, held in columns.

    Each distinct part is held once, and each outcome has the place of its own, so whatever visits
    the parts of a rule does no work for each outcome. The parts come in the order of first use.

    A table whose parts are all plain constants is a *relabelling*. It holds their values, and the
    class `constant` makes parts of those only if they are asked for.

    >>> from symdice._rules.syntax.nodes import Const
    >>> table = Branches.of([(1, Const("miss")), (2, Const("hit")), (3, Const("miss"))], Const)
    >>> table.outcomes, table.places, table.entries, table.parts[1]
    ((1, 2, 3), (0, 1, 0), ('miss', 'hit'), Const(value='hit'))
    """

    __slots__ = ("_parts", "constant", "entries", "outcomes", "places")

    def __init__(
        self,
        outcomes: tuple[Any, ...],
        places: tuple[int, ...],
        entries: tuple[Any, ...],
        constant: Callable[[Any], P] | None = None,
    ) -> None:
        """The `entries` are values if there is a `constant`, and otherwise parts."""
        self.outcomes, self.places, self.entries = outcomes, places, entries
        self.constant, self._parts = constant, None if constant else entries

    @staticmethod
    def of(pairs: Iterable[tuple[Any, Q]], constant: type[Any]) -> "Branches[Q]":
        """The table in its canonical form, so that equal pairs give equal columns."""
        if not isinstance(pairs, Branches):
            outcomes, parts = tuple(zip(*pairs, strict=True)) or ((), ())
            pairs = Branches(outcomes, tuple(range(len(parts))), parts)
        entries, places, relabels = pairs.entries, pairs.places, pairs.relabels
        if not relabels and all(type(part) is constant and not part.symbols for part in entries):
            entries, relabels = tuple([part.value for part in entries]), True
        if len(distinct := dict.fromkeys(entries)) < len(entries):
            numbers = {entry: i for i, entry in enumerate(distinct)}
            merged = [numbers[entry] for entry in entries]
            entries, places = tuple(distinct), tuple([merged[i] for i in places])
        return Branches(pairs.outcomes, places, entries, constant if relabels else None)

    @property
    def relabels(self) -> bool:
        return self.constant is not None

    @property
    def parts(self) -> tuple[P, ...]:
        if self._parts is None:
            assert self.constant
            self._parts = tuple(map(self.constant, polled(self.entries, _WHAT)))
        return self._parts

    @property
    def held_parts(self) -> tuple[P, ...]:
        """The parts, except that a relabelling holds none."""
        return () if self.constant else self.entries

    @property
    def size(self) -> int:
        """The sum of the sizes of the parts, with one for each outcome."""
        if self.constant:
            return len(self.places)
        sizes = [part.size for part in self.entries]
        return sum([sizes[i] for i in self.places])

    def non_integer(self) -> Any:
        """A name or a tuple that one of the parts can show."""
        return non_integer(self.entries if self.constant else [x.non_integer for x in self.entries])

    def map(self, change: Callable[[P], Q]) -> "Branches[Q]":
        return Branches(self.outcomes, self.places, tuple([change(part) for part in self.parts]))

    def __iter__(self) -> Iterator[tuple[Any, P]]:
        return zip(self.outcomes, map(self.parts.__getitem__, self.places), strict=True)

    def __len__(self) -> int:
        return len(self.outcomes)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Branches) and (
            (self.places, self.entries, self.outcomes)
            == (other.places, other.entries, other.outcomes)
        )

    def __hash__(self) -> int:
        return hash((self.places, self.entries))

    def __repr__(self) -> str:
        return repr(tuple(self))
