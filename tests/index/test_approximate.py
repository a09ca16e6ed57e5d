import numpy as np
import pytest
import torch

from witcap.errors import WitcapError
from witcap.index import approximate, vectors
from witcap.index.spool import Spool

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    ("count", "memory", "expected"),
    [
        (50, 1, "Flat"),
        (100_000, 8e9, "Flat"),
        (1_000_000, 8e9, "Pad784,IVF4096,SQ8"),
        (5_500_000, 8e9, "Pad784,IVF8192,SQ8"),
        (5_500_000, 3e9, "Pad784,IVF8192,SQ4"),
        (37_000_000, 8e9, "OPQ48_384,IVF16384,PQ48"),
    ],
)
def test_the_type_follows_the_size_and_the_budget(count, memory, expected):
    assert approximate.choose_type(count, 769, memory) == expected


def test_an_impossible_budget_is_an_error():
    with pytest.raises(WitcapError, match="--memory"):
        approximate.choose_type(37_000_000, 769, 10**9)


def random_vectors(count, seed, width=15):
    return np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32)


def spooled(path, stored):
    spool = Spool(path, stored.shape[1])
    spool.append(stored)
    return spool


def recall(index, stored, queries):
    exact = np.argsort(-queries @ stored.T)[:, :10]
    found = [[number for number, _ in hits] for hits in vectors.nearest(index, queries, 10)]
    return np.mean([np.isin(row, hits) for row, hits in zip(exact, found, strict=True)])


@pytest.mark.parametrize(("memory", "ending"), [(400_000, "SQ8"), (200_000, "SQ4")])
def test_an_approximate_index_reports_the_recall_that_it_has(tmp_path, memory, ending):
    stored = random_vectors(12_000, 0)
    built = approximate.build(spooled(tmp_path / "a", stored), random_vectors(400, 1), memory, CPU)
    vectors.write(built.index, tmp_path / "a.faiss")
    measured = recall(vectors.read(tmp_path / "a.faiss"), stored, random_vectors(300, 2))
    assert built.index_type == f"Pad16,IVF256,{ending}" and built.probes < 256
    assert (built.recall >= approximate.TARGET_RECALL) == (ending == "SQ8")
    assert measured == pytest.approx(built.recall, abs=0.025)


def test_vectors_added_later_are_found_under_their_own_ids(tmp_path):
    stored, queries = random_vectors(24_000, 0), random_vectors(400, 1)
    built = approximate.build(spooled(tmp_path / "a", stored[:12_000]), queries, 400_000, CPU)
    vectors.write(built.index, tmp_path / "a.faiss")
    index = vectors.read(tmp_path / "a.faiss", writable=True)
    approximate.extend(index, spooled(tmp_path / "b", stored[12_000:]), queries, CPU)
    assert index.ntotal == 24_000 and recall(index, stored, random_vectors(300, 2)) > 0.94


def test_lists_formed_for_the_queries_need_fewer_probes(tmp_path):
    stored = random_vectors(12_000, 0, width=32)
    narrow = random_vectors(1400, 1, width=32) * np.float32([1] * 4 + [0.01] * 28)
    spool = spooled(tmp_path / "a", stored)
    aware, unaware = (approximate.build(spool, q, 600_000, CPU) for q in (narrow, narrow[:300]))
    assert aware.probes < unaware.probes / 3
