"""Serves a live run's latest sample to Prometheus, under conventional names and in base units."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.core import GaugeMetricFamily, HistogramMetricFamily, InfoMetricFamily
from prometheus_client.registry import Collector

from nucmon.errors import InputError
from nucmon.formats.text import quoted
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.own_figures import figures_shown
from nucmon.metrics.schema import Column, Kind, Row, Sample, Table
from nucmon.recording.timeline import Timeline

_LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"(?:\[(.+)\]:|([^:]+):)?([0-9]{1,5})")
# For each unit: the suffix in nucmon, the suffix in Prometheus, and the divisor between them.
_BASE_UNITS = {
    "nanoseconds": ("_ns", "_seconds", 1e9),
    "microseconds": ("_us", "_seconds", 1e6),
    "milliseconds": ("_ms", "_seconds", 1e3),
    "seconds": ("_s", "_seconds", 1),
    "bytes": ("_bytes", "_bytes", 1),
    "percent": ("_pct", "_ratio", 100),
}
# Units that only the end of a name gives. Release 0.1 served these unconverted, so that stays too.
_NAMED_UNITS = (
    *_BASE_UNITS.values(),
    ("_ppm", "_ratio", 1e6),
    ("_hundredths", "", 100),
    ("_mb", "_bytes", 1e-6),
)
_POOL_AMOUNTS = ("size", "used", "high")  # bytes in some rows of `pools`, and a count in others
_BOUNDS_NS = [2**power for power in range(10, 35)]  # edges of the engine's buckets, 1 us to 17 s


class _Form(NamedTuple):
    """One name under which a value is served."""

    name: str
    divisor: float
    help: str


class Endpoint(Collector):
    """The HTTP endpoint. It listens at once, so a port in use is refused before the run starts."""

    def __init__(self, address: str) -> None:
        self.timeline: Timeline | None = None
        match = _ADDRESS.fullmatch(address.strip())
        if not match or int(match[3]) > 65535:
            raise InputError(
                f"--prometheus: give a port such as 9187, or HOST:PORT, not {quoted(address)}"
            )
        host = match[1] or match[2] or _LOOPBACK
        registry = CollectorRegistry()
        registry.register(self)
        try:
            self._server, _ = start_http_server(int(match[3]), host, registry)
        except (OSError, UnicodeError) as error:
            why = getattr(error, "strerror", error)
            raise InputError(f"--prometheus: cannot listen on {host}:{match[3]}: {why}") from None
        self.url = (
            f"http://{f'[{host}]' if ':' in host else host}:{self._server.server_port}/metrics"
        )

    def collect(self) -> Iterator[Metric]:
        if (timeline := self.timeline) is None or not (count := len(timeline)):
            return
        run, after = timeline.run, timeline.sample(count - 1)
        tables = run.description.tables
        about = {"name": run.name, "source": run.description.name}
        about["modelled"] = str(run.description.modelled).lower()
        yield InfoMetricFamily("nucmon_run", "What is being watched", about)
        yield GaugeMetricFamily("nucmon_run_elapsed_seconds", "Time of the last sample", after.t)
        for table in tables:
            if table.name == "response_times":
                yield from _histogram(after)
            elif table.name == "system" or table.names(Kind.KEY):  # else its rows have no identity
                yield from _table(table, after.tables.get(table.name, ()))
        values = figures(Interval(tables, timeline.sample(max(count - 2, 0)), after))
        for figure in figures_shown(tables).values():
            if not figure.grows and (value := values[figure.name]) is not None:
                for form in _forms(f"figure_{figure.name}", figure.unit, figure.help):
                    yield GaugeMetricFamily(form.name, form.help, value / form.divisor)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()


def _table(table: Table, rows: Sequence[Row]) -> Iterator[Metric]:
    """Yield a table's metrics, with its keys and its `name` column as labels.

    Other text is left out, because Prometheus would keep a series for each value.
    """
    named = [c.name for c in table.columns if c.kind is Kind.KEY or c.name == "name"]
    labels = [{_word(key): str(row.get(key, "")) for key in named} for row in rows]
    prefix = "" if table.name == "system" else f"{table.name}_"
    labelled = list(zip(rows, labels, strict=True))
    for column in table.columns:
        if column.kind not in (Kind.COUNTER, Kind.GAUGE) or column.unit in ("text", "id"):
            continue
        name = prefix + column.name
        for form in _forms(name, column.unit, column.help):
            yield from _column(form, column, labelled)
        if table.name == "pools" and column.name in _POOL_AMOUNTS:
            in_bytes = [(row, own) for row, own in labelled if row.get("unit") == "bytes"]
            yield from _column(_Form(f"nucmon_{name}_bytes", 1, column.help), column, in_bytes)


def _column(
    form: _Form, column: Column, labelled: Sequence[tuple[Row, Mapping[str, str]]]
) -> Iterator[Metric]:
    counts = column.kind is Kind.COUNTER
    metric = Metric(form.name, form.help, "counter" if counts else "gauge")
    for row, own in labelled:
        if (value := row.get(column.name)) is not None:
            metric.add_sample(form.name + "_total" * counts, dict(own), value / form.divisor)
    if metric.samples:
        yield metric


def _histogram(sample: Sample) -> Iterator[Metric]:
    rows = sample.tables.get("response_times", ())
    if not rows or any(row.get("commands") is None for row in rows):
        return
    counts = [0] * (len(_BOUNDS_NS) + 1)
    for row in rows:
        counts[sum(bound < row["below_ns"] for bound in _BOUNDS_NS)] += row["commands"]
    bounds = [*(repr(bound / 1e9) for bound in _BOUNDS_NS), "+Inf"]
    total_us = next(iter(sample.tables.get("system", ())), {}).get("response_us")
    yield HistogramMetricFamily(
        "nucmon_command_duration_seconds",
        "Response times of user commands",
        list(zip(bounds, accumulate(counts), strict=True)),
        None if total_us is None else total_us / 1e6,
    )


def _forms(name: str, unit: str, help: str) -> list[_Form]:
    """Return how to serve a value: in its base unit, and as released if that was different."""
    stem, per = name.removesuffix("_per_s"), "_per_second" * name.endswith("_per_s")

    def form(ours: str, theirs: str, divisor: float, help: str) -> _Form:
        return _Form(_word(f"nucmon_{stem.removesuffix(ours)}{theirs}{per}"), divisor, help)

    if unit in _BASE_UNITS:
        return [form(*_BASE_UNITS[unit], help)]
    released = form("", "", 1, help)
    for ours, theirs, divisor in _NAMED_UNITS:
        if stem.endswith(ours) and ours != theirs:
            base = form(ours, theirs, divisor, f"{released.name} in its base unit")
            return [base, released._replace(help=f"{help}. Prefer {base.name}")]
    return [released]


def _word(name: str) -> str:
    return re.sub(r"^(?=\d)|[^a-zA-Z0-9_]", "_", name)
