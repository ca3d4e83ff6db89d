"""Saves the server's replies for a bug report, one JSON object a line, with secrets masked."""

import json
import os
import re
from datetime import datetime
from pathlib import Path

from nucmon.adabas.linux.catalog import is_secret
from nucmon.errors import InputError
from nucmon.formats.passwords import HIDDEN, Secrets

MAX_FILE_BYTES = 20 << 20

_DEEPEST = 16
_BROKEN_START = 200
_PEOPLE = {"Terminal": "user", "User": "user", "CommandUser": "user", "Node": "node"}


class ReplyFile:
    """Users and their computers get stand-in names, so that the queues still match each other."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        self._path = path
        self._secrets = secrets
        self._stand_ins: dict[str, str] = {}
        self._room_bytes = MAX_FILE_BYTES
        try:
            os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
        except OSError as error:
            raise InputError(f"--save-replies: {path}: {error.strerror}") from None

    def save(self, method: str, target: str, status: int, content: bytes, body: object) -> None:
        """`body` is the decoded `content`, or None if that is not JSON."""
        if self._room_bytes <= 0:
            return
        entry: dict[str, object] = {
            "at": datetime.now().astimezone().isoformat(timespec="milliseconds"),
            "request": f"{method} {target}",
            "status": status,
            "bytes": len(content),
        }
        if not isinstance(body, dict):
            # Secrets cannot be found in a broken reply, so only its shape is kept.
            start = content[:_BROKEN_START].decode("ascii", "replace")
            entry["shape"] = re.sub(r"""[^\s{}\[\]<>":,]""", "x", start)
        else:
            # Any value in the reply to a login may repeat the login.
            entry["body"] = self._masked(body, "", _DEEPEST, secret=target == "/login")
        self._write(json.dumps(entry))
        if self._room_bytes <= 0:
            self._write(json.dumps({"end": "The file is full, so later replies were not saved."}))

    def _write(self, line: str) -> None:
        self._room_bytes -= len(line) + 1
        try:
            with self._path.open("a", encoding="ascii") as file:
                print(line, file=file)
        except OSError as error:
            self._room_bytes = 0
            raise InputError(f"--save-replies: {self._path}: {error.strerror}") from None

    def _masked(self, value: object, name: str, depth: int, *, secret: bool) -> object:
        secret = secret or is_secret(name) or name.lower() == "token" or not depth
        if isinstance(value, dict) and depth:
            # An entry of `parameterinfo` has its name in one field, and its values in others.
            about_secret = any(is_secret(str(value.get(key))) for key in ("Acronym", "Name"))
            return {
                key: self._masked(
                    item, key, depth - 1, secret=secret or (about_secret and key.endswith("Value"))
                )
                for key, item in value.items()
            }
        if isinstance(value, list) and depth:
            return [self._masked(item, name, depth - 1, secret=secret) for item in value]
        if secret:
            return HIDDEN
        if not isinstance(value, str) or not value.strip():
            return value
        if name in _PEOPLE:
            stand_in = f"{_PEOPLE[name]}-{len(self._stand_ins) + 1}"
            return self._stand_ins.setdefault(value.strip(), stand_in)
        return self._secrets.hide(value)
