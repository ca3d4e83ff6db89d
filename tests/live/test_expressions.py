"""Writing an expectation or a condition."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.analysis.expression import parse_expression
from nucmon.analysis.measures import Measures, vocabulary
from nucmon.errors import InputError
from nucmon.metrics.declaring import gauge, reading
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample, Table
from nucmon.metrics.tables import STANDARD
from nucmon.source import Description

RESOLVE = vocabulary(Description("", "", False, STANDARD, tuple(PARAMETERS.values()), ()), ["slow"])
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
        ("__import__('os').system('true') > 0", "unknown name"),
        ("(" * 90 + "etr > 1" + ")" * 90, "too many brackets"),
        ("-" * 900 + "1 > 0", "too long"),
    ],
)
def test_a_mistake_is_named_with_its_column(text, says):
    with pytest.raises(InputError, match=says):
        parse_expression(text, RESOLVE)


WORDS = ["etr", "itr", "modelled", "not", "and", "or", "1e999", "0", "8M", "'x'", "responses.9"]


@given(st.text() | st.lists(st.sampled_from([*WORDS, *"()+-*/<>[].", "==", " "])).map("".join))
def test_any_text_gives_a_result_or_a_refusal(text):
    with contextlib.suppress(InputError):
        assert value_of(text) in (True, False, None)
