"""Warns about a setting that has no effect, because of the values of other settings."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from nucmon.adabas.nucleus.rules import Values
from nucmon.settings.finding import Level, SettingFinding


@dataclass(frozen=True, slots=True)
class _Requirement:
    """The settings in `names` act only if `met`. `otherwise` completes "NAME has no effect ..."."""

    names: str
    met: Callable[[Values], bool]
    otherwise: str
    level: Level = "warning"


def _is(name: str, value: object) -> Callable[[Values], bool]:
    return lambda values: values.get(name) == value


def _has_knee(values: Values) -> bool:
    return values.get("machine.knee") not in (None, "v4r5")


def _paces_by_think(values: Values) -> bool:
    return values.get("workload") != "mixed" or values["workload.interactive_pct"] is None


# Real decks set LARGEPAGE for storage that nucmon does not model, so it gets only a note.
_REQUIREMENTS = (
    _Requirement("CASSOMAXS CDATAMAXS CMAXCSPS", _is("CACHE", "YES"), "without CACHE=YES"),
    _Requirement("LARGEPAGE", lambda values: "machine.pages" in values, "on host", "info"),
    _Requirement(
        "LARGEPAGE", _is("CLUSTER", "LOCAL"), "in the model without CLUSTER=LOCAL", "info"
    ),
    _Requirement("LARGEPAGE", _is("machine.pages", None), "beside machine.pages", "info"),
    _Requirement("machine.pages", _is("CLUSTER", "LOCAL"), "without CLUSTER=LOCAL"),
    _Requirement("machine.duplex machine.cf", _is("CLUSTER", "SYSPLEX"), "without CLUSTER=SYSPLEX"),
    _Requirement(
        "QDYNPTYADJ", _has_knee, "without a knee, which as400 has unless machine.knee=v4r5"
    ),
    _Requirement("QDYNPTYADJ", _is("QDYNPTYSCD", 1), "without QDYNPTYSCD=1"),
    _Requirement(
        "workload.batch_jobs workload.heavy_jobs workload.interactive_pct QDYNPTYSCD QDYNPTYADJ "
        "workload.favoured_pct workload.batch_pct machine.interactive_cpw machine.knee "
        "machine.other_cpw",
        _is("workload", "mixed"),
        "without workload=mixed",
    ),
    _Requirement(
        "workload.batch_pct",
        lambda values: bool(values.get("workload.batch_jobs")),
        "without batch jobs; raise workload.batch_jobs",
    ),
    _Requirement(
        "workload.routing",
        lambda values: bool(values.get("workload.rate")),
        "without arrivals to route; set workload.rate",
    ),
    _Requirement(
        "workload.think workload.interactive_pct",
        lambda values: not values.get("workload.rate"),
        "while workload.rate sets the load; turn that off with workload.rate=0",
    ),
    _Requirement(
        "workload.rate",
        lambda values: bool(values.get("workload.users") or not values.get("workload.rate")),
        "without users to run the transactions; raise workload.users",
    ),
    _Requirement(
        "workload.think",
        _paces_by_think,
        "while workload.interactive_pct paces the users; unset that with workload.interactive_pct=",
    ),
)


def idle_settings(
    before: Values, after: Values, given: Collection[str]
) -> Iterator[SettingFinding]:
    """Findings for the `given` settings whose new value has no effect, or disables another."""
    for name in given:
        if after.get(name) in (None, before.get(name)):
            continue
        unmet = (n for n in _REQUIREMENTS if name in n.names.split() and not n.met(after))
        if requirement := next(unmet, None):
            yield SettingFinding(
                requirement.level, name, f"{name} has no effect {requirement.otherwise}"
            )
    if "QDYNPTYSCD" in given and not after["QDYNPTYSCD"] and before["QDYNPTYADJ"] == 1:
        yield SettingFinding("warning", "QDYNPTYSCD", "QDYNPTYSCD=0 turns QDYNPTYADJ off too")
