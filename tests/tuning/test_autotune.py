"""AUTOTUNE=ON, on a modelled machine and on a source where a change does harm."""

import pytest

from nucmon.experiments.trials.trial import Trial
from nucmon.live.autotune.tuner import Autotuner
from nucmon.live.runs import open_run
from nucmon.live.session import Session
from nucmon.metrics.schema import Sample
from nucmon.source import Applied


def test_it_raises_what_is_short_one_step_at_a_time_up_to_the_bound(nucmon, tiny):
    options = ["--set", "AUTOTUNE=ON", "--set", "autotune.period=8s", "--set", "autotune.NT=4..12"]
    done = nucmon("run", *tiny, *options, "--duration", "33s", "--interval", "2s")
    assert "AUTOTUNE tries NT=8, as threads are" in done.err
    assert "AUTOTUNE keeps NT=8: ETR went from" in done.err
    with open_run("last") as timeline:
        steps = [(c.t, c.author, c.new) for c in timeline.changes() if c.name == "NT"]
    assert steps == [(8, "autotune", 8), (32, "autotune", 12)]
    assert "NT=8" not in nucmon("scenario", "last").out


def test_bounds_that_are_no_range_are_refused(nucmon):
    refused = nucmon("run", "--set", "autotune.LBP=64M")
    assert (refused.status, "from low to high" in refused.err) == (2, True)


class Thrashing:
    """Its threads are always short, and the more it has, the less it gets done."""

    def __init__(self):
        preview = Trial((("NT", "8"), ("nuclei", "1"))).preview()
        self.description = preview.description
        self._settings = {**preview.settings(), "AUTOTUNE": "ON"}
        self._t = self._commands = self._thread_us = 0

    def settings(self, nucleus=None):
        return self._settings

    def change(self, values, nucleus=None):
        old, self._settings = self._settings, self._settings | values
        return Applied({name: (old[name], new) for name, new in values.items()})

    def advance(self, until_s):
        self._commands += (until_s - self._t) * 80_000 / self._settings["NT"]
        self._thread_us += (until_s - self._t) * 1e6 * self._settings["NT"]
        self._t = until_s

    def sample(self):
        times = dict.fromkeys(("cpu_work_us", "wait_queued_us"), round(self._thread_us))
        return Sample(self._t, {"system": [{"commands": round(self._commands), **times}]})

    def now(self):
        return self._t

    def events(self):
        return []

    def finished(self):
        return self._t >= 40

    def close(self):
        pass


@pytest.fixture
def thrashed(tmp_path):
    def run(*steps):
        session = Session(Thrashing(), tmp_path / "run.duckdb", name="run", flat_out=True)
        session.watch(Autotuner(session))
        for t, line in steps:
            session.at(t, lambda line=line: session.execute(line))
        session.start()
        assert session.wait(60)
        changes = [(c.t, c.new) for c in session.timeline.changes() if c.name == "NT"]
        said = [event.text for event in session.timeline.events() if event.id.startswith("TUN")]
        session.close()
        return changes, said

    return run


def test_a_change_that_hurts_is_taken_back_and_not_tried_again_soon(thrashed):
    changes, said = thrashed()
    assert changes == [(5, 16), (15, 8)]
    assert (
        said[1] == "AUTOTUNE takes back NT=16: it hurt, as ETR went from 10,000 to 5,000 (-50.0%)"
    )
    assert said[2].startswith("AUTOTUNE has nothing to try")
    assert len(said) == 3


def test_turning_it_off_takes_back_a_change_that_is_not_yet_judged(thrashed):
    assert thrashed((7.5, "AUTOTUNE=OFF"))[0] == [(5, 16), (8, 8)]


def test_the_operators_own_value_is_left_alone(thrashed):
    assert thrashed((7.5, "NT=20 autotune.NT=20..20"))[0] == [(5, 16), (7.5, 20)]
