"""Rolls samples up into the intervals of a history, each with its figures and its verdict."""

import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

import msgspec

from nucmon.analysis.span import Span
from nucmon.analysis.summary import settings_at
from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.verdict import Diagnosis, diagnose
from nucmon.formats.text import clean
from nucmon.history.documents import description_document, digest_of, document_of, to_json
from nucmon.history.schema import Document, IntervalRow, PoolUse, ReportRow
from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.figures import figures, percent
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Kind, Row, Sample
from nucmon.recording.timeline import evenly_spaced
from nucmon.settings.parameter import Unit, Value
from nucmon.source import Description

INTERVAL_S = 15 * 60

_EARLY_S = 1.0  # a sample this much before the quarter of an hour ends it
_POOL_SAMPLES = 60
_DAY = timedelta(days=1)
_FIGURES = [name for name in IntervalRow._fields if name in FIGURES]
_VERDICT = ("problem", "level", "title", "culprit")
_IDENTITY = ("DBID", "NUCID")
_DATABASE = ("ASSO", "DATA")


class ReportKey(NamedTuple):
    dbid: int
    nucleus: int
    started: datetime

    def __str__(self) -> str:
        nucleus = f", nucleus {self.nucleus}" if self.nucleus else ""
        return f"database {self.dbid}{nucleus} at {self.started:%Y-%m-%d %H:%M:%S}"


@dataclass(frozen=True, slots=True)
class Report:
    """Everything that one report adds to a history."""

    row: ReportRow
    intervals: Sequence[IntervalRow]
    documents: frozenset[Document]
    origin: str  # names it in messages

    @property
    def key(self) -> ReportKey:
        return ReportKey(*self.row[:3])

    @property
    def identity(self) -> tuple[object, ...]:
        return self.row[:4]


def closing_time_s(clock: datetime, t: float) -> float:
    """The time of the first sample that ends an interval begun at `t`. Time 0 is at `clock`."""
    offset_s = clock.minute * 60 + clock.second + clock.microsecond / 1e6 + _EARLY_S
    return (math.floor((t + offset_s) / INTERVAL_S) + 1) * INTERVAL_S - offset_s


