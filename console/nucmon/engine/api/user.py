"""A program's session with the database, and the commands that it can give."""

from collections.abc import Callable, Iterator, Mapping
from numbers import Integral
from typing import Any, Self

from nucmon import _engine
from nucmon.engine.api.files import Field, File
from nucmon.errors import InputError, ResponseError

Record = dict[str, Any]
"""Field name to value. Each value has the type that the file declares for its field."""

_ISNS = range(1, 1 << 48)
_LONGEST_NAME = 64
_MOST_FETCHED = 1000


class User:
    """One session, for one thread at a time. Get it from `Database.user`.

    Its changes form a transaction until `commit` or `backout`. A command that the engine refuses
    raises ResponseError; after response 9 the transaction has been backed out. A wrong name or
    value raises InputError and changes nothing.
    """

    def __init__(self, session: _engine.User, look_up: Callable[[str], tuple[int, File]]) -> None:
        self._session = session
        self._look_up = look_up

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def number(self) -> int:
        """The user's number on the console and in STOPU."""
        return self._session.number

    def insert(self, file: str, record: Mapping[str, Field]) -> int:
        """N1: add a record, hold it, and return its ISN. Missing fields are 0 or empty."""
        number, layout = self._look_up(file)
        return self._session.insert(number, layout.whole(record))

    def read(self, file: str, isn: int, *, hold: bool = False) -> Record:
        """L1, or with `hold` L4, which waits for any other holder and keeps others out."""
        number, layout = self._look_up(file)
        values = self._session.read(number, _isn(isn), bool(hold))
        return dict(zip(layout.fields, values, strict=True))

    def update(
        self, file: str, isn: int, changes: Mapping[str, Field], *, hold: bool = False
    ) -> None:
        """A1: change these fields of a held record (else response 144), or `hold` it first."""
        number, layout = self._look_up(file)
        self._session.update(number, _isn(isn), layout.changes(changes), bool(hold))

    def delete(self, file: str, isn: int) -> None:
        """E1: hold a record and delete it."""
        self._session.delete(self._look_up(file)[0], _isn(isn))

    def find(self, file: str, field: str, value: Field) -> list[int]:
        """S1: the ISNs, in order, of the records whose descriptor has this value."""
        number, layout = self._look_up(file)
        position = layout.descriptor_position(field)
        return self._session.find(number, position, layout.value(field, value))

    def browse(
        self,
        file: str,
        field: str,
        start: Field | None = None,
        end: Field | None = None,
        *,
        hold: bool = False,
        multifetch: int = 1,
    ) -> Iterator[tuple[int, Record]]:
        """L3, or with `hold` L6: each ISN and record, in a descriptor's order.

        Both `start` and `end` are included. Each command fetches `multifetch` records, and sees
        the file as it is then. Fetching many at a time is much quicker, but a record that has
        been fetched does not show later changes.
        """
        number, layout = self._look_up(file)
        position = layout.descriptor_position(field)
        first, last = _bounds(layout, field, start, end)
        most = _fetch_count(multifetch, hold)

        def records(value: Field | None, isn: int) -> Iterator[tuple[int, Record]]:
            while True:
                found = self._session.browse(number, position, value, isn, last, bool(hold), most)
                for isn, values in found:
                    value = values[position]
                    yield isn, dict(zip(layout.fields, values, strict=True))
                if len(found) < most:
                    return

        return records(first, 0)

    def values(
        self, file: str, field: str, start: Field | None = None, end: Field | None = None
    ) -> Iterator[tuple[Any, int]]:
        """L9: each value of a descriptor, in order, and how many records have it."""
        number, layout = self._look_up(file)
        position = layout.descriptor_position(field)
        first, last = _bounds(layout, field, start, end)

        def counts() -> Iterator[tuple[Field, int]]:
            found = self._session.values(number, position, first, False, last)
            while found:
                yield found
                found = self._session.values(number, position, found[0], True, last)

        return counts()

    def release(self, file: str, isn: int) -> None:
        """RI: give up a hold. A record that this transaction changed stays held."""
        self._session.release(self._look_up(file)[0], _isn(isn))

    def commit(self) -> None:
        """ET: return once the transaction is durable, and release its holds."""
        self._session.commit()

    def backout(self) -> None:
        """BT: undo the transaction and release its holds."""
        self._session.backout()

    def close(self) -> None:
        """Back out what is open, then CL. Safe to call twice."""
        self._session.close()


def shown_name(of: str, name: object) -> str:
    """A user's or a program's name as samples show it, which is empty for None."""
    if name is None:
        return ""
    if isinstance(name, str) and name.isprintable() and 0 < len(name) <= _LONGEST_NAME:
        return name
    raise InputError(f"{name!r} cannot name {of}; use 1 to {_LONGEST_NAME} printable characters")


def _isn(isn: object) -> int:
    if isinstance(isn, bool) or not isinstance(isn, int | Integral):
        raise InputError(f"an ISN is an int, not {type(isn).__name__}")
    if (number := int(isn)) not in _ISNS:
        raise ResponseError(113, 0, f"ISNs run from 1 to {_ISNS[-1]}")
    return number


def _fetch_count(multifetch: object, hold: bool) -> int:
    if isinstance(multifetch, bool) or not isinstance(multifetch, int | Integral):
        raise InputError(f"multifetch is a number of records, not {type(multifetch).__name__}")
    if not 1 <= (count := int(multifetch)) <= _MOST_FETCHED:
        raise InputError(f"multifetch takes 1 to {_MOST_FETCHED} records, not {count}")
    if hold and count > 1:
        raise InputError("browse holds one record at a time; leave out hold or multifetch")
    return count


def _bounds(layout: File, field: str, *bounds: Field | None) -> list[Field | None]:
    return [None if bound is None else layout.value(field, bound) for bound in bounds]
