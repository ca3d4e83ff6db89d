"""A live run that adds to a history."""

import subprocess
import sys
from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest

from nucmon.history import adding
from nucmon.history.collector import Collector
from nucmon.history.reading import read_overview
from nucmon.history.rollup import ReportKey
from nucmon.history.timeline import MemoryTimeline
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import POOLS, SYSTEM
from nucmon.recording.timeline import Run
from nucmon.source import Description

TABLES = (SYSTEM, POOLS)
DESCRIPTION = Description("adabas", "Made up", False, TABLES, (), ())
START = datetime(2024, 5, 1, 9, 7)
HOLDING = "import duckdb, sys; file = duckdb.connect(sys.argv[1]); print(flush=True); input()"


class Watched:
    """A source of 100 commands a second, with its collector."""

    def __init__(self, path, started=START):
        self.samples, self.events = [self.sample(0)], []
        run = Run("watched", started.astimezone(), 60.0, 0, DESCRIPTION, {})
        timeline, key = MemoryTimeline(run, self.samples), ReportKey(7, 0, started)
        self.collector = Collector(path, key, timeline, self.events.append, wait_s=0.3)

    @staticmethod
    def sample(t):
        pool = {"nucleus": 1, "name": "NH", "size": 100, "used": 70 if t == 600 else 5, "high": 90}
        return Sample(float(t), {"system": [{"commands": 100 * t}], "pools": [pool]})

    def run_for(self, minutes):
        for _ in range(minutes):
            self.samples.append(self.sample(round(self.samples[-1].t) + 60))
            self.collector(Interval(TABLES, *self.samples[-2:]))


@contextmanager
def held_by_another_program(path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDING, path], **pipes) as process:
        process.stdout.readline()
        yield
        process.communicate(b"\n")


def test_samples_are_rolled_up_into_the_quarters_of_the_clock(nucmon, tmp_path):
    watched = Watched(tmp_path / "h.duckdb")
    watched.run_for(40)
    watched.collector.close()
    query = "SELECT started::TIME, elapsed_s, etr, pools[1].used_pct FROM intervals ORDER BY 1"
    assert nucmon("sql", "h.duckdb", query, "--csv").out.splitlines()[1:] == [
        "09:07:00,480.0,100.0,5.0",
        "09:15:00,900.0,100.0,70.0",
        "09:30:00,900.0,100.0,5.0",
        "09:45:00,120.0,100.0,5.0",
    ]


def test_reports_wait_while_the_file_is_locked(tmp_path, until):
    path = tmp_path / "h.duckdb"
    first = Watched(path, START - timedelta(days=1))
    first.run_for(1)
    first.collector.close()
    watched = Watched(path)
    with held_by_another_program(path):
        watched.run_for(10)
        until(lambda: watched.events)
    watched.collector.close()
    assert [event.level for event in watched.events] == ["warning", "info"]
    assert "is locked by another program" in watched.events[0].text
    assert read_overview(path).databases[0].reports == 3


def test_old_intervals_expire_but_their_days_and_imported_reports_stay(
    nucmon, archive, contents, tmp_path
):
    path = tmp_path / "h.duckdb"
    nucmon("import", archive / "10/night00.txt", "--history", path, "--dbid", 7)
    for days in (1, 2, 200, adding.COLLECTED_DAYS + 2):
        watched = Watched(path, START + timedelta(days=days))
        watched.run_for(5)
        watched.collector.close()
    tables = contents(path)
    ages = [(row[2].date() - START.date()).days for row in tables["intervals"]]
    assert ages == [0, 2, 200, adding.COLLECTED_DAYS + 2]
    assert (len(tables["reports"]), len(tables["days"])) == (4, 5)


def test_a_run_does_not_keep_its_history_locked(nucmon, spawn, small, tmp_path):
    process = spawn("run", *small, "--history", "h.duckdb", "--dbid", 7, "--json")
    assert nucmon("history", "--history", "h.duckdb", "--json").json["databases"] == []
    nucmon("send", "MARK", "later")
    process.terminate()
    assert process.wait() == 0
    [database] = nucmon("history", "--json").json["databases"]
    assert (database["dbid"], database["sources"]) == (7, ["engine"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--history", "h"], "Add --dbid N"),
        (["--dbid", 1], "--dbid goes with --history"),
        (["--history", "h", "--record", "h"], "need different files"),
        (["--history", "no/h", "--dbid", 1], "does not exist"),
    ],
)
def test_mistakes_are_refused_before_the_run(nucmon, tmp_path, options, message):
    refused = nucmon("run", "--duration", "1s", *options)
    assert (refused.status, message in refused.err) == (2, True)
    assert not list(tmp_path.iterdir())
