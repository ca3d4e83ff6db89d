"""An administrator imports SMF records. Software AG's own definitions write and check them."""

import os
import subprocess
import sys
from datetime import timedelta
from itertools import zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from smf_records import (
    MEAN_RESPONSE_US,
    VERSIONS,
    Nucleus,
    Work,
    definitions,
    in_blocks,
    smf_record,
)

from nucmon.errors import InputError
from nucmon.importing.reports import Importers
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon_plugins.smf_importer.parameters import settings_in

LOADS = [Work(900_000, 9000), Work(2_700_000, 90_000), Work(1_800_000, 45_000)]
ETRS = [1000, 3000, 2000]
OTHER = smf_record(30, 2, Nucleus.started, bytes(range(200)))


def session(**options):
    nucleus = Nucleus(**options)
    return [*nucleus.start(), *(part for work in LOADS for part in nucleus.interval(work))]


class Report:
    def __init__(self, found):
        self.samples = list(found.samples())
        self.imported, tables = found.imported, found.imported.description.tables
        pairs = zip(self.samples, self.samples[1:], strict=False)
        self.intervals = [Interval(tables, *pair) for pair in pairs]
        self.etrs = [figures(interval)["etr"] for interval in self.intervals]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path, importers = tmp_path_factory.mktemp("smf") / "smf.bin", Importers()

    def read(records):
        path.write_bytes(b"".join(records))
        with importers.read(path) as found:
            return [Report(each) for each in found.reports], found.problems

    return read


def test_a_day_becomes_a_run_with_intervals_response_times_and_a_verdict(nucmon, tmp_path):
    nucleus = Nucleus()
    records = nucleus.start()
    for quarter in range(96):
        nucleus.holds_mark = 8700 if quarter >= 40 else 900
        records += nucleus.interval(LOADS[quarter % 3])
    (tmp_path / "day.smf").write_bytes(b"".join(records))
    told = nucmon("import", "day.smf", "--json").json
    assert (told["dbid"], told["started"]) == (210, "2024-06-04T00:00:00+02:00")
    names = ("elapsed_s", "etr", "itr", "response_mean_us", "buffer_efficiency")
    assert [told[name] for name in names] == [86_400, 2000, 20_000, MEAN_RESPONSE_US, 187.5]
    assert (told["settings"]["LBP"], told["warnings"], told["problems"]) == (200 << 20, [], [])
    assert told["verdict"]["problem"] == "nearly-full"
    [first, *_] = nucmon("advise", "last", "--json").json["findings"]
    assert (first["name"], first["set"]["NH"] > 9000) == ("NH", True)
    query = "SELECT etr FROM intervals ORDER BY t"
    assert [row["etr"] for row in nucmon("sql", "last", query, "--json").json] == ETRS * 32
    query = "SELECT max(response_us // commands) AS us FROM commands WHERE command = 'ET'"
    assert nucmon("sql", "last", query, "--json").json == [{"us": 2000}]


@pytest.mark.parametrize("cumulative", [False, True])
@pytest.mark.parametrize("version", VERSIONS)
def test_every_version_is_read_whether_it_counts_intervals_or_the_session(
    read, version, cumulative
):
    [report], problems = read(session(version=version, cumulative=cumulative))
    assert (report.etrs, problems) == (ETRS, [])
    middle = report.intervals[1]
    assert [figures(middle)[name] for name in ("reads_per_s", "response_mean_us")] == [100, 320]
    assert [(row["name"], row["size"], row["high"]) for row in middle.rows("pools")] == [
        ("NH", 9000, 900),
        ("LWP", 4_500_000, 9000),
    ]
    assert middle.rows("threads")[1] == {"nucleus": 1, "thread": 2, "commands": 675_000}
    wanted = {"LBP": 200 << 20, "NT": 20, "DEVICE": "3390", "ASYTVS": "YES", "READONLY": "NO"}
    assert report.imported.settings.items() >= wanted.items()
    assert bool(report.imported.warnings) == (version == "13")  # which has no duration


