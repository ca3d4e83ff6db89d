"""An administrator of Adabas on Linux imports what its utilities printed, and asks for advice."""

import os
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.rule import Case
from nucmon.errors import InputError
from nucmon.importing.reports import find_reports
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval

FILES = Path(__file__).with_name("files")
TEXTS = {path.stem: path.read_text() for path in sorted(FILES.iterdir())}
FRAMES, SUMMARY = TEXTS["adamon-frames"], TEXTS["adamon-summary"]
THREADS, HOLDS = TEXTS["adaopr-threads"], TEXTS["adaopr-holds"]
MARKS = """Area/Entry        Size   In Use  High Water    %  Date/Time
User Queue         400      100         392   98  20-MAY-2024 09:00:00
Hold Queue           -        3         120    -
"""


def each_line(change):
    return lambda text: "".join(change(n, line) for n, line in enumerate(text.splitlines(True)))


CONTROLLED = each_line(lambda n, line: "1 0+-"[n % 5] + line)
CARDS = each_line(lambda n, line: line.rstrip().ljust(80))
FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "lower case": lambda text: text.lower().encode(),
    "upper case": lambda text: text.upper().encode(),
    "indented": lambda text: each_line(lambda n, line: f"    {line}")(text).encode(),
    "carriage control": lambda text: CONTROLLED(text).encode(),
    "Ctrl-Z": lambda text: text.rstrip().encode() + b"\x1a",
    "EBCDIC": lambda text: CARDS(text).encode("cp037"),
}


def call(second, body, ended=None):
    """One run of adaopr."""
    return (
        f"%ADAOPR-I-STARTED,      04-JUN-2024 10:30:{second:02}, Version 6.7.1.3 (Linux 64Bit)\n"
        f"Database 12, startup at  9-MAY-2024 10:30:00\n{body}"
        f"%ADAOPR-I-TERMINATED,   04-JUN-2024 10:30:{ended or second:02}, elapsed time: 00:00:00\n"
    )


