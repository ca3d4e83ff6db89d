"""A source fills a few columns of the standard tables, and has a screen of its own as well."""

from contextlib import closing
from dataclasses import replace

import pytest
from console_driver import MEDIUM, SMALL, operating, paused_at

from nucmon.metrics.declaring import gauge, key
from nucmon.metrics.schema import Sample, Table
from nucmon.metrics.tables import STANDARD
from nucmon.recording.recorder import Recorder
from nucmon.source import Description
from nucmon.source.look import Look, Page, RowList, View
from nucmon.ui.launch import replay_console
from nucmon.ui.screens import offered


def rows_at(t):
    return {
        "system": [{"commands": 500 * t, "logical_reads": 900 * t, "physical_reads": 30 * t}],
        "pools": [{"name": "NC", "size": 200, "used": 50}],
        "threads": [{"thread": 1, "command": "L3", "file": "orders", "commands": 500}],
        "holds": [{"file": "orders", "isn": 77, "user": 12}],
        "users": [{"user": 12, "command": "A1"}],
        "commands": [{"command": "L3", "commands": 500 * t}],
        "disks": [{"container": "ASSO", "reads": 30 * t, "writes": 2 * t}],
    }


TABLES = (
    *(
        replace(table, columns=tuple(c for c in table.columns if c.name in rows[0]))
        for table in STANDARD
        if (rows := rows_at(0).get(table.name))
    ),
    Table("files", "Files", (key("name", "Its name"), gauge("records", "Its records"))),
)
FILES = Page("Files", "The files.", (View((RowList("All files", "files"),)),))
LOOK = Look(("etr", "buffer_efficiency"), (FILES,), standard_screens=True)
DESCRIPTION = Description("partial", "A partial source", False, TABLES, (), (), LOOK)


def tabs(**changes):
    screens = offered(replace(DESCRIPTION, look=replace(LOOK, **changes)))
    return " ".join(screen.name for screen in screens if screen.name != "Advice")


def test_the_standard_screens_come_only_when_asked_for_and_a_page_replaces_its_namesake():
    assert tabs() == "Overview Activity Status Disk Users Files Log Top"
    assert tabs(standard_screens=False) == "Files Log"
    replaced = tabs(pages=(replace(FILES, name="Disk"),))
    assert replaced == "Overview Activity Status Users Disk Log Top"


@pytest.mark.parametrize("size", [SMALL, MEDIUM])
async def test_the_screens_show_what_it_has_and_leave_out_the_rest(incident, tmp_path, size):
    run = replace(incident.run, description=DESCRIPTION, settings={})
    with closing(Recorder(tmp_path / "partial.duckdb", run)) as recorder:
        for t in range(4):
            recorder.add(Sample(float(t), {**rows_at(t), "files": [{"name": "orders"}]}))
        async with operating(paused_at(replay_console(recorder), 3), size) as operator:
            seen = ""
            for screen in "123456#":
                for _ in range(3):
                    await operator.press(screen, "f11")
                    seen += operator.body
            await operator.press("5", "f1")
            assert "STOPU" not in operator.body
    for shown in ("ETR", "N01.T001", "Command queue", "25.0%", "ASSO", "77", "All files"):
        assert shown in seen
    for lacking in ("CPU", "Wait", "Response", "Peak", "Rd time", "Thread states", "ot measured"):
        assert lacking not in seen
