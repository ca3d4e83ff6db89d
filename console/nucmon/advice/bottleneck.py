"""The released way to get the verdict on one case as a sentence."""

from dataclasses import dataclass

from nucmon.diagnosis.adviser import Adviser
from nucmon.diagnosis.rule import Case
from nucmon.diagnosis.verdict import diagnose_case
from nucmon.source import Level


@dataclass(frozen=True, slots=True)
class Bottleneck:
    level: Level
    sentence: str


def bottleneck(case: Case, adviser: Adviser) -> Bottleneck:
    diagnosis = diagnose_case(case, adviser)
    return Bottleneck(diagnosis.top.advice.level if diagnosis.top else "info", diagnosis.sentence)
