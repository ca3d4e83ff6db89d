"""Reads the cumulative statistics views, whose columns move between versions 14 and 18."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from datetime import datetime
from typing import Any

from nucmon.metrics.schema import Kind, Row
from nucmon.source.watching import Totals
from nucmon_plugins.postgres.tables import DATABASES, IO

ViewRow = Mapping[str, Any]
Readings = dict[str, int | None]

_WORK = DATABASES.names(Kind.COUNTER)
_IO = IO.names(Kind.COUNTER)
_DEDICATED_WRITERS = ("checkpointer", "background writer")


def selections(version: int) -> dict[str, str]:
    """Returns subqueries by name. They select rows as JSON, so a removed column breaks none."""
    views = ["bgwriter", "wal", *["checkpointer"] * (version >= 17)]
    lists = ["database", *["io"] * (version >= 16)]
    return {
        **{name: f"SELECT to_json(v) FROM pg_stat_{name} v" for name in views},
        **{name: f"SELECT json_agg(v) FROM pg_stat_{name} v" for name in lists},
        "clock": "SELECT clock_timestamp()",
        "started": "SELECT pg_postmaster_start_time()",
        "own_database": "SELECT current_database()",
        "timed": "SELECT current_setting('track_io_timing')::bool",
        "max_users": "SELECT current_setting('max_connections')::int",
        "pool_bytes": "SELECT pg_size_bytes(current_setting('shared_buffers'))",
    }


class Statistics:
    """Keeps totals for the run across statistics resets, restarts and failovers."""

    def __init__(self) -> None:
        self._totals = Totals()
        self._resets: dict[Hashable, datetime | None] = {}
        self._earlier: datetime | None = None  # the last reading's time, if it was of this server
        self._started: datetime | None = None
        self._databases: dict[int, Readings] = {}  # including dropped databases
        self._own_work: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by database
        self.was_reset = self.was_restarted = False

    def interrupt(self) -> None:
        """Makes the next reading a new baseline, as a crash may have lost the statistics."""
        self._earlier = None

    def read(self, views: ViewRow, own_work: Counter[str]) -> dict[str, list[Row]]:
        """`own_work` is what nucmon itself has done since the last reading. It is not counted."""
        started = datetime.fromisoformat(views["started"])
        self.was_reset, self.was_restarted = False, self._started not in (None, started)
        if self.was_restarted:
            self.interrupt()
        if self._earlier:
            self._own_work[views["own_database"]] += own_work
        databases = [self._database(view, views["timed"]) for view in views["database"]]
        io = self._io(views["io"]) if "io" in views else []
        counted = self._databases.values()
        system = {
            **{name: sum(each[name] or 0 for each in counted) for name in _WORK},
            **self._writes(views, io),
            **self._wal(views["wal"]),
            **({} if views["timed"] else {"read_us": None}),
            "max_users": views["max_users"],
            "pool_bytes": views["pool_bytes"],
        }
        self._earlier, self._started = datetime.fromisoformat(views["clock"]), started
        return {"system": [system], "databases": databases, **({"io": io} if io else {})}

    def _database(self, view: ViewRow, timed: bool) -> Row:
        readings = {
            "transactions": view["xact_commit"],
            "backouts": view["xact_rollback"],
            "response_us": round(view["active_time"] * 1000),
            "logical_reads": view["blks_hit"] + view["blks_read"],
            "buffer_hits": view["blks_hit"],
            "physical_reads": view["blks_read"],
            "read_us": round(view["blk_read_time"] * 1000),
            "rows_read": view["tup_returned"],
            "rows_changed": view["tup_inserted"] + view["tup_updated"] + view["tup_deleted"],
            **{name: view[name] for name in ("temp_files", "temp_bytes", "deadlocks")},
        }
        oid = int(view["datid"])
        totals, last = self._add(oid, view, readings), self._databases.get(oid, {})
        for name, own in self._own_work[view["datname"]].items():
            # The server may report nucmon's work late, and a total must not fall meanwhile.
            totals[name] = max((totals[name] or 0) - own, last.get(name) or 0)
        totals["commands"] = (totals["transactions"] or 0) + (totals["backouts"] or 0)
        self._databases[oid] = totals
        about = {"oid": oid, "name": view["datname"] or "(shared)", "users": view["numbackends"]}
        return {**about, **totals, **({} if timed else {"read_us": None})}

    def _writes(self, views: ViewRow, io: list[Row]) -> Readings:
        writer = views["bgwriter"]
        if view := views.get("checkpointer"):
            # A standby's checkpoints are called restartpoints. Before version 17, the counters of
            # checkpoints included them.
            forced = view["num_requested"] + view["restartpoints_req"]
            timed = view["num_timed"] + view["restartpoints_timed"]
            written = view["buffers_written"]
        else:
            view, forced, written = writer, writer["checkpoints_req"], writer["buffers_checkpoint"]
            timed = writer["checkpoints_timed"]
        checkpoints = {
            "flushes": timed + forced,
            "forced_flushes": forced,
            "blocks_flushed": written,
        }
        others = {
            "blocks_cleaned": writer["buffers_clean"],
            "blocks_evicted": writer.get("buffers_backend"),
        }
        totals = self._add("checkpointer", view, checkpoints) | self._add("writer", writer, others)
        if io:
            by_backends = (row for row in io if row["process"] not in _DEDICATED_WRITERS)
            writes = (row["writes"] or 0 for row in by_backends if row["object"] == "relation")
            totals["blocks_evicted"] = sum(writes)
        return totals

    def _wal(self, view: ViewRow) -> Readings:
        readings = {name: view[name] for name in ("wal_bytes", "wal_records", "wal_buffers_full")}
        return self._add("wal", view, {**readings, "wal_images": view["wal_fpi"]})

    def _io(self, views: list[ViewRow]) -> list[Row]:
        """Sums pg_stat_io over its contexts, and omits kinds of process that have done no I/O."""
        groups: dict[tuple[str, str], list[ViewRow]] = {}
        for view in views:
            groups.setdefault((view["backend_type"], view["object"]), []).append(view)
        rows: list[Row] = []
        for key, group in groups.items():
            known = {name: [v[name] for v in group if v[name] is not None] for name in _IO}
            sums = {name: sum(values) if values else None for name, values in known.items()}
            totals = self._add(key, group[0], sums)
            if any(sums.values()) or any(totals.values()):
                rows.append({"process": key[0], "object": key[1], **totals})
        return rows

    def _add(self, key: Hashable, view: ViewRow, readings: Mapping[str, int | None]) -> Readings:
        """Adds readings to the totals.

        A counter counts from zero only if it is known to have started since the last reading.
        """
        reset = view["stats_reset"] and datetime.fromisoformat(view["stats_reset"])
        known = key in self._resets
        changed = known and reset != self._resets[key]
        self._resets[key] = reset
        earlier = self._earlier
        recent = bool(changed and reset and earlier and reset >= earlier)
        self.was_reset |= recent
        if earlier is None or (changed and not recent):
            self._totals.rebase(key, readings)
            return self._totals.add(key, readings)
        return self._totals.add(key, readings, from_zero=recent or not known)
