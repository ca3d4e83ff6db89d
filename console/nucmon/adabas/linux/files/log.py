"""Reads adanuc.log, in which a nucleus lists its parameters each time that it starts."""

import re
from collections.abc import Iterable, Iterator

from nucmon.adabas.linux.files.settings import MOST_KEPT, NucleusSettings
from nucmon.adabas.linux.printing import Message, date_in, message_in, without_secret

_PROGRAM = "ADANUC"
_SETTING = re.compile(r"setting +of +([a-z]\w{0,40}) *= *(.*)", re.IGNORECASE | re.ASCII)
_DATABASE = re.compile(r"database +(\d{1,5}),", re.IGNORECASE | re.ASCII)
_WORD = re.compile("[a-z]", re.IGNORECASE)


def is_log(lines: Iterable[str]) -> bool:
    return any(message.program == _PROGRAM for message in filter(None, map(message_in, lines)))


def read_log(lines: Iterable[str], whole: bool) -> Iterator[NucleusSettings]:
    """Yield the settings of each start. `whole` says whether the last line had its end."""
    start: NucleusSettings | None = None
    number, text = 0, ""
    for number, text in enumerate(lines, 1):
        message = message_in(text)
        if message is None or message.program != _PROGRAM:
            if start and _WORD.search(text):
                start.skip(number, text)
            continue
        if start is None or message.id == "STARTED":
            if start:
                yield _finished(start)
            start = NucleusSettings("adanuc.log", number, number)
        start.last_line = number
        _read_message(start, message, number)
    if start:
        if not whole and text.rstrip()[-1:].isdigit():
            start.distrust(number, "the file ends within that line")
        yield _finished(start)


def _read_message(start: NucleusSettings, message: Message, line: int) -> None:
    if message.id == "PARSET":
        if setting := _SETTING.fullmatch(message.text):
            start.assign(setting[1], setting[2], line)
        else:
            start.note("warning", _PROGRAM, "this setting is not NAME=VALUE, and is left out", line)
        return
    if message.id in ("STARTED", "DBSTART"):
        start.started = start.started or date_in(message.text)
    if message.id == "DBSTART" and (database := _DATABASE.match(message.text)):
        start.dbid = int(database[1])
    if len(start.messages) < MOST_KEPT:
        start.messages.append((line, message._replace(text=without_secret(message.text))))
    else:
        start.skip(line, f"the messages after the first {MOST_KEPT}")


def _finished(start: NucleusSettings) -> NucleusSettings:
    if start.dbid is None and isinstance(dbid := start.values.get("DBID"), int):
        start.dbid = dbid
    return start
