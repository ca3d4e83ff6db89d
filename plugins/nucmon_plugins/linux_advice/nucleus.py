"""A case in the terms that the rules ask about. Whatever is None is unknown."""

import math
from enum import Enum, auto
from functools import cached_property

from nucmon.adabas.linux.areas import Area
from nucmon.diagnosis.rule import Case
from nucmon.formats.text import format_duration
from nucmon.metrics.schema import Row, Sample
from nucmon.settings.parameter import Value

_LONG_WAIT_MS = 3000


class Mark(Enum):
    """When a high-water mark was set."""

    NEW = auto()  # in the stretch that is being judged
    OLD = auto()  # before it
    UNDATED = auto()  # the source never says


class State:
    """The nucleus at one sample."""

    def __init__(self, sample: Sample) -> None:
        tables = sample.tables
        self.pools = {row.get("name"): row for row in tables.get("pools", ())}
        nucleus: Row = next(iter(tables.get("nuclei", ())), {})
        self.queued: int | None = nucleus.get("queued")
        heads = tables.get("blockers") or tables.get("holds") or ()
        self.heads = sorted(
            (row for row in heads if row.get("waiting")), key=lambda row: -row["waiting"]
        )
        behind: int = sum(row["waiting"] for row in self.heads)
        self.held_up: int = max(nucleus.get("waiting_for_hold") or 0, behind)
        self.waiting = (self.queued or 0) + self.held_up

    def pool(self, area: Area) -> Row:
        return self.pools.get(area.name, {})

    def is_full(self, area: Area) -> bool:
        row = self.pool(area)
        return bool(0 < (row.get("size") or 0) <= (row.get("used") or 0))


class Nucleus:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.interval = case.interval
        self.before, self.now = State(case.interval.before), State(case.interval.after)

    def count(self, column: str) -> int | None:
        return self.interval.system.get(column)

    def wait_s(self, kind: str) -> float | None:
        time_us = self.count(f"wait_{kind}_us")
        return time_us / 1e6 if time_us else None

    @property
    def head(self) -> Row:
        """The user with the most others waiting behind it; empty if nobody waits."""
        return next(iter(self.now.heads), {})

    @property
    def head_lasts(self) -> bool:
        """Whether that user has kept others waiting throughout, and did not merely pass by."""
        place = [self.head.get(column) for column in ("user", "file", "isn")]
        earlier = ([row.get(c) for c in ("user", "file", "isn")] for row in self.before.heads)
        return bool(self.head) and (self._head_waited_long or place in earlier)

    @cached_property
    def stalled(self) -> bool:
        """Whether work waited at both ends of the stretch while nothing ended.

        Commands that only look on, such as a monitor's, may go on ending behind a held record. So
        it is also a stall if no transaction ends while users wait long for one.
        """
        if self.count("commands") == 0 and self.before.waiting and self.now.waiting:
            return True
        return self._head_waited_long and 0 in (self.count("commands"), self.count("transactions"))

    @property
    def _head_waited_long(self) -> bool:
        return bool((self.head.get("longest_wait_ms") or 0) >= _LONG_WAIT_MS)

    def mark(self, area: Area) -> Mark:
        row, earlier = self.now.pool(area), self.before.pool(area).get("high")
        if earlier is not None and (row.get("high") or 0) > earlier:
            return Mark.NEW
        if (age_ms := row.get("high_age_ms")) is not None:
            return Mark.NEW if age_ms < self.interval.seconds * 1000 else Mark.OLD
        tables = (table for table in self.case.description.tables if table.name == "pools")
        dated = any(column.name == "high_at" for table in tables for column in table.columns)
        return Mark.OLD if dated else Mark.UNDATED

    def age_of_mark(self, area: Area) -> str:
        """A sentence on when the mark was set, with a blank before it, if anything tells."""
        if at := self.now.pool(area).get("high_at"):
            return f" The mark was set at {at}."
        if self.mark(area) is Mark.NEW or not (uptime_ms := self.count("uptime_ms")):
            return ""
        days = uptime_ms // 86_400_000
        age = f"{days} days" if days > 1 else format_duration(uptime_ms / 1000)
        return f" The mark may be up to {age} old, as the nucleus has run for so long."

    def raised(self, area: Area, at_least: float = 0) -> dict[str, Value]:
        """Twice the area's parameter or more, within its limit. Empty if it is unknown."""
        parameter, present = self.case.parameter(area.name), self._present(area)
        if parameter is None or not present:
            return {}
        value = int(min(max(2 * present, math.ceil(at_least)), parameter.maximum or math.inf))
        return {area.name: value} if value > present else {}

    def lacking(self, area: Area) -> str:
        """A sentence on why no value is offered, with a blank before it."""
        if self.case.parameter(area.name) is None or self.raised(area):
            return ""
        if self._present(area):
            return f" {area.name} is at its limit."
        return f" Give adanuc.log or DBnnn.INI with --deck to get a value for {area.name}."

    def _present(self, area: Area) -> float | None:
        """Only a count can be taken from the pool, as Adabas does not state its sizes' units."""
        value = self.case.settings.get(area.name)
        if isinstance(value, int | float):
            return value
        return self.now.pool(area).get("size") if area.unit == "count" else None
