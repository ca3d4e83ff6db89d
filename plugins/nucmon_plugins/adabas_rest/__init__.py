"""Adabas on Linux, Unix and Windows, through its REST administration server."""

from nucmon.errors import InputError
from nucmon.source import Request, Source


def open_source(request: Request) -> Source:
    raise InputError("the source adabas is not available yet")
