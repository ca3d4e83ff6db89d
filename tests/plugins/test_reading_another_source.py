"""What every source gets, on the PostgreSQL sample and the host: screens, reports and alerts."""

from dataclasses import replace

import pytest
from console_driver import MEDIUM, SMALL, operating, paused_at

from nucmon.live.runs import open_run
from nucmon.metrics.declaring import reading
from nucmon.recording.header import run_from_json, run_to_json
from nucmon.source.look import Cell, Look, Page, RowList, View
from nucmon.ui.launch import replay_console

SAMPLE = "postgres-checkpoints"


@pytest.mark.parametrize("size", [SMALL, MEDIUM])
async def test_every_view_is_explained_and_none_speaks_of_the_engine(size):
    with open_run(SAMPLE) as run:
        async with operating(paused_at(replay_console(run), 30), size) as operator:
            controller, frame = operator.app.controller, operator.cursor.frame
            for key in "12345678":
                await operator.press(key)
                for _ in controller.screen.views(frame):
                    assert not {"nucleus", "adabas", "itr", "nuc"} & {
                        *operator.screen.lower().split()
                    }
                    await operator.press(".")
                terms = [
                    term
                    for each in controller.screen.panels(frame)
                    for term in each.glossary(frame)
                ]
                assert terms
                assert all(meaning for _, meaning in terms)
            await operator.press("2", "enter")
            assert "Statement" in operator.body
            assert "Cancel" not in operator.body  # a replay takes no commands


def test_reports_sql_and_scenarios_use_its_own_figures(nucmon, tmp_path):
    summary = nucmon("report", SAMPLE, "--json").json
    query = "SELECT sum(wal_bytes_per_s * elapsed_s) AS wal FROM intervals"
    [row] = nucmon("sql", SAMPLE, query, "--json").json
    assert row["wal"] == pytest.approx(summary["wal_bytes_per_s"] * summary["elapsed_s"])
    report = nucmon("report", SAMPLE).out
    assert "max_wal_size 32MB to 4GB" in report
    assert "Structure full" not in report
    assert nucmon("compare", SAMPLE, SAMPLE, "--fail-on", "temp_bytes_per_s").status == 0
    assert "ETR" in nucmon("compare", "healthy", SAMPLE).out
    settings = nucmon("scenario", SAMPLE).out.partition("[settings]")[2].partition("[[")[0]
    assert settings.strip() == '"max_wal_size" = "32MB"'


def test_a_users_alert_can_be_kept_to_one_source(nucmon, tmp_path, monkeypatch):
    (tmp_path / "config.toml").write_text(
        '[alerts.knee]\nenabled = false\n[alerts.lock_chain]\nsource = "postgres"\ntrigger = 9\n'
        '[alerts.memory_low]\nsource = "host"\ntrigger = 0.001\nreset = 0\nfor = 0\n'
    )
    monkeypatch.setenv("NUCMON_CONFIG", "config.toml")
    options = ("--duration", "1s", "--interval", "100ms", "--expect", "alerts.memory_low == 1")
    assert nucmon("run", "--source", "host", *options).status == 0


def test_a_received_description_that_names_what_it_lacks_is_refused():
    with open_run(SAMPLE) as timeline:
        run = timeline.run
    system, *rest = run.description.tables
    injected = replace(reading("users", "", ""), name='x" FROM read_text(')
    page = Page("Odd", "", (View((RowList("", "backends", (Cell("query", "", over="pid"),)),)),))
    for damage, message in (
        ({"tables": (replace(system, figures=(injected,)), *rest)}, "needs another name"),
        ({"look": Look(("etr",), (page,))}, "names the number 'query'"),
    ):
        damaged = replace(run, description=replace(run.description, **damage))
        with pytest.raises(ValueError, match=message):
            run_from_json(run_to_json(damaged))
