import shutil
from pathlib import Path

import pytest
import torch
import toy
from safetensors.torch import load_file, save_file

from witcap.frozen import catalogue
from witcap.store import upgrade
from witcap.store.checkpoint import SHIPPED, Checkpoint
from witcap.text import rules


def frozen_models(checkpoint):
    return [value for value in checkpoint.settings.values() if isinstance(value, dict)]


def test_a_new_checkpoint_describes_its_frozen_models_and_its_text_rules(tiny, adapter):
    counts = {"embedder": 1, "generator": 2, "adapter": 2, "reranker": 0, "matcher": 1}
    for name, count in counts.items():
        checkpoint = Checkpoint.read(tiny.folder / name)
        models = frozen_models(checkpoint)
        assert (checkpoint.format_version, checkpoint.settings["text_rules"]) == (3, rules.CURRENT)
        assert len(models) == count and all(m["revision"] and m["text"]["length"] for m in models)
    assert Checkpoint.read(tiny.embedder).settings["backbone"]["image"] == {
        "size": [16, 16], "fit": "squash", "interpolation": "bicubic",
        "mean": [0.5] * 3, "std": [0.5] * 3,
    }  # fmt: skip


@pytest.mark.parametrize("name", ["heads", "lstm", "t5", "matcher"])
def test_the_shipped_checkpoints_name_pinned_revisions(name):
    models = frozen_models(Checkpoint.shipped(name))
    pins = [catalogue.REVISIONS[m["name"].replace("timm:", "timm/")] for m in models]
    assert models and [m["revision"] for m in models] == pins


def test_the_shipped_rankers_know_the_shipped_heads():
    digests = {Checkpoint.shipped(n).settings["embedder_digest"] for n in ("reranker", "matcher")}
    assert digests == {Checkpoint.shipped("heads").digest()}


def test_format_1_gets_the_revision_that_its_release_downloaded():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    old = {"signals": [], "embedder_digest": "", "text_encoder": name}
    model = upgrade.checkpoint_settings("matcher", old, 1)["text_encoder"]
    assert model["revision"] == "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"


@pytest.mark.parametrize("given", ["./t5", "t5/"])
def test_a_path_is_a_folder_even_if_a_shipped_model_has_its_name(witcap, tiny, given):
    shutil.copytree(tiny.generator, "t5")
    assert Checkpoint.find(Path(given), "generator").folder == Path("t5")
    command = ["caption", tiny.image, "--json", *tiny.caption_options[2:], "--generator"]
    ours, expected = (witcap(*command, name).json["captions"] for name in (given, tiny.generator))
    assert ours == [caption | {"generator": "t5"} for caption in expected]


def test_a_bare_name_is_the_shipped_model_and_a_folder_that_it_hides_gets_a_note(tiny, noted):
    assert Checkpoint.find("t5", "generator").folder == SHIPPED / "t5" and noted == []
    shutil.copytree(tiny.generator, "t5")
    assert Checkpoint.find("t5", "generator").folder == SHIPPED / "t5"
    assert noted == ["Using the shipped t5. For the folder here, give ./t5"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text_rules": rules.CURRENT + 1}, "newer"),
        ({"architecture": "other"}, "damaged"),
        ({"backbone": {"name": "a/b", "colour": "red"}}, "damaged"),
        ({}, "NaN"),
    ],
)
def test_a_checkpoint_that_cant_be_honoured_is_refused(witcap, tiny, change, cause):
    folder = shutil.copytree(tiny.embedder, Path("model"))
    with toy.edited_settings(folder) as settings:
        settings |= change
    tensors = load_file(tiny.embedder / "model.safetensors")
    broken = torch.full_like(tensors["image_head"], torch.nan)
    save_file(tensors | {"image_head": broken}, folder / "model.safetensors")
    result = witcap("eval", "ranking", tiny.val, "--embedder", folder, *tiny.rank_options)
    result.assert_error("model", cause)
