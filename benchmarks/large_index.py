"""Building and searching an index of COUNT synthetic captions, with real images as queries.

usage: large_index.py CAPTION_ROWS IMAGE_ROWS COUNT

The build is the real one, except that each caption's vector is drawn around a real caption's.
The noise has the real vectors' covariance, at a size that leaves two draws around one caption
about as alike as a real caption and its nearest neighbour.
"""

import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import torch

from witcap.embed.embedder import Embedder
from witcap.index import vectors
from witcap.index.build import build_index
from witcap.index.search import Index
from witcap.index.vectors import faiss
from witcap.sources.read import Sources
from witcap.wiki.client.cached import Client

EXACT_UP_TO = 1_000_000  # more would not fit in memory
QUERIES, EXACT_QUERIES = 300, 20


class Synthesiser:
    def __init__(self, real: np.ndarray) -> None:
        likeness = real[:, :-1] @ real[:, :-1].T - np.eye(len(real))
        self.real = real
        self.spread = float(np.sqrt((1 - likeness.max(axis=1).mean()) / real.var(axis=0).sum() / 4))

    def draws(self, count: int, size: int = 960) -> Iterator[np.ndarray]:
        chance = np.random.default_rng(0)
        for start in range(0, count, size):
            seed, *noise = self.real[chance.integers(len(self.real), size=(5, size))]
            drawn = seed + self.spread * (noise[0] - noise[1] + noise[2] - noise[3])
            drawn[:, :-1] /= np.linalg.norm(drawn[:, :-1], axis=1, keepdims=True)
            yield drawn[: count - start]


def milliseconds(search: Callable[[object], object], queries: object) -> float:
    times = []
    for query in queries:
        started = time.perf_counter()
        search(query)
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)


def main(caption_rows: str, image_rows: str, count: int, folder: Path) -> None:
    embedder, client = Embedder.find("heads", torch.device("cpu")), Client()
    real = Synthesiser(embedder.captions([f.caption for f in Sources([caption_rows]).figures()]))
    images = [client.images.load(figure.image) for figure in Sources([image_rows]).figures()][
        :QUERIES
    ]
    queries = embedder.images(images)
    with (folder / "captions.txt").open("w") as file:
        file.writelines(f"Caption {number}\n" for number in range(count))

    started, stream = time.perf_counter(), (row for rows in real.draws(count) for row in rows)
    with mock.patch.object(Embedder, "captions", lambda _, t: np.array([next(stream) for _ in t])):
        manifest = build_index(Sources([folder / "captions.txt"]), folder / "index", device="cpu")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{manifest.index_type}, {manifest.probes} probes, tuned to recall {manifest.recall}")
    print(f"build: {time.perf_counter() - started:.0f} s, {peak:.1f} GB")

    truth, exact = faiss.ResultHeap(len(queries), 10, keep_max=True), vectors.exact(embedder.width)
    start = 0
    for rows in real.draws(count):
        scores, ids = (
            torch.from_numpy(queries).mm(torch.from_numpy(rows).T).topk(min(10, len(rows)))
        )
        truth.add_result(scores.numpy(), ids.numpy() + start)
        start += len(rows)
        if count <= EXACT_UP_TO:
            exact.add(rows)
    truth.finalize()
    index = Index(folder / "index", "cpu")
    found = [[int(n.text.split()[1]) for n in index.neighbours(image, 10)] for image in images]
    recall = np.mean([np.isin(best, ours) for best, ours in zip(truth.I, found, strict=True)])
    ours = milliseconds(lambda image: index.neighbours(image, 10), images)
    print(f"recall@10 {recall:.3f}, {ours:.1f} ms for a query with its captions")
    if exact.ntotal:
        plain = milliseconds(lambda query: exact.search(query[None], 10), queries[:EXACT_QUERIES])
        print(f"exact FAISS search: {plain:.0f} ms, {plain / ours:.1f}× as long")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(sys.argv[1], sys.argv[2], int(sys.argv[3]), Path(name))
