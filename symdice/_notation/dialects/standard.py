"""symdice's own dialect, which reads what the tools agree on and refuses what they do not."""

from symdice._notation import lint
from symdice._notation.conventions import STANDARD_MODIFIERS, WORDS
from symdice._notation.dialects.base import Context, Dialect
from symdice._notation.terms import Term


class Standard(Dialect):
    name = title = "symdice"
    modifiers = STANDARD_MODIFIERS
    keywords = (*WORDS, "highest", "lowest")
    signs_are_inclusive = None

    def checked(self, term: Term) -> Term:
        """Notes and fix-its spell the dice as symdice prints them, and so 3W6 as 3d6."""
        return Term(str(term.roll), term.roll, term.modifiers, term.dialect)

    def check_in_context(self, term: Term, context: Context) -> None:
        lint.check_term(term, context.before, context.after)


STANDARD = Standard()
