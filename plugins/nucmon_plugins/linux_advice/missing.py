"""Says that nothing can be ruled out when the figures for it are missing."""

from collections.abc import Iterator

from nucmon.adabas.linux.areas import THREADS, USERS
from nucmon.diagnosis.rule import UNKNOWN, Advice
from nucmon.formats.text import listed
from nucmon.metrics.schema import Kind
from nucmon_plugins.linux_advice.nucleus import Nucleus


def judge(nucleus: Nucleus) -> Iterator[Advice]:
    hits = (nucleus.count("logical_reads"), nucleus.count("stated_hit_pct"))
    given = {
        "the rate of commands": nucleus.count("commands") is not None,
        "the hit rate": hits != (None, None),
        "the use of threads": bool(nucleus.now.pool(THREADS)),
        "the use of the user queue": bool(nucleus.now.pool(USERS)),
    }
    if any("active_us" in table.names(*Kind) for table in nucleus.case.description.tables):
        given["the commands that wait"] = nucleus.count("active_us") is not None
    if missing := [what for what, is_given in given.items() if not is_given]:
        yield Advice(
            UNKNOWN,
            "info",
            "workload",
            "Figures are missing",
            f"Nothing here gives {listed(missing, 'or')}.",
            "The whole output of `adamon display=high_water` has them all, and so has the REST "
            "server.",
        )
