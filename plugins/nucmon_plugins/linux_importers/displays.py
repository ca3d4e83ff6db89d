"""Reads the rows of adaopr's displays of threads, holds, high-water marks and commands."""

import re
from collections import Counter
from datetime import datetime
from typing import Any

from nucmon.adabas.linux import areas
from nucmon.adabas.linux.printing import DATE, date_in
from nucmon.adabas.linux.tables import thread_state
from nucmon.importing.reading import NUMBER, number
from nucmon.metrics.tables import THREAD_STATES
from nucmon_plugins.linux_importers.output import CUT, Notes, Printed, Tables, age_ms, known

MOST_ROWS = 100_000
_MOST_HOLDS_KEPT = 1000

_LETTERS = {state: letter for letter, state in THREAD_STATES.items()}
_AREAS = {
    "user queue": areas.USERS,
    "command queue": areas.COMMAND_QUEUE,
    "hold queue": areas.HOLD_QUEUE,
    "client queue": areas.CLIENTS,
    "hq user limit": areas.USER_HOLDS,
    "threads": areas.THREADS,
    "workpool": areas.WORK_POOL,
    "isn sort": areas.ISN_SORT,
    "complex search": areas.COMPLEX_SEARCH,
    "attached buffer": areas.ATTACHED_BUFFERS,
    "atbx (mb)": areas.EXTENDED_BUFFERS,
    "buffer pool": areas.BUFFER_POOL,
    "active area": areas.PROTECTION,
    "group commit": areas.GROUP_COMMIT,
}
_CUT = re.escape(CUT)
_PAIR = re.compile(rf"([a-z][a-z\d]):? (?:{NUMBER}|{_CUT})(?: |$)")
_HOLDS_END = re.compile(rf"selected: {NUMBER}, used: {NUMBER}, queue size: (?:{NUMBER}|{_CUT})")


class Display:
    """One display. A subclass gives the patterns of its heading and of a row."""

    name: str
    columns: dict[str, str]  # of each table that it fills
    heading: re.Pattern[str]
    row: re.Pattern[str]
    ended = False

    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.rows: dict[object, dict[str, Any]] = {}

    def add(self, printed: Printed, match: re.Match[str]) -> bool:
        """Keep a row, unless it repeats one and so begins the next display."""
        key, row = self._parsed(printed, match)
        return self.rows.setdefault(key, row) is row

    def read_other(self, printed: Printed) -> bool:
        """Say whether a line that is no row belongs to the display."""
        return False

    def total(self) -> int | None:
        """The commands that it has counted. Fewer than before mean a reset or a restart."""
        return None

    def tables(self, at: datetime | None) -> Tables:
        raise NotImplementedError

    def summary(self) -> str:
        """The display in a few words."""
        return self.name

    def _parsed(self, printed: Printed, match: re.Match[str]) -> tuple[object, dict[str, Any]]:
        raise NotImplementedError


class Threads(Display):
    name = "threads"
    columns = {  # noqa: RUF012
        "system": "commands",
        "nuclei": "threads thread_states",
        "threads": "state command file commands status",
        "pools": "unit size used",
    }
    heading = re.compile(r"no cmd count file cmd status")
    row = re.compile(rf"(\d{{1,4}}) {NUMBER} (\d{{1,5}}) (?:([a-z][a-z\d]) )?(free|[a-z]+ ?, .*)")

    def _parsed(self, printed: Printed, match: re.Match[str]) -> tuple[object, dict[str, Any]]:
        thread, commands, file, command, status = match.groups()
        return int(thread), {
            "nucleus": 1,
            "thread": int(thread),
            "state": thread_state(status),
            "command": (command or "").upper(),
            "file": "" if file == "0" else file,
            "commands": number(commands),
            "status": re.sub("asso|data|work|plog", lambda word: word[0].upper(), status),
        }

    def total(self) -> int | None:
        return sum(row["commands"] for row in self.rows.values())

    def tables(self, at: datetime | None) -> Tables:
        rows = list(self.rows.values())
        if list(self.rows) != list(range(1, len(rows) + 1)):
            return {"threads": rows}  # a part of the table tells neither NT nor the total
        letters = "".join(_LETTERS[row["state"]] for row in rows)
        busy = len(letters.replace(".", ""))
        return {
            "system": [{"commands": self.total()}],
            "nuclei": [{"nucleus": 1, "threads": len(rows), "thread_states": letters.rstrip(".")}],
            "threads": rows,
            "pools": [areas.pool_row(areas.THREADS, size=len(rows), used=busy)],
        }

    def summary(self) -> str:
        busy = [row for row in self.rows.values() if row["state"] != "idle"]
        files = [row["file"] for row in busy if row["state"] == "read"]
        where = f" of file {files[0]}" if len(set(files)) == 1 else ""
        reading = f" and {len(files)} waiting for a block{where}" * bool(files)
        return f"{len(self.rows)} threads with {len(busy)} busy{reading}"


