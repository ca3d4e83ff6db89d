"""`report`, `compare`, `sql` and `export` on runs whose figures are known."""

import csv
import html
import io
import json
import random
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from importlib import import_module
from xml.etree import ElementTree

import duckdb
import pytest
from made_up import record, run_of

from nucmon.analysis.effect import effect
from nucmon.analysis.noise import noise
from nucmon.metrics.schema import Column, Kind, Sample, Table
from nucmon.metrics.tables import STANDARD, SYSTEM
from nucmon.recording import exporting, pages
from nucmon.recording.reader import Recording
from nucmon.recording.recorder import Recorder
from nucmon.recording.schema import OWN_VIEWS
from nucmon.source import Event

FORMULA = '=HYPERLINK("x"), it said'


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """Ten seconds at 4,000 commands, a change, and ten at 2,000."""
    events = [Event(3.0, "OPR001", "info", FORMULA, "mark")]
    events += [Event(t, "busy", "warning", "Busy", "alert") for t in (12.0, 15.0)]
    path = tmp_path_factory.mktemp("tuned") / "tuned.duckdb"
    return record(path, [4000] * 10 + [2000] * 10, changes=[(10.5, 2**20, 2**23)], events=events)


def test_a_report_adds_up_the_session(nucmon, tuned):
    report = nucmon("report", tuned, "--json").json
    assert (report["commands"], report["etr"], report["modelled"]) == (60_000, 3000, False)
    assert (report["structure_full"], report["settings"]["LBP"]) == (None, 2**23)
    found = report["statistics"]
    [data] = found["io"]
    assert (data["reads"], data["read_mean_us"], data["writes"]) == (120_000, 36, None)
    assert [(r["command"], r["share_pct"]) for r in found["commands_by_command"]] == [
        ("L3", 75),
        ("A1", 25),
    ]
    assert [(r["file"], r["commands"]) for r in found["commands_by_file"]] == [("orders", 60_000)]
    assert [r["commands"] for r in found["commands_by_thread"]] == [54_000, 6000]
    [queue] = found["high_water"]
    assert (queue["name"], queue["peak"], queue["peak_pct"], queue["t"]) == ("NC", 80, 40, 1)
    assert [(e["kind"], e["times"]) for e in report["notable_events"]] == [
        ("mark", 1),
        ("alert", 2),
    ]


def test_a_report_on_a_range_leaves_out_the_rest(nucmon, tuned):
    report = nucmon("report", tuned, "--from", "12s", "--to", "0:16", "--json").json
    assert (report["elapsed_s"], report["etr"], report["effects"]) == (4, 2000, [])
    assert [r["commands"] for r in report["statistics"]["commands_by_thread"]] == [7200, 800]
    assert report["statistics"]["high_water"][0]["peak"] == 20


@pytest.mark.parametrize(
    ("limits", "commands", "peak"),
    [
        ((), 11_100, (60, 5)),
        (("--from", "2s", "--to", "9s"), 8700, (60, 5)),
        (("--from", "8s"), 1000, (9, 10)),
    ],
)
def test_a_report_read_in_pages_counts_each_sample_once(
    nucmon, tmp_path, monkeypatch, limits, commands, peak
):
    path = record(tmp_path / "run.duckdb", [1000, 500, 800, 900, 3000, 700, 200, 3000, 100, 900])
    monkeypatch.setattr(pages, "PAGE_SAMPLES", 3)
    found = nucmon("report", path, *limits, "--json").json["statistics"]
    assert [r["commands"] for r in found["commands_by_thread"]] == [commands * 0.9, commands * 0.1]
    assert [(r["peak"], r["t"]) for r in found["high_water"]] == [peak]


def test_the_text_report_tells_what_a_change_did(nucmon, tuned):
    lines = nucmon("report", tuned).out.splitlines()
    at = lines.index("Change at 00:00:10: LBP 1M to 8M")
    assert lines[at + 2].split() == ["ETR", "4,000", "2,000", "-50.0%", "0.0%", "worse"]
    assert lines[at + 3].split()[-1] == "equal"
    assert max(map(len, lines)) <= 80


def test_the_page_stands_alone_and_has_charts(nucmon, tuned, tmp_path):
    for _ in range(2):
        assert nucmon("report", tuned, "--html", "page.html").status == 0
    page = (tmp_path / "page.html").read_text()
    assert not any(word in page for word in ("src=", "href=", "url(", "@import", "<script"))
    chart = ElementTree.fromstring(page[page.index("<svg") : page.index("</svg>") + 6])
    points = [point.split(",") for point in chart.find("path").get("d")[1:].split()[:-1]]
    heights = [float(y) for _, y in points]
    assert len(heights) == 20
    assert heights[9] < heights[10]
    assert "00:00:10 LBP 1M to 8M" in [title.text for title in chart.iter("title")]


