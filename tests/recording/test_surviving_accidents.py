"""A recording outlives a kill and a full disk, and is never replaced by accident."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from endless_recorder import RATES
from made_up import record, run_of, samples_of

from nucmon.errors import InputError
from nucmon.recording.reader import Recording
from nucmon.recording.recorder import Recorder

SAMPLES = samples_of(RATES)

WAITING_READER = """
import fcntl, sys, time
with open(sys.argv[1]) as file:
    print("waiting", flush=True)
    fcntl.lockf(file, fcntl.LOCK_SH)
    time.sleep(0.2)
"""


@pytest.fixture
def recording_process(tmp_path):
    processes = []

    def start(*arguments):
        script = Path(__file__).with_name("endless_recorder.py")
        command = [sys.executable, script, tmp_path / "run.duckdb", *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        processes.append(subprocess.Popen(command, text=True, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def kill_after(process, number):
    """Returns the last sample that the process had added."""
    while int(process.stdout.readline()) < number:
        pass
    process.kill()
    return max([number, *(int(line) for line in process.stdout if line[0].isdigit())])


@pytest.mark.parametrize(
    ("chunk_samples", "number"), [(120, 0), (120, 20), (8, 22), (1, 9), (1, 31)]
)
def test_every_added_sample_survives_a_kill(recording_process, tmp_path, chunk_samples, number):
    last = kill_after(recording_process(chunk_samples), number)
    with Recording(tmp_path / "run.duckdb") as recording:
        assert not recording.closed_cleanly
        assert len(recording) > last
        assert [recording.sample(n) for n in (0, last)] == [SAMPLES[0], SAMPLES[last]]
        assert recording.events()[last].text == f"before {last}"
        assert recording.query("SELECT count(*) FROM system")[1] == [[len(recording)]]
        stored = recording.query("SELECT commands FROM intervals ORDER BY t")[1]
        assert stored == [[rate] for rate in RATES[: len(recording) - 1]]


def test_a_copy_without_its_log_says_what_it_may_lack(recording_process, tmp_path, nucmon):
    kill_after(recording_process(16), 20)
    shutil.copy(tmp_path / "run.duckdb", tmp_path / "copy.duckdb")
    outcome = nucmon("report", "copy.duckdb", "--json")
    assert outcome.json["elapsed_s"] >= 15
    assert "no .wal file beside it, so up to 16 of its last samples" in outcome.err


@pytest.mark.parametrize("chunk_samples", [1000, 8], ids=["at a commit", "at a checkpoint"])
def test_a_disk_that_takes_no_more_stops_the_recording_but_not_the_timeline(
    recording_process, tmp_path, chunk_samples
):
    process = recording_process(chunk_samples, 150_000)
    timeline = json.loads(process.communicate("")[0].splitlines()[-1])
    assert process.returncode == 0
    assert timeline["errors"] == ["REC001"]
    with Recording(tmp_path / "run.duckdb") as recording:
        kept = len(recording)
        assert 1 < kept < 170
        assert recording.sample(kept - 1) == SAMPLES[kept - 1]
    assert "run.duckdb has stopped" in timeline["stopped"]
    assert f"The first {kept} samples are kept" in timeline["stopped"]
    assert timeline["times"] == [1, kept - 1, 299]


def test_a_recording_leaves_a_floor_of_free_space(tmp_path, monkeypatch, nucmon):
    recorder = Recorder(tmp_path / "run.duckdb", run_of())
    for number, sample in enumerate(SAMPLES[:9]):
        if number == 4:
            monkeypatch.setattr("nucmon._engine.lack_of_room", lambda _: "the disk is nearly full")
        recorder.add(sample)
    assert len(recorder) == 9 and "nearly full" in recorder.stopped
    with Recording(recorder.path) as recording:
        assert (len(recording), recording.closed_cleanly) == (5, True)
        assert [event.text for event in recording.events()] == [recorder.stopped]
    refused = nucmon("run", "--source", "host", "--record", "run.duckdb", "--overwrite")
    assert (refused.status, "nearly full" in refused.err) == (3, True)
    assert nucmon("report", "run.duckdb", "--json").json["end_s"] == 4


def test_the_floor_of_a_small_disk_is_a_twentieth_of_it(on_a_small_disk, tmp_path):
    recorder = Path(__file__).with_name("endless_recorder.py")
    script = 'fallocate --length 38700K other; "$@"; cp run.duckdb ..'
    timeline = json.loads(on_a_small_disk(script, recorder, "run.duckdb", 1000).splitlines()[-1])
    assert "nucmon leaves 2.0M for other programs" in timeline["stopped"]
    with Recording(tmp_path / "run.duckdb") as recording:
        assert recording.closed_cleanly
        assert 1 < len(recording) < len(SAMPLES)
        assert recording.events()[-1].id == "REC001"


def test_a_recording_is_replaced_only_when_asked(tmp_path):
    path = record(tmp_path / "run.duckdb", [100] * 3)
    before = path.read_bytes()
    with pytest.raises(InputError, match="exists already"):
        Recorder(path, run_of())
    assert path.read_bytes() == before
    Recorder(path, run_of(name="second"), overwrite=True).close()
    with Recording(path) as recording:
        assert (recording.run.name, len(recording)) == ("second", 0)


def test_a_file_that_is_being_written_is_left_alone(recording_process, tmp_path):
    recording_process(120).stdout.readline()
    with pytest.raises(InputError, match="another run is writing it"):
        Recorder(tmp_path / "run.duckdb", run_of(), overwrite=True)
    with pytest.raises(InputError, match="locked by a program that is writing it"):
        Recording(tmp_path / "run.duckdb")


def test_a_long_run_reopens_its_file_and_waits_for_a_reader_that_slips_in(tmp_path):
    path = tmp_path / "run.duckdb"
    recorder = Recorder(path, run_of(), chunk_samples=5)  # it is reopened after 150 samples
    command = [sys.executable, "-c", WAITING_READER, path]
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE) as reader:
        reader.stdout.readline()
        try:
            for sample in SAMPLES[:160]:
                recorder.add(sample)
                assert recorder.sample(0) == SAMPLES[0]
            assert recorder.query("SELECT count(*) FROM system")[1] == [[160]]
            assert "Could not set lock" in opened_by_another_process(path)
        finally:
            recorder.close()
    assert recorder.stopped is None
    with Recording(path) as recording:
        assert [recording.sample(n) for n in range(148, 152)] == SAMPLES[148:152]


def opened_by_another_process(path):
    script = "import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True)"
    return subprocess.run(
        [sys.executable, "-c", script, path], capture_output=True, text=True
    ).stderr


def test_a_long_run_follows_its_file_when_that_is_moved(tmp_path):
    recorder = Recorder(tmp_path / "run.duckdb", run_of(), chunk_samples=1)
    moved = recorder.path.rename(tmp_path / "moved.duckdb")
    recorder.path.write_text("someone else's")
    for sample in SAMPLES[:32]:
        recorder.add(sample)
    recorder.close()
    assert (recorder.stopped, recorder.path.read_text()) == (None, "someone else's")
    with Recording(moved) as recording:
        assert recording.sample(31) == SAMPLES[31]


def test_the_log_of_a_killed_run_does_not_leak_into_its_replacement(recording_process, tmp_path):
    kill_after(recording_process(120), 5)
    (tmp_path / "run.duckdb").unlink()
    with Recording(record(tmp_path / "run.duckdb", [7])) as recording:
        assert (len(recording), recording.events()) == (2, [])


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing/run.duckdb", "folder does not exist"), (".", "not a plain file")],
)
def test_a_place_that_cannot_hold_a_recording_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        Recorder(tmp_path / name, run_of(), overwrite=True)


def test_a_live_run_is_read_through_its_writer(nucmon, spawn, small, until):
    spawn("run", *small, "--record", "live.duckdb")
    counting = ("sql", "live.duckdb", "SELECT count(*) n FROM system", "--json")
    until(lambda: nucmon(*counting).json[0]["n"] > 3)
    assert nucmon("report", "live.duckdb", "--json").json["statistics"]["commands_by_thread"]
    assert nucmon("export", "live.duckdb", "threads.csv", "--table", "threads").status == 0
    assert nucmon("list", "--json").json["runs"][0]["state"] == "live"
    refused = nucmon("sql", "live.duckdb", "DELETE FROM recording.intervals")
    assert (refused.status, "only reads" in refused.err) == (2, True)
