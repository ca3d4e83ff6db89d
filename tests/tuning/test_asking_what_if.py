"""Predicting a change from a recorded or an imported run."""

import json
import math
import shutil
from pathlib import Path

import duckdb
import pytest

from nucmon.adabas.decks.reader import read_deck
from nucmon.engine.startup import plan_startup
from nucmon.experiments.whatif.forecast import Estimate, Forecast
from nucmon.experiments.whatif.margins import Margins, measured_margins
from nucmon.experiments.whatif.profiles import Fit
from nucmon.live.runs import find_recording
from nucmon.source import Request

TESTS = Path(__file__).parents[1]
M = 1 << 20
FEW_READS = ((" 9000000", "    9000"), ("21000000", "   21000"))


@pytest.fixture
def imported(nucmon):
    def make(name, *edits):
        text = (TESTS / "importing" / "listings" / f"session-{name}-layout.txt").read_text()
        for old, new in edits:
            text = text.replace(old, new)
        path = Path(f"{name}{len(edits)}.txt")
        path.write_text(text)
        assert nucmon("import", path, "--record", path.with_suffix(".duckdb")).status == 0
        return path.with_suffix(".duckdb")

    return make


def test_a_modelled_run_is_reproduced_exactly_and_predicts_what_then_happens(nucmon, tiny):
    length = ["--duration", "9s", "--interval", "3s"]
    nucmon("run", *tiny, *length, "--record", "few.duckdb")
    nucmon("run", *tiny, *length, "--record", "many.duckdb", "--set", "NT=16")
    answer = nucmon("whatif", "few.duckdb", "--set", "NT=16", "--json").json
    truth = nucmon("report", "many.duckdb", "--from", "3s", "--json").json
    assert answer["fit"] == pytest.approx(answer["run"], rel=1e-12)
    assert answer["predicted"]["etr"]["likely"] == truth["etr"] > 2 * answer["run"]["etr"]


def test_the_range_for_a_host_run_holds_what_more_threads_really_did(nucmon):
    few = ["too-few-threads", "--from", "7s", "--to", "14s"]
    answer = nucmon("whatif", *few, "--set", "NT=128", "--json").json
    truth = nucmon("report", "too-few-threads", "--from", "15s", "--json").json
    assert answer["fit"]["etr"] == pytest.approx(answer["run"]["etr"], rel=0.2)
    found = answer["predicted"]["etr"]
    assert answer["run"]["etr"] < found["low"] < truth["etr"] < found["high"]


def test_a_recording_that_is_older_than_a_setting_has_its_default(nucmon):
    shutil.copy(find_recording("healthy"), "old.duckdb")
    with duckdb.connect("old.duckdb") as file:
        header = json.loads(file.execute("SELECT header FROM run").fetchone()[0])
        header["settings"].pop("CACHE", None)
        file.execute("UPDATE run SET header = ?", [json.dumps(header)])
    old, new = (
        nucmon("whatif", run, "--set", "LBP=32M", "--json") for run in ("old.duckdb", "healthy")
    )
    assert old.json == new.json


def test_a_run_is_known_by_what_it_offers_and_not_by_the_name_of_its_source(nucmon):
    shutil.copy(find_recording("healthy"), "renamed.duckdb")
    with duckdb.connect("renamed.duckdb") as file:
        header = json.loads(file.execute("SELECT header FROM run").fetchone()[0])
        header["description"]["name"] = "adabas"
        file.execute("UPDATE run SET header = ?", [json.dumps(header)])
    assert (
        nucmon("whatif", "renamed.duckdb", "--set", "NT=8", "--json").json["method"] == "queueing"
    )


