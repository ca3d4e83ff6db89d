"""`history` and `sql` on good and bad files, a replayed day, and what a plan takes."""

import json
import shutil
from datetime import date, datetime
from pathlib import Path

import duckdb
import pytest
from made_up_reports import Session
from sample_history import DATA_GROWTH, LOAD_GROWTH

from nucmon.analysis.span import Span
from nucmon.analysis.summary import summary
from nucmon.diagnosis.verdict import diagnose
from nucmon.errors import InputError
from nucmon.experiments.whatif.evidence import observe
from nucmon.history.places import sample_histories
from nucmon.history.planning import peak_hour, yearly_growth
from nucmon.history.replay import day_timeline
from nucmon.live.runs import sample_runs

SAMPLE = sample_histories()["generated-history"]
FORMAT_1 = Path(__file__).with_name("format-1.duckdb")


def test_a_file_of_format_1_opens_and_takes_more(nucmon, archive, tmp_path):
    path = shutil.copy(FORMAT_1, tmp_path / "old.duckdb")
    [database] = nucmon("history", "--history", path, "--json").json["databases"]
    assert (database["reports"], database["limits"][0]["full_on"]) == (20, "2024-06-04")
    assert summary(day_timeline(path, 12, date(2024, 5, 1), None))["settings"]["NH"] == 9000
    assert nucmon("import", archive / "12", "--history", path, "--dbid", 12).status == 0
    assert nucmon("history", "--json").json["databases"][0]["reports"] == 30


def test_the_sample_is_marked_as_generated_wherever_it_is_shown(nucmon, tmp_path):
    named = "--history", "generated-history"
    assert "is generated" in nucmon("history", *named).out
    assert nucmon("history", *named, "--json").json["generated"] is True
    assert "is generated" in nucmon("sql", "generated-history", "FROM days").err
    nucmon("history", *named, "--html", "page.html")
    assert "is generated" in (tmp_path / "page.html").read_text()
    assert day_timeline(SAMPLE, 12, date(2026, 3, 2), None).run.name.startswith("generated")
    assert peak_hour(SAMPLE, 12).generated
    assert "generated-history" not in sample_runs()
    copy = shutil.copy(SAMPLE, tmp_path / "copy.duckdb")
    assert "Keep real reports in another" in nucmon("import", "x", "--history", copy).err


def test_reading_loads_no_statistics_library(site, spawn):
    process = spawn("history", "--history", site, env={"PYTHONPROFILEIMPORTTIME": "1"})
    out, imports = process.communicate()
    assert "NH 95%, full on 2024-06-04" in out
    assert "duckdb" in imports
    assert "scipy" not in imports


def test_sql_reads_a_history_and_nothing_else(nucmon, site):
    query = "SELECT dbid, at, problem FROM intervals WHERE day = '2024-05-30' AND level NOT NULL"
    expected = [{"dbid": 12, "at": "2024-05-31 06:00:00", "problem": "nearly-full"}]
    assert nucmon("sql", site, query, "--json").json == expected
    for query, message in {
        "DELETE FROM file.days": "only reads",
        f"FROM read_text('{__file__}')": "no other file",
        "FROM nights": "The tables are history,",
    }.items():
        refused = nucmon("sql", site, query)
        assert (refused.status, message in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE history SET nucmon_history_format = 2", "is from a newer version"),
        ("DROP TABLE history", "some other DuckDB database"),
        ("ALTER TABLE days RENAME TO d; CREATE VIEW days AS FROM d", "days is missing or altered"),
        ("DELETE FROM days", "is damaged"),
    ],
)
def test_an_altered_file_is_refused(nucmon, site, tmp_path, change, message):
    with duckdb.connect(shutil.copy(site, tmp_path / "h.duckdb")) as file:
        file.execute(change)
    refused = nucmon("history", "--history", "h.duckdb")
    assert (refused.status, message in refused.err) == (2, True), refused.err


def test_other_mistakes_are_explained(nucmon, site, tmp_path):
    (tmp_path / "cut.duckdb").write_bytes(site.read_bytes()[:100_000])
    for arguments, message in {
        (): "name a history with --history FILE",
        ("--history", "cut.duckdb"): "cut.duckdb is truncated",
        ("--history", sample_runs()["healthy"]): "it is a recording",
        ("--history", site, "--dbid", 9): "no database 9. It has 10, 11, 12, 13 and 14",
        ("--history", site, "--replay", "2024-05-01"): "with --dbid N",
        ("--history", site, "--dbid", 12, "--replay", "2023-05-01"): "no interval of database 12",
        ("--history", site, "--html", site): "itself. Choose another name",
    }.items():
        refused = nucmon("history", *arguments)
        assert (refused.status, message in refused.err) == (2, True), refused.err


