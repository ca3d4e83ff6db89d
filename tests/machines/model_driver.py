"""Runs the real engine on a modelled machine, for a short stretch of virtual time."""

from contextlib import closing
from pathlib import Path

from nucmon.engine.source import open_source
from nucmon.engine.startup import plan_startup
from nucmon.metrics.figures import figures
from nucmon.metrics.interval import Interval
from nucmon.settings.assignments import parse_assignments
from nucmon.source import Request

DATA = Path(__file__).with_name("data")


def request_for(line, **request):
    return Request(settings=[tuple(pair.split("=", 1)) for pair in line.split()], **request)


def planned(line, **request):
    return plan_startup(request_for(line, **request))


def running(line, **request):
    return closing(open_source(request_for(line, **request)))


def change(source, line):
    return source.change(*parse_assignments(source.description.parameters, line))


def stretch(source, seconds, settle_s=0.0):
    """The interval of so many virtual seconds, after a time to settle."""
    source.advance(source.now() + settle_s)
    source.sample()  # the very first is the zero point, wherever the clock stands
    before = source.sample()
    source.advance(source.now() + seconds)
    source.finished()  # raises if the engine has failed
    return Interval(source.description.tables, before, source.sample())


def over(source, seconds, settle_s=0.0):
    return figures(stretch(source, seconds, settle_s))


def measured(line, seconds, settle_s=0.0, **request):
    with running(line, **request) as source:
        return over(source, seconds, settle_s)
