"""The parameters, subcodes and tables of Adabas on Linux."""

import pytest

from nucmon.adabas.linux import description
from nucmon.adabas.linux.catalog import PARAMETERS, is_secret, own_name
from nucmon.adabas.linux.responses import explain
from nucmon.adabas.linux.tables import thread_state
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.metrics.schema import Sample
from nucmon.source import Description
from nucmon.source.checks import check_description


def test_the_namespace_is_not_the_mainframes():
    assert not {"NC", "NH", "LFIOP", "LFP", "NCLOG"} & PARAMETERS.keys()
    assert not any(parameter.adarun for parameter in PARAMETERS.values())
    assert PARAMETERS["TT"].live and PARAMETERS["LBP"].deferred


@pytest.mark.parametrize("name", ["BFIO", "ADATCPPORT", "SSL_CAFILE", "SSLCAFILE", "AR", "lbp"])
def test_every_spelling_of_the_rest_server_is_known(name):
    assert own_name(name) in PARAMETERS


@pytest.mark.parametrize("name", ["SSL_PASSWORD", "SSLPASSWORD"])
def test_the_password_is_no_parameter(name):
    assert is_secret(name) and own_name(name) not in PARAMETERS


def test_subcodes_have_their_linux_meaning():
    assert explain(9, 0).parameter == "TT"
    assert explain(9, 2) == ("the user was stopped", "")
    assert explain(9, 63).meaning == "the transaction was backed out"


def test_a_threads_status_becomes_a_standard_state():
    statuses = ["Free", "Simple , waiting for DATA / 90417", "Update , active"]
    assert [thread_state(status) for status in statuses] == ["idle", "read", "cpu"]


@pytest.mark.parametrize(("filled", "hit_pct"), [(None, 90), ({"system": ["stated_hit_pct"]}, 99)])
def test_a_counted_hit_rate_is_preferred_to_a_stated_one(filled, hit_pct):
    tables = description.tables(filled)
    check_description(Description(description.NAME, "", False, tables, (), ()))
    row = {"logical_reads": 100, "physical_reads": 10, "stated_hit_pct": 99}
    interval = Interval(tables, Sample(0, {}), Sample(1, {"system": [row]}))
    assert figures(interval)["hit_rate_pct"] == hit_pct
