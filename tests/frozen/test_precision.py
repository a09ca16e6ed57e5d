from pathlib import Path

import numpy as np
import pytest
import torch

from witcap.errors import WitcapError
from witcap.frozen import precision
from witcap.frozen.catalogue import SIGLIP
from witcap.frozen.features import image_features, text_features
from witcap.frozen.load import find_backbone
from witcap.images.file import ImageFile

CPU = torch.device("cpu")
PHOTO = Path(__file__).parents[2] / "data/examples/astronaut.jpg"


@pytest.mark.parametrize(
    ("flags", "in_torch"), [(["avx512_bf16"], "bfloat16"), (["avx2"], "float32"), ([], "float32")]
)
def test_every_cpu_gets_int8_and_only_some_bfloat16_in_torch(monkeypatch, flags, in_torch):
    monkeypatch.delenv("WITCAP_PRECISION")
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(flags, True))
    assert (precision.find_precision(CPU), precision.torch_precision(CPU)) == ("int8", in_torch)


def test_a_gpu_refuses_int8(monkeypatch):
    monkeypatch.setenv("WITCAP_PRECISION", "int8")
    with pytest.raises(WitcapError, match=r"use one of float32, bfloat16, float16$"):
        precision.find_precision(torch.device("cuda"))


@pytest.mark.parametrize(
    ("name", "kind"), [(None, "bfloat16"), pytest.param(SIGLIP, "int8", marks=pytest.mark.shipped)]
)
def test_each_path_gives_nearly_the_vectors_of_float32(
    stand_ins, users_precision, monkeypatch, noted, name, kind
):
    def embed(kind):
        monkeypatch.setenv("WITCAP_PRECISION", kind)
        backbone = find_backbone(name or str(stand_ins.siglip), CPU)
        image = image_features(backbone, [ImageFile("photo", PHOTO.read_bytes())])
        return np.vstack([image, text_features(backbone, ["A view of the old town"])])

    exact, fast = embed("float32"), embed(kind)
    assert noted == []
    assert (exact * fast).sum(axis=1).min() > 0.997 and not np.array_equal(exact, fast)


def test_an_index_built_on_one_path_answers_on_another(witcap, tiny, monkeypatch):
    def scores():
        found = witcap("index", "query", tiny.image, "--index", tiny.index, "--json").json
        return [neighbour["score"] for neighbour in found["neighbours"]]

    exact = scores()
    monkeypatch.setenv("WITCAP_PRECISION", "int8")
    assert exact != scores() == pytest.approx(exact, abs=0.05)
