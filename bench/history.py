"""How fast a history is filled and opened, how large it grows, and how well it forecasts.

Give `import`, `open`, `space` or `forecast` to run only that part.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import duckdb

sys.path.append(str(Path(__file__).parents[1] / "tools"))

from backtest import NOISES, backtest
from made_up_reports import Session
from sample_history import interval_reports

from nucmon.history.adding import COLLECTED_DAYS, add_reports
from nucmon.history.file import open_for_reading
from nucmon.history.reading import read_detail
from nucmon.history.rollup import INTERVAL_S, Report
from nucmon.history.schema import TABLES, IntervalRow, ReportRow

LISTINGS, MOST_IMPORT_S = 10_000, 30
DATABASES, MOST_OPEN_S = 50, 2
MOST_GROWTH = 1.1  # of a collector's file in 100 days, once its intervals expire
TRIALS = 250
POOLS = ("NH", "NU", "NC", "LWP", "LI", "LQ")


def timed(*arguments: object) -> tuple[float, float]:
    """Run nucmon, and return its elapsed time and its processor time."""
    before, started = sum(os.times()[2:4]), time.perf_counter()
    command = [sys.executable, "-m", "nucmon", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, sum(os.times()[2:4]) - before


def report(what: str, times_s: tuple[float, float], most_s: float) -> bool:
    print(f"{what}: {times_s[0]:.2f} s, with {times_s[1]:.2f} s of CPU", flush=True)
    return times_s[0] <= most_s


def importing(folder: Path) -> bool:
    """Three listings a day, each in its own file, with six high-water marks."""
    noise, archive = random.Random(1), folder / "archive"
    archive.mkdir()
    for n in range(LISTINGS):
        pools = {name: (9000, 30 + n / 300 + noise.gauss(0, 2)) for name in POOLS}
        session = Session(datetime(2016, 1, 1) + timedelta(hours=8 * n), pools=pools)
        (archive / f"{n}.txt").write_text(session.listing())
    arguments = "import", archive, "--history", folder / "listings.duckdb", "--dbid", 1
    met = report(f"Importing {LISTINGS:,} listings", timed(*arguments), MOST_IMPORT_S)
    return report("Importing them again", timed(*arguments), MOST_IMPORT_S) and met


def opening(folder: Path) -> bool:
    """One database's year is added as any other. The other databases are copies of its rows."""
    path = folder / "year.duckdb"
    add_reports(path, interval_reports(1, 365, 900, random.Random(1)))
    with duckdb.connect(path) as file:
        for dbid in range(2, DATABASES + 1):
            for table in (name for row, name in TABLES.items() if "dbid" in row._fields):
                copy = f"SELECT * REPLACE ({dbid} AS dbid) FROM {table} WHERE dbid = 1"
                file.execute(f"INSERT INTO {table} {copy}")
        [(intervals,)] = file.execute("SELECT count(*) FROM intervals").fetchall()
    print(f"A year of {DATABASES} databases: {intervals:,} intervals, {megabytes(path)}")
    met = report("Opening it", timed("history", "--history", path), MOST_OPEN_S)
    started = time.perf_counter()
    read_detail(path, DATABASES)
    print(f"Opening one of its databases: {time.perf_counter() - started:.2f} s")
    return met


def space(folder: Path) -> bool:
    """A collector on the engine, for longer than it keeps intervals.

    Each report is one real interval with every large number changed, so that no two pack as one.
    """
    path, noise = folder / "collected.duckdb", random.Random(1)
    timed("run", "--duration", "3s", "--history", path, "--dbid", 1, "--quiet")
    with open_for_reading(path) as file:
        row, interval = file.select(ReportRow)[0], file.select(IntervalRow)[0]

    def collected(number: int) -> Report:
        at = row.started + timedelta(seconds=INTERVAL_S * number)
        raw = re.sub(
            r"(?<!_ns\"):(\d{3,})", lambda m: f":{noise.randrange(900 * int(m[1]))}", interval.raw
        )
        moved = interval._replace(
            report=at, started=at, day=at.date(), elapsed_s=INTERVAL_S, raw=raw
        )
        return Report(row._replace(started=at), [moved], frozenset(), "")

    a_day, done, sizes = 86400 // INTERVAL_S, 0, []
    for days in (100, 365, COLLECTED_DAYS + 100, COLLECTED_DAYS + 200):
        add_reports(path, map(collected, range(done + 1, days * a_day)))
        done, started = days * a_day, time.process_time()
        add_reports(path, [collected(done)])
        took_s = time.process_time() - started
        print(f"Collected for {days} days: {megabytes(path)}, and {took_s:.2f} s of CPU to add one")
        sizes.append(path.stat().st_size)
    return sizes[-1] <= MOST_GROWTH * sizes[-2]


def forecasts(_: Path) -> bool:
    print(f"{'':<24}{'Days':>5}{'Rises dated':>13}{'Range held':>12}{'Width':>7}{'Flat dated':>12}")
    cases = [(name, kind, False) for name, kind in NOISES.items()]
    for name, kind, cumulative in (*cases, ("Cumulative marks", cases[0][1], True)):
        for days in (30, 90, 180):
            score = backtest(kind, days, TRIALS, cumulative=cumulative)
            print(
                f"{name:<24}{days:>5}{score.dated / TRIALS:>13.0%}{score.held / score.dated:>12.0%}"
                f"{median(score.widths):>7.0%}{score.false_dates / TRIALS:>12.1%}"
            )
    return True


def megabytes(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:,.0f} MB"


PARTS: dict[str, Callable[[Path], bool]] = {
    "import": importing,
    "open": opening,
    "space": space,
    "forecast": forecasts,
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        met = [PARTS[name](Path(folder)) for name in sys.argv[1:] or PARTS]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
