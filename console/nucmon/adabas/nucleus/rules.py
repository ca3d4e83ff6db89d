"""Checks combinations of settings: errors if the engine cannot run them, warnings if it can."""

import os
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from nucmon.adabas.nucleus.autotune import bounds_findings
from nucmon.adabas.nucleus.catalog import MAX_NUCLEI, PARAMETERS
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Unit
from nucmon.settings.values import format_value

LBP_BYTES_A_THREAD = 50_000
MOST_FMXIO_A_VOLUME = 16

_MOST_LOCAL_NUCLEI = 31
_MOST_HOLDS_A_TRANSACTION = 17
_FAVOURED_JOBS_A_PROCESSOR = 20
_CLUSTER_ONLY = ("CLUCACHESIZE", "CLULOCKSIZE", "CLUCACHEUNCHANGED", "DIRRATIO", "ELEMENTRATIO")

Values = Mapping[str, Any]
"""A complete set of settings. The type of each value follows from its parameter's unit."""


def engine_findings(values: Values) -> Iterator[SettingFinding]:
    """The findings that apply on every machine."""
    for rules in (_cluster, _logs, _pools, _workload, _ratings, _adabas_limits, bounds_findings):
        yield from rules(values)


def shown(values: Values, name: str) -> str:
    """A setting as it appears in a message, such as `LBP=64M`."""
    return f"{name}={format_value(PARAMETERS[name], values[name])}"


def processors(values: Values) -> int:
    """The number of processors: a modelled machine's, or those that this process may use."""
    if "machine.cps" in values:
        return int(values["machine.systems"] * values["machine.cps"])
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def favoured_jobs(values: Values) -> int:
    """Enough jobs for the share of the processors that favoured work asks for."""
    wanted = values.get("workload") == "mixed" and values.get("workload.favoured_pct")
    return _FAVOURED_JOBS_A_PROCESSOR * min(processors(values), 256) if wanted else 0


def all_jobs(values: Values) -> int:
    """The built-in users, with the other jobs of `mixed`."""
    others = ("batch_jobs", "heavy_jobs") if values.get("workload") == "mixed" else ()
    return sum(values.get(f"workload.{name}", 0) for name in ("users", *others)) + favoured_jobs(
        values
    )


def error(name: str, message: str, *related: str) -> SettingFinding:
    """A finding for a combination that is refused."""
    return SettingFinding("error", name, message, related=related)


def warning(name: str, message: str, *related: str) -> SettingFinding:
    """A finding for a combination that runs, but is probably a mistake."""
    return SettingFinding("warning", name, message, related=related)


def refusal(name: str, message: str, *related: str) -> SettingFinding:
    """A finding for a combination that runs here, but that real Adabas does not start with."""
    return SettingFinding("warning", name, message, related=related, stops_adabas=True)


def _cluster(values: Values) -> Iterator[SettingFinding]:
    kind, nuclei = values["CLUSTER"], shown(values, "nuclei")
    if kind == "NO":
        if values["nuclei"] > 1:
            message = f"{nuclei} needs a cluster: set CLUSTER=LOCAL or SYSPLEX, or nuclei=1"
            yield error("nuclei", message, "CLUSTER")
        for name in _CLUSTER_ONLY:
            if values[name] != PARAMETERS[name].default:
                yield warning(name, f"{name} has no effect with CLUSTER=NO")
        return
    if kind == "LOCAL" and values["nuclei"] > _MOST_LOCAL_NUCLEI:
        message = (
            f"{nuclei}: CLUSTER=LOCAL takes 1 to {_MOST_LOCAL_NUCLEI} nuclei, "
            f"and CLUSTER=SYSPLEX 1 to {MAX_NUCLEI}"
        )
        yield error("nuclei", message, "CLUSTER")
    if kind == "LOCAL" and min(values["nuclei"], values.get("machine.systems", 1)) > 1:
        message = (
            f"the model spreads the nuclei over {shown(values, 'machine.systems')}, but real "
            "nuclei of CLUSTER=LOCAL share one system; use CLUSTER=SYSPLEX or machine.systems=1"
        )
        yield warning("machine.systems", message, "CLUSTER")
    if kind == "SYSPLEX" and values["CLUCACHEUNCHANGED"] == "YES":
        message = "CLUCACHEUNCHANGED has no effect with SYSPLEX, which caches changed blocks only"
        yield warning("CLUCACHEUNCHANGED", message, "CLUSTER")
    if not values["LFIOP"]:
        message = f"real Adabas refuses LFIOP=0 with CLUSTER={kind}; LFIOP=1 is a quarter of LBP"
        yield refusal("LFIOP", message, "CLUSTER")
    if values["READONLY"] == "YES":
        message = "nucmon honours READONLY=YES in a cluster, but real Adabas forces READONLY=NO"
        yield warning("READONLY", message, "CLUSTER")


