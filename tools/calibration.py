"""Runs the model with constants other than its profiles', for fitting them.

A constant is named by its dotted key, such as "processor.command_us" or "files.stock.skew". The
changes go into a profile that is based on the built-in one, just as a user's would.
"""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

from nucmon.engine.config import engine_config
from nucmon.engine.startup import plan_startup
from nucmon.experiments.trials.trial import run_trial
from nucmon.experiments.validation.running import trial_of
from nucmon.source import Request


def engine_texts(pairs, commands=None, scale=None, machine=None, database=None, duration_s=None):
    """The `config` and `model` of `Engine.modelled`."""
    with _changed(pairs, scale, machine, database) as changes:
        request = Request(settings=[*pairs, *changes], commands=commands, duration_s=duration_s)
        startup = plan_startup(request)
    return engine_config(startup.settings, commands), startup.model.text(startup.settings.values)


def run_case(case, scale=None, machine=None, database=None, settings=(), seed=0):
    """The summary of a validation case, at full size."""
    with _changed([*case.settings, *settings], scale, machine, database) as changes:
        return run_trial(trial_of(case, [*settings, *changes], seed))


@contextmanager
def _changed(pairs, scale, machine, database):
    """The settings that bring these changes about."""
    named = plan_startup(Request(settings=pairs)).settings.values
    changes = [("machine.scale", f"{scale:.17f}")] if scale else []
    with tempfile.TemporaryDirectory() as folder:
        for kind, constants in (("machine", machine), ("database", database)):
            if constants:
                path = Path(folder, f"{kind}.toml")
                keys = {"based_on": named[kind], **constants}
                path.write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items()))
                changes.append((kind, str(path)))
        yield changes
