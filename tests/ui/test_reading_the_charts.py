"""An operator reads values and times off the charts, without relying on colour."""

import re
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from console_driver import MEDIUM, SMALL, operating, paused_at

from nucmon.live.runs import open_run
from nucmon.metrics.schema import Sample
from nucmon.recording.recorder import Recorder
from nucmon.ui.launch import replay_console
from nucmon.ui.panels.plot import Plot


@pytest.mark.parametrize(("ascii_only", "glyphs"), [("0", "█░▒"), ("1", "#.%")])
async def test_the_overview_stacks_the_average_number_of_commands_in_each_wait(
    incident, tmp_path, monkeypatch, ascii_only, glyphs
):
    """One command works and two wait for reads. From 14:03:00 on, five more wait for a hold."""
    monkeypatch.setenv("NUCMON_ASCII", ascii_only)
    cpu, read, hold = glyphs
    run = replace(incident.run, started=datetime(2026, 3, 1, 14, 2, 50, tzinfo=UTC))
    with closing(Recorder(tmp_path / "waits.duckdb", run)) as recorder:
        for t in range(21):
            seconds = {"cpu_work_us": t, "wait_read_us": 2 * t, "wait_hold_us": 5 * max(t - 10, 0)}
            system = {name: value * 1_000_000 for name, value in seconds.items()}
            recorder.add(Sample(float(t), {"system": [system]}))
        async with operating(paused_at(replay_console(recorder), 20), SMALL) as operator:
            *rows, axis = operator.body.splitlines()[5:14]
    assert rows[0].startswith(" Active commands   8.00      8")
    assert rows[2].startswith(f" {hold} Hold            5.00      6")
    assert axis.startswith(" 14:02:50 to 14:03:10")
    tick = axis.index("14:03:00") - 1
    before, after = ("".join(row.ljust(80)[x] for row in rows) for x in (tick - 1, tick))
    assert before == " " * 5 + read * 2 + cpu
    assert after == hold * 5 + read * 2 + cpu


@pytest.mark.parametrize("size", [SMALL, MEDIUM])
@pytest.mark.parametrize("name", ["structure-full", "cfint-knee", "postgres-checkpoints"])
async def test_every_chart_has_a_value_axis_and_clock_times(name, size):
    charts = 0
    with open_run(name) as run:
        async with operating(paused_at(replay_console(run), 20), size) as operator:
            for key in "1234567890":
                await operator.press(key)
                screen = operator.app.controller.screen
                for _ in range(screen.place(operator.cursor.frame)[1]):
                    plots = sum(isinstance(panel, Plot) for panel in screen.layout().panels())
                    times = re.findall(r"\d\d:\d\d:\d\d to \d\d:\d\d:\d\d +└", operator.body)
                    assert len(times) == plots, operator.screen
                    assert len(re.findall(r"\d\S*┤", operator.body)) >= plots
                    charts += plots
                    await operator.press("f11")
    assert charts >= 4
