"""Runs whose figures can be worked out by hand, recorded by the real recorder."""

from datetime import UTC, datetime
from itertools import accumulate

from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import STANDARD
from nucmon.recording.recorder import Recorder
from nucmon.recording.timeline import Run
from nucmon.settings.parameter import Parameter, Unit
from nucmon.source import Change, Description

PARAMETERS = (
    Parameter("LBP", Unit.BYTES, "Buffer pool", default=2**20, minimum=80_000, restart=True),
    Parameter("workload", Unit.CHOICE, "The mix", choices=("update", "read-only")),
)


def run_of(tables=STANDARD, *, name="trial", modelled=False, lbp=2**20):
    description = Description(
        "made-up", "A made-up source", modelled, tuple(tables), PARAMETERS, ()
    )
    started = datetime(2026, 3, 1, 12, 0, tzinfo=UTC)
    return Run(name, started, 1.0, 7, description, {"LBP": lbp, "workload": "update"})


def samples_of(rates):
    """A sample at 0 s, and one after each second, in which so many commands were done.

    A command takes 100 us of which 10 are CPU, 8 of them work. It looks at 20 blocks and reads 2.
    """
    totals = accumulate([0, *rates])
    steps = zip([0, *rates], totals, accumulate([0, *rates], max), strict=True)
    return [Sample(float(t), _tables(*step)) for t, step in enumerate(steps)]


def _tables(rate, total, highest):
    work = {"commands": total, "response_us": 100 * total}
    work |= {"cpu_work_us": 8 * total, "cpu_io_us": 2 * total, "wait_read_us": 72 * total}
    reads = {"logical_reads": 20 * total, "physical_reads": 2 * total}
    tables = {
        "system": [{**work, **reads, "flushes": total // 1000, "processors": 2}],
        "nuclei": [{"nucleus": 1, "state": "active", **work}],
        "threads": [
            {"nucleus": 1, "thread": 1, "state": "cpu", "commands": rate - rate // 10},
            {"nucleus": 1, "thread": 2, "state": "idle", "commands": rate // 10},
        ],
        "pools": [
            {"nucleus": 1, "name": "NC", "unit": "count", "size": 200}
            | {"used": rate // 100, "high": highest // 50}
        ],
        "disks": [
            {"container": "DATA", "volume": volume, "reads": total, "read_us": 36 * total}
            for volume in ("DATA01", "DATA02")
        ],
        "commands": [
            {"command": "L3", "file": "orders", "commands": total - total // 4},
            {"command": "A1", "file": "orders", "commands": total // 4},
        ],
        "response_times": [{"from_ns": 50_000, "below_ns": 150_000, "commands": total}],
    }
    columns = {table.name: [column.name for column in table.columns] for table in STANDARD}
    return {
        name: [{column: row.get(column) for column in columns[name]} for row in rows]
        for name, rows in tables.items()
    }


def record(path, rates, *, changes=(), events=(), chunk_samples=8, **facts):
    recorder = Recorder(path, run_of(**facts), chunk_samples=chunk_samples)
    recorder.fill(samples_of(rates))
    for t, old, new in changes:
        recorder.record_change(Change(t, "console", "LBP", old, new))
    for event in events:
        recorder.log(event)
    recorder.close()
    return path
