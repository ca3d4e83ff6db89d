"""Finds the user at the head of the longest chain of waits for records."""

from dataclasses import dataclass

from nucmon.diagnosis.rule import Culprit
from nucmon.formats.text import format_duration
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Row

_LONG_S = 1.5


@dataclass(frozen=True, slots=True)
class Blocker:
    """A row of `blockers`, of which an older recording gives only a part."""

    row: Row

    @property
    def waiting(self) -> int:
        return self.row.get("waiting") or 0

    @property
    def waited_s(self) -> float:
        return (self.row.get("longest_wait_ms") or 0) / 1000

    def lingers(self, *, modelled: bool) -> bool:
        """Whether its program, and not the database, keeps the others waiting so long.

        A modelled job can wait a long time for a processor between two commands, so there only
        a single long pause counts.
        """
        between_commands = not modelled and self.row.get("state") == "idle"
        open_ms = self.row.get("transaction_ms" if between_commands else "idle_ms") or 0
        return min(open_ms / 1000, self.waited_s) >= _LONG_S

    @property
    def stop(self) -> str:
        return f"STOPU={self.row['user']}"

    @property
    def culprit(self) -> Culprit:
        row, number = self.row, self.row["user"]
        name = row.get("name") or f"user {number}"
        details = ", ".join(
            filter(None, (row.get("name") and f"user {number}", row.get("program")))
        )
        who = (row.get("name") or f"User {number}") + (f" ({details})" if details else "")
        record = f"ISN {row.get('isn')} of {row.get('file')}"
        age_ms = row.get("transaction_ms")
        holds = (
            f"has held {record} for {format_duration(age_ms / 1000)}"
            if age_ms
            else f"holds {record}"
        )
        wait = "1 user waits" if self.waiting == 1 else f"{self.waiting:,} users wait"
        return Culprit(name, number, f"{who} {holds}, and {wait} behind it.")


def head_of_chain(interval: Interval) -> Blocker | None:
    rows = interval.rows("blockers") or _heads_in_holds(interval)
    head = max(rows, key=lambda row: row.get("waiting") or 0, default=None)
    return Blocker(head) if head and head.get("waiting") and head.get("user") is not None else None


def _heads_in_holds(interval: Interval) -> list[Row]:
    """A recording of release 0.1 lists only the held records, each with its first waiters."""
    holds = [row for row in interval.rows("holds") if row.get("waiting")]
    waiters = {word for row in holds for word in (row.get("waiters") or "").split()}
    waiters |= {str(row["user"]) for row in interval.rows("users") if row.get("state") == "hold"}
    return [row for row in holds if str(row.get("user")) not in waiters]
