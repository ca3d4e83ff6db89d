"""`--source postgres`, against a real server."""

import json
import sys
import threading
from contextlib import closing, suppress

import psycopg
import pytest
from throwaway import PASSWORD, throwaway_server

from nucmon.diagnosis.rule import Case
from nucmon.errors import InputError
from nucmon.metrics.interval import Interval
from nucmon.source import Request
from nucmon_plugins.postgres import backends, open_source
from nucmon_plugins.postgres.advice import advise
from nucmon_plugins.postgres.server import ServerError

pytestmark = pytest.mark.xdist_group("postgres")


@pytest.fixture(scope="module")
def monitor(server):
    server.ask(f"CREATE ROLE watcher LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_monitor")
    return server.dsn("watcher")


@pytest.fixture
def blocked(server, until):
    """A lock chain: the first session is idle in its transaction, and each later one waits."""
    server.ask("DROP TABLE IF EXISTS hot; CREATE TABLE hot AS SELECT 1 AS n")
    sessions = [server.connect() for _ in range(3)]
    pids = [session.info.backend_pid for session in sessions]
    sessions[0].execute("BEGIN; UPDATE hot SET n = 2")

    def update(session):
        with suppress(psycopg.Error):
            session.execute("UPDATE hot SET n = 3")

    threads = [threading.Thread(target=update, args=[session]) for session in sessions[1:]]
    for thread, pid in zip(threads, pids[1:], strict=True):
        thread.start()
        until(lambda pid=pid: server.ask(f"SELECT pg_blocking_pids({pid})"))
    yield pids
    sessions[0].close()
    for thread, session in zip(threads, sessions[1:], strict=True):
        thread.join()
        session.close()


def case_since(source, before):
    interval = Interval(source.description.tables, before, source.sample())
    return Case(source.description, interval, source.settings())


def problems(case):
    return {advice.problem: advice for advice in advise(case)}


def test_pgbench_is_counted_and_its_troubles_are_named(server, monitor, until):
    with closing(open_source(Request(monitor))) as source:
        source.sample()  # this one reads the catalogs into the small pool
        quiet = source.sample()
        assert problems(case_since(source, quiet)) == {}
        server.pgbench("--initialize", "--scale", 3).communicate()
        server.ask("SELECT count(*) FROM (SELECT * FROM pgbench_accounts ORDER BY -aid) sorted")
        wanted = {"forced-checkpoints", "low-hit-rate", "temporary-files"}
        until(lambda: problems(case_since(source, quiet)).keys() == wanted)
        found = problems(case_since(source, quiet))
        assert all(advice.set.keys() == {advice.name} for advice in found.values())

        before = source.sample()
        said, _ = server.pgbench("--client", 2, "--transactions", 200, "--no-vacuum").communicate()
        assert "400/400" in said
        until(lambda: case_since(source, before).interval.system["rows_changed"] >= 1600)
        case = case_since(source, before)
    assert 400 <= case.figures["transactions"] < 420  # pgbench has a few of its own
    assert case.figures["wal_bytes_per_s"] > 0
    assert 1 < case.figures["buffer_efficiency"] < 1000


def test_a_lock_chain_is_traced_to_its_idle_head(source, blocked, monkeypatch):
    monkeypatch.setattr(backends, "LONG_IDLE_S", 0)
    case = case_since(source, source.sample())
    rows = {row["pid"]: row for row in case.interval.rows("backends")}
    assert [rows[pid]["blockers"] for pid in blocked] == ["", *map(str, blocked[:2])]
    assert rows[blocked[1]]["wait"] == "Lock:transactionid"
    [head] = case.interval.rows("blockers")
    assert (head["pid"], head["waiting"], head["depth"]) == (blocked[0], 2, 2)
    assert case.figures["active_lock_backends"] == pytest.approx(2, rel=0.01)
    found = problems(case)
    chain = found["lock-chain"]
    assert (chain.culprit.number, chain.command) == (blocked[0], f"TERMINATE {blocked[0]}")
    assert "is idle in xact" in chain.culprit.story and "holds up 2" in chain.culprit.story
    assert f"Backend {blocked[0]} of postgres" in found["idle-transaction"].evidence


