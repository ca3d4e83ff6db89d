"""Changes values on a user's own cards, and leaves all else in the deck where it is."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from nucmon.adabas.adarun import ADARUN, CARD_COLUMNS, REPEATABLE
from nucmon.adabas.decks.cards import MARGIN, find_cards
from nucmon.adabas.decks.reader import PAIR, full_name
from nucmon.adabas.decks.spelling import card_text
from nucmon.settings.parameter import Value

_KEYWORD = "ADARUN"
_PARTS = re.compile(r"(?P<keyword>.{6}\s*)(?P<pairs>\S*)(?P<gap>\s*)(?P<remark>.*?)\s*", re.DOTALL)
_SEQUENCE_NUMBER = re.compile(r"(\w{0,7}?)([0-9]{1,8})\s*")
_SEQUENCE_STEPS = (10, 1)


@dataclass(slots=True)
class _Pair:
    text: str
    name: str | None  # None if the catalogue does not have it
    changed: bool = False


@dataclass(slots=True)
class _Card:
    """A line with a card, and the pairs that go on new cards after it."""

    line: str
    pairs: list[_Pair] = field(init=False)
    changed: bool = False
    added: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.pairs = []
        for text in PAIR.findall(self._parts()["pairs"]):
            name, sign, _ = text.partition("=")
            self.pairs.append(_Pair(text, full_name(name) if sign else None))

    def lines(self, following: str) -> list[str]:
        """The lines that take this one's place. `following` is the next line of the file."""
        margin, _, beyond = _columns(self.line)
        lines, moved = [self.line], []
        if self.changed:
            while (statement := self._statement()) is None:
                name = next(pair.name for pair in reversed(self.pairs) if pair.changed)
                moved += [pair.text for pair in self.pairs if pair.name == name]
                self.pairs = [pair for pair in self.pairs if pair.name != name]
            lines = [self._laid_out(margin, statement, beyond)] if statement else []
        blank_margin = re.sub(r"\S", " ", margin)  # a carriage-control character is not repeated
        new = [*moved, *self.added]
        numbers = _sequence_numbers(beyond, _columns(following)[2], len(new))
        for text, number in zip(new, numbers, strict=True):
            name, _, value = text.partition("=")
            statement = self.in_its_case(f"{_KEYWORD} {full_name(name)}={value}")
            lines.append(self._laid_out(blank_margin, statement, number))
        return lines

    def in_its_case(self, text: str) -> str:
        return text.lower() if self._parts()["keyword"].islower() else text

    def _parts(self) -> re.Match[str]:
        parts = _PARTS.fullmatch(_columns(self.line)[1])
        assert parts  # every card begins with its keyword
        return parts

    def _statement(self) -> str | None:
        """Columns 1 to 72 with the present pairs, or None if they do not fit."""
        parts = self._parts()
        if not self.pairs:  # a remark that stood alone after the keyword would be read as pairs
            return "*".ljust(parts.start("remark")) + parts["remark"] if parts["remark"] else ""
        comma = "," * parts["pairs"].endswith(",")
        statement = parts["keyword"] + ",".join(pair.text for pair in self.pairs) + comma
        if parts["remark"]:
            same_width = len(statement) == parts.end("pairs")
            gap = parts["gap"] if same_width else " " * (parts.start("remark") - len(statement))
            statement += (gap or " ") + parts["remark"]
        return statement if len(statement) <= CARD_COLUMNS else None

    def _laid_out(self, margin: str, statement: str, beyond: str) -> str:
        line = margin + (statement.ljust(CARD_COLUMNS) + beyond if beyond else statement)
        padded = self.line.endswith(" ") or len(self.line) > len(margin) + CARD_COLUMNS
        return line.ljust(len(self.line)) if padded else line


def edit_cards(
    lines: Sequence[str], changes: Mapping[str, Value], origin: str
) -> dict[int, list[str]]:
    """The new lines for each line that changes, by its number. None removes a parameter."""
    cards = {card.line: _Card(lines[card.line - 1]) for card in find_cards(lines, origin)[0]}
    for name, value in changes.items():
        _change(list(cards.values()), name, value)
    return {
        number: card.lines(following="".join(lines[number : number + 1]))
        for number, card in cards.items()
        if card.changed or card.added
    }


def _change(cards: Sequence[_Card], name: str, value: Value) -> None:
    places = [(card, pair) for card in cards for pair in card.pairs if pair.name == name]
    values: list[Value]
    if value is None:
        values = []
    elif name in REPEATABLE:
        values = [*str(value).split()]
    else:  # every mention changes, so that it does not matter which one Adabas takes
        values = [value] * max(len(places), 1)
    for (card, pair), each in zip(places, values, strict=False):
        spelt, _, old = pair.text.partition("=")
        new = card_text(ADARUN[name], each, suffix=not old.isdigit())
        if new != old.upper():
            pair.text = f"{spelt}={card.in_its_case(new)}"
            pair.changed = card.changed = True
    for card, pair in places[len(values) :]:
        card.pairs = [other for other in card.pairs if other is not pair]
        card.changed = True
    if further := values[len(places) :]:
        card = places[-1][0] if places else _last_of_group(cards, ADARUN[name].group)
        card.added += [f"{name}={card_text(ADARUN[name], each)}" for each in further]


def _last_of_group(cards: Sequence[_Card], group: str) -> _Card:
    """The last card with a parameter of this group, or else the last of all."""
    for card in reversed(cards):
        if any(pair.name and ADARUN[pair.name].group == group for pair in card.pairs):
            return card
    return cards[-1]


def _columns(line: str) -> tuple[str, str, str]:
    """A line's margin, its columns 1 to 72, and the rest."""
    start = margin.end() if (margin := MARGIN.match(line)) else 0
    return line[:start], line[start : start + CARD_COLUMNS], line[start + CARD_COLUMNS :]


def _sequence_numbers(before: str, after: str, count: int) -> list[str]:
    """Numbers for new cards between two lines. A card for which none is left gets none."""
    numbers: list[str] = []
    if first := _SEQUENCE_NUMBER.fullmatch(before):
        prefix, digits = first.groups()
        last = _SEQUENCE_NUMBER.fullmatch(after)
        end = int(last[2]) if last and last[1] == prefix else 10 ** len(digits)
        step = next((each for each in _SEQUENCE_STEPS if int(digits) + each * count < end), 1)
        free = range(int(digits) + step, end, step)[:count]
        numbers = [f"{prefix}{number:0{len(digits)}}" for number in free]
    return numbers + [""] * (count - len(numbers))
