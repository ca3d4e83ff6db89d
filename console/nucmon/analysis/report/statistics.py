"""Builds the end-of-session statistics, in the sections that a database administrator knows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from nucmon.analysis.miss_curve import miss_curve
from nucmon.analysis.report.scan import Scan
from nucmon.analysis.section import Field, Section
from nucmon.metrics.figures import cpu_time_us, percent, ratio
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Kind, Row, Table
from nucmon.metrics.tables import SYSTEM, standard_form
from nucmon.recording.timeline import Query

_COMMANDS = Field("commands", "Commands")
_SHARE = Field("share_pct", "Share", "percent")
_RESPONSE = Field("response_mean_us", "Mean response", "microseconds")
_COUNTERS = (Field("label", "", "text"), Field("count", "Count"), Field("per_s", "Per second"))

_POOL = {"logical_reads": "Logical reads", "physical_reads": "Physical reads"}
_FLUSH = {
    "flushes": "Flushes",
    "flush_phases": "Phases",
    "blocks_changed": "Blocks changed",
    "blocks_flushed": "Blocks written",
    "logged_transactions": "Transactions logged",
    "plog_switches": "PLOG switches",
}
_CACHE = {
    "cache_reads": "Reads",
    "cache_hits": "Hits",
    "cache_writes": "Writes",
    "structure_full": "Structure full",
    "invalidations": "Invalidations",
    "directory_reclaims": "Directory reclaims",
    "updates_redone": "Updates redone",
}
_LOCKS = {
    "holds": "Records held",
    "hold_waits": "Hold waits",
    "deadlocks": "Deadlocks",
    "backouts": "Backouts",
    "latch_waits": "Latch waits",
}
_CPU = {
    "cpu_work_us": "Command work",
    "cpu_dispatch_us": "Dispatching",
    "cpu_io_us": "I/O",
    "cpu_cache_us": "Cache coherence",
    "cpu_lock_us": "Global locks",
    "cpu_monitor_us": "Monitoring",
    "users_us": "The users' own jobs",
    "line_us": "Line servers",
    "knee_us": "CFINT past the knee",
}


def statistics(tables: Sequence[Table], interval: Interval, query: Query) -> list[Section]:
    """Returns the sections that the source can fill. `query` reads the individual samples."""
    scan = Scan(tables, interval, query)
    sections = [
        _io(interval),
        _commands_by("command", "Commands by type", interval),
        _commands_by("file", "Commands by file", interval),
        _commands_by_thread(scan),
        _nuclei(interval),
        _responses(interval),
        _counters("buffer_pool", "Buffer pool", _POOL, interval),
        _miss_curve(interval),
        _counters("flushes", "Flushes and logs", _FLUSH, interval),
        _flush_reasons(interval),
        _high_water(scan),
        _counters("cache", "Shared cache", _CACHE, interval),
        _counters("locks", "Holds and locks", _LOCKS, interval),
        _processor_time(interval),
        _own_counts(tables, interval),
        *(_own_table(table, interval) for table in tables if not standard_form(table)),
    ]
    return [_without_unknowns(section) for section in sections if section.rows]


def _without_unknowns(section: Section) -> Section:
    """Hides the columns that the source never fills. The JSON still has them, as null."""
    known = [f for f in section.fields if any(r.get(f.key) is not None for r in section.rows)]
    return replace(section, fields=known)


def _io(interval: Interval) -> Section:
    rows = []
    for container, volumes in _groups(interval.rows("disks"), "container"):
        total = {name: _sum(volumes, name) for name in ("reads", "writes")}
        busy = [row["busy_us"] for row in volumes if row.get("busy_us") is not None]
        rows.append(
            {
                "container": container,
                **total,
                **({"ios": ios} if (ios := _sum(volumes, "ios")) is not None else {}),
                "read_bytes": _sum(volumes, "read_bytes"),
                "write_bytes": _sum(volumes, "write_bytes"),
                "read_mean_us": ratio(_sum(volumes, "read_us"), total["reads"]),
                "write_mean_us": ratio(_sum(volumes, "write_us"), total["writes"]),
                "busy_pct": percent(max(busy, default=None), interval.seconds * 1e6),
            }
        )
    fields = (
        Field("container", "Container", "text"),
        Field("reads", "Reads"),
        Field("writes", "Writes"),
        Field("ios", "I/Os"),  # for a listing that does not separate reads from writes
        Field("read_bytes", "Read", "bytes"),
        Field("write_bytes", "Written", "bytes"),
        Field("read_mean_us", "A read", "microseconds"),
        Field("write_mean_us", "A write", "microseconds"),
        Field("busy_pct", "Busy", "percent"),
    )
    return Section("io", "I/O by container", fields, rows)


def _commands_by(key: str, title: str, interval: Interval) -> Section:
    rows = [
        {
            key: name,
            "commands": (commands := _sum(group, "commands")),
            "share_pct": percent(commands, interval.system.get("commands")),
            "response_mean_us": ratio(_sum(group, "response_us"), commands),
        }
        for name, group in _groups(interval.rows("commands"), key)
        if name
    ]
    fields = (Field(key, key.title(), "text"), _COMMANDS, _SHARE, _RESPONSE)
    return Section(f"commands_by_{key}", title, fields, _busiest(rows, "commands"))


def _commands_by_thread(scan: Scan) -> Section:
    found = scan.commands_by_thread()
    total = sum(commands for _, commands in found)
    rows = [{"thread": n, "commands": c, "share_pct": percent(c, total)} for n, c in found]
    others = any(row["thread"] == 0 for row in rows)
    note = "Thread 0 sums the threads that were too many to be recorded one by one."
    fields = (Field("thread", "Thread"), _COMMANDS, _SHARE)
    return Section("commands_by_thread", "Commands by thread", fields, rows, note * others)


def _nuclei(interval: Interval) -> Section:
    rows = [
        {
            "nucleus": row.get("nucleus"),
            "state": row.get("state"),
            "commands": row.get("commands"),
            "share_pct": percent(row.get("commands"), interval.system.get("commands")),
            "response_mean_us": ratio(row.get("response_us"), row.get("commands")),
            "cpu_pct": percent(cpu_time_us(row), interval.seconds * 1e6),
            "structure_full": row.get("structure_full"),
        }
        for row in interval.rows("nuclei")
    ]
    fields = (
        Field("nucleus", "Nucleus"),
        Field("state", "State", "text"),
        *(_COMMANDS, _SHARE, _RESPONSE),
        Field("cpu_pct", "CPU", "percent"),
        Field("structure_full", "Structure full"),
    )
    return Section("commands_by_nucleus", "Commands by nucleus", fields, rows)


def _responses(interval: Interval) -> Section:
    fields = (
        Field("code", "Code"),
        Field("subcode", "Subcode"),
        _COMMANDS,
        Field("parameter", "Parameter", "text"),
        Field("meaning", "Meaning", "text"),
    )
    rows = _busiest(interval.rows("responses"), "commands")
    return Section("responses", "Response codes", fields, rows)


def _counters(key: str, title: str, labels: Mapping[str, str], interval: Interval) -> Section:
    rows = [
        {"name": name, "label": label, "count": count, "per_s": interval.rate(count)}
        for name, label in labels.items()
        if (count := interval.system.get(name)) is not None
    ]
    return Section(key, title, _COUNTERS, rows)


def _flush_reasons(interval: Interval) -> Section:
    fields = (Field("reason", "Reason", "text"), Field("flushes", "Flushes"))
    rows = _busiest(interval.rows("flush_reasons"), "flushes")
    return Section("flush_reasons", "Why flushes began", fields, rows)


def _high_water(scan: Scan) -> Section:
    fields = (
        Field("name", "Area", "text"),
        Field("size", "Size", "of the row"),
        Field("peak", "Peak", "of the row"),
        Field("peak_pct", "Of size", "percent"),
        Field("t", "By", "clock"),
        Field("nucleus", "Nucleus"),
    )
    return Section("high_water", "High-water marks", fields, scan.high_water())


def _processor_time(interval: Interval) -> Section:
    """Breaks down processor time. An imported listing has only a total, and so gets no rows."""
    total_us = sum(interval.system.get(name) or 0 for name in _CPU)
    rows = [
        {"name": name, "label": label, "time_us": time_us, "share_pct": percent(time_us, total_us)}
        for name, label in _CPU.items()
        if (time_us := interval.system.get(name)) or (time_us == 0 and name.startswith("cpu_"))
    ]
    fields = (Field("label", "", "text"), Field("time_us", "Time", "microseconds"), _SHARE)
    return Section("processor_time", "Processor time", fields, rows * (len(rows) > 1))


def _miss_curve(interval: Interval) -> Section:
    fields = (
        Field("lbp_pct", "LBP", "percent"),
        Field("buffer_efficiency", "Buffer efficiency", "ratio"),
        Field("reads_pct", "Disk reads", "percent"),
    )
    rows = [asdict(point) for point in miss_curve(interval)]
    note = "Estimated from a sample of the blocks, against the LBP that was in force."
    return Section("miss_curve", "If LBP were another size", fields, rows, note)


def _own_counts(tables: Sequence[Table], interval: Interval) -> Section:
    """Lists the columns that the source adds to `system`, such as a listing's other counts."""
    standard = {column.name for column in SYSTEM.columns}
    own = [c for t in tables if t.name == "system" for c in t.columns if c.name not in standard]
    rows = [
        {"name": c.name, "label": c.help, "value": value, "unit": c.unit}
        for c in own
        if (value := interval.system.get(c.name)) is not None
    ]
    fields = (Field("label", "", "text"), Field("value", "", "of the row"))
    return Section("other_counts", "Other counts", fields, rows)


def _own_table(table: Table, interval: Interval) -> Section:
    """Shows a plugin's table as it stood at the end, with the growth of its counters.

    Delta columns are left out, because each of their values covers only one sample.
    """
    fields = [Field(c.name, c.name, c.unit) for c in table.columns if c.kind != Kind.DELTA]
    rows = [{f.key: row.get(f.key) for f in fields} for row in interval.rows(table.name) if fields]
    return Section(f"source.{table.name}", f"{table.name}: {table.help}", fields, rows)


def _groups(rows: Sequence[Row], key: str) -> Iterator[tuple[Any, list[Row]]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.get(key)].append(row)
    return iter(groups.items())


def _sum(rows: Sequence[Row], name: str) -> int | None:
    amounts = [row[name] for row in rows if row.get(name) is not None]
    return sum(amounts) if len(amounts) == len(rows) else None


def _busiest(rows: Sequence[Row], name: str) -> list[Row]:
    """Sorts the rows by a count, highest first, and drops those in which it is 0 or unknown."""
    return sorted((row for row in rows if row.get(name)), key=lambda row: -row[name])
