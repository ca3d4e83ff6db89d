"""The operator's commands for the jobs of the `mixed` workload."""

import re
from collections.abc import Sequence

from nucmon.adabas.nucleus.rules import all_jobs
from nucmon.engine.view import EngineView
from nucmon.errors import InputError
from nucmon.formats.text import quoted
from nucmon.metrics.schema import Row

_WORST_PRIORITY = 99


def parse_job(text: str) -> str:
    """Parse a job's number or name. Only the running engine knows whether the job exists."""
    match = re.fullmatch(r"(?:JOB\s*=\s*|JOB\s+)?([A-Z0-9]{1,20})", text.upper())
    if not match:
        raise InputError(f"{quoted(text)} is no job's number or name; DJOBS lists them")
    return match[1]


def parse_job_and_priority(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(.*[^\s,=])[\s,=]+([0-9]{1,9})", text)
    if not match or int(match[2]) > _WORST_PRIORITY:
        raise InputError(f"give a job and a priority from 0 to {_WORST_PRIORITY}: PRIORITY 121 35")
    return parse_job(match[1]), int(match[2])


def every_job(view: EngineView) -> Sequence[Row]:
    """Return a row for each job, with its totals since the start."""
    if view.settings.values.get("workload") != "mixed":
        raise InputError("only workload=mixed has jobs")
    return view.inspect("jobs", all_jobs(view.settings.values))


def set_priority(view: EngineView, job_and_priority: tuple[str, int]) -> list[str]:
    job, priority = _find(view, job_and_priority[0]), job_and_priority[1]
    view.engine.set_priority(job["job"], priority)
    return [f"{_called(job)} has priority {priority}; it had {job['priority']}"]


def hold(view: EngineView, reference: str) -> list[str]:
    job = _find(view, reference)
    view.engine.hold_job(job["job"], True)
    return [f"{_called(job)} is held once its transaction has ended"]


def release(view: EngineView, reference: str) -> list[str]:
    job = _find(view, reference)
    view.engine.hold_job(job["job"], False)
    return [f"{_called(job)} is released"]


def _find(view: EngineView, reference: str) -> Row:
    wanted = int(reference) if reference.isdigit() else reference
    for job in every_job(view):
        if wanted in (job["job"], job["name"]):
            return job
    raise InputError(f"there is no job {reference}; DJOBS lists the busiest")


def _called(job: Row) -> str:
    return f"Job {job['job']} ({job['name']})"
