"""Telling a real change from the scatter of repeated runs."""

import random
from collections import Counter

import pytest

from nucmon.analysis.expression import parse_expression
from nucmon.experiments.suite.gate import judge_expectation, judge_shift
from nucmon.live.scenario.model import Expectation
from nucmon.live.scenario.script import Outcome


@pytest.mark.parametrize(
    ("text", "values", "status"),
    [
        ("x < 100", [81], "passed"),
        ("x < 100", [81, 99, 95], "passed"),
        ("x < 100", [105, 101], "failed"),
        ("x < 100", [105, 81], "cannot tell"),
        ("x < 100", [105, 81, 99, 92, 108], "cannot tell"),
        ("x < 100", [60, 70, 101, 65, 72, 58], "passed"),
        ("not x >= 100", [60, 70, 101, 65, 72, 58], "passed"),
        ("x > 100 and x > 1", [60, 70, 101, 65, 72, 58], "failed"),
        ("x > 100 or x < 0", [60, 70, 101, 65, 72, 58], "failed"),
        ("x < 100 and 1 == 1", [105, 81], "cannot tell"),
        ("x == 0", [0, 0, 0, 1, 0, 0, 0, 0], "failed"),
        ("x < 100", [10, 10, None, 10, 10, 10], "failed"),
    ],
)
def test_an_expectation_is_judged_on_the_spread_of_its_runs(text, values, status):
    expression = parse_expression(text, lambda name: (name, "number"))

    def outcome(value):
        held, margin = (each(lambda _: value) for each in (expression.evaluate, expression.margin))
        return Outcome(Expectation(text), held is True, "", margin)

    assert judge_expectation([*map(outcome, values)]) == status


STEADY = [100, 102, 98, 101, 99]


def times(factor):
    return [value * factor for value in STEADY]


@pytest.mark.parametrize(
    ("before", "after", "higher", "status"),
    [
        (STEADY, times(0.95), True, "passed"),
        (STEADY, times(0.9), True, "cannot tell"),
        (STEADY, times(0.8), True, "failed"),
        (STEADY, times(0.8), False, "passed"),
        (STEADY, times(1.2), False, "failed"),
        (STEADY, [50, 150, 100, 70, 130], True, "cannot tell"),
        ([100], times(0.8), True, "failed"),
        ([100], STEADY, True, "passed"),
        ([100], [50], True, "cannot tell"),
        ([100], [100], True, "passed"),
        (STEADY, [0] * 5, True, "failed"),
        ([0] * 5, [0] * 3, False, "passed"),
        ([0] * 5, STEADY, False, "failed"),
        ([0] * 5, [0, 0, 7, 0, 0], False, "cannot tell"),
    ],
)
def test_only_a_loss_beyond_noise_and_tolerance_fails(before, after, higher, status):
    assert judge_shift(before, after, 10, higher_is_better=higher).status == status


@pytest.mark.parametrize(
    ("factor", "room_ratio", "status"),
    [
        (0.7, 0.7, "cannot tell"),
        (0.3, 0.7, "failed"),
        (0.99, 0.7, "passed"),
        (0.99, 1.4, "cannot tell"),
    ],
)
def test_a_change_in_the_load_of_other_programs_decides_nothing(factor, room_ratio, status):
    for higher, after in ((True, times(factor)), (False, times(1 / factor))):
        shift = judge_shift(STEADY, after, 10, higher_is_better=higher, room_ratio=room_ratio)
        assert shift.status == status


@pytest.mark.parametrize("scatter", [0.02, 0.1, 0.4])
def test_more_scatter_makes_it_less_sure_and_not_more_often_wrong(scatter):
    chance = random.Random(0)

    def counts(factor):
        def runs(mean):
            return [mean * chance.lognormvariate(0, scatter) for _ in range(5)]

        shifts = (judge_shift(runs(1), runs(factor), 10, higher_is_better=True) for _ in range(300))
        return Counter(shift.status for shift in shifts)

    same, worse = counts(1), counts(0.8)
    assert same["failed"] <= 15 >= worse["passed"]
    assert (same["passed"] == worse["failed"] == 300) == (scatter == 0.02)
