"""Fits the verdict into the room that the header or the overview has for it."""

import re
from collections.abc import Iterable, Iterator

from nucmon.diagnosis.verdict import Diagnosis
from nucmon.ui.draw.lines import Chunk, Line, printable, width_of, wrap
from nucmon.ui.model.frame import Frame

_COLUMNS_A_BADGE = 60
_ERROR_SHOWN_S = 30


def verdict_line(frame: Frame, width: int) -> Line:
    """Draws a badge for each problem, and then the verdict, its culprit and its cure.

    If room is short, the badges give up their words first, and then the verdict its title.
    """
    diagnosis, ink = frame.diagnosis, verdict_ink(frame.diagnosis)
    grave = [each.advice for each in diagnosis.findings if each.advice.level != "info"]
    error = frame.track.journal.last_error(frame.horizon_t)
    if not grave and error and frame.t - error.t < _ERROR_SHOWN_S:
        doubt = "Cannot tell. " * bool(diagnosis.top)
        return [Chunk(printable(f" {doubt}{error.id} {error.text}"), "error")]
    words = [(f"▲ {advice.problem}", advice.level) for advice in grave]
    if len(words) > (most := max(width // _COLUMNS_A_BADGE, 1)):
        words[most:] = [(f"+{len(words) - most}", words[most][1])]
    badges, sign = _badges(words), _badges([("▲", ink)] * bool(grave))
    tellings = list(_tellings(diagnosis))
    choices = [(start, text) for start in (badges, sign) for text in tellings]
    if grave:
        choices.append((_badges(words[:1]), _culprit_and_cure(diagnosis)))
    lines = [[*start, Chunk(printable(f" {text}"), ink)] for start, text in choices if text]
    return next((line for line in lines if width_of(line) <= width), lines[len(tellings) - 1])


def verdict_lines(diagnosis: Diagnosis, width: int, height: int) -> list[Line]:
    """Wraps the fullest telling of the verdict that fits."""
    wrapped = [wrap(text, width, verdict_ink(diagnosis)) for text in _tellings(diagnosis)]
    return next((lines for lines in wrapped if len(lines) <= height), wrapped[-1])


def verdict_ink(diagnosis: Diagnosis) -> str:
    if diagnosis.top is None:
        return "" if diagnosis.suspects else "good"
    return "warning" if diagnosis.top.advice.level == "info" else diagnosis.top.advice.level


def _badges(words: Iterable[tuple[str, str]]) -> Line:
    badges = (Chunk(printable(f" {text} "), f"{ink} reverse") for text, ink in words)
    return [chunk for badge in badges for chunk in (Chunk(" "), badge)]


def _tellings(diagnosis: Diagnosis) -> Iterator[str]:
    """Yields ever shorter forms of the verdict. Each still has its culprit and its cure."""
    whole, top, rest = diagnosis.sentence, diagnosis.top, _culprit_and_cure(diagnosis)
    culprit = top.advice.culprit if top else None
    vital = [_cure(diagnosis), (culprit.story or culprit.name) if culprit else ""]
    for end in reversed([found.end() for found in re.finditer(r"\.(?= )|$", whole)]):
        if end == len(whole) or all(part in whole[:end] for part in vital):
            yield whole[:end]
    if top and top.undo:
        yield f"{diagnosis.title} after {top.after}. {rest}"
    if top and rest:
        yield f"{diagnosis.title}{'' if top.lasting else ' (now over)'}. {rest}"


def _culprit_and_cure(diagnosis: Diagnosis) -> str:
    culprit, cure = diagnosis.top and diagnosis.top.advice.culprit, _cure(diagnosis)
    return f"{f'Culprit: {culprit.name}.' if culprit else ''} {cure and f'Try {cure}.'}".strip()


def _cure(diagnosis: Diagnosis) -> str:
    top = diagnosis.top
    return next(iter(top.cures), "") if top and top.lasting else ""
