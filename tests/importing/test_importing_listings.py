"""An administrator imports what Adabas printed, in whatever form it left the mainframe."""

import os
import threading
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.rule import Case
from nucmon.errors import InputError
from nucmon.importing.listing import MOST_BYTES
from nucmon.importing.reports import MOST_REPORTS, find_reports
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample

FOLDER = Path(__file__).with_name("listings")
OLD, NEW, ADAMON = LISTINGS = [
    (FOLDER / f"{name}.txt").read_text()
    for name in ("session-old-layout", "session-new-layout", "adamon-summary")
]
OPERATOR = (FOLDER / "operator-log.txt").read_text()
NOISE = "".join(f" 06.00.{n % 60:02} JOB04242  IEF403I STEP {n} STARTED\n" for n in range(3000))


def each_line(change):
    return lambda text: "".join(change(n, line) for n, line in enumerate(text.splitlines()))


CONTROLLED = each_line(lambda n, line: f"{'1 0+-'[n % 5]}{line}\n")
CARDS = each_line(lambda n, line: line.ljust(80))
FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "lower case": lambda text: text.lower().encode(),
    "upper case": lambda text: text.upper().encode(),
    "indented": lambda text: each_line(lambda n, line: f"\t  {line}  \n")(text).encode(),
    "carriage control": lambda text: CONTROLLED(text).encode(),
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode(),
    "Ctrl-Z": lambda text: text.rstrip().encode() + b"\x1a",
    "EBCDIC": lambda text: CARDS(text).encode("cp037"),
    "all at once": lambda text: CARDS(CONTROLLED(text.upper())).encode("cp037"),
    "job log margin": lambda text: each_line(lambda n, line: f" 18.00.01 STC04242  {line}\n")(
        text
    ).encode(),
    "colours": lambda text: each_line(lambda n, line: f"\x1b[1m{line}\x1b[0m\n")(text).encode(),
}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    path = tmp_path_factory.mktemp("listing") / "listing.txt"

    def find(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return find_reports(path, **options)

    return find


@pytest.fixture(scope="module")
def adviser(found):
    return Adviser(found(OLD).reports[0].imported.description)


def test_the_older_layout_becomes_a_run_that_every_command_reads(nucmon):
    told = nucmon("import", FOLDER / "session-old-layout.txt", "--json").json
    figures = ("elapsed_s", "commands", "etr", "itr", "buffer_efficiency", "modelled")
    assert [told[name] for name in figures] == [43_200, 43_200_000, 1000, 12_000, 6.5, False]
    assert (told["settings"], told["skipped"], told["warnings"]) == ({"NT": 6}, [], [])
    assert (told["overhead_pct"], told["structure_full"]) == (None, None)
    assert nucmon("report", "last", "--json").json["etr"] == 1000
    findings = nucmon("advise", "last", "--json").json["findings"]
    assert [each["name"] for each in findings] == ["LBP", "NT"]
    assert told["verdict"]["title"] == "The buffer pool is too small"
    assert "6  6,700,000  15.5%" in nucmon("report", "session-old-layout").out
    assert nucmon("sql", "last", "SELECT t, itr FROM intervals", "--json").json == [
        {"t": 43_200, "itr": 12_000}
    ]
    assert nucmon("compare", "last", told["recording"]).status == 0


def test_no_scenario_repeats_an_import(nucmon):
    nucmon("import", FOLDER / "session-old-layout.txt")
    assert "it was imported" in nucmon("scenario", "last").err


def test_what_a_cut_listing_lacks_stays_unknown(nucmon):
    told = nucmon("import", FOLDER / "session-new-layout.txt", "--json").json
    assert (told["elapsed_s"], told["reads_per_s"]) == (9000, 193_000 / 9000)
    assert (told["commands"], told["etr"], told["itr"]) == (None, None, None)
    assert (told["verdict"]["problem"], told["warnings"]) == ("unknown", [])


def test_a_number_where_a_listing_breaks_off_is_not_trusted(found):
    [report] = found(OLD[: OLD.index("195,000,000") + 7]).reports
    assert "logical_reads" not in report.imported.samples[0].tables["system"][0]
    assert "line 19: its last number ends where the listing breaks" in report.imported.warnings[0]


def test_a_number_at_the_margin_of_a_screen_is_not_trusted(found):
    [report] = found(each_line(lambda n, line: f"{'':37}{line}"[:80] + "\n")(NEW)).reports
    [sample] = report.imported.samples
    assert (sample.t, sample.tables["disks"]) == (9000, [])
    assert "at the margin of a screen" in report.imported.warnings[0]


def test_statistics_pasted_without_their_title_are_read(found):
    for text in (OLD, NEW):
        [pasted] = found("Here it is:\n" + text.partition("\n")[2]).reports
        assert pasted.imported == replace(found(text).reports[0].imported, first_line=3)


def test_adamon_gives_its_totals_and_peaks(found):
    [report] = found(ADAMON).reports
    [sample] = report.imported.samples
    assert (sample.t, sample.tables["system"][0]["commands"]) == (60, 900_000)
    assert report.imported.settings == {"NU": 500, "NT": 16}
    assert report.imported.started == datetime(2024, 3, 11, 9, 15)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_result(found, form):
    for text in (*LISTINGS, OPERATOR):
        assert found(FORMS[form](text)) == found(text)


def test_each_report_in_a_job_log_gets_its_own_recording(nucmon, tmp_path):
    (tmp_path / "job.log").write_text(NOISE + ADAMON + NOISE + NEW + OLD + NOISE)
    told = nucmon("import", "job.log", "--record", "night.duckdb", "--json").json
    assert [each["etr"] for each in told["reports"]] == [15_000, None, 1000]
    assert (told["etr"], told["reports"][0]["first_line"]) == (1000, 3001)
    names = sorted(path.name for path in tmp_path.glob("*.duckdb"))
    assert names == ["night-1.duckdb", "night-2.duckdb", "night.duckdb"]
    again = nucmon("import", "job.log", "--report", "2", "--record", "night.duckdb")
    assert (again.status, "--overwrite" in again.err) == (2, True)


def test_unknown_sections_are_skipped_and_named(nucmon, tmp_path):
    unknown = "File     Number\n   7        400\nTotal       400\n"
    (tmp_path / "a.txt").write_text(OLD.replace("Thread  ", f"{unknown}Thread  ") + "Extra 5\n")
    told = nucmon("import", "a.txt").out
    assert "lines 33 to 35: File Number" in told
    assert "line 46: Extra 5" in told
    assert "Warning" not in told
    assert told.splitlines()[1] == "  Verdict   The buffer pool is too small"


def test_a_page_heading_within_a_report_does_not_end_it(found):
    paged = OLD.replace("Log. reads", "1The  A d a b a s  nucleus session    page 2\nLog. reads")
    [report] = found(paged).reports
    assert report.imported.samples == found(OLD).reports[0].imported.samples


@pytest.mark.parametrize(
    ("text", "right", "wrong", "warning"),
    [
        (OLD, "30000012", "30000013", "line 17: the total of reads is 30,000,013, but"),
        (OLD, "7,900,000", "7,000,000", "the total of the threads"),
        (OLD, "43,199,588", "43,000,000", "the sources total"),
        (OLD, "   6.5", "  26.8", "printed as 26.8"),
        (NEW, " 2:30:00\n", " 3:30:00\n", "does not fit the start and end"),
        (NEW, " Total", " Sum", "breaks off"),
        (ADAMON, "15000", "25000", "not 25,000 a second"),
    ],
    ids=range(7),
)
def test_totals_that_do_not_add_up_get_a_warning(found, text, right, wrong, warning):
    [report] = found(text.replace(right, wrong)).reports
    assert any(warning in each for each in report.imported.warnings), report.imported.warnings


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (" \n", "is empty"),
        (bytes(range(256)) * 9, "not a text file"),
        (NOISE, "holds no report"),
        (OLD[:40], "line 1: these session statistics do not say how long"),
        (ADAMON[:150], "line 1: this output of adamon has no closing summary"),
        (NEW * (MOST_REPORTS + 1), "--report N"),
    ],
    ids=range(6),
)
def test_a_file_of_no_use_is_refused_with_the_cause(found, content, words):
    with pytest.raises(InputError, match=words):
        found(content)


