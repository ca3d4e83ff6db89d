"""Compiles the expressions of expectations, conditions and alerts.

The grammar is in expression.lark. An expression is never run as Python.
"""

import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lark import Lark, ParseTree, Token, Tree, UnexpectedCharacters, UnexpectedToken

from nucmon.analysis.literals import SECOND_NS, parse_number, parse_time_range, time_unit_ns
from nucmon.errors import InputError
from nucmon.formats.mistakes import unknown

MAX_LENGTH = 1000
_MAX_DEPTH = 20
_MAX_TOKENS = 200

EXTREMES: Mapping[str, Callable[..., Any]] = {"max": max, "min": min}

Kind = Literal["number", "text", "condition"]
Result = float | str | bool | None
"""None is unknown. It spreads through arithmetic and comparisons, as NULL does in SQL."""


@dataclass(frozen=True, slots=True)
class Reference:
    """A name, and the time range written after it, if any.

    With `over`, the name is `max` or `min`, of that expression in each interval of the range.
    """

    text: str
    name: str
    start_s: float | None = None
    end_s: float | None = None
    has_range: bool = False
    over: "Expression | None" = None


class Name(NamedTuple):
    spelling: str  # as it is declared
    kind: Kind
    choices: Sequence[str] = ()  # if they are known: all the texts that it can have


Resolver = Callable[[str], Name | tuple[str, Kind]]
"""Looks up a name as it was typed, or refuses it."""

Lookup = Callable[[Reference], Result]


@dataclass(frozen=True, slots=True, eq=False)
class Expression:
    text: str
    references: Sequence[Reference]
    evaluate: Callable[[Lookup], Result]
    unit_ns: int | None = None  # if it gives a time: the nanoseconds in one of its units
    margin: Callable[[Lookup], float | None] = lambda lookup: None
    """How clearly a condition holds (above 0) or fails (below 0).

    For `a > b` it is (a - b) / (|a| + |b|), so figures of any unit can be joined by `and` and `or`.
    A condition that cannot nearly hold, such as `a == b`, has an infinite margin.
    """


def parse_expression(text: str, resolve: Resolver, kind: Kind = "condition") -> Expression:
    """Compiles an expression, or refuses it with the column of its mistake."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression can have {MAX_LENGTH} characters at most")
    compiler = _Compiler(text.strip(), resolve)
    node = compiler.compile(compiler.parse())
    if node.kind != kind:
        example = "etr > 1000" if kind == "condition" else "response_p99_us / 1000"
        raise InputError(f"'{compiler.text}' is not a {kind}. Write something like '{example}'.")
    if node.is_duration:
        raise InputError(f"'{compiler.text}' is a time with nothing to compare it with")
    return Expression(compiler.text, node.references, node.evaluate, node.unit_ns, _margin(node))


def parse_level(text: str, of: Expression) -> float:
    """Reads a number such as `5ms` or `64M` in the unit of an expression's values."""

    def refuse(name: str) -> Name:
        raise InputError("give a number, with a unit if you like, such as 5ms or 64M")

    compiler = _Compiler(text.strip()[:MAX_LENGTH], refuse)
    node = compiler.compile(compiler.parse())
    if node.is_duration and not of.unit_ns:
        raise InputError(f"'{compiler.text}' is a time, and {of.text} is not")
    level = (_in_unit(node, of.unit_ns or 1) if node.is_duration else node).evaluate(lambda _: None)
    if not isinstance(level, float) or not math.isfinite(level):
        raise InputError(f"'{compiler.text}' is not a number")
    return level


_HINTS = {
    "=": "write == to compare",
    ",": "write numbers without commas, such as 1000000, 1_000_000 or 0.5",
    "(": "the only functions are max() and min(). A name by itself covers the whole range",
    "&": "write 'and'",
    "|": "write 'or'",
    "[": "a time range follows a name and ends with ], as in etr[10s..20s] or max(etr[10s..])",
}
_CALL = re.compile(r"\s*\(")
_RANGED = re.compile(r"(.*?)\s*(?:\[([^\]\[]*)\])?", re.DOTALL)
_Function = Callable[..., Any]
_OPERATORS: Mapping[str, _Function] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else None,
}


