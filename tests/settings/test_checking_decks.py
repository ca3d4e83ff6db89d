"""An administrator checks a deck, in whichever form it left the mainframe."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nucmon.adabas.decks.reader import parse_deck, read_deck
from nucmon.adabas.decks.review import review_deck
from nucmon.adabas.decks.writer import write_deck
from nucmon.adabas.devices import BLOCK_BYTES
from nucmon.adabas.nucleus.in_force import Settings
from nucmon.errors import InputError

DECKS = Path(__file__).with_name("decks")
M = 1 << 20
LOCAL = "ADARUN CLUSTER=LOCAL,NUCID=9,LFIOP=1"
SYSPLEX_NEEDS = ("LFIOP", "NUCID", "CLUCACHENAME", "CLULOCKNAME")


def nucmon_check(*arguments):
    command = [Path(sys.executable).with_name("nucmon"), "check", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def reviewed(*lines):
    return review_deck(parse_deck(lines, "deck"))


def slips(review):
    """The errors and warnings on lines, as `check` shows them."""
    return [
        (f.line, f.adabas_level, f.name) for f in review.findings if f.line and f.level != "info"
    ]


def test_a_sound_job_gives_its_settings_and_lists_what_is_not_acted_on():
    done = nucmon_check(DECKS / "nucleus.jcl", "--json")
    assert done.returncode == 0
    result = json.loads(done.stdout)
    expected = {"LBP": 64 * M, "NT": 24, "NU": 1200, "LFP": 512000, "FMXIO": 4, "LFIOP": 16 * M}
    expected |= {"CLUCACHESIZE": 128 * M, "PROGRAM": "ADANUC", "DBID": 41, "UEX12": "USEREX12"}
    assert expected.items() <= result["settings"].items()
    assert len(result["settings"]) == 36
    assert {finding["level"] for finding in result["findings"]} == {"info"}
    assert "does not act on PROGRAM, MODE, SVC, DBID, LWP" in result["findings"][-1]["message"]


def test_every_slip_is_reported_at_once_by_line():
    done = nucmon_check(DECKS / "mistakes.adarun")
    assert done.returncode == 1
    assert "mistakes.adarun:5: warning: FMXOI is unknown; perhaps FMXIO" in done.stdout
    assert done.stdout.endswith("2 errors, 6 warnings\n")
    review = review_deck(read_deck(DECKS / "mistakes.adarun"))
    assert "NU" not in review.settings
    assert slips(review) == [
        (2, "warning", "NU"),
        (3, "warning", "LBP"),
        (3, "warning", "LWP"),
        (4, "warning", "NISNHQ"),
        (5, "warning", "FMXOI"),
        (6, "warning", "TT"),
        (7, "error", "NC"),
        (8, "error", "LFP"),
    ]


def test_what_only_adabas_refuses_fails_the_check_and_leaves_the_values_usable():
    done = nucmon_check(DECKS / "cluster-mistakes.adarun", "--json")
    result = json.loads(done.stdout)
    found = [(f["line"], f["level"], f["name"]) for f in result["findings"] if f["level"] != "info"]
    assert (done.returncode, result["settings"]["DEVICE"]) == (1, "8381")
    assert found == [
        (2, "error", "CLUCACHENAME"),
        (2, "error", "CLULOCKNAME"),
        (3, "error", "LFIOP"),
        (4, "error", "PLOGRQ"),
    ]
    review = review_deck(read_deck(DECKS / "cluster-mistakes.adarun"))
    assert all(finding.level != "error" for finding in review.findings)


def test_a_deck_without_prog_gets_a_warning():
    [finding] = reviewed("ADARUN NT=4").findings
    assert (finding.adabas_level, finding.name) == ("warning", "PROGRAM")


def test_a_linux_log_is_checked_by_its_own_rules():
    done = nucmon_check(DECKS / "adanuc.log", "--json")
    assert done.returncode == 0
    assert {"LBP": 768 * M, "NISNHQ": 0}.items() <= json.loads(done.stdout)["settings"].items()


def each_line(text, change):
    return "".join(change(number, line) for number, line in enumerate(text.splitlines()))


def records(text, columns=80):
    return each_line(text, lambda _, line: line.ljust(columns))


def printed(text):
    return each_line(text, lambda number, line: f"{'1 0-+ '[number % 6]}{line}\n")


FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 LE, no BOM": lambda text: text.encode("utf-16-le"),
    "UTF-16 BE, no BOM": lambda text: text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.replace("POOLS", "GRÖßE").encode("cp1252"),
    "lower case": lambda text: text.lower().encode(),
    "indented": lambda text: each_line(text, lambda _, line: f"    {line}\n").encode(),
    "tabs": lambda text: each_line(text, lambda _, line: f"\t{line}\n").encode(),
    "carriage control": lambda text: printed(text).encode(),
    "Ctrl-Z": lambda text: text.encode() + b"\x1a",
    "Ctrl-Z on the last line": lambda text: text.rstrip().encode() + b"\x1a",
    "ASCII records": lambda text: records(text).encode(),
    "EBCDIC records": lambda text: records(text).encode("cp037"),
    "EBCDIC records, Ctrl-Z": lambda text: records(text).encode("cp037") + b"\x1a",
    "EBCDIC print records": lambda text: records(printed(text), 133).encode("cp037"),
    "EBCDIC lines": lambda text: text.replace("\n", "\x85").encode("cp037"),
    "all at once": lambda text: (printed(text).lower().replace("\n", "\r\n") + "\x1a").encode(
        "utf-16"
    ),
}


@pytest.mark.parametrize("name", ["nucleus.jcl", "mistakes.adarun"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_a_file_gives_the_same_result(tmp_path, name, form):
    (tmp_path / name).write_bytes(FORMS[form]((DECKS / name).read_text()))
    review = review_deck(read_deck(tmp_path / name))
    if form in ("indented", "tabs") and name == "mistakes.adarun":  # no JCL shows its margin
        assert "ADARUN is indented" in review.findings.pop(0).message
    assert review == review_deck(read_deck(DECKS / name))


def test_a_long_file_keeps_its_line_numbers(tmp_path):
    (tmp_path / "long").write_bytes(b"* a\r\n" * 100_000 + b"ADARUN NT=X\r\n")
    assert slips(review_deck(read_deck(tmp_path / "long"))) == [(100_001, "error", "NT")]


@pytest.mark.parametrize("margin", ["", "   ", "1"])
def test_a_value_can_end_in_column_72_against_the_sequence_number(margin):
    card = "ADARUN".ljust(72 - len("NU=1200")) + "NU=1200" + "00000100"
    review = reviewed(margin + card, margin + " " * 72 + "00000200", margin + "//")
    assert (review.settings, slips(review)) == ({"NU": 1200}, [])


def test_what_lies_beyond_column_72_is_reported_lost():
    review = reviewed("ADARUN".ljust(72 - len("NU=120")) + "NU=1200,NT=8")
    assert (review.settings, slips(review)) == ({"NU": 120}, [(1, "warning", "NU")])


@pytest.mark.parametrize(
    ("cards", "expected"),
    [
        (["ADARUN NT = 8"], [(1, "error", "NT")]),
        (["ADARUN NT= 8"], [(1, "error", "NT")]),
        (["ADARUN LBP=1,000,000"], [(1, "error", "LBP")]),
        (["ADARUN NT=6,", "       NU=500"], [(2, "error", "ADARUN")]),
        (["ADARUN TNA=5"], [(1, "error", "TNA")]),
        (["ADARUN NT=4", "ADARUN NT=6"], [(2, "warning", "NT")]),
        (["ADARUN NT=4 NU=500"], [(1, "warning", "NU")]),
        (["ADARUN NT=4     NT=6 UNTIL MAY", "ADARUN NU=300    WAS NC=20"], []),
        (["ADARUN NC=40000"], [(1, "warning", "NC")]),
        (["ADARUN LBP=12G"], [(1, "warning", "LBP")]),
        (["ADARUN LBP=100M,LFIOP=500M"], [(1, "warning", "LFIOP")]),
        (["ADARUN LFIOP=4096"], [(1, "warning", "LFIOP")]),
        (["ADARUN FMXIO=20"], [(1, "warning", "FMXIO")]),
        (["ADARUN FMXIO=20,ASYTVS=NO"], []),
        (["ADARUN NT=251"], [(1, "error", "NT")]),
        (["ADARUN UEX12=A,NPLOG=1,PLOGSIZE=100"], [(1, "error", "NPLOG")]),
        (["ADARUN UEX12=A,NPLOG=2"], [(1, "error", "NPLOG")]),
        (["ADARUN UEX12=A,NPLOG=2,PLOGSIZE=&SIZE"], [(1, "error", "PLOGSIZE")]),
        (["ADARUN UEX12=A,NPLOG=2,PLOGSIZE=100", "ADARUN DUALPLS=100"], [(2, "error", "DUALPLS")]),
        (["ADARUN CLUCACHESIZE=1M"], [(1, "warning", "CLUCACHESIZE")]),
        (["ADARUN CLUSTER=SYSPLEX"], [(1, "error", name) for name in SYSPLEX_NEEDS]),
        ([LOCAL, "ADARUN CLUCACHESIZE=128000,CLULOCKSIZE=128000,ASS=YES"], []),
        ([f"{LOCAL},CLUCACHESIZE=100000"], [(1, "error", "CLUCACHESIZE")]),
        ([f"{LOCAL},MODE=SINGLE"], [(1, "warning", "LFIOP"), (1, "error", "MODE")]),
        ([f"{LOCAL},DBID=9"], [(1, "error", "NUCID")]),
        (["ADARUN LU=200000"], [(1, "error", "LU")]),
        (["ADARUN LU=200000,NAB=49"], []),
        (["ADARUN LWKP2=10"], [(1, "error", "LWKP2")]),
        (["ADARUN NPLOG=2,PLOGSIZE=100,UEX12=A,UEX2=B"], [(1, "error", "UEX2")]),
        (["ADARUN PLOGRQ=FORCE,UEX2=A"], []),
        (["ADARUN NPLOG=2,PLOGSIZE=100"], [(1, "warning", "NPLOG")]),
        (["ADARUN CACHE=ON"], [(1, "error", "CACHE")]),
        (["ADARUN ASYTVS=TRUE"], [(1, "error", "ASYTVS")]),
        (["ADARUN ASYTVS=Y"], [(1, "warning", "ASYTVS")]),
        (["ADARUN LBP=2MiB", "ADARUN LFP=1.5G"], [(1, "error", "LBP"), (2, "error", "LFP")]),
        (["ADARUN NU=1_000"], [(1, "error", "NU")]),
        (["ADARUN NU=4K"], [(1, "warning", "NU")]),
        (["ADARUN NT=4", " ADARUN NU=50"], [(2, "warning", "ADARUN")]),
        (["ADARUN PREFXFIL=1", "ADARUN PREFXFIL=2"], []),
        *(([f"ADARUN DEVICE={device}"], []) for device in BLOCK_BYTES),
        (["ADARUN DEVICE=2000"], [(1, "warning", "DEVICE")]),
        (["ADARUN DEVICE=DISK"], [(1, "error", "DEVICE")]),
        (["ADARUN PROG=ADAULD"], [(1, "warning", "PROGRAM")]),
    ],
)
def test_a_slip_is_found_on_its_line(cards, expected):
    assert slips(reviewed(*cards)) == expected


def test_lists_and_repeated_ranges_are_kept_whole():
    review = reviewed("ADARUN ASSOS=80,5,90,2,SMFDETAIL=(CMD,FILE),CFILE=1-9", "ADARUN CFILE=12")
    expected = {"ASSOSPACEWARN": "80,5,90,2", "SMFDETAIL": "(CMD,FILE)", "CFILE": "1-9 12"}
    assert (review.settings, slips(review)) == (expected, [])


def test_of_a_job_with_several_steps_only_the_nucleus_is_read():
    review = reviewed(
        "//COPY EXEC PGM=ADARUN",
        "//DDCARD DD *",
        "ADARUN PROG=ADARES,LU=20000",
        "//DDKARTE DD *",
        "ADARES PLCOPY",
        "//NUC EXEC ADANUC",
        "//NUC.DDCARD DD DISP=SHR,",
        "//   DSN=SITE.PARMS(COMMON)",
        "//   DD DATA,DLM=$$",
        "ADARUN PROG=ADANUC,NT=4",
        "$$",
    )
    assert review.settings == {"PROGRAM": "ADANUC", "NT": 4}
    assert slips(review) == [(8, "warning", "ADARUN")]
    assert "skipped" in review.findings[0].message


@pytest.mark.parametrize(
    ("content", "refusal"),
    [
        (b"", "is no deck"),
        (b"name,size\nLBP,64M\n", "is no deck"),
        (b"ADARUN is the topic.\n" + b"More prose.\n" * 50, "is no deck"),
        (bytes(range(256)) * 8, "not a text file"),
        (b"ADARUN NT=8\n" * 90_000, "over 1 MB"),
        (b"//NUC EXEC PGM=ADARUN\n//DDCARD DD DSN=SITE.PARMS(NUC)\n", r"in 'SITE.PARMS\(NUC\)'"),
    ],
    ids=["empty", "table", "prose", "binary", "large", "cards elsewhere"],
)
def test_a_file_that_is_no_deck_is_refused(tmp_path, content, refusal):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=refusal):
        read_deck(tmp_path / "file")


def test_a_missing_file_or_a_folder_is_bad_input(tmp_path):
    done = nucmon_check(tmp_path / "absent")
    assert (done.returncode, done.stdout) == (2, "")
    assert "No such file" in done.stderr
    with pytest.raises(InputError, match="Is a directory"):
        read_deck(tmp_path)


_PIECES = ["ADARUN ", "LBP", "NT", "NPLOG", "CFILE", "=", "=", ",", "(", ")", "1", "M", " ", "\n"]


@given(st.lists(st.sampled_from([*_PIECES, "//", "*", "&"]) | st.characters(), max_size=40))
def test_any_cards_give_printable_findings(pieces):
    review = reviewed(*f"ADARUN {''.join(pieces)}".split("\n"), "ADARUN NU=20")
    assert all(finding.message.isprintable() for finding in review.findings)


def test_saved_settings_are_a_deck_that_gives_them_again():
    deck = read_deck(DECKS / "nucleus.jcl")
    settings = Settings.starting_with({**deck.values, "CFILE": "1-9 12", "nuclei": 3}).values
    text = write_deck(settings)
    review = reviewed(*text.splitlines())
    assert slips(review) == []
    assert Settings.starting_with({**review.settings, "nuclei": 3}).values == settings
    assert "*   --set nuclei=3\n" in text


def test_a_saved_deck_gets_what_only_real_adabas_needs():
    given = {"CLUSTER": "LOCAL", "LFIOP": 1, "LU": 200_000, "NT": 100, "LBP": 64 * M, "TT": 300}
    review = reviewed(*write_deck(Settings.starting_with(given).values).splitlines())
    assert slips(review) == []
    assert review.settings["LWP"] == 2_500_000
