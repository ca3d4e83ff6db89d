"""Choosing a part of a run by elapsed time or by time of day."""

import csv
from datetime import datetime

import pytest
from made_up import record

from nucmon.analysis.clock import parse_moment, summer_time_explains
from nucmon.errors import InputError
from nucmon.recording import exporting

STARTED = datetime.fromisoformat("2026-03-01 14:00:20+05:30")
HOUR_S = 3600


@pytest.mark.parametrize(
    ("text", "length_s", "t"),
    [
        ("90", 600, 90),
        ("1:30", 600, 90),
        ("11:30", 600, 690),  # past the end, and not a time of day within the run
        ("14:03", 600, 160),
        (" 14:03:20 ", 600, 180),
        ("14:00", 600, 0),  # the minute in which the run started
        ("14:03", HOUR_S, 843),  # the run lasted that long
        ("14:03:20", HOUR_S, 180),
        ("@14:03", HOUR_S, 160),
        ("@13:00", HOUR_S, 0),
        ("@16:00:20", HOUR_S, 2 * HOUR_S),
        ("@0:00:20", 12 * HOUR_S, 10 * HOUR_S),
        ("2026-03-02 14:00:20", 50 * HOUR_S, 24 * HOUR_S),
        ("2026-03-03T14:01", 50 * HOUR_S, 48 * HOUR_S + 40),
    ],
)
def test_a_time_is_read_in_the_zone_of_the_run(text, length_s, t):
    assert parse_moment(text, STARTED, length_s).t == t


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("@15:00", "on 3 days.* '2026-03-01 15:00:00' or '2026-03-02 15:00:00'"),
        ("@24:00", "not a duration or a time of day"),
        ("2026-02-30 14:03", "no date 2026-02-30"),
    ],
)
def test_a_time_that_names_no_single_moment_is_refused(text, says):
    with pytest.raises(InputError, match=says):
        parse_moment(text, STARTED, 50 * HOUR_S)


@pytest.fixture(scope="module")
def noon(tmp_path_factory):
    """A run from 12:00:00 to 12:12:30, whose ETR halves after ten seconds."""
    path = tmp_path_factory.mktemp("noon") / "noon.duckdb"
    return record(path, [4000] * 10 + [2000] * 740, chunk_samples=256)


def test_a_report_takes_times_of_day(nucmon, noon):
    report = nucmon("report", noon, "--from", "12:00:05", "--to", "12:00:15", "--json").json
    assert (report["start_s"], report["end_s"], report["etr"]) == (5, 15, 3000)
    outside = nucmon("report", noon, "--from", "@13:00")
    assert outside.status == 2
    assert "from 2026-03-01 12:00:00 to 2026-03-01 12:12:30" in outside.err


def test_a_time_that_fits_both_ways_stays_elapsed_unless_the_other_end_is_a_time_of_day(
    nucmon, noon
):
    spellings = "Write 725s for the time into the run, or @12:05 for the time of day."
    alone = nucmon("report", noon, "--from", "12:05", "--json")
    assert alone.json["start_s"] == 725
    assert spellings in alone.err
    mixed = nucmon("report", noon, "--from", "12:05", "--to", "12:10:00")
    assert (mixed.status, spellings in mixed.err) == (2, True)


def test_two_ranges_of_one_run_are_compared(nucmon, noon):
    ranges = ("--to", "10s", "--b-from", "@12:01", "--b-to", "@12:02")
    outcome = nucmon("compare", noon, *ranges, "--json")
    [etr] = [each for each in outcome.json["figures"] if each["name"] == "etr"]
    assert (etr["a"], etr["b"], outcome.status) == (4000, 2000, 1)
    assert "from 00:01:00 to 00:02:00" in nucmon("compare", noon, *ranges).out
    assert "name a second run" in nucmon("compare", noon).err


def test_an_export_takes_a_range(nucmon, tmp_path, monkeypatch):
    monkeypatch.setattr(exporting, "_PAGE_VALUES", 10)
    path = record(tmp_path / "run.duckdb", [100] * 12, changes=[(2.5, 1, 2), (7.5, 2, 3)])
    assert nucmon("export", path, "out/", "--from", "12:00:06", "--to", "9.1s").status == 0

    def times(table):
        lines = (tmp_path / "out" / f"{table}.csv").read_text().splitlines()
        return [float(row["t"]) for row in csv.DictReader(lines)]

    assert times("intervals") == [7, 8, 9]
    assert times("nuclei") == [6, 7, 8, 9]
    assert times("changes") == [7.5]


@pytest.mark.parametrize(
    ("start", "end", "extra_s", "explained"),
    [
        ("2024-03-30 22:00", "2024-03-31 06:00", 3600, True),
        ("2024-10-26 22:00", "2024-10-27 06:00", -3600, True),
        ("2024-11-03 01:10", "2024-11-03 01:20", -3600, True),  # within the hour that comes twice
        ("2024-03-30 22:00", "2024-03-31 06:00", 3000, False),
        ("2024-06-12 22:00", "2024-06-13 06:00", 3600, False),
    ],
)
def test_a_change_of_the_clocks_explains_only_its_own_hour(start, end, extra_s, explained):
    times = map(datetime.fromisoformat, (start, end))
    assert summer_time_explains(*times, extra_s, 61) is explained
