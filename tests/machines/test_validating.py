"""`nucmon validate`, and the tables of cases that it reads."""

import math
import shutil

import pytest
from model_driver import DATA

from nucmon.errors import InputError
from nucmon.experiments.validation.cases import read_cases
from nucmon.experiments.validation.constants import count_constants
from nucmon.experiments.validation.judging import FigureComparison, Target, judge
from nucmon.formats.text import AtLeast

CASES = DATA / "cases-v1.csv"


def table(tmp_path, text, encoding="utf-8"):
    (tmp_path / "ours.csv").write_text(text, encoding)
    return tmp_path / "ours.csv"


def test_it_sets_the_model_against_each_measurement_and_the_targets(nucmon):
    result = nucmon("validate", CASES, "--json").json
    counted, timed, slower = (case["figures"] for case in result["cases"])
    etr = counted["etr"]
    assert etr["error"] == pytest.approx(100 * (etr["modelled"] / 12345.5 - 1))
    assert (counted["structure_full"]["error"], timed["structure_full"]["error"]) == (0, None)
    assert slower["cpu_cost_pct"]["modelled"] > 0
    worst = next(each for each in result["targets"] if each["figure"] == "etr")
    assert (worst["met"], worst["runs"], result["met"]) == (False, 2, False)

    settings = [f"--set=machine={DATA / 'machine-v1.toml'}", "--set=workload.users=10"]
    run = nucmon("run", *settings, "--duration", "500ms", "--json").json
    assert timed["etr"]["modelled"] == run["etr"]
    assert nucmon("validate", CASES, "--json").json["cases"][0]["figures"] == counted


def test_it_prints_a_table_a_plot_and_the_credit_and_can_fail_a_build(nucmon):
    outcome = nucmon("validate", CASES, "--only", "SPEED", "--halve", "--strict")
    assert outcome.status == 1
    for text in ("1,200,000", "modelled against measured", "MISSED", "half scale", "Made-up"):
        assert text in outcome.out
    assert "counted" not in outcome.out


def test_one_bad_run_misses_the_target_for_the_worst_case():
    comparisons = [FigureComparison(None, "etr", 100, etr) for etr in (*[101] * 19, 130)]
    assert {each.target.share: each.met for each in judge(comparisons)} == {
        0.5: True,
        0.9: True,
        1: False,
    }


def test_it_counts_the_constants_that_were_set_from_runs_once_each(nucmon, tmp_path):
    def counted(*machines):
        return count_constants({"machine": name, "database": "orders-2012"} for name in machines)

    ours = tmp_path / "ours.toml"
    ours.write_text('based_on = "zec12"\n[io]\nread_processors = 8\narms = 64  # adjusted: by us\n')
    base = counted("zec12")
    assert counted(str(ours)) == {
        **base,
        "fitted": base["fitted"] - 1,
        "adjusted": base["adjusted"] + 1,
    }
    assert counted("zec12", str(ours))["fitted"] == base["fitted"]

    table(tmp_path, "commands,etr,settings\n1000,1,machine=zec12")
    assert nucmon("validate", "ours.csv", "--json").json["constants"] == base
    assert f"measured runs: {base['fitted']} fitted" in nucmon("validate", "ours.csv").out


def test_the_published_runs_ship_with_their_credit():
    published = read_cases()
    assert len(published.chosen(["duplexing"])) == 8
    assert "Software AG and IBM" in " ".join(published.notes)
    assert not published.warnings


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('Our runs,,\n\nETR,Hit pct,Settings\n"67,841.5",97.5%,machine=z9\n,,\n', "utf-8-sig"),
        ("sep=;\r\netr;hit_pct;settings\r\n67.841,5;97,5;machine=z9\r\n", "cp1252"),
        ("etr\thit_pct\tsettings\n67 841,5\t97,5\tmachine=z9\n", "utf-16"),
        ("etr, hit_pct, settings\n6.78415E+04, 97.5, machine=z9\n", "ascii"),
    ],
)
def test_a_table_is_read_as_spreadsheets_save_it(tmp_path, text, encoding):
    [case] = read_cases(table(tmp_path, text, encoding)).cases
    assert case.measured == {"etr": 67841.5, "hit_pct": 97.5}
    assert (case.commands, case.last_pct) == (650_000_000, 33.3)


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("etr;settings\n67.841;machine=z9", "ours.csv:2: etr: '67.841' could be a whole number"),
        ("etr,settings\nfast,machine=z9", "ours.csv:2: etr: 'fast' is not a number"),
        ("etr,settings\n67,841,machine=z9", "ours.csv:2: more cells than headings"),
        ("id,etr,settings\na,1,machine=z9\na,2,machine=z9", "ours.csv:3: the id 'a' is also at"),
        ("etr,against,settings\n1,x,machine=z9", "ours.csv:2: against: unknown id 'x'"),
        ("etr,settings\n1,z9", "ours.csv:2: settings: write NAME=VALUE"),
        ("etr,itr\n1,2", "no line of headings"),
        ("# nucmon cases, version 2\netr,settings\n1,machine=z9", "is of version 2"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_line(tmp_path, text, refusal):
    with pytest.raises(InputError, match=refusal):
        read_cases(table(tmp_path, text))


def test_a_case_that_could_not_run_is_refused_before_any_does(nucmon, tmp_path):
    shutil.copytree(DATA, tmp_path, dirs_exist_ok=True)
    for settings, refusal in (("LBP=1M", "need a modelled"), ("machine=z9 NT=1", "out of range")):
        table(tmp_path, f"{CASES.read_text()}bad,,9,,,,1,,,,{settings}\n")
        outcome = nucmon("validate", "ours.csv")
        assert (outcome.status, outcome.out) == (2, "")
        assert "ours.csv:7: " in outcome.err
        assert refusal in outcome.err


def test_a_target_is_reached_by_a_share_of_the_errors():
    errors = [-1, 2, 3, 4, 5, -6, 7, 8, 9, 50]
    assert [Target("etr", 5, share).reached(errors) for share in (0.5, 0.9, 1)] == [5.5, 9, 50]


@pytest.mark.parametrize(
    ("figure", "measured", "modelled", "error"),
    [
        ("structure_full", 210_000, 7, 0),
        ("structure_full", AtLeast(0), 0, math.inf),
        ("pages_per_s", 0, 5, math.inf),
        ("cfint_pct", 40, 41.5, 1.5),
        ("log_writes", 100, 150, 1.5),
        ("structure_full_count", 210_000, 70_000, -3),
        ("structure_full_count", 210_000, 0, -math.inf),
        ("itr", 200, None, math.inf),
    ],
)
def test_each_kind_of_figure_has_its_kind_of_error(figure, measured, modelled, error):
    assert FigureComparison(None, figure, measured, modelled).error == error
