"""Changing values in an administrator's own deck or INI file."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from test_checking_decks import DECKS, FORMS, M

from nucmon.adabas.decks.reader import read_deck
from nucmon.adabas.parameter_files import changes_to_reach, edit_file, review_file
from nucmon.errors import InputError

JOB = (DECKS / "nucleus.jcl").read_text()
CHANGES = {
    "LBP": st.integers(1, 4000).map(lambda size: size * M) | st.integers(80_000, 1 << 40),
    "NT": st.none() | st.integers(3, 80),
    "NH": st.integers(20, 1 << 30),
    "CLUCACHESIZE": st.integers(1 << 17, 1 << 40),
    "LFIOP": st.none() | st.just(1),
    "CT": st.integers(1, 999),
    "ASYTVS": st.sampled_from(["YES", "NO"]),
    "PREFXFIL": st.sampled_from(["1", "7 8 9"]),
}


def edited(tmp_path, content, changes):
    (tmp_path / "old").write_bytes(content)
    return edit_file(tmp_path / "old", changes)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.sampled_from(list(FORMS)), st.fixed_dictionaries({}, optional=CHANGES))
def test_an_edit_gives_the_wanted_values_and_changes_nothing_else(tmp_path, form, changes):
    edit = edited(tmp_path, FORMS[form](JOB), changes)
    (tmp_path / "new").write_bytes(edit.content)
    wanted = read_deck(DECKS / "nucleus.jcl").values | changes
    deck = read_deck(tmp_path / "new")
    assert deck.values == {name: value for name, value in wanted.items() if value is not None}
    assert (deck.findings, deck.objections) == ([], [])
    removed = [line.upper() for line in edit.diff.splitlines()[2:] if line.startswith("-")]
    assert all(any(f"{name}=" in line for name in changes) for line in removed)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_keeps_every_other_byte(tmp_path, form):
    expected = JOB.replace("LBP=64M ", "LBP=128M").replace("FMXIO=4,LP=8000 ", "FMXIO=16,LP=8000")
    edit = edited(tmp_path, FORMS[form](JOB), {"LBP": 128 * M, "FMXIO": 16})
    assert edit.content == FORMS[form](expected)


def test_what_does_not_fit_or_is_new_goes_on_a_numbered_card_of_its_own(tmp_path):
    changes = {"CLUCACHESIZE": 123_456_789_012, "DUALPLS": None, "NT": 100, "CT": 90, "nuclei": 3}
    edit = edited(tmp_path, JOB.encode(), changes)
    assert [line[1:] for line in edit.diff.splitlines()[2:] if line.startswith("+")] == [
        f"{'ADARUN LWP=2500000,LFP=500K,LS=49920,':72}00001400",
        f"{'ADARUN NT=100,NC=600,NU=1200,NH=9000,NISNHQ=1000,NAB=400':72}00001600",
        f"{'ADARUN CLUSTER=LOCAL,NUCID=4101,CLULOCKSIZE=16M':72}00002200",
        f"{'ADARUN CLUCACHESIZE=123456789012':72}00002210",
        f"{'ADARUN CT=90':72}00002220",
    ]
    assert {"LWP", "nuclei"} <= {finding.name for finding in edit.findings}


def test_unknown_parameters_and_repeated_cards_are_kept(tmp_path):
    deck = b"ADARUN NEWONE=1,NT=4\r\nADARUN PREFXFIL=1\r\nADARUN PREFXFIL=2"
    expected = deck.replace(b"NT=4", b"NT=6\r\nADARUN NU=50")
    edit = edited(tmp_path, deck, {"NT": 6, "NU": 50, "TT": None, "READONLY": None})
    assert edit.content == expected


def test_a_derived_value_is_written_only_if_it_would_move():
    wanted = {"LBP": 128 * M, "LFIOP": 16 * M, "NT": 24}
    assert changes_to_reach(DECKS / "nucleus.jcl", wanted) == {"LBP": 128 * M, "LFIOP": 16 * M}


def test_an_ini_file_keeps_its_layout_and_its_password_stays_out_of_the_diff(tmp_path):
    ini = "[NUCPARMS]\n  LBP = 64M    # pool\n  SSLPASSWORD = hush\n  PLOG\n  NT = 6\n"
    ini += "[NUCPARMS-END]\n"
    edit = edited(tmp_path, ini.encode(), {"LBP": 256 * M, "NU": 400, "PLOG": "NO"})
    expected = ini.replace("64M ", "256M").replace("6\n", "6\n  NU = 400\n")
    assert edit.content.decode() == expected.replace("PLOG", "NOPLOG")
    assert "hush" not in edit.diff
    assert review_file(tmp_path / "old").linux


def test_a_log_cannot_be_edited():
    with pytest.raises(InputError, match="give its DBnnn"):
        edit_file(DECKS / "adanuc.log", {"NT": 20})
