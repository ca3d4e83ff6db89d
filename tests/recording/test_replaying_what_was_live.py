"""What is read back is what was given: while it is written, afterwards, and for any source."""

import random
import re
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import record, run_of, samples_of

from nucmon.analysis.span import Span
from nucmon.analysis.summary import summary
from nucmon.errors import InputError
from nucmon.metrics.schema import Column, Kind, Sample, Table
from nucmon.recording import recorder as recorder_module
from nucmon.recording.reader import Recording
from nucmon.recording.recorder import Recorder
from nucmon.source import Change, Event

DOCS = Path(__file__).parents[2] / "docs" / "reference"

ODD = Table(
    'back "ends"; --',
    "A plugin's table, with names that SQL would trip over",
    (
        Column("select", Kind.KEY, "text", ""),
        Column("t", Kind.COUNTER, "count", ""),
        Column("it's", Kind.GAUGE, "bytes", ""),
    ),
)

numbers = st.none() | st.integers(0, 3) | st.integers(-(2**62), 2**62 - 1)
texts = st.none() | st.sampled_from(["", "a", "Größe 倉庫", "[/b]", "'"])
rows = st.fixed_dictionaries({"select": texts, "t": numbers, "it's": numbers})
histories = st.lists(st.none() | st.lists(rows, max_size=3), min_size=1, max_size=8)


@pytest.fixture
def forgetful(monkeypatch):
    """A recorder that keeps little in memory, so that reads reach the file."""
    monkeypatch.setattr(recorder_module, "_SAMPLES_KEPT", 3)
    monkeypatch.setattr(recorder_module, "_EVENTS_KEPT", 3)


@settings(max_examples=10)
@given(histories)
def test_any_rows_come_back_in_their_order_as_samples_and_in_sql(history):
    given_samples = [
        Sample(n / 3, {} if each is None else {ODD.name: each}) for n, each in enumerate(history)
    ]
    as_rows = [
        [n, n / 3, position, *(row[column.name] for column in ODD.columns)]
        for n, each in enumerate(history)
        for position, row in enumerate(each or (), 1)
    ]
    query = 'FROM "back ""ends""; --" ORDER BY 1, 3'
    with tempfile.TemporaryDirectory() as folder:
        recorder = Recorder(Path(folder, "odd.duckdb"), run_of([ODD]), chunk_samples=3)
        for sample in given_samples:
            recorder.add(sample)
        assert recorder.query(query)[1] == as_rows
        recorder.close()
        with Recording(recorder.path) as recording:
            assert recording.run == recorder.run
            assert [recording.sample(n) for n in range(len(recording))] == given_samples
            assert recording.query(query)[1] == as_rows


@pytest.mark.parametrize("chunk_samples", [12, 25, 120])
def test_long_series_with_gaps_come_back_in_sql(tmp_path, chunk_samples):
    dice = random.Random(1)
    rows = [
        {"select": f"{n % 7}", "t": dice.getrandbits(60), "it's": dice.choice([None, -n, 2**61])}
        for n in range(150)
    ]
    recorder = Recorder(tmp_path / "run.duckdb", run_of([ODD]), chunk_samples=chunk_samples)
    recorder.fill(Sample(float(n), {ODD.name: [row]}) for n, row in enumerate(rows))
    part = '"back ""ends""; --_between"'
    expected = [[n, n, 1, *row.values()] for n, row in enumerate(rows)]
    assert recorder.query(f"FROM {part}(0, 149) ORDER BY 1")[1] == expected
    only = recorder.query(f"FROM {part}(13, 130, only_columns := ['t']) ORDER BY 1")[1]
    assert only == [[*row[:3], None, row[4], None] for row in expected[13:131]]
    recorder.close()


def test_the_live_timeline_and_the_replay_agree(tmp_path, forgetful):
    samples = samples_of(range(100, 2100, 100))
    events = [Event(n / 2, "NUC001", "warning", f"n {n}", "alert", n or None) for n in range(9)]
    values = [(None, 2**40), ("update", "3390"), (0.25, "null"), ("", '"quoted"')]
    changes = [Change(n + 0.5, "at", "LBP", *pair, n or None) for n, pair in enumerate(values)]
    recorder = Recorder(tmp_path / "run.duckdb", run_of(), chunk_samples=8)
    for event in events:
        recorder.log(event)
    for change in changes:
        recorder.record_change(change)
    for sample in samples:
        recorder.add(sample)

    def check(timeline):
        assert [timeline.sample(n) for n in range(len(timeline))] == samples
        assert [timeline.index_at(t) for t in (-1, 0, 7.99, 8, 19.5, 99)] == [0, 0, 7, 8, 19, 20]
        totals = timeline.totals(0, 20, 5)
        assert [each.t for each in totals] == [0, 5, 10, 15, 20]
        for each in totals:
            assert each.tables.items() <= samples[int(each.t)].tables.items()
            assert each.tables.keys() == {"system", "response_times"}
        assert (list(timeline.events()), list(timeline.events(4))) == (events, events[4:])
        assert not timeline.events(9)
        assert list(timeline.changes()) == changes
        with pytest.raises(IndexError):
            timeline.sample(21)

    check(recorder)
    recorder.close()
    check(recorder)
    with Recording(recorder.path) as recording:
        check(recording)


