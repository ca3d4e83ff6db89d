"""The advice rules for Adabas on Linux, Unix and Windows."""

from collections.abc import Iterable

from nucmon.diagnosis.rule import Advice, Case


def advise(case: Case) -> Iterable[Advice]:
    return ()