def test_users_text_stays_text_in_a_page_and_in_a_table(nucmon, tmp_path):
    text = "<script>[bold]{{ 1 }} :smile: & " + "wide " * 60 + "end"
    events = [Event(2.0, "OPR001", "info", text, "mark")]
    path = record(tmp_path / "run.duckdb", [100] * 4, events=events, name="<b>night")
    assert text in nucmon("report", path).out
    nucmon("report", path, "--html", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page and "<h1>Report on &lt;b&gt;night</h1>" in page
    assert f"<td>{html.escape(text)}</td>" in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["report", "--from", "soon"], "--from: 'soon' is not a duration"),
        (["report", "--from", "5s", "--to", "2s"], "--to must be later"),
        (["report", "--from", "5m"], "samples go from 00:00:00 to 00:00:20"),
        (["report", "--html", "deck.adarun"], "is left alone"),
        (["report", "--html", "missing/page.html"], "cannot write missing/page.html"),
        (["sql", "SELECT etrr FROM intervals"], '"etr"'),
        (["sql", "FROM interval_s"], "The tables are intervals, events, changes"),
        (["sql", "SELEKT 1"], "syntax error"),
        (["sql", ""], "give one query"),
        (["sql", "COPY intervals TO 'deck.adarun'"], "only reads"),
        (["sql", "INSTALL httpfs"], "only reads"),
        (["export", "deck.adarun", "--format", "csv"], "exists already"),
        (["export", "out.xlsx"], "Installed: csv, jsonl, parquet"),
        (["export", "out.csv", "--table", "thread"], "has no 'thread'"),
        (["export", "out.csv", "--table", "threads", "--table", "disks"], "can hold one table"),
        (["compare", "healthy", "--fail-on", "commands"], "is not one of etr, itr"),
        (["compare", "other"], "no file, run or sample named 'other'"),
    ],
)
def test_a_mistake_is_explained_and_costs_nothing(nucmon, tuned, tmp_path, arguments, message):
    (tmp_path / "deck.adarun").write_text("ADARUN NT=8")
    outcome = nucmon(arguments[0], tuned, *arguments[1:])
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("deck.adarun", "ADARUN NT=8")]


def test_a_modelled_run_says_so_everywhere(nucmon, tmp_path):
    path = record(tmp_path / "run.duckdb", [100] * 3, modelled=True)
    assert nucmon("report", path, "--json").json["modelled"] is True
    assert nucmon("compare", path, path, "--json").json["modelled"] is True
    assert "modelled, not measured" in nucmon("report", path).out
    assert "modelled" in nucmon("compare", path, path).out
    assert "modelled" in nucmon("sql", path, "SELECT 1").err
    nucmon("report", path, "--html", "page.html")
    assert "modelled, not measured" in (tmp_path / "page.html").read_text()
    nucmon("export", path, "disks.csv", "--table", "disks")
    assert {row["modelled"] for row in csv.DictReader((tmp_path / "disks.csv").open())} == {"true"}


def test_one_sample_of_another_source_is_reported_with_its_unknowns(nucmon, tmp_path):
    columns = (Column("name", Kind.KEY, "text", ""), Column("scans", Kind.COUNTER, "count", ""))
    recorder = Recorder(tmp_path / "run.duckdb", run_of([SYSTEM, Table("events", "Own", columns)]))
    tables = {"system": [{"physical_reads": 900}], "events": [{"name": "orders", "scans": 4}]}
    recorder.add(Sample(9000.0, tables))
    recorder.close()
    report = nucmon("report", "run.duckdb", "--json").json
    assert (report["elapsed_s"], report["reads_per_s"], report["etr"]) == (9000, 0.1, None)
    assert report["statistics"]["source.events"] == tables["events"]
    query = "SELECT etr, reads_per_s, scans FROM intervals JOIN events_raw USING (t)"
    assert nucmon("sql", "run.duckdb", query, "--csv").out == "etr,reads_per_s,scans\n,0.1,4\n"
    assert nucmon("report", "run.duckdb", "--html", "page.html").status == 0
    assert nucmon("compare", "run.duckdb", "run.duckdb").status == 0


