"""Running a grid of settings."""

import shutil
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from nucmon.adabas.nucleus.catalog import PARAMETERS
from nucmon.errors import InputError
from nucmon.experiments.axes import parse_axes
from nucmon.experiments.sweep.results import Results
from nucmon.experiments.trials import batch

M = 1 << 20


def axis(text, **options):
    return parse_axes([*PARAMETERS.values()], [text], **options)[0]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("nt = 16, 8,16", (16, 8)),
        ("nuclei=1..4", (1, 2, 3, 4)),
        ("NT=8..30:8", (8, 16, 24, 30)),
        ("LBP=1M..6M", (M, 2 * M, 4 * M, 6 * M)),
        ("LBP=1m..16m:x4,1G", (M, 4 * M, 16 * M, 1024 * M)),
        ("workload.think=0..300ms:100ms", (0, 0.1, 0.2, 0.3)),
        ("CLUSTER=no,local", ("NO", "LOCAL")),
    ],
)
def test_values_are_lists_and_ranges(text, values):
    assert axis(text).values == values


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("NT", "write NAME=VALUES"),
        ("NT=64..8", "from low to high"),
        ("NT=8..500", "out of range"),
        ("workload.users=1,000", "without one"),
        ("LBP=1M..1G:1", "more than 200 values"),
        ("LFIOP=0..8M", "give a step"),
        ("LWP=1M,2M", "does not act on LWP"),
    ],
)
def test_a_slip_in_the_values_is_explained(text, words):
    with pytest.raises(InputError, match=words):
        axis(text)


def test_a_sweep_gives_what_single_runs_give_and_keeps_it(nucmon, tiny):
    grid = ["--vary", "NT=4,32", "--vary", "nuclei=1,2", "--duration", "2s", "--warm-up", "0"]
    swept = nucmon("sweep", *tiny, *grid, "--record", "grid.duckdb")
    assert swept.status == 0
    assert swept.out.startswith("These figures are modelled")
    assert "No result for NT=4 nuclei=2 and 1 more: nuclei=2 needs a cluster" in swept.out
    assert [line.split()[0] for line in swept.out.splitlines() if line.endswith("█ best")] == ["32"]
    single = nucmon("run", *tiny, "--set", "NT=32", "--duration", "2s", "--json").json
    with duckdb.connect("grid.duckdb") as file:
        assert file.execute("SELECT etr FROM results WHERE NT = 32").fetchall() == [
            (single["etr"],)
        ]


def test_an_interrupted_sweep_goes_on_where_it_stopped(nucmon, tiny, monkeypatch):
    command = ["sweep", *tiny, "--vary", "NT=4,8,16", "--duration", "1s", "--json"]
    run_here, asked = batch.run_here, []

    def interrupted_once(trials):
        asked.append(len(trials))
        with closing(run_here(trials)) as ending:
            yield next(ending)
            if len(asked) == 1:
                raise KeyboardInterrupt
            yield from ending

    monkeypatch.setattr(batch, "run_here", interrupted_once)
    first = nucmon(*command)
    assert first.status == 3
    assert "2 of 3 runs were still to do" in first.err
    second = nucmon(*command)
    assert (second.status, asked) == (0, [3, 2])
    assert [point["runs"] for point in second.json["points"]] == [1, 1, 1]
    other = nucmon(*command, "--set", "LBP=8M", "--record", second.json["file"])
    assert other.status == 2
    assert "holds another sweep, which differs in: settings" in other.err


def test_a_fraction_can_be_varied(nucmon, tiny):
    swept = nucmon("sweep", *tiny, "--vary", "machine.scale=1/8,1/7", "--duration", "1s", "--json")
    assert (swept.status, [point["runs"] for point in swept.json["points"]]) == (0, [1, 1])


def test_a_file_of_something_else_is_left_alone(nucmon, tiny):
    Path("notes.txt").write_text("mine")
    refused = nucmon("sweep", *tiny, "--vary", "NT=4", "--record", "notes.txt")
    assert (refused.status, Path("notes.txt").read_text()) == (2, "mine")


def test_results_of_format_1_are_read(tmp_path):
    path = Path(shutil.copy(Path(__file__).parent / "data" / "sweep-1.duckdb", tmp_path))
    with closing(Results(path, {"varied": ["NT"]}, [axis("NT=4,8")])) as results:
        done = results.done()
    assert done[(8,), 0]["etr"] > done[(4,), 0]["etr"] > 0


def test_report_and_sql_read_a_released_sweep_and_leave_it_unchanged(nucmon):
    path = Path(shutil.copy(Path(__file__).parent / "data" / "sweep-1.duckdb", "old.duckdb"))
    before = path.read_bytes()
    points = nucmon("report", path, "--json").json["points"]
    assert [(p["settings"]["NT"], p["problem"]) for p in points] == [(4, "unknown"), (8, "unknown")]
    rows = nucmon("sql", path, "SELECT etr, problem FROM results ORDER BY NT", "--json").json
    assert rows == [{"etr": point["etr"], "problem": None} for point in points]
    assert "The tables are results, sweep" in nucmon("sql", path, "FROM intervals").err
    assert "only reads" in nucmon("sql", path, "DELETE FROM results").err
    assert "takes no --html" in nucmon("report", path, "--html", "page.html").err
    assert path.read_bytes() == before


def test_an_overloaded_point_is_never_the_best(nucmon, tiny):
    pausing = ["--set", "workload.think=1s", "--set", "NU=4000", "--set", "NC=4000"]
    grid = ["--vary", "workload.users=5,20,2000", "--duration", "20s", "--record", "grid.duckdb"]
    swept = nucmon("sweep", *tiny, *pausing, *grid)
    marks = {line.split()[0]: line.split()[-1] for line in swept.out.splitlines() if "█" in line}
    assert (marks["20"], marks["2000"]) == ("best", "overloaded")
    assert nucmon("report", "grid.duckdb").out == swept.out
    query = "SELECT problem, overloaded FROM results ORDER BY etr DESC LIMIT 1"
    fastest = nucmon("sql", "grid.duckdb", query, "--json").json
    assert fastest == [{"problem": "few-threads", "overloaded": True}]
    assert "few-threads" in swept.out


def test_a_dask_cluster_gives_the_same_results_from_the_users_files(nucmon, tiny):
    from distributed import LocalCluster

    Path("my.adarun").write_text("ADARUN NU=500,NC=500,NH=9000\n")
    Path("mine.toml").write_text('based_on = "common.toml"')
    Path("common.toml").write_text('based_on = "zec12"\n[io]\nread_us = 900.0')
    own = ["--deck", "my.adarun", "--set", "machine=mine.toml"]
    command = ["sweep", *tiny, *own, "--vary", "NT=4,8", "--duration", "1s"]
    local = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
        there = nucmon(*command, "--json", "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == 2
        on_host = nucmon("sweep", "--vary", "NT=4", "--scheduler", cluster.scheduler_address)
    assert there.json == nucmon(*command, "--json", "--overwrite").json
    assert (on_host.status, "is for modelled runs" in on_host.err) == (2, True)
