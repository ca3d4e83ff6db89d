"""Learning from the sample runs."""

import pytest
from sample_recordings import SCENARIOS, mismatch

from nucmon.analysis.expression import parse_expression
from nucmon.analysis.measures import Measures, vocabulary
from nucmon.diagnosis.alerts import alert_names, load_rules
from nucmon.engine.source import EnginePreview
from nucmon.engine.startup import plan_startup
from nucmon.live.runs import open_run
from nucmon.live.scenario.reader import read_scenario
from nucmon.live.scenario.script import Script
from nucmon.source import Request

each_sample = pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)


@each_sample
def test_a_recording_was_made_from_its_scenario(path):
    assert mismatch(path, path.with_suffix(".duckdb")) is None, "run `make samples`"


@each_sample
def test_a_scenario_still_starts_and_its_recording_bears_out_its_expectations(path):
    scenario = read_scenario(path)
    assert scenario.description
    assert len(scenario.expectations) >= 2
    with open_run(path.stem) as timeline:
        description = timeline.run.description
        alerts = alert_names(load_rules(description))
        if scenario.source == "engine":
            request = Request(settings=[(each.name, each.value) for each in scenario.settings])
            Script(scenario, EnginePreview(plan_startup(request)), alerts)
        for wanted in scenario.expectations:
            expression = parse_expression(wanted.that, vocabulary(description, alerts))
            assert expression.evaluate(Measures.between(timeline, wanted.start_s, wanted.end_s))
