import subprocess
import sys

import pytest
import torch
import toy
from tokenizers import Tokenizer
from witcap.frozen.traced import traced

from witcap.frozen import siglip
from witcap.frozen.catalogue import MINILM, SIGLIP
from witcap.frozen.description import FrozenModel
from witcap.frozen.load import find_backbone, find_bert, find_image_encoder
from witcap.store.caches import CONVERTED

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def assets(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets"


@torch.no_grad()
def rounded(folder):
    return siglip.SiglipBackbone(FrozenModel(str(folder)), CPU, "int8").encode_texts(
        ["a red house"]
    )


def test_weights_are_rounded_once_and_again_when_damaged_or_changed(tmp_path, monkeypatch):
    real, calls = siglip.rounded_tower, []
    monkeypatch.setattr(siglip, "rounded_tower", lambda *given: calls.append(1) or real(*given))
    first = rounded(folder := toy.save_siglip(tmp_path / "model"))
    assert rounded(folder).equal(first) and len(calls) == 1
    ((path, _),) = CONVERTED.files()
    path.write_bytes(path.read_bytes()[:-100])
    assert rounded(folder).equal(first) and len(calls) == 2
    assert not rounded(toy.save_siglip(folder, seed=1)).equal(first)


def test_a_cache_that_cant_be_written_is_done_without(stand_ins, assets):
    assets.write_text("a file, where the folder should be")
    assert rounded(stand_ins.siglip).isfinite().all()


@torch.no_grad()
def test_a_recorded_image_model_gives_timms_features_without_importing_it(tmp_path):
    encoder = find_image_encoder(toy.save_timm(tmp_path / "resnet", "test_resnet"), CPU)
    pixels = torch.randn(5, 3, *encoder.image.size)
    torch.testing.assert_close(encoder.encode_pixels(pixels), encoder._model(pixels), atol=1e-4, rtol=1e-3)  # fmt: skip
    script = f"""
import sys, torch
from witcap.frozen.description import *
from witcap.frozen.load import find_image_encoder
encoder = find_image_encoder({encoder.description!r}, torch.device("cpu"))
print(len(encoder.encode_pixels(torch.ones(2, 3, *encoder.image.size))), "timm" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "2 False\n"


def test_a_model_that_recording_would_change_is_left_alone():
    class Counts(torch.nn.Module):
        def forward(self, pixels):
            return pixels.flatten(1) * len(pixels)

    assert traced("counts", lambda: Counts().eval(), (2, 2), torch.float32) is None


@pytest.mark.shipped
def test_sentencepiece_cuts_as_the_models_tokenizer_json_does():
    backbone = find_backbone(SIGLIP, CPU)
    tokenizer = Tokenizer.from_file(str(backbone._files.path("tokenizer.json")))
    tokenizer.enable_truncation(64)
    tokenizer.enable_padding(length=64, pad_id=0)
    texts = ["", " dvořák,  1904\n", "東京タワー 😀", "<h1>a</h1>", "a long caption " * 40]
    assert backbone._split(texts) == [encoding.ids for encoding in tokenizer.encode_batch(texts)]


@pytest.mark.shipped
def test_so_does_minilms():
    quick = find_bert(MINILM, CPU)
    texts = ["", " Dvořák,  1904\n", "東京タワー 😀 \U00013000", "ﬁne Ａ", "a long caption " * 60]
    ids = quick._quick.table(texts, 128)
    encodings = quick._encode(texts, 128)
    assert ids.clip(min=0).tolist() == [e.ids for e in encodings]
    assert (ids >= 0).tolist() == [e.attention_mask for e in encodings]
    for word in ("the", "tower", "kaloxyz"):
        assert quick._number_of(word) == quick._tokenizer.token_to_id(f"▁{word}")
