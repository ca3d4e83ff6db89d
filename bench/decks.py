"""How long `nucmon check` takes on decks of the largest size that it accepts."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from nucmon.adabas.decks.reader import MOST_BYTES

REPEATS = 3
TARGET_S = 1

CARDS: dict[str, Callable[[int], str]] = {
    "One card": lambda _: "ADARUN NT=8",
    "Short cards": lambda _: "ADARUN PROG=ADANUC,DB=41,LBP=64M,NT=8",
    "Full cards": lambda n: f"{'ADARUN LBP=64M,LFIOP=1,NT=24,ASY=YES  POOLS':72}{n:08}",
    "Repeated files": lambda n: f"ADARUN CFILE={n}",
    "Names in remarks": lambda n: f"ADARUN NT=8 WAS{n}=1",
    "Indented": lambda _: "   ADARUN CACHE=ON",
    "Unknown names": lambda n: f"ADARUN FMXOI{n}=8",
}


def write_deck(path: Path, card: Callable[[int], str]) -> None:
    with path.open("w") as file:
        size_bytes = 0
        for line in (f"{card(number)}\n" for number in count(1)):
            if (size_bytes := size_bytes + len(line)) > MOST_BYTES:
                return
            file.write(line)


def check_s(path: Path) -> tuple[float, float]:
    """The elapsed and the CPU seconds of the whole command."""
    began, cpu_before_s = time.perf_counter(), children_cpu_s()
    command = [sys.executable, "-m", "nucmon", "check", str(path)]
    if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode > 1:
        sys.exit("the deck was not checked")
    return time.perf_counter() - began, children_cpu_s() - cpu_before_s


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "deck")
        for label, card in CARDS.items():
            write_deck(path, card)
            elapsed_s, cpu_s = min(check_s(path) for _ in range(REPEATS))
            print(f"{label:18}{elapsed_s:.2f} s, {cpu_s:.2f} s of CPU (target {TARGET_S} s)")


if __name__ == "__main__":
    main()
