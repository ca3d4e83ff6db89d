"""Measures how much of the machine other programs left to a run."""

import os

import psutil


class Room:
    """Counts from its creation. A child process is counted as ours once it has been waited for."""

    def __init__(self) -> None:
        self._start = _times_s()

    def free_pct(self) -> float | None:
        """Returns the share of the processors' time that was idle or used by this process."""
        total_s, free_s = (now - then for now, then in zip(_times_s(), self._start, strict=True))
        return min(100 * free_s / total_s, 100.0) if total_s > 0 and free_s > 0 else None


def _times_s() -> tuple[float, float]:
    """Returns all the time of the processors that this process may use, and the free part of it."""
    processors = psutil.cpu_times(percpu=True)
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    if allowed and max(allowed) < len(processors):
        processors = [processors[number] for number in allowed]
    times = [each._asdict() for each in processors]
    # A guest's time is part of `user` and `nice` already.
    total_s = sum(s for each in times for name, s in each.items() if not name.startswith("guest"))
    idle_s = sum(each["idle"] + each.get("iowait", 0) for each in times)
    return total_s, idle_s + sum(os.times()[:4])
