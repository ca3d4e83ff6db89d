"""Compares the engine with SQLite and LMDB, and with itself under other settings.

The cases run in turns, so that a disturbance affects them all. docs/reference/performance.md
describes the method.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from nucmon.engine.config import engine_config
from nucmon.engine.startup import plan_startup
from nucmon.source import Request

Settings = Mapping[str, object]
Measurement = Callable[[], float]  # runs one case, and returns its ETR

ENGINE = Path(__file__).parents[1] / "engine"
NUCMON = [sys.executable, "-m", "nucmon"]
MIB = 1 << 20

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
    "LFIOP": "128M",
    "FMXIO": 8,
    "LP": 40000,
    "NT": 250,
    "NWORK1BUFFERS": 100,
    "NPLOG": 0,
}
# 600 warehouses are 480 MB of blocks, and the pools and the cache's data come to a tenth of it.
UNCACHED = {
    **CACHED,
    "workload.warehouses": 600,
    "LBP": "18M",
    "CLUCACHESIZE": "18M",
    "DIRRATIO": 5,
    "ELEMENTRATIO": 4,
    "LFIOP": "6M",
}
READ_ONLY = {**CACHED, "workload": "read-only"}


def build(*features: str) -> str:
    """The path of a copy of the benchmark program, built with these features."""
    command = ["cargo", "build", "--release", "--locked", "--quiet", "--package", "nucmon-bench"]
    subprocess.run([*command, "--features", ",".join(features)], cwd=ENGINE, check=True)
    built = ENGINE / "target" / "release" / "nucmon-bench"
    return str(shutil.copy(built, built.with_name("-".join(["bench", *features]))))


class Bench:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder, self.options = folder, options
        self.program = build()

    def database(self, system: str, settings: Settings) -> Path:
        return self.folder / f"{system}-{settings['workload.warehouses']}"

    def in_rust(self, system: str, settings: Settings, program: str | None = None) -> Measurement:
        typed = [(name, str(value)) for name, value in settings.items()]
        case = {
            "system": system,
            "folder": str(self.database(system, settings)),
            "config": json.loads(engine_config(plan_startup(Request(settings=typed)).settings)),
            "warm_up_s": self.options.warm_up,
            "measure_s": self.options.seconds,
        }
        return lambda: output_of(program or self.program, json.dumps(case))["etr"]

    def run_command(self, settings: Settings, seconds: float) -> list[str]:
        sets = [f"--set={name}={value}" for name, value in settings.items()]
        self.recording = self.folder / f"{time.monotonic_ns()}.duckdb"
        places = [f"--db={self.database('nucmon', settings)}", f"--record={self.recording}"]
        return [*NUCMON, "run", *sets, *places, f"--duration={seconds}s", "--json", "--quiet"]

    def recorded(self, settings: Settings) -> Measurement:
        def case() -> Any:
            warm_up_s = self.options.warm_up
            output_of(*self.run_command(settings, warm_up_s + self.options.seconds))
            query = (
                "SELECT sum(commands) / sum(elapsed_s) AS etr FROM intervals "
                f"WHERE t - elapsed_s > {warm_up_s} - 0.5"
            )
            return output_of(*NUCMON, "sql", self.recording, query, "--json")[0]["etr"]

        return case

    def compare(self, title: str, cases: Mapping[str, Measurement]) -> None:
        """Prints each case's median ETR, and the first one's as a multiple of it."""
        rounds = [[case() for case in cases.values()] for _ in range(self.options.rounds)]
        print(f"\n{title}")
        for name, etrs in zip(cases, zip(*rounds, strict=True), strict=True):
            ratio = median(first[0] / etr for first, etr in zip(rounds, etrs, strict=True))
            spread = f"{min(etrs):,.0f} to {max(etrs):,.0f}"
            print(f"  {name:28}{median(etrs):>11,.0f}  ({spread})  first/this {ratio:.3f}")
        sys.stdout.flush()

    def against_peers(self, title: str, settings: Settings) -> None:
        self.compare(title, {it: self.in_rust(it, settings) for it in ("nucmon", "sqlite", "lmdb")})

    def update(self) -> None:
        self.against_peers("update, cached", CACHED)

    def read_only(self) -> None:
        self.against_peers("read-only, cached", READ_ONLY)

    def uncached(self) -> None:
        title = "data ten times the pool; the peers also have the system's whole cache"
        self.against_peers(f"update, {title}", UNCACHED)
        self.against_peers(f"read-only, {title}", {**UNCACHED, "workload": "read-only"})

    def nuclei(self) -> None:
        cases = {f"{n} nuclei": self.in_rust("nucmon", {**READ_ONLY, "nuclei": n}) for n in (2, 1)}
        self.compare("read-only, cached", cases)

    def users(self) -> None:
        for name, settings in (("update", CACHED), ("read-only", READ_ONLY)):
            many = {n: {**settings, "workload.users": n} for n in (3000, 300)}
            cases = {f"{n} users": self.in_rust("nucmon", it) for n, it in many.items()}
            self.compare(f"{name}, cached", cases)

    def measuring(self) -> None:
        unmetered = build("unmetered")
        for name, settings in (("update", CACHED), ("read-only", READ_ONLY)):
            cases = {
                "counted, sampled, recorded": self.recorded(settings),
                "counted": self.in_rust("nucmon", settings),
                "built without counters": self.in_rust("nucmon", settings, unmetered),
            }
            self.compare(f"{name}, cached", cases)

    def memory(self) -> None:
        settings = {**CACHED, "LBP": "64M", "CLUCACHESIZE": "128M", "LFIOP": "32M"}
        seconds = round(self.options.minutes * 60)
        print(f"\nresident MiB of `nucmon run`, update flat out, with 288 of pools, {seconds} s")
        with psutil.Popen(self.run_command(settings, seconds), stdout=subprocess.DEVNULL) as run:
            for _ in range(10):
                time.sleep(seconds / 10.2)
                print(f"  {run.memory_info().rss / MIB:.0f}", end="", flush=True)
        print()


def output_of(*command: str | Path) -> Any:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed: {done.stderr}")
    return json.loads(done.stdout)


def main() -> None:
    parts = ["update", "read_only", "uncached", "nuclei", "users", "measuring", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--warm-up", type=float, default=4, metavar="SECONDS")
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--minutes", type=float, default=10, help="of the memory run")
    options = parser.parse_args()
    print(f"Commands a second on {os.cpu_count()} processors, median of {options.rounds}")
    (ENGINE / "target").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ENGINE / "target") as folder:
        bench = Bench(Path(folder), options)
        for part in options.only or parts:
            getattr(bench, part)()


if __name__ == "__main__":
    main()
