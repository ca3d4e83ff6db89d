"""Compares the engine with SQLite and LMDB, and with itself under other settings.

It needs Linux. It prints the tables of docs/reference/performance.md, which describes the method.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from nucmon.engine.config import engine_config
from nucmon.engine.startup import plan_startup
from nucmon.source import Request

Settings = Mapping[str, object]
Figures = dict[str, Any]  # what the program in engine/bench prints

ENGINE = Path(__file__).parents[1] / "engine"
MIB = 1 << 20
FEWEST_CHECKPOINTS = 3
RECORDING_WARM_UP_S = 4
RECORDING_S = 10
# SQLite's own advice for speed, and the cheaper of the two ways to sync, which nucmon uses too.
SQLITE_FLAGS = (
    "-DHAVE_FDATASYNC -DSQLITE_DEFAULT_MEMSTATUS=0 -DSQLITE_THREADSAFE=2 -USQLITE_ENABLE_API_ARMOR"
)

# LFIOP and LP are so large that only the benchmark starts a flush.
CACHED = {
    "nuclei": 2,
    "workload.warehouses": 200,
    "workload.users": 300,
    "workload.think": 0,
    "LBP": "192M",
    "CLUCACHESIZE": "384M",
    "CLUCACHEUNCHANGED": "YES",
    "DIRRATIO": 1,
    "ELEMENTRATIO": 3,
    "LFIOP": "160M",
    "FMXIO": 8,
    "LP": 40000,
    "NT": 250,
    "NWORK1BUFFERS": 100,
    "NPLOG": 0,
}
# 600 warehouses are 480 MB of blocks, and the pools and the shared cache's data come to a tenth.
UNCACHED = {
    "workload.warehouses": 600,
    "LBP": "18M",
    "CLUCACHESIZE": "18M",
    "DIRRATIO": 5,
    "ELEMENTRATIO": 4,
    "LFIOP": "6M",
}


@dataclass(frozen=True)
class Case:
    system: str
    settings: Settings
    warm_up_s: float
    measure_s: float
    cycle_s: float | None = None  # between checkpoints; None leaves them to the system
    metered: bool = True

    def with_settings(self, settings: Settings) -> "Case":
        return replace(self, settings={**self.settings, **settings})


UPDATE = Case("nucmon", {**CACHED, "workload": "update"}, warm_up_s=3, measure_s=9, cycle_s=3)
READ_ONLY = Case("nucmon", {**CACHED, "workload": "read-only"}, warm_up_s=3, measure_s=2)


def rows_of(base: Case, parts: Iterable[str]) -> dict[str, Case]:
    """The cases that these parts add to a workload's table. Each is compared with the first."""
    uncached = replace(base, warm_up_s=2, measure_s=3, cycle_s=None).with_settings(UNCACHED)
    rows = {
        "peers": {"SQLite": replace(base, system="sqlite"), "LMDB": replace(base, system="lmdb")},
        "scaling": {
            "nucmon, one nucleus": base.with_settings({"nuclei": 1}),
            "nucmon, 3,000 users": base.with_settings({"workload.users": 3000}),
        },
        "uncached": {"nucmon, data ten times its memory": uncached},
    }
    chosen = {name: case for part in parts for name, case in rows.get(part, {}).items()}
    return {"nucmon": base, **chosen} if chosen else {}


def build(metered: bool) -> Path:
    """Builds the benchmark program, and returns a copy that the other build will not replace."""
    command = ["cargo", "build", "--release", "--locked", "--quiet", "--package=nucmon-bench"]
    command += [] if metered else ["--features=unmetered"]
    environment = {**os.environ, "LIBSQLITE3_FLAGS": SQLITE_FLAGS}
    subprocess.run(command, cwd=ENGINE, env=environment, check=True)
    built = ENGINE / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "nucmon-bench"
    return Path(shutil.copy(built, built.with_name("metered" if metered else "unmetered")))


