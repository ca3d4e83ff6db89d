"""Gathers what one sample says about each user, from whichever tables the source fills."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from nucmon.analysis.top.columns import who
from nucmon.metrics.schema import Row, Sample
from nucmon.metrics.tables import BLOCKERS

# Later tables overrule earlier ones. The first ones only name a user.
_NAMING = ("slow_commands", "top_users", "holds")
_DESCRIBING = ("command_queue", BLOCKERS.name, "users")


class Users:
    """A sample lists only some users, so anything here may be incomplete."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._users: dict[int, dict[str, Any]] = defaultdict(dict)
        for table in (*_NAMING, *_DESCRIBING):
            for row in self._rows(table):
                keys = ("name", "program") if table in _NAMING else row
                self._users[row["user"]] |= {k: row[k] for k in keys if row.get(k) is not None}

    def about(self, user: int | None) -> Row:
        return self._users.get(user, {}) if user is not None else {}

    def who(self, user: int | None) -> str:
        return who(self.about(user))

    def is_another(self, row: Row) -> bool:
        """Says whether the number in an earlier row has since gone to a user with another name."""
        now = self.about(row.get("user")).get("name")
        return bool(now and row.get("name") and now != row["name"])

    def holds(self, user: int) -> Sequence[Row]:
        """Returns the listed records that the user holds."""
        heads = [row for row in self._rows(BLOCKERS.name) if row["user"] == user]
        return [row for row in self._rows("holds") if row["user"] == user] or heads

    def waiters(self, user: int) -> list[int]:
        """Returns the users that are known to wait for one of this user's records."""
        blocked = [number for number, row in self._users.items() if row.get("blocked_by") == user]
        return sorted({*blocked, *(n for hold in self.holds(user) for n in waiters_of(hold))})

    def waiting(self, user: int) -> int:
        """Counts the users behind this one, whether they are listed or not."""
        counts = (
            row.get("waiting") or 0 for row in self._rows(BLOCKERS.name) if row["user"] == user
        )
        direct = sum(row.get("waiting") or 0 for row in self.holds(user))
        return max(*counts, direct, self.about(user).get("waiting") or 0)

    def awaited(self, user: int) -> Row | None:
        """Returns the record that the user waits for, with its holder as `user`."""
        about = self.about(user)
        if about.get("blocked_by") is not None:
            return {"user": about["blocked_by"], "file": about.get("file"), "isn": about.get("isn")}
        return next((hold for hold in self._rows("holds") if user in waiters_of(hold)), None)

    def _rows(self, table: str) -> list[Row]:
        rows = self._sample.tables.get(table, ())
        return [row for row in rows if isinstance(row.get("user"), int)]


def waiters_of(hold: Row) -> list[int]:
    return [int(word) for word in (hold.get("waiters") or "").split() if word.isdecimal()]
