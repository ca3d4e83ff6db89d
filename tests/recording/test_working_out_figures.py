"""Two samples give the figures of their definitions, and what is unknown stays unknown."""

import pytest
from made_up import samples_of
from metrics_reference import PAGE, page

from nucmon.analysis.noise import judge
from nucmon.formats import text
from nucmon.formats.text import format_compact
from nucmon.metrics.catalog import FIGURES
from nucmon.metrics.figures import TIME_SHARES, figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import STANDARD


def over(seconds, system, **tables):
    after = Sample(seconds, {"system": [system], **tables})
    return figures(Interval(STANDARD, Sample(0.0, {}), after))


def test_figures_follow_their_definitions():
    _, before, _, after = samples_of([700, 4000, 6000])
    found = figures(Interval(STANDARD, before, after))
    assert list(found) == list(FIGURES)
    expected = {
        "commands": 10_000,
        "etr": 5000,
        "itr": 100_000,
        "response_mean_us": 100,
        "response_p50_us": 100,
        "response_p99_us": 149,
        "buffer_efficiency": 10,
        "hit_rate_pct": 90,
        "reads_per_s": 10_000,
        "cpu_busy_pct": 2.5,
        "overhead_pct": 20,
        "on_cpu_pct": 10,
        "wait_read_pct": 90,
        "active_commands": 0.5,
        "nucleus_busy_pct": 5,
        "queue_fill_pct": 30,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_what_a_source_does_not_count_is_unknown():
    found = over(9000.0, {"commands": None, "physical_reads": 193_000})
    known = {name: value for name, value in found.items() if value is not None}
    assert known == {"elapsed_s": 9000, "reads_per_s": pytest.approx(21.44, abs=0.01)}


def test_cpu_time_without_its_causes_gives_itr_but_no_overhead():
    found = over(43_200.0, {"commands": 43_200_000, "cpu_work_us": 3600 * 10**6})
    assert (found["itr"], found["overhead_pct"], found["on_cpu_pct"]) == (12_000, None, None)


def test_an_idle_interval_has_rates_of_zero_and_no_ratios():
    _, before, after = samples_of([500, 0])
    found = figures(Interval(STANDARD, before, after))
    assert found["etr"] == found["cpu_busy_pct"] == 0
    for name in ("itr", "response_mean_us", "response_p99_us", "buffer_efficiency", *TIME_SHARES):
        assert found[name] is None


def test_a_counter_that_ran_backwards_makes_no_spike():
    before = Sample(1.0, {"system": [{"commands": 5, "cpu_work_us": 900, "cpu_io_us": 1}]})
    after = Sample(2.0, {"system": [{"commands": 9, "cpu_work_us": 100, "cpu_io_us": 2}]})
    found = figures(Interval(STANDARD, before, after))
    assert (found["etr"], found["itr"], found["overhead_pct"]) == (4, None, None)


def test_a_pool_that_misses_nothing_is_not_less_efficient_than_one_that_misses_once():
    perfect = over(1.0, {"logical_reads": 500, "physical_reads": 0})
    assert (perfect["buffer_efficiency"], perfect["hit_rate_pct"]) == (500, 100)


def test_an_efficiency_with_no_physical_read_is_shown_and_judged_as_a_lower_bound():
    def efficiency(logical_reads, physical_reads):
        counts = {"logical_reads": logical_reads, "physical_reads": physical_reads}
        return over(1.0, counts)["buffer_efficiency"]

    def judged(before, after):
        moved = judge("buffer_efficiency", efficiency(*before), efficiency(*after), 0.0, 3.0)
        return moved.verdict, moved.change_pct

    shown = FIGURES["buffer_efficiency"].format
    assert [shown(efficiency(5000, reads)) for reads in (0, 1)] == [">5,000", "5,000"]
    assert format_compact(efficiency(19_999, 0)) == ">19.9k"
    assert judged((900, 0), (100, 0)) == ("equal", None)
    assert judged((900, 1), (100, 0)) == ("unknown", None)
    assert judged((900, 90), (100, 0)) == ("better", None)
    assert judged((900, 0), (100, 10)) == ("worse", None)


def test_percentiles_do_not_depend_on_the_order_of_buckets():
    buckets = [(4000, 8000, 2), (1000, 2000, 98), (2000, 4000, 0)]
    rows = [dict(zip(("from_ns", "below_ns", "commands"), b, strict=True)) for b in buckets]
    found = over(1.0, {}, response_times=rows)
    assert found["response_p50_us"] == pytest.approx(1.51, abs=0.01)
    assert found["response_p99_us"] == 6


@pytest.mark.parametrize(
    ("formatter", "value", "written"),
    [
        (text.format_number, 1_140_272.4, "1,140,272"),
        (text.format_number, 99.96, "100"),
        (text.format_number, 26.84, "26.8"),
        (text.format_number, 0.0004, "0.0004"),
        (text.format_compact, 999_600, "1.00M"),
        (text.format_compact, 812, "812"),
        (text.format_size, 64 * 2**20, "64.0M"),
        (text.format_size, 1023, "1.00K"),
        (text.format_latency, 0.85, "850ns"),
        (text.format_latency, 999.9, "1.00ms"),
        (text.format_duration, 59.97, "1m00s"),
        (text.format_duration, 7500, "2h05m"),
        (text.format_clock, 90_061.9, "25:01:01"),
        (text.format_change, 12.46, "+12.5%"),
    ],
)
def test_numbers_are_written_briefly(formatter, value, written):
    assert formatter(value) == written
    assert formatter(None) == formatter(float("nan")) == "-"


def test_cleaning_removes_controls_and_keeps_other_scripts():
    assert text.clean("a\x1b[2J\x9bb\u202ec\n") == "a [2J b c "
    assert text.clean("Größe 倉庫 [b]") == "Größe 倉庫 [b]"


def test_the_manual_lists_the_declarations():
    assert PAGE.read_text() == page(), "run `make reference`"
