"""An administrator turns advice into a document, and hands it to a change board."""

import re
import shutil
from pathlib import Path

import pytest

LINUX = Path(__file__).parents[1] / "linux/files"
SECTIONS = [
    "Evidence",
    "The change",
    "Predicted effect",
    "Restart",
    "How to back out",
    "How to check it afterwards",
]


@pytest.fixture
def monday(nucmon, examples):
    assert nucmon("import", "monday.txt", "--record", "monday.duckdb").status == 0
    return "monday.duckdb"


@pytest.fixture
def linux(nucmon):
    """A Linux nucleus whose buffer pool is too small."""
    text = re.sub(r"(Hit.*)99", r"\g<1>80", (LINUX / "adamon-frames.txt").read_text())
    Path("adamon.txt").write_text(text)
    assert nucmon("import", "adamon.txt", "--record", "linux.duckdb").status == 0
    return "linux.duckdb"


def test_a_listing_and_its_deck_give_the_whole_document(nucmon, document, monday):
    deck = Path("my deck.jcl")
    cards = Path("nucleus.jcl").read_text().replace("* FLUSH AND LOGS", "* <b>DBA PWD: hunter2")
    deck.write_text(cards.replace("* POOLS AND QUEUES", "* THE PASSWORD IS swordfish"))
    before = deck.read_bytes()

    page = document("advise", monday, "--deck", deck)

    assert page.texts["h2"] == ["Findings", *SECTIONS]
    assert page.text.index("The buffer pool is too small") < page.text.index("Findings")
    assert [line.split()[1].split(",")[0] for line in page.diff] == [
        *("LBP=64M", "LBP=128M"),
        *("NT=6", "NT=12"),
    ]
    assert "+ADARUN LBP=128M                BUFFER POOL, KEEP ABOVE LFIOP" in page.diff
    assert "A restart is needed to change LBP and NT." in page.text
    assert "The prediction is modelled, not measured" in page.text
    assert re.search(r"Buffer efficiency 6.50 [\d.]+ \+[\d.]+% [\d.]+ to [\d.]+", page.text)
    assert {"Buffer efficiency", "Commands by thread"} <= set(
        re.findall('label="(.*?)"', page.source)
    )
    assert "2024-05-06 06:00:00 to 18:00:00" in page.texts["figcaption"][0]
    assert not any(word in page.source for word in ("src=", "href=", "url(", "@import", "<script"))
    assert "* <b>DBA" in page.text
    assert "hunter2" not in page.source and "swordfish" not in page.source
    assert deck.read_bytes() == before

    shutil.copy("tuesday.txt", "after.txt")
    for name in ("check", "import", "advise", "compare"):
        assert nucmon(*page.commands[name]).status == 0
    assert page.commands["compare"][1:] == [
        monday,
        "after.duckdb",
        "--fail-on",
        "buffer_efficiency",
    ]


def test_a_host_run_gets_cards_and_a_run_that_checks_them(nucmon, document):
    page = document("advise", "too-few-threads", "--from", "10s", "--to", "12s")
    new, old = (text for text in page.texts["pre"] if text.startswith("ADARUN"))
    assert re.fullmatch(r"ADARUN NT=\d\d+", new) and old == "ADARUN NT=3"
    assert re.search(r"\d\d:\d\d:\d\d.*\+11s", page.texts["svg"][0], re.S)
    assert nucmon(*page.commands["whatif"]).status == 0

    run = page.commands["run"]
    assert new.removeprefix("ADARUN ") in run
    assert nucmon(*run, "--set", "workload.warehouses=2").status == 0
    assert nucmon(*page.commands["advise"]).status == 0
    compared = nucmon(*page.commands["compare"], "--json").json
    differing = {each["name"] for each in compared["settings"] if each["a"] is not None}
    assert differing == {"NT", "workload.warehouses"}


