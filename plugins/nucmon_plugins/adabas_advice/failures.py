"""What has failed: a nucleus, or a sysplex's coupling facility."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_duration, format_number
from nucmon_plugins.adabas_advice.load import Load


def judge(load: Load) -> Iterator[Advice]:
    if lost := load.lost_nuclei:
        yield Advice(
            "nucleus-down",
            "error",
            "nuclei",
            f"Nucleus {lost[0]} has failed" if len(lost) == 1 else f"{len(lost)} nuclei failed",
            f"{load.count('nuclei')} of {load.setting('nuclei')} nuclei are left, with an ETR of "
            f"{format_number(load.figure('etr'))}.",
            "A cancelled nucleus's open transactions are backed out with response 9. Any other "
            "nuclei carry its users until it is started again.",
            command=f"START {lost[0]}",
        )
    if standing_s := load.seconds * load.figure("wait_rebuild_pct") / 100:
        yield Advice(
            "facility-lost",
            "error",
            "machine.duplex",
            "A coupling facility was lost",
            f"The nuclei stood still for {format_duration(standing_s)} while its structures were "
            "rebuilt.",
            "A duplexed structure survives the loss with no pause. IBM measured 12% more processor "
            "time for duplexing both within a machine, and 32% across a link.",
            {} if load.has("machine.duplex", "both") else {"machine.duplex": "both"},
            load.case.command_time_s * standing_s / load.seconds,
        )
