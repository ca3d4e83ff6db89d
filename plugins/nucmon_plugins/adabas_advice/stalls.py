"""A stall: commands wait, and none ends."""

from collections.abc import Iterator
from dataclasses import replace

from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_duration, format_number
from nucmon_plugins.adabas_advice.blockers import head_of_chain
from nucmon_plugins.adabas_advice.load import Load

_WAITS = {
    "queued": "in the command queue. The nuclei take none of them, as during SYNCC or a restart",
    "read": "for blocks from disk. A disk has stopped answering",
    "log": "for WORK and PLOG. The disk of a log has stopped answering",
    "hold": "for held records",
}


def judge(load: Load) -> Iterator[Advice]:
    """A stall whose cause has a rule of its own is reported under that cause."""
    explained = load.stalled or load.stuck_in("S") or load.stuck_in("F")
    if not load.standing or explained or load.figure("wait_rebuild_pct"):
        return
    seconds = load.seconds
    evidence = (
        f"No command ended in {format_duration(round(seconds, 1))}, while "
        f"{format_number(round(load.waiting))} waited."
    )
    cost_s = load.waiting * seconds
    title = "Work has stalled"
    if head := head_of_chain(load.interval):
        cause = (
            "A record stays held until its transaction ends, and this one has not ended. STOPU "
            "backs it out, as TT would in the end. The program should commit before it waits for "
            "anything else."
        )
        stall = Advice("stall", "error", "TT", title, evidence, cause, cost_s=cost_s)
        yield replace(stall, command=head.stop, culprit=head.culprit, age_s=head.waited_s)
    else:
        cause = f"They wait {_WAITS[max(_WAITS, key=load.wait_s)]}."
        yield Advice("stall", "error", "TT", title, evidence, cause, {}, cost_s)
