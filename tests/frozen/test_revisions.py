"""A checkpoint gets the weights and the preprocessing that it was trained with."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import toy
from safetensors.torch import load_file, save_file

from witcap.errors import WitcapError
from witcap.frozen import catalogue, features
from witcap.frozen.cache import feature_cache
from witcap.frozen.description import FrozenModel
from witcap.frozen.load import find_backbone, find_bert, find_image_encoder
from witcap.images.crop import Crop
from witcap.images.file import ImageFile

CPU = torch.device("cpu")
FIRST, SECOND = "1" * 40, "2" * 40
RED = [ImageFile("red", toy.image_bytes("red", speck=200))]
CLIP = {
    "embed_dim": 8,
    "vision_cfg": {"image_size": 16, "layers": 1, "width": 8, "head_width": 4, "patch_size": 8},
    "text_cfg": {"context_length": 16, "width": 8, "heads": 1, "layers": 1},
}


def save_clip(folder, seed=0):
    import open_clip

    torch.manual_seed(seed)
    (folder / "open_clip_config.json").write_text(json.dumps({"model_cfg": CLIP}))
    save_file(open_clip.CLIP(**CLIP).state_dict(), folder / "open_clip_model.safetensors")


def save_resnet(folder, seed):
    toy.save_timm(folder, "test_resnet", seed)


@pytest.fixture
def small_vit(monkeypatch):
    """open_clip's ViT-B-32 at a tiny size, with its real list of weights."""
    from open_clip import factory

    monkeypatch.setitem(factory._MODEL_CONFIGS, "ViT-B-32", CLIP)


@pytest.mark.parametrize(
    ("name", "repository", "save"),
    [
        ("some/siglip", "some/siglip", toy.save_siglip),
        ("test_resnet", "timm/test_resnet.r160_in1k", save_resnet),
        ("timm:hf-hub:some/resnet", "some/resnet", save_resnet),
        ("timm:hf-hub:some/resnet@main", "some/resnet", save_resnet),
        ("open_clip:hf-hub:some/clip", "some/clip", save_clip),
        ("open_clip:ViT-B-32/openai", "timm/vit_base_patch32_clip_224.openai", save_clip),
    ],
)
def test_a_description_outlives_a_new_commit(hub, small_vit, monkeypatch, name, repository, save):
    def found(model):
        monkeypatch.setattr("witcap.frozen.load._loaded", {})
        encoder = find_image_encoder(model, CPU)
        return encoder, features.image_features(encoder, RED, cached=False)

    save(hub(repository, FIRST), 1)
    first, expected = found(name)
    save(hub(repository, SECOND), 2)
    (again, kept), (newest, other) = found(first.description), found(name)
    assert (first.description.revision, newest.description.revision) == (FIRST, SECOND)
    assert first.description.image.is_whole and again.key == first.key != newest.key
    assert np.array_equal(kept, expected) and not np.allclose(other, expected)


def test_a_model_that_witcap_names_downloads_at_its_pinned_revision(hub, stand_ins, monkeypatch):
    asked = []

    def download(repository, filename, revision, dry_run=False, **_):
        asked.append((repository, revision))
        return SimpleNamespace(file_size=1) if dry_run else stand_ins.bert / filename

    toy.save_bert(hub(catalogue.BERT, SECOND))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("witcap.frozen.load._loaded", {})
    find_bert(catalogue.BERT, CPU).sentence_vectors(["A house"])
    assert set(asked) == {(catalogue.BERT, catalogue.REVISIONS[catalogue.BERT])}


def test_a_local_model_that_has_changed_or_gone_is_refused(tmp_path):
    description = find_backbone(str(toy.save_siglip(tmp_path / "model")), CPU).description
    Path("model/README.md").write_text("Notes don't count.")
    assert find_backbone(description, CPU).description == description
    toy.save_siglip(tmp_path / "model", seed=1)
    with pytest.raises(WitcapError, match="has changed"):
        find_backbone(description, CPU)
    shutil.rmtree("model")
    with pytest.raises(WitcapError, match="no such model"):
        find_backbone(description, CPU)


@pytest.mark.parametrize(
    ("side", "change"),
    [
        ("image", {"mean": (0.1, 0.1, 0.1)}),
        ("image", {"std": (0.2, 0.2, 0.2)}),
        ("image", {"interpolation": "nearest"}),
        ("text", {"pad": "<pad>"}),
        ("text", {"strips_punctuation": False}),
    ],
)
def test_the_recorded_preprocessing_is_used_and_cached_apart(stand_ins, side, change):
    def embed(model):
        backbone = find_backbone(model, CPU)
        if side == "image":
            return features.image_features(backbone, RED)
        return features.text_features(backbone, ["A red house, old"])

    usual = find_backbone(str(stand_ins.siglip), CPU).description
    changed = replace(usual, **{side: replace(getattr(usual, side), **change)})
    assert not np.array_equal(embed(usual), embed(changed))


def test_features_are_cached_by_their_crop_their_decoding_and_their_words(stand_ins, monkeypatch):
    backbone, bert = find_backbone(str(stand_ins.siglip), CPU), find_bert(str(stand_ins.bert), CPU)
    whole, part = (features.image_features(backbone, RED, Crop(0, n, 40)) for n in (40, 20))
    assert not np.array_equal(whole, part)
    spans = features.word_features(bert, [("red house",), ("red", "house")])
    assert [span.shape for span in spans] == [(1, 32), (2, 32)]
    assert not feature_cache().knows(ImageFile("text", b'["red house"]').digest)
    view = features.image_view()
    monkeypatch.setattr(features, "DECODING_VERSION", 0)
    assert features.image_view() != view


def test_nan_features_are_an_error_and_stay_out_of_the_cache(tmp_path):
    weights = toy.save_siglip(tmp_path / "model") / "model.safetensors"
    tensors = {name: tensor.clone() for name, tensor in load_file(weights).items()}
    tensors["vision_model.post_layernorm.bias"][0] = torch.nan
    save_file(tensors, weights)
    with pytest.raises(WitcapError, match="NaN"):
        features.image_features(find_backbone("./model", CPU), RED)
    assert not feature_cache().knows(RED[0].digest)


@pytest.mark.parametrize("recorded", [None, False])
def test_openais_weights_get_quick_gelu_unless_their_heads_had_none(hub, small_vit, recorded):
    import open_clip

    save_clip(folder := hub("timm/vit_base_patch32_clip_224.openai", FIRST))
    model = open_clip.CLIP(**CLIP, quick_gelu=recorded is None).eval()
    model.load_state_dict(load_file(folder / "open_clip_model.safetensors"))
    backbone = find_backbone(FrozenModel("open_clip:ViT-B-32/openai", quick_gelu=recorded), CPU)
    pixels = torch.randn(2, 3, 16, 16)
    expected = model.encode_image(pixels, normalize=True)
    torch.testing.assert_close(backbone.encode_pixels(pixels), expected)
    assert backbone.description.quick_gelu is (recorded is None)
