"""A table of exact values, which exports to every format."""

from collections.abc import Iterator, Sequence
from typing import Any

from symdice._render import files
from symdice._render.cells import Column, Grid, read_cell
from symdice._render.decimals import DEFAULT_DIGITS, checked_digits
from symdice._render.formats import FORMATS
from symdice._render.text import Math
from symdice._rules.values import listed, shown
from symdice.errors import RuleError

_ENDINGS = {".txt": "text", ".tex": "latex", ".md": "markdown", ".csv": "csv", ".json": "json"}


class Table(Grid):
    """Rows of exact values under named columns.

    A cell is text, a number, a SymPy expression, or None for a blank. `chances` names the
    columns that hold probabilities. With `places`, fractions show as decimals with that many
    places in the formats meant for reading; CSV and JSON always hold the exact values.

    >>> from fractions import Fraction
    >>> table = Table(["roll", "chance"], [["six", Fraction(1, 6)]], chances=["chance"])
    >>> print(table.export("csv"))
    roll,chance_numerator,chance_denominator,chance_decimal
    six,1,6,0.1667
    """

    def __init__(
        self,
        columns: Sequence[Any],
        rows: Sequence[Sequence[Any]],
        *,
        title: str = "",
        chances: Sequence[Any] = (),
        places: int | None = None,
    ) -> None:
        names = listed(columns, "the columns")
        body = tuple(
            tuple(map(read_cell, listed(row, "a row"))) for row in listed(rows, "the rows")
        )
        if not names or any(len(row) != len(names) for row in body):
            raise RuleError(
                f"a table needs columns, and every row needs one cell for each of its {len(names)}"
            )
        heads = tuple(
            Column(name if isinstance(name, Math) else str(name), name in chances) for name in names
        )
        super().__init__(
            heads, body, str(title), None if places is None else checked_digits(places)
        )
        if len(set(self.columns)) < len(names):
            raise RuleError("the columns of a table need different names")

    @classmethod
    def _of(
        cls, columns: Sequence[Column], rows: Sequence[tuple[Any, ...]], title: str, **options: Any
    ) -> "Table":
        table = cls.__new__(cls)
        Grid.__init__(table, tuple(columns), tuple(rows), title, **options)
        return table

    def _lines(self, format: str, digits: int, **options: Any) -> Iterator[str]:
        if format not in FORMATS:
            raise RuleError(f"the format must be one of {', '.join(FORMATS)}, not {shown(format)}")
        return FORMATS[format](self, checked_digits(digits), **options)

    def export(self, format: str = "text", digits: int = DEFAULT_DIGITS) -> str:
        """The table as "text", "latex", "markdown", "csv" or "json", with `digits` significant."""
        return "\n".join(self._lines(format, digits))

    def save(self, path: files.PathLike, digits: int = DEFAULT_DIGITS) -> None:
        """Write a .txt, .tex, .md, .csv or .json file."""
        file, ending = files.target(path, _ENDINGS)
        files.write({file: (line + "\n" for line in self._lines(_ENDINGS[ending], digits))})

    def __repr__(self) -> str:
        return self.export()

    def _repr_markdown_(self) -> str:
        return self.export("markdown")
