"""The header of format 1 keeps its keys, whatever the classes in the code are called."""

import dataclasses
import json
import typing
from pathlib import Path

import duckdb
import pytest
from made_up import run_of

from nucmon.metrics.schema import Kind
from nucmon.recording.header import run_from_json, run_to_json
from nucmon.recording.stored_header import StoredForm
from nucmon.recording.timeline import Run
from nucmon.settings.parameter import Unit

FORMS = StoredForm.__subclasses__()

# A key may be added to these. None may be renamed or removed.
KEYS = {
    "StoredRun": "name started interval_s seed description settings own_alerts",
    "StoredDescription": "name title modelled tables parameters operations look confirm_changes",
    "StoredTable": "name help columns figures",
    "StoredColumn": "name kind unit help",
    "StoredFigure": "name label unit help of over scale better",
    "StoredParameter": "name unit help group default minimum maximum choices live per_nucleus "
    "restart restart_unverified ignored abbreviation adabas_maximum deferred takes factory step",
    "StoredOperation": "name help usage changes confirm on_row",
    "StoredRowAction": "table column label needs_more also",
    "StoredLook": "headline pages alerts standard_screens",
    "StoredPage": "name help views commands",
    "StoredView": "listings charts readings",
    "StoredRowList": "title table cells order then empty",
    "StoredCell": "column title width grow rank over total",
    "StoredGroup": "title figures same_scale",
    "StoredAlert": "name text value trigger reset for_s level",
}


def classes_within(hint):
    if dataclasses.is_dataclass(hint):
        yield hint
        inner = typing.get_type_hints(hint).values()
    else:
        inner = typing.get_args(hint)
    for each in inner:
        yield from classes_within(each)


def header():
    return json.loads(json.dumps(run_to_json(run_of())))


def test_the_stored_keys_and_words_are_those_of_format_1():
    assert {form.__name__: " ".join(form.__struct_encode_fields__) for form in FORMS} == KEYS
    assert " ".join(Kind) == "key counter delta gauge label"
    assert " ".join(Unit) == "bytes count blocks ticks seconds percent fraction decimal choice text"


def test_every_field_of_a_run_has_a_place_in_the_stored_form():
    fields = {kind: {f.name for f in dataclasses.fields(kind)} for kind in classes_within(Run)}
    assert {form.stores: set(form.__struct_fields__) for form in FORMS} == fields


def test_a_released_header_is_written_again_as_it_was():
    with duckdb.connect(Path(__file__).parent / "data/format-1.duckdb", read_only=True) as file:
        released = json.loads(file.execute("SELECT header FROM run").fetchone()[0])

    def only_released_keys(written, old):
        if isinstance(old, dict):
            return {key: only_released_keys(written[key], old[key]) for key in old}
        if isinstance(old, list):
            return [only_released_keys(*pair) for pair in zip(written, old, strict=True)]
        return written

    written = run_to_json(run_from_json(released))
    assert json.dumps(only_released_keys(written, released)) == json.dumps(released)


def test_keys_from_a_later_release_are_ignored():
    later = header()
    later["site"] = later["description"]["parameters"][0]["platform"] = "linux"
    assert run_from_json(later) == run_of()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"seed": "7"}, r"\$\.seed"),
        ({"description": {}}, "missing required field `name`"),
        ({"settings": {"LBP": float("nan")}}, "not finite"),
        ({"started": "2026-03-01T12:00:00"}, "with a zone"),
    ],
)
def test_a_mistake_is_named(damage, message):
    with pytest.raises(ValueError, match=message):
        run_from_json(header() | damage)
