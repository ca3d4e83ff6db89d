"""Learning from the sample runs."""

import pytest
from sample_recordings import SCENARIOS, mismatch

from nucmon.experiments.suite.members import Overrides, find_members


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
def test_a_recording_was_made_from_its_scenario_and_bears_out_its_expectations(path):
    assert mismatch(path, path.with_suffix(".duckdb")) is None, "run `make samples`"


def test_the_samples_are_a_suite_that_still_starts_and_leaves_other_servers_alone():
    members = find_members([str(SCENARIOS[0].parent)], Overrides())
    assert [member.path for member in members] == SCENARIOS
    for member in members:
        assert member.scenario.description
        assert len(member.scenario.expectations) >= 2
        assert bool(member.skip) == (member.scenario.source != "engine")
