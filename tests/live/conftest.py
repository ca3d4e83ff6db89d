"""A source in virtual time, for what must happen at an exact moment."""

from dataclasses import replace
from itertools import accumulate

import pytest

from nucmon.live.session import Session
from nucmon.metrics.schema import Kind, Sample
from nucmon.metrics.tables import STANDARD, SYSTEM
from nucmon.source import Description


class PlayedSource:
    """A source in virtual time that does, in each second, what a list says of that second."""

    description = Description("played", "Played", True, STANDARD, (), ())

    def __init__(self, seconds):
        self.closed = False
        self._seconds = [{}, *seconds]
        self._t = 0.0
        failures = (t for t, second in enumerate(self._seconds) if "failure" in second)
        self._end_t = next(failures, len(seconds))
        self._totals = {
            name: list(accumulate(second.get(name, 0) for second in self._seconds))
            for name in SYSTEM.names(Kind.COUNTER)
        }

    def settings(self, nucleus=None):
        return {}

    def now(self):
        return self._t

    def sample(self):
        second = min(int(self.now()), len(self._seconds) - 1)
        row = {name: totals[second] for name, totals in self._totals.items()}
        tables = self._seconds[second].get("tables", {})
        return Sample(self.now(), {"system": [{**row, "processors": 1}], **tables})

    def events(self):
        return []

    def check(self, steps):
        pass

    def finished(self):
        if failure := self._seconds[int(self.now())].get("failure"):
            raise failure
        return self.now() >= len(self._seconds) - 1

    def advance(self, until_s):
        self._t = max(self._t, min(until_s, self._end_t))

    def close(self):
        self.closed = True


@pytest.fixture
def played(tmp_path):
    """Makes a session on a played source."""
    sessions = []

    def make(seconds, flat_out=True, modelled=True, **options):
        source, path = PlayedSource(seconds), tmp_path / f"{len(sessions)}.duckdb"
        source.description = replace(source.description, modelled=modelled)
        sessions.append(Session(source, path, name="played", flat_out=flat_out, **options))
        return sessions[-1], source

    yield make
    for session in sessions:
        session.close()