def test_text_in_a_received_file_stays_text(nucmon, site, tmp_path):
    with duckdb.connect(shutil.copy(site, tmp_path / "h.duckdb")) as file:
        for table, column in (("days", "title"), ("limits", "name"), ("unusual_days", "text")):
            file.execute(f"UPDATE {table} SET {column} = ?", ["<script>\x1b[2J"])
    assert "\x1b" not in nucmon("history", "--history", "h.duckdb").out
    nucmon("history", "--history", "h.duckdb", "--html", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert ("&lt;script&gt;" in page, "<script>" in page) == (True, False)


def test_a_replayed_day_has_the_figures_of_the_history(nucmon):
    query = (
        "SELECT etr, buffer_efficiency, problem FROM days WHERE dbid = 12 AND day = '2026-04-24'"
    )
    [day] = nucmon("sql", SAMPLE, query, "--json").json
    timeline = day_timeline(SAMPLE, 12, date(2026, 4, 24), None)
    figures = summary(timeline)
    assert (len(timeline), figures["elapsed_s"]) == (25, 86400)
    for name in ("etr", "buffer_efficiency"):
        assert figures[name] == pytest.approx(day[name])
    assert diagnose(Span.between(timeline, None, None)).problem == day["problem"]


def test_the_time_between_two_sessions_is_replayed_as_unknown(nucmon, tmp_path):
    sessions = (Session(datetime(2024, 5, 1, hour), 2, etr) for hour, etr in ((6, 500), (12, 900)))
    (tmp_path / "log").write_text("".join(each.listing() for each in sessions))
    nucmon("import", "log", "--history", "h.duckdb", "--dbid", 1)
    timeline = day_timeline(tmp_path / "h.duckdb", None, date(2024, 5, 1), None)
    series = Span.between(timeline, None, None).series(10)
    assert [figures["etr"] for _, figures in series] == [500, None, None, 900]


def test_a_short_incident_is_still_told_in_the_replay(nucmon, tmp_path):
    nucmon("import", sample_runs()["hot-record"], "--history", "h.duckdb", "--dbid", 1)
    verdict = nucmon("history", "--json").json["databases"][0]["verdict"]
    timeline = day_timeline(tmp_path / "h.duckdb", 1, date.fromisoformat(verdict["day"]), None)
    problems = [each["problem"] for each in diagnose(Span(timeline, 0, 1)).to_json()["findings"]]
    assert verdict["level"] == "warning"
    assert verdict["problem"] in problems


def test_the_peak_hour_can_be_fitted(nucmon):
    peak = peak_hour(SAMPLE, 12)
    observed = observe("the peak hour", peak.timeline, {}, {})
    told = json.loads(nucmon("history", "--history", SAMPLE, "--dbid", 12, "--json").out)
    assert observed.figures["etr"] == pytest.approx(told["databases"][0]["peak_etr"])
    assert (peak.started.weekday(), peak.started.hour, observed.interval.seconds) == (0, 10, 3600)
    assert observed.settings["LBP"] == peak.settings_now["LBP"] == 256 << 20


def test_a_night_stands_for_the_peak_hour_of_listings(site):
    peak = peak_hour(site, 10)
    assert observe("night", peak.timeline, {}, {}).interval.seconds == 8 * 3600
    assert "the busiest report stands for one" in peak.notes[0]
    with pytest.raises(InputError, match="--dbid N"):
        peak_hour(site)


def test_yearly_growth_is_a_range_around_the_truth_or_none():
    growth = yearly_growth(SAMPLE, 12)
    assert 0 < growth.load.low_pct < 100 * LOAD_GROWTH < growth.load.high_pct < 60
    assert growth.data.yearly_pct == pytest.approx(100 * DATA_GROWTH, abs=0.1)
    flat = yearly_growth(SAMPLE, 31)
    assert (flat.load.is_clear, flat.data) == (False, None)
    assert yearly_growth(FORMAT_1).load is None
