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
from typing import Any, Literal

from lark import Lark, ParseTree, Token, Tree, UnexpectedCharacters, UnexpectedToken

from nucmon.errors import InputError
from nucmon.formats.quantities import parse_duration

MAX_LENGTH = 1000
_MAX_DEPTH = 20
_MAX_TOKENS = 200

Kind = Literal["number", "text", "condition"]
Result = float | str | bool | None
"""None is unknown. It spreads through arithmetic and comparisons, as NULL does in SQL."""


@dataclass(frozen=True, slots=True)
class Reference:
    """A name, and the time range written after it, if any."""

    text: str
    name: str
    start_s: float | None = None
    end_s: float | None = None

    @property
    def has_range(self) -> bool:
        return self.text.endswith("]")


Resolver = Callable[[str], tuple[str, Kind]]
"""Gives a name's declared spelling and its kind, or refuses it."""

Lookup = Callable[[Reference], Result]


@dataclass(frozen=True, slots=True)
class Expression:
    text: str
    references: Sequence[Reference]
    evaluate: Callable[[Lookup], Result]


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
    return Expression(compiler.text, compiler.references, node.evaluate)


_FACTORS = {"": 1, "%": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_TIME_UNITS_NS = {"ns": 1, "us": 10**3, "µs": 10**3, "ms": 10**6, "s": 10**9}
_TIME_UNITS_NS |= {"min": 60 * 10**9, "h": 3600 * 10**9}
_TIME_NAME = re.compile(r".*(?<!_per)_(ns|us|ms|s)")
_HINTS = {
    "=": "write == to compare",
    ",": "write numbers without commas, such as 1000000, 1_000_000 or 0.5",
    "&": "write 'and'",
    "|": "write 'or'",
    "[": "a time range follows a name and ends with ], as in etr[10s..20s]",
}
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


def _constant(kind: Kind, value: Result) -> _Node:
    return _Node(kind, lambda lookup: value)


def _applied(kind: Kind, function: _Function, *operands: _Node) -> _Node:
    def evaluate(lookup: Lookup) -> Result:
        values = [operand.evaluate(lookup) for operand in operands]
        if None in values:
            return None
        result: Result = function(*(v.lower() if isinstance(v, str) else v for v in values))
        return None if isinstance(result, float) and math.isnan(result) else result

    return _Node(kind, evaluate)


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

    return _Node("condition", evaluate)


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
        self.references: list[Reference] = []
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
                depth += (token == "(") - (token == ")")
                if depth > _MAX_DEPTH:
                    raise self._mistake("too many brackets within brackets", token.start_pos)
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
        problem = f"expected {wanted}, but found " + (f"'{found}'" if found else "the end")
        raise self._mistake(_HINTS.get(found, problem), position)

    def compile(self, tree: ParseTree | Token) -> _Node:
        if not isinstance(tree, Tree):
            return self._values[tree.start_pos]
        parts: list[Any] = tree.children
        if tree.data == "prefix":
            sign, operand = parts[0], self.compile(parts[1])
            if sign == "-":
                return self._operation(sign, operator.neg, "number", "number", operand)
            return self._operation(sign, operator.not_, "condition", "condition", operand)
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
        takes = left.kind if sign in ("==", "!=") else "number"
        return self._operation(sign, _OPERATORS[sign], takes, "condition", left, right)

    def _operation(
        self, sign: Token, function: _Function, takes: Kind, gives: Kind, *operands: _Node
    ) -> _Node:
        self._require(takes, sign, *operands)
        if len(operands) == 2:
            first, second = operands
            if sign == "/" and second.is_duration and not first.unit_ns:
                second = _in_unit(second, _TIME_UNITS_NS["s"])  # so commands / 1min is a rate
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
                    return _number(token)
                case "TEXT":
                    return _constant("text", token[1:-1])
                case "TRUE" | "FALSE":
                    return _constant("condition", token.type == "TRUE")
        except InputError as error:
            raise self._mistake(str(error), token.start_pos) from None
        return None

    def _name(self, text: str) -> _Node:
        typed, bracket, times = text.partition("[")
        name, kind = self._resolve(typed.rstrip())
        reference = Reference(text, name, *(_time_range(times[:-1]) if bracket else ()))
        self.references.append(reference)
        unit = "s" if name == "t" else (timed := _TIME_NAME.fullmatch(name)) and timed[1]
        return _Node(kind, lambda lookup: lookup(reference), _TIME_UNITS_NS.get(unit or ""))

    def _require(self, kind: Kind, sign: Token, *operands: _Node) -> None:
        for operand in operands:
            if operand.kind != kind:
                raise self._mistake(
                    f"'{sign}' needs a {kind} here, not a {operand.kind}", sign.start_pos
                )

    def _mistake(self, problem: str, position: int | None) -> InputError:
        return InputError(f"column {(position or 0) + 1} of '{self.text}': {problem}")


def _number(text: str) -> _Node:
    digits = re.sub(r"(?i) *[a-zµ%]+$", "", text)
    amount, suffix = float(digits.replace("_", "")), text[len(digits) :].strip()
    if unit_ns := _TIME_UNITS_NS.get(suffix.lower()):
        return replace(_constant("number", round(amount * unit_ns, 3)), unit_ns=1, is_duration=True)
    factor = _FACTORS.get(suffix.lower())
    if factor is None or suffix == "m":  # a small m could mean minutes as well as megabytes
        raise InputError(
            f"write '{text}' as a plain number, in the unit that ends the figure's name. "
            "A size can end in K, M or G, and a time in ns, us, ms, s, min or h."
        )
    return _constant("number", amount * factor)


def _time_range(text: str) -> tuple[float | None, float | None]:
    start, dots, end = text.partition("..")
    if not dots:
        raise InputError("write a time range as [10s..20s], [10s..] or [..20s]")
    start_s, end_s = (parse_duration(t.strip()) if t.strip() else None for t in (start, end))
    if end_s is not None and end_s <= (start_s or 0):
        raise InputError(f"the time range [{text}] must end after it starts")
    return start_s, end_s
