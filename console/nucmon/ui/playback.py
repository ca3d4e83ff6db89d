"""The actions that move through time: pausing, stepping, speed, zoom and averages."""

from functools import partial

from nucmon.formats.text import format_clock
from nucmon.ui.keys import Action, Handlers
from nucmon.ui.shell import Shell

_LEAP_SAMPLES = 30


class Playback:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._cursor = shell.cursor

    def handlers(self) -> Handlers:
        cursor = self._cursor
        return {
            Action.PAUSE: cursor.toggle_pause,
            Action.BACK: partial(cursor.step, -1),
            Action.FORWARD: partial(self._step_on, 1),
            Action.LEAP_BACK: partial(cursor.step, -_LEAP_SAMPLES),
            Action.LEAP: partial(self._step_on, _LEAP_SAMPLES),
            Action.SLOWER: partial(self._change_speed, -1),
            Action.FASTER: partial(self._change_speed, 1),
            Action.PREVIOUS_MARK: partial(self._to_mark, -1, "earlier"),
            Action.NEXT_MARK: partial(self._to_mark, 1, "later"),
            Action.GOTO: partial(self._shell.suggest, "GOTO "),
            Action.START: partial(cursor.jump, 0),
            Action.LIVE: cursor.to_end,
            Action.ZOOM: self._zoom,
            Action.RESTART: self._restart,
            Action.AVERAGE: self._average,
            Action.SWAP: self._swap,
        }

    def _zoom(self) -> None:
        self._cursor.next_zoom()
        zoom = self._cursor.frame.zoom
        steps = "every interval" if zoom == 1 else f"{zoom} intervals in each point"
        self._shell.say(f"Charts show {steps if zoom else 'the whole run'}.")

    def _restart(self) -> None:
        self._cursor.restart_statistics()
        since = format_clock(self._cursor.frame.t)
        self._shell.say(f"Statistics restarted: totals and averages count from {since}.")

    def _average(self) -> None:
        self._cursor.toggle_average()
        over = "the elapsed time" if self._cursor.frame.averaged else "the last interval"
        self._shell.say(f"Rates are taken over {over}.")

    def _swap(self) -> None:
        self._cursor.swap()
        if not self._cursor.other:
            self._shell.say("There is no other run. Use nucmon compare to show two runs.")

    def _step_on(self, samples: int) -> None:
        if not self._cursor.following:
            self._cursor.step(samples)

    def _change_speed(self, steps: int) -> None:
        self._cursor.change_speed(steps)
        if self._cursor.following:
            self._shell.say(f"After you go back in time, playback runs at {self._cursor.speed:g}x.")

    def _to_mark(self, direction: int, where: str) -> None:
        if marks := self._cursor.to_mark(direction):
            told = ", ".join(f"{mark.kind} {mark.label}" for mark in marks)
            self._shell.say(f"{format_clock(marks[0].t)} {told}")
        else:
            self._shell.say(f"There is no {where} change, alert or mark.")
