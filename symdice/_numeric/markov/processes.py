"""A process as a Markov chain, and the laws of what is read from its runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import ROUND_DOWN, Decimal, localcontext
from itertools import compress, islice
from math import gcd
from typing import Any

from sympy.polys.rings import PolyElement

from symdice._algebra.batches import polled
from symdice._algebra.domains import least_common_multiple
from symdice._algebra.markov import absorption, conditioning
from symdice._algebra.markov.chains import (
    MOST_TARGETS_TO_REPEAT,
    WHAT,
    Chain,
    Transition,
    leading_to,
)
from symdice._algebra.measure import Measure, in_lowest_terms, in_one_ring
from symdice._algebra.polynomials import dense
from symdice._algebra.polynomials.dense import Factors, Poly
from symdice._algebra.polynomials.factoring import irreducible_factors
from symdice._algebra.series import c_finite
from symdice._algebra.series.terms import Terms
from symdice._limits.deadline import optional_part, poll
from symdice._limits.sizes import require_room
from symdice._numeric.law import Law
from symdice._numeric.refusals import no_formula
from symdice._rules.core import constructs as core
from symdice._rules.outcomes import Outcome
from symdice._rules.syntax import endings
from symdice._rules.syntax.moves import Move, Moves, Target
from symdice._rules.values import shown
from symdice.errors import LimitError, RuleError, UnsupportedError

IMPOSSIBLE_ENDING = "this condition is impossible: the process cannot end in a state that meets it"
_LONGEST_TO_FACTOR = 40
_MOST_DIGITS = 50
_SHORT = 1 << 200


class Transitions:
    """Turns the moves of a process into the steps of a chain, given the measures of its throws.

    A move that several states share gives one step.
    """

    def __init__(self, table: Moves, measures: Sequence[Measure[Any]]) -> None:
        self._table, throws = table, in_one_ring([Measure({0: 1}, 1), *measures])
        self._one = throws[0].total
        self._throws = [
            (weights := tuple([throw.weights.get(x, 0) for x in listed]), throw.total, 0 in weights)
            for throw, listed in zip(throws[1:], table.outcomes, strict=True)
        ]
        self._known: dict[int, Transition] = {}

    def chain(self) -> Chain:
        """The whole chain, for a process with no choices."""
        moves: Iterable[Any] = polled(self._table.moves, WHAT, 500)
        return Chain(self.steps(moves), *self.steps([self._table.start]))

    def steps(self, moves: Iterable[Target | None], may_repeat: bool = False) -> list[Any]:
        """The step of each move, and None for None.

        With `may_repeat`, a short step may list a target more than once.
        """
        steps: list[Transition | None] = []
        new, one, known = tuple.__new__, self._one, self._known
        for move in moves:
            if type(move) is not Move:
                steps.append(None if move is None else new(Transition, ((move,), (one,), one)))
                continue
            follow: Any = move.follow
            if (is_long := len(follow) > MOST_TARGETS_TO_REPEAT) and id(move) in known:
                steps.append(known[id(move)])
                continue
            weights, total, has_zero = self._throws[move.throw]
            step = new(Transition, (follow, weights, total))
            try:
                sum(follow)  # which is the quickest test that all are states
            except TypeError:
                step = known[id(move)] = known.get(id(move)) or self._flattened(step)
            else:
                if has_zero or ((is_long or not may_repeat) and len({*follow}) < len(follow)):
                    step = _merged(zip(follow, weights), total)  # noqa: B905
            if is_long:
                poll(WHAT)
                known[id(move)] = step
            steps.append(step)
        return steps

    def _flattened(self, step: Transition) -> Transition:
        """A step whose targets may be moves."""
        targets, weights = compress(step.targets, step.weights), filter(None, step.weights)
        parts = list(zip(self.steps(targets), weights, strict=True))
        unit = least_common_multiple(part.total for part, _ in parts)
        shares = [(part, weight * (unit // part.total)) for part, weight in parts]
        pairs = ((t, share * w) for part, share in polled(shares, WHAT) for t, w in part.pairs())
        return _merged(pairs, unit * step.total)


def _merged(pairs: Iterable[tuple[Any, Any]], total: Any) -> Transition:
    """The step in lowest terms, whose targets may repeat and may have weight 0."""
    weights: dict[int, Any] = {}
    for target, weight in pairs:
        weights[target] = weights[target] + weight if target in weights else weight
    if type(total) is int and total < _SHORT and all(each := tuple(weights.values())):
        if (common := gcd(total, *each)) > 1:
            each, total = tuple([weight // common for weight in each]), total // common
        return tuple.__new__(Transition, (tuple(weights), each, total))
    return Transition.of(in_lowest_terms(Measure({t: w for t, w in weights.items() if w}, total)))


def require_no_choice(table: Moves) -> None:
    for place, choice in table.choices.items():
        raise RuleError(
            f"in the state {shown(table.states[place])} the choice among "
            f"{shown(list(choice.labels))} is left open; pick the best with .maximize(score), or "
            "have `step` make it"
        )


def require_an_end(chain: Chain, table: Moves) -> None:
    """Refuse a chain that is not sure to end from every state.

    That includes states which weights of 0 put out of reach, since a formula in those weights
    would not hold there.
    """
    if not chain.trapped:
        return
    trap = shown(table.states[min(chain.trapped)])
    ends = "may never end"
    with suppress(LimitError), optional_part():
        if (chance := chance_of_ending(chain)) == 1:
            raise RuleError(
                f"with these values no end could be reached from the state {trap}, though it does "
                "not come up; call subs on the process, before reading a roll from it"
            )
        ends += f": it ends with chance {_briefly(chance)}"
    raise RuleError(
        f"this process {ends}, as no end can be reached from the state {trap}. Have `until` hold "
        "there too, or ask for .after(m)"
    )


def conditioned(chain: Chain, process: core.Process) -> Chain:
    """The killed chain for the condition of the process, if it has one.

    Runs that never end fail the condition like any others. But weights of 0 must not close a cycle
    that the table shows a way out of, since a formula in those weights would not hold there.
    """
    if process.passing is None:
        return chain
    viable = leading_to(chain.successors, endings.places_of_ends(process))
    if viable.isdisjoint(chain.start.targets):
        raise RuleError(IMPOSSIBLE_ENDING)
    if len(listed := endings.viable_places(process)) > len(viable):
        steps = [step if state in listed else None for state, step in enumerate(chain.steps)]
        if trapped := Chain(steps, chain.start).trapped:
            raise RuleError(
                "with these values no end could be reached from the state "
                f"{shown(process.table.states[min(trapped)])}; call subs on the process, before "
                "reading a roll from it"
            )
    return conditioning.killed(chain, viable)


def as_shown(chain: Chain, names: Sequence[Outcome]) -> tuple[Chain, Sequence[Outcome]]:
    """The chain to draw, and the names of its states. For a killed one it is the h-transform."""
    if not chain.is_killed:
        return chain, names
    h = conditioning.chances_of_ending(chain)
    return conditioning.h_transform(chain, h), [names[state] for state in h.weights]


def stopped_in_traps(chain: Chain) -> Chain:
    """The chain that also ends wherever no end could be reached."""
    stopped = [None if state in chain.trapped else step for state, step in enumerate(chain.steps)]
    return Chain(stopped, chain.start) if chain.trapped else chain


def chance_of_ending(chain: Chain) -> Any:
    ends = absorption.final_states(stopped_in_traps(chain)).map(chain.trapped.__contains__)
    return in_lowest_terms(ends).chances().get(False, 0)


def _briefly(chance: Any) -> str:
    """The chance in full, or else rounded down, so that one below 1 never reads as 1."""
    if not getattr(chance, "is_Rational", False) or chance.q < 10**_MOST_DIGITS:
        return str(chance)
    with localcontext(prec=10, rounding=ROUND_DOWN):
        return f"about {Decimal(int(chance.p)) / int(chance.q)}"


def survival(chain: Chain, low: int, high: int) -> Terms:
    """The chance of more than m steps, for each m in low..high, where low >= 0."""
    if chain.is_killed:
        return _survival_given_an_end(chain, low, high)
    going = islice(chain.positions(with_ends=False), low, high + 1)
    masses, totals = zip(*((position.mass, position.total) for position in going), strict=True)
    require_room(WHAT, len(totals), totals[-1].bit_length())
    return Terms(dense.termwise_product(masses, _cofactors(totals)), totals[-1])


def _survival_given_an_end(chain: Chain, low: int, high: int) -> Terms:
    """`survival` among the runs that a killed chain keeps: all of them, less those now ended."""
    chance = chance_of_condition(chain)
    kept, total = chance.mass, chance.total
    ended, totals = [], []
    for position in islice(chain.positions(with_ends=True), low, high + 1):
        ended.append(position.where(lambda state: not chain.steps[state]).mass)
        totals.append(position.total)
    require_room(WHAT, len(totals), totals[-1].bit_length() + kept.bit_length())
    unit = kept * totals[-1]
    ended = dense.termwise_product(ended, _cofactors(totals))
    return Terms([unit - total * weight for weight in polled(ended, WHAT, unit.bit_length())], unit)


def chance_of_condition(chain: Chain) -> Measure[bool]:
    """The chance that a killed chain keeps its run, as the weight of True in lowest terms."""
    return in_lowest_terms(absorption.final_states(chain).map(lambda _: True))


def _cofactors(totals: Sequence[int]) -> list[int]:
    """The last total over each one, where each divides the next."""
    cofactors = [1]
    for earlier, later in zip(totals[-2::-1], totals[::-1], strict=False):
        poll(WHAT)
        cofactors.append(cofactors[-1] * (later // earlier))
    return cofactors[::-1]


def steps_law(chain: Chain) -> Law:
    """The law of the number of steps, from its denominator and enough of its chances.

    The chain's strongly connected components lie in levels, and a run meets one component of each
    level at most. Let Q be a component's own transition matrix. Then the denominator divides the
    product over the levels of a common multiple of their components' det(I - z*Q). The numerator's
    degree passes it by no more than the sizes of the largest components add up to.
    """
    tail = c_finite.tail_of_convolution(
        c_finite.tail_of_sum(_factors(chain.characteristic(c)) for c in level if chain.is_cycle(c))
        for level in chain.levels
    )

    def terms(low: int, high: int) -> Terms:
        going, unit = survival(chain, 0, high)
        chances = [a - b for a, b in zip([unit, *going], going, strict=False)]
        return Terms(chances[low:], unit)

    return Law.of_terms(terms, (chain.fewest_steps, longest_transient(chain)), tail, {})


def longest_transient(chain: Chain) -> int:
    """A number of steps after which the chances follow their recurrence."""
    return sum(max(map(len, level)) for level in chain.levels)


def _factors(coefficients: Sequence[int]) -> Factors:
    """In irreducible factors if that is quick, so that those which the law lacks can cancel."""
    f = dense.primitive(coefficients)[1]
    if len(f) == 1:
        return {}
    return irreducible_factors(f) if len(f) <= _LONGEST_TO_FACTOR else {f: 1}


def directions(chain: Chain, rewards: Sequence[int]) -> set[int]:
    """The signs of the rewards on cycles, which say on what sides their sum is unbounded."""
    sides: set[int] = set()
    for component in (c for level in chain.levels for c in level if chain.is_cycle(c)):
        signs = {1 if rewards[state] > 0 else -1 for state in component if rewards[state]}
        if len(signs) > 1:
            raise UnsupportedError(
                "a sum whose steps go both up and down round a cycle can have irrational chances; "
                "its mean and variance are still exact. For its chances, keep the sum in the "
                "state, within bounds"
            )
        sides |= signs
    return sides


def sum_law(chain: Chain, rewards: Sequence[int]) -> Law:
    """The law of the rewards of the states entered.

    A component's determinant has its roots outside the unit circle if its rewards rise, and inside
    if they fall. The product of the roots, which its two end coefficients give, tells which.
    """
    directions(chain, rewards)  # which refuses a cycle whose rewards go both ways
    numerator, lowest, divisors = absorption.generating_function(chain, rewards)
    start, row = _coefficients(numerator)
    upper, lower = Counter[Poly](), Counter[Poly]()
    for divisor, e in divisors.items():
        offset, f = _coefficients(divisor)
        rises = abs(f[0]) > abs(f[-1])
        start -= e * (offset if rises else offset + len(f) - 1)
        for g, times in _factors(f if rises else f[::-1]).items():
            (upper if rises else lower)[g] += e * times
    return Law.of(start - lowest, row, upper, lower)


def _coefficients(f: PolyElement) -> tuple[int, list[int]]:
    """The lowest power of a polynomial in z alone, and its coefficients from there on."""
    low, high = f.tail_degree(), f.degree()
    require_room("a roll with outcomes this far apart", high - low + 1)
    return low, [int(f.get((power,), 0)) for power in range(low, high + 1)]


def by_power(f: PolyElement) -> Iterator[tuple[int, PolyElement]]:
    """Each power of z with its coefficient, which is a polynomial in the other variables."""
    ring, terms = f.ring.clone(symbols=f.ring.symbols[:-1]), defaultdict[int, dict[Any, Any]](dict)
    for (*others, power), c in f.items():
        terms[power][tuple(others)] = c
    return ((power, ring(terms[power])) for power in sorted(terms))


def finite_sum(node: core.Run | core.Passage, chain: Chain, rewards: Sequence[int]) -> Measure[int]:
    """The measure of the sum of the rewards, for weights that may be polynomials.

    No cycle has a reward, so each divisor of the generating function is a power of z times a
    factor free of z. The weights are then the numerator's coefficients.
    """
    if directions(chain, rewards):
        raise no_formula(node, "an unbounded roll used this way")
    function = absorption.generating_function(chain, rewards)
    z = function.numerator.ring.gens[-1]
    lowest = function.lowest + sum(e * f.tail_degree(z) for f, e in function.divisors.items())
    weights = {power - lowest: c for power, c in by_power(function.numerator)}
    return in_lowest_terms(Measure(weights, sum(weights.values())))
