import threading
from itertools import permutations

import numpy as np
import pytest
import torch

from witcap.errors import WitcapError
from witcap.frozen.features import text_features
from witcap.frozen.lanes import can_split, lanes
from witcap.frozen.load import find_backbone

TEXTS = [" ".join(words) for words in permutations(["red", "blue", "old", "tower", "house"], 3)][
    :48
]


@pytest.fixture
def backbone(tiny, two_threads):
    backbone = find_backbone(str(tiny.siglip), torch.device("cpu"))
    text_features(backbone, ["a house"], cached=False)
    return backbone


def test_lanes_share_the_threads_and_give_them_back(two_threads):
    with lanes(2) as pool:
        assert pool.submit(torch.get_num_threads).result() == 1
    assert torch.get_num_threads() == 2 and can_split(2) and not can_split(3)


def test_many_features_take_two_lanes_and_keep_their_order(backbone, monkeypatch):
    singly = np.vstack([text_features(backbone, [text], cached=False) for text in TEXTS])
    encode, both = backbone.encode_texts, threading.Barrier(2, timeout=60)
    monkeypatch.setattr(backbone, "encode_texts", lambda texts: (both.wait(), encode(texts))[1])
    np.testing.assert_allclose(text_features(backbone, TEXTS, cached=False), singly, atol=5e-3)
    assert len(np.unique(singly, axis=0)) == len(TEXTS)


def test_a_fault_in_a_lane_reaches_the_caller(backbone, monkeypatch):
    monkeypatch.setattr(backbone, "encode_texts", lambda ts: torch.full((len(ts), 2), torch.nan))
    with pytest.raises(WitcapError, match="NaN"):
        text_features(backbone, TEXTS, cached=False)
    assert not any(thread.name.startswith("lane") for thread in threading.enumerate())
