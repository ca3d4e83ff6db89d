"""Scripting a run with a scenario, and turning a run back into one."""

import tomllib
from pathlib import Path

import pytest

from nucmon.live.runs import open_run
from nucmon.live.scenario.model import Expectation, Scenario, Step
from nucmon.live.scenario.script import Script

DATA = Path(__file__).parent / "data"


@pytest.fixture
def play(played):
    def run(commands, **parts):
        session, source = played([{"commands": count} for count in commands])
        script = Script(Scenario(**parts), source)
        script.play(session)
        session.start()
        assert session.wait(60)
        return script, session.timeline

    return run


def marks(timeline):
    return [(event.t, event.text) for event in timeline.events() if event.kind == "mark"]


def test_steps_are_taken_on_the_sources_clock_in_the_order_written(play):
    steps = [Step(["MARK late"], 3), Step(["MARK a", "MARK b"], 1.5), Step(["MARK c"], 1.5)]
    _, timeline = play([1] * 9, steps=steps, duration_s=3)
    assert marks(timeline) == [(1.5, "a"), (1.5, "b"), (1.5, "c"), (3, "late")]
    assert [timeline.sample(index).t for index in range(len(timeline))] == [0, 1, 1.5, 2, 3]


def test_a_condition_triggers_its_step_once(play):
    steps = [
        Step(["MARK low"], when="etr < 50"),
        Step(["MARK stays low"], when="etr < 50", for_s=2),
        Step(["MARK low later"], at_s=5, when="etr < 50"),
        Step(["MARK never"], when="etr > 500"),
    ]
    script, timeline = play([100, 10, 100, 10, 10, 10, 10, 10], steps=steps)
    assert marks(timeline) == [(2, "low"), (5, "stays low"), (6, "low later")]
    assert any("'etr > 500' did not come about" in event.text for event in timeline.events())
    assert script.passed


def test_a_condition_can_look_back_over_the_intervals_so_far(play):
    steps = [Step(["MARK halved"], when="etr < max(etr[0s..]) / 2")]
    _, timeline = play([10, 100, 60, 49, 10], steps=steps)
    assert marks(timeline) == [(4, "halved")]


def test_expectations_cover_the_run_or_a_range_and_fail_if_it_was_not_reached(play):
    expectations = [
        Expectation("etr == 55"),
        Expectation("etr == 100", start_s=2),
        Expectation("etr[2s..4s] == 10 * etr", end_s=2),
        Expectation("etr > 50", end_s=2),
        Expectation("etr > 0", start_s=2, end_s=60),
    ]
    script, _ = play([10, 10, 100, 100], expectations=expectations)
    assert [verdict.held for verdict in script.verdicts] == [True, True, True, False, False]
    assert script.verdicts[3].message == "Expectation failed: etr > 50 to 2s (etr = 10.0)"
    assert script.verdicts[4].values == "etr = unknown"
    assert not script.passed


def test_a_version_1_scenario_runs(nucmon):
    outcome = nucmon("run", DATA / "scenario-v1.toml", "--set", "NC=77", "--json")
    assert outcome.status == 0, outcome.err
    result = outcome.json
    assert result["name"] == "scenario-v1"
    assert [each["held"] for each in result["expectations"]] == [True, True]
    assert (result["settings"]["NC"], result["settings"]["workload"]) == (77, "read-only")


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "is empty"),
        ("duration = 10s", 'go in quotes: duration = "10s"'),
        pytest.param(
            "a = '''\n" + " " * 900_000 + "\n'''", "s.toml:1: unknown key", id="long line"
        ),
        ("version = 2", "s.toml:1: this scenario is of version 2"),
        ("\ndurration = '1s'", "s.toml:2: unknown key 'durration'; perhaps duration"),
        ("duration = 'soon'", "s.toml:1: duration: 'soon' is not a duration"),
        ("duration = '1s'\ncommands = 5", "s.toml:2: give either"),
        ("deck = 'none.jcl'", "s.toml:1: there is no deck none.jcl"),
        ("[settings]\nNT = 8\nLPB = '8M'", "s.toml:3: LPB is unknown; perhaps LBP"),
        ("[settings]\nworkload.users = -1", "s.toml:2: workload.users: -1 is out of range"),
        ("[settings]\nduration = '1s'", "s.toml:2: duration is unknown"),
        ("[step]\nat = 1", "s.toml:1: write each step under its own [[step]]"),
        ("[[step]]\ndo = 'DSTAT'", "s.toml:1: a step needs either at"),
        ("[[step]]\nat = 1\ndo = 'DNU'\n[[step]]\nat = 2\ndo = 'NT=999'", "s.toml:6: NT: 999"),
        ("[[step]]\nat = 1\ndo = 'CANCEL two'", "s.toml:3: 'two' is no nucleus"),
        ("[[step]]\nwhen = 'etr >'\ndo = 'DNU'", "s.toml:2: column 6"),
        ("[[step]]\nwhen = 'etr > 1'\ndo = 'DEVICE=3380'", "s.toml:3: DEVICE is fixed"),
        ("duration = 5\n[[step]]\nat = 6\ndo = 'DNU'", "s.toml:3: the run ends too soon"),
        ("duration = 5\n[[expect]]\nthat = 'etr > 1'\nfrom = 5", "s.toml:3: the run ends too soon"),
        ("[[expect]]\nthat = 'etr > 1'\nfrom = 5\nto = 2", "s.toml:4: the time range must end"),
    ],
)
def test_a_mistake_is_refused_with_its_place_before_anything_starts(nucmon, tmp_path, text, says):
    (tmp_path / "s.toml").write_text(text)
    outcome = nucmon("run", "s.toml", "--db", "db", "--record", "run.duckdb")
    assert outcome.status == 2
    assert says in outcome.err
    assert [path.name for path in tmp_path.iterdir()] == ["s.toml"]


def test_a_deck_in_place_of_a_scenario_is_pointed_to_its_option(nucmon):
    assert "Give it with --deck" in nucmon("run", DATA / "scenario-v1.adarun").err


def test_a_recording_turns_into_the_scenario_that_repeats_it(nucmon, small, tmp_path):
    deck = DATA / "scenario-v1.adarun"
    commands = ["NT=9 NUCLEUS=1", "CLUSTER=LOCAL", "UNDO", "DSTAT", "FLUSH", 'MARK a "b" \\ é']
    steps = [part for command in commands for part in ("--at", f"100ms {command}")]
    options = [*small, "--deck", deck, "--seed", 3, "--duration", "300ms", *steps]
    assert nucmon("run", *options, "--record", "first.duckdb").status == 0

    written = nucmon("scenario", "first.duckdb").out
    (tmp_path / "again.toml").write_text(written)
    assert "DSTAT" not in written
    assert "FLUSH" in [step["do"] for step in tomllib.loads(written)["step"]]
    outcome = nucmon("run", "again.toml", "--record", "again.duckdb")
    assert outcome.status == 0, outcome.err

    def essence(path):
        with open_run(str(path)) as timeline:
            changes = [(c.name, c.old, c.new, c.nucleus) for c in timeline.changes()]
            texts = [text for _, text in marks(timeline)]
            return timeline.run.settings, timeline.run.seed, changes, texts

    assert essence("again.duckdb") == essence("first.duckdb")
