"""Letting nucmon search for the best settings."""

from pathlib import Path

from nucmon.adabas.decks.reader import read_deck
from nucmon.analysis.goals import GOALS, merit
from nucmon.experiments.trials.trial import Trial
from nucmon.experiments.tune.space import Space, pools_bytes

M = 1 << 20


def test_a_bad_deck_becomes_a_better_one_within_the_budget(nucmon, tiny):
    search = ["--runs", 8, "--repeat", 2, "--memory", "48M", "--duration", "6s"]
    found = nucmon("tune", *tiny, *search, "--json").json
    confirmed = found["confirmation"][0]
    assert (confirmed["name"], confirmed["verdict"]) == ("etr", "better")
    assert confirmed["after"] > 2 * confirmed["before"]
    assert len(found["runs"]) <= 8
    deck = read_deck(Path("tuned.adarun"))
    assert not deck.findings
    assert found["set"].items() <= deck.values.items()
    assert {"-ADARUN NT=4", f"+ADARUN NT={deck.values['NT']}"} <= set(found["diff"])
    assert pools_bytes(Trial(deck=Path("tuned.adarun")).preview().settings()) <= 48 * M
    again = nucmon("tune", *tiny, *search)
    assert (again.status, "exists already" in again.err) == (2, True)


def test_a_deck_that_nothing_beats_is_kept(nucmon, tiny):
    done = nucmon("tune", *tiny, "--vary", "NT=3,4", "--duration", "6s")
    assert done.out.endswith("clearly beats your deck's ETR, so keep it.\n")
    assert not Path("tuned.adarun").exists()


def test_a_budget_that_nothing_fits_is_refused(nucmon, tiny):
    refused = nucmon("tune", *tiny, "--memory", "100K")
    assert (refused.status, "even the smallest settings take" in refused.err) == (2, True)


def test_the_largest_choice_is_cut_down_to_the_budget_and_to_adabas_rules():
    space = Space(Trial().preview().settings(), 40 * M)
    choice = space.fitted({axis.name: axis.values[-1] for axis in space.axes})
    assert space.allows(choice)
    assert choice["LFIOP"] < choice["LBP"] >= 50_000 * choice["NT"]


def test_a_short_response_time_does_not_count_if_less_work_gets_done():
    slow, idle = {"etr": 100, "response_p99_us": 900}, {"etr": 50, "response_p99_us": 10}
    assert merit(GOALS["p99"], slow, least_etr=90) > merit(GOALS["p99"], idle, least_etr=90)
