"""Runs cases on their modelled machines, and measures them as the real runs were measured."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from nucmon.errors import InputError
from nucmon.experiments.trials.trial import Heartbeat, Summary, Trial
from nucmon.experiments.validation.cases import HIT_RATE, LATCH_WAITS, LOG_WRITES, MeasuredCase
from nucmon.formats.mistakes import located
from nucmon.live.clocks import VirtualClock
from nucmon.live.pace import Pace
from nucmon.metrics.figures import figures, log_disks
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.source import Source
from nucmon.source.virtual import VirtualTime

_NEAR_ENOUGH = 0.995  # of the commands that come before the measured part
_FIRST_STEP_S = 0.01
_LONGEST_IDLE_S = 3600


@dataclass(frozen=True, slots=True)
class CaseTrial(Trial):
    """A trial whose summary adds LOG_WRITES and LATCH_WAITS.

    It also adds HIT_RATE, `modelled_commands` and `took_s`, which cover the whole run.
    """

    last_pct: float = 100.0

    def summarise(self, source: Source, heartbeat: Heartbeat) -> Summary:
        assert isinstance(source, VirtualTime)
        clock, began_s = VirtualClock(source, 0.0, Pace(None)), time.monotonic()

        def sample_at(t: float) -> Sample:
            while not source.finished() and clock.now() < t:
                heartbeat()
                clock.approach(t)
            return source.sample()

        first = settled = source.sample()
        skipped = 1 - self.last_pct / 100
        if skipped and self.duration_s:
            settled = sample_at(self.duration_s * skipped)
        elif self.commands:
            # The steps follow from the samples alone, so the same seed cuts at the same moment.
            goal = max(self.commands * skipped, 1)
            while (done := _commands(settled)) < goal * _NEAR_ENOUGH and not source.finished():
                if not done and settled.t > _LONGEST_IDLE_S:
                    raise InputError("no command is ever run with these settings")
                likely_s = settled.t * (goal - done) / done if done else math.inf
                settled = sample_at(settled.t + max(min(likely_s / 2, settled.t), _FIRST_STEP_S))
            settled = settled if skipped else first
        last, tables = sample_at(self.duration_s or math.inf), source.description.tables
        settings = dict(source.settings())
        measured = Interval(tables, settled, last)
        return {
            **figures(measured),
            LOG_WRITES: sum(row["writes"] for row in log_disks(measured)),
            LATCH_WAITS: measured.system[LATCH_WAITS],
            HIT_RATE: figures(Interval(tables, first, last))["hit_rate_pct"],
            "modelled_commands": round(_commands(last) * float(settings["machine.scale"] or 1)),
            "took_s": time.monotonic() - began_s,
            "settings": settings,
        }


def trial_of(
    case: MeasuredCase, settings: Sequence[tuple[str, str]] = (), seed: int = 0
) -> CaseTrial:
    """Make a case's trial, with `settings` overriding its own. An error names the case's line."""
    trial = CaseTrial(
        (*case.settings, *settings),
        seed=seed,
        duration_s=case.duration_s,
        commands=case.commands,
        last_pct=case.last_pct,
    )
    with located(case.place):
        if not trial.preview().description.modelled:
            raise InputError("the settings need a modelled machine, such as machine=zec12")
    return trial


def at_half_scale(trial: CaseTrial) -> CaseTrial:
    scale = float(trial.preview().settings()["machine.scale"] or 1)
    return trial.changed({"machine.scale": f"{scale / 2:.12f}"})


def _commands(sample: Sample) -> int:
    return int(sample.tables["system"][0]["commands"])
