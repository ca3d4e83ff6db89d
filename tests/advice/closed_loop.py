"""Problems to provoke in the real engine, and the loop that asks for advice and applies it."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from nucmon.advice.adviser import Adviser
from nucmon.advice.rule import Advice, Case
from nucmon.metrics.interval import Interval
from nucmon.trials.trial import Trial
from nucmon.virtual import VirtualTime


@dataclass(frozen=True)
class Problem:
    settings: str  # that bring it about
    cause: str  # the `problem` of the top finding
    symptom: str  # a figure, or a counter of `system`, or `refused`
    cured: Callable[[float, float], bool]  # of the symptom before and after
    warm_up_s: float = 1.0
    measure_s: float = 2.0


@dataclass(frozen=True)
class Loop:
    problem: Problem
    top: Advice | None
    before: float
    after: float
    left: list[Advice]  # the findings after the change

    @property
    def closed(self) -> bool:
        named = self.top is not None and self.top.problem == self.problem.cause
        return named and self.problem.cured(self.before, self.after)


def gone(before, after):
    return before > 0 == after


def falls(factor):
    return lambda before, after: after * factor < before


def rises(factor):
    return lambda before, after: after > before * factor


def close_loop(problem: Problem) -> Loop:
    """Runs it, applies the top finding as a console would, and runs on."""
    pairs = tuple(tuple(pair.split("=")) for pair in problem.settings.split())
    with closing(Trial(pairs).open()) as source:
        adviser = Adviser(source.description)
        sick = _measure(source, problem)
        top = next(iter(adviser.judge(sick)), None)
        if top and top.set:
            source.change(top.set)
        treated = _measure(source, problem)
    readings = (_reading(case, problem.symptom) for case in (sick, treated))
    return Loop(problem, top, *readings, adviser.judge(treated))


def _measure(source, problem):
    samples = []
    for seconds in (problem.warm_up_s, problem.measure_s):
        if isinstance(source, VirtualTime):
            source.advance(source.now() + seconds)
        else:
            time.sleep(seconds)
        samples.append(source.sample())
    interval = Interval(source.description.tables, *samples)
    return Case(source.description, interval, dict(source.settings()))


def _reading(case, symptom):
    refused = sum(row["commands"] for row in case.interval.rows("responses") if row["parameter"])
    return {**case.interval.system, **case.figures, "refused": refused}[symptom] or 0


_HEAVY = "workload=update-heavy workload.users=60 workload.think=20ms"
_FLAT_OUT = "LBP=32M workload.warehouses=32 workload.think=0"

HOST = {
    "structure-full": Problem(
        f"{_HEAVY} CLUCACHESIZE=512K", "structure-full", "structure_full", gone
    ),
    "small-buffer-pool": Problem(
        "LBP=2M LFIOP=512K workload=read-only workload.warehouses=48 workload.users=40 "
        "workload.think=2ms",
        "disk-reads",
        "buffer_efficiency",
        rises(20),
        warm_up_s=3,
    ),
    "too-few-threads": Problem(f"{_FLAT_OUT} NT=3", "few-threads", "etr", rises(1.5)),
    "hot-record": Problem(
        "LBP=32M NT=100 workload.warehouses=32 workload.think=5ms workload.hot_pct=100",
        "hold-contention",
        "wait_hold_pct",
        falls(2),
    ),
    "few directory entries": Problem(
        "workload=read-only workload.users=40 workload.think=2ms DIRRATIO=1 ELEMENTRATIO=100",
        "few-directory-entries",
        "directory_reclaims",
        gone,
    ),
    "synchronous flush": Problem(
        "workload=update-heavy workload.think=0 LBP=32M LFIOP=0 FMXIO=1 CLUCACHESIZE=8M",
        "flush-wait",
        "wait_flush_pct",
        falls(5),
    ),
    "small WORK": Problem(
        "workload=update-heavy workload.think=0 workload.warehouses=64 workload.users=60 LBP=64M "
        "CLUCACHESIZE=256M LP=200 FMXIO=1",
        "flush-wait",
        "wait_flush_pct",
        falls(5),
    ),
    "one log buffer": Problem(
        f"{_FLAT_OUT} workload=update-heavy NT=128 NWORK1BUFFERS=1 NPLOGBUFFERS=1",
        "log-buffers",
        "etr",
        rises(1.15),
    ),
    "one nucleus": Problem(
        "LBP=32M nuclei=1 workload=read-only workload.think=0",
        "nucleus-saturated",
        "etr",
        rises(1.3),
    ),
    "small NC": Problem("workload.think=0 NC=20", "refusals", "refused", gone),
    "small NU": Problem("NU=20", "refusals", "refused", gone),
    "small NH": Problem(f"{_HEAVY} NH=20 NISNHQ=20", "refusals", "refused", gone),
    "small NISNHQ": Problem(f"{_HEAVY} NISNHQ=5", "refusals", "refused", gone),
}

_ZEC12 = "machine=zec12 machine.scale=1/500"

MODELLED = {
    "few threads, modelled": Problem(f"{_ZEC12} NT=3", "few-threads", "etr", rises(5), 100, 200),
    "saturated nuclei, modelled": Problem(_ZEC12, "nucleus-saturated", "etr", rises(1.5), 500, 200),
    "small shared cache, modelled": Problem(
        f"{_ZEC12} nuclei=24 workload=read-only CLUCACHESIZE=50G",
        "disk-reads",
        "etr",
        rises(1.3),
        300,
        100,
    ),
    "paging, modelled": Problem(
        f"{_ZEC12} nuclei=8 workload=read-only machine.storage=32G CLUCACHESIZE=64G machine.paging=disk",
        "paging",
        "pages_per_s",
        gone,
        200,
        100,
    ),
    "knee, modelled": Problem(
        "machine=as400 workload.interactive_pct=32", "knee", "cfint_pct", falls(10), 20, 30
    ),
}
