"""Problems to provoke in the real engine, and the loop that asks for advice and applies it."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from nucmon.analysis.span import Span
from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.findings import advise
from nucmon.diagnosis.remedy import typed
from nucmon.diagnosis.rule import Advice, Case
from nucmon.experiments.trials.trial import Trial
from nucmon.live.runs import open_run
from nucmon.live.scenario.reader import find_scenario, read_scenario
from nucmon.metrics.interval import Interval
from nucmon.source.virtual import VirtualTime


@dataclass(frozen=True)
class Problem:
    settings: str  # that bring it about, or the name of the sample run that shows it
    cause: str  # the `problem` of the top finding
    symptom: str  # a figure, or a counter of `system`, or `refused`
    cured: Callable[[float, float], bool]  # of the symptom before and after
    warm_up_s: float = 1.0
    measure_s: float = 2.0
    accident: str = ""  # an operator command that begins each measurement
    least_etr: float = 0  # on a host that is slower than this, it goes on until it has done as much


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
    with closing(Trial(_settings(problem.settings)).open()) as source:
        adviser = Adviser(source.description)
        sick = _measure(source, problem, problem.accident)
        top = next(iter(adviser.judge(sick)), None)
        if top and top.set:
            source.change(top.set)
        treated = _measure(source, problem, (top and top.command) or problem.accident)
    readings = (_reading(case, problem.symptom) for case in (sick, treated))
    return Loop(problem, top, *readings, adviser.judge(treated))


def _settings(text):
    """Of a sample, those that its scenario gave, as they stood when its top finding showed."""
    if "=" in text:
        return tuple(tuple(pair.split("=")) for pair in text.split())
    with open_run(text) as timeline:
        case = advise(Span.between(timeline, None, None))[0].case
        names = [setting.name for setting in read_scenario(find_scenario(text)).settings]
        names += [change.name for change in timeline.changes()]
    return tuple((name, typed(case, name, case.settings[name])) for name in dict.fromkeys(names))


def _measure(source, problem, command=""):
    samples = []
    for seconds in (problem.warm_up_s, problem.measure_s):
        if samples and command:
            source.operate(*command.partition(" ")[::2])
        if isinstance(source, VirtualTime):
            source.advance(source.now() + seconds)
        else:
            goal = _commands(source) + seconds * problem.least_etr
            time.sleep(seconds)
            while _commands(source) < goal and not source.finished():
                time.sleep(0.02)
        samples.append(source.sample())
    interval = Interval(source.description.tables, *samples)
    return Case(source.description, interval, dict(source.settings()))


def _commands(source):
    return source.view().rows("system")[0]["commands"]


def _reading(case, symptom):
    refused = sum(row["commands"] for row in case.interval.rows("responses") if row["parameter"])
    return {**case.interval.system, **case.figures, "refused": refused}[symptom] or 0


_HEAVY = "workload=update-heavy workload.users=60 workload.think=20ms"
_FLAT_OUT = "LBP=32M workload.warehouses=32 workload.think=0"

SAMPLES = {
    problem.settings: problem
    for problem in (
        Problem("structure-full", "structure-full", "structure_full", gone),
        Problem("small-buffer-pool", "disk-reads", "buffer_efficiency", rises(20), 3),
        Problem("too-few-threads", "few-threads", "etr", rises(1.5)),
        Problem("hot-record", "hold-contention", "wait_hold_pct", falls(2)),
        Problem("nucleus-failure", "nucleus-down", "nuclei", rises(1), accident="CANCEL 2"),
        Problem("sysplex-structure-full", "structure-full", "structure_full", gone, 80, 60),
        Problem("paging", "paging", "pages_per_s", gone, 120, 40),
        Problem("cfint-knee", "knee", "cfint_pct", falls(10), 20, 60),
        Problem(
            "coupling-facility-loss", "facility-lost", "wait_rebuild_pct", gone, 70, 6, "FAILCF"
        ),
    )
}

HOST = {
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
    "small WORK, modelled": Problem(
        "machine=z900 LP=200 FMXIO=1", "flush-wait", "wait_flush_pct", falls(5), 40, 20
    ),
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
}
