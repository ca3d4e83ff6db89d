"""Finds the nucleus's ADARUN cards among the lines of a bare deck or a job."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from nucmon.adabas.adarun import CARD_COLUMNS
from nucmon.errors import InputError
from nucmon.formats.text import listed, quoted
from nucmon.settings.finding import SettingFinding

MARGIN = re.compile(r"\s*(?:([01+-])\s*(?=ADARUN|/|\*|$))?", re.IGNORECASE)
"""Indentation and a printer's carriage-control character. Column 1 comes after them."""

_CARD = re.compile(r"ADARUN(?:\s+(\S*)\s*(.*))?")
_SEQUENCE_NUMBER = re.compile(r"[A-Z0-9]{4}[0-9]{4}")
_BLANK_CARD = re.compile(r"[01+-]?\s{71,}\w{1,8}\s*")
_STATEMENT = re.compile(r"//(\S*)\s+(DD|EXEC|JOB)\s+(\S*)")
_DATA_SET = re.compile(r"DSN(?:AME)?=([^,\s]+)")
_DELIMITER = re.compile(r"DLM='?([^'\s,]{2})")
_PROGRAM = re.compile(r"(?:^|,)PROG(?:R|RA|RAM)?=([^,]*)")
_CARD_DD_NAMES = ("DDCARD", "CARD")
_MOST_STRAY_LINES = 20

ELSEWHERE = "DDCARD"
"""Among the related names of the finding that some of the cards are in another file."""


class Card(NamedTuple):
    """An ADARUN statement, in upper case."""

    line: int
    pairs: str  # up to the first blank
    remark: str  # what follows that blank, which ADARUN does not read
    overflow: str  # the part of the pairs beyond the last column, which is not read either
    indented: bool = False  # it starts to the right of the file's column 1


@dataclass(slots=True)
class _DdInput:
    """The lines of one DD statement and those concatenated to it. A bare deck has no DD name."""

    name: str = ""
    cards: list[Card] = field(default_factory=list)
    strays: list[tuple[int, str]] = field(default_factory=list)
    data_sets: list[tuple[int, str]] = field(default_factory=list)

    def preference(self) -> tuple[bool, bool]:
        """Cards under DDCARD are preferred, and then those that start the nucleus."""
        programs = _PROGRAM.findall(",".join([card.pairs for card in self.cards]))
        return self.name in ("", *_CARD_DD_NAMES), "ADANUC" in programs


def find_cards(lines: Iterable[str], origin: str) -> tuple[list[Card], list[SettingFinding]]:
    """Return the cards, and findings about the other lines. Raises InputError if it is no deck."""
    inputs = _dd_inputs(list(lines))
    with_cards = [each for each in inputs if each.cards]
    elsewhere = [name for e in inputs if e.name in _CARD_DD_NAMES for _, name in e.data_sets]
    if not with_cards and elsewhere:
        where = listed([quoted(name) for name in elsewhere[:3]])
        raise InputError(f"{origin} holds no ADARUN cards: they are in {where}; give that instead")
    if not with_cards:
        raise InputError(f"{origin} is no deck: none of its lines begins with ADARUN")
    chosen = max(with_cards, key=_DdInput.preference)
    if len(chosen.strays) > max(_MOST_STRAY_LINES, len(chosen.cards)):
        raise InputError(f"{origin} is no deck: most of its lines are neither ADARUN cards nor JCL")

    findings = []
    for line, text in chosen.strays:
        message = f"{quoted(text)} is no card: each begins with ADARUN, and a comment with *"
        findings.append(SettingFinding("error", "ADARUN", message, line))
    for line, name in chosen.data_sets:
        message = f"DDCARD also reads {quoted(name)}, whose cards are not in this file"
        findings.append(SettingFinding("warning", "ADARUN", message, line, related=(ELSEWHERE,)))
    for other in with_cards:
        if other is not chosen:
            message = f"these cards are skipped; those from line {chosen.cards[0].line} are read"
            findings.append(SettingFinding("info", "ADARUN", message, other.cards[0].line))
    return chosen.cards, findings


def _dd_inputs(lines: list[str]) -> list[_DdInput]:
    inputs = [_DdInput()]
    delimiter = None
    page_margin = _page_margin(lines)
    for number, line in enumerate(lines, start=1):
        upper = line.upper()
        whole = (upper if upper.startswith("ADARUN") else MARGIN.sub("", upper, count=1)).rstrip()
        text, current = whole[:CARD_COLUMNS].rstrip(), inputs[-1]
        if delimiter and text.startswith(delimiter):
            delimiter = None
        elif card := _CARD.fullmatch(text):
            pairs, remark = card.groups("")
            indented = upper.index("ADARUN") > page_margin
            current.cards.append(Card(number, pairs, remark, _overflow(whole, card), indented))
        elif text.startswith("//") and not text.startswith("//*"):
            statement = _STATEMENT.match(text)
            if statement and (statement[1] or statement[2] != "DD"):
                current = _DdInput(statement[1].rpartition(".")[2] if statement[2] == "DD" else "")
                inputs.append(current)
            if data_set := _DATA_SET.search(text):
                current.data_sets.append((number, data_set[1]))
            if given := _DELIMITER.search(text):
                delimiter = given[1]
        elif text and not text.startswith(("*", "/")) and not _BLANK_CARD.fullmatch(line):
            current.strays.append((number, text))
    return inputs


def _page_margin(lines: Iterable[str]) -> int:
    """The columns that printing or pasting put before every line, as far as the file shows them.

    JCL always begins in column 1, and so does whatever follows a carriage-control character.
    """
    shifted = (MARGIN.match(line) for line in lines if not line.startswith(("ADARUN", "*")))
    telling = (m for m in shifted if m and (m[1] or m.string.startswith("//", m.end())))
    return min((margin.end() for margin in telling), default=0)


def _overflow(whole: str, card: re.Match[str]) -> str:
    if card.end(1) < CARD_COLUMNS or _SEQUENCE_NUMBER.fullmatch(beyond := whole[CARD_COLUMNS:]):
        return ""
    return re.split(r"\s", beyond, maxsplit=1)[0].removesuffix(",")
