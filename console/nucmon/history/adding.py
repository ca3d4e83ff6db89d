"""Adds reports to a history. The result does not depend on their order, or on repetition."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path

from nucmon.history.file import WAIT_S, HistoryFile, open_for_writing
from nucmon.history.rollup import Report
from nucmon.history.schema import Document, IntervalRow, ReportRow
from nucmon.history.summaries import summarise

COLLECTED_DAYS = 400
"""How long the intervals of a live collector are kept. Its days and peaks are kept for ever."""

_BATCH_BYTES = 48 << 20
_ROW_BYTES = 2000  # an interval in memory, without its raw tables
_KEYS = "(SELECT unnest($1::BIGINT[]), unnest($2::BIGINT[]), unnest($3::TIMESTAMP[]), unnest($4))"


@dataclass(slots=True)
class Added:
    """What became of the reports."""

    new: int = 0
    known: int = 0  # the history had them already
    databases: set[int] = field(default_factory=set)
    conflicts: list[str] = field(default_factory=list)  # a sentence for each


def add_reports(path: Path, reports: Iterable[Report], wait_s: float = WAIT_S) -> Added:
    """Store the reports in batches. The file is locked only while a batch is written.

    Each batch is one transaction, so an interruption leaves the history whole.
    """
    added = Added()
    for batch in _batches(reports):
        with open_for_writing(path, wait_s) as file:
            if chosen := _chosen(file, batch, added):
                _store(file, chosen)
    return added


def _batches(reports: Iterable[Report]) -> Iterator[list[Report]]:
    batch, size_bytes = [], 0
    for report in reports:
        batch.append(report)
        size_bytes += sum(_ROW_BYTES + len(each.raw) for each in report.intervals)
        if size_bytes >= _BATCH_BYTES:
            yield batch
            batch, size_bytes = [], 0
    if batch:
        yield batch


def _chosen(file: HistoryFile, batch: Sequence[Report], added: Added) -> list[Report]:
    """Of two different reports with one identity, the fuller is kept, such as an uncut copy."""
    stored = file.select(
        ReportRow, f"WHERE (dbid, nucleus, started, kind) IN {_KEYS}", *_keys(batch)
    )
    best: dict[tuple[object, ...], ReportRow] = {row[:4]: row for row in stored}
    chosen: dict[tuple[object, ...], Report] = {}
    for report in batch:
        key, row = report.key, report.row
        added.databases.add(key.dbid)
        rival = best.get(report.identity)
        wins = rival is None or (row.fullness, row.digest) > (rival.fullness, rival.digest)
        if rival is None:
            added.new += 1
        elif rival.digest == row.digest:
            added.known += 1
        else:
            fate = "It takes that one's place" if wins else "It is left out"
            added.conflicts.append(
                f"{report.origin} differs from another report of {key}. {fate}. If the two are "
                "from different databases or nuclei, import them apart, with --dbid or --nucid"
            )
        if wins:
            best[report.identity], chosen[report.identity] = row, report
    return list(chosen.values())


def _store(file: HistoryFile, reports: Sequence[Report]) -> None:
    keys, theirs = _keys(reports), f"(dbid, nucleus, report, kind) IN {_KEYS}"
    intervals = [each for report in reports for each in report.intervals]
    intervals.sort(key=lambda each: (each.dbid, each.started))  # so that a scan can skip the rest
    replaced = file.fetch(f"SELECT DISTINCT dbid, day FROM file.intervals WHERE {theirs}", *keys)
    file.replace(IntervalRow, intervals, theirs, *keys)
    file.replace(
        ReportRow, (r.row for r in reports), f"(dbid, nucleus, started, kind) IN {_KEYS}", *keys
    )
    known = {digest for (digest,) in file.fetch("SELECT digest FROM file.documents")}
    documents = {each for report in reports for each in report.documents}
    file.insert(Document, sorted(each for each in documents if each.digest not in known))

    touched: dict[int, set[date]] = {}
    for dbid, day in (*replaced, *((each.dbid, each.day) for each in intervals)):
        touched.setdefault(dbid, set()).add(day)
    summarise(file, touched)

    collected = {report.key.dbid: report.key.started for report in reports if report.row.collected}
    expired = [_expire(file, dbid, now) for dbid, now in collected.items()]
    if replaced or any(expired):
        file.fetch(
            "DELETE FROM file.documents WHERE digest NOT IN "
            "(SELECT settings FROM file.intervals UNION SELECT description FROM file.intervals)"
        )


def _expire(file: HistoryFile, dbid: int, now: datetime) -> bool:
    """Remove whole days of collected reports that are too old. Return whether there were any."""
    old = "FROM file.reports WHERE collected AND dbid = $1 AND started < $2"
    values = dbid, now.date() - timedelta(days=COLLECTED_DAYS)
    file.fetch(
        "DELETE FROM file.intervals WHERE dbid = $1 AND report < $2 "
        f"AND (nucleus, report) IN (SELECT nucleus, started {old})",
        *values,
    )
    [(count,)] = file.fetch(f"DELETE {old}", *values)
    return bool(count)


def _keys(reports: Sequence[Report]) -> list[list[object]]:
    return [list(column) for column in zip(*(report.identity for report in reports), strict=True)]
