"""A planner turns a what-if or a growth plan into a document."""

import shutil
from pathlib import Path

import pytest

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.experiments.documents.proposal import Proposal
from nucmon.importing.mainframe import mainframe_run


def test_a_value_that_a_listing_lacks_is_not_guessed(nucmon, document, examples):
    nucmon("import", "monday.txt", "--record", "monday.duckdb")
    page = document("whatif", "monday.duckdb", "--was", "LBP=64M", "--set", "FMXIO=8")
    assert page.texts["pre"][0] == "ADARUN FMXIO=8"
    assert "does not know the present FMXIO" in page.text
    assert "No restart is needed to change FMXIO" in page.text
    shutil.copy("tuesday.txt", "after.txt")
    for arguments in page.commands.values():
        assert nucmon(*arguments).status == 0


def test_a_later_step_starts_from_the_deck_that_the_earlier_ones_leave(examples):
    description, deck = mainframe_run("A listing", ()), Path("nucleus.jcl")
    before, earlier = deck.read_bytes(), {"NH": 15000, "NT": 8}
    step = Proposal.of(
        description, earlier, {"NH": 20000}, deck, more=PARAMETERS.values(), earlier=earlier
    )
    assert [(line.number, line.text) for line in step.diff if line.text[0] in "+-"] == [
        (13, "-ADARUN NT=8,NC=600,NU=1200,NH=15000,NISNHQ=1000,NAB=400"),
        (None, "+ADARUN NT=8,NC=600,NU=1200,NH=20000,NISNHQ=1000,NAB=400"),
    ]
    assert deck.read_bytes() == before


@pytest.mark.parametrize(
    "arguments",
    [
        ["whatif", "healthy", "--set", "NT=8", "--output", "x.html"],
        ["whatif", "healthy", "--set", "NT=8", "--second", "x.html"],
        ["plan", "x.html", "--growth", "25%"],
        ["report", "x.html"],
    ],
)
def test_a_page_never_takes_the_place_of_another_file_of_the_command(nucmon, arguments):
    outcome = nucmon(*arguments, "--html", "x.html")
    assert outcome.status == 2 and "uses x.html itself" in outcome.err
