"""The columns of each ranking, which the Top screen and reports share."""

from collections.abc import Iterator
from typing import NamedTuple

from nucmon.analysis.section import Field, Section
from nucmon.analysis.top.ranking import Ranker, Rankings, is_timed
from nucmon.metrics.schema import Row
from nucmon.metrics.top_lists import WAITS, TopList

_MOST_IN_REPORT = 10


class TopColumn(NamedTuple):
    field: Field
    help: str
    needs: tuple[str, ...]  # it is shown if the list has any of these columns
    detail: bool = False  # shown only where there is room for it


def _column(
    key: str, label: str, unit: str, help: str, *needs: str, detail: bool = False
) -> TopColumn:
    return TopColumn(Field(key, label, unit), help, needs or (key,), detail)


_TIMED = ("active_us", "response_us")
_USER = _column("user", "User", "id", "User number; for a name, that of its latest session")
_WHO = _column(
    "who", "Name", "text", "The user's name, with its program in brackets", "name", "program"
)
_COMMAND = _column("command", "Cmd", "text", "Command code")
_FILE = _column("file", "File", "text", "The file")
_ISN = _column("isn", "ISN", "id", "The record's ISN")
_SEEN = _column("samples", "Seen", "count", "How often it was seen", "waiting", detail=True)
_AMOUNTS = (
    _column("commands", "Commands", "count", "Commands completed"),
    _column("time_us", "Time", "microseconds", "Time queued, waiting or running", *_TIMED),
    _column("share_pct", "Share", "percent", "That time as a share of all commands' time", *_TIMED),
    _column("waited_for", "Main wait", "text", "What it waited for longest", *WAITS),
    _column("waited_pct", "Of time", "percent", "That wait as a share of its time", *WAITS),
    _column("mean_us", "Mean", "microseconds", "Time for each command", *_TIMED, detail=True),
    *(
        _column(name, label, "microseconds", "Time in this kind of wait", detail=True)
        for name, label in WAITS.items()
    ),
)
_COLUMNS = {
    "blockers": (
        _USER,
        _WHO,
        _FILE,
        _ISN,
        _column("waiting", "Waiting", "count", "The most users that waited behind it at once"),
        _column("longest_wait_ms", "Longest", "milliseconds", "The longest wait seen behind it"),
        _column("t", "At", "clock", "When it was at its worst", "waiting"),
        _SEEN,
    ),
    "users": (
        _USER,
        _WHO,
        *_AMOUNTS,
        _column("files", "Files", "text", "The files that it used", detail=True),
    ),
    "programs": (
        _column("program", "Program", "text", "Its name; empty for users who gave none"),
        *_AMOUNTS,
    ),
    "files": (_FILE, *_AMOUNTS),
    "commands": (_COMMAND, _FILE, *_AMOUNTS),
    "slowest": (
        _column("response_us", "Response", "microseconds", "Its response time"),
        _column("waited_for", "Wait", "text", "What it waited for longest"),
        _COMMAND,
        _FILE,
        _USER._replace(help="User number"),
        _WHO,
        _column("t", "At", "clock", "The end of the interval in which it ended"),
        _ISN._replace(detail=True),
    ),
}


def columns_of(ranking: TopList) -> list[TopColumn]:
    has = {*ranking.group, *ranking.joins}
    return [
        column._replace(detail=False) if column.field.key == ranking.order[0] else column
        for column in _COLUMNS[ranking.key]
        if not has.isdisjoint(column.needs)
    ]


def who(row: Row) -> str:
    """Writes a user's name with its program, as in `teller-7 (transfer)`."""
    program = row.get("program")
    return " ".join(filter(None, (row.get("name"), program and f"({program})")))


def top_sections(ranker: Ranker, rankings: Rankings) -> Iterator[Section]:
    """Makes a report section of the first rows of each ranking."""
    for key, rows in rankings.items():
        ranking = ranker.lists[key]
        if not rows or (is_timed(ranking) and all(row["time_us"] is None for row in rows)):
            continue  # the report has counts by command and file already
        kept = [
            {**row, "who": who(row)} if "user" in row else row for row in rows[:_MOST_IN_REPORT]
        ]
        fields = [column.field for column in columns_of(ranking) if not column.detail]
        filled = [f for f in fields if any(row.get(f.key) not in (None, "") for row in kept)]
        yield Section(f"top_{key}", ranking.title, filled, kept, ranking.partial)
