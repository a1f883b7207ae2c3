"""`Process` and `choose`."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from sympy import Symbol

from symdice._api.callbacks import drafts, endings, exploring, policies
from symdice._api.callbacks.branches import are_plain
from symdice._api.callbacks.drafts import DraftHandle
from symdice._api.callbacks.exploring import Options
from symdice._api.callbacks.policies import Layout, Told
from symdice._api.construction.handles import ProcessHandle, rule_or_outcome
from symdice._api.construction.validation import substituted, validated
from symdice._api.distribution import Distribution, roll_of
from symdice._api.figures import diagrams
from symdice._api.policy import Policy, is_opponents
from symdice._limits.deadline import request
from symdice._numeric.evaluate import markov_chain
from symdice._numeric.markov.processes import as_shown, require_no_choice
from symdice._numeric.refusals import NoFormula
from symdice._render.plots.figure import Figure
from symdice._rules import assumptions, values
from symdice._rules.core.lower import lower_process
from symdice._rules.describe import words
from symdice._rules.outcomes import outcome
from symdice._rules.syntax import moves, nodes
from symdice._rules.syntax.skip_free import SkipFree
from symdice._serialize.tags import Reduced, loads, reduced
from symdice.errors import RuleError


def choose(options: Mapping[Any, Any], *, opponent: bool = False) -> Options:
    """What a `step` returns where the player picks: `options` maps labels to states or rolls.

    A label is a name, an integer or a tuple. `Process.maximize` makes the choices. With
    `opponent=True` the opponent picks, to make least what the player makes most.

    >>> choose({"hold": 20, "roll": 20 + d(6)})
    <a choice among ['hold', 'roll']>
    """
    if type(options) is dict and options and drafts.is_drafting():
        for label, roll in options.items():
            if type(label) is not str or not _needs_no_reading(roll):
                break
        else:  # so there is nothing to read
            return Options(tuple(options.items()), opponent is not False and is_opponents(opponent))
    return _read_options(options, opponent)


def _needs_no_reading(roll: Any) -> bool:
    """Whether a step's table takes this as it is: a drafted roll, or a plain state."""
    return isinstance(roll, DraftHandle) or are_plain((roll,))


@request
def _read_options(options: Any, opponent: Any) -> Options:
    if not isinstance(options, Mapping) or not options:
        raise RuleError(
            'choose takes a dict from one or more labels to states or rolls, as in choose({"hold": '
            f'x, "roll": x + d(6)}}), not {values.shown(options)}'
        )
    is_drafting, pairs = drafts.is_drafting(), []
    for label, roll in options.items():
        if not (is_drafting and _needs_no_reading(roll)):
            roll = rule_or_outcome(roll, "what follows a label in choose")
        pairs.append((label, roll))
    if {*map(type, options)} != {str}:
        pairs = [(x if type(x) is str else outcome(x, "a label"), roll) for x, roll in pairs]
        if len({str(x) if type(x) is int else x for x, _ in pairs}) < len(pairs):
            raise RuleError(f"two of the labels {values.shown(list(options))} read as the same")
    return Options(tuple(pairs), is_opponents(opponent))


