"""The settings of AUTOTUNE. The console acts on them, and the engine does not."""

from collections.abc import Iterator, Mapping
from typing import Any

from nucmon.adabas.adarun import ADARUN
from nucmon.errors import InputError
from nucmon.settings.finding import SettingFinding
from nucmon.settings.parameter import Parameter, Unit
from nucmon.settings.values import parse_range

AUTHOR = "autotune"
USUAL_SPAN = 4
"""Unless bounds are given, a setting stays within this factor of the operator's value."""

_GROUP = "Automatic tuning"
_EXAMPLES = {
    "LBP": "16M..1G",
    "NT": "8..128",
    "CLUCACHESIZE": "64M..2G",
    "LFIOP": "1M..64M",
    "FMXIO": "1..16",
    "NWORK1BUFFERS": "1..64",
    "NPLOGBUFFERS": "1..64",
}

AUTOTUNE = (
    Parameter(
        "AUTOTUNE",
        Unit.CHOICE,
        "Let nucmon change one setting at a time, measure it, and undo it unless it helped.",
        _GROUP,
        default="OFF",
        choices=("OFF", "ON"),
    ),
    Parameter(
        "autotune.goal",
        Unit.CHOICE,
        "The figure that a change must improve.",
        _GROUP,
        default="etr",
        choices=("etr", "itr", "p99"),
    ),
    Parameter(
        "autotune.period",
        Unit.SECONDS,
        "The length of each step: measuring before a change, settling, and measuring after it.",
        _GROUP,
        default=5.0,
        minimum=0.1,
        maximum=3600,
    ),
    *(
        Parameter(
            f"autotune.{name}",
            Unit.TEXT,
            f"The bounds for {name}, such as {example}. By default it stays within a factor of "
            f"{USUAL_SPAN} of your own value.",
            _GROUP,
        )
        for name, example in _EXAMPLES.items()
    ),
)


def given_bounds(values: Mapping[str, Any], name: str) -> tuple[float, float] | None:
    text = values.get(f"autotune.{name}")
    return parse_range(ADARUN[name], text) if text else None


def bounds_findings(values: Mapping[str, Any]) -> Iterator[SettingFinding]:
    for name in _EXAMPLES:
        try:
            given_bounds(values, name)
        except InputError as error:
            yield SettingFinding("error", f"autotune.{name}", f"autotune.{name}: {error}")
