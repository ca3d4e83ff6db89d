"""The released name of `nucmon.analysis.report.text`."""

from nucmon.analysis.report.text import paragraph, report_lines, summary_lines

__all__ = ["paragraph", "report_lines", "summary_lines"]