def commands(total):
    return f"ADABAS Commands: {total:,}\nA1 10  BT 0\nET {total // 10:,}  N1 7\n"


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    path = tmp_path_factory.mktemp("listing") / "listing.txt"

    def find(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return find_reports(path)

    return find


@pytest.fixture
def told(nucmon, tmp_path):
    """What `import` and then `advise` say about a text."""

    def tell(text, name="file.txt"):
        (tmp_path / name).write_text(text)
        return nucmon("import", name, "--json").json, nucmon("advise", "last", "--json").json

    return tell


def problems(advice):
    return [(f["level"], f["problem"], f["name"], f["set"]) for f in advice["findings"]]


def test_a_summary_whose_threads_peaked_asks_for_more(told):
    run, advice = told(SUMMARY)
    assert (run["source"], run["dbid"], run["etr"]) == ("adabas-linux", 12, 15_000)
    assert (run["started"][:19], run["warnings"]) == ("2024-03-11T09:15:00", [])
    assert problems(advice) == [("warning", "few-threads", "NT", {"NT": 32})]


def test_frames_show_that_the_mark_of_the_threads_is_old(told, nucmon):
    run, advice = told(FRAMES)
    assert (run["etr"], run["hit_rate_pct"], run["ios_per_s"]) == (30_000, 99, 2300)
    assert (run["skipped"], run["warnings"]) == ([], [])
    assert problems(advice) == [
        ("warning", "nearly-full", "LP", {}),
        ("info", "old-peak", "NT", {}),
    ]
    work, threads = (finding["message"] for finding in advice["findings"])
    assert "WORK" in work and "90%" in work and "26 days" in threads
    query = "SELECT t, used, size FROM pools WHERE name = 'NT' ORDER BY t"
    rows = nucmon("sql", "last", query, "--json").json
    assert [tuple(row.values()) for row in rows] == [(2, 2, 32), (4, 5, 32)]


@pytest.mark.parametrize("end", ["", "\n"])
def test_a_cut_summary_gives_no_rate_and_no_all_clear(told, end):
    run, advice = told(TEXTS["adamon-cut"] + end)
    assert (run["etr"], advice["verdict"]["problem"]) == (None, "unknown")
    assert run["warnings"][0].startswith("line 11") and "not trusted" in run["warnings"][0]


@pytest.mark.parametrize("name", ["adanuc.log", "DB012.INI"])
def test_parameters_alone_give_settings_and_no_all_clear(told, name):
    run, advice = told((FILES / name).read_text(), name)
    wanted = {"LBP": 805306368, "NT": 12, "NU": 400, "TT": 240, "NCL": 120, "NISNHQ": 0}
    assert run["dbid"] == 12 and run["settings"].items() >= wanted.items()
    assert (run["etr"], advice["verdict"]["problem"]) == (None, "unknown")


@pytest.mark.parametrize(
    ("text", "read"),
    [
        (THREADS, "6 threads with 2 busy and 1 waiting for a block of file 14"),
        (THREADS.split("\n", 2)[2], "6 threads with 2 busy and 1 waiting for a block of file 14"),
        (HOLDS, "3 of 600 holds by 2 users (batch01 holds 2 in file 22)"),
        ("".join(HOLDS.splitlines(True)[2:5]), "3 holds by 2 users (batch01 holds 2 in file 22)"),
    ],
    ids=["threads", "pasted threads", "holds", "pasted holds"],
)
def test_one_display_is_read_but_gives_no_all_clear(told, text, read):
    run, advice = told(text)
    assert (run["read"], run["skipped"], run["etr"]) == ([read], [], None)
    assert advice["verdict"]["problem"] == "unknown"
    assert not any(finding["set"] for finding in advice["findings"])


def test_many_displays_are_one_run_with_rates(told):
    tables = (THREADS.replace("7,412,093", f"{7_412_093 + 600 * n:,}") for n in range(20))
    run, advice = told("".join(call(3 * n, table) for n, table in enumerate(tables)))
    assert (len(run["reports"]), run["dbid"], run["elapsed_s"], run["etr"]) == (1, 12, 57, 200)
    assert [finding["problem"] for finding in advice["findings"]] == ["unknown"]


def test_a_reset_begins_another_report_and_gives_no_wild_rate(told):
    totals = (5_000_000, 5_010_000, 100, 20_100)
    run, _ = told("".join(call(10 * n, commands(total)) for n, total in enumerate(totals)))
    rates = [(each["etr"], each["transactions_per_s"]) for each in run["reports"]]
    assert rates == [(1000, 100), (2000, 200)]


def test_times_that_were_not_printed_are_named_as_such(told):
    run, _ = told(call(0, commands(0) + commands(1000) + commands(2000), ended=20))
    assert run["etr"] == 100 and "estimated" in run["warnings"][0]
    run, _ = told(commands(0) + commands(1000))
    assert run["etr"] is None and "no rates" in run["warnings"][0]


def test_a_mark_from_before_the_measurement_is_a_note(told):
    _, advice = told(call(0, MARKS) + call(30, MARKS))
    assert ("info", "nearly-full", "NU", {}) in problems(advice)
    fresh = MARKS.replace("392   98  20-MAY-2024 09:00:00", "396   99  04-JUN-2024 10:30:10")
    _, advice = told(call(0, MARKS) + call(30, fresh))
    assert problems(advice)[0] == ("warning", "nearly-full", "NU", {"NU": 800})


def test_a_number_at_a_screens_margin_is_not_trusted(found):
    [report] = found(each_line(lambda n, line: f"{' ' * 5 + line.rstrip():.80}\n")(FRAMES)).reports
    assert report.imported.settings == {"NU": 1500, "NT": 32}
    sizes = {row["name"]: row.get("size") for row in report.imported.samples[0].tables["pools"]}
    assert sizes["WP1 FLUSH"] is None and "margin" in report.imported.warnings[0]


def test_totals_without_their_heading_tell_their_own_time(told):
    run, _ = told(SUMMARY[SUMMARY.index("Commands") :])
    assert (run["elapsed_s"], run["etr"], run["started"][:19]) == (
        60,
        15_000,
        "2024-03-11T09:15:00",
    )


def test_output_of_no_use_is_an_error_with_its_line_and_hides_nothing(found):
    result = found(HOLDS + call(0, "another display\n") + SUMMARY[:150])
    assert len(result.reports) == 1
    lines = sorted(str(problem).split(": ")[1] for problem in result.problems)
    assert lines == ["line 13", "line 9"]


def test_the_released_module_still_reads():
    from nucmon_plugins.adabas_importers.adamon import read
    from nucmon_plugins.linux_importers import adamon

    assert read is adamon.read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_file_gives_the_same_result(found, form):
    def result(content):
        [report] = found(content).reports
        return repr(replace(report.imported, description=None)).lower()

    for text in (*TEXTS.values(), call(0, MARKS + commands(900))):
        assert result(FORMS[form](text)) == result(text)


SOURCES = [*TEXTS.values(), call(0, MARKS), call(9, MARKS + commands(900) + THREADS)]
LINES = "".join(SOURCES).splitlines()
WORDS = st.sampled_from([*"".join(SOURCES).split(), "0", "9" * 15, "9" * 15 + "T", "٣", "²"])


@st.composite
def damaged_files(draw):
    lines = "".join(draw(st.lists(st.sampled_from(SOURCES), min_size=1, max_size=3))).splitlines()
    for _ in range(draw(st.integers(1, 6))):
        at = draw(st.integers(0, len(lines) - 1))
        words = lines[at].split() or [""]
        words[draw(st.integers(0, len(words) - 1))] = draw(WORDS | st.text(max_size=4))
        lines[at] = draw(st.sampled_from([" ".join(words), "", draw(st.sampled_from(LINES))]))
    content = "\n".join(lines).encode("utf-8", "replace")
    return content[: len(content) - draw(st.integers(0, 200))]


@pytest.fixture(scope="module")
def adviser(found):
    return Adviser(found(SUMMARY).reports[0].imported.description)


@settings(max_examples=int(os.environ.get("NUCMON_FUZZ", "30")))
@given(content=damaged_files())
def test_any_damage_gives_a_result_that_can_be_judged_or_a_clear_error(found, adviser, content):
    try:
        result = found(content)
    except InputError as error:
        assert "listing.txt" in str(error)
        return
    assert all(isinstance(each, InputError) and "line " in str(each) for each in result.problems)
    for report in result.reports:
        description = report.imported.description
        for before, after in pairwise(report.samples()):
            interval = Interval(description.tables, before, after)
            assert interval.seconds >= 0 and (figures(interval)["etr"] or 0) >= 0
            adviser.judge(Case(description, interval, report.imported.settings))
    assert not adviser.failures
