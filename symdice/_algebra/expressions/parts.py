"""What an expression holds, worked out once for each part of it.

SymPy's `free_symbols`, `has` and `atoms` walk the whole tree at each call, and a shared part once
for each place where it stands.

>>> symbols_in(Sum(k * p, (k, 0, n))) == {n, p}, set(parts_in(1 + Sum(k, (k, 0, n)), Sum))
(True, {Sum(k, (k, 0, n))})
"""

from functools import lru_cache

from sympy import Basic, Sum, Symbol


@lru_cache(maxsize=32768)
def symbols_in(expr: Basic) -> frozenset[Symbol]:
    """The free symbols."""
    if isinstance(expr, Sum):
        free = symbols_in(expr.function)
        for index, *ends in expr.limits:
            free = (free - {index}).union(*map(symbols_in, ends))
        return free
    if expr.args and type(expr).free_symbols is Basic.free_symbols:
        return frozenset().union(*map(symbols_in, expr.args))
    return frozenset(expr.free_symbols)


@lru_cache(maxsize=65536)
def parts_in(expr: Basic, *kinds: type) -> frozenset[Basic]:
    """The parts that are of one of these classes, which may include the whole."""
    inner = (parts_in(arg, *kinds) for arg in expr.args)
    return frozenset([expr] * isinstance(expr, kinds)).union(*inner)
