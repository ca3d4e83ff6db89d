"""The database after kill -9, in the wrong folder, and with a damaged block."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from doomed_writer import OPEN_ID
from engine_driver import FLAT_OUT, bank, nucmon_command, open_accounts, running, verified, work

import nucmon


@contextmanager
def killed_afterwards(*arguments):
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=Path(__file__).parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_after_kill_9_acknowledged_commits_are_there_and_nothing_uncommitted_is(tmp_path):
    with bank(tmp_path) as db:
        [isn] = open_accounts(db, 1)
    acknowledged = set()
    for life, commits in enumerate((20, 900, 300), start=1):
        with killed_afterwards("doomed_writer.py", tmp_path, str(life * 1_000_000)) as writer:
            acknowledged |= {int(writer.stdout.readline()) for _ in range(commits)}
            writer.kill()
            acknowledged |= set(map(int, writer.stdout))
        assert verified(tmp_path)["recovery_pending"]
    with bank(tmp_path) as db, db.user() as user:
        pairs = {int(owner): n for owner, n in user.values("accounts", "owner") if owner}
        assert acknowledged <= pairs.keys()
        assert set(pairs.values()) == {2}
        assert user.find("accounts", "id", OPEN_ID) == []
        assert user.read("accounts", isn)["balance"] == 100
    assert not verified(tmp_path)["recovery_pending"]


def test_after_kill_9_under_load_the_console_reports_the_autorestart(tmp_path):
    program = f"""
import engine_driver as d
with d.running("{FLAT_OUT} workload=update-heavy LFIOP=200K", database=d.Path("{tmp_path}")) as e:
    d.work(e, 30_000)
    print(flush=True)
    input()
"""
    with killed_afterwards("-c", program) as process:
        assert process.stdout.readline()
    with running(FLAT_OUT, database=tmp_path) as source:
        assert any("autorestart" in event.text.lower() for event in source.events())
        work(source, 5000)
    verified(tmp_path)


def test_a_second_process_is_refused(tmp_path):
    with bank(tmp_path) as db:
        for command in (["run", "--duration", "1s", "--db"], ["verify"]):
            done = nucmon_command(*command, tmp_path)
            assert done.returncode == 2
            assert "in use" in done.stderr
        assert open_accounts(db, 1)


def test_a_folder_that_holds_something_else_is_refused_and_left_alone(tmp_path):
    (tmp_path / "letter.txt").write_text("Dear Ada")
    for path in (tmp_path, tmp_path / "letter.txt"):
        with pytest.raises(nucmon.InputError, match=re.escape(str(path))):
            nucmon.Database.open(path, create=True)
    assert nucmon_command("verify", tmp_path).returncode == 2
    assert [(f.name, f.read_text()) for f in tmp_path.iterdir()] == [("letter.txt", "Dear Ada")]


def test_a_damaged_block_is_named_by_verify_and_never_read_as_data(tmp_path):
    with bank(tmp_path) as db, db.user() as user:
        db.define_file("notes", {"text": bytes})
        isn = user.insert("notes", {"text": b"pay Ada 100"})
        user.commit()
    sound = nucmon_command("verify", tmp_path)
    assert sound.returncode == 0
    assert "no problems" in sound.stdout

    data = tmp_path / "DATA"
    data.write_bytes(data.read_bytes().replace(b"pay Ada 100", b"pay Ada 900"))
    damaged = nucmon_command("verify", tmp_path, "--json")
    assert damaged.returncode == 1
    assert re.search(r"DATA (block|RABN) \d+", json.loads(damaged.stdout)["problems"][0])
    with pytest.raises(nucmon.RunError, match="DATA"), nucmon.Database.open(tmp_path) as db:
        db.user().read("notes", isn)