class Roller:
    """Makes reports. It keeps what is costly to work out for each kind of source."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], _Source] = {}
        self._advisers: dict[str, Adviser] = {}

    def report(
        self,
        key: ReportKey,
        clock: datetime,
        spans: Iterable[Span],
        origin: str,
        *,
        collected: bool = False,
    ) -> Report:
        """Make an interval of each span, of which there is at least one. Time 0 is at `clock`."""
        intervals, documents, fullness = [], set(), 0
        for span in spans:
            source = self._source(span.timeline.run.description)
            diagnosis = diagnose(span, adviser=self._adviser(source.description))
            row, settings, values = _interval_row(key, clock, span, source, diagnosis)
            intervals.append(row)
            documents |= {source.document, settings}
            fullness += values
        # A script can ask for several displays within a second, and each is a report of its own.
        kind = "" if any(each.elapsed_s for each in intervals) else _tables_in(intervals[0])
        intervals = [each._replace(kind=kind) for each in intervals] if kind else intervals
        content = to_json([(each.elapsed_s, each.settings, each.raw) for each in intervals])
        name, modelled = clean(source.description.name), source.description.modelled
        report = ReportRow(*key, kind, name, modelled, collected, fullness, digest_of(content))
        return Report(report, intervals, frozenset(documents), origin)

    def _source(self, description: Description) -> "_Source":
        known = self._known.get((description.name, description.title))
        if known is None or known.description != description:
            known = self._known[description.name, description.title] = _Source(description)
        return known

    def _adviser(self, description: Description) -> Adviser:
        """A rule that failed on one interval must not cloud the verdicts of the others."""
        adviser = self._advisers.get(description.name)
        if adviser is None or adviser.failures:
            adviser = self._advisers[description.name] = Adviser(description)
        return adviser


class _Source:
    def __init__(self, description: Description) -> None:
        self.description = description
        self.document = description_document(description)
        self.sizes = {each.name for each in description.parameters if each.unit is Unit.BYTES}
        self.columns = {t.name: {column.name for column in t.columns} for t in description.tables}
        # The other tables list what went on at one moment, which says nothing about a longer time.
        self.lasting = {
            table.name
            for table in description.tables
            if table.name == "system" or (table.names(Kind.KEY) and not table.names(Kind.DELTA))
        }


def _interval_row(
    key: ReportKey, clock: datetime, span: Span, source: _Source, diagnosis: Diagnosis
) -> tuple[IntervalRow, Document, int]:
    """Return the row, the document of its settings, and the number of values that it holds."""
    timeline, first = span.timeline, span.first or 0
    samples = timeline.samples(evenly_spaced(first, span.last, _POOL_SAMPLES + 1))
    if len(answered := [each for each in samples if not _failed(each)]) > 1:
        samples = answered
    interval = Interval(source.description.tables, samples[0], samples[-1])
    in_force = settings_at(timeline, interval.after.t - 1e-6 * bool(interval.seconds))
    settings = {k: v for k, v in in_force.items() if v is not None and k not in _IDENTITY}
    kept = source.columns if span.last - first == 1 else source.lasting
    raw = {
        name: [_known(row, source.columns[name]) for row in rows]
        for name in kept
        if (rows := interval.rows(name))
    }
    started = clock + timedelta(seconds=interval.before.t)
    verdict, values = diagnosis.verdict(), figures(interval)
    document = document_of(settings)
    columns: dict[str, Any] = {name: values[name] for name in _FIGURES}
    columns |= {name: verdict[name] and clean(verdict[name]) for name in _VERDICT}
    row = IntervalRow(
        *key,
        kind="",
        day=_day_of(started, interval.seconds),
        started=started,
        data_bytes=_data_bytes(interval),
        pools=list(_pool_uses(interval, samples[1:] or samples, settings, source)),
        description=source.document.digest,
        settings=document.digest,
        raw=to_json(raw),
        **columns,
    )
    return row, document, len(settings) + sum(len(each) for rows in raw.values() for each in rows)


def _known(row: Row, columns: Container[str]) -> Row:
    return {name: value for name, value in row.items() if value is not None and name in columns}


def _tables_in(interval: IntervalRow) -> str:
    tables = msgspec.json.decode(interval.raw)
    return " ".join(name for name, rows in tables.items() if any(rows)) or "settings"


def _failed(sample: Sample) -> bool:
    rows = sample.tables.get("system")
    return bool(rows and rows[0] and all(value is None for value in rows[0].values()))


def _day_of(started: datetime, seconds: float) -> date:
    """A night belongs to the day on which it began, and a longer session to its last full day."""
    ended = started + timedelta(seconds=seconds)
    return max(started + timedelta(seconds=_EARLY_S), ended - _DAY).date()


def _pool_uses(
    interval: Interval, samples: Sequence[Sample], settings: Mapping[str, Value], source: _Source
) -> Iterator[PoolUse]:
    """The fullest use of each pool in any nucleus, while it had the size that it has at the end."""
    seen: dict[str, list[Row]] = {}
    for row in (row for sample in samples for row in sample.tables.get("pools", ())):
        if row.get("name") and (row.get("size") or 0) > 0:
            seen.setdefault(row["name"], []).append(row)
    for name, rows in sorted(seen.items()):
        sizes = {row.get("nucleus"): row["size"] for row in rows}
        rows = [row for row in rows if row["size"] == sizes[row.get("nucleus")]]
        # Sources count one pool in different units, but they agree on its parameter.
        if isinstance(size := settings.get(name), int) and size > 1:
            unit = "bytes" if name in source.sizes else "count"
        else:
            size, unit = max(sizes.values()), rows[-1].get("unit") or "count"
        used, high = (
            max(
                (pct for r in rows if (pct := percent(r.get(c), r["size"])) is not None),
                default=None,
            )
            for c in ("used", "high")
        )
        if used is not None or high is not None:
            yield PoolUse(
                name=clean(name),
                size=size,
                unit=unit,
                used_pct=used,
                high_pct=high,
                high_may_be_old=_may_be_old(rows[-1], interval),
            )


def _may_be_old(pool: Row, interval: Interval) -> bool:
    """Whether the mark may have been set over a day before the interval."""
    age_ms = pool.get("high_age_ms") or interval.system.get("uptime_ms")
    if age_ms is not None:
        return bool(age_ms / 1000 > interval.seconds + _DAY.total_seconds())
    earlier = (r for r in interval.before.tables.get("pools", ()) if r.get("name") == pool["name"])
    return any(row.get("high") == pool.get("high") for row in earlier)


def _data_bytes(interval: Interval) -> int | None:
    """The space that ASSO and DATA take: the part in use if that is known, or else their size."""
    pools = [r for r in interval.rows("pools") if r.get("name") in _DATABASE]
    used = {r["name"]: r.get("used") or r.get("high") for r in pools if r.get("unit") == "bytes"}
    if len(used) == len(_DATABASE) and all(used.values()):
        return sum(filter(None, used.values()))
    disks = (row for row in interval.rows("disks") if row.get("container") in _DATABASE)
    return sum(row.get("size_bytes") or 0 for row in disks) or None
