"""Predicts by fitting profiles to a run, and running the modelled nucleus on them."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from nucmon.adabas.adarun import ADARUN, BLOCK_BYTES
from nucmon.errors import NucmonError, RunError
from nucmon.experiments.trials.batch import run_trials
from nucmon.experiments.trials.trial import Trial
from nucmon.experiments.whatif.curve import MissCurve, block_memory
from nucmon.experiments.whatif.evidence import READS, THREADS, Observed, outcome
from nucmon.experiments.whatif.forecast import Estimate, Forecast
from nucmon.experiments.whatif.profiles import Fit, commands_needed, ladder
from nucmon.experiments.whatif.stand_in import typed
from nucmon.formats.text import format_latency
from nucmon.metrics.figures import Figures, ratio

_ROUNDS = 3
_CLOSE = 0.04
_MEASURED_COMMANDS = 100_000
_POOL_BLOCKS = 2000  # a large pool is scaled down to this, so that it warms up quickly
_FILLS = 3
_MOST_WARM_UP_COMMANDS = 600_000
_USUAL_READ_US, _USUAL_WRITE_US, _LEAST_IO_US, _MOST_IO_US = 1000.0, 500.0, 10.0, 50_000.0
_SATURATED = 0.7
_MANY, _SOME = 100, 4  # users for each command in progress
_MOST_USERS = 2000


@dataclass(frozen=True, slots=True)
class Users:
    count: int
    think_us: float | None = None  # for each command; if it is given, the disk is fitted instead


class Fitting:
    """Makes three fits: the likeliest, and those that a change affects least and most."""

    def __init__(
        self, run: Observed, after: Mapping[str, Any], curve: MissCurve, quiet: bool
    ) -> None:
        self._run = run
        self._after = after
        self._curve = curve
        self._quiet = quiet
        self._loads = _loads(run)
        self.fits = [
            first_fit(run, partial(self._reads, n), block_memory(after), load)
            for n, load in zip((1, 0, 2), self._loads, strict=True)
        ]

    def forecast(self) -> Forecast:
        before = self._outcomes(self.fits, {}, "Fitting")
        for _ in range(_ROUNDS):
            loose = [n for n, got in enumerate(before) if not self._is_close(got)]
            for n in loose:
                self.fits[n] = self._improved(self.fits[n], self._loads[n], before[n])
            again = self._outcomes([self.fits[n] for n in loose], {}, "Fitting")
            for n, got in zip(loose, again, strict=True):
                before[n] = got
        changes = {n: v for n, v in self._after.items() if self._run.settings.get(n) != v}
        after = self._outcomes(self.fits, changes, "Predicting") if changes else before
        cases = list(map(Estimate, before, after))
        explained = "the modelled nucleus, on a machine and a database fitted to the run"
        return Forecast("model", explained, cases, [*self._curve.basis, *self._assumptions()])

    def _reads(self, which: int, memory_bytes: float) -> float:
        return self._curve.reads(memory_bytes)[which]

    def _errors(self, got: Figures) -> list[float]:
        """Return the run's figures divided by the fit's, with 1 for an unknown figure."""
        return [ratio(self._run.figures[name], got[name]) or 1 for name in ("etr", "itr", READS)]

    def _is_close(self, got: Figures) -> bool:
        return all(abs(error - 1) <= _CLOSE for error in self._errors(got))

    def _improved(self, fit: Fit, load: Users, got: Figures) -> Fit:
        etr, itr, reads = self._errors(got)
        fit = with_errors_corrected(fit, itr, reads)
        cycle_us = 1e6 * fit.users / (self._run.figures["etr"] or 1)
        think_us = fit.think_us + cycle_us * (1 - etr)
        if load.think_us is None and think_us > 0:
            return replace(fit, think_us=think_us)
        read_us, write_us = map(plausible_io, (fit.read_us / etr / reads, fit.write_us / etr))
        return replace(fit, think_us=load.think_us or 0.0, read_us=read_us, write_us=write_us)

    def _outcomes(
        self, fits: Sequence[Fit], changes: Mapping[str, Any], title: str
    ) -> list[Figures]:
        trials = [self._trial(fit, bool(changes)).changed(typed(changes)) for fit in fits]
        summaries = run_trials(trials, title, quiet=self._quiet)
        found = []
        for fit, summary in zip(fits, summaries, strict=True):
            if isinstance(summary, NucmonError):
                raise summary
            if not summary["commands"]:
                raise RunError("no command ended in a run of the fitted profiles")
            found.append(for_the_run(summary, fit.split, self._run.each("logical_reads")))
        return found

    def _trial(self, fit: Fit, changed: bool) -> Trial:
        """Make a trial whose scale is the same before and after, so only the change differs."""
        sides = (self._run.settings, self._after)
        scale, warm_up = scale_and_warm_up(fit, self._curve, sides[changed], sides)
        command_s = 1 / (self._run.figures["etr"] or 1) / fit.split / scale
        return Trial(
            (("machine.scale", f"{scale:.6f}"),),
            duration_s=_MEASURED_COMMANDS * command_s,
            warm_up_s=warm_up * command_s,
            inputs=fit.inputs(),
        )

    def _assumptions(self) -> list[str]:
        run, fit = self._run, self.fits[0]
        found = []
        if "workload.users" not in run.given:
            found.append(
                "A listing cannot show the offered load, so the range goes from users who ask for "
                "no more when answers come sooner, to jobs that never pause. "
                "--was workload.users=N narrows it. Nor does it show how long commands wait for a "
                "thread, so the response time of a busy nucleus can be far above its range."
            )
        source = "" if run.kind == "host" else ", judging by each thread's share of the commands"
        if run.busy_threads is None:
            source = ", which is a usual value: nothing in the listing shows it"
        found.append(
            f"A read takes {format_latency(fit.read_us)}{source}. Read time under heavier load is "
            "assumed to grow as on a zEC12."
        )
        if run.kind == "host":
            found.append("A mainframe's disks stand in for this computer's, so the range is wide.")
        if run.cpu_us is None:
            found.append("The listing has no processor time, so that of a zEC12 is used.")
        return found


def first_fit(
    run: Observed, reads: Callable[[float], float], new_memory_bytes: float, load: Users
) -> Fit:
    """Make a fit from the run's counters alone. `reads` is the miss curve to follow."""
    sizes, uses = ladder(reads, block_memory(run.settings), new_memory_bytes)
    logged, written = run.logged_transactions, run.each("blocks_flushed")
    split = math.ceil(commands_needed(uses, logged, written)) or 1
    settings = {n: v for n, v in run.settings.items() if n in ADARUN or n == "nuclei"}
    # The model has more users than the run may have had, and none is to be turned away.
    settings |= {name: max(settings[name], 2 * load.count) for name in ("NU", "NC")}
    cycle_us = 1e6 * load.count / (run.figures["etr"] or 1)
    read_us, write_us = _disk_times_us(run)
    busy_us = (run.cpu_us or 0) + (run.figures[READS] or 0) * read_us + logged * write_us
    return Fit(
        f"Fitted to {run.name}",
        settings,
        sizes,
        uses,
        logged,
        written,
        run.each("logical_reads"),
        split,
        speed=1.0,
        read_us=read_us,
        write_us=write_us,
        users=load.count,
        think_us=max(cycle_us - busy_us, 0) if load.think_us is None else load.think_us,
    )


