"""The rules name the cause, not the symptom, on seconds whose figures are set by hand."""

from functools import cache

import pytest

from nucmon.adabas.adarun import M
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.advice.bottleneck import bottleneck
from nucmon.analysis.miss_curve import miss_curve
from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.remedy import command_line
from nucmon.diagnosis.rule import Case
from nucmon.metrics.figures import TIME_SHARES
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import STANDARD
from nucmon.source import Description

ENGINE = Description("engine", "", False, STANDARD, tuple(PARAMETERS.values()), ())
GIVEN = {"CLUSTER": "LOCAL", "nuclei": 1, "LBP": 8 * M, "LFIOP": 2 * M, "CLUCACHESIZE": 4 * M}
GIVEN |= {"NT": 8, "NC": 20, "FMXIO": 4, "workload.users": 8}


def second(*, given=(), system=(), tables=(), states="", **seconds):
    """One second of one nucleus with eight threads, given where its commands' time went."""
    work = dict.fromkeys(TIME_SHARES.values(), 0)
    for name, amount in seconds.items():
        work["cpu_work_us" if name == "cpu" else f"wait_{name}_us"] = int(amount * 1e6)
    work |= {"response_us": sum(work.values()), "commands": 1000, "processors": 2, "users": 8}
    work |= {"nuclei": 1, "logical_reads": 50_000, "physical_reads": 1000, **dict(system)}
    settings = Settings.starting_with(GIVEN | dict(given)).values
    nucleus = {**work, "nucleus": 1, "threads": settings["NT"], "thread_states": states}
    after = Sample(1, {"system": [work], "nuclei": [nucleus], **dict(tables)})
    return Case(ENGINE, Interval(STANDARD, Sample(0, {}), after), settings)


def pools(**fill_pct):
    rows = [{"name": name, "used": pct, "high": pct} for name, pct in fill_pct.items()]
    return {"pools": [{"nucleus": 1, "unit": "count", "size": 100, **row} for row in rows]}


def disk(container, **counts):
    return {"disks": [{"container": container, "volume": container, **counts}]}


def refused(code, parameter):
    return {"responses": [{"code": code, "subcode": 0, "parameter": parameter, "commands": 40}]}


CURVE = {
    "miss_curve": [
        {"lbp_pct": pct, "references": 5000, "misses": misses}
        for pct, misses in ((50, 800), (100, 400), (200, 20), (400, 10))
    ]
}
FULL = {"structure_full": 9, "changed_limit_bytes": M}
BEHIND = {"flush_us": 10**6, "changed_bytes": 8 * M, "changed_limit_bytes": 9 * M}
BACKLOG = {"offered_transactions": 1000, "backlog_transactions": 900}
NEAR_RATIO = {"other_rating_ppm": 150_000, "knee_ppm": 25_000, "knee_us": 0, "interactive_us": 0}
NEAR_RATIO |= {"favoured_us": 600_000, "batch_us": 180_000}
adviser = cache(lambda: Adviser(ENGINE))


