"""The released name of nucmon.diagnosis.rule."""

from nucmon.diagnosis.rule import RULES, Advice, Case, Rule

__all__ = ["RULES", "Advice", "Case", "Rule"]
