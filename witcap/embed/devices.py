"""Choosing where models run."""

import torch

from witcap.errors import WitcapError


def find_device(name: str | torch.device = "auto") -> torch.device:
    if isinstance(name, torch.device) or name == "cpu":
        return torch.device(name)
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if name == "auto":
        return torch.device(next((kind for kind, found in available.items() if found), "cpu"))
    if not available.get(name):
        raise WitcapError(f"--device {name}: PyTorch finds no such device here; use --device cpu")
    return torch.device(name)
