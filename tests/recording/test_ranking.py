"""The rankings of users, programs, files and commands, on runs that can be added up by hand."""

import html
import random
import shutil
from contextlib import closing

import duckdb
import pytest
from made_up import record, run_of, samples_of

from nucmon.adabas.linux.tables import TABLES as LINUX
from nucmon.analysis.report import build_report
from nucmon.analysis.span import Span
from nucmon.analysis.top import ranking
from nucmon.analysis.top.ranking import Ranker
from nucmon.errors import InputError
from nucmon.metrics.schema import Sample
from nucmon.metrics.top_lists import offered_lists
from nucmon.recording import pages, summaries
from nucmon.recording.reader import Recording
from nucmon.recording.recorder import Recorder
from nucmon.source import Event

NAME = "<b>'Ada'"


def tables_at(t, dice):
    """Ada works for 0.3 s of each second, in a new session each time. Bob holds up 12 at 5 s."""
    ada = {"user": 100 + t, "name": NAME, "program": "pay", "files": "ab"[t % 2], "commands": 2}
    others = [
        {"user": user, "name": "", "program": dice.choice("xy"), "active_us": dice.randrange(9999)}
        for user in dice.sample(range(1, 9), 3)
    ]
    bob = {"user": 9, "name": "Bob", "file": "a", "isn": t}
    time = {"commands": 2 * t, "active_us": 300_000 * t, "wait_hold_us": 150_000 * t}
    return {
        "system": [{"commands": 4 * t, "active_us": 1_000_000 * t}],
        "top_users": [{**ada, "active_us": 300_000, "wait_hold_us": 150_000}, *others] * (t > 0),
        "programs": [{"program": "pay", **time}],
        "command_times": [{"command": c, "file": "a", **time} for c in ("L4", "A1")],
        "slow_commands": [{**ada, "command": "L4", "file": "a", "response_us": 50 - abs(t - 7)}],
        "blockers": [{**bob, "waiting": 12 - abs(t - 5), "longest_wait_ms": 900 - abs(t - 5)}],
    }


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    path, dice = tmp_path_factory.mktemp("busy") / "busy.duckdb", random.Random(1)
    with closing(Recorder(path, run_of(), chunk_samples=4)) as recorder:
        for t in range(11):
            recorder.add(Sample(float(t), tables_at(t, dice)))
    return path


def test_a_report_ranks_the_range_that_it_is_asked_about(nucmon, busy):
    found = nucmon("report", busy, "--from", "2s", "--to", "8s", "--json").json["statistics"]
    ada = found["top_users"][0]
    assert (ada["name"], ada["user"], ada["files"], ada["commands"]) == (NAME, 108, "a, b", 12)
    assert (ada["time_us"], ada["share_pct"]) == (1_800_000, 30)
    assert (ada["waited_for"], ada["waited_pct"]) == ("hold", 50)
    assert [(r["program"], r["time_us"]) for r in found["top_programs"]] == [("pay", 1_800_000)]
    assert [(r["file"], r["share_pct"]) for r in found["top_files"]] == [("a", 60)]
    assert [row["t"] for row in found["top_slowest"]][:3] == [7, 6, 8]
    [bob] = found["top_blockers"]
    assert (bob["name"], bob["waiting"], bob["isn"], bob["t"]) == ("Bob", 12, 5, 5)
    assert (bob["first_t"], bob["last_t"], bob["samples"]) == (3, 8, 6)


def test_names_stay_text_and_a_partial_list_says_so(nucmon, busy, tmp_path):
    text = nucmon("report", busy).out
    assert f"{NAME} (pay)" in text and "Only each interval's busiest users" in text
    nucmon("report", busy, "--html", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert NAME not in page and f"{NAME} (pay)" in html.unescape(page)


def test_sql_single_samples_and_a_growing_span_all_agree(busy, monkeypatch):
    def broken(sql):
        raise InputError("the run has ended")

    with Recording(busy) as recording:
        span = Span(recording, 1, 10)
        whole, growing = Ranker(recording).rank(span), Ranker(recording, recording.query)
        monkeypatch.setattr(ranking, "FEW_SAMPLES", 2)
        monkeypatch.setattr(pages, "PAGE_SAMPLES", 5)
        assert growing.rank(Span(recording, 1, 3)) != whole
        assert growing.unread(span) == range(4, 11)
        assert growing.rank(span) == whole
        assert Ranker(recording, broken).rank(span) == whole


@pytest.fixture(scope="module")
def summarized(tmp_path_factory):
    """Its first 12 samples of 15 have summaries and keyframes."""
    path, dice = tmp_path_factory.mktemp("long") / "long.duckdb", random.Random(1)
    usual = samples_of([100, 3000, 800, 900, 3000, 700, 200] * 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(summaries, "BLOCK_SAMPLES", 6)
        patch.setattr("nucmon.recording.writer.KEYFRAME_SAMPLES", 4)
        with closing(Recorder(path, run_of(), chunk_samples=4)) as recorder:
            for t, sample in enumerate(usual):
                recorder.add(Sample(sample.t, {**sample.tables, **tables_at(t, dice)}))
    return path


@pytest.mark.parametrize("limits", [(None, None), (2, 13)])
def test_shortcuts_change_nothing_in_a_report(summarized, tmp_path, monkeypatch, limits):
    monkeypatch.setattr(summaries, "BLOCK_SAMPLES", 6)
    monkeypatch.setattr("nucmon.recording.store.KEYFRAME_SAMPLES", 4)
    monkeypatch.setattr(ranking, "FEW_SAMPLES", 2)

    def read(path):
        asked = []
        with Recording(path) as recording:
            report = build_report(
                recording, lambda sql: asked.append(sql) or recording.query(sql), *limits
            )
            stored = sum("recording.summary_" in sql for sql in asked)
            return stored, report.to_json(), recording.samples(range(15))

    plain = shutil.copy(summarized, tmp_path / "plain.duckdb")
    with duckdb.connect(plain) as file:
        assert file.execute("SELECT list(sample) FROM keyframes").fetchone() == ([4, 8, 12],)
        file.execute("DROP TABLE keyframes")
        for (name,) in file.execute("SELECT DISTINCT name FROM summaries").fetchall():
            file.execute(f"DROP TABLE {name}; CREATE VIEW {name} AS SELECT error('it was run')")
    (used, *quick), (unused, *slow) = read(summarized), read(plain)
    assert (used, unused, quick) == (5, 0, slow)


def test_a_source_gets_the_rankings_that_its_tables_allow(nucmon):
    assert list(offered_lists(LINUX)) == ["blockers", "users", "files", "commands"]
    released = nucmon("report", "hot-record", "--json").json["statistics"]
    assert released["top_files"][0]["file"] == released["top_blockers"][0]["file"] == "warehouse"


def test_a_report_repeats_the_warnings_of_its_import(nucmon, tmp_path):
    events = [Event(0.0, "IMP003", "warning", "The listing is cut off")]
    path = record(tmp_path / "run.duckdb", [100] * 4, events=events)
    assert "Warning from the import: The listing is cut off" in nucmon("report", path).out
    assert nucmon("report", path, "--json").json["warnings"] == ["The listing is cut off"]


def test_a_report_gives_no_advice_but_that_of_its_findings(nucmon):
    text = nucmon("report", "structure-full").out
    assert "Verdict: The shared cache is full" in text and "raise LBP" not in text
