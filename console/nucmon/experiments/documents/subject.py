"""The run that a document is about, and how the document's commands refer to it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from nucmon.analysis.report import Report, build_report
from nucmon.diagnosis.deck import GivenDeck
from nucmon.experiments.whatif.evidence import Observed
from nucmon.formats.quantities import exact_duration
from nucmon.live.runs import LATEST, OpenRun, find_recording
from nucmon.metrics.interval import Interval
from nucmon.settings.parameter import Value

_IMPORTED = "IMP001"  # the first message of an imported run


@dataclass(frozen=True, slots=True)
class Subject:
    ref: str  # what commands call it, which is never `last`, as another run will take that name
    report: Report
    deck: Path | None

    @classmethod
    def of(
        cls, ref: str, run: OpenRun, deck: Path | None, start_s: float | None, end_s: float | None
    ) -> Self:
        lasting = str(find_recording(ref)) if ref == LATEST else ref
        return cls(lasting, build_report(run.timeline, run.query, start_s, end_s), deck)

    @classmethod
    def of_part(cls, ref: str, run: OpenRun, deck: Path | None, part: Interval) -> Self:
        return cls.of(ref, run, deck, part.before.t, part.after.t)

    @property
    def imported(self) -> bool:
        return any(event.id == _IMPORTED for event in self.report.span.timeline.events()[:1])

    @property
    def deck_option(self) -> list[str]:
        return ["--deck", str(self.deck)] if self.deck and self.deck.is_file() else []

    def range_options(self, part: Interval) -> list[str]:
        """--from and --to for a part of the run, unless it is all of it."""
        timeline = self.report.span.timeline
        start_s, end_s = part.before.t, part.after.t
        options = ["--from", typed_time(start_s)] * (start_s > timeline.sample(0).t)
        last_s = timeline.sample(len(timeline) - 1).t
        return options + ["--to", typed_time(end_s)] * (end_s < last_s)


def known_settings(run: Observed, deck: Path | None) -> dict[str, Value]:
    """The model takes defaults for what a listing lacks, but nobody should back out to a guess."""
    return {**(GivenDeck.read(deck).settings if deck and deck.is_file() else {}), **run.given}


def typed_time(seconds: float) -> str:
    """Samples are taken slightly late, so their times are rounded."""
    return exact_duration(round(seconds, 1) if seconds >= 1 else round(seconds, 2))
