"""The host's screens and alerts."""

from nucmon.source.look import Alert, Cell, Group, Look, Page, RowList, View

_PROCESSES = RowList(
    "Processes",
    "processes",
    (
        Cell("name", "Name", 15, grow=12),
        Cell("pid", "PID"),
        Cell("user", "User", 8, grow=4, rank=2),
        Cell("parent", "Parent", rank=5),
        Cell("state", "State", 9),
        Cell("priority", "Pty", 4),
        Cell("threads", "Threads", rank=4),
        Cell("cpu_us", "CPU", grow=24),
        Cell("resident_bytes", "Memory", rank=1),
        Cell("read_bytes", "Read/s"),
        Cell("write_bytes", "Write/s"),
    ),
    order="CPU",
    then="Memory",
)
_THREADS = RowList(
    "Busy threads",
    "threads",
    (
        Cell("name", "Name", 15, grow=12),
        Cell("thread", "Thread"),
        Cell("process", "Process", 15, grow=12),
        Cell("pid", "PID"),
        Cell("cpu_us", "CPU", grow=24),
        Cell("read_bytes", "Read/s"),
        Cell("write_bytes", "Write/s"),
    ),
    order="CPU",
    empty="No thread used a processor or a disk",
)
_PROCESSORS = RowList(
    "Processors",
    "processors",
    (
        Cell("processor", "No.", 4),
        Cell("busy_us", "Busy", grow=40, over="capacity_us"),
        Cell("user_us", "User", over="capacity_us"),
        Cell("kernel_us", "Kernel", over="capacity_us"),
        Cell("cpu_interrupt_us", "Interrupt", over="capacity_us"),
        Cell("cpu_softirq_us", "Soft int", over="capacity_us"),
        Cell("cpu_steal_us", "Steal", over="capacity_us"),
        Cell("iowait_us", "I/O wait", over="capacity_us"),
    ),
)
_DISKS = RowList(
    "Disks",
    "disks",
    (
        Cell("volume", "Device", 9, grow=6),
        Cell("reads", "Reads/s"),
        Cell("writes", "Writes/s"),
        Cell("read_bytes", "Read/s"),
        Cell("write_bytes", "Written/s"),
        Cell("read_us", "Rd time", over="reads"),
        Cell("write_us", "Wr time", over="writes"),
        Cell("read_bytes", "Rd size", over="reads", rank=1),
        Cell("write_bytes", "Wr size", over="writes", rank=1),
        Cell("busy_us", "Busy", grow=40),
    ),
    empty="This machine shows no disk",
)

_TIME = Group("CPU", ("user_pct", "kernel_pct", "cfint_pct", "iowait_pct"), True)
_PRESSURE = Group("Pressure", ("stall_cpu_pct", "stall_memory_pct", "stall_io_pct"), True)
_TRANSFERS = Group("Disk transfers", ("read_bytes_per_s", "write_bytes_per_s"))
_LOAD = Group(
    "Load",
    (
        "cpu_busy_pct",
        "steal_pct",
        "load",
        "switches_per_s",
        "interrupts_per_s",
        "processes",
        "threads",
    ),
)
_MEMORY = Group(
    "Memory and paging",
    (
        *("memory_pct", "available_bytes", "cached_bytes", "swap_used_bytes"),
        *("faults_per_s", "major_faults_per_s", "swap_in_bytes_per_s", "swap_out_bytes_per_s"),
    ),
)

LOOK = Look(
    ("cpu_busy_pct", "cfint_pct", "switches_per_s", "memory_pct", "disk_busy_pct", "load"),
    (
        Page(
            "Activity",
            "Every process, and every thread that did something, the busiest first. Open a process "
            "to change its priority, or to hold or release it.",
            (View((_PROCESSES,)), View((_THREADS,))),
            ("WRKSYSACT",),
        ),
        Page(
            "Overview",
            "CPU, pressure and disk transfers over time.",
            (View(charts=(_TIME, _PRESSURE, _TRANSFERS), readings=(_LOAD, _MEMORY)),),
        ),
        Page(
            "Status",
            "Each processor's time, the load, memory and paging.",
            (
                View(
                    (_PROCESSORS,),
                    (Group("Over time", ("memory_pct", "major_faults_per_s", "switches_per_s")),),
                    (_LOAD, _MEMORY),
                ),
            ),
            ("WRKSYSSTS",),
        ),
        Page(
            "Disk",
            "Requests, sizes, latency and busy share for each disk.",
            (View((_DISKS,), (Group("Over time", (*_TRANSFERS.figures, "disk_busy_pct")),)),),
            ("WRKDSKSTS",),
        ),
    ),
    (
        Alert("cpu_saturated", "The processors are saturated", "cpu_busy_pct", 95, 80, 10),
        Alert(
            "steal", "The hypervisor gives this machine's time to others", "steal_pct", 20, 10, 5
        ),
        Alert("memory_low", "Memory is nearly used up", "memory_pct", 95, 90, 3, "error"),
        Alert("memory_stall", "Tasks wait for memory", "stall_memory_pct", 10, 3, 3),
        Alert("disk_saturated", "A disk is saturated", "disk_busy_pct", 90, 70, 5),
    ),
)