def test_a_statement_is_cancelled_and_a_session_ended(server, operate, blocked, until):
    head, _, last = blocked
    assert "it is idle in transaction" in operate(f"CANCEL {head}")
    assert "was asked to cancel" in operate(f"cancel {last}")
    until(lambda: server.ask(f"SELECT state FROM pg_stat_activity WHERE pid = {last}") == "idle")
    assert "was asked to end" in operate(f"TERMINATE {head}")
    until(lambda: server.ask("SELECT n FROM hot") == 3)


def test_without_leave_it_only_watches(server, watch, nucmon, blocked):
    session = watch(f"postgres:{server.dsn()}")
    for line in ("work_mem=64MB", f"CANCEL {blocked[1]}", f"TERMINATE {blocked[0]}"):
        assert "--allow-changes" in session.execute(line).lines[0]
    for option in (["--set", "work_mem=1GB"], ["--at", "1s work_mem=1GB"]):
        outcome = nucmon("run", "--source", f"postgres:{server.dsn()}", *option)
        assert (outcome.status, "--allow-changes" in outcome.err) == (2, True)
    with pytest.raises(InputError, match="--allow-changes"):
        open_source(Request(server.dsn(), settings=[("work_mem", "1GB")]))
    assert server.overrides() == []


def test_a_monitoring_role_is_told_that_it_may_not_change(server, monitor, watch):
    answer = watch(f"postgres:{monitor}", allow_changes=True).execute("work_mem=8MB")
    assert "this role may not change settings" in answer.lines[0]


def test_a_session_is_idle_in_its_transaction_from_the_start(server, source):
    assert server.ask("SELECT 1 FROM pg_stat_activity WHERE application_name = 'nucmon'")
    before = source.sample()
    with server.connect() as open_one, server.connect() as failed:
        open_one.execute("BEGIN")
        with suppress(psycopg.Error):
            failed.execute("BEGIN; SELECT 1 / 0")
        figures = case_since(source, before).figures
    [shown] = [f.name for f in source.description.tables[0].figures if f.label == "Idle in xact"]
    assert figures[shown] == pytest.approx(2, rel=0.01)
    assert figures["long_idle_backends"] == 0


def test_its_own_transactions_are_not_counted(server, until):
    server.ask("CREATE DATABASE quiet")
    dsn = server.dsn(database="quiet")

    def work():
        [row] = [row for row in source.sample().tables["databases"] if row["name"] == "quiet"]
        return row["transactions"], row["backouts"]

    with (
        psycopg.connect(dsn, autocommit=True) as user,
        closing(open_source(Request(dsn, allow_changes=True))) as source,
    ):
        if user.info.server_version < 150000:
            pytest.skip("version 14 cannot be made to report its counters at once")
        user.execute("SELECT pg_stat_force_next_flush() FROM pg_database")
        counted = "SELECT xact_commit FROM pg_stat_database WHERE datname = 'quiet'"
        work()
        at_first = server.ask(counted)
        with pytest.raises(InputError):
            source.change({"work_mem": "5MB", "TimeZone": "Mars"})
        until(lambda: work() and server.ask(counted) > at_first + 5)
        assert work() == (0, 0)
        for _ in range(3):
            user.execute("SELECT pg_stat_force_next_flush() FROM pg_database")
        assert work() == (3, 0)


def test_a_standbys_restartpoints_are_its_checkpoints(server, until):
    with (
        throwaway_server(server) as standby,
        closing(open_source(Request(standby.dsn()))) as source,
    ):
        before = source.sample()
        server.ask("CHECKPOINT")
        written = server.ask("SELECT pg_current_wal_flush_lsn()")
        until(lambda: standby.ask(f"SELECT pg_last_wal_replay_lsn() >= '{written}'"))
        standby.ask("CHECKPOINT")
        until(lambda: case_since(source, before).figures["flushes"] == 1)
        assert case_since(source, before).figures["forced_flushes"] == 1


def test_nothing_is_left_in_a_pooled_connection(server, pooled):
    def session():
        with psycopg.connect(pooled, autocommit=True) as other:
            return other.execute(
                "SELECT pg_backend_pid(), name, setting FROM pg_settings"
            ).fetchall()

    at_first = session()
    with closing(open_source(Request(pooled, allow_changes=True))) as source:
        before = source.sample()
        assert session() == at_first
        applied = source.change({"work_mem": "7MB"})
        assert applied.values == {"work_mem": ("4MB", "7MB")}
        source.change(applied.undo)
        assert case_since(source, before).figures["transactions"] is not None
        assert session() == at_first


