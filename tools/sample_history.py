"""Writes the sample history, whose figures are made up: sixteen weeks of four databases.

Database 12 has an interval an hour, as SMF records give. Its load and its data grow, and its hold
queue will soon be full. The others have a listing a night: 31 has a peak each Friday, 40 had its
user queue enlarged in time, and 55 ran for one night with the wrong buffer pool.
"""

import math
import random
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from made_up_reports import Session, thread_commands

from nucmon.analysis.span import Span
from nucmon.history.adding import add_reports
from nucmon.history.file import create
from nucmon.history.gathering import Gatherer, Identity
from nucmon.history.rollup import Report, ReportKey, Roller
from nucmon.history.timeline import MemoryTimeline
from nucmon.importing.mainframe import mainframe_run
from nucmon.metrics.schema import Sample
from nucmon.recording import files
from nucmon.recording.timeline import Run
from nucmon.settings.parameter import Value
from nucmon_plugins.smf_importer.tables import TABLES

TARGET = Path(__file__).parents[1] / "sample_runs" / "histories" / "generated-history.duckdb"
FIRST_DAY = datetime(2026, 1, 5)
DAYS = 110
LOAD_GROWTH, DATA_GROWTH = 0.30, 0.20  # in a year

_DESCRIPTION = mainframe_run("Generated intervals", TABLES)
_WEEKDAY_LOADS = (1.0, 0.92, 0.9, 0.92, 0.96, 0.4, 0.25)


def nights(dbid: int, noise: random.Random) -> Iterator[Session]:
    for day in range(DAYS):
        started = FIRST_DAY + timedelta(days=day, hours=22)
        friday, mistaken = dbid == 31 and started.weekday() == 4, (dbid, day) == (55, 100)
        users = (200, 45 + 0.7 * day) if day < 70 else (600, 30 + 0.23 * (day - 70))
        pools = {
            "LBP": ((16 if mistaken else 256) << 20, 100.0),
            "NH": (6000, (80 if friday else 35) + noise.gauss(0, 1.5)),
            "NU": (users[0], users[1] + noise.gauss(0, 1))
            if dbid == 40
            else (400, noise.gauss(22, 2)),
            "NC": (200, noise.gauss(18, 3)),
        }
        etr = {31: 640, 40: 310, 55: 1450}[dbid] * (1.8 if friday else 1) * noise.gauss(1, 0.03)
        efficiency = (6 if mistaken else 55) * noise.gauss(1, 0.03)
        yield Session(started, 8, etr, efficiency, 12, pools)


def day_of_intervals(day: int, interval_s: int, noise: random.Random) -> MemoryTimeline:
    """A day of one nucleus, which starts at midnight."""
    started = FIRST_DAY + timedelta(days=day)
    scale = 4200 * (1 + LOAD_GROWTH) ** (day / 365) * _WEEKDAY_LOADS[started.weekday()]
    scale *= noise.gauss(1, 0.02)
    sizes = {"NH": 9000, "NU": 1200, "NC": 400, "LWP": 4_500_000}
    peaks = {"NH": 0.6 + 0.0026 * (day % 150), "NU": 0.5, "NC": 0.3, "LWP": 0.42}
    peaks = {name: peak + noise.gauss(0, 0.012) for name, peak in peaks.items()}
    lbp_mb, efficiency = (128, 24) if day < 49 else (256, 38)
    settings: dict[str, Value] = {**sizes, "LBP": lbp_mb << 20, "NT": 16}
    samples, commands, response_us, busiest = [Sample(0.0, {})], 0, 0, 0.0
    for t in range(interval_s, 86401, interval_s):
        shape = _daily_shape((t - interval_s / 2) / 3600)
        etr, busiest = scale * shape * noise.gauss(1, 0.02), max(busiest, shape)
        new = round(etr * interval_s)
        commands, response_us = commands + new, response_us + round(new * (210 + etr / 40))
        share = busiest * _WEEKDAY_LOADS[started.weekday()] ** 0.1
        marks = {name: round(sizes[name] * peak * share) for name, peak in peaks.items()}
        tables = _tables(commands, response_us, efficiency)
        tables["threads"] = [
            {"nucleus": 1, "thread": thread, "commands": count}
            for thread, count in enumerate(thread_commands(new, 16), 1)
        ]
        tables["pools"] = [
            {"nucleus": 1, "name": name, "unit": "count", "size": sizes[name], "high": high}
            for name, high in marks.items()
        ]
        tables["pools"] += _containers(day)
        samples.append(Sample(float(t), tables))
    return MemoryTimeline(
        Run("", started.astimezone(), interval_s, 0, _DESCRIPTION, settings), samples
    )


def interval_reports(
    dbid: int, days: int, interval_s: int, noise: random.Random
) -> Iterator[Report]:
    roller = Roller()
    for day in range(days):
        timeline = day_of_intervals(day, interval_s, noise)
        key = ReportKey(dbid, 0, FIRST_DAY + timedelta(days=day))
        spans = (Span(timeline, n, n + 1) for n in range(len(timeline) - 1))
        yield roller.report(key, key.started, spans, "a generated day")


def _daily_shape(hour: float) -> float:
    """A busy morning, a lesser afternoon, and a batch run in the evening."""
    humps = ((10.5, 2.0, 0.88), (15.0, 1.8, 0.68), (22.0, 1.0, 0.3))
    return min(
        0.1 + sum(high * math.exp(-(((hour - at) / wide) ** 2)) for at, wide, high in humps), 1
    )


def _containers(day: int) -> Iterator[dict[str, Any]]:
    for name, size_bytes, share in (("ASSO", 8 << 30, 0.5), ("DATA", 20 << 30, 0.72)):
        taken = round(size_bytes * share * (1 + DATA_GROWTH) ** (day / 365))
        yield {"nucleus": 1, "name": name, "unit": "bytes", "size": size_bytes, "high": taken}


def _tables(commands: int, response_us: int, efficiency: float) -> dict[str, list[dict[str, Any]]]:
    reads, writes = round(5 * commands / efficiency), commands // 100
    system = {"commands": commands, "response_us": response_us, "cpu_work_us": commands * 80}
    system |= {"logical_reads": 5 * commands, "physical_reads": reads, "blocks_flushed": 2 * writes}
    disks = {
        "ASSO": (reads // 3, writes),
        "DATA": (reads - reads // 3, writes),
        "WORK": (0, 4 * writes),
    }
    return {
        "system": [system],
        "nuclei": [{**system, "nucleus": 1, "threads": 16}],
        "disks": [
            {"container": c, "volume": c, "reads": r, "writes": w} for c, (r, w) in disks.items()
        ],
    }


def _listing_reports(dbid: int, noise: random.Random) -> Iterator[Report]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "nights.txt")
        log.write_text("".join(night.listing() for night in nights(dbid, noise)))
        yield from Gatherer(Identity(dbid)).read(log).reports


def write_sample(path: Path) -> None:
    noise = random.Random(1)
    reports = list(interval_reports(12, DAYS, 3600, noise))
    reports += [report for dbid in (31, 40, 55) for report in _listing_reports(dbid, noise)]
    files.remove(path)
    create(path, generated=True)
    add_reports(path, reports)


if __name__ == "__main__":
    TARGET.parent.mkdir(exist_ok=True)
    write_sample(TARGET)
    print(f"Wrote {TARGET}, of {TARGET.stat().st_size:,} bytes")
