"""Where the settings of a start come from, and what a refused start or change leaves behind."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from engine_driver import IDLE, change, rows, running, until, work

from nucmon.adabas.nucleus.autotune import AUTOTUNE
from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.engine.config import engine_config
from nucmon.engine.scratch import scratch_home
from nucmon.engine.startup import plan_startup
from nucmon.errors import InputError
from nucmon.source import Request

DECKS = Path(__file__).parents[1] / "settings" / "decks"
M = 1 << 20


def planned(deck=None, **settings):
    return plan_startup(Request(deck=deck, settings=list(settings.items())))


def deck_of(tmp_path, text):
    (tmp_path / "deck").write_text(text)
    return tmp_path / "deck"


def test_the_built_in_deck_is_a_sound_cluster_for_4000_users():
    startup = planned(**{"workload.users": "4000"})
    values = startup.settings.values
    assert (values["nuclei"], values["CLUSTER"]) == (2, "LOCAL")
    assert min(values["NU"], values["NC"], values["NH"] // 17) >= 4000
    assert startup.settings.findings(about=PARAMETERS) == []


def test_a_deck_goes_over_adaruns_defaults_and_set_over_the_deck(tmp_path):
    deck = deck_of(tmp_path, "ADARUN LBP=8M,LFIOP=1,NT=9,NH=6000,ASYTVS=NO,LFP=&LFP.\n")
    values = planned(deck, lbp="32M", LFP="1M").settings.values
    expected = {"LBP": 32 * M, "LFIOP": 8 * M, "NT": 9, "NC": 200, "NISNHQ": 60, "FMXIO": 60}
    assert (expected | {"CLUSTER": "NO", "nuclei": 1}).items() <= values.items()


def test_a_sysplex_deck_gets_structures_that_adarun_does_not_size(tmp_path):
    startup = planned(deck_of(tmp_path, "ADARUN CLUSTER=SYSPLEX,LBP=100M,LFIOP=500M\n"))
    values = startup.settings.values
    assert (values["nuclei"], values["CLUCACHESIZE"], values["CLULOCKSIZE"]) == (2, 200 * M, 16 * M)
    assert {f.name for f in startup.findings} >= {
        "CLUCACHENAME",
        "LFIOP",
        "CLUCACHESIZE",
        "CLULOCKSIZE",
    }


@pytest.mark.parametrize("machine", ["host", "as400"])
def test_every_setting_that_is_acted_on_reaches_the_engine(machine):
    startup = planned(machine=machine, workload="mixed", CLUSTER="LOCAL", CACHE="YES", NPLOG="0")
    before, model = startup.settings, startup.model

    def sent(settings):
        return engine_config(settings), model and model.setup_text(settings.values)

    def another(name):
        parameter, value = PARAMETERS[name], before.values[name]
        others = [choice for choice in parameter.choices if choice != value]
        if others:
            return others[-1] if name == "machine.pages" else others[0]
        return 1 - value if parameter.maximum == 1 else (value or 16) + 1

    live = [n for n in before.values if PARAMETERS[n].live and not PARAMETERS[n].ignored]
    unsent = {name for name in live if sent(before.changed({name: another(name)})) == sent(before)}
    own = {parameter.name for parameter in AUTOTUNE}
    assert unsent - own == (set() if model else {"LARGEPAGE", "QDYNPTYADJ"})


def test_time_limits_and_dual_logs_reach_it_in_its_own_units():
    settings = planned(TT="1000", NPLOG="0", DUALPLS="50", FMXIO="40").settings
    config = json.loads(engine_config(settings))
    assert {"tt_ms": 1048576, "nplog": 2, "plog_blocks": 50}.items() <= config["nuclei"][1].items()
    assert config["flush"]["fmxio"] == 16


def test_an_administrators_job_runs_and_says_what_it_does_not_act_on():
    with running("workload.warehouses=1", deck=DECKS / "nucleus.jcl") as source:
        work(source, 100)
        sizes = {r["name"]: r["size"] for r in rows(source, "pools") if r["nucleus"] == 2}
        assert (sizes["NT"], sizes["NC"], sizes["NU"], sizes["NH"]) == (24, 600, 1200, 9000)
        assert any("does not act on PROGRAM, MODE" in event.text for event in source.events())


@pytest.mark.parametrize(
    ("line", "deck", "refusal"),
    [
        ("", DECKS / "mistakes.adarun", r"line 7: NC: .*\n.*mistakes.adarun, line 8: LFP: "),
        ("LBP=100T", None, "of memory.*lower LBP"),
        ("nuclei=32", None, "CLUSTER=LOCAL takes 1 to 31"),
        ("CLUSTER=NO nuclei=2", None, "needs a cluster"),
        ("machine=vax", None, "a profile's path, or one of: host, as400"),
        ("machine=zec12", None, "a database folder needs machine=host"),
        ("machine.zhpf=on", None, "machine.zhpf does not apply: host is this computer"),
        ("CACHE=YES CDATAMAXS=100T", None, "of memory.*lower CDATAMAXS"),
    ],
)
def test_a_refused_start_makes_nothing(tmp_path, line, deck, refusal):
    with pytest.raises(InputError, match=refusal):
        running(line, deck=deck, database=tmp_path / "db")
    assert not (tmp_path / "db").exists()


def test_an_existing_database_decides_its_device_and_size(tmp_path):
    with running("DEVICE=8393 workload.warehouses=2", database=tmp_path):
        pass
    with running(database=tmp_path) as source:
        assert {"DEVICE": "8393", "workload.warehouses": 2}.items() <= source.settings().items()
    for line in ("DEVICE=3390", "workload.warehouses=3"):
        with pytest.raises(InputError, match=f"{line}, but the database .* was made with"):
            running(line, database=tmp_path)


def test_a_scratch_database_goes_with_its_run_or_with_the_next_after_a_kill():
    program = "import sys, engine_driver as d; e = d.running(d.IDLE); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as other:
        other.stdout.readline()
        with running(IDLE):
            assert len(list(scratch_home().iterdir())) == 2
        [leftover] = scratch_home().iterdir()
        other.kill()
    with running(IDLE):
        assert not leftover.exists()
    assert not any(scratch_home().iterdir())


def test_a_program_that_never_closes_the_engine_leaves_nothing():
    program = "import engine_driver as d; e = d.running(d.FLAT_OUT)"
    subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parent, check=True)
    assert not any(scratch_home().iterdir())


def threads(source):
    return [row["threads"] for row in rows(source, "nuclei")]


def test_a_nucleus_keeps_its_own_value_until_the_cluster_gets_one():
    with running(IDLE) as source:
        assert change(source, "NT=8 NUCLEUS=2").values == {"NT": (32, 8)}
        change(source, "LBP=8M LFIOP=1")
        until(lambda: threads(source) == [32, 8])
        assert "Only nucleus 2: NT=8" in source.operate("DPARM", "")
        change(source, "NT=12")
        until(lambda: threads(source) == [12, 12])


def test_a_refused_change_leaves_the_engine_as_it_was():
    refusals = {
        "NT=8 LBP=100T": "of memory",
        "NT=8 CLUSTER=NO": "needs a cluster",
        "NT=8 NUCLEUS=3": "no nucleus 3; they are 1 to 2",
        "NT=8 LFIOP=1M NUCLEUS=1": "LFIOP cannot differ between nuclei",
        "NT=8 DEVICE=8393": "fixed for this database",
        "NT=8 CLUCACHESIZE=": "needs a value",
    }
    with running(IDLE) as source:
        before = source.settings()
        for line, refusal in refusals.items():
            with pytest.raises(InputError, match=refusal):
                change(source, line)
        source.check([({"nuclei": 3}, None), ({"NT": 8}, 3)])
        assert (source.settings(), threads(source)) == (before, [32, 32])


def test_a_change_says_what_came_with_it_and_its_old_values_take_it_back(tmp_path):
    with running(IDLE, deck=deck_of(tmp_path, "ADARUN LBP=4M\n")) as source:
        before = source.settings()
        applied = change(source, "CLUSTER=LOCAL nuclei=2 LFIOP=1 LWP=1M")
        assert applied.values["LFIOP"] == (0, M)
        assert applied.values["CLUCACHESIZE"] == (None, 64 * M)
        assert "accepted, but nucmon does not act on LWP" in applied.warnings
        source.change({name: old for name, (old, _) in applied.values.items()})
        assert source.settings() == before
