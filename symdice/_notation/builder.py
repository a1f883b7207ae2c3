"""The roll that a parse tree means."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

from lark import Tree
from sympy import Expr, Integer, Rational, Symbol

from symdice._api.construction.handles import rule_of
from symdice._api.constructors import d
from symdice._api.distribution import Distribution, Pool
from symdice._notation import arithmetic, disambiguation, pool_functions, standard_order
from symdice._notation.arithmetic import as_roll, not_a_quotient
from symdice._notation.diagnostics import FixItError, error_at
from symdice._notation.dialects import portability
from symdice._notation.dialects.base import Addend, Context, Dialect
from symdice._notation.dialects.standard import STANDARD
from symdice._notation.dialects.tool import ToolDialect
from symdice._notation.grammar import ROLLS_TO
from symdice._notation.parser import is_rule, is_token
from symdice._notation.terms import Modifier, Term
from symdice._rules import values
from symdice._rules.syntax import nodes, pools
from symdice.errors import NotationError
from symdice.symbols import Chance

_LONE_LETTER = re.compile(r"[a-z](?![\w{(])", re.IGNORECASE)


def _span(node: Any) -> tuple[int, int]:
    """Where a node or a token starts and ends in the source."""
    place = node.meta if isinstance(node, Tree) else node
    return place.start_pos, place.end_pos


def _members(node: Tree[Any]) -> list[Any]:
    """The rolls in brackets or braces."""
    parts = (x for x in node.children if x is not None and not is_rule(x, "modifier"))
    return [x for x in parts if not is_token(x, "TRAILING")]


def _holds_one(node: Tree[Any]) -> bool:
    """Whether brackets or braces hold one roll, with no comma after it."""
    return len(_members(node)) == 1 and not any(is_token(x, "TRAILING") for x in node.children)


def _is_plain_brackets(node: Any) -> bool:
    """Whether these are brackets that only group, and so are no set of rolls."""
    return (
        is_rule(node, "brackets")
        and _holds_one(node)
        and not is_rule(node.children[-1], "modifier")
    )


def _is_one_value(roll: Distribution) -> bool:
    """Whether the roll is a single die, which brings no extra dice."""
    return isinstance(rule := rule_of(roll), nodes.Die) and not rule.separate


class Builder:
    """Gives each node of a tree a value, as `arithmetic` has them.

    The method for a rule of the grammar has its name, as `_visit_sum` has. The notes say where any
    of the `tools` would read the text differently. The `source` is what was `typed`, in lower case
    but for the names of stats.
    """

    def __init__(
        self,
        typed: str,
        source: str,
        dialect: Dialect,
        notes: list[str],
        tools: Sequence[ToolDialect],
    ) -> None:
        self._typed, self._source = typed, source
        self._dialect, self._notes, self._tools = dialect, notes, tools
        self._in_weight = False
        # Each is asked for several times, which would take exponential time where they nest.
        self._terms: dict[tuple[int, int], Term] = {}
        self._counts: dict[tuple[int, int], Any] = {}
        self.nonnegative_symbols: set[str] = set()
        """The names of the symbols that a choice between signs has taken to be 0 or more."""

    def roll(self, node: Any) -> Distribution:
        """The value of the whole text, which has to be a roll."""
        if arithmetic.is_whole(value := self.value(node)) or not self._dialect.truncates_result:
            return as_roll(value)
        self.nonnegative_symbols |= arithmetic.symbol_names(value)
        return arithmetic.rounded("trunc", value)

    def value(self, node: Any) -> Any:
        if isinstance(node, Tree):
            return getattr(self, f"_visit_{node.data}")(node)
        if node.type == "NUMBER":
            if node.isdigit():
                return Integer(int(node))
            return Rational(values.number(node.rstrip("."), "a number"))
        if self._in_weight:
            return Chance(str(node))
        return Symbol(str(node), integer=True, nonnegative=True)

    def _text(self, first: Any, last: Any = None) -> str:
        """The source of a node, or from the start of one to the end of another."""
        return self._source[_span(first)[0] : _span(first if last is None else last)[1]]

    def _context(self, node: Any) -> Context:
        start, end = _span(node)
        return Context(self._source[:start], self._typed[start:end], self._source[end:])

    # Arithmetic.

    def _visit_brackets(self, node: Tree[Any]) -> Any:
        if _is_plain_brackets(node):
            return self.value(node.children[0])
        if not self._dialect.has_sets:
            raise error_at(
                self._source,
                node.meta.start_pos,
                "brackets hold one roll, and only the dialect avrae reads a set in them; put "
                "several in braces, as in {d20, d20}kh1",
            )
        return self._visit_dice(node)

    def _visit_unary(self, node: Tree[Any]) -> Any:
        sign, operand = node.children
        if is_rule(operand, "power"):
            raise NotationError(f"put brackets in {self._text(node)} to say what comes first")
        value = self._operand(operand)
        return value if sign == "+" else arithmetic.negated(value, self._text(node))

    def _visit_power(self, node: Tree[Any]) -> Distribution:
        return arithmetic.power(*map(self.value, node.children))

    def _visit_sum(self, node: Any) -> Any:
        if (test := self._trailing_test(node)) is not None:
            return test
        first, *rest = node.children
        total = self._operand(first)
        for op, operand in zip(rest[::2], rest[1::2], strict=True):
            total = self._binary(op, total, self._operand(operand), self._text(first, operand))
        return total

    _visit_product = _visit_sum

    def _binary(self, op: str, left: Any, right: Any, text: str) -> Any:
        op = {"x": "*", "=": "=="}.get(op, str(op))
        dialect = STANDARD if self._in_weight else self._dialect  # no tool has weights
        result = arithmetic.binary(op, left, right, text, dialect)
        if op == "%":
            if dialect.remainder_follows_dividend:
                self.nonnegative_symbols.update(*map(arithmetic.symbol_names, (left, right)))
            self._notes += portability.remainder_notes(left, right, self._tools)
        return result

    def _visit_call(self, node: Tree[Any]) -> Any:
        name, parts = str(node.children[0]), node.children[1:]
        arguments = [self.value(part) for part in parts]
        if method := pool_functions.canonical_name(name):
            texts = [self._text(part) for part in parts]
            return pool_functions.called(method, arguments, texts, self._notes)
        if re.fullmatch(ROLLS_TO, name):
            return _rolls_to(arguments)
        if name in ("min", "max"):
            if len(arguments) < 2:
                raise NotationError(
                    f"{name} takes two or more rolls; for one die of a pool write "
                    f"{'kh1' if name == 'max' else 'kl1'}"
                )
            return arithmetic.extreme(name == "max", arguments, self._text(node))
        if name == "pow":
            if len(arguments) != 2:
                raise NotationError("pow takes a base and an exponent")
            return arithmetic.power(*arguments)
        if len(arguments) > 1:
            raise NotationError(f"{name} takes one roll; join several with +")
        (argument,) = arguments
        if name in ("trunc", "sign") or (name == "abs" and not arithmetic.is_whole(argument)):
            self.nonnegative_symbols |= arithmetic.symbol_names(argument)
        if name == "abs":
            return arithmetic.magnitude(argument, self._text(node))
        if name in ("sum", "sign"):
            return as_roll(argument).total() if name == "sum" else arithmetic.sign(argument)
        return arithmetic.rounded(name, argument)

    # Comparisons, which may count dice or test a total.

    def _visit_comparison(self, node: Any) -> Any:
        first, *rest = node.children
        if len(rest) > 2 and not self._dialect.chains_comparisons:
            raise error_at(
                self._source, rest[2].start_pos, "put brackets round all but the last comparison"
            )
        sides = [self._side(side) for side in rest[1::2]]
        if (count := self._spaced_count(first, rest[0], sides[0])) is not None:
            return count
        total = self._side(first)
        for op, side, part in zip(rest[::2], sides, rest[1::2], strict=True):
            total = self._binary(op, total, side, self._text(first, part))
        return total

    def _side(self, node: Any) -> Any:
        """One side of a comparison, on which sum(...) only says that the total is meant."""
        if is_rule(node, "call") and node.children[0] == "sum" and len(node.children) == 2:
            return self.value(node.children[1])
        return self.value(node)

    def _spaced_count(self, left: Any, op: str, right: Any) -> Distribution | None:
        """A count of dice with spaces round its comparison, as in 8d6 >= 5."""
        is_target = op != "!=" and isinstance(right, Expr) and (right.is_Integer or right.is_Symbol)
        if not (self._dialect.has_comparison_modifier and is_target and is_rule(left, "dice")):
            return None
        term, target = self._term(left), Modifier.comparison(op, right)
        if not self._dialect.is_in_standard_order(term) or self._is_subtracted(left):
            return None
        may_multiply = any(m.name == "x" and m.value.isdigit() for m in term.modifiers[-1:])
        if term.of_kind("count") or may_multiply:
            return None
        counting = term.with_modifiers((*term.modifiers, target))
        if disambiguation.tests_total(counting, target, is_spaced=True):
            return None
        roll = standard_order.build(counting, self._notes)
        if " " not in (typed := self._text(left)):
            tools = [tool for tool in self._tools if not tool.has_comparison_modifier]
            self._notes += portability.term_notes(counting, roll, typed + target.text, tools)
        return roll

    def _bare_target(self, node: Any) -> Modifier | None:
        """The comparison that these dice end in, if it may count them or test their total."""
        if self._dialect.imitates_a_tool or not is_rule(node, "dice", "group"):
            return None
        return disambiguation.bare_target(self._term(node))

    def _total_target(self, node: Any) -> Modifier | None:
        """The comparison that these dice end in, if it tests their total."""
        target = self._bare_target(node)
        if target and disambiguation.tests_total(self._term(node), target, is_spaced=False):
            return target
        return None

    def _operand(self, node: Any) -> Any:
        """Part of a sum or product, where a test of a total would have an unclear extent."""
        if target := self._total_target(node):
            before, _, after = self._context(node)
            alone = f"{before}(sum({self._term(node).without(target).text}){target.text}){after}"
            raise FixItError(
                f"it is unclear how much {target.text} tests in {self._source}",
                {alone: "to test these dice alone; to test more, put it in sum(...)"},
                "Put the total that it tests in sum(...)",
            )
        return self.value(node)

    def _trailing_test(self, node: Any) -> Distribution | None:
        """d8+d6>=10: a comparison that no single die could meet, at the very end, tests the sum."""
        *before, last = node.children
        if not (target := self._bare_target(last)) or any(map(self._bare_target, before)):
            return None
        term = self._term(last)
        dice, test = term.without(target), target.op + target.value
        untested = Tree(last.data, last.children[:-1], copy(last.meta))
        untested.meta.end_pos = last.meta.end_pos - len(target.text)
        self._terms[_span(untested)] = dice
        whole = Tree(node.data, [*before, untested])
        if (
            node.data == "sum"
            and target.op in (">=", ">", "=")
            and disambiguation.cannot_match(term, target)
        ):
            return disambiguation.total_test(as_roll(self.value(whole)), target)
        raise FixItError(
            f"{self._source} has two readings",
            {
                f"sum({not_a_quotient(self.value(whole))}){test}": "to test the total",
                f"{dice.text}cs{test}": "to count these dice",
            },
            disambiguation.ADVICE,
        )

    # Dice terms: dice, rolls in braces or a set in brackets, with their modifiers.

    def _visit_dice(self, node: Tree[Any]) -> Distribution:
        term = self._term(node)
        if target := self._total_target(node):
            total = standard_order.build(term.without(target), self._notes)
            roll = disambiguation.total_test(total, target)
        else:
            roll = self._dialect.build(term, self._notes) if term.modifiers else term.roll
        self._notes += portability.term_notes(term, roll, self._text(node), self._tools)
        return -roll if self._is_subtracted(node) else roll

    _visit_group = _visit_dice

    def _term(self, node: Tree[Any]) -> Term:
        if (span := _span(node)) not in self._terms:
            self._terms[span] = self._new_term(node)
        return self._terms[span]

    def _new_term(self, node: Tree[Any]) -> Term:
        written = [x for x in node.children if is_rule(x, "modifier")]
        modifiers = tuple(Modifier.from_tree(x, self._source, self._dialect) for x in written)
        start, end = _span(node)
        head = self._source[start : _span(written[0])[0] if written else end].rstrip()
        roll = self._like_dice(node) if node.data == "dice" else self._group(node, modifiers)
        term = self._dialect.checked(Term(head, roll, modifiers, self._dialect))
        self._dialect.check_in_context(term, self._context(node))
        if node.data == "dice" or not modifiers or not _holds_one(node):
            return term
        member = node.children[0]
        if node.data == "brackets":
            return self._set_of_one(term, member)
        if is_rule(member, "group"):
            return term
        return self._dialect.group_of_one(term, self._addends(member, 1))

    def _set_of_one(self, term: Term, member: Any) -> Term:
        """The modifiers after brackets round one term go on with its own, as in (4d6ro1)kh3."""
        while _is_plain_brackets(member):
            member = member.children[0]
        if not is_rule(member, "dice", "brackets"):
            return term
        inner, (first, *rest) = self._term(member), term.modifiers
        return inner.with_modifiers([*inner.modifiers, first._replace(joins=False), *rest])

    def _addends(self, node: Any, sign: int) -> Iterator[Addend]:
        if is_rule(node, "sum"):
            signs = [1, *(1 if op == "+" else -1 for op in node.children[1::2])]
            for part_sign, part in zip(signs, node.children[::2], strict=True):
                yield from self._addends(part, sign * part_sign)
        else:
            is_added_dice = is_rule(node, "dice") and sign == 1
            value = self._term(node) if is_added_dice else self.value(node)
            yield Addend(self._text(node), sign, value)

    def _group(self, node: Tree[Any], modifiers: Sequence[Modifier]) -> Distribution:
        """Rolls in braces or brackets, each of which is kept or dropped whole."""
        for modifier in modifiers:
            if modifier.name and modifier.kind not in self._dialect.group_kinds:
                raise NotationError(
                    f"{modifier.text} does not apply to whole rolls; put it on each roll inside"
                )
        rolls = [as_roll(self.value(member)) for member in _members(node)]
        is_tool, has_cut = self._dialect.imitates_a_tool, any(m.kind == "cut" for m in modifiers)
        if has_cut and not is_tool and _holds_one(node) and not _is_one_value(rolls[0]):
            raise NotationError(
                f"tools differ on keeping from {{{rolls[0]}}}; leave the braces out, list "
                "several rolls, or name a dialect"
            )
        if has_cut or (is_tool and modifiers):
            rolls = [roll.total() if pools.is_separate(rule_of(roll)) else roll for roll in rolls]
        return Pool(rolls)

    def _count(self, dice: Tree[Any]) -> Any:
        """The number of dice as it is written, or None if it is left out."""
        if (count := dice.children[0]) is None:
            return None
        if (span := _span(count)) not in self._counts:
            self._counts[span] = self.value(count)
        return self._counts[span]

    def _is_subtracted(self, node: Tree[Any]) -> bool:
        if node.data != "dice" or not self._dialect.subtracts_negative_count:
            return False
        return isinstance(count := self._count(node), Integer) and bool(count < 0)

    def _like_dice(self, node: Any) -> Distribution:
        """Dice without their modifiers, such as 3d6."""
        _, letter, sides = node.children[:3]
        if (count := self._count(node)) is None:
            if sides is None:
                raise error_at(self._source, letter.start_pos, "a die needs its sides, as in d6")
            if re.match(r"DC\b", self._typed[letter.start_pos :]):
                cause = "DC may be a coin or a stat; write 1dc for the coin, or another name"
                raise error_at(self._typed, letter.start_pos, cause)
            return self._die(sides.children[0], None)
        if sides is None and (lone := _LONE_LETTER.match(self._typed, letter.end_pos)):
            cause = f"{lone[0]} may be the sides or a modifier; write d({lone[0]}) or d6{lone[0]}"
            raise error_at(self._typed, letter.end_pos, cause)
        if self._is_subtracted(node):
            count = -count
        if self._dialect.rounds_count and not arithmetic.is_whole(count):
            count = arithmetic.rounded("round", count)
        die = d(6) if sides is None else self._die(sides.children[0], count)
        return as_roll(count) @ die

    def _die(self, sides: Any, count: Any) -> Distribution:
        if is_rule(sides, "faces"):
            return self._weighted_die(sides.children)
        if is_token(sides, "SPECIAL"):
            return d({"%": self._dialect.percentile_faces, "f": [-1, 0, 1], "c": [0, 1]}[sides])
        is_lenient = self._dialect.imitates_a_tool
        if isinstance(number := not_a_quotient(self.value(sides)), Distribution):
            if number.free_symbols or not is_lenient or number.variance() != 0:
                raise NotationError("the sides of a die must be a number or a symbol, not a roll")
            return d(number.mean())
        return d(1 if is_lenient and number == count == 0 else _as_sides(number))

    def _weighted_die(self, entries: Sequence[Any]) -> Distribution:
        weights: dict[int, Any] = {}
        for face_node, weight_node in (entry.children for entry in entries):
            face = values.integer(not_a_quotient(self.value(face_node)), "a face")
            self._in_weight = True
            weight = Integer(1) if weight_node is None else not_a_quotient(self.value(weight_node))
            self._in_weight = False
            weights[face] = weights.get(face, 0) + values.number(weight, "a weight")
        return d(weights)


def _as_sides(number: Expr) -> Any:
    """The number, which has to be whole. A formula is simplified as the mean of a roll is."""
    return int(number) if number.is_Integer else as_roll(number).mean()


def _rolls_to(arguments: Sequence[Any]) -> Distribution:
    if len(arguments) != 2 or not isinstance(not_a_quotient(arguments[0]), Distribution):
        raise NotationError(
            "rolls_to takes a roll with dice in it and then a total, as in rolls_to(d6, 20)"
        )
    roll, total = arguments
    total_as_roll = as_roll(total)  # which refuses a total that need not be whole
    return roll.rolls_to(total if isinstance(total, Expr) else total_as_roll)
