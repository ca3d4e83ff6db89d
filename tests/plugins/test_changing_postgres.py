"""Changing the settings of a real PostgreSQL server."""

import pytest

from nucmon.live.scenario.writer import write_scenario
from nucmon_plugins.postgres.server import ServerConnection

pytestmark = pytest.mark.xdist_group("postgres")


def test_a_change_is_applied_read_back_recorded_and_undone_exactly(server, operate):
    server.ask("ALTER SYSTEM SET random_page_cost = '1.50'")
    server.ask("""ALTER SYSTEM SET search_path = "$user", "A b", public""")
    at_first = server.overrides()
    answer = operate("WORK_MEM=64mb random_page_cost=2 search_path=app, public jit=off")
    assert "work_mem changed from 4MB to 64MB" in answer
    assert (server.ask("SHOW work_mem"), server.ask("SHOW search_path")) == ("64MB", "app, public")
    recorded = {c.name: (c.old, c.new, c.author) for c in operate.session.timeline.changes()}
    assert recorded["work_mem"] == ("4MB", "64MB", "console")
    assert "from 64MB to 256kB" in operate("work_mem=256")  # in its own unit, as PostgreSQL has it
    assert "from 256kB to 4MB" in operate("work_mem=DEFAULT")
    for _ in range(3):
        operate("UNDO")
    assert server.overrides() == at_first
    assert server.ask("SHOW work_mem") == "4MB"


def test_a_setting_that_needs_a_restart_says_so_and_can_be_undone(server, operate):
    assert "needs a server restart to become 256MB" in operate("shared_buffers=256MB")
    assert server.overrides() == ["shared_buffers = '256MB'"]
    assert operate.session.timeline.changes() == ()
    operate("UNDO")
    assert server.overrides() == []


def test_a_refused_change_changes_nothing(server, operate):
    for line, message in {
        "work_mem=1kB": "out of range; it takes 64kB to",
        "work_mem=5min": "is no such value",
        "wrok_mem=1MB": "perhaps work_mem",
        "block_size=4096": "is fixed",
        "search_path=a,,b": "is no list",
        'search_path="a': "is no list",
        'shared_preload_libraries=a,""': "cannot write an empty list",
        "work_mem=8MB NUCLEUS=1": "NUCLEUS does not apply",
        "work_mem=8MB TimeZone=Mars'; DROP TABLE hot; --": "Nothing was changed",
    }.items():
        assert message in operate(line)
    assert server.overrides() == []


def test_somebody_elses_change_is_recorded(server, operate, until):
    server.ask("ALTER SYSTEM SET work_mem = '9MB'")
    server.ask("SELECT pg_reload_conf()")
    [change] = until(operate.session.timeline.changes)
    assert (change.name, change.new, change.author) == ("work_mem", "9MB", "the server")


def test_lists_and_quoted_text_are_stored_as_postgresql_reads_them(server, operate):
    for line, stored in {
        "search_path=Public,App": "public, app",
        "search_path='Public, $user'": 'public, "$user"',
        'search_path="My ""x"", a=b",User': '"My ""x"", a=b", "user"',
        "search_path='A,b', 'c'": '"A,b", c',
        "search_path=''": '""',
        "unix_socket_directories=/No Such, /tmp": '"/No Such", "/tmp"',
        "log_destination=stderr,csvlog": "stderr,csvlog",
        "DateStyle=SQL, DMY": "SQL, DMY",
        "log_line_prefix='%m [%p] user=%u,db=%d '": "%m [%p] user=%u,db=%d ",
        r"log_line_prefix='it''s \n ü, '": r"it's \n ü, ",
        "log_line_prefix='default'": "default",
        "default_transaction_isolation='repeatable read'": "repeatable read",
        "default_statistics_target='200'": "200",
        "work_mem = '8MB'": "8MB",
    }.items():
        name, answer = line.partition("=")[0].strip(), operate(line)
        held = f"SELECT setting FROM pg_file_settings WHERE name = '{name}' AND sourcefile ~ 'auto'"
        assert server.ask(held) == stored, answer
        assert "reads back" not in answer
        operate("UNDO")
        assert server.overrides() == []


def test_the_list_in_force_needs_no_override(server, operate):
    assert "is already" in operate("search_path=$user,PUBLIC")
    assert server.overrides() == []


def test_text_is_shown_as_it_must_be_typed(server, operate):
    line = "log_line_prefix='%m user=%u,db=%d ' work_mem=8MB"
    assert "from '%m [%p] ' to '%m user=%u,db=%d '" in operate(line)
    assert f'do = "{line}"' in write_scenario(operate.session.timeline)


@pytest.mark.parametrize("failing", ["pg_reload_conf() AS", "pg_conf_load_time() >=", "enumvals"])
def test_a_stored_change_is_not_refused_when_the_connection_is_then_lost(
    server, operate, monkeypatch, failing
):
    rows = ServerConnection.rows

    def cut_off(connection, statement, *values):
        if failing in statement and server.overrides():
            monkeypatch.setattr(ServerConnection, "rows", rows)
            return rows(connection, "SELECT pg_terminate_backend(pg_backend_pid())")
        return rows(connection, statement, *values)

    monkeypatch.setattr(ServerConnection, "rows", cut_off)
    answer = operate.session.execute("work_mem=8MB")
    assert (answer.ok, server.overrides()) == (True, ["work_mem = '8MB'"])
    assert "work_mem is stored as 8MB, but may not be in force" in answer.lines[0]
    assert operate.session.execute("UNDO").ok
    assert server.overrides() == []


def test_a_write_whose_answer_is_lost_is_taken_back(server, operate, monkeypatch):
    command = ServerConnection.command

    def unanswered(connection, statement):
        monkeypatch.setattr(ServerConnection, "command", command)
        command(connection, statement)
        connection.rows("SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(ServerConnection, "command", unanswered)
    assert "Nothing was changed" in operate("work_mem=8MB")
    assert server.overrides() == []


def test_an_undo_that_is_refused_can_be_given_again(server, operate, monkeypatch):
    operate("work_mem=8MB")
    with server.connect() as blocker, monkeypatch.context() as impatient:
        impatient.setattr("nucmon_plugins.postgres.server.TIMEOUT_MS", 100)
        blocker.execute("BEGIN; LOCK pg_catalog.pg_file_settings")
        assert "statement timeout" in operate("UNDO")
    assert "from 8MB to 4MB" in operate("UNDO")
