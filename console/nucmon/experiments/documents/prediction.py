"""Sets out what a what-if predicts: a table of ranges, and a chart of each main figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from nucmon.analysis.clock import period
from nucmon.analysis.html.bars import Bar, Bars
from nucmon.analysis.section import Field, Section
from nucmon.experiments.documents.evidence import spelt_out
from nucmon.experiments.whatif.forecast import Range
from nucmon.experiments.whatif.predict import Prediction
from nucmon.experiments.whatif.projection import PROJECTED
from nucmon.experiments.whatif.report import answer_json, change_pct
from nucmon.formats.text import format_change
from nucmon.metrics.catalog import Figure
from nucmon.recording.timeline import Run

_LEADING = ("structure_full_per_s", "pages_per_s", "cfint_pct", "buffer_efficiency")
_MAIN = ("response_mean_us", "etr", "itr")
_NOTABLE_PCT = 10
_FIELDS = (
    Field("figure", "", "text"),
    Field("run", "The run"),
    Field("fit", "Model of the run"),
    Field("likely", "Predicted"),
    Field("change", "Change"),
    Field("range", "Range"),
)


class _Row(NamedTuple):
    figure: Figure
    run: float | None
    fit: float | None
    predicted: Range

    @property
    def base(self) -> float | None:
        """A listing has no response time, so there the model's stands for the run's."""
        return self.fit if self.run is None else self.run

    @property
    def change_pct(self) -> float | None:
        return change_pct(self.base, self.predicted.likely)

    @property
    def range(self) -> str:
        low, _, high = map(self.figure.format, self.predicted)
        return low if low == high else f"{low} to {high}"

    def cells(self, *, brief: bool = False) -> dict[str, str]:
        """A brief row has no column for the model of the run, so it may stand in for the run."""
        write = self.figure.format
        stands_in = brief and self.run is None and self.fit is not None
        return {
            "figure": spelt_out(self.figure),
            "run": f"{write(self.fit)} (modelled)" if stands_in else write(self.run),
            "fit": write(self.fit),
            "likely": write(self.predicted.likely),
            "change": format_change(self.change_pct),
            "range": self.range,
        }


@dataclass(frozen=True, slots=True)
class PredictedEffect:
    method: str
    period: str  # the part of the run that it is for
    rows: Sequence[_Row]
    assumptions: Sequence[str]
    warnings: Sequence[str]
    repeat: Sequence[str] = ()  # the what-if that gives this prediction, if another command did

    @classmethod
    def of(
        cls, answer: Prediction, run: Run, repeat: Sequence[str] = (), left_out: Sequence[str] = ()
    ) -> Self:
        part = answer.question.run.interval
        told: Mapping[str, Any] = answer_json(answer)
        rows = [
            _Row(PROJECTED[name], told["run"][name], told["fit"][name], Range(**found))
            for name, found in told["predicted"].items()
            if found
        ]
        return cls(
            answer.forecast.explained,
            period(run.started, part.before.t, part.after.t),
            [row for row in rows if row.base or row.predicted.high],
            [*left_out, *told["assumptions"]],
            told["warnings"],
            repeat,
        )

    @property
    def summary(self) -> Section:
        fields = [field for field in _FIELDS if field.key != "fit"]
        return Section("summary", "", fields, [row.cells(brief=True) for row in self._main()])

    @property
    def table(self) -> Section:
        return Section("predicted", "", _FIELDS, [row.cells() for row in self.rows])

    @property
    def charts(self) -> list[str]:
        return [_chart(row).html() for row in self._main()]

    def _main(self) -> list[_Row]:
        """At most four figures: a symptom that the change moves, and then those that users feel."""
        rows = {row.figure.name: row for row in self.rows}
        moved = [n for n in _LEADING if n in rows and abs(rows[n].change_pct or 0) >= _NOTABLE_PCT]
        return [rows[name] for name in (*moved[:1], *_MAIN) if name in rows] or [*self.rows[:2]]


def _chart(row: _Row) -> Bars:
    low, likely, high = row.predicted
    bars = [Bar("Predicted", likely, (low, high))]
    if row.base is not None:
        bars.insert(0, Bar("The run" if row.run is not None else "Model of it", row.base))
    return Bars(spelt_out(row.figure), row.figure.unit, bars, f"Modelled: {row.range}")
