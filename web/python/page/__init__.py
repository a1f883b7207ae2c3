"""The Python behind the web page. `answer` is its one entry, and uses only symdice's public names.

`messages` has the shapes of a question and its answer, which web/src/messages.ts mirrors. `sources`
reads the rolls, `sliders` gives their symbols values, and `views` makes what the page shows.
"""

from page.answering import answer

__all__ = ["answer"]
