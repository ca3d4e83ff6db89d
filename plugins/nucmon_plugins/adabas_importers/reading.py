"""The earlier name of `nucmon.importing.reading`."""

from nucmon.importing.reading import CLOCK, NUMBER, Handler, Reader, number, plain, seconds

__all__ = ["CLOCK", "NUMBER", "Handler", "Reader", "number", "plain", "seconds"]
