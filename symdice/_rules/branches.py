"""The table of a `then`: the part that follows each outcome."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

P = TypeVar("P")
Q = TypeVar("Q")


class Branches(Generic[P]):
    """Pairs of an outcome and a part, held in columns.

    A function of thousands of outcomes usually has few values. So each distinct part is held once,
    and whatever visits the parts of a rule does no work for each outcome.

    >>> table = Branches.of([(1, "miss"), (2, "hit"), (3, "miss")])
    >>> table.outcomes, table.places, table.parts
    ((1, 2, 3), (0, 1, 0), ('miss', 'hit'))
    """

    __slots__ = ("outcomes", "parts", "places")

    def __init__(
        self, outcomes: tuple[Any, ...], places: tuple[int, ...], parts: tuple[P, ...]
    ) -> None:
        """Each outcome has the place of its part. The parts come in the order of first use."""
        self.outcomes, self.places, self.parts = outcomes, places, parts

    @staticmethod
    def of(pairs: Iterable[tuple[Any, Q]]) -> "Branches[Q]":
        """The table with equal parts merged, so that equal pairs give equal columns."""
        if not isinstance(pairs, Branches):
            outcomes, parts = tuple(zip(*pairs, strict=True)) or ((), ())
            pairs = Branches(outcomes, tuple(range(len(parts))), parts)
        numbers: dict[Q, int] = {}
        merged = [numbers.setdefault(part, len(numbers)) for part in pairs.parts]
        if len(numbers) == len(merged):
            return pairs
        return Branches(pairs.outcomes, tuple([merged[i] for i in pairs.places]), tuple(numbers))

    def map(self, change: Callable[[P], Q]) -> "Branches[Q]":
        return Branches(self.outcomes, self.places, tuple([change(part) for part in self.parts]))

    def total(self, sizes: list[int]) -> int:
        """The sum over the outcomes of a number that is given for each part."""
        if len(set(sizes)) == 1:
            return sizes[0] * len(self.places)
        return sum([sizes[i] for i in self.places])

    def __iter__(self) -> Iterator[tuple[Any, P]]:
        return zip(self.outcomes, map(self.parts.__getitem__, self.places), strict=True)

    def __len__(self) -> int:
        return len(self.outcomes)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Branches) and (
            (self.places, self.parts, self.outcomes) == (other.places, other.parts, other.outcomes)
        )

    def __hash__(self) -> int:
        return hash((self.places, self.parts))

    def __repr__(self) -> str:
        return repr(tuple(self))
