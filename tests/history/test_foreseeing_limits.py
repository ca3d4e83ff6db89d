"""When a limit will be reached, which nights were unusual, and how two nights compare."""

import random
from datetime import date, timedelta
from itertools import accumulate

import pytest
from backtest import FIRST_DAY, NOISES, backtest, outlook
from made_up_reports import Session

from nucmon.analysis.high_water import mark_differences
from nucmon.analysis.span import Span
from nucmon.history.limits import Outlook, limit_of
from nucmon.history.schema import Peak
from nucmon.history.timeline import MemoryTimeline
from nucmon.metrics.schema import Sample
from nucmon.recording.timeline import Run
from nucmon.source import Description


@pytest.fixture
def databases(nucmon, site):
    found = nucmon("history", "--history", site, "--json").json["databases"]
    return {each["dbid"]: each for each in found}


def hold_queue(database):
    return next(limit for limit in database["limits"] if limit["name"] == "NH")


def test_of_five_databases_the_one_whose_hold_queue_fills_is_first(databases):
    worst = next(iter(databases.values()))
    assert (worst["dbid"], worst["reports"], worst["last"][:10]) == (12, 30, "2024-05-30")
    assert worst["verdict"]["title"] == "The hold queue is nearly full"
    limit = worst["limits"][0]
    assert (limit["name"], limit["used_pct"], limit["full_on"]) == ("NH", 95, "2024-06-04")
    assert "2024-06-01" <= limit["earliest"] <= limit["full_on"] <= limit["latest"] <= "2024-06-12"


def test_noise_a_weekly_peak_a_new_size_and_a_full_cache_give_no_date(databases):
    dated = [
        (d, n["name"]) for d, each in databases.items() for n in each["limits"] if n["full_on"]
    ]
    assert dated == [(12, "NH")]
    assert hold_queue(databases[11])["week_pct"] > 80 > hold_queue(databases[11])["used_pct"]
    assert hold_queue(databases[13])["outlook"] == "too few days at this size"
    assert [each["text"] for each in databases[13]["changes"]] == ["NH from 4000 to 12000"]
    assert databases[10]["limits"][-1]["outlook"] == "meant to fill"


def test_only_the_odd_night_is_flagged_with_what_changed(databases):
    [(dbid, odd)] = [(d, day) for d, each in databases.items() for day in each["unusual_days"]]
    assert (dbid, odd["day"], odd["figure"]) == (14, "2024-05-26", "buffer_efficiency")
    assert "Unlike other Sundays" in odd["text"]
    assert "LBP from 64M to 8M" in odd["text"]


def noisy(values, spread=1.5):
    noise = random.Random(3)
    return [value + noise.gauss(0, spread) for value in values]


@pytest.mark.parametrize(
    "peaks",
    [
        noisy([50] * 40 + [70] * 40),
        noisy([50] * 70 + [70] * 10),
        noisy([50] * 28 + [95, 97]),
        noisy([40 + day for day in range(40)] + [80] * 40),
        noisy([90 - day for day in range(40)]),
        list(accumulate(noisy([60] * 60, spread=8), max)),
        [max(noisy([50] * 84, 8)[day - day % 21 : day + 1]) for day in range(84)],
        [60 + 3 * day for day in range(10)],
    ],
    ids=["a jump", "a late jump", "two spikes", "a rise that ended", "a fall", "a cumulative mark",
         "a mark that restarts", "ten days"],
)  # fmt: skip
def test_what_is_no_trend(peaks):
    assert outlook(peaks).full_on is None


@pytest.mark.parametrize(
    ("peaks", "days_left"),
    [
        (noisy([40] * 150 + [40 + day for day in range(30)]), 31),
        (noisy([30 + day / 2 + 20 * (day % 7 == 4) for day in range(60)]), 41),
        (noisy([40 + day / 4 - 30 * (day > 170) for day in range(180)], 0.5), 181),
        (list(accumulate(noisy([50 + day for day in range(30)]), max)), 21),
        ([99 if day == 12 else pct for day, pct in enumerate(noisy(range(50, 80)))], 21),
    ],
    ids=["a recent rise", "on the weekly peak", "after a reorganisation", "cumulative", "a spike"],
)
def test_a_rise_is_dated_within_its_range(peaks, days_left):
    limit = outlook(peaks)
    assert limit.earliest <= limit.day + timedelta(days_left) <= limit.latest
    assert (limit.full_on - limit.day).days == pytest.approx(days_left, rel=0.2)


def test_a_rise_is_seen_below_an_old_mark_and_after_a_new_size():
    def peak(day, size, used_pct):
        return Peak(1, 0, FIRST_DAY + timedelta(day), "NH", size, "count", used_pct, 98.0)

    before = [peak(day, 100, 90) for day in range(30)]
    limit = limit_of([*before, *(peak(day, 300, day) for day in range(30, 50))])
    assert (limit.outlook, limit.used_pct, limit.since) == (Outlook.RISING, 49, date(2024, 1, 31))
    assert limit.full_on == FIRST_DAY + timedelta(100)


@pytest.mark.parametrize("kind", NOISES)
def test_the_range_holds_and_a_flat_history_gets_no_date(kind):
    score = backtest(NOISES[kind], 45, trials=25)
    assert score.dated >= 20
    assert score.held >= score.dated - 1
    assert score.false_dates == 0


def compared(nucmon, first, second, *options):
    for name, listing in (("a", first), ("b", second)):
        nucmon("import", listing, "--record", name, "--overwrite")
    return nucmon("compare", "a", "b", *options)


def verdicts(outcome, key):
    return {each["name"]: each["verdict"] for each in outcome.json[key]}


def test_the_first_and_the_last_night_differ_in_their_hold_queue(nucmon, archive):
    nights = archive / "12/night00.txt", archive / "12/night29.txt"
    marks = compared(nucmon, *nights, "--json").json["high_water"]
    assert {"name": "NH", "a": 66, "b": 95, "change_points": 29, "verdict": "worse"} in marks
    gated = compared(nucmon, *nights, "--fail-on", "high_water")
    assert gated.status == 1
    assert gated.out.endswith("The high-water mark of NH rose from 66% to 95% of its size.\n")


def test_the_noise_between_two_nights_is_neither_better_nor_worse(nucmon, tmp_path):
    for name, etr, mark in (("1", 1000, 84), ("2", 920, 90), ("3", 600, 90)):
        session = Session(date(2024, 5, 1), etr=etr, pools={"NH": (9000, mark)})
        (tmp_path / name).write_text(session.listing())
    outcome = compared(nucmon, "1", "2", "--json")
    assert (outcome.status, verdicts(outcome, "figures")["etr"]) == (0, "within noise")
    assert verdicts(outcome, "high_water") == {"NH": "within noise"}
    assert "20% is assumed" in compared(nucmon, "1", "2").out
    assert compared(nucmon, "1", "2", "--equal", 5).status == 1
    assert compared(nucmon, "1", "3").status == 1


def test_a_mark_from_before_a_range_does_not_count_for_it():
    def sample(t, used, high):
        return Sample(t, {"pools": [{"name": "NH", "size": 100, "used": used, "high": high}]})

    run = Run("", None, 1.0, 0, Description("adabas", "", False, (), (), ()), {})
    timeline = MemoryTimeline(run, [sample(0, 0, 0), sample(1, 50, 90), sample(2, 30, 90)])
    [mark] = mark_differences(Span(timeline, 0, 1), Span(timeline, 1, 2), 3)
    assert (mark.before, mark.after, mark.verdict) == (90, 30, "better")
