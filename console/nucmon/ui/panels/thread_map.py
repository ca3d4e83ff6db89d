"""Shows each thread as one letter, which makes a stall across the cluster easy to see."""

from itertools import groupby

from nucmon.metrics.schema import Row
from nucmon.metrics.tables import THREAD_STATES
from nucmon.ui.draw.lines import Chunk, Line
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.offer import Offer
from nucmon.ui.panels.columns import state_ink
from nucmon.ui.panels.panel import NOT_MEASURED, Glossary, Panel

_LABEL_WIDTH = 4
_WHOLE_UP_TO_NUCLEI = 4  # with more nuclei, each gets only one line


def state_letters(nucleus: Row) -> str:
    """Returns one letter for each thread, or none if the nucleus has stopped."""
    if nucleus.get("state") in ("ended", "cancelled") or "thread_states" not in nucleus:
        return ""
    letters: str = nucleus.get("thread_states") or ""
    return letters.ljust(nucleus.get("threads") or 0, ".")


class ThreadMap(Panel):
    def __init__(self) -> None:
        super().__init__("Thread states")

    def is_offered(self, offer: Offer) -> bool:
        return "thread_states" in offer.tables.get("nuclei", ())

    def need(self, frame: Frame, width: int) -> int:
        return len(self.content(frame, width, 0))

    def content(self, frame: Frame, width: int, height: int) -> list[Line]:
        nuclei, room = frame.latest.rows("nuclei"), max(width - _LABEL_WIDTH, 1)
        lines = []
        for nucleus in nuclei:
            label, letters = Chunk(f"N{nucleus['nucleus']:02} ", "dim"), state_letters(nucleus)
            if not letters:
                state = nucleus.get("state") or NOT_MEASURED
                lines.append([label, Chunk(state, state_ink(state) or "dim")])
            shown = letters[:room] if len(nuclei) > _WHOLE_UP_TO_NUCLEI else letters
            for start in range(0, len(shown), room):
                runs = groupby(shown[start : start + room])
                chunks = (
                    Chunk("".join(run), state_ink(THREAD_STATES.get(c, ""))) for c, run in runs
                )
                lines.append([Chunk(" " * _LABEL_WIDTH) if start else label, *chunks])
        if 0 < height < len(lines):
            lines[height - 1 :] = [[Chunk(f"and {len(lines) - height + 1} more", "dim")]]
        return lines

    def foot(self, frame: Frame) -> Line:
        """Returns the legend for the letters that are shown."""
        seen = set().union(*(row.get("thread_states") or "" for row in frame.latest.rows("nuclei")))
        states = ((c, state) for c, state in THREAD_STATES.items() if c in seen - {"."})
        return [Chunk(f" {c}={state}", state_ink(state)) for c, state in states]

    def glossary(self, frame: Frame) -> Glossary:
        letters = ", ".join(f"{letter} {state}" for letter, state in THREAD_STATES.items())
        return [("Letters", f"Each thread's state at the sample: {letters}")]
