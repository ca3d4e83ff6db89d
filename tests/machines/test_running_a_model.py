"""The modelled mainframes: repeatable, at full size, and changed while they run."""

import pytest
from model_driver import change, measured, over, running, stretch

from nucmon.errors import InputError
from nucmon.metrics.schema import Kind

SMALL = "machine=zec12 database=orders-small workload.users=100 LFIOP=50M machine.scale=1/20"
LARGE = "machine=zec12 workload.users=400 nuclei=4 LBP=400M machine.scale=1/100"
SYSPLEX = "machine=z900 machine.scale=1/20"


def test_a_seed_gives_the_same_samples_however_time_is_cut():
    def last_totals(seed, cuts):
        with running(SMALL, seed=seed) as source:
            for t in cuts:
                source.advance(t)
                source.sample()
            [system] = source.view().sample.tables["system"]
        return {name: system[name] for name in system if "peak" not in name}  # each is of one cut

    assert last_totals(1, [2]) == last_totals(1, [0.3, 0.31, 1.7, 2]) != last_totals(2, [2])


def test_a_scaled_run_reports_at_full_size(nucmon):
    settings = [f"--set={pair}" for pair in SMALL.split()]
    result = nucmon("run", *settings, "--commands", 300_007, "--record=a.duckdb", "--json").json
    assert (result["modelled"], result["commands"]) == (True, 300_007)
    assert result["etr"] == pytest.approx(300_007 / result["elapsed_s"])
    assert result["pages_per_s"] == 0
    assert result["line_itr"] is result["interactive_pct"] is result["cfint_pct"] is None
    assert nucmon("report", "a.duckdb", "--json").json["etr"] == result["etr"]


def test_halving_the_scale_changes_little_and_displays_are_at_full_size():
    whole = measured(f"{SMALL} machine.scale=1/10", 6, settle_s=6)
    with running(f"{SMALL} LBP=100M") as source:
        half = over(source, 6, settle_s=6)
        view = source.view()
        commands = view.rows("system")[0]["commands"]
        assert commands == source.sample().tables["system"][0]["commands"]
        assert f"{commands:,}" in "".join(source.operate("DSTAT", ""))
        sizes = {row["name"]: row["size"] for row in view.rows("pools")}
    assert sizes["LBP"] == pytest.approx(100 << 20, rel=0.01)
    assert sizes["NT"] == source.settings()["NT"]
    for name in ("etr", "itr", "cpu_busy_pct", "response_mean_us"):
        assert half[name] == pytest.approx(whole[name], rel=0.1), name


def test_samples_have_the_declared_columns_and_no_others():
    with running("machine=as400 CLUSTER=SYSPLEX CACHE=YES") as source:
        interval = stretch(source, 3)
    for table in source.description.tables:
        declared = {column.name: column for column in table.columns}
        for row in interval.after.tables[table.name]:
            assert row.keys() == declared.keys(), table.name
            for name, value in row.items():
                kind = str if declared[name].unit == "text" else int
                assert isinstance(value, kind | None), (table.name, name)
        keys = [tuple(map(row.get, table.names(Kind.KEY))) for row in interval.rows(table.name)]
        assert not table.names(Kind.KEY) or len(set(keys)) == len(keys), table.name


@pytest.mark.parametrize(
    ("start", "line", "figure", "rises"),
    [
        (f"{LARGE} machine.zhpf=off", "machine.zhpf=on", "channel_busy_pct", False),
        (f"{LARGE} workload=read-only", "machine.pages=2g-fixed", "itr", True),
        (f"{LARGE} workload=read-only", "LARGEPAGE=YES", "itr", True),
        (LARGE, "nuclei=8", "etr", True),
        (LARGE, "machine.cps=1", "etr", False),
        (f"{SMALL} machine.line=ctca", "machine.line=xcf", "line_itr", False),
        (f"{SYSPLEX} machine.raid=none", "machine.raid=raid5", "arm_busy_pct", True),
        (SYSPLEX, "machine.cf=remote", "cpu_per_transaction_us", True),
        (SYSPLEX, "machine.duplex=cache", "cpu_per_transaction_us", True),
        (SYSPLEX, "machine.duplex=lock", "cpu_per_transaction_us", True),
    ],
    ids=lambda value: value if "=" in str(value) and " " not in value else "",
)
def test_a_live_change_of_the_machine_takes_effect(start, line, figure, rises):
    unchanged = measured(start, 10, settle_s=2)
    with running(start) as source:
        source.advance(1)
        assert not change(source, line).warnings
        changed = over(source, 10, settle_s=1)
    assert changed[figure] != unchanged[figure]
    assert (changed[figure] > unchanged[figure]) == rises


def test_a_cache_beyond_real_storage_pages_and_disk_is_worse_than_flash():
    with running(f"{LARGE} workload=read-only CLUCACHESIZE=12G machine.paging=flash") as source:
        fitting = over(source, 10, settle_s=30)
        used_bytes = source.sample().tables["system"][0]["storage_used_bytes"]
        change(source, f"machine.storage={used_bytes * 4 // 5}")
        flash = over(source, 10, settle_s=1)
        change(source, "machine.paging=disk")
        disk = over(source, 10, settle_s=1)
    assert fitting["pages_per_s"] == 0 < flash["pages_per_s"]
    assert disk["wait_page_pct"] > flash["wait_page_pct"] > 0
    assert disk["etr"] < flash["etr"]


def test_a_small_structure_fills_in_a_sysplex():
    line = f"{SMALL} CLUSTER=SYSPLEX workload=update-heavy machine.scale=1 FMXIO=1"
    assert measured(f"{line} CLUCACHESIZE=256K", 1)["structure_full"] > 0
    assert measured(f"{line} CLUCACHESIZE=1G", 1)["structure_full"] == 0


def test_the_caching_facility_saves_reads():
    line = f"{SMALL} CLUSTER=NO LBP=50M LFIOP=8M machine.scale=1/5"
    without = measured(line, 2, settle_s=3)
    cached = measured(f"{line} CACHE=YES CMAXCSPS=2 CASSOMAXS=20M CDATAMAXS=200M", 2, settle_s=3)
    assert without["private_hit_pct"] is None
    assert cached["private_hit_pct"] > 50
    assert cached["buffer_efficiency"] > 2 * without["buffer_efficiency"]


@pytest.mark.parametrize(("duplex", "stalls"), [("none", True), ("cache", True), ("both", False)])
def test_only_a_duplexed_cluster_goes_on_when_the_facility_fails(duplex, stalls):
    with running(f"{SYSPLEX} machine.duplex={duplex}") as source:
        before = over(source, 2, settle_s=2)
        source.operate("FAILCF", "")
        during = over(source, 2)
        assert "NUC050" in [event.id for event in source.events()]
        assert (during["etr"] < before["etr"] / 10) == stalls
        assert (during["wait_rebuild_pct"] > 50) == stalls
        if stalls:
            while "NUC051" not in [event.id for event in source.events()]:
                assert source.now() < 120
                source.advance(source.now() + 1)
        assert over(source, 2, settle_s=1)["etr"] > before["etr"] * 0.8


def test_only_a_sysplex_has_a_facility_to_fail():
    with running(SMALL) as source, pytest.raises(InputError, match="only CLUSTER=SYSPLEX"):
        source.operate("FAILCF", "")
