"""The figures that only the screens show. They are derived from the same interval as the rest."""

from nucmon.metrics.catalog import Figure
from nucmon.metrics.figures import Figures, figures, ratio
from nucmon.metrics.interval import Interval

OVERHEAD = "overhead_of_machine_pct"

# What a command can be doing: the counter of that time, a label, and the words for its help.
_ACTIVITIES = {
    "cpu_work_us": ("On CPU", "working"),
    "wait_read_us": ("Read", "waiting for a block from disk"),
    "wait_log_us": ("Log write", "waiting for WORK and PLOG"),
    "wait_flush_us": ("Flush", "waiting for a buffer flush"),
    "wait_full_us": ("Structure full", "waiting for room in the shared cache"),
    "wait_hold_us": ("Hold", "waiting for a record that another user holds"),
    "wait_queued_us": ("Queued", "waiting in the command queue"),
}
ACTIVE = {counter: f"active_{counter.removesuffix('_us')}" for counter in _ACTIVITIES}
"""For each counter of the commands' time, the figure that divides it by the elapsed time."""

DERIVED = {
    ACTIVE[counter]: Figure(ACTIVE[counter], label, "mean", f"Commands {doing}, on average")
    for counter, (label, doing) in _ACTIVITIES.items()
}


def screen_figures(interval: Interval) -> Figures:
    """Returns the interval's figures together with the derived ones."""
    known = figures(interval)
    spent_us = {name: interval.system.get(counter) for counter, name in ACTIVE.items()}
    # CPU time without any wait would give a false picture of what commands are doing.
    has_waits = sum(time_us is not None for time_us in spent_us.values()) > 1
    elapsed_us = interval.seconds * 1e6 if has_waits else None
    active = {name: ratio(time_us, elapsed_us) for name, time_us in spent_us.items()}
    return {**active, **known}
