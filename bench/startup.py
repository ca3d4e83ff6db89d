"""How long `nucmon --help` and the console's first screen take, and what the default run costs."""

import os
import pty
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

NUCMON = [sys.executable, "-m", "nucmon"]
REPEATS = 7
WATCH_S = 20


def help_s() -> float:
    began = time.perf_counter()
    subprocess.run([*NUCMON, "--help"], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


@contextmanager
def console() -> Iterator[tuple[int, subprocess.Popen[bytes]]]:
    master, slave = pty.openpty()
    process = subprocess.Popen(NUCMON, stdin=slave, stdout=slave, stderr=slave)
    os.close(slave)
    try:
        yield master, process
    finally:
        process.terminate()
        with suppress(OSError):
            while os.read(master, 1 << 16):
                pass
        process.wait()
        os.close(master)


def first_screen_s() -> float:
    began, shown = time.perf_counter(), b""
    with console() as (master, _):
        while b"===>" not in shown:
            shown += os.read(master, 1 << 16)
        return time.perf_counter() - began


def default_run_cost() -> tuple[float, float]:
    """Percent of a core and MB/s of writes, for the engine, the recorder and the screen."""
    with console() as (master, process):
        watched = psutil.Process(process.pid)

        def totals_after(seconds: float) -> tuple[float, float, int]:
            until = time.monotonic() + seconds
            while time.monotonic() < until:
                os.read(master, 1 << 16)
            return time.monotonic(), sum(watched.cpu_times()[:2]), watched.io_counters().write_bytes

        before, after = totals_after(3), totals_after(WATCH_S)
    seconds, cpu_s, written_bytes = (b - a for a, b in zip(before, after, strict=True))
    return 100 * cpu_s / seconds, written_bytes / seconds / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_DATA_HOME=folder, NUCMON_CONFIG=os.devnull, TERM="xterm-256color")
        for label, measure, target_s in (
            ("--help", help_s, 0.3),
            ("First screen", first_screen_s, 1),
        ):
            times_s = [measure() for _ in range(REPEATS)]
            median_s, worst_s = statistics.median(times_s), max(times_s)
            print(f"{label:14}{median_s:.2f} s, at worst {worst_s:.2f} s (target {target_s} s)")
        cpu_pct, written_mb_per_s = default_run_cost()
        print(f"{'Default run':14}{cpu_pct:.1f}% of a core (target 25%)")
        print(f"{'':14}{written_mb_per_s:.2f} MB/s of writes (target 2 MB/s)")


if __name__ == "__main__":
    main()
