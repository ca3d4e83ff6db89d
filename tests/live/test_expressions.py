"""Writing an expectation or a condition."""

import re
from contextlib import closing
from pathlib import Path

import pytest

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.analysis.expression import parse_expression
from nucmon.analysis.measures import Measures, vocabulary
from nucmon.diagnosis.names import all_names, run_context
from nucmon.errors import InputError
from nucmon.live.runs import open_run
from nucmon.metrics.declaring import gauge, reading
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample, Table
from nucmon.metrics.tables import STANDARD
from nucmon.recording.recorder import Recorder
from nucmon.source import Description

ENGINE = Description("engine", "", False, STANDARD, tuple(PARAMETERS.values()), ())
RESOLVE = all_names(ENGINE, ["slow"])
VALUES = {
    "etr": 1500.0,
    "flushes": 0,
    "modelled": False,
    "settings.LBP": 64 << 20,
    "settings.CLUSTER": "LOCAL",
}


def value_of(text):
    return parse_expression(text, RESOLVE).evaluate(lambda reference: VALUES.get(reference.name))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("etr > 1000", True),
        ("ETR>=1_500 AND Flushes==0", True),
        ("1000 < etr < 1200", False),
        ("etr - 500 * 2 == 500", True),
        ("(etr - 500) * 2 == 2e3", True),
        ("etr / 3 / 5 == 100", True),
        ("-etr < -1", True),
        ("flushes > 0 and etr > 0 or etr > 1", True),
        ("not modelled and not etr < 5", True),
        ("modelled == false", True),
        ("settings.lbp == 64M", True),
        ("settings.LBP == 64 MiB and settings.LBP == 64MB", True),
        ("settings.CLUSTER == 'local'", True),
        ("itr > 0", None),
        ("not itr > 0", None),
        ("etr / flushes > 1", None),
        ("itr > 0 or etr > 0", True),
        ("itr > 0 and etr < 0", False),
    ],
)
def test_an_expression_has_its_usual_meaning_and_unknown_is_not_zero(text, expected):
    assert value_of(text) is expected


@pytest.mark.parametrize("name", ["responses", "system"])
def test_a_sources_own_figure_can_be_named_like_a_group_of_names(name):
    tables = (Table("system", "", (gauge(name, ""),), (reading(name, "", ""),)),)
    resolve = vocabulary(Description("", "", False, tables, (), ()))
    interval = Interval(tables, Sample(0, {}), Sample(1, {"system": [{name: 7}]}))
    assert parse_expression(f"{name} == 7", resolve).evaluate(Measures(None, interval))


def test_a_name_can_have_a_time_range():
    expression = parse_expression("etr[1m..90s] > 2 * etr[..10s] + itr[5s..]", RESOLVE)
    ranges = [(each.name, each.start_s, each.end_s) for each in expression.references]
    assert ranges == [("etr", 60, 90), ("etr", None, 10), ("itr", 5, None)]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("etr > 5 and ert > 1", "column 13 .* perhaps etr"),
        ("LBP > 1", "perhaps settings.LBP"),
        ("alerts.slwo == 0", "perhaps alerts.slow"),
        ("alerts.few_thread == 0", "perhaps alerts.few_threads"),
        ("alerts.disk_reads == 0", "perhaps alerts.disk_busy"),
        ("verdict != 'stal'", "unknown verdict 'stal'; perhaps stall"),
        ("'few_threads' == verdict", "perhaps few-threads"),
        ("verdict == none", "column 12 .* put a text in quotes: 'none'"),
        ("etr == ert", "perhaps etr"),
        ("comand.ET.etr > 1", "perhaps command.ET.etr"),
        ("setings.LBP > 1", "perhaps settings.LBP"),
        ("throughput > 1", "perhaps etr"),
        ("hit_rate > 1", "perhaps hit_rate_pct"),
        ("respnse_p95_ms < 1", "perhaps response_p95_us"),
        ("command.ET.ert > 1", "perhaps etr"),
        ("command.XX.etr > 1", "unknown command 'XX'"),
        ("command.ET.p99 < 1ms", "write command.ET.worst_p99_us"),
        ("avg(etr) > 1", "column 4 .* only functions are max"),
        ("max(etr, itr) > 1", "take one value"),
        ("max(min(etr)) > 1", "takes a figure"),
        ("max(etr[1s..] / etr[..1s]) > 1", "one time range"),
        ("max(etr) < 5ms", "a time goes only with"),
        ("etr = 5", "column 5 .* write =="),
        ("etr > 1,000", "without commas"),
        ("etr >", "column 6 .* found the end"),
        ("(etr > 1", r"expected '\)'"),
        ("etr", "not a condition"),
        ("", "found the end"),
        ("response_p99_us < 5m", "plain number"),
        ("etr[20s..10s] > 1", "must end after it starts"),
        ("etr[10s] > 1", r"\[10s..20s\]"),
        ("settings.CLUSTER > 1", "needs a number"),
        ("etr and itr", "needs a condition"),
        ("__import__('os').system('true') > 0", "only functions are"),
        ("(" * 90 + "etr > 1" + ")" * 90, "too many brackets"),
        ("-" * 900 + "1 > 0", "too long"),
    ],
)
def test_a_mistake_is_named_with_its_column(text, says):
    with pytest.raises(InputError, match=says):
        parse_expression(text, RESOLVE)


