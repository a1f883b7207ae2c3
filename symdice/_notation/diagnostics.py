"""Errors that show where a text is wrong, or what to write in its place."""

from collections.abc import Callable

from symdice.errors import NotationError, SymdiceError

_CONTEXT = 50
"""How many characters are quoted on each side of a mistake."""


def error_at(text: str, position: int, message: str) -> NotationError:
    """An error that quotes the text, with a caret under this position.

    >>> print(error_at("3d6 ? 2", 4, "cannot read this"))
    cannot read this
      3d6 ? 2
          ^
    """
    start = max(position - _CONTEXT, 0)
    line = "".join(c if c.isprintable() else "?" for c in text[start : position + _CONTEXT])
    error = NotationError(f"{message}\n  {line.rstrip()}\n  {' ' * (position - start)}^")
    error.excerpt = text[start:position], text[position : position + _CONTEXT]
    return error


class FixItError(NotationError):
    """A refusal with fix-its: other spellings of the text, each with what it would mean.

    Whoever raises it need not know that the fix-its are valid. The compiler tries each one before
    it shows the error, and gives the `advice` if none is left.
    """

    def __init__(self, cause: str, fixes: dict[str, str], advice: str) -> None:
        super().__init__(f"{cause}. {advice}")
        self.cause, self.fixes = cause, fixes

    def verified(self, compile_text: Callable[[str], object]) -> NotationError:
        """The error to show, which offers only the fix-its that compile."""
        ways = [f"{text} {meaning}" for text, meaning in self.valid_fixes(compile_text).items()]
        return NotationError(f"{self.cause}. Write {', or '.join(ways)}" if ways else str(self))

    def valid_fixes(self, compile_text: Callable[[str], object], depth: int = 1) -> dict[str, str]:
        """The fix-its that compile. One that is refused gives way to its own, `depth` times."""
        valid = {}
        for text, meaning in self.fixes.items():
            try:
                compile_text(text)
                valid[text] = meaning
            except FixItError as refusal:
                further = refusal.valid_fixes(compile_text, depth - 1) if depth else {}
                for further_text, further_meaning in further.items():
                    meanings = [words for words in (meaning, further_meaning) if words != "instead"]
                    valid[further_text] = " and ".join(meanings) or "instead"
            except SymdiceError:
                continue
        return valid
