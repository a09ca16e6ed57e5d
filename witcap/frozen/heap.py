"""The process's resources: freed blocks, compiled kernels and idle threads."""

import ctypes
import os
import platform
import sys
import threading
from contextlib import suppress
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_OMP_PAUSE_SOFT = 1
_BLOCK, _MOST_KEPT = 16 << 20, 700 << 20


def keep_freed_memory() -> None:
    """glibc gives each large tensor back to the system, and faulting the next one in takes up to a
    third of a forward pass."""
    if glibc := _glibc():
        glibc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        glibc.mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT)
        glibc.mallopt(_M_ARENA_MAX, 1)  # or each thread would keep as much


def prepare_memory(megabytes: int) -> None:
    """Fault in what the weights will take, on the core that is idle while torch is imported."""

    def touch(glibc: ctypes.CDLL) -> None:
        blocks = [glibc.malloc(_BLOCK) for _ in range((megabytes << 20) // _BLOCK)]
        for block in filter(None, blocks):
            ctypes.memset(block, 0, _BLOCK)
        for block in blocks:
            glibc.free(block)

    if (glibc := _glibc()) and "torch" not in sys.modules:
        threading.Thread(target=touch, args=[glibc], daemon=True).start()


def keep_few_kernels() -> None:
    """Before a model runs. oneDNN and torch each keep 1,024 compiled kernels, one for each shape.
    Captioning meets ever new shapes, and would fill 300 MB with them for no gain in speed."""
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "384")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "192")


def give_back_holes() -> None:
    """Small lasting objects split the freed blocks, so a long run's heap would keep growing."""
    if glibc := _glibc():
        glibc.malloc_trim(0)


def release_threads() -> None:
    """Before another thread takes over the models. While OpenMP has more threads than there are
    cores, idle ones included, they all sleep between operators."""
    with suppress(AttributeError, OSError, TypeError):  # it isn't OpenMP 5, or isn't in reach
        ctypes.CDLL(None).omp_pause_resource_all(_OMP_PAUSE_SOFT)


@cache
def _glibc() -> ctypes.CDLL | None:
    if platform.libc_ver()[0] != "glibc":
        return None
    glibc = ctypes.CDLL(None)
    glibc.malloc.restype, glibc.free.argtypes = ctypes.c_void_p, [ctypes.c_void_p]
    return glibc
