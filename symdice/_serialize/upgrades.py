"""Loading pickles of formats 1 and 2 as present objects.

Some of this takes the engine, so this module stands above `_api`. Only an old pickle imports it.

Format 1 listed only the hands that are rolled again and the counts that are not ruled out. Tables
now list all that can come up, so the rest is filled in. Its proofs may use rules of inference that
the kernel no longer has. Both formats could hold a bound that is not whole, and two symbols of one
name, which took their values together.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from sympy import Symbol

from symdice._api.callbacks.branches import again_on_hands
from symdice._api.callbacks.tallies.rays import line_starts, trimmed_ray
from symdice._limits.deadline import request
from symdice._rules.building import comparisons
from symdice._rules.dag import Node, linked, rebuilt, with_expressions
from symdice._rules.syntax import nodes, recorded
from symdice._rules.syntax.nodes import Rule
from symdice._rules.syntax.recorded import Counts, point_on_ray
from symdice._serialize.retired import Layout
from symdice._serialize.tags import builder, loads
from symdice.errors import RuleError, UnsupportedError
from symdice.symbols import Chance

N = TypeVar("N", bound=Node)


def stand_in(layout: Layout) -> type:
    """A class that `pickle` can treat as the old one, and that gives a present object.

    Where the old fields are arguments, `__new__` returns that object. Where they are attributes,
    `pickle` makes an empty object first and holds on to it, so that one turns into the present one.
    """
    tag, *attributes = [layout] if isinstance(layout, str) else layout
    build = builder(tag)

    class StandIn:
        loads_as = tag

        def __new__(cls, *fields: Any, **keywords: Any) -> Any:
            return object.__new__(cls) if attributes else build(*fields, **keywords)

        def __setstate__(self, state: dict[str, Any]) -> None:
            present = build(*(state[name] for name in attributes if name in state))
            vars(self).update(vars(present))
            self.__class__ = type(present)

    return StandIn


loads("format 2 rule")(linked)


@loads("format 1 roll")
@request
def _format_1_roll(rule: Rule) -> Any:
    return builder("roll")(_with_whole_tables(rule))


@loads("format 2 roll")
def _format_2_roll(rule: Rule) -> Any:
    return builder("roll")(_with_one_meaning(rule))


@loads("old process")
def _process(process: nodes.Process, policy: Any) -> Any:
    return builder("process handle")(_with_one_meaning(process), policy)


@loads("old modifier")
def _modifier(name: str, **_: Any) -> Symbol:
    """The m of a typed `d6+m` had a class of its own."""
    return Symbol(name, integer=True)


@loads("old function")
@dataclass
class _Function:
    """The wrapper round a user's function of counts."""

    function: Callable[..., Any]


@loads("old condition")
@dataclass
class _Condition:
    test: _Function | None
    wanted: dict[str, list[int]]


@loads("old joint")
@request
def _joint(pool: Rule, kinds: Any, conditions: Any, assumed: Any = ()) -> Any:
    conditions = [
        (x.test and x.test.function, x.wanted) if isinstance(x, _Condition) else x
        for x in conditions
    ]
    return builder("joint")(_with_whole_tables(pool), kinds, conditions, assumed)


@loads("old document")
def _document(*fields: Any) -> Any:
    """Format 1 had only the first four fields: no front matter, numbered results or labels."""
    added: tuple[Any, ...] = (None, builder("page")(), {})
    return builder("document")(*fields, *added[len(fields) - 4 :])


@loads("old page")
def _page(roman: bool, count: int, results: dict[Any, Any], *rest: Any) -> Any:
    """A numbered result was known by the class of its rule of inference, and now is by the tag."""
    results = {(*key[:-1], key[-1].loads_as): shown for key, shown in results.items()}
    return builder("page")(roman, count, results, *rest)


@loads("old inference")
def _inference() -> Any:
    """A rule of inference that the kernel no longer has. The step is kept, as one of algebra."""
    return builder("algebra")()


