"""Whether time and memory grow in proportion when an input is 10 or 100 times as large."""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

from nucmon.adabas.decks.reader import read_deck
from nucmon.adabas.decks.review import review_deck
from nucmon.analysis.expression import parse_expression
from nucmon.analysis.measures import vocabulary
from nucmon.experiments.trials.trial import Trial
from nucmon.live.commands import parse_command
from nucmon.live.scenario.reader import read_scenario
from nucmon.live.scenario.script import Script

Work = Callable[[], object]

MOST_GROWTH = 15  # for ten times the input
PREVIEW = Trial().preview()
STEPS = """
[[step]]
at = {0}
do = ["NT={1}", "LBP={1}M", "UNDO"]
[[step]]
when = "etr[..{0}] < 1000"
do = "MARK slow"
[[expect]]
that = "etr > {1}"
"""


def deck(size: int, path: Path) -> Work:
    path.write_text("".join(f"ADARUN NT=8,LBP=64M  remark {n}\n* comment\n" for n in range(size)))
    return lambda: review_deck(read_deck(path))


def scenario(size: int, path: Path) -> Work:
    path.write_text("".join(STEPS.format(n + 1, 16 + n % 50) for n in range(size)))
    return lambda: Script(read_scenario(path), PREVIEW)


def expression(size: int, path: Path) -> Work:
    resolve = vocabulary(PREVIEW.description)
    return lambda: parse_expression(" and ".join(["etr > 1000"] * size), resolve)


def command(size: int, path: Path) -> Work:
    return lambda: parse_command(PREVIEW.description, " ".join(["LBP=64M"] * size))


# The usual size first. An expression or a command a hundred times as long is refused.
SIZES = {deck: (50, 500, 5000), scenario: (5, 50, 500), expression: (4, 40), command: (4, 40)}


def cost(work: Work) -> tuple[float, float]:
    """The least processor time of a few tries in milliseconds, and the peak of memory in KB."""
    times_ms: list[float] = []
    while len(times_ms) < 20 and sum(times_ms) < 2000:
        start_s = time.process_time()
        work()
        times_ms.append(1000 * (time.process_time() - start_s))
    tracemalloc.start()
    work()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(times_ms), peak_bytes / 1000


def main() -> None:
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        for make, sizes in SIZES.items():
            before = None
            for size in sizes:
                now = cost(make(size, Path(folder, "input")))
                line = f"{make.__name__:<11}{size:>6}{now[0]:>10.2f} ms{now[1]:>9.0f} KB"
                if before:
                    growth = [new / old for new, old in zip(now, before, strict=True)]
                    line += f"   time x{growth[0]:.1f}, memory x{growth[1]:.1f}"
                    line += "  MISSED" * (max(growth) > MOST_GROWTH)
                    missed |= max(growth) > MOST_GROWTH
                print(line, flush=True)
                before = now
    sys.exit(missed)


if __name__ == "__main__":
    main()
