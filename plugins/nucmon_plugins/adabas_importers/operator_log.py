"""Imports a mainframe nucleus's replies to operator commands, from a system log or a job log.

Each DSTAT is a sample, so two of them make an interval. The other displays join the sample that
ends their interval. Without two DSTATs there are no rates, and each round of displays is a sample.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from nucmon.errors import InputError
from nucmon.importing.importer import Imported, Listing
from nucmon.importing.mainframe import mainframe_run
from nucmon.metrics.schema import Row, Sample
from nucmon.settings.parameter import Value
from nucmon.source import Change
from nucmon_plugins.adabas_importers.replies import (
    DPARM,
    DRES,
    DSTAT,
    DTH,
    DUQ,
    STARTING,
    find_replies,
)
from nucmon_plugins.adabas_importers.reply_contents import Contents, contents_of
from nucmon_plugins.adabas_importers.tables import REPLY_TABLES

MOST_LINES = 250_000

_COMMANDS = {DPARM: "DPARM", DSTAT: "DSTAT", DRES: "DRES", DTH: "DTH", DUQ: "DUQ"}
_TABLES = {DTH: "thread_status", DUQ: "user_queue"}
_ROUND_S = 30  # displays this close together were asked for at once
_LISTED_SHARE = 0.99  # of the commands; if the threads have less, some are not listed
_MOST_WARNINGS = 20

_Counts = Mapping[tuple[str, str], int]


def read(listing: Listing) -> Iterator[Imported]:
    replies, excess = find_replies(listing, MOST_LINES)
    nuclei: dict[tuple[int | None, str | None], list[Contents]] = {}
    for reply in replies:
        nuclei.setdefault((reply.dbid, reply.job), []).append(contents_of(reply))
    stretches = [each for replied in nuclei.values() for each in _stretches(replied)]
    reports = [_imported(each) for each in stretches if any(c.understood for c in each)]
    yield from sorted(reports, key=lambda report: report.first_line)
    if excess:
        raise InputError(
            f"line {excess.number:,}: the log has over {MOST_LINES:,} lines of replies, and the "
            "rest is not read. Split the file"
        )
    if not reports and (unread := [each for each in replies if each.kind in _COMMANDS]):
        raise InputError(
            f"line {unread[0].lines[0].number}: this reply to {_COMMANDS[unread[0].kind]} has no "
            "whole value that nucmon knows"
        )


def _stretches(replied: Sequence[Contents]) -> Iterator[list[Contents]]:
    """Split one nucleus's replies where it restarts, its counters are reset or time runs back."""
    stretch: list[Contents] = []
    counts: _Counts = {}
    for contents in replied:
        reply, latest = contents.reply, stretch[-1].reply.at if stretch else None
        reset = any(count < counts.get(name, 0) for name, count in contents.counts.items())
        if reset or reply.kind in STARTING or (latest and reply.at and reply.at < latest):
            # The displays of one round belong together, whichever of them came first.
            kept = len(stretch)
            while reset and kept and not stretch[kept - 1].counts:
                if _seconds(stretch[kept - 1].reply.at, reply.at) > _ROUND_S:
                    break
                kept -= 1
            yield stretch[:kept]
            stretch, counts = stretch[kept:], {}
        stretch.append(contents)
        counts = {**counts, **contents.counts}
    yield stretch


def _imported(stretch: Sequence[Contents]) -> Imported:
    known = [contents for contents in stretch if contents.understood]
    statistics = {each.reply.at: each for each in known if each.counts}
    displays = [each for each in known if each.rows]
    warnings = [text for each in stretch for text in each.reply.warnings]
    if len(statistics) == 1:
        [only] = statistics.values()
        warnings.append(
            f"line {only.reply.lines[0].number}: this DSTAT gives no rates, as it does not say "
            "since when it counts. Two with their times make an interval"
        )
    if (more := len(warnings) - _MOST_WARNINGS) > 0:
        warnings[_MOST_WARNINGS:] = [f"There are {more:,} more warnings of these kinds"]
    counted = list(statistics.values()) if len(statistics) > 1 else []
    started = (counted or displays or known)[0].reply.at
    samples = list(_samples(started, counted, displays))
    settings, changes = _settings(started, known, samples[-1].t)
    dbid = stretch[0].reply.dbid
    return Imported(
        mainframe_run("Operator replies" + f" of database {dbid}" * bool(dbid), REPLY_TABLES),
        samples,
        stretch[0].reply.lines[0].number,
        max(each.reply.last_line for each in stretch),
        started,
        settings,
        list(dict.fromkeys(_COMMANDS[each.reply.kind] for each in known)),
        sorted(line for each in stretch for line in each.skipped),
        warnings,
        dbid=dbid,
        changes=changes,
    )


