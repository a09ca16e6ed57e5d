"""Several passes at once on a CPU, each on its share of torch's threads.

Between its large matrix products a model runs small operators, which can't keep two cores busy.
"""

import ctypes
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress

import torch

_OMP_PAUSE_SOFT = 1
_own = threading.local()


def can_split(count: int) -> bool:
    return 1 < count <= torch.get_num_threads() and not hasattr(_own, "is_lane")


@contextmanager
def lanes(count: int) -> Iterator[Executor]:
    threads = torch.get_num_threads()

    def start() -> None:
        _own.is_lane = True
        torch.get_num_threads()  # a thread's first call takes on whatever was last set
        torch.set_num_threads(threads // count)

    release_threads()
    pool = ThreadPoolExecutor(count, "lane", start)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)  # which new threads start with


def release_threads() -> None:
    """Before another thread takes over the models. While OpenMP has more threads than there are
    cores, idle ones included, they all sleep between operators."""
    with suppress(AttributeError, OSError, TypeError):  # it isn't OpenMP 5, or isn't in reach
        ctypes.CDLL(None).omp_pause_resource_all(_OMP_PAUSE_SOFT)