def _logs(values: Values) -> Iterator[SettingFinding]:
    if values["NPLOG"] == 1:
        yield error("NPLOG", "NPLOG: one log has none to switch to; it takes 0, or 2 to 8")
    elif values["NPLOG"] and values["DUALPLS"]:
        message = f"DUALPLS clashes with {shown(values, 'NPLOG')}: set NPLOG=0, or use PLOGSIZE"
        yield error("DUALPLS", message, "NPLOG")
    elif values["NPLOG"] and not values["PLOGSIZE"]:
        message = f"{shown(values, 'NPLOG')} needs PLOGSIZE, the size of each log in blocks"
        yield error("NPLOG", message, "PLOGSIZE")
    elif values["PLOGSIZE"] and not values["NPLOG"]:
        yield warning("PLOGSIZE", "PLOGSIZE has no effect with NPLOG=0")
    if values["NPLOGBUFFERS"] > 1 and not values["NPLOG"] and not values["DUALPLS"]:
        message = "NPLOGBUFFERS has no effect in nucmon without NPLOG or DUALPLS"
        yield SettingFinding("info", "NPLOGBUFFERS", message)


def _pools(values: Values) -> Iterator[SettingFinding]:
    pool = shown(values, "LBP")
    if values["LBP"] < (advised := values["NT"] * LBP_BYTES_A_THREAD):
        message = (
            f"{pool} is under {LBP_BYTES_A_THREAD:,} bytes a thread; "
            f"{shown(values, 'NT')} calls for {advised} or more"
        )
        yield warning("LBP", message, "NT")
    if values["LBP"] <= values["LFIOP"]:
        message = f"{shown(values, 'LFIOP')} is not below {pool}, which Adabas 7.4 requires"
        yield warning("LFIOP", message, "LBP")
    if values["NISNHQ"] > (quarter := values["NH"] // 4):
        message = f"{shown(values, 'NISNHQ')} is over NH/4, which is {quarter}"
        yield warning("NISNHQ", message, "NH")
    if values["TT"] >= values["TNAE"]:
        message = (
            f"{shown(values, 'TT')} is not below {shown(values, 'TNAE')}, so an idle user "
            "loses the session before the transaction times out"
        )
        yield warning("TT", message, "TNAE")
    if values["ASYTVS"] == "YES" and values["FMXIO"] > MOST_FMXIO_A_VOLUME:
        message = f"{shown(values, 'FMXIO')} acts as {MOST_FMXIO_A_VOLUME} with ASYTVS=YES"
        yield warning("FMXIO", message, "ASYTVS")


def _workload(values: Values) -> Iterator[SettingFinding]:
    if not values.get("workload.users"):
        return
    if all_jobs(values) > values["NU"] * values["nuclei"]:
        jobs = " and the other jobs" if values["workload"] == "mixed" else ""
        message = (
            f"{shown(values, 'workload.users')}{jobs} do not fit in {shown(values, 'NU')} with "
            f"{shown(values, 'nuclei')}; the rest get response 72"
        )
        yield warning("NU", message, "workload.users", "workload.batch_jobs", "nuclei")
    holds_many = values["workload"] not in ("read-only", "debit-credit")
    if holds_many and values["NISNHQ"] < _MOST_HOLDS_A_TRANSACTION:
        message = (
            f"{shown(values, 'NISNHQ')} gives the longest transactions response 47: "
            f"they hold {_MOST_HOLDS_A_TRANSACTION} records"
        )
        yield warning("NISNHQ", message, "workload")


def _ratings(values: Values) -> Iterator[SettingFinding]:
    nested = ("machine.interactive_cpw", "machine.other_cpw", "machine.cpw")
    for part, whole in pairwise(name for name in nested if values.get(name)):
        if values[part] > values[whole]:
            message = (
                f"{shown(values, part)} is above {shown(values, whole)}, of which it is a part"
            )
            yield error(part, message, whole)


def _adabas_limits(values: Values) -> Iterator[SettingFinding]:
    # Modelled machines stand for later versions of Adabas, whose 64-bit storage lifts size limits.
    any_size = "machine.storage" in values
    for name, value in values.items():
        if any_size and PARAMETERS[name].unit is Unit.BYTES:
            continue
        limit = PARAMETERS[name].adabas_maximum
        if limit is not None and value is not None and value > limit:
            message = (
                f"{shown(values, name)} is above {format_value(PARAMETERS[name], limit)}, "
                "the limit of Adabas 7.4.4; a later version may take it"
            )
            yield warning(name, message)