def test_a_report_of_no_use_does_not_hide_the_others(found):
    result = found(ADAMON[:150] + "\n" + OLD)
    assert (len(result.reports), len(result.problems)) == (1, 1)


def test_one_report_can_be_chosen(found):
    assert [each.importer for each in found(OLD + ADAMON + NEW, only=2).reports] == ["adamon"]
    with pytest.raises(InputError, match="its last is 1"):
        found(OLD, only=2)


def test_too_large_a_file_is_refused_and_nothing_is_recorded(nucmon, tmp_path):
    (path := tmp_path / "huge.txt").write_text(OLD)
    os.truncate(path, MOST_BYTES + 1)
    refused = nucmon("import", path, "--record", "run.duckdb")
    assert (refused.status, "over 200 MB" in refused.err) == (2, True)
    assert not (tmp_path / "run.duckdb").exists()


def test_a_listing_is_never_recorded_over(nucmon, tmp_path):
    (path := tmp_path / "night").write_text(OLD)
    assert nucmon("import", path, "--record", "night", "--overwrite").status == 2
    assert path.read_text() == OLD


def test_a_pipe_is_read_like_a_file(found, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=[OLD + ADAMON], daemon=True).start()
    assert find_reports(pipe) == found(OLD + ADAMON)


LINES = "".join(LISTINGS).splitlines()
LINES += ["Buffer flushes 12", "40 formats had to be overwritten", "Hold queue NH=900 25,000 (97%)"]
WORDS = st.sampled_from(
    [*"".join(LISTINGS).split(), "0", "9" * 15, "999999:59:59", "0:00:00", "0001-01-01", "٣", "²"]
)


@st.composite
def damaged_listings(draw):
    lines = "".join(draw(st.lists(st.sampled_from(LISTINGS), min_size=1, max_size=2))).splitlines()
    for _ in range(draw(st.integers(1, 6))):
        at = draw(st.integers(0, len(lines) - 1))
        words = lines[at].split() or [""]
        words[draw(st.integers(0, len(words) - 1))] = draw(WORDS | st.text(max_size=4))
        lines[at] = draw(st.sampled_from([" ".join(words), "", draw(st.sampled_from(LINES))]))
    content = "\n".join(lines).encode(
        draw(st.sampled_from(["utf-8", "utf-16", "cp037"])), "replace"
    )
    return content[: len(content) - draw(st.integers(0, 400))]


@settings(max_examples=int(os.environ.get("NUCMON_FUZZ", "40")))
@given(content=damaged_listings())
def test_any_damage_gives_a_result_that_can_be_judged_or_a_clear_error(found, adviser, content):
    try:
        result = found(content)
    except InputError as error:
        assert "listing.txt" in str(error)
        return
    assert all(isinstance(problem, InputError) for problem in result.problems)
    for imported in (report.imported for report in result.reports):
        description = imported.description
        interval = Interval(description.tables, Sample(0, {}), imported.samples[-1])
        adviser.judge(Case(description, interval, imported.settings))
        assert not adviser.failures