@dataclass
class Bench:
    folder: Path
    programs: Mapping[bool, Path]  # by whether they are metered
    rounds: int

    def database(self, case: Case, copy: str = "") -> Path:
        return self.folder / f"{case.system}-{case.settings['workload.warehouses']}{copy}"

    def run(self, case: Case, copy: str = "") -> Figures:
        typed = [(name, str(value)) for name, value in case.settings.items()]
        argument = {
            "system": case.system,
            "folder": str(self.database(case, copy)),
            "config": json.loads(engine_config(plan_startup(Request(settings=typed)).settings)),
            "timing": {it: getattr(case, it) for it in ("warm_up_s", "measure_s", "cycle_s")},
        }
        command = [str(self.programs[case.metered]), json.dumps(argument)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{case.system} failed: {done.stderr}")
        figures: Figures = json.loads(done.stdout)
        if case.settings["workload"] != "read-only" and figures["checkpoints"] < FEWEST_CHECKPOINTS:
            sys.exit(f"{case.system} took only {figures['checkpoints']} checkpoints in its window")
        return figures

    def compare(self, workload: object, cases: Mapping[str, Case]) -> None:
        """The cases take turns, so that a disturbance affects them all."""
        rounds = [[self.run(case) for case in cases.values()] for _ in range(self.rounds)]
        results = dict(zip(cases, zip(*rounds, strict=True), strict=True))
        first, *others = cases
        rows = {name: cells(results[name], results[first]) for name in cases}
        peers = [name for name in others if cases[name].system != "nucmon"]
        for names in (peers, [name for name in others if name not in peers]):
            if names:
                lines = [[name, *rows[name].values()] for name in (first, *names)]
                print_table([f"`{workload}`", *rows[first]], lines)

    def measuring(self, bases: Iterable[Case]) -> None:
        """Both builds run at once on one processor, whose speed drifts by more than they differ."""
        rows, processor = [], {min(os.sched_getaffinity(0))}
        for base in bases:
            metered = base.with_settings({"nuclei": 1})
            pair, costs = [metered, replace(metered, metered=False)], []
            for turn in range(self.rounds):
                copies = ["-a", "-b"] if turn % 2 else ["-b", "-a"]
                with ThreadPoolExecutor(
                    initializer=os.sched_setaffinity, initargs=(0, processor)
                ) as threads:
                    full, bare = threads.map(self.run, pair, copies)
                costs.append(full["cpu_us_per_command"] / bare["cpu_us_per_command"] - 1)
            spread = f"{min(costs):.1%} to {max(costs):.1%}"
            recording = f"{self.recording_cost(base):.1%}"
            rows.append(
                [f"`{base.settings['workload']}`", f"{median(costs):.1%}", spread, recording]
            )
        print_table(["CPU added in", "By counting and sampling", "Range", "By recording"], rows)

    def recording_cost(self, case: Case) -> float:
        """The CPU of a recorded run's other threads, as a share of that of the engine's."""

        def engine_and_rest_s() -> tuple[float, float]:
            times = run.cpu_times()
            own = [it for it in run.threads() if psutil.Process(it.id).name().startswith("nucmon-")]
            engine_s = sum(thread.user_time + thread.system_time for thread in own)
            return engine_s, times.user + times.system - engine_s

        with self.recorded_run(case, RECORDING_WARM_UP_S + RECORDING_S + 1) as run:
            time.sleep(RECORDING_WARM_UP_S)
            before = engine_and_rest_s()
            time.sleep(RECORDING_S)
            after = engine_and_rest_s()
        return (after[1] - before[1]) / (after[0] - before[0])

    def recorded_run(self, case: Case, seconds: int) -> psutil.Popen:
        command = [sys.executable, "-m", "nucmon", "run", f"--duration={seconds}s", "--quiet"]
        command += [f"--set={name}={value}" for name, value in case.settings.items()]
        recording = self.folder / f"{time.monotonic_ns()}.duckdb"
        command += [f"--db={self.database(case, '-a')}", f"--record={recording}"]
        return psutil.Popen(command, stdout=subprocess.DEVNULL)

    def memory(self, seconds: int) -> None:
        case = UPDATE.with_settings({"LBP": "64M", "CLUCACHESIZE": "128M", "LFIOP": "32M"})
        print(f"\nResident MiB of `nucmon run` over {seconds} s of `update`, with 288 of pools:")
        with self.recorded_run(case, seconds) as run:
            for _ in range(10):
                time.sleep(seconds / 10.2)
                print(f"  {run.memory_info().rss / MIB:.0f}", end="", flush=True)
        print()


def cells(rounds: Sequence[Figures], base: Sequence[Figures]) -> dict[str, str]:
    """A case's row, by the titles of its columns."""

    def middle(key: str, form: str) -> str:
        return form.format(median(figures[key] for figures in rounds))

    etrs = [figures["etr"] for figures in rounds]
    relative = median(etr / other["etr"] for etr, other in zip(etrs, base, strict=True))
    row = {
        "Commands a second": f"{round(median(etrs), -3):,.0f}",
        "Range, in millions": f"{min(etrs) / 1e6:.2f} to {max(etrs) / 1e6:.2f}",
        "Relative": f"{relative:.2f}",
        "CPU a command": middle("cpu_us_per_command", "{:.2f} µs"),
    }
    if rounds[0]["commit_p50_ms"] is not None:
        row["Written a command"] = middle("written_bytes_per_command", "{:,.0f} B")
        row["Commit p50"] = middle("commit_p50_ms", "{:.1f} ms")
        row["Commit p99"] = middle("commit_p99_ms", "{:.1f} ms")
        row["Fewest checkpoints"] = str(min(figures["checkpoints"] for figures in rounds))
    return row


def print_table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in (titles, *rows)]
    print("", lines[0], "|---" * len(titles) + "|", *lines[1:], sep="\n", flush=True)


def main() -> None:
    usual = ["peers", "scaling", "uncached", "measuring"]
    bases = {str(base.settings["workload"]): base for base in (UPDATE, READ_ONLY)}
    parser = argparse.ArgumentParser(description=__doc__)
    parts_help = "the parts to run; all but memory by default"
    parser.add_argument("--only", choices=[*usual, "memory"], action="append", help=parts_help)
    parser.add_argument("--workload", choices=bases, action="append", help="both by default")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--minutes", type=float, default=10, help="of the memory part")
    parser.add_argument("--build", action="store_true", help="only build the programs")
    options = parser.parse_args()
    parts, chosen = options.only or usual, [bases[it] for it in options.workload or bases]
    programs = {it: build(it) for it in ([True, False] if "measuring" in parts else [True])}
    if options.build:
        return
    print(f"Medians of {options.rounds} rounds on {os.cpu_count()} processors.", flush=True)
    with tempfile.TemporaryDirectory(dir=programs[True].parent) as folder:
        bench = Bench(Path(folder), programs, options.rounds)
        for base in chosen:
            if cases := rows_of(base, parts):
                bench.compare(base.settings["workload"], cases)
        if "measuring" in parts:
            bench.measuring(chosen)
        if "memory" in parts:
            bench.memory(round(options.minutes * 60))


if __name__ == "__main__":
    main()
