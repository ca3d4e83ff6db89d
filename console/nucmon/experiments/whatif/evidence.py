"""Takes from a run what a prediction needs: its settings, and the cost of one command."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

from nucmon.adabas.adarun import ACTED_ON
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.hardware import MACHINE
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.adabas.nucleus.rules import shown
from nucmon.analysis.span import Span
from nucmon.analysis.summary import settings_at
from nucmon.errors import InputError
from nucmon.formats.text import listed
from nucmon.metrics.figures import TIME_SHARES, Figures, cpu_time_us, figures, percent, ratio
from nucmon.metrics.interval import Interval
from nucmon.metrics.tables import IN_THREAD
from nucmon.recording.timeline import Timeline
from nucmon.settings.parameter import Value

Kind = Literal["host", "modelled", "listing"]

READS, THREADS = "reads_per_command", "thread_busy_pct"
EVEN_LOAD = "The load is taken as even over the session. A peak gains or loses more."

_WARM_UP_SHARE = 1 / 3
_FEWEST_INTERVALS = 3
_FEWEST_READS = 1000
_IN_THREAD_SHARES = [name for name, timer in TIME_SHARES.items() if timer in IN_THREAD.values()]
_DATABASE = ("ASSO", "DATA")


@dataclass(frozen=True)
class Observed:
    """A part of a run in which no setting changed. A figure that is None is unknown."""

    name: str
    kind: Kind
    seed: int
    interval: Interval
    given: Mapping[str, Value]  # as written, so that LFIOP=1 still follows LBP
    notes: tuple[str, ...] = ()

    @cached_property
    def settings(self) -> Mapping[str, Any]:
        return self.settings_with({})

    def settings_with(self, changes: Mapping[str, Value]) -> Mapping[str, Any]:
        given = {**self.given, **changes}
        return Settings.starting_with(given).values if self.kind == "listing" else given

    def settings_after(self, changes: Mapping[str, Value]) -> Mapping[str, Any]:
        """The settings after a change. A listing's defaults are derived again, as for a deck."""
        if self.kind == "listing":
            return {**changes, **self.settings_with(changes)}
        return Settings(self.settings).changed(changes).values

    @cached_property
    def figures(self) -> Figures:
        found = outcome({**figures(self.interval), "settings": self.settings})
        if self.kind == "listing":
            found[THREADS] = percent(self.busy_threads, self.threads)
        return found | {
            READS: self.per_command(self.reads),
            "reads_per_s": self.interval.rate(self.reads),
        }

    @property
    def _etr(self) -> float | None:
        return self.interval.rate(self.interval.system.get("commands"))

    @property
    def reads(self) -> int | None:
        """Where a listing does not tell reads from writes, all are taken as reads."""
        counted: int | None = self.interval.system.get("physical_reads")
        mixed = [row["ios"] for row in _containers(self.interval) if row.get("ios") is not None]
        return sum(mixed) if counted is None and mixed else counted

    def per_command(self, amount: float | None) -> float | None:
        return ratio(amount, self.interval.system.get("commands"))

    def each(self, counter: str) -> float:
        """Return a counter of the `system` table per command, or 0 if it is unknown."""
        return self.per_command(self.interval.system.get(counter)) or 0.0

    @property
    def cpu_us(self) -> float | None:
        return self.per_command(cpu_time_us(self.interval.system))

    @property
    def logged_transactions(self) -> float:
        """Logged transactions per command.

        A listing has only the writes to WORK, each of which may serve several transactions.
        """
        work = [row for row in self.interval.rows("disks") if row.get("container") == "WORK"]
        writes = sum(row.get("writes") or row.get("ios") or 0 for row in work)
        return self.each("logged_transactions") or self.per_command(writes) or 0.0

    @property
    def threads(self) -> int | None:
        """Those of all nuclei. A listing that shows more than its deck has is believed."""
        if "NT" not in self.given:
            return None
        shown = len(self.interval.rows("threads")) if self.kind == "listing" else 0
        return int(max(self.settings["NT"] * self.settings["nuclei"], shown))

    @property
    def busy_threads(self) -> float | None:
        """The mean number of busy threads.

        Adabas always takes the first free thread, so in a listing the busiest thread's share of the
        commands shows the load.
        """
        if self.kind != "listing":
            return sum(map(self.each, IN_THREAD.values())) * (self._etr or 0) / 1e6
        counts = [row["commands"] for row in self.interval.rows("threads") if row.get("commands")]
        return sum(counts) / max(counts) - 1 if len(counts) > 1 else None

    @property
    def rare_read_us(self) -> float | None:
        """The mean read time since the start, if this part has too few reads to time."""
        if (self.reads or 0) >= _FEWEST_READS:
            return None
        disks = self.interval.after.tables.get("disks", ())
        rows = [row for row in disks if row.get("container") in _DATABASE]
        time_us, reads = (sum(row.get(name) or 0 for row in rows) for name in ("read_us", "reads"))
        return ratio(time_us, reads)

    @property
    def database_bytes(self) -> int | None:
        return sum(row.get("size_bytes") or 0 for row in _containers(self.interval)) or None


