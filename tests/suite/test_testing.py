"""Running scenarios as a test suite in CI."""

import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

from nucmon.experiments.suite.baseline import read_baseline
from nucmon.experiments.suite.judging import judge
from nucmon.experiments.suite.members import Overrides, find_members
from nucmon.experiments.suite.report import junit_xml, suite_json, suite_lines
from nucmon.experiments.suite.running import Repeat, measure
from nucmon.live.runs import open_run

VERSION_1 = Path(__file__).parent / "data" / "baseline-v1.json"
MODEL = """duration = "2s"
[settings]
machine = "zec12"
database = "orders-small"
CLUSTER = "NO"
"machine.scale" = "1/8"
"workload.users" = 20
"""


def test_a_folder_gives_a_table_and_junit_and_keeps_what_failed(nucmon, tmp_path):
    (folder := tmp_path / "suite").mkdir()
    (folder / "a <b>.toml").write_text(
        MODEL + "[[expect]]\nthat = 'etr > 1'\n[[expect]]\nthat = 'p95 < 1ns'"
    )
    (folder / "later.toml").write_text("skip = 'needs a server'\n" + MODEL)
    outcome = nucmon(
        "test", "suite", "--junit", "r.xml", "--save-baseline", "b.json", "--repeat", 1
    )
    assert outcome.status == 1, outcome.err
    assert "Failed: p95 < 1ns: p95 = " in outcome.out
    assert outcome.out.endswith("Failed: 1, skipped: 1\n")
    assert not (tmp_path / "b.json").exists()

    root = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == [*"4101"]
    [failed] = root.findall(".//testcase[failure]")
    assert (failed.get("classname"), failed.get("name")) == ("a <b>", "p95 < 1ns")

    [told] = (tmp_path / "nucmon-failures").glob("*.txt")
    facts = dict(line.strip().split(": ", 1) for line in told.read_text().splitlines())
    _, command, recording = shlex.split(facts["Replay"])
    assert command == "replay"
    verdict = nucmon("report", recording, "--json").json["verdict"]
    assert facts["Verdict"].startswith(verdict["title"])


def test_a_saved_baseline_is_read_back_and_one_run_cannot_tell(nucmon, tmp_path):
    (tmp_path / "m.toml").write_text(MODEL + "[[compare]]\nfigure = 'command.ET.etr'")
    assert nucmon("test", "m.toml", "--repeat", 1, "--save-baseline", "b.json").status == 0
    assert [path.name for path in sorted(tmp_path.iterdir())] == ["b.json", "m.toml"]
    slower = ["--set", "workload.users=2", "--repeat", 1]
    outcome = nucmon("test", "m.toml", "--baseline", "b.json", *slower, "--json")
    assert (outcome.status, outcome.json["status"]) == (4, "cannot tell")
    [scenario] = outcome.json["scenarios"]
    assert scenario["checks"][-1]["change_pct"] < -50
    assert "workload.users" in scenario["notes"][0]


def test_a_run_that_dies_is_an_error_and_is_not_repeated(nucmon, tmp_path):
    (tmp_path / "p.py").write_text("import os\nos._exit(0)")
    (tmp_path / "p.toml").write_text("program = 'p.py'")
    outcome = nucmon("test", "p.toml", "--repeat", 3, "--json")
    assert (outcome.status, len(outcome.json["scenarios"][0]["runs"])) == (3, 1)


def test_a_run_is_stopped_at_its_time_limit(nucmon):
    outcome = nucmon("test", "healthy", "--timeout", "50ms")
    assert (outcome.status, "stopped at the limit of 50ms" in outcome.out) == (3, True)


@pytest.fixture(scope="module")
def healthy():
    """Judges the sample's scenario, as if its runs had been this many times as fast."""
    [member] = find_members(["healthy"], Overrides())
    member = replace(member, scenario=replace(member.scenario, expectations=()))
    with open_run("healthy") as timeline:
        measured = measure(member, timeline)

    def result(baseline, *factors):
        repeats = []
        for seed, factor in enumerate(factors):
            scaled = replace(measured, values={"etr": measured.values["etr"] * factor})
            repeats.append(Repeat(seed, Path(), Path(), measured=scaled))
        return judge(member, repeats, len(repeats), read_baseline(str(baseline), [member]))

    return result


@pytest.mark.parametrize("baseline", [VERSION_1, "healthy"], ids=["version 1", "recording"])
def test_a_loss_against_a_baseline_fails_and_shows_the_worst_run(healthy, baseline):
    assert healthy(baseline, 1.0, 0.99, 1.01).status == "passed"
    result = healthy(baseline, 0.71, 0.69, 0.7)
    assert (result.status, result.shown.seed) == ("failed", 1)


def test_cannot_tell_is_a_pass_nowhere(healthy, tmp_path):
    other = tmp_path / "other.json"
    other.write_text(VERSION_1.read_text().replace('"healthy"', '"renamed"'))
    for result in (healthy(VERSION_1, 0.5, 1.5, 1.0), healthy(other, 1.0, 1.0)):
        assert suite_json([result])["passed"] is False
        assert list(suite_lines([result]))[-1] == "Cannot tell: 1"
        [error] = ElementTree.fromstring(junit_xml([result])).iter("error")
        assert error.get("type") == "cannot tell"


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["empty"], "has no .toml file"),
        (["helthy"], "perhaps healthy"),
        (["m.toml", "endless.toml"], "endless.toml would never end"),
        (["m.toml", "typo.toml"], "typo.toml:3: column 1"),
        (["m.toml", "other/m.toml"], "have the same name"),
        (["m.toml", "--repeat", 0], "--repeat: 0 is out of range"),
        (["m.toml", "--fail-on", "p99"], "goes with --baseline"),
        (["m.toml", "--baseline", "b.json", "--fail-on", "flushes"], "which way is better"),
        (["m.toml", "--baseline", "b.json", "--tolerance", "0.1"], "like 10% or 0.5%"),
        (["m.toml", "--baseline", "none.json"], "--save-baseline FILE"),
        (["m.toml", "--baseline", "m.toml"], "m.toml is not a baseline"),
        (["m.toml", "--baseline", "new.json"], "of version 2"),
        (["m.toml", "--save-baseline", "b.json"], "add --overwrite"),
        (
            ["m.toml", "--baseline", "b.json", "--save-baseline", "./b.json", "--overwrite"],
            "itself",
        ),
        (["m.toml", "--junit", "other/../m.toml"], "itself"),
        (["--junit", "typo.toml", "m.toml"], "only a file named *.xml"),
        (["m.toml", "--keep", "b.json/failures"], "a file is in the way"),
    ],
)
def test_a_mistake_is_refused_before_any_run(nucmon, tmp_path, arguments, says):
    for folder in ("empty", "other"):
        (tmp_path / folder).mkdir()
    texts = {"m.toml": MODEL, "other/m.toml": MODEL, "endless.toml": "seed = 1"}
    texts |= {"typo.toml": "duration = 1\n[[expect]]\nthat = 'ert > 1'"}
    for name, text in {**texts, "new.json": json.dumps({"version": 2})}.items():
        (tmp_path / name).write_text(text)
    shutil.copy(VERSION_1, tmp_path / "b.json")
    outcome = nucmon("test", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert says in outcome.err
    assert "Running" not in outcome.err
