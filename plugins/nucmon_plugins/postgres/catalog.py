"""The server's settings as pg_settings declares them, and the check of a new value."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from nucmon.errors import InputError
from nucmon.formats.text import listed, quoted
from nucmon.settings.parameter import Parameter, Unit, Value
from nucmon.settings.values import unquoted
from nucmon_plugins.postgres.lists import LISTS, items
from nucmon_plugins.postgres.server import ServerConnection
from nucmon_plugins.postgres.units import amount, written

# `reset_val` is the value without what nucmon has SET. Left out are the settings of a single
# session, text that may hold a password or a shell command, and the locations of files.
_SETTINGS = r"""
    SELECT name, vartype, unit, context, source, category, short_desc, min_val, max_val, enumvals,
        boot_val, reset_val, pending_restart
    FROM pg_settings
    WHERE name !~ '^transaction_(isolation|read_only|deferrable)$'
        AND name NOT IN ('client_encoding', 'application_name')
        AND (vartype <> 'string' OR name !~* 'conninfo|command|passw|passphrase|secret|token|dsn')
        AND name !~ '^(data_directory|(config|hba|ident|external_pid)_file)$'
    ORDER BY name
"""
_OCTAL = re.compile(r"unix_socket_permissions|log_file_mode|data_directory_mode")


@dataclass(frozen=True, slots=True)
class ServerSetting:
    """A row of pg_settings."""

    row: Mapping[str, Any]

    @property
    def name(self) -> str:
        return str(self.row["name"])

    @property
    def value(self) -> Value:
        return self._shown(self.row["reset_val"])

    @property
    def needs_restart(self) -> bool:
        return bool(self.row["context"] == "postmaster")

    def parameter(self) -> Parameter:
        """Declares the setting.

        One with a unit is text, because a bare 250 can mean 250ms or 250kB to PostgreSQL.
        """
        row = self.row
        choices = ("on", "off") if row["vartype"] == "bool" else tuple(row["enumvals"] or ())
        live = row["context"] != "internal" and not _OCTAL.fullmatch(self.name)
        counted = self._is_count
        # The server computes some values at startup. Those count as defaults.
        computed = row["source"] in ("default", "override")
        return Parameter(
            self.name,
            Unit.CHOICE if choices else Unit.COUNT if counted else Unit.TEXT,
            row["short_desc"] or "",
            row["category"] or "",
            minimum=int(row["min_val"]) if counted and live else None,
            maximum=int(row["max_val"]) if counted and live else None,
            choices=choices,
            live=live,
            deferred=self.needs_restart,
            takes=self._range() if self._is_number and not counted else "",
            factory=self.value if computed else self._shown(row["boot_val"]),
        )

    def checked(self, value: Value) -> str | None:
        """Checks a value, and returns its text for ALTER SYSTEM, or None to remove the override."""
        if not self.parameter().live:
            raise InputError(f"{self.name} is fixed, and cannot be changed from here")
        text = "default" if value is None else str(value).strip()
        if text.lower() == "default":
            return None
        text = unquoted(text)
        if self.name in LISTS:
            items(self.name, text)
        if not self._is_number:
            return text
        number, row = amount(text, self.row["unit"]), self.row
        if number is None:
            raise InputError(
                f"{self.name}: {quoted(text)} is no such value; it takes {self._range()}"
            )
        if row["vartype"] == "integer":
            number = number.to_integral_value()
        if not Decimal(row["min_val"]) <= number <= Decimal(row["max_val"]):
            raise InputError(f"{self.name}: {text} is out of range; it takes {self._range()}")
        return written(number, row["unit"])

    def equals(self, text: str | None) -> bool:
        """Says whether a checked value is the one in force."""
        if text is not None and self.name in LISTS:
            with suppress(InputError):  # the server allows stray quotes in the value in force
                return items(self.name, text) == items(self.name, str(self.value))
        return text == str(self.value)

    @property
    def _is_number(self) -> bool:
        return self.row["vartype"] in ("integer", "real")

    @property
    def _is_count(self) -> bool:
        plain = not self.row["unit"] and not _OCTAL.fullmatch(self.name)
        return bool(self.row["vartype"] == "integer" and plain)

    def _shown(self, raw: str | None) -> Value:
        if raw is None or not self._is_number:
            return raw
        if _OCTAL.fullmatch(self.name):
            return f"{int(raw):04o}"
        return int(raw) if self._is_count else written(Decimal(raw), self.row["unit"])

    def _range(self) -> str:
        return listed([str(self._shown(self.row[end])) for end in ("min_val", "max_val")], "to")


def read_settings(server: ServerConnection) -> dict[str, ServerSetting]:
    return {row["name"]: ServerSetting(row) for row in server.rows(_SETTINGS)}
