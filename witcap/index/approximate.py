"""Choosing an index type for a size and a memory budget, and fitting it to image queries.

Images fall between the clusters that plain k-means finds among captions. Here captions share a
list when images score them alike, and each list is known by its mean, whose product with a query
is the list's mean score. The result is an ordinary FAISS index.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from witcap.errors import WitcapError
from witcap.index.spool import Spool
from witcap.index.vectors import GPU_LIMIT, exact, faiss, to_gpu
from witcap.progress import progress

TARGET_RECALL = 0.97
# Exact search over this many takes about as long as decoding one photograph.
EXACT_UP_TO = 100_000
# FAISS wants 39 training points for each list, and 39 for each of a PQ's 256 codes.
_POINTS_PER_LIST, _PQ_CODES = 39, 256
_PQ_BYTES = 48  # the most that a GPU takes without half-precision tables
_ID_BYTES = 8
# FAISS scans with vector instructions only when the width is a multiple of this.
_LANES = 16
_TUNING_QUERIES, _TUNING_DEPTH = 300, 10
# Lists are formed in this many of the directions that queries vary in, from this many queries.
_DIRECTIONS, _FEWEST_QUERIES = 192, 1000
_ENCODER_POINTS = 50_000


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
    lists = 2 ** round(math.log2(3 * math.sqrt(count)))
    padded = width + -width % _LANES
    for bits in (8, 4):
        if count * (padded * bits // 8 + _ID_BYTES) <= memory:
            return f"Pad{padded},IVF{lists},SQ{bits}"
    if (need := count * (_PQ_BYTES + _ID_BYTES)) > memory:
        raise WitcapError(
            f"--memory: {count} captions need at least {need / 1e9:.2g} GB; allow more"
        )
    rotated = _PQ_BYTES * max(1, min(8, width // _PQ_BYTES))
    return f"OPQ{_PQ_BYTES}_{rotated},IVF{lists},PQ{_PQ_BYTES}"


def build(spool: Spool, queries: np.ndarray, memory: int, device: torch.device) -> Built:
    """Index the spool's vectors for `queries` like these."""
    index_type = choose_type(len(spool), spool.width, memory)
    if index_type == "Flat":
        index = exact(spool.width)
        for chunk in spool.chunks():
            index.add(chunk)
        return Built(index, index_type)
    index = faiss.index_factory(spool.width, index_type, faiss.METRIC_INNER_PRODUCT)
    with progress("Clustering"):
        _train(index, spool, queries, device)
    extend(index, spool, queries, device)
    with progress("Tuning"):
        return Built(index, index_type, *_tune(index, spool, queries[:_TUNING_QUERIES]))


def extend(index: Any, spool: Spool, queries: np.ndarray, device: torch.device) -> None:
    """Add to an index that `build` made approximate."""
    from faiss.contrib.ivf_tools import add_preassigned

    transform, inverted = _parts(index)
    means = inverted.quantizer.reconstruct_n(0, inverted.nlist)
    view = _view(transform.apply(queries), means)
    lists = faiss.IndexFlatL2(view.shape[1])
    lists.add(means @ view)
    lists = to_gpu(lists, device)
    with progress("Indexing", len(spool)) as advance:
        for chunk in map(transform.apply, spool.chunks()):
            add_preassigned(inverted, chunk, lists.assign(chunk @ view, 1)[:, 0])
            advance(len(chunk))
    index.ntotal = inverted.ntotal


def _train(index: Any, spool: Spool, queries: np.ndarray, device: torch.device) -> None:
    transform, inverted = _parts(index)
    sample = spool.sample(_POINTS_PER_LIST * max(inverted.nlist, _PQ_CODES))
    some = slice(None, None, 1 + len(sample) // _ENCODER_POINTS)
    transform.train(sample[some])
    sample = transform.apply(sample)
    seen = sample @ _view(transform.apply(queries), sample[some])
    clusters = faiss.Kmeans(seen.shape[1], inverted.nlist, niter=8, min_points_per_centroid=1)
    clusters.index = to_gpu(clusters.index, device)  # its own option would take every GPU
    clusters.train(seen)
    _, owners = clusters.assign(seen)
    means = np.zeros((inverted.nlist, sample.shape[1]), np.float32)
    for owner, vector in zip(owners, sample, strict=True):
        means[owner] += vector
    means /= np.bincount(owners, minlength=len(means)).clip(min=1)[:, None]
    inverted.quantizer.add(means)
    residuals = sample[some] - means[owners[some]]
    inverted.train_encoder(len(residuals), faiss.swig_ptr(residuals), None)
    index.is_trained = inverted.is_trained = True


def _parts(index: Any) -> tuple[Any, Any]:
    return faiss.downcast_VectorTransform(index.chain.at(0)), faiss.downcast_index(index.index)


def _view(queries: np.ndarray, stored: np.ndarray) -> np.ndarray:
    """A projection in which stored vectors are close when queries score them alike."""
    queries = queries[_TUNING_QUERIES:]  # tuning measures recall with queries that it hasn't seen
    spare = np.random.default_rng(0).permutation(len(stored))
    rows = np.concatenate([queries, stored[spare[: max(0, _FEWEST_QUERIES - len(queries))]]])
    powers, directions = np.linalg.eigh(rows.T @ rows / len(rows))
    # The square root would be exact for these queries. The fourth carries over to others better.
    return (directions * powers.clip(min=0) ** 0.25)[:, -_DIRECTIONS:].astype(np.float32)


def _tune(index: Any, spool: Spool, queries: np.ndarray) -> tuple[int, float]:
    """The fewest probes that reach the target recall, or come as near to it as any do."""
    truth = faiss.ResultHeap(len(queries), _TUNING_DEPTH, keep_max=True)
    start = 0
    for chunk in spool.chunks():
        scores, ids = faiss.knn(queries, chunk, _TUNING_DEPTH, faiss.METRIC_INNER_PRODUCT)
        truth.add_result(scores, ids + start)
        start += len(chunk)
    truth.finalize()
    inverted = faiss.extract_index_ivf(index)
    recalls, probes = {}, 8
    while probes <= min(inverted.nlist, GPU_LIMIT):
        inverted.nprobe = probes
        _, ids = index.search(queries, _TUNING_DEPTH)
        recalls[probes] = float((ids[:, :, None] == truth.I[:, None]).any(axis=1).mean())
        if recalls[probes] >= TARGET_RECALL:
            break
        probes = math.ceil(probes * math.sqrt(2))
    best = max(recalls.values())
    enough = TARGET_RECALL if best >= TARGET_RECALL else best - 0.005
    inverted.nprobe = probes = next(number for number in recalls if recalls[number] >= enough)
    return probes, round(recalls[probes], 3)