@pytest.mark.parametrize(
    ("case", "problem", "remedy"),
    [
        (
            second(cpu=0.1, full=7, queued=90, hold=30, system=FULL),
            "structure-full",
            "CLUCACHESIZE=24M",
        ),
        (second(states="SS.S", system={"commands": 0}), "structure-full", "CLUCACHESIZE=24M"),
        (second(cpu=0.1, full=7, system=FULL | BEHIND), "structure-full", "FMXIO=16"),
        (second(cpu=0.1, system=BEHIND), "flush-lags", "FMXIO=16"),
        (
            second(cpu=0.3, flush=4, queued=50, given={"LFIOP": 0}),
            "flush-wait",
            "LFIOP=2M CLUCACHESIZE=24M",
        ),
        (second(cpu=0.3, flush=4, tables=pools(LP=100)), "flush-wait", "LP=4000"),
        (second(cpu=0.2, read=3, log=1), "disk-reads", "LBP=32M"),
        (second(cpu=0.2, read=3, tables=CURVE), "disk-reads", "LBP=16M"),
        (
            second(cpu=0.2, read=3, given={"CLUCACHEUNCHANGED": "YES", "CLUCACHESIZE": 64 * M}),
            "disk-reads",
            "CLUCACHESIZE=256M",
        ),
        (second(cpu=0.2, read=3, tables=pools(LBP=20)), "cold-pool", ""),
        (
            second(cpu=0.2, read=3, system={"directory_reclaims": 900}, given={"ELEMENTRATIO": 99}),
            "few-directory-entries",
            "DIRRATIO=2 ELEMENTRATIO=1",
        ),
        (second(cpu=0.2, log=7.5, queued=90), "few-threads", "NT=98"),
        (second(cpu=0.1, given={"NT": 200}, tables=pools(NT=10)), "many-threads", "NT=20"),
        (second(cpu=0.95, log=6, queued=90), "nucleus-saturated", "nuclei=2"),
        (second(cpu=0.95, queued=90, system={"processors": 1}), "processors-saturated", ""),
        (second(cpu=0.4, read=0.5, queued=7), "processor-wait", ""),
        (second(cpu=0.2, log=3), "log-limit", ""),
        (
            second(cpu=0.2, log=3, tables=disk("WORK", writes=10, write_bytes=57_000)),
            "log-buffers",
            "NWORK1BUFFERS=32",
        ),
        (second(cpu=0.2, log=1, hold=40, queued=2), "hold-contention", ""),
        (second(cpu=0.1, system=BACKLOG), "overload", ""),
        (second(cpu=0.1, system=NEAR_RATIO), "other-work", "workload.batch_pct=6"),
        (second(cpu=0.1, tables=pools(NC=90)), "nearly-full", "NC=40"),
        (second(cpu=0.2, hold=40, tables=refused(151, "NC")), "refusals", "NC=40"),
        (second(cpu=0.1, tables=refused(9, "TT")), "refusals", "TT=3600 TNAE=3700"),
        (second(cpu=0.1, tables=refused(22, "READONLY")), "refusals", "READONLY=NO"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named_with_its_remedy(case, problem, remedy):
    top = adviser().judge(case)[0]
    assert (top.problem, command_line(top, case)) == (problem, remedy)


def test_at_the_read_limit_neither_threads_nor_nuclei_are_advised():
    case = second(
        cpu=0.2, read=79, queued=900, given={"NT": 80}, tables=disk("DATA", busy_us=10**6)
    )
    [only] = adviser().judge(case)
    assert "More nuclei or threads will not help" in only.cause
    assert only.set.keys() == {"LBP"}


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (second(cpu=0.05, log=0.3), "Nothing is wrong"),
        (second(cpu=0.01, log=0.1, hold=0.8), "Nothing is wrong"),
        (second(cpu=0.2, log=3, system={"users": 100}), "Nothing is wrong"),
        (second(system={"commands": 0}), "Nothing is wrong"),
        (second(cpu=0.2, log=7.5, queued=90), "too few threads. Try NT=98. It costs 92%"),
    ],
)
def test_the_overview_tells_the_top_finding_in_a_sentence(case, words):
    assert words in bottleneck(case, adviser()).sentence


def test_what_was_not_measured_is_not_called_healthy():
    sample = Sample(1, {"system": [{"commands": 5}]})
    for before in (Sample(0, {}), sample):
        case = Case(ENGINE, Interval(STANDARD, before, sample), {})
        assert "keeps up" not in bottleneck(case, adviser()).sentence


def test_the_miss_curve_passes_through_the_measured_efficiency():
    points = miss_curve(second(tables=CURVE).interval)
    assert [point.buffer_efficiency for point in points] == [25, 50, 1000, 2000]


def imported(before, after, high=(10, 10)):
    """Fifteen minutes of SMF records, with the hold queue's mark at both ends."""
    base = {"commands": 0, "response_us": 0, "logical_reads": 0, "physical_reads": 0}
    totals = [base | before, base | {"logical_reads": 10**6} | after]
    pool = {"nucleus": 1, "name": "NH", "unit": "count", "size": 100}
    samples = [
        Sample(900 * n, {"system": [totals[n]], "pools": [{**pool, "high": high[n]}]})
        for n in (0, 1)
    ]
    case = Case(ENGINE, Interval(STANDARD, *samples), {"NH": 100, "CLUCACHESIZE": 64 * M})
    return [(each.problem, each.level, each.set) for each in adviser().judge(case)]


def test_an_import_is_judged_by_what_changed_in_its_time():
    assert imported({}, {}, high=(95, 95)) == [("old-peak", "info", {})]
    assert imported({}, {}, high=(60, 95)) == [("nearly-full", "warning", {"NH": 200})]
    assert imported({"structure_full": 0}, {"structure_full": 2000}) == [
        ("structure-full", "warning", {"CLUCACHESIZE": 128 * M})
    ]
    usual = {"commands": 5000, "response_us": 5000}
    assert imported(usual, {"commands": 10_000, "response_us": 12_000}) == []
    assert imported(usual, {"commands": 10_000, "response_us": 50_000})[0][0] == "slow-responses"
