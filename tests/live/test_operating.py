"""Changing settings and giving commands on a live engine."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nucmon.engine.source import open_source
from nucmon.errors import RunError
from nucmon.live.runs import open_run
from nucmon.live.session import Session
from nucmon.source import Request

M = 1 << 20


@pytest.fixture
def source():
    return open_source(Request(settings=[("workload.warehouses", "2"), ("workload.users", "4")]))


@pytest.fixture
def session(source, tmp_path):
    session = Session(source, tmp_path / "run.duckdb", name="test")
    session.start()
    yield session
    session.close()


def test_a_change_is_answered_and_recorded_with_its_old_and_new_value(session, tmp_path):
    answer = session.execute("lfiop=4m", "Ada")
    assert answer.ok
    assert answer.lines[0] == "LFIOP changed from 8M to 4M"
    assert session.execute("LFIOP").lines[0].startswith("LFIOP is 4M")
    assert session.execute("LFIOP=4M").lines[0] == "LFIOP is already 4M"
    session.close()
    with open_run(str(tmp_path / "run.duckdb")) as timeline:
        [change] = timeline.changes()
        assert (change.author, change.name, change.old, change.new) == (
            "Ada",
            "LFIOP",
            8 * M,
            4 * M,
        )
        told = [(e.kind, e.text) for e in timeline.events() if e.kind in ("command", "change")]
        assert told[:2] == [("command", "Ada: lfiop=4m"), ("change", answer.lines[0])]
        assert 0 <= change.t <= timeline.sample(len(timeline) - 1).t


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("NT=9 LPB=8M", "perhaps LBP"),
        ("NT=9 NPLOG=1", "NPLOG"),
        ("NT=999", "3 to 250"),
        ("NT 9", "write NT=9"),
        ("DSTTA", "perhaps DSTAT"),
        ("UNDO", "no change to undo"),
        ("", "give a command"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(session, source, line, says):
    before = source.settings()
    answer = session.execute(line)
    assert not answer.ok
    assert says in " ".join(answer.lines)
    assert source.settings() == before
    assert not session.timeline.changes()


def test_undo_goes_back_change_by_change_and_restores_a_nucleus_own_value(session, source):
    def threads():
        return [source.settings(nucleus)["NT"] for nucleus in (1, 2)]

    for line in ("NT=10 NUCLEUS=2", "NT=32", "NT=20 NC=500"):
        assert session.execute(line).ok
    seen = [threads()]
    while session.execute("UNDO").ok:
        seen.append(threads())
    assert seen == [[20, 20], [32, 32], [32, 10], [32, 32]]
    assert source.settings() == session.timeline.run.settings


def test_a_mark_keeps_its_text_as_text(session):
    assert session.execute("mark [bold]Go\x1b[2J x=1").ok
    marks = [event.text for event in session.timeline.events() if event.kind == "mark"]
    assert marks == ["[bold]Go [2J x=1"]


@pytest.mark.parametrize(("line", "note"), [("MARK =1+1", "=1+1"), ("MARK=late", "late")])
def test_a_note_may_begin_with_an_equals_sign(session, line, note):
    assert session.execute(line).lines == [note]


@settings(max_examples=60)
@given(
    st.text() | st.lists(st.sampled_from(["NT", "=", "9", " ", ",", "DTH", "MARK"])).map("".join)
)
def test_any_line_is_answered(session, line):
    assert session.execute(line).lines
    assert session.ended is None


def test_adaend_ends_the_run_and_leaves_its_history(session):
    assert session.execute("ADAEND").ok
    assert session.wait(60)
    assert (session.ended, session.failed) == ("The run has ended", False)
    assert len(session.timeline) >= 2
    assert not session.execute("NT=9").ok


def test_a_failing_source_is_closed_and_its_failure_recorded_and_raised(played):
    session, source = played([{}, {"failure": RunError("DATA block 7 is damaged")}, {}])
    session.start()
    assert session.wait(60)
    assert session.failed
    assert source.closed
    assert session.timeline.events()[-1].text == "The run failed: DATA block 7 is damaged"
    with pytest.raises(RunError, match="DATA block 7 is damaged"):
        session.close()


def test_an_early_sample_does_not_shift_the_later_ones(played):
    session, _ = played([{}, {}])
    session.start(early_s=0.25)
    assert session.wait(60)
    assert [session.timeline.sample(index).t for index in range(4)] == [0, 0.25, 1, 2]
