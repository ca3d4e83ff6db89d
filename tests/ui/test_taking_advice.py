"""An operator reads the advice screen, applies a finding with one key, and takes it back."""

from console_driver import SMALL, operating, paused_at

from nucmon.ui.launch import live_console, replay_console


async def test_one_key_applies_a_finding_and_another_undoes_it(session):
    async with operating(live_console(session), SMALL) as operator:
        await operator.enter("NU=20 workload.users=100")
        await operator.enter("ADVICE")
        await operator.sees("UNDO, which takes that change back, or else NU=130 (from 20)")
        # After a second change, taking back the first is no longer a cure.
        await operator.enter("workload.users=101")
        await operator.until(lambda: "NU=130" in operator.line_with("►"))
        await operator.press("ctrl+y")
        await operator.sees("NU changed from 20 to 130")
        await operator.until(lambda: "The user queue is full" not in operator.body)
        await operator.press("ctrl+z")
        await operator.sees("NU changed from 130 to 20")


async def test_a_replay_shows_the_advice_of_its_moment_and_applies_nothing(incident):
    async with operating(paused_at(replay_console(incident), 12), SMALL) as operator:
        await operator.enter("ADVICE")
        assert "UNDO" in operator.line_with("►")
        assert "UNDO, which puts back CLUCACHESIZE=64M" in operator.body
        assert "Real Adabas needs a restart" in operator.body
        await operator.press("ctrl+y")
        assert "nothing can be applied" in operator.message
        await operator.enter("GOTO 4")
        assert "is full" not in operator.body
