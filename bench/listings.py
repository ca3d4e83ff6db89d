"""Processor time and peak memory of `nucmon import`, from a bare listing up to the size limit."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from nucmon.importing.listing import MOST_BYTES

LISTING = (
    Path(__file__).parents[1] / "tests/importing/listings/session-old-layout.txt"
).read_text()
LOG_LINE = " 06.00.01 JOB04242  IEF403I ADA041 - STARTED - TIME=06.00.01 ON SYSTEM A\n"
SIZES = (MOST_BYTES // 10_000, MOST_BYTES // 100, MOST_BYTES // 10, MOST_BYTES)
MOST_GROWTH = 15  # for ten times the input
MOST_MEMORY_BYTES = 200 << 20


def cards(text: str) -> bytes:
    return "".join(line.ljust(80) for line in text.splitlines()).encode("cp037")


# What fills the file, what ends it, and the exit status.
KINDS = {
    "job log": (LOG_LINE.encode(), LISTING.encode(), 0),
    "job log in UTF-16": (LOG_LINE.encode("utf-16-le"), LISTING.encode("utf-16-le"), 0),
    "job log in EBCDIC": (cards(LOG_LINE), cards(LISTING), 0),
    "no report": (LOG_LINE.encode(), b"", 2),
    "one long line": (b"x y", b"", 2),
    "only titles": (LISTING.encode().splitlines(keepends=True)[0], b"", 2),
}


def write(path: Path, filling: bytes, end: bytes, size_bytes: int) -> None:
    thousands, rest = divmod((size_bytes - len(end)) // len(filling), 1000)
    with path.open("wb") as file:
        file.writelines([*[filling * 1000] * thousands, filling * rest, end])


def cost(path: Path, status: int) -> tuple[float, int]:
    command = [sys.executable, "-m", "nucmon", "import", str(path)]
    environment = {**os.environ, "XDG_DATA_HOME": str(path.parent)}
    process = subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, ended, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(ended) == status, f"exit status of {command}"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def main() -> None:
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "listing")
        path.write_text(LISTING)
        print("{:<20}{:>8.2f} s".format("the bare listing", cost(path, 0)[0]))
        os.truncate(path, MOST_BYTES + 1)
        print("{:<20}{:>8.2f} s".format("too large", cost(path, 2)[0]))
        for kind, (filling, end, status) in KINDS.items():
            line, before_s = f"{kind:<20}", None
            for size_bytes in SIZES:
                write(path, filling, end, size_bytes)
                cpu_s, peak_bytes = cost(path, status)
                line += f"{cpu_s:>8.2f} s{peak_bytes >> 20:>4} MB"
                if peak_bytes > MOST_MEMORY_BYTES or cpu_s > MOST_GROWTH * (before_s or cpu_s):
                    line, missed = f"{line} MISSED", True
                before_s = cpu_s
            print(line, flush=True)
    print(f"The columns are files of {', '.join(f'{size / 2**20:.3g}' for size in SIZES)} MB.")
    sys.exit(missed)


if __name__ == "__main__":
    main()
