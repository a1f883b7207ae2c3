"""One coefficient of a product of powers, in as few sums as possible.

By the multinomial theorem a power of a polynomial with r terms takes r - 1 indices. Fixing the
power of z removes one index in all, so the task is to write the product with few terms.
Each sum runs over a box, and a binomial with a negative lower index makes the surplus 0.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from sympy import (
    Dummy,
    Eq,
    Expr,
    Max,
    Mod,
    Mul,
    Piecewise,
    Poly,
    S,
    Sum,
    Symbol,
    binomial,
    expand,
    factor,
    factorint,
    floor,
)

from symdice._algebra.region import Region
from symdice._formulas.forms import ONE_MINUS_Z, Base, Form, base_of, value
from symdice.errors import UnsupportedError

_Z = Dummy("z")
_MOST_SUMS = 6
_LONGEST_TO_FACTOR = 60
Powers = Mapping[Base, Expr]


class _Index(NamedTuple):
    """The choice of one term of a base, from those of its `exponent` factors not yet used."""

    base: Base
    exponent: Expr
    position: int

    @property
    def step(self) -> Expr:
        return self.base[self.position][0]

    @property
    def is_running_total(self) -> bool:
        """Whether this is the factor 1/(1 - z), whose coefficients are all 1."""
        return self.base == ONE_MINUS_Z and self.exponent == -1


def fresh(taken: set[Symbol], names: Sequence[str] = "jilmr") -> Iterator[Symbol]:
    """Index symbols whose names are not in use."""
    used = {symbol.name for symbol in taken}
    for name in (f"{letter}{i or ''}" for i in count() for letter in names):
        if name not in used:
            yield Symbol(name, integer=True)


def coefficient(form: Form, k: Expr, cumulative: bool = False) -> Expr:
    """P(X = k), or P(X <= k)."""
    if form.down:
        if form.up:
            raise UnsupportedError(
                "a roll with symbols that is unbounded on both sides has no formula for its "
                "probabilities; give the symbols values with .subs(...)"
            )
        mirror = form.mirror()
        return 1 - coefficient(mirror, -k - 1, True) if cumulative else coefficient(mirror, -k)
    powers, scales = _thinnest(form, cumulative)
    indices = [_Index(f, e, i) for f, e in powers.items() for i in range(len(f) - 1, 0, -1)]
    if len(indices) > _MOST_SUMS + 1:
        raise UnsupportedError(
            f"a formula for this roll takes {len(indices) - 1} nested sums, too many to be of use; "
            "use its .recurrence() or .pgf()"
        )
    degree = expand(k - form.shift)
    if degree.is_negative:
        return S.Zero
    if not indices:
        return Piecewise((1, Eq(degree, 0)), (0, True))
    # The index that the degree fixes is best one of step 1 that would have no bound of its own.
    last = min(
        indices,
        key=lambda x: (
            x.step != 1,
            x.is_running_total,
            _bounded(x.exponent),
            x.base != ONE_MINUS_Z,
        ),
    )
    taken = S(k).free_symbols.union(*(S(x).free_symbols for x in (form.shift, *powers.values())))
    taken |= {s for f in powers for part in f for x in part for s in x.free_symbols}
    names = fresh(taken)
    chosen = {index: next(names) for index in indices if index != last}
    rest = expand(degree - sum(index.step * j for index, j in chosen.items()))
    limits = [(j, 0, _reach(index, degree)) for index, j in chosen.items()]
    chosen[last] = rest if last.step == 1 else floor(rest / last.step)
    body = _term(indices, chosen, scales)
    if last.step != 1:
        body = Piecewise((body, Eq(Mod(rest, last.step), 0)), (0, True))
    if not limits:
        return body
    outside, inside = body.as_independent(*(j for j, _, _ in limits), as_Add=False)
    return outside * Sum(inside, *reversed(limits))


def sums_needed(form: Form, cumulative: bool = False) -> int:
    return max(sum(len(f) - 1 for f in _thinnest(form, cumulative)[0]) - 1, 0)


def _bounded(exponent: Expr) -> bool:
    """Whether the power is a polynomial, as pool sizes are never negative."""
    return not any(
        term.could_extract_minus_sign()
        for term in expand(exponent).as_ordered_terms()
        if term.free_symbols or exponent.is_Integer
    )


def _reach(index: _Index, degree: Expr) -> Expr:
    most = floor(degree / index.step)
    if most.is_Integer and not (index.exponent.is_Integer and 0 <= index.exponent < most):
        return most
    return index.exponent if _bounded(index.exponent) else most


def _term(
    indices: Sequence[_Index], chosen: Mapping[_Index, Expr], scales: Mapping[Expr, Expr]
) -> Expr:
    powers: dict[Expr, Expr] = defaultdict(int, scales)
    left = {index.base: index.exponent for index in indices}
    factors = []
    for index in indices:
        j, top = chosen[index], expand(left[index.base])
        if index.is_running_total and j.is_Symbol and len(indices) > 1:
            continue
        if _bounded(-index.exponent):
            factors.append(binomial(expand(j - top - 1), j))
            powers[-index.base[index.position][1]] += j
        else:
            factors.append(binomial(top, j))
            powers[index.base[index.position][1]] += j
        left[index.base] = top - j
    for f, e in left.items():
        powers[f[0][1]] += e
    return Mul(*factors, tidy_powers(powers))


def tidy_powers(powers: Mapping[Expr, Expr]) -> Expr:
    """The product of base**exponent, with like bases merged.

    A base that can be 0 has a negative exponent only in terms that a binomial makes 0,
    where the exponent is held at 0 so that the term is not 0 times infinity.
    """
    merged: dict[Expr, Expr] = defaultdict(int)
    for base, e in powers.items():
        number, rest = factor(base).as_coeff_Mul()
        for part in Mul.make_args(rest):
            inner, own = part.as_base_exp()
            if not Region.of(inner.free_symbols).positive(-inner, strict=False):
                merged[inner] += own * e
            else:
                merged[-inner] += own * e
                number *= (-1) ** own
        for whole, sign in ((number.p, 1), (number.q, -1)):
            for prime, own in factorint(whole, limit=10_000).items():
                merged[S(prime)] += sign * own * e
    by_exponent: dict[Expr, Expr] = defaultdict(lambda: S.One)
    out = []
    for base, e in ((base, expand(e)) for base, e in merged.items() if base != 1):
        if base == -1:
            out.append(base ** sum(c % 2 * x for x, c in e.as_coefficients_dict().items()))
        elif base.is_Integer:
            times, e = e.primitive() if e.free_symbols else (S.One, e)
            e, times = (-e, -times) if -e in by_exponent else (e, times)
            by_exponent[e] *= base**times
        else:
            safe = e.is_nonnegative or Region.of(base.free_symbols).nonzero(base) or _bounded(-e)
            out.append(base ** (e if safe else Max(e, 0)))
    for e, base in by_exponent.items():
        out.append((1 / base) ** -e if base > 1 and not base.is_Integer else base**e)
    return Mul(*out)


def _thinnest(form: Form, cumulative: bool) -> tuple[Powers, dict[Expr, Expr]]:
    """The bases with their exponents, and the constant that makes the total chance 1."""
    scales: dict[Expr, Expr] = defaultdict(int)
    options: list[list[tuple[Expr, Powers, Expr]]] = []
    for part, sign in ((form.top, 1), (form.up, -1)):
        for f, e in part.items():
            scales[value(f, S.One)] -= sign * e
            options.append([(c, way, sign * e) for c, way in _spellings(f)])
    for s, e in form.runs.items():
        scales[s] -= e
        options.append([(S.One, {((S.Zero, S.One), (s, S.NegativeOne)): 1, ONE_MINUS_Z: -1}, e)])
    if cumulative:
        options.append([(S.One, {ONE_MINUS_Z: -1}, S.One)])

    def combined(pick: Sequence[tuple[Expr, Powers, Expr]]) -> Powers:
        out: dict[Base, Expr] = defaultdict(int)
        for _, way, e in pick:
            for f, own in way.items():
                out[f] += own * e
        return {f: e for f, e in out.items() if expand(e) != 0}

    def size(pick: Sequence[tuple[Expr, Powers, Expr]]) -> int:
        return sum(len(f) - 1 for f in combined(pick))

    # Improve one choice at a time, from the plain spellings and from those over 1 - z.
    picks = [[ways[0] for ways in options], [ways[min(1, len(ways) - 1)] for ways in options]]
    for pick in picks:
        for i, ways in [*enumerate(options)] * 2:
            pick[i] = min([pick[i], *ways], key=lambda way: size([*pick[:i], way, *pick[i + 1 :]]))  # noqa: B023
    best = min(picks, key=size)
    for c, _, e in best:
        scales[c] += e
    return combined(best), scales


def _spellings(f: Base) -> Iterator[tuple[Expr, Powers]]:
    """Ways to write f as a constant times a product of powers."""
    yield S.One, {f: 1}
    if len(f) == 2 or f[-1][0] > 100_000 or not all(c.is_Rational for _, c in f):
        return
    poly = Poly.from_dict({(int(i),): c for i, c in f}, _Z)

    def spelled(parts: Sequence[tuple[Poly, int]]) -> tuple[Expr, Powers]:
        way: dict[Base, int] = defaultdict(int)
        for part, e in parts:
            way[base_of({i: c for (i,), c in part.terms()})[1]] += e
        return f[0][1] / Mul(*(g[0][1] ** e for g, e in way.items())), way

    gap = Poly(1 - _Z ** min(i for i, _ in f[1:]), _Z)
    for times in (1, 2):
        yield spelled([(poly * gap**times, 1), (gap, -times)])
    if poly.degree() <= _LONGEST_TO_FACTOR:
        yield spelled(poly.factor_list()[1])
        thin = (poly * gap).factor_list()[1]
        odd = [(g, e) for g, e in thin if not g.is_cyclotomic]
        if odd:  # the cyclotomic factors may make up one 1 - z**m
            rest = (poly * gap).exquo(Mul(*(g.as_expr() ** e for g, e in odd)).as_poly(_Z))
            yield spelled([*odd, (rest, 1), (gap, -1)])
