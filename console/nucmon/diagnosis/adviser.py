"""Finds the rules for a source, and ranks what they say about one case."""

from nucmon.diagnosis.rule import RULES, Advice, Case
from nucmon.errors import NucmonError
from nucmon.source import Description
from nucmon.source.plugins import Plugin, plugin_names

_LIMIT_S = 5.0
_GRAVITY = {"error": 0, "warning": 1, "info": 2}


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

    def judge(self, case: Case) -> list[Advice]:
        """Worst first."""
        found: list[Advice] = []
        for name, plugin in self._plugins.items() if case.interval.seconds > 0 else ():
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
    return _GRAVITY[advice.level], -(advice.cost_s or 0)


def _ask(plugin: Plugin, case: Case) -> list[Advice]:
    # Sorted under the guard, where anything that is no Advice counts as the plugin's failure.
    return plugin.call(lambda: sorted(plugin.target(case), key=rank), "to judge the run", _LIMIT_S)
