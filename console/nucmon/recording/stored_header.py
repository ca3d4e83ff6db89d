"""The JSON header of a recording in format 1, declared apart from the classes that it stores.

Each form here has the same attributes as the class in its `stores`. Released recordings must keep
their meaning, so follow two rules when one of those classes changes:

- To add a field, add it here too, with the default that older recordings should get.
- To rename a field, rename it here too, and keep its key: `new: str = msgspec.field(name="old")`.
"""

from typing import ClassVar

import msgspec

from nucmon.metrics.schema import Column, Kind, OwnFigure, Table
from nucmon.recording.timeline import Run
from nucmon.settings.parameter import Parameter, Unit
from nucmon.source import Description, Operation, RowAction
from nucmon.source.look import Alert, Cell, Group, Look, Page, RowList, View

_Number = int | float  # With `float` alone, msgspec would read 80000 as 80000.0.
_Value = int | float | str | None


class StoredForm(msgspec.Struct):
    """One JSON object. Unknown keys are ignored, so that a later release can add some."""

    stores: ClassVar[type]


class StoredColumn(StoredForm):
    stores = Column
    name: str
    kind: Kind
    unit: str
    help: str


class StoredFigure(StoredForm):
    stores = OwnFigure
    name: str
    label: str
    unit: str
    help: str
    of: str = ""
    over: str = ""
    scale: _Number = 1.0
    better: str = ""


class StoredTable(StoredForm):
    stores = Table
    name: str
    help: str
    columns: tuple[StoredColumn, ...]
    figures: tuple[StoredFigure, ...] = ()


class StoredParameter(StoredForm):
    stores = Parameter
    name: str
    unit: Unit
    help: str
    group: str = ""
    default: _Value = None
    minimum: _Number | None = None
    maximum: _Number | None = None
    choices: tuple[str, ...] = ()
    live: bool = True
    per_nucleus: bool = False
    restart: bool | None = None
    restart_unverified: bool = False
    ignored: bool = False
    abbreviation: str = ""
    adabas_maximum: int | None = None
    deferred: bool = False
    takes: str = ""
    factory: _Value = None
    step: int = 1


class StoredRowAction(StoredForm):
    stores = RowAction
    table: str
    column: str
    label: str
    needs_more: bool = False
    also: tuple[str, ...] = ()


class StoredOperation(StoredForm):
    stores = Operation
    name: str
    help: str
    usage: str = ""
    changes: bool = False
    confirm: str = ""
    on_row: StoredRowAction | None = None


class StoredCell(StoredForm):
    stores = Cell
    column: str
    title: str
    width: int = 0
    grow: int = 0
    rank: int = 0
    over: str = ""
    total: bool = False


class StoredRowList(StoredForm):
    stores = RowList
    title: str
    table: str
    cells: tuple[StoredCell, ...] = ()
    order: str = ""
    then: str = ""
    empty: str = "None"


class StoredGroup(StoredForm):
    stores = Group
    title: str
    figures: tuple[str, ...]
    same_scale: bool = False


class StoredView(StoredForm):
    stores = View
    listings: tuple[StoredRowList, ...] = ()
    charts: tuple[StoredGroup, ...] = ()
    readings: tuple[StoredGroup, ...] = ()


class StoredPage(StoredForm):
    stores = Page
    name: str
    help: str
    views: tuple[StoredView, ...]
    commands: tuple[str, ...] = ()


class StoredAlert(StoredForm):
    stores = Alert
    name: str
    text: str
    value: str
    trigger: _Number
    reset: _Number
    for_s: _Number = 0.0
    level: str = "warning"


class StoredLook(StoredForm):
    stores = Look
    headline: tuple[str, ...]
    pages: tuple[StoredPage, ...]
    alerts: tuple[StoredAlert, ...] = ()
    standard_screens: bool = False


class StoredDescription(StoredForm):
    stores = Description
    name: str
    title: str
    modelled: bool
    tables: tuple[StoredTable, ...]
    parameters: tuple[StoredParameter, ...]
    operations: tuple[StoredOperation, ...]
    look: StoredLook | None = None
    confirm_changes: str = ""


class StoredRun(StoredForm):
    stores = Run
    name: str
    started: str  # ISO 8601, with the time zone
    interval_s: _Number
    seed: int
    description: StoredDescription
    settings: dict[str, _Value]
    own_alerts: tuple[str, ...] | None = None
