import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from witcap.frozen import int8, linear, precision
from witcap.frozen.catalogue import SIGLIP
from witcap.frozen.features import image_features, text_features
from witcap.frozen.load import find_backbone
from witcap.images.file import ImageFile

CPU = torch.device("cpu")
PHOTO = Path(__file__).parents[2] / "data/examples/astronaut.jpg"


@pytest.fixture(autouse=True)
def untried_operators():
    def forget():
        linear.onednn_works.cache_clear()
        int8.highest_level.cache_clear()

    forget()
    yield
    forget()


@pytest.mark.parametrize(
    ("flags", "usual", "siglips"),
    [
        (["avx2", "avx512_bf16", "avx512_vnni"], "bfloat16", "int8"),
        (["avx2", "avx_vnni"], "int8", "int8"),
        (["avx2"], "int8", "int8"),
        (["avx"], "float32", "float32"),
    ],
)
def test_only_a_cpu_with_the_instructions_leaves_float32(monkeypatch, flags, usual, siglips):
    monkeypatch.delenv("WITCAP_PRECISION")
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(flags, True))
    assert (precision.find_precision(CPU), precision.narrowest_precision(CPU)) == (usual, siglips)


def test_a_cpu_without_vnni_gets_weights_that_dont_overflow():
    script = "from witcap.frozen import int8; print(int8.highest_level())"
    plain = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=plain, text=True) == "63\n"


def test_the_rotation_spreads_an_outlier_and_commutes_with_a_layer_norm():
    rotation, states = int8.mixing(256), torch.eye(256)[:4] * 100 + 3
    normed = torch.layer_norm(states, [256])
    torch.testing.assert_close(
        torch.layer_norm(states @ rotation, [256]), normed @ rotation, atol=1e-4, rtol=0
    )
    assert normed.max() > 15 and (normed @ rotation).abs().max() < 4.5


@pytest.mark.parametrize("name", [None, pytest.param(SIGLIP, marks=pytest.mark.shipped)])
@pytest.mark.parametrize("kind", ["bfloat16", "int8"])
def test_each_path_gives_nearly_the_vectors_of_float32(stand_ins, monkeypatch, noted, name, kind):
    def embed():
        backbone = find_backbone(name or str(stand_ins.siglip), CPU)
        image = image_features(backbone, [ImageFile("photo", PHOTO.read_bytes())])
        return np.vstack([image, text_features(backbone, ["A view of the old town"])])

    exact = embed()
    monkeypatch.setenv("WITCAP_PRECISION", kind)
    fast = embed()
    assert noted == []
    assert (exact * fast).sum(axis=1).min() > 0.99 and not np.array_equal(exact, fast)


@pytest.mark.parametrize("value", [-3.0, 0.0, 3.0])
def test_int8_does_not_overflow_at_the_ends_of_its_range(value):
    weight, inputs = (
        torch.ones(16, 64) * torch.linspace(-1, 1, 16)[:, None],
        torch.full((2, 64), value),
    )
    outputs = linear.frozen_linear(weight, None, "int8")(inputs)
    torch.testing.assert_close(outputs, inputs @ weight.T, atol=1e-3, rtol=1e-3)


def test_a_stored_layer_gives_the_same_before_and_after_it_is_packed():
    chance = torch.Generator().manual_seed(0)
    weight, inputs = (torch.randn(rows, 96, generator=chance) for rows in (40, 7))
    layer = int8.RoundedLinear(int8.unpacked(int8.rounded(weight, None)))
    first, *later = (layer(inputs) for _ in range(10))
    assert layer.is_packed and all(map(first.equal, later))
    torch.testing.assert_close(first, inputs @ weight.T, atol=0.8, rtol=0)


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
    found, vectors = embed()
    assert found == used and (exact * vectors).sum() > 0.99
    assert [f"no fast {kind}" in note for note in noted] == [True]