@pytest.mark.parametrize("upset", ["reset", "fast", "immediate"])
def test_a_reset_or_restart_makes_no_spike(server, until, upset):
    server.ask(f"CREATE TABLE past_{upset} AS SELECT generate_series(1, 50000)")
    changed = "SELECT sum(tup_inserted) FROM pg_stat_database"
    until(lambda: server.ask(changed) >= 50000)
    with closing(open_source(Request(server.dsn()))) as source:
        before = source.sample()
        if upset == "reset":
            server.ask("SELECT pg_stat_reset(), pg_stat_reset_shared('wal')")
            until(lambda: server.ask(changed) < 50000)
        else:
            server.control("restart", upset)
            with pytest.raises(ServerError, match="connection to PostgreSQL is lost"):
                source.sample()
        system = case_since(source, before).interval.system
        assert 0 <= system["rows_changed"] < 1000
        assert 0 <= system["wal_bytes"] < 1_000_000
        assert {"PGS003", "PGS004"} & {event.id for event in source.events()}
        server.ask(f"CREATE TABLE more_{upset} AS SELECT generate_series(1, 2000)")
        until(lambda: 2000 <= case_since(source, before).interval.system["rows_changed"] < 3000)


def test_a_query_that_is_held_up_times_out(server, monkeypatch):
    monkeypatch.setattr("nucmon_plugins.postgres.server.TIMEOUT_MS", 200)
    with closing(open_source(Request(server.dsn()))) as source, server.connect() as blocker:
        blocker.execute("BEGIN; LOCK pg_catalog.pg_stat_wal")
        with pytest.raises(ServerError, match="statement timeout"):
            source.sample()


@pytest.mark.parametrize("options", [[], ["--no-query-text"]])
def test_no_password_is_kept_and_statements_can_be_left_out(server, nucmon, monkeypatch, options):
    monkeypatch.setenv("PGPORT", str(server.port))
    server.ask(f"ALTER SYSTEM SET primary_conninfo = 'password={PASSWORD}'")
    server.ask("SELECT pg_reload_conf()")
    with server.connect() as other:
        other.execute(f"ALTER ROLE postgres PASSWORD '{PASSWORD}'")
        source = f"postgres://postgres:{PASSWORD}@127.0.0.1/postgres"
        mark = f"0s MARK password={PASSWORD}"
        run = nucmon("run", "--source", source, "--duration", "0.1s", "--at", mark, *options)
    server.ask("ALTER SYSTEM RESET ALL")
    assert run.status == 0
    tables = ("backends", "events", "settings", "recording.run")
    kept = json.dumps([nucmon("sql", "last", f"FROM {name}", "--json").json for name in tables])
    assert PASSWORD not in run.out + run.err + kept
    assert ("ALTER ROLE" in kept) == (not options)


@pytest.mark.parametrize(
    "source",
    [
        "postgres:host=127.0.0.1 port={port} user=postgres password=s3cret",
        "postgres:host=127.0.0.1 port={port} password=open s3cret",
        "postgres://postgres:s3cret%zz@127.0.0.1:{port}",
        "postgres://postgres:open@s3cret@127.0.0.1:{port}",
        "postgres://127.0.0.1:s3cret/more@127.0.0.1:{port}",
        "postgresql://postgres:s3cret@127.0.0.1:{port}",
        "host=127.0.0.1 password=s3cret",
    ],
)
def test_a_failure_to_connect_does_not_repeat_the_password(server, nucmon, source):
    outcome = nucmon("run", "--source", source.format(port=server.port), "--duration", "1s")
    assert outcome.status in (2, 3)
    assert "s3cret" not in outcome.err


def test_without_the_driver_the_extra_is_named_and_the_sample_is_still_advised(nucmon, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("nucmon_plugins.postgres")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert "pip install 'psycopg[binary]" in nucmon("run", "--source", "postgres").err
    findings = nucmon("advise", "postgres-checkpoints", "--json").json["findings"]
    assert findings[0]["name"] == "max_wal_size"
