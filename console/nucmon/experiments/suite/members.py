"""Finds the scenarios of a suite, and checks each one before any of them runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nucmon.analysis.comparison import GATES
from nucmon.analysis.goals import Goal, parse_goal
from nucmon.analysis.vocabulary import Vocabulary
from nucmon.diagnosis.alerts import alert_names, load_rules
from nucmon.diagnosis.names import all_names
from nucmon.errors import InputError
from nucmon.formats.mistakes import located
from nucmon.live.configuration import load_config
from nucmon.live.scenario.model import Compared, Scenario, TypedSetting
from nucmon.live.scenario.opening import preview_scenario
from nucmon.live.scenario.reader import find_scenario, read_scenario
from nucmon.live.scenario.script import Script

TOLERANCE_PCT = 10.0


@dataclass(frozen=True, slots=True)
class Overrides:
    """The options that apply to every scenario of a suite."""

    settings: Sequence[TypedSetting] = ()
    seed: int | None = None
    source: str | None = None
    allow_changes: bool = False
    compared: Sequence[Compared] = ()
    tolerance_pct: float = TOLERANCE_PCT  # for a figure that has none of its own


@dataclass(frozen=True, slots=True)
class Member:
    """One scenario of a suite, with the options applied."""

    path: Path
    scenario: Scenario
    overrides: Overrides
    skip: str = ""  # why it is not run

    @property
    def name(self) -> str:
        return self.scenario.name

    def goals(self, names: Vocabulary) -> list[tuple[Goal, float]]:
        """Returns the figures to compare with a baseline, each with its tolerance in percent."""
        found = {}
        for each in self.scenario.compared or map(Compared, GATES):
            with located(each.place):
                goal = parse_goal(each.figure, names)
            own_pct = each.tolerance_pct
            found[goal.figure.name] = (
                goal,
                self.overrides.tolerance_pct if own_pct is None else own_pct,
            )
        return list(found.values())

    def arguments(self, seed: int) -> list[str]:
        """Returns the arguments of the `nucmon` command that makes one of its runs."""
        given = self.overrides
        return [
            "run",
            f"./{self.path}" if str(self.path).startswith("-") else str(self.path),
            *("--seed", str(seed)),
            *(word for each in given.settings for word in ("--set", f"{each.name}={each.value}")),
            *(("--source", given.source) if given.source else ()),
            *["--allow-changes"] * given.allow_changes,
        ]


def find_members(references: Sequence[str], overrides: Overrides) -> list[Member]:
    """Reads the named files, samples and folders. Any mistake in them raises InputError."""
    members: dict[str, Member] = {}
    for path, is_named in (each for reference in references for each in _paths(reference)):
        member = _member(path, overrides, is_named=is_named)
        earlier = members.setdefault(member.name, member)
        if not earlier.path.samefile(path):
            raise InputError(
                f"{earlier.path} and {path} have the same name, and reports and baselines go by "
                "that. Rename one"
            )
        if is_named:
            members[member.name] = member
    if all(member.skip for member in members.values()):
        raise InputError("every scenario has `skip`, so none would run. Name those that you want")
    for member in members.values():
        if not member.skip:
            _check(member)
    return list(members.values())


def _paths(reference: str) -> Iterator[tuple[Path, bool]]:
    """Yields each file, and whether the user named it rather than its folder."""
    if not (reference and Path(reference).is_dir()):
        yield find_scenario(reference), True
        return
    try:
        listed = sorted(Path(reference).iterdir())
    except OSError as error:
        raise InputError(f"cannot read {reference}: {error.strerror}") from None
    paths = [p for p in listed if p.suffix.lower() == ".toml" and not p.name.startswith(".")]
    if not paths:
        raise InputError(f"{reference} has no .toml file. Folders within it are not searched")
    yield from ((path, False) for path in paths)


def _member(path: Path, overrides: Overrides, *, is_named: bool) -> Member:
    try:
        scenario = read_scenario(path)
    except InputError as error:
        hint = "\nEvery .toml file in the folder must be a scenario. Move others to a subfolder."
        raise InputError(f"{error}{'' if is_named else hint}") from None
    scenario = replace(
        scenario,
        settings=[*scenario.settings, *overrides.settings],
        seed=scenario.seed if overrides.seed is None else overrides.seed,
        source=overrides.source or scenario.source,
        compared=[*scenario.compared, *overrides.compared],
    )
    return Member(path, scenario, overrides, "" if is_named else scenario.skip)


def _check(member: Member) -> None:
    scenario = member.scenario
    if not (scenario.duration_s or scenario.commands or scenario.program or scenario.steps):
        raise InputError(f'{member.path} would never end. Add a line such as: duration = "10s"')
    if scenario.source.strip().lower() != Scenario().source:
        return  # another source's names are known only once it has connected
    try:
        preview = preview_scenario(scenario)
        alerts = alert_names(load_rules(preview.description, load_config().alerts))
        Script(scenario, preview, alerts)
        if scenario.compared:
            member.goals(all_names(preview.description, alerts))
    except InputError as error:
        is_placed = str(error).startswith(str(member.path))
        raise InputError(str(error) if is_placed else f"{member.path}: {error}") from None
