"""The sentence on the overview names the cause, not the symptom."""

import pytest

from nucmon.analysis.bottleneck import bottleneck
from nucmon.metrics.figures import TIME_SHARES
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.metrics.tables import STANDARD

COLD_POOL = {"nucleus": 1, "name": "LBP", "size": 100, "used": 20}
COMMAND_QUEUE_FULL = {"code": 151, "subcode": 0, "parameter": "NC", "commands": 40}


def second(*, tables=None, states="", users=8, commands=1000, structure_full=0, **seconds):
    """One second of one nucleus with eight threads, given where its commands' time went."""
    spent = dict.fromkeys(TIME_SHARES.values(), 0)
    for name, amount in seconds.items():
        spent["cpu_work_us" if name == "cpu" else f"wait_{name}_us"] = int(amount * 1e6)
    work = {**spent, "commands": commands, "response_us": sum(spent.values())}
    work |= {"structure_full": structure_full, "logical_reads": 5000, "physical_reads": 1000}
    nucleus = {**work, "nucleus": 1, "threads": 8, "thread_states": states}
    after = {
        "system": [{**work, "processors": 2, "users": users}],
        "nuclei": [nucleus],
        **(tables or {}),
    }
    return Interval(STANDARD, Sample(0, {}), Sample(1, after))


@pytest.mark.parametrize(
    ("interval", "cause", "words"),
    [
        (second(cpu=0.05, log=0.3), "none", "keeps up"),
        (second(cpu=0.2, log=3, users=100), "none", "keeps up"),
        (second(commands=0), "none", "no command"),
        (second(cpu=0.1, full=7, queued=90, hold=30, structure_full=9), "full", "CLUCACHESIZE"),
        (second(commands=0, states="SS.S"), "full", "CLUCACHESIZE"),
        (second(cpu=0.3, flush=4, queued=50), "flush", "LFIOP"),
        (second(cpu=0.1, tables={"responses": [COMMAND_QUEUE_FULL]}), "queue", "Raise NC"),
        (second(cpu=0.2, log=1, hold=40, queued=2), "hold", "others hold"),
        (second(cpu=0.95, log=6, queued=90), "cpu", "Nucleus 1 is saturated"),
        (second(cpu=0.2, log=7.5, queued=90), "threads", "waiting for the log"),
        (second(cpu=0.2, read=3, log=1), "read", "efficiency of 5.00. Raise LBP"),
        (second(cpu=0.2, read=3, tables={"pools": [COLD_POOL]}), "read", "still have room"),
        (second(cpu=0.2, log=3), "log", "WORK and PLOG"),
    ],
)
def test_the_cause_is_named(interval, cause, words):
    found = bottleneck(interval)
    assert (found.cause, words in found.sentence) == (cause, True), found.sentence


def test_what_was_not_measured_is_not_called_healthy():
    only_commands = Sample(1, {"system": [{"commands": 5}]})
    assert bottleneck(Interval(STANDARD, Sample(0, {}), only_commands)).cause == "unknown"
    assert bottleneck(Interval(STANDARD, only_commands, only_commands)).cause == "unknown"
