"""Write-ups: compose one with `Document`, or have `explain` write one for a roll."""

from symdice.documents._builder import Document
from symdice.documents._explain import explain

__all__ = ["Document", "explain"]
