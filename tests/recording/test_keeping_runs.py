"""Runs are listed and found by name, and the automatic ones stay within the size cap."""

import dataclasses
import os
import random
import shutil
from datetime import timedelta

import pytest
from made_up import run_of, samples_of

from nucmon.analysis.summary import summary
from nucmon.errors import InputError
from nucmon.live import runs
from nucmon.metrics.schema import Column, Kind, Sample, Table
from nucmon.metrics.tables import SYSTEM
from nucmon.recording.files import size_on_disk
from nucmon.recording.folder import make_room, recordings, recordings_folder, start_recording
from nucmon.recording.reader import Recording
from nucmon.recording.recorder import Recorder
from nucmon.source import Event

MIB = 2**20


def started(name, minute=0, *, record=None, cap=1024 * MIB):
    run = run_of(name=name)
    run = dataclasses.replace(run, started=run.started + timedelta(minutes=minute))
    recorder = start_recording(run, record, cap)
    for sample in samples_of([100] * (minute + 1)):
        recorder.add(sample)
    return recorder


def test_runs_are_listed_newest_first_and_found_by_name(nucmon, tmp_path):
    started("night/shift", 0).close()
    started("tuning", 1).close()
    started("kept", 2, record=tmp_path / "kept.duckdb").close()
    (recordings_folder() / "20200101-000000-junk.duckdb").write_text("junk")
    listed = nucmon("list", "--json").json["runs"]
    assert [(run["name"], run["elapsed_s"], run["named"], run["state"]) for run in listed] == [
        ("20260301-120200-kept", 3, True, "ended"),
        ("20260301-120100-tuning", 2, False, "ended"),
        ("20260301-120000-night-shift", 1, False, "ended"),
        ("20200101-000000-junk", None, False, "unreadable"),
    ]
    assert f"kept as {tmp_path / 'kept.duckdb'}" in nucmon("list").out
    for ref, name in [(listed[2]["name"], "night/shift"), ("tuning", "tuning"), ("last", "kept")]:
        with runs.open_run(ref) as timeline:
            assert timeline.run.name == name
    with pytest.raises(InputError, match="Did you mean tuning"):
        runs.find_recording("tunign")


def test_runs_that_start_in_the_same_second_get_their_own_files():
    first, second = started("twin"), started("twin")
    first.close()
    second.close()
    assert (first.stopped, second.stopped, len(recordings())) == (None, None, 2)


def test_the_cap_removes_the_oldest_automatic_runs_only(tmp_path):
    recordings_folder().mkdir(parents=True)
    inside = recordings_folder() / "20200101-000000-mine.duckdb"
    named = [started("named", record=path) for path in (inside, tmp_path / "outside.duckdb")]
    for each in named:
        each.close()
    live = started("live")
    automatic = []
    for minute in range(1, 8):
        automatic.append(started("run", minute, cap=3 * MIB))
        automatic[-1].close()
    live.close()
    assert all(each.path.exists() for each in (*named, live))
    kept = [each.path.exists() for each in automatic]
    assert kept == sorted(kept)
    assert not kept[0]
    assert kept[-2]
    assert sum(size_on_disk(each.path) for each in (*automatic, live)) <= 3 * MIB


def test_the_cap_spares_an_unfinished_run_that_was_written_a_moment_ago():
    live = started("live")
    unlocked = live.path.with_name("20200101-000000-unlocked.duckdb")
    shutil.copy(live.path, unlocked)
    live.close()
    make_room(live.path, 0)
    assert unlocked.exists()
    os.utime(unlocked, (0, 0))
    make_room(live.path, 0)
    assert not unlocked.exists()


def test_one_endless_run_drops_its_oldest_samples_to_stay_within_the_cap(tmp_path):
    noisy = Table("noisy", "", tuple(Column(f"n{n}", Kind.GAUGE, "count", "") for n in range(50)))
    dice, cap = random.Random(1), 6 * MIB
    recorder = Recorder(
        tmp_path / "run.duckdb", run_of([SYSTEM, noisy]), allowance=lambda: cap, chunk_samples=8
    )
    recorder.log(Event(0.0, "OPR001", "info", "an early mark", "mark"))
    recorder.log(Event(0.0, "NUC001", "info", "an early message"))
    largest = 0
    for n in range(240):
        rows = [{c.name: dice.getrandbits(60) for c in noisy.columns} for _ in range(80)]
        recorder.add(Sample(float(n), {"system": [{"commands": 10 * n}], "noisy": rows}))
        largest = max(largest, size_on_disk(recorder.path))
    recorder.close()
    assert largest <= cap < 240 * 80 * 50 * 8
    oldest = recorder.index_at(0)
    assert (recorder.stopped, len(recorder), recorder.sample(oldest).t) == (None, 240, oldest)
    with Recording(recorder.path) as recording:
        assert 20 < len(recording) < 200
        assert recording.sample(0).t == 240 - len(recording)
        assert recording.sample(len(recording) - 1).tables["noisy"] == rows
        assert summary(recording)["commands"] == 2390
        assert [event.id for event in recording.events()] == ["OPR001", "REC002"]


def test_a_data_folder_that_cannot_be_used_does_not_stop_a_run(user_home):
    (user_home / "data").write_text("a file where the folder should be")
    recorder = started("run", 200)
    assert "has stopped" in recorder.stopped
    assert recorder.sample(201).t == 201
    assert recorder.sample(0).t == recorder.index_at(0) > 0
    recorder.close()


def test_a_sample_is_listed_with_what_to_look_for_and_opens_by_name(nucmon):
    samples = nucmon("list", "--json").json["samples"]
    assert "structure-full" in [sample["name"] for sample in samples]
    assert all(sample["description"] for sample in samples)
    assert nucmon("report", "structure-full", "--json").json["structure_full"] > 0
