"""Translates settings and profiles into what the engine needs to model a machine."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nucmon.adabas.nucleus.rules import Values, processors
from nucmon.engine.model.full_size import TOTALS
from nucmon.engine.model.machines import MachineSpec

_KNEE_AND_MAXIMUM = {"7xx": (1, 7 / 6), "custom": (6 / 7, 1), "server": (1 / 3, 1), "v4r5": (1, 1)}
"""As multiples of the interactive rating, from IBM's AS/400 Performance Capabilities Reference."""


@dataclass(frozen=True, slots=True)
class Model:
    """The parts of a modelled run that cannot change while it runs."""

    machine: MachineSpec
    database: Mapping[str, Any]
    scale: float

    def text(self, values: Values) -> str:
        """The JSON that `Engine.modelled` starts with."""
        return json.dumps(
            {
                "scale": self.scale,
                "setup": self._setup(values),
                "constants": self.machine.constants,
                "database": self.database,
                "totals": TOTALS,
            }
        )

    def setup_text(self, values: Values) -> str:
        """The JSON that `Engine.set_up` takes as a live change."""
        return json.dumps(self._setup(values))

    def _setup(self, values: Values) -> dict[str, Any]:
        rating = self.machine.processor_cpw
        rated_speed = values["machine.cpw"] / processors(values) / rating if rating else 1.0
        as_named = ("systems", "cps", "paging", "line", "duplex", "cf", "raid", "log_channels")
        return {
            **{name: values[f"machine.{name}"] for name in as_named},
            "storage_bytes": values["machine.storage"],
            "zhpf": values["machine.zhpf"] == "on",
            "pages": values["machine.pages"] or ("1m" if values["LARGEPAGE"] == "YES" else "4k"),
            "cluster": values["CLUSTER"],
            "speed": rated_speed * (values["machine.speed"] or 1.0),
            "governor": _governor(values) if rating else None,
        }


def _governor(values: Values) -> dict[str, Any]:
    rating_pct = 100 * values["machine.interactive_cpw"] / values["machine.cpw"]
    knee, maximum = _KNEE_AND_MAXIMUM[values["machine.knee"]]
    holds_back = values["machine.knee"] == "v4r5"
    other_cpw = values["machine.other_cpw"]
    return {
        "knee_pct": knee * rating_pct,
        "maximum_pct": min(maximum * rating_pct, 100.0),
        "holds_back": holds_back,
        "adjusts_priorities": values["QDYNPTYADJ"] == values["QDYNPTYSCD"] == 1 and not holds_back,
        "other_rating_pct": other_cpw and 100 * other_cpw / values["machine.cpw"],
    }
