"""From SymPy's expressions to nodes, by an allow-list. No other part of the kernel reads them.

>>> x = Symbol("x", real=True)
>>> translate(sp.Abs(x))
if(ge(x), x, (-1*x))
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

import sympy as sp
from sympy import Basic, Dummy, Function, S, Symbol
from sympy.logic.boolalg import ITE

from symdice._algebra.expressions import binomials
from symdice._algebra.expressions.hooks import PLAIN_CLASS
from symdice._algebra.expressions.piecewise import PIECEWISE
from symdice._algebra.inequalities.regions import Indeterminate
from symdice._algebra.rationals import fraction
from symdice._proof.effort import shared_memo, spend
from symdice._proof.kernel.syntax import (
    ANY_SIGN,
    ONE,
    UNKNOWN,
    Kind,
    Node,
    Unsupported,
    Variable,
    apply,
    bind,
    fresh,
    number,
    order,
)
from symdice._serialize.tags import stored
from symdice.symbols import Chance

SymbolTable = Mapping[Symbol, Node]
_MOST_PARTS = 50_000


class Functional(Function):
    """A number that belongs to a function (first argument) of an indeterminate (second)."""


@stored("coefficient")
class Coefficient(Functional):
    """Coefficient(F, z, k): the coefficient of z**k in the expansion of F at 0."""


@stored("moment")
class Moment(Functional):
    """Moment(F, z, r): the sum of k**r times that coefficient, F expanded on the unit circle."""


@stored("degree")
class Degree(Functional):
    """Degree(f, x): the degree of a polynomial."""


@stored("leading coefficient")
class LeadingCoefficient(Functional):
    """LeadingCoefficient(f, x): the coefficient of its highest power."""


@stored("absolute sum")
class AbsoluteSum(Functional):
    """AbsoluteSum(f, x): the sum of the absolute values of its coefficients."""


@stored("converges")
class Converges(Function):
    """Converges(series): 1 if the series converges absolutely; otherwise it has no value."""


@lru_cache(maxsize=1024, typed=True)
def variable(symbol: Symbol) -> Node:
    """The variable for a symbol. It keeps the symbol's kind and sign, and so may range wider."""
    facts = symbol.assumptions0
    identity = (
        type(symbol).__name__,
        tuple(sorted(facts.items())),
        getattr(symbol, "dummy_index", -1),
    )
    if type(symbol) is Indeterminate:
        if facts != {"commutative": True}:
            raise Unsupported(f"assumptions on the formal variable {symbol}")
        return Node("variable", value=Variable(symbol.name, identity, "formal", source=symbol))
    if type(symbol) not in (Symbol, Dummy, Chance) or facts.get("complex") is False:
        raise Unsupported(f"the symbol {symbol}, which is no finite number")
    kind: Kind = "integer" if facts.get("integer") else "real" if facts.get("real") else "complex"
    signs = ANY_SIGN - {0} if facts.get("zero") is False else ANY_SIGN
    signs -= {sign for sign, fact in ((-1, "nonnegative"), (1, "nonpositive")) if facts.get(fact)}
    below_one = type(symbol) is Chance and kind == "real"  # so that no range is empty
    declared = Variable(symbol.name, identity, kind, signs, below_one, symbol)
    return Node("variable", value=declared)


