"""Typer before 0.17.5 passes None for a missing argument when it runs on Click 8.3 or later."""


def test_a_missing_argument_is_named(nucmon):
    outcome = nucmon("sql")
    assert (outcome.status, "Missing argument" in outcome.err) == (2, True)
