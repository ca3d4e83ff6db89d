"""The Linux rules, on the tables as a live source fills them."""

from dataclasses import replace

import pytest

from nucmon.adabas.linux import areas, description
from nucmon.adabas.linux.areas import pool_row
from nucmon.diagnosis.rule import Case
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.source import Description, Operation
from nucmon_plugins.linux_advice import advise

LIVE = Description(
    description.NAME,
    "",
    False,
    description.tables(),
    tuple(replace(p, maximum=20) if p.name == "NT" else p for p in description.parameters()),
    (Operation("STOPU", ""),),
)
SETTINGS = {"NT": 12, "NU": 400, "LBP": 64 << 20, "LWP": 16 << 20}
BUSY = {
    "commands": 5000,
    "active_us": 0,
    "transactions": 500,
    "logical_reads": 90_000,
    "physical_reads": 100,
}
POOLS = [pool_row(areas.THREADS, size=12, used=2), pool_row(areas.USERS, size=400, used=90)]
BLOCKER = {"user": 58, "name": "batch01", "file": "22", "isn": 7, "waiting": 12}


def judged(grown=None, source=LIVE, pools=(), **tables):
    """Five seconds in which the counters grew so, and the other tables stayed as given."""
    counts = BUSY | (grown or {})
    tables["pools"] = list({row["name"]: row for row in (*POOLS, *pools)}.values())
    earlier = {**tables, "flush_reasons": [], "system": [dict.fromkeys(counts, 0)]}
    samples = Sample(10, earlier), Sample(15, {**tables, "system": [counts]})
    return list(advise(Case(source, Interval(source.tables, *samples), SETTINGS)))


def test_a_healthy_or_idle_nucleus_gets_no_finding():
    assert judged() == judged(dict.fromkeys(BUSY, 0)) == []


def test_a_stall_names_the_user_to_stop():
    [stall] = judged({"commands": 0}, blockers=[BLOCKER])
    assert (stall.problem, stall.level, stall.command) == ("stall", "error", "STOPU=58")
    assert stall.culprit.name == "batch01"
    assert "holds ISN 7 of file 22, and 12 users wait" in stall.culprit.story


def test_a_monitors_own_commands_do_not_hide_a_stall():
    blockers = [BLOCKER | {"longest_wait_ms": 9000}]
    assert judged({"commands": 4, "transactions": 0}, blockers=blockers)[0].problem == "stall"


def test_contention_offers_no_command_that_the_source_lacks():
    [advice] = judged(source=replace(LIVE, operations=()), blockers=[BLOCKER])
    assert (advice.problem, advice.culprit.number, advice.command) == ("hold-contention", 58, "")


FULL = [pool_row(areas.THREADS, size=12, used=12)]
SPACE = [{"name": "DATA1", "container": "DATA", "size_bytes": 1000, "free_bytes": 40}]


@pytest.mark.parametrize(
    ("given", "level", "problem", "values"),
    [
        (
            {"pools": FULL, "nuclei": [{"nucleus": 1, "queued": 30}]},
            "warning",
            "few-threads",
            {"NT": 20},
        ),
        (
            {"pools": [pool_row(areas.USERS, size=400, used=400)]},
            "error",
            "nearly-full",
            {"NU": 800},
        ),
        ({"pools": [pool_row(areas.USERS, size=400, used=9, high=400)]}, "info", "nearly-full", {}),
        ({"containers": SPACE}, "warning", "nearly-full", {}),
        ({"grown": {"physical_reads": 9000}}, "warning", "disk-reads", {"LBP": 128 << 20}),
        ({"grown": {"space_throwbacks": 5}}, "warning", "space-throwbacks", {"LWP": 32 << 20}),
        ({"grown": {"isn_throwbacks": 900}}, "warning", "hold-contention", {}),
        ({"grown": {"throwbacks": 900}}, "warning", "throwbacks", {}),
        (
            {"flush_reasons": [{"reason": "space", "flushes": 2}]},
            "warning",
            "flush-wait",
            {"LBP": 128 << 20},
        ),
        ({"grown": {"commands": None}}, "info", "unknown", {}),
    ],
)
def test_each_cause_gets_one_finding_with_a_value_within_limits(given, level, problem, values):
    assert [(a.level, a.problem, a.set) for a in judged(**given)] == [(level, problem, values)]


def test_busy_threads_are_enough_while_nothing_queues():
    assert judged(pools=FULL, nuclei=[{"nucleus": 1, "queued": 0}]) == []


def test_without_the_command_queue_it_cannot_tell():
    assert [each.problem for each in judged({"active_us": None})] == ["unknown"]
