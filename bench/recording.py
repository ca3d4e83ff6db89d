"""A day's recording at 1 Hz: its size, its cost, and the time to open, seek in and report it.

The real engine runs for a minute. Its intervals are then drawn at random, added up into a day of
samples, and given to the real recorder as fast as it takes them. Exits 1 if a target is missed.
"""

import argparse
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path

import psutil

from nucmon.analysis.report import build_report
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Kind, Sample, Table
from nucmon.recording.reader import Recording
from nucmon.recording.recorder import Recorder
from nucmon.source import Event

Result = tuple[str, float, float | None]  # a label, its value, and the highest value allowed

LARGE = ["nuclei=31", "NT=80", "workload.users=3000", "workload.think=2s"]
CASES = {"default": ([], 2000), "31-nuclei": (LARGE, 8000)}  # settings, and bytes a sample

WARM_UP_S = 10
MEASURED_S = 60
SEEKS = 200
MIB = 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES, action="append")
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--keep", type=Path, help="a folder to leave the recordings in")
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as scratch:
        for case in options.case or CASES:
            print(f"{case}, {options.hours:g} h", flush=True)
            for label, value, most in measure(case, options.hours, options.keep or Path(scratch)):
                miss = most is not None and value > most
                target = "" if most is None else f"at most {most:,}{', MISSED' * miss}"
                print(f"  {label:44}{value:10,.1f}  {target}".rstrip(), flush=True)
                missed |= miss
    sys.exit(missed)


def measure(case: str, hours: float, folder: Path) -> Iterator[Result]:
    settings, most_bytes = CASES[case]
    real, day = folder / f"{case}-real.duckdb", folder / f"{case}.duckdb"
    command = [sys.executable, "-m", "nucmon", "run", f"--duration={WARM_UP_S + MEASURED_S}s"]
    command += [f"--record={real}", "--overwrite", *(f"--set={each}" for each in settings)]
    subprocess.run(command, check=True, capture_output=True)
    count = round(hours * 3600)
    yield from in_new_process(write, real, day, count)
    yield "size, bytes a sample", day.stat().st_size / count, most_bytes
    yield from in_new_process(read, day)
    yield from in_new_process(report, day)


def in_new_process(function: Callable[..., list[Result]], *arguments: object) -> list[Result]:
    """Run a step in a new process, so that its memory is measured alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write(real: Path, day: Path, count: int) -> list[Result]:
    with Recording(real) as recording:
        run, events = recording.run, recording.events()
        numbers = range(recording.index_at(WARM_UP_S), len(recording) - 1)
        samples = [recording.sample(number) for number in numbers]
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


def report(day: Path) -> list[Result]:
    started = time.perf_counter()
    with Recording(day) as recording:
        build_report(recording, recording.query)
    peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return [
        ("a report on the whole, s", time.perf_counter() - started, None),
        ("reporting: peak memory, MiB", peak_kib / 1024, None),
    ]


def resident_mib() -> float:
    return psutil.Process().memory_info().rss / MIB


if __name__ == "__main__":
    main()
