"""One run that is not recorded, and returns only its summary."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.rule import Case
from nucmon.diagnosis.verdict import diagnose_case
from nucmon.engine.source import EnginePreview, start_engine
from nucmon.engine.startup import Inputs, plan_startup
from nucmon.errors import InputError
from nucmon.live.clocks import RealClock, VirtualClock
from nucmon.live.pace import Pace
from nucmon.live.scenario.model import Scenario, TypedSetting
from nucmon.live.scenario.opening import open_scenario, preview_scenario, request_of
from nucmon.metrics.figures import pool_fill_pct
from nucmon.metrics.interval import Interval
from nucmon.source import Preview, Source
from nucmon.source.virtual import VirtualTime

Summary = dict[str, Any]
"""Every figure, `modelled` and `settings`, as `run --json` gives them.

That of a diagnosed trial adds `verdict`, `findings`, the counters of `system`, and `pools`,
which has the peak use of each in percent. It also has `counters`: how the tables that expressions
read have grown.
"""

Heartbeat = Callable[[], object]
"""Called many times a second during a trial, which it can end by raising."""

RATE = "workload.rate"

_COUNTED_TABLES = ("system", "response_times", "responses", "commands", "command_times", "files")
_POLL_S = 0.05
_COUNTED_POLL_S = 0.002  # short, as a real run is timed by when its last command is noticed
_DRAIN_STEPS = 16
_LONG_PAUSE_S = 3600.0


@dataclass(frozen=True, slots=True)
class Trial:
    """A run that is measured from the end of its warm-up.

    It ends `duration_s` later, or when it has done `commands` including those of the warm-up.
    """

    settings: tuple[tuple[str, str], ...] = ()  # names and values as typed; later wins
    deck: Path | None = None
    seed: int = 0
    duration_s: float | None = None
    commands: int | None = None
    warm_up_s: float = 0.0
    source: str = "engine"
    inputs: Inputs | None = field(default=None, kw_only=True, hash=False)  # used in place of files
    diagnosed: bool = field(default=False, kw_only=True)
    # Empty pools fall behind workload.rate. This drops that backlog after the warm-up.
    drops_backlog: bool = field(default=False, kw_only=True)

    def changed(self, settings: Mapping[str, str]) -> Self:
        return replace(self, settings=(*self.settings, *settings.items()))

    def preview(self) -> Preview:
        """Return its settings and description without running it, or raise why it cannot start."""
        preview = (
            EnginePreview(plan_startup(request_of(self._scenario()), self.inputs))
            if self.inputs
            else preview_scenario(self._scenario())
        )
        if preview.settings().get("AUTOTUNE") == "ON":
            raise InputError("AUTOTUNE=ON is for the console and `nucmon run`; leave it out here")
        return preview

    def open(self) -> Source:
        if self.inputs is None:
            return open_scenario(self._scenario())
        request = request_of(self._scenario())
        return start_engine(plan_startup(request, self.inputs), request)

    def summarise(self, source: Source, heartbeat: Heartbeat) -> Summary:
        """Run the trial on a source that `open` has just returned."""
        case = Case(source.description, measure(source, self, heartbeat), dict(source.settings()))
        summary = {"modelled": case.description.modelled, **case.figures, "settings": case.settings}
        if not self.diagnosed:
            return summary
        diagnosis = diagnose_case(case, Adviser(case.description))
        counted = {"system": dict(case.interval.system), "pools": _peaks_pct(case.interval)}
        counters = {name: list(case.interval.rows(name)) for name in _COUNTED_TABLES}
        return {**summary, **diagnosis.to_json(), **counted, "counters": counters}

    def _scenario(self) -> Scenario:
        settings = [TypedSetting(name, value, f"{name}={value}") for name, value in self.settings]
        return Scenario(
            source=self.source,
            deck=self.deck,
            settings=settings,
            seed=self.seed,
            commands=self.commands,
            duration_s=self.duration_s and self.warm_up_s + self.duration_s,
        )


def _peaks_pct(interval: Interval) -> dict[str, float]:
    peaks: dict[str, float] = {}
    for row in interval.rows("pools"):
        peaks[row["name"]] = max(pool_fill_pct(row) or 0.0, peaks.get(row["name"], 0.0))
    return peaks


def run_trial(trial: Trial, heartbeat: Heartbeat = lambda: None) -> Summary:
    with closing(trial.open()) as source:
        return trial.summarise(source, heartbeat)


def measure(source: Source, trial: Trial, heartbeat: Heartbeat = lambda: None) -> Interval:
    """Run a trial on its newly opened source, and return the interval after the warm-up."""
    if trial.duration_s is None and trial.commands is None:
        raise InputError("a trial needs a duration or a number of commands")
    clock = (
        VirtualClock(source, source.now(), Pace(None))
        if isinstance(source, VirtualTime)
        else RealClock(source)
    )
    poll_s = _POLL_S if trial.commands is None else _COUNTED_POLL_S

    def run_until(t: float) -> None:
        while not source.finished() and clock.now() < t:
            heartbeat()
            if (rest_s := clock.approach(t)) > 0:
                time.sleep(min(rest_s, poll_s))

    before, start_s = source.sample(), trial.warm_up_s
    if trial.warm_up_s:
        run_until(trial.warm_up_s)
        if source.finished():
            raise InputError("the run ended within its warm-up; shorten that, or run for longer")
        if trial.drops_backlog and source.settings().get(RATE):
            start_s = _drop_backlog(source, trial.warm_up_s, run_until)
        before = source.sample()
    run_until(start_s + (trial.duration_s or math.inf))
    return Interval(source.description.tables, before, source.sample())


def _drop_backlog(source: Source, warm_up_s: float, run_until: Callable[[float], None]) -> float:
    """Stop the arrivals until the command queues are empty. Return when they have resumed."""
    own = {name: source.settings()[name] for name in (RATE, "workload.think")}
    source.change({RATE: 0.0, "workload.think": _LONG_PAUSE_S})
    t, step_s = warm_up_s, warm_up_s / _DRAIN_STEPS
    for _ in range(_DRAIN_STEPS):
        run_until(t := t + step_s)
        if not any(row["queued"] for row in source.sample().tables["nuclei"]):
            break
    source.change(own)
    run_until(t := t + step_s)
    return t
