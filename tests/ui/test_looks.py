"""Snapshots. After changing the looks, run this with --snapshot-update and read the diff."""

import pytest
from console_driver import MEDIUM, SMALL, operating, paused_at

from nucmon.ui.launch import replay_console


@pytest.mark.parametrize("size", [SMALL, MEDIUM], ids=["80x24", "132x43"])
async def test_the_text_of_every_screen(incident, snapshot, size):
    async with operating(paused_at(replay_console(incident), 13), size) as operator:
        for key in "123456789#":
            await operator.press(key)
            assert operator.screen == snapshot(name=key)


@pytest.mark.parametrize("theme", ["dark", "light", "5250"])
def test_the_themes(incident, configure, snap_compare, theme):
    configure(f'theme = "{theme}"')
    assert snap_compare(paused_at(replay_console(incident), 13), terminal_size=SMALL)
