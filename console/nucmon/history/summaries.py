"""Keeps the tables that sum up a history's intervals in step with them.

They are worked out when reports are added, so that opening a history reads a few small tables and
loads no statistics library.
"""

from collections.abc import Collection, Iterator, Mapping
from datetime import date
from itertools import groupby
from operator import attrgetter

from nucmon.analysis.report import setting_text
from nucmon.history.days import day_of, peaks_of
from nucmon.history.documents import Documents
from nucmon.history.file import HistoryFile
from nucmon.history.limits import limits_of
from nucmon.history.schema import ChangeRow, Day, IntervalRow, Limit, Peak, UnusualDay
from nucmon.history.unusual import unusual_days
from nucmon.recording.schema import write_value
from nucmon.settings.parameter import Value

IN_ORDER = "ORDER BY started, elapsed_s, nucleus, report, kind"

_DAYS = "dbid = ? AND day IN (SELECT unnest(?))"
_NEW_SETTINGS = f"""
    SELECT nucleus, started, day, settings, description FROM file.intervals WHERE dbid = ?
    QUALIFY settings IS DISTINCT FROM lag(settings) OVER (PARTITION BY nucleus {IN_ORDER})
    {IN_ORDER}
"""


def summarise(file: HistoryFile, touched: Mapping[int, Collection[date]]) -> None:
    """Bring the summaries up to date, after the intervals of these databases and days changed."""
    documents = Documents(file)
    for dbid, dates in sorted(touched.items()):
        values = dbid, sorted(dates)
        intervals = file.select(IntervalRow, f"WHERE {_DAYS} {IN_ORDER}", *values, without=["raw"])
        intervals.sort(key=attrgetter("day"))
        by_day = [list(each) for _, each in groupby(intervals, attrgetter("day"))]
        file.replace(Day, map(day_of, by_day), _DAYS, *values)
        file.replace(Peak, (peak for each in by_day for peak in peaks_of(each)), _DAYS, *values)

        # Changes from before the oldest interval stay, as their intervals have expired.
        since = "(SELECT min(started) FROM file.intervals WHERE dbid = $1)"
        found = list(_changes(file, documents, dbid))
        file.replace(ChangeRow, found, f"dbid = $1 AND seen >= {since}", dbid)

        days = file.select(Day, "WHERE dbid = ? ORDER BY day", dbid)
        peaks = file.select(Peak, "WHERE dbid = ? ORDER BY name, nucleus, day", dbid)
        changes = file.select(ChangeRow, "WHERE dbid = ? ORDER BY seen, nucleus, name", dbid)
        file.replace(Limit, limits_of(peaks), "dbid = ?", dbid)
        file.replace(UnusualDay, unusual_days(days, peaks, changes), "dbid = ?", dbid)


def _changes(file: HistoryFile, documents: Documents, dbid: int) -> Iterator[ChangeRow]:
    """A report that does not show a setting leaves it as it was."""
    rows = file.fetch(_NEW_SETTINGS, dbid)
    documents.load([settings for _, _, _, settings, _ in rows])
    in_force: dict[tuple[int, str], Value] = {}
    for nucleus, started, day, settings, description in rows:
        for name, new in documents.settings(settings).items():
            old, in_force[nucleus, name] = in_force.get((nucleus, name), new), new
            if old != new:
                before, after = (
                    setting_text(documents.run(description), name, v) for v in (old, new)
                )
                text = f"{name} from {before} to {after}" + f" on nucleus {nucleus}" * bool(nucleus)
                values = write_value(old), write_value(new)
                yield ChangeRow(dbid, nucleus, started, day, name, *values, text)
