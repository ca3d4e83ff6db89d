"""Reaching a run from another process: consoles, `send`, and readers of its recording."""

import os
import signal
import stat
from contextlib import suppress
from pathlib import Path

import pytest

from nucmon.errors import InputError, RunError
from nucmon.live.attach import wire
from nucmon.live.attach.client import RemoteLink
from nucmon.live.attach.connection import Connection
from nucmon.live.attach.registry import Claim, connect, find_run, live_runs
from nucmon.live.runs import open_run


@pytest.fixture
def night(spawn, small):
    return spawn("run", *small, "--name", "night", "--record", "night.duckdb", "--quiet")


def test_send_and_readers_reach_a_run_until_adaend_ends_it(night, nucmon):
    assert nucmon("send", "NT=9").out.startswith("NT changed from 32 to 9")
    refused = nucmon("send", "--to", "night", "NT=999")
    assert (refused.status, refused.out) == (2, "")
    assert "3 to 250" in refused.err
    assert "perhaps night" in nucmon("send", "--to", "nihgt", "DSTAT").err
    assert "already going" in nucmon("run", "--name", "night").err
    assert nucmon("run", "--record", "night.duckdb", "--overwrite", "--duration", "1").status == 2

    query = "select name, author from changes"
    assert nucmon("sql", "night.duckdb", query, "--json").json == [{"name": "NT", "author": "send"}]
    assert nucmon("sql", "night.duckdb", "delete from changes").status == 2
    assert nucmon("report", "night.duckdb", "--json").json["settings"]["NT"] == 9

    assert nucmon("send", "ADAEND").status == 0
    assert night.wait(60) == 0
    assert "no run is going" in nucmon("send", "DSTAT").err


def test_consoles_share_history_and_changes_and_detaching_leaves_the_run(night, until, tmp_path):
    with RemoteLink(find_run(None)) as first:
        first.follow()
        assert first.execute("NT=9").ok
        until(lambda: len(first.timeline) > 2)
    with RemoteLink(find_run("night"), read_only=True) as second:
        timeline = second.timeline
        assert [change.new for change in timeline.changes()] == [9]
        for line in ("NT=10", "UNDO", "MARK x", "FLUSH", "CANCEL"):
            assert "read-only" in second.execute(line).lines[0]
        assert second.execute("DSTAT").ok
        seen = timeline.sample(2), timeline.index_at(0.15), timeline.totals(0, 2, 3)[-1].t

        second.follow()
        night.terminate()
        until(lambda: second.ended)
        assert (second.ended, second.failed) == ("The run was stopped by SIGTERM", False)
        assert night.wait(60) == 0
        assert timeline.sample(1).t > 0, "the history outlives the run"
        with open_run(str(tmp_path / "night.duckdb")) as file:
            assert seen == (file.sample(2), file.index_at(0.15), file.sample(2).t)
            assert (len(timeline), timeline.events()) == (len(file), file.events())
            assert len(file.changes()) == 1


def test_a_stuck_or_confused_client_holds_up_nobody(night, until):
    live = find_run("night")
    with connect(live.socket, 0.2) as stuck, connect(live.socket, 60) as confused:
        with suppress(TimeoutError):  # it asks and never reads, until every buffer is full
            while True:
                stuck.sendall(wire.encode({"ask": "sample", "with": [0]}) * 100)
        confused.sendall(b"hello?\n")
        assert b"cannot answer" in confused.recv(1000)
        with RemoteLink(live) as link:
            link.follow()
            samples = len(link.timeline)
            assert link.execute("NT=9").ok
            until(lambda: len(link.timeline) > samples + 2)
        night.terminate()
        assert night.wait(60) == 0


def test_a_killed_run_frees_its_name_and_its_console_keeps_the_history(night, until):
    live = find_run("night")
    with RemoteLink(live) as link:
        link.follow()
        until(lambda: len(link.timeline) > 2)  # the newest may still be on its way to the disk
        night.kill()
        night.wait()
        assert "gone away" in until(lambda: link.ended)
        assert link.timeline.sample(1).t > 0
    assert live.socket.exists()
    assert live_runs() == []
    assert list(live.socket.parent.iterdir()) == []


def test_runs_get_names_of_their_own_and_sockets_that_only_the_user_can_reach(
    tmp_path, monkeypatch
):
    deep = tmp_path / ("d" * 120)
    deep.mkdir()
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(deep))
    claims = [Claim("run"), Claim("run")]
    with pytest.raises(InputError, match="name one of them: run, run-2"):
        find_run(None)
    assert stat.S_IMODE(claims[0].path.stat().st_mode) == 0o600
    assert stat.S_IMODE(claims[0].path.parent.stat().st_mode) == 0o700
    for claim in claims:
        claim.close()
    assert live_runs() == []


def test_a_socket_folder_that_others_can_enter_is_refused():
    folder = Path(os.environ["XDG_RUNTIME_DIR"], "nucmon")
    folder.mkdir()
    folder.chmod(0o755)
    with pytest.raises(RunError, match="only you can enter"):
        Claim("run")


def test_a_busy_run_is_waited_for_and_a_suspended_one_is_not(night, monkeypatch):
    monkeypatch.setattr("nucmon.live.attach.connection._TIMEOUT_S", 0.05)
    with Connection(find_run("night")) as connection:
        slow = "select sum(hash(range) % 2) > 0 from range(30000000)"
        assert connection.ask("query", slow, None)[1] == [[True]]
        night.send_signal(signal.SIGSTOP)
        os.waitpid(night.pid, os.WUNTRACED)
        with pytest.raises(RunError, match="night does not answer"):
            connection.ask("hello")
