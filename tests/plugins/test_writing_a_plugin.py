"""The example package, installed by pip and used as its page describes."""

import subprocess
import sys
from pathlib import Path

import pytest
from console_driver import SMALL, operating, paused_at

from nucmon.live.runs import open_run
from nucmon.ui.launch import replay_console

EXAMPLE = Path(__file__).parents[2] / "plugins" / "example"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check", "--no-compile"]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
    subprocess.run([*pip, "--target", folder, EXAMPLE], check=True, capture_output=True)
    return folder


@pytest.fixture
def installed(site, monkeypatch):
    """Calling it uninstalls the example again."""
    monkeypatch.syspath_prepend(site)
    yield lambda: (sys.path.remove(str(site)), sys.modules.pop("nucmon_spool"))
    sys.modules.pop("nucmon_spool", None)


@pytest.fixture
def backlog(installed, nucmon, tmp_path):
    (tmp_path / "queue").mkdir()
    for number in range(12):
        (tmp_path / "queue" / f"[bold]job {number}").write_text("x" * number)
    options = ["--duration", "1s", "--interval", "100ms", "--record", "spool.duckdb"]
    expected = "waiting == 12 and alerts.backlog == 1"
    outcome = nucmon("run", "--source", "spool:queue", *options, "--expect", expected, "--json")
    assert outcome.status == 0, outcome.err
    return outcome


def test_listing_plugins_imports_none_and_checking_them_imports_all(installed, nucmon):
    listed = {(each["kind"], each["name"]): each for each in nucmon("plugins", "--json").json}
    assert listed["source", "spool"]["package"] == "nucmon-spool"
    assert {("source", "host"), ("importer", "spool-log"), ("exporter", "md")} < listed.keys()
    assert "nucmon_spool" not in sys.modules
    checked = nucmon("plugins", "--check")
    assert checked.status == 0
    assert "advice rule spool nucmon-spool 1.0 loads" in " ".join(checked.out.split())


def test_its_source_is_judged_by_its_rule_and_written_by_its_exporter(backlog, nucmon, tmp_path):
    assert (backlog.json["waiting"], backlog.json["etr"]) == (12, None)
    [finding] = nucmon("advise", "spool.duckdb", "--json").json["findings"]
    assert "12 files wait" in finding["message"]
    assert nucmon("export", "spool.duckdb", "files.md", "--table", "files").status == 0
    assert "| [bold]job 11 | 11 |" in (tmp_path / "files.md").read_text()


def test_its_importer_makes_a_run_of_a_log(installed, nucmon, tmp_path):
    lines = [
        "other",
        "spool: after 5 s, 2 arrived, 1 waiting",
        "spool: after 10 s, 30 arrived, 9 waiting",
    ]
    (tmp_path / "daemon.log").write_text("\n".join(lines))
    imported = nucmon("import", "daemon.log", "--json").json
    assert (imported["arrivals_per_s"], imported["waiting"]) == (3, 9)


async def test_its_recording_needs_no_plugin(backlog, installed, nucmon, tmp_path):
    installed()
    assert "no source named 'spool'" in nucmon("run", "--source", "spool:queue").err
    assert (
        "[bold]job 11"
        in nucmon("report", "spool.duckdb", "--html", "r.html").out
        + (tmp_path / "r.html").read_text()
    )
    query = "SELECT max(waiting) AS most FROM intervals"
    assert nucmon("sql", "spool.duckdb", query, "--json").json == [{"most": 12}]
    with open_run("spool.duckdb") as run:
        async with operating(paused_at(replay_console(run), 1), SMALL) as operator:
            assert operator.line_with("1 Queue").split() == ["1", "Queue", "2", "Log"]
            assert "▲ backlog" in operator.screen
            assert "[bold]job 0" in operator.body
