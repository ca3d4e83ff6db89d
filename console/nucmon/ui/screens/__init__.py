"""The screens, in the order of their keys."""

from nucmon.diagnosis.adviser import rule_names
from nucmon.metrics.tables import STANDARD
from nucmon.source import Description
from nucmon.source.look import Page, RowList, View
from nucmon.ui.screens.activity import Activity
from nucmon.ui.screens.advice import Advice
from nucmon.ui.screens.cluster import Cluster
from nucmon.ui.screens.console import Console
from nucmon.ui.screens.declared import Declared
from nucmon.ui.screens.disk import Disk
from nucmon.ui.screens.overhead import Overhead
from nucmon.ui.screens.overview import Overview
from nucmon.ui.screens.parameters import Parameters
from nucmon.ui.screens.screen import Screen
from nucmon.ui.screens.status import Status
from nucmon.ui.screens.users import Users

SCREENS = (Overview, Activity, Status, Disk, Cluster, Users, Parameters, Console, Advice, Overhead)


def offered(description: Description) -> list[type[Screen]]:
    """The screens that this source has something for."""
    tables = set() if description.look else {table.name for table in description.tables}
    standard = [
        screen
        for screen in SCREENS
        if (not screen.tables or tables.intersection(screen.tables))
        and (screen is not Parameters or description.parameters)
        and (screen is not Advice or rule_names(description))
    ]
    declared = [Declared.of(page, leads=page.name == Overview.name) for page in _pages(description)]
    first = sum(bool(screen.tables) for screen in standard if screen is not Overhead)
    return [*standard[:first], *declared, *standard[first:]]


def _pages(description: Description) -> tuple[Page, ...]:
    """A source with no look gets one screen for all the tables that are its own."""
    if description.look:
        return description.look.pages
    known = {table.name for table in STANDARD}
    own = [table for table in description.tables if table.name not in known and table.columns]
    views = tuple(View((RowList(table.help or table.name, table.name),)) for table in own)
    return (Page("Tables", "The tables that only this source has.", views),) if views else ()
