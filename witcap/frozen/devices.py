"""Choosing where models run."""

import os
from functools import cache
from pathlib import Path

import torch

from witcap.errors import WitcapError
from witcap.progress import notes

_DEVICE_FILES = Path("/dev")


def find_device(name: str | torch.device = "auto") -> torch.device:
    if isinstance(name, torch.device) or name == "cpu":
        return torch.device(name)
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        kind = next((kind for kind, found in available.items() if found), "cpu")
        if kind == "cpu":
            _note_unused_gpu()
        return _current(kind)
    if not available.get(name):
        raise WitcapError(f"--device {name}: PyTorch finds no such device here; use --device cpu")
    return _current(name)


def _current(kind: str) -> torch.device:
    """A choice of GPU holds only for the thread that made it, and a batch's rows have their own."""
    is_chosen = kind == "cuda" and torch.cuda.is_initialized() and torch.cuda.current_device()
    return torch.device(kind, torch.cuda.current_device()) if is_chosen else torch.device(kind)


@cache
def _note_unused_gpu() -> None:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):  # hidden on purpose
        return
    # A CUDA build counts GPUs even under a driver that is too old for it. A CPU build can't.
    if any(_DEVICE_FILES.glob("nvidia[0-9]*")) or torch.cuda.device_count():
        remedy = (
            f"update the driver to one for CUDA {torch.version.cuda}"
            if torch.version.cuda
            else "install a CUDA build of PyTorch"
        )
        notes.warning(
            "Running on the CPU: PyTorch can't use this computer's NVIDIA GPU. "
            "To use it, %s. --device cpu hides this note.",
            remedy,
        )
