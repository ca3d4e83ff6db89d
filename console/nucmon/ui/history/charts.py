"""Draws a history's charts: figures by day, and the load by hour of the week."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

from nucmon.formats.text import format_amount, format_compact
from nucmon.history.charts import WEEKDAYS, Series
from nucmon.ui.draw.graphs import area, ceiling
from nucmon.ui.draw.lines import Chunk, Line, divide, fit, labelled, pad
from nucmon.ui.panels.plot import value_scale
from nucmon.ui.panels.time_axis import MARK_SIGNS, chunks

_INKS = ("accent", "hold", "good", "log", "flush")
_LEAST_ROWS = 2
_TICK_CELLS = 14
_LEGEND_WIDTH, _SCALE_WIDTH = 22, 7
_GUTTER = _LEGEND_WIDTH + _SCALE_WIDTH + 1
_LABEL_WIDTH = 4


def day_charts(
    series: Sequence[Series],
    first: date,
    last: date,
    chosen: date,
    marks: Mapping[date, str],
    size: tuple[int, int],
) -> list[Line]:
    """As many charts as fit, over one axis. A column of several days shows their highest value."""
    width, height = size[0] - _GUTTER, size[1] - 2
    if width < 1 or height < 1 or not series:
        return []
    count = (last - first).days + 1
    edges = [x * count // width for x in range(width + 1)]
    columns = [[first + timedelta(n) for n in range(a, max(b, a + 1))] for a, b in pairwise(edges)]
    shown = series[: max(height // (_LEAST_ROWS + 1), 1)]
    lines: list[Line] = []
    for n, rows in enumerate(divide(height, [1] * len(shown))):
        lines += _chart(shown[n], _INKS[n % len(_INKS)], columns, chosen, rows)
    return [*lines, *_axis(columns, chosen, marks)]


def _chart(
    series: Series, ink: str, columns: Sequence[Sequence[date]], chosen: date, height: int
) -> list[Line]:
    known = series.values
    values = [max((known[d] for d in days if d in known), default=None) for days in columns]
    top = ceiling(values, series.unit)
    inks = ["strong" if chosen in days else ink for days in columns]
    now, highest = (format_amount(v, series.unit) for v in (known.get(chosen), max(known.values())))
    legend = {
        0: labelled(Chunk(series.title, ink), Chunk(now, "strong"), _LEGEND_WIDTH),
        1: labelled(Chunk("  highest", "dim"), Chunk(highest, "dim"), _LEGEND_WIDTH),
    }
    scale = value_scale(top, series.unit, height)
    return [
        [
            *pad(legend.get(y, []), _LEGEND_WIDTH),
            Chunk(fit(scale.get(y, ""), _SCALE_WIDTH, right=True), "dim"),
            Chunk("┤" if y in scale else "│", "faint"),
            *chunks(list(zip(text, inks, strict=True))),
        ]
        for y, text in enumerate(area(values, height, top))
    ]


def _axis(columns: Sequence[Sequence[date]], chosen: date, marks: Mapping[date, str]) -> list[Line]:
    """A rule with the marks and the chosen day, and under it some dates."""
    rule = [("━", "strong") if chosen in days else ("─", "faint") for days in columns]
    labels = ""
    for x, days in enumerate(columns):
        if x and days == columns[x - 1]:
            continue
        if x >= len(labels) and x + len(str(days[0])) <= len(columns):
            labels = labels.ljust(x) + str(days[0]).ljust(_TICK_CELLS)
            rule[x] = ("┬", rule[x][1])
        if kinds := [marks[day] for day in days if day in marks]:
            rule[x] = MARK_SIGNS[max(kinds)]
    return [
        [
            Chunk(fit(f"{chosen:%a %Y-%m-%d}", _GUTTER - 1), "strong"),
            Chunk("└", "faint"),
            *chunks(rule),
        ],
        [Chunk(" " * _GUTTER + labels.rstrip(), "dim")],
    ]


def week_chart(week: Sequence[Sequence[float | None]], width: int, height: int) -> list[Line]:
    """A row of bars for each weekday, all to one scale."""
    known = [
        (etr, d, h) for d, day in enumerate(week) for h, etr in enumerate(day) if etr is not None
    ]
    if not known:
        return [[Chunk("The reports count no commands.", "dim")]]
    top, busiest_day, busiest_hour = max(known, key=lambda each: each[0])
    cells = max((width - _LABEL_WIDTH - 8) // 24, 1)
    rows = max((height - 2) // len(week), 1)
    lines: list[Line] = []
    for weekday, hours in enumerate(week):
        peak = max((etr for etr in hours if etr is not None), default=None)
        for y, text in enumerate(area(hours, rows, top), 1):
            bars = [
                Chunk(
                    char * cells,
                    "strong" if (weekday, hour) == (busiest_day, busiest_hour) else "accent",
                )
                for hour, char in enumerate(text)
            ]
            name, reading = (WEEKDAYS[weekday], format_compact(peak)) if y == rows else ("", "")
            lines.append(
                [Chunk(fit(name, _LABEL_WIDTH)), *bars, Chunk(fit(reading, 8, right=True), "dim")]
            )
    every = 1 if cells > 2 else 3
    clock = "".join(f"{hour:02}".ljust(cells * every) for hour in range(0, 24, every))
    busiest = f"{WEEKDAYS[busiest_day]} {busiest_hour:02}:00"
    return [
        *lines,
        [Chunk(" " * _LABEL_WIDTH + clock + fit("highest", 8, right=True), "dim")],
        [Chunk(f"The busiest hour is {busiest}, with {top:,.0f} commands a second.")],
    ]
