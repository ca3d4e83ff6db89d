"""Which settings a machine has, what is said about them, and the scale that it runs at."""

import json

import pytest
from model_driver import change, planned, running

from nucmon.adabas.nucleus.hardware import DATABASE, MACHINE
from nucmon.engine.model.profile import built_in_profiles
from nucmon.errors import InputError
from nucmon.experiments.validation.cases import read_cases

ROOMY = "machine=zec12 LBP=100G"
LONG = {"commands": 10**10}


def warnings_of(startup):
    return [finding.message for finding in startup.findings if finding.level == "warning"]


def test_the_settings_offer_the_profiles_that_there_are():
    assert set(MACHINE.choices) == {"host", *built_in_profiles("machine")}
    assert set(DATABASE.choices) == set(built_in_profiles("database"))


@pytest.mark.parametrize("machine", built_in_profiles("machine"))
@pytest.mark.parametrize("cluster", ["", "CLUSTER=NO", "CLUSTER=LOCAL", "CLUSTER=SYSPLEX"])
def test_a_machines_own_cluster_settings_give_way_to_the_kind_asked_for(machine, cluster):
    startup = planned(f"machine={machine.upper()} machine.systems=1 {cluster}")
    assert startup.settings.values["machine"] == machine
    assert warnings_of(startup) == []


def test_interactive_users_pause_on_every_machine_and_a_think_time_that_is_given_paces_them():
    assert planned("machine=zec12 workload=mixed").settings.values["workload.think"] > 0
    values = planned("machine=as400 workload.think=9s").settings.values
    assert values["workload.interactive_pct"] is None


def test_every_published_run_starts_and_is_warned_only_about_lfiop():
    for case in read_cases().cases:
        startup = planned(" ".join(map("=".join, case.settings)), commands=case.commands)
        assert all(warning.startswith("LFIOP=") for warning in warnings_of(startup)), case.id


@pytest.mark.parametrize(
    ("line", "refusal"),
    [
        ("machine=zce12", "perhaps zec12"),
        ("database=orders-small", "database does not apply: host is this computer"),
        ("machine=z9 machine.knee=7xx", "z9 has no interactive rating"),
        ("machine=z9 workload.warehouses=4", "a modelled database is set by `database`"),
        ("machine=z9 database=ordres-2006", "perhaps orders-2006"),
        ("machine=as400 machine.cpw=100 machine.interactive_cpw=101", "of which it is a part"),
        ("machine=z9 machine.scale=0", "out of range"),
        ("machine=z9 machine.scale=1/0", "no fraction"),
    ],
)
def test_a_setting_that_the_machine_cannot_have_is_refused(line, refusal):
    with pytest.raises(InputError, match=refusal):
        planned(line)


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("CDATAMAXS=8M", "without CACHE=YES"),
        ("workload.heavy_jobs=1", "without workload=mixed"),
        ("workload=mixed QDYNPTYADJ=1", "without a knee"),
        ("machine=as400 QDYNPTYADJ=1 machine.knee=v4r5", "without a knee"),
        ("machine=as400 QDYNPTYADJ=1 QDYNPTYSCD=0", "without QDYNPTYSCD=1"),
        ("machine=as400 workload.interactive_pct=9 workload.think=9s", "interactive_pct paces"),
        ("machine=zec12 CLUSTER=LOCAL machine.duplex=both", "without CLUSTER=SYSPLEX"),
        ("machine=zec12 CLUSTER=LOCAL machine.systems=2", "share one system"),
        ("machine=zec12 CLUSTER=NO machine.pages=1m", "without CLUSTER=LOCAL"),
    ],
)
def test_a_setting_that_cannot_act_is_warned_about(line, why):
    [warning] = warnings_of(planned(line))
    assert why in warning


@pytest.mark.parametrize(
    ("line", "request_", "one_in"),
    [
        (ROOMY, {}, 20),
        (ROOMY, LONG, 256),
        (ROOMY, {"commands": 20_000_000}, 10),
        (ROOMY, {"commands": 1000}, 1),
        (ROOMY, {"duration_s": 60}, 12),
        (f"{ROOMY} DEVICE=8393 LBP=100M NT=80 workload.users=3000", LONG, 136),
        (f"{ROOMY} DEVICE=8393 LBP=100M nuclei=2 workload.users=80", LONG, 173),
        (f"{ROOMY} DEVICE=8393 CLUCACHESIZE=500M DIRRATIO=20 ELEMENTRATIO=1", {}, 16),
        (f"{ROOMY} machine.scale=0.02", {}, 50),
        (f"{ROOMY} machine.scale=1/50", {}, 50),
        (f"{ROOMY} machine.scale=1 machine.scale=auto", LONG, 256),
    ],
)
def test_the_scale_is_the_smallest_that_leaves_enough(line, request_, one_in):
    assert planned(line, **request_).settings.values["machine.scale"] == 1 / one_in


def test_a_scale_that_cramps_a_pool_is_warned_about_and_one_beyond_memory_refused(monkeypatch):
    deck = "machine=zec12 DEVICE=8393 LBP=100M LFIOP=50M NT=80 workload.users=3000"
    [warning] = warnings_of(planned(f"{deck} machine.scale=1/200"))
    assert "too few blocks of LBP" in warning
    assert "machine.scale=1/136" in warning
    with running(deck, **LONG) as source:
        assert "too few blocks of LBP" in change(source, "LBP=60M").warnings[0]
        with pytest.raises(InputError, match=r"fixed for this run, .* machine\.scale=1/136"):
            change(source, "machine.scale=1/10")
    monkeypatch.setattr("nucmon.engine.startup.memory_limit_bytes", lambda: 1 << 29)
    planned(f"{deck} CLUCACHESIZE=200G", **LONG)
    with pytest.raises(InputError, match=r"lower machine\.scale"):
        planned(f"{deck} CLUCACHESIZE=200G machine.scale=1")


@pytest.mark.parametrize(
    ("rule", "knee", "maximum"),
    [("7xx", 29.2, 34.0), ("custom", 25.0, 29.2), ("server", 9.7, 29.2), ("v4r5", 29.2, 29.2)],
)
def test_the_knee_rules_follow_the_ratings(rule, knee, maximum):
    startup = planned(
        f"machine=as400 machine.cpw=240 machine.interactive_cpw=70 machine.knee={rule}"
    )
    governor = json.loads(startup.model.setup_text(startup.settings.values))["governor"]
    assert (round(governor["knee_pct"], 1), round(governor["maximum_pct"], 1)) == (knee, maximum)
