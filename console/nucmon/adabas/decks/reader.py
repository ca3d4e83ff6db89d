"""Reads an ADARUN deck into settings, and reports every mistake in it with its line."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from nucmon.adabas.adarun import ADARUN, CARD_COLUMNS, REPEATABLE
from nucmon.adabas.decks.cards import Card, find_cards
from nucmon.adabas.decks.spelling import objection_to
from nucmon.errors import InputError
from nucmon.formats.decoding import read_lines
from nucmon.formats.text import listed, quoted
from nucmon.settings.assignments import ParameterNames, UnknownNameError
from nucmon.settings.finding import Level, SettingFinding
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon.settings.values import describe_range, parse_value

MOST_BYTES = 1 << 20

PAIR = re.compile(r"(?:\([^()]*\)|,(?=[0-9])|[^,])+")
"""A comma starts a new pair unless it is in parentheses or a digit follows, as in 80,5,90,2."""

_MOST_FINDINGS = 500
_NAMES = ParameterNames(ADARUN.values())
_DEVICE_TYPE = re.compile(r"[0-9]{4}")
_NAME = re.compile(r"[A-Z][A-Z0-9._]*")
_NAME_IN_REMARK = re.compile(r"(?:^|,)\s*([A-Z][A-Z0-9]*)=")
_SYMBOL = re.compile(r"&[A-Z@#$][A-Z0-9@#$]*\.?")


@dataclass(slots=True)
class Deck:
    """The values in a deck and their lines, by full name, and the mistakes in how it is written."""

    values: dict[str, Value] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    findings: list[SettingFinding] = field(default_factory=list)
    objections: list[SettingFinding] = field(default_factory=list)  # of real Adabas alone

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
    repeated: dict[str, list[str]] = {}
    for card in cards:
        if len(deck.findings) >= _MOST_FINDINGS:
            message = f"the rest is not read, after {_MOST_FINDINGS} findings"
            deck.findings[_MOST_FINDINGS:] = [SettingFinding("error", "ADARUN", message, card.line)]
            break
        _read_card(deck, card, repeated)
    deck.values.update({name: " ".join(words) for name, words in repeated.items()})
    deck.objections += _indentation([card.line for card in cards if card.indented])
    return deck


def full_name(name: str) -> str | None:
    """The parameter that a name on a card stands for, or None if it is unknown or ambiguous."""
    candidates = _NAMES.candidates(name)
    return candidates[0].name if len(candidates) == 1 else None


class _Pair(NamedTuple):
    """One NAME=VALUE. It has either a value or a mistake."""

    name: str
    value: Value = None
    mistake: tuple[Level, str] | None = None
    objection: SettingFinding | None = None


def _read_card(deck: Deck, card: Card, repeated: dict[str, list[str]]) -> None:
    def report(level: Level, name: str, message: str) -> None:
        deck.findings.append(SettingFinding(level, name, message, card.line))

    name = "ADARUN"
    for text in PAIR.findall(card.pairs):
        name, value, mistake, objection = _read_pair(text, bool(card.remark))
        if mistake:
            report(mistake[0], name, mistake[1])
            continue
        if objection and len(deck.objections) < _MOST_FINDINGS:
            deck.objections.append(replace(objection, line=card.line))
        if name in REPEATABLE:
            repeated.setdefault(name, []).append(str(value))
        elif deck.values.get(name, value) != value:
            message = f"{name} is also on line {deck.lines[name]}; the last one is used"
            report("warning", name, message)
        deck.values[name], deck.lines[name] = value, card.line
    if card.overflow:
        message = f"{quoted(card.overflow)} is lost: ADARUN reads only to column {CARD_COLUMNS}"
        report("warning", name, message)
    elif card.remark and (lost := _lost_after_blank(deck, card)):
        verb = "is" if len(lost) == 1 else "are"
        message = f"{listed(lost)} {verb} lost: the blank before it ends the card"
        report("warning", lost[0], message)


@lru_cache(maxsize=1024)
def _read_pair(pair: str, before_remark: bool) -> _Pair:
    name, sign, text = pair.partition("=")
    if not sign or not _NAME.fullmatch(name):
        hint = "; a blank ends the card, so write none around =" if before_remark else ""
        message = f"{quoted(pair)} is not NAME=VALUE{hint}"
        return _Pair(full_name(name) or "ADARUN", mistake=("error", message))
    try:
        parameter = _NAMES.find(name)
        name = parameter.name
        value = _card_value(parameter, text)
    except InputError as error:
        level: Level = "warning" if isinstance(error, UnknownNameError) else "error"
        return _Pair(name, mistake=(level, str(error)))
    return _Pair(name, value, objection=objection_to(parameter, text, value))


def _card_value(parameter: Parameter, text: str) -> Value:
    """Cards are stricter than the command line, because real Adabas has to read them too."""
    if symbol := _SYMBOL.search(text):
        problem = f"the JCL symbol {symbol[0]} is unresolved; put its value in the deck"
    elif not text:
        problem = f"it needs a value straight after the =; it takes {describe_range(parameter)}"
    elif "," in text and parameter.unit is not Unit.TEXT:
        problem = f"write {quoted(text)} without commas, which separate parameters on a card"
    elif parameter.name == "DEVICE" and _DEVICE_TYPE.fullmatch(text):
        return text  # a site can define types of its own
    else:
        return parse_value(parameter, text)
    raise InputError(f"{parameter.name}: {problem}")


def _lost_after_blank(deck: Deck, card: Card) -> list[str]:
    """The parameters that a stray blank has pushed into the card's remark.

    One that the card also sets before the blank is not lost.
    """
    if not _NAME_IN_REMARK.match(card.remark):
        return []
    names = dict.fromkeys(map(full_name, _NAME_IN_REMARK.findall(card.remark)))
    return [name for name in names if name and deck.lines.get(name) != card.line]


def _indentation(lines: list[int]) -> Iterator[SettingFinding]:
    # This is only a warning, because the blanks often come from copying the deck.
    if lines:
        others = f", here and on {len(lines) - 1} more" * (len(lines) > 1)
        message = f"ADARUN is indented{others}; real Adabas needs it in columns 1 to 6"
        yield SettingFinding("warning", "ADARUN", message, lines[0])
