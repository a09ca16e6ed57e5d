import os
import subprocess
import sys
import time
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch
import toy
from PIL import Image
from torch import nn

from witcap.frozen import export
from witcap.frozen.load import find_image_encoder
from witcap.frozen.runtime import Input, Pass
from witcap.frozen.timm_encoder import TimmEncoder
from witcap.store.caches import CONVERTED

CPU = torch.device("cpu")
ROWS = torch.randn(7, 64, generator=torch.Generator().manual_seed(0))


@pytest.fixture(autouse=True)
def assets(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "äßets 東"))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "äßets 東"))
    return tmp_path / "äßets 東"


@pytest.fixture
def layer():
    torch.manual_seed(0)
    return nn.Linear(64, 48).requires_grad_(False)


@pytest.fixture
def exports(monkeypatch):
    real, calls = export.export, []
    monkeypatch.setattr(export, "export", lambda *given: calls.append(1) or real(*given))
    return calls


def rounded(layer, forward=lambda layer, rows: (layer(rows),), variant=None):
    encoder = SimpleNamespace(
        name="toy", key="toy", precision="int8", device=CPU, autocast=nullcontext
    )
    inputs = [Input(("rows", 64))]
    return Pass(encoder, "layer", lambda: layer, forward, inputs, variant=variant)


def test_a_model_is_converted_once_and_again_when_damaged_or_changed(layer, exports):
    (first,) = rounded(layer)(ROWS)
    assert 0 < (first - layer(ROWS)).abs().max() < 0.03
    assert rounded(None)(ROWS)[0].equal(first) and len(exports) == 1
    for path, _ in list(CONVERTED.files()):
        path.write_bytes(path.read_bytes()[:-500])
        assert rounded(layer)(ROWS)[0].equal(first)
    assert len(exports) == 3
    assert not rounded(nn.Linear(64, 48), variant="retrained")(ROWS)[0].equal(first)


def test_a_row_depends_on_no_other_and_the_ends_of_the_range_dont_overflow(layer):
    layer.weight.copy_(torch.linspace(-1, 1, 48)[:, None] * (torch.arange(64) % 32 == 0))
    run, extremes = rounded(layer), torch.tensor([[-3e4], [0], [3e4]]) * layer.weight[-1]
    (together,) = run(torch.cat([ROWS, extremes]))
    torch.testing.assert_close(together[:1], run(ROWS[:1])[0])
    torch.testing.assert_close(together[-3:], layer(extremes), rtol=1e-3, atol=1e-6)


def test_an_unwritable_cache_gives_way_to_witcaps_own_folder(layer, assets, exports):
    assets.write_text("a file, where the folder should be")
    assert rounded(layer)(ROWS)[0].equal(rounded(layer)(ROWS)[0]) and len(exports) == 1
    assert CONVERTED.folder().is_relative_to(os.environ["WITCAP_HOME"])


def test_a_full_cache_drops_only_models_that_have_lain_unused(layer, monkeypatch):
    monkeypatch.setenv("WITCAP_CACHE_GB", "0.000001")
    stale, used = CONVERTED.folder() / "a.weights", CONVERTED.folder() / "b.weights"
    for path, days in ((stale, 40), (used, 3)):
        path.write_bytes(b"x" * 2000)
        os.utime(path, (time.time() - days * 86400,) * 2)
    rounded(layer)(ROWS)
    assert used.exists() and not stale.exists() and len(list(CONVERTED.files())) == 3


def test_a_model_that_cant_be_converted_runs_in_torch_with_a_note(layer, noted, capfd):
    run = rounded(layer, lambda layer, rows: (layer(rows if rows.sum() > 0 else -rows),))
    assert run(-ROWS.abs())[0].equal(layer(ROWS.abs()))
    assert ["can't be converted" in note for note in noted] == [True]
    assert not list(CONVERTED.files()) and capfd.readouterr().out == ""


@torch.no_grad()
def test_a_converted_model_needs_no_import_of_its_library_and_reports_to_nobody(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("WITCAP_PRECISION", "int8")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    encoder = find_image_encoder(toy.save_timm(tmp_path / "resnet", "test_resnet"), CPU)
    encoder = TimmEncoder(encoder.description, CPU)  # as from a checkpoint: nothing is loaded yet
    with torch.inference_mode():
        encoder.prepare_crop(Image.new("RGB", encoder.image.size))
    pixels = torch.randn(5, 3, *encoder.image.size)
    torch.testing.assert_close(encoder.encode_pixels(pixels), encoder._model(pixels), atol=1e-4, rtol=1e-3)  # fmt: skip
    script = f"""
import os, sys, torch
sys.addaudithook(lambda event, given: event == "import" and given[0] == "onnxruntime"
    and print(os.environ.get("ORT_DISABLE_TELEMETRY")))
from witcap.frozen.description import *
from witcap.frozen.load import find_image_encoder
encoder = find_image_encoder({encoder.description!r}, torch.device("cpu"))
print(len(encoder.encode_pixels(torch.ones(2, 3, *encoder.image.size))), "timm" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n2 False\n"