def _samples(
    started: datetime | None, counted: Sequence[Contents], displays: Sequence[Contents]
) -> Iterator[Sample]:
    times = [_seconds(started, each.reply.at) for each in counted] or _rounds(started, displays)
    shown: list[list[Contents]] = [[] for _ in times]
    for display in displays:
        t = _seconds(started, display.reply.at)
        index = min(bisect_left(times, t), len(times) - 1)
        if index and t - times[index - 1] <= min(_ROUND_S, times[index] - t):
            index -= 1
        shown[index].append(display)
    highest: dict[str, int] = {}
    for index, t in enumerate(times):
        # The first sample ends no interval, so the next one repeats what only it was shown.
        kinds = {each.reply.kind for each in shown[index]}
        carried = [each for each in shown[0] if index == 1 and each.reply.kind not in kinds]
        tables = _displayed([*carried, *shown[index]], highest)
        if counted:
            tables |= _counted(*(counted[i].counts for i in (0, max(index - 1, 0), index)))
        yield Sample(t, tables)


def _rounds(started: datetime | None, displays: Sequence[Contents]) -> list[float]:
    times = [0.0]
    for display in displays:
        if (t := _seconds(started, display.reply.at)) > times[-1] + _ROUND_S:
            times.append(t)
    return times


def _displayed(displays: Sequence[Contents], highest: dict[str, int]) -> dict[str, Sequence[Row]]:
    """Of several displays in an interval, take each pool at its fullest, and otherwise the last."""
    tables: dict[str, Sequence[Row]] = {
        _TABLES[each.reply.kind]: each.rows for each in displays if each.reply.kind in _TABLES
    }
    pools: dict[str, Row] = {}
    for row in (row for each in displays if each.reply.kind == DRES for row in each.rows):
        name, used = row["name"], row["used"]
        if used is not None:
            highest[name] = max(used, highest.get(name, 0))
        if (used or 0) >= (pools.get(name, row)["used"] or 0):
            pools[name] = {**row, "high": highest.get(name)}
    return {**tables, "pools": list(pools.values())}


def _counted(first: _Counts, before: _Counts, now: _Counts) -> dict[str, Sequence[Row]]:
    """The totals since the first DSTAT, and each thread's commands since the one before."""
    rows: dict[str, dict[str, Any]] = {row: {} for row in ("system", "ASSO", "DATA", "WORK")}
    for row, column in now.keys() & first.keys():
        if row in rows:
            rows[row][column] = now[row, column] - first[row, column]
    system = rows.pop("system")
    for total, column in (("physical_reads", "reads"), ("blocks_flushed", "writes")):
        if column in rows["ASSO"] and column in rows["DATA"]:
            system[total] = rows["ASSO"][column] + rows["DATA"][column]
    earlier, threads = _by_thread(before), _by_thread(now)
    return {
        "system": [system],
        "disks": [{"container": container, **row} for container, row in rows.items()],
        "threads": [
            {"nucleus": 1, "thread": thread, "commands": commands - earlier.get(thread, 0)}
            for thread, commands in threads.items()
            if earlier
        ],
    }


def _by_thread(counts: _Counts) -> dict[int, int]:
    """Empty unless the threads that are listed account for the commands."""
    threads = {int(name): count for (row, name), count in counts.items() if row == "thread"}
    commands = counts.get(("system", "commands"))
    listed = commands is not None and sum(threads.values()) >= _LISTED_SHARE * commands
    return threads if listed else {}


def _settings(
    started: datetime | None, known: Sequence[Contents], end_s: float
) -> tuple[dict[str, Value], list[Change]]:
    """Each setting as it was first shown, and the changes that a later DPARM shows."""
    first: dict[str, Value] = {}
    latest: dict[str, Value] = {}
    changes = []
    for contents in (each for each in known if each.reply.kind == DPARM):
        t = min(_seconds(started, contents.reply.at), end_s)
        for name, value in contents.settings.items():
            if t <= 0 or name not in first:
                first[name] = value
            elif value != latest[name]:
                changes.append(Change(t, "DPARM", name, latest[name], value))
            latest[name] = value
    sizes = {name: value for each in known for name, value in each.settings.items()}
    return sizes | first, changes


def _seconds(start: datetime | None, end: datetime | None) -> float:
    return (end - start).total_seconds() if start and end else 0.0