@pytest.mark.parametrize(
    ("rates", "verdict", "status"),
    [
        ([970, 970] * 5, "equal", 0),
        ([960, 962] * 5, "worse", 1),
        ([400, 1400] * 5, "within noise", 0),
        ([1200, 1210] * 2, "better", 0),
        ([15_000, 60_000, 10_000, 7000], "better", 0),
    ],
)
def test_runs_are_compared_against_their_own_variation(nucmon, tmp_path, rates, verdict, status):
    record(tmp_path / "a.duckdb", [995, 1005] * 5)
    record(tmp_path / "b.duckdb", rates, lbp=2**23)
    outcome = nucmon("compare", "a.duckdb", "b.duckdb", "--json")
    [etr] = [each for each in outcome.json["figures"] if each["name"] == "etr"]
    assert (etr["a"], etr["verdict"], outcome.status) == (1000, verdict, status)
    assert outcome.json["settings"] == [{"name": "LBP", "a": 2**20, "b": 2**23}]


def test_what_fails_a_comparison_can_be_chosen(nucmon, tuned, tmp_path):
    steady = record(tmp_path / "steady.duckdb", [4000] * 20)
    failed = nucmon("compare", steady, tuned, "--from", "11s")
    assert (failed.status, failed.out.splitlines()[-1]) == (1, "Failed: B is worse than A in ETR.")
    assert nucmon("compare", steady, tuned, "--to", "10s").status == 0
    for option in (["--fail-on", "response_p99_us"], ["--fail-on", "none"], ["--equal", "60"]):
        assert nucmon("compare", steady, tuned, "--from", "11s", *option).status == 0


@pytest.mark.parametrize("memory", [0, 0.6])
def test_chance_alone_is_seldom_taken_for_a_difference(memory):
    dice = random.Random(1)

    def series():
        value = dice.gauss(0, 1)
        return [value := memory * value + dice.gauss(0, 1) for _ in range(30)]

    pairs = [(series(), series()) for _ in range(500)]
    mistaken = sum(abs(sum(a) - sum(b)) / 30 > noise(a, b) for a, b in pairs)
    assert 0.02 < mistaken / 500 < 0.12


def test_an_effect_stops_at_the_next_change_and_at_the_cursor(tmp_path):
    changes = [(4.5, 1, 2), (9.5, 2, 3)]
    rates = [100] * 4 + [150] + [200] * 4 + [900] * 5
    with Recording(record(tmp_path / "run.duckdb", rates, changes=changes)) as recording:
        first = recording.changes()[0]
        etr = effect(recording, first).differences[0]
        assert (etr.before, etr.after, etr.verdict) == (100, 200, "better")
        assert effect(recording, first, last=6).differences == []


def test_sql_agrees_with_the_report(nucmon, tuned):
    rows = nucmon("sql", tuned, "FROM intervals", "--json").json
    report = nucmon("report", tuned, "--from", "4", "--to", "5", "--json").json
    assert [row["t"] for row in rows] == list(range(1, 21))
    shared = rows[4].keys() & report.keys()
    assert {key: rows[4][key] for key in shared} == {key: report[key] for key in shared}
    assert len(shared) > 30
    tables = {row["name"] for row in nucmon("sql", tuned, "SHOW TABLES", "--json").json}
    assert {"intervals", "events", "changes", "settings", "threads", "holds"} <= tables


def test_sql_reads_a_part_of_a_raw_table(nucmon, tuned):
    part = nucmon("sql", tuned, "FROM disks_between(7, 16) ORDER BY ALL", "--json").json
    filtered = "FROM disks WHERE sample BETWEEN 7 AND 16 ORDER BY ALL"
    assert (len(part), part) == (20, nucmon("sql", tuned, filtered, "--json").json)


