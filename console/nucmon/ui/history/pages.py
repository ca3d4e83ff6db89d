"""The pages of a history: the list of databases, and the four pages of one database."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from nucmon.formats.text import format_amount, format_duration, format_latency
from nucmon.history import wording
from nucmon.history.charts import Series, figure_series, limit_series, week_title
from nucmon.history.limits import Outlook
from nucmon.history.reading import RECENT_DAYS, DatabaseDetail, DatabaseSummary
from nucmon.history.schema import Day, Limit
from nucmon.metrics.catalog import FIGURES
from nucmon.ui.draw.boxes import MARGIN, box
from nucmon.ui.draw.graphs import area
from nucmon.ui.draw.lines import Chunk, Line, hang, wrap
from nucmon.ui.history.charts import day_charts, week_chart
from nucmon.ui.history.lists import NO_FRAME, FixedList
from nucmon.ui.panels.columns import GridColumn, gauge, load_ink, words
from nucmon.ui.panels.panel import Glossary

_TERM_WIDTH = 10
_LEAST_LIST_LINES = 7
_VERDICT_INKS = {"error": "error", "warning": "warning", "none": "good", "unknown": "dim"}
_SIGNS = ("◆ ▲", "On a chart's axis: a parameter change, and an unusual day")
_PEAK = "The highest use in the last seven days, against the size"
_FULL_ON = "The likely day on which it is full. There is none unless its use clearly rises"


def _figure(name: str, title: str, width: int, **more: Any) -> GridColumn:
    return GridColumn(title, name, width, help=FIGURES[name].help, **more)


def _verdict_column(width: int) -> GridColumn:
    help = "The gravest finding of the day"
    return words(
        "Verdict",
        "verdict",
        width,
        help,
        grow=30,
        ink=lambda level: _VERDICT_INKS.get(level, ""),
        ink_by="level",
    )


def _verdict(day: Day) -> dict[str, str]:
    level = day.level if day.level in _VERDICT_INKS else day.problem
    return {"verdict": wording.verdict_text(day), "level": level}


def _framed(title: str, lines: Sequence[Line], width: int, height: int) -> list[Line]:
    return box(lines, width, height, title=[Chunk(title, "title")])


class Page:
    """A list, and below it more about the chosen row."""

    name: str
    about: str
    rows: FixedList

    def draw(self, width: int, height: int) -> list[Line]:
        title, lines = self.more(width - MARGIN)
        below = min(max(len(lines), 4) + 2, height - min(self.rows.count + 3, height // 2))
        above = min(max(self.rows.count, 1) + 3, height - below)
        return [*self.rows.lines(width, above), *_framed(title, lines, width, height - above)]

    def more(self, width: int) -> tuple[str, list[Line]]:
        raise NotImplementedError

    def glossary(self) -> Glossary:
        return self.rows.glossary(NO_FRAME)

    @property
    def day(self) -> date | None:
        """The day that Enter replays."""
        return self.rows.row.get("day") if self.rows.row else None


class Databases(Page):
    name = "Databases"
    about = "Every database, the worst first. Enter opens one."

    def __init__(self, databases: Sequence[DatabaseSummary]) -> None:
        columns = (
            GridColumn("DBID", "dbid", 5, str),
            words("Last day", "last", 10, "The day of its latest report", rank=2),
            GridColumn("Reports", "reports", 8, rank=4),
            _figure("etr", "ETR", 7),
            words("ETR, 4 weeks", "loads", RECENT_DAYS, "A bar for each day", rank=3),
            _verdict_column(26),
            words("Limit", "limit", 6, "The pool, queue or container that is nearest to full"),
            gauge("Peak", "week_pct", _PEAK, ink=load_ink, grow=12),
            words("Full on", "full_on", 10, _FULL_ON, ink=lambda _: "warning"),
        )
        self.rows = FixedList("Databases, worst first", [*map(self._row, databases)], columns)

    @property
    def database(self) -> DatabaseSummary | None:
        return self.rows.row["database"] if self.rows.row else None

    def more(self, width: int) -> tuple[str, list[Line]]:
        if (database := self.database) is None:
            return "", []
        terms = self._about(database)
        lines = [
            line for t, text in terms for line in hang(Chunk(t, "dim"), _TERM_WIDTH, text, width)
        ]
        return f"Database {database.dbid}: {wording.extent([database])}", lines

    @staticmethod
    def _about(database: DatabaseSummary) -> Iterator[tuple[str, str]]:
        yield "Verdict", wording.verdict_sentence(database)
        for limit in (each for each in database.limits if each.full_on):
            yield "Limit", wording.limit_sentence(limit)
        for change in database.changes[-1:]:
            yield "Changed", f"{change.day}: {change.text}."
        for day in database.unusual_days[-1:]:
            yield "Unusual", f"{day.day}: {wording.unusual_text(day)}"

    @staticmethod
    def _row(database: DatabaseSummary) -> dict[str, Any]:
        limit, last = database.nearest_limit, database.recent_days[-1].day
        by_age = {(last - day.day).days: day.etr for day in database.recent_days}
        loads = [by_age.get(age) for age in reversed(range(RECENT_DAYS))]
        return {
            "database": database,
            "dbid": database.dbid,
            "last": str(database.last.date()),
            "reports": database.reports,
            "etr": database.latest.etr,
            "loads": area(loads, 1, max(etr or 0 for etr in loads))[0],
            **_verdict(database.latest),
            "limit": limit and limit.name,
            "week_pct": limit and limit.week_pct,
            "full_on": limit and limit.full_on and str(limit.full_on),
        }


class _Charted(Page):
    """A page of one database that has charts by day."""

    def __init__(self, summary: DatabaseSummary, detail: DatabaseDetail) -> None:
        self._detail = detail
        self._marks = {each.day: "alert" for each in summary.unusual_days}
        self._marks |= {each.day: "change" for each in summary.changes}

    def glossary(self) -> Glossary:
        return [*super().glossary(), _SIGNS]

    def _charts(self, series: Sequence[Series], day: date, width: int, height: int) -> list[Line]:
        first, last = self._detail.days[0].day, self._detail.days[-1].day
        return day_charts(series, first, last, day, self._marks, (width - MARGIN, height - 2))

    def _limit_series(self, limit: Limit) -> Series:
        return replace(limit_series(self._detail, limit), title=wording.limit_name(limit))


class Days(_Charted):
    name = "Days"
    about = (
        "The database day by day. Left and Right move along the charts, and Enter replays a day."
    )

    def __init__(self, summary: DatabaseSummary, detail: DatabaseDetail) -> None:
        super().__init__(summary, detail)
        figures = list(figure_series(detail))
        limits = [self._limit_series(each) for each in filter(None, [summary.nearest_limit])]
        self._series = [*figures[:1], *limits, *figures[1:]]
        notes = {each.day: "unusual" for each in summary.unusual_days}
        notes |= {each.day: each.text for each in summary.changes}
        rows = [
            day._asdict()
            | _verdict(day)
            | {"date": f"{day.day:%Y-%m-%d %a}", "note": notes.get(day.day, "")}
            for day in reversed(detail.days)
        ]
        columns = (
            words("Day", "date", 14, "A night counts for the day on which it began"),
            GridColumn("Covered", "elapsed_s", 8, format_duration, "The time in its reports", 4),
            _figure("etr", "ETR", 7),
            GridColumn("Peak hour", "peak_etr", 10, help="ETR in the busiest hour", rank=3),
            _figure("response_mean_us", "Response", 9, show=format_latency, rank=2),
            _figure("buffer_efficiency", "Buffer eff.", 12, rank=2),
            _verdict_column(28),
            words("Note", "note", 18, "A parameter change, or an unusual day", grow=10, rank=1),
        )
        self.rows = FixedList("Days", rows, columns)

    def step(self, direction: int) -> None:
        """Chooses the next later or earlier day, however the list is sorted."""
        listed, now = [row["day"] for row in self.rows.rows(NO_FRAME)], self.day
        beyond = [day for day in listed if now and (day - now).days * direction > 0]
        if beyond:
            self.rows.choose(listed.index(min(beyond) if direction > 0 else max(beyond)))

    def next_charts(self) -> None:
        self._series = [*self._series[1:], *self._series[:1]]

    def draw(self, width: int, height: int) -> list[Line]:
        below = min(max(height // 3, _LEAST_LIST_LINES), height)
        lines = self._charts(
            self._series, self.day or self._detail.days[-1].day, width, height - below
        )
        return [*_framed("By day", lines, width, height - below), *self.rows.lines(width, below)]


class Limits(_Charted):
    name = "Limits"
    about = "Each pool, queue and container, with the day on which it will be full."

    def __init__(self, summary: DatabaseSummary, detail: DatabaseDetail) -> None:
        super().__init__(summary, detail)
        rows = [
            {
                "limit": limit,
                "day": limit.day,
                "name": wording.limit_name(limit),
                "size": format_amount(limit.size, limit.unit),
                "week_pct": limit.week_pct,
                "alarm_pct": limit.week_pct * (limit.outlook != Outlook.FILLS),
                "outlook": wording.outlook_text(limit),
                "range": wording.range_text(limit),
            }
            for limit in summary.limits
        ]
        columns = (
            words("Limit", "name", 11, "Its parameter, and its nucleus in a cluster", grow=8),
            words("Size", "size", 7, rank=1),
            gauge("Peak", "week_pct", _PEAK, ink=load_ink, ink_by="alarm_pct", grow=24),
            words("Outlook", "outlook", 20, _FULL_ON, grow=5),
            words("Range", "range", 24, "The earliest and the latest day, if the trend holds"),
        )
        self.rows = FixedList("Limits", rows, columns, "The reports show no high-water marks")

    def draw(self, width: int, height: int) -> list[Line]:
        above = min(max(self.rows.count, 1) + 3, height // 2)
        lines: list[Line] = []
        if row := self.rows.row:
            limit: Limit = row["limit"]
            lines = wrap(wording.limit_sentence(limit), width - MARGIN)
            room = height - above - len(lines)
            lines += self._charts([self._limit_series(limit)], limit.day, width, room)
        return [
            *self.rows.lines(width, above),
            *_framed("Daily peak", lines, width, height - above),
        ]


class Week(Page):
    name = "Week"
    about = "The mean load in each hour of the week. All days are drawn to one scale."

    def __init__(self, detail: DatabaseDetail) -> None:
        self._detail = detail
        self.rows = FixedList("", [], [])

    def draw(self, width: int, height: int) -> list[Line]:
        lines = week_chart(self._detail.week, width - MARGIN, height - 2)
        return _framed(week_title(self._detail), lines, width, height)


class Changes(Page):
    name = "Changes"
    about = "Parameter changes, and days unlike their weekday's usual. Enter replays the day."

    def __init__(self, summary: DatabaseSummary) -> None:
        told = [(each.day, "change", each.text) for each in summary.changes]
        told += [(each.day, "unusual", wording.unusual_text(each)) for each in summary.unusual_days]
        rows = [
            {"day": day, "date": f"{day:%Y-%m-%d %a}", "kind": kind, "text": text}
            for day, kind, text in sorted(told, reverse=True)
        ]
        columns = (
            words("Day", "date", 14, "For a change, the first day whose reports show it"),
            words("Kind", "kind", 7, ink={"change": "accent", "unusual": "warning"}.__getitem__),
            words("What", "text", 30, grow=200),
        )
        self.rows = FixedList("Changes and unusual days", rows, columns)

    def more(self, width: int) -> tuple[str, list[Line]]:
        row = self.rows.row
        return (row["date"], wrap(row["text"], width)) if row else ("", [])


class Nuclei(Page):
    name = "Nuclei"
    about = "The members of the cluster report apart. Enter replays one."

    def __init__(self, day: date, loads: Sequence[tuple[int, float | None]]) -> None:
        rows = [{"day": day, "nucleus": nucleus, "etr": etr} for nucleus, etr in loads]
        nucleus = GridColumn("Nucleus", "nucleus", 8, lambda id: str(id or "all"))
        title = f"Choose the nucleus to replay for {day}"
        self.rows = FixedList(title, rows, (nucleus, _figure("etr", "ETR", 9)))

    def draw(self, width: int, height: int) -> list[Line]:
        return self.rows.lines(width, height)
