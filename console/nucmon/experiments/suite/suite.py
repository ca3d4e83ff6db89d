"""Runs and judges the scenarios of a suite, and keeps the recordings of any that did not pass."""

import itertools
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from nucmon.engine.scratch import ScratchFolder
from nucmon.errors import NucmonError
from nucmon.experiments.suite.baseline import Baseline
from nucmon.experiments.suite.judging import Result, judge
from nucmon.experiments.suite.members import Member
from nucmon.experiments.suite.report import account
from nucmon.experiments.suite.running import Repeat, run_once
from nucmon.live.scenario.model import MAX_SEED
from nucmon.recording import files
from nucmon.recording.outputs import write_output


@dataclass(frozen=True, slots=True)
class Suite:
    members: Sequence[Member]
    repeat: int
    baseline: Baseline | None
    keep: Path  # a folder, which is made when there is something to keep
    limit_s: float | None = None  # for each run

    def run(
        self, announce: Callable[[Member, int], None], interrupted: Callable[[], bool]
    ) -> list[Result]:
        """The scenarios take turns, so that a slow period does not fall on all the runs of one."""
        repeats: dict[str, list[Repeat]] = {member.name: [] for member in self.members}
        scratch = ScratchFolder()
        try:
            scratch.path.mkdir()
            turns = itertools.product(range(self.repeat), self.members)
            for count, (number, member) in enumerate(turns):
                done = repeats[member.name]
                if not (member.skip or interrupted() or any(each.error for each in done)):
                    announce(member, number + 1)
                    seed = (member.scenario.seed + number) % (MAX_SEED + 1)
                    stem = scratch.path / str(count)
                    done.append(run_once(member, seed, stem, self.limit_s, interrupted))
            results = (judge(m, repeats[m.name], self.repeat, self.baseline) for m in self.members)
            return [self._kept(result) for result in results]
        finally:
            scratch.remove()

    def _kept(self, result: Result) -> Result:
        """Keeps the worst run's recording, and a text with its verdict and what it printed."""
        shown = result.shown
        if shown is None or result.status == "passed":
            return result
        try:
            self.keep.mkdir(parents=True, exist_ok=True)
            stem = self._unused_stem(result.member.name)
            if shown.recording.exists():
                kept = Path(f"{stem}.duckdb")
                sources = (shown.recording, *files.companions(shown.recording))
                for source, target in zip(sources, (kept, *files.companions(kept)), strict=True):
                    if source.exists():
                        shutil.move(source, target)
                result = replace(result, kept=kept)
            write_output(Path(f"{stem}.txt"), "".join(f"{line}\n" for line in account(result)))
            shutil.move(shown.log, f"{stem}.log")
            result = replace(result, notes=[*result.notes, f"What it printed is in {stem}.log"])
        except (OSError, NucmonError) as error:
            note = f"Its files could not be kept in {self.keep}: {error}"
            result = replace(result, notes=[*result.notes, note])
        return result

    def _unused_stem(self, name: str) -> Path:
        first = f"{name[:100]}-{datetime.now():%Y%m%d-%H%M%S}"
        taken = {path.stem for path in self.keep.iterdir()}
        stems = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
        return self.keep / next(stem for stem in stems if stem not in taken)
