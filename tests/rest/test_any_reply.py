"""Whatever the replies hold, a sample has only values that a recording can store."""

import copy
import json

from hypothesis import given, settings
from hypothesis import strategies as st
from rest_server import Answer

from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.source import Request
from nucmon_plugins.adabas_rest import open_source
from nucmon_plugins.adabas_rest.queues import HoldQueue, UserQueue, Waits
from nucmon_plugins.adabas_rest.replies import Caller, Command, Hold, Thread

TOPICS = (
    *("monitor", "commandstats", "bpstats", "actstats", "bfstats", "hwm", "threadtable", "plog"),
    *("commandqueue", "holdqueue", "userqueue", "container", "parameter", "parameterinfo"),
)
ODD = st.sampled_from(
    [
        *(None, True, -1, 0, 1, 2**55, 2**63, 1e300, 0.5, "", "7", "x" * 999, "\x1b[2J", "TB"),
        *([], {}, [None], [{}], [[1]], {"Id": []}),
        *("0001-01-01T00:00:00Z", "9999-12-31T23:59:59-23:59", "2024-06-04T10:30:00"),
    ]
)


def places(value):
    """Each container in a JSON value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def test_any_field_may_be_absent_or_odd(bank, server):
    culprit = bank.stall(clerks=1)
    good = {topic: getattr(server.replies, topic)() for topic in TOPICS}
    good[str(culprit)] = server.replies.user(culprit)

    @settings(max_examples=30)
    @given(st.randoms(use_true_random=True), st.lists(ODD, min_size=1, max_size=8))
    def check(random, odd_values):
        for topic, reply in copy.deepcopy(good).items():
            every = list(places(reply))
            for container, key in random.sample(every, min(len(every), len(odd_values))):
                if isinstance(container, dict) and random.random() < 0.3:
                    del container[key]
                else:
                    container[key] = random.choice(odd_values)
            body = json.dumps(reply).encode()
            server.faults[topic] = lambda _, body=body: Answer(body)
        server.faults.pop(random.choice(TOPICS[:4]))  # with no statistics there is no sample
        source = open_source(Request(f"{server.url}/12"))
        samples = [source.sample(), source.sample()]
        source.close()
        figures(Interval(source.description.tables, *samples))
        for table in source.description.tables:
            units = {column.name: column.unit for column in table.columns}
            for row in samples[1].tables.get(table.name, ()):
                for name, value in row.items():
                    if value is not None and units[name] == "text":
                        assert value.isprintable()
                    elif value is not None:
                        assert type(value) is int and 0 <= value < 2**63, (table.name, name)

    check()


def caller(login, stamp="t1"):
    return Caller(login, "node", 1, stamp)


def wants(login, isn, code="L4"):
    return Command(caller(login), code, 11, isn, None)


def holds(*pairs):
    return HoldQueue([Hold(caller(login), 11, isn, "X", None) for login, isn in pairs])


def test_a_deadlock_has_no_head():
    waits = Waits([wants("a", 2), wants("b", 1), wants("c", 1)], holds(("a", 1), ("b", 2)), ())
    assert (waits.count("hold"), waits.blockers()) == (3, [])


def test_a_long_chain_has_one_head():
    waits = Waits(
        [wants(n, n - 1 or 9999) for n in range(3000, 0, -1)],
        holds((0, 9999), *((n, n) for n in range(1, 3001))),
        (),
    )
    assert [(each.caller.login, len(each.waiting)) for each in waits.blockers()] == [(0, 3000)]


def test_a_plain_read_and_the_holders_own_command_do_not_wait():
    assert Waits([wants("a", 1, "A1"), wants("b", 1, "L1")], holds(("a", 1)), ()).count("hold") == 0


def test_only_commands_that_outnumber_the_threads_are_queued():
    threads = [Thread(n, 0, "L3", 11, "Simple , active") for n in (1, 2)]
    commands = [wants("a", 0, "S1"), wants("b", 0, "L3"), wants("c", 0, "L3")]
    assert [state for _, state in Waits(commands, None, threads).states] == ["queued", "cpu", "cpu"]
    assert Waits(commands[:2], None, threads).count("queued") == 0


def test_a_user_who_could_be_either_of_two_has_no_number():
    users = UserQueue({5: caller("a", "t1"), 6: caller("a", "t2"), 7: caller("b")})
    asked = [caller("a", "t2"), caller("a", None), caller("b", None), caller("b", "t9")]
    assert [users.number(each) for each in asked] == [6, None, 7, None]
