"""Checks a deck against real Adabas's rules for the parameters that the engine ignores."""

from collections.abc import Iterator

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.devices import BLOCK_BYTES
from nucmon.adabas.nucleus.rules import Values, refusal, shown, warning
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Value

LWP_BYTES_A_THREAD = 25_000

_SORT_OVERHEAD_BYTES = 19_968
_ATTACHED_BUFFER_BYTES = 4096
_LEAST_LWKP2_BLOCKS = 20
_DEVICE_NAMES = ("DEVICE", "PLOGDEV", "CLOGDEV", "ALOGDEV", "DUALPLD", "DUALCLD")
_EXAMPLE_NUCID = 1001
_EXAMPLE_STRUCTURES = {"CLUCACHENAME": "ADA_CACHE", "CLULOCKNAME": "ADA_LOCK"}


def adabas_findings(settings: Values) -> Iterator[SettingFinding]:
    """What a real nucleus would make of these settings. Its refusals have `stops_adabas`."""
    values = _with_defaults(settings)
    for rules in (_pools, _buffers, _work, _identity, _cluster, _logs, _devices):
        yield from rules(values)


def prerequisites(settings: Values) -> Iterator[tuple[str, Value, str]]:
    """Yield each value that only real Adabas needs: its name, the value, and what needs it."""
    values = _with_defaults(settings)
    if values["LWP"] < (work_pool_bytes := values["NT"] * LWP_BYTES_A_THREAD):
        yield "LWP", work_pool_bytes, "NT"
    if values["NAB"] < (buffers := -(-values["LU"] // _ATTACHED_BUFFER_BYTES)):
        yield "NAB", buffers, "LU"
    if values["CLUSTER"] != "NO" and not values["NUCID"]:
        yield "NUCID", _EXAMPLE_NUCID + (values["DBID"] == _EXAMPLE_NUCID), "CLUSTER"
    for name, example in _EXAMPLE_STRUCTURES.items():
        if values["CLUSTER"] == "SYSPLEX" and not values[name]:
            yield name, example, "CLUSTER"


def _with_defaults(settings: Values) -> Values:
    given = {name: value for name, value in settings.items() if value is not None}
    return {**{name: parameter.default for name, parameter in ADARUN.items()}, **given}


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
    if values["TLSCMD"] > values["MXTSX"]:
        yield warning("TLSCMD", f"TLSCMD is cut to {shown(values, 'MXTSX')}", "MXTSX")
    if values["LFIOP"] and values["MODE"] == "SINGLE":
        message = "LFIOP has no effect in real Adabas with MODE=SINGLE, which flushes synchronously"
        yield warning("LFIOP", message, "MODE")


def _buffers(values: Values) -> Iterator[SettingFinding]:
    if values["LU"] > (room := values["NAB"] * _ATTACHED_BUFFER_BYTES):
        message = (
            f"{shown(values, 'LU')} is over the {room} bytes of {shown(values, 'NAB')}, "
            "which real Adabas refuses; raise NAB or lower LU"
        )
        yield refusal("LU", message, "NAB")
        return
    for name in ("LU", "NAB"):
        if values[name] < (least := ADARUN[name].default):
            yield warning(name, f"{shown(values, name)} is under {least}, which utilities can need")


def _work(values: Values) -> Iterator[SettingFinding]:
    if 0 < values["LWKP2"] < _LEAST_LWKP2_BLOCKS:
        message = f"{shown(values, 'LWKP2')}: real Adabas takes 0, or {_LEAST_LWKP2_BLOCKS} or more"
        yield refusal("LWKP2", message)
    blocks = BLOCK_BYTES.get(values["DEVICE"])
    if blocks and values["NSISN"] > (most := (blocks.log_bytes - 6) // 4):
        message = (
            f"{shown(values, 'NSISN')} is over the {most} ISNs that fit in a WORK block of "
            f"{shown(values, 'DEVICE')}"
        )
        yield warning("NSISN", message, "DEVICE")


def _identity(values: Values) -> Iterator[SettingFinding]:
    if values["PROGRAM"] not in (None, "ADANUC"):
        yield warning("PROGRAM", f"{shown(values, 'PROGRAM')} is not the nucleus, which is ADANUC")
    if values["MODE"] not in (None, "MULTI", "SINGLE"):
        yield warning("MODE", f"{shown(values, 'MODE')} is neither MULTI nor SINGLE")
    if values["NUCID"] and values["NUCID"] == values["DBID"]:
        yield refusal("NUCID", "NUCID must differ from every database id in real Adabas", "DBID")


def _cluster(values: Values) -> Iterator[SettingFinding]:
    if values["CLUSTER"] == "NO":
        return
    cluster = shown(values, "CLUSTER")
    if not values["NUCID"]:
        yield refusal("NUCID", f"{cluster} needs a NUCID in real Adabas", "CLUSTER")
    if values["MODE"] == "SINGLE":
        yield refusal("MODE", f"{cluster} needs MODE=MULTI in real Adabas", "CLUSTER")
    if values["CLUSTER"] != "SYSPLEX":
        return
    for name, size in (("CLUCACHENAME", "CLUCACHESIZE"), ("CLULOCKNAME", "CLULOCKSIZE")):
        if not values[name]:
            message = f"{cluster} needs {name} in real Adabas, a structure of the CFRM policy"
            yield refusal(name, message, "CLUSTER")
        if values[size]:
            message = f"{size} has no effect in a real sysplex, whose CFRM policy sets the size"
            yield warning(size, message)


def _logs(values: Values) -> Iterator[SettingFinding]:
    if values["PLOGRQ"] == "FORCE" and not (values["UEX2"] or values["UEX12"]):
        message = "PLOGRQ=FORCE needs a UEX2 or UEX12 exit in real Adabas"
        yield refusal("PLOGRQ", message, "UEX2", "UEX12")
    elif values["NPLOG"] and not values["UEX12"]:
        message = "NPLOG needs a UEX12 exit in Adabas 7.4; a later version may start without one"
        yield warning("NPLOG", message, "UEX12")
    if values["NPLOG"]:
        for name in ("DUALPLD", "DUALCLD", "DUALCLS", "UEX2"):
            if values[name]:
                yield refusal(name, f"{name} clashes with NPLOG in real Adabas", "NPLOG")
    elif values["DUALPLD"] and not values["DUALPLS"]:
        yield warning("DUALPLD", "DUALPLD needs DUALPLS, the size of each log in blocks", "DUALPLS")


def _devices(values: Values) -> Iterator[SettingFinding]:
    for name in _DEVICE_NAMES:
        if values[name] and values[name] not in BLOCK_BYTES:
            message = (
                f"{shown(values, name)} is not a device type of z/OS; "
                "it is valid only if your system or your site defines it"
            )
            yield warning(name, message)
