"""Reports a suite's results as tables, as JSON and as JUnit XML."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any
from xml.etree import ElementTree

from nucmon.analysis.section import align
from nucmon.experiments.suite.gate import Status
from nucmon.experiments.suite.judging import GRAVEST_FIRST, Check, Result, gravest
from nucmon.formats.passwords import hide_passwords
from nucmon.formats.text import UNKNOWN, clean, format_change, format_number

# Most CI servers show a skipped test as a pass, so "cannot tell" is an error.
_JUNIT_TAGS: Mapping[Status, str] = {
    "failed": "failure",
    "error": "error",
    "cannot tell": "error",
    "skipped": "skipped",
}
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF), " ")


def suite_lines(results: Sequence[Result]) -> Iterator[str]:
    rows = [["Scenario", "Result", "Runs", "Checks", "ETR", "Verdict"], *map(_row, results)]
    yield from align(rows, (False, False, True, True, True, False))
    compared = [(r, check) for r in results for check in r.checks if check.figure]
    if compared:
        rows = [["Scenario", "Figure", "Baseline", "Now", "Change", "Bounds", "Result"]]
        rows += [_comparison_row(*each) for each in compared]
        yield from ("", *align(rows, (False, False, True, True, True, True, False)))
    for result in results:
        if result.status != "passed" or result.notes:
            yield from ("", *account(result))
    counts = Counter(result.status for result in results)
    yield ""
    yield ", ".join(
        f"{each}: {counts[each]}" for each in GRAVEST_FIRST if counts[each]
    ).capitalize()


def account(result: Result) -> Iterator[str]:
    """Says why a scenario did not pass, and how to look into it."""
    lines = [f"{result.member.name}: {result.status}"]
    for check in result.checks:
        if check.status != "passed":
            named = "" if check.name == "run" else f"{check.status.capitalize()}: {check.name}: "
            lines.append(f"  {named}{check.message}")
    lines += (f"  {note}" for note in result.notes)
    if result.shown and result.status != "passed":
        facts = {
            "Verdict": result.shown.sentence,
            "Replay": _replay(result),
            "Rerun": _rerun(result),
        }
        lines += (f"  {label}: {text}" for label, text in facts.items() if text)
    return map(clean, lines)


def suite_json(results: Sequence[Result]) -> dict[str, Any]:
    status = gravest(result.status for result in results)
    return {"status": status, "passed": status == "passed", "scenarios": [*map(_json, results)]}


def junit_xml(results: Sequence[Result]) -> bytes:
    """Each scenario is a suite, and each of its checks is a test case."""
    root = _element(None, "testsuites", name="nucmon", **_totals(results))
    for result in results:
        name, share_s = result.member.name, _seconds([result]) / len(result.checks)
        suite = _element(root, "testsuite", name=name, **_totals([result]))
        for check in result.checks:
            case = _element(
                suite, "testcase", name=check.name, classname=name, time=f"{share_s:.3f}"
            )
            if tag := _JUNIT_TAGS.get(check.status):
                message = f"{check.status.capitalize()}: {check.message}"
                detail = _element(case, tag, message=message)
                if tag != "skipped":
                    detail.set("type", check.status)
                    detail.text = "\n".join(account(result)).translate(_NOT_IN_XML)
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return xml + b"\n"


def _row(result: Result) -> list[str]:
    runs, shown = result.runs, result.shown
    passed = sum(check.status == "passed" for check in result.checks)
    etrs = [etr for etr in runs.figures.get("etr", ()) if etr is not None] if runs else []
    ends = dict.fromkeys(map(format_number, (min(etrs, default=None), max(etrs, default=None))))
    verdict = shown.verdict.get("problem", UNKNOWN) if shown else UNKNOWN
    return [
        clean(result.member.name),
        result.status,
        str(len(result.repeats)),
        f"{passed}/{len(result.checks)}" if result.repeats else UNKNOWN,
        " to ".join(ends),
        clean(verdict) + " (modelled)" * bool(runs and runs.modelled),
    ]


def _comparison_row(result: Result, check: Check) -> list[str]:
    figure, shift, cells = check.figure, check.shift, [UNKNOWN] * 4
    assert figure
    if shift:
        cells[:3] = (
            *map(figure.format, (shift.before, shift.after)),
            format_change(shift.change_pct),
        )
        if shift.low_pct is not None:
            cells[3] = f"{format_change(shift.low_pct)} to {format_change(shift.high_pct)}"
    return [clean(result.member.name), clean(figure.label), *cells, check.status]


def _replay(result: Result) -> str | None:
    return f"nucmon replay {shlex.quote(str(result.kept))}" if result.kept else None


def _rerun(result: Result) -> str | None:
    if result.shown is None:
        return None
    return shlex.join(["nucmon", *map(hide_passwords, result.member.arguments(result.shown.seed))])


def _json(result: Result) -> dict[str, Any]:
    runs, shown = result.runs, result.shown
    return {
        "name": result.member.name,
        "file": str(result.member.path),
        "status": result.status,
        "modelled": runs and runs.modelled,
        "verdict": (shown and shown.verdict) or None,
        "recording": result.kept and str(result.kept.absolute()),
        "replay": _replay(result),
        "rerun": _rerun(result),
        "notes": result.notes,
        "checks": [*map(_check_json, result.checks)],
        "runs": [
            {
                "seed": each.seed,
                "error": each.error or None,
                "free_pct": each.free_pct,
                "held": [outcome.held for outcome in each.outcomes],
                "figures": each.measured and each.measured.values,
            }
            for each in result.repeats
        ],
    }


def _check_json(check: Check) -> dict[str, Any]:
    found: dict[str, Any] = {"name": check.name, "status": check.status, "message": check.message}
    if check.figure:
        found |= {"figure": check.figure.name, "tolerance_pct": check.tolerance_pct}
        found |= dict.fromkeys(("before", "after", "change_pct", "low_pct", "high_pct"))
    return found | (asdict(check.shift) if check.shift else {})


def _seconds(results: Sequence[Result]) -> float:
    return sum(each.seconds for result in results for each in result.repeats)


def _totals(results: Sequence[Result]) -> dict[str, str]:
    tags = Counter(_JUNIT_TAGS.get(check.status) for result in results for check in result.checks)
    return {
        "tests": str(tags.total()),
        "failures": str(tags["failure"]),
        "errors": str(tags["error"]),
        "skipped": str(tags["skipped"]),
        "time": f"{_seconds(results):.3f}",
    }


def _element(parent: ElementTree.Element | None, tag: str, **values: str) -> ElementTree.Element:
    element = ElementTree.Element(
        tag, {k: clean(v).translate(_NOT_IN_XML) for k, v in values.items()}
    )
    if parent is not None:
        parent.append(element)
    return element