def test_reading_and_querying_go_on_while_chunks_are_sealed(tmp_path, forgetful):
    samples = samples_of([100] * 60)
    recorder = Recorder(tmp_path / "run.duckdb", run_of(), chunk_samples=4)
    recorder.add(samples[0])
    writer = threading.Thread(target=lambda: [recorder.add(sample) for sample in samples[1:]])
    writer.start()
    while writer.is_alive():
        index = max(len(recorder) - 4, 0)
        assert recorder.sample(index) == samples[index]
        [[count, last]] = recorder.query("SELECT count(*), max(commands) FROM system")[1]
        assert last == 100 * (count - 1)
    recorder.close()
    assert recorder.stopped is None


def test_a_chunk_larger_than_the_usual_memory_is_recorded(tmp_path):
    rows = [{"select": f"{n:5}" * 10_000, "t": n, "it's": None} for n in range(10)]
    recorder = Recorder(tmp_path / "run.duckdb", run_of([ODD]))
    for n in range(110):
        recorder.add(Sample(float(n), {ODD.name: rows}))
    recorder.close()
    assert recorder.stopped is None
    with Recording(recorder.path) as recording:
        assert recording.sample(109).tables == {ODD.name: rows}


def test_an_endless_query_is_stopped_and_recording_goes_on(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder_module, "_LONGEST_QUERY_S", 0.2)
    recorder = Recorder(tmp_path / "run.duckdb", run_of(), chunk_samples=2)
    with pytest.raises(InputError, match="the query was stopped"):
        recorder.query("SELECT sum(hash(n)) FROM range(1e15::BIGINT) AS numbers(n)")
    for sample in samples_of([100] * 3):
        recorder.add(sample)
    recorder.close()
    assert recorder.query("SELECT sum(commands) FROM intervals")[1] == [[300]]


def test_a_summary_covers_the_run_or_the_nearest_samples_of_a_range(tmp_path):
    path = record(tmp_path / "run.duckdb", [100, 100, 400, 400], changes=[(2.1, 2**20, 2**23)])
    with Recording(path) as recording:
        whole, early, late = (summary(recording, *ends) for ends in [(), (None, 1.98), (1.98,)])
    assert (whole["commands"], whole["etr"], whole["settings"]["LBP"]) == (1000, 250, 2**23)
    assert (early["commands"], early["etr"], early["settings"]["LBP"]) == (200, 100, 2**20)
    assert (late["start_s"], late["end_s"], late["etr"]) == (2, 4, 400)


def test_format_1_still_opens():
    """data/format-1.duckdb was written by nucmon 0.1. It must never be made again."""
    with Recording(Path(__file__).parent / "data" / "format-1.duckdb") as recording:
        assert (recording.run.name, len(recording)) == ("format-1", 11)
        assert recording.sample(9).tables["threads"][0]["commands"] == 810
        assert recording.changes() == [Change(4.5, "console", "LBP", 2**20, 2**23)]
        assert recording.events() == [Event(2.5, "OPR001", "info", "Größe", "mark")]
        assert summary(recording)["etr"] == 550
        assert recording.query("SELECT max(etr), min(itr) FROM intervals")[1] == [[1000, 100_000]]
        assert recording.query("SELECT max(reads) FROM disks")[1] == [[5500]]


def test_format_2_still_opens():
    """data/format-2.duckdb is of a run that was killed. It must never be made again."""
    with Recording(Path(__file__).parent / "data" / "format-2.duckdb") as recording:
        assert (len(recording), recording.closed_cleanly) == (11, False)
        assert recording.sample(10).tables["threads"][0]["commands"] == 900
        intervals = recording.query("SELECT commands, etr FROM intervals ORDER BY t")[1]
        assert intervals == [[rate, rate] for rate in range(100, 1100, 100)]


def test_a_closed_recording_is_in_the_format_that_every_release_reads(tmp_path):
    with duckdb.connect(record(tmp_path / "run.duckdb", [100]), read_only=True) as file:
        assert file.execute("SELECT nucmon_format FROM run").fetchall() == [(1,)]


def test_the_fill_of_a_range_is_the_highest_peak_within_it(tmp_path):
    def sample(t, pct):
        system = {"changed_peak_ppm": pct * 10_000, "changed_bytes": 0, "changed_limit_bytes": 9}
        queue = {"nucleus": 1, "name": "NC", "size": 200, "used": 0, "peak_ppm": pct * 5000}
        return Sample(float(t), {"system": [system], "pools": [queue]})

    with closing(Recorder(tmp_path / "run.duckdb", run_of(), chunk_samples=4)) as recorder:
        for t, pct in enumerate([0, 90, 10, 20, 30, 60, 10]):
            recorder.add(sample(t, pct))
        ranges = [summary(recorder, *ends) for ends in [(), (1,), (1, 3), (5, 6)]]
        fills = [(each["cache_fill_pct"], each["queue_fill_pct"]) for each in ranges]
        assert fills == [(90, 45), (60, 30), (20, 10), (10, 5)]
        steps = Span(recorder, 0, 6).series(2)
        assert [figures["cache_fill_pct"] for _, figures in steps] == [90, 60]


def test_the_manuals_queries_work(tmp_path):
    def queries(page):
        return re.search(r"```sql\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]

    path = record(tmp_path / "run.duckdb", [100] * 12)
    with duckdb.connect(path, read_only=True) as plain:
        result = plain.execute(queries("recordings.md"))
        names = [column[0] for column in result.description]
        rows = [dict(zip(names, row, strict=True)) for row in result.fetchall()]
    assert [(r["volume"], r["reads"]) for r in rows] == [("DATA01", "1000"), ("DATA02", "1000")]
    with Recording(path) as recording:
        problems = [(2.0, 7.0, "stall")]
        answers = [recording.query(q, problems)[1] for q in queries("reports.md").split("\n\n")]
    assert list(map(len, answers)) == [5, 26, 0, 2]
