"""The user's one configuration file: theme, keys, the recordings' size cap and alerts."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from nucmon.errors import InputError
from nucmon.formats.quantities import parse_size
from nucmon.formats.toml import TomlTable, read_toml

VERSION = 1
RECORDINGS_MAX_BYTES = 1 << 30


@dataclass(frozen=True, slots=True)
class Config:
    """The values in the file, with defaults for those that it leaves out."""

    path: Path | None = None
    theme: str | None = None
    keys: Mapping[str, str] = field(default_factory=dict)  # binding id to "key,key"
    recordings_max_bytes: int = RECORDINGS_MAX_BYTES
    alerts: TomlTable | None = None  # parsed by nucmon.diagnosis.alerts


def load_config() -> Config:
    """Read the file that NUCMON_CONFIG names, or else the usual one if it exists."""
    named = os.environ.get("NUCMON_CONFIG")
    path = Path(named) if named else platformdirs.user_config_path("nucmon") / "config.toml"
    if not named and not os.path.exists(path):  # noqa: PTH110, as Path.exists can raise
        return Config(path)
    top = read_toml(path, "configuration file", VERSION)
    top.allow("version", "theme", "keys", "recordings", "alerts")
    return Config(
        path=path,
        theme=top.get("theme", str),
        keys=_keys(top.section("keys")),
        recordings_max_bytes=_size_cap(top.section("recordings")),
        alerts=top.section("alerts"),
    )


def _keys(section: TomlTable) -> dict[str, str]:
    keys = {}
    for binding, value, place in section.leaves():
        names = value if isinstance(value, list) else [value]
        if not names or not all(isinstance(name, str) and name.strip() for name in names):
            raise InputError(f'{place}: {binding} must be a key such as "f2", or a list of keys')
        keys[binding] = ",".join(names)
    return keys


def _size_cap(section: TomlTable) -> int:
    section.allow("max_size")
    size_bytes = section.parsed("max_size", parse_size)
    return RECORDINGS_MAX_BYTES if size_bytes is None else size_bytes
