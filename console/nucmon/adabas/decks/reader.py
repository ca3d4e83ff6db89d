"""Reads an ADARUN deck into settings, and reports every mistake in it with its line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from nucmon.adabas.adarun import ADARUN, CARD_COLUMNS, REPEATABLE
from nucmon.adabas.decks.cards import Card, find_cards
from nucmon.errors import InputError
from nucmon.formats.decoding import read_lines
from nucmon.formats.text import listed, quoted
from nucmon.settings.assignments import UnknownNameError, find_parameter
from nucmon.settings.finding import Level, SettingFinding
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon.settings.values import describe_range, parse_value

MOST_BYTES = 1 << 20

_MOST_FINDINGS = 500
# A comma starts a new pair unless it is in parentheses or a digit follows, as in 80,5,90,2.
_PAIR = re.compile(r"(?:\([^()]*\)|,(?=[0-9])|[^,])+")
_NAME = re.compile(r"[A-Z][A-Z0-9._]*")
_NAME_IN_REMARK = re.compile(r"(?:^|,)\s*([A-Z][A-Z0-9]*)=")
_SYMBOL = re.compile(r"&[A-Z@#$][A-Z0-9@#$]*\.?")


@dataclass(slots=True)
class Deck:
    """The values in a deck and their lines, by full name, and the mistakes in how it is written."""

    values: dict[str, Value] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    findings: list[SettingFinding] = field(default_factory=list)

    def locate(self, finding: SettingFinding) -> SettingFinding:
        """Give the finding the line of the first of its settings that appears in the deck."""
        lines = (self.lines[name] for name in finding.names if name in self.lines)
        return replace(finding, line=next(lines, None))


def read_deck(path: Path) -> Deck:
    """Read bare cards or a job. Raises InputError only for a file that is no deck at all."""
    return parse_deck(read_lines(path, "deck", MOST_BYTES), str(path))


def parse_deck(lines: Iterable[str], origin: str) -> Deck:
    """As `read_deck`, from lines of text. `origin` names them in messages."""
    cards, findings = find_cards(lines, origin)
    deck = Deck(findings=findings)
    for card in cards:
        if len(deck.findings) >= _MOST_FINDINGS:
            message = f"the rest is not read, after {_MOST_FINDINGS} findings"
            deck.findings[_MOST_FINDINGS:] = [SettingFinding("error", "ADARUN", message, card.line)]
            break
        for level, name, message in _read_card(deck, card):
            deck.findings.append(SettingFinding(level, name, message, card.line))
    return deck


_Mistakes = Iterator[tuple[Level, str, str]]


def _read_card(deck: Deck, card: Card) -> _Mistakes:
    name = "ADARUN"
    for pair in _PAIR.findall(card.pairs):
        name, sign, text = pair.partition("=")
        if not sign or not _NAME.fullmatch(name):
            hint = "; a blank ends the card, so write none around =" if card.remark else ""
            yield "error", _full_name(name) or "ADARUN", f"{quoted(pair)} is not NAME=VALUE{hint}"
            continue
        try:
            parameter = find_parameter(ADARUN.values(), name)
        except UnknownNameError as error:
            yield "warning", name, str(error)
        except InputError as error:
            yield "error", name, str(error)
        else:
            name = parameter.name
            yield from _assign(deck, card.line, parameter, text)
    if card.overflow:
        message = f"{quoted(card.overflow)} is lost: ADARUN reads only to column {CARD_COLUMNS}"
        yield "warning", name, message
    elif lost := _lost_after_blank(deck, card):
        verb = "is" if len(lost) == 1 else "are"
        yield "warning", lost[0], f"{listed(lost)} {verb} lost: the blank before it ends the card"


def _assign(deck: Deck, line: int, parameter: Parameter, text: str) -> _Mistakes:
    name = parameter.name
    try:
        value = _card_value(parameter, text)
    except InputError as error:
        yield "error", name, str(error)
        return
    earlier = deck.values.get(name)
    if earlier is not None and name in REPEATABLE:
        value = f"{earlier} {value}"
    elif earlier not in (None, value):
        yield "warning", name, f"{name} is also on line {deck.lines[name]}; the last one is used"
    deck.values[name], deck.lines[name] = value, line


def _card_value(parameter: Parameter, text: str) -> Value:
    """Cards are stricter than the command line, because real Adabas has to read them too."""
    if symbol := _SYMBOL.search(text):
        problem = f"the JCL symbol {symbol[0]} is unresolved; put its value in the deck"
    elif not text:
        problem = f"it needs a value straight after the =; it takes {describe_range(parameter)}"
    elif "," in text and parameter.unit is not Unit.TEXT:
        problem = f"write {quoted(text)} without commas, which separate parameters on a card"
    else:
        return parse_value(parameter, text)
    raise InputError(f"{parameter.name}: {problem}")


def _lost_after_blank(deck: Deck, card: Card) -> list[str]:
    """The parameters that a stray blank has pushed into the card's remark.

    One that the card also sets before the blank is not lost.
    """
    if not _NAME_IN_REMARK.match(card.remark):
        return []
    names = dict.fromkeys(map(_full_name, _NAME_IN_REMARK.findall(card.remark)))
    return [name for name in names if name and deck.lines.get(name) != card.line]


def _full_name(name: str) -> str | None:
    try:
        return find_parameter(ADARUN.values(), name).name
    except InputError:
        return None