class Process(ProcessHandle):
    """Rolling from state to state until it is over. States are outcomes, and finitely many.

    `start` is a state or a finite roll of states. `step(state)` gives the next likewise, or a
    choice from `choose`. `until(state)` says that it is over, and is tested on the start too. Both
    are called here, once for each state that can come up. A tuple is spread over a function with
    two or more required parameters.

    If `start` holds a symbol, or `until` returns a SymPy condition, the process has a symbolic
    size. Then the state is one integer, which steps towards its end by at most 1, and away by 1 or
    to a fixed state. There are formulas for its `end`, and for the mean and variance of `steps`.

    >>> step = lambda run: d(6).then(lambda face: run + 1 if face == 6 else 0)
    >>> Process(0, step, until=lambda run: run == 2).steps().mean()
    42
    >>> Process(0, lambda c: d({c: c, c + 1: n - c}), until=lambda c: c >= n).steps().mean()
    n*harmonic(n)
    """

    __slots__ = ("_told",)
    _process: nodes.Process | SkipFree
    _told: Callable[[], Told]
    """Few ask for the policy, so after `maximize` it is put into words only then."""

    @request
    def __init__(self, start: Any, step: Callable[..., Any], until: Callable[..., Any]) -> None:
        process = exploring.explored(start, step, until)
        has_choices = isinstance(process, nodes.Process) and process.table.choices
        layout = Layout(exploring.parameter_names(step) if has_choices else ())
        _initialize(self, process, lambda: (None, layout))

    @property
    def free_symbols(self) -> frozenset[Symbol]:
        """The symbols that its size and the chances of its steps depend on.

        >>> Process(0, lambda _: d({0: 1 - p, 1: p}), until=lambda hit: hit == 1).free_symbols
        frozenset({p})
        """
        return self._process.symbols

    def _listed(self, what: str) -> nodes.Process:
        """The process with its table of states, which `what` cannot do without."""
        if isinstance(self._process, SkipFree):
            name = min(map(str, self._process.size_symbols))
            raise NoFormula(
                f"{what} needs the list of states, which depends on {name}. Give values first, as "
                f"in .subs({name}=6), or look for a formula with closed_form(lambda {name}: ..., "
                f"{name})"
            )
        return self._process

    def _roll(self, asked: moves.RunReadout) -> Distribution:
        if isinstance(self._process, SkipFree) and not isinstance(asked, moves.StateAfter):
            return roll_of(nodes.SkipFreeRun(self._process, asked))
        require_no_choice((process := self._listed("`after`")).table)
        return roll_of(validated(nodes.ProcessRun(process, asked)))

    @request
    def end(self) -> Distribution:
        """The last state.

        >>> Process(3, lambda x: x + d([-1, 1]), until=lambda x: x in (0, 10)).end().chances()
        {0: 7/10, 10: 3/10}
        """
        return self._roll(moves.LastState())

    @request
    def after(self, steps: Any) -> Distribution:
        """The state after so many `steps`, or the last one if it is over sooner.

        `steps` is a whole number, a symbol or a finite roll. The process need not end.

        >>> Process(0, lambda odd: d({odd: 5, 1 - odd: 1}), lambda _: False).after(n).pmf(0)
        (2/3)**n/2 + 1/2
        """
        if isinstance(steps, Distribution):
            return steps.then(lambda count: self.after(count))
        return self._roll(moves.StateAfter(values.whole(steps, "the number of steps")))

    @request
    def steps(self) -> Distribution:
        """The number of steps until it is over.

        >>> step = lambda run: d({run + 1: p, 0: 1 - p})
        >>> Process(0, step, until=lambda run: run == 2).steps().mean()
        (p + 1)/p**2
        """
        return self._roll(moves.Rewards(None))

    @request
    def sum_of(self, function: Callable[..., int]) -> Distribution:
        """The sum of an integer `function` over the states entered: the last, but not the start.

        >>> Process(0, lambda _: d(6), until=lambda face: face == 1).sum_of(lambda x: x).mean()
        21
        """
        require_no_choice(table := (process := self._listed("`sum_of`")).table)
        return self._roll(policies.rewards(table, endings.where_viable(process, function)))

    @request
    def given(self, when: Callable[..., Any]) -> "Process":
        """The process, given that it ends and that its last state passes the test `when`.

        The test takes the state as `until` does. The rolls to a 6, given that all were even:

        >>> rolls = Process(0, lambda _: d(6), until=lambda face: face in (1, 3, 5, 6))
        >>> rolls.given(lambda last: last == 6).steps().mean()
        3/2
        """
        return _handle(endings.given(self._listed("`given`"), when), self._told)

    @request
    def maximize(self, score: Callable[..., Any], cost: Any = 0) -> "Process":
        """The process under the choices that maximise the mean of score(last state) - cost * steps.

        `score` gives an exact number, and `cost` is at least 0. It may be a function, which gives
        the cost of entering each state. Only policies that surely end count. Among best choices,
        the first listed is taken of those that can reach an end in the fewest steps by best choices
        alone.

        An opponent makes that mean least, and takes the first listed of its best choices. The
        player's policy must surely end, and its fewest steps are counted, whatever the opponent
        does. A game is refused if the opponent can keep it from ending, or if each side does best
        to wait for the other to end it.

        >>> step = lambda face: choose({"keep": -face, "reroll": d(6)})
        >>> best = Process(d(6), step, until=lambda x: x < 0).maximize(lambda x: -x, cost=1)
        >>> best.policy[2], best.policy[3], best.end().mean()
        ('reroll', 'keep', -9/2)
        """
        labels, layout = self._told()
        if labels:
            raise RuleError(
                "these choices are made already; maximize the process that has them open"
            )
        if (game := self._listed("`maximize`")).passing:
            raise RuleError("a process with a condition has no choices; maximize it before `given`")
        process, picks = policies.maximized(game, score, cost)
        return _handle(process, cache(partial(policies.told, game.table, picks, layout.parameters)))

    @property
    def policy(self) -> Policy:
        """After `maximize`, the label for each state with a choice: a `Table`, and a mapping.

        It holds the choices of both sides, and prints as thresholds where those are exactly true.

        >>> step = lambda face: choose({"keep": -face, "reroll": d(4)})
        >>> best = Process(d(4), step, until=lambda x: x < 0).maximize(lambda x: -x, cost=1)
        >>> dict(best.policy)
        {1: 'reroll', 2: 'keep', 3: 'keep', 4: 'keep'}
        """
        if isinstance(self._process, nodes.Process):
            require_no_choice(self._process.table)
        labels, layout = self._told()
        return Policy(dict(labels or ()), layout)

    @request
    def diagram(self, title: str = "") -> Figure:
        """The states of a small process, with an arrow for each step. `title` is its caption.

        >>> Process(0, lambda x: x + d([0, 1]), until=lambda x: x == 2).diagram()
        <Figure of 3 state(s)>
        """
        chain = markov_chain(lower_process(process := self._listed("a diagram")))
        chain, names = as_shown(chain, process.table.states)
        return diagrams.figure(chain, names, dict(self._told()[0] or ()), str(title))

    @request
    def subs(
        self, values_by_symbol: Mapping[Any, Any] | None = None, /, **values_by_name: Any
    ) -> "Process":
        """The process with its symbols replaced. They are matched by name.

        The values come in the mapping `values_by_symbol`, or as the keywords `values_by_name`.

        >>> tries = Process(0, lambda _: d({0: 1 - p, 1: p}), until=lambda hit: hit == 1)
        >>> tries.subs(p="1/4").steps().mean()
        4
        """
        by_name = values.by_name(values_by_symbol, values_by_name)
        process = substituted(self._process, by_name)
        if isinstance(process, nodes.Process):
            process = endings.with_passing(policies.pruned(process, {}), process.passing)
        return _handle(process, self._told)

    def __repr__(self) -> str:
        if isinstance(self._process, SkipFree):
            return f"<Process: {words.skip_free_process(self._process)}>"
        return f"<Process: {words.process(self._process)}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Process) and _parts(self) == _parts(other)

    def __hash__(self) -> int:
        return hash(self._process)

    def __reduce__(self) -> Reduced:
        return reduced("process handle", self._process, *self._told())


def _initialize(
    target: Process, process: nodes.Process | SkipFree, told: Callable[[], Told]
) -> None:
    assumptions.require_one_per_name(process.symbols)
    object.__setattr__(target, "_process", process)
    object.__setattr__(target, "_told", told)


def _handle(process: nodes.Process | SkipFree, told: Callable[[], Told]) -> Process:
    _initialize(handle := object.__new__(Process), process, told)
    return handle


@loads("process handle")
def _loaded(process: nodes.Process | SkipFree, labels: Any, layout: Any = None) -> Process:
    return _handle(process, lambda: (labels, layout or Layout()))


def _parts(process: Process) -> tuple[nodes.Process | SkipFree, Any]:
    return process._process, process._told()[0]
