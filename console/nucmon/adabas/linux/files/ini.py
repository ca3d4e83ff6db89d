"""Reads DBnnn.INI, whose topics open with `[NAME]`, close with `[NAME-END]`, and nest."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from nucmon.adabas.linux.catalog import PARAMETERS, own_name
from nucmon.adabas.linux.files.settings import NucleusSettings
from nucmon.adabas.linux.printing import without_secret
from nucmon.errors import InputError
from nucmon.formats.text import quoted

MOST_LINES = 20_000

_NUCLEUS_TOPIC = "NUCPARMS"
_MOST_DEPTH = 32
_FILE_NAME = re.compile(r"db(\d{3,5})\.ini", re.IGNORECASE | re.ASCII)
_CONTROL = r"(?:[01+-]?\s*)"  # a printer's control character
_REMARK = r"\s*(?:#.*)?"
_EMPTY = re.compile(_CONTROL + r"(?:#.*)?")
_TOPIC = re.compile(rf"{_CONTROL}\[([^\[\]#]{{1,80}})\]{_REMARK}")
_ITEM = re.compile(rf"{_CONTROL}([A-Za-z_][\w.-]{{0,80}})\s*(?:=\s*(.*)|#.*)?")
_QUOTED = re.compile(rf"""(['"])((?:(?!\1).|\1\1)*)\1{_REMARK}""")


class _Item(NamedTuple):
    line: int
    topic: str  # the innermost
    name: str
    text: str  # all that follows the equals sign


def is_ini(lines: Iterable[str]) -> bool:
    """Other programs' INI files have no closing lines, so these tell it from them."""
    topics = filter(None, map(_topic, lines))
    return any(topic == _NUCLEUS_TOPIC or topic.endswith("-END") for topic in topics)


def read_ini(lines: Iterable[str], file_name: str) -> NucleusSettings:
    ini = _Ini()
    for number, text in enumerate(lines, 1):
        if number > MOST_LINES:
            raise InputError(f"line {number:,}: an INI file is read up to {MOST_LINES:,} lines")
        if not _EMPTY.fullmatch(text := text.strip()):
            ini.read(number, text)
    settings = ini.finished()
    named, given = _FILE_NAME.fullmatch(file_name), settings.values.get("DBID")
    settings.dbid = int(named[1]) if named else given if isinstance(given, int) else None
    return settings


class _Ini:
    def __init__(self) -> None:
        self._settings = NucleusSettings("DBnnn.INI", 1, 1)
        self._open: list[tuple[str, int]] = []  # each topic with its line, the innermost last
        self._items: list[_Item] = []
        self._has_nucleus_topic = False

    def read(self, line: int, text: str) -> None:
        self._settings.last_line = line
        if topic := _topic(text):
            self._has_nucleus_topic |= topic.removesuffix("-END") == _NUCLEUS_TOPIC
            if topic.endswith("-END"):
                self._close(topic.removesuffix("-END"), line)
            elif len(self._open) < _MOST_DEPTH:
                self._open.append((topic, line))
            else:
                self._error(topic, f"topics are nested over {_MOST_DEPTH} deep", line)
        elif item := _ITEM.fullmatch(text):
            topic = self._open[-1][0] if self._open else ""
            self._items.append(_Item(line, topic, item[1].upper(), item[2] or ""))
        else:
            message = f"{quoted(without_secret(text))} is neither [TOPIC] nor NAME = VALUE"
            self._error("INI", message, line)

    def finished(self) -> NucleusSettings:
        settings = self._settings
        for item in self._items:
            if self._is_parameter(item):
                self._assign(item)
            else:
                settings.skip(item.line, f"{item.name} in [{item.topic}]")
        if self._open:
            settings.distrust(settings.last_line, "the file ends there, inside a topic")
        self._unclosed(0)
        return settings

    def _is_parameter(self, item: _Item) -> bool:
        """No real file was at hand, so one without the expected topic is read by its names."""
        if self._has_nucleus_topic:
            return item.topic == _NUCLEUS_TOPIC
        return own_name(item.name) in PARAMETERS

    def _assign(self, item: _Item) -> None:
        if not item.text.startswith(("'", '"')):
            self._settings.assign(item.name, item.text.partition("#")[0].strip(), item.line)
        elif value := _QUOTED.fullmatch(item.text):
            self._settings.assign(item.name, value[2].replace(value[1] * 2, value[1]), item.line)
        else:
            self._error(item.name, f"{item.name}: its quotes do not match", item.line)

    def _close(self, topic: str, line: int) -> None:
        names = [name for name, _ in self._open]
        if topic in names:
            self._unclosed(len(names) - names[::-1].index(topic))
            self._open.pop()
            return
        self._error(topic, f"[{topic}-END] closes a topic that is not open", line)
        # In a pasted part, the items before this line are the topic's.
        for index in reversed(range(len(self._items))):
            if self._items[index].topic:
                break
            self._items[index] = self._items[index]._replace(topic=topic)

    def _unclosed(self, depth: int) -> None:
        for topic, line in self._open[depth:]:
            self._error(topic, f"[{topic}] is not closed by [{topic}-END]", line)
        del self._open[depth:]

    def _error(self, name: str, message: str, line: int) -> None:
        self._settings.note("error", name, message, line)


def _topic(line: str) -> str | None:
    match = _TOPIC.fullmatch(line.strip())
    return match[1].strip().upper() if match else None
