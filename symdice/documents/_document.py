"""`Document`: the methods that a writer composes with."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self

from sympy import Basic

from symdice._api.distribution import Distribution
from symdice._api.proofs import Proof, prove
from symdice._limits.deadline import request
from symdice._proof.verdicts import rolls_of
from symdice._render import files
from symdice._render.decimals import DEFAULT_DIGITS, checked_digits
from symdice._render.latex.displays import Display
from symdice._render.latex.placement import read_label
from symdice._render.narration import blocks as narration
from symdice._render.narration.page import Page
from symdice._render.narration.sentences.conventions import new_conventions, new_notation
from symdice._render.narration.sentences.proof import tell_proof
from symdice._render.plots.figure import Figure
from symdice._render.prose.inline import Inline, Math, Prose
from symdice._render.prose.spans import Span, read_address
from symdice._render.tabular.table import Table
from symdice._render.user_templates import Fields, fill_template
from symdice._render.user_values import read_formula, read_inline, read_title
from symdice._rules.values import shown
from symdice._serialize.tags import stored
from symdice.documents import _blocks, _claims
from symdice.documents._blocks import Block, Heading, RoundedTable
from symdice.documents._draft import Draft
from symdice.documents._formats import output
from symdice.documents._formats.contents import Contents, arranged
from symdice.documents._formats.yaml import as_yaml
from symdice.documents._simulation import Simulation, simulate
from symdice.errors import RuleError


@stored("document", "title", "author", "_digits", "_blocks", "_front_matter", "_page", "_labels")
class Document:
    r"""A write-up. Each method but `prose` and `export` adds to the end and returns the document.

    Strings are text. Mathematics is a SymPy expression, a number, or `Math(r"\sigma")`. `digits`
    are those of decimals. With `front_matter`, a dict that may be empty, Markdown starts with YAML
    that holds the `title`, the `author` and those entries.

    >>> note = Document("Two dice").paragraph("The mean is ", (2 @ d(6)).mean(), ".")
    >>> print(note.export("markdown"))
    # Two dice
    <BLANKLINE>
    The mean is $7$.
    """

    def __init__(
        self,
        title: Any,
        *,
        author: str = "",
        digits: int = DEFAULT_DIGITS,
        front_matter: Mapping[str, Any] | None = None,
    ) -> None:
        self.title, self.author, self._digits = (
            read_title(title),
            _expect("" if author is None else author, str),
            checked_digits(digits),
        )
        self._front_matter = None if front_matter is None else {**_expect(front_matter, Mapping)}
        as_yaml(self._front_matter or {})  # so that what YAML cannot hold is refused at once
        self._blocks: list[Block] = []
        self._page, self._labels = Page(), dict[str, str]()

    def section(self, title: Any) -> Self:
        """Start a section with this `title`.

        >>> print(Document("Combat").section("To hit").export("markdown").splitlines()[-1])
        ## To hit
        """
        return self._add(Heading(read_title(title), 1))

    def subsection(self, title: Any) -> Self:
        """Start a subsection with this `title`.

        >>> note = Document("Combat").section("To hit").subsection("With advantage")
        >>> print(note.export("markdown").splitlines()[-1])
        ### With advantage
        """
        return self._add(Heading(read_title(title), 2))

    def appendix(self, title: Any, *, label: str | None = None) -> Self:
        """Start an appendix with this `title`. A `label` gives "Appendix A" in prose.

        If proofs put any certificates off, those are Appendix A, and the writer's start at B.

        >>> print(Document("Combat").appendix("Tables").export("markdown").splitlines()[-1])
        ## Appendix A. Tables
        """
        return self._add(_blocks.Appendix(read_title(title), label), label, "")

    def paragraph(self, *parts: Any) -> Self:
        r"""These `parts` of text and mathematics, run together.

        A long formula, or one with cases, is displayed.

        >>> note = Document("Hits").paragraph("A die hits with chance ", d(6).at_least(5), ".")
        >>> print(note.export("markdown").splitlines()[-1])
        A die hits with chance $\frac{1}{3}$.
        """
        self._draft.add_paragraph(parts)
        return self

    def say(self, template: str, /, **values: Any) -> Self:
        r"""A paragraph from a `template`, with LaTeX between dollars and each <<name>> filled in.

        A name is one of the `values`, or a label from above or below. <<x:decimal>> and
        <<x:percent>> round a number, to the digits that follow if any, and so does <<x:places 2>>.
        A value that is a string stays text. Never make a template of text that you do not trust.

        >>> hit = d(6).at_least(5)
        >>> note = Document("Hits").say("With $p = <<p>>$, <<p:percent 3>> of dice hit.", p=hit)
        >>> print(note.export("markdown").splitlines()[-1])
        With $p = \frac{1}{3}$, 33.3% of dice hit.
        """
        return self.paragraph(*fill_template(template, self._fields(values)))

    def markdown(self, text: str, /, **values: Any) -> Self:
        """Any amount of `text` in Markdown, with mathematics, `values` and labels as in `say`.

        It may hold headings, links, emphasis, lists, quotations, code, footnotes and $$displays$$.
        Nothing is filled in within code, and a value is never read as Markdown.

        >>> note = Document("Hits").markdown("A *fair* die averages <<x>>.", x=d(6).mean())
        >>> print(note.export("latex").splitlines()[-2])
        A \\emph{fair} die averages $\\frac{7}{2}$.
        """
        from symdice.documents._markdown_reader import read_markdown

        self._blocks += read_markdown(text, self._fields(values), self._draft)
        return self

    def prose(self, template: str, /, **values: Any) -> str:
        """What `say` would write for this `template` and these `values`, without adding it.

        It is a string that keeps its mathematics in a heading, an item, a caption or a cell.

        >>> Document("Hits").prose("The chance of $k$ hits on <<size>> dice", size=12)
        'The chance of k hits on 12 dice'
        """
        return Prose(map(read_inline, fill_template(template, self._fields(values))))

    def item(self, *parts: Any) -> Self:
        """One item of a bulleted list, made of these `parts` of text and mathematics.

        >>> note = Document("Damage").item("Greatsword: ", (2 @ d(6)).mean())
        >>> print(note.export("markdown").splitlines()[-1])
        - Greatsword: $7$
        """
        return self._add(_blocks.Item(tuple(map(read_inline, parts))))

    def listing(self, code: str, language: str = "") -> Self:
        """This `code`, character for character. Markdown names its `language`.

        >>> note = Document("Two dice").listing("print(2 @ d(6))", "python")
        """
        return self._add(_blocks.read_listing(code, language))

    def equation(self, first: Any, *equal: Any, label: str | None = None) -> Self:
        r"""Display the formula `first`, and what it is `equal` to in turn. This is not checked.

        With a `label` it is numbered, and <<label>> in later prose gives that number.

        >>> note = Document("Sums").equation(Math(r"\mu"), (n @ d(6)).mean(), label="mean")
        >>> note.prose("See <<mean>>.")
        'See (1).'
        """
        left, *rest = map(read_formula, _claims.sides_of(first, equal))
        self._draft.add_equations([(left, [(side, "") for side in rest])], label)
        return self

    def equations(self, *pairs: tuple[Any, Any], label: str | None = None) -> Self:
        r"""Equations from (left, right) `pairs` in one display, aligned at the equals signs.

        A `label` numbers the display, as in `equation`.

        >>> pairs = (Math(r"\mu"), d(6).mean()), (Math(r"\sigma^2"), d(6).variance())
        >>> note = Document("One die").equations(*pairs, label="moments")
        """
        if not pairs or not all(
            isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs
        ):
            raise RuleError("equations takes one or more (left, right) pairs")
        self._draft.add_equations(
            [(read_formula(a), [(read_formula(b), "")]) for a, b in pairs], label
        )
        return self

    def claim(self, first: Any, *equal: Any, given: Any = (), label: str | None = None) -> Self:
        """An `equation` in which each formula has to be proved equal to the next, under `given`.

        The formulas are `first` and those that it is `equal` to; `first` may be `Math`, as a name
        for the rest. Anything unproved is a `ProofError`. The conditions are stated after the
        display, which a `label` numbers.

        >>> from sympy import expand
        >>> note = Document("Squares").claim((n + 1) ** 2, expand((n + 1) ** 2), label="square")
        >>> note.prose("By <<square>>, it is odd for even $n$.")
        'By (1), it is odd for even n.'
        """
        sides, given = _claims.with_closed_forms_opened(_claims.sides_of(first, equal), given)
        claimed = list(map(read_formula, sides[isinstance(first, Math) :]))
        if len(claimed) < 2 or any(isinstance(side, Math) for side in claimed):
            raise RuleError("a claim needs two or more formulas, and only its name may be Math")
        conditions: dict[Basic, None] = {}
        for left, right in pairwise(claimed):
            self.require(proof := prove(left, right, given))
            # A symbol that declares nothing was read in some range, which the text has to state.
            implied = (c for c in proof.assumptions if any(not s.is_real for s in c.free_symbols))
            conditions |= dict.fromkeys([*implied, *proof.given])
        self._draft.check_label(label)
        add_narration(self, new_notation(claimed, self._page))
        self.equation(*sides, label=label)
        where = [("for ", *narration.conditions_phrase([*conditions]), ".")] * bool(conditions)
        add_narration(self, [*where, *new_conventions(claimed, self._page)])
        return self

    def require(self, proof: Proof) -> Self:
        """Add nothing, but raise `ProofError` unless the kernel accepts this `proof` afresh.

        This is for a statement that the prose makes, or an `equation` shows, without its steps.

        >>> note = Document("Two dice").require((2 @ d(6)).theorem("mean"))
        """
        _claims.require_proved(proof, self.title)
        return self

    def proof(
        self,
        proof: Proof,
        *,
        legend: bool = True,
        every_step: bool = False,
        left: Any = None,
        label: str | None = None,
    ) -> Self:
        """The steps of a `proof`, after its assumptions and notation unless `legend` is off.

        Its lines are numbered, and one that the document has already is cited. `every_step` shows
        each step of the kernel instead. A `label` numbers the conclusion, and `left` is a name for
        its left side. The proof is checked as `require` checks it.

        >>> note = Document("Sums").proof((n @ d(6)).theorem("mean"), label="mean")
        """
        self.require(proof)._draft.check_label(label)
        if left is not None and rolls_of(proof):
            raise RuleError("`left` names the side of a formula, and this proof compares two rolls")
        name = None if left is None else read_formula(left)
        blocks, conclusion = tell_proof(proof, self._page, legend, every_step, name)
        self._draft.add_narration(blocks)
        self._draft.set_label(label, conclusion)
        return self

    def theorem(
        self,
        statement: Any,
        *proofs: Proof,
        name: Any = None,
        label: str | None = None,
        kind: str = "Theorem",
    ) -> Self:
        """A numbered theorem, which needs one or more `proofs` that the kernel accepts.

        The `statement` is one part or a tuple of parts, as in `paragraph`. A relation among them
        is displayed, and a `Proof` stands for its claim and counts as one of the proofs. `kind` is
        a word such as "Lemma", `name` follows the number, and a `label` gives "Theorem 1" in prose.

        >>> note = Document("Sums").theorem((n @ d(6)).theorem("mean"), label="mean")
        >>> note.prose("See <<mean>>.")
        'See Theorem 1.'
        """
        parts = statement if isinstance(statement, tuple) else (statement,)
        proofs = _claims.proofs_of_theorem(parts, proofs, self.title)
        if not isinstance(kind, str) or not re.fullmatch(r"[^\W\d_]+( [^\W\d_]+)*", kind):
            raise RuleError(f"a theorem's kind is a word such as 'Lemma', not {shown(kind)}")
        self._draft.check_label(label)
        number, title = (
            f"{kind} {self._count(_blocks.Theorem) + 1}",
            read_title("" if name is None else name),
        )
        blocks = _claims.stated(parts, self._draft)
        theorem = _blocks.Theorem(number, title, blocks, proofs, any(x is proofs[0] for x in parts))
        return self._add(theorem, label, number)

    @contextmanager
    def proof_of(self, label: str) -> Iterator[Self]:
        """Set what is added inside `with` as the proof of the theorem that has this `label`.

        If nothing is added, the theorem's own proofs are told.

        >>> note = Document("Sums").theorem((n @ d(6)).theorem("mean"), label="mean")
        >>> with note.proof_of("mean"):
        ...     _ = note.say("Each die averages $7/2$, and means add.")
        >>> print(note.export("markdown").splitlines()[-1])
        *Proof.* Each die averages $7/2$, and means add. $\\square$
        """
        with _claims.proving(label, self._draft):
            yield self

    def reference(self, label: str, text: Any, url: str | None = None) -> Self:
        """A source for the list at the end: its `text` and any `url`. The `label` gives "[1]".

        >>> note = Document("Sums").reference("feller", "W. Feller, An Introduction to Probability")
        >>> note.prose("See <<feller>>.")
        'See [1].'
        """
        parts: tuple[Inline, ...] = (read_title(text),)
        if url is not None:
            address = read_address(url)
            parts += (" ", Span("link", [url], address))
        number = f"[{self._count(_blocks.Reference) + 1}]"
        return self._add(_blocks.Reference(number, parts), read_label(label), number)

    def table(self, table: Table, *, label: str | None = None, places: int | None = None) -> Self:
        """A numbered `table`, whose title is the caption. A `label` gives "Table 1" in prose.

        With `places`, it shows no fractions, and its percentages and decimals all have that many.

        >>> note = Document("Two dice").table((2 @ d(6)).table(), label="odds")
        >>> note.prose("See <<odds>>.")
        'See Table 1.'
        """
        if label is not None and not _expect(table, Table).title:
            raise RuleError("a table needs a title to have a number, and so a label")
        block: Block = _expect(table, Table)
        if places is not None:
            block = RoundedTable(table, checked_digits(places, "places", least=0))
        return self._add(block, label, next_number(self, table))

    def figure(self, figure: Figure, *, label: str | None = None) -> Self:
        """A numbered `figure`, whose title is the caption. A `label` gives "Figure 1" in prose.

        >>> note = Document("Two dice").figure((2 @ d(6)).plot(title="The odds"), label="odds")
        >>> note.prose("See <<odds>>.")
        'See Figure 1.'
        """
        return self._add(_expect(figure, Figure), label, next_number(self, figure))

    @request
    def simulation(
        self,
        roll: Distribution,
        /,
        *,
        samples: int = 10_000,
        seed: int = 0,
        outcome: str = "outcome",
        log: bool = False,
        label: str | None = None,
        **sweep: Any,
    ) -> Self:
        """A paragraph, a figure and a table that hold `samples` throws against the exact chances.

        `sweep` gives values to the symbols of the `roll`, `outcome` names the axis, and `log` makes
        the scale logarithmic. The same `seed` gives the same throws. A `label` names the figure.

        >>> note = Document("Sums").simulation(n @ d(6), n=[2, 3], samples=200)
        """
        self._draft.check_label(label)
        simulation = simulate(roll, sweep, samples, seed, read_title(outcome), bool(log))
        add_simulation(self, simulation, label)
        return self

    @request
    def export(self, format: str, *, figures: files.PathLike | Literal[False] | None = None) -> str:
        """The source, in the `format` "latex", "markdown" or "html".

        For Markdown that has any, `figures` names the folder that they are written into and linked
        from, or is "embed", which keeps them in the text for a reader that allows that. With
        False, only their captions are left.

        >>> print(Document("Combat").paragraph("Roll a d20.").export("markdown"))
        # Combat
        <BLANKLINE>
        Roll a d20.
        """
        return output.export(self._contents, format, figures)

    @request
    def save(self, path: files.PathLike) -> None:
        """Write a .tex, .pdf, .html, .md or .qmd file at `path`. Markdown's figures go beside it.

        >>> Document("Two dice").table((2 @ d(6)).table()).save("odds.md")
        """
        files.write_files(files_of(self, path))

    @request
    def _repr_markdown_(self) -> str:
        return output.export(self._contents._replace(is_draft=True), "markdown", "embed")

    @property
    def _draft(self) -> Draft:
        return Draft(self._blocks, self._page, self._labels)

    @property
    def _contents(self) -> Contents:
        head = self.title, self.author, self._digits, self._front_matter
        return Contents(*head, *arranged(self._draft))

    def _fields(self, values: Mapping[str, Any]) -> Fields:
        return Fields(values, self._labels, self._digits)

    def _count(self, kind: type) -> int:
        return sum(isinstance(block, kind) for block in self._blocks)

    def _add(self, block: Block, label: str | None = None, number: str = "") -> Self:
        self._draft.check_label(label)
        self._draft.add(block)
        self._draft.set_label(label, number)
        return self


def page_of(document: Document) -> Page:
    """What the document has shown and named so far."""
    return document._page


def add_display(document: Document, block: Display) -> None:
    """Add mathematics that is already laid out."""
    document._draft.add_display(block)


def add_narration(document: Document, blocks: Iterable[narration.Block]) -> None:
    """Add sentences and equations, in the names that the document has given to things."""
    document._draft.add_narration(blocks)


def add_to_paragraph(document: Document, parts: tuple[Inline, ...]) -> None:
    """Go on with the last paragraph, if the document ends in one."""
    document._draft.continue_paragraph(parts)


def next_number(document: Document, exhibit: Table | Figure) -> str:
    """What the table or the figure is called if it is added next, as in "Table 2"."""
    if isinstance(exhibit, Figure):
        return f"Figure {document._count(Figure) + 1}"
    tables = (x for x in document._blocks if isinstance(x, Table | RoundedTable))
    return f"Table {sum(bool(_blocks.grid_in(x).title) for x in tables) + 1}"


def add_simulation(document: Document, simulation: Simulation, label: str | None = None) -> None:
    figure, table, verdict = simulation
    numbers = [next_number(document, x) for x in (figure, table) if x is not None]
    cited = f" See {' and '.join(numbers)}."
    document.paragraph(verdict, cited).figure(figure, label=label)
    if table:
        document.table(table)


def files_of(document: Document, path: files.PathLike) -> dict[Path, str | bytes]:
    """Each file that saving the document under this name writes, with its content."""
    return output.saved_files(document._contents, path)


def _expect(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise RuleError(f"expected a {kind.__name__}, not {shown(value)}")
    return value
