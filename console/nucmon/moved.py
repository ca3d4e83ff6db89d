"""Lets a program import a module under the name that it had in an earlier release.

The modules that the manual names have small files of their own, which type checkers can follow.
This table serves all the others.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

# A module that is not listed has moved with its package.
MOVED = {
    "advice": "diagnosis",
    "analysis.chart": "analysis.html.chart",
    "analysis.report_html": "analysis.report.html",
    "analysis.report_text": "analysis.report.text",
    "analysis.scan": "analysis.report.scan",
    "analysis.statistics": "analysis.report.statistics",
    "description_rules": "source.checks",
    "engine.database": "engine.api.database",
    "engine.files": "engine.api.files",
    "engine.full_size": "engine.model.full_size",
    "engine.machines": "engine.model.machines",
    "engine.profile": "engine.model.profile",
    "engine.scale": "engine.model.scale",
    "engine.user": "engine.api.user",
    "extras": "formats.extras",
    "live.alerts": "diagnosis.alerts",
    "live.client": "live.attach.client",
    "live.connection": "live.attach.connection",
    "live.expression": "analysis.expression",
    "live.measures": "analysis.measures",
    "live.registry": "live.attach.registry",
    "live.remote_timeline": "live.attach.remote_timeline",
    "live.server": "live.attach.server",
    "live.turns": "live.fair_lock",
    "live.wire": "live.attach.wire",
    "mistakes": "formats.mistakes",
    "passwords": "formats.passwords",
    "plugins": "source.plugins",
    "prometheus": "live.prometheus",
    "runs": "live.runs",
    "scenario": "live.scenario",
    "settings.adabas_rules": "adabas.refusals",
    "settings.adarun": "adabas.adarun",
    "settings.autotune": "adabas.nucleus.autotune",
    "settings.cards": "adabas.decks.cards",
    "settings.catalog": "adabas.nucleus.catalog",
    "settings.deck": "adabas.decks.reader",
    "settings.deck_writer": "adabas.decks.writer",
    "settings.decoding": "formats.decoding",
    "settings.derived": "adabas.nucleus.derived",
    "settings.hardware": "adabas.nucleus.hardware",
    "settings.idle": "adabas.nucleus.idle",
    "settings.in_force": "adabas.nucleus.in_force",
    "settings.memory": "adabas.nucleus.memory",
    "settings.review": "adabas.decks.review",
    "settings.rules": "adabas.nucleus.rules",
    "text": "formats.text",
    "timeline": "recording.timeline",
    "tomlfile": "formats.toml",
    "trials": "experiments.trials",
    "tuning": "experiments",
    "tuning.autotune": "live.autotune.tuner",
    "tuning.axes": "experiments.axes",
    "tuning.goals": "analysis.goals",
    "tuning.moves": "live.autotune.moves",
    "tuning.results": "experiments.sweep.results",
    "tuning.search": "experiments.tune.search",
    "tuning.space": "experiments.tune.space",
    "tuning.sweep": "experiments.sweep.grid",
    "tuning.sweep_report": "experiments.sweep.report",
    "tuning.tuned": "experiments.tune.report",
    "tuning.whatif": "experiments.whatif",
    "ui.desk": "ui.controller",
    "ui.screens.console": "ui.screens.log",
    "ui.transport": "ui.playback",
    "ui.windows.question": "ui.windows.confirmation",
    "userconfig": "live.configuration",
    "validation": "experiments.validation",
    "virtual": "source.virtual",
}


class _Forwarder:
    """Python asks it last, and so only for a module that has no file."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        new_name = _new_name(name)
        if new_name is None or (found := find_spec(new_name)) is None:
            return None
        is_package = found.submodule_search_locations is not None
        return ModuleSpec(name, self, loader_state=new_name, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual empty module will do."""

    def exec_module(self, module: ModuleType) -> None:
        """An old package stays empty, so that its modules are looked up here in their turn."""
        spec = module.__spec__
        if spec and spec.submodule_search_locations is None:
            sys.modules[spec.name] = import_module(spec.loader_state)


def _new_name(name: str) -> str | None:
    top, _, old = name.partition(".")
    package, _, module = old.rpartition(".")
    if top == "nucmon" and old in MOVED:
        return f"nucmon.{MOVED[old]}"
    if top == "nucmon" and package in MOVED:
        return f"nucmon.{MOVED[package]}.{module}"
    return None


def install() -> None:
    sys.meta_path.append(_Forwarder())
