"""Chooses the time between samples when the user has given none."""

from contextlib import closing

from nucmon.live.scenario.model import DEFAULT_INTERVAL_S, Scenario
from nucmon.live.scenario.opening import open_scenario
from nucmon.metrics.interval import Interval
from nucmon.source import Source
from nucmon.source.virtual import VirtualTime

_MOST_SAMPLES = 400
_MOST_NUCLEUS_SAMPLES = 2000  # samples times nuclei; taking this many costs about two seconds
_INTERVALS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)
_PROBED_SHARE = 1 / 50


def interval_for(scenario: Scenario, source: Source, *, flat_out: bool) -> float:
    """Return one second, or more for a long modelled run that goes flat out.

    Sampling such a run every second would cost more than computing it. A scenario with a `when`
    keeps one second, because its condition is tested at each sample.
    """
    if scenario.interval_s is not None:
        return scenario.interval_s
    if not (flat_out and isinstance(source, VirtualTime)) or any(s.when for s in scenario.steps):
        return DEFAULT_INTERVAL_S
    length_s = scenario.duration_s or _likely_length_s(scenario)
    nuclei = int(source.settings().get("nuclei") or 1)
    most = min(_MOST_SAMPLES, _MOST_NUCLEUS_SAMPLES / nuclei)
    fitting = (each for each in _INTERVALS_S if length_s / each <= most)
    return float(next(fitting, _INTERVALS_S[-1]))


def _likely_length_s(scenario: Scenario) -> float:
    """Estimate how long the scenario's commands take, by running the first of them separately."""
    if scenario.commands is None:
        return 0.0
    with closing(open_scenario(scenario)) as probe:
        assert isinstance(probe, VirtualTime)
        first, t = probe.sample(), 1.0
        while True:
            probe.advance(t)
            done = Interval(probe.description.tables, first, probe.sample()).system.get("commands")
            if not done and t > _INTERVALS_S[-1]:
                return 0.0
            if done and (done >= scenario.commands * _PROBED_SHARE or probe.finished()):
                return float(probe.now() * scenario.commands / done)
            t *= 2
