"""`nucmon import --history`: any order, any repetition, bad files and interruptions."""

import random
import shutil
import signal
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from made_up_reports import Session

from nucmon.live.runs import sample_runs

LINUX = Path(__file__).parents[1] / "linux" / "files"
INTO = ("--history", "h.duckdb", "--dbid", 13)
START = datetime(2024, 5, 1, 22)


def only_database(nucmon):
    [database] = nucmon("history", "--json").json["databases"]
    return database


def test_any_order_and_any_repetition_give_the_same_history(nucmon, archive, contents, tmp_path):
    files = sorted((archive / "13").iterdir())
    cut = tmp_path / "cut.txt"
    cut.write_text(files[22].read_text().partition("Log. reads")[0])
    nucmon("import", *files, cut, *INTO)
    expected = contents(tmp_path / "h.duckdb")
    assert len(expected["reports"]) == 30

    random.Random(1).shuffle(files)
    for part in ([cut], files[:7], files[5:20], files[20:]):
        assert nucmon("import", *part, "--history", "other.duckdb", "--dbid", 13).status == 0
    assert contents(tmp_path / "other.duckdb") == expected

    again = nucmon("import", archive / "13", *INTO, "--json").json
    assert (again["added"], again["known"]) == (0, 30)
    assert contents(tmp_path / "h.duckdb") == expected


def test_a_report_is_the_same_in_any_encoding_and_as_a_recording(nucmon, archive, tmp_path):
    listing = archive / "13" / "night00.txt"
    (tmp_path / "copy").write_bytes(listing.read_text().replace("\n", "\r\n").encode("utf-16"))
    nucmon("import", listing, "--record", "night.duckdb")
    told = nucmon("import", listing, "copy", "night.duckdb", *INTO, "--json").json
    assert (told["added"], told["known"], told["warnings"]) == (1, 2, [])


def test_two_databases_under_one_id_are_noticed(nucmon, archive):
    told = nucmon("import", archive / "10/night00.txt", archive / "11/night00.txt", *INTO)
    assert "night00.txt differs from another report of database 13 at 2024-05-01 22:00" in told.err


def test_bad_files_are_named_and_the_rest_go_on(nucmon, archive, tmp_path):
    folder = shutil.copytree(archive / "13", tmp_path / "nights")
    undated = (folder / "night00.txt").read_text().replace("Started", "")
    bad = {"a.txt": b"", "b.bin": bytes(range(256)), "c.txt": undated.encode()}
    bad["d.duckdb"] = b"12345678DUCK"
    for name, content in bad.items():
        (folder / name).write_bytes(content)
    nucmon("import", folder / "c.txt", "--record", folder / "e.duckdb")
    told = nucmon("import", folder, "missing", "--history", folder / "h", "--dbid", 13)
    assert told.status == 2
    lines = told.err.splitlines()
    assert len(lines) == 6
    assert all(
        name in line for name, line in zip([*bad, "e.duckdb", "missing"], lines, strict=True)
    )
    assert all("does not say when it was taken" in lines[n] for n in (2, 4))
    assert only_database(nucmon)["reports"] == 30
    assert (
        len(nucmon("import", folder, "--history", folder / "h", "--dbid", 13).err.splitlines()) == 5
    )


def test_dbid_supplies_only_what_a_report_lacks(nucmon, archive, small, tmp_path):
    refused = nucmon("import", archive / "13/night00.txt", "--history", "h.duckdb")
    assert (refused.status, "night00.txt does not say which database" in refused.err) == (2, True)
    assert not (tmp_path / "h.duckdb").exists()
    nucmon("run", *small, "--set", "DBID=12", "--duration", "200ms", "--record", "run.duckdb")
    nucmon("import", "run.duckdb", "--history", "h.duckdb", "--dbid", 99)
    assert only_database(nucmon)["dbid"] == 12


