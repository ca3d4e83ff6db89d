"""Every setting of the embedded engine: nucmon's own, and ADARUN's."""

from nucmon.adabas.adarun import ACTED_ON, IGNORED
from nucmon.adabas.nucleus.autotune import AUTOTUNE
from nucmon.adabas.nucleus.hardware import GOVERNED, MACHINE, MODELLED, PRIORITIES
from nucmon.settings.parameter import Parameter, Unit

MAX_NUCLEI = 32

_NUCLEI = Parameter(
    "nuclei",
    Unit.COUNT,
    "Nuclei that serve the database. The default is 2 in a cluster, and otherwise 1.",
    "Cluster",
    default=1,
    minimum=1,
    maximum=MAX_NUCLEI,
)

WORKLOAD = (
    Parameter(
        "workload",
        Unit.CHOICE,
        "What the built-in users run: a mix of order-entry transactions, a short card transaction "
        "that always updates, or `mixed`, which is interactive users beside batch jobs.",
        "Workload",
        default="update",
        choices=("update", "read-only", "update-heavy", "debit-credit", "mixed"),
    ),
    Parameter(
        "workload.users",
        Unit.COUNT,
        "Built-in users, spread over the nuclei. With workload.rate, it is the most transactions "
        "that can be under way at once.",
        "Workload",
        default=200,
        minimum=0,
        maximum=100_000,
    ),
    Parameter(
        "workload.think",
        Unit.SECONDS,
        "A user's mean pause between transactions. 0 is flat out.",
        "Workload",
        default=0.7,
        minimum=0,
        maximum=3600,
    ),
    Parameter(
        "workload.rate",
        Unit.DECIMAL,
        "Transactions a second that arrive whether or not the last has ended. Each waits in a "
        "backlog until a user is free. With 0, users pause for workload.think instead.",
        "Workload",
        default=0.0,
        minimum=0,
        maximum=1_000_000,
    ),
    Parameter(
        "workload.routing",
        Unit.CHOICE,
        "How the arrivals of workload.rate find a nucleus. With `fixed`, each nucleus gets its "
        "share. With `shared`, all wait in one queue, and a nucleus that has room takes the next.",
        "Workload",
        default="fixed",
        choices=("fixed", "shared"),
    ),
    Parameter(
        "workload.interactive_pct",
        Unit.PERCENT,
        "In `mixed`, the share of all processors that the interactive users try to use. They "
        "adjust their pauses to reach it. Without it, they pause for workload.think.",
        "Workload",
        minimum=0,
        maximum=100,
    ),
    Parameter(
        "workload.favoured_pct",
        Unit.PERCENT,
        "In `mixed`, the share of all processors that favoured jobs try to use. They are the kind "
        "of work that a dedicated server is sold for.",
        "Workload",
        default=0.0,
        minimum=0,
        maximum=100,
    ),
    Parameter(
        "workload.batch_pct",
        Unit.PERCENT,
        "In `mixed`, the share of all processors that the batch jobs try to use. Without it, they "
        "never pause.",
        "Workload",
        minimum=0,
        maximum=100,
    ),
    Parameter(
        "workload.batch_jobs",
        Unit.COUNT,
        "In `mixed`, batch jobs, which use the CPU that is left. The default is 3 for each "
        "processor, at least 4, and on a governed machine at least 1 for each 100 CPW, up to 50.",
        "Workload",
        minimum=0,
        maximum=30_000,
    ),
    Parameter(
        "workload.heavy_jobs",
        Unit.COUNT,
        "In `mixed`, CPU-heavy jobs at interactive priority that never pause.",
        "Workload",
        default=0,
        minimum=0,
        maximum=1000,
    ),
    Parameter(
        "workload.hot_pct",
        Unit.PERCENT,
        "The share of transactions that are sent to the first warehouse, on top of its usual "
        "share, so that they compete for its records.",
        "Workload",
        default=0.0,
        minimum=0,
        maximum=100,
    ),
    Parameter(
        "workload.warehouses",
        Unit.COUNT,
        "The size of a new database, at about 1.3 MB of disk a warehouse.",
        "Workload",
        default=16,
        minimum=1,
        maximum=65_535,
        live=False,
    ),
)

_CLUSTER_ENDS = max(n for n, parameter in enumerate(ACTED_ON) if parameter.group == "Cluster") + 1

PARAMETERS = {
    parameter.name: parameter
    for parameter in (
        *ACTED_ON[:_CLUSTER_ENDS],
        _NUCLEI,
        *ACTED_ON[_CLUSTER_ENDS:],
        *WORKLOAD,
        *PRIORITIES,
        MACHINE,
        *MODELLED,
        *GOVERNED,
        *AUTOTUNE,
        *IGNORED,
    )
}
"""By name, in the order that forms and displays show them."""
