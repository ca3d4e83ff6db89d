"""adanuc.log and DBnnn.INI become settings with their lines, and are reviewed."""

from pathlib import Path

import pytest

from nucmon.adabas.linux.files import parse_settings, read_settings, review_settings

FILES = Path(__file__).with_name("files")
LOG, INI = ((FILES / name).read_text() for name in ("adanuc.log", "DB012.INI"))
BOTH = {"LBP": 805306368, "NT": 12, "NU": 400, "TT": 240, "NCL": 120, "NISNHQ": 0, "PLOG": "YES"}


def slips(text, name=""):
    findings = review_settings(parse_settings(text.splitlines(), name))
    return [(each.level, each.name, each.line) for each in findings if each.level != "info"]


@pytest.mark.parametrize(("name", "line"), [("adanuc.log", 11), ("DB012.INI", 10)])
def test_both_files_give_the_database_and_its_settings(name, line):
    settings = read_settings(FILES / name)
    assert (settings.dbid, settings.lines["NT"]) == (12, line)
    assert settings.values.items() >= BOTH.items()
    assert [finding.level for finding in review_settings(settings)] == ["info"]


@pytest.mark.parametrize("text", ["ADARUN NT=12,LBP=768M", "[mysqld]\nport = 3306", "NT = 12", ""])
def test_other_files_are_left_to_other_readers(text):
    assert parse_settings(text.splitlines()) is None


def test_a_log_of_several_starts_gives_the_last():
    assert parse_settings((LOG + LOG.replace("NT=12", "NT=20")).splitlines()).values["NT"] == 20


@pytest.mark.parametrize(("text", "end"), [(LOG, "NU=40"), (INI, "NU = 40")], ids=["log", "ini"])
def test_a_number_at_a_cut_end_is_not_trusted(tmp_path, text, end):
    (path := tmp_path / "cut").write_text(text[: text.index(end) + len(end)])
    settings = read_settings(path)
    assert (settings.values["NT"], settings.values.get("NU")) == (12, None)
    assert any("NU is not trusted" in each.message for each in review_settings(settings))


def test_pasted_parts_are_read(tmp_path):
    (path := tmp_path / "part").write_text("".join(LOG.splitlines(True)[10:12]))
    assert read_settings(path).values == {"NT": 12, "NU": 400}
    assert parse_settings(INI.splitlines()[8:]).values.items() >= BOTH.items()


@pytest.mark.parametrize(
    ("right", "wrong", "found"),
    [
        ("NT=12", "NT=twelve", ("error", "NT", 10)),
        ("NT=12", "NT=0", ("error", "NT", 10)),
        ("NT=12", "NT 12", ("error", "INI", 10)),
        ("768M", "1.5G", ("error", "LBP", 9)),
        ("NT=12", "NH=9000", ("warning", "NH", 10)),
        ("NT=12", "LPB=1M", ("warning", "LPB", 10)),
        ("NT=12", "NU=20", ("warning", "NU", 11)),
        ("NT=12", "DBID=13", ("warning", "DBID", 10)),
        ('AUTO_EXPAND)"', "AUTO_EXPAND)", ("error", "OPTIONS", 15)),
        ("[NUCPARMS-END]", "", ("error", "NUCPARMS", 8)),
    ],
)
def test_a_mistake_in_an_ini_file_is_named_with_its_line(right, wrong, found):
    assert slips(INI.replace(right, wrong), "DB012.INI") == [found]


def test_what_the_nucleus_accepted_is_no_mistake_but_its_failure_is():
    assert slips(LOG.replace("NCL=", "NEWER=").replace("TT=240", "TT=9000")) == []
    assert slips(LOG + "%ADANUC-F-ANY, it ended\n") == [("error", "ADANUC", 22)]


@pytest.mark.parametrize(
    "text",
    [INI, INI.replace("D = hunter", "D hunter"), LOG.replace("BI=<set>", "SSLPASSWORD=hunter2")],
    ids=range(3),
)
def test_the_password_is_kept_nowhere(text):
    assert "hunter2" not in repr(parse_settings(text.splitlines()))
