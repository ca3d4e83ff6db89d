"""A plugin that fails to load, raises, hangs or talks nonsense."""

import sys
import threading
from dataclasses import replace

import pytest

from nucmon.analysis.summary import summary
from nucmon.live import guarded
from nucmon.metrics.declaring import counter
from nucmon.metrics.schema import Sample, Table
from nucmon.source import Description, Operation, plugins
from nucmon.source.look import Look
from nucmon.source.watching import Watcher
from nucmon.ui.screens import offered

ENTRY_POINTS = f"""
[nucmon.sources]
moody = {__name__}:Moody
misdescribed = {__name__}:Misdescribed
broken = broken_plugin:source
sleepy = sleepy_plugin:source

[nucmon.exporters]
broken = {__name__}:broken_exporter
"""
WAKE = threading.Event()


class Moody(Watcher):
    """A thousand commands a second, and whatever a test makes of its next samples."""

    tables = (
        Table("system", "", (counter("commands", ""),)),
        Table("moods", "", (counter("swings", ""),)),
    )
    description = Description("moody", "", False, tables, (), (Operation("CRASH", ""),))
    trouble = None

    def sample(self):
        t = self.now()
        return Moody.trouble() if Moody.trouble else Sample(t, {"system": [{"commands": t * 1000}]})

    def operate(self, name, argument):
        sys.exit("goodbye")


class Misdescribed(Moody):
    description = replace(Moody.description, look=Look(("etr", "happiness"), ()))


def broken_exporter(table, path):
    path.write_text("half of it")
    raise KeyError("oops")


@pytest.fixture(autouse=True)
def _installed(tmp_path, monkeypatch):
    about = tmp_path / "site" / "bad-1.0.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: bad\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(ENTRY_POINTS)
    (about.parent / "broken_plugin.py").write_text("import its_missing_dependency")
    (about.parent / "sleepy_plugin.py").write_text(f"import {__name__}\n{__name__}.WAKE.wait()")
    monkeypatch.syspath_prepend(about.parent)
    WAKE.clear()
    yield
    Moody.trouble = None
    WAKE.set()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("broken", "failed to load (broken_plugin:source): ModuleNotFoundError"),
        ("misdescribed", "its headline names the figure 'happiness', which is not declared"),
    ],
)
def test_a_source_that_cannot_start_says_why(nucmon, name, message):
    outcome = nucmon("run", "--source", name)
    assert (outcome.status, outcome.out) == (3, "")
    assert message in outcome.err


def test_an_import_that_hangs_is_given_up(nucmon, monkeypatch):
    monkeypatch.setattr(plugins, "LOAD_LIMIT_S", 0.1)
    assert "no answer within 100ms" in nucmon("run", "--source", "sleepy").err


def test_checking_names_what_fails_and_lists_the_rest(nucmon):
    WAKE.set()
    outcome = nucmon("plugins", "--check", "--json")
    states = {each["name"]: each["state"] for each in outcome.json if each["kind"] == "source"}
    assert (outcome.status, states["broken"], states["moody"]) == (1, "failed", "loads")


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: None, "AttributeError"),
        (lambda: Sample(1, {"system": [{"commands": "many"}]}), "system.commands takes a number"),
        (lambda: Sample(1, {"system": [{"comands": 1}]}), "system.comands is not declared"),
        (WAKE.wait, "no answer within 1s"),
    ],
)
def test_a_failed_sample_is_unknown_and_the_run_goes_on(
    watch, latest, until, monkeypatch, trouble, message
):
    if trouble == WAKE.wait:
        monkeypatch.setattr(guarded, "READ_LIMIT_S", 1)
    session = watch("moody")
    timeline = session.timeline
    Moody.trouble = trouble
    assert latest(session, "system") == [{}]
    assert session.execute("MARK still here").ok
    Moody.trouble = None
    WAKE.set()
    until(lambda: "The source moody answers again" in [event.text for event in timeline.events()])
    assert latest(session, "system")[0]["commands"] > 0
    assert sum(message in event.text for event in timeline.events()) == 1
    _, rates = timeline.query("SELECT etr, elapsed_s FROM intervals")
    assert None in [etr for etr, _ in rates]
    assert all(abs(etr - 1000) * seconds <= 1.01 for etr, seconds in rates if etr is not None)


def test_a_run_that_ends_in_failed_samples_is_summed_up_to_them(watch, latest):
    session = watch("moody")
    latest(session, "system")
    Moody.trouble = lambda: 1 / 0
    latest(session, "system")
    whole = summary(session.timeline)
    assert whole["commands"] > 0
    assert abs(whole["etr"] - 1000) * whole["elapsed_s"] <= 1.01  # counts are whole numbers


@pytest.mark.parametrize(("good", "message"), [(0, "no sample"), (1, "only one sample")])
def test_a_run_that_measured_nothing_has_failed(nucmon, good, message):
    samples = iter([Sample(0, {"system": [{"commands": 0}]})] * good)
    Moody.trouble = lambda: next(samples)
    outcome = nucmon("run", "--source", "moody", "--duration", "0.2s", "--interval", "100ms")
    assert outcome.status == 3
    assert f"{message} succeeded. The source moody failed to take a sample" in outcome.err


def test_an_operation_that_exits_is_only_refused(watch):
    session = watch("moody")
    answer = session.execute("crash")
    assert (answer.ok, answer.lines) == (
        False,
        ["The source moody failed at CRASH: SystemExit: goodbye"],
    )
    assert session.ended is None


def test_only_the_screens_that_it_can_fill_are_offered():
    assert [each.name for each in offered(Moody.description)] == ["Overview", "Tables", "Log"]


def test_an_exporter_that_raises_leaves_no_file(nucmon, tmp_path):
    outcome = nucmon("export", "healthy", "out.broken")
    assert (outcome.status, list(tmp_path.glob("*out*"))) == (3, [])
    assert "The exporter broken failed to write intervals to out.broken: KeyError" in outcome.err
