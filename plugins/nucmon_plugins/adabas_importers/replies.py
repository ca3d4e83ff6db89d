"""Finds a nucleus's replies to operator commands among the other lines of a system log.

A line that may have been cut loses its last value here, so that no later step can trust it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from nucmon.importing.importer import Line, Listing

DPARM, DSTAT, DRES, DTH, DUQ = "16", "17", "28", "18", "11"  # the numbers of their messages
COMPLETED = "41"
STARTING = ("01", "03")

_MESSAGE = re.compile(
    r"(?:(?P<job>(?:STC|JOB|[SJ]\d\d)\d{5}) +)?\+?ADAN(?P<id>\w\w) +(?P<dbid>\d{5}) +"
    r"(?P<at>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) (?P<text>.*)",
    re.ASCII,
)
# The lines that only one reply can have. They are read without their message id too, which a
# continuation lacks and a paste may have lost. DPARM's lines could as well be a deck's.
_UNMISTAKABLE = {
    DSTAT: re.compile(r"(?:(?:READ I/OS|WRITE I/OS?) A|NR\. OF COMMANDS|NR\. OF FMT-TRAN\.)=.*"),
    DRES: re.compile(r"\b[A-Z]{2}[A-Z ]{0,2}-POOL +\d+(?: .*)?$"),
    DTH: re.compile(r"THN=\d+,ST=.*"),
    DUQ: re.compile(r"(?:USER=\w+,JN=|,TID=.*\(|TY=..?,LA=).*"),
}
_WORDS = ("adan", "read i/os a=", "write i/o", "nr. of ", "-pool", ",st=", ",jn=", ",tid=", ",la=")
_COLOUR = re.compile("\x1b\\[[0-9;]*m")
_BROKEN_OFF = re.compile(r"NR\. OF [^,]*,[^=]*=?|[A-Z]+=[^ ]*,[A-Z]*=?")
_LAST_VALUE = re.compile(r"(?<==)\w*$|\d+$")
_SCREEN_COLUMNS = 35  # what an 80-column screen leaves for a reply's text
_CONTINUES_WITHIN = 3  # lines, as other jobs' messages come between


@dataclass(slots=True)
class Reply:
    """The lines of one reply. Their text is in upper case, and has lost the log's margin."""

    kind: str
    dbid: int | None
    job: str | None
    at: datetime | None  # the local time
    lines: list[Line] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ended_on: int | None = None  # the line that says "Function completed"

    @property
    def last_line(self) -> int:
        return self.ended_on or self.lines[-1].number


def find_replies(listing: Listing, most_lines: int) -> tuple[list[Reply], Line | None]:
    """Return the replies in order, and the first line past `most_lines` if there is one."""
    replies: list[Reply] = []
    unfinished: dict[tuple[int | None, str | None], Reply] = {}
    excess = None
    for count, (line, heading) in enumerate(_reply_lines(listing)):
        if count == most_lines:
            excess = line
            break
        nucleus = heading.dbid, heading.job
        reply = unfinished.get(nucleus)
        if heading.at is None and replies and _continues(replies[-1], heading.kind, line):
            reply = replies[-1]
        elif reply and heading.kind == COMPLETED:
            unfinished.pop(nucleus).ended_on = line.number
            continue
        elif not reply or not _goes_on(reply, heading, line):
            replies.append(reply := heading)
            unfinished[nucleus] = reply
        reply.lines.append(line)
    _distrust_cut_values(replies)
    return replies, excess


def _reply_lines(listing: Listing) -> Iterator[tuple[Line, Reply]]:
    """Yield the text of each line, with the empty reply that it would begin."""
    for number, raw in listing.lines_with(*_WORDS):
        text = _COLOUR.sub("", raw).replace("\xa0", " ").upper().rstrip()
        if found := _MESSAGE.search(text):
            if at := _local_time(found["at"]):
                heading = Reply(found["id"], int(found["dbid"]), found["job"], at)
                yield Line(number, found["text"]), heading
            continue
        for kind, pattern in _UNMISTAKABLE.items():
            if found := pattern.search(text):
                yield Line(number, found[0]), Reply(kind, None, None, None)
                break


def _local_time(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError, OSError):
        return None


def _continues(reply: Reply, kind: str, line: Line) -> bool:
    near = line.number - reply.last_line <= _CONTINUES_WITHIN
    return near and reply.kind == kind and not reply.ended_on and not _repeats(reply, line)


def _goes_on(reply: Reply, heading: Reply, line: Line) -> bool:
    """A log that was filtered by message id lacks the line that ends each reply."""
    return reply.kind == heading.kind and not _repeats(reply, line)


def _repeats(reply: Reply, line: Line) -> bool:
    """Whether the line has the label that the reply began with, and so begins the next one."""
    first = reply.lines[0].text
    if reply.kind in (DTH, DUQ):
        return line.text.partition(",")[0] == first.partition(",")[0]
    return re.split(r"[=\d]", line.text)[0].strip() == re.split(r"[=\d]", first)[0].strip()


def _distrust_cut_values(replies: list[Reply]) -> None:
    """A margin shows where a line breaks off in a word. A screen's margin need not show."""
    texts = [line.text for reply in replies for line in reply.lines]
    margins = {len(text) for text in texts if _BROKEN_OFF.fullmatch(text)}
    if max(map(len, texts), default=0) == _SCREEN_COLUMNS:
        margins.add(_SCREEN_COLUMNS)
    for reply in replies:
        widths = [len(line.text) for line in reply.lines]
        widest, last = max(widths), len(widths) - 1
        in_columns = reply.kind == DRES and widths[-2:] == [widths[-1]] * 2
        for index, width in enumerate(widths):
            if width == widest and width in margins:
                _drop_last_value(reply, index, "at the margin of a screen")
            elif index == last and reply is replies[-1] and not (reply.ended_on or in_columns):
                _drop_last_value(reply, index, "where the reply breaks off")


def _drop_last_value(reply: Reply, index: int, where: str) -> None:
    number, text = reply.lines[index]
    if (value := _LAST_VALUE.search(text)) and value[0]:
        reply.lines[index] = Line(number, text[: value.start()])
        label = re.split("[ ,]", text)[-1] if "=" in text else "its last number"
        reply.warnings.append(f"line {number}: {label} ends {where}, so it is not trusted")
