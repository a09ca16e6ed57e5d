from pathlib import Path

import pytest
import torch

from witcap.errors import WitcapError
from witcap.frozen import devices
from witcap.frozen.devices import find_device


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_asking_for_a_missing_gpu_is_an_error():
    with pytest.raises(WitcapError, match="--device cpu"):
        find_device("cuda")


@pytest.mark.parametrize(
    ("files", "name", "visible", "count"),
    [(["nvidia0"], "auto", None, 1), (["nvidia0"], "cpu", None, 0), (["nvidia0"], "auto", "", 0),
     (["nvidiactl"], "auto", None, 0)],
)  # fmt: skip
def test_a_gpu_that_torch_cant_use_gets_one_note(monkeypatch, noted, files, name, visible, count):
    for file in files:
        Path(file).touch()
    monkeypatch.setattr(devices, "_DEVICE_FILES", Path())
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    devices._note_unused_gpu.cache_clear()
    assert find_device(name) == find_device(name) == torch.device("cpu")
    assert ["NVIDIA GPU" in note for note in noted] == [True] * count


@pytest.mark.parametrize(
    ("capability", "built", "runs"),
    [((6, 1), "sm_75 sm_86 sm_120 compute_120", False), ((7, 0), "sm_75 sm_86", False),
     ((8, 9), "sm_75 sm_86", True), ((12, 0), "sm_50 sm_90a", False),
     ((13, 0), "sm_120 compute_120", True), ((9, 0), "gfx90a gfx1100", True)],
)  # fmt: skip
def test_a_gpu_without_kernels_is_passed_over(monkeypatch, noted, capability, built, runs):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "get_arch_list", built.split)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    devices._note_unused_gpu.cache_clear()
    assert find_device().type == ("cuda" if runs else "cpu")
    assert [f"capability {capability[0]}." in note for note in noted] == [True] * (not runs)
    if not runs:
        with pytest.raises(WitcapError, match="install a build of PyTorch"):
            find_device("cuda")
