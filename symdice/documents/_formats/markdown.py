"""A document as Markdown, in what GitHub and pandoc both read."""

from collections.abc import Callable, Sequence

from symdice._render.latex.displays import Display
from symdice._render.plots.figure import Figure, svg_of
from symdice._render.prose import spans
from symdice._render.prose.escaping import (
    backticks,
    escape_markdown,
    format_inline,
    markdown_display,
)
from symdice._render.tabular.table import Table
from symdice._render.tabular.text_formats import markdown_lines
from symdice.documents._blocks import (
    Block,
    DisplayedTex,
    Heading,
    ItemList,
    Listing,
    Paragraph,
    ProofEnd,
    ProofStart,
    Quotation,
    Reference,
    RoundedTable,
    Theorem,
    grid_in,
)
from symdice.documents._formats.contents import Contents
from symdice.documents._formats.yaml import as_yaml


def markdown(contents: Contents, link: Callable[[int, str], str] | None) -> str:
    """A whole Markdown file.

    `link` gives a figure's address, from its number and its SVG. Without it, none is drawn.
    """
    with spans.writing(apparatus := contents.apparatus()):
        pieces = [*_head(contents), *_Writer(contents.digits, link).pieces(contents.blocks)]
    pieces += (f"[^{i}]: {note}" for i, note in enumerate(apparatus.footnotes, 1))
    return "\n\n".join(pieces) + "\n"


def _head(contents: Contents) -> list[str]:
    """pandoc reads front matter as Markdown, so the title and the author are escaped there too."""
    title, author = map(escape_markdown, (contents.title, contents.author))
    if contents.front_matter is None:
        return [f"# {title}", *[author] * bool(author)]
    entries = {"title": title, **({"author": author} if author else {})}
    return [f"---\n{as_yaml({**entries, **contents.front_matter})}---"]


class _Writer:
    def __init__(self, digits: int, link: Callable[[int, str], str] | None) -> None:
        self._digits, self._link = digits, link
        self._tables = self._figures = 0

    def pieces(self, blocks: Sequence[Block]) -> list[str]:
        """The blocks, to be set with a blank line between each and the next."""
        pieces: list[str] = []
        for before, block in zip([None, *blocks], blocks, strict=False):
            piece = self._block(block)
            if (type(before), type(block)) in ((ProofStart, Paragraph), (Paragraph, ProofEnd)):
                piece = f"{pieces.pop()} {piece}"
            elif isinstance(before, ItemList) and isinstance(block, ItemList):
                pieces.append("<!-- -->")  # or the two would be read as one list
            pieces.append(piece)
        return pieces

    def _block(self, block: Block) -> str:
        match block:
            case Heading(title, level, number):
                lead = f"{number}{'.' * (level == 1)} " if number else ""
                return f"{'#' * (level + 1)} {lead}{escape_markdown(title)}"
            case Paragraph(parts):
                return format_inline(parts, "markdown")
            case Display():
                return block.markdown()
            case DisplayedTex(tex):
                return markdown_display(spans.resolve_in_tex(tex))
            case ItemList():
                return self._list(block)
            case Quotation(blocks):
                return _prefixed(self.pieces(blocks), "> ", "> ")
            case Listing(lines, language):
                fence = backticks("\n".join(lines), least=3)
                return "\n".join([fence + language, *lines, fence])
            case Theorem(number, name, statement):
                head = f"**{number}** ({escape_markdown(name)})." if name else f"**{number}.**"
                pieces = self.pieces(statement)
                if isinstance(statement[0], Paragraph):
                    head += " " + pieces.pop(0)
                return _prefixed([head, *pieces], "> ", "> ")
            case ProofStart(heading):
                return f"*{heading}.*"
            case ProofEnd():
                return r"$\square$"
            case Reference(number, parts):
                return format_inline((number, " ", *parts), "markdown")
            case Table() | RoundedTable():
                self._tables += bool((grid := grid_in(block)).title)
                return "\n".join(markdown_lines(grid, self._digits, f"Table {self._tables}."))
        assert isinstance(block, Figure)
        self._figures += 1
        number = f"Figure {self._figures}"
        if not self._link:
            return f"**{number} (not drawn here).** {escape_markdown(block.title)}".rstrip()
        address = self._link(self._figures, svg_of(block))
        # With its caption in the same paragraph, pandoc gives the image no second one.
        return f"![{number}]({address})\\\n**{number}.** {escape_markdown(block.title)}".rstrip()

    def _list(self, block: ItemList) -> str:
        items = []
        for position, item in enumerate(block.items):
            mark = "- " if block.start is None else f"{block.start + position}. "
            items.append(_prefixed(self.pieces(item), mark, " " * len(mark)))
        return ("\n\n" if any(len(item) > 1 for item in block.items) else "\n").join(items)


def _prefixed(pieces: Sequence[str], first: str, later: str) -> str:
    lines = "\n\n".join(pieces).split("\n")
    prefixes = [first, *[later] * (len(lines) - 1)]
    return "\n".join(
        prefix + line if line else prefix.rstrip()
        for prefix, line in zip(prefixes, lines, strict=True)
    )
