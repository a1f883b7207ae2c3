"""What the page asks, and what it is told. Both cross to JavaScript as JSON."""

from typing import Literal, NotRequired, TypedDict

Ask = Literal["pmf", "at_least", "at_most"]


class Source(TypedDict):
    """What was typed, and how to read it. Python runs once, and its rolls then go on `pickled`."""

    kind: Literal["rolls", "anydice", "python", "pickled"]
    text: str
    dialect: str
    endless: bool
    symbols: str


class Claim(TypedDict):
    left: str
    relation: str
    right: str
    given: str


class Question(TypedDict):
    """`roll` is the place of the one whose formulas or write-up are wanted."""

    want: Literal["odds", "csv", "formulas", "latex", "markdown", "verdict"]
    source: Source
    values: dict[str, str]
    ask: Ask
    low: str
    high: str
    roll: NotRequired[int]
    claim: NotRequired[Claim]


class Mistake(TypedDict):
    """A refusal. Its line counts from 1, and its column from 0."""

    message: str
    line: NotRequired[int]
    column: NotRequired[int]


class Reading(TypedDict):
    name: str
    words: str


class Slider(TypedDict):
    name: str
    value: str
    stops: list[str]
    place: int
    """That of the stop which is nearest to the value."""


class Number(TypedDict):
    """`rounded` is for reading, and `size` only for drawing."""

    exact: str
    rounded: str
    size: float


class Row(TypedDict):
    label: str
    cells: list[Number]


class Fact(TypedDict):
    name: str
    value: Number


class Odds(TypedDict):
    """A table. Its rows are whole numbers, names, or the values of a symbol."""

    title: str
    form: Literal["numbers", "names", "curve", "grid"]
    heading: str
    columns: list[str]
    rows: list[Row]
    facts: list[Fact]


class Formula(TypedDict):
    name: str
    status: str
    latex: str
    remark: str


class Span(TypedDict):
    form: Literal["text", "inline", "display", "break"]
    content: str


class Verdict(TypedDict):
    verdict: str
    told: list[Span]
    latex: str


class Answer(TypedDict, total=False):
    """It holds whatever was found before any `mistake`."""

    mistake: Mistake
    notes: list[str]
    printed: str
    pickled: str
    readings: list[Reading]
    sliders: list[Slider]
    odds: Odds
    matchup: Odds
    formulas: list[Formula]
    verdict: Verdict
    file: str