def test_a_file_may_hold_any_number_of_reports(nucmon, tmp_path):
    sessions = (Session(START + timedelta(night)) for night in range(130))
    (tmp_path / "log").write_text("".join(each.listing() for each in sessions))
    assert nucmon("import", "log", *INTO).status == 0
    database = only_database(nucmon)
    assert database["reports"] == 130
    assert (database["first"], database["last"]) == ("2024-05-01T22:00:00", "2024-09-07T22:00:00")


def test_the_members_of_a_cluster_add_up_and_overlapping_reports_do_not(nucmon, tmp_path):
    (tmp_path / "night").write_text(Session(START).listing())
    (tmp_path / "part").write_text(Session(START + timedelta(hours=1), hours=2).listing())
    nucmon("import", "night", "part", *INTO, "--nucid", 1)
    nucmon("import", "night", *INTO, "--nucid", 2)
    database = only_database(nucmon)
    assert (database["nuclei"], database["etr"], database["peak_etr"]) == ([1, 2], 2000, 2000)


def test_what_a_linux_site_keeps_goes_together(nucmon):
    names = "adanuc.log", "adamon-frames.txt", "adaopr-holds.txt"
    told = nucmon("import", *(LINUX / name for name in names), "--history", "h", "--dbid", 12)
    assert (told.status, told.err) == (0, "")
    database = only_database(nucmon)
    threads = next(limit for limit in database["limits"] if limit["name"] == "NT")
    assert (database["reports"], database["etr"]) == (3, 30_000)
    assert threads["used_pct"] < 20 < threads["high_pct"] == 100  # the mark is weeks old


def test_a_recording_is_rolled_up_without_losing_its_incident(nucmon):
    assert nucmon("import", sample_runs()["structure-full"], *INTO).status == 0
    report = nucmon("report", "structure-full", "--json").json
    database = only_database(nucmon)
    assert database["etr"] == pytest.approx(report["etr"], rel=0.02)
    assert database["verdict"]["problem"] == report["verdict"]["problem"] == "structure-full"


def test_many_files_are_read_by_workers_with_the_same_result(
    nucmon, archive, contents, tmp_path, monkeypatch
):
    nucmon("import", archive / "13", *INTO)
    monkeypatch.setattr("nucmon.history.workers._CHUNK_FILES", 3)
    told = nucmon("import", archive / "13", "missing", "--history", "other.duckdb", "--dbid", 13)
    assert (told.status, "missing" in told.err) == (2, True)
    assert contents(tmp_path / "other.duckdb") == contents(tmp_path / "h.duckdb")


KILLED_AFTER = """
import os, sys
from nucmon.cli import main
from nucmon.history import adding, file

def then_killed(work):
    return lambda *arguments: (work(*arguments), os.kill(os.getpid(), 9))

{} = then_killed({})
main()
"""


@pytest.mark.parametrize("step", ["file.HistoryFile.insert", "adding.summarise"])
def test_a_killed_import_loses_nothing(nucmon, archive, contents, tmp_path, step):
    files = sorted((archive / "13").iterdir())
    nucmon("import", *files[:5], *INTO)
    before = contents(tmp_path / "h.duckdb")
    arguments = map(str, ["import", *files[:10], *INTO])
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER.format(step, step), *arguments])
    assert killed.returncode == -signal.SIGKILL
    assert contents(tmp_path / "h.duckdb") == before
    assert nucmon("import", *files, *INTO, "--json").json["added"] == 25


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a", "b"], "give one file, or add --history FILE"),
        (["a", "--dbid", 1], "--dbid goes with --history FILE"),
        (["a", *INTO, "--record", "r"], "goes without --record"),
        (["a", "--history", "no/h"], "the folder of no/h does not exist"),
        (["a", "--history", "."], "is not a nucmon history"),
        (["a", "--history", "a"], "a is not a nucmon history"),
    ],
)
def test_mistakes_change_nothing(nucmon, tmp_path, arguments, message):
    (tmp_path / "a").write_text(text := Session(START).listing())
    told = nucmon("import", *arguments)
    assert (told.status, message in told.err) == (2, True), told.err
    assert [each.read_text() for each in tmp_path.iterdir()] == [text]
