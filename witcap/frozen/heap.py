"""What glibc's allocator does with freed memory. Other systems are left as they are."""

import ctypes
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def keep_freed_memory() -> None:
    """glibc gives each large tensor back to the system, and faulting the next one in takes up to a
    third of a forward pass."""
    if glibc := _glibc():
        glibc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        glibc.mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        glibc.mallopt(_M_ARENA_MAX, 1)  # or each thread would keep as much


def give_back_holes() -> None:
    """Small lasting objects split the freed blocks, so a long run's heap would keep growing."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
