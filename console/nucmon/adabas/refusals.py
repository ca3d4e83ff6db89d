"""Checks a deck against real Adabas's rules for the parameters that the engine ignores."""

from collections.abc import Iterator

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.nucleus.rules import Values, error, shown, warning
from nucmon.settings.finding import SettingFinding

LWP_BYTES_A_THREAD = 25_000

_SORT_OVERHEAD_BYTES = 19_968
_ATTACHED_BUFFER_BYTES = 4096


def adabas_findings(settings: Values) -> Iterator[SettingFinding]:
    """The errors and warnings that these settings would cause in a real nucleus."""
    values = {**{name: parameter.default for name, parameter in ADARUN.items()}, **settings}
    yield from _pools(values)
    yield from _identity_and_logs(values)


def _pools(values: Values) -> Iterator[SettingFinding]:
    work_pool = shown(values, "LWP")
    if values["LWP"] < (needed := values["NT"] * LWP_BYTES_A_THREAD):
        message = (
            f"{work_pool} is under {LWP_BYTES_A_THREAD:,} bytes a thread; "
            f"{shown(values, 'NT')} needs {needed} or more"
        )
        yield warning("LWP", message, "NT")
    if values["LWP"] < (needed := 2 * values["LS"] + _SORT_OVERHEAD_BYTES):
        message = f"{shown(values, 'LS')} does not fit in {work_pool}, which needs {needed} or more"
        yield warning("LS", message, "LWP")
    if values["LU"] > (room := values["NAB"] * _ATTACHED_BUFFER_BYTES):
        message = f"{shown(values, 'LU')} is over the {room} bytes of {shown(values, 'NAB')}"
        yield warning("LU", message, "NAB")
    if values["TLSCMD"] > values["MXTSX"]:
        yield warning("TLSCMD", f"TLSCMD is cut to {shown(values, 'MXTSX')}", "MXTSX")


def _identity_and_logs(values: Values) -> Iterator[SettingFinding]:
    if values["PROGRAM"] not in (None, "ADANUC"):
        yield warning("PROGRAM", f"{shown(values, 'PROGRAM')} is not the nucleus, which is ADANUC")
    if values["CLUSTER"] != "NO":
        cluster = shown(values, "CLUSTER")
        if not values["NUCID"]:
            yield warning("NUCID", f"{cluster} needs a NUCID in real Adabas", "CLUSTER")
        if values["MODE"] == "SINGLE":
            yield error("MODE", f"{cluster} needs MODE=MULTI", "CLUSTER")
    if values["NUCID"] and values["NUCID"] == values["DBID"]:
        yield warning("NUCID", "NUCID must differ from every database id", "DBID")
    if values["NPLOG"]:
        for name in ("DUALPLD", "UEX2"):
            if values[name]:
                yield warning(name, f"{name} clashes with NPLOG in real Adabas", "NPLOG")
        if not values["UEX12"]:
            yield SettingFinding("info", "NPLOG", "NPLOG needs a UEX12 exit in Adabas 7.4")
