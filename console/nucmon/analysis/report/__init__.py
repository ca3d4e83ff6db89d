"""The report on a run. `contents` collects it, and `text` and `html` write it out."""

from nucmon.analysis.report.contents import (
    MODELLED,
    Report,
    build_report,
    change_text,
    differences_section,
    setting_text,
)

__all__ = [
    "MODELLED",
    "Report",
    "build_report",
    "change_text",
    "differences_section",
    "setting_text",
]
