"""Defines the names that expressions can use, and suggests one in place of a misspelt name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from nucmon.analysis.command_figures import CODES, COMMAND_FIGURES, CommandFigure
from nucmon.analysis.expression import Kind, Name
from nucmon.errors import InputError
from nucmon.formats.mistakes import nearest_name, unknown
from nucmon.formats.text import quoted
from nucmon.metrics.catalog import Figure
from nucmon.metrics.own_figures import figures_of, figures_shown
from nucmon.settings.parameter import Unit
from nucmon.source import Description

_VERDICT: Mapping[str, Kind] = {
    "verdict": "text",
    "verdict.problem": "text",
    "verdict.culprit": "text",
    "verdict.cost_pct": "number",
    "verdict.since_s": "number",
}
_GROUPS = ("alerts", "command", "file", "responses", "settings", "system", "verdict")
_PERCENTILE = re.compile(r"(response_)?p(99+|100|\d\d?(?:\.\d{1,6})?)(?(1)_us)", re.ASCII)
_NEARLY_A_PERCENTILE = re.compile(r"(?<![a-z])p(\d{1,6})(?:[._](\d{1,6}))?(?!\d)", re.ASCII)
_UNIT_ENDING = re.compile(r"_(pct|percent|per_s|per_sec|ns|us|ms|s)$")
_OTHER_WORDS = {
    "throughput": "etr",
    "qps": "etr",
    "tps": "transactions_per_s",
    "latency": "response_mean_us",
    "response": "response_mean_us",
    "response_time": "response_mean_us",
    "median": "response_p50_us",
    "cpu": "cpu_busy_pct",
    "iops": "ios_per_s",
    "time": "t",
    "duration": "elapsed_s",
}


class Vocabulary:
    """Resolves the names that a source offers, in any letter case.

    `problems` are the words that the verdict can be, or empty if they are not known. With None,
    the verdict is not a name.
    """

    def __init__(
        self,
        description: Description,
        alerts: Iterable[str] = (),
        problems: Sequence[str] | None = None,
    ) -> None:
        tables = description.tables
        self._tables = {table.name for table in tables}
        self._shown = figures_shown(tables)
        self._figures = figures_of(tables)
        self._problems = problems or ()
        kinds: dict[str, Kind] = {} if problems is None else dict(_VERDICT)
        kinds |= dict.fromkeys((*self._figures, "t", "alerts"), "number")
        kinds["modelled"] = "condition"
        kinds |= {f"alerts.{name}": "number" for name in alerts}
        for parameter in description.parameters:
            is_text = parameter.unit in (Unit.CHOICE, Unit.TEXT)
            kinds[f"settings.{parameter.name}"] = "text" if is_text else "number"
        for table in tables:
            if table.name == "system":
                kinds |= {f"system.{c.name}": "number" for c in table.columns if c.unit != "text"}
        self._kinds = kinds
        self._spellings = {name.lower(): name for name in kinds}

    def __call__(self, typed: str) -> Name:
        if name := self._spellings.get(typed.lower()):
            is_problem = name in ("verdict", "verdict.problem")
            return Name(name, self._kinds[name], self._problems if is_problem else ())
        group, _, code = typed.lower().partition(".")
        if group == "responses" and code.isdigit():
            return Name(f"responses.{int(code)}", "number")
        if "response_times" in self._tables and (name := percentile_name(typed)):
            return Name(name, "number")
        if "commands" in self._tables and group in ("command", "commands", "file", "files"):
            return Name(_command_figure(typed), "number")
        if group in ("alerts", "settings", "system", "verdict") and code:
            members = [name for name in self._kinds if name.startswith(f"{group}.")]
            if members:
                raise _unknown_member(typed, group, members)
        if code and (meant := nearest_name(group, _GROUPS)) not in (None, group):
            member = typed.partition(".")[2]
            raise InputError(f"unknown name {quoted(typed)}; perhaps {meant}.{member}")
        ranks = "response_times" in self._tables
        others = [name for name in self._kinds if name not in self._shown]
        hint = f"The figures are {', '.join(self._shown)}."
        raise unknown_figure(typed, self._shown, others, hint, percentiles=ranks)

    def figure(self, name: str) -> Figure | None:
        """Returns the unit and the better direction of a resolved name, if it is a figure."""
        if name in self._figures:
            return self._figures[name]
        if rank_pct := percentile_rank(name):
            return Figure(name, f"Response p{rank_pct:g}", "microseconds", "", "lower")
        if part := CommandFigure.read(name):
            return replace(COMMAND_FIGURES[part.figure], name=name, label=name)
        return None


def percentile_rank(name: str) -> float | None:
    """Returns 95 for `response_p95_us` or `p95`, and 99.9 for `p99.9` or `p999`."""
    if not (match := _PERCENTILE.fullmatch(name.lower())):
        return None
    digits = match[2]
    return float(f"99.{digits[2:]}" if digits.startswith("999") else digits) or None


def percentile_name(typed: str) -> str | None:
    """Returns the full name of a percentile of the response time, however it was typed."""
    rank_pct = percentile_rank(typed)
    return f"response_p{rank_pct:.10g}_us" if rank_pct else None


def unknown_figure(
    typed: str,
    figures: Iterable[str],
    others: Iterable[str] = (),
    hint: str = "",
    *,
    percentiles: bool = False,
) -> InputError:
    """The error for an unknown name. It prefers a figure to any of the other names."""
    figures, others = list(figures), list(others)
    stem = _UNIT_ENDING.sub("", typed.lower())
    stems = {_UNIT_ENDING.sub("", name): name for name in reversed(figures)}
    ranked = _NEARLY_A_PERCENTILE.search(stem)
    percentile = ranked and percentile_name("p" + ".".join(filter(None, ranked.groups())))
    guesses = (
        percentile if percentiles or percentile in figures else None,
        stems.get(stem),
        word if (word := _OTHER_WORDS.get(stem)) in (*figures, *others) else None,
        next((name for name in others if name.lower().endswith(f".{typed.lower()}")), None),
        nearest_name(typed, [*figures, *(name for name in others if "." not in name)]),
        stems.get(nearest_name(stem, stems) or ""),
        nearest_name(typed, others),
    )
    if guess := next(filter(None, guesses), None):
        return InputError(f"unknown name {quoted(typed)}; perhaps {guess}")
    return InputError(
        f"unknown name {quoted(typed)}. {hint or 'Use one of: ' + ', '.join(figures)}"
    )


def _unknown_member(typed: str, group: str, names: Sequence[str]) -> InputError:
    """Compares only what follows the dot, as the shared start would make every name look near."""
    members = [name.partition(".")[2] for name in names]
    if nearest := nearest_name(typed.partition(".")[2], members):
        return InputError(f"unknown name {quoted(typed)}; perhaps {group}.{nearest}")
    return InputError(f"unknown name {quoted(typed)}. After {group}. use: {', '.join(members)}")


def _command_figure(typed: str) -> str:
    part = CommandFigure.read(typed)
    if part is None:
        raise InputError(
            f"unknown name {quoted(typed)}. Write the figure of a command or a file as "
            "command.ET.response_mean_us, file.stock.etr or command.A1.file.stock.commands"
        )
    if part.code and part.code not in CODES:
        raise unknown("command", part.code, CODES)
    if part.figure in COMMAND_FIGURES:
        return str(part)
    if percentile_rank(part.figure):
        raise InputError(
            "a command or a file has percentiles only for single intervals. For the highest of "
            f"them, write {replace(part, figure='worst_p99_us')} or worst_p50_us"
        )
    raise unknown_figure(part.figure, COMMAND_FIGURES)