@dataclass(frozen=True, slots=True)
class _Node:
    kind: Kind
    evaluate: Callable[[Lookup], Result]
    unit_ns: int | None = None  # if it is a time: the nanoseconds in one of its units
    is_duration: bool = False  # a time such as 20ms, which takes the unit of the figure it meets
    references: Sequence[Reference] = ()
    choices: Sequence[str] = ()
    margin: Callable[[Lookup], float | None] | None = None


def _references(operands: Sequence[_Node]) -> list[Reference]:
    return list(dict.fromkeys(each for operand in operands for each in operand.references))


def _margin(condition: _Node) -> Callable[[Lookup], float | None]:
    def all_or_nothing(lookup: Lookup) -> float | None:
        holds = condition.evaluate(lookup)
        return None if holds is None else math.inf if holds else -math.inf

    return condition.margin or all_or_nothing


def _lead(higher: float, lower: float) -> float:
    return (higher - lower) / (abs(higher) + abs(lower)) if higher != lower else 0.0


def _constant(kind: Kind, value: Result) -> _Node:
    return _Node(kind, lambda lookup: value)


def _applied(kind: Kind, function: _Function, *operands: _Node) -> _Node:
    def evaluate(lookup: Lookup) -> Result:
        values = [operand.evaluate(lookup) for operand in operands]
        if None in values:
            return None
        result: Result = function(*(v.lower() if isinstance(v, str) else v for v in values))
        return None if isinstance(result, float) and math.isnan(result) else result

    return _Node(kind, evaluate, references=_references(operands))


def _negated(condition: _Node, negation: _Node) -> _Node:
    margin = _margin(condition)
    return replace(negation, margin=lambda lookup: (m := margin(lookup)) and -m)


def _in_unit(duration: _Node, unit_ns: int) -> _Node:
    converted = _applied("number", lambda time_ns: time_ns / unit_ns, duration)
    return replace(converted, unit_ns=unit_ns)


def _with_unit(result: _Node, sign: str, operands: Sequence[_Node]) -> _Node:
    """A sum of times in one unit is such a time, and so is a multiple or a fraction of one."""
    times = [operand for operand in operands if operand.unit_ns]
    if sign in ("+", "-"):
        is_time = len({each.unit_ns for each in times}) == 1
    else:
        is_time = len(times) == 1 and (sign == "*" or operands[0] is times[0])
    if not is_time:
        return result
    return replace(result, unit_ns=times[0].unit_ns, is_duration=times[0].is_duration)


def _joined(decisive: bool, operands: Sequence[_Node]) -> _Node:
    """Joins conditions with `or` if `decisive` is true, and with `and` if it is false.

    One operand that equals `decisive` settles the result, even if others are unknown.
    """

    def evaluate(lookup: Lookup) -> Result:
        values = [operand.evaluate(lookup) for operand in operands]
        return decisive if decisive in values else None if None in values else not decisive

    def margin(lookup: Lookup) -> float | None:
        if evaluate(lookup) is None:
            return None
        margins = [m for operand in operands if (m := _margin(operand)(lookup)) is not None]
        return max(margins, default=None) if decisive else min(margins, default=None)

    return _Node("condition", evaluate, references=_references(operands), margin=margin)


@cache
def _grammar() -> Lark:
    """Every live run parses its alerts as it starts, so Lark keeps its tables with the bytecode."""
    folder = Path(__file__).parent
    tables = str(folder / "__pycache__" / "expression.lark.cache")
    return Lark.open(str(folder / "expression.lark"), parser="lalr", lexer="basic", cache=tables)


