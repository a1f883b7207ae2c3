"""The parts that most rules have: small numbers, finite dice, and sums and keeps of a handful.

Each is built once, so what has been worked out about it serves every later rule. They are few and
small, which bounds the memory that they hold. Under changed limits they are built afresh, so that
those limits apply to them.

>>> shared(Repeat(constant(3), plain_die(6))) is shared(Repeat(Const(3), Die(Sides(6))))
True
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from symdice._limits.sizes import has_default_limits
from symdice._rules.syntax.nodes import Add, Const, Die, Keep, Match, Negate, Repeat, Rule, Sides
from symdice._rules.values import Whole

_LARGEST, _HANDFUL, _FEW_TERMS = 100, 20, 4


def constant(value: Whole) -> Const:
    return _constant(value) if _is_small(value) else Const(value)


def plain_die(sides: Whole) -> Die:
    return _plain_die(sides) if _is_small(sides) else Die(Sides(sides))


def shared(rule: Rule) -> Rule:
    """An equal rule that was met earlier, if this is a common one."""
    return _first_met(rule) if _is_common(rule) else rule


def is_small_sum(rule: Rule) -> bool:
    """Whether this adds and subtracts at most a few common parts and small numbers."""
    terms = rule.children if type(rule) is Add else (rule,)
    parts: Iterator[Any] = (x.children[0] if type(x) is Negate else x for x in terms)
    return len(terms) <= _FEW_TERMS and all(
        _is_small(part.value) if type(part) is Const else _is_common(part) for part in parts
    )


def _is_common(rule: Rule) -> bool:
    if type(rule) is Keep:
        return not (rule.worth or rule.symbols) and len(rule.cuts) < 3 and _is_common(rule.pool)
    if type(rule) is Repeat:
        is_handful = type(rule.count) is Const and _is_small(rule.count.value, _HANDFUL)
        return is_handful and type(rule.member) is Die and _is_common(rule.member)
    if type(rule) is not Die or rule.symbols or rule.clamp or rule.explosion:
        return False
    if rule.reroll and (rule.reroll.times not in (1, None) or len(rule.reroll.on) > _HANDFUL):
        return False
    is_counted_at_most = not rule.worth or (type(rule.worth) is Match and not rule.worth.on)
    return is_counted_at_most and type(rule.faces) is Sides and _is_small(rule.faces.count)


def _is_small(number: object, most: int = _LARGEST) -> bool:
    return type(number) is int and -most <= number <= most and has_default_limits()


_constant = lru_cache(maxsize=256)(Const)


@lru_cache(maxsize=32)
def _plain_die(sides: int) -> Die:
    return Die(Sides(sides))


@lru_cache(maxsize=512)
def _first_met(rule: Rule) -> Rule:
    return rule
