"""The commands that the console carries out itself, live or in a replay."""

import re
from collections.abc import Mapping
from pathlib import Path

from nucmon.adabas.adarun import ADARUN
from nucmon.adabas.decks.writer import write_deck
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.analysis.clock import Moment, parse_moment, time_of_day
from nucmon.errors import InputError, NucmonError
from nucmon.formats.quantities import parse_duration
from nucmon.formats.text import format_clock
from nucmon.recording.outputs import check_output, write_output
from nucmon.settings.parameter import Value
from nucmon.ui.keys import Action
from nucmon.ui.model.cursor import SPEEDS
from nucmon.ui.shell import Shell
from nucmon.ui.windows.confirmation import Confirmation

_TIMES = re.compile(r"(?:@?\d{4}-\d\d-\d\d\s+)?\S+")


def go_to(shell: Shell, text: str) -> None:
    """Jumps to a time into the run or a time of day, or by a duration with a sign."""
    cursor, track = shell.cursor, shell.cursor.track
    moment = _moment(shell, text)
    # The header drops fractions of a second, so the middle of the second shows the typed time.
    cursor.jump(moment.t + 0.5 * moment.is_time_of_day)
    if moment.t > track.end_t + track.run.interval_s:
        end = f"{format_clock(track.end_t)}, at {time_of_day(track.run.started, track.end_t)}"
        shell.say(f"The run reaches only to {end}.", "warning")
    elif moment.other_reading:
        shell.say(moment.other_reading)


def choose_range(shell: Shell, text: str) -> None:
    """Makes every screen cover a range. Without an end, the range ends at the cursor."""
    cursor = shell.cursor
    words = [
        w for w in _TIMES.findall(re.sub("[\"']", " ", text)) if w.upper() not in ("FROM", "TO")
    ]
    if not 1 <= len(words) <= 2:
        raise InputError("write it as RANGE FROM [TO], such as RANGE @14:03 @14:10 or RANGE -5m")
    start_t, *end = (_moment(shell, word).t for word in words)
    last = cursor.track.index_near(end[0]) if end else cursor.frame.index
    if cursor.track.index_near(start_t) >= last:
        run = f"The run goes from 00:00:00 to {format_clock(cursor.track.end_t)}"
        raise InputError(f"the range must end at least one interval after it starts. {run}")
    cursor.choose_range(start_t, end[0] if end else None)
    ends = (cursor.frame.interval.before.t, cursor.frame.t)
    back = f"{shell.keymap.name(Action.AVERAGE)} returns to the last interval"
    shell.say("Showing {} to {}. {}.".format(*map(format_clock, ends), back))


def _moment(shell: Shell, text: str) -> Moment:
    cursor = shell.cursor
    if text[0] in "+-":
        seconds = parse_duration(text.lstrip("+-"))
        return Moment(cursor.frame.t + (seconds if text[0] == "+" else -seconds))
    return parse_moment(text.strip("\"'"), cursor.track.run.started, cursor.track.end_t)


def set_speed(shell: Shell, text: str) -> None:
    try:
        speed = float(text.lower().removesuffix("x"))
    except ValueError:
        speed = 0
    if not SPEEDS[0] <= speed <= SPEEDS[-1]:
        raise InputError(f"SPEED takes a factor from {SPEEDS[0]:g} to {SPEEDS[-1]:g}, not {text!r}")
    shell.cursor.speed = speed
    shell.say(f"Playback runs at {speed:g}x.")


def save_deck(shell: Shell, text: str) -> None:
    """Saves the settings at the cursor as a deck, so a replay can save those of any moment."""
    frame = shell.cursor.frame
    name, own = text.strip("\"'"), [k for k, v in frame.settings.own.items() if v]
    values = frame.settings.common
    deck = _edited(shell.deck, values) if shell.deck else write_deck(values).encode()

    def write(*, confirmed: bool) -> None:
        try:
            path = Path(name).expanduser()
            check_output(path, shell.deck)
            if path.is_file() and not confirmed:
                question = f"{name} exists. Replace it?"
                shell.window = Confirmation(shell, "SAVE", question, lambda: write(confirmed=True))
                return
            write_output(path, deck)
        except (NucmonError, RuntimeError) as error:  # the second is for an unknown ~user
            shell.say(f"{str(error)[:1].upper()}{str(error)[1:].rstrip('.')}.", "error")
        else:
            left = f" It omits the per-nucleus values of {', '.join(own)}." if own else ""
            shell.say(f"Saved the settings in {path.absolute()}.{left}", "good")

    write(confirmed=False)


def _edited(deck: Path, values: Mapping[str, Value]) -> bytes:
    """The deck that the run started from, with only the values changed that now differ."""
    from nucmon.adabas.parameter_files import edit_file, review_file  # slow to import

    given = Settings.starting_with(review_file(deck).settings).values
    differing = {n: v for n, v in values.items() if n in ADARUN and v != given.get(n)}
    differing.pop("DEVICE", None)  # the engine may run the deck's device as a similar one
    return edit_file(deck, differing).content