class Holds(Display):
    name = "holds"
    columns = {  # noqa: RUF012
        "holds": "file isn user name node process lock flags",
        "users": "user name node process held",
        "pools": "unit size used",
    }
    heading = re.compile(r"id node id login id es id user id file isn\b.*")
    row = re.compile(
        rf"(\d{{1,9}}) (\S+) (\S+) (\d{{1,15}}) (?:\S+ )?(\d{{1,5}}) {NUMBER} ([xs]{{1,2}})"
        r"(?: ([a-z]{1,3}))?"
    )
    _used: int | None = None
    _size: int | None = None

    def _parsed(self, printed: Printed, match: re.Match[str]) -> tuple[object, dict[str, Any]]:
        user, node, login, process, file, isn, lock, flags = match.groups()
        spelt = {word.lower(): word for word in printed.line.text.split()}
        return (user, file, isn), {
            "user": int(user),
            "name": spelt.get(login, login),
            "node": spelt.get(node, node),
            "process": int(process),
            "file": file,
            "isn": number(isn),
            "lock": lock.upper(),
            "flags": (flags or "").upper(),
        }

    def read_other(self, printed: Printed) -> bool:
        if not (match := printed.match(_HOLDS_END)):
            return False
        selected, self._used, self._size = map(_number, match.groups())
        if selected != len(self.rows):
            text = f"adaopr selected {selected:,} holds, but {len(self.rows):,} could be read"
            self.notes.warn(printed.line.number, text)
        self.ended = True
        return True

    def tables(self, at: datetime | None) -> Tables:
        queue = known(areas.pool_row(areas.HOLD_QUEUE, size=self._size, used=self._used))
        return {
            "holds": list(self.rows.values())[:_MOST_HOLDS_KEPT],
            "users": self._holders()[:_MOST_HOLDS_KEPT],
            "pools": [queue] if self.ended else [],
        }

    def summary(self) -> str:
        holders = self._holders()
        used = len(self.rows) if self._used is None else self._used
        room = f" of {self._size:,}" if self._size else ""
        text = f"{used:,}{room} hold{'s' * (bool(room) or used != 1)}"
        if holders:
            most = holders[0]
            files = {row["file"] for row in self.rows.values() if row["user"] == most["user"]}
            where = f"file {min(files)}" if len(files) == 1 else f"{len(files)} files"
            text += f" by {len(holders):,} user{'s' * (len(holders) > 1)}"
            text += f" ({most['name']} holds {most['held']:,} in {where})"
        return text

    def _holders(self) -> list[dict[str, Any]]:
        """Those with the most records first."""
        held = Counter(row["user"] for row in self.rows.values())
        rows = {row["user"]: row for row in self.rows.values()}
        return [
            {name: rows[user][name] for name in ("user", "name", "node", "process")} | {"held": n}
            for user, n in held.most_common()
        ]


class HighWater(Display):
    """No real display was at hand, so a mark is kept only if its percentage bears it out."""

    name = "high-water marks"
    columns = {  # noqa: RUF012
        "system": "users",
        "pools": "unit size used high high_at high_age_ms",
    }
    heading = re.compile(r"area/entry size in use high water\b.*")
    row = re.compile(
        rf"({'|'.join(map(re.escape, _AREAS))}):? (?:{NUMBER}|-) {NUMBER} "
        rf"(?:{NUMBER} (?:(\d{{1,3}}) ?%?|-|{_CUT})(?: ({DATE})| .*)?|{_CUT}|\d[\d,]*)"
    )

    def _parsed(self, printed: Printed, match: re.Match[str]) -> tuple[object, dict[str, Any]]:
        area, at = _AREAS[match[1]], date_in(match[6] or "")
        size, used, high, pct = map(_number, match.groups()[1:5])
        if size and high is not None and pct is not None and abs(100 * high / size - pct) > 1:
            text = f"the mark of {match[1]} is left out, because it is not {pct}% of the size"
            self.notes.warn(printed.line.number, text)
            high = None
        high_at = at.isoformat(" ") if at else None
        row = areas.pool_row(area, unit="count", size=size, used=used, high=high, high_at=high_at)
        return area.name, known(row)

    def tables(self, at: datetime | None) -> Tables:
        for row in self.rows.values():
            if "high_at" in row:
                row["high_age_ms"] = age_ms(datetime.fromisoformat(row["high_at"]), at)
        users = self.rows.get(areas.USERS.name)
        system = [{"users": users["used"]}] if users else []
        return {"system": system, "pools": list(self.rows.values())}


class Commands(Display):
    name = "commands"
    columns = {"system": "commands transactions backouts", "commands": "commands"}  # noqa: RUF012
    heading = row = re.compile(rf"adabas commands:? {NUMBER}")

    def __init__(self, notes: Notes) -> None:
        super().__init__(notes)
        self._counts: dict[str, int] = {}

    def _parsed(self, printed: Printed, match: re.Match[str]) -> tuple[object, dict[str, Any]]:
        return "total", {"commands": number(match[1])}

    def read_other(self, printed: Printed) -> bool:
        for text in printed.texts:
            if not _PAIR.sub("", text):
                self._counts |= {code.upper(): number(n) for code, n in _PAIR.findall(text) if n}
                return True
        return False

    def total(self) -> int | None:
        total: int = self.rows["total"]["commands"]
        return total

    def tables(self, at: datetime | None) -> Tables:
        counts = self._counts
        ends = {"transactions": counts.get("ET"), "backouts": counts.get("BT")}
        return {
            "system": [known({"commands": self.total(), **ends})],
            "commands": [{"command": c, "file": "", "commands": n} for c, n in counts.items()],
        }

    def summary(self) -> str:
        return f"{self.total():,} commands so far"


def _number(text: str | None) -> int | None:
    return number(text) if text else None


KINDS: tuple[type[Display], ...] = (Threads, Holds, HighWater, Commands)
"""Where two displays of one moment give the same figure, the later kind has it more exactly."""
