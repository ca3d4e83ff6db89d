"""Reports a prediction as text or as JSON, with its fit and its assumptions."""

import textwrap
from collections.abc import Iterator
from typing import Any

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.adabas.nucleus.rules import shown
from nucmon.analysis.section import align
from nucmon.experiments.whatif.evidence import READS, THREADS
from nucmon.experiments.whatif.predict import Prediction
from nucmon.experiments.whatif.projection import PROJECTED, SERVED
from nucmon.formats.text import AtLeast, clean, format_change, format_clock, listed
from nucmon.metrics.catalog import FIGURES
from nucmon.settings.values import format_value

_WIDTH = 80
_POOR_FIT_PCT = 20
_SHOWN = (
    FIGURES["etr"],
    FIGURES["itr"],
    PROJECTED[READS],
    *(FIGURES[name] for name in ("reads_per_s", "buffer_efficiency", "response_mean_us")),
    *(FIGURES[name] for name in ("response_p99_us", "structure_full_per_s", "pages_per_s")),
    *(FIGURES[name] for name in ("cfint_pct", "batch_pct")),
    *(PROJECTED[name] for name in ("cpu_busy_pct", "nucleus_busy_pct", THREADS, "queue_fill_pct")),
)


def answer_json(answer: Prediction) -> dict[str, Any]:
    run, forecast = answer.question.run, answer.forecast
    ranges = {figure.name: forecast.predicted(figure.name, run.figures) for figure in _SHOWN}
    return {
        "modelled": True,
        "method": forecast.method,
        "start_s": run.interval.before.t,
        "end_s": run.interval.after.t,
        "set": dict(answer.question.changes),
        "load": answer.question.load,
        "run": {figure.name: run.figures[figure.name] for figure in _SHOWN},
        "fit": {figure.name: forecast.fitted(figure.name) for figure in _SHOWN},
        "predicted": {name: found and found._asdict() for name, found in ranges.items()},
        "assumptions": [*forecast.assumptions, *run.notes],
        "warnings": _warnings(answer),
    }


def answer_lines(answer: Prediction) -> Iterator[str]:
    run, changes = answer.question.run, answer.question.changes
    start, end = (format_clock(sample.t) for sample in (run.interval.before, run.interval.after))
    yield from wrapped(f"The prediction is modelled, not measured: by {answer.forecast.explained}.")
    yield from ("", clean(f"The fit to {run.name}, from {start} to {end}"))
    yield from _fit_table(answer)
    if changes or answer.question.load != 1:
        before = answer.question.before
        old = (format_value(PARAMETERS[n], before.get(n)) or "not set" for n in changes)
        pairs = [f"{shown(changes, n)} (was {was})" for n, was in zip(changes, old, strict=True)]
        pairs += [f"{answer.question.load:g} times the load"] * (answer.question.load != 1)
        yield from ("", *wrapped(f"With {listed(pairs)}"))
        yield from _prediction_table(answer)
    yield from ("", "Assumptions")
    for sentence in (*answer.forecast.assumptions, *run.notes):
        yield from wrapped(sentence, "  - ")
    for sentence in _warnings(answer):
        yield from ("", *wrapped(f"Warning: {sentence}"))
    if restarts := [name for name in changes if PARAMETERS[name].restart]:
        yield from ("", f"Real Adabas needs a restart for {listed(restarts)}.")


def _fit_table(answer: Prediction) -> Iterator[str]:
    run = answer.question.run
    rows = [["", "Run", "Fit", "Error"]]
    for figure in _SHOWN:
        seen, fitted = run.figures[figure.name], answer.forecast.fitted(figure.name)
        if fitted is not None and (seen or fitted):
            error = format_change(change_pct(seen, fitted))
            rows.append([figure.label, figure.format(seen), figure.format(fitted), error])
    return (f"  {line}" for line in align(rows, (False, True, True, True)))


def _prediction_table(answer: Prediction) -> Iterator[str]:
    run, forecast = answer.question.run, answer.forecast
    rows = [["", "Likely", "Change", "Range"]]
    for figure in _SHOWN:
        seen = run.figures[figure.name]
        base = forecast.fitted(figure.name) if seen is None else seen
        if (found := forecast.predicted(figure.name, run.figures)) and (base or found.high):
            low, likely, high = map(figure.format, found)
            change = format_change(change_pct(base, found.likely))
            rows.append([figure.label, likely, change, low if low == high else f"{low} to {high}"])
    return (f"  {line}" for line in align(rows, (False, True, True, False)))


def _warnings(answer: Prediction) -> list[str]:
    run, found = answer.question.run, list(answer.warnings)
    served = answer.forecast.predicted(SERVED, {})
    if served and served.low < 100:
        found.append(
            f"the system {'would' if served.likely < 100 else 'may'} fall behind this load. "
            "Response times then grow for as long as it lasts, so those above are only a "
            "beginning."
        )
    for name in ("etr", "itr"):
        error_pct = change_pct(run.figures[name], answer.forecast.fitted(name))
        if error_pct and abs(error_pct) > _POOR_FIT_PCT:
            found.append(
                f"the fit misses the run's {FIGURES[name].label} by {abs(error_pct):.0f}%, so it "
                "leaves out something that mattered. Do not rely on the range."
            )
    return found


def change_pct(old: float | None, new: float | None) -> float | None:
    if not old or new is None or isinstance(old, AtLeast):
        return None
    return 100 * (new / old - 1)


def wrapped(text: str, bullet: str = "") -> list[str]:
    wrapper = textwrap.TextWrapper(_WIDTH, bullet, " " * len(bullet), break_on_hyphens=False)
    return wrapper.wrap(clean(text))
