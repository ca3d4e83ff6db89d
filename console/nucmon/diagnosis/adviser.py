"""Finds the rules for a source, and asks them about one case."""

from nucmon.diagnosis.rule import RULES, UNKNOWN, Advice, Case
from nucmon.errors import NucmonError
from nucmon.source import Description
from nucmon.source.plugins import Plugin, plugin_names

GRAVITY = {"error": 0, "warning": 1, "info": 2}
_LIMIT_S = 5.0


class Adviser:
    """The rules of one source. One thread calls it at a time."""

    def __init__(self, description: Description) -> None:
        self.failures: dict[str, str] = {}  # by rule; a failure hides no other rule's advice
        self._plugins: dict[str, Plugin] = {}
        for name in rule_names(description):
            try:
                self._plugins[name] = Plugin(RULES, name)
            except NucmonError as error:
                self.failures[name] = str(error)

    @property
    def has_rules(self) -> bool:
        return bool(self._plugins or self.failures)

    def problems(self) -> list[str]:
        """Those that the rules declare with `finds`."""
        rules = (plugin.target for plugin in self._plugins.values())
        return [problem for rule in rules for problem in getattr(rule, "problems", ())]

    def declares_all_problems(self) -> bool:
        declared = [hasattr(plugin.target, "problems") for plugin in self._plugins.values()]
        return bool(declared) and all(declared) and not self.failures

    def judge(self, case: Case) -> list[Advice]:
        """What the rules say, worst first. A case that was not measured gets `unknown`."""
        return self.judge_instant(case) if case.interval.seconds > 0 else []

    def judge_instant(self, case: Case) -> list[Advice]:
        """The same, even if the case has no length, as an imported display of the queues has."""
        if _failed(case):
            return [_FAILED]
        found: list[Advice] = []
        for name, plugin in self._plugins.items():
            try:
                found += _ask(plugin, case)
            except NucmonError as error:
                self.failures[name] = str(error)
        return sorted(found, key=rank)


def rule_names(description: Description) -> list[str]:
    source = description.name.lower()
    return [name for name in plugin_names(RULES) if name.lower().partition(".")[0] == source]


def rank(advice: Advice) -> tuple[int, float]:
    """Errors come before warnings and those before notes. Within each, the costliest is first."""
    return GRAVITY[advice.level], -(advice.cost_s or 0)


def cannot_tell(title: str, evidence: str, cause: str = "") -> Advice:
    return Advice(UNKNOWN, "info", "", title, evidence, cause)


_FAILED = cannot_tell(
    "Samples failed",
    "The source gave no figures.",
    "The run's messages say why. Nothing is known about this time.",
)


def _failed(case: Case) -> bool:
    """A failed sample keeps its row of totals, but with no value in it."""
    totals = [sample.tables.get("system") for sample in (case.interval.before, case.interval.after)]
    return any(rows and all(value is None for value in rows[0].values()) for rows in totals)


def _ask(plugin: Plugin, case: Case) -> list[Advice]:
    # Sorting happens under the guard, so that anything but an Advice is the plugin's failure.
    return plugin.call(lambda: sorted(plugin.target(case), key=rank), "to judge the run", _LIMIT_S)
