"""Reviews the settings of a Linux nucleus. No rule of the mainframe is applied to them."""

from collections.abc import Iterator

from nucmon.adabas.linux.files.settings import NucleusSettings
from nucmon.formats.text import clean
from nucmon.settings.finding import SettingFinding

_UNCHECKED = (
    "these are the parameters of Adabas for Linux, Unix and Windows. nucmon checks how they are "
    "written, but does not know their upper limits"
)


def review_settings(settings: NucleusSettings) -> list[SettingFinding]:
    """Everything that can be said about the file without a measurement, in line order."""
    findings = [*settings.findings, *_disagreements(settings), *_failures(settings)]
    findings.sort(key=lambda finding: finding.line or 0)
    if not settings.values:
        message = "the file gives no parameter of the nucleus"
        return [*findings, SettingFinding("warning", "ADANUC", message)]
    return [*findings, SettingFinding("info", "ADANUC", _UNCHECKED)]


def _disagreements(settings: NucleusSettings) -> Iterator[SettingFinding]:
    values, lines = settings.values, settings.lines
    if values.get("DBID", settings.dbid) != settings.dbid:
        message = f"DBID={values['DBID']}, but this is the file of database {settings.dbid}"
        yield SettingFinding("warning", "DBID", message, lines["DBID"])
    if (port := values.get("SSLPORT")) and port == values.get("PORTNUMBER"):
        message = f"SSLPORT and PORTNUMBER are both {port}, and only one can have that port"
        yield SettingFinding("warning", "SSLPORT", message, lines["SSLPORT"], ("PORTNUMBER",))


def _failures(settings: NucleusSettings) -> Iterator[SettingFinding]:
    """The nucleus's own errors. Only a fatal one means that it did not run."""
    for line, message in settings.messages:
        if message.severity in "EF":
            text = clean(f"the nucleus logged {message.id}: {message.text[:200]}")
            yield SettingFinding(
                "error" if message.severity == "F" else "warning", "ADANUC", text, line
            )
