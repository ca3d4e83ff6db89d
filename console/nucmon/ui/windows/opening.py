"""Opens a row, a user, a file, a program or a finding's culprit in a window."""

from collections.abc import Sequence
from functools import partial

from nucmon.diagnosis.findings import Finding
from nucmon.diagnosis.wording import parts
from nucmon.metrics.schema import Row
from nucmon.ui.draw.lines import Chunk, Line, hang
from nucmon.ui.model.frame import Frame
from nucmon.ui.model.offer import has_standard_screens
from nucmon.ui.panels.declared_grid import declared_grid
from nucmon.ui.panels.grid import Grid, Subject
from nucmon.ui.shell import Shell
from nucmon.ui.windows.actions import ActionWindow
from nucmon.ui.windows.details import details
from nucmon.ui.windows.subjects import Describer, title_of
from nucmon.ui.windows.window import Window, Write

_LABEL_WIDTH = 10


def open_row(shell: Shell, grid: Grid, row: Row) -> None:
    """Opens the thing that a row stands for, or else the row itself. Both show all its columns."""
    fields = details(grid, row)
    if grid.subject and row.get(grid.subject.value) is not None:
        open_subject(shell, grid.subject, row, fields)
        return
    name = " ".join(str(row.get(key)) for key in grid.identity).strip()
    has_links = has_standard_screens(shell.cursor.frame.description)

    def write(frame: Frame, width: int) -> list[Line]:
        links = _describer(shell, frame, width).mentioned(row) if has_links else []
        return [*links, *[[]] * bool(links), *fields(frame, width)]

    title = f"{grid.title}: {name}" if name else grid.title
    shell.window = ActionWindow(shell, title, write, grid.table, row)


def open_subject(shell: Shell, subject: Subject, row: Row, fields: Write | None = None) -> None:
    def write(frame: Frame, width: int) -> list[Line]:
        lines = _describer(shell, frame, width).describe(subject, row)
        if fields:
            lines += [[], [Chunk("The opened row", "title")], *fields(frame, width)]
        return lines

    frame = shell.cursor.frame
    table = "users" if subject is Subject.USER and not frame.users.is_another(row) else ""
    shell.window = ActionWindow(shell, title_of(subject, row, frame), write, table, row)


def open_culprit(shell: Shell, finding: Finding) -> bool:
    """Opens the user or process behind a finding, and says whether there is one to open."""
    frame, culprit = shell.cursor.frame, finding.advice.culprit
    if culprit is None or culprit.number is None:
        return False
    description = frame.description
    pages = description.look.pages if description.look else ()
    for listing in (each for page in pages for view in page.views for each in view.listings):
        grid = declared_grid(listing, description.tables)
        if row := next((r for r in grid.rows(frame) if r.get("pid") == culprit.number), None):
            open_row(shell, grid, row)
            return True
    if has_standard_screens(description) and "users" in frame.track.offer.tables:
        open_subject(shell, Subject.USER, {"user": culprit.number})
        return True
    return False


def open_finding(shell: Shell, finding: Finding) -> None:
    shell.window = Window(shell, finding.advice.title, partial(finding_lines, finding), 110)


def finding_lines(
    finding: Finding, frame: Frame, width: int, only: Sequence[str] = ()
) -> list[Line]:
    """Writes all that is known of a finding, or only the parts with these labels."""
    told = dict(parts(finding, lambda t: f"{frame.wall_time(t):%H:%M:%S}"))
    labels = [label for label in only or told if label in told]
    return [line for t in labels for line in hang(Chunk(t, "dim"), _LABEL_WIDTH, told[t], width)]


def _describer(shell: Shell, frame: Frame, width: int) -> Describer:
    return Describer(frame, width, partial(open_subject, shell), shell.cursor.jump)
