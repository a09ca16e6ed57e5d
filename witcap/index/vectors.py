"""FAISS: choosing an index type for a size and a memory budget, tuning it, and using a GPU."""

import math
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

if sys.platform != "linux":
    # There torch and FAISS each bring an OpenMP runtime, and the second to load aborts otherwise.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")

import faiss

from witcap.errors import WitcapError
from witcap.progress import track

if sys.platform != "linux":
    faiss.omp_set_num_threads(1)

TARGET_RECALL = 0.96
# Exact search over this many takes about as long as decoding one photograph.
EXACT_UP_TO = 100_000
# FAISS wants 39 training points for each list, and 39 for each of a PQ's 256 codes.
_POINTS_PER_LIST, _PQ_CODES = 39, 256
_PQ_BYTES = 48  # the most that a GPU takes without half-precision tables
_ID_BYTES = 8
_GPU_LIMIT = 2048  # on results and on probes
_CHUNK = 50_000
_TUNING_QUERIES, _TUNING_DEPTH = 200, 10


@dataclass(frozen=True)
class Built:
    index: Any
    index_type: str
    probes: int | None = None
    recall: float = 1.0


def choose_type(count: int, width: int, memory: int) -> str:
    """The most exact type that fits. FAISS can move each of them to a GPU."""
    too_few_to_train = count < _POINTS_PER_LIST * _PQ_CODES
    if too_few_to_train or (count <= EXACT_UP_TO and 4 * count * width <= memory):
        return "Flat"
    lists = 2 ** round(math.log2(2 * math.sqrt(count)))
    if count * (width + _ID_BYTES) <= memory:
        return f"IVF{lists},SQ8"
    if count * (_PQ_BYTES + _ID_BYTES) > memory:
        need = count * (_PQ_BYTES + _ID_BYTES) / 1e9
        raise WitcapError(f"--memory: {count} captions need at least {need:.2g} GB; allow more")
    rotated = _PQ_BYTES * max(1, min(8, width // _PQ_BYTES))
    return f"OPQ{_PQ_BYTES}_{rotated},IVF{lists},PQ{_PQ_BYTES}"


def build(vectors: np.ndarray, queries: np.ndarray, memory: int, gpu: bool) -> Built:
    """Index `vectors`, which may be mapped from disk, and tune for `queries` like these."""
    count, width = vectors.shape
    index_type = choose_type(count, width, memory)
    index = faiss.index_factory(width, index_type, faiss.METRIC_INNER_PRODUCT)
    if index.is_trained:
        extend(index, vectors)
        return Built(index, index_type)
    lists = faiss.extract_index_ivf(index).nlist
    size = min(count, _POINTS_PER_LIST * max(lists, _PQ_CODES))
    sample = np.sort(np.random.default_rng(0).choice(count, size, replace=False))
    working = to_gpu(index) if gpu else index
    working.train(vectors[sample].astype(np.float32))
    extend(working, vectors)
    index = index if working is index else faiss.index_gpu_to_cpu(working)
    return Built(index, index_type, *_tune(index, vectors, queries[:_TUNING_QUERIES]))


def extend(index: Any, vectors: np.ndarray) -> None:
    for start in track(range(0, len(vectors), _CHUNK), "Indexing"):
        index.add(vectors[start : start + _CHUNK].astype(np.float32))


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
    if type(index).__name__.startswith("Gpu"):
        count = min(count, _GPU_LIMIT)
    scores, ids = index.search(np.ascontiguousarray(queries, np.float32), count)
    return [
        [(number, score) for number, score in zip(*pair, strict=True) if number >= 0]
        for pair in zip(ids.tolist(), scores.tolist(), strict=True)
    ]


def _tune(index: Any, vectors: np.ndarray, queries: np.ndarray) -> tuple[int, float]:
    """The fewest probes that reach the target recall, or come as near to it as any do."""
    truth = faiss.ResultHeap(len(queries), _TUNING_DEPTH, keep_max=True)
    for start in range(0, len(vectors), _CHUNK):
        chunk = vectors[start : start + _CHUNK].astype(np.float32)
        scores, ids = faiss.knn(queries, chunk, _TUNING_DEPTH, faiss.METRIC_INNER_PRODUCT)
        truth.add_result(scores, ids + start)
    truth.finalize()
    inverted = faiss.extract_index_ivf(index)
    recalls, probes = {}, 8
    while probes <= min(inverted.nlist, _GPU_LIMIT):
        inverted.nprobe = probes
        _, ids = index.search(queries, _TUNING_DEPTH)
        recalls[probes] = float((ids[:, :, None] == truth.I[:, None]).any(axis=1).mean())
        if recalls[probes] >= TARGET_RECALL:
            break
        probes = math.ceil(probes * math.sqrt(2))
    enough = min(
        TARGET_RECALL, max(recalls.values()) - 0.005 * (max(recalls.values()) < TARGET_RECALL)
    )
    inverted.nprobe = probes = next(number for number in recalls if recalls[number] >= enough)
    return probes, round(recalls[probes], 3)