class _Compiler:
    """Turns the text of one expression into a function, and checks the kinds of its operands."""

    def __init__(self, text: str, resolve: Resolver) -> None:
        self.text = text
        self._resolve = resolve
        self._values: dict[int | None, _Node] = {}  # by their position in the text

    def parse(self) -> ParseTree | Token:
        """Feeds Lark one token at a time, so that limits and names are checked from the left."""
        parser: Any = _grammar().parse_interactive(self.text)  # its methods are not annotated
        depth = 0
        try:
            for count, token in enumerate(parser.lexer_thread.lex(parser.parser_state), 1):
                if count > _MAX_TOKENS:
                    raise self._mistake("the expression is too long; split it", token.start_pos)
                parser.feed_token(token)
                depth += (token == "(" or token.type == "FUNCTION") - (token == ")")
                if depth > _MAX_DEPTH:
                    raise self._mistake("too many brackets within brackets", token.start_pos)
                if token.type == "NAME" and (call := _CALL.match(self.text, token.end_pos)):
                    raise self._mistake(_HINTS["("], call.end() - 1)
                if value := self._value(token):
                    self._values[token.start_pos] = value
            tree: ParseTree = parser.feed_eof()
            return tree
        except UnexpectedCharacters as error:
            found, position = error.char, error.pos_in_stream
        except UnexpectedToken as error:
            found = error.token.lower()
            position = error.token.start_pos if found else len(self.text)
        closing = "')'" if depth else "an operator"
        wanted = "a number or a name" if "NAME" in parser.choices() else closing
        if found == "," and depth and not self.text[: position or 0][-1].isdigit():
            raise self._mistake("max() and min() take one value, and go over intervals", position)
        problem = f"expected {wanted}, but found " + (f"'{found}'" if found else "the end")
        raise self._mistake(problem if found == "(" else _HINTS.get(found, problem), position)

    def compile(self, tree: ParseTree | Token) -> _Node:
        if not isinstance(tree, Tree):
            return self._values[tree.start_pos]
        parts: list[Any] = tree.children
        if tree.data == "brackets":
            return self.compile(parts[0])
        if tree.data == "extreme":
            return self._extreme(parts[0], self.compile(parts[1]), parts[2])
        if tree.data == "prefix":
            sign, operand = parts[0], self.compile(parts[1])
            if sign == "-":
                return self._operation(sign, operator.neg, "number", "number", operand)
            negation = self._operation(sign, operator.not_, "condition", "condition", operand)
            return _negated(operand, negation)
        operands = [self.compile(part) for part in parts[::2]]
        steps = list(zip(parts[1::2], operands, operands[1:], strict=False))
        match tree.data:
            case "arithmetic":
                return self._operation(
                    parts[1], _OPERATORS[parts[1]], "number", "number", *operands
                )
            case "comparison":  # a < b < c means a < b and b < c
                return _joined(False, [self._comparison(*step) for step in steps])
            case _:
                for sign, left, right in steps:
                    self._require("condition", sign, left, right)
                return _joined(parts[1].type == "OR", operands)

    def _comparison(self, sign: Token, left: _Node, right: _Node) -> _Node:
        if sign in ("==", "!="):
            self._check_choice(sign, left, right)
            self._check_choice(sign, right, left)
            return self._operation(sign, _OPERATORS[sign], left.kind, "condition", left, right)
        node = self._operation(sign, _OPERATORS[sign], "number", "condition", left, right)
        sides = (left, right) if sign.startswith(">") else (right, left)
        lead: _Function = self._operation(sign, _lead, "number", "number", *sides).evaluate
        return replace(node, margin=lead)

    def _check_choice(self, sign: Token, name: _Node, other: _Node) -> None:
        """Refuses a misspelt text, with which `!=` would always hold."""
        if name.choices and other.kind == "text" and not other.references:
            text = str(other.evaluate(lambda reference: None))
            if text.lower() not in map(str.lower, name.choices):
                what = name.references[0].name.partition(".")[0]
                raise self._mistake(str(unknown(what, text, name.choices)), sign.start_pos)

    def _extreme(self, function: Token, inner: _Node, close: Token) -> _Node:
        """The names without a time range vary from interval to interval, and the others are fixed.

        If all have the same range, they vary over that range.
        """
        name, names = function[:3].lower(), inner.references
        if inner.kind != "number" or not names or any(each.over for each in names):
            problem = f"{name}() takes a figure or a formula of figures, as in {name}(etr)"
            raise self._mistake(problem, function.start_pos)
        text = self.text[function.start_pos : close.end_pos]
        formula = self.text[function.end_pos : close.start_pos].strip()
        over = Expression(formula, names, inner.evaluate, inner.unit_ns)
        fixed = [each for each in names if each.has_range]
        reference = Reference(text, name, over=over)
        if len(fixed) == len(names):
            if len({(each.start_s, each.end_s) for each in names}) > 1:
                problem = f"the names in {name}() need one time range, or one of them needs none"
                raise self._mistake(problem, function.start_pos)
            bare = {each: Reference(each.text, each.name) for each in names}
            over = replace(
                over,
                references=list(bare.values()),
                evaluate=lambda lookup: inner.evaluate(lambda each: lookup(bare[each])),
            )
            reference, fixed = replace(names[0], text=text, name=name, over=over), []
        return _Node(
            "number", lambda lookup: lookup(reference), inner.unit_ns, False, [reference, *fixed]
        )

    def _operation(
        self, sign: Token, function: _Function, takes: Kind, gives: Kind, *operands: _Node
    ) -> _Node:
        self._require(takes, sign, *operands)
        if len(operands) == 2:
            first, second = operands
            if sign == "/" and second.is_duration and not first.unit_ns:
                second = _in_unit(second, SECOND_NS)  # so commands / 1min is a rate
            operands = (self._beside(sign, first, second), self._beside(sign, second, first))
        result = _applied(gives, function, *operands)
        return _with_unit(result, sign, operands) if gives == "number" else result

    def _beside(self, sign: Token, operand: _Node, other: _Node) -> _Node:
        """Converts a duration to the unit of the other operand."""
        if not operand.is_duration or other.is_duration:
            return operand
        if other.unit_ns:
            return _in_unit(operand, other.unit_ns)
        if sign in ("*", "/"):
            return operand
        raise self._mistake(
            "a time goes only with a figure whose name ends in a unit of time, such as "
            "response_p99_us. Write a plain number here",
            sign.start_pos,
        )

    def _value(self, token: Token) -> _Node | None:
        """Returns what a name or a constant stands for, and None for any other token."""
        try:
            match token.type:
                case "NAME":
                    return self._name(str(token))
                case "NUMBER":
                    amount, is_time = parse_number(token)
                    return _Node("number", lambda lookup: amount, 1 if is_time else None, is_time)
                case "TEXT":
                    return _constant("text", token[1:-1])
                case "TRUE" | "FALSE":
                    return _constant("condition", token.type == "TRUE")
        except InputError as error:
            problem = f"put a text in quotes: '{token}'" if self._wants_text(token) else str(error)
            raise self._mistake(problem, token.start_pos) from None
        return None

    def _wants_text(self, token: Token) -> bool:
        """Says whether a word is compared with a text, as when a shell has removed its quotes."""
        is_compared = self.text[: token.start_pos].rstrip().endswith(("==", "!="))
        return is_compared and token.isalpha() and [*self._values.values()][-1].kind == "text"

    def _name(self, text: str) -> _Node:
        parts = _RANGED.fullmatch(text)
        assert parts
        name, kind, choices = Name(*self._resolve(parts[1]))
        reference = Reference(text, name)
        if parts[2] is not None:
            reference = Reference(text, name, *parse_time_range(parts[2]), has_range=True)
        unit_ns = time_unit_ns(name)
        return _Node(kind, lambda lookup: lookup(reference), unit_ns, False, [reference], choices)

    def _require(self, kind: Kind, sign: Token, *operands: _Node) -> None:
        for operand in operands:
            if operand.kind != kind:
                raise self._mistake(
                    f"'{sign}' needs a {kind} here, not a {operand.kind}", sign.start_pos
                )

    def _mistake(self, problem: str, position: int | None) -> InputError:
        return InputError(f"column {(position or 0) + 1} of '{self.text}': {problem}")
