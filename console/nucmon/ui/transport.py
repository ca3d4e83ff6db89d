"""The bindings that move through time."""

from nucmon.formats.text import format_clock
from nucmon.ui.shell import Shell

_LEAP_SAMPLES = 30


class Transport:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._cursor = shell.cursor

    def do_pause(self) -> None:
        self._cursor.toggle_pause()

    def do_back(self) -> None:
        self._cursor.step(-1)

    def do_forward(self) -> None:
        self._step_on(1)

    def do_leap_back(self) -> None:
        self._cursor.step(-_LEAP_SAMPLES)

    def do_leap(self) -> None:
        self._step_on(_LEAP_SAMPLES)

    def do_slower(self) -> None:
        self._change_speed(-1)

    def do_faster(self) -> None:
        self._change_speed(1)

    def do_previous_mark(self) -> None:
        self._to_mark(-1, "earlier")

    def do_next_mark(self) -> None:
        self._to_mark(1, "later")

    def do_goto(self) -> None:
        self._shell.suggest("GOTO ")

    def do_start(self) -> None:
        self._cursor.jump(0)

    def do_live(self) -> None:
        self._cursor.to_end()

    def do_zoom(self) -> None:
        self._cursor.next_zoom()
        zoom = self._cursor.frame.zoom
        steps = "every interval" if zoom == 1 else f"{zoom} intervals as one"
        self._shell.say(f"Charts show {steps if zoom else 'the whole run'}.")

    def do_restart(self) -> None:
        self._cursor.restart_statistics()
        since = format_clock(self._cursor.frame.t)
        self._shell.say(f"Statistics restarted: totals and averages count from {since}.")

    def do_average(self) -> None:
        self._cursor.toggle_average()
        over = "the elapsed time" if self._cursor.frame.averaged else "the last interval"
        self._shell.say(f"Rates are taken over {over}.")

    def do_swap(self) -> None:
        self._cursor.swap()
        if not self._cursor.other:
            self._shell.say("There is no other run. nucmon compare can show two.")

    def _step_on(self, samples: int) -> None:
        if not self._cursor.following:
            self._cursor.step(samples)

    def _change_speed(self, steps: int) -> None:
        self._cursor.change_speed(steps)
        if self._cursor.following:
            self._shell.say(f"Once rewound, it plays at {self._cursor.speed:g}x.")

    def _to_mark(self, direction: int, where: str) -> None:
        if marks := self._cursor.to_mark(direction):
            told = ", ".join(f"{mark.kind} {mark.label}" for mark in marks)
            self._shell.say(f"{format_clock(marks[0].t)} {told}")
        else:
            self._shell.say(f"There is no {where} change, alert or mark.")