@pytest.mark.parametrize("version", VERSIONS)
def test_each_parameter_is_where_software_ag_says(version):
    section = definitions(version).Asparm()
    section.buffer = data = bytes(number % 251 + 1 for number in range(section.dmlen))
    captions = {options.get("caption", "Lwkp2").upper(): name for name, options in _fields(section)}
    found = settings_in(data, int(version[0]) << 8 | int(version[1]))
    numbers = {name: value for name, value in found.items() if isinstance(value, int)}
    assert len(numbers) == 32
    assert numbers == {name: getattr(section, captions[name]) for name in numbers}


def _fields(datamap):
    for name in datamap.keylist:
        options = datamap.keydict[name][-1]
        if "caption" in options or name == "lwk2":
            yield name, options


def test_each_count_is_where_software_ag_says(read):
    class Numbered(Nucleus):
        def _entry(self, kind, **values):
            fields = SESSION if kind == "Assess" else CACHE if kind == "Aschb" else {}
            return super()._entry(kind, **values | {name: NUMBERS[name] for name in fields})

    [report], _ = read(Numbered(nucid=1).interval(LOADS[0]))
    system = report.intervals[0].system
    assert {column: system[column] for column in (*SESSION.values(), *CACHE.values())} == {
        column: NUMBERS[name] for name, column in (SESSION | CACHE).items()
    }


SESSION = {
    **{"spnbw": "plog_blocks", "spndb": "plog_different_blocks", "spnio": "plog_ios"},
    **{"swnbw": "work1_blocks", "swndb": "work1_different_blocks", "swnio": "work1_ios"},
    **{"slocc": "local_commands", "sremc": "remote_commands", "sintc": "nucleus_commands"},
    **{"soprc": "operator_commands", "sfotr": "formats_translated", "sfoow": "formats_overwritten"},
    **{"sthbi": "isn_throwbacks", "sthbs": "space_throwbacks", "slogr": "logical_reads"},
    **{"sbflu": "flushes", "sbfph": "flush_phases", "sbfbn": "blocks_flushed"},
}
CACHE = {
    **{"cbrt": "cache_reads", "cbric": "cache_hits", "cbwt": "cache_writes"},
    **{"cbwsf": "structure_full", "cbvf": "invalidations", "cbur": "updates_redone"},
}
NUMBERS = {name: number for number, name in enumerate(SESSION | CACHE, 1000)}


