"""The format of a recording: its tables, and how values are written in them."""

import json
from collections.abc import Iterable, Mapping

from nucmon.formats.text import clean
from nucmon.metrics.own_figures import figures_of
from nucmon.metrics.schema import Table
from nucmon.settings.parameter import Value

FORMAT = 2
"""That of a recording which is still being written, or whose run was killed."""

CLOSED_FORMAT = 1
"""The formats differ only in `pending`, which is empty in the end. Any release reads this one."""

TOTALS = ("system", "response_times")
"""The source's tables that charts read. They are stored apart, so a chart scans little."""

SERIES = {
    "chunk": "BIGINT",
    "table_name": "VARCHAR",
    "row_number": "INTEGER",
    "column_name": "VARCHAR",
    "base": "BIGINT",
    "steps": "BIGINT[]",
    "texts": "VARCHAR[]",
}

TABLES: Mapping[str, Mapping[str, str]] = {
    "run": {
        "nucmon_format": "INTEGER",
        "name": "VARCHAR",
        "source": "VARCHAR",
        "modelled": "BOOLEAN",
        "started": "VARCHAR",
        "automatic": "BOOLEAN",
        "closed": "BOOLEAN",
        "chunk_samples": "INTEGER",
        "header": "VARCHAR",
    },
    "intervals": {"sample": "BIGINT", "t": "DOUBLE"},  # and a column for each figure
    "events": {
        "number": "BIGINT",
        "t": "DOUBLE",
        "id": "VARCHAR",
        "level": "VARCHAR",
        "kind": "VARCHAR",
        "nucleus": "INTEGER",
        "text": "VARCHAR",
    },
    "changes": {
        "number": "BIGINT",
        "t": "DOUBLE",
        "author": "VARCHAR",
        "name": "VARCHAR",
        "old": "VARCHAR",
        "new": "VARCHAR",
        "nucleus": "INTEGER",
    },
    "totals": SERIES,
    "details": SERIES,
    "pending": {"sample": "BIGINT", "tables": "VARCHAR"},
}

PENDING = {**TABLES["pending"], "t": "DOUBLE", "figures": "VARCHAR"}
"""In format 2, a sample gets its row of `intervals` only as it leaves `pending`."""

SHORTCUTS: Mapping[str, Mapping[str, str]] = {
    "keyframes": {"sample": "BIGINT", "tables": "BLOB"},
    "summaries": {"name": "VARCHAR", "first_sample": "BIGINT", "last_sample": "BIGINT"},
}
"""Tables that only make reading quicker. A recording is whole without them."""

OWN_VIEWS: Mapping[str, Mapping[str, str]] = {
    "intervals": {  # figures follow t
        "t": "DOUBLE",
        "modelled": "BOOLEAN",
        "sample": "BIGINT",
        "at": "VARCHAR",
        "problem": "VARCHAR",
    },
    "events": TABLES["events"],
    "changes": TABLES["changes"],
    "settings": {"name": "VARCHAR", "value": "VARCHAR"},
}
"""What a user's SQL sees, beside a view for each of the source's tables."""


def figure_types(tables: Iterable[Table]) -> dict[str, str]:
    """The columns of `intervals` that hold the figures of a source with these tables."""
    declared = figures_of(tables).items()
    return {name: "BIGINT" if figure.unit == "count" else "DOUBLE" for name, figure in declared}


def view_name(table: Table) -> str:
    """What a source's table is called in SQL."""
    return f"{table.name}_raw" if table.name.lower() in OWN_VIEWS else table.name


def part_name(view: str) -> str:
    """The name of the SQL macro that reads a raw table between two sample numbers."""
    return f"{view}_between"


def view_columns(table: Table) -> dict[str, str]:
    """The names and types of that view's columns. The source's own come last."""
    taken = {column.name.lower() for column in table.columns}
    place = {"sample": "BIGINT", "t": "DOUBLE", "row_number": "BIGINT"}
    return {
        **{f"_{name}" if name in taken else name: kind for name, kind in place.items()},
        **{c.name: "VARCHAR" if c.unit == "text" else "BIGINT" for c in table.columns},
    }


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def column_list(types: Mapping[str, str]) -> str:
    """The list of columns for a CREATE TABLE, in its parentheses."""
    return "(" + ", ".join(f"{quote_name(name)} {kind}" for name, kind in types.items()) + ")"


def write_value(value: Value) -> str | None:
    """A setting's value as `changes` stores it. Text is quoted only if it would be misread."""
    if value is None:
        return None
    if isinstance(value, str):
        value = clean(value)
        if read_value(value) == value:
            return value
    return json.dumps(value, ensure_ascii=False)


def read_value(text: str | None) -> Value:
    if text is None:
        return None
    try:
        value = json.loads(text, parse_constant=lambda word: word)
    except (ValueError, RecursionError):
        return clean(text)
    if isinstance(value, str):
        return clean(value)
    return value if type(value) in (int, float) and abs(value) < 1e300 else clean(text)
