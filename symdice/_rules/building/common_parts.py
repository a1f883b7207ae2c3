"""The parts that most rules have: small numbers, plain dice, and a handful of those.

Each is built once, so what has been worked out about it serves every later rule. They are few and
small, which bounds the memory that they hold. Under changed limits they are built afresh, so that
those limits apply to them.

>>> pool(constant(3), plain_die(6)) is pool(constant(3), plain_die(6))
True
"""

from functools import lru_cache

from symdice._limits.sizes import has_default_limits
from symdice._rules.syntax.nodes import Const, Die, Repeat, Rule, Sides
from symdice._rules.values import Whole

_LARGEST, _HANDFUL = 100, 20


def constant(value: Whole) -> Const:
    return _constant(value) if _is_small(value) else Const(value)


def plain_die(sides: Whole) -> Die:
    return _plain_die(sides) if _is_small(sides) else Die(Sides(sides))


def pool(count: Rule, member: Rule) -> Repeat:
    if type(count) is Const and type(member) is Die and type(member.faces) is Sides:
        size, sides = count.value, member.faces.count
        if _is_small(size, _HANDFUL) and _is_small(sides) and not any(member.fields[1:]):
            return _plain_pool(size, sides)
    return Repeat(count, member)


def _is_small(number: object, most: int = _LARGEST) -> bool:
    return type(number) is int and -most <= number <= most and has_default_limits()


_constant = lru_cache(maxsize=256)(Const)


@lru_cache(maxsize=32)
def _plain_die(sides: int) -> Die:
    return Die(Sides(sides))


@lru_cache(maxsize=256)
def _plain_pool(size: int, sides: int) -> Repeat:
    return Repeat(_constant(size), _plain_die(sides))
