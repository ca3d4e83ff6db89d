"""The screens, in the order of their keys."""

from nucmon.diagnosis.adviser import rule_names
from nucmon.metrics.tables import standard_form
from nucmon.metrics.top_lists import offered_lists
from nucmon.source import Description
from nucmon.source.look import Page, RowList, View
from nucmon.ui.model.offer import has_standard_screens
from nucmon.ui.screens.activity import ActivityScreen
from nucmon.ui.screens.advice import AdviceScreen
from nucmon.ui.screens.cluster import ClusterScreen
from nucmon.ui.screens.declared import DeclaredScreen
from nucmon.ui.screens.disk import DiskScreen
from nucmon.ui.screens.log import LogScreen
from nucmon.ui.screens.overhead import OverheadScreen
from nucmon.ui.screens.overview import OverviewScreen
from nucmon.ui.screens.parameters import ParametersScreen
from nucmon.ui.screens.screen import Screen
from nucmon.ui.screens.status import StatusScreen
from nucmon.ui.screens.top import TopScreen
from nucmon.ui.screens.users import UsersScreen

SCREENS = (
    OverviewScreen,
    ActivityScreen,
    StatusScreen,
    DiskScreen,
    ClusterScreen,
    UsersScreen,
    ParametersScreen,
    LogScreen,
    AdviceScreen,
    OverheadScreen,
)


def offered(description: Description) -> list[type[Screen]]:
    """Returns the screens for which this source has data, in the order of their tabs."""
    tables = {table.name for table in description.tables if has_standard_screens(description)}
    pages = _pages(description)
    replaced = {page.name.upper() for page in pages}
    standard = [
        screen
        for screen in SCREENS
        if (not screen.tables or tables.intersection(screen.tables))
        and not (screen.tables and screen.name.upper() in replaced)
        and (screen is not ClusterScreen or _may_be_cluster(description))
        and (screen is not ParametersScreen or description.parameters)
        and (screen is not AdviceScreen or rule_names(description))
    ]
    declared = [DeclaredScreen.of(page, leads=page.name == OverviewScreen.name) for page in pages]
    first = sum(bool(screen.tables) for screen in standard if screen is not OverheadScreen)
    has_top = bool(tables and offered_lists(description.tables)) and "TOP" not in replaced
    return [*standard[:first], *declared, *standard[first:], *[TopScreen] * has_top]


def _may_be_cluster(description: Description) -> bool:
    """A source with its own look has a cluster only if it counts reads of the shared cache."""
    columns = (column.name for table in description.tables for column in table.columns)
    return description.look is None or "cache_reads" in columns


def _pages(description: Description) -> tuple[Page, ...]:
    """Returns the source's own pages. Without a look, one page lists its non-standard tables."""
    if description.look:
        return description.look.pages
    own = [table for table in description.tables if table.columns and not standard_form(table)]
    views = tuple(View((RowList(table.help or table.name, table.name),)) for table in own)
    return (Page("Tables", "The tables that only this source has.", views),) if views else ()
