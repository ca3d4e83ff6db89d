"""Changes settings with ALTER SYSTEM, either all or none, and records how to undo that."""

import csv
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from psycopg import sql

from nucmon.errors import InputError, RunError
from nucmon.settings.parameter import Value
from nucmon.source import Applied
from nucmon_plugins.postgres.catalog import ServerSetting, read_settings
from nucmon_plugins.postgres.server import ServerConnection, ServerError

_RELOAD_S, _POLL_S = 3.0, 0.02
_OVERRIDES = (
    "SELECT name, setting FROM pg_file_settings "
    "WHERE sourcefile LIKE '%postgresql.auto.conf' AND name IS NOT NULL ORDER BY seqno"
)
_ALLOWED = """
    SELECT has_table_privilege('pg_file_settings', 'SELECT')
        AND has_function_privilege('pg_show_all_file_settings()', 'EXECUTE')
        AND has_function_privilege('pg_reload_conf()', 'EXECUTE') AS allowed
"""
# ALTER SYSTEM quotes each value of these as one name, so a list must be given item by item.
_QUOTED_LISTS = (
    *("search_path", "temp_tablespaces", "unix_socket_directories", "oauth_validator_libraries"),
    *("shared_preload_libraries", "session_preload_libraries", "local_preload_libraries"),
)
_FOR_NEW_SESSIONS = ("backend", "superuser-backend")
_ABOVE_THE_FILE = ("command line", "database", "user", "database user", "global", "client")


class Verbatim(str):
    """A value from postgresql.auto.conf, which UNDO restores exactly and without checks."""

    __slots__ = ()


class Configuration:
    def __init__(self, server: ServerConnection) -> None:
        self._server = server
        self.settings = read_settings(server)

    def refresh(self) -> dict[str, tuple[Value, Value]]:
        """Read the settings again, and return the old and new value of each that differs."""
        old, fresh = self.settings, read_settings(self._server)
        self.settings = {name: fresh.get(name, setting) for name, setting in old.items()}
        pairs = {name: (old[name].value, new.value) for name, new in self.settings.items()}
        return {name: (was, now) for name, (was, now) in pairs.items() if was != now}

    def checked(self, values: Mapping[str, Value]) -> dict[str, str | None]:
        return {
            name: value if isinstance(value, Verbatim) else self.settings[name].checked(value)
            for name, value in values.items()
        }

    def apply(self, values: Mapping[str, Value]) -> Applied:
        wanted, before = self.checked(values), self.settings
        overrides = self._overrides()
        held = {name: overrides.get(name.lower()) for name in wanted}
        for name in _QUOTED_LISTS:
            if "" in (held.get(name), wanted.get(name)):
                raise InputError(f"{name}: ALTER SYSTEM cannot write an empty list, or restore one")
        changed = {
            name: text
            for name, text in wanted.items()
            if text != held[name]
            # A value that is in force with no override needs none.
            if held[name] is not None
            or isinstance(text, Verbatim)
            or text != str(before[name].value)
        }
        if changed:
            self._write_all(changed, held)
            if any(before[name].row["context"] in _FOR_NEW_SESSIONS for name in changed):
                with suppress(ServerError):
                    self._server.reconnect()
            self._read_back(changed)
        after = self.settings
        notes = {name: note for name in wanted if (note := _note(after[name], wanted[name]))}
        pairs = {name: (before[name].value, after[name].value) for name in wanted}
        for name in changed:
            if pairs[name][0] == pairs[name][1] and name not in notes:
                what = (
                    "no longer has an override" if changed[name] is None else "has a new override"
                )
                notes[name] = f"{name} {what}, and stays {after[name].value}"
        return Applied(
            {name: pair for name, pair in pairs.items() if pair[0] != pair[1] or name not in notes},
            list(notes.values()),
            {name: held[name] for name in changed},
        )

    def _read_back(self, names: Iterable[str]) -> None:
        """Reads these settings again. `refresh` notices any others that the reload changed."""
        fresh = read_settings(self._server)
        self.settings = {**self.settings, **{name: fresh[name] for name in names}}

    def _overrides(self) -> dict[str, Verbatim]:
        if not self._server.rows(_ALLOWED)[0]["allowed"]:
            raise InputError(
                "this role may not change settings: that takes ALTER SYSTEM, pg_reload_conf() and, "
                "for an exact UNDO, pg_file_settings. Connect as a superuser, or have them granted"
            )
        return {
            row["name"].lower(): Verbatim(row["setting"]) for row in self._server.rows(_OVERRIDES)
        }

    def _write_all(self, texts: Mapping[str, str | None], held: Mapping[str, str | None]) -> None:
        written = []
        try:
            for name, text in texts.items():
                self._write(name, text)
                written.append(name)
            self._reload()
        except ServerError as refusal:
            try:
                for name in written:
                    self._write(name, held[name])
            except ServerError:
                left = ", ".join(written)
                raise RunError(f"{refusal}. Check postgresql.auto.conf for {left}") from None
            raise InputError(f"{refusal}. Nothing was changed") from None

    def _write(self, name: str, text: str | None) -> None:
        setting = sql.Identifier(*name.split("."))
        if text is None:
            self._server.rows(sql.SQL("ALTER SYSTEM RESET {}").format(setting))
            return
        items = next(csv.reader([text], skipinitialspace=True)) if name in _QUOTED_LISTS else [text]
        value = sql.SQL(", ").join(map(sql.Literal, items))
        self._server.rows(sql.SQL("ALTER SYSTEM SET {} = {}").format(setting, value))

    def _reload(self) -> None:
        """Reloads the configuration, and waits until this session has received the signal."""
        [asked] = self._server.rows("SELECT clock_timestamp() AS at, pg_reload_conf()")
        deadline = time.monotonic() + _RELOAD_S
        while time.monotonic() < deadline:
            if self._server.rows("SELECT 1 WHERE pg_conf_load_time() >= %s", asked["at"]):
                return
            time.sleep(_POLL_S)


def _note(setting: ServerSetting, text: str | None) -> str | None:
    """Explains why the value in force differs from the stored one, if it does."""
    name, row, stored = setting.name, setting.row, "its default" if text is None else text
    if setting.needs_restart and row["pending_restart"] and text != str(setting.value):
        return f"{name} needs a server restart to become {stored}. Until then it is {setting.value}"
    if row["source"] in _ABOVE_THE_FILE:
        return f"{name} is stored as {stored}, but its {row['source']} value, {setting.value}, wins"
    if text is not None and row["source"] != "configuration file" and text != str(setting.value):
        return (
            f"{name} is stored as {stored}, but reads back as {setting.value}. See the server's log"
        )
    return None
