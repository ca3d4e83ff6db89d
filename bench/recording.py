"""A day's recording at 1 Hz: its size, its cost, and the time to seek in, report and export it.

The real engine runs for a minute. Its intervals are then drawn at random and added up into samples.
The part `write` gives a day of them to the real recorder, one by one and as fast as it takes them.
The part `read` is much quicker, as it records twenty minutes and repeats those to fill the day.
The part `export` writes every table of 3,000 samples in each format. With --keep, the engine's run
and the repeated recordings are made only once.
Exits 1 if a target is missed.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

import duckdb
import psutil

from nucmon.cli.screen import loading
from nucmon.diagnosis.stretches import read_samples
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Kind, Sample, Table
from nucmon.recording.reader import Recording
from nucmon.recording.recorder import CHUNK_SAMPLES, Recorder
from nucmon.recording.series import KEYFRAME_SAMPLES, pack, to_keyframe
from nucmon.recording.summaries import BLOCK_SAMPLES
from nucmon.recording.timeline import Run
from nucmon.source import Event
from nucmon.ui.launch import replay_console

Result = tuple[str, float, float | None]  # a label, its value, and the highest value allowed

LARGE = ["nuclei=31", "NT=80", "workload.users=3000", "workload.think=2s"]
CASES = {"default": ([], 2000), "31-nuclei": (LARGE, 8000)}  # settings, and bytes a sample

WARM_UP_S = 10
MEASURED_S = 60
REPEATED_SAMPLES = BLOCK_SAMPLES
EXPORTED_SAMPLES = 3000
TIMES = {"sample", "first_sample", "last_sample", "t", "first_t", "last_t", "since"}
SEEKS = 200
JUMPS = 20
MIB = 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--part", choices=PARTS, action="append")
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--keep", type=Path, help="a folder to leave the recordings in")
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for case in options.case or CASES:
            print(f"{case}, {options.hours:g} h", flush=True)
            real = (options.keep or Path(scratch)) / f"{case}-real.duckdb"
            if not real.exists():
                run_engine(case, real)
            for part in options.part or PARTS:
                day = real.with_name(f"{case}-{part}.duckdb")
                for label, value, most in PARTS[part](case, real, day, round(options.hours * 3600)):
                    miss = most is not None and value > most
                    target = "" if most is None else f"at most {most:,}{', MISSED' * miss}"
                    print(f"  {label:44}{value:10,.1f}  {target}".rstrip(), flush=True)
                    missed |= miss
    sys.exit(missed)


def run_engine(case: str, real: Path) -> None:
    command = [sys.executable, "-m", "nucmon", "run", f"--duration={WARM_UP_S + MEASURED_S}s"]
    command += [f"--record={real}", "--overwrite", *(f"--set={each}" for each in CASES[case][0])]
    subprocess.run(command, check=True, capture_output=True)


def writing(case: str, real: Path, day: Path, count: int) -> Iterator[Result]:
    yield from in_new_process(write, real, day, count)
    yield "size, bytes a sample", day.stat().st_size / count, CASES[case][1]


def reading(_: str, real: Path, day: Path, count: int) -> Iterator[Result]:
    if not day.exists():
        yield from in_new_process(write_by_repeating, real, day, count)
    yield from in_new_process(read, day)
    yield from in_new_process(jump, day)
    yield from timed("report", 2, "report", day)
    yield from timed("advise", 2, "advise", day)
    with tempfile.TemporaryDirectory(dir=day.parent) as folder:
        for table in ("intervals", "threads"):
            target = f"{folder}/{table}.parquet"
            yield from timed(f"export of {table}", 10, "export", day, target, f"--table={table}")


def exporting(_: str, real: Path, day: Path, count: int) -> Iterator[Result]:
    if not day.exists():
        yield from in_new_process(write_by_repeating, real, day, 3 * REPEATED_SAMPLES)
    with tempfile.TemporaryDirectory(dir=day.parent) as folder:
        for kind in ("parquet", "csv", "jsonl"):
            options = f"--format={kind}", f"--to={min(count, EXPORTED_SAMPLES) - 1}"
            yield from timed(f"every table as {kind}", None, "export", day, folder, *options)


def in_new_process(function: Callable[..., list[Result]], *arguments: object) -> list[Result]:
    """Run a step in a new process, so that its memory is measured alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write(real: Path, day: Path, count: int) -> list[Result]:
    run, samples, events = measured(real)
    recorder = Recorder(day, run, overwrite=True)
    costs_s, memory = [], []
    for sample, logged in drawn(run.description.tables, samples, events, count):
        started = time.process_time()
        for event in logged:
            recorder.log(event)
        recorder.add(sample)
        costs_s.append(time.process_time() - started)
        if len(costs_s) % 100 == 1:
            memory.append(resident_mib())
    recorder.close()
    assert recorder.stopped is None, recorder.stopped
    quarter = max(len(memory) // 4, 1)
    early, late = max(memory[:quarter]), max(memory[-quarter:])
    return [
        ("writing: CPU a sample, ms", 1000 * statistics.fmean(costs_s), None),
        ("writing: CPU of the slowest sample, ms", 1000 * max(costs_s), None),
        ("writing: memory in the last quarter, MiB", late, None),
        ("writing: growth since the first quarter, MiB", late - early, 10),
    ]


def write_by_repeating(real: Path, day: Path, count: int) -> list[Result]:
    """Record a few chunks, and copy them with their times and their counters moved on."""
    started = time.perf_counter()
    run, samples, events = measured(real)
    tables = run.description.tables
    with closing(Recorder(day, run, overwrite=True)) as recorder:
        made = list(drawn(tables, samples, events, REPEATED_SAMPLES))
        for event in (event for _, logged in made for event in logged):
            recorder.log(event)
        recorder.fill(sample for sample, _ in made)
    counters = [f"{table.name}.{name}" for table in tables for name in table.names(Kind.COUNTER)]
    size, chunks = REPEATED_SAMPLES, REPEATED_SAMPLES // CHUNK_SAMPLES
    with duckdb.connect() as file:
        file.execute(f"ATTACH '{day}' AS day (ROW_GROUP_SIZE 8192)")
        summaries = [name for (name,) in file.execute("SELECT name FROM day.summaries").fetchall()]
        for table in ("intervals", "events", "totals", "details", "summaries", *summaries):
            file.execute(f"CREATE TABLE {table} AS FROM day.{table}")
        file.execute(
            "CREATE TABLE growth AS SELECT table_name, row_number, column_name, "
            "base + coalesce(list_sum(steps), 0) AS grown FROM (FROM totals UNION ALL FROM details)"
            " WHERE chunk = ? AND table_name || '.' || column_name IN ?",
            [chunks - 1, counters],
        )
        for table in ("totals", "details"):
            file.execute(
                f"CREATE OR REPLACE TABLE {table} AS SELECT s.*, coalesce(grown, 0) AS grown "
                f"FROM {table} s LEFT JOIN growth USING (table_name, row_number, column_name) "
                "ORDER BY s.rowid"
            )
        for n in range(1, count // size):
            series = f"EXCLUDE (grown) REPLACE (chunk + {n * chunks} AS chunk, "
            series += f"base + {n} * grown AS base)"
            later = f"t + {n * size} AS t"
            moved = {
                "intervals": f"REPLACE (sample + {n * size} AS sample, {later})",
                "events": f"REPLACE (number + {n} * count(*) OVER () AS number, {later})",
                "totals": series,
                "details": series,
            }
            for table in ("summaries", *summaries):
                names = [column[0] for column in file.execute(f"FROM {table} LIMIT 0").description]
                times = (f"{name} + {n * size} AS {name}" for name in names if name in TIMES)
                moved[table] = f"REPLACE ({', '.join(times)})"
            for table, changes in moved.items():
                file.execute(f"INSERT INTO day.{table} SELECT * {changes} FROM {table}")
    add_keyframes(day)
    return [("building the recording, s", time.perf_counter() - started, None)]


def add_keyframes(day: Path) -> None:
    """Give the copied chunks the keyframes that the recorder would have written."""
    with Recording(day) as recording:
        tables = recording.run.description.tables
        numbers = [n for n in range(0, len(recording), KEYFRAME_SAMPLES) if n >= REPEATED_SAMPLES]
        samples = zip(numbers, read_samples(recording, numbers), strict=True)
        keyframes = [(number, to_keyframe(pack(tables, sample))) for number, sample in samples]
    with duckdb.connect() as file:
        file.execute(f"ATTACH '{day}' AS day (ROW_GROUP_SIZE 8192)")
        with file.appender("day.main.keyframes") as appender:
            appender.append_rows(keyframes)


def measured(real: Path) -> tuple[Run, Sequence[Sample], Sequence[Event]]:
    """The real run, with its whole intervals after the warm-up."""
    with Recording(real) as recording:
        numbers = range(recording.index_at(WARM_UP_S), len(recording) - 1)
        return recording.run, recording.samples(numbers), recording.events()


def drawn(
    tables: Sequence[Table], samples: Sequence[Sample], events: Sequence[Event], count: int
) -> Iterator[tuple[Sample, list[Event]]]:
    """Yield random intervals of the real run, added up into samples, each with its messages."""
    intervals = [Interval(tables, *pair) for pair in pairwise(samples)]
    counted = [(t.name, t.names(Kind.KEY), t.names(Kind.COUNTER)) for t in tables]
    dice = random.Random(0)
    totals: Counter[object] = Counter()
    for number in range(count):
        interval = dice.choice(intervals)
        rows = dict(interval.after.tables)
        for name, keys, counters in counted:
            if counters:
                # As in a long run, a row that has once appeared stays.
                grown = {tuple(row[key] for key in keys): row for row in interval.rows(name)}
                rows[name] = summed = []
                for last in samples[-1].tables[name]:
                    key = tuple(last[each] for each in keys)
                    row = dict(grown.get(key) or {**last, **dict.fromkeys(counters, 0)})
                    for counter in counters:
                        row[counter] = totals[name, key, counter] = totals[name, key, counter] + (
                            row[counter] or 0
                        )
                    summed.append(row)
        t = number + dice.random() / 1000
        logged = [replace(e, t=t) for e in events if interval.before.t < e.t <= interval.after.t]
        yield Sample(t, rows), logged


def read(day: Path) -> list[Result]:
    started = time.perf_counter()
    with Recording(day) as recording:
        recording.sample(0)
        open_s = time.perf_counter() - started
        dice, seeks_s, memory = random.Random(0), [], []
        for _ in range(SEEKS):
            started = time.perf_counter()
            index = recording.index_at(dice.uniform(1, len(recording)))
            recording.sample(index), recording.sample(index - 1)  # the two that a screen needs
            seeks_s.append(time.perf_counter() - started)
            memory.append(resident_mib())
        started = time.perf_counter()
        recording.totals(0, len(recording) - 1, 200)
        chart_s = time.perf_counter() - started
    return [
        ("open and first sample, ms", 1000 * open_s, 1000),
        ("seek, median, ms", 1000 * statistics.median(seeks_s), None),
        (f"seek, slowest of {SEEKS}, ms", 1000 * max(seeks_s), 100),
        ("200 points for a chart of the whole, ms", 1000 * chart_s, None),
        ("reading: memory, MiB", max(memory), None),
    ]


def jump(day: Path) -> list[Result]:
    """From the jump until the console has the lines of the Overview, with verdict and charts."""
    with Recording(day) as recording:
        with loading():
            console, dice, jumps_s = replay_console(recording).controller, random.Random(0), []
        for _ in range(1 + JUMPS):  # the first loads the advice rules
            started = time.perf_counter()
            console.cursor.jump(dice.uniform(1, len(recording)))
            for draw, height in ((console.header, 7), (console.body, 32), (console.footer, 4)):
                draw(132, height)
            jumps_s.append(time.perf_counter() - started)
    return [
        ("jump to a new screen, median, ms", 1000 * statistics.median(jumps_s[1:]), None),
        (f"jump, slowest of {JUMPS}, ms", 1000 * max(jumps_s[1:]), 200),
    ]


def timed(label: str, most_s: float | None, *arguments: object) -> Iterator[Result]:
    """Run a whole command, as a user would."""
    command = [sys.executable, "-m", "nucmon", *map(str, arguments)]
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    yield f"{label}, s", time.perf_counter() - started, most_s
    yield f"{label}: CPU, s", usage.ru_utime + usage.ru_stime, None
    yield f"{label}: peak memory, MiB", usage.ru_maxrss / 1024, None


def resident_mib() -> float:
    return psutil.Process().memory_info().rss / MIB


PARTS = {"write": writing, "read": reading, "export": exporting}

if __name__ == "__main__":
    main()