def translate(expr: Any, names: SymbolTable | None = None) -> Node:
    """The node that means what the expression does, read as it stands and never rebuilt.

    A symbol in `names` is read as the node given there. Every function has to be of a class on the
    list, and to have a number of arguments that its entry takes. Else `Unsupported` is raised.
    """
    node = _translator(names or {}).node(expr)
    spend(node.size // 4)
    return node


def condition(expr: Any, names: SymbolTable | None = None) -> Node:
    """The node for a relation, or for a Boolean combination of relations."""
    return _translator(names or {}).condition(expr)


def _translator(names: SymbolTable) -> "_Translator":
    """In one request, no object is translated twice under the same table."""
    return _Translator(names, shared_memo(_Translator).setdefault(frozenset(names.items()), {}))


class _Translator:
    """Translates under one symbol table.

    `done` holds what has been translated under it, by `id`. Each object is kept there beside its
    node, so that no other can take its id.
    """

    def __init__(self, names: SymbolTable, done: dict[int, tuple[Any, Node]]) -> None:
        self._names, self._done = names, done

    def node(self, expr: Any) -> Node:
        if id(expr) not in self._done:
            spend(0)  # `translate` counts the whole, whether or not it was done before
            if (node := self._translated(expr)).size > _MOST_PARTS:
                raise Unsupported("an expression this long, once its definitions are written out")
            self._done[id(expr)] = expr, node
        return self._done[id(expr)][1]

    def _binding(self, symbol: Symbol, bound: Node) -> "_Translator":
        return _Translator({**self._names, symbol: bound}, {})

    def _translated(self, expr: Any) -> Node:
        kind = PLAIN_CLASS.get(type(expr), type(expr))
        if isinstance(expr, sp.Rational):
            return number(fraction(expr))
        if isinstance(expr, Symbol):
            return self._names[expr] if expr in self._names else variable(expr)
        if isinstance(expr, sp.Sum):
            return self._sum(expr.args[0], expr.args[1:])
        if kind in _FUNCTIONALS and len(expr.args) == 2 + (kind in (Coefficient, Moment)):
            function, symbol, *rest = expr.args
            if type(symbol) is not Indeterminate or not variable(symbol).is_formal:
                raise Unsupported(f"{symbol} as a formal variable")
            z = fresh("formal")
            body = self._binding(symbol, z).node(function)
            if kind is LeadingCoefficient:
                return bind("coefficient", z, body, bind("degree", z, body))
            return bind(_FUNCTIONALS[kind], z, body, *map(self.node, rest))
        if kind in PIECEWISE:
            cases = [(self.condition(when), self.node(value)) for value, when in expr.args]
            return reduce(lambda rest, case: apply("if", *case, rest), reversed(cases), UNKNOWN)
        if kind is sp.hyper:
            upper, lower = ([*map(self.node, part)] for part in expr.args[:2])
            return _hyper(upper, lower, self.node(expr.args[2]))
        if kind is sp.KroneckerDelta and len(expr.args) == 3:
            return _delta(*map(self.node, (*expr.args[:2], *expr.args[2])))
        if kind not in _FUNCTIONS or _FUNCTIONS[kind][0] not in (len(expr.args), None):
            raise Unsupported(_describe(expr))
        return _FUNCTIONS[kind][1](*map(self.node, expr.args))

    def condition(self, expr: Any) -> Node:
        kind = type(expr)
        if expr is S.true or expr is S.false:
            return Node("and" if expr else "or")
        if kind in (sp.And, sp.Or, sp.Not, ITE):
            parts = [*map(self.condition, expr.args)]
            if kind is ITE:
                otherwise = apply("and", apply("not", parts[0]), parts[2])
                return apply("or", apply("and", *parts[:2]), otherwise)
            return apply(kind.__name__.lower(), *parts)
        if kind not in (sp.Eq, sp.Ne, sp.Ge, sp.Gt, sp.Le, sp.Lt):
            raise Unsupported(f"a condition with {_describe(expr)}")
        left, right = map(self.node, expr.args)
        if (gap := right - left if kind in (sp.Le, sp.Lt) else left - right).is_formal:
            raise Unsupported("a formal variable in a condition")
        if kind in (sp.Eq, sp.Ne):
            return apply("eq", gap) if kind is sp.Eq else apply("not", apply("eq", gap))
        return apply("ge" if kind in (sp.Ge, sp.Le) else "gt", gap)

    def _sum(self, term: Basic, limits: tuple[Basic, ...]) -> Node:
        """The last limits are the outermost, and lie outside the scope of their own index."""
        if not limits:
            return self.node(term)
        if len(limits[-1]) != 3 or not isinstance(limits[-1][0], Symbol):
            raise Unsupported("a sum without an index and two limits")
        (symbol, low, high), j = limits[-1], fresh()
        body = self._binding(symbol, j)._sum(term, limits[:-1])
        if high is S.Infinity:
            return bind("series", j, body, self.node(low))
        return bind("sum", j, body, self.node(low), self.node(high))


def _describe(expr: Any) -> str:
    """The expression in words, for the message that it is outside the language."""
    with suppress(ValueError):  # Python does not print a very long integer
        if not isinstance(expr, Basic) or not expr.args:
            return f"the value {expr}"
        return f"{type(expr).__name__}, in {expr}"
    return type(expr).__name__


def _if_nonnegative(a: Node, then: Node, otherwise: Node = UNKNOWN) -> Node:
    return apply("if", apply("ge", a), then, otherwise)


def _commutative(op: str) -> Callable[..., Node]:
    return lambda *args: apply(op, *sorted(args, key=order))


def _power(base: Node, e: Node) -> Node:
    if base.op == "factorial" and e.op == "number" and e.is_integer and e.value < 0:
        return apply("reciprocal factorial", *base.args) ** number(-e.value)
    return base**e


def _falling_factorial(x: Node, k: Node) -> Node:
    """x(x - 1)...(x - k + 1), and 1/((x + 1)...(x - k)) for k < 0."""
    inverse = (apply("factorial", -k) * apply("binomial", x - k, -k)) ** -1
    return _if_nonnegative(k, apply("factorial", k) * apply("binomial", x, k), inverse)


def _delta(a: Node, b: Node, *ends: Node) -> Node:
    """1 if a = b, and they lie between the ends where those are given; else 0."""
    inside = [apply("ge", a - ends[0]), apply("ge", ends[1] - a)] if ends else []
    return apply("if", apply("and", apply("eq", a - b), *inside), 1, 0)


def _harmonic(n: Node, order: Node = ONE) -> Node:
    j = fresh()
    return _if_nonnegative(n, bind("sum", j, j**-order, 1, n))


def _fibonacci(n: Node) -> Node:
    """The sum along a diagonal of Pascal's triangle: C(n - 1 - j, j) for j from 0 to n - 1."""
    j = fresh()
    return _if_nonnegative(n, bind("sum", j, apply("binomial", n - 1 - j, j), 0, n - 1))


def _hyper(upper: list[Node], lower: list[Node], x: Node) -> Node:
    """A hypergeometric series, where each lower parameter is >= 1 and an upper one ends it.

    The term is prod((a)_i) / prod((b)_i) * x**i / i!, in rising factorials: (a)_i = (-1)**i * i! *
    C(-a, i) and (b)_i = (b + i - 1)!/(b - 1)!. An integer a <= 0 makes each term past i = -a zero.

    See Graham, Knuth and Patashnik, "Concrete Mathematics", section 5.5.
    """
    i, series = fresh(), UNKNOWN
    term = x**i * apply("reciprocal factorial", i)
    for a in upper:
        term *= number(-1) ** i * apply("factorial", i) * apply("binomial", -a, i)
    for b in lower:
        term *= apply("factorial", b - 1) * apply("reciprocal factorial", b + i - 1)
    for a in (a for a in upper if a.is_integer):
        series = _if_nonnegative(-a, bind("sum", i, term, 0, -a), series)
    return apply("if", apply("and", *(apply("ge", b - 1) for b in lower)), series, UNKNOWN)


_FUNCTIONALS = {
    Coefficient: "coefficient",
    LeadingCoefficient: "coefficient",
    Moment: "moment",
    Degree: "degree",
    AbsoluteSum: "absolute sum",
}
_FUNCTIONS: Mapping[type, tuple[int | None, Callable[..., Node]]] = {
    sp.Add: (None, _commutative("add")),
    sp.Mul: (None, _commutative("mul")),
    sp.Pow: (2, _power),
    sp.binomial: (2, lambda a, b: apply("binomial", a, b)),
    binomials.binomial: (2, lambda a, b: apply("binomial", a, b)),
    sp.factorial: (1, lambda a: apply("factorial", a)),
    sp.FallingFactorial: (2, _falling_factorial),
    sp.RisingFactorial: (2, lambda x, k: _falling_factorial(x + k - 1, k)),
    sp.catalan: (1, lambda n: _if_nonnegative(n, apply("binomial", n * 2, n) * (n + 1) ** -1)),
    sp.harmonic: (None, _harmonic),
    sp.fibonacci: (1, _fibonacci),
    sp.lucas: (1, lambda n: _fibonacci(n + 1) * 2 - _fibonacci(n)),
    sp.exp: (1, lambda x: apply("exp", x)),
    type(S.Exp1): (0, lambda: apply("exp", 1)),
    sp.floor: (1, lambda x: apply("floor", x)),
    sp.ceiling: (1, lambda x: -apply("floor", -x)),
    sp.Mod: (2, lambda a, m: a - m * apply("floor", a * m**-1)),
    sp.Abs: (1, lambda x: _if_nonnegative(x, x, -x)),
    sp.Max: (None, lambda *all_: reduce(lambda a, b: _if_nonnegative(a - b, a, b), all_)),
    sp.Min: (None, lambda *all_: reduce(lambda a, b: _if_nonnegative(b - a, a, b), all_)),
    sp.KroneckerDelta: (2, _delta),
    type(S.NaN): (0, lambda: UNKNOWN),
    Converges: (1, lambda series: series * 0 + 1),
}
"""Each function on the list: how many arguments it takes, if that is fixed, and its definition."""
