"""A recording of an incident, a live run, and the user's configuration file."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from console_driver import INCIDENT

from nucmon.cli.options import Plan, scenario_from
from nucmon.cli.start import started
from nucmon.live.runs import open_run
from nucmon.live.session import Session
from nucmon.recording.timeline import Timeline


@pytest.fixture(autouse=True)
def _a_colour_terminal(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("NUCMON_ASCII", "0")
    monkeypatch.setenv("TERM", "xterm-256color")


@pytest.fixture(scope="session")
def incident() -> Iterator[Timeline]:
    with open_run(str(INCIDENT)) as timeline:
        yield timeline


@pytest.fixture
def session(tmp_path: Path) -> Iterator[Session]:
    """The real engine under a light load, sampled ten times a second."""
    settings = ["workload.users=40", "workload.warehouses=2"]
    scenario = scenario_from(None, None, settings, None, "100ms", None)
    with started(Plan(scenario, "test", None, tmp_path / "live.duckdb", False)) as run:
        yield run.session


@pytest.fixture
def configure(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[[str], None]:
    def write(text: str) -> None:
        (tmp_path / "config.toml").write_text(text)
        monkeypatch.setenv("NUCMON_CONFIG", str(tmp_path / "config.toml"))

    return write
