"""An administrator imports replies to operator commands, copied from a system log."""

import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nucmon.errors import InputError
from nucmon.importing.reports import Importers
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval

PATH = Path(__file__).with_name("listings") / "operator-log.txt"
LOG = PATH.read_text()


def reply(number, clock, *texts, dbid=210, job="STC00777"):
    """A text that begins with a blank is a continuation."""
    ids = [*[number] * len(texts), 41]
    return "".join(
        f"{job}  +  {text}\n"
        if text[0] == " "
        else f"{job}  +ADAN{id_} {dbid:05} 2024-06-04 {clock} {text}\n"
        for id_, text in zip(ids, [*texts, "Function completed"], strict=True)
    )


def dstat(clock, commands, **nucleus):
    return reply(17, clock, "Read I/Os A=1,D=2,W=3", f"Nr. of commands={commands}", **nucleus)


def dres(clock, holds):
    return reply(28, clock, f"HQ  -Pool        1000 {holds:11}")


DTH = reply(18, "10:35:00", "THN=1,ST=AA ,Use=2", "THN=2,ST=UU ,Use=0")
DUQ = reply(
    11, "10:35:00", "User=00000001,JN=COMPLETD", " ,TID=DBA1(C1C1F0F1F0F5F5F1)", " TY= U,LA=730 S"
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path, importers = tmp_path_factory.mktemp("log") / "syslog.txt", Importers()

    def read(text):
        path.write_text(text, errors="replace")
        with importers.read(path) as found:
            assert all(isinstance(problem, InputError) for problem in found.problems)
            return [report.imported for report in found.reports]

    return read


def etrs(report):
    pairs = zip(report.samples, report.samples[1:], strict=False)
    return [figures(Interval(report.description.tables, *pair))["etr"] for pair in pairs]


def test_two_dstats_make_an_interval_and_a_full_hold_queue_gets_advice(nucmon):
    told = nucmon("import", PATH, "--json").json
    assert (told["dbid"], told["elapsed_s"], told["etr"], told["reads_per_s"]) == (
        210,
        600,
        2000,
        200,
    )
    wanted = {"NT": 18, "NH": 9000, "LBP": 94_371_840, "LWP": 4_500_000, "DBID": 210}
    assert told["settings"].items() >= wanted.items()
    assert told["warnings"] == [
        "line 4: LWP=45000 ends at the margin of a screen, so it is not trusted"
    ]
    assert told["verdict"]["problem"] == "nearly-full"
    [first, *_] = nucmon("advise", "last", "--json").json["findings"]
    assert (first["name"], first["level"], first["set"]["NH"] > 9000) == ("NH", "warning", True)
    query = "SELECT level, kind FROM events WHERE text LIKE '%LWP=45000%'"
    assert nucmon("sql", "last", query, "--json").json == [{"level": "warning", "kind": "message"}]


def test_a_value_at_the_margin_is_unknown_unless_the_log_is_wider(read):
    dparm = LOG[: LOG.index("\n\n") + 1]
    assert "LWP" not in read(dparm)[0].settings
    wide = reply(16, "10:30:00", "LI=100000,LP=200000,LQ=300000,LS=400000", "TT=300")
    assert read(dparm + wide)[0].settings["LWP"] == 45_000


def test_a_narrower_margin_shows_where_a_word_breaks_off(read):
    [report] = read("".join(f"{line[:72]}\n" for line in LOG.splitlines()))
    assert (etrs(report), report.settings["NT"]) == ([2000], 18)
    assert ("NU" in report.settings, report.settings["LFP"]) == (False, 10_240_000)
    assert all(row["used"] is None for row in report.samples[1].tables["pools"])


def test_a_number_where_the_log_breaks_off_is_not_trusted(read):
    [report] = read(LOG[: LOG.index("6200000") + 6])
    assert etrs(report) == [None]
    assert "line 28: COMMANDS=620000 ends where the reply breaks off" in report.warnings[-1]


def test_threads_and_users_join_the_interval_in_which_they_were_shown(read):
    [report] = read(dstat("10:30:00", 0) + DTH + DUQ + dstat("10:40:00", 600))
    tables = report.samples[1].tables
    assert tables["thread_status"][0] == {"thread": 1, "status": "AA", "use": 2}
    assert tables["user_queue"] == [
        {"user": "00000001", "job": "COMPLETD", "terminal": "DBA1", "type": "U", "idle_s": 730}
    ]


def test_an_interval_shows_each_pool_at_its_fullest(read):
    displays = dres("10:32:00", 950) + dres("10:35:00", 10)
    rounds = dstat("10:40:00", 600) + dstat("10:50:00", 1800) + dres("10:50:02", 20)
    [report] = read(dstat("10:30:00", 0) + displays + rounds)
    assert etrs(report) == [1, 2]
    pools = [[row["used"] for row in sample.tables["pools"]] for sample in report.samples]
    assert pools == [[], [950], [20]]


def test_each_nucleus_and_each_reset_of_the_counters_begins_a_report(read):
    other = {"dbid": 7, "job": "STC00888"}
    log = dstat("10:00:00", 9000) + dstat("10:00:00", 0, **other) + dstat("10:10:00", 9600)
    log += dstat("10:10:00", 3000, **other) + dstat("10:20:00", 60) + dstat("10:30:00", 1260)
    assert [(each.dbid, etrs(each)) for each in read(log)] == [(210, [1]), (7, [5]), (210, [2])]


def test_a_later_dparm_shows_a_change(read):
    log = reply(16, "10:30:00", "TT=300,CT=60") + dstat("10:30:00", 0)
    [report] = read(log + reply(16, "10:35:00", "TT=900,CT=60") + dstat("10:40:00", 1))
    assert [(c.t, c.name, c.old, c.new) for c in report.changes] == [(300, "TT", 300, 900)]


def test_one_dstat_gives_no_rates_and_says_why(nucmon, tmp_path):
    (tmp_path / "log").write_text(LOG[: LOG.rindex("STC00412")])
    told = nucmon("import", "log", "--json").json
    assert (told["etr"], told["commands"], told["settings"]["NT"]) == (None, None, 18)
    assert "line 10: this DSTAT gives no rates" in told["warnings"][-1]


def test_rows_pasted_without_heading_or_message_ids_are_read(read):
    rows = "".join(f"{line[44:]}\n" for line in LOG.splitlines() if "-Pool" in line)
    [report] = read(rows)
    assert report.samples[0].tables["pools"] == read(LOG)[0].samples[1].tables["pools"]
    assert (report.dbid, report.started) == (None, None)


def test_other_replies_are_skipped_and_other_jobs_are_ignored(read):
    mixed = LOG.replace("W=4\n", "W=4\nJOB04242  IEF403I PAYROLL - STARTED\n")
    [report] = read(mixed + reply(14, "10:41:00", "Current CQ is empty"))
    assert report.samples == read(LOG)[0].samples
    assert report.last_line == 35


LINES = (LOG + DTH + DUQ).splitlines()
WORDS = st.sampled_from(["0", "9" * 30, "0001-01-01", "9999-12-31", "=", ",", "٣", "²", "ADAN01"])


@settings(max_examples=int(os.environ.get("NUCMON_FUZZ", "30")))
@given(st.data())
def test_any_damage_gives_samples_in_order_or_a_clear_error(read, data):
    lines = list(LINES)
    for at in data.draw(st.lists(st.integers(0, len(lines) - 1), max_size=6)):
        line, cut = data.draw(st.sampled_from([lines[at], *LINES])), data.draw(st.integers(0, 80))
        word = data.draw(WORDS | st.text(max_size=3))
        lines[at] = line[:cut] + word + line[cut + data.draw(st.sampled_from([len(word), 80])) :]
    try:
        reports = read("\n".join(lines[data.draw(st.integers(0, len(lines) - 1)) :]))
    except InputError as error:
        assert "syslog.txt" in str(error)
        return
    for report in reports:
        times = [sample.t for sample in report.samples]
        assert times == sorted(set(times))
        assert all(etr is None or etr >= 0 for etr in etrs(report))
