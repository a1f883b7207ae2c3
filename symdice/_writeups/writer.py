"""What the write-ups share."""

from collections.abc import Sequence
from typing import Any

from sympy import Basic, Symbol

from symdice import Distribution, Document, Proof, d, latex
from symdice._render.text import prose
from symdice.documents._simulation import simulate
from symdice.symbols import p

SEED = 2022
COIN = d({0: 1 - p, 1: p})
"""A die that hits with chance p."""


def index(name: str) -> Symbol:
    return Symbol(name, integer=True)


class Writeup(Document):
    def say(self, template: str, **values: Any) -> None:
        """Prose with mathematics between dollars, and each <<name>> filled in."""
        self.paragraph(*prose(template, **_typeset(values)))

    def point(self, template: str, **values: Any) -> None:
        self.item(*prose(template, **_typeset(values)))

    def steps(self, proof: Proof) -> None:
        self.proof(proof, legend=False)

    def rests_on(self, proof: Proof) -> None:
        """Require a proof whose steps the text does not show."""
        Document(self.title).proof(proof)

    def simulation(
        self, drawn: Sequence[tuple[str, Distribution]], size: int, log: bool = False
    ) -> None:
        found = simulate(drawn, size, SEED, "hits", log)
        self.say(
            """As a separate check, a simulator that shares no code with the algebra throws the dice
            one by one, from the seed <<seed>>. The largest gap between a simulated mean and the
            exact one is about <<worst>> standard errors.""",
            seed=SEED,
            worst=found.worst,
        )
        self.figure(found.figure).table(found.table)


def _typeset(values: dict[str, Any]) -> dict[str, Any]:
    return {name: latex(v) if isinstance(v, Basic) else v for name, v in values.items()}
