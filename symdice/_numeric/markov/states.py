"""Which state a process ends in, or is in after some steps, solved on the fewest states."""

from collections.abc import Hashable, Sequence
from typing import Any

from symdice._algebra.markov import absorption, conditioning, lumping
from symdice._algebra.markov.chains import Chain
from symdice._algebra.markov.lumping import Lumping
from symdice._algebra.measure import Measure, in_lowest_terms
from symdice._rules.core import constructs as core
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax.moves import LastState, RunReadout, StateAfter

_FEW_STEPS = 60
"""To follow a chain for up to this many steps is not worth looking for states to merge."""


def is_worth_merging(chain: Chain, asked: RunReadout) -> bool:
    """Whether to solve the chain as it is may cost far more than the passes that merging takes."""
    if not isinstance(chain.start.total, int) or asked.symbols:
        return True
    if isinstance(asked, StateAfter):
        return asked.count > _FEW_STEPS
    return lumping.has_large_cycle(chain) and not absorption.has_quick_cycles(chain)


def stand_ins(run: core.Run) -> Sequence[Outcome]:
    """What the run shows for each state of its table."""
    states = run.process.table.states
    return states if run.alike is None else [states[place] for place in run.alike]


def merged(chain: Chain, names: Sequence[Hashable], asked: RunReadout) -> Lumping:
    """The chain with the states merged that the name of the state asked for does not tell apart."""
    if isinstance(asked, LastState):
        names = [None if step else name for name, step in zip(names, chain.steps, strict=True)]
    return lumping.lumped(chain, names)


def beats_the_whole(small: Chain, chain: Chain) -> bool:
    """Whether the chain merged for one function is far smaller than what serves every function."""
    size = 2 * len(small.steps)
    if size > len(chain.steps):
        return False
    return not lumping.has_large_cycle(small) or size <= len(
        lumping.exactly_lumped(chain).chain.steps
    )


def measure_of(chain: Chain, names: Sequence[Outcome], asked: RunReadout) -> Measure[Any]:
    """The measure of the name of the state that is asked for, in the order of the states."""
    even = (lumping.exactly_lumped if is_worth_merging(chain, asked) else lumping.unmerged)(chain)
    if isinstance(asked, StateAfter):
        places = even.shared_out(even.chain.after(asked.count))
        if chain.is_killed:
            places = conditioning.reweighted(places, conditioning.chances_of_ending(chain))
    else:
        places = even.shared_out(absorption.final_states(even.chain))
        places = places.conditioned() if chain.is_killed else places
    in_order = Measure(dict(sorted(places.weights.items())), places.total)
    named = in_order.map(names.__getitem__)
    return named if isinstance(named.total, int) else in_lowest_terms(named)


def possible(chain: Chain, run: core.Run) -> list[Outcome]:
    """The outcomes of `measure_of`, found from the graph of the chain alone."""
    if isinstance(run.asked, StateAfter):
        places = chain.possible_after(run.asked.count)
    else:
        places = {state for state in chain.reachable if not chain.steps[state]}
    return list(dict.fromkeys(map(stand_ins(run).__getitem__, sorted(places))))
