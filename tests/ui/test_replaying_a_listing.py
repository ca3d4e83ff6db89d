"""The screens of an imported listing, which lacks most of what the engine measures."""

from pathlib import Path

from console_driver import SMALL, operating, paused_at

from nucmon.live.runs import open_run
from nucmon.ui.launch import replay_console

LISTING = Path(__file__).parents[2] / "docs" / "examples" / "monday.txt"


async def test_what_a_listing_lacks_is_not_shown_as_none_or_zero(nucmon, tmp_path):
    recording = tmp_path / "monday.duckdb"
    nucmon("import", LISTING, "--record", recording)
    with open_run(str(recording)) as timeline:
        async with operating(paused_at(replay_console(timeline), 12 * 3600), SMALL) as operator:
            assert "Response mean" not in operator.body
            await operator.press("3")
            assert "100.0%" not in operator.line_with("Work")
            await operator.press("f11", "f11")
            assert "43,200,000" in operator.line_with("│ Commands")
            assert "Why flushes began" not in operator.body
            await operator.press("5")
            assert "-/6" in operator.line_with("►")
