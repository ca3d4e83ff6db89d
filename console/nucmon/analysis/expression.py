"""The small language of expectations, conditions and alerts. It is parsed, never run as Python."""

import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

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
    """Every mistake that can be found without running is found here, with its column."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression can have {MAX_LENGTH} characters at most")
    parser = _Parser(text.strip(), resolve)
    node = parser.whole()
    if node.kind != kind:
        example = "etr > 1000" if kind == "condition" else "response_p99_us / 1000"
        raise InputError(f"'{parser.text}' is not a {kind}. Write something like '{example}'.")
    return Expression(parser.text, parser.references, node.evaluate)


_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?)(?P<suffix>[a-z%]*)
      | (?P<name>[a-z_][a-z0-9_.]*)(?:\s*\[(?P<range>[^\]]*)\])?
      | (?P<text>"[^"]*"|'[^']*')
      | (?P<sign><=|>=|==|!=|[-+*/<>()])
      | (?P<other>\S)""",
    re.VERBOSE | re.IGNORECASE,
)
_FACTORS = {"": 1, "%": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}
_HINTS = {
    "=": "write == to compare",
    ",": "write numbers without commas, such as 1000000, 1_000_000 or 0.5",
    "&": "write 'and'",
    "|": "write 'or'",
    "[": "a time range follows a name and ends with ], as in etr[10s..20s]",
}
_Function = Callable[..., Any]
_COMPARISONS: Mapping[str, _Function] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_SUMS: Mapping[str, _Function] = {"+": operator.add, "-": operator.sub}
_PRODUCTS: Mapping[str, _Function] = {"*": operator.mul, "/": lambda a, b: a / b if b else None}


@dataclass(frozen=True, slots=True)
class _Node:
    kind: Kind
    evaluate: Callable[[Lookup], Result]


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


def _joined(decisive: bool, operands: Sequence[_Node]) -> _Node:
    """`or` is decided by one true operand, and `and` by one false one, whatever is unknown."""

    def evaluate(lookup: Lookup) -> Result:
        values = [operand.evaluate(lookup) for operand in operands]
        return decisive if decisive in values else None if None in values else not decisive

    return _Node("condition", evaluate)


class _Parser:
    """Recursive descent, a method for each level of precedence."""

    def __init__(self, text: str, resolve: Resolver) -> None:
        self.text = text
        self.references: list[Reference] = []
        self._resolve = resolve
        self._tokens = list(_TOKEN.finditer(text))
        self._next = 0
        self._depth = 0

    def whole(self) -> _Node:
        if len(self._tokens) > _MAX_TOKENS:
            self._refuse("the expression is too long; split it", _MAX_TOKENS)
        node = self._either()
        if self._peek():
            self._unexpected("an operator")
        return node

    def _either(self) -> _Node:
        return self._logic("or", self._both)

    def _both(self) -> _Node:
        return self._logic("and", self._negation)

    def _logic(self, word: str, operand: Callable[[], _Node]) -> _Node:
        nodes = [operand()]
        while self._peek() == word:
            at = self._take()
            nodes.append(operand())
            self._require("condition", at, *nodes)
        return nodes[0] if len(nodes) == 1 else _joined(word == "or", nodes)

    def _negation(self) -> _Node:
        if self._peek() != "not":
            return self._comparison()
        at, node = self._take(), self._negation()
        self._require("condition", at, node)
        return _applied("condition", operator.not_, node)

    def _comparison(self) -> _Node:
        left, links = self._sum(), []
        while (sign := self._peek()) in _COMPARISONS:
            at, right = self._take(), self._sum()
            self._require(left.kind if sign in ("==", "!=") else "number", at, left, right)
            links.append(_applied("condition", _COMPARISONS[sign], left, right))
            left = right
        return _joined(False, links) if links else left

    def _sum(self) -> _Node:
        return self._arithmetic(_SUMS, self._product)

    def _product(self) -> _Node:
        return self._arithmetic(_PRODUCTS, self._atom)

    def _arithmetic(self, signs: Mapping[str, _Function], operand: Callable[[], _Node]) -> _Node:
        left = operand()
        while (sign := self._peek()) in signs:
            at, right = self._take(), operand()
            self._require("number", at, left, right)
            left = _applied("number", signs[sign], left, right)
        return left

    def _atom(self) -> _Node:
        word = self._peek()
        if word == "(":
            return self._bracketed()
        if word == "-":
            at, node = self._take(), self._atom()
            self._require("number", at, node)
            return _applied("number", operator.neg, node)
        token = self._tokens[self._next] if word else None
        if not token or token["sign"] or token["other"] or word in ("and", "or", "not"):
            self._unexpected("a number or a name")
        at = self._take()
        if word in ("true", "false"):
            return _constant("condition", word == "true")
        if token["text"]:
            return _constant("text", token["text"][1:-1])
        try:
            return self._name(token) if token["name"] else _number(token)
        except InputError as error:
            self._refuse(str(error), at)

    def _bracketed(self) -> _Node:
        at = self._take()
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            self._refuse("too many brackets within brackets", at)
        node = self._either()
        if self._peek() != ")":
            self._unexpected("')'")
        self._take()
        self._depth -= 1
        return node

    def _name(self, token: re.Match[str]) -> _Node:
        name, kind = self._resolve(token["name"])
        times = () if token["range"] is None else _time_range(token["range"])
        reference = Reference(token[0], name, *times)
        self.references.append(reference)
        return _Node(kind, lambda lookup: lookup(reference))

    def _peek(self) -> str:
        return self._tokens[self._next][0].lower() if self._next < len(self._tokens) else ""

    def _take(self) -> int:
        self._next += 1
        return self._next - 1

    def _require(self, kind: Kind, at: int, *nodes: _Node) -> None:
        for node in nodes:
            if node.kind != kind:
                sign = self._tokens[at][0]
                self._refuse(f"'{sign}' needs a {kind} here, not a {node.kind}", at)

    def _unexpected(self, wanted: str) -> NoReturn:
        found = self._peek()
        problem = f"expected {wanted}, but found " + (f"'{found}'" if found else "the end")
        self._refuse(_HINTS.get(found, problem), self._next)

    def _refuse(self, problem: str, at: int) -> NoReturn:
        column = self._tokens[at].start() if at < len(self._tokens) else len(self.text)
        raise InputError(f"column {column + 1} of '{self.text}': {problem}")


def _number(token: re.Match[str]) -> _Node:
    factor = _FACTORS.get(token["suffix"].lower())
    if factor is None or token["suffix"] == "m":  # which could be minutes as well as megabytes
        raise InputError(
            f"write '{token[0]}' as a plain number, in the unit that ends the figure's name. "
            "Only sizes take a suffix: K, M or G."
        )
    return _constant("number", float(token["number"].replace("_", "")) * factor)


def _time_range(text: str) -> tuple[float | None, float | None]:
    start, dots, end = text.partition("..")
    if not dots:
        raise InputError("write a time range as [10s..20s], [10s..] or [..20s]")
    start_s, end_s = (parse_duration(t.strip()) if t.strip() else None for t in (start, end))
    if end_s is not None and end_s <= (start_s or 0):
        raise InputError(f"the time range [{text}] must end after it starts")
    return start_s, end_s
