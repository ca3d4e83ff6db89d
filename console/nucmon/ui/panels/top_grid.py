"""Builds a list from one of the rankings."""

from dataclasses import replace
from functools import partial

from nucmon.analysis.top.columns import TopColumn, columns_of, who
from nucmon.formats.text import format_amount, format_number
from nucmon.metrics.schema import Row
from nucmon.metrics.top_lists import TopList
from nucmon.ui.model.frame import Frame
from nucmon.ui.panels.columns import GridColumn, share, state_ink, words
from nucmon.ui.panels.grid import Grid, Subject

READING = "Reading the range..."

_SUBJECTS = {"programs": Subject.PROGRAM, "files": Subject.FILE, "commands": None}
_TEXTS = {  # the least width, and how much more it can use
    "who": (16, 20),
    "program": (16, 20),
    "file": (10, 8),
    "files": (12, 24),
    "command": (3, 0),
}
_DISPENSABLE = {"waited_pct": 1, "isn": 1, "share_pct": 1}


class TopGrid(Grid):
    """Lists a ranking of the frame's range, in the order of rank until it is sorted."""

    def __init__(self, ranking: TopList, frame: Frame, room: int | None = None) -> None:
        columns = [_column(column, frame) for column in columns_of(ranking)]
        super().__init__(
            ranking.title,
            partial(ranked, ranking.key),
            columns,
            table=ranking.table,
            identity=ranking.group,
            empty="None in this range",
            room=room,
            stretches=room is None,
            subject=_SUBJECTS.get(ranking.key, Subject.USER),
        )
        self.follows = True
        self.remark = "only each interval's top few" * bool(ranking.partial)
        self._key = ranking.key

    def _why_empty(self, frame: Frame) -> str:
        return READING if frame.top(self._key) is None else super()._why_empty(frame)


def ranked(key: str, frame: Frame) -> list[Row]:
    return [{**row, "who": who(row)} for row in frame.top(key) or ()]


def _column(column: TopColumn, frame: Frame) -> GridColumn:
    (key, title, unit), help = column.field, column.help
    rank = 2 if column.detail else _DISPENSABLE.get(key, 0)
    if unit == "text":
        width, grow = _TEXTS.get(key, (max(len(title), 6), 0))
        ink = state_ink if key == "waited_for" else None
        return words(title, key, width, help, rank=rank, grow=grow, ink=ink)
    if unit == "percent":
        return share(title, key, help, rank=rank)
    number = GridColumn(title, key, max(len(title), 6), format_number, help, rank)
    if unit == "clock":
        return replace(number, width=8, show=lambda t: f"{frame.wall_time(t):%H:%M:%S}")
    shows = {"id": str, "count": format_number}
    return replace(number, show=shows.get(unit) or partial(format_amount, unit=unit))  # type: ignore[arg-type]