def test_a_saved_fit_loads_as_the_model_that_its_trials_ran(tmp_path):
    fit = Fit(
        'A "fit"', {"DEVICE": "3390", "LBP": 8 * M, "nuclei": 1}, [M, 2 * M], [0.1, 0.2],
        logged=0.1, written=0.2, logical_reads=6, split=2,
        speed=1.23456, read_us=812.34, write_us=400.0, users=10, think_us=500.0,
    )  # fmt: skip
    saved = plan_startup(Request(settings=[("machine", str(fit.save(tmp_path)))]))
    given = plan_startup(Request(), fit.inputs())
    assert given.machine.constants["processor"]["speed"] == 1.235
    assert given.machine.constants == saved.machine.constants
    assert given.model.database == saved.model.database
    names = {"machine": None, "database": None}
    assert {**given.settings.values, **names} == {**saved.settings.values, **names}


def test_a_listing_is_fitted_and_its_profile_and_deck_can_be_used(nucmon, imported):
    deck = TESTS / "settings" / "decks" / "nucleus.jcl"
    kept = ["--output", "new.adarun", "--profile", "fit"]
    answer = nucmon("whatif", imported("old"), "--deck", deck, "--set", "LBP=128M", *kept, "--json")
    run, fit, found = (answer.json[part] for part in ("run", "fit", "predicted"))
    for name in ("etr", "itr", "reads_per_command"):
        assert fit[name] == pytest.approx(run[name], rel=0.1)
    assert found["reads_per_command"]["likely"] == pytest.approx(0.69 / 2**0.5, rel=0.15)
    assert found["etr"]["low"] < 1100 < 1400 < found["etr"]["high"]
    said = " ".join(answer.json["assumptions"])
    assert "cannot show the miss curve" in said
    assert "cannot show the offered load" in said
    assert read_deck(Path("new.adarun")).values["LBP"] == 128 * M
    again = nucmon("run", "--set", "machine=fit/machine.toml", "--duration", "5s", "--json")
    assert again.json["settings"]["NT"] == 6


def test_a_second_run_or_the_databases_size_narrows_the_range(nucmon, imported):
    first = imported("new")

    def reads(*evidence):
        ask = ["whatif", first, "--was", "LBP=64M", "--set", "LBP=128M", "--json", *evidence]
        found = nucmon(*ask).json
        assert found["predicted"]["etr"] is None
        low, likely, high = found["predicted"]["reads_per_s"].values()
        return (high - low) / found["run"]["reads_per_s"], likely / found["run"]["reads_per_s"]

    alone, _ = reads()
    assert reads("--database-size", "40G")[0] < alone
    twice_as_long = imported("new", (" 2:30:00", " 5:00:00"))
    width, share = reads("--second", twice_as_long, "--second-was", "LBP=128M")
    assert width < alone / 2
    assert share == pytest.approx(0.5)


def test_another_load_is_predicted_as_it_then_runs(nucmon, tiny):
    run = ["run", *tiny, "--set", "NT=32", "--duration", "60s", "--interval", "20s", "--record"]
    nucmon(*run, "now.duckdb", "--set", "workload.rate=600")
    nucmon(*run, "then.duckdb", "--set", "workload.rate=900")
    found = nucmon("whatif", "now.duckdb", "--load", "+50%", "--json").json["predicted"]
    truth = nucmon("report", "then.duckdb", "--from", "20s", "--json").json
    for name in ("etr", "nucleus_busy_pct"):
        assert found[name]["likely"] == pytest.approx(truth[name], rel=0.08)
    assert "would fall behind" in nucmon("whatif", "now.duckdb", "--load", "20x").out


def test_faster_processors_are_less_busy_in_a_listing(nucmon, imported):
    ask = ["whatif", imported("old"), "--deck", TESTS / "settings" / "decks" / "nucleus.jcl"]
    answer = nucmon(*ask, "--set", "machine.speed=2", "--json").json
    assert answer["predicted"]["itr"]["likely"] == pytest.approx(2 * answer["run"]["itr"], rel=0.1)
    assert "--was machine.cps=4" in nucmon(*ask, "--set", "machine.cps=8").err


