"""Kept for programs of release 0.1. nucmon itself shows `overhead_of_machine_pct` instead."""

from collections.abc import Mapping

from nucmon.formats.text import format_percent

_STRIKING_OVERHEAD_PCT = 50
_LIGHT_LOAD_PCT = 25  # of one processor for a nucleus, and of all processors for the engine


def harmless_overhead(now: Mapping[str, float | None]) -> str | None:
    """Returns a reassuring sentence if overhead is high only because the load is light."""
    overhead_pct, cpu_pct, nucleus_pct = (
        now[name] for name in ("overhead_pct", "cpu_busy_pct", "nucleus_busy_pct")
    )
    if overhead_pct is None or cpu_pct is None or nucleus_pct is None:
        return None
    if overhead_pct < _STRIKING_OVERHEAD_PCT or max(cpu_pct, nucleus_pct) > _LIGHT_LOAD_PCT:
        return None
    used = format_percent(cpu_pct)
    return f"Overhead is a share of the {used} CPU in use: harmless at this load."
