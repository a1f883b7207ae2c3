"""`Joint`: several counts from the same dice."""

import inspect
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any

from sympy import Expr

from symdice._algebra.eventually import Line
from symdice._distribution.building import named_values
from symdice._distribution.core import Distribution, wrap
from symdice._exact import joint
from symdice._formulas.weights import joint_parts
from symdice._limits import afford
from symdice._rules import nodes, values, verbs
from symdice._rules.nodes import Counts, Rule
from symdice.errors import RuleError, UnsupportedError

Function = Callable[..., Any]
_Reader = Callable[[dict[str, Any]], Any]


class Joint:
    """The counts that `pool.tally(...)` names, taken together.

    Conditions and scores are functions of the counts, by name. Where explosions leave a count
    without a bound, a function may add, subtract, compare, and multiply by integers.

    >>> roll = (6 @ d(6)).tally(hits=[5, 6], ones=[1])
    >>> roll.probability(lambda ones: ones > 3, hits=0)
    77/23328
    >>> roll.given(ones=0).marginal("hits").mean()
    12/5
    >>> roll.score(lambda hits, ones: hits - ones).mean()
    1
    """

    def __init__(self, pool: Rule, faces: Mapping[str, Any]) -> None:
        if not faces:
            raise RuleError("tally takes named lists of faces, as in tally(hits=[5, 6], ones=[1])")
        if not isinstance(pool, Rule):
            raise RuleError("build joint counts with pool.tally(hits=[5, 6], ones=[1])")
        verbs.staged(pool, "tally", nodes.Match(0))
        if isinstance(pool, nodes.Keep):
            raise UnsupportedError("a tally of kept dice is not supported; use .count or .score")
        self._pool = pool
        self._kinds = {name: values.faces(on, f"`{name}`") for name, on in faces.items()}
        self._conditions: tuple[_Reader, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._kinds)

    def marginal(self, name: str) -> Distribution:
        """One of the counts on its own."""
        self._check([name])
        if not self._conditions:
            return wrap(self._pool).count(on=self._kinds[name])
        return self._read(lambda counts: counts[name])

    def probability(self, condition: Function | None = None, /, **counts: Any) -> Expr:
        """The chance that the condition holds, and that each count named has a value listed."""
        test = self._condition(condition, counts)
        return self._read(lambda found: int(bool(test(found)))).pmf(1)

    def given(self, condition: Function | None = None, /, **counts: Any) -> "Joint":
        """The counts, on a condition written as for `probability`."""
        narrowed = copy(self)
        narrowed._conditions = (*self._conditions, self._condition(condition, counts))
        if not self._pool.symbols:
            narrowed._read(lambda _: 0)  # refuses the impossible
        return narrowed

    def score(self, function: Function) -> Distribution:
        """The roll whose outcome is this function of the counts."""
        return self._read(_ByName(function, self.names))

    def subs(
        self, values_by_symbol: Mapping[Any, Any] | None = None, /, **values_by_name: Any
    ) -> "Joint":
        """The counts with symbols replaced."""
        other = copy(self)
        other._pool = verbs.substituted(self._pool, named_values(values_by_symbol, values_by_name))
        return other

    def __repr__(self) -> str:
        return f"<Joint: {', '.join(self.names)} in {wrap(self._pool)}>"

    def _check(self, names: Any) -> None:
        for name in names:
            if not isinstance(name, str) or name not in self._kinds:
                raise RuleError(
                    f"there is no count {values.shown(name)}; the counts are "
                    f"{', '.join(self.names)}"
                )

    def _condition(self, function: Function | None, counts: Mapping[str, Any]) -> _Reader:
        if function is None and not counts:
            raise RuleError("give a condition, as in (lambda hits, ones: ones > hits) or (hits=0)")
        self._check(counts)
        wanted = {name: sorted(values.faces(on, f"`{name}`")) for name, on in counts.items()}
        return _Condition(None if function is None else _ByName(function, self.names), wanted)

    def _read(self, read: _Reader) -> Distribution:
        def outcome(counts: tuple[Any, ...]) -> Any:
            found = dict(zip(self.names, counts, strict=True))
            if not all(test(found) for test in self._conditions):
                return None
            result = read(found)
            return result if isinstance(result, Line) else values.integer(result, "a score")

        kinds = tuple(self._kinds.values())
        starts = {start for part in joint_parts(self._pool, kinds) for start in part.starts}
        step = joint.direction(self._pool, kinds)
        points, rays = dict[Counts, Any](), set[tuple[Counts, int, int]]()
        for start in sorted(starts):
            horizon, line = _eventual(outcome, start, step) if any(step) else (1, None)
            afford("reading the counts", horizon * len(starts) * 20_000)
            path = [
                tuple(c + t * s for c, s in zip(start, step, strict=True))
                for t in range(horizon + 1)
            ]
            points |= {counts: outcome(counts) for counts in path[:-1]}
            rays |= {(path[-1], *line)} if line else set()
        listed = frozenset((counts, v) for counts, v in points.items() if v is not None)
        return wrap(nodes.Tallied(self._pool, kinds, listed, frozenset(rays), step))


def _eventual(
    outcome: Callable[[tuple[Any, ...]], Any], start: Counts, step: Counts
) -> tuple[int, tuple[int, int] | None]:
    """From how many steps on the outcome is linear, with its value there and its slope."""
    horizon = [0]
    try:
        result = outcome(
            tuple(Line(c, s, horizon) if s else c for c, s in zip(start, step, strict=True))
        )
    except (TypeError, AttributeError):
        raise UnsupportedError(
            "a count here has no bound, so a function of it may only add, subtract, compare and "
            "multiply by integers; or cap the explosions with depth="
        ) from None
    if isinstance(result, Line):
        return horizon[0], (result.start + horizon[0] * result.slope, result.slope)
    return horizon[0], None if result is None else (result, 0)


class _ByName:
    """Calls a function with the counts that its parameters name, or else with all in order."""

    def __init__(self, function: Function, names: tuple[str, ...]) -> None:
        if not callable(function):
            raise RuleError(f"expected a function of the counts, not {values.shown(function)}")
        self._function = function
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:
            parameters = [inspect.Parameter("counts", inspect.Parameter.VAR_POSITIONAL)]
        kinds = {parameter.kind for parameter in parameters}
        needed = [
            p.name
            for p in parameters
            if p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)
        ]
        self._names = (
            names
            if inspect.Parameter.VAR_KEYWORD in kinds
            else tuple(p.name for p in parameters if p.name in names)
        )
        self._in_order = not self._names and (
            len(needed) == len(names) or inspect.Parameter.VAR_POSITIONAL in kinds
        )
        if not self._in_order and (unknown := [name for name in needed if name not in names]):
            raise RuleError(f"there is no count {unknown[0]!r}; the counts are {', '.join(names)}")

    def __call__(self, counts: dict[str, Any]) -> Any:
        if self._in_order:
            return self._function(*counts.values())
        return self._function(**{name: counts[name] for name in self._names})


class _Condition:
    def __init__(self, function: _Reader | None, wanted: Mapping[str, list[int]]) -> None:
        self._function, self._wanted = function, wanted

    def __call__(self, counts: dict[str, Any]) -> bool:
        listed = all(counts[name] in allowed for name, allowed in self._wanted.items())
        return listed and (self._function is None or bool(self._function(counts)))
