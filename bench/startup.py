"""How long `nucmon --help` and the console's first screen take, and what the default run costs."""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

import psutil
from on_terminal import NUCMON, new_user, report, running

STARTS = {"": 0.5, "--source host": None, "replay structure-full": None}  # and their targets
SETTLE_S, WATCH_S = 3, 15


def help_time(repeats: int) -> Iterator[bool]:
    times_s = []
    for _ in range(1 + repeats):  # the first compiles the bytecode
        began = time.perf_counter()
        subprocess.run([NUCMON, "--help"], stdout=subprocess.DEVNULL, check=True)
        times_s.append(time.perf_counter() - began)
    yield report("nucmon --help", statistics.median(times_s[1:]), "s", 0.3)


def first_screens(repeats: int) -> Iterator[bool]:
    for arguments, target_s in STARTS.items():
        times_s, cpu_s = [], []
        for _ in range(1 + repeats):
            began = time.perf_counter()
            with running(NUCMON, *arguments.split()) as terminal:
                terminal.wait_for_figures()
                times_s.append(time.perf_counter() - began)
                cpu_s.append(terminal.cpu_s)
        what = f"First screen with figures: nucmon {arguments}"
        yield report(what, statistics.median(times_s[1:]), "s", target_s)
        yield report("  its CPU time, on all threads", statistics.median(cpu_s[1:]), "s")


def default_run() -> Iterator[bool]:
    """The engine, the recorder and the screen together."""
    with running(NUCMON) as terminal:
        terminal.wait_for_figures()
        terminal.watch(SETTLE_S)
        process = psutil.Process(terminal.child.pid)
        before = process.io_counters().write_bytes
        yield report("Default run: share of a core", terminal.share_pct(WATCH_S), "%", 25)
        written_mb = (process.io_counters().write_bytes - before) / 1e6
        yield report("Default run: writes", written_mb / WATCH_S, "MB/s", 2)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=7, help="each time is their median")
    parser.add_argument("--only", choices=("help", "screen", "run"))
    options = parser.parse_args()
    parts = {
        "help": help_time(options.repeats),
        "screen": first_screens(options.repeats),
        "run": default_run(),
    }
    with new_user():
        met = [each for name in parts if options.only in (None, name) for each in parts[name]]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
