"""Gives back memory that Python and DuckDB have freed, and that glibc would keep.

With another C library, these functions do nothing.
"""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_THRESHOLD_BYTES = 2**20


def keep_heaps_small() -> None:
    """Make new threads share a heap, which shrinks when its end is free, in the whole process.

    By default each thread may get a heap that keeps its own free memory, and the thresholds rise
    with the largest buffer that was freed, to as much as 64 MB.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, _THRESHOLD_BYTES)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _THRESHOLD_BYTES)


def return_freed_memory() -> None:
    """Return the free pages in the middle of the heaps."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
