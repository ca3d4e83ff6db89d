"""Programs and plugins that were written against release 0.1 keep working.

released-0.1.json lists that release's modules, and the names and arguments of those in its manual.
released_plugin.py is its example plugin, unchanged.
"""

import json
from importlib import import_module
from pathlib import Path

import pytest
from surface import surface

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "released-0.1.json").read_text())
ENTRY_POINTS = """
[nucmon.sources]
spool = released_plugin:Spool
[nucmon.advice]
spool = released_plugin:advise
[nucmon.importers]
spool-log = released_plugin:read_log
[nucmon.exporters]
md = released_plugin:write_markdown
"""


def test_every_module_can_be_imported_under_its_released_name():
    for name in RELEASED["modules"]:
        if name != "nucmon.__main__":
            import_module(name)
    assert import_module("nucmon.text").format_size(64 << 20) == "64.0M"
    with pytest.raises(ModuleNotFoundError):
        import_module("nucmon.tuning.nothing")


@pytest.mark.parametrize("module", RELEASED["offers"])
def test_every_released_call_is_still_valid(module):
    today = surface(import_module(module))
    for name, released in RELEASED["offers"][module].items():
        assert name in today
        positional = [each.rstrip("=") for each in released if not each.startswith("*")]
        assert [each.rstrip("=") for each in today[name][: len(positional)]] == positional, name
        required = {each for each in today[name] if not each.endswith("=")}
        assert required <= set(released), name
        assert {each.strip("*=") for each in released} <= {e.strip("*=") for e in today[name]}, name


def test_a_released_program_runs_its_own_workload(tmp_path):
    import nucmon

    with nucmon.Database.open(tmp_path / "bank", create=True, settings={"NT": 8}) as db:
        db.define_file("accounts", {"id": int, "owner": str}, descriptors=["owner"], unique=["id"])
        assert isinstance(db.files["accounts"], nucmon.File)
        with db.user("update") as user:
            assert isinstance(user, nucmon.User)
            isn = user.insert("accounts", {"id": 1, "owner": "Ada"})
            user.commit()
            assert user.find("accounts", "owner", "Ada") == [isn]
            with pytest.raises(nucmon.ResponseError) as refused:
                user.read("accounts", isn + 1)
            assert refused.value.code == 113
        with pytest.raises(nucmon.InputError):
            db.change({"NT": 0})
    assert issubclass(nucmon.RunError, nucmon.NucmonError)


def test_a_released_plugin_of_each_kind_works(nucmon, tmp_path, monkeypatch):
    package = tmp_path / "site" / "released_plugin-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: released-plugin\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(package.parent)
    (tmp_path / "queue").mkdir()
    for number in range(12):
        (tmp_path / "queue" / f"job{number}").write_text("x" * number)

    options = ["--duration", "500ms", "--interval", "100ms", "--record", "spool.duckdb"]
    expected = ["--expect", "waiting == 12 and alerts.backlog == 1"]
    assert nucmon("run", "--source", "spool:queue", *options, *expected).status == 0
    [finding] = nucmon("advise", "spool.duckdb", "--json").json["findings"]
    assert "12 files wait" in finding["message"]
    assert nucmon("export", "spool.duckdb", "files.md", "--table", "files").status == 0
    assert "| job11 | 11 |" in (tmp_path / "files.md").read_text()
    (tmp_path / "daemon.log").write_text("spool: after 10 s, 30 arrived, 9 waiting\n")
    assert nucmon("import", "daemon.log", "--json").json["arrivals_per_s"] == 3
