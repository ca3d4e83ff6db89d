"""Translates settings into the engine's `Config`, which engine/src/config.rs declares."""

import json
from typing import Any

from nucmon.adabas.nucleus.derived import (
    ELEMENT_BYTES,
    ENTRY_BYTES,
    cache_parts,
    caching_areas,
    keeps_unchanged,
    most_fmxio,
)
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.nucleus.rules import Values, favoured_jobs
from nucmon.settings.values import TICK_S


def engine_config(settings: Settings, command_limit: int | None = None) -> str:
    """Return the JSON that the engine takes when it starts and when a setting changes."""
    values = settings.values
    return json.dumps(
        {
            "device": int(values["DEVICE"]),
            "nuclei": [_nucleus(settings.of(number)) for number in settings.nuclei],
            "cluster": None if values["CLUSTER"] == "NO" else _cluster(values),
            "element_bytes": ELEMENT_BYTES,
            "flush": _flush(values),
            "read_only": values["READONLY"] == "YES",
            "workload": _workload(values) if "workload" in values else None,
            "command_limit": command_limit,
            "dynamic_priorities": values["QDYNPTYSCD"] == 1,
        }
    )


def protection_logs(values: Values) -> tuple[int, int]:
    """How many protection logs a nucleus has, and the blocks in each."""
    if values["DUALPLS"]:
        return 2, values["DUALPLS"]
    return values["NPLOG"], values["PLOGSIZE"] or 0


def _nucleus(values: Values) -> dict[str, Any]:
    counts = ("NT", "NC", "NU", "NH", "NISNHQ", "NWORK1BUFFERS", "NPLOGBUFFERS")
    limits = ("TT", "TNAA", "TNAE", "TNAX")
    areas = caching_areas(values)
    nplog, plog_blocks = protection_logs(values)
    return {
        "lbp_bytes": values["LBP"],
        "asso_cache_bytes": areas * values["CASSOMAXS"],
        "data_cache_bytes": areas * values["CDATAMAXS"],
        **{name.lower(): values[name] for name in counts},
        **{f"{name.lower()}_ms": round(values[name] * TICK_S * 1000) for name in limits},
        "lp_blocks": values["LP"],
        "nplog": nplog,
        "plog_blocks": plog_blocks,
    }


def _cluster(values: Values) -> dict[str, Any]:
    entries, data_bytes = cache_parts(values)
    return {
        "entries": entries,
        "elements": data_bytes / ELEMENT_BYTES,
        "entry_bytes": ENTRY_BYTES,
        "lock_bytes": values["CLULOCKSIZE"],
        "keep_unchanged": keeps_unchanged(values),
    }


def _flush(values: Values) -> dict[str, Any]:
    return {
        "lfiop_bytes": values["LFIOP"],
        "fmxio": min(values["FMXIO"], most_fmxio(values)),
        "asytvs": values["ASYTVS"] == "YES",
    }


def _workload(values: Values) -> dict[str, Any]:
    return {
        "mix": values["workload"],
        "users": values["workload.users"],
        "think_us": round(values["workload.think"] * 1e6),
        "rate": values["workload.rate"] or 0,
        "routing": values["workload.routing"],
        "interactive_pct": values["workload.interactive_pct"],
        "favoured_pct": values["workload.favoured_pct"],
        "batch_pct": values["workload.batch_pct"],
        "favoured_jobs": favoured_jobs(values),
        "batch_jobs": values["workload.batch_jobs"] or 0,
        "heavy_jobs": values["workload.heavy_jobs"],
        "hot_pct": values["workload.hot_pct"],
        "warehouses": values.get("workload.warehouses", 1),
    }
