"""Logs that would not fit are refused, and a disk that fills up loses nothing."""

import json
import subprocess
from pathlib import Path

import pytest
from engine_driver import IDLE, NUCMON, change, running, verified

from nucmon.errors import InputError

M = 1 << 20


def free_space(monkeypatch, free_bytes):
    monkeypatch.setattr("nucmon._engine.disk_space", lambda _: (free_bytes, 10 * M))


@pytest.mark.parametrize(
    ("line", "largest"),
    [
        ("NPLOG=8 PLOGSIZE=16000000 LP=16000000", r"PLOGSIZE, which takes 1\.33T with nuclei=2"),
        ("LP=16000000", "LP, which takes 171G"),
        ("NPLOG=0 DUALPLS=16000000", "DUALPLS"),
        ("workload.warehouses=65000", "workload.warehouses"),
    ],
)
def test_a_start_that_would_not_fit_makes_nothing(tmp_path, monkeypatch, line, largest):
    free_space(monkeypatch, 78 << 30)
    with pytest.raises(InputError, match=rf"has 78\.0G free, and nucmon leaves .* lower {largest}"):
        running(line, database=tmp_path / "db")
    assert not (tmp_path / "db").exists()


def test_a_change_may_not_add_more_than_fits_but_may_always_need_less(tmp_path, monkeypatch):
    with running(f"{IDLE} NPLOG=0", database=tmp_path) as source:
        free_space(monkeypatch, 100 * M)
        for line in ("LP=10000", "LP=20000 NUCLEUS=2", "nuclei=5", "NPLOG=8 PLOGSIZE=1000"):
            with pytest.raises(InputError, match="more of disk"):
                change(source, line)
        with (tmp_path / "WORK02.2").open("ab") as work:
            work.truncate(60 * M)
        change(source, "LP=10000")
        free_space(monkeypatch, 0)
        change(source, "LP=9000 NT=8")


def test_a_database_stops_short_of_filling_its_disk_and_opens_again_whole(on_a_small_disk):
    output = on_a_small_disk('"$@"', Path(__file__).with_name("disk_filler.py"))
    floor, full = map(json.loads, output.splitlines())
    assert M < floor["free_bytes"] < 6 * M  # writes that overlap can pass the floor together
    assert "nucmon leaves 2.0M for other programs. Free some space" in floor["error"]
    assert full["free_bytes"] == 0
    assert "the disk is nearly full, with 0.0M free" in full["error"]
    for life in (floor, full):
        assert len(life["acknowledged"]) > 100
        assert life["acknowledged"] == life["found"][: len(life["acknowledged"])]
        assert len(life["found"]) <= len(life["acknowledged"]) + 1
        assert life["problems"] == []


def test_a_run_whose_files_cannot_grow_fails_and_says_why(tmp_path):
    with running(IDLE, database=tmp_path / "db"):
        pass
    settings = ["workload.think=0", "workload.users=40", "NPLOG=0"]
    command = [NUCMON, "run", "--db", tmp_path / "db", "--duration", "50s"]
    command += [part for setting in settings for part in ("--set", setting)]
    limited = ["bash", "-c", 'ulimit -f 1500 && exec "$@"', "bash", *command]
    done = subprocess.run(limited, capture_output=True, text=True, timeout=60)
    assert done.returncode == 3
    assert "cannot write WORK" in done.stderr
    assert "ulimit -f" in done.stderr
    assert "Traceback" not in done.stderr
    assert verified(tmp_path / "db")["recovery_pending"]
