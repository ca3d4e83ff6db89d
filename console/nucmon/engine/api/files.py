"""A file's definition, and the checks that Python values pass on their way into its records."""

import json
import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any, Self

from nucmon.errors import InputError
from nucmon.formats.mistakes import nearest_name

Field = int | float | str | bytes
FieldType = type[int] | type[float] | type[str] | type[bytes]

_TYPES: dict[str, FieldType] = {"int": int, "float": float, "str": str, "bytes": bytes}
_INTEGERS = range(-(1 << 63), 1 << 63)
_MOST_NAME_LENGTH = 64


@dataclass(frozen=True)
class File:
    """A file of records that all have the same fields. Unique fields are descriptors too."""

    name: str
    fields: Mapping[str, FieldType]
    descriptors: frozenset[str]
    unique: frozenset[str]

    @classmethod
    def define(
        cls,
        name: str,
        fields: Mapping[str, FieldType],
        descriptors: Iterable[str],
        unique: Iterable[str],
    ) -> Self:
        """A definition from a program's arguments, which are all checked."""
        _check_name("a file", name)
        if not isinstance(fields, Mapping) or not fields:
            raise InputError(f"file {name} needs fields, such as {{'id': int, 'owner': str}}")
        for field, kind in fields.items():
            _check_name(f"a field of {name}", field)
            if kind not in _TYPES.values():
                raise InputError(f"{name}.{field} is {kind!r}; a field is int, float, str or bytes")
        keys, others = _names(unique), _names(descriptors)
        file = cls(name, MappingProxyType(dict(fields)), keys | others, keys)
        for field in file.descriptors:
            file.position(field)
        return file

    @classmethod
    def from_engine(cls, definition: Mapping[str, Any]) -> Self:
        """The inverse of `for_engine`."""
        fields = definition["fields"]
        return cls.define(
            definition["name"],
            {field["name"]: _TYPES[field["kind"]] for field in fields},
            [field["name"] for field in fields if field["index"] == "descriptor"],
            [field["name"] for field in fields if field["index"] == "unique"],
        )

    def for_engine(self) -> str:
        """The definition as `Engine.define_file` takes it."""
        indexes = dict.fromkeys(self.descriptors, "descriptor") | dict.fromkeys(
            self.unique, "unique"
        )
        fields = [
            {"name": name, "kind": kind.__name__, "index": indexes.get(name, "none")}
            for name, kind in self.fields.items()
        ]
        return json.dumps({"name": self.name, "fields": fields})

    def position(self, field: str) -> int:
        """The engine's number for a field."""
        if isinstance(field, str) and field in self._positions:
            return self._positions[field]
        raise unknown(f"file {self.name} has no field", field, self.fields)

    def descriptor_position(self, field: str) -> int:
        """The engine's number for a field that can be searched."""
        position = self.position(field)
        if field not in self.descriptors:
            others = ", ".join(sorted(self.descriptors)) or "none"
            raise InputError(f"{self.name}.{field} is no descriptor; the file has {others}")
        return position

    def changes(self, record: Mapping[str, Field]) -> list[tuple[int, Field]]:
        """The fields that a record names, by position."""
        if not isinstance(record, Mapping):
            raise InputError(f"a record of {self.name} is a dict, not {type(record).__name__}")
        return [(self.position(field), self.value(field, value)) for field, value in record.items()]

    def whole(self, record: Mapping[str, Field]) -> list[Field]:
        """Every field in order, with its type's empty value where the record has none."""
        values: list[Field] = [kind() for kind in self.fields.values()]
        for position, value in self.changes(record):
            values[position] = value
        return values

    def value(self, field: str, value: object) -> Field:
        """The value as the field's own type, if it converts without a change of meaning."""
        kind = self.fields[field]
        try:
            stored = value if type(value) is kind else _converted(kind, value)
            if isinstance(stored, int) and stored not in _INTEGERS:
                raise OverflowError
            if isinstance(stored, str) and not stored.isascii():
                stored.encode()
        except TypeError:
            problem = f"holds {kind.__name__}, not {type(value).__name__}"
        except OverflowError:
            problem = f"holds a 64-bit {kind.__name__}, and this number is too large"
        except UnicodeEncodeError:
            problem = "holds Unicode text, and this has a lone surrogate"
        else:
            if not (isinstance(stored, float) and math.isnan(stored) and field in self.descriptors):
                return stored
            problem = "is a descriptor, and NaN has no place in its order"
        raise InputError(f"{self.name}.{field} {problem}")

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {field: position for position, field in enumerate(self.fields)}


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The refusal of a name, with the nearest there is."""
    nearest = nearest_name(str(name), known)
    hint = f"perhaps {nearest!r}" if nearest else f"it has {', '.join(known) or 'none'}"
    return InputError(f"{what} {name!r}; {hint}")


def _converted(kind: FieldType, value: object) -> Field:
    match value:
        case bool():
            pass  # it would come back as a number
        case Integral() if kind is int:
            return int(operator.index(value))
        case Real() if kind is float:
            return float(value)
        case str() if kind is str:
            return str.__str__(value)
        case bytes() | bytearray() | memoryview() if kind is bytes:
            return bytes(value)
    raise TypeError


def _names(names: Iterable[str]) -> frozenset[str]:
    return frozenset([names] if isinstance(names, str) else names)


def _check_name(of: str, name: object) -> None:
    if not (isinstance(name, str) and 0 < len(name) <= _MOST_NAME_LENGTH and name.isprintable()):
        raise InputError(
            f"{name!r} cannot name {of}; use 1 to {_MOST_NAME_LENGTH} printable characters"
        )
