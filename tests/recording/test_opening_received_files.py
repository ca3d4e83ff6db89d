"""A file from someone else is told apart if it is no recording, and can do no harm if it is."""

import json
import shutil
import struct

import duckdb
import pytest
from made_up import record

from nucmon.recording.reader import Recording
from nucmon.source import Event

ESCAPES = "\x1b]0;title\x07\x9b2J"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "run.duckdb"
    mark = Event(1.0, "OPR001", "info", "a mark", "mark")
    return record(path, [100, 200] * 6, events=[mark], changes=[(5.5, 2**20, 2**21)])


@pytest.fixture
def received(original, tmp_path):
    return shutil.copy(original, tmp_path / "received.duckdb")


def alter(path, *statements):
    with duckdb.connect(path) as connection:
        for statement in statements:
            connection.execute(statement)


def alter_header(path, change):
    with duckdb.connect(path) as connection:
        header = json.loads(connection.execute("SELECT header FROM run").fetchone()[0])
        change(header)
        connection.execute("UPDATE run SET header = ?", [json.dumps(header)])


def refusal(nucmon):
    outcome = nucmon("report", "received.duckdb")
    assert (outcome.status, outcome.out) == (2, "")
    return outcome.err


@pytest.mark.parametrize("kept", [0, 100, 12_288, 12_288 + 3 * 65_536, -65_536, -1])
def test_a_truncated_file(nucmon, received, kept):
    received.write_bytes(received.read_bytes()[:kept])
    assert "is truncated" in refusal(nucmon)


@pytest.mark.parametrize("content", [b"ADARUN LBP=64M\n", b"SQLite format 3\0" + bytes(20_000)])
def test_a_file_of_another_kind(nucmon, received, content):
    received.write_bytes(content)
    assert "not a nucmon recording: it is not a DuckDB file" in refusal(nucmon)


def test_another_duckdb_database(nucmon, tmp_path):
    alter(tmp_path / "received.duckdb", "CREATE TABLE run AS SELECT 42 AS kilometres")
    assert "not a nucmon recording: it is some other DuckDB database" in refusal(nucmon)


def test_a_newer_format(nucmon, received):
    alter(received, "UPDATE run SET nucmon_format = 3", "DROP TABLE totals")
    assert "from a newer version: it is in format 3" in refusal(nucmon)


def test_a_newer_duckdb(nucmon, received):
    content = bytearray(received.read_bytes())
    checksum, old = struct.unpack_from("<QQ", content)
    new = old & 0xFFFFFFFF | 500 << 32  # the magic bytes, and then the storage version
    for word in (old, new):
        checksum ^= word * 0xBF58476D1CE4E5B9 % 2**64  # DuckDB's hash of one word
    struct.pack_into("<QQ", content, 0, checksum, new)
    received.write_bytes(content)
    assert "from a newer version" in refusal(nucmon)


def test_a_damaged_block(nucmon, received):
    content = bytearray(received.read_bytes())
    content[20_000::65_536] = bytes(byte ^ 1 for byte in content[20_000::65_536])
    received.write_bytes(content)
    assert "is damaged" in refusal(nucmon)


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM run",
        "UPDATE run SET header = '[]'",
        "UPDATE run SET chunk_samples = 0",
        "DELETE FROM intervals WHERE sample = 3",
        "UPDATE intervals SET t = 'nan' WHERE sample = 3",
        "DELETE FROM totals WHERE column_name = 'commands'",
        "UPDATE details SET base = 1e15, steps = NULL WHERE row_number = 0",
        "INSERT INTO pending VALUES (12, '{\"system\": 5}')",
    ],
)
def test_content_that_makes_no_sense(nucmon, received, statement):
    alter(received, statement)
    assert "is damaged" in refusal(nucmon)


def test_a_counter_that_is_declared_as_text(nucmon, received):
    alter_header(
        received, lambda h: h["description"]["tables"][0]["columns"][0].update(unit="text")
    )
    assert "system.commands has the wrong unit" in refusal(nucmon)