def test_a_linux_database_gets_a_diff_of_its_ini_and_no_prediction(nucmon, document, linux):
    ini = (LINUX / "DB012.INI").read_text().replace("NT=12", "SSLPASSWORD = hunter2")
    Path("DB012.INI").write_text(ini)
    page = document("advise", linux, "--deck", "DB012.INI")
    assert [line.split()[:4] for line in page.diff] == [
        ["-", "LBP", "=", "768M"],
        ["+", "LBP", "=", "1536M"],
    ]
    assert "hunter2" not in page.source and "ADARUN" not in page.text
    assert "There is no prediction. The model is of a mainframe nucleus" in page.text
    assert "This answers finding" in page.text
    shutil.copy("adamon.txt", "after.txt")
    for arguments in page.commands.values():
        assert nucmon(*arguments).status == 0


def test_a_log_cannot_be_edited_so_the_page_gives_the_lines(document, linux):
    page = document("advise", linux, "--deck", LINUX / "adanuc.log")
    assert not page.diff and "There is no diff" in page.text
    assert "topic NUCPARMS" in page.text and page.texts["pre"][0].startswith("LBP = ")


def test_a_changed_line_with_a_password_is_not_shown(document, linux):
    ini = (LINUX / "DB012.INI").read_text().replace("doubled in May", "password hunter2")
    Path("DB012.INI").write_text(ini)
    page = document("advise", linux, "--deck", "DB012.INI")
    assert "hunter2" not in page.source and page.texts["pre"][:2] == ["LBP = 1536M", "LBP = 768M"]


def test_a_stall_gets_an_operator_command(nucmon, document):
    page = document("advise", "stall", "--to", "12s")
    assert page.texts["pre"][0].startswith("STOPU=") and "without a restart" in page.text
    assert "It is over." in " ".join(nucmon(*page.commands["advise"]).out.split())


def test_another_database_gets_its_own_settings(nucmon, document):
    page = document("advise", "postgres-checkpoints")
    assert page.texts["pre"][:2] == ["max_wal_size=2GB", "max_wal_size=32MB"]
    assert "No restart is needed" in page.text and "There is no prediction" in page.text


def test_a_healthy_run_says_only_that(document):
    page = document("advise", "healthy")
    assert "Nothing is wrong" in page.text and "No change is proposed" in page.text
    assert page.texts["h2"][-1] == "Evidence" and not page.texts["pre"]


def test_a_run_that_cannot_be_judged_is_not_called_healthy(nucmon, document):
    nucmon("import", LINUX / "adaopr-threads.txt", "--record", "threads.duckdb")
    page = document("advise", "threads.duckdb")
    assert "Cannot tell" in page.text and "Nothing is wrong" not in page.text
    assert not page.texts["pre"]


def test_a_command_never_calls_the_run_last(nucmon, document):
    nucmon("import", LINUX / "adamon-frames.txt")
    page = document("advise", "last")
    assert "no new value to propose" in page.text
    assert Path(page.commands["compare"][1]).is_file()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--html", "nucleus.jcl"], "is left alone"),
        (["--html", "link.html"], "is left alone"),
        (["--html", "recording.html"], "is left alone"),
        (["--html", "monday.duckdb"], "uses monday.duckdb itself"),
        (["--html", "deck.html", "--deck", "deck.html"], "uses deck.html itself"),
        (["--html", "."], "is a folder"),
        (["--html", "missing/page.html"], "there is no folder missing"),
        (["--html", "page.html", "--json"], "not both"),
    ],
)
def test_only_a_page_is_replaced(nucmon, monday, options, message):
    shutil.copy("nucleus.jcl", "deck.html")
    shutil.copy(monday, "recording.html")
    Path("link.html").symlink_to("nucleus.jcl")
    files = {path: path.read_bytes() for path in Path().iterdir()}
    outcome = nucmon("advise", monday, *options)
    assert outcome.status == 2 and message in outcome.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == files
