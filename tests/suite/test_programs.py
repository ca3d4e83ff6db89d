"""Driving a program of one's own from a scenario."""

import sys
import threading
import time
from contextlib import closing

import pytest

from nucmon.engine import program
from nucmon.errors import InputError, RunError, StuckError
from nucmon.source import Request

BANK = """
from accounts import FILE

def setup(db):
    db.define_file(FILE, {"balance": int})
    with db.user() as user:
        user.insert(FILE, {"balance": 0})
        user.commit()

def main(db):
    print("not JSON")
    db.change({"NT": 9})
    with db.user() as user:
        for balance in range(20):
            user.update(FILE, 1, {"balance": balance}, hold=True)
        user.commit()
"""


@pytest.fixture(autouse=True)
def _own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "stdout", sys.stdout)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)


def test_a_program_is_measured_without_its_setup_and_its_printing_spoils_nothing(nucmon, tmp_path):
    (tmp_path / "bank.py").write_text(BANK)
    (tmp_path / "accounts.py").write_text("FILE = 'open accounts'")
    (tmp_path / "bank.toml").write_text("program = 'bank.py'")
    counted = "file.'open accounts'.commands == command.A1.commands == 20 and transactions == 1"
    outcome = nucmon("run", "bank.toml", "--expect", counted, "--json")
    assert outcome.status == 0, outcome.err
    assert outcome.json["settings"]["NT"] == 9
    assert "not JSON" in outcome.err
    assert "bank.py" not in nucmon("scenario", "last").out, "a recording must not lead to code"


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--set", "machine=zec12"], "needs machine=host"),
        (["--set", "workload.users=5"], "workload.users does not apply"),
        (["--commands", 5], "give a duration"),
        (["--source", "host"], "a program runs on the engine"),
        (["--expect", "ert > 1"], "perhaps etr"),
        (["--record", "p.py", "--overwrite"], "uses p.py itself"),
    ],
)
def test_a_refused_scenario_runs_none_of_its_code(nucmon, tmp_path, arguments, says):
    (tmp_path / "p.py").write_text("open('ran', 'w')")
    (tmp_path / "p.toml").write_text("program = 'p.py'")
    outcome = nucmon("run", "p.toml", *arguments)
    assert (outcome.status, says in outcome.err) == (2, True), outcome.err
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def play(tmp_path):
    """Runs a program until it ends, or until it has set `db.ready`."""

    def run(code, duration_s=None):
        (path := tmp_path / f"p{time.monotonic_ns()}.py").write_text(code)
        with closing(program.open_program(path, Request(duration_s=duration_s))) as source:
            source.join(None)
            while not (source.finished() or hasattr(source._db, "ready")):
                time.sleep(0.002)

    return run


THREAD = "import threading\ndef main(db):\n t = threading.Thread(target=lambda: 1 / 0)\n"


@pytest.mark.parametrize(
    ("code", "error", "says"),
    [
        ("def main(db:", InputError, "SyntaxError"),
        ("x = 1", InputError, "has no function main"),
        ("def main(db): pass\ndef setup(db): {}['k']", RunError, "at line 2: KeyError"),
        ("def main(db):\n db.user().read('none', 1)", RunError, "at line 2: .* has no file"),
        ("import sys\ndef main(db): sys.exit(7)", RunError, "SystemExit: 7"),
        (THREAD + " t.start(); t.join()", RunError, "at line 3: ZeroDivisionError"),
        ("def main(db): pass", RunError, "returned after .* was to last 1m"),
        (
            "def main(db):\n while db.running: db.ready = 1\n db.user(); assert 0, 'unbalanced'",
            RunError,
            "at line 3: AssertionError: unbalanced",
        ),
    ],
)
def test_a_program_that_fails_or_ends_early_fails_the_run(play, code, error, says):
    with pytest.raises(error, match=says):
        play(code, duration_s=60)


def test_an_endless_program_is_ended_by_closing_its_database(play):
    play("def main(db):\n while True:\n  db.user().close(); db.ready = 1", duration_s=60)


def test_a_program_that_hangs_is_named_with_its_line(play, monkeypatch):
    monkeypatch.setattr(program, "GIVE_UP_S", 0.05)
    with pytest.raises(StuckError, match="still ran at line 3, 50ms after its database was closed"):
        play("import time\ndef main(db):\n db.ready = 1; time.sleep(3600)")
