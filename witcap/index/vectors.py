"""FAISS: loading it safely, reading and writing its files, and searching on a CPU or a GPU."""

import os
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from witcap.progress import notes
from witcap.text.words import one_line

if sys.platform != "linux":
    # There torch and FAISS each bring an OpenMP runtime, and the second to load aborts otherwise.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")

import faiss

if sys.platform != "linux":
    faiss.omp_set_num_threads(1)

GPU_LIMIT = 2048  # on results and on probes
_GPU_SCRATCH_BYTES = 64 << 20  # FAISS would set aside 1.5 GB. It borrows more when it must.
_CPU = torch.device("cpu")


def exact(width: int) -> Any:
    return faiss.IndexFlatIP(width)


def to_gpu(index: Any, device: torch.device) -> Any:
    """The same index on this process's GPU, or itself if FAISS has none or it doesn't fit there."""
    if not _has_gpu(device):  # moving it anyway would silently give an empty index
        return index
    number = torch.cuda.current_device() if device.index is None else device.index
    try:
        (resources := faiss.StandardGpuResources()).setTempMemory(_GPU_SCRATCH_BYTES)
        return faiss.index_cpu_to_gpu(resources, number, index)
    except (RuntimeError, MemoryError) as error:
        is_full = isinstance(error, MemoryError) or "memory" in str(error).lower()
        cause = "it has too little free memory" if is_full else one_line(str(error))
        notes.warning("The index stays on the CPU, as the GPU can't take it: %s.", cause)
        return index


@cache
def _has_gpu(device: torch.device) -> bool:
    # On a broken driver FAISS aborts the process when asked, so it is asked only after torch.
    if device.type != "cuda":
        return False
    if not (count := faiss.get_num_gpus()):
        notes.warning("This FAISS finds no GPU, so the index stays on the CPU; try faiss-gpu.")
    return count > 0


def read(path: Path, writable: bool = False) -> Any:
    """Mapped from disk unless `writable`: adding to a mapped index aborts the process."""
    if not writable and sys.platform != "win32":
        return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC)
    with path.open("rb") as file:  # on Windows, FAISS itself opens only ASCII paths
        return faiss.read_index(faiss.PyCallbackIOReader(file.read))


def write(index: Any, path: Path) -> None:
    # Through Python's file, a full disk is an OSError like any other.
    with path.open("wb") as file:
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))


def nearest(
    index: Any, queries: np.ndarray, count: int, device: torch.device = _CPU
) -> list[list[tuple[int, float]]]:
    """For each query, ids and scores, best first, without FAISS's -1 padding.

    `device` is the one that `to_gpu` was given.
    """
    count = min(count, index.ntotal)
    if count == 0:
        return [[] for _ in queries]
    if _has_gpu(device):
        count = min(count, GPU_LIMIT)
    scores, ids = index.search(np.ascontiguousarray(queries, np.float32), count)
    return [
        [(number, score) for number, score in zip(*pair, strict=True) if number >= 0]
        for pair in zip(ids.tolist(), scores.tolist(), strict=True)
    ]
