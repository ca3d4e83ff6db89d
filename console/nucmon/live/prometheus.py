"""Serves a live run's latest sample to Prometheus, under conventional names and in base units."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate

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
_BOUNDS_NS = [2**power for power in range(10, 35)]  # edges of the engine's buckets, 1 us to 17 s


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
                name, divisor = _in_base_unit(f"figure_{figure.name}", figure.unit)
                yield GaugeMetricFamily(name, figure.help, value / divisor)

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
    for column in table.columns:
        if column.kind in (Kind.COUNTER, Kind.GAUGE) and column.unit not in ("text", "id"):
            yield from _column(prefix, column, rows, labels)


def _column(
    prefix: str, column: Column, rows: Sequence[Row], labels: Sequence[Mapping[str, str]]
) -> Iterator[Metric]:
    name, divisor = _in_base_unit(prefix + column.name, column.unit)
    counts = column.kind is Kind.COUNTER
    metric = Metric(name, column.help, "counter" if counts else "gauge")
    for row, own in zip(rows, labels, strict=True):
        if (value := row.get(column.name)) is not None:
            metric.add_sample(name + "_total" * counts, dict(own), value / divisor)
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


def _in_base_unit(name: str, unit: str) -> tuple[str, float]:
    ours, theirs, divisor = _BASE_UNITS.get(unit, ("", "", 1))
    per = "_per_second" * name.endswith("_per_s")
    stem = name.removesuffix("_per_s").removesuffix(ours)
    return _word(f"nucmon_{stem}{theirs}{per}"), divisor


def _word(name: str) -> str:
    return re.sub(r"^(?=\d)|[^a-zA-Z0-9_]", "_", name)
