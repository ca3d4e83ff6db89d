"""The log of messages: folded, filtered and searched. Only the lines in sight are drawn."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from nucmon.formats.text import format_clock
from nucmon.source import Event
from nucmon.ui.draw.lines import Chunk, Line, fit, inked, pad, printable, wrap
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.journal import MESSAGES
from nucmon.ui.panels.panel import Glossary, Panel

_FOLD_WITHIN_S = 60
_ID_WIDTH = 7
_BOTH_TIMES_WIDTH = 120
_DIGITS = re.compile(r"\d[\d.,]*")
_SEVERITIES = {"info": ("I", ""), "warning": ("W", "warning"), "error": ("E", "error")}
_KIND_INKS = {"command": "strong", "change": "title", "mark": "good", "reset": "good"}
_PREFIXES = {"command": "===> ", "mark": "Mark: "}


class Entry(NamedTuple):
    event: Event  # the last of its repeats
    number: int  # the position of that event among all events of the run
    repeats: int = 1


class LogPanel(Panel):
    def __init__(self, title: str, keeps: Callable[[Event], bool], *, folds: bool = True) -> None:
        super().__init__(title)
        self.filter = ""
        self.sought = ""
        self.anchor: int | None = None  # the number of the bottom event; None follows new events
        self.page_rows = 1
        self._keeps = keeps
        self._folds = folds
        self._found: int | None = None
        self._made_for: object = None
        self._entries: Sequence[Entry] = ()

    def scroll(self, entries: int) -> None:
        last = len(self._entries) - 1
        at = max(self._lowest() + entries, 0)
        self.anchor = self._entries[at].number if at < last else None

    def find(self, frame: Frame, text: str) -> bool:
        """Goes to the newest match. Searching for the same text again finds the next older one."""
        self._read(frame)
        again = self._found if text == self.sought else None
        self.sought = text
        matches = [e.number for e in self._entries if _holds(e.event, text.casefold())]
        older = [number for number in matches if again is None or number < again] or matches
        self._found = older[-1] if older else None
        if older:
            self.anchor = self._found
            self.scroll(self.page_rows // 3)
        return bool(older)

    def need(self, frame: Frame, width: int) -> int:
        return 1

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        self._read(frame)
        lines: list[Line] = []
        at = lowest = self._lowest()
        while at >= 0 and len(lines) < height:
            lines[:0] = self._lines(frame, self._entries[at], width)
            at -= 1
        lines = lines[-height:]
        while len(lines) < height and lowest + 1 < len(self._entries):  # scrolled past the top
            lowest += 1
            lines += self._lines(frame, self._entries[lowest], width)
            self.anchor = self._entries[lowest].number
        self.page_rows = max(lowest - at - 1, 1)
        return lines or [[Chunk("No message", "dim")]]

    def note(self, frame: Frame) -> Line:
        note = [Chunk(f"/{self.filter}  ", "warning")] if self.filter else []
        return [
            *note,
            Chunk(f"{len(self._entries):,} line{'s' * (len(self._entries) != 1)}", "dim"),
        ]

    def foot(self, frame: Frame) -> Line:
        return [Chunk("Following" if self.anchor is None else "More...", "strong")]

    def glossary(self, frame: Frame) -> Glossary:
        return [
            ("Time", "The time of day and, if there is room, the time since the start"),
            ("I, W, E", "Severity: information, warning or error"),
            ("Id", "NUC is the engine, OPR the operator, SET settings and REC the recording"),
            ("(12 times)", "Twelve messages that differ only in their numbers; this is the last"),
        ]

    def _lowest(self) -> int:
        anchor, entries = self.anchor, self._entries
        below = 0 if anchor is None else sum(entry.number > anchor for entry in entries)
        return max(len(entries) - 1 - below, 0) if entries else -1

    def _read(self, frame: Frame) -> None:
        journal = frame.track.journal
        count = journal.count(frame.horizon_t)
        if (journal, count, self.filter) == self._made_for:
            return
        self._made_for = (journal, count, self.filter)
        events, terms = journal.messages(frame.horizon_t), self.filter.casefold().split()
        entries = [
            Entry(event, number)
            for number, event in enumerate(events, count - len(events))
            if self._keeps(event) and all(_holds(event, term) for term in terms)
        ]
        self._entries = _fold(entries) if self._folds else entries

    def _lines(self, frame: Frame, entry: Entry, width: int) -> list[Line]:
        event = entry.event
        letter, level_ink = _SEVERITIES.get(event.level, ("?", ""))
        ink = level_ink or _KIND_INKS.get(event.kind, "")
        named = event.kind in ("alert", "reset")
        head = [
            Chunk(f"{frame.wall_time(event.t):%H:%M:%S} ", "dim"),
            Chunk(fit(event.kind.upper() if named else event.id, _ID_WIDTH), "dim"),
            Chunk(f"{letter} ", level_ink or "dim"),
        ]
        if width >= _BOTH_TIMES_WIDTH:
            head.insert(1, Chunk(f"+{format_clock(event.t)} ", "dim"))
        indent = sum(len(chunk.text) for chunk in head)
        text = printable((f"{event.id}: " if named else _PREFIXES.get(event.kind, "")) + event.text)
        if entry.repeats > 1:
            text += f"  ({entry.repeats:,} times)"
        parts = [line[0].text for line in wrap(text, width - indent)] or [""]
        lines = [
            [*(head if n == 0 else [Chunk(" " * indent)]), *self._marked(part, ink)]
            for n, part in enumerate(parts)
        ]
        if self.sought and entry.number == self._found:
            return [inked(pad(line, width), "selected") for line in lines]
        return lines

    def _marked(self, text: str, ink: str) -> Line:
        if not self.sought:
            return [Chunk(text, ink)]
        parts = re.split(f"({re.escape(self.sought)})", text, flags=re.IGNORECASE)
        return [Chunk(part, "warning reverse" if n % 2 else ink) for n, part in enumerate(parts)]


def _holds(event: Event, term: str) -> bool:
    return term in f"{event.id} {event.level} {event.kind} {event.text}".casefold()


@lru_cache(2 * MESSAGES)
def _pattern(text: str) -> str:
    return _DIGITS.sub("#", text)


def _fold(entries: Sequence[Entry]) -> list[Entry]:
    """Replaces a message with its later repeat, unless a command or an alert came between."""
    folded: list[Entry | None] = []
    places: dict[tuple[str, int | None, str], int] = {}
    for entry in entries:
        event = entry.event
        if event.kind == "message":
            key = (event.id, event.nucleus, _pattern(event.text))
            earlier = folded[places[key]] if key in places else None
            if earlier and event.t - earlier.event.t <= _FOLD_WITHIN_S:
                folded[places[key]] = None
                entry = entry._replace(repeats=earlier.repeats + 1)
            places[key] = len(folded)
        else:
            places.clear()
        folded.append(entry)
    return [entry for entry in folded if entry]
