"""How often `nucmon test --baseline` fails identical runs, and how often it catches a 20% loss.

Each run is a program that reads records through `nucmon.Database` without pause. To lose 20%, it
computes for a while after each batch of reads. A few runs at the start find out for how long, and
the loss is measured over all the rounds too. The program and the engine share one processor, as
the manual advises, unless --unpinned is given.

Each round makes three groups of runs, one after the other: a baseline, the same again, and one with
the loss. The last two are judged against the first by the gate of `nucmon test`, with its default
repeats and tolerance. No run is used in two rounds. To fit in two minutes, the runs are short and
unrecorded, they share this process, and a baseline is only seconds old when it is used.
"""

import argparse
import math
import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev
from time import perf_counter

from nucmon import Database
from nucmon.analysis.noise import mean_noise
from nucmon.cli.suite import BASELINE_REPEATS
from nucmon.experiments.suite.gate import Status, judge_shift
from nucmon.experiments.suite.members import TOLERANCE_PCT
from nucmon.experiments.trials.room import Room

LOSS = 0.2
RECORDS, BATCH = 100, 50
STATUSES: Sequence[Status] = ("passed", "failed", "cannot tell")


@dataclass(frozen=True, slots=True)
class Group:
    values: Sequence[float]
    free_pct: float

    @property
    def level(self) -> float:
        return fmean(map(math.log, self.values))


def run_etr(seconds: float, loss: float) -> float:
    """Makes one run on a new database, and returns the engine's count of commands a second."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Database.open(folder, create=True, settings={"nuclei": 1}) as db,
    ):
        db.define_file("accounts", {"balance": int})
        with db.user() as user:
            isns = [user.insert("accounts", {"balance": 0}) for _ in range(RECORDS)]
            user.commit()
            first, end = db.sample(), perf_counter() + seconds
            while (began := perf_counter()) < end:
                for isn in random.choices(isns, k=BATCH):
                    user.read("accounts", isn)
                until = began + (perf_counter() - began) / (1 - loss)
                while perf_counter() < until:
                    pass
            last = db.sample()
    before, after = (sample.tables["system"][0]["commands"] for sample in (first, last))
    return float(after - before) / (last.t - first.t)


def group(runs: int, seconds: float, loss: float) -> Group:
    room = Room()
    values = [run_etr(seconds, loss) for _ in range(runs)]
    return Group(values, room.free_pct() or 100.0)


def idle_share(seconds: float) -> float:
    """The share of its time that the program must waste to lose `LOSS` of its reads."""
    kept = median(run_etr(seconds, LOSS) / run_etr(seconds, 0) for _ in range(20))
    return 1 - (1 - LOSS) ** 2 / kept


def judged(before: Group, after: Group) -> Status:
    ratio = after.free_pct / before.free_pct
    return judge_shift(
        before.values, after.values, TOLERANCE_PCT, higher_is_better=True, room_ratio=ratio
    ).status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--repeat", type=int, default=BASELINE_REPEATS, help="runs in a group")
    parser.add_argument("--seconds", type=float, default=0.25, help="measured in each run")
    parser.add_argument("--unpinned", action="store_true", help="use every processor")
    options = parser.parse_args()
    if not options.unpinned:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    first_load, rounds, idle = os.getloadavg()[0], [], idle_share(options.seconds)
    for number in range(options.rounds):
        order = (0, 0, idle) if number % 2 else (0, idle, 0)
        base, second, third = (group(options.repeat, options.seconds, loss) for loss in order)
        rounds.append((base, second, third) if number % 2 else (base, third, second))

    losses = [slow.level - (base.level + same.level) / 2 for base, same, slow in rounds]
    loss, doubt = fmean(losses), mean_noise(losses) or 0.0
    low_pct, loss_pct, high_pct = (-100 * math.expm1(loss + n * doubt) for n in (1, 0, -1))
    usual = [g for each in rounds for g in each[:2]]
    scatter_pct = 100 * median(stdev(g.values) / fmean(g.values) for g in usual)
    print(f"Load average {first_load:.1f} at the start and {os.getloadavg()[0]:.1f} at the end")
    print(f"Other programs left {fmean(g.free_pct for g in usual):.0f}% of the processors free")
    level = math.exp(fmean(g.level for g in usual))
    print(f"ETR is {level:,.0f}, and scatters by {scatter_pct:.1f}% in a group")
    print(f"The slower program lost {loss_pct:.1f}% ({low_pct:.1f}% to {high_pct:.1f}%)")
    print(f"\n{'':10}", *(f"{status:>12}" for status in STATUSES), " One run each: failed")
    counts = {}
    for label, side in (("Identical", 1), ("With loss", 2)):
        counts[side] = Counter(judged(each[0], each[side]) for each in rounds)
        naive = sum(r[side].values[0] < r[0].values[0] * (1 - TOLERANCE_PCT / 100) for r in rounds)
        print(f"{label:10}", *(f"{counts[side][status]:12}" for status in STATUSES), f"{naive:21}")
    allowed = options.rounds / 20
    sys.exit(counts[1]["failed"] > allowed or options.rounds - counts[2]["failed"] > allowed)


if __name__ == "__main__":
    main()
