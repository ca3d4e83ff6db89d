"""Sweeping and tuning for an expression."""

import pytest


def test_a_sweep_charts_any_expression_from_the_runs_that_it_has_stored(nucmon, tiny):
    def values(figure, key=None):
        sweep = ["--vary", "NT=4,32", "--duration", "2s", "--record", "s.duckdb", "--json"]
        outcome = nucmon("sweep", *tiny, *sweep, "--figure", figure)
        assert outcome.status == 0, outcome.err
        return [point[key or figure] for point in outcome.json["points"]]

    p50, p99 = values("response_p50_us"), values("p99", "response_p99_us")
    assert all(
        a < b < c for a, b, c in zip(p50, values("p90", "response_p90_us"), p99, strict=True)
    )
    assert values("command.ET.etr") == pytest.approx(values("transactions_per_s"))
    assert values("etr / settings.NT")[1] == pytest.approx(values("etr")[1] / 32)


def test_tuning_aims_at_an_expression(nucmon, tiny):
    goal, search = "command.ET.etr * 60", ["--vary", "NT=4,32", "--duration", "2s", "--repeat", 2]
    found = nucmon("tune", *tiny, *search, "--goal", f"higher {goal}", "--json").json
    assert (found["goal"], found["confirmation"][0]["verdict"]) == (goal, "better")
    assert found["set"] == {"NT": 32}


@pytest.mark.parametrize(
    ("goal", "says"),
    [
        ("ert", "perhaps etr"),
        ("etr / itr", "'higher etr / itr' or"),
        ("max(p99)", "max(p99) needs the samples"),
        ("higher 5", "names no figure"),
    ],
)
def test_a_goal_that_a_trial_cannot_measure_is_refused(nucmon, goal, says):
    outcome = nucmon("tune", "--goal", goal)
    assert (outcome.status, says in outcome.err) == (2, True), outcome.err
