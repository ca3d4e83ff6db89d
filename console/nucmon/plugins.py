"""Finds plugins by entry point, and imports only the one that is asked for."""

from typing import Any

from nucmon.errors import InputError, RunError
from nucmon.text import clean


def plugin_names(group: str) -> list[str]:
    """The names installed in a group such as `nucmon.sources`."""
    from importlib.metadata import entry_points

    return sorted(entry_points(group=group).names)


def load_plugin(group: str, name: str) -> Any:
    """What the entry point of that name stands for."""
    from importlib.metadata import entry_points

    kind = group.rpartition(".")[2].removesuffix("s")
    for entry in entry_points(group=group, name=name.lower()):
        try:
            return entry.load()
        except Exception as error:
            cause = clean(f"{type(error).__name__}: {error}")
            raise RunError(f"The {kind} {name} ({entry.value}) failed to load: {cause}") from error
    installed = ", ".join(plugin_names(group)) or "none"
    raise InputError(f"There is no {kind} named '{clean(name)}'. Installed: {installed}.")