@pytest.mark.parametrize(("version", "option"), [("13", "--file"), ("31", "--bfile")])
def test_software_ags_reader_reads_the_generated_files(tmp_path, version, option):
    records = session(version=version)
    (path := tmp_path / "smf").write_bytes(
        b"".join(in_blocks(records) if "b" in option else records)
    )
    command = [sys.executable, "-m", "adapya.adabas.scripts.asmfreader", option, path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    words = " ".join(printed.split())
    assert "processed 4 SMF records" in words
    assert "WARNING" not in words and "skipping" not in words
    for fact in ("Database id = 210", "Nt = 20", "ET 135000 2000.000", "DDDATAR1 67500"):
        assert fact in words


@pytest.mark.parametrize(
    "form",
    [
        in_blocks,
        lambda records: in_blocks(records, 1000),
        lambda records: [part for record in records for part in (OTHER, record)],
        lambda records: [*records[2:], *records],
        lambda records: [*records, b"\x1a"],
    ],
    ids=["blocks", "spanned", "among others", "repeated and out of order", "Ctrl-Z"],
)
def test_every_form_of_a_file_gives_the_same_result(read, form):
    [plain], _ = read(session())
    [report], problems = read(form(session()))
    assert (report.samples, problems) == (plain.samples, [])


def test_segments_are_joined_and_a_record_that_lacks_one_is_left_out(read):
    records = session(files=5000)
    [report], _ = read(records)
    assert (len(records), report.etrs) == (7, ETRS)
    assert report.intervals[0].rows("file_commands") == [
        {"file": 4998, "commands": 675_000},
        {"file": 4999, "commands": 225_000},
    ]
    [report], [problem] = read(records[:-1])
    assert (report.etrs, "record 6, at offset" in str(problem)) == (ETRS[:2], True)


def test_each_nucleus_gets_a_recording_named_by_database_and_date(nucmon, tmp_path):
    sessions = [session(nucid=1), session(nucid=2, cumulative=True), session(dbid=7, version="14")]
    mixed = [record for records in zip_longest(*sessions) for record in records]
    (tmp_path / "plex").write_bytes(b"".join(mixed))
    reports = nucmon("import", "plex", "--json").json["reports"]
    assert [(each["name"], each["dbid"], each["nucleus"], each["etr"]) for each in reports] == [
        ("plex-db210-n1-20240604-0000", 210, 1, 2000),
        ("plex-db210-n2-20240604-0000", 210, 2, 2000),
        ("plex", 7, None, 2000),
    ]
    assert "locks" in reports[0]["skipped"][0]["text"]
    assert nucmon("report", reports[1]["name"], "--json").json["settings"]["NUCID"] == 2


@pytest.mark.parametrize("cumulative", [False, True])
def test_the_end_record_adds_only_the_time_after_the_last_interval(read, cumulative):
    nucleus = Nucleus(cumulative=cumulative)
    records = [part for work in LOADS for part in nucleus.interval(work)]
    end = nucleus.end(Work(30_000), 60, completion=0x8000 + 20)
    [report], _ = read(records + end)
    assert report.etrs == [*ETRS, 500]
    assert "abend U0020" in report.imported.events[0].text
    [report], _ = read(records[1:] + end)
    assert report.etrs == ([2000, 500] if cumulative else ETRS[1:])
    [report], _ = read(end)
    assert report.etrs == [5_430_000 / 2760]


def test_a_missing_record_never_gives_a_wrong_rate(read):
    start, first, _, third = session()
    reports, _ = read([start, first, third])
    assert [each.etrs for each in reports] == [[1000], [2000]]
    assert "Records are missing" in reports[1].imported.warnings[0]
    start, first, _, third = session(cumulative=True)
    assert [each.etrs for each in read([start, first, third])[0]] == [[1000, 2500]]


def test_a_change_of_parameters_is_recorded_at_its_time(read):
    nucleus = Nucleus()
    records = [*nucleus.interval(LOADS[0]), *nucleus.change(tt=450), *nucleus.interval(LOADS[1])]
    [report], _ = read(records)
    assert [(c.t, c.name, c.old, c.new) for c in report.imported.changes] == [(900, "TT", 300, 450)]


@pytest.mark.parametrize(("minutes", "old"), [(5, True), (20, False)])
def test_a_mark_from_before_the_first_interval_is_in_the_first_sample(read, minutes, old):
    records = session(holds_mark_at=Nucleus.started + timedelta(minutes=minutes))
    [report], _ = read(records[2:])
    assert bool(report.samples[0].tables["pools"]) == old


@pytest.mark.parametrize(
    ("damage", "words"),
    [(lambda last: last[:-9], "breaks off"), (lambda last: b"\0\0" + last[2:], "descriptor word")],
)
def test_what_comes_before_damage_is_kept(read, damage, words):
    *records, last = session()
    [report], [problem] = read([*records, damage(last)])
    assert report.etrs == ETRS[:2]
    assert f"offset {len(b''.join(records)):,}: " in str(problem) and words in str(problem)


@pytest.mark.parametrize(
    ("records", "words"),
    [([OTHER] * 3, "none of its 3 SMF records"), ([r[4:] for r in session()], "quote site rdw")],
    ids=range(2),
)
def test_a_file_of_no_use_is_refused_with_the_cause(read, records, words):
    with pytest.raises(InputError, match=words):
        read(records)


FILES = [b"".join(session(nucid=1)), b"".join(in_blocks(session(version="13"), 1000))]
STARTS = [0, 1542, 1542 + 208, 1542 + 208 + 94]  # of records, and of the times in an ID section


@settings(max_examples=int(os.environ.get("NUCMON_FUZZ", "30")))
@given(st.data())
def test_any_damage_gives_samples_in_order_or_a_clear_error(read, data):
    content = bytearray(data.draw(st.sampled_from(FILES)))
    near = st.builds(int.__add__, st.sampled_from(STARTS), st.integers(0, 170))
    for at in data.draw(st.lists(near | st.integers(0, len(content) - 1), max_size=6)):
        content[at] = data.draw(st.integers(0, 255))
    try:
        reports, problems = read([content[: len(content) - data.draw(st.integers(0, 3000))]])
    except InputError as error:
        assert "smf.bin" in str(error)
        return
    assert all(isinstance(problem, InputError) for problem in problems)
    assert all(interval.seconds >= 0 for report in reports for interval in report.intervals)
