"""The released name of nucmon.recording.exporting."""

from nucmon.recording.exporting import EXPORTERS, Export, Exporter, exports, write_csv

__all__ = ["EXPORTERS", "Export", "Exporter", "exports", "write_csv"]
