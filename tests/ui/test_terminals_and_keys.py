"""The console on plain terminals, with other themes and keys, and through a real terminal."""

import os
import re
import signal
import sys
from pathlib import Path

import pexpect
import pytest
from console_driver import SMALL, operating, paused_at

from nucmon.errors import InputError
from nucmon.live.runs import open_run
from nucmon.ui.keys import BINDINGS
from nucmon.ui.launch import replay_console
from nucmon.ui.terminal import abilities

NUCMON = str(Path(sys.executable).with_name("nucmon"))
COLOUR = re.compile(r"\x1b\[(?:[\d;]*;)?[34][0-8](?:;[\d;]*)?m")
LEAVE_SCREEN = "\x1b[?1049l"


def terminal(*arguments, **variables):
    overrides = {"NUCMON_ASCII", "COLUMNS", "LINES", "LC_ALL", "LC_CTYPE"}  # they would decide
    environment = {name: os.environ[name] for name in os.environ.keys() - overrides} | variables
    options = {"dimensions": (24, 80), "encoding": "utf-8", "timeout": 30}
    return pexpect.spawn(NUCMON, list(arguments), env=environment, **options)


def test_an_operator_tunes_and_leaves_through_a_real_terminal(tmp_path, small):
    with terminal(*small, "--record", str(tmp_path / "run.duckdb")) as console:
        console.expect_exact("===>")
        console.send("2LFIOP=2M\r")
        console.expect_exact("LFIOP changed from 8M to 2M")
        console.setwinsize(43, 132)
        console.expect_exact("╭─")
        console.send("\x1bOR")  # F3
        console.expect_exact(LEAVE_SCREEN)
        console.expect(pexpect.EOF)
    assert console.exitstatus == 0
    with open_run(str(tmp_path / "run.duckdb")) as run:
        assert [change.name for change in run.changes()] == ["LFIOP"]


def test_a_plain_terminal_gets_no_colour_and_only_ascii_and_is_restored_on_a_signal():
    recording = str(Path(__file__).with_name("incident.duckdb"))
    with terminal("replay", recording, NO_COLOR="1", LANG="C") as console:
        console.expect_exact("===>")
        console.send("goto 12\r")
        console.expect_exact("structure-full")
        shown = console.before
        console.kill(signal.SIGTERM)
        console.expect_exact(LEAVE_SCREEN)
        shown += console.before
        console.expect(pexpect.EOF)
    assert shown.isascii()
    assert not COLOUR.search(shown)
    assert console.exitstatus == 0


@pytest.mark.parametrize(
    ("variables", "ascii_only"),
    [
        ({"LANG": "POSIX"}, True),
        ({"LANG": "de_DE.ISO-8859-15@euro"}, True),
        ({"LANG": "en_US.UTF-8", "LC_CTYPE": "C"}, True),
        ({"LANG": "C", "LC_CTYPE": "C", "LC_ALL": "sv_FI.utf8@euro"}, False),
        ({"LANG": "en_US.UTF-8", "LC_ALL": ""}, False),
    ],
)
def test_the_name_of_the_locale_decides_on_ascii(monkeypatch, variables, ascii_only):
    monkeypatch.delenv("NUCMON_ASCII")
    monkeypatch.setattr(abilities, "_variables_at_start", lambda: variables)
    assert abilities.ascii_only() is ascii_only


async def test_ascii_has_a_stand_in_for_every_sign(incident, monkeypatch):
    monkeypatch.setenv("NUCMON_ASCII", "1")
    async with operating(paused_at(replay_console(incident, incident), 20)) as operator:
        for key in "12345678#":
            await operator.press(key)
            assert operator.screen.isascii()
            assert "?" not in operator.screen


def test_every_function_key_has_an_ordinary_alias_and_no_key_has_two_jobs():
    keys = [binding.keys.split() for binding in BINDINGS.values()]
    assert all(any(not re.search(r"f\d", key) for key in own) for own in keys)
    assert len({key for own in keys for key in own}) == sum(map(len, keys))


async def test_keys_can_be_remapped(incident, configure):
    configure('[keys]\nhelp = ["ctrl+g", "comma"]\nscreen_4 = "D"\n')
    async with operating(paused_at(replay_console(incident), 12), SMALL) as operator:
        assert "Ctrl+G=Help" in operator.screen
        await operator.press("D", "f1")
        assert "╭─ Volumes" in operator.body
        await operator.press(",")
        assert "Help: Disk" in operator.body
        await operator.enter(":DSPDOMCSL")
        assert "Messages" in operator.body


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('theme = "pink"', "dark, light, 5250"),
        ('[keys]\nhlep = "f2"', "Did you mean help?"),
        ('[keys]\nhelp = "control-x"', "is no key"),
        ('[keys]\nhelp = "f5"\nquit = "F5"', "both help and quit"),
    ],
)
def test_a_wrong_theme_or_key_is_refused_with_its_file(incident, configure, text, cause):
    configure(text)
    with pytest.raises(InputError, match=rf"config\.toml.*{re.escape(cause)}"):
        replay_console(incident)


def test_the_manual_lists_every_binding():
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "console.md").read_text()
    assert [id for id in BINDINGS if f"`{id}`" not in manual and "screen_" not in id] == []