def test_fewer_processors_slow_a_busy_host(nucmon):
    busy = ["too-few-threads", "--from", "15s", "--json"]
    answer = nucmon("whatif", *busy, "--set", "machine.cps=1").json
    assert answer["predicted"]["etr"]["likely"] < 0.8 * answer["run"]["etr"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["healthy"], "say what to change"),
        (["healthy", "--load", "+3"], "write it like 1.3"),
        (["healthy", "--load", "0"], "times the run's load"),
        (["healthy", "--load", "2", "--set", "workload.rate=9"], "not both"),
        (["healthy", "--set", "LWP=1M"], "does not act on LWP"),
        (["healthy", "--set", "nuclei=32"], "takes 1 to 31 nuclei"),
        (["healthy", "--set", "NT=8", "--was", "NT=4"], "has recorded its own settings"),
        (["small-buffer-pool", "--set", "NT=8", "--from", "2s"], "a setting changed at 10s"),
    ],
)
def test_a_question_without_an_answer_is_refused(nucmon, arguments, words):
    refused = nucmon("whatif", *arguments)
    assert (refused.status, words in refused.err) == (2, True), refused.err


def test_a_listing_without_its_deck_asks_for_it(nucmon, imported):
    assert "Give its deck" in nucmon("whatif", imported("old"), "--set", "NT=8").err


def test_a_range_reaches_beyond_its_cases_and_further_for_a_larger_change():
    cases = [Estimate({"etr": 50}, {"etr": etr}) for etr in (50, 60)]
    margins = Margins(figures={"etr": math.log(1.1)})
    found = Forecast("any", "", cases, [], margins=margins).predicted("etr", {"etr": 100})
    assert found == pytest.approx((100 / 1.1, 100, 120 * 1.1 ** (1 + math.log(1.2))))


def test_every_method_has_margins_that_were_measured():
    for methods in measured_margins().values():
        for margins in methods.values():
            assert margins.pairs >= 20
            assert margins.figures["etr"] > 0


def test_a_likely_value_lies_inside_its_range_and_not_at_an_edge(nucmon):
    answer = nucmon("whatif", "healthy", "--set", "LBP=4M", "--json").json
    for name in ("etr", "reads_per_command", "response_mean_us"):
        low, likely, high = answer["predicted"][name].values()
        assert low < likely < high
    assert "nine true values in ten" in " ".join(answer["assumptions"])


def test_a_wait_that_few_reads_must_explain_still_gives_a_model_that_runs(nucmon, imported):
    seldom = imported("old", *FEW_READS)
    ask = ["whatif", seldom, "--deck", TESTS / "settings" / "decks" / "nucleus.jcl"]
    assert nucmon(*ask, "--load", "+10%", "--json").json["fit"]["etr"] == pytest.approx(1000, 0.1)


def test_a_listing_without_reads_warns_that_it_cannot_judge_a_smaller_pool(nucmon, imported):
    ask = ["whatif", imported("old", *FEW_READS), "--was", "LBP=64M", "--json"]
    smaller, larger = (nucmon(*ask, "--set", f"LBP={size}").json for size in ("16M", "128M"))
    assert "read almost nothing from disk" in " ".join(smaller["warnings"])
    assert "read almost nothing from disk" not in " ".join(larger["warnings"])


def test_a_margin_does_not_make_a_larger_pool_read_more():
    cases = [Estimate({"reads": 1.0}, {"reads": reads}) for reads in (0.5, 0.9)]
    forecast = Forecast("", "", cases, [], None, Margins(figures={"reads": 1}), {"reads": -1})
    assert forecast.predicted("reads", {"reads": 1.0}).high == 1.0


def test_a_listing_can_become_a_cluster_whose_cache_has_its_default_size(nucmon, imported):
    ask = ["whatif", imported("old"), "--was", "LBP=64M", "--load", "+10%", "--json"]
    found = nucmon(*ask, "--set", "CLUSTER=LOCAL", "--set", "nuclei=2").json["predicted"]
    assert found["etr"]["likely"] == pytest.approx(1100, rel=0.01)
