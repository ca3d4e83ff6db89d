"""Running from a script: results, exit statuses, refusals, and every way of ending."""

import json
import os
import signal
import subprocess
import sys

import duckdb
import pytest

from nucmon.live.attach.registry import live_runs
from nucmon.live.runs import open_run
from nucmon.recording.writer import Writer


def test_a_run_prints_one_object_and_tells_its_story_on_stderr(nucmon, small):
    script = ["--at", "200ms LFIOP=4M", "--expect", "etr > 0", "--expect", "not modelled"]
    outcome = nucmon("run", *small, "--duration", "500ms", *script, "--json")
    assert outcome.status == 0, outcome.err
    result = outcome.json
    assert result["elapsed_s"] >= 0.5
    assert result["settings"]["LFIOP"] == 4 << 20
    assert "LFIOP changed from 8M to 4M" in outcome.err
    assert nucmon("report", result["recording"], "--json").json["commands"] == result["commands"]


def test_commands_are_served_exactly_and_streamed_by_interval(nucmon, small):
    outcome = nucmon("run", *small, "--commands", 3001, "--stream", "--json", "--quiet")
    *intervals, result = map(json.loads, outcome.out.splitlines())
    assert result["commands"] == 3001
    assert intervals[-1]["t"] == result["end_s"]
    assert 0 < sum(interval["commands"] for interval in intervals) <= 3001
    assert outcome.err == ""


def test_a_disk_that_fills_as_the_recording_closes_is_reported(nucmon, small, monkeypatch):
    def finish_on_a_full_disk(*_):
        raise duckdb.IOException("No space left on device")

    monkeypatch.setattr(Writer, "finish", finish_on_a_full_disk)
    outcome = nucmon("run", *small, "--commands", 100, "--record", "full.duckdb", "--json", "-q")
    assert (outcome.status, outcome.json["commands"]) == (3, 100)
    assert "the disk is full" in outcome.json["recording_error"]
    assert outcome.err.count("full.duckdb has stopped: the disk is full") == 1
    assert nucmon("report", "full.duckdb", "--json").json["commands"] == 100


def test_a_failed_expectation_exits_1_with_the_value(nucmon, small):
    outcome = nucmon("run", *small, "--commands", 100, "--expect", "commands > 100", "-q")
    assert outcome.status == 1
    assert "Expectation failed: commands > 100 (commands = 100)" in outcome.err
    assert "ETR" in outcome.out


def test_a_scripted_command_that_is_refused_when_its_time_comes_exits_1(nucmon, small):
    outcome = nucmon("run", *small, "--duration", "100ms", "--at", "0s START 1")
    assert outcome.status == 1
    assert "START 1 was refused" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--set", "LBP"], "--set: write NAME=VALUE"),
        (["--set", "NT=2"], "3 to 250"),
        (["--duration", "0"], "--duration: "),
        (["--duration", "1s", "--commands", "5"], "not both"),
        (["--commands", "0"], "--commands: 0 is out of range"),
        (["--interval", "1ms"], "50ms to 1h"),
        (["--seed", "-1"], "--seed: -1 is out of range"),
        (["--name", ""], "--name"),
        (["--source", "enigne"], "engine"),
        (["--at", "LBP=8M"], "a time and then a command"),
        (["--at", "1s LPB=8M"], "--at '1s LPB=8M': LPB is unknown; perhaps LBP"),
        (["--at", "2s NT=9 NUCLEUS=2", "--at", "1s nuclei=1"], "'2s NT=9 NUCLEUS=2': there is no"),
        (["--at", "9s DNU", "--duration", "2s"], "ends too soon"),
        (["--expect", "ert > 1"], "--expect: column 1"),
        (["helthy"], "perhaps healthy"),
        (["--deck", "none.jcl"], "none.jcl"),
        (["--bogus"], "No such option"),
    ],
)
def test_a_refused_start_exits_2_and_leaves_nothing(nucmon, tmp_path, user_home, arguments, says):
    outcome = nucmon("run", "--db", "db", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert says in outcome.err
    assert [*tmp_path.iterdir(), *user_home.iterdir(), *live_runs()] == []


def test_a_recording_is_replaced_only_when_asked(nucmon, small, tmp_path):
    run = ["run", *small, "--record", "run.duckdb", "--commands"]
    assert nucmon(*run, 10).status == 0
    before = (tmp_path / "run.duckdb").read_bytes()
    assert nucmon(*run, 20).status == 2
    assert nucmon(*run, 20, "--overwrite", "--expect", "nonsense").status == 2
    assert (tmp_path / "run.duckdb").read_bytes() == before
    assert nucmon(*run, 20, "--overwrite").status == 0
    assert nucmon("report", "run.duckdb", "--json").json["commands"] == 20


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_run_in_good_order(spawn, nucmon, small, tmp_path, number):
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    process = spawn("run", *small, "--db", "db", "--record", "run.duckdb", "--json")
    signal.signal(signal.SIGHUP, inherited)
    process.send_signal(number)
    out, err = process.communicate(timeout=60)
    assert process.returncode == 0, err
    assert json.loads(out)["elapsed_s"] > 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["db", "run.duckdb"]
    with open_run("run.duckdb") as timeline:
        assert timeline.events()[-1].text.startswith("The run was stopped by")
    assert nucmon("verify", "db").status == 0
    assert os.listdir(os.environ["XDG_RUNTIME_DIR"] + "/nucmon") == []  # noqa: PTH208


def test_a_stream_that_nobody_reads_any_more_ends_the_run(spawn, small):
    process = spawn("run", *small, "--stream", "--quiet")
    assert "etr" in json.loads(process.stdout.readline())
    process.stdout.close()
    process.stdout = None
    assert process.wait(60) == 0
    assert process.stderr.read() == ""


def test_without_a_terminal_the_console_points_to_run(nucmon, user_home):
    outcome = nucmon()
    assert outcome.status == 2
    assert "nucmon run" in outcome.err
    assert list(user_home.iterdir()) == []


def test_options_before_the_command_are_not_dropped_in_silence(nucmon):
    outcome = nucmon("--set", "NT=9", "run")
    assert outcome.status == 2
    assert "options go after the command" in outcome.err


def test_help_gives_examples_without_loading_anything_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "nucmon", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "nucmon replay structure-full" in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert loaded.isdisjoint({"duckdb", "textual", "rich", "psutil"})
