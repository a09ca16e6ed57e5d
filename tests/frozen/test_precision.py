from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

from witcap.frozen import precision
from witcap.frozen.catalogue import SIGLIP
from witcap.frozen.features import image_features, text_features
from witcap.frozen.load import find_backbone
from witcap.images.file import ImageFile

CPU = torch.device("cpu")
PHOTO = Path(__file__).parents[2] / "data/examples/astronaut.jpg"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["avx2", "avx512_bf16", "avx512_vnni"], "bfloat16"),
        (["avx2", "avx_vnni"], "int8"),
        (["avx2"], "int8"),
        (["avx"], "float32"),
    ],
)
def test_only_a_cpu_with_the_instructions_leaves_float32(monkeypatch, flags, expected):
    monkeypatch.delenv("WITCAP_PRECISION")
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(flags, True))
    assert precision.find_precision(CPU) == expected


@pytest.mark.parametrize("name", [None, pytest.param(SIGLIP, marks=pytest.mark.shipped)])
@pytest.mark.parametrize("kind", ["bfloat16", "int8"])
def test_each_path_gives_nearly_the_vectors_of_float32(stand_ins, monkeypatch, noted, name, kind):
    def embed():
        backbone = find_backbone(name or str(stand_ins.siglip), CPU)
        image = image_features(backbone, [ImageFile("photo", PHOTO.read_bytes())])
        return np.vstack([image, text_features(backbone, ["A view of the old town"])])

    exact = embed()
    monkeypatch.setenv("WITCAP_PRECISION", kind)
    monkeypatch.setattr(precision, "_onednn_works", cache(precision._onednn_works.__wrapped__))
    fast = embed()
    assert noted == []
    assert (exact * fast).sum(axis=1).min() > 0.99 and not np.array_equal(exact, fast)


@pytest.mark.parametrize("value", [-3.0, 0.0, 3.0])
def test_int8_does_not_overflow_at_the_ends_of_its_range(value):
    weight, inputs = (
        torch.ones(16, 64) * torch.linspace(-1, 1, 16)[:, None],
        torch.full((2, 64), value),
    )
    outputs = precision.frozen_linear(weight, None, "int8")(inputs)
    torch.testing.assert_close(outputs, inputs @ weight.T, atol=1e-3, rtol=1e-3)


def test_an_index_built_on_one_path_answers_on_another(witcap, tiny, monkeypatch):
    def scores():
        found = witcap("index", "query", tiny.image, "--index", tiny.index, "--json").json
        return [neighbour["score"] for neighbour in found["neighbours"]]

    exact = scores()
    monkeypatch.setenv("WITCAP_PRECISION", "bfloat16")
    assert exact != scores() == pytest.approx(exact, abs=0.05)


def gone(*arguments):
    raise RuntimeError("no such operator")


def changed(rows, *arguments):
    return torch.zeros(len(rows), 16)


@pytest.mark.parametrize("operator", [gone, changed])
@pytest.mark.parametrize(
    ("kind", "library", "name", "used"),
    [
        ("int8", "onednn", "qlinear_pointwise", "float32"),
        ("bfloat16", "mkldnn", "_linear_pointwise", "bfloat16"),
    ],
)
def test_a_torch_with_other_private_operators_takes_the_public_path(
    stand_ins, monkeypatch, noted, operator, kind, library, name, used
):
    def embed():
        monkeypatch.setattr("witcap.frozen.load._loaded", {})
        backbone = find_backbone(str(stand_ins.siglip), CPU)
        return backbone.precision, text_features(backbone, ["A red house"], cached=False)

    _, exact = embed()
    monkeypatch.setenv("WITCAP_PRECISION", kind)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True)
    monkeypatch.setattr(torch.ops.mkldnn, "_reorder_linear_weight", lambda weight, rows: weight)
    monkeypatch.setattr(getattr(torch.ops, library), name, operator)
    monkeypatch.setattr(precision, "_onednn_works", cache(precision._onednn_works.__wrapped__))
    found, vectors = embed()
    assert found == used and (exact * vectors).sum() > 0.99
    assert [f"no fast {kind}" in note for note in noted] == [True]
