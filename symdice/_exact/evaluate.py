"""From a concrete rule to its law."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import reduce
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod
from typing import Any

from symdice._exact import operations, ranks
from symdice._exact.crowd import keep_from_crowd
from symdice._exact.dice import die_law
from symdice._exact.joint import tallied_law
from symdice._exact.law import Law
from symdice._limits import afford
from symdice._rules import nodes
from symdice._rules.nodes import Die, Group, Repeat, Rule
from symdice._rules.verbs import members
from symdice.errors import RuleError, UnsupportedError


def law(rule: Rule) -> Law:
    """The law of a rule with no symbols. It is kept on the rule, and so lives no longer."""
    found: Law | None = rule.memo.get("law")
    if found is None:
        found = rule.memo["law"] = _evaluate(rule)
    return found


def _evaluate(rule: Rule) -> Law:
    match rule:
        case nodes.Const(value):
            return Law(value)
        case Die():
            return die_law(rule)
        case Repeat(nodes.Const(count), member):
            return operations.power(law(member), count) if count else Law(0)
        case Repeat(count, member):
            return operations.repeat(law(count), law(member))
        case Group(terms) | nodes.Add(terms):
            return operations.add([law(term) for term in terms])
        case nodes.Keep():
            return _kept(rule)
        case nodes.Total(inner):
            return law(inner)
        case nodes.Negate(inner):
            return law(inner).mirror
        case nodes.Absolute(inner):
            return operations.absolute(law(inner))
        case nodes.Arithmetic(op, left, right):
            return operations.arithmetic(op, law(left), law(right))
        case nodes.Compare(op, left, right):
            return operations.compare(op, law(left), law(right))
        case nodes.Extreme(highest, operands):
            return reduce(operations.maximum if highest else operations.minimum, map(law, operands))
        case nodes.Mixture(branches):
            return operations.mix((law(branch), weight) for branch, weight in branches if weight)
        case nodes.Given(inner, wanted):
            if (part := operations.matching(law(inner), wanted)) is None:
                raise RuleError("this condition is impossible: no outcome of the roll meets it")
            return part[0]
        case nodes.Then(source, followers):
            weights = law(source).weights()
            return operations.mix((law(then), weights.get(value, 0)) for value, then in followers)
        case nodes.Again():
            return _again(rule)
        case nodes.Tallied():
            return tallied_law(rule, law)
    raise TypeError(rule)


def has_separate_dice(pool: Repeat | Group) -> bool:
    return any(isinstance(member, Die) and member.separate for member in members(pool))


def _kept(rule: nodes.Keep) -> Law:
    def fixed(groups: Mapping[Rule, int]) -> Law:
        window = ranks.window(rule.cuts, sum(groups.values()))
        return ranks.keep([(law(member), c) for member, c in groups.items()], window, rule.worth)

    pool = rule.pool
    if isinstance(pool, Group):
        return (
            keep_from_crowd(rule, law) if has_separate_dice(pool) else fixed(Counter(pool.members))
        )
    operations.check_count(count := law(pool.count))
    if has_separate_dice(pool) or not count.finite:
        return keep_from_crowd(rule, law)
    afford("keeping from a pool of random size", (count.last - count.shift) * count.last**2 * 2000)
    sizes = sorted(count.weights().items(), reverse=True)
    return operations.mix((fixed({pool.member: size}), weight) for size, weight in sizes)


def hands(
    pool: Repeat | Group, table: Callable[[Rule], Mapping[int, Any]]
) -> dict[tuple[int, ...], Any]:
    """The weight of each sorted tuple of values that a pool's members can show."""
    if has_separate_dice(pool) or (isinstance(pool, Repeat) and not is_number(pool.count)):
        raise UnsupportedError("a condition on the dice needs a fixed number of them")
    groups = (
        Counter(pool.members) if isinstance(pool, Group) else {pool.member: law(pool.count).shift}
    )
    tables = [(table(member), count) for member, count in groups.items()]
    afford("listing every hand", count=sum(groups.values()))
    count = prod(comb(len(faces) + size - 1, size) for faces, size in tables)
    afford("listing every hand", count * (sum(groups.values()) + 10) * 1500, count=count)
    out: dict[tuple[int, ...], Any] = Counter()
    for picks in product(*(_multisets(faces, size) for faces, size in tables)):
        out[tuple(sorted(v for hand, _ in picks for v in hand))] += prod(w for _, w in picks)
    return out


def is_number(rule: Rule) -> bool:
    return isinstance(rule, nodes.Const) and not rule.symbols


def _multisets(table: Mapping[int, Any], size: int) -> Iterator[tuple[tuple[int, ...], Any]]:
    for hand in combinations_with_replacement(table, size):
        orders = factorial(size) // prod(map(factorial, Counter(hand).values()))
        yield hand, orders * prod(table[value] for value in hand)


def finite_weights(rule: Rule) -> dict[int, int]:
    if not law(rule).finite:
        raise UnsupportedError(
            "an arbitrary function of an unbounded roll has no exact answer; "
            "cap the roll first, with depth= or minimum()"
        )
    return law(rule).weights()


def _again(rule: nodes.Again) -> Law:
    if isinstance(rule.when, nodes.Match):
        go, stay = operations.partition(law(rule.rule), rule.when)
    else:
        assert isinstance(rule.rule, Repeat | Group)
        sides = Counter[int](), Counter[int]()
        for hand, weight in hands(rule.rule, finite_weights).items():
            sides[hand in rule.when][sum(hand)] += weight
        total = sides[0].total() + sides[1].total()
        stay, go = ((Law.of_weights(s), Fraction(s.total(), total)) if s else None for s in sides)
    if stay is None:
        raise RuleError("this roll never ends, since every outcome is rolled again")
    return operations.chain(stay[0], *go) if go else stay[0]
