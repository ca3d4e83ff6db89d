"""The connection to the server. It reconnects, has time limits and never shows a password."""

import os
import re
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import DictRow, dict_row

from nucmon.errors import InputError, RunError
from nucmon.formats.passwords import HIDDEN

OLDEST_VERSION = 14
TIMEOUT_MS = 2000

# These apply unless the DSN or the environment sets them. They detect a dead link in seconds.
_DEFAULTS = {
    "fallback_application_name": "nucmon",
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
}
# The search path keeps another user's functions from standing in for the catalog's.
_SESSION = "SET statement_timeout = {}; SET search_path = pg_catalog; SET jit = off"
_NOT_A_DSN = (
    "--source postgres: that is no DSN that libpq takes, and it is not repeated here as it may "
    "hold a password. Write postgres:'host=HOST dbname=NAME' or postgres://USER@HOST/NAME"
)


class ServerError(RunError):
    """The server refused a statement, or could not be reached."""


class ServerConnection:
    def __init__(self, dsn: str) -> None:
        given = _parsed(dsn.strip())
        self._options: dict[str, Any] = {**_DEFAULTS, **given, "client_encoding": "UTF8"}
        if "PGCONNECT_TIMEOUT" in os.environ and "connect_timeout" not in given:
            del self._options["connect_timeout"]
        passwords = (given.get("password"), given.get("sslpassword"), os.environ.get("PGPASSWORD"))
        self._passwords = [str(each) for each in passwords if each]
        self._connection = self._connect()
        info = self._connection.info
        self.version = info.server_version // 10000
        number = (info.parameter_status("server_version") or "").split()[0]
        self.title = f"PostgreSQL {number} at {info.host}:{info.port}"
        if self.version < OLDEST_VERSION:
            self.close()
            raise InputError(f"{self.title} is too old: nucmon needs {OLDEST_VERSION} or later")

    def rows(self, statement: str | sql.Composed, *values: object) -> list[DictRow]:
        self.connected()
        try:
            cursor = self._connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            lost = "The connection to PostgreSQL is lost: " * self._connection.closed
            raise ServerError((lost or "PostgreSQL: ") + self._said(error)) from None

    def connected(self) -> None:
        """Reconnects if the connection is closed. `version` may change as a result."""
        if self._connection.closed:
            self.reconnect()

    def reconnect(self) -> None:
        fresh = self._connect()
        self._connection.close()
        self._connection, self.version = fresh, fresh.info.server_version // 10000

    def close(self) -> None:
        self._connection.close()

    def _connect(self) -> psycopg.Connection[DictRow]:
        try:
            connection = psycopg.Connection.connect(
                autocommit=True, prepare_threshold=None, row_factory=dict_row, **self._options
            )
            connection.execute(_SESSION.format(TIMEOUT_MS))
        except (psycopg.Error, UnicodeError) as error:
            raise ServerError(f"Cannot reach PostgreSQL: {self._said(error)}") from None
        return connection

    def _said(self, error: Exception) -> str:
        diag = getattr(error, "diag", None)
        parts = (diag.message_primary, diag.message_detail, diag.message_hint) if diag else ()
        told = ". ".join(part.rstrip(".") for part in parts if part)
        words = (told or str(error).partition("\n")[0]).removeprefix("connection failed: ").split()
        return " ".join(
            HIDDEN if word.strip("\"'.,:") in self._passwords else word for word in words
        )


def _parsed(dsn: str) -> dict[str, Any]:
    """Parses keywords, a URI, or a bare database name as psql allows."""
    if re.fullmatch(r"[\w.-]+", dsn):
        return {"dbname": dsn}
    try:
        # `--source postgres://...` has lost its scheme to the name of the source.
        given = conninfo_to_dict(f"postgresql:{dsn}" if dsn.startswith("//") else dsn)
    except (psycopg.Error, UnicodeError):
        raise InputError(_NOT_A_DSN) from None
    # An unescaped @ or / puts part of the password into these fields, and libpq would quote it in
    # its error.
    if (
        "//" in dsn
        and "@" in "".join(str(given.get(k, "")) for k in ("host", "port", "dbname"))[1:]
    ):
        raise InputError(f"{_NOT_A_DSN}. In a password, write @ as %40 and / as %2F")
    return given
