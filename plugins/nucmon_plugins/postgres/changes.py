"""Changes settings with ALTER SYSTEM, either all or none, and records how to undo that."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from psycopg import sql

from nucmon.errors import InputError
from nucmon.formats.text import listed
from nucmon.settings.parameter import Value
from nucmon.source import Applied
from nucmon_plugins.postgres.catalog import ServerSetting, read_settings
from nucmon_plugins.postgres.lists import FILE_LISTS, LISTS, items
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
        """Makes a change. It raises an error only if postgresql.auto.conf is as it was."""
        wanted, before = self.checked(values), self.settings
        self._require_privileges()
        held = self._overrides(wanted)
        changed = {
            name: text
            for name, text in wanted.items()
            if text != held[name]
            # A value that is in force with no override needs none.
            if held[name] is not None or isinstance(text, Verbatim) or not before[name].equals(text)
        }
        undo = {name: held[name] for name in changed}
        for name, text in changed.items():
            _require_writable(name, text, held[name])
        if changed and (doubt := self._store(changed, undo) or self._activate(changed)):
            return Applied({}, [doubt], undo)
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
            undo,
        )

    def _require_privileges(self) -> None:
        if not self._server.rows(_ALLOWED)[0]["allowed"]:
            raise InputError(
                "this role may not change settings: that takes ALTER SYSTEM, pg_reload_conf() and, "
                "for an exact UNDO, pg_file_settings. Connect as a superuser, or have them granted"
            )

    def _overrides(self, names: Iterable[str]) -> dict[str, Verbatim | None]:
        """Returns what postgresql.auto.conf holds for each of these settings."""
        rows = self._server.rows(_OVERRIDES)
        held = {row["name"].lower(): Verbatim(row["setting"]) for row in rows}
        return {name: held.get(name.lower()) for name in names}

    def _store(self, texts: Mapping[str, str | None], held: Mapping[str, str | None]) -> str | None:
        """Writes all the values or none. If it cannot be sure of either, it returns a warning."""
        try:
            for name, text in texts.items():
                self._write(name, text)
        except ServerError as refusal:
            try:
                # A write can succeed and lose its answer, so only the file tells what to take back.
                for name, now in self._overrides(texts).items():
                    if now != held[name]:
                        self._write(name, held[name])
            except ServerError:
                names = listed(list(texts), "and")
                return f"{refusal}. postgresql.auto.conf may have changed for {names}"
            raise InputError(f"{refusal}. Nothing was changed") from None
        return None

    def _write(self, name: str, text: str | None) -> None:
        setting = sql.Identifier(*name.split("."))
        if text is None:
            self._server.command(sql.SQL("ALTER SYSTEM RESET {}").format(setting))
            return
        parts = items(name, text) if name in LISTS else [text]
        value = sql.SQL(", ").join(map(sql.Literal, parts))
        self._server.command(sql.SQL("ALTER SYSTEM SET {} = {}").format(setting, value))

    def _activate(self, texts: Mapping[str, str | None]) -> str | None:
        """Reloads, and reads the stored settings back. If that fails, it returns a warning."""
        try:
            self._reload()
            if any(self.settings[name].row["context"] in _FOR_NEW_SESSIONS for name in texts):
                with suppress(ServerError):
                    self._server.reconnect()
            fresh = read_settings(self._server)
        except ServerError as error:
            stored = [f"{name} is stored as {_stored(text)}" for name, text in texts.items()]
            return f"{listed(stored, 'and')}, but may not be in force until a reload. {error}"
        # `refresh` notices any other settings that the reload changed.
        self.settings = {**self.settings, **{name: fresh[name] for name in texts}}
        return None

    def _reload(self) -> None:
        """Reloads the configuration, and waits until this session has received the signal."""
        [asked] = self._server.rows("SELECT clock_timestamp() AS at, pg_reload_conf() AS sent")
        deadline = time.monotonic() + _RELOAD_S
        while time.monotonic() < deadline:
            if self._server.rows("SELECT 1 WHERE pg_conf_load_time() >= {}", asked["at"]):
                return
            time.sleep(_POLL_S)


def _require_writable(name: str, text: str | None, held: str | None) -> None:
    """Refuses a change that ALTER SYSTEM could not make, or could not take back."""
    if name in FILE_LISTS and not isinstance(text, Verbatim):
        # It would write "", and a server does not start if it cannot load a library of that name.
        empty = text is not None and "" in items(name, text)
        if empty or (held is not None and not held.strip()):
            raise InputError(f"{name}: ALTER SYSTEM cannot write an empty list, or restore one")
    if name in LISTS and held:
        items(name, held)
    if "\ufffd" in (held or ""):
        raise InputError(
            f"{name}: postgresql.auto.conf holds it in another encoding than this database's, so "
            "UNDO could not restore it. Connect to a database of that encoding"
        )


def _stored(text: str | None) -> str:
    return "its default" if text is None else text or "empty"


def _note(setting: ServerSetting, text: str | None) -> str | None:
    """Explains why the value in force differs from the stored one, if it does."""
    name, row, stored = setting.name, setting.row, _stored(text)
    differs = not setting.equals(text)
    if setting.needs_restart and row["pending_restart"] and differs:
        return f"{name} needs a server restart to become {stored}. Until then it is {setting.value}"
    if row["source"] in _ABOVE_THE_FILE:
        return f"{name} is stored as {stored}, but its {row['source']} value, {setting.value}, wins"
    if text is not None and row["source"] != "configuration file" and differs:
        return (
            f"{name} is stored as {stored}, but reads back as {setting.value}. See the server's log"
        )
    return None