def with_errors_corrected(fit: Fit, itr: float, reads: float) -> Fit:
    """Correct a fit by the run's ITR and reads, each as a multiple of the fit's."""
    fit = replace(fit, speed=fit.speed * itr, uses=[use * min(reads, 2) for use in fit.uses])
    needed = math.ceil(commands_needed(fit.uses, fit.logged, fit.written))
    if needed > fit.split:
        return replace(fit, split=needed, speed=fit.speed * needed / fit.split)
    return fit


def scale_and_warm_up(
    fit: Fit, curve: MissCurve, settings: Mapping[str, Any], sides: Sequence[Mapping[str, Any]]
) -> tuple[float, float]:
    """Return a scale that suits all `sides`, and the modelled commands that fill the pools."""
    _, block_bytes, _ = BLOCK_BYTES[fit.settings["DEVICE"]]
    least_blocks = max(_POOL_BLOCKS, *(8 * side["NT"] for side in sides))
    scale = 1 / max(min(side["LBP"] for side in sides) // (least_blocks * block_bytes), 1)
    memory_bytes = block_memory(settings)
    blocks = scale * memory_bytes * settings["nuclei"] / block_bytes
    misses = max(curve.reads(memory_bytes)[1], 1e-3) / fit.split
    warm_up = min(_FILLS * blocks / misses, _MOST_WARM_UP_COMMANDS)
    return max(scale, 1e-4), max(warm_up, 30 * fit.users)


def _loads(run: Observed) -> Sequence[Users]:
    threads = run.settings["NT"] * run.settings["nuclei"]
    if "workload.users" in run.given:
        think_us = 1e6 * run.settings["workload.think"] * run.each("transactions")
        users = max(run.settings["workload.users"], 1)
        return [Users(users, think_us if run.kind == "host" else None)] * 3
    busy = run.busy_threads or threads / 2
    on_cpu = (run.cpu_us or 0) * (run.figures["etr"] or 0) / 1e6
    some, many = (min(math.ceil(each * busy), _MOST_USERS) for each in (_SOME, _MANY))
    if max(busy / threads, on_cpu) >= _SATURATED or run.busy_threads is None:
        return Users(some), Users(many), Users(_SOME * threads, 0.0)
    return Users(some), Users(many), Users(math.ceil(busy))


def _disk_times_us(run: Observed) -> tuple[float, float]:
    """Return the time of a read and of a log write.

    A host run has measured them. For a listing they follow from how busy the threads were.
    """
    reads, logged = run.figures[READS] or 0, run.logged_transactions
    if run.kind == "host":
        read_us = run.rare_read_us or ratio(run.each("wait_read_us"), reads) or _USUAL_READ_US
        return read_us, (ratio(run.each("wait_log_us"), logged) or _USUAL_WRITE_US) / 2
    if run.busy_threads is None or not reads:
        return _USUAL_READ_US, _USUAL_WRITE_US
    in_thread_us = 1e6 * run.busy_threads / (run.figures["etr"] or 1)
    read_us = (in_thread_us - (run.cpu_us or 0) - logged * _USUAL_WRITE_US) / reads
    return plausible_io(read_us), _USUAL_WRITE_US


def plausible_io(time_us: float) -> float:
    """Keep the time of an I/O to what a disk could take, however few I/Os must explain a wait."""
    return min(max(time_us, _LEAST_IO_US), _MOST_IO_US)


def for_the_run(summary: Mapping[str, Any], split: int, logical_reads: float) -> Figures:
    """Convert a model's figures to the run's commands and logical reads, which differ."""
    found = dict(summary)
    for name, factor in (("etr", 1 / split), ("itr", 1 / split), ("response_mean_us", split)):
        found[name] = found[name] and found[name] * factor
    found = outcome(found)
    efficiency = ratio(logical_reads or None, found[READS])
    unfitted = dict.fromkeys(("response_p99_us", "pages_per_s", "cfint_pct", "batch_pct"))
    unfitted |= dict.fromkeys(("cpu_busy_pct", "nucleus_busy_pct", "queue_fill_pct", THREADS))
    return found | unfitted | {"buffer_efficiency": efficiency}
