"""Declares the host's tables and the figures derived from them."""

from nucmon.metrics.declaring import counter, delta, gauge, key, label, rate, reading, share
from nucmon.metrics.schema import ELAPSED, OwnFigure, Table

MOST_THREADS = 128

# Counted for each processor, and totalled in `system`.
_TIMES = (
    counter("capacity_us", "All time, including idle time"),
    counter("busy_us", "Time in programs, the kernel and interrupts, or stolen"),
    counter("user_us", "Time in programs"),
    counter("kernel_us", "Time in the kernel on behalf of programs"),
    counter("iowait_us", "Idle time with a disk request outstanding"),
    counter("cfint_us", "Time in interrupts and soft interrupts, or stolen"),
    counter("cpu_work_us", "Time in programs, and in the kernel on their behalf"),
    counter("cpu_interrupt_us", "Time in interrupts"),
    counter("cpu_softirq_us", "Time in soft interrupts"),
    counter("cpu_steal_us", "Time that the hypervisor gave to others"),
)
_TRANSFERS = (
    counter("reads", "Read requests"),
    counter("writes", "Write requests"),
    counter("read_bytes", "Bytes read"),
    counter("write_bytes", "Bytes written"),
)


def _time(name: str, label: str, help: str, of: str, better: str = "") -> OwnFigure:
    return share(name, label, f"{help}, as a share of the machine", of, "capacity_us", better)


def _stall(name: str, label: str, waiting: str) -> OwnFigure:
    help = f"Pressure: the share of time in which some task waited for {waiting}"
    return share(f"stall_{name}_pct", label, help, f"stall_{name}_us", ELAPSED, "lower")


SYSTEM = Table(
    "system",
    "One row of totals for the machine",
    (
        *_TIMES,
        *_TRANSFERS,
        counter("busiest_disk_us", "Busy time of whichever disk was busiest in each interval"),
        counter("switches", "Context switches"),
        counter("interrupts", "Interrupts"),
        counter("faults", "Page faults"),
        counter("major_faults", "Page faults that had to read a disk"),
        counter("swap_in_bytes", "Bytes read from swap"),
        counter("swap_out_bytes", "Bytes written to swap"),
        counter("stall_cpu_us", "Time in which some task waited for a processor"),
        counter("stall_memory_us", "Time in which some task waited for memory"),
        counter("stall_io_us", "Time in which some task waited for I/O"),
        gauge("processors", "Logical processors"),
        gauge("load_hundredths", "The load average of the last minute, times 100"),
        gauge("processes", "Processes that nucmon can see"),
        gauge("threads", "Their threads"),
        gauge("memory_bytes", "Physical memory"),
        gauge("used_bytes", "Memory that only swapping could free"),
        gauge("available_bytes", "Memory that is available without swapping"),
        gauge("cached_bytes", "Memory that caches files"),
        gauge("swap_used_bytes", "Swap in use"),
    ),
    (
        _time("cpu_busy_pct", "CPU", "Time not idle", "busy_us"),
        _time("user_pct", "User", "Time in programs", "user_us"),
        _time("kernel_pct", "Kernel", "Time in the kernel on behalf of programs", "kernel_us"),
        _time("cfint_pct", "CFINT", "Interrupts, soft interrupts and steal", "cfint_us", "lower"),
        _time("steal_pct", "Steal", "Time the hypervisor gave to others", "cpu_steal_us", "lower"),
        _time("iowait_pct", "I/O wait", "Idle time with a disk request outstanding", "iowait_us"),
        OwnFigure(
            "load", "Load", "mean", "The last minute's load average", "load_hundredths", scale=0.01
        ),
        rate("switches", "Switches/s", "Context switches"),
        rate("interrupts", "Interrupts/s", "Interrupts"),
        reading("processes", "Processes", "Processes that nucmon can see"),
        reading("threads", "Threads", "Their threads"),
        share(
            "memory_pct",
            "Memory",
            "The share of memory that only swapping could free",
            "used_bytes",
            "memory_bytes",
        ),
        reading("available_bytes", "Available", "Memory that is available without swapping"),
        reading("cached_bytes", "File cache", "Memory that caches files"),
        reading("swap_used_bytes", "Swap used", "Swap in use"),
        rate("faults", "Faults/s", "Page faults"),
        rate("major_faults", "Major faults/s", "Page faults that had to read a disk", "lower"),
        rate("swap_in_bytes", "Swap in/s", "Bytes read from swap", "lower"),
        rate("swap_out_bytes", "Swap out/s", "Bytes written to swap", "lower"),
        rate("reads", "Reads/s", "Read requests to physical disks"),
        rate("writes", "Writes/s", "Write requests to physical disks"),
        rate("read_bytes", "Read/s", "Bytes read from physical disks"),
        rate("write_bytes", "Written/s", "Bytes written to physical disks"),
        share(
            "disk_busy_pct",
            "Disk busy",
            "The busiest disk's time with a request in progress",
            "busiest_disk_us",
            ELAPSED,
        ),
        _stall("cpu", "CPU stall", "a processor"),
        _stall("memory", "Memory stall", "memory"),
        _stall("io", "I/O stall", "I/O"),
    ),
)

PROCESSORS = Table(
    "processors", "Each logical processor", (key("processor", "Its number from 1", "id"), *_TIMES)
)

PROCESSES = Table(
    "processes",
    "Every process, and a CFINTnn for each processor",
    (
        key("task", "The process id, or CFINTnn"),
        label("name", "CFINTnn is a processor's interrupt, soft-interrupt and steal time"),
        gauge("pid", "Process id", "id"),
        gauge("parent", "Its parent's process id", "id"),
        label("user", "Its owner"),
        label("state", "running, sleeping, disk wait, held, zombie and so on"),
        gauge("priority", "Its nice value: -20 runs first, and 19 last"),
        gauge("threads", "Its threads"),
        gauge("resident_bytes", "Its memory that is in RAM"),
        counter("cpu_us", "Processor time"),
        counter("read_bytes", "Bytes that it read from disk"),
        counter("write_bytes", "Bytes that it wrote to disk"),
    ),
)

THREADS = Table(
    "threads",
    f"The {MOST_THREADS} busiest threads since the previous sample",
    (
        key("thread", "Thread id", "id"),
        label("name", "Its name"),
        gauge("pid", "Its process's id", "id"),
        label("process", "Its process's name"),
        delta("cpu_us", "Processor time"),
        delta("read_bytes", "Bytes that it read from disk"),
        delta("write_bytes", "Bytes that it wrote to disk"),
    ),
)

DISKS = Table(
    "disks",
    "Each block device that has been used",
    (
        key("volume", "The device"),
        *_TRANSFERS,
        counter("read_us", "Time of the reads"),
        counter("write_us", "Time of the writes"),
        counter("busy_us", "Time with a request in progress"),
    ),
)

TABLES = (SYSTEM, PROCESSORS, PROCESSES, THREADS, DISKS)
