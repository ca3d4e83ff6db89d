"""The screens of a modelled machine, on the recordings of its sample runs."""

import re
from itertools import pairwise

import pytest
from console_driver import MEDIUM, SMALL, operating, paused_at

from nucmon.live.runs import open_run
from nucmon.metrics.interval import Interval
from nucmon.ui.launch import replay_console


def most_charged_t(timeline):
    samples = timeline.totals(0, len(timeline) - 1, len(timeline))
    intervals = (Interval(timeline.run.description.tables, *pair) for pair in pairwise(samples))
    return max(intervals, key=lambda interval: interval.system["knee_us"]).after.t


def point(operator):
    """The line and column of the present point, below the legend."""
    lines = operator.body.splitlines()
    return next((y, line.index("●")) for y, line in enumerate(lines) if re.match("│.*●", line))


@pytest.mark.parametrize("size", [SMALL, MEDIUM], ids=["80x24", "132x43"])
async def test_the_point_climbs_the_knee_curve_and_cfint_leads_the_jobs(size):
    with open_run("cfint-knee") as timeline:
        async with operating(paused_at(replay_console(timeline), 35), size) as operator:
            await operator.press("0")
            assert "knee 29.2%" in operator.body
            assert "within the guideline" in operator.body
            low, left = point(operator)

            await operator.enter(f"@{most_charged_t(timeline)}")
            assert "past the knee: CFINT takes" in operator.body
            assert "▲ knee" in operator.screen
            high, right = point(operator)
            assert high < low
            assert right > left

            await operator.press("2")
            assert "CFINT01" in operator.line_with("►")
            assert "interactive" in operator.line_with("USER")


async def test_a_dedicated_server_shows_its_ratio_and_warns_before_it_is_crossed():
    with open_run("dedicated-server") as timeline:
        async with operating(paused_at(replay_console(timeline), 30), SMALL) as operator:
            await operator.press("0")
            assert "free of CFINT down to 3:1" in operator.body
            await operator.enter("@80")
            assert re.search(r"Ratio +3\.\d:1", operator.body)
            assert "Little is left" in operator.body
            await operator.enter("@200")
            assert "under 3:1" in operator.body


async def test_the_shared_queue_stands_beside_fixed_routing():
    with open_run("shared-queue") as timeline:
        async with operating(paused_at(replay_console(timeline), 120), MEDIUM) as operator:
            await operator.press("5", "f11")
            assert "Shared queue depth" in operator.body
            assert re.search(r"│[ ►]+shared .*[um]s +\d\.\d% ", operator.body)
            assert re.search(r"│[ ►]+fixed .*[um]s +- ", operator.body)


async def test_the_host_shows_none_of_a_models_figures(incident):
    async with operating(paused_at(replay_console(incident), 13)) as operator:
        await operator.press("3")
        assert "Coherence" in operator.body
        for modelled_only in ("Pages/s", "Jobs", "Past knee"):
            assert modelled_only not in operator.body


async def test_the_machines_own_figures_stand_beside_the_engines():
    with open_run("coupling-facility-loss") as timeline:
        async with operating(paused_at(replay_console(timeline), 92)) as operator:
            for key, label in (
                ("3", "Page wait"),
                ("4", "Arms busy"),
                ("5", "Coupling facility busy"),
            ):
                await operator.press(key)
                assert "%" in operator.line_with(label).partition(label)[2]
            assert " 0.0%" not in operator.line_with("Rebuild wait").partition("Rebuild wait")[2]
            await operator.press("3")
            assert "PLOG switches" in operator.body
            assert "▼Flushes" in operator.body
            await operator.enter("@30")
            await operator.press("0")
            assert "its largest part is" in operator.body


async def test_no_volume_is_more_than_fully_busy():
    """A modelled task runs a little ahead of the sample's clock, and so does its time."""
    with open_run("sysplex-structure-full") as timeline:
        async with operating(paused_at(replay_console(timeline), 40), MEDIUM) as operator:
            await operator.press("4")
            assert max(map(float, re.findall(r"([\d.]+)% [■·]", operator.body))) == 100
