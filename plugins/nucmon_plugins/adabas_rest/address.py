"""Parses what follows `adabas:`, which is the server's address and then a database id."""

import re
from dataclasses import dataclass
from ipaddress import ip_address

from nucmon.errors import InputError
from nucmon.formats.text import quoted

_EXAMPLE = "as in adabas:https://host:8191/12"
_MAX_PORT = _MAX_DBID = 65535
_URL = re.compile(
    r"(?P<scheme>https?)://(?P<host>[\w.-]{1,253}|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
    r"(?:/+adabas/database)?(?:/+(?P<dbid>.*?))?/*",
    re.IGNORECASE | re.ASCII | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Address:
    scheme: str
    host: str
    port: int | None
    dbid: int | None

    @property
    def server(self) -> str:
        """The host and port, for messages."""
        return self.host if self.port is None else f"{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.server}"

    @property
    def exposes_login(self) -> bool:
        """Whether a login would leave this machine unencrypted."""
        if self.scheme == "https" or self.host == "localhost":
            return False
        try:
            return not ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return True


def parse_address(text: str) -> Address:
    """Only digits are taken as an id, because a GET of `12:shutdown` stops database 12."""
    if "@" in text:
        raise InputError(
            "--source: leave the login out of the address, where other users can read it. Set "
            "NUCMON_ADABAS_USER and NUCMON_ADABAS_PASSWORD, or let nucmon ask for it"
        )
    match = _URL.fullmatch(text.strip())
    if not match or not 0 < int(match["port"] or 1) <= _MAX_PORT:
        raise InputError(f"--source: give the REST server's address and a database id, {_EXAMPLE}")
    dbid = match["dbid"]
    if dbid and not (re.fullmatch("[0-9]{1,5}", dbid) and 0 < int(dbid) <= _MAX_DBID):
        raise InputError(
            f"--source: {quoted(dbid.partition('?')[0])} is no database id. After the address, "
            f"give only a number from 1 to {_MAX_DBID}, {_EXAMPLE}"
        )
    return Address(
        match["scheme"].lower(),
        match["host"].lower(),
        int(match["port"]) if match["port"] else None,
        int(dbid) if dbid else None,
    )
