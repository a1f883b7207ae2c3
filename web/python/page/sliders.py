"""A value for each symbol, and the values that its slider stops at."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product

from sympy import Rational, S, Symbol

from page.messages import Slider
from symdice import Distribution
from symdice.symbols import Chance

_STOPS, _MOST_STOPS = 20, 200
_FIRST_COUNTS = (6, 3, 10, 2, 1, 20)
"""The values at which a count may start, in order of preference."""
_MOST_SEARCHED = 3
_NUMBER = re.compile(r"-?[0-9./]{1,12}%?")


def sliders_for(rolls: Sequence[Distribution], typed: Mapping[str, str]) -> list[Slider]:
    """One for each name, in alphabetical order. The values that were `typed` stay."""
    symbols: dict[str, Symbol] = {}
    for symbol in (symbol for roll in rolls for symbol in roll.free_symbols):
        if symbol.name not in symbols or symbol.is_nonnegative:
            symbols[symbol.name] = symbol
    chosen = {name: typed[name].strip() for name in symbols if typed.get(name, "").strip()}
    chosen |= _first_values(rolls, [x for name, x in sorted(symbols.items()) if name not in chosen])
    return [_slider(symbol, chosen[name]) for name, symbol in sorted(symbols.items())]


def _slider(symbol: Symbol, value: str) -> Slider:
    number = Fraction(1)
    with suppress(ValueError, ZeroDivisionError):
        if _NUMBER.fullmatch(value):
            number = Fraction(value.removesuffix("%")) / (100 if value.endswith("%") else 1)
    stops = _stops(symbol, round(number))
    place = min(range(len(stops)), key=lambda i: abs(stops[i] - number))
    return Slider(name=symbol.name, value=value, stops=[*map(str, stops)], place=place)


def _first_values(rolls: Sequence[Distribution], symbols: Sequence[Symbol]) -> dict[str, str]:
    """Usual values, which lie within the rolls' domains if a short search finds some."""
    if not symbols:
        return {}
    choices = [
        [Rational(1, 2)] if isinstance(x, Chance) else [*map(S, _FIRST_COUNTS)] for x in symbols
    ]
    domains = [roll.domain for roll in rolls]
    names = [symbol.name for symbol in symbols]

    def is_allowed(point: Mapping[str, Rational]) -> bool:
        return not any(
            domain.subs({x: point[x.name] for x in domain.free_symbols if x.name in point})
            == S.false
            for domain in domains
        )

    searched = [*choices[:_MOST_SEARCHED], *(rest[:1] for rest in choices[_MOST_SEARCHED:])]
    points = [dict(zip(names, point, strict=True)) for point in product(*searched)]
    return {name: str(x) for name, x in next(filter(is_allowed, points), points[0]).items()}


def _stops(symbol: Symbol, near: int) -> Sequence[Fraction | int]:
    """Twentieths for a chance. Otherwise whole numbers, in blocks that reach out to the value."""
    if isinstance(symbol, Chance):
        return [Fraction(i, _STOPS) for i in range(1, _STOPS)]
    low = 0 if symbol.is_nonnegative else min(-_STOPS // 2, near // _STOPS * _STOPS)
    high = max(_STOPS, -(-near // _STOPS) * _STOPS)
    if high - low <= _MOST_STOPS:
        return range(low, high + 1)
    return range(low, low + _MOST_STOPS + 1) if near < 0 else range(high - _MOST_STOPS, high + 1)
