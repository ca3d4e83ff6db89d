"""Typing names and values, on the command line or after --set."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.errors import InputError
from nucmon.formats.quantities import parse_duration, parse_size
from nucmon.settings.assignments import find_parameter, parse_assignments
from nucmon.settings.parameter import Unit
from nucmon.settings.values import format_value, parse_value

M = 1 << 20


def typed(line):
    return parse_assignments(PARAMETERS.values(), line)


@pytest.mark.parametrize("text", ["64M", "64m", "64MB", "64 MiB", "65536K", "67,108,864", ".0625G"])
def test_a_size_can_be_spelt_in_the_usual_ways(text):
    assert parse_size(text) == 64 * M


@pytest.mark.parametrize("text", ["", "M", "1.5", "-1M", "64X", "1,5M", "0,500G", "1e9", "٦٤M"])
def test_what_is_no_size_is_refused(text):
    with pytest.raises(InputError, match="not a size"):
        parse_size(text)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("0", 0), ("2.5", 2.5), ("700ms", 0.7), ("10 S", 10), ("1h30m", 5400), ("1:02:03", 3723)],
)
def test_a_duration_can_be_spelt_in_the_usual_ways(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "s", "-1s", "nan", "inf", "10 parsecs", "1h30", "1:75"])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(InputError, match="not a duration"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("lbp", "LBP"),
        ("NUCLEI", "nuclei"),
        ("ASY", "ASYTVS"),
        ("PROG", "PROGRAM"),
        ("DB", "DBID"),
        ("DE", "DEVICE"),
        ("NA", "NAB"),
        ("CASSOM", "CASSOMAXS"),
        ("clucaches", "CLUCACHESIZE"),
        ("Workload.U", "workload.users"),
    ],
)
def test_a_name_can_be_shortened_and_in_any_case(short, full):
    assert find_parameter(PARAMETERS.values(), short).name == full


@pytest.mark.parametrize(
    ("line", "refusal"),
    [
        ("LPB=1M", "LPB is unknown; perhaps LBP"),
        ("users=5", "perhaps workload.users"),
        ("CLUCASHSIZE=1M", "perhaps CLUCACHESIZE"),
        ("TNA=5", "ambiguous: it could be TNAA, TNAE or TNAX"),
        ("NT=251", "251 is out of range; it takes 3 to 250"),
        ("NT=-4", "it takes 3 to 250"),
        ("NT=4.5", "no whole number; it takes 3 to 250"),
        ("NT=", "needs a value; it takes 3 to 250"),
        ("LBP=64", "it takes 80000 to 2147483647 bytes .more with a warning"),
        ("nuclei=33", "it takes 1 to 32"),
        ("workload.users=100001", "it takes 0 to 100000"),
        ("workload=busy", "it takes update, read-only, update-heavy, debit-credit or mixed"),
        ("TT=5m", "ticks of 1.048576 s"),
        ("NT=8 NUCLEUS=0", "numbered from 1"),
        ("NUCLEUS=2", "nothing to change"),
        ("please NT=8", "write NAME=VALUE"),
    ],
)
def test_a_refusal_gives_the_nearest_name_or_the_range(line, refusal):
    with pytest.raises(InputError, match=refusal):
        typed(line)


@pytest.mark.parametrize(
    "line",
    [
        "LBP=64M NT=8 NUCLEUS=2",
        "nucleus=2,lbp=64m,nt=8,",
        "ADARUN LBP = 64 MB, NT = 8, NUCLEUS = 2",
        "NT=3 LBP=67,108,864,NT=8 NUCLEUS=2",
    ],
)
def test_a_line_takes_several_assignments_and_a_nucleus(line):
    assert typed(line) == ({"LBP": 64 * M, "NT": 8}, 2)


def test_a_choice_is_stored_in_its_declared_spelling():
    values, _ = typed("workload=READ_ONLY cluster=sys asytvs=off")
    assert values == {"workload": "read-only", "CLUSTER": "SYSPLEX", "ASYTVS": "NO"}


def test_every_default_is_valid():
    for parameter in PARAMETERS.values():
        text = format_value(parameter, parameter.default)
        assert parse_value(parameter, text) == parameter.default


@given(st.sampled_from([p for p in PARAMETERS.values() if p.minimum is not None]), st.data())
def test_a_formatted_number_parses_back(parameter, data):
    fractional = parameter.unit in (Unit.SECONDS, Unit.PERCENT, Unit.FRACTION, Unit.DECIMAL)
    numbers = st.floats if fractional else st.integers
    value = data.draw(numbers(parameter.minimum, parameter.maximum or 1 << 60))
    assert parse_value(parameter, format_value(parameter, value)) == value


@given(
    st.sampled_from(["", "LBP=", "NT=", "workload=", "workload.think=", "UEX12=", "NUCLEUS="]),
    st.text() | st.text("0123456789.,_:-= KMGBmsh"),
)
def test_any_line_gives_values_or_a_printable_refusal(start, rest):
    try:
        values, _ = typed(start + rest)
    except InputError as error:
        assert str(error).isprintable()
    else:
        assert values
