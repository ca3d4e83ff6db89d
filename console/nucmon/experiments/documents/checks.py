"""Writes the commands that show afterwards whether a change has worked."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.analysis.comparison import compared
from nucmon.analysis.report import Report
from nucmon.engine.startup import plan_startup
from nucmon.errors import NucmonError
from nucmon.experiments.documents.evidence import SYMPTOMS
from nucmon.experiments.documents.instruction import Instruction, command
from nucmon.experiments.documents.proposal import Proposal
from nucmon.experiments.documents.subject import Subject, typed_time
from nucmon.formats.text import listed
from nucmon.metrics.catalog import Figure
from nucmon.metrics.interval import Interval
from nucmon.recording.timeline import Run
from nucmon.settings.parameter import Value
from nucmon.settings.values import format_value
from nucmon.source import Request

_PROFILES = ("machine", "database")  # the settings that give the others their defaults


def checks(
    subject: Subject,
    proposal: Proposal | None,
    part: Interval,
    settings: Mapping[str, Value],
    problems: Iterable[str],
) -> Iterator[Instruction]:
    """`part` is the stretch of the run to compare with, and `settings` are those that it had."""
    yield from file_check(proposal)
    changes = {each.name: each.new for each in proposal.settings} if proposal else {}
    recording, warm_up_s = after_recording(subject), 0.0
    if subject.imported:
        listing = Path(recording).with_suffix(".txt")
        text = f"Save the same kind of output from a time with similar work as {listing}."
        yield Instruction(text, command("import", listing, "--record", recording))
    elif (options := _run_options({**settings, **changes}, changes)) is not None:
        warm_up_s, seconds = _lengths(subject, part)
        options += [*_pacing(subject.report.run), "--duration", typed_time(warm_up_s + seconds)]
        text = f"Run the same load again{' with the change' * bool(changes)}."
        if others := [name for name in changes if name not in PARAMETERS]:
            text += f" No option sets the {listed(others)}, so this run leaves that part out."
        yield Instruction(text, command("run", *options, "--record", recording))
    else:
        text = f"Watch the same system under similar work again, with --record {recording}."
        yield Instruction(text)

    warm = typed_time(warm_up_s)
    options = [*["--from", warm] * bool(warm_up_s), *subject.deck_option * subject.imported]
    text = "Ask for advice again, and see which findings remain."
    yield Instruction(text, command("advise", recording, *options))

    ranges = subject.range_options(part)
    ranges += ["--b-from", warm] * bool(ranges or warm_up_s)
    text, gate = "Compare the two runs.", "none"
    if figure := _gate(subject.report, [*problems, *changes]):
        text, gate = (
            f"{text} The command exits with 1 if “{figure.label}” is clearly worse.",
            figure.name,
        )
    yield Instruction(text, command("compare", subject.ref, recording, *ranges, "--fail-on", gate))


def after_recording(subject: Subject) -> str:
    return "after-change.duckdb" if Path(subject.ref).stem == "after" else "after.duckdb"


def file_check(proposal: Proposal | None) -> Iterator[Instruction]:
    if proposal and proposal.diff:
        text = "Before the change takes effect, check the edited file. It must have no errors."
        yield Instruction(text, command("check", proposal.file))


def _pacing(run: Run) -> list[str]:
    interval = ["--interval", typed_time(run.interval_s)] * (run.interval_s != 1)
    return [*interval, *["--seed", str(run.seed)] * bool(run.seed)]


def _gate(report: Report, subjects: Iterable[str]) -> Figure | None:
    """The figure that should improve. Throughput is none, as it follows the day's work."""
    declared = compared(report.span.timeline, report.span.timeline)
    names = [*(name for each in subjects for name in SYMPTOMS.get(each, ())), "response_mean_us"]
    directed = (name for name in names if name in declared and declared[name].better)
    return next((declared[name] for name in directed if report.summary.get(name) is not None), None)


def _lengths(subject: Subject, part: Interval) -> tuple[float, float]:
    """How long a new run warms up, and then measures, in whole intervals."""
    interval_s = subject.report.run.interval_s
    count = max(round(part.seconds / interval_s), 2)
    warm_up = round(part.before.t / interval_s)
    if not subject.report.run.description.modelled:  # on the host, the user has to sit it out
        warm_up = min(warm_up, math.ceil(count / 2))
    return warm_up * interval_s, count * interval_s


def _run_options(settings: Mapping[str, Value], changed: Iterable[str]) -> list[str] | None:
    """The few --set options that start the engine with these settings, if it can run their load."""
    if settings.get("workload") is None or settings.get("machine") is None:
        return None
    wanted = {
        name: format_value(PARAMETERS[name], value)
        for name, value in settings.items()
        if name in PARAMETERS and value is not None
    }
    given = {name: wanted[name] for name in _PROFILES if name in wanted}
    while True:  # a value that is given can move a default, so it may take another round
        try:
            reached = plan_startup(Request(settings=[*given.items()])).settings.values
        except NucmonError:
            return None
        missed = {
            n: v for n, v in wanted.items() if n not in given and reached.get(n) != settings[n]
        }
        if not missed:
            given |= {name: wanted[name] for name in changed if name in wanted}
            pairs = (f"{name}={text}" for name, text in given.items())
            return [word for pair in pairs if pair != "machine=host" for word in ("--set", pair)]
        given |= missed
