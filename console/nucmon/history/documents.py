"""Descriptions and settings as the JSON documents that a history's rows share."""

import hashlib
from collections.abc import Mapping
from datetime import UTC, datetime

import msgspec

from nucmon.formats.text import clean
from nucmon.history.file import HistoryFile
from nucmon.history.schema import Document
from nucmon.recording.header import run_from_json, run_to_json
from nucmon.recording.timeline import Run
from nucmon.settings.parameter import Value
from nucmon.source import Description

_NO_START = datetime(2000, 1, 1, tzinfo=UTC)


def to_json(value: object) -> str:
    """The same value always gives the same text."""
    return msgspec.json.encode(value, order="sorted").decode()


def digest_of(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def document_of(value: object) -> Document:
    content = to_json(value)
    return Document(digest_of(content), content)


def description_document(description: Description) -> Document:
    """It takes the form of a recording's header, so that the same checks apply when it is read."""
    return document_of(run_to_json(Run("", _NO_START, 1.0, 0, description, {})))


class Documents:
    """Reads the documents of an open history. A damaged one raises ValueError."""

    def __init__(self, file: HistoryFile) -> None:
        self._file = file
        self._contents: dict[str, str] = {}
        self._runs: dict[str, Run] = {}

    def load(self, digests: list[str]) -> None:
        """Read many at once, which is much quicker than asking for each."""
        if missing := sorted(set(digests) - self._contents.keys()):
            found = self._file.select(Document, "WHERE digest IN (SELECT unnest(?))", missing)
            self._contents |= dict(found)
            if not self._contents.keys() >= set(missing):
                raise ValueError("its table documents is incomplete")

    def run(self, digest: str) -> Run:
        """A run with the description, but without a name, a start or settings."""
        if digest not in self._runs:
            self._runs[digest] = run_from_json(msgspec.json.decode(self._content(digest)))
        return self._runs[digest]

    def settings(self, digest: str) -> Mapping[str, Value]:
        stored = msgspec.json.decode(self._content(digest), type=dict[str, int | float | str])
        return {clean(k): clean(v) if isinstance(v, str) else v for k, v in stored.items()}

    def _content(self, digest: str) -> str:
        self.load([digest])
        return self._contents[digest]
