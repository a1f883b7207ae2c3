"""Every refusal is a `SymdiceError` whose message names the cause and the way out."""

__all__ = [
    "LimitError",
    "NotationError",
    "OutputError",
    "ProofError",
    "RuleError",
    "SymdiceError",
    "SymdiceWarning",
    "UnsupportedError",
]


class SymdiceError(Exception):
    """The base of every error that symdice raises on purpose."""

    excerpt: tuple[str, str] | None = None
    """If the message points into a text: what it quotes before that place, and from there on."""
    line: int | None = None
    """That place's line in an AnyDice program, counted from 1."""


class SymdiceWarning(UserWarning):
    """A call was answered as written, but something else was probably meant."""


class RuleError(SymdiceError):
    """A rule, or an argument of a question, is invalid."""


class NotationError(SymdiceError):
    """A typed roll or formula is malformed or ambiguous."""


class UnsupportedError(SymdiceError):
    """The question is valid, but symdice has no exact answer to it."""


class LimitError(SymdiceError):
    """The request is past one of the limits that `symdice.limits` sets."""


class ProofError(SymdiceError):
    """A document needs a proof that did not go through, or a check contradicts the engine."""


class OutputError(SymdiceError):
    """A file could not be written, or a program that writes it is missing or failed."""
