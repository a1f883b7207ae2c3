"""A document's source in the format that is asked for, or the files that a name stands for."""

import os
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from symdice._render import files
from symdice._render.latex import pdflatex
from symdice._render.plots.figure import Figure
from symdice._rules.values import shown
from symdice.documents._formats.contents import Contents
from symdice.documents._formats.html import embedded, html
from symdice.documents._formats.latex import latex
from symdice.documents._formats.markdown import markdown
from symdice.errors import RuleError

ENDINGS = (".tex", ".md", ".qmd", ".html", ".pdf")


def export(contents: Contents, format: str, figures: files.PathLike | Literal[False] | None) -> str:
    """See `Document.export`."""
    if not isinstance(format, str) or format not in ("latex", "markdown", "html"):
        raise RuleError(
            f'a document\'s format is "latex", "markdown" or "html", not {shown(format)}'
        )
    if format != "markdown":
        return latex(contents) if format == "latex" else html(contents)
    if figures is False:
        return markdown(contents, None)
    if figures is not None and figures != "embed":
        source, pictures = _markdown_with_links(
            contents, files.read_path(figures), "figure", os.fspath(figures)
        )
        files.write_files(pictures)
        return source
    if figures is None and any(isinstance(block, Figure) for block in contents.blocks):
        raise RuleError(
            "say where the figures go: figures='folder' writes them there and links to them, "
            "and figures='embed' keeps them in the text, from which GitHub drops them"
        )
    return markdown(contents, lambda _, svg: embedded(svg))


def saved_files(contents: Contents, path: files.PathLike) -> dict[Path, str | bytes]:
    """Each file that saving under this name writes, with its content."""
    file, ending = files.path_and_ending(path, ENDINGS)
    if ending in (".md", ".qmd"):
        source, pictures = _markdown_with_links(contents, file.parent, file.stem)
        return {**pictures, file: source}
    if ending == ".pdf":
        return {file: pdflatex.compile_article(latex(contents))}
    return {file: latex(contents) if ending == ".tex" else html(contents)}


def _markdown_with_links(
    contents: Contents, folder: Path, stem: str, address: str = ""
) -> tuple[str, dict[Path, str | bytes]]:
    """The Markdown, and the figures that it looks for at the folder's `address`."""
    pictures: dict[Path, str | bytes] = {}

    def link(number: int, svg: str) -> str:
        pictures[folder / (name := f"{stem}-{number}.svg")] = svg
        return quote(os.fsencode(Path(address, name).as_posix()))

    return markdown(contents, link), pictures
