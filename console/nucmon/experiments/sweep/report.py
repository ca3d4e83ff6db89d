"""A sweep's points as a table and a chart, or as JSON."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from nucmon.analysis.report import MODELLED
from nucmon.analysis.section import align
from nucmon.diagnosis.rule import UNKNOWN
from nucmon.experiments.axes import Axis
from nucmon.experiments.sweep.grid import GridPoint
from nucmon.experiments.trials.trial import Summary
from nucmon.formats.text import AtLeast, clean, format_percent
from nucmon.metrics.catalog import FIGURES, Figure

_COLUMNS = {
    "etr": "ETR",
    "itr": "ITR",
    "response_p99_us": "p99",
    "buffer_efficiency": "Buffer eff",
    "reads_per_s": "Reads/s",
    "cpu_busy_pct": "CPU",
}
_WIDTH = 80
_LEAST_BAR = 10
_EIGHTHS = " ▏▎▍▌▋▊▉"


def mean(runs: Sequence[Summary], name: str) -> float | None:
    """Return a figure's mean. It is unknown, or a lower bound, if it is so in any of the runs."""
    values = [run[name] for run in runs]
    if not values or None in values:
        return None
    bounded = any(isinstance(value, AtLeast) for value in values)
    return AtLeast(fmean(values)) if bounded else fmean(values)


def sweep_json(
    axes: Sequence[Axis], points: Sequence[GridPoint], figure: str = "etr"
) -> list[dict[str, Any]]:
    return [
        {
            "settings": dict(zip((axis.name for axis in axes), point.values, strict=True)),
            "runs": len(point.runs),
            "error": point.error and str(point.error),
            "modelled": _modelled(point) if point.runs else None,
            "problem": _problem(point) if point.runs else None,
            "verdict": point.verdict,
            "overloaded": point.overloaded if point.runs else None,
            **{name: mean(point.runs, name) for name in (*FIGURES, figure)},
        }
        for point in points
    ]


def sweep_lines(
    axes: Sequence[Axis], points: Sequence[GridPoint], figure: str | Figure
) -> Iterator[str]:
    """The table has each point's mean, and the chart shows `figure`."""
    figure = FIGURES[figure] if isinstance(figure, str) else figure
    if measured := [point for point in points if point.runs]:
        if all(map(_modelled, measured)):
            yield MODELLED
        yield from _table(axes, measured, figure)
        yield ""
        yield from _chart(axes, measured, figure)
    failed: dict[str, list[GridPoint]] = {}
    for point in points:
        if point.error:
            failed.setdefault(str(point.error), []).append(point)
    for error, (first, *others) in failed.items():
        more = f" and {len(others)} more" if others else ""
        yield clean(f"No result for {_settings(axes, first)}{more}: {error}")


def _table(axes: Sequence[Axis], points: Sequence[GridPoint], figure: Figure) -> Iterator[str]:
    columns, declared = {figure.name: figure.label} | _COLUMNS, {**FIGURES, figure.name: figure}
    if any(mean(point.runs, "structure_full") for point in points):
        columns["structure_full"] = "Full"
    rows = [[*(axis.name for axis in axes), *columns.values()]]
    for point in points:
        figures = (declared[name].format(mean(point.runs, name)) for name in columns)
        rows.append([*_texts(axes, point), *figures])
    if any(len(point.runs) > 1 for point in points):
        spreads = ["Spread", *(_spread(point.runs, figure.name) for point in points)]
        for row, spread in zip(rows, spreads, strict=True):
            row.insert(len(axes) + 1, spread)
    if len({_modelled(point) for point in points}) > 1:
        kinds = ["", *("modelled" if _modelled(point) else "measured" for point in points)]
        rows = [[*row, kind] for row, kind in zip(rows, kinds, strict=True)]
    verdicts = ["Verdict", *(clean(_problem(point)) for point in points)]
    rows = [[*row, verdict] for row, verdict in zip(rows, verdicts, strict=True)]
    return align(rows, [*[True] * (len(rows[0]) - 1), False])


def _chart(axes: Sequence[Axis], points: Sequence[GridPoint], figure: Figure) -> Iterator[str]:
    values = [mean(point.runs, figure.name) for point in points]
    known = [value for value in values if value is not None]
    sound = [v for v, p in zip(values, points, strict=True) if v is not None and not p.overloaded]
    best = None
    if figure.better and sound and len(set(known)) > 1:
        best = max(sound) if figure.better == "higher" else min(sound)
    marks = [
        " overloaded" if point.overloaded else " best" * (best is not None and value == best)
        for point, value in zip(points, values, strict=True)
    ]
    labels, above = [], None
    for point, value in zip(points, values, strict=True):
        texts = _texts(axes, point)
        shared = next((n for n, text in enumerate(texts) if not above or text != above[n]), 0)
        labels.append([*[""] * shared, *texts[shared:], figure.format(value)])
        above = texts
    heading = [*(axis.name for axis in axes), figure.label]
    title, *lines = align([heading, *labels], [True] * len(heading))
    room = max(_WIDTH - len(title) - max(map(len, marks)) - len("  "), _LEAST_BAR)
    yield title
    for line, value, mark in zip(lines, values, marks, strict=True):
        whole, part = divmod(round(8 * room * value / max(known)) if value and value > 0 else 0, 8)
        bar = ("█" * whole + _EIGHTHS[part]).rstrip()
        yield f"{line} {bar}{mark}".rstrip()
    if all(point.overloaded for point in points):
        yield "Every point is overloaded, so none is marked as the best."


def _spread(runs: Sequence[Summary], name: str) -> str:
    """Return half the distance from the lowest run to the highest, as a share of the mean."""
    if len(runs) < 2 or not (middle := mean(runs, name)):
        return format_percent(None)
    values = [run[name] for run in runs]
    return f"±{format_percent(50 * (max(values) - min(values)) / middle)}"


def _problem(point: GridPoint) -> str:
    return str(point.verdict["problem"]) if point.verdict else UNKNOWN


def _modelled(point: GridPoint) -> bool:
    return bool(point.runs[0]["modelled"])


def _texts(axes: Sequence[Axis], point: GridPoint) -> list[str]:
    return [clean(axis.text(value)) for axis, value in zip(axes, point.values, strict=True)]


def _settings(axes: Sequence[Axis], point: GridPoint) -> str:
    return " ".join(f"{a.name}={text}" for a, text in zip(axes, _texts(axes, point), strict=True))