def outcome(values: Mapping[str, Any]) -> Figures:
    """Add the reads per command to a run's figures, and with `settings` the use of its threads."""
    found = {name: value for name, value in values.items() if name != "settings"}
    found |= {READS: ratio(values["reads_per_s"], values["etr"]), THREADS: None}
    if (settings := values.get("settings")) and (active := values["active_commands"]):
        in_threads_pct = sum(values[name] or 0 for name in _IN_THREAD_SHARES)
        found[THREADS] = min(active * in_threads_pct / (settings["NT"] * settings["nuclei"]), 100.0)
    return found


def observe(
    name: str,
    timeline: Timeline,
    deck: Mapping[str, Value],
    was: Mapping[str, Value],
    start_s: float | None = None,
    end_s: float | None = None,
) -> Observed:
    """Take the evidence from a run.

    A listing may lack settings, which the user then gives in `deck` and, overriding it, in `was`.
    """
    run = timeline.run
    parameters = {each.name for each in run.description.parameters}
    if MACHINE.name not in parameters:  # Only a run that names its machine can be run again.
        columns = {column.name for table in run.description.tables for column in table.columns}
        if "LBP" in parameters or "container" in columns:
            return _listing(name, timeline, {**deck, **was})
        raise InputError(
            f"{name} is a run of the source {run.description.name}; a prediction needs a run of "
            "nucmon's engine, or imported Adabas statistics"
        )
    if was:
        raise InputError(f"{name} has recorded its own settings, so do not say what they were")
    span = _steady_span(timeline, start_s, end_s)
    interval = span.interval()
    if not interval.system.get("commands"):
        raise InputError(
            f"no command ended in that part of {name}; choose one with --from and --to"
        )
    settings = settings_at(timeline, interval.after.t - 1e-6)
    given = {each.name: each.default for each in ACTED_ON}  # for those newer than the recording
    given |= {key: value for key, value in settings.items() if key in PARAMETERS}
    if "workload" not in given:
        raise InputError(f"{name} ran a program's own users, whose load nucmon cannot repeat")
    notes = []
    if differing := [key for key, value in deck.items() if given.get(key, value) != value]:
        notes.append(f"The run's own settings are used. The deck differs in {listed(differing)}.")
    if any(change.nucleus and change.t < interval.after.t for change in timeline.changes()):
        notes.append("Settings made for single nuclei are left out.")
    if running := interval.system.get("nuclei"):
        given["nuclei"] = running
    kind: Kind = "modelled" if run.description.modelled else "host"
    return Observed(name, kind, run.seed, interval, given, tuple(notes))


def _listing(name: str, timeline: Timeline, told: Mapping[str, Value]) -> Observed:
    own = timeline.run.settings
    given = {"nuclei": 1, **told, **own}
    if "LBP" not in given:
        raise InputError(
            f"{name} does not show how large the buffer pool was. Give its deck with --deck FILE, "
            "or the size with --was LBP=64M"
        )
    notes = [
        f"The listing shows {shown(own, key)}, which is used instead of {shown(told, key)}."
        for key in own
        if told.get(key, own[key]) != own[key]
    ]
    if given.get("CLUSTER", "NO") != "NO":
        notes.append("A listing is of one nucleus, so the rest of the cluster is left out.")
    observed = Observed(name, "listing", 0, Span.between(timeline, None, None).interval(), given)
    if observed.reads is None:
        raise InputError(f"{name} does not show the reads of ASSO and DATA, which a fit needs")
    if observed.interval.system.get("physical_reads") is None:
        notes.append("The listing does not tell reads from writes, so all count as reads.")
    if not any(parameter.adarun for parameter in timeline.run.description.parameters):
        notes.append(
            "This is no mainframe nucleus, but the model is of one. Adabas on Linux runs its "
            "threads on several processors at once, so take the figures as a rough guide only."
        )
    notes.append(EVEN_LOAD)
    return Observed(name, "listing", 0, observed.interval, given, tuple(notes))


def _steady_span(timeline: Timeline, start_s: float | None, end_s: float | None) -> Span:
    """Return the given range, or else the last part without changes, less its warm-up."""
    times = sorted({change.t for change in timeline.changes()})
    if start_s is not None or end_s is not None:
        span = Span.between(timeline, start_s, end_s)
        chosen, slack_s = span.interval(), timeline.run.interval_s / 2
        if inside := [t for t in times if chosen.before.t + slack_s < t < chosen.after.t - slack_s]:
            raise InputError(f"a setting changed at {inside[0]:.0f}s; choose a range without that")
        return span
    edges = [0, *map(timeline.index_at, times), len(timeline) - 1]
    stretches = [(first + bool(first), last) for first, last in pairwise(edges)]
    first, last = max(
        reversed(stretches), key=lambda each: min(each[1] - each[0], _FEWEST_INTERVALS)
    )
    return Span(timeline, min(first + round((last - first) * _WARM_UP_SHARE), last - 1), last)


def _containers(interval: Interval) -> list[Mapping[str, Any]]:
    return [row for row in interval.rows("disks") if row.get("container") in _DATABASE]
