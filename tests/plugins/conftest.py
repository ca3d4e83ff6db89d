"""Live runs of any source, and a PostgreSQL server where one is installed."""

import os
from contextlib import ExitStack, closing

import pytest
from throwaway import binaries, pgbouncer, throwaway_server

from nucmon.cli.options import Plan, scenario_from
from nucmon.cli.start import started
from nucmon.source import Request
from nucmon_plugins.postgres import open_source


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


def _missing(message):
    (pytest.fail if os.environ.get("NUCMON_NEED_POSTGRES") else pytest.skip)(message)


@pytest.fixture(scope="session")
def server():
    if binaries() is None:
        _missing("Install PostgreSQL's server, or name its bin folder in NUCMON_PG_BIN")
    small = {"max_wal_size": "32MB", "min_wal_size": "32MB", "shared_buffers": "1MB"}
    with throwaway_server(**small, fsync="off", autovacuum="off") as running:
        yield running


@pytest.fixture
def pooled(server):
    if pgbouncer() is None:
        _missing("PgBouncer is not installed")
    with server.pooled() as dsn:
        yield dsn


@pytest.fixture
def source(server):
    with closing(open_source(Request(server.dsn(), allow_changes=True))) as opened:
        yield opened


@pytest.fixture
def operate(server, watch):
    """Gives a command to a run that may change the server, and returns its answer as one text."""
    session = watch(f"postgres:{server.dsn()}", allow_changes=True)

    def execute(line):
        return " ".join(session.execute(line).lines)

    execute.session = session
    yield execute
    server.ask("ALTER SYSTEM RESET ALL")
    server.ask("SELECT pg_reload_conf()")
