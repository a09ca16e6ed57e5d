"""A ranker's weights go to its signals by name."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import toy
from safetensors.torch import load_file, save_file

from witcap.errors import WitcapError
from witcap.figure import Context
from witcap.rank.matcher import Matcher
from witcap.rank.reranker import Reranker
from witcap.store.checkpoint import Checkpoint

CPU = torch.device("cpu")
KINDS = ["reranker", "matcher"]


def weights(kind, folder):
    if kind == "reranker":
        return Reranker.load(Checkpoint.read(folder), CPU).model.state_dict()
    return Matcher.load(folder, None, CPU).model.state_dict()


@pytest.mark.parametrize("kind", KINDS)
def test_another_order_changes_nothing_and_a_missing_signal_has_no_weight(tiny, kind):
    folder = shutil.copytree(tiny.folder / kind, Path("older"))
    with toy.edited_settings(folder) as settings:
        settings |= {
            "signals": settings["signals"][:0:-1],
            "situations": settings["situations"][::-1],
        }
    stored, expected = load_file(tiny.folder / kind / "model.safetensors"), {}
    for name, tensor in stored.items():
        expected[name] = tensor.clone()
        if name.endswith(("own", "calibration")):
            stored[name] = stored[name].flip(0)
        if name.endswith(("prior", "shared", "own")):
            stored[name] = stored[name][..., 1:].flip(-1)
            expected[name][..., 0] = 0
    save_file(stored, folder / "model.safetensors")
    torch.testing.assert_close(dict(weights(kind, folder)), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_a_signal_that_this_witcap_lacks_is_refused(tiny, kind):
    folder = shutil.copytree(tiny.folder / kind, Path("newer"))
    with toy.edited_settings(folder) as settings:
        settings["signals"][0] = "rhyme"
    with pytest.raises(WitcapError, match="rhyme"):
        weights(kind, folder)


def test_a_ranker_finds_its_embedder_inside_or_beside_it_and_takes_no_other(tiny):
    folder = shutil.copytree(tiny.reranker, Path("reranker"))
    (folder / "embedder").rename("heads")
    assert Reranker.load(Checkpoint.read(folder), CPU).embedder.width == 33
    with toy.edited_settings(Path("heads")) as settings:
        settings["hub_weight"] = 0.0
    with pytest.raises(WitcapError, match="missing or changed"):
        Reranker.load(Checkpoint.read(folder), CPU)


def test_a_matcher_with_no_calibration_for_lists_uses_its_one_for_strangers(tiny):
    folder = shutil.copytree(tiny.matcher, Path("older"))
    stored = load_file(folder / "model.safetensors")
    stored["calibration"] = torch.tensor([[2.0, 0.0]]).repeat(len(stored["calibration"]), 1)
    save_file(stored, folder / "model.safetensors")
    matcher, scores = Matcher.load(folder, None, torch.device("cpu")), np.log([2, 1]) / 2
    assert matcher.fits(scores, Context()) == pytest.approx([2 / 3, 1 / 2])
    assert matcher.probabilities(scores, Context(), 2) == pytest.approx([0.4, 0.2])
