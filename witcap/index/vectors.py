"""FAISS: loading it safely, reading and writing its files, and searching on a CPU or a GPU."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

if sys.platform != "linux":
    # There torch and FAISS each bring an OpenMP runtime, and the second to load aborts otherwise.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")

import faiss

if sys.platform != "linux":
    faiss.omp_set_num_threads(1)

GPU_LIMIT = 2048  # on results and on probes


def exact(width: int) -> Any:
    return faiss.IndexFlatIP(width)


def to_gpu(index: Any) -> Any:
    """The same index on the first GPU, or itself when FAISS sees none."""
    if faiss.get_num_gpus() == 0:  # moving it anyway would silently give an empty index
        return index
    return faiss.index_cpu_to_gpu(faiss.StandardGpuResources(), 0, index)


def read(path: Path, writable: bool = False) -> Any:
    """Mapped from disk unless `writable`: adding to a mapped index aborts the process."""
    mapped = not writable and sys.platform != "win32"
    return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC if mapped else 0)


def write(index: Any, path: Path) -> None:
    # Through Python's file, a full disk is an OSError like any other.
    with path.open("wb") as file:
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))


def nearest(index: Any, queries: np.ndarray, count: int) -> list[list[tuple[int, float]]]:
    """For each query, ids and scores, best first, without FAISS's -1 padding."""
    count = min(count, index.ntotal)
    if count == 0:
        return [[] for _ in queries]
    if faiss.get_num_gpus():
        count = min(count, GPU_LIMIT)
    scores, ids = index.search(np.ascontiguousarray(queries, np.float32), count)
    return [
        [(number, score) for number, score in zip(*pair, strict=True) if number >= 0]
        for pair in zip(ids.tolist(), scores.tolist(), strict=True)
    ]
