"""Response times in an import, which shows how long commands took but not what they waited for."""

from collections.abc import Iterator

from nucmon.diagnosis.rule import Advice
from nucmon.formats.text import format_latency
from nucmon_plugins.adabas_advice.load import Load

_SLOWER = 3  # times the mean of the run until then
_FEWEST_COMMANDS = 1000


def judge(load: Load) -> Iterator[Advice]:
    earlier = next(iter(load.interval.before.tables.get("system", ())), {})
    commands, response_us = earlier.get("commands") or 0, earlier.get("response_us")
    if load.timed or not response_us or min(commands, load.count("commands")) < _FEWEST_COMMANDS:
        return
    usual_us, now_us = response_us / commands, load.figure("response_mean_us")
    if now_us >= _SLOWER * usual_us:
        yield Advice(
            "slow-responses",
            "warning",
            "workload",
            "Commands are much slower than before",
            f"They took {format_latency(now_us)} on average, against {format_latency(usual_us)} "
            "until then.",
            "The records do not say what commands waited for. Compare the commands by type, the "
            "reads and the high-water marks of this time with those before it.",
        )
