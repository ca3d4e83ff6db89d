"""The screens, in the order of their keys."""

from nucmon.source import Description
from nucmon.ui.screens.activity import Activity
from nucmon.ui.screens.cluster import Cluster
from nucmon.ui.screens.console import Console
from nucmon.ui.screens.disk import Disk
from nucmon.ui.screens.overview import Overview
from nucmon.ui.screens.parameters import Parameters
from nucmon.ui.screens.screen import Screen
from nucmon.ui.screens.status import Status
from nucmon.ui.screens.users import Users

SCREENS = (Overview, Activity, Status, Disk, Cluster, Users, Parameters, Console)


def offered(description: Description) -> list[type[Screen]]:
    """The screens that this source has something for."""
    tables = {table.name for table in description.tables}
    return [
        screen
        for screen in SCREENS
        if (not screen.tables or tables.intersection(screen.tables))
        and (screen is not Parameters or description.parameters)
    ]