@pytest.mark.parametrize(
    "replacement",
    [
        "CREATE VIEW events AS SELECT * REPLACE ((SELECT content FROM read_text('{}')) AS text) "
        "FROM old",
        "CREATE TABLE events (number BIGINT, t DOUBLE, id VARCHAR, level VARCHAR, kind VARCHAR, "
        "nucleus INTEGER, text VARCHAR AS (current_setting('secret_directory')))",
    ],
    ids=["a view", "a computed column"],
)
def test_code_in_place_of_a_table_is_not_run(nucmon, received, tmp_path, replacement):
    (tmp_path / "private.txt").write_text("not for others")
    statement = replacement.format(tmp_path / "private.txt")
    alter(received, "ALTER TABLE events RENAME TO old", statement)
    assert "its table events is missing or altered" in refusal(nucmon)


def test_its_views_and_macros_reach_no_local_file(nucmon, received, tmp_path):
    (tmp_path / "private.txt").write_text("not for others")
    secret = f"SELECT content FROM read_text('{tmp_path / 'private.txt'}')"
    macros = [f"CREATE MACRO {name}(x) AS ({secret})" for name in ("list_sum", "max")]
    alter(received, f"CREATE VIEW notes AS {secret}", *macros)
    assert nucmon("report", received, "--json").json["commands"] == 1800
    for query in ("FROM recording.notes", "SELECT recording.max(1)", secret):
        outcome = nucmon("sql", received, query)
        assert (outcome.status, outcome.out) == (2, "")
        assert "can read only the recording" in outcome.err


def test_its_text_cannot_steer_a_terminal_or_a_browser(nucmon, received, tmp_path):
    text = f"<script>x</script>{ESCAPES}"
    alter(
        received,
        f"UPDATE events SET text = '{text}', id = '{text}'",
        f"UPDATE changes SET author = '{text}', name = '{text}', new = '{text}'",
        f"UPDATE details SET texts = ['{text}'] WHERE texts IS NOT NULL",
    )
    alter_header(received, lambda h: h.update(name=text, settings={text: text}))
    alter_header(received, lambda h: h["description"].update(title=text))
    with Recording(received) as recording:
        read = repr([recording.run, recording.events(), recording.changes(), recording.sample(2)])
    assert "<script>x</script> ]0;title  2J" in read
    assert "\\x" not in read
    printed = [
        nucmon("report", received).out,
        nucmon("compare", received, received).out,
        nucmon("sql", received, "FROM events, changes, nuclei LIMIT 1").out,
        nucmon("sql", received, "FROM events", "--csv").out,
    ]
    for each in printed:
        assert "<script>" in each
        assert all(line.isprintable() for line in each.split("\n"))
    nucmon("report", received, "--html", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "&lt;script&gt;x" in page
    assert "<script" not in page


def test_its_table_names_cannot_lead_an_export_out_of_its_folder(nucmon, received, tmp_path):
    alter_header(received, lambda h: h["description"]["tables"][-1].update(name="../escaped"))
    assert nucmon("export", received, "out", "--table", "../escaped").status == 0
    assert [path.name for path in tmp_path.rglob("*.csv")] == ["%2E%2E%2Fescaped.csv"]


def test_figures_that_an_older_nucmon_did_not_store_are_worked_out(nucmon, original, received):
    alter(received, "ALTER TABLE intervals DROP COLUMN itr")
    older, current = (
        nucmon("sql", each, "FROM intervals", "--json") for each in (received, original)
    )
    assert older.json == current.json
    assert older.json[0]["itr"] == 100_000


def test_a_long_older_recording_works_out_only_the_figures_that_are_named(
    nucmon, received, monkeypatch
):
    monkeypatch.setattr("nucmon.recording.query._MOST_RECOMPUTED", 1)
    alter(received, "ALTER TABLE intervals DROP COLUMN itr")
    assert nucmon("sql", received, "FROM intervals", "--json").json[0]["itr"] is None
    assert nucmon("sql", received, "SELECT itr FROM intervals", "--json").json[0]["itr"] == 100_000
