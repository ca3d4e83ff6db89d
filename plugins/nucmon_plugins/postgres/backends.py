"""Reads pg_stat_activity: who is there, what they wait for, and who blocks whom."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nucmon.formats.passwords import HIDDEN, hide_passwords
from nucmon.formats.text import clean
from nucmon.metrics.schema import Row
from nucmon_plugins.postgres.encodings import decoded
from nucmon_plugins.postgres.tables import BLOCKERS, LONG_IDLE_S, WAIT_CLASSES

ViewRow = Mapping[str, Any]

_LONGEST_QUERY = 1000
_MOST_BLOCKERS_NAMED = 8
_STATES = {
    "idle in transaction": "idle in xact",
    "idle in transaction (aborted)": "aborted",
    "fastpath function call": "active",
}
_IDLE_IN_TRANSACTION = ("idle in xact", "aborted")
_WAL_EVENTS = re.compile(r"WAL(Write|Sync|Insert|BufMapping|Init)|SyncRep$", re.IGNORECASE)
_CLASSES = {"IO": "io", "Lock": "lock", "LWLock": "lwlock", "BufferPin": "lwlock"}
# In SQL a secret can stand anywhere after the word: in VALUES, a function's argument or a comment.
_SECRET = re.compile(r"((?:passw|passphrase|pwd|secret|crypt)\w*).*['$].*", re.IGNORECASE)


def selection(*, query_text: bool) -> str:
    """Returns the query.

    It calls pg_blocking_pids only for waiting backends, because that function takes every lock
    partition. A statement is in the encoding of its own database, so it is fetched as bytes.
    """
    query = f"encode(substr(textsend(query), 1, {4 * _LONGEST_QUERY}), 'hex')"
    return f"""
        SELECT json_agg(v ORDER BY pid) FROM (
            SELECT pid, backend_type, usename, datname, application_name, state,
                wait_event_type, wait_event,
                extract(epoch FROM clock_timestamp() - xact_start) AS xact_s,
                extract(epoch FROM clock_timestamp() - state_change) AS state_s,
                CASE WHEN wait_event_type = 'Lock' THEN pg_blocking_pids(pid) END AS blockers,
                {query if query_text else "NULL"} AS query,
                pg_encoding_to_char((SELECT encoding FROM pg_database WHERE oid = datid)) encoding
            FROM pg_stat_activity WHERE pid <> pg_backend_pid()
        ) v
    """


def without_secrets(statement: str) -> str:
    return hide_passwords(_SECRET.sub(rf"\1 {HIDDEN}", clean(" ".join(statement.split()))))


class Backends:
    """Estimates wait times by sampling.

    Whatever a backend is doing at a sample is counted for the whole interval before it.
    """

    def __init__(self) -> None:
        self._time_us = Counter(dict.fromkeys(("active", "chained", "idle_xact", "long_idle"), 0))
        self._time_us.update(dict.fromkeys((f"active_{name}" for name in WAIT_CLASSES), 0))
        self._event_us: Counter[str] = Counter()
        # True if the role cannot see others' backends, which would make any count too low.
        self.restricted = False

    def read(self, views: Sequence[ViewRow], seconds: float) -> tuple[Row, dict[str, list[Row]]]:
        """Returns columns for `system`, and the tables of backends, blockers and waits."""
        rows = {view["pid"]: _backend(view) for view in views}
        blockers = {view["pid"]: set(view["blockers"]) for view in views if view["blockers"]}
        active = [view for view in views if _is_at_work(view)]
        counts = Counter(f"active_{_wait_class(view)}" for view in active)
        counts["active"] = len(active)
        counts["chained"] = sum(not blockers.keys().isdisjoint(each) for each in blockers.values())
        counts["idle_xact"] = sum(row["state"] in _IDLE_IN_TRANSACTION for row in rows.values())
        counts["long_idle"] = sum(map(is_long_idle, rows.values()))
        events = Counter(rows[view["pid"]]["wait"] or "CPU" for view in active)
        for totals, seen in ((self._time_us, counts), (self._event_us, events)):
            totals.update({name: round(count * seconds * 1e6) for name, count in seen.items()})
        clients = [rows[view["pid"]] for view in views if view["backend_type"] == "client backend"]
        system = {
            **{f"{name}_us": time_us for name, time_us in self._time_us.items()},
            "users": len(clients) + 1,
            "oldest_xact_ms": max((row["xact_ms"] or 0 for row in clients), default=0),
        }
        waits: list[Row] = [
            {"event": event, "backends": events[event], "time_us": time_us}
            for event, time_us in self._event_us.items()
        ]
        heads = list(_heads(blockers, rows))
        if self.restricted:
            return {}, {"backends": list(rows.values())}
        return system, {"backends": list(rows.values()), "blockers": heads, "waits": waits}


def is_long_idle(backend: Row) -> bool:
    idle = backend.get("state") in _IDLE_IN_TRANSACTION
    return idle and (backend.get("state_ms") or 0) > LONG_IDLE_S * 1000


def _backend(view: ViewRow) -> Row:
    blockers = sorted(set(view["blockers"] or ()))
    named = [*map(str, blockers[:_MOST_BLOCKERS_NAMED])]
    state = "blocked" if blockers else _STATES.get(view["state"], view["state"])
    waits = view["wait_event"] and view["state"] not in ("idle", *list(_STATES)[:2])
    is_client = view["backend_type"] in ("client backend", None)
    return {
        "pid": view["pid"],
        "user": clean(view["usename"] or "") if is_client else clean(view["backend_type"]),
        "database": view["datname"] and clean(view["datname"]),
        "application": hide_passwords(clean(view["application_name"] or "")),
        "state": state,
        "xact_ms": _milliseconds(view["xact_s"]),
        "state_ms": _milliseconds(view["state_s"]),
        "query": view["query"] and _statement(view),
        "cancellable": view["pid"] if state in ("active", "blocked") else None,
        "session": view["pid"] if is_client else None,
        "wait": f"{view['wait_event_type']}:{view['wait_event']}" if waits else "",
        "blockers": " ".join(named) + " ..." * (len(blockers) > len(named)),
    }


def _statement(view: ViewRow) -> str:
    text = decoded(bytes.fromhex(view["query"]), view["encoding"] or "")
    return without_secrets(text[:_LONGEST_QUERY])


def _is_at_work(view: ViewRow) -> bool:
    """Says whether a backend is working. WAL senders always report `active`, so none counts."""
    resting = view["wait_event_type"] == "Activity" or view["backend_type"] == "walsender"
    return _STATES.get(view["state"], view["state"]) == "active" and not resting


def _wait_class(view: ViewRow) -> str:
    if view["wait_event"] is None:
        return "cpu"
    if _WAL_EVENTS.match(view["wait_event"]):
        return "wal"
    return _CLASSES.get(view["wait_event_type"], "other")


def _heads(blockers: Mapping[int, set[int]], rows: Mapping[int, Row]) -> Iterator[Row]:
    waiters = defaultdict(set)
    for pid, its_blockers in blockers.items():
        for blocker in its_blockers:
            waiters[blocker].add(pid)
    for head in sorted(waiters.keys() - blockers.keys()):
        behind: set[int] = set()
        rank, depth = waiters[head], 0
        while rank:
            behind |= rank
            rank, depth = set().union(*(waiters[pid] for pid in rank)) - behind, depth + 1
        # Process id 0 is a prepared transaction, which no backend holds.
        row = rows.get(head) or {"pid": head, "state": None if head else "prepared"}
        about = {column.name: row.get(column.name) for column in BLOCKERS.columns}
        yield {**about, "waiting": len(behind), "depth": depth}


def _milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else max(round(seconds * 1000), 0)
