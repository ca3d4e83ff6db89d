"""An administrator asks what is wrong in a sample run, or in an imported listing."""

from pathlib import Path

import pytest

from nucmon.analysis.span import Span
from nucmon.diagnosis.findings import advise
from nucmon.live.runs import open_run
from nucmon.metrics.schema import Sample
from nucmon.recording.recorder import Recorder

LISTINGS = Path(__file__).parents[1] / "importing" / "listings"
DECKS = Path(__file__).parents[1] / "settings" / "decks"
CAUSES = {
    "stall": ("stall", "TT"),
    "structure-full": ("structure-full", "CLUCACHESIZE"),
    "small-buffer-pool": ("disk-reads", "LBP"),
    "too-few-threads": ("few-threads", "NT"),
    "hot-record": ("hold-contention", "workload.hot_pct"),
    "nucleus-failure": ("nucleus-down", "nuclei"),
    "sysplex-structure-full": ("structure-full", "CLUCACHESIZE"),
    "paging": ("paging", "CLUCACHESIZE"),
    "cfint-knee": ("knee", "workload.interactive_pct"),
    "coupling-facility-loss": ("facility-lost", "machine.duplex"),
    "log-bandwidth": ("log-channel", "machine.log_channels"),
    "dedicated-server": ("other-work", "workload.batch_pct"),
    "shared-queue": ("few-threads", "NT"),
}


def warnings_in(findings):
    return [(each["name"], each["set"]) for each in findings if each["level"] != "info"]


@pytest.mark.parametrize("name", CAUSES)
def test_the_top_finding_names_a_samples_cause(name):
    with open_run(name) as timeline:
        top = advise(Span.between(timeline, None, None))[0].advice
    assert (top.problem, top.name) == CAUSES[name]
    assert top.level != "info" and (top.set or top.command)


def test_a_nucleus_that_falls_behind_alone_is_no_overload(nucmon):
    found = nucmon("advise", "shared-queue", "--to", "76s", "--json").json["findings"]
    assert ("workload.routing", {"workload.routing": "shared"}) in warnings_in(found)
    assert "workload.rate" not in [each["name"] for each in found]


def test_a_healthy_run_gets_no_warning(nucmon):
    told = nucmon("advise", "healthy")
    assert (told.status, "Nothing is wrong" in told.out, "Warning" in told.out) == (0, True, False)


def test_a_finding_says_when_it_showed_what_it_cost_and_what_a_change_takes(nucmon):
    top = nucmon("advise", "structure-full", "--json").json["findings"][0]
    assert 6 <= top["start_s"] < top["end_s"] <= 17 and not top["lasting"]
    assert top["cost_pct"] > 25 and top["restart"] is True
    assert "(from 512K)" in top["message"]
    assert "Real Adabas needs a restart to change CLUCACHESIZE." in top["message"]
    cured = nucmon("advise", "structure-full", "--from", "18s", "--json").json
    assert "CLUCACHESIZE" not in dict(warnings_in(cured["findings"]))


def test_a_listing_is_judged_and_its_deck_gives_the_values(nucmon, tmp_path):
    nucmon("import", LISTINGS / "session-old-layout.txt")
    alone = nucmon("advise", "last", "--json").json["findings"]
    assert warnings_in(alone) == [("LBP", {}), ("NT", {"NT": 12})]
    assert "--deck" in alone[0]["message"]

    (tmp_path / "deck").write_text("ADARUN LBP=64M,NT=6,LWP=200000\n")
    found = nucmon("advise", "last", "--deck", "deck", "--json").json["findings"]
    assert warnings_in(found) == [("LBP", {"LBP": 128 << 20}), ("NT", {"NT": 12, "LWP": 384 << 10})]

    other = nucmon("advise", "last", "--deck", DECKS / "nucleus.jcl").out
    assert "Try       NT" not in other and "already has NT=24" in " ".join(other.split())
    assert "The deck has NT=24 where the run had 6." in other

    refused = nucmon("advise", "last", "--deck", DECKS / "mistakes.adarun")
    assert (refused.status, "line 7" in refused.err, refused.out) == (2, True, "")


def test_adamons_peak_of_threads_is_a_warning(nucmon):
    nucmon("import", LISTINGS / "adamon-summary.txt")
    assert warnings_in(nucmon("advise", "last", "--json").json["findings"]) == [("NT", {"NT": 32})]


def test_the_later_sections_of_a_listing_point_to_their_pools(nucmon, tmp_path):
    later = "900 formats had to be translated\n700 formats had to be overwritten\n"
    later += "3 throw-backs due to space problems\nHQ -pool NH= 9000 240,000 ( 95 %)\n"
    (tmp_path / "night").write_text((LISTINGS / "session-new-layout.txt").read_text() + later)
    nucmon("import", "night")
    found = nucmon("advise", "last", "--json").json["findings"]
    assert warnings_in(found) == [("NH", {"NH": 18_000}), ("LFP", {}), ("LWP", {})]
    assert found[-1]["title"] == "The buffer pool cannot be judged"


def test_an_incident_is_not_lost_in_a_long_runs_average(tmp_path):
    with open_run("healthy") as healthy:
        recorder = Recorder(tmp_path / "long.duckdb", healthy.run)
    full_us = 0
    for t in range(100):
        full_us += 30_000 * (40 <= t < 50)
        waits = {"wait_read_us": 0, "wait_full_us": full_us, "cpu_work_us": t * 10**6}
        counts = {"commands": t * 1000, "structure_full": full_us // 1000}
        recorder.add(Sample(t, {"system": [waits | counts]}))
    recorder.close()
    [found] = advise(Span.between(recorder, None, None))
    assert (found.advice.level, found.start_s, found.end_s) == ("warning", 39, 49)


def test_the_limit_that_ends_a_stall_is_not_blamed(nucmon):
    told = nucmon("advise", "stall", "--json").json
    assert told["verdict"]["culprit"].startswith("user ") and 6 <= told["verdict"]["since_s"] < 7
    assert warnings_in(told["findings"]) == [("TT", {})]
