import json
from pathlib import Path

import numpy as np
import pytest
import torch
import toy
from safetensors.torch import save_file
from tokenizers import Tokenizer

from witcap.frozen import features, minilm_pieces
from witcap.frozen.catalogue import MINILM, SIGLIP
from witcap.frozen.load import find_backbone, find_bert, find_image_encoder
from witcap.images.crop import Crop
from witcap.images.file import ImageFile

CPU = torch.device("cpu")


def files(*colours):
    return [ImageFile(colour, toy.image_bytes(colour)) for colour in colours]


@torch.no_grad()
def test_siglips_towers_equal_transformers(stand_ins):
    from transformers import SiglipModel

    reference, ours = (
        SiglipModel.from_pretrained(stand_ins.siglip),
        find_backbone(str(stand_ins.siglip), CPU),
    )
    pixels = torch.randn(3, 3, 16, 16)
    red, house = (3 + toy.WORDS.index(word) for word in ("red", "house"))
    ids = torch.tensor([[red, house] + [1] * 10, [red] * 11 + [1]])
    expected = reference(input_ids=ids, pixel_values=pixels)
    torch.testing.assert_close(ours.encode_pixels(pixels), expected.image_embeds)
    torch.testing.assert_close(
        ours.encode_texts(["Red </house>", "red " * 500]), expected.text_embeds
    )


@torch.no_grad()
def test_siglip_2_reads_lower_case_and_pads_with_its_own_token(tmp_path):
    from transformers import SiglipModel

    folder = toy.save_siglip(tmp_path / "siglip2", second=True)
    red, house = (3 + toy.WORDS.index(word) for word in ("red", "house"))
    ids = torch.tensor([[red, 2, house, 1] + [0] * 8])  # the comma stays, as an unknown word
    expected = SiglipModel.from_pretrained(folder)(ids, torch.zeros(1, 3, 16, 16)).text_embeds
    backbone = find_backbone(str(folder), CPU)
    torch.testing.assert_close(backbone.encode_texts(["Red, House"]), expected)
    assert backbone.is_multilingual and backbone.image.interpolation == "bilinear"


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
    bert = find_bert(MINILM, CPU)
    for text in ("", " Dvořák,  1904\n", "東京タワー 😀 \U00013000", "ﬁne Ａ", "a long one " * 60):
        assert minilm_pieces.token_ids(bert._files, text, 128) == bert._encode([text], 128)[0].ids
    for word in ("the", "tower", "kaloxyz"):
        assert minilm_pieces.word_id(bert._files, word) == bert._tokenizer.token_to_id(f"▁{word}")


@torch.no_grad()
def test_bert_equals_transformers(stand_ins):
    from transformers import BertModel, BertTokenizer

    texts = ["a red house in Kiev", "old"]
    batch = BertTokenizer.from_pretrained(stand_ins.bert)(
        texts, padding="max_length", max_length=12, return_tensors="pt"
    )
    expected = BertModel.from_pretrained(stand_ins.bert)(
        **batch, output_hidden_states=True
    ).hidden_states
    torch.testing.assert_close(
        find_bert(str(stand_ins.bert), CPU).token_states(texts, 12), expected[2]
    )
    first, second = find_bert(str(stand_ins.bert), CPU, layers=1).word_states(
        [text.split() for text in texts]
    )
    torch.testing.assert_close(first[4], expected[1][0, 5:9].mean(dim=0))  # k, ##i, ##e, ##v
    torch.testing.assert_close(second[0], expected[1][1, 1])


def test_an_open_clip_backbone_trains_and_indexes(witcap, stand_ins, tmp_path):
    import open_clip

    config = {
        "embed_dim": 16,
        "vision_cfg": {
            "image_size": 16,
            "layers": 1,
            "width": 32,
            "head_width": 16,
            "patch_size": 8,
        },
        "text_cfg": {
            "context_length": 16,
            "vocab_size": 49408,
            "width": 16,
            "heads": 2,
            "layers": 1,
        },
    }
    Path("clip").mkdir()
    Path("clip/open_clip_config.json").write_text(json.dumps({"model_cfg": config}))
    rows = [stand_ins.train, "--val", stand_ins.val, "--limit", 30, "--epochs", 1]
    command = [
        "train",
        "embedder",
        *rows,
        "--backbone",
        "open_clip:local-dir:clip",
        "--output",
        "heads",
    ]
    witcap(*command).assert_error("no weights")
    witcap(*command[:-3], "open_clip:ViT-B-32", *command[-2:]).assert_error(
        "name the weights", status=2
    )

    model = open_clip.CLIP(**config).eval()
    save_file(model.state_dict(), "clip/open_clip_model.safetensors")
    assert witcap(*command).status == 0
    expected = model.encode_text(open_clip.tokenize(["A red house"], 16), normalize=True).detach()
    ours = features.text_features(find_backbone("open_clip:local-dir:clip", CPU), ["A red house"])
    np.testing.assert_allclose(ours, expected, atol=1e-3)
    assert witcap("index", "build", stand_ins.val, "--embedder", "heads").status == 0
    assert len(witcap("index", "query", stand_ins.image, "--json").json["neighbours"]) == 5


def test_inception_gives_2048_values_from_a_299_crop(tmp_path):
    encoder = find_image_encoder(toy.save_timm(tmp_path / "inception", "inception_v3.tv_in1k"), CPU)
    (file,), crop = files("red"), Crop(1, 299, 356)
    assert encoder.prepare_crop(crop.out_of(file)).shape == (3, 299, 299)
    assert features.image_features(encoder, [file], crop).shape == (1, 2048)


def test_crops_differ_from_each_other_and_stay_the_same():
    from PIL import Image

    file = ImageFile("ramp", b"ramp", Image.radial_gradient("L").convert("RGB"))
    crops = [Crop(number, 299, 356).out_of(file).tobytes() for number in (0, 1, 2, 1)]
    assert len(set(crops)) == 3 and crops[1] == crops[3]


def test_features_are_computed_once(stand_ins, monkeypatch):
    backbone = find_backbone(str(stand_ins.siglip), CPU)
    sizes, encode = [], backbone.encode_pixels
    monkeypatch.setattr(
        backbone, "encode_pixels", lambda pixels: sizes.append(len(pixels)) or encode(pixels)
    )
    first = features.image_features(backbone, files("red", "blue", "red"))
    second = features.image_features(backbone, files("blue", "green"))
    assert sizes == [2, 1]
    assert (first[1] == second[0]).all() and (first[0] != first[1]).any()
