"""Choosing where models run."""

import os
import re
import warnings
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
    remedy = _for_missing_kernels() if available["cuda"] else ""
    if name == "auto":
        kind = next((kind for kind, found in available.items() if found and not remedy), "cpu")
        if kind == "cpu":
            _note_unused_gpu(remedy)
        return _current(kind)
    if not available.get(name):
        raise WitcapError(f"--device {name}: PyTorch finds no such device here; use --device cpu")
    if remedy:
        raise WitcapError(f"--device {name}: PyTorch can't run this GPU; {remedy}")
    return _current(name)


def _for_missing_kernels() -> str:
    """The remedy, if there are none for this GPU. PyTorch counts it as available all the same."""
    with warnings.catch_warnings(action="ignore"):  # its own account runs to many lines
        major, minor = torch.cuda.get_device_capability()
        built = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    runs = not built or any(
        (int(high), int(low)) <= (major, minor) and (kind == "compute" or int(high) == major)
        for kind, high, low in built
    )
    return "" if runs else f"install a build of PyTorch for compute capability {major}.{minor}"


def _current(kind: str) -> torch.device:
    """A choice of GPU holds only for the thread that made it, and a batch's rows have their own."""
    is_chosen = kind == "cuda" and torch.cuda.is_initialized() and torch.cuda.current_device()
    return torch.device(kind, torch.cuda.current_device()) if is_chosen else torch.device(kind)


@cache
def _note_unused_gpu(remedy: str) -> None:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):  # hidden on purpose
        return
    # A CUDA build counts GPUs even under a driver that is too old for it. A CPU build can't.
    if any(_DEVICE_FILES.glob("nvidia[0-9]*")) or torch.cuda.device_count():
        remedy = remedy or (
            f"update the driver to one for CUDA {torch.version.cuda}"
            if torch.version.cuda
            else "install a CUDA build of PyTorch"
        )
        notes.warning(
            "Running on the CPU: PyTorch can't use this computer's NVIDIA GPU. "
            "To use it, %s. --device cpu hides this note.",
            remedy,
        )
