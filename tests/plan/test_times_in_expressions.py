"""A time such as 20ms takes the unit of the figure that it is compared with."""

import pytest

from nucmon.analysis.expression import parse_expression
from nucmon.errors import InputError

VALUES = {"response_p99_us": 20_000, "elapsed_s": 90, "t": 90, "reads_per_s": 5, "commands": 120}


def value_of(text, kind="condition"):
    expression = parse_expression(text, lambda name: (name, "number"), kind)
    return expression.evaluate(lambda reference: VALUES[reference.name])


@pytest.mark.parametrize(
    "text",
    [
        "response_p99_us == 20ms",
        "response_p99_us == 20 MS",
        "0.02s == response_p99_us",
        "19_999µs < response_p99_us < 20.001ms",
        "elapsed_s == 1.5min and t == 1min + 30s",
        "2 * response_p99_us - 10ms == 3 * 10ms",
        "response_p99_us / 1ms == 20",
        "elapsed_s / commands == 750ms",
        "commands / 1min == 2",
        "-response_p99_us == -20ms",
        "response_p99_us > elapsed_s",  # figures are never converted
    ],
)
def test_a_time_is_converted(text):
    assert value_of(text) is True


@pytest.mark.parametrize(
    "text", ["reads_per_s < 5s", "commands > 1ms", "20ms < 30", "response_p99_us + t < 1s"]
)
def test_a_time_beside_anything_else_is_refused(text):
    with pytest.raises(InputError, match=r"column .* a time goes only with"):
        value_of(text)


def test_a_time_alone_is_no_number():
    with pytest.raises(InputError, match="nothing to compare"):
        value_of("2 * 20ms", "number")