@loads("old proof")
@request
def _proof(*fields: Any) -> Any:
    """A proof whose steps the kernel no longer accepts is found anew, or else is undecided."""
    from symdice._api.proofs import sealed
    from symdice._proof import verdicts

    proof = builder("proof")(*fields)
    if rolls := verdicts.rolls_of(proof):
        proof = verdicts.about_rolls(
            proof, (_with_whole_tables(rolls[0]), _with_whole_tables(rolls[1]))
        )
    if proof.verdict != "proved" or proof.check():
        return proof
    anew = sealed(replace(proof, steps=verdicts.attempt(verdicts.claim_of(proof)).steps))
    reason = "its steps are from an earlier kernel, and cannot be checked; ask for the proof again"
    with suppress(RuleError, UnsupportedError):
        anew = anew or _as_pool_theorem(proof)
    return anew or replace(proof, verdict="undecided", reason=reason)


def _as_pool_theorem(proof: Any) -> Any:
    """The proof with the steps of today's theorem of that statement, if it is about a pool.

    Such a proof kept only its die's generating function, so a die with that function is built:
    stop/(1 - go) is a geometric number of rounds that go on, and then one that stops.
    """
    from symdice._api.constructors import d
    from symdice._api.proofs import sealed
    from symdice._proof import verdicts
    from symdice._proof.rolls.validity import Z

    if not (stored_die := verdicts.die_of(proof)):
        return None
    pgf = stored_die[0]
    stop, below = (part.as_poly(Z) for part in pgf.cancel().as_numer_denom())
    stop, go = stop.to_field().quo_ground(below.TC()), 1 - below.to_field().quo_ground(below.TC())
    die = d({face: weight for (face,), weight in stop.terms()})
    if not go.is_zero:
        rounds = d({0: 1 - go(1), 1: go(1)}).explode(on=1)
        die += rounds @ d({face: weight for (face,), weight in go.terms()})
    sizes = (x for x in proof.lhs.free_symbols - pgf.free_symbols if x.name != "k")
    for pool in (size @ die for size in sizes):
        for theorem in map(pool.theorem, pool.theorems()):
            if str((theorem.lhs, theorem.rhs)) == str((proof.lhs, proof.rhs)):  # Sum is ours now
                return sealed(replace(proof, steps=theorem.steps))
    return None


def _with_one_meaning(node: N) -> N:
    """The rule with whole bounds, and with the narrowest of the symbols of each name."""
    rising = sorted(node.symbols, key=lambda s: (isinstance(s, Chance), len(s.assumptions0)))
    narrowest = {symbol.name: symbol for symbol in rising}
    table = {symbol: narrowest[symbol.name] for symbol in node.symbols}

    def build(part: Node, fields: tuple[Any, ...]) -> Node:
        fields = with_expressions(fields, lambda x: x.xreplace(table))
        return comparisons.with_whole_bounds(type(part)(*fields))

    return rebuilt(node, build, lambda part: not part.symbols) if table else node


@loads("format 1 tally")
class _Tallied(Node):
    """A tally that left out the counts ruled out.

    A ray (start, value, slope) gives value + t*slope to the counts start + t*direction, t >= 0.
    """

    pool: Rule
    kinds: tuple[frozenset[int], ...]
    points: frozenset[tuple[Counts, int]]
    rays: frozenset[tuple[Counts, int, int]]
    direction: Counts


def _with_whole_tables(rule: Rule) -> Rule:
    def build(part: Node, fields: tuple[Any, ...]) -> Node:
        if isinstance(part, _Tallied):
            return _tally(_Tallied(*fields))
        if isinstance(part, nodes.RollAgain) and isinstance(fields[1], frozenset):
            return again_on_hands(fields[0], fields[1].__contains__)
        return type(part)(*fields)

    return _with_one_meaning(rebuilt(rule, build))


def _tally(old: _Tallied) -> nodes.Tally:
    points, lines = dict(old.points), {start: (value, slope) for start, value, slope in old.rays}
    starts, direction = line_starts(old.pool, old.kinds)
    reach = max(map(max, [*points, *lines]), default=0) + 2 if any(direction) else 1

    def followed(start: Counts) -> tuple[list[int | None], int]:
        listed: list[int | None] = []
        for counts in (point_on_ray(start, direction, t) for t in range(reach)):
            if counts in lines:
                return [*listed, lines[counts][0]], lines[counts][1]
            listed.append(points.get(counts))
        return listed, 0

    rays = frozenset(trimmed_ray(start, *followed(start)) for start in starts)
    return nodes.Tally(old.pool, old.kinds, recorded.CountTable(rays, direction))
