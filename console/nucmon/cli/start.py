"""Starts a live run from its plan, and shuts it down cleanly."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from nucmon.cli.options import Plan
from nucmon.diagnosis.alerts import Alerts, Rule, alert_names, load_rules
from nucmon.errors import InputError, RunError
from nucmon.formats.text import clean
from nucmon.live import guarded
from nucmon.live.attach.registry import Claim
from nucmon.live.attach.server import SessionServer
from nucmon.live.autotune.tuner import Autotuner
from nucmon.live.configuration import Config, load_config
from nucmon.live.message_ids import SERVING
from nucmon.live.scenario.opening import open_scenario
from nucmon.live.scenario.sampling import interval_for
from nucmon.live.scenario.script import Script
from nucmon.live.session import Session
from nucmon.recording.files import check_target
from nucmon.recording.heap import keep_heaps_small
from nucmon.source import Event, Preview, Source

if TYPE_CHECKING:
    from nucmon.live.prometheus import Endpoint

_POLL_S = 0.1
_COUNTED_POLL_S = 0.002  # if the work ends the run, a late poll would lengthen the measured time


@dataclass(frozen=True, slots=True)
class Started:
    session: Session
    script: Script
    source: Source

    def check_results(self) -> None:
        """Raises RunError if the run, now ended, measured nothing or stopped recording early."""
        if isinstance(self.source, guarded.GuardedSource):
            self.source.require_measurements()
        self.session.timeline.check_whole()


@contextmanager
def started(
    plan: Plan, *, early_s: float | None = None, flat_out: bool = False
) -> Iterator[Started]:
    """Starts the run, and stops it on leaving. Leaving raises an error if the run failed.

    Bad input is refused before any file is created. `early_s` asks for an extra sample that long
    after the first, so that a screen soon has figures. `flat_out` lets virtual time run as fast as
    it can.
    """
    scenario, config = plan.scenario, load_config()
    if plan.record:
        others = (scenario.deck, plan.history, plan.access.ca_file, plan.access.save_replies)
        check_target(plan.record, plan.overwrite, *others)
    if plan.history:
        from nucmon.history.file import check_writable

        check_writable(plan.history)
    keep_heaps_small()
    with ExitStack() as stack:
        claim = Claim(plan.name or _default_name(plan), exact=plan.name is not None)
        stack.callback(claim.close)
        endpoint = None if plan.prometheus is None else _listen(plan.prometheus, stack)
        if plan.access.save_replies:
            stack.callback(_remove_if_empty, plan.access.save_replies)
        source, rules, script = _open(plan, config)
        with ExitStack() as unowned:
            unowned.callback(source.close)
            if plan.history:  # before the recording, which may replace an older one
                _create_history(plan.history)
            session = Session(
                source,
                plan.record,
                name=claim.name,
                interval_s=interval_for(scenario, source, flat_out=flat_out),
                seed=scenario.seed,
                overwrite=plan.overwrite,
                max_bytes=config.recordings_max_bytes,
                poll_s=_poll_s(plan, source),
                flat_out=flat_out,
                own_alerts=[rule.name for rule in rules],
            )
            unowned.pop_all()
        stack.callback(session.close)
        session.watch(Alerts(rules, session.timeline, session.log))
        if "AUTOTUNE" in session.timeline.run.settings:
            session.watch(Autotuner(session))
        if plan.history:
            stack.enter_context(_collecting(plan.history, plan.dbid, session))
        if endpoint:
            endpoint.timeline = session.timeline
            session.log(Event(0.0, SERVING, "info", f"Prometheus can scrape {endpoint.url}"))
        if scenario.program:
            from nucmon.engine.program import ProgramSource

            assert isinstance(source, ProgramSource)
            source.join(session)
        script.play(session)
        session.start(early_s)
        stack.callback(SessionServer(session, claim).close)
        try:
            yield Started(session, script, source)
        finally:
            session.stop()
            session.wait()


def _remove_if_empty(path: Path) -> None:
    """An empty file of replies would block the next attempt."""
    with suppress(OSError):
        if not path.stat().st_size:
            path.unlink()


def _create_history(path: Path) -> None:
    from nucmon.history.file import create

    create(path)


@contextmanager
def _collecting(path: Path, dbid: int | None, session: Session) -> Iterator[None]:
    """Leaving adds the rest of the run, and raises an error if the history lacks any of it."""
    from nucmon.history.collector import Collector
    from nucmon.history.gathering import Identity
    from nucmon.history.places import remember

    key = Identity(dbid).key_of_run(session.timeline.run, "the source")
    remember(path)
    collector = Collector(path, key, session.timeline, session.log)
    session.watch(collector)
    try:
        yield
    finally:
        collector.close()
    if collector.failure:
        raise RunError(collector.failure)


def _poll_s(plan: Plan, source: Source) -> float:
    if isinstance(source, guarded.GuardedSource):
        return guarded.POLL_S
    scenario = plan.scenario
    ends_by_itself = scenario.commands or (scenario.program and not scenario.duration_s)
    return _COUNTED_POLL_S if ends_by_itself else _POLL_S


def _listen(address: str, stack: ExitStack) -> "Endpoint":
    from nucmon.live.prometheus import Endpoint

    endpoint = Endpoint(address)
    stack.callback(endpoint.close)
    return endpoint


def _open(plan: Plan, config: Config) -> tuple[Source, list[Rule], Script]:
    scenario = plan.scenario
    vetted: list[tuple[list[Rule], Script]] = []

    def vet(preview: Preview) -> None:
        if plan.history and not (plan.dbid or preview.settings().get("DBID")):
            raise InputError("--history: the source has no database id of its own. Add --dbid N")
        rules = load_rules(preview.description, config.alerts)
        vetted.append((rules, Script(scenario, preview, alert_names(rules))))

    source = open_scenario(
        scenario,
        plan.database,
        vet,
        allow_changes=plan.allow_changes,
        query_text=not plan.no_query_text,
        access=plan.access,
    )
    with ExitStack() as refused:
        refused.callback(source.close)
        if not vetted:  # a source that only watches creates nothing, and so need not call `vet`
            vet(source)
        refused.pop_all()
    return source, *vetted[0]


def _default_name(plan: Plan) -> str:
    file = plan.record or plan.scenario.deck
    watched = plan.scenario.source.partition(":")[0].strip().lower()
    if watched == "engine" or not watched.isidentifier():  # it may be a DSN with a password
        watched = "run"
    return clean(plan.scenario.name or (file.stem if file else watched))
