"""The connection to the server. It reconnects, has time limits and never shows a password."""

import json
import os
import re
from collections import Counter
from typing import Any

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from nucmon.errors import InputError, RunError
from nucmon.formats.passwords import HIDDEN
from nucmon_plugins.postgres.encodings import decoded

OLDEST_VERSION = 14
TIMEOUT_MS = 2000

# These apply unless the DSN or the environment sets them. They detect a dead link in seconds.
_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "tcp_user_timeout": "10000",
}
# Statements that are sent together form one transaction. Nothing is set for longer, because behind
# a pooler the session goes to another client next.
# - The search path keeps another user's functions from standing in for the catalog's.
# - Shared views mix text in the encodings of all databases, so the server must convert none.
# - JSON writes times in ISO 8601 whatever DateStyle says, but it obeys extra_float_digits.
# - A backend reports its counters only after it has read a table. nucmon's own must be reported at
#   once, so that they can be subtracted.
_TRANSACTION = """
    SET LOCAL statement_timeout = {timeout_ms};
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL search_path = pg_catalog;
    SET LOCAL jit = off;
    SET LOCAL client_encoding = SQL_ASCII;
    SET LOCAL extra_float_digits = 1;
    SELECT (SELECT json_agg(found) FROM ({query}) found),
        extract(epoch FROM clock_timestamp() - statement_timestamp()), {report}
    FROM pg_database WHERE datname = current_database()
"""
# A pooler would leave this name on the session for the next client. It reports a process id of its
# own, which is how it can be told from a server.
_NAME_SESSION = """
    SELECT set_config('application_name', 'nucmon', false)
    WHERE pg_backend_pid() = {} AND current_setting('application_name') = ''
"""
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
        self._own_work: Counter[str] = Counter()
        self._connection = self._connect()
        info = self._connection.info
        self.version = info.server_version // 10000
        number = (info.parameter_status("server_version") or "").split()[0]
        self.title = f"PostgreSQL {number} at {info.host}:{info.port}"
        if self.version < OLDEST_VERSION:
            self.close()
            raise InputError(f"{self.title} is too old: nucmon needs {OLDEST_VERSION} or later")
        self.rows(_NAME_SESSION, info.backend_pid)

    def rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        """Runs a query with a value for each `{}`, and returns its rows as JSON gives them."""
        self.connected()
        statement = sql.SQL(_TRANSACTION).format(
            timeout_ms=TIMEOUT_MS,
            query=sql.SQL(query).format(*values),
            report=sql.SQL("pg_stat_force_next_flush()" if self.version >= 15 else "NULL"),
        )
        cursor = self._execute(statement)
        while cursor.nextset():
            pass
        assert cursor.pgresult, "the last statement is a SELECT"
        found, seconds = (cursor.pgresult.get_value(0, column) for column in (0, 1))
        self._own_work["response_us"] += round(float(seconds or 0) * 1e6)
        encoding = self._connection.info.parameter_status("server_encoding") or ""
        return list(json.loads(decoded(found or b"[]", encoding)))

    def command(self, statement: sql.Composed) -> None:
        """Runs a statement that cannot share a transaction, as ALTER SYSTEM cannot."""
        self.connected()
        self._execute(statement)

    def take_own_work(self) -> Counter[str]:
        """Returns what nucmon has added to its database's counters since the last call."""
        taken, self._own_work = self._own_work, Counter()
        return taken

    def connected(self) -> None:
        """Reconnects if the connection is closed. `version` may change as a result."""
        if self._connection.closed:
            self.reconnect()

    def reconnect(self) -> None:
        fresh = self._connect()
        self._connection.close()
        self._connection, self.version = fresh, fresh.info.server_version // 10000
        self.rows(_NAME_SESSION, fresh.info.backend_pid)

    def close(self) -> None:
        self._connection.close()

    def _execute(self, statement: sql.Composed) -> psycopg.Cursor[Any]:
        try:
            cursor = self._connection.execute(statement)
        except psycopg.Error as error:
            self._own_work["backouts"] += 1
            lost = "The connection to PostgreSQL is lost: " * self._connection.closed
            raise ServerError((lost or "PostgreSQL: ") + self._said(error)) from None
        self._own_work["transactions"] += 1
        return cursor

    def _connect(self) -> psycopg.Connection[Any]:
        try:
            return psycopg.connect(autocommit=True, prepare_threshold=None, **self._options)
        except (psycopg.Error, UnicodeError) as error:
            raise ServerError(f"Cannot reach PostgreSQL: {self._said(error)}") from None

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
