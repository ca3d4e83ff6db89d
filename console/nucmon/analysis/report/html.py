"""Writes a report as one HTML page."""

from pathlib import Path

from nucmon.analysis.html import render
from nucmon.analysis.report.charts import Charts
from nucmon.analysis.report.contents import MODELLED, Report

_TEMPLATE = Path(__file__).with_name("report.html.jinja")


def report_html(report: Report) -> str:
    description = report.run.description
    page = render(
        _TEMPLATE,
        title=f"Report on {report.run.name}{' (modelled)' * description.modelled}",
        heading=[line for line in report.heading() if line != MODELLED],
        warning=MODELLED if description.modelled else None,
        report=report,
        charts=Charts.of(report),
    )
    return str(page)
