"""Time and peak memory of `nucmon import` for 100 MB of generated SMF records."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))

from smf_records import Nucleus, Work, smf_record

SIZE_BYTES = 100 * 10**6
MOST_S = 10
MOST_MEMORY_BYTES = 300 * 10**6
NUCLEI = 4

# The files of each database, and how many records of other products follow each of Adabas.
KINDS = {"255 files": (255, 0), "5,000 files": (5000, 0), "among other records": (255, 100)}


def records(files: int, others: int) -> Iterator[bytes]:
    """Four nuclei write a record every 15 minutes, without end."""
    randomly = random.Random(0)
    loads = [Work(randomly.randrange(10**5, 10**7), randomly.randrange(10**5)) for _ in range(97)]
    nuclei = [
        Nucleus(nucid=nucid, files=files, busy_files=60, busy_threads=12, more_entries=12)
        for nucid in range(1, NUCLEI + 1)
    ]
    other = smf_record(30, 2, Nucleus.started, bytes(400))
    while True:
        for nucleus in nuclei:
            yield b"".join(nucleus.interval(randomly.choice(loads))) + other * others


def write(path: Path, files: int, others: int) -> int:
    """Return the number of intervals written."""
    with path.open("wb") as file:
        for count, record in enumerate(records(files, others), 1):
            file.write(record)
            if file.tell() >= SIZE_BYTES:
                return count
    raise AssertionError("the records have no end")


def cost(path: Path, intervals: int) -> tuple[float, float, int]:
    """The elapsed time, the CPU time and the peak memory of the whole command."""
    command = [sys.executable, "-m", "nucmon", "import", str(path), "--json"]
    environment = {**os.environ, "XDG_DATA_HOME": str(path.parent)}
    with tempfile.TemporaryFile() as output:
        started_s = time.monotonic()
        process = subprocess.Popen(command, env=environment, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed_s = time.monotonic() - started_s
        output.seek(0)
        told = json.load(output)
    assert (status, told["problems"], len(told["reports"])) == (0, [], NUCLEI)
    assert sum(report["elapsed_s"] for report in told["reports"]) == 900 * intervals
    return elapsed_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def main() -> None:
    missed = False
    print(f"{'':<22}{'Intervals':>10}{'Elapsed':>10}{'CPU':>10}{'Memory':>10}")
    for kind, (files, others) in KINDS.items():
        with tempfile.TemporaryDirectory() as folder:
            intervals = write(path := Path(folder, "smf"), files, others)
            elapsed_s, cpu_s, peak_bytes = cost(path, intervals)
        over = elapsed_s > MOST_S or peak_bytes > MOST_MEMORY_BYTES
        figures = f"{intervals:>10,}{elapsed_s:>8.1f} s{cpu_s:>8.1f} s{peak_bytes / 1e6:>7.0f} MB"
        print(f"{kind:<22}{figures}{' MISSED' * over}", flush=True)
        missed |= over
    sys.exit(missed)


if __name__ == "__main__":
    main()
