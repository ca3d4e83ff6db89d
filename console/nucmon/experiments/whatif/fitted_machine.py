"""The stand-in for a measured run: a machine and a database that are fitted to it.

The fit gives a modelled command the processor time, the reads and the waits of one of the run's.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.experiments.trials.trial import RATE, Summary, Trial
from nucmon.experiments.whatif.curve import MissCurve
from nucmon.experiments.whatif.evidence import READS, THREADS, Observed, outcome
from nucmon.experiments.whatif.fitting import (
    Users,
    first_fit,
    for_the_run,
    plausible_io,
    scale_and_warm_up,
    with_errors_corrected,
)
from nucmon.experiments.whatif.profiles import Fit
from nucmon.experiments.whatif.stand_in import (
    ARMS,
    SPEED,
    Conditions,
    Outlook,
    RunTrials,
    StandIn,
    commands_a_transaction,
    typed,
    with_constants,
    with_more_data,
)
from nucmon.formats.text import format_latency, listed
from nucmon.metrics.figures import Figures, pool_fill_pct, ratio

MACHINE_FACTS = ("machine.cps", SPEED, "machine.storage")
"""What a user can tell about the machine behind a listing."""

_ROUNDS = 4
_CLOSE = 0.06
_MEASURED_COMMANDS, _MOST_WARM_UP_COMMANDS = 100_000, 200_000
_USERS_A_THREAD, _FEWEST_USERS, _MOST_USERS = 4, 100, 3000
_MANY_THREADS = 100
_FULL_SHARE = 0.9
_PLENTY = 4096  # of arms or of reads at once, where nothing is known to limit them
_QUEUES = ("NC", "NU", "NH", "NAB", "LWP", "LI", "LQ", "LCP", "LDEUQP", "LWKP2")
_MODELLED_COMMAND_US, _MODELLED_READ_US = 6.0, 30.0  # processor time, for a first guess of speed

# By outlook. A host's disk serves so many reads at once. Overhead for each command falls with this
# power of the load, because a busier task sleeps less often and writes larger groups.
_HOST_DEPTHS = (6, 30, 2)
_HOST_ECONOMIES, _LISTING_ECONOMIES = (0.35, 0.6, 0.0), (0.0, 0.6, 0.0)
_USUAL_OVERHEAD_PCT = 50

_TOLD = ("etr", "itr", READS, "reads_per_s", "buffer_efficiency", "structure_full_per_s")
_TIMED = (
    *("response_mean_us", "response_p99_us", "active_commands", "on_cpu_pct", "wait_queued_pct"),
    *("wait_read_pct", "wait_log_pct", "wait_hold_pct", "wait_full_pct", "wait_flush_pct"),
)


class FittedMachine(StandIn):
    explained = "the modelled nucleus, on a machine and a database fitted to the run"

    def __init__(
        self, run: Observed, curve: MissCurve, memory_bytes: float, arms: int | None = None
    ) -> None:
        """`memory_bytes` is where, beside the run's own, the miss curve must be followed best."""
        super().__init__(run)
        self._curve = curve
        self._etr = run.figures["etr"] or 0.0
        self._host = run.kind == "host"
        self._pools = [row for row in run.interval.rows("pools") if _is_queue(row, run.given)]
        self.settings = self._known_settings(arms)
        self._fits = [self._first_fit(outlook, memory_bytes) for outlook in Outlook]

    @property
    def saturated(self) -> bool:
        if self._host:
            return super().saturated
        on_cpu = (self.run.cpu_us or 0) * self._etr / 1e6
        in_threads = (self.run.busy_threads or 0) / self.settings.get("NT", math.inf)
        return bool(max(on_cpu, in_threads) >= _FULL_SHARE)

    def felt(self, conditions: Conditions) -> Conditions:
        changes = {name: v for name, v in conditions.changes.items() if name not in _QUEUES}
        return replace(conditions, changes=changes)

    def reproduce(self, run_trials: RunTrials) -> list[Summary]:
        found: dict[Outlook, Summary] = {}
        loose = list(Outlook)
        for rounds_left in reversed(range(_ROUNDS)):
            trials = [self.paced_as_the_run(self.trial(each, Conditions())) for each in loose]
            found |= zip(loose, run_trials(trials), strict=True)
            loose = [each for each in loose if rounds_left and self._improve(each, found[each])]
        return [found[outlook] for outlook in Outlook]

    def trial(self, outlook: Outlook, conditions: Conditions) -> Trial:
        fit, load = self._fits[outlook], conditions.load
        after = Settings({**fit.settings, **self.settings}).changed(conditions.changes).values
        inputs = with_constants(fit.inputs(), self._constants(outlook, load, after))
        users = fit.users if conditions == Conditions() else self._users(after, load)
        scale, warm_up = scale_and_warm_up(fit, self._curve, after, (after,))
        per_s = self.demand * load * fit.split
        settings: dict[str, Any] = {
            **{name: after[name] for name in conditions.changes if not name.startswith("machine")},
            **{name: after[name] for name in ("machine.cps", "machine.storage") if name in after},
            # The queues are projected from the run's own marks, so the model's must never fill.
            **{"NU": 2 * users, "NC": 2 * users, "NH": 1_000_000, "NISNHQ": 10_000},
            RATE: per_s / commands_a_transaction(inputs, "update"),
            "workload.users": users,
            "machine.scale": scale,
        }
        return Trial(
            tuple(typed(settings).items()),
            seed=outlook,
            duration_s=_MEASURED_COMMANDS / per_s / scale,
            warm_up_s=min(warm_up, _MOST_WARM_UP_COMMANDS) / per_s / scale,
            inputs=with_more_data(inputs, conditions.data),
            diagnosed=True,
            drops_backlog=True,
        )

    def figures(self, outlook: Outlook, summary: Summary) -> Figures:
        run, split = self.run, self._fits[outlook].split
        found = for_the_run(summary, split, run.each("logical_reads"))
        found[THREADS] = outcome(summary)[THREADS]
        found |= {
            name: summary[name] for name in ("cpu_busy_pct", "nucleus_busy_pct", "pages_per_s")
        }
        found["response_p99_us"] = summary["response_p99_us"] and summary["response_p99_us"] * split
        told = {*_TOLD, *(_TIMED if run.busy_threads is not None else ())}
        if run.cpu_us is None:
            told.remove("itr")
        else:
            told |= {"nucleus_busy_pct", *["cpu_busy_pct"] * ("machine.cps" in self.settings)}
        told |= {THREADS} if run.figures[THREADS] is not None else set()
        told |= {"arm_busy_pct"} if ARMS in self.settings else set()
        told |= {"wait_page_pct", "pages_per_s"} if "machine.storage" in self.settings else set()
        return {name: found[name] for name in told}

    def queues(self, conditions: Conditions, summary: Summary) -> dict[str, float]:
        """Scale the run's own peaks, as a fit knows nothing of what its users held."""
        after = {**self.settings, **conditions.changes}
        found: dict[str, float] = {}
        each_nucleus = conditions.load * self.settings["nuclei"] / after["nuclei"]
        for row in self._pools:
            name = row["name"]
            peak_pct = pool_fill_pct(row) if self._host else 100 * row["high"] / row["size"]
            fill_pct = (peak_pct or 0) * each_nucleus * self.settings[name] / after[name]
            found[name] = max(fill_pct, found.get(name, 0.0))
        return found

    def assumptions(self) -> list[str]:
        run, found = self.run, list(self._curve.basis)
        if run.busy_threads is None:
            found.append(
                "The listing does not count the commands of each thread, which would show how long "
                "a read takes. So threads and response times are not predicted."
            )
        elif not self._host:
            found.append(
                f"A read takes {format_latency(self._fits[0].read_us)}, judging by each thread's "
                "share of the commands. Response times that the listing lacks follow from that. "
                "Real reads vary more, so the likely p99 tends to be too low."
            )
        if self._host:
            found.append(
                f"The disk serves {min(_HOST_DEPTHS)} to {max(_HOST_DEPTHS)} reads at once. "
                "Overhead for each command falls as the load rises, except in the worst case. "
                "Waits for held records, and other work on the computer, are not predicted."
            )
        elif ARMS not in self.settings:
            found.append(
                "The disks are not checked: a read takes as long under any load. With --arms N, "
                "reads and writes queue for so many arms."
            )
        if run.cpu_us is None:
            found.append("The listing has no processor time, so processors are not checked.")
        elif "machine.cps" not in self.settings:
            found.append(
                "Each nucleus has a processor to itself. Give the number of processors with "
                "--was machine.cps=N to check the machine too."
            )
        if "NT" not in self.settings:
            found.append("NT is not known, so threads are not checked. Give the deck with --deck.")
        names = list(dict.fromkeys(row["name"] for row in self._pools))
        found.append(
            f"The peak use of {listed(names)} grows in proportion to the load."
            if names
            else "The listing has no high-water marks, so queues are not checked."
        )
        return found

    def _known_settings(self, arms: int | None) -> dict[str, Any]:
        run = self.run
        known = {n: v for n, v in run.settings.items() if n in ADARUN or n == "nuclei"}
        known |= {row["name"]: row["size"] for row in self._pools if row["name"] not in run.given}
        known[SPEED] = 1.0
        known |= {name: run.given[name] for name in MACHINE_FACTS if name in run.given}
        if self._host:
            known["machine.cps"] = run.interval.system.get("processors") or known["nuclei"]
        elif run.threads:
            known["NT"] = run.threads // known["nuclei"]
        else:
            del known["NT"]
        return known | ({ARMS: arms} if arms else {})

    def _users(self, settings: Mapping[str, Any], load: float) -> int:
        """Enough to keep every thread busy, so that their number limits nothing."""
        enough = max(_USERS_A_THREAD * settings["NT"] * settings["nuclei"], _FEWEST_USERS)
        own = self.run.settings["workload.users"] * load if self._host else enough
        return max(min(round(own), _MOST_USERS), 1)

    def _first_fit(self, outlook: Outlook, memory_bytes: float) -> Fit:
        run = self.run
        threads = self.settings.get("NT", _MANY_THREADS)
        users = self._users({**self.settings, "NT": threads}, 1.0)
        think_us = 1e6 * run.settings["workload.think"] * self._host / _transaction_commands(run)
        fit = first_fit(
            run,
            lambda size_bytes: sorted(self._curve.reads(size_bytes))[1 + outlook.lean],
            memory_bytes,
            Users(users, think_us),
        )
        modelled_us = fit.split * _MODELLED_COMMAND_US + _MODELLED_READ_US * run.each(
            "physical_reads"
        )
        speed = ratio(modelled_us, run.cpu_us) or 1.0
        return replace(fit, settings={**fit.settings, "NT": threads}, speed=speed)

    def _constants(self, outlook: Outlook, load: float, after: Mapping[str, Any]) -> dict[str, Any]:
        run, fit = self.run, self._fits[outlook]
        speed = fit.speed * after[SPEED] / self.settings[SPEED]
        constants: dict[str, Any] = {"io.read_processors": _PLENTY, "io.log_destage_us": 0.0}
        overhead = ((self._host and run.figures["overhead_pct"]) or _USUAL_OVERHEAD_PCT) / 100
        economy = (_HOST_ECONOMIES if self._host else _LISTING_ECONOMIES)[outlook]
        speed /= 1 - overhead + overhead * load**-economy
        if self._host:
            reading = run.each("wait_read_us") * self._etr / 1e6
            depth = max(_HOST_DEPTHS[outlook], math.ceil(reading))
            constants |= {"io.read_processors": depth, "io.zhpf_connect_us": 1.0}
        if ARMS in after:  # with no cache, as the fitted time of a read is the mean of all reads
            constants |= {"io.read_us": 1.0, "io.arm_us": fit.read_us, "io.cache_gb": 0.0}
        else:
            constants["io.destage_us"] = 0.0
        constants |= {ARMS: after.get(ARMS, _PLENTY), "processor.interference_pct": 0.0}
        return constants | {"processor.speed": speed}

    def _improve(self, outlook: Outlook, summary: Summary) -> bool:
        """Correct the fit by its errors, and return whether it had any worth correcting."""
        run, fit = self.run, self._fits[outlook]
        got = for_the_run(summary, fit.split, 0.0)
        itr, reads = (ratio(run.figures[name], got[name]) or 1 for name in ("itr", READS))
        active_us = ratio(1e6 * summary["active_commands"], got["etr"]) or 0
        cpu_us, read_us, log_us = (
            active_us * (summary[name] or 0) / 100
            for name in ("on_cpu_pct", "wait_read_pct", "wait_log_pct")
        )
        if self._host:
            reading = ratio(run.each("wait_read_us"), read_us * reads) or 1
            logging = ratio(run.each("wait_log_us"), log_us) or 1
        else:
            wanted_us = 1e6 * (run.busy_threads or 0) / self._etr - cpu_us
            reading = logging = ratio(wanted_us, read_us * reads + log_us) or 1
        if all(abs(error - 1) <= _CLOSE for error in (itr, reads, reading, logging)):
            return False
        self._fits[outlook] = replace(
            with_errors_corrected(fit, itr, reads),
            read_us=plausible_io(fit.read_us * _damped(reading)),
            write_us=plausible_io(fit.write_us * _damped(logging)),
        )
        return True


def _damped(error: float) -> float:
    return min(max(error, 1 / 4), 4)


def _is_queue(row: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    """NAB counts buffers, while its row has bytes, so its size must be given."""
    named = row.get("name") in _QUEUES and (row["name"] != "NAB" or "NAB" in given)
    return named and bool(row.get("size")) and row.get("high") is not None


def _transaction_commands(run: Observed) -> float:
    """`read-only` ends no transaction with ET, so its usual length is taken."""
    return ratio(1, run.each("transactions")) or 15.0
