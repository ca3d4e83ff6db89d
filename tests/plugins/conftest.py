"""Live runs of any source, and a PostgreSQL server where one is installed."""

import os
from contextlib import ExitStack

import pytest
from throwaway import MISSING, binaries, throwaway_server

from nucmon.cli.options import Plan, scenario_from
from nucmon.cli.start import started


@pytest.fixture
def watch(tmp_path):
    """Starts a session on a source, which samples ten times a second."""
    with ExitStack() as stack:

        def start(source, settings=None, **options):
            scenario = scenario_from(None, None, settings, None, "100ms", source)
            plan = Plan(scenario, None, None, tmp_path / "live.duckdb", False, **options)
            return stack.enter_context(started(plan)).session

        yield start


@pytest.fixture
def latest(until):
    """A table's rows in a sample that was begun after this call."""

    def rows(session, table):
        wanted = len(session.timeline) + 1
        until(lambda: len(session.timeline) > wanted)
        return session.timeline.sample(wanted).tables.get(table, [])

    return rows


@pytest.fixture(scope="session")
def server():
    if binaries() is None:
        (pytest.fail if os.environ.get("NUCMON_NEED_POSTGRES") else pytest.skip)(MISSING)
    small = {"max_wal_size": "32MB", "min_wal_size": "32MB", "shared_buffers": "1MB"}
    with throwaway_server(**small, fsync="off", autovacuum="off") as running:
        yield running