@pytest.fixture(scope="module")
def stall():
    """A user holds a record from 6s to 18s, and nothing ends meanwhile."""
    with open_run("stall") as timeline:
        yield timeline


def measured(timeline, text, kind="number"):
    expression = parse_expression(text, RESOLVE, kind)
    measures = Measures.between(timeline, None, None, run_context(ENGINE))
    return expression.evaluate(measures), measures.describe(expression.references)


@pytest.mark.parametrize(
    "text",
    [
        "p50 == response_p50_us < p95 < response_p99_us < p999 == response_p99.9_us < p100",
        "p99 < 100ms and max(p99) > 10s",
        "min(etr) == 0 < min(etr[1s..5s]) <= etr[1s..5s] <= max(etr[1s..5s])",
        "0.999 < max(etr / etr[1s..5s]) * etr[1s..5s] / max(etr) < 1.001",
        "command.ET.commands == transactions and command.L9.commands == 0",
        "0 < command.A1.file.CUSTOMER.commands < file.'customer'.commands < commands",
        "command.ET.wait_log_pct > 50 and command.L6.wait_hold_pct > 50",
        "command.L6.worst_p99_us > 10s > command.L6.response_mean_us",
        "verdict == 'stall' and verdict[1s..5s] == 'none' and 5s < verdict.since_s < 8s",
        "alerts.stall == 1 and alerts.few_threads == 0",
    ],
)
def test_percentiles_extremes_commands_files_and_the_verdict_are_measured(stall, text):
    holds, values = measured(stall, text, "condition")
    assert holds is True, values


@pytest.mark.parametrize(
    ("text", "unit"), [("p95", "us"), ("max(p95[1s..])", "us"), ("response_p95_us", "")]
)
def test_a_value_shows_its_unit_unless_its_name_does(stall, text, unit):
    assert measured(stall, text)[1].partition(" = ")[2].lstrip("0123456789,.") == unit


def test_a_range_whose_last_sample_came_late_was_still_reached(stall, tmp_path):
    with closing(Recorder(tmp_path / "late.duckdb", stall.run)) as late:
        for t in (0.0, 1.0, 2.0, 7.0):
            late.add(Sample(t, {"system": [{"commands": round(100 * t)}]}))
        assert measured(late, "commands[1s..3s]")[0] == 600
        assert measured(late, "commands[1s..8s]")[0] is None


def test_a_misspelt_file_is_unknown_and_not_idle(stall):
    value, shown = measured(stall, "file.custmer.commands")
    assert value is None
    assert "perhaps customer" in shown


def test_a_verdict_of_cannot_tell_is_not_taken_for_health(played):
    session, source = played([{"commands": 5}] * 3)  # this source has no advice rules
    session.start()
    assert session.wait(60)
    expression = parse_expression("verdict != 'stall'", all_names(source.description))
    measures = Measures.between(session.timeline, None, None, run_context(source.description))
    assert expression.evaluate(measures) is None


def test_the_engines_rules_declare_every_problem_that_the_manual_lists():
    manual = (Path(__file__).parents[2] / "docs/reference/diagnosis.md").read_text()
    table = manual.partition("| `problem` | When | Suggests |")[2].partition("\n\n")[0]
    cells = " ".join(row.split("|")[1] for row in table.splitlines() if row)
    assert {*re.findall(r"`(.*?)`", cells), "none", "slow"} == set(RESOLVE("verdict").choices)
