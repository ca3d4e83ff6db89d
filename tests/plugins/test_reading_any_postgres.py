"""A real PostgreSQL server, whatever its encodings and however it prints values."""

from contextlib import ExitStack, closing
from functools import partial

import psycopg
import pytest
from throwaway import PASSWORD

from nucmon.source import Request
from nucmon_plugins.postgres import open_source
from nucmon_plugins.postgres.server import ServerConnection

pytestmark = pytest.mark.xdist_group("postgres")

connect = partial(psycopg.connect, autocommit=True)

WORDS = {
    "UTF8": "français 日本",
    "LATIN1": "français, café",
    "WIN1251": "русский",
    "EUC_JP": "日本語",
    "SQL_ASCII": "français",
}
ODD_SETTINGS = {
    "TimeZone": "Asia/Kathmandu",
    "IntervalStyle": "sql_standard",
    "extra_float_digits": "-15",
    "bytea_output": "escape",
    "standard_conforming_strings": "off",
    "quote_all_identifiers": "on",
    "default_transaction_isolation": "serializable",
    "default_transaction_read_only": "on",
    "client_encoding": "SJIS",
    "search_path": "nowhere",
}


@pytest.fixture(scope="module")
def idle_sessions(server):
    """The statement to expect of each process id, for a database in each encoding."""
    expected = {}
    with ExitStack() as stack:
        for encoding, words in WORDS.items():
            server.ask(f"CREATE DATABASE {encoding} ENCODING '{encoding}' TEMPLATE template0")
            dsn = server.dsn(database=encoding.lower())
            session = stack.enter_context(connect(dsn, client_encoding="UTF8"))
            session.execute(statement := f"select '{words}'")
            expected[session.info.backend_pid] = statement
        # SQL_ASCII takes any bytes, so this statement is not text in any known encoding.
        session = stack.enter_context(connect(dsn, client_encoding="LATIN1"))
        session.execute("select 'français'")
        expected[session.info.backend_pid] = "select 'fran\ufffdais'"
        yield expected


@pytest.mark.parametrize("encoding", WORDS)
def test_statements_in_every_encoding_are_read_from_any_database(server, idle_sessions, encoding):
    with closing(open_source(Request(server.dsn(database=encoding.lower())))) as source:
        shown = {row["pid"]: row["query"] for row in source.sample().tables["backends"]}
    assert shown.items() >= idle_sessions.items()


@pytest.mark.usefixtures("idle_sessions")
def test_a_name_or_setting_in_another_encoding_costs_nothing_else(server, operate, latest):
    with connect(server.dsn(database="latin1")) as latin1:
        latin1.execute("ALTER DATABASE template1 RENAME TO modèle")
        try:
            latin1.execute("ALTER SYSTEM SET log_line_prefix = 'été'")
            latin1.execute("SELECT pg_reload_conf()")
            assert "mod\ufffdle" in [row["name"] for row in latest(operate.session, "databases")]
            assert "from 4MB to 8MB" in operate("work_mem=8MB")
            assert "UNDO could not restore it" in operate("log_line_prefix=x")
        finally:
            latin1.execute("ALTER DATABASE modèle RENAME TO template1")


@pytest.mark.parametrize("style", ["German", "SQL, DMY", "Postgres, MDY"])
def test_a_roles_own_settings_disturb_neither_samples_nor_changes(server, style):
    role = style.partition(",")[0].lower() + "_dates"
    server.ask(f"CREATE ROLE {role} SUPERUSER LOGIN PASSWORD '{PASSWORD}'")
    for name, value in {**ODD_SETTINGS, "DateStyle": style}.items():
        server.ask(f"ALTER ROLE {role} SET {name} = '{value}'")
    with closing(ServerConnection(server.dsn(role))) as connection:
        assert connection.rows("SELECT 1234.567::float8 AS ms") == [{"ms": 1234.567}]
    with closing(open_source(Request(server.dsn(role), allow_changes=True))) as source:
        assert source.sample().tables["system"][0]["users"] >= 1
        applied = source.change({"log_line_prefix": r"'\n'' '"})
        assert applied.values == {"log_line_prefix": ("%m [%p] ", r"\n' ")}
        source.change(applied.undo)
    assert server.overrides() == []


def test_a_change_of_how_times_are_printed_loses_no_work(server, source, until):
    server.ask("SELECT pg_stat_reset()")  # so that there is a time of reset to print
    until(lambda: server.ask("SELECT max(stats_reset) FROM pg_stat_database"))
    source.sample()
    server.ask("CREATE TABLE zoned AS SELECT generate_series(1, 2000)")
    applied = source.change({"TimeZone": "Asia/Tokyo", "DateStyle": "German"})
    try:
        assert applied.values["DateStyle"] == ("ISO, MDY", "German, DMY")
        until(lambda: source.sample().tables["system"][0]["rows_changed"] >= 2000)
    finally:
        source.change(applied.undo)
