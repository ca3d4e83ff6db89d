"""A user's own machine and database."""

import shutil

import pytest
from model_driver import DATA, planned, running, stretch

from nucmon.errors import InputError


def test_profiles_of_version_1_run():
    with running(f"machine={DATA / 'machine-v1.toml'}") as source:
        interval = stretch(source, 2)
        assert source.description.title == "Our test partition"
        assert source.settings()["database"] == str(DATA / "database-v1.toml")
    assert interval.system["processors"] == 2
    assert {row["file"] for row in interval.rows("commands")} - {""} == {"policy", "claim"}
    assert len([row for row in interval.rows("disks") if row["container"] == "DATA"]) == 3


def test_a_whole_profile_of_version_1_needs_no_newer_key():
    with running(f"machine={DATA / 'whole-machine-v1.toml'} nuclei=2") as source:
        assert stretch(source, 1).system["commands"] > 0


def test_tables_are_merged_key_by_key_with_the_base():
    base = planned("machine=zec12").machine.constants
    own = planned(f"machine={DATA / 'machine-v1.toml'}").machine.constants
    assert own["paging"]["wait_us"] == {**base["paging"]["wait_us"], "flash": 200}
    assert own["processor"] == {**base["processor"], "speed": 0.5}


def test_a_printed_profile_gives_the_same_run_as_the_built_in_one(nucmon, tmp_path):
    assert "machine=z900" in nucmon("profile").out
    (tmp_path / "copy.toml").write_text(nucmon("profile", "z900").out)
    runs = [
        nucmon("run", "--set", f"machine={name}", "--commands", 5000, "--json").json
        for name in ("z900", "copy.toml")
    ]
    assert runs[0]["etr"] == runs[1]["etr"]


def test_a_scenario_names_a_profile_from_its_own_folder(nucmon, tmp_path):
    folder = shutil.copytree(DATA, tmp_path / "ours")
    (folder / "run.toml").write_text('commands = 100\n[settings]\nmachine = "machine-v1.toml"\n')
    assert nucmon("run", folder / "run.toml", "--json").json["commands"] == 100


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ("\n[processor]\nsped = 2.0", r"ours.toml:4: processor\.sped"),
        ("\n[io]\nchannels = 0", r"ours.toml:4: io\.channels"),
        ('[processor]\nspeed = "fast"', r"ours.toml:3: processor\.speed"),
        ("[processor]\nspeed = nan", r"ours.toml:3: processor\.speed"),
        ("version = 2", "ours.toml:2: this machine profile is of version 2"),
        ('[settings]\n"machine.cps" = "many"', "ours.toml:3: machine.cps: 'many' is no whole"),
        ('[settings]\n"machine.cpw" = 100', "ours.toml:3: machine.cpw needs processor_cpw"),
        ('deck = "ADARUN NT=1"', "ours.toml:2: in the deck, line 1: NT"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_line(tmp_path, text, refusal):
    (tmp_path / "ours.toml").write_text(f'based_on = "z9"\n{text}\n')
    (tmp_path / "top.toml").write_text('based_on = "ours.toml"\n')
    with pytest.raises(InputError, match=refusal):
        planned(f"machine={tmp_path / 'top.toml'}")


@pytest.mark.parametrize(
    ("base", "refusal"),
    [
        ("b.toml", "b.toml:1: based_on goes round in a circle: a.toml -> b.toml -> a.toml"),
        ("c.toml", "a.toml:1: there is no database profile .*c.toml"),
        ("order-2012", "a.toml:1: unknown database 'order-2012'; perhaps orders-2012"),
    ],
)
def test_a_base_that_leads_nowhere_is_refused(tmp_path, base, refusal):
    (tmp_path / "a.toml").write_text(f'based_on = "{base}"\n')
    (tmp_path / "b.toml").write_text('based_on = "a.toml"\n')
    with pytest.raises(InputError, match=refusal):
        planned(f"machine=z9 database={tmp_path / 'a.toml'}")