def test_sql_prints_a_table_json_or_csv(nucmon, tuned):
    query = "SELECT c.t, e.t, new::BIGINT // 1024 AS kib, text FROM changes c, events e "
    query += "WHERE kind = 'mark'"
    assert nucmon("sql", tuned, query).out.splitlines() == [
        "     t      t   kib  text",
        f"10.500  3.000  8192  {FORMULA}",
    ]
    as_json = nucmon("sql", tuned, query, "--json").json
    assert as_json == [{"t": 10.5, "t_1": 3, "kib": 8192, "text": FORMULA}]
    alike = nucmon("sql", tuned, "SELECT 1 AS t, 2 AS t, 3 AS t_1", "--json").json
    assert list(alike[0].values()) == [1, 2, 3]
    as_csv = list(csv.reader(io.StringIO(nucmon("sql", tuned, query, "--csv").out)))
    assert as_csv[1] == ["10.5", "3.0", "8192", f"'{FORMULA}"]
    pivot = nucmon(
        "sql",
        tuned,
        "PIVOT (SELECT thread, commands FROM threads) ON thread USING sum(commands)",
        "--json",
    )
    assert pivot.json == [{"1": 54_000, "2": 6000}]


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_an_export_holds_what_sql_shows(nucmon, tuned, tmp_path, monkeypatch, kind):
    monkeypatch.setattr(exporting, "_PAGE_VALUES", 400)
    monkeypatch.setattr(exporting, "_COPIED_PAGE_VALUES", 400)
    tables = ("intervals", "threads", "changes", "holds")
    outcome = nucmon("export", tuned, "out", "--format", kind, *(f"--table={t}" for t in tables))
    assert outcome.status == 0
    assert {path.name for path in (tmp_path / "out").iterdir()} == {f"{t}.{kind}" for t in tables}
    for table, order in (("intervals", "t"), ("threads", "sample, row_number")):
        expected = nucmon("sql", tuned, f"FROM {table} ORDER BY {order}", "--json").json
        read = duckdb.connect().execute("FROM query_table(?)", [f"out/{table}.{kind}"])
        names = [column[0] for column in read.description]
        rows = [dict(zip(names, row, strict=True)) for row in read.fetchall()]
        for row in (*rows, *expected) if table == "intervals" else ():
            row["at"] = datetime.fromisoformat(str(row["at"]))
        assert rows == [row | {"modelled": False} for row in expected]


def test_a_folder_gets_every_table_and_a_file_the_figures(nucmon, tuned, tmp_path):
    assert nucmon("export", tuned, "all.v2/").status == 0
    assert len(list((tmp_path / "all.v2").glob("*.csv"))) == len(STANDARD) + len(OWN_VIEWS)
    assert f"'{FORMULA}" in [
        row["text"] for row in csv.DictReader((tmp_path / "all.v2/events.csv").open())
    ]
    (tmp_path / "figures.JSONL").write_text("old")
    assert nucmon("export", tuned, "figures.JSONL", "--overwrite").status == 0
    assert json.loads((tmp_path / "figures.JSONL").read_text().splitlines()[0])["etr"] == 4000


def test_a_modelled_runs_page_says_so_and_charts_what_only_a_model_tells(nucmon, tmp_path):
    assert nucmon("report", "cfint-knee", "--html", "knee.html").status == 0
    page = (tmp_path / "knee.html").read_text()
    assert "(modelled)" in page and "Shares of the processors" in page
    assert "CFINT past the knee" in page and "Pages read back a second" not in page


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_duckdb_and_python_export_text_alike(nucmon, tmp_path, kind):
    texts = ["", None, "=1+1", "\xa0@x", "-1.5", "+1e5", 'a,"b"', "Größe\t", "'", "a-b", "null"]
    path = tmp_path / "run.duckdb"
    with closing(Recorder(path, run_of())) as recorder:
        recorder.add(Sample(0.25, {"threads": [{"file": text, "user": -1} for text in texts]}))
    with duckdb.connect(path) as file:  # as in a file that nucmon did not write
        file.execute("UPDATE details SET texts = ['a\x1b\u202eb'] WHERE column_name = 'state'")
    assert nucmon("export", path, f"copied.{kind}", "--table", "threads").status == 0
    with Recording(path) as recording:
        table = exporting.exports(recording, recording.query)["threads"]
        export = import_module(f"nucmon_plugins.{kind}_exporter").export
        export(replace(table, has_parts=False), tmp_path / "written")
    assert (tmp_path / f"copied.{kind}").read_text() == (tmp_path / "written").read_text()


@pytest.mark.parametrize("text", ["repeat('x', 1000)", "[repeat('x', 1000)]"])
def test_a_result_that_is_too_large_is_refused(nucmon, tuned, monkeypatch, text):
    monkeypatch.setattr("nucmon.recording.statement._MOST_RESULT_BYTES", 10**6)
    outcome = nucmon("sql", tuned, f"SELECT {text} FROM range(900000)", "--csv")
    assert (outcome.status, outcome.out) == (2, "")
    assert "larger than 1 MB" in outcome.err


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_query_cannot_take_more_memory_than_the_limit(tuned):
    script = "from nucmon.cli import main, sql; sql._MEMORY_BYTES = 200_000_000; main()"
    query = "SELECT repeat('x', 500000) FROM range(2000)"
    command = [sys.executable, "-c", script, "sql", tuned, query]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, "needs more memory than it may use" in ended.stderr) == (2, True)


@pytest.mark.parametrize("count", [0, 1, 201])
def test_json_is_one_list_however_it_is_printed(nucmon, tuned, count):
    printed = nucmon("sql", tuned, f"FROM range({count})", "--json").out
    assert printed == json.dumps([{"range": n} for n in range(count)], indent=2) + "\n"
