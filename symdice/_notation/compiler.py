"""From a line of dice notation to a roll, with a note on each choice that might surprise.

The passes are these. The `preprocessor` takes the roll out of its line of chat, and the dialect's
`grammar` parses it. The `lint` and the dialect refuse what would be misread. The `builder` then
makes the roll, and hands each dice term to the dialect to check and to build. A refusal with
fix-its comes back here, where they are compiled in their turn so that only valid ones are offered.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from lark import Token, Tree
from sympy import Expr, Symbol

from symdice._api.construction.handles import rule_of
from symdice._api.construction.recent import Recent
from symdice._api.distribution import Distribution, roll_of
from symdice._limits.deadline import request
from symdice._limits.sizes import has_default_limits, require
from symdice._notation import arithmetic, hints, lint, parser, pool_functions, preprocessor, stats
from symdice._notation.builder import Builder
from symdice._notation.diagnostics import FixItError
from symdice._notation.dialects.base import Dialect
from symdice._notation.dialects.registry import TOOLS, dialect_named
from symdice._notation.dialects.tool import ToolDialect
from symdice._notation.grammar import function_names, grammar
from symdice._numeric.sparse import extent
from symdice._rules.building import common_parts, substitution
from symdice._rules.core.lower import lower
from symdice._rules.dag import Node, leaves, walk
from symdice._rules.syntax import nodes
from symdice._rules.values import shown
from symdice.errors import NotationError, RuleError

_Compile = Callable[[str], Distribution]
_recent = Recent()
"""Small rolls that were read lately, since a script often reads the same text many times."""
_BYTES_PER_TEXT, _BYTES_PER_OUTCOME = 10_000, 500


class CompiledRoll(NamedTuple):
    roll: Distribution
    notes: list[str]


def parse(
    text: str, dialect: str | None = None, *, note: Callable[[str], object] | None = None
) -> Distribution:
    """The roll that `text` describes in dice notation.

    A string that tools read differently is refused, unless `dialect` names one of them:
    "roll20", "foundry" or "avrae". The roll then means what that tool makes of it, or is refused.
    The function `note` is told what may surprise in the reading, and where a tool would differ.

    >>> parse("4d6kh3").mean()
    15869/1296
    """
    if note is not None and not callable(note):
        raise RuleError(f"`note` must be a function, such as print, not {shown(note)}")
    roll, notes = compile_roll(text, dialect, compares=note is not None)
    if note is not None:
        for remark in notes:
            note(remark)
    return roll


@request
def compile_roll(text: str, dialect_name: str | None = None, compares: bool = True) -> CompiledRoll:
    """The roll and its notes. If it `compares`, those say where a tool would differ."""
    dialect = dialect_named(dialect_name)
    tools = TOOLS if compares and not dialect.imitates_a_tool else ()
    if type(text) is not str or not has_default_limits():
        return _compiled_or_refused(text, dialect, tools)
    if not (compiled := _recent.get(key := (text, dialect, tools))):
        compiled = _compiled_or_refused(text, dialect, tools)
        if common_parts.is_small_sum(rule := rule_of(compiled.roll)):
            size = _BYTES_PER_TEXT + len(text) + _BYTES_PER_OUTCOME * extent(lower(rule)).outcomes
            _recent.put(key, CompiledRoll(roll_of(rule), compiled.notes), size)
    return compiled


def _compiled_or_refused(text: str, dialect: Dialect, tools: Sequence[ToolDialect]) -> CompiledRoll:
    notes: list[str] = []

    def compile_fix(fix: str) -> Distribution:
        return _compiled(parser.normalized(fix, "a roll"), dialect, [], ())

    try:
        roll = _compiled(parser.normalized(text, "a roll"), dialect, notes, tools)
        if re.match(r"\s*output\b.*\[", text, re.DOTALL):  # its calls would pass for labels
            raise NotationError("this is an AnyDice program")
    except NotationError as refusal:
        raise _best_error(refusal, text, compile_fix) from None
    return CompiledRoll(roll, list(dict.fromkeys(notes)))


def _best_error(refusal: NotationError, text: Any, compile_fix: _Compile) -> NotationError:
    """The refusal with its fix-its verified, or another if the text is no single roll at all."""
    if not isinstance(text, str):
        return refusal
    if preprocessor.looks_like_anydice(text):
        return NotationError(
            "this looks like an AnyDice program, which is not dice notation. Save it in a file "
            "and run `symdice anydice FILE`, or call symdice.anydice(text)"
        )
    if isinstance(refusal, FixItError):
        return refusal.verified(compile_fix)
    fixes = dict.fromkeys(preprocessor.rolls_in_macro(text), "alone")
    macro = FixItError("this is a whole macro, of which only an inline roll is read", fixes, "")
    return macro.verified(compile_fix) if macro.valid_fixes(compile_fix) else refusal


def _compiled(
    text: str, dialect: Dialect, notes: list[str], tools: Sequence[ToolDialect]
) -> Distribution:
    compile_text = partial(_compiled, dialect=dialect, notes=notes, tools=tools)
    if inline := dialect.inline_roll_in_modifier(text):
        return _rolled_first(text, inline.span(), compile_text(inline[1]), compile_text)
    line = dialect.preprocessed(preprocessor.without_command(text), notes)
    if not (typed := preprocessor.without_annotations(line, dialect)):
        raise NotationError(f"there is no roll here; write one such as 3d6 or {dialect.example}")
    tree = _checked_tree(typed, dialect, notes)
    builder = Builder(typed, stats.with_names_as_typed(tree, typed), dialect, notes, tools)
    for sides in tree.find_data("sides") if dialect.rolls_sides_first else ():
        if any(sides.find_data("dice")) and not parser.is_rule(sides.children[0], "faces"):
            span = sides.meta.start_pos, sides.meta.end_pos
            return _rolled_first(typed, span, builder.value(sides.children[0]), compile_text)
    return _with_signed_addends(builder.roll(tree.children[0]), builder.nonnegative_symbols)


def _checked_tree(typed: str, dialect: Dialect, notes: list[str]) -> Tree[Token]:
    source, hint = preprocessor.lowercased(typed), partial(hints.hint, dialect=dialect, typed=typed)
    keywords = (*dialect.keywords, *function_names(dialect))
    try:
        tree = parser.parse_tree(grammar(dialect), source, keywords, hint)
    except NotationError as error:
        better = preprocessor.placeholder_error(source) or pool_functions.missing_pool_error(source)
        raise better or error from None
    lint.check_letter_case(tree, typed)
    lint.check_not_equal(tree, source)
    lint.check_minus_l(typed)
    dialect.check_tree(tree, typed, notes)
    return tree


def _rolled_first(
    text: str, span: tuple[int, int], value: Any, compile_text: _Compile
) -> Distribution:
    """The tool rolls this part of the text first, and writes its result in.

    So the whole is a mixture, over the outcomes of that `value`, of the text with each written in.
    """
    start, end = span
    if (roll := arithmetic.as_roll(value)).free_symbols:
        raise NotationError(f"{text[start:end]} is rolled first, so it can have no symbols")
    require("parts", len(outcomes := roll.chances()), "a roll to follow each of this many outcomes")
    branches = tuple((x, rule_of(compile_text(f"{text[:start]}{x}{text[end:]}"))) for x in outcomes)
    return roll_of(nodes.Then(rule_of(roll), branches) if len(branches) > 1 else branches[0][1])


def _with_signed_addends(roll: Distribution, nonnegative: set[str]) -> Distribution:
    """The roll in which a symbol that is only added, like the m of d20 + m, may be negative."""
    if not (rule := rule_of(roll)).symbols or isinstance(rule, nodes.Const):
        return roll
    others = nonnegative | {symbol.name for part in walk(rule) for symbol in _not_added(part)}
    added = {s.name: Symbol(s.name, integer=True) for s in rule.symbols if s.name not in others}
    return roll_of(substitution.substituted(rule, added)) if added else roll


def _not_added(part: Node) -> Iterator[Symbol]:
    """The symbols that this part uses as anything but a term of a sum."""
    if isinstance(part, nodes.Repeat):
        yield from part.count.symbols
    if not isinstance(part, nodes.Add | nodes.Const):
        yield from (s for x in part.children if isinstance(x, nodes.Const) for s in x.symbols)
        yield from (s for x in leaves(part.fields) if isinstance(x, Expr) for s in x.free_symbols)
