"""How near `nucmon tune` gets in 40 runs, from a bad deck, to the best point of a dense sweep.

Both run on a modelled machine with the same memory budget. The two winners are then run again with
seeds that neither has seen.
"""

import argparse
import itertools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from nucmon.adabas.adarun import M
from nucmon.analysis.goals import GOALS
from nucmon.errors import NucmonError
from nucmon.experiments.trials.batch import run_trials
from nucmon.experiments.trials.trial import Trial
from nucmon.experiments.tune.search import Search
from nucmon.experiments.tune.space import Space, pools_bytes

BAD_DECK = {
    **{"machine": "zec12", "database": "orders-small", "DEVICE": "3390", "machine.scale": "1/4"},
    **{"nuclei": "2", "workload.users": "300", "workload": "update-heavy", "CLULOCKSIZE": "8M"},
    **{"LBP": "2M", "NT": "4", "CLUCACHESIZE": "4M", "CLUCACHEUNCHANGED": "NO", "LFIOP": "128K"},
    **{"FMXIO": "1", "NWORK1BUFFERS": "1", "NPLOGBUFFERS": "1"},
}
BUDGET_BYTES = 160 * M
GRID = {
    "LBP": ("8M", "16M", "24M", "32M", "48M", "64M"),
    "CLUCACHESIZE": ("16M", "32M", "48M", "64M", "96M", "128M"),
    "CLUCACHEUNCHANGED": ("NO", "YES"),
    "NT": ("24", "64", "128", "192"),
    "LFIOP": ("1M", "3M", "6M"),
    "FMXIO": ("16",),
    "NWORK1BUFFERS": ("32",),
    "NPLOGBUFFERS": ("32",),
}
TARGET_PCT = 10


def etrs_of(trials: Sequence[Trial], title: str) -> Iterator[float]:
    for outcome in run_trials(trials, title):
        if isinstance(outcome, NucmonError):
            raise outcome
        yield outcome["etr"]


def again(trial: Trial) -> float:
    return fmean(etrs_of([replace(trial, seed=1000 + n) for n in range(3)], "Confirming"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--searches", type=int, default=5, help="each with its own seed")
    searches = parser.parse_args().searches
    bad = Trial(tuple(BAD_DECK.items()), duration_s=2, warm_up_s=2)
    grid = [bad.changed(dict(zip(GRID, v, strict=True))) for v in itertools.product(*GRID.values())]
    # Memory that is left over helps nothing, so the sweep keeps to the budget's upper part.
    grid = [t for t in grid if 0.7 <= pools_bytes(t.preview().settings()) / BUDGET_BYTES <= 1]
    etrs = list(etrs_of(grid, "Sweeping"))
    winner = grid[etrs.index(max(etrs))]
    best = again(winner)
    print(f"The bad deck: ETR {again(bad):,.0f}")
    print(f"The best of {len(grid)} points: ETR {best:,.0f}", dict(winner.settings[-len(GRID) :]))
    shortfalls_pct = []
    for seed in range(searches):
        space = Space(bad.preview().settings(), BUDGET_BYTES)
        search = Search(replace(bad, seed=seed), space, GOALS["etr"], lambda: None)
        choice = search.find(40)
        texts = {axis.name: axis.text(choice[axis.name]) for axis in space.axes}
        etr = again(bad.changed(texts))
        shortfalls_pct.append(100 * (1 - etr / best))
        print(f"Seed {seed}, {len(search.tried)} runs: {100 * etr / best:.1f}% of that", texts)
    sys.exit(max(shortfalls_pct) > TARGET_PCT)


if __name__ == "__main__":
    main()
