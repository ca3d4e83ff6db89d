"""`--prometheus`, scraped over loopback."""

import http.client
import re
import socket
from contextlib import closing
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families


def scrape(session):
    [said] = [event.text for event in session.timeline.events() if event.id == "PRM001"]
    url = urlsplit(said.split()[-1])
    assert url.hostname == "127.0.0.1"
    with closing(http.client.HTTPConnection(url.netloc)) as connection:
        connection.request("GET", url.path)
        families = list(text_string_to_metric_families(connection.getresponse().read().decode()))
    names = [family.name for family in families]
    assert len(set(names)) == len(names)
    assert not [name for name in names if name.endswith(("_us", "_ms", "_ns", "_pct", "_per_s"))]
    metrics = {family.name: family for family in families}
    for name in filter(re.compile("_(ppm|hundredths|mb)(_|$)").search, names):
        assert metrics[name].documentation.partition(". Prefer ")[2] in metrics
    return metrics


def values(metric):
    return {sample.labels.get("name"): sample.value for sample in metric.samples}


def stopped(session, latest):
    latest(session, "system")
    session.stop()
    session.wait()
    return session.timeline.sample(len(session.timeline) - 1)


def test_the_engines_counters_come_in_base_units_with_a_histogram(watch, latest, small):
    settings = [value for option, value in pairwise(small) if option == "--set"]
    session = watch("engine", settings, prometheus="0")
    sample = stopped(session, latest)
    [system], metrics = sample.tables["system"], scrape(session)
    [work] = metrics["nucmon_cpu_work_seconds"].samples
    assert (work.name, work.value) == ("nucmon_cpu_work_seconds_total", system["cpu_work_us"] / 1e6)
    assert [each.labels for each in metrics["nucmon_nuclei_commands"].samples] == [
        {"nucleus": "1"},
        {"nucleus": "2"},
    ]
    buckets = [s for s in metrics["nucmon_command_duration_seconds"].samples if "le" in s.labels]
    for bucket in buckets:
        bound_ns = float(bucket.labels["le"]) * 1e9 - 0.5
        below = (row for row in sample.tables["response_times"] if row["from_ns"] < bound_ns)
        assert bucket.value == sum(row["commands"] for row in below)
    assert buckets[-1].value > 0
    assert metrics["nucmon_run_info"].samples[0].labels["modelled"] == "false"
    for base, released, factor in (
        ("changed_peak_ratio", "changed_peak_ppm", 1e6),
        ("pools_peak_ratio", "pools_peak_ppm", 1e6),
        ("figure_log_bytes_per_second", "figure_log_mb_per_second", 1e-6),
    ):
        scaled = {key: value * factor for key, value in values(metrics[f"nucmon_{base}"]).items()}
        assert scaled == pytest.approx(values(metrics[f"nucmon_{released}"]))
    sizes, in_bytes = (values(metrics[f"nucmon_pools_{name}"]) for name in ("size", "size_bytes"))
    assert in_bytes["LBP"] == sizes["LBP"]
    assert "NT" in sizes.keys() - in_bytes.keys()


def test_any_sources_own_tables_and_figures_are_served(watch, latest):
    session = watch("host", prometheus="127.0.0.1:0")
    [system] = stopped(session, latest).tables["system"]
    metrics = scrape(session)
    used = metrics["nucmon_figure_memory_ratio"].samples[0].value
    assert used == pytest.approx(system["used_bytes"] / system["memory_bytes"])
    assert metrics["nucmon_load"].samples[0].value == system["load_hundredths"] / 100
    assert metrics["nucmon_load_hundredths"].samples[0].value == system["load_hundredths"]
    cfint = metrics["nucmon_processes_cpu_seconds"].samples[0]
    assert cfint.labels == {"task": "CFINT01", "name": "CFINT01"}


def test_a_port_that_is_taken_or_is_none_is_refused_before_the_run(nucmon, user_home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for given, message in ((port, "cannot listen on"), ("99999", "give a port"), ("", "give")):
            outcome = nucmon("run", "--source", "host", "--prometheus", given)
            assert (outcome.status, message in outcome.err) == (2, True)
    assert not list(user_home.rglob("*.duckdb"))
